"""Four kinds of chart, as SVG that stands alone or goes inside a page. Scores are fractions."""

import math
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup
from rich.cells import cell_len

from fadm.report.rendering import render
from fadm.report.text import shorten

WIDTH = 460
"""Narrow enough to be read on a phone."""
MARGIN = 12
LINE = 18
CHARACTER = 7.4
"""The room for one character: fonts differ, and an SVG cannot measure its text."""
LABEL = 24
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222", "#8c8c8c")
"""Okabe and Ito's, which colour-blind readers can tell apart."""


@dataclass(frozen=True)
class Heading:
    """What a figure says about itself, so that it can be used without the page."""

    title: str
    note: str
    warning: str = ""


class Interval(NamedTuple):
    name: str
    value: float
    low: float
    high: float
    marked: bool


class Curve(NamedTuple):
    """Curves of one name share a colour."""

    name: str
    x: np.ndarray
    y: np.ndarray
    dashed: bool = False


def intervals(heading: Heading, sections: Mapping[str, list[Interval]], chance: float) -> Markup:
    """A dot and its interval a row, under the title of each section, and a line at `chance`."""
    rows = [row for section in sections.values() for row in section]
    left = MARGIN + 10 + _label_width(row.name for row in rows)
    body = 20 * len(rows) + 24 * len(sections)
    layout: dict[str, Any] = {"left": left, "span": WIDTH - left - 58, "body": body}
    return _draw("intervals", heading, body + 26, sections=sections, chance=chance, **layout)


def bars(heading: Heading, rows: Sequence[str], series: Mapping[str, Sequence[float]]) -> Markup:
    """For each row, one bar a series."""
    left, step = MARGIN + _label_width(rows), 16 * len(series) + 12
    layout = {"left": left, "span": WIDTH - left - 52, "step": step, "body": step * len(rows)}
    return _draw("bars", heading, layout["body"] + 26, series, rows=rows, series=series, **layout)


def grid(
    heading: Heading,
    rows: Sequence[str],
    columns: Sequence[str],
    values: np.ndarray,
    shades: np.ndarray,
) -> Markup:
    """A table of whole numbers, with each cell as dark as its shade. Zeros are left blank."""
    left = MARGIN + _label_width(rows, LABEL + 6)
    digits = max(len(str(values.max())), *(min(cell_len(name), 10) for name in columns))
    across = max(min((WIDTH - left - MARGIN) // len(columns), 76), 7 * digits + 8)
    down = min(across, 34 if len(rows) < 12 else 22)
    colours = np.rint([222, 235, 247] + shades[..., None] * [-214, -154, -91]).astype(int)
    cells = [
        (i, j, values[i, j], "#{:02x}{:02x}{:02x}".format(*colours[i, j]), shades[i, j] > 0.62)
        for i, j in np.argwhere(values).tolist()
    ]
    width = max(WIDTH, left + across * len(columns) + MARGIN)
    layout: dict[str, Any] = {"left": left, "across": across, "down": down, "width": width}
    height = 22 + down * len(rows) + MARGIN
    return _draw("grid", heading, height, rows=rows, columns=columns, cells=cells, **layout)


def lines(
    heading: Heading, curves: Sequence[Curve], x_name: str, y_name: str, *, dots: bool = False
) -> Markup:
    """Curves on axes that start at zero. Points that are not finite are skipped."""
    span, body = WIDTH - 80, 260
    points = [np.column_stack([curve.x, curve.y]).astype(float) for curve in curves]
    points = [found[np.isfinite(found).all(1)] for found in points]
    x_ticks, y_ticks = (_ticks(top) for top in np.concatenate(points).max(0, initial=0))
    scale = np.array([span / x_ticks[-1], -body / y_ticks[-1]])
    names = list(dict.fromkeys(curve.name for curve in curves))
    paths = [
        (names.index(curve.name), curve.dashed, _distinct(np.rint(found * scale + [0, body])))
        for curve, found in zip(curves, points, strict=True)
    ]
    axes: dict[str, Any] = {"x_ticks": x_ticks, "y_ticks": y_ticks, "span": span, "body": body}
    return _draw(
        "lines",
        heading,
        body + 56,
        names,
        paths=paths,
        dots=dots,
        x_name=x_name,
        y_name=y_name,
        **axes,
    )


def _distinct(pixels: np.ndarray) -> list[str]:
    """Each point as "x,y", without repeats, so that a curve's size is bounded by the picture's."""
    kept = pixels[np.diff(pixels, axis=0, prepend=np.nan).any(1)]
    return [f"{x},{y}" for x, y in kept.astype(int).tolist()]


def _ticks(top: float) -> list[float]:
    """Round numbers from zero to at least `top`.

    >>> _ticks(100), _ticks(1188), _ticks(3)
    ([0, 20, 40, 60, 80, 100], [0, 200, 400, 600, 800, 1000, 1200], [0, 1, 2, 3])
    """
    top = top or 1
    unit = 10 ** math.floor(math.log10(top / 5 if top < 2 or top > 5 else 1))
    step = next(size * unit for size in (1, 2, 5, 10) if top <= 6 * size * unit)
    return [step * i for i in range(math.ceil(top / step - 1e-9) + 1)]


def _label_width(labels: Iterable[str], most: int = LABEL) -> int:
    return round(CHARACTER * min(max(map(cell_len, labels)), most)) + 10


def _draw(
    kind: str,
    heading: Heading,
    height: int,
    legend: Iterable[str] = (),
    width: int = WIDTH,
    **values: Any,
) -> Markup:
    """Put a chart of this height under its heading and legend."""
    columns = (width - 2 * MARGIN) * 10 // 62
    notes = [
        (line, text is heading.warning)
        for text in (heading.note, heading.warning)
        for line in textwrap.wrap(text, columns)
    ]
    keys: list[tuple[int, int, str]] = []
    x, y = MARGIN, 30 + LINE * len(notes)
    for name in legend:
        label = shorten(name, 2 * LABEL)
        room = 30 + round(CHARACTER * cell_len(label))
        if not keys or x + room > width:
            x, y = MARGIN, y + LINE
        keys.append((x, y, label))
        x += room
    frame = {"heading": heading, "notes": notes, "keys": keys, "colours": COLOURS, "label": LABEL}
    size = {"top": y + MARGIN, "width": width, "height": y + MARGIN + height}
    return render(f"{kind}.svg", **frame, **size, **values)
