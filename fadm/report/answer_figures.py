"""The figures of one model's answers: by class or grade, or against the observed numbers."""

import numpy as np
from sklearn.metrics import roc_curve

from fadm.evaluation.comparison import Comparison
from fadm.models.metrics import class_aucs
from fadm.report import charts
from fadm.report.charts import Chart, Curve
from fadm.report.plotting import COLOURS, label
from fadm.report.scales import WORDS, Scale, label_titles

KINDS = ("confusion", "roc", "observed", "residuals")


def answer_charts(comparison: Comparison, model: str) -> dict[str, Chart | None]:
    if comparison.target.is_numeric:
        return {"observed": observed(comparison, model), "residuals": _residuals(comparison, model)}
    return {"confusion": _confusion(comparison, model), "roc": _roc(comparison, model)}


def _confusion(comparison: Comparison, model: str) -> Chart:
    found, noun = comparison.held_out[model], WORDS[comparison.target.task].one
    counts = found.confusion()
    summed = f", summed over {found.n_repeats} repeats" if found.n_repeats > 1 else ""
    return charts.grid(
        f"The confusion matrix of {model}: the number of images of each true {noun} (rows) that "
        f"were given each answer (columns){summed}. A darker cell holds more of its row.",
        found.classes,
        found.classes,
        np.where(counts, counts.astype(str), ""),
        counts / np.maximum(counts.sum(1, keepdims=True), 1),
        (f"Predicted {noun}", f"True {noun}"),
        f"Share of the true {noun}",
    )


def _roc(comparison: Comparison, model: str) -> Chart | None:
    answers, words = comparison.held_out[model].answers, WORDS[comparison.target.task]
    aucs = class_aucs(answers.truth, answers.evidence)
    labels, which = np.flatnonzero(np.isfinite(aucs)), f"each {words.one}"
    if len(labels) > len(COLOURS):
        labels = np.sort(np.argsort(aucs, kind="stable")[: len(COLOURS)])
        which = f"the {len(labels)} hardest {words.many}"
    titles, curves = label_titles(answers.target), []
    for at in labels:
        false, true, _ = roc_curve(answers.truth == at, answers.evidence[:, at])
        curves.append(Curve(f"{titles[at]} (AUC {aucs[at]:.2f})", 100 * false, 100 * true))
    caption = f"ROC curves of {model}: {which} against the rest, with the area under it (AUC)."
    axis = "False positive rate (%)", "True positive rate (%)"
    return charts.lines(caption, curves, axis, diagonal=True) if curves else None


def observed(comparison: Comparison, model: str) -> Chart:
    """The observed values go on the y axis: only then does a calibrated model lie along 1:1."""
    answers, name = comparison.held_out[model].answers, _quantity(comparison)
    scores = comparison.results.set_index("model").loc[model]
    note = "\n".join(Scale.of(comparison, each).named(scores[each]) for each in ("r2", "rmse"))
    caption = (
        f"The observed {name} against the prediction of {model}. {_each_point(comparison, model)} "
        "The dashed line is 1:1. R² and RMSE are those of the table of scores."
    )
    axis = f"Predicted {name}", f"Observed {name}"
    return charts.around_a_line(caption, answers.predicted, answers.truth, axis, 1, note)


def _residuals(comparison: Comparison, model: str) -> Chart:
    answers, name = comparison.held_out[model].answers, _quantity(comparison)
    caption = (
        f"The residuals of {model}: the observed {name} minus the prediction. "
        f"{_each_point(comparison, model)} Above the dashed line, the prediction is too low."
    )
    axis = f"Predicted {name}", "Residual (observed − predicted)"
    return charts.around_a_line(
        caption, answers.predicted, answers.truth - answers.predicted, axis, 0
    )


def _quantity(comparison: Comparison) -> str:
    return "value" if (name := comparison.target.name) == "label" else label(name, 36)


def _each_point(comparison: Comparison, model: str) -> str:
    noun = "image" if comparison.dataset.features is None else "row"
    repeats = comparison.held_out[model].n_repeats
    return f"Each point is one test {noun}{f' in one of {repeats} repeats' * (repeats > 1)}."
