"""For `train`: validating a model as far as its labels allow, and then fitting it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fadm.catalogue.named import named_model
from fadm.datasets.dataset import Dataset
from fadm.datasets.partly_labelled import is_picked_sample
from fadm.datasets.target import Task
from fadm.evaluation.comparison import Comparison
from fadm.evaluation.row_inputs import with_inputs
from fadm.evaluation.rows import Row
from fadm.evaluation.samples import Samples
from fadm.evaluation.sampling import make_samples
from fadm.evaluation.scoring import leave_sources_out, score_rows, scoring_notes
from fadm.evaluation.splits import PARTS, Split, check_splits, given_split, make_splits
from fadm.evaluation.study import SPLITS, Study
from fadm.evaluation.sweeps import choose
from fadm.features.gist import GistFeatures
from fadm.report.notes import sentence, sentences
from fadm.support.errors import InputError, check_choice
from fadm.support.notes import Note
from fadm.support.parallel import Work
from fadm.trained.model import TrainedModel
from fadm.trained.training import as_records, fit_for_use
from fadm.workflows.evaluate import evaluate

_FEWEST_GROUPS = {"folds": 3, "single": 5}
"""That each class needs, for the usual validation of each kind."""


def validate_and_fit(
    rows: list[Row], dataset: Dataset, study: Study, split: str | None, work: Work
) -> TrainedModel:
    """The rows are one model, or one sweep. `split` is as for `train`."""
    if len({row.sweep or row.name for row in rows}) > 1:
        raise InputError("Name one model to train.")
    if dataset.features is not None:
        raise InputError("This needs photos, not a feature table. Load it with features=False.")
    names = dataset.target.names
    if "-1" in names and any(name[0].isalpha() for name in names):
        raise InputError(
            "Some photos have the label -1, among named classes. If that means no label, give the "
            "photos as --unlabelled too, or leave them out."
        )
    asked = split or study.folds or study.group_by or study.cv is not None
    dataset, test, study, notes = _plan_validation(rows[0], dataset, study, split)
    must_validate = bool(
        asked or study.split == "given" or len(rows) > 1 or not all(dataset.labels)
    )
    rows = with_inputs(rows, dataset, work, study.covariates)
    if must_validate:
        check_splits(study, dataset)
    check_two_labels(dataset.labels)
    samples = make_samples(dataset, rows, study, work, further=[GistFeatures()])
    check_two_labels(samples.dataset.labels)  # Some photos may have been unreadable.
    notes += [*sample_notes(dataset), *samples.notes]

    best, train, validation = rows[0], samples.with_copies(samples.order), None
    plan = study if must_validate else _as_far_as_groups_allow(study, samples, notes)
    if plan:
        best, train, validation = _validate(rows, samples, plan, notes, work)
    if columns := [*sorted(best.mask_columns()), *study.covariates]:
        notes.append(Note("needs_columns", columns=columns))
    validation = validation and replace(validation, notes=sentences(notes))
    model = fit_for_use(best, samples, train, validation, study, work)
    model.info["notes"] = sentences(notes)
    return _with_test_scores(model, test, study, work) if len(test) else model


def check_two_labels(labels: np.ndarray) -> None:
    if len(found := set(labels) - {""}) < 2:
        what = f"is only one label, {min(found)!r}" if found else "are no labels"
        raise InputError(
            f"There {what}. At least two are needed. `fadm pick` chooses photos to label."
        )


def _as_far_as_groups_allow(study: Study, samples: Samples, notes: list[Note]) -> Study | None:
    """With fewer folds if need be, and None if there can be none. It adds to the notes."""
    labels, groups = samples.dataset.labels, samples.groups[: len(samples.dataset)]
    scarcest, n_groups = scarcest_class(labels, groups)
    if is_ordered := samples.target.task != Task.CLASSES:  # A value needs no group of its own.
        n_groups = len(set(groups))
    if n_groups >= _FEWEST_GROUPS[study.split]:
        return study
    if n_groups < 2:
        notes.append(
            Note("one_group") if is_ordered else Note("too_few_to_validate", label=scarcest)
        )
        return None
    if not is_ordered:
        notes.append(Note("few_groups_to_validate", label=scarcest, folds=n_groups))
    return replace(study, split="folds", folds=n_groups)


def _validate(
    rows: list[Row], samples: Samples, study: Study, notes: list[Note], work: Work
) -> tuple[Row, np.ndarray, Comparison]:
    """The row to fit, the samples to fit it on, and its validation. It adds to the notes."""
    splits, split_notes = make_splits(study, samples)
    train = samples.with_copies(samples.order if study.cv is None else np.sort(samples.order))
    if study.split == "given":
        splits, split_notes = _without_seen_scenes(splits[0], split_notes, samples)
        train = splits[0].train
    validation = score_rows(rows, samples, splits, study, work)
    validation, source_notes = leave_sources_out(validation, rows, samples, study, work)
    best = rows[0]
    notes += [*split_notes, *source_notes, *scoring_notes(validation)]
    if len(rows) > 1:
        best = rows[choose(rows, samples, [Split(0, 0, train, train[:0])], study, work)[0]]
        notes.append(Note("setting_chosen", row=best.name))
    return best, train, _only(validation, best.sweep or best.name)


def scarcest_class(labels: np.ndarray, groups: np.ndarray) -> tuple[str, int]:
    """The class that has the fewest groups, and their number."""
    counts = pd.Series(groups).groupby(labels).nunique()
    return str(counts.idxmin()), int(counts.min())


def sample_notes(dataset: Dataset) -> list[Note]:
    return [Note("picked_sample")] if is_picked_sample(dataset) else []


def _plan_validation(
    row: Row, dataset: Dataset, study: Study, split: str | None
) -> tuple[Dataset, Dataset, Study, list[Note]]:
    """The photos to validate and fit on, any kept for a final test, and how to validate."""
    usual = named_model(row.recipe).split if row.recipe and not study.folds else "folds"
    if study.cv is not None and split is None:
        split = "folds"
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


def _with_test_scores(model: TrainedModel, test: Dataset, study: Study, work: Work) -> TrainedModel:
    """A test part that cannot be scored must not cost the user the trained model."""
    try:
        scored = evaluate(model, test, scoring=study.scoring, **vars(work))
    except InputError as error:
        model.info["notes"].append(sentence(Note("test_not_scored", cause=str(error))))
        return model
    model.info["test"] = as_records(scored.results)[0]
    return replace(model, test=scored, left_out=model.left_out | scored.dataset.left_out)
