"""A model for a new source, from a saved one and a few of that source's photos."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator

from fadm.datasets.classes import ClassMap
from fadm.datasets.loading import Data, load_photos
from fadm.datasets.partly_labelled import is_picked_sample, with_labels_of
from fadm.evaluation.summary import accuracy_columns
from fadm.heads.adaptation import Adapted
from fadm.report.model_printouts import adaptation_printout
from fadm.report.notes import sentences
from fadm.support.errors import InputError
from fadm.support.notes import Note
from fadm.support.outputs import claim_file
from fadm.support.parallel import Progress, Work, silent
from fadm.support.printout import Printout
from fadm.support.seeds import RandomState, as_seed
from fadm.trained.class_names import load_labels_for
from fadm.trained.collection import Collection
from fadm.trained.files import load_model, save_model
from fadm.trained.model import TrainedModel
from fadm.trained.overlap import find_seen
from fadm.trained.prediction import as_trained

FOLDS = 5
MOST_LABELLED = 2000
"""The model keeps each one's features, for the next adaptation."""


def adapt(
    model: TrainedModel | BaseEstimator,
    dataset: Data,
    *,
    unlabelled: Data | None = None,
    classes: ClassMap = None,
    random_state: RandomState = 0,
    n_jobs: int | None = -1,
    cache: bool = True,
    progress: Progress = silent,
) -> TrainedModel:
    """Fit a model to the source of some photos. The old model's own photos are not needed.

    It learns from the labels, which may name new classes, and from the photos that have none. It
    leans on the old model as far as that gets the labels right. With no labels, it learns only if
    the photos seem to hold every class: otherwise they change no answer.

    Parameters
    ----------
    model : TrainedModel or fitted Pipeline
        A model of classes or of grades. It is not changed.
    dataset : Dataset, path, DataFrame, (images, labels), or list of them
        Class folders, a flat folder, or a manifest with or without labels. At most 2,000 photos
        may have one.
    unlabelled : Dataset, path, DataFrame, images, or list of them, optional
        More photos of the same source, such as the collection that `pick` chose from. Any labels
        that they have play no part.
    classes : path or dict, optional
        A class map, as for `load_dataset`.
    random_state : int, RandomState or None, default=0
        Draws the folds on which the accuracy is measured.
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.
    cache : bool, default=True
        Whether to keep results for files on disk, by their content. It changes no result.
    progress : callable, optional
        Called as ``progress(stage, done, total)``.

    Returns
    -------
    TrainedModel
        Its ``info["adaptation"]`` has the ``images`` of each class, the ``unlabelled`` count and
        whether it ``aligned`` to those, ``new_classes``, ``notes``, whether any answer is
        ``changed``, the ``trust`` in the old model, and the accuracy on the labelled photos
        ``before`` and, cross-validated, ``after``.

    Examples
    --------
    >>> import fadm
    >>> leaves = fadm.load_dataset(fadm.write_leaves("leaves", per_class=3))
    >>> model = fadm.train(leaves.subset(leaves.labels != "leaf_scald"), folds=2)
    >>> fadm.adapt(model, leaves).info["adaptation"]["new_classes"]
    ['leaf_scald']
    """
    model = as_trained(model)
    labelled = load_labels_for(model, dataset, classes)
    others = labelled if unlabelled is None else load_photos(unlabelled)
    seed, work = as_seed(random_state), Work(n_jobs, cache, progress)
    if np.count_nonzero(labelled.labels != "") > MOST_LABELLED:
        raise InputError(
            f"adapt takes at most {MOST_LABELLED:,} labelled photos. Use `fadm train`."
        )
    collection = Collection(with_labels_of(labelled, others), work, model)
    labels = collection.dataset.labels
    adapted = collection.learn(labels)[1]
    report: dict[str, Any] = {
        "data": labelled.name or None,
        "images": dict(sorted(Counter(labels[labels != ""]).items())),
        "unlabelled": int(np.sum(labels == "")),
        "aligned": not (adapted.why_unused or all(labels)),
        "new_classes": sorted(set(labels) - {*map(str, model.classes_), ""}),
        "changed": adapted.adapter is not None,
        "trust": adapted.adapter.trust if adapted.adapter else 1.0,
    }
    notes = _notes(model, labels, adapted)
    if any(labels):
        groups = collection.groups_joined_with(labelled, labelled.groups)
        scores, score_notes = _before_and_after(collection, model, groups, seed)
        report, notes = report | scores, notes + score_notes
    if is_picked_sample(labelled):
        notes.append(Note("picked_sample"))
    report["notes"] = sentences(notes)
    return collection.model(labels, {"adaptation": report})


def run_adapt(
    model_file: Path,
    data: list[Path],
    out: Path,
    *,
    unlabelled: list[Path],
    classes: Path | None,
    legend: Path | None,
    trusted: list[str],
    seed: int,
    work: Work,
) -> Printout:
    """`fadm adapt`."""
    model = load_model(model_file, trusted=trusted, n_jobs=work.n_jobs)
    labelled = load_photos(data, by_manifest=True).with_legend(legend)
    others = load_photos(unlabelled).with_legend(legend) if unlabelled else labelled
    inputs = [model_file, *labelled.input_files(), *others.input_files(), classes, legend]
    output = claim_file("adapt", out, inputs)
    adapted = adapt(
        model, labelled, unlabelled=others, classes=classes, random_state=seed, **vars(work)
    )
    with output.writing() as draft:
        save_model(adapted, draft / out.name)
    return adaptation_printout(adapted, out)


def _notes(model: TrainedModel, labels: np.ndarray, adapted: Adapted) -> list[Note]:
    notes = []
    if adapted.why_unused and not all(labels):
        notes.append(adapted.why_unused)
    if adapted.adapter is None or not any(labels):
        return notes
    if adapted.adapter.trust == 1:
        notes.append(Note("old_classes_as_before"))
    elif absent := sorted(set(map(str, model.classes_)) - set(labels)):
        notes.append(Note("classes_without_labels", classes=absent))
    return notes


def _before_and_after(
    collection: Collection, old: TrainedModel, groups: np.ndarray, seed: int
) -> tuple[dict[str, Any], list[Note]]:
    """The accuracy on the labelled photos that the old model was not trained on."""
    labels, notes = collection.dataset.labels, []
    seen = (labels != "") & find_seen(old, collection.data)
    tested = (labels != "") & ~seen
    if seen.any():
        notes.append(Note("photos_seen", count=int(seen.sum())))
    if len(set(groups[tested])) < 2:
        return {}, [*notes, Note("too_few_new_scenes")]
    folds = collection.folds(labels, tested, groups, FOLDS, seed)
    rows, before = np.concatenate(folds), collection.before
    assert before
    answers = {
        "before": before.predicted[rows],
        "after": collection.held_out(labels, folds, groups).predicted,
    }
    return {
        when: accuracy_columns(predicted.astype(str) == labels[rows], groups[rows])
        for when, predicted in answers.items()
    }, notes
