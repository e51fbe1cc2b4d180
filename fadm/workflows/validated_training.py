"""For `train`: validating a model as far as its labels allow, and then fitting it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from fadm.catalogue.named import named_model
from fadm.datasets.dataset import Dataset
from fadm.datasets.partly_labelled import is_picked_sample
from fadm.evaluation.comparison import Comparison
from fadm.evaluation.row_inputs import with_inputs
from fadm.evaluation.rows import Row
from fadm.evaluation.samples import Samples
from fadm.evaluation.sampling import make_samples
from fadm.evaluation.scoring import leave_sources_out, score_rows
from fadm.evaluation.splits import PARTS, Split, check_splits, given_split, make_splits
from fadm.evaluation.study import SPLITS, Study
from fadm.evaluation.sweeps import choose
from fadm.features.gist import GistFeatures
from fadm.report.notes import sentence, sentences
from fadm.support.errors import InputError, check_choice
from fadm.support.notes import Note
from fadm.support.parallel import Work
from fadm.trained.model import TrainedModel
from fadm.trained.new_collection import check_two_classes
from fadm.trained.training import (
    as_records,
    fit_for_use,
    plain_settings,
    validation_info,
)
from fadm.workflows.evaluate import evaluate

_FEWEST_GROUPS = {"folds": 3, "single": 5}
"""That each class needs, for the usual validation of each kind."""


class Training(NamedTuple):
    """A trained model, any validation in full, and its scores on the data's own test part."""

    model: TrainedModel
    validation: Comparison | None
    test: Comparison | None
    left_out: dict[str, str]


def validate_and_fit(
    rows: list[Row], dataset: Dataset, study: Study, split: str | None, work: Work
) -> Training:
    """The rows are one model, or one sweep. `split` is as for `train`."""
    if len({row.sweep or row.name for row in rows}) > 1:
        raise InputError("Name one model to train.")
    if dataset.features is not None:
        raise InputError("This needs photos, not a feature table. Load it with features=False.")
    asked = split or study.folds or study.group_by
    dataset, test, study, notes = _plan_validation(rows[0], dataset, study, split)
    must_validate = bool(
        asked or study.split == "given" or len(rows) > 1 or not all(dataset.labels)
    )
    candidates = with_inputs(rows, dataset, work)
    if must_validate:
        check_splits(study, dataset)
    else:
        check_two_classes(dataset.labels)
    samples = make_samples(dataset, candidates, study, work, further=[GistFeatures()])
    notes += sample_notes(dataset)

    scarcest, n_groups = scarcest_class(
        samples.dataset.labels, samples.groups[: len(samples.dataset)]
    )
    if n_groups < _FEWEST_GROUPS.get(study.split, 0) and not must_validate:
        if n_groups < 2:
            notes += [*samples.notes, Note("too_few_to_validate", label=scarcest)]
            return _fit_unvalidated(candidates[0], samples, study, notes, work)
        study = replace(study, split="folds", folds=n_groups)
        notes.append(Note("few_groups_to_validate", label=scarcest, folds=n_groups))
    model, validation = _fit_validated(rows[0], candidates, samples, study, notes, work)
    scored = _score_test_part(model, test, work) if len(test) else None
    left_out = samples.dataset.left_out | (scored.dataset.left_out if scored else {})
    return Training(model, validation, scored, left_out)


def _fit_unvalidated(
    candidate: Row, samples: Samples, study: Study, notes: list[Note], work: Work
) -> Training:
    check_two_classes(samples.dataset.labels)
    info = {
        "model": candidate.name,
        "settings": plain_settings(samples, study.seed),
        "notes": sentences(notes + _mask_notes(candidate)),
    }
    model = fit_for_use(
        candidate, samples, samples.with_copies(samples.order), None, info, study.seed, work
    )
    return Training(model, None, None, samples.dataset.left_out)


