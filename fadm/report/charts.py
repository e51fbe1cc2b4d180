"""The kinds of chart, each drawn on given axes. Values come in the units of their axis."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fadm.report.plotting import (
    COLOURS,
    COLUMN,
    MARKERS,
    PAGE,
    fitting_width,
    inches,
    label,
    wrapped,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_LINE, _KEY_LINE, _AXIS = 0.13, 0.155, 0.5
"""Heights in inches."""
_KEY_HANDLE = 0.3
"""The inches that a key's sample of a line takes."""
_ROW_GAP = 0.25
"""Between rows, in lines."""
_LEAST_PLOT = 1.6
"""The inches that the rows' names must leave for the data."""
_NAME_WIDTH, _TITLE_WIDTH, _KEY_WIDTH = 52, 26, 44
"""In characters. A longer name is wrapped."""
_DASHES = ("-", "--", "-.", ":")
_MOST_NUMBERED, _MOST_NAMED = 20, 60
"""The columns of a grid whose cells, and whose names, are still legible."""
_MOST_VECTOR_POINTS = 5000
_GREY = COLOURS[-1]
CLEAR = "A filled dot is clearly different from 0, and an empty dot is not."
"""The one meaning of a dot's fill."""


@dataclass(frozen=True)
class Chart:
    """How to draw one, and its size in inches. Its caption stays outside it."""

    caption: str
    draw: Callable[["Axes"], None]
    height: float
    width: float = COLUMN


class Interval(NamedTuple):
    """A difference is `clear` or not, and is drawn as a dot. A plain score is a square."""

    name: str
    value: float
    low: float
    high: float
    clear: bool | None = None


class Curve(NamedTuple):
    """Curves of one name share a colour. `spread` is the interval around each point."""

    name: str
    x: ArrayLike
    y: ArrayLike
    dashed: bool = False
    spread: ArrayLike | None = None


class _Rows:
    """Named rows down the y axis, under the titles of their sections. The unit is a line."""

    def __init__(self, sections: Mapping[str, Iterable[str]], titled: bool) -> None:
        longest = max(len(name) for names in sections.values() for name in names)
        widths = {False: _NAME_WIDTH, True: int(np.clip(longest, _TITLE_WIDTH, _NAME_WIDTH))}
        lines = [
            (wrapped(name, widths[is_title]), is_title)
            for title, names in sections.items()
            for name, is_title in [(title, True)] * titled + [(name, False) for name in names]
        ]
        self.names = [name for name, _ in lines]
        self.is_title = np.array([is_title for _, is_title in lines])
        heights = np.array([name.count("\n") + 1 + _ROW_GAP for name in self.names])
        stops = np.cumsum(heights + 2 * _ROW_GAP * self.is_title)
        self.ticks, self.end = stops - heights / 2, stops[-1] + _ROW_GAP
        self.places = self.ticks[~self.is_title]

    def draw(self, axes: "Axes") -> None:
        axes.set_yticks(self.ticks, self.names)
        axes.tick_params("y", length=0)
        for text in np.array(axes.get_yticklabels())[self.is_title]:
            text.set_color(COLOURS[0])
        axes.set_ylim(self.end, -_ROW_GAP)
        axes.grid(axis="x")

    def chart(self, caption: str, draw: Callable[["Axes"], None]) -> Chart:
        height = _AXIS + _LINE * self.end
        return Chart(caption, draw, height, fitting_width(inches(self.names) + _LEAST_PLOT))


def intervals(
    caption: str,
    sections: Mapping[str, list[Interval]],
    axis: str,
    line: float | None,
    titled: bool = False,
) -> Chart:
    """A dot and its interval a row. The axis spans them, and any dashed `line`."""
    rows = [row for section in sections.values() for row in section]
    names = {title: [row.name for row in section] for title, section in sections.items()}
    layout = _Rows(names, titled or len(sections) > 1)

    def draw(axes: "Axes") -> None:
        value, low, high = np.array([row[1:4] for row in rows], float).T
        if line is not None:
            axes.axvline(line, color=_GREY, linestyle="--", linewidth=0.7)
        axes.hlines(layout.places, low, high, COLOURS[0])
        fills = ["white" if row.clear is not None and not row.clear else COLOURS[0] for row in rows]
        marker = "s" if rows[0].clear is None else "o"
        axes.scatter(value, layout.places, 14, fills, marker=marker, ec=COLOURS[0], zorder=3)
        layout.draw(axes)
        axes.set_xlabel(axis, wrap=True)

    return layout.chart(caption, draw)


