"""The figures of a comparison's and an audit's scores, each with its caption."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fadm.catalogue.named import Role
from fadm.catalogue.names import TUNED
from fadm.datasets.target import Task
from fadm.evaluation.audit import Audit
from fadm.evaluation.comparison import SETTING, Comparison
from fadm.evaluation.robustness import NO_CHANGE
from fadm.imaging.degrade import DEGRADATIONS
from fadm.models.metrics import reliability
from fadm.report import charts
from fadm.report.answer_figures import KINDS, answer_charts
from fadm.report.charts import CLEAR, Chart, Curve, Interval
from fadm.report.feature_figures import feature_charts
from fadm.report.findings import CHANGES
from fadm.report.plotting import COLOURS, label
from fadm.report.roles import MAX_FEATURED, best_built_on, fadm_rows, featured
from fadm.report.scales import WORDS, Scale, audit_guess, guess_score
from fadm.report.tables import PAPER_SCORES, STAR
from fadm.report.text import joined

MAX_SWEEPS = 4
MAIN_FIGURES = ("accuracy", "score")
"""The figure of all rows is named after accuracy only where that is what it shows."""
FIGURES = (
    *(*MAIN_FIGURES, "fadm-vs-dicdm", "classifiers", "baseline", "ablations", "selected"),
    *("importance-families", "importance-features", "distributions", "feature-map"),
    *(f"sweep-{n + 1}" for n in range(MAX_SWEEPS)),
    *(f"{kind}-{n + 1}" for kind in (*KINDS, "robustness") for n in range(MAX_FEATURED)),
    *("classes", "learning-curve", "calibration", "training-accuracy", "training-loss"),
)
_CORRECTED = (
    f"The lines are 95% intervals. {CLEAR} The dots allow for the number of tests (Holm's "
    "correction), and the intervals do not."
)
_SCORE = ["score", "score_low", "score_high"]
_NEAR = 0.2
"""A baseline is drawn if it widens the scores' axis by no more than this share."""
_FARTHEST = 3
"""An interval is drawn to this many times the error of the worst score in its figure."""
_MOST_BARS = 24


def audit_charts(audit: Audit) -> dict[str, Chart]:
    if audit.scores.empty:
        return {}
    scale, is_grouped = Scale(audit.scorer), audit.scores["protocol"] == "grouped"
    sections = {
        "Grouped folds": audit.scores[is_grouped],
        "Random folds": audit.scores[~is_grouped],
    }
    caption = f"{scale.heading} by kind of fold, with 95% intervals."
    return _scores(caption, sections, scale, audit_guess(audit))


def comparison_charts(comparison: Comparison, models: list[str] | None = None) -> dict[str, Chart]:
    """Each of `FIGURES` that this comparison has the data for."""
    models = models or featured(comparison, comparison.held_out)
    found: dict[str, Chart | None] = {
        **all_rows(comparison),
        "fadm-vs-dicdm": _fadm_against_dicdm(comparison),
        "classifiers": _classifiers(comparison),
        "baseline": _baseline(comparison),
        "ablations": _ablations(comparison),
        "classes": by_class(comparison),
        **feature_charts(comparison),
        "learning-curve": _learning_curve(comparison),
        "calibration": _calibration(comparison, models),
        **dict(_training(comparison.history)),
    }
    swept = [name for name in comparison.results if name.startswith(SETTING)]
    swept = [name for name in swept if (comparison.results[name] == TUNED).any()]
    swept = [name for name in swept if not _is_on_and_off(comparison.results[name])]
    for n, column in enumerate(swept[:MAX_SWEEPS], 1):
        found[f"sweep-{n}"] = _sweep(comparison, column)
    for n, model in enumerate(models, 1):
        found |= {f"{kind}-{n}": each for kind, each in answer_charts(comparison, model).items()}
        found[f"robustness-{n}"] = _robustness(comparison, model)
    return {name: chart for name, chart in found.items() if chart}


def _is_on_and_off(settings: pd.Series) -> bool:
    """The figure of the ablations shows such a sweep better."""
    return set(settings.str.casefold()) <= {"on", "off", "", TUNED}


def all_rows(comparison: Comparison) -> dict[str, Chart]:
    """Under one of `MAIN_FIGURES`. A saved model's one score needs no figure."""
    if comparison.study is None:
        return {}
    results, scale = comparison.results, Scale.of(comparison)
    several, roles = len(results) > 1, results["model"].map(comparison.role)
    stars = np.where(several & results["tied_with_best"], " *", "")
    starred = results.assign(model=results["model"] + stars)
    sections = {role.value: starred[roles == role] for role in Role if (roles == role).any()}
    caption = joined(f"{scale.heading}, with 95% intervals.", scale.direction, STAR * several)
    return _scores(caption, sections, scale, guess_score(comparison))


