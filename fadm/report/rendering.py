"""Filling in the templates of pages and figures."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from fadm.report import text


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


def render(template: str, **values: Any) -> Markup:
    """Every text among the values is escaped, but for what `render` itself returned."""
    return Markup(_TEMPLATES.get_template(template).render(values))