def boxes(
    caption: str,
    sections: Mapping[str, Mapping[str, np.ndarray]],
    axis: str,
    colours: Sequence[str],
) -> Chart:
    """A box a row, from five rising percentiles. Every section has the same rows."""
    layout, inks = _Rows(sections, titled=True), list(colours) * len(sections)
    low, lower, median, upper, high = np.array(
        [box for own in sections.values() for box in own.values()]
    ).T

    def draw(axes: "Axes") -> None:
        axes.hlines(layout.places, low, high, inks, linewidth=0.7)
        axes.hlines(layout.places, lower, upper, inks, linewidth=6)
        axes.scatter(median, layout.places, 36, "white", marker="|", linewidths=1, zorder=3)
        layout.draw(axes)
        axes.set(xlabel=axis, xlim=(0, 100))

    return layout.chart(caption, draw)


def bars(caption: str, rows: Sequence[str], series: Mapping[str, Sequence[float]]) -> Chart:
    """For each row, one bar a series. Values are percentages."""
    names = [wrapped(row, 24) for row in rows]

    def draw(axes: "Axes") -> None:
        step = 0.8 / len(series)
        for at, (name, values) in enumerate(series.items()):
            places = np.arange(len(rows)) + step * (at + 0.5) - 0.4
            drawn = axes.barh(places, values, step, color=COLOURS[at])
            drawn.set_label(wrapped(name, _KEY_WIDTH))
            axes.bar_label(drawn, fmt="%.1f", padding=2, fontsize=6)
        axes.set_yticks(range(len(rows)), names)
        axes.tick_params("y", length=0)
        axes.set(xlabel="Score (%)", xlim=(0, 112), ylim=(len(rows) - 0.5, -0.5))
        axes.set_xticks(range(0, 101, 20))
        _key(axes, series)

    return Chart(caption, draw, _AXIS + _LINE * len(rows) * (len(series) + 1) + _key_height(series))


def scatter(
    caption: str, points: Mapping[str, np.ndarray], axis: tuple[str, str], colours: Sequence[str]
) -> Chart:
    """Each set of (x, y) rows in its own colour and shape."""
    size = _dot_size(sum(map(len, points.values())))

    def draw(axes: "Axes") -> None:
        for (name, own), colour, marker in zip(points.items(), colours, MARKERS, strict=False):
            style = {"color": colour, "marker": marker, "alpha": 0.7, "linewidths": 0}
            axes.scatter(*own.T, size, label=wrapped(name, _KEY_WIDTH), **style)
        axes.set(xlabel=axis[0], ylabel=axis[1])
        _key(axes, points, markerscale=(20 / size) ** 0.5)

    return Chart(caption, draw, 3 + _key_height(points))


def around_a_line(
    caption: str, x: np.ndarray, y: np.ndarray, axis: tuple[str, str], slope: int, note: str = ""
) -> Chart:
    """Points that a perfect model would put on a dashed line through 0, of slope 1 or 0."""

    def draw(axes: "Axes") -> None:
        dense = len(x) > _MOST_VECTOR_POINTS
        axes.scatter(x, y, _dot_size(len(x)), COLOURS[0], alpha=0.6, lw=0, rasterized=dense)
        if slope:
            ends = (*axes.get_xlim(), *axes.get_ylim())
            limits = min(ends), max(ends)
            axes.plot(limits, limits, color=_GREY, linestyle="--", linewidth=0.8)
            axes.set(xlim=limits, ylim=limits, aspect="equal")
            axes.yaxis.set_major_locator(axes.xaxis.get_major_locator())
        else:
            axes.axhline(0, color=_GREY, linestyle="--", linewidth=0.8)
        axes.text(0.04, 0.98, note, transform=axes.transAxes, va="top")
        axes.set(xlabel=axis[0], ylabel=axis[1])

    return Chart(caption, draw, COLUMN - 0.1 if slope else 2.6)


def _dot_size(n_points: int) -> float:
    return float(np.clip(6000 / n_points, 3, 16))


