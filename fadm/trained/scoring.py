"""A saved model's scores on the photos that it has not seen."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from fadm.datasets.dataset import Dataset
from fadm.datasets.partly_labelled import is_picked_sample
from fadm.datasets.sources import SOURCE
from fadm.datasets.target import Target, Task
from fadm.datasets.target_column import Order, with_task
from fadm.evaluation.comparison import Comparison
from fadm.evaluation.predictions import PROBABILITY, SCORE
from fadm.evaluation.provenance import library_versions
from fadm.evaluation.sources import score_by_source
from fadm.evaluation.summary import summarise
from fadm.evaluation.tabulation import input_columns
from fadm.models.scorers import Scorer
from fadm.support.errors import InputError
from fadm.support.notes import Note
from fadm.trained.model import TrainedModel
from fadm.trained.overlap import AnsweredData, find_seen
from fadm.trained.prediction import certainty, looks_foreign

SEEN = "the model was trained on this photo, on a copy, or on a shot of its scene"


def target_to_score(
    model: TrainedModel, dataset: Dataset, task: str | None, order: Order
) -> Target:
    """The model's own, unless it is to be scored as another task. No photo is read yet."""
    if len(missing := dataset.names[dataset.labels == ""]):
        raise InputError(f"Every photo needs a label for that, and {missing[0]} has none.")
    own, names = model.target, list(map(str, model.classes_))
    if task and (task == Task.NUMBERS) != own.is_numeric:
        raise InputError(f"The model predicts {own.task}, so it cannot be scored on {task}.")
    if not own.is_numeric and set(names).isdisjoint(dataset.labels):
        raise InputError(
            f"The model has none of these photos' classes. It has: {', '.join(names)}. If some "
            "are the same, pass --classes with a table of from,to."
        )
    if (task or own.task) == own.task and order is None:
        return replace(own, labels=tuple(model.classes_.tolist()))
    return with_task(dataset, task, order, labelled=True).declared.on(names)


def score_answers(
    model: TrainedModel, answered: AnsweredData, target: Target, scorer: Scorer
) -> tuple[Comparison, list[Note]]:
    """Photos that it was trained on, and those of classes that it never learnt, are left out."""
    dataset, answers = answered.data.dataset, answered.answers
    unknown = (target.codes(dataset.labels) < 0) & (not target.is_numeric)
    leaked = find_seen(model, answered.data)
    seen, scored = leaked & ~unknown, ~leaked & ~unknown
    if not scored.any():
        raise InputError(
            f"The model was trained on all {seen.sum():,} of these photos that could be scored, or "
            "on copies of them, so none is left."
        )
    table = _predictions(model, answered, leaked, target)
    predictions = table[scored].reset_index(drop=True).infer_objects()
    results, per_class, paired = summarise(predictions, target, scorer)
    results.insert(1, "n_features", pd.array([None], "Int64"))
    results["n_parameters"] = pd.array([None], "Int64")
    causes = {
        int(row): SEEN if seen[row] else f"the model never learnt {dataset.labels[row]}"
        for row in np.flatnonzero(~scored)
    }
    unknown_classes = dict(sorted(Counter(dataset.labels[unknown]).items()))
    settings = {
        "data": dataset.name or None,
        "protocol": "saved model",
        "task": str(target.task),
        "classes": dataset.class_map or None,
        "n_images": len(predictions),
        "n_groups": predictions["group"].nunique(),
        "n_seen": int(seen.sum()),
        "unknown_classes": unknown_classes,
        "unknown_called": {
            str(label): _most_common(rows["predicted"])
            for label, rows in table[unknown].groupby("label", sort=False)
        },
        "groups_given": answered.data.given_groups is not None,
        "photos_matched": True,
        "trained_on": model.info.get("settings", {}).get("data"),
        "versions": library_versions(),
    }
    tested = replace(dataset.without(causes), declared=target)
    found = Comparison(
        results, predictions, per_class, paired, tested, settings, target=target, scorer=scorer
    )
    if dataset.sources:
        by_source = score_by_source(table, dataset.column(SOURCE), unknown, target, scorer)
        found = replace(found, by_source=by_source)

    notes = list(_overlap_notes(model, int(seen.sum())))
    if unknown_classes:
        counts = [f"{label} ({count:,})" for label, count in unknown_classes.items()]
        notes.append(Note("unknown_classes", classes=counts))
    if is_picked_sample(dataset):
        notes.append(Note("picked_sample"))
    if target.is_numeric:
        notes += _coverage(predictions)
    elif model.has_probabilities and target.task == Task.CLASSES:
        notes += _among_present(predictions)
    if looks_foreign(answers.novelty[scored], answers.rank[scored]):
        notes.append(Note("another_source_numbers" if target.is_numeric else "another_source"))
    return found, notes


