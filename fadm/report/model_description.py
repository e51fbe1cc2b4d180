"""A model in words, from what its file records."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from fadm.datasets.target import Target, Task
from fadm.models.on_codes import unwrapped
from fadm.models.parts import learnt, live_steps
from fadm.models.scorers import as_scorer
from fadm.report.printouts import titled
from fadm.report.scales import WORDS, Scale
from fadm.report.text import MISSING, MOST_LISTED, count, listed, number, points
from fadm.trained.model import TrainedModel

_Blocks = Iterator[str | pd.DataFrame]


def model_blocks(model: TrainedModel | BaseEstimator) -> _Blocks:
    """What it is, what it learnt from, how well it did, and what to expect of it elsewhere."""
    if not isinstance(model, TrainedModel):
        yield from _estimator_blocks(model)
    elif "images" in model.info:
        yield from _training_blocks(model)
    else:
        yield from _estimator_blocks(model.pipeline)
    if isinstance(model, TrainedModel):
        yield from _later_blocks(model)


def _estimator_blocks(estimator: BaseEstimator) -> _Blocks:
    yield f"Steps: {_steps(estimator)}."
    if (classes := learnt(estimator, "classes_")) is not None:
        yield f"Classes: {listed(classes, MOST_LISTED)}."
    yield "It did not come from `fadm train`, so the file records no data and no scores."


def _training_blocks(model: TrainedModel) -> _Blocks:
    info = model.info
    data = info.get("settings", {}).get("data") or "data in memory"
    lines = [f"Model: {info['model']}", f"Steps: {_steps(model.pipeline)}"]
    if model.target != Target(labels=model.target.labels):
        lines.append(f"Predicts: {model.target.name}, as {model.target.task}")
    yield "\n".join([*lines, f"Trained on: {training_size(info)}, from {data}"])
    yield target_block(model)
    if scores := info.get("validation"):
        yield score_sentence(model, scores, "on held-out scenes of that data")
    if scores := info.get("test"):
        yield score_sentence(model, scores, "on the data's own test part")
    yield from interval_blocks(model)
    yield from titled("On each source, when it was left out:", _by_source(model))
    yield from info.get("notes", ())


def _later_blocks(model: TrainedModel) -> _Blocks:
    if report := model.info.get("adaptation"):
        yield f"It was then adapted to {report.get('data') or 'other photos'}."
        yield from adaptation_findings(report)
        yield f"It now answers: {listed(model.classes_, MOST_LISTED)}."
    remedy = "" if model.target.is_numeric else ", and `fadm pick` and `fadm adapt` fit it to them"
    yield (
        "On photos from another lab, field or camera it may be little better than a guess. `fadm "
        f"evaluate` measures that{remedy}."
    )
    if model.novelty and not model.texture:
        yield "It may be sure of a picture that shows no leaf. A newly trained model is not."


def _steps(estimator: BaseEstimator) -> str:
    return ", ".join(type(unwrapped(step)).__name__ for _, step in live_steps(estimator))


def _by_source(model: TrainedModel) -> pd.DataFrame:
    """By a score that one source has, even if it holds one class or a narrow range."""
    if model.target.is_numeric:
        title, cells = "RMSE", (amount(row["rmse"]) for row in model.info.get("by_source", ()))
    else:
        title, cells = (
            "Accuracy",
            (_percent(row["accuracy"]) for row in model.info.get("by_source", ())),
        )
    rows = [(row["source"], f"{row['n_tested']:,}") for row in model.info.get("by_source", ())]
    return pd.DataFrame(rows, columns=["Source", "Tested"]).assign(**{title: list(cells)})


def score_sentence(model: TrainedModel, scores: Mapping[str, Any], where: str) -> str:
    """From a row of `results`. Files before format 4 have no `score`."""
    task, scoring = model.target.task, model.info.get("settings", {}).get("scoring")
    scale = Scale(as_scorer(scoring, task)) if not isinstance(scoring, dict) else None
    ends = np.array([scores.get(f"score{end}") for end in ("", "_low", "_high")], float)
    if scale and scale.scorer.bounds[1] == 1:
        value = f"{scale.text(ends[0])} (95% interval {scale.between(*ends[1:])})"
    else:
        value = "{} (95% interval {} to {})".format(*map(amount, ends))
    title = scale.heading if scale else "Your own score"
    if task == Task.NUMBERS:
        texts = {
            title: "",
            "RMSE": amount(scores["rmse"]),
            "Mean absolute error": amount(scores["mae"]),
        }
    else:
        balanced = f"{_percent(scores['balanced_accuracy'])}%"
        texts = {"Accuracy": interval(scores), "Balanced accuracy": balanced}
    if title != "Accuracy":
        texts[title] = value
    (first, text), *others = texts.items()
    return " ".join([f"{first} {where}: {text}.", *(f"{name}: {text}." for name, text in others)])


def amount(value: float | None) -> str:
    """Three digits or more, and no exponent for a usual measurement.

    >>> [amount(value) for value in (0.91234, 45.67, 12345.6, 0.0, None)]
    ['0.912', '45.7', '12,346', '0', '–']
    """
    return MISSING if value is None else number(value, ",.0f" if abs(value) >= 100 else ".3g")


def interval_blocks(model: TrainedModel) -> Iterator[str]:
    if model.intervals:
        ends = dict.fromkeys(map(amount, np.percentile(model.intervals.half_widths, [0, 100])))
        yield (
            f"Each prediction gets a 95% interval, from the errors on held-out groups: "
            f"{' to '.join(ends)} on either side, and more for an unfamiliar photo."
        )


def target_block(model: TrainedModel) -> str | pd.DataFrame:
    if not model.target.is_numeric:
        return class_scores(model)
    least, greatest = map(amount, model.info["range"])
    return f"The training photos' values run from {least} to {greatest}."


def training_size(info: Mapping[str, Any]) -> str:
    labelled = sum(info["images"].values())
    if not info.get("unlabelled"):
        return count(labelled, "photo")
    return f"{count(labelled, 'labelled photo')} and {info['unlabelled']:,} without labels"


def class_scores(model: TrainedModel) -> pd.DataFrame:
    """Each class's training photos and any held-out scores, as text."""
    sizes = model.info["images"]
    noun = WORDS[model.target.task].one.capitalize()
    table = pd.DataFrame({noun: list(sizes), "Photos": [f"{n:,}" for n in sizes.values()]})
    if by_class := {str(row["label"]): row for row in model.info.get("per_class", ())}:
        for name in ("sensitivity", "precision"):
            scores = [by_class.get(label, {}).get(name) for label in sizes]
            table[name.capitalize()] = list(map(_percent, scores))
    return table