def _scores(
    caption: str, sections: dict[str, pd.DataFrame], scale: Scale, guess: float
) -> dict[str, Chart]:
    """A far baseline would squeeze the scores into a corner, so only the caption gives it."""
    table, cut = _within_reach(pd.concat(sections.values()), scale, guess)
    rows = {
        title: list(map(Interval, own["model"], *scale.drawn(table.loc[own.index, _SCORE]).T))
        for title, own in sections.items()
    }
    low, high = table[_SCORE].min(axis=None), table[_SCORE].max(axis=None)
    is_near = max(low - guess, guess - high) <= _NEAR * (high - low)
    baseline = f"the {WORDS[scale.scorer.task].baseline} baseline"
    if is_near:
        caption += f" The dashed line is {baseline}."
    elif np.isfinite(guess):
        caption += (
            f" The axis spans the scores, and {baseline} lies beyond it, at {scale.text(guess)}."
        )
    line = float(scale.drawn(guess)) if is_near else None
    name = "accuracy" if scale.scorer.name == "accuracy" else "score"
    return {name: charts.intervals(caption + cut, rows, scale.axis, line)}


def _within_reach(table: pd.DataFrame, scale: Scale, guess: float) -> tuple[pd.DataFrame, str]:
    """On few groups an error's interval can be so long that it would squeeze all else to a dot.

    Gives the table with such intervals cut, and then a sentence that says so.
    """
    scorer = scale.scorer
    perfect, worst = scorer.bounds[:: -scorer.sign]
    reach = np.fmax(_FARTHEST * (table["score"] - perfect).abs().max(), 2 * abs(guess - perfect))
    end = "score_low" if scorer.greater_is_better else "score_high"
    is_far = (table[end] - perfect).abs() > reach
    if np.isfinite(worst) or not is_far.any():
        return table, ""
    limit = perfect - scorer.sign * reach
    cut = table.assign(**{end: table[end].mask(is_far, limit)})
    return cut, f" Intervals are cut at {scale.text(limit)}."


def by_class(comparison: Comparison) -> Chart | None:
    """For a saved model, in place of the figure of all rows."""
    tested = comparison.per_class[comparison.per_class["n_tested"] > 0]
    if comparison.study is not None or not 0 < len(tested) <= _MOST_BARS:
        return None
    noun = WORDS[comparison.target.task].one
    caption = (
        f"Scores by {noun}. Sensitivity is the percentage of a {noun}'s photos that the model "
        f"finds. Precision is the percentage of its answers for that {noun} that are right."
    )
    series = {name.capitalize(): list(100 * tested[name]) for name in ("sensitivity", "precision")}
    return charts.bars(caption, list(tested["label"]), series)


def _differences(caption: str, sections: dict[str, pd.DataFrame], scale: Scale) -> Chart:
    columns = ["difference", "difference_low", "difference_high"]
    rows = {
        title: list(map(Interval, own["model"], *scale.drawn(own[columns]).T, own["distinct"]))
        for title, own in sections.items()
    }
    caption = joined(caption, scale.direction, _CORRECTED)
    return charts.intervals(caption, rows, scale.gap_axis("difference"), 0)


def _baseline(comparison: Comparison) -> Chart | None:
    if comparison.baseline is None or comparison.paired.empty:
        return None
    scale = Scale.of(comparison)
    caption = f"Each model's {scale.title} minus that of {comparison.baseline}."
    return _differences(caption, {"": comparison.paired}, scale)


def _ablations(comparison: Comparison) -> Chart | None:
    if (tests := comparison.ablations).empty:
        return None
    scale = Scale.of(comparison)
    sections = {step.capitalize(): own for step, own in tests.groupby("step", sort=False)}
    step = f"the {tests['step'].iloc[0]}" if len(sections) == 1 else "a step"
    caption = f"The {scale.title} with {step}, minus that of the same model without it."
    return _differences(caption, sections, scale)


def _curve(name: str, x: pd.Series, rows: pd.DataFrame, scale: Scale) -> Curve:
    drawn = scale.drawn(rows[_SCORE])
    return Curve(name, x, drawn[:, 0], spread=drawn[:, 1:])


def _dodge(place: int, count: int) -> float:
    """Curves stand a little apart, so that their intervals do not hide one another."""
    return 0.04 * (place - (count - 1) / 2)


def _robustness(comparison: Comparison, model: str) -> Chart | None:
    if (table := comparison.robustness).empty:
        return None
    scale, curves = Scale.of(comparison), []
    own, cut = _within_reach(table[table["model"] == model], scale, guess_score(comparison))
    for place, change in enumerate(DEGRADATIONS):
        rows = own[own["change"].isin([NO_CHANGE, change])]
        x = rows["strength"] + _dodge(place, len(DEGRADATIONS))
        curves.append(_curve(CHANGES[change], x, rows, scale))
    caption = (
        f"The {scale.title} of {model} on changed test photos, with 95% intervals. The models were "
        f"trained on unchanged photos.{cut}"
    )
    ticks = ["none", "1 (mild)", "2", "3 (strong)"]
    axis = "Strength of the change", scale.axis
    return charts.lines(caption, curves, axis, dots=True, ticks=ticks)


