"""The kinds of chart, each drawn on given axes."""

from collections.abc import Callable, Mapping, Sequence, Sized
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fadm.report.plotting import COLOURS, COLUMN, MARKERS, PAGE, label

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ROW, _KEY_ROW, _AXIS = 0.16, 0.155, 0.45
"""Heights in inches."""
_DASHES = ("-", "--", "-.", ":")
_MOST_NUMBERED = 16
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


def intervals(
    caption: str,
    sections: Mapping[str, list[Interval]],
    axis: str,
    line: float,
    limits: tuple[float, float] | None = (0, 100),
) -> Chart:
    """A dot and its interval a row, under the title of each section. Values are fractions."""
    places, titles = _places(sections, titled=len(sections) > 1)
    rows = [row for section in sections.values() for row in section]
    longest = max(len(label(name, 56)) for name in (*titles.values(), *(row.name for row in rows)))

    def draw(axes: "Axes") -> None:
        value, low, high = 100 * np.array([row[1:4] for row in rows], float).T
        axes.axvline(100 * line, color=COLOURS[-1], linestyle="--", linewidth=0.7)
        axes.hlines(places, low, high, COLOURS[0])
        fills = ["white" if row.clear is not None and not row.clear else COLOURS[0] for row in rows]
        marker = "s" if rows[0].clear is None else "o"
        axes.scatter(
            value, places, 14, fills, marker=marker, edgecolors=COLOURS[0], zorder=3, clip_on=False
        )
        names = {at: label(row.name, 56) for at, row in zip(places, rows, strict=True)}
        _name_rows(axes, names | titles, titles)
        axes.set(xlabel=axis, xlim=limits, ylim=(len(rows) + len(titles) - 0.4, -0.6))
        axes.grid(axis="x")

    height = _AXIS + _ROW * (len(rows) + len(titles) + 0.5)
    return Chart(caption, draw, height, COLUMN if longest <= 30 else PAGE)


def boxes(caption: str, sections: Mapping[str, Mapping[str, np.ndarray]], axis: str) -> Chart:
    """A box a row, from five rising percentiles, under the title of each section."""
    places, titles = _places(sections, titled=True)
    names = [name for section in sections.values() for name in section]
    colours = [
        COLOURS[at % len(COLOURS)] for section in sections.values() for at in range(len(section))
    ]
    low, lower, median, upper, high = np.array(
        [box for own in sections.values() for box in own.values()]
    ).T

    def draw(axes: "Axes") -> None:
        axes.hlines(places, low, high, colours, linewidth=0.7)
        axes.hlines(places, lower, upper, colours, linewidth=6)
        axes.scatter(median, places, 36, "white", marker="|", linewidths=1, zorder=3)
        _name_rows(axes, dict(zip(places, map(label, names), strict=True)) | titles, titles)
        axes.set(xlabel=axis, xlim=(0, 100), ylim=(len(places) + len(titles) - 0.4, -0.6))
        axes.grid(axis="x")

    return Chart(caption, draw, _AXIS + 0.14 * (len(places) + len(titles) + 0.5))


def scatter(caption: str, points: Mapping[str, np.ndarray], axis: tuple[str, str]) -> Chart:
    """Each set of (x, y) rows in its own colour and shape."""
    size = float(np.clip(6000 / sum(map(len, points.values())), 3, 16))

    def draw(axes: "Axes") -> None:
        for at, (name, own) in enumerate(points.items()):
            style = {"color": COLOURS[at], "marker": MARKERS[at], "alpha": 0.7, "linewidths": 0}
            axes.scatter(*own.T, size, label=label(name, 44), **style)
        axes.set(xlabel=axis[0], ylabel=axis[1])
        _key(axes, markerscale=(20 / size) ** 0.5)

    return Chart(caption, draw, 3 + _KEY_ROW * len(points))


def _places(sections: Mapping[str, Sized], titled: bool) -> tuple[list[int], dict[int, str]]:
    """The line of each row, and the title on each other line."""
    places: list[int] = []
    titles: dict[int, str] = {}
    for title, section in sections.items():
        if titled:
            titles[len(places) + len(titles)] = label(title, 40)
        places += [len(places) + len(titles) + at for at in range(len(section))]
    return places, titles


