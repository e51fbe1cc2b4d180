"""The style of every figure, and its files. Matplotlib is slow to load, so only drawing does."""

import base64
import io
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np
from rich.cells import cell_len

from fadm.report.fonts import installed_fonts
from fadm.report.text import printable, shorten

if TYPE_CHECKING:
    from matplotlib.axes import Axes

COLUMN, COLUMN_AND_A_HALF, PAGE = 3.5, 5.5, 7.2
"""The widths that journals print, in inches."""
_LETTER = 0.066
"""The mean width of a letter, in inches."""
_MOST_LINES = 3
_WORD = re.compile(r".+?(?:(?=[+/:])|(?<=[ _,])|$)")
"""A name is wrapped before a plus, a slash or a colon, or after a space."""
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#777777")
"""Okabe and Ito's, which colour-blind readers can tell apart."""
MARKERS = "osD^vPX*"
_STYLE = {
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "savefig.bbox": None,
    "savefig.dpi": 300,  # For the points of a scatter plot too dense to stay vectors.
    "font.size": 8,
    "legend.fontsize": 7,
    "legend.frameon": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "grid.color": "#e3e7ea",
    "lines.linewidth": 1.2,
    "lines.markersize": 4,
    "text.parse_math": False,  # A class named "$x$" stays text.
    "text.usetex": False,
    "pdf.fonttype": 42,  # Journals refuse Type 3 fonts.
    "svg.fonttype": "none",
    "svg.hashsalt": "fadm",
}


@contextmanager
def styled() -> Iterator[None]:
    import matplotlib as mpl

    with (
        mpl.rc_context(_STYLE | {"font.family": [*installed_fonts(), "sans-serif"]}),
        warnings.catch_warnings(),
    ):  # type: ignore[arg-type]
        # `warn_of_missing_fonts` says that once, and names the font.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def new_axes(height: float, width: float = COLUMN) -> "Axes":
    from matplotlib.figure import Figure

    return Figure((width, height), layout="constrained").add_subplot()


def label(text: object, width: int = 28) -> str:
    """A user's name for something, fit to be drawn. A leading underscore would hide it in a key."""
    return shorten(printable(str(text)), width).replace("_", "\u200b_", str(text).startswith("_"))


def wrapped(text: object, width: int) -> str:
    """As `label`, but on a few lines, as the middle of a row's name may be all that sets it apart.

    >>> print(wrapped("haralick+lbp/svm:C=10", 14))
    haralick+lbp
    /svm:C=10
    """
    lines = [""]
    for word in _WORD.findall(printable(str(text))):
        if lines[-1] and cell_len(lines[-1] + word.rstrip()) > width and len(lines) < _MOST_LINES:
            lines.append("")
        lines[-1] += word
    return "\n".join(label(line.rstrip(), width) for line in lines)


def inches(texts: Iterable[str]) -> float:
    """About how wide the longest line of these is."""
    return _LETTER * max((cell_len(line) for text in texts for line in text.split("\n")), default=0)


def fitting_width(needed: float) -> float:
    return next((width for width in (COLUMN, COLUMN_AND_A_HALF) if width >= needed), PAGE)


def palette(count: int, ordered: bool) -> list[str]:
    """Colours that differ or, for grades and ranges, that run from light to dark."""
    if not ordered:
        return [COLOURS[at % len(COLOURS)] for at in range(count)]
    from matplotlib import colormaps, colors

    return list(map(colors.to_hex, colormaps["viridis"](np.linspace(0.85, 0, count))))


def as_file(axes: "Axes", kind: str) -> bytes:
    """The figure as "svg" or "pdf". The same figure gives the same bytes."""
    undated = {"CreationDate" if kind == "pdf" else "Date": None, "Creator": None}
    figure = axes.figure
    with styled():
        # Laid out once and then fixed, as a layout engine makes each file be drawn twice,
        # which costs a tenth of a small comparison.
        if engine := figure.get_layout_engine():
            engine.execute(figure)
            figure.set_layout_engine(None)
        figure.savefig(file := io.BytesIO(), format=kind, metadata=undated)
    return file.getvalue()


def as_address(svg: bytes) -> str:
    return f"data:image/svg+xml;base64,{base64.b64encode(svg).decode()}"
