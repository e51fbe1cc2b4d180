"""Filling in the templates of pages."""

from collections.abc import Mapping

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from fadm.datasets.dataset import Dataset
from fadm.report import text
from fadm.report.text import private_name, private_text

_N_LISTED = 50
_UNSHOWN = ("format", "loading", "fingerprints", "images_a_class")
"""Settings that only `repeat` and `methods.md` read."""


def _shown(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.5g}"
    return text.printable(value) if isinstance(value, str) and type(value) is not Markup else value


_TEMPLATES = Environment(
    loader=PackageLoader("fadm.report"),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_shown,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters.update(points=text.points, shorten=text.shorten)


def render(template: str, **values: object) -> Markup:
    """Every text among the values is escaped, but for what `render` itself returned."""
    return Markup(_TEMPLATES.get_template(template).render(values))


def page_frame(dataset: Dataset, settings: Mapping[str, object]) -> dict[str, object]:
    """What every page shows: the data's name, the files left out, and the settings."""
    left_out = list(dataset.left_out.items())[:_N_LISTED]
    settings = {k: v for k, v in settings.items() if k not in _UNSHOWN and v not in (None, [], {})}
    return {
        "name": dataset.name,
        "n_left_out": len(dataset.left_out),
        "left_out": [(private_name(name), private_text(cause)) for name, cause in left_out],
        "settings": _setting(settings),
    }


def _setting(value: object) -> str | dict[str, object]:
    if isinstance(value, Mapping):
        return {name: _setting(inner) for name, inner in value.items()}
    return "none" if value is None else private_text(" ".join(str(value).split()))
