"""The figures of a comparison's and an audit's scores, each with its caption."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from sklearn.metrics import roc_curve

from fadm.catalogue.named import Role
from fadm.catalogue.names import TUNED
from fadm.evaluation.audit import Audit
from fadm.evaluation.comparison import SETTING, Comparison
from fadm.evaluation.predictions import Predictions
from fadm.evaluation.robustness import NO_CHANGE
from fadm.imaging.degrade import DEGRADATIONS
from fadm.models.metrics import class_aucs, reliability
from fadm.report import charts
from fadm.report.charts import CLEAR, Chart, Curve, Interval
from fadm.report.feature_figures import feature_charts
from fadm.report.findings import CHANGES
from fadm.report.plotting import COLOURS, label
from fadm.report.roles import MAX_FEATURED, best_built_on, fadm_rows, featured
from fadm.report.tables import METRICS, STAR
from fadm.report.text import points
from fadm.report.trust import majority_baseline

MAX_SWEEPS = 4
FIGURES = (
    *("accuracy", "fadm-vs-dicdm", "classifiers", "baseline", "ablations", "selected"),
    *("importance-families", "importance-features", "distributions", "feature-map"),
    *(f"sweep-{n + 1}" for n in range(MAX_SWEEPS)),
    *(
        f"{kind}-{n + 1}"
        for kind in ("confusion", "roc", "robustness")
        for n in range(MAX_FEATURED)
    ),
    *("classes", "learning-curve", "calibration", "training-accuracy", "training-loss"),
)
_MAJORITY = "The dashed line is the majority-class baseline."
_CORRECTED = (
    f"The lines are 95% intervals. {CLEAR} The dots allow for the number of tests (Holm's "
    "correction), and the intervals do not."
)
_DIFFERENCE = "Difference (points)"
_MOST_BARS = 24


def audit_charts(audit: Audit) -> dict[str, Chart]:
    if audit.scores.empty:
        return {}
    sections = {
        title: [
            Interval(row.model, row.accuracy, row.accuracy_low, row.accuracy_high)
            for row in audit.scores.itertuples()
            if (row.protocol == "grouped") == honest
        ]
        for title, honest in (("Grouped folds", True), ("Random folds", False))
    }
    caption = f"Accuracy by kind of fold, with 95% intervals. {_MAJORITY}"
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
        "ablations": _ablations(comparison.ablations),
        "classes": _classes(comparison),
        **feature_charts(comparison),
        "learning-curve": _learning_curve(comparison),
        "calibration": _calibration({model: answers[model] for model in models}),
        **dict(_training(comparison.history)),
    }
    swept = [name for name in comparison.results if name.startswith(SETTING)]
    swept = [name for name in swept if (comparison.results[name] == TUNED).any()]
    swept = [name for name in swept if not _is_on_and_off(comparison.results[name])]
    for n, column in enumerate(swept[:MAX_SWEEPS], 1):
        found[f"sweep-{n}"] = _sweep(comparison, column)
    for n, model in enumerate(models, 1):
        found[f"confusion-{n}"] = _confusion(model, answers[model])
        found[f"roc-{n}"] = _roc(model, answers[model])
        found[f"robustness-{n}"] = _robustness(model, comparison.robustness)
    return {name: chart for name, chart in found.items() if chart}


def _is_on_and_off(settings: pd.Series) -> bool:
    """The figure of the ablations shows such a sweep better."""
    return set(settings.str.casefold()) <= {"on", "off", "", TUNED}


def _accuracy(comparison: Comparison) -> Chart | None:
    """A saved model's one score needs no figure."""
    if comparison.study is None:
        return None
    several = len(comparison.results) > 1
    sections: dict[str, list[Interval]] = {role.value: [] for role in Role}
    for row in comparison.results.itertuples():
        name = f"{row.model} *" if several and row.tied_with_best else row.model
        interval = Interval(name, row.accuracy, row.accuracy_low, row.accuracy_high)
        sections[comparison.role(row.model)].append(interval)
    caption = ["Accuracy, with 95% intervals.", STAR if several else "", _MAJORITY]
    return charts.intervals(
        " ".join(filter(None, caption)),
        {name: rows for name, rows in sections.items() if rows},
        "Accuracy (%)",
        majority_baseline(comparison.predictions),
    )


def _classes(comparison: Comparison) -> Chart | None:
    """For a saved model, in place of the figure of accuracies."""
    tested = comparison.per_class[comparison.per_class["n_tested"] > 0]
    if comparison.study is not None or len(tested) > _MOST_BARS:
        return None
    caption = (
        "Scores by class. Sensitivity is the percentage of a class's photos that the model finds. "
        "Precision is the percentage of its answers for that class that are right."
    )
    series = {name.capitalize(): list(tested[name]) for name in ("sensitivity", "precision")}
    return charts.bars(caption, list(map(label, tested["label"])), series)


def _differences(tests: pd.DataFrame) -> list[Interval]:
    columns = ["model", "difference", "difference_low", "difference_high", "distinct"]
    return [Interval(*row) for row in tests[columns].itertuples(index=False)]


def _baseline(comparison: Comparison) -> Chart | None:
    if comparison.baseline is None or comparison.paired.empty:
        return None
    caption = f"Each model's accuracy minus that of {comparison.baseline}. {_CORRECTED}"
    return charts.intervals(caption, {"": _differences(comparison.paired)}, _DIFFERENCE, 0, None)


