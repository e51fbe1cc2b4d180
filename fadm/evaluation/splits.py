"""Which samples train, and which test."""

import copy
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from fadm.datasets.dataset import Dataset
from fadm.datasets.target import Task
from fadm.evaluation.routing import takes_groups
from fadm.evaluation.samples import Samples
from fadm.evaluation.study import Study
from fadm.grouping.folds import fit_fold_count, grouped_folds
from fadm.models.parts import fill_seeds, is_from_library, is_splitter
from fadm.support.errors import InputError, check_choice
from fadm.support.notes import Note

PARTS = ("train", "valid", "test")
_SINGLE_SPLIT_FOLDS = 5
"""One of five folds makes an 80/20 split."""
_DRAWS = 20
"""Tries at folds that no earlier repeat drew. With few groups there may be no others."""
_MOST_HELD_OUT_VALUES = 200


class Split(NamedTuple):
    """Positions in `Samples`, in the samples' own `order` or else in that of the user's `cv`."""

    repeat: int
    fold: int
    train: np.ndarray
    test: np.ndarray
    valid: np.ndarray = np.zeros(0, int)
    """The data's own, where it has a test part too. It is scored, and chooses within a sweep."""


def check_splits(study: Study, dataset: Dataset) -> None:
    """Refuse what is known to be impossible before any image is read."""
    if len(missing := dataset.names[dataset.labels == ""]):
        raise InputError(f"Every photo needs a label for that, and {missing[0]} has none.")
    if len(classes := sorted(set(dataset.labels))) < 2:
        raise InputError(
            f"There is only one {_noun(dataset)}, {classes[0]!r}. At least two are needed."
        )
    if study.cv is not None:
        if not (is_splitter(study.cv) or isinstance(study.cv, list)):
            raise InputError(f"cv must be a splitter or a list of splits, not {study.cv!r}.")
    elif study.has_fixed_splits:
        _fixed_splits(study, dataset)
    else:
        groups = dataset.column(study.group_by) if study.group_by else dataset.groups
        _count_folds(study, dataset, groups)


def _noun(dataset: Dataset) -> str:
    return {Task.CLASSES: "class", Task.GRADES: "grade", Task.NUMBERS: "value"}[
        dataset.declared.task
    ]


def make_splits(study: Study, samples: Samples) -> tuple[list[Split], list[Note]]:
    """Except in the paper's protocol, a copy is never tested, and trains only with its photo."""
    order, notes = samples.order, list[Note]()
    if study.cv is not None:
        order, splits = np.arange(len(order)), _own_splits(study, samples)
    elif study.has_fixed_splits:
        splits, notes = _fixed_splits(study, samples.dataset.subset(order))
    else:
        count, notes = _count_prepared_folds(study, samples)
        order = samples.with_copies(order) if study.protocol == "paper" else order
        groups = samples.group_codes(study.ignores_groups)
        splits = _shuffled_splits(study, samples.y[order], groups[order], count)
    splits = [Split(*split[:2], *(order[rows] for rows in split[2:])) for split in splits]
    if study.protocol != "paper":
        splits = [split._replace(train=samples.with_copies(split.train)) for split in splits]
    return splits, notes


def _own_splits(study: Study, samples: Samples) -> list[Split]:
    """Those of the user's `cv`. A repeat begins where a photo is tested again."""
    splits: list[Split] = []
    repeat, fold, tested = 0, 0, np.zeros(len(samples.dataset), bool)
    for train, test in _own_positions(study, samples):
        if not len(test) or len(set(samples.y[train])) < 2:
            raise InputError(
                f"Split {len(splits) + 1} of cv has no photo to test, or fewer than two different "
                "labels to train on."
            )
        if tested[test].any():
            repeat, fold, tested[:] = repeat + 1, 0, False
        splits.append(Split(repeat, fold, train, test))
        fold, tested[test] = fold + 1, True
    if not splits:
        raise InputError("cv gave no splits. A generator can be used only once: make it a list.")
    return splits


def _own_positions(study: Study, samples: Samples) -> list[tuple[np.ndarray, ...]]:
    """A list of splits counts the rows as they were given, with the photos that cannot be read."""
    dataset, cv = samples.dataset, copy.deepcopy(study.cv)
    places = np.full(samples.n_given, -1)
    places[samples.positions] = np.arange(len(dataset))
    try:
        if is_splitter(cv):
            fill_seeds(cv, study.seed)
            cv = cv.split(*_as_given(samples, cv, np.maximum.accumulate(places).clip(0)))
        return [tuple(r[r >= 0] for r in (places[train], places[test])) for train, test in cv]
    except (ValueError, IndexError, TypeError) as error:
        raise InputError(
            f"cv cannot split the {samples.n_given:,} rows of the data: {error}"
        ) from error


