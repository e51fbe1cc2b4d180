"""A model in words, from what its file records."""

from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd
from sklearn.base import BaseEstimator

from fadm.models.parts import learnt, live_steps
from fadm.report.printouts import titled
from fadm.report.text import MISSING, MOST_LISTED, count, listed, points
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
    yield "\n".join([*lines, f"Trained on: {training_size(info)}, from {data}"])
    yield class_scores(model)
    if scores := info.get("validation"):
        yield (
            f"Accuracy on held-out scenes of that data: {interval(scores)}. Balanced accuracy: "
            f"{points(scores['balanced_accuracy'])}%."
        )
    if scores := info.get("test"):
        yield f"Accuracy on the data's own test part: {interval(scores)}."
    yield from titled("On each source, when it was left out:", _by_source(info))
    yield from info.get("notes", ())


def _later_blocks(model: TrainedModel) -> _Blocks:
    if report := model.info.get("adaptation"):
        yield f"It was then adapted to {report.get('data') or 'other photos'}."
        yield from adaptation_findings(report)
        yield f"It now answers: {listed(model.classes_, MOST_LISTED)}."
    yield (
        "On photos from another lab, field or camera it may be little better than a guess. `fadm "
        "evaluate` measures that, and `fadm pick` and `fadm adapt` fit it to them."
    )
    if model.novelty and not model.texture:
        yield "It may be sure of a picture that shows no leaf. A newly trained model is not."


def _steps(estimator: BaseEstimator) -> str:
    return ", ".join(type(step).__name__ for _, step in live_steps(estimator))


def _by_source(info: Mapping[str, Any]) -> pd.DataFrame:
    rows = [
        (row["source"], f"{row['n_tested']:,}", _percent(row["accuracy"]))
        for row in info.get("by_source", ())
    ]
    return pd.DataFrame(rows, columns=["Source", "Tested", "Accuracy"])


def training_size(info: Mapping[str, Any]) -> str:
    labelled = sum(info["images"].values())
    if not info.get("unlabelled"):
        return count(labelled, "photo")
    return f"{count(labelled, 'labelled photo')} and {info['unlabelled']:,} without labels"


def class_scores(model: TrainedModel) -> pd.DataFrame:
    """Each class's training photos and any held-out scores, as text."""
    sizes = model.info["images"]
    table = pd.DataFrame({"Class": list(sizes), "Photos": [f"{n:,}" for n in sizes.values()]})
    if by_class := {row["label"]: row for row in model.info.get("per_class", ())}:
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
