"""The figures of a comparison and of an audit."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import roc_curve

from fadm.evaluation.audit import Audit
from fadm.evaluation.comparison import SETTING, Comparison
from fadm.evaluation.metrics import Predictions, class_aucs, predictions_by_model, reliability
from fadm.models.catalogue import Role
from fadm.models.variants import TUNED
from fadm.report import charts
from fadm.report.charts import Chart, Curve, Interval
from fadm.report.findings import guessing
from fadm.report.plotting import COLOURS, as_address, as_file, label, new_axes, styled
from fadm.report.roles import MAX_FEATURED, best_built_on, fadm_rows, featured
from fadm.report.tables import METRICS
from fadm.report.text import leak_warning, points
from fadm.support.errors import check_choice

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_SWEEPS = 4
FIGURES = (
    *("accuracy", "fadm-vs-dicdm", "classifiers", "baseline", "selected"),
    *(f"sweep-{n + 1}" for n in range(MAX_SWEEPS)),
    *(f"{kind}-{n + 1}" for kind in ("confusion", "roc") for n in range(MAX_FEATURED)),
    *("learning-curve", "calibration", "training-accuracy", "training-loss"),
)
TOP_FEATURES = 20
_GUESSING = "The dashed line is always naming the commonest class."


def plot(
    result: Comparison | Audit,
    kind: str = "accuracy",
    *,
    model: str | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw one of a report's figures with Matplotlib.

    Parameters
    ----------
    result : Comparison or Audit
        An audit has only "accuracy".
    kind : str, default="accuracy"
        The name of the figure's file: "accuracy", "classifiers", "baseline", "sweep",
        "confusion", "roc", "calibration", "selected", "learning-curve", "fadm-vs-dicdm",
        "training-accuracy" or "training-loss". A second sweep is "sweep-2".
    model : str, optional
        The row for "confusion" and "roc". By default the best.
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
        answers = dict(predictions_by_model(result.predictions))
        if model is not None:
            check_choice("row", model, answers)
        found = comparison_charts(result, answers, [model] if model else None)
        warning = leak_warning(result.settings)
    found = {name.removesuffix("-1"): chart for name, chart in found.items()}
    check_choice("figure of this run", kind.removesuffix("-1"), found)
    chart = found[kind.removesuffix("-1")]
    with styled():
        if ax is None:
            ax = plt.figure(figsize=(chart.width, chart.height), layout="constrained").add_subplot()
        _draw(chart, ax, warning)
    return ax


class Drawn(NamedTuple):
    """Figures as the contents of their files, and as a page shows them."""

    files: dict[str, str | bytes]
    shown: dict[str, dict[str, object]]


def draw_all(found: dict[str, Chart], warning: str = "") -> Drawn:
    drawn = Drawn({}, {})
    for name, chart in found.items():  # In turn, as threads would share Matplotlib's settings.
        svg, pdf = _files(chart, warning)
        drawn.files.update({f"figures/{name}.svg": svg, f"figures/{name}.pdf": pdf})
        drawn.shown[name] = {"address": as_address(svg), **vars(chart)}
    if found:
        captions = [f"{name}: {chart.caption} {warning}".strip() for name, chart in found.items()]
        drawn.files["figures/captions.txt"] = "\n\n".join(captions) + "\n"
    return drawn


def _files(chart: Chart, warning: str) -> list[bytes]:
    with styled():
        axes = new_axes(chart.height + 0.15 * bool(warning), chart.width)
        _draw(chart, axes, warning)
    return [as_file(axes, kind) for kind in ("svg", "pdf")]


def figure_files(names: tuple[str, ...]) -> list[str]:
    return [
        "figures/captions.txt",
        *(f"figures/{n}.{kind}" for n in names for kind in ("svg", "pdf")),
    ]


def _draw(chart: Chart, axes: "Axes", warning: str) -> None:
    chart.draw(axes)
    if warning:
        axes.figure.supxlabel(warning, fontsize=6, color="#b3261e")


def audit_charts(audit: Audit) -> dict[str, Chart]:
    if audit.scores.empty:
        return {}
    sections = {
        title: [
            Interval(row.model, row.accuracy, row.accuracy_low, row.accuracy_high, honest)
            for row in audit.scores.itertuples()
            if (row.protocol == "grouped") == honest
        ]
        for title, honest in (("Grouped folds", True), ("Random folds", False))
    }
    caption = f"Accuracy by kind of fold, with 95% intervals. {_GUESSING}"
    chance = audit.balance["share"].max()
    return {"accuracy": charts.intervals(caption, sections, "Accuracy (%)", chance)}


def comparison_charts(
    comparison: Comparison, answers: dict[str, Predictions], models: list[str] | None = None
) -> dict[str, Chart]:
    """Each of `FIGURES` that this comparison has the data for."""
    models = models or featured(comparison, answers)
    found = {
        "accuracy": _accuracy(comparison),
        "fadm-vs-dicdm": _fadm_against_dicdm(comparison),
        "classifiers": _classifiers(comparison.by_classifier),
        "baseline": _baseline(comparison),
        "selected": _selected(comparison.selected),
        "learning-curve": _learning_curve(comparison),
        "calibration": _calibration({model: answers[model] for model in models}),
        **dict(_training(comparison.history)),
    }
    swept = [name for name in comparison.results if name.startswith(SETTING)]
    swept = [name for name in swept if (comparison.results[name] == TUNED).any()]
    for n, column in enumerate(swept[:MAX_SWEEPS], 1):
        found[f"sweep-{n}"] = _sweep(comparison, column)
    for n, model in enumerate(models, 1):
        found[f"confusion-{n}"] = _confusion(model, answers[model])
        found[f"roc-{n}"] = _roc(model, answers[model])
    return {name: chart for name, chart in found.items() if chart}


def _accuracy(comparison: Comparison) -> Chart:
    columns = ["model", "accuracy", "accuracy_low", "accuracy_high", "tied_with_best"]
    sections: dict[str, list[Interval]] = {role.value: [] for role in Role}
    for row in comparison.results[columns].itertuples(index=False):
        sections[comparison.role(row.model)].append(Interval(*row))
    ties = " Filled dots cannot be told apart from the best model." * (len(comparison.results) > 1)
    return charts.intervals(
        f"Accuracy, with 95% intervals.{ties} {_GUESSING}",
        {name: rows for name, rows in sections.items() if rows},
        "Accuracy (%)",
        guessing(comparison.predictions),
    )


def _baseline(comparison: Comparison) -> Chart | None:
    if comparison.baseline is None or comparison.paired.empty:
        return None
    columns = ["model", "difference", "difference_low", "difference_high", "distinct"]
    rows = [Interval(*row) for row in comparison.paired[columns].itertuples(index=False)]
    caption = (
        f"Each model's accuracy less that of {comparison.baseline}, with 95% intervals. Filled "
        "dots differ from it after Holm's correction, which the intervals do not carry."
    )
    return charts.intervals(caption, {"": rows}, "Difference (points)", 0, None)


def _classifiers(table: pd.DataFrame) -> Chart | None:
    if table.empty:
        return None
    values = table.to_numpy(float)
    shades = 0.1 + 0.8 * (values - np.nanmin(values)) / (np.nanmax(values) - np.nanmin(values) or 1)
    caption = "Accuracy in percent by feature stage and classifier. Darker is higher."
    cells = table.map(points).to_numpy(str)
    return charts.grid(caption, list(table.index), list(table), cells, shades, "Classifier")


def _sweep(comparison: Comparison, column: str) -> Chart:
    """A curve for each model and each setting of the other parameters."""
    key, results = column.removeprefix(SETTING), comparison.results
    rows = results[~results[column].isin(["", TUNED])]
    ticks = list(rows[column].unique())
    names = [
        name.replace(f":{key}={value}", "", 1)
        for name, value in zip(rows["model"], rows[column], strict=True)
    ]
    sweeps = rows.groupby(np.array(names), sort=False)
    best = set(sweeps["accuracy"].max().nlargest(len(COLOURS)).index)
    accuracy, curves = results.set_index("model")["accuracy"], []
    for place, (name, own) in enumerate(item for item in sweeps if item[0] in best):
        x = own[column].map(ticks.index) + 0.04 * (place - (len(best) - 1) / 2)
        tuned = 100 * accuracy[comparison.rows[own["model"].iloc[0]].sweep]
        spread = 100 * own[["accuracy_low", "accuracy_high"]].to_numpy()
        curves.append(Curve(name, np.linspace(-0.2, len(ticks) - 0.8, 2), [tuned] * 2, True))
        curves.append(Curve(name, x, 100 * own["accuracy"], spread=spread))
    some = f", for the {len(best)} best of {sweeps.ngroups} curves" * (len(best) < sweeps.ngroups)
    caption = (
        f"Accuracy by {key}, with 95% intervals{some}. The highest point is optimistic: a dashed "
        "line is the accuracy when the setting is chosen inside each training fold."
    )
    return charts.lines(caption, curves, (label(key), "Accuracy (%)"), dots=True, ticks=ticks)


def _fadm_against_dicdm(comparison: Comparison) -> Chart | None:
    scores, rivals = comparison.results.set_index("model")[list(METRICS)], fadm_rows(comparison)
    if not (pixels := best_built_on(comparison, "dicdm")) or not rivals:
        return None
    names = {f"FADM ({model})": model for model in rivals} | {"DICDM (raw pixels)": pixels}
    return charts.bars(
        "Features (FADM) against raw pixels (DICDM), as means over the folds.",
        list(METRICS.values()),
        {name: scores.loc[model].tolist() for name, model in names.items()},
    )


def _confusion(model: str, answers: Predictions) -> Chart:
    counts = answers.confusions().sum(0)
    return charts.grid(
        f"The confusion matrix of {model}. Rows are true classes, and darker is more of the row.",
        [f"{label(name, 21)} · {n}" for n, name in enumerate(answers.classes, 1)],
        [str(n + 1) for n in range(len(counts))],
        np.where(counts, counts.astype(str), ""),
        counts / np.maximum(counts.sum(1, keepdims=True), 1),
        "Predicted class",
    )


def _roc(model: str, answers: Predictions) -> Chart | None:
    aucs = class_aucs(answers.truth, answers.probabilities)
    labels, which = np.flatnonzero(np.isfinite(aucs)), "each class"
    if len(labels) > len(COLOURS):
        labels = np.sort(np.argsort(aucs, kind="stable")[: len(COLOURS)])
        which = f"the {len(labels)} hardest classes"
    curves = []
    for at in labels:
        false, true, _ = roc_curve(answers.truth == at, answers.probabilities[:, at])
        name = f"{label(answers.classes[at], 34)} ({aucs[at]:.2f})"
        curves.append(Curve(name, 100 * false, 100 * true))
    caption = f"ROC curves of {model}: {which} against the rest, with the area under each."
    axis = "False positive rate (%)", "True positive rate (%)"
    return charts.lines(caption, curves, axis, diagonal=True) if curves else None


def _calibration(answers: dict[str, Predictions]) -> Chart | None:
    curves = [
        Curve(model, 100 * bins["confidence"], 100 * bins["accuracy"])
        for model, found in answers.items()
        if len(bins := reliability(found.confidence, found.correct).query("n_tested >= 5"))
    ]
    caption = (
        "Calibration, in bins of five images or more. Below the diagonal, a model is too sure."
    )
    axis = "Confidence (%)", "Accuracy (%)"
    return charts.lines(caption, curves, axis, dots=True, diagonal=True) if curves else None


def _selected(selected: pd.DataFrame) -> Chart | None:
    if selected.empty:
        return None
    shares = selected.pivot(index="feature", columns="model", values="share").fillna(0)
    shares = shares[selected["model"].unique()].T.drop_duplicates().T.iloc[:, :12]
    top = shares.loc[shares.sum(axis=1).nlargest(TOP_FEATURES).index]
    percent = np.rint(100 * top.to_numpy()).astype(int)
    return charts.grid(
        f"The {len(top)} features chosen most: the percentage of the folds that chose each.",
        [str(name) for name in top.index],
        list(top.columns),
        np.where(percent, percent.astype(str), ""),
        top.to_numpy(),
    )


def _learning_curve(comparison: Comparison) -> Chart | None:
    if comparison.learning_curve.empty:
        return None
    tables = dict(list(comparison.learning_curve.groupby("model", observed=True)))
    curves = [
        Curve(model, tables[model]["n_train"], 100 * tables[model]["accuracy"])
        for model in featured(comparison, tables, len(COLOURS))
    ]
    caption = "Learning curves. One that still climbs at its end will gain from more data."
    return charts.lines(caption, curves, ("Training images", "Accuracy (%)"), dots=True)


def _training(history: pd.DataFrame) -> Iterator[tuple[str, Chart]]:
    if history.empty:
        return
    first = history.merge(history[["model", "repeat", "fold"]].drop_duplicates("model"))
    held = first["val_accuracy"].notna().any()
    solid = "solid is validation" if held else "nothing was held back"
    for score, axis, scale in (("accuracy", "Accuracy (%)", 100), ("loss", "Loss", 1)):
        curves = [
            Curve(model, epochs["epoch"], scale * epochs[column].astype(float), column == score)
            for model, epochs in first.groupby("model", sort=False, observed=True)
            for column in (score, f"val_{score}")
        ]
        caption = f"The networks' {score} in the first fold. Dashed is training, and {solid}."
        yield f"training-{score}", charts.lines(caption, curves, ("Epoch", axis), dots=True)