def _name_rows(axes: "Axes", names: Mapping[int, str], titles: Mapping[int, str]) -> None:
    """As plain texts, which draw several times as fast as ticks."""
    axes.set_yticks([])
    for at, name in names.items():
        axes.annotate(
            name,
            (0, at),
            (-4, 0),
            axes.get_yaxis_transform(),
            "offset points",
            ha="right",
            va="center",
            color=COLOURS[0] if at in titles else "black",
            annotation_clip=False,
        )


def bars(caption: str, rows: Sequence[str], series: Mapping[str, Sequence[float]]) -> Chart:
    """For each row, one bar a series. Values are fractions."""

    def draw(axes: "Axes") -> None:
        step = 0.8 / len(series)
        for at, (name, values) in enumerate(series.items()):
            places = np.arange(len(rows)) + step * (at + 0.5) - 0.4
            drawn = axes.barh(places, 100 * np.array(values), step, color=COLOURS[at])
            drawn.set_label(label(name))
            axes.bar_label(drawn, fmt="%.1f", padding=2, fontsize=6)
        _name_rows(axes, dict(enumerate(rows)), {})
        axes.set(xlabel="Score (%)", xlim=(0, 112), ylim=(len(rows) - 0.5, -0.5))
        axes.set_xticks(range(0, 101, 20))
        _key(axes)

    return Chart(
        caption, draw, _AXIS + 0.13 * len(rows) * (len(series) + 1) + _KEY_ROW * len(series)
    )


def grid(
    caption: str,
    rows: Sequence[str],
    columns: Sequence[str],
    cells: np.ndarray,
    shades: np.ndarray,
    axis: str = "",
) -> Chart:
    """A table of texts, with each cell as dark as its shade. A large one has shades alone."""
    names = [label(name, 16) for name in columns]
    width = COLUMN if len(columns) * (max(map(len, [*cells.flat, ""])) + 1) <= 40 else PAGE
    turned = sum(len(name) + 1 for name in names) > 9 * width
    step = -(-max(cells.shape) // 60)  # More names would not be legible.

    def draw(axes: "Axes") -> None:
        edges = (np.arange(size + 1) - 0.5 for size in shades.shape[::-1])
        axes.pcolormesh(*edges, shades, cmap="Blues", vmin=0, vmax=1)
        for row, column in np.argwhere(cells != "") if len(columns) <= _MOST_NUMBERED else ():
            ink = "white" if shades[row, column] > 0.6 else "black"
            text = axes.text(column, row, cells[row, column], color=ink, ha="center", va="center")
            text.set(in_layout=False, fontsize=7)
        _name_rows(axes, {at: label(rows[at], 26) for at in range(0, len(rows), step)}, {})
        axes.set_xticks(range(0, len(names), step), names[::step], rotation=90 if turned else 0)
        axes.set(xlabel=axis, ylim=(len(rows) - 0.5, -0.5))
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)

    down = 0.26 if len(rows) < 12 else _ROW
    below = 0.07 * max(map(len, names)) if turned else 0
    return Chart(caption, draw, _AXIS + below + down * len(rows) / step, width)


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
                label=label(curve.name, 44) if last else None,
            )
            if curve.spread is not None and bands:
                low, high = np.asarray(curve.spread).T
                axes.fill_between(curve.x, low, high, color=COLOURS[at], alpha=0.13, linewidth=0)
            elif curve.spread is not None:
                axes.vlines(curve.x, *np.asarray(curve.spread).T, COLOURS[at], alpha=0.45)
        if ticks:
            shown = [label(tick, 16) for tick in ticks]
            axes.set_xticks(
                range(len(ticks)), shown, rotation=90 if len(" ".join(shown)) > 40 else 0
            )
        axes.set(xlabel=axis[0], ylabel=axis[1])
        axes.grid(axis="y")
        _key(axes)

    return Chart(caption, draw, 2.5 + _KEY_ROW * len(names))


def _key(axes: "Axes", **style: float) -> None:
    """Above the axes, where it hides no data."""
    axes.legend(
        loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0.2, labelspacing=0.3, **style
    )
