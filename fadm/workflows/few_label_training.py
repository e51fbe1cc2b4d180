"""For `train`: learning from a few labels and the rest of their collection."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fadm.datasets.dataset import Dataset
from fadm.datasets.partly_labelled import is_part_of, with_labels_of
from fadm.evaluation.predictions import PROBABILITY
from fadm.evaluation.row_building import make_rows
from fadm.evaluation.study import Study
from fadm.evaluation.summary import summarise
from fadm.heads.few_labels import FewLabelClassifier
from fadm.report.notes import sentence, sentences
from fadm.support.errors import check_whole
from fadm.support.notes import Note
from fadm.support.parallel import Work
from fadm.trained.collection import NAME, Collection
from fadm.trained.model import TrainedModel
from fadm.trained.training import as_records, plain_settings
from fadm.workflows.adapt import adapt
from fadm.workflows.validated_training import (
    check_two_labels,
    sample_notes,
    scarcest_class,
    validate_and_fit,
)

FOLDS = 10


def train_on_collection(
    labelled: Dataset, unlabelled: Dataset, study: Study, work: Work
) -> TrainedModel:
    check_whole("folds", FOLDS if study.folds is None else study.folds, 2)
    check_two_labels(labelled.labels)
    study.scorer.check(labelled.target, FewLabelClassifier())
    given = labelled.column(study.group_by) if study.group_by else labelled.groups
    collection = Collection(with_labels_of(labelled, unlabelled), work)
    labels = collection.dataset.labels
    check_two_labels(labels)  # Some photos may have been unreadable.
    if not is_part_of(labelled, unlabelled) and collection.others_are_foreign(labels):
        return _train_and_adapt(labelled, collection.dataset, study, work)
    groups, notes = collection.groups_joined_with(labelled, given), list(collection.data.notes)
    info = {"settings": plain_settings(collection.data, study) | {"data": labelled.name}}
    scarcest, n_groups = scarcest_class(labels[labels != ""], groups[labels != ""])
    if n_groups < 2:
        notes.append(Note("too_few_to_validate", label=scarcest))
    else:
        info |= _held_out_scores(collection, groups, study)
    notes += sample_notes(labelled)
    return collection.model(labels, info | {"notes": sentences(notes)}, study.seed)


def _held_out_scores(collection: Collection, groups: np.ndarray, study: Study) -> dict[str, Any]:
    """The folds count as one, as each has too few photos for a score."""
    labels, target = collection.dataset.labels, collection.dataset.target
    folds = collection.folds(labels, labels != "", groups, study.folds or FOLDS, study.seed)
    rows, found = np.concatenate(folds), collection.held_out(labels, folds, groups)
    table = pd.DataFrame(found.probabilities, columns=[PROBABILITY + n for n in target.names])
    table = table.assign(model=NAME, repeat=0, fold=0, group=groups[rows], label=labels[rows])
    results, per_class, _ = summarise(table.assign(predicted=found.predicted), target, study.scorer)
    return {"validation": as_records(results)[0], "per_class": as_records(per_class)}


def _train_and_adapt(
    labelled: Dataset, collection: Dataset, study: Study, work: Work
) -> TrainedModel:
    """Labels from one source say little of another, which `adapt` knows to allow for."""
    labelled = labelled.subset(labelled.labels != "")
    rows = make_rows(study.with_options(models=["plus"]), labelled.target, work)
    model = validate_and_fit(rows, labelled, study, None, work)
    model.info["notes"].append(sentence(Note("unlabelled_another_source")))
    others = collection.subset(collection.labels == "")
    adapted = adapt(model, others, random_state=study.seed, **vars(work))
    return replace(adapted, left_out=collection.left_out)
