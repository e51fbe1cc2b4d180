"""Sphinx's settings. Its source is the whole repository, so that links work on a forge too."""

import inspect
import shutil
from pathlib import Path

import fadm

project, release = "fadm", fadm.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "numpydoc"]
root_doc = "docs/index"
include_patterns = ["README.md", "CHANGELOG.md", "data/README.md", "docs/**"]
exclude_patterns = [".*", "data/*/*", "docs/_templates", "demo", "results", "site"]
templates_path = [str(Path(__file__).parent / "_templates")]
myst_heading_anchors = 4
smartquotes = False  # They would turn --option into a dash.

html_theme, html_title = "furo", f"fadm {release}"
html_theme_options = {"light_css_variables": {"code-font-size": "73%"}}
html_static_path, html_css_files = ["_static"], ["manual.css"]
html_show_copyright = html_copy_source = False

default_role = "py:obj"
autodoc_typehints = "none"
numpydoc_show_class_members = False

FAMILY_PICTURES = {
    **{f"{name}Features": name.lower() for name in ("Texture", "GLCM", "GLDM", "FFT", "DWT")},
    **{f"{name}Features": name.lower() for name in ("LBP", "HOG", "Gabor", "Haralick", "Laws")},
    **{f"{name}Features": name.lower() for name in ("GLRLM", "GLSZM", "NGTDM", "Colour", "Shape")},
    **{f"{name}Features": name.lower() for name in ("Portable", "Border", "Gist", "Fisher")},
    **{f"{name}Features": "regions" for name in ("Plus", "Scene", "Discolour", "Spot", "Lesion")},
    **dict.fromkeys(["RawPixels", "ProjectedPixels"], "pixels"),
}


def shown_methods(public: object) -> list[str]:
    """Ours whose docstring has a section. What a subclass must define shows on its base alone."""
    hooks = fadm.FeatureExtractor.__abstractmethods__ if not inspect.isabstract(public) else ()
    return [
        name
        for name, method in inspect.getmembers(public, inspect.isfunction)
        if method.__module__.startswith("fadm.")
        and "---" in (inspect.getdoc(method) or "")
        and not (name.startswith("_") or name in hooks)
    ]


def shown_properties(public: object) -> list[str]:
    return [
        name
        for name, member in getattr(public, "__dict__", {}).items()
        if isinstance(member, property) and member.__doc__ and not name.startswith("_")
    ]


autosummary_context = {
    "properties": {name: shown_properties(getattr(fadm, name)) for name in fadm.__all__},
    "shown": {name: shown_methods(getattr(fadm, name)) for name in fadm.__all__},
    "pictures": FAMILY_PICTURES,
}
autosummary_generate = ["docs/reference.md"]
# A class and a function may differ in case alone, which some file systems ignore.
autosummary_filename_map = {
    f"fadm.{name}": f"fadm.{name}-class"
    for name in fadm.__all__
    if name.istitle() and name.lower() in fadm.__all__
}
shutil.rmtree(Path(__file__).parent / "api", ignore_errors=True)


def setup(app: object) -> None:
    from pygments.lexers.special import TextLexer

    app.add_lexer("csv", TextLexer)