def class_sizes(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{label} ({size:,})" for label, size in counts.items())


def interval(scores: Mapping[str, Any]) -> str:
    accuracy, low, high = (_percent(scores[f"accuracy{end}"]) for end in ("", "_low", "_high"))
    return f"{accuracy}% (95% interval {low} to {high})"


def _percent(fraction: float | None) -> str:
    return MISSING if fraction is None else points(fraction)


def adaptation_findings(report: Mapping[str, Any]) -> Iterator[str]:
    """From an adapted model's `info["adaptation"]`."""
    if images := report["images"]:
        yield f"Learnt from {count(sum(images.values()), 'labelled photo')}: {class_sizes(images)}."
    if report["new_classes"]:
        yield f"New to the model: {', '.join(report['new_classes'])}."
    if "after" in report:
        yield (
            f"Accuracy on them before: {interval(report['before'])}. After, cross-validated by "
            f"scene: {interval(report['after'])}."
        )
    if report["aligned"]:
        yield f"Learnt from {count(report['unlabelled'], 'photo')} without labels."
    yield from report["notes"]
    if not report["changed"]:
        yield "The model's answers are unchanged. `fadm pick` chooses a few photos to label."
    elif not images:
        yield "Without labels the gain cannot be measured. `fadm evaluate` does that."


def file_block(model: TrainedModel | BaseEstimator, version: int, written_by: str) -> str:
    """The file's format, and the software that trained its model."""
    lines = [f"File: format {version}, written by {written_by}"]
    info = model.info if isinstance(model, TrainedModel) else {}
    if versions := info.get("settings", {}).get("versions"):
        lines.append(f"Trained with: {', '.join(f'{name} {n}' for name, n in versions.items())}")
    return "\n".join(lines)