def _fit_validated(
    row: Row,
    candidates: list[Row],
    samples: Samples,
    study: Study,
    notes: list[Note],
    work: Work,
) -> tuple[TrainedModel, Comparison]:
    splits, split_notes = make_splits(study, samples)
    fitted = samples.with_copies(samples.order)
    if study.split == "given":
        splits, split_notes = _without_seen_scenes(splits[0], split_notes, samples)
        fitted = splits[0].train
    validation = score_rows(candidates, samples, splits, study, work)
    validation, source_notes = leave_sources_out(validation, candidates, samples, study, work)
    notes += [*split_notes, *samples.notes, *source_notes]

    best = candidates[0]
    if len(candidates) > 1:
        everything = Split(0, 0, fitted, fitted[:0])
        best = candidates[choose(candidates, samples, [everything], study, work)[0]]
        notes.append(Note("setting_chosen", row=best.name))
    notes += _mask_notes(best)
    validation = replace(_only(validation, row.sweep or best.name), notes=sentences(notes))
    info = validation_info(validation)
    return fit_for_use(best, samples, fitted, validation, info, study.seed, work), validation


def scarcest_class(labels: np.ndarray, groups: np.ndarray) -> tuple[str, int]:
    """The class that has the fewest groups, and their number."""
    counts = pd.Series(groups).groupby(labels).nunique()
    return str(counts.idxmin()), int(counts.min())


def sample_notes(dataset: Dataset) -> list[Note]:
    return [Note("picked_sample")] if is_picked_sample(dataset) else []


def _mask_notes(candidate: Row) -> list[Note]:
    columns = candidate.mask_columns()
    return [Note("needs_masks", columns=sorted(columns))] if columns else []


def _plan_validation(
    row: Row, dataset: Dataset, study: Study, split: str | None
) -> tuple[Dataset, Dataset, Study, list[Note]]:
    """The photos to validate and fit on, any kept for a final test, and how to validate."""
    usual = named_model(row.recipe).split if row.recipe and not study.folds else "folds"
    parts = set(dataset.columns.get("split", ()))
    if split is None:
        split = "given" if {"train"} < parts <= set(PARTS) else usual
    check_choice("split", split, SPLITS)
    if split != "given":
        notes = [Note("all_parts_trained")] if parts & {"valid", "test"} else []
        return dataset, dataset.subset(np.arange(0)), replace(study, split=split), notes
    is_test = given_split(dataset) == "test"
    dataset, test = dataset.subset(~is_test), replace(dataset.subset(is_test), left_out={})
    if "valid" in parts:
        return dataset, test, replace(study, split="given", folds=None), []
    return dataset, test, replace(study, split=usual), [Note("train_part_only")]


def _without_seen_scenes(
    split: Split, notes: list[Note], samples: Samples
) -> tuple[list[Split], list[Note]]:
    """Train against valid, less the valid photos whose scene is in train."""
    scenes = samples.related[samples.photos]
    seen = np.isin(scenes[split.test], scenes[split.train])
    if seen.all():
        raise InputError(
            "Every valid photo shares its scene with a train photo, so none can validate. Make "
            "new parts with `fadm split`, or use --split folds."
        )
    notes = [Note("train_and_valid"), *(note for note in notes if note.kind != "own_two_parts")]
    if seen.any():
        notes.append(Note("valid_photos_seen", count=int(seen.sum())))
    return [split._replace(test=split.test[~seen])], notes


def _only(comparison: Comparison, name: str) -> Comparison:
    """Without the other rows of a sweep."""
    if len(comparison.results) == 1:
        return comparison
    tables = {
        key: table for key, table in vars(comparison).items() if isinstance(table, pd.DataFrame)
    }
    kept = {
        key: t[t["model"] == name].reset_index(drop=True) for key, t in tables.items() if len(t)
    }
    kept["paired"] = comparison.paired.iloc[:0]
    return replace(comparison, **kept, rows={name: comparison.rows[name]})


def _score_test_part(model: TrainedModel, test: Dataset, work: Work) -> Comparison | None:
    """A test part that cannot be scored must not cost the user the trained model."""
    try:
        scored = evaluate(model, test, **vars(work))
    except InputError as error:
        model.info["notes"].append(sentence(Note("test_not_scored", cause=str(error))))
        return None
    model.info["test"] = as_records(scored.results)[0]
    return scored