def _as_given(samples: Samples, splitter: object, rows: np.ndarray) -> tuple[Any, ...]:
    """X, y and groups for a splitter. The row before it stands in for an unreadable photo."""
    dataset = samples.dataset.subset(rows)
    X = dataset.paths if dataset.features is None else dataset.features
    if is_from_library(type(splitter)) and not takes_groups(splitter, "split"):
        return X, samples.y[rows], None  # It would warn of them.
    groups = samples.groups[rows]
    return X, samples.y[rows], pd.to_numeric(groups) if dataset.has_integer_groups else groups


def _count_prepared_folds(study: Study, samples: Samples) -> tuple[int, list[Note]]:
    """If copies have joined the user's groups into too few, the error must say so."""
    joined = [note for note in samples.notes if note.kind == "groups_joined"]
    try:
        return _count_folds(study, samples.dataset, samples.dataset.groups)
    except InputError as error:
        if not joined:
            raise
        raise InputError(
            f"{error} Your {joined[0].details['before']:,} groups became "
            f"{joined[0].details['after']:,}, as they share near-duplicate photos. `fadm audit` "
            "lists those. --hold-out tests your groups as they are."
        ) from error


def _count_folds(
    study: Study, dataset: Dataset, groups: np.ndarray | None
) -> tuple[int, list[Note]]:
    if groups is None or study.ignores_groups:
        groups = np.arange(len(dataset))
    wanted = _SINGLE_SPLIT_FOLDS if study.split == "single" else study.folds
    if wanted is None and study.group_by and len(set(groups)) == 2:
        wanted = 2  # Such as two sources, or two seasons.
    return fit_fold_count(dataset.labels, groups, wanted, dataset.declared.task)


def _shuffled_splits(
    study: Study, labels: np.ndarray, groups: np.ndarray, count: int
) -> list[Split]:
    splits, drawn = [], set()
    for repeat in range(study.repeats):
        random = np.random.RandomState(study.seed + repeat)
        for _ in range(_DRAWS):
            folds = grouped_folds(labels, groups, count, random, study.task or Task.CLASSES)
            tested = folds[:1] if study.split == "single" else folds
            if (key := frozenset(test.tobytes() for _, test in tested)) not in drawn:
                break
        drawn.add(key)
        filled = [(train, test) for train, test in tested if len(test)]
        splits += [Split(repeat, fold, *rows) for fold, rows in enumerate(filled)]
    return splits


def _fixed_splits(study: Study, dataset: Dataset) -> tuple[list[Split], list[Note]]:
    valid = np.zeros(len(dataset), bool)
    if study.hold_out:
        values = dataset.column(study.hold_out)
        tested = sorted(set(values))
        if not 2 <= len(tested) <= _MOST_HELD_OUT_VALUES:
            raise InputError(
                f"A held-out column needs 2 to {_MOST_HELD_OUT_VALUES} values, but "
                f"{study.hold_out!r} has {len(tested)}. With many, group by it instead."
            )
        notes = [Note("held_out", column=study.hold_out, values=tested)]
    else:
        values = given_split(dataset)
        tested = ["test" if "test" in values else "valid"]
        if "test" in values:
            valid = values == "valid"
        notes = [Note("own_three_parts") if valid.any() else Note("own_two_parts", test=tested[0])]
    splits = []
    for fold, value in enumerate(tested):
        train, test = np.flatnonzero((values != value) & ~valid), np.flatnonzero(values == value)
        if len(known := set(dataset.labels[train])) < 2:
            raise InputError(f"Without {value!r}, there is only one {_noun(dataset)} to train on.")
        unseen = sorted(set(dataset.labels[test]) - known)
        if unseen and dataset.declared.task == Task.CLASSES:
            notes.append(Note("classes_never_trained", part=value, classes=unseen))
        splits.append(Split(0, fold, train, test, np.flatnonzero(valid)))
    return splits, notes


def given_split(dataset: Dataset) -> np.ndarray:
    """Each image's part of the data's own split: train, valid or test."""
    if "split" not in dataset.columns:
        raise InputError("The data has no split: no train and test folders, or 'split' column.")
    values = dataset.column("split")
    for value in set(values):
        check_choice("split in the data", value, PARTS)
    if set(values) == {"train"}:
        raise InputError("The data's own split has no test or valid images.")
    return values


def thinned(split: Split, labels: np.ndarray, groups: np.ndarray, share: float, seed: int) -> Split:
    """The split with that share of each class's training groups. A smaller share is a subset."""
    rows = pd.DataFrame({"label": labels[split.train], "group": groups[split.train]})
    shuffled = rows.drop_duplicates().sample(frac=1, random_state=seed)
    by_class = shuffled.groupby("label")["group"]
    kept = shuffled[by_class.cumcount() < np.maximum(2, share * by_class.transform("size"))]
    return split._replace(train=split.train[rows["group"].isin(kept["group"])])
