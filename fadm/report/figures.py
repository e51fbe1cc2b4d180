"""Drawing figures: on a user's axes, or as files."""

from typing import TYPE_CHECKING, NamedTuple

from fadm.evaluation.audit import Audit
from fadm.evaluation.comparison import Comparison
from fadm.report.charts import Chart
from fadm.report.fonts import use_small_font, warn_of_missing_fonts
from fadm.report.plotting import as_address, as_file, new_axes, styled
from fadm.report.score_figures import MAIN_FIGURES, audit_charts, comparison_charts
from fadm.report.text import leak_warning
from fadm.support.errors import check_choice

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.text import Text

_WARNING_HEIGHT = 0.15
"""In inches."""


def plot(
    result: Comparison | Audit,
    kind: str = "score",
    *,
    model: str | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw one of a report's figures with Matplotlib.

    Parameters
    ----------
    result : Comparison or Audit
        An audit has only "score".
    kind : str, default="score"
        The name of the figure's file: "score" or "accuracy", which are the same, "classifiers",
        "baseline", "ablations", "sweep", "confusion", "roc", "calibration", "observed",
        "residuals", "selected", "importance-families", "importance-features", "distributions",
        "feature-map", "robustness", "learning-curve", "fadm-vs-dicdm", "training-accuracy" or
        "training-loss". A second sweep is "sweep-2". For a result of `evaluate`, "score" gives
        "classes" or, for numbers, "observed".
    model : str, optional
        The row for "confusion", "roc", "observed", "residuals" and "robustness". By default the
        best.
    ax : matplotlib.axes.Axes, optional
        By default those of a new pyplot figure, as wide as a journal's column.

    Returns
    -------
    matplotlib.axes.Axes
        Without a title.

    Examples
    --------
    >>> import fadm
    >>> _ = fadm.write_leaves("leaves", per_class=3)
    >>> axes = fadm.plot(fadm.compare("leaves", "texture"), "confusion")
    >>> axes.figure.savefig("confusion.pdf")
    """
    import matplotlib.pyplot as plt

    if isinstance(result, Audit):
        found, warning = audit_charts(result), ""
    else:
        if model is not None:
            check_choice("row", model, result.held_out)
        found = comparison_charts(result, [model] if model else None)
        warning = leak_warning(result.settings)
    found = {name.removesuffix("-1"): chart for name, chart in found.items()}
    if main := next(filter(found.get, (*MAIN_FIGURES, "classes", "observed", "confusion")), None):
        found |= dict.fromkeys(MAIN_FIGURES, found[main])
    check_choice("figure of this run", kind.removesuffix("-1"), found)
    chart = found[kind.removesuffix("-1")]
    with styled():
        if ax is None:
            ax = plt.figure(figsize=(chart.width, chart.height), layout="constrained").add_subplot()
        _draw(chart, ax, warning)
    warn_of_missing_fonts(_texts(ax))
    return ax


class Drawn(NamedTuple):
    """Figures as the contents of their files, and as a page shows them."""

    files: dict[str, str | bytes]
    shown: dict[str, dict[str, object]]


def draw_all(found: dict[str, Chart], warning: str = "") -> Drawn:
    drawn, texts = Drawn({}, {}), []
    if not found:
        return drawn
    for name, chart in found.items():  # In turn, as threads would share Matplotlib's settings.
        axes = drawn_alone(chart, warning)
        drawn.files[f"figures/{name}.svg"] = svg = as_file(axes, "svg")
        use_small_font(own := _texts(axes))
        drawn.files[f"figures/{name}.pdf"] = as_file(axes, "pdf")
        drawn.shown[name] = {"address": as_address(svg), **vars(chart)}
        texts += own
    warn_of_missing_fonts(texts)
    captions = [f"{name}: {chart.caption} {warning}".strip() for name, chart in found.items()]
    drawn.files["figures/captions.txt"] = "\n\n".join(captions) + "\n"
    return drawn


def drawn_alone(chart: Chart, warning: str) -> "Axes":
    """In a figure of its own, which pyplot does not know."""
    with styled():
        axes = new_axes(chart.height + (_WARNING_HEIGHT if warning else 0), chart.width)
        _draw(chart, axes, warning)
    return axes


def _texts(axes: "Axes") -> list["Text"]:
    from matplotlib.text import Text

    return axes.findobj(Text)


def figure_files(names: tuple[str, ...]) -> list[str]:
    return [
        "figures/captions.txt",
        *(f"figures/{n}.{kind}" for n in names for kind in ("svg", "pdf")),
    ]


def _draw(chart: Chart, axes: "Axes", warning: str) -> None:
    chart.draw(axes)
    if warning:
        axes.figure.supxlabel(warning, fontsize=6, color="#b3261e")