def grid(
    caption: str,
    rows: Sequence[object],
    columns: Sequence[object],
    cells: np.ndarray,
    shades: np.ndarray,
    axis: tuple[str, str],
    key: str = "",
) -> Chart:
    """A table of texts, each on its shade. A large one has shades alone, which `key` names."""
    step, is_numbered = -(-max(cells.shape) // _MOST_NAMED), len(columns) <= _MOST_NUMBERED
    down, across = ([label(name, _NAME_WIDTH) for name in each[::step]] for each in (rows, columns))
    beside = inches(down) + _AXIS * (1 if is_numbered else 2)
    least = max(inches(cells.flat) + 0.08, 0.28) if is_numbered else _LINE
    width = fitting_width(beside + least * len(across))
    cell = (width - beside) / len(across)
    angle = 0 if inches(across) < cell - 0.05 else 45 if cell > 2 * _LINE else 90

    def draw(axes: "Axes") -> None:
        edges = (np.arange(size + 1) - 0.5 for size in shades.shape[::-1])
        mesh = axes.pcolormesh(*edges, shades, cmap="Blues", vmin=0, vmax=1)
        if key and not is_numbered:
            axes.figure.colorbar(mesh, ax=axes, label=key, shrink=0.5, pad=0.02)
        for row, column in np.argwhere(cells != "") if is_numbered else ():
            ink = "white" if shades[row, column] > 0.6 else "black"
            text = axes.text(column, row, cells[row, column], color=ink, ha="center", va="center")
            text.set(in_layout=False, fontsize=7)
        turned = {"ha": "right", "va": "center", "rotation_mode": "anchor"} if angle else {}
        axes.set_xticks(range(0, len(columns), step), across, rotation=angle, **turned)
        axes.set_yticks(range(0, len(rows), step), down)
        axes.set(xlabel=axis[0], ylabel=axis[1], ylim=(len(rows) - 0.5, -0.5))
        axes.tick_params(length=0, pad=5)
        axes.spines[:].set(visible=True, color=_GREY)

    below = inches(across) * np.sin(np.radians(angle))
    tallest = 0.8 if len(rows) == len(columns) else 0.26
    height = max(np.clip(cell, _LINE, tallest) * len(down), inches(axis[1:]))
    return Chart(caption, draw, min(_AXIS + below + height, 2 * PAGE), width)


def lines(
    caption: str,
    curves: Sequence[Curve],
    axis: tuple[str, str],
    *,
    dots: bool = False,
    bands: bool = False,
    diagonal: bool = False,
    ticks: Sequence[str] = (),
) -> Chart:
    """Curves that differ in their dots or dashes as well as in colour. `ticks` name x = 0, 1, …"""
    names = list(dict.fromkeys(curve.name for curve in curves))
    shown = [label(tick, 24) for tick in ticks]
    is_turned = inches(shown) * len(shown) > COLUMN - 0.7

    def draw(axes: "Axes") -> None:
        if diagonal:
            axes.plot([0, 100], [0, 100], color="#c4c4c4", linewidth=0.7)
            axes.set(xlim=(-2, 102), ylim=(-2, 102))
        for position, curve in enumerate(curves):
            at = names.index(curve.name) % len(COLOURS)
            dashes = "--" if curve.dashed else "-" if dots else _DASHES[at % len(_DASHES)]
            last = all(other.name != curve.name for other in curves[position + 1 :])
            axes.plot(
                curve.x,
                curve.y,
                color=COLOURS[at],
                linestyle=dashes,
                marker=MARKERS[at] if dots and not curve.dashed else "",
                markevery=max(np.size(curve.x) // 15, 1),
                label=wrapped(curve.name, _KEY_WIDTH) if last else None,
            )
            if curve.spread is not None and bands:
                low, high = np.asarray(curve.spread).T
                axes.fill_between(curve.x, low, high, color=COLOURS[at], alpha=0.13, linewidth=0)
            elif curve.spread is not None:
                axes.vlines(curve.x, *np.asarray(curve.spread).T, COLOURS[at], alpha=0.45)
        if ticks:
            axes.set_xticks(range(len(ticks)), shown, rotation=90 * is_turned)
        axes.set(xlabel=axis[0], ylabel=axis[1])
        axes.grid(axis="y")
        _key(axes, names)

    return Chart(caption, draw, 2.5 + _key_height(names) + inches(shown) * is_turned)


def _key(axes: "Axes", names: Iterable[str], **style: float) -> None:
    """Above the axes, where it hides no data."""
    style |= {"borderaxespad": 0.2, "labelspacing": 0.3, "columnspacing": 1, "handletextpad": 0.5}
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=_key_columns(names), **style)


def _key_columns(names: Iterable[str]) -> int:
    return max(int((COLUMN - _AXIS) / (inches(names) + _KEY_HANDLE)), 1)


def _key_height(names: Collection[str]) -> float:
    n_lines = sum(wrapped(name, _KEY_WIDTH).count("\n") + 1 for name in names)
    return _KEY_LINE * -(-n_lines // _key_columns(names))