def _most_common(answers: pd.Series) -> dict[str, int]:
    return dict(Counter(sorted(map(str, answers))).most_common())


def _predictions(
    model: TrainedModel, answered: AnsweredData, leaked: np.ndarray, target: Target
) -> pd.DataFrame:
    dataset, answers = answered.data.dataset, answered.answers
    name = str(model.info.get("model", "model"))
    columns: dict[str, object] = {
        "model": f"{name} (adapted)" if model.adaptation else name,
        "path": dataset.names,
        "fold": 0,
        "label": _as_given(dataset.labels, target),
        "predicted": _as_given(answers.predicted, target),
        **certainty(model, answers),
        "repeat": 0,
        "group": dataset.groups,
        "leaked": leaked,
        "copy": 0,
        **input_columns(dataset),
    }
    by_class = dict(zip(map(str, model.classes_), answers.probabilities.T, strict=True))
    if model.has_probabilities:
        return pd.DataFrame(columns | {PROBABILITY + c: values for c, values in by_class.items()})
    # Without calibration they are no probabilities, but still rank the photos for ROC curves.
    columns |= {PROBABILITY + label: np.nan for label in by_class}
    return pd.DataFrame(columns | {SCORE + label: values for label, values in by_class.items()})


def _as_given(labels: np.ndarray, target: Target) -> np.ndarray:
    """In the target's own type. What is none of its labels stays as it is."""
    return (target if target.is_numeric else Target(labels=target.labels)).decode(labels)


def _coverage(predictions: pd.DataFrame) -> Iterator[Note]:
    low, high = predictions["predicted_low"], predictions["predicted_high"]
    if low.notna().all():
        yield Note("intervals_cover", share=predictions["label"].between(low, high).mean())


def _overlap_notes(model: TrainedModel, n_seen: int) -> Iterator[Note]:
    """The score is called clean only if a copy of every training photo would have been found."""
    prints = model.fingerprints
    if n_seen:
        yield Note("photos_seen", count=n_seen)
    if model.novelty is None:
        yield Note("training_photos_unknown")
    elif not model.has_ranks:
        yield Note("format_1_knows_few")
    elif prints and len(prints.keypoints) < len(prints.spectra):
        yield Note("copies_may_be_missed", known=len(prints.keypoints), trained=len(prints.spectra))
    elif not n_seen:
        unlabelled = model.info.get("unlabelled") or model.info.get("adaptation", {}).get("aligned")
        yield Note("no_label_seen" if unlabelled else "none_seen")


def _among_present(predictions: pd.DataFrame) -> Iterator[Note]:
    """What the model would score if it could answer only with the classes of these photos."""
    present = sorted(set(predictions["label"]))
    absent = ~predictions["predicted"].isin(present)
    if len(present) > 1 and absent.any():
        chosen = (
            predictions[[f"{PROBABILITY}{label}" for label in present]].to_numpy().argmax(axis=1)
        )
        accuracy = np.mean(np.array(present, object)[chosen] == predictions["label"])
        yield Note("absent_classes", share=absent.mean(), accuracy=accuracy)