def _ablations(tests: pd.DataFrame) -> Chart | None:
    if tests.empty:
        return None
    sections = {
        step.capitalize(): _differences(own) for step, own in tests.groupby("step", sort=False)
    }
    step = f"the {tests['step'].iloc[0]}" if len(sections) == 1 else "a step"
    caption = f"The accuracy with {step}, minus that of the same model without it. {_CORRECTED}"
    return charts.intervals(caption, sections, _DIFFERENCE, 0, None)


def _robustness(model: str, table: pd.DataFrame) -> Chart | None:
    if table.empty:
        return None
    own, curves = table[table["model"] == model], []
    for place, change in enumerate(DEGRADATIONS):
        rows = own[own["change"].isin([NO_CHANGE, change])]
        # The curves stand a little apart, so that their intervals do not hide one another.
        x = rows["strength"] + 0.04 * (place - (len(DEGRADATIONS) - 1) / 2)
        spread = 100 * rows[["accuracy_low", "accuracy_high"]].to_numpy()
        curves.append(Curve(CHANGES[change], x, 100 * rows["accuracy"], spread=spread))
    caption = (
        f"The accuracy of {model} on changed test photos, with 95% intervals. The models were "
        "trained on unchanged photos."
    )
    ticks = ["none", "1 (mild)", "2", "3 (strong)"]
    axis = "Strength of the change", "Accuracy (%)"
    return charts.lines(caption, curves, axis, dots=True, ticks=ticks)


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
    some = ""
    if len(best) < sweeps.ngroups:
        some = f", for the {len(best)} best of {sweeps.ngroups} curves"
    caption = (
        f"Accuracy by {key}, with 95% intervals{some}. The highest point is optimistic. Report "
        "the dashed line: the accuracy when the setting is chosen inside each training fold."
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
    counts = answers.confusion()
    return charts.grid(
        f"The confusion matrix of {model}: the number of images of each true class (rows) that "
        "were given each answer (columns). A darker cell holds more of its row.",
        [f"{label(name, 21)} · {n}" for n, name in enumerate(answers.classes, 1)],
        [str(n + 1) for n in range(len(counts))],
        np.where(counts, counts.astype(str), ""),
        counts / np.maximum(counts.sum(1, keepdims=True), 1),
        "Predicted class",
    )


def _roc(model: str, answers: Predictions) -> Chart | None:
    aucs = class_aucs(answers.answers.truth, answers.answers.evidence)
    labels, which = np.flatnonzero(np.isfinite(aucs)), "each class"
    if len(labels) > len(COLOURS):
        labels = np.sort(np.argsort(aucs, kind="stable")[: len(COLOURS)])
        which = f"the {len(labels)} hardest classes"
    curves = []
    for at in labels:
        false, true, _ = roc_curve(answers.answers.truth == at, answers.answers.evidence[:, at])
        name = f"{label(answers.classes[at], 34)} ({aucs[at]:.2f})"
        curves.append(Curve(name, 100 * false, 100 * true))
    caption = f"ROC curves of {model}: {which} against the rest, with the area under each curve."
    axis = "False positive rate (%)", "True positive rate (%)"
    return charts.lines(caption, curves, axis, diagonal=True) if curves else None


def _calibration(answers: dict[str, Predictions]) -> Chart | None:
    curves = [
        Curve(model, 100 * bins["confidence"], 100 * bins["accuracy"])
        for model, found in answers.items()
        if len(
            bins := reliability(found.answers.confidence, found.answers.correct).query(
                "n_tested >= 5"
            )
        )
    ]
    caption = (
        "Accuracy against confidence. Each point is five images or more. A model whose curve is "
        "below the diagonal is too confident."
    )
    axis = "Confidence (%)", "Accuracy (%)"
    return charts.lines(caption, curves, axis, dots=True, diagonal=True) if curves else None


def _learning_curve(comparison: Comparison) -> Chart | None:
    if comparison.learning_curve.empty:
        return None
    tables = dict(list(comparison.learning_curve.groupby("model", observed=True)))
    curves = []
    for model in featured(comparison, tables):
        own = tables[model]
        spread = 100 * own[["accuracy_low", "accuracy_high"]].to_numpy()
        curves.append(Curve(model, own["n_train"], 100 * own["train_accuracy"], dashed=True))
        curves.append(Curve(model, own["n_train"], 100 * own["accuracy"], spread=spread))
    caption = (
        "Learning curves. A solid line is the accuracy on the test images, with its 95% interval "
        "as a band. A dashed line is the accuracy on the training images. If a solid line still "
        "climbs at its end, more data will help."
    )
    return charts.lines(caption, curves, ("Training images", "Accuracy (%)"), dots=True, bands=True)


def _training(history: pd.DataFrame) -> Iterator[tuple[str, Chart]]:
    if history.empty:
        return
    first = history.merge(history[["model", "repeat", "fold"]].drop_duplicates("model"))
    held = first["val_accuracy"].notna().any()
    solid = (
        "a solid line for the validation images" if held else "no images were kept for validation"
    )
    for score, axis, scale in (("accuracy", "Accuracy (%)", 100), ("loss", "Loss", 1)):
        curves = [
            Curve(model, epochs["epoch"], scale * epochs[column].astype(float), column == score)
            for model, epochs in first.groupby("model", sort=False, observed=True)
            for column in (score, f"val_{score}")
        ]
        caption = (
            f"The networks' {score} in the first fold. A dashed line is for the training images, "
        )
        caption += f"and {solid}."
        yield f"training-{score}", charts.lines(caption, curves, ("Epoch", axis), dots=True)