def _classifiers(comparison: Comparison) -> Chart | None:
    if (table := comparison.by_classifier.astype(float)).empty:
        return None
    scale, learner = Scale.of(comparison), WORDS[comparison.target.task].learner
    merit = comparison.scorer.sign * table
    merit -= merit.min(axis=None)
    shades = 0.1 + 0.8 * merit.to_numpy() / (merit.max(axis=None) or 1)
    caption = f"{scale.with_unit} by feature stage and {learner}. Darker is better."
    cells, axis = table.map(scale.bare).to_numpy(str), (learner.capitalize(), "Features")
    return charts.grid(caption, list(table.index), list(table), cells, shades, axis)


def _sweep(comparison: Comparison, column: str) -> Chart:
    """A curve for each model and each setting of the other parameters."""
    key, results, scale = column.removeprefix(SETTING), comparison.results, Scale.of(comparison)
    rows = results[~results[column].isin(["", TUNED])]
    rows, cut = _within_reach(rows, scale, guess_score(comparison))
    ticks = list(rows[column].unique())
    names = [
        name.replace(f":{key}={value}", "", 1)
        for name, value in zip(rows["model"], rows[column], strict=True)
    ]
    sweeps = rows.groupby(np.array(names), sort=False)
    merit = (comparison.scorer.sign * rows["score"]).groupby(np.array(names), sort=False).max()
    best = set(merit.nlargest(len(COLOURS)).index)
    scores, curves = results.set_index("model")["score"], []
    for place, (name, own) in enumerate(item for item in sweeps if item[0] in best):
        tuned = scale.drawn([scores[comparison.rows[own["model"].iloc[0]].sweep]] * 2)
        curves.append(Curve(name, [-0.2, len(ticks) - 0.8], tuned, dashed=True))
        x = own[column].map(ticks.index) + _dodge(place, len(best))
        curves.append(_curve(name, x, own, scale))
    some = f", for the {len(best)} best of {len(merit)} curves" * (len(best) < len(merit))
    caption = (
        f"{scale.heading} by {key}, with 95% intervals{some}. The best point is optimistic. Report "
        f"the dashed line: the {scale.title} when the setting is chosen inside each training fold."
    )
    return charts.lines(caption + cut, curves, (label(key), scale.axis), dots=True, ticks=ticks)


def _fadm_against_dicdm(comparison: Comparison) -> Chart | None:
    """The paper's Figure 7, whose scores are those of classes."""
    rivals, pixels = fadm_rows(comparison), best_built_on(comparison, "dicdm")
    if not pixels or not rivals or comparison.target.task != Task.CLASSES:
        return None
    scores = 100 * comparison.results.set_index("model")[list(PAPER_SCORES)]
    names = {f"FADM ({model})": model for model in rivals} | {"DICDM (raw pixels)": pixels}
    return charts.bars(
        "Features (FADM) against raw pixels (DICDM).",
        list(PAPER_SCORES.values()),
        {name: scores.loc[model].tolist() for name, model in names.items()},
    )


def _calibration(comparison: Comparison, models: list[str]) -> Chart | None:
    if comparison.target.is_numeric:
        return None
    curves = []
    for model in models:
        found = comparison.held_out[model]
        bins = reliability(found.answers.confidence, found.answers.correct)
        if len(bins := bins[bins["n_tested"] >= 5 * found.n_repeats]):
            curves.append(Curve(model, 100 * bins["confidence"], 100 * bins["accuracy"]))
    caption = (
        "Reliability diagram: accuracy against confidence. Each point is five images or more. A "
        "model whose curve is below the diagonal is too confident."
    )
    axis = "Confidence (%)", "Accuracy (%)"
    return charts.lines(caption, curves, axis, dots=True, diagonal=True) if curves else None


def _learning_curve(comparison: Comparison) -> Chart | None:
    if comparison.learning_curve.empty:
        return None
    table, scale, curves = comparison.learning_curve, Scale.of(comparison), []
    models = featured(comparison, table["model"])
    table, cut = _within_reach(table[table["model"].isin(models)], scale, guess_score(comparison))
    for model in models:
        own = table[table["model"] == model]
        curves.append(Curve(model, own["n_train"], scale.drawn(own["train_score"]), dashed=True))
        curves.append(_curve(model, own["n_train"], own, scale))
    caption = (
        f"Learning curves. A solid line is the {scale.title} on the test images, with its 95% "
        "interval as a band. A dashed line is that on the training images. If a solid line still "
        f"improves at its end, more data will help.{cut}"
    )
    return charts.lines(caption, curves, ("Training images", scale.axis), dots=True, bands=True)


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
