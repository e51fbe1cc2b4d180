"""A collection of photos, with the labels that some of them have been given."""

import os
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from fadm.datasets.classes import ClassMap
from fadm.datasets.dataset import Dataset, keep_with
from fadm.datasets.labels import spelling_key
from fadm.datasets.loading import Data, load_for_model, load_photos
from fadm.datasets.target import Task
from fadm.datasets.target_column import Order, with_target_column, with_task
from fadm.support.errors import InputError

PICKED = "picked"
"""The column in which `pick` says how it chose each photo."""
SPREAD, LEAST_SURE, AT_RANDOM = "spread", "least sure", "at random"
NOT_FOR_NUMBERS = (
    "pick, adapt and --unlabelled work with classes or grades, and not with numbers. Measure some "
    "photos from `fadm pick --random`, and give them to `fadm train --task numbers`."
)
NO_LABEL_MARKS = {"-1", "?", "-", "n/a", "nan", "unlabelled", "unlabeled"}
"""What people write for a photo that they have not labelled, as `spelling_key` has it."""


def load_labels(
    source: Data,
    classes: ClassMap = None,
    *,
    target: str | None = None,
    task: str | None = None,
    order: Order = None,
    known: Iterable[object] = (),
) -> Dataset:
    """Photos whose labels may be missing. A folder is read by its own manifest, if it has one.

    As in scikit-learn, -1 is no label, unless it is `known`, is in the order, or pairs with 1.
    """
    dataset = with_target_column(load_photos(source, by_manifest=True), target)
    if (task or dataset.declared.task) == Task.NUMBERS:
        raise InputError(NOT_FOR_NUMBERS)
    keys = pd.Index(map(spelling_key, dataset.labels), dtype=object)
    listed = order.split(",") if isinstance(order, str) else list(order or ())
    marks = NO_LABEL_MARKS - set(map(spelling_key, [*known, *listed]))
    if set(keys) - {""} == {"-1", "1"}:
        marks = marks - {"-1"}
    own = tuple(label for label in dataset.declared.labels if spelling_key(label) not in marks)
    dataset = replace(
        dataset,
        labels=np.where(keys.isin(marks), "", dataset.labels),
        declared=replace(dataset.declared, labels=own),
    )
    return with_task(load_for_model(dataset, classes, ()), task, listed or None, labelled=False)


def were_picked(dataset: Dataset) -> np.ndarray:
    """Whether each row comes from `pick`."""
    return _how_picked(dataset) != ""


def is_picked_sample(dataset: Dataset) -> bool:
    """Whether `pick` chose any of the photos for what they would teach, and not at random."""
    return not set(_how_picked(dataset)) <= {"", AT_RANDOM}


def _how_picked(dataset: Dataset) -> np.ndarray:
    for name in dataset.columns:
        if name.casefold() == PICKED:
            return dataset.columns[name].str.casefold().to_numpy(object)
    return np.full(len(dataset), "", object)


def with_labels_of(labelled: Dataset, collection: Dataset) -> Dataset:
    """Each file of either, once, with the labels of `labelled` alone.

    A file in both keeps the collection's name and group. `rows_in` finds it.
    """
    own, others = _files(collection), _files(labelled)
    extra = labelled.subset(~others.isin(own) & ~others.duplicated())
    merged = _appended(collection.subset(~own.duplicated()), extra)
    given = pd.DataFrame({"row": rows_in(merged, labelled), "label": labelled.labels})
    given = given[given["label"] != ""].drop_duplicates()
    if len(twice := given[given["row"].duplicated(keep=False)].sort_values("row")):
        row, (first, second) = twice["row"].iloc[0], twice["label"][:2]
        raise InputError(
            f"{merged.names[row]} is labelled both {first!r} and {second!r}. Keep one of them."
        )
    labels = np.full(len(merged), "", object)
    labels[given["row"]] = given["label"]
    left_out = collection.left_out | labelled.left_out
    merged = replace(merged, class_map=labelled.class_map, declared=labelled.declared)
    return replace(merged, labels=labels, left_out=left_out)


def is_part_of(part: Dataset, whole: Dataset) -> bool:
    return bool(_files(part).isin(_files(whole)).all())


def rows_in(whole: Dataset, part: Dataset) -> np.ndarray:
    """The position in `whole`, which has each file once, of each photo of `part`. -1 if none."""
    return _files(whole).get_indexer(_files(part))


def _files(dataset: Dataset) -> pd.Index:
    """One name for a file, by whichever folders it was reached."""
    places = [os.path.split(path) for path in dataset.paths]
    real = {folder: os.path.realpath(folder) for folder in {folder for folder, _ in places}}
    return pd.Index([os.path.normcase(real[folder] + os.sep + name) for folder, name in places])


def _appended(first: Dataset, second: Dataset) -> Dataset:
    if not len(second):
        return first
    paths = np.concatenate([first.paths, second.paths])
    keep_with(paths, [first.paths, second.paths])
    groups = None
    if first.groups is not None:
        groups = np.concatenate([first.groups, second.paths])
    # A manifest's columns hold masks by absolute paths, which need no common folder.
    tables = [data.manifest()[data.columns.columns] for data in (first, second)]
    return replace(
        first,
        paths=paths,
        labels=np.concatenate([first.labels, second.labels]),
        groups=groups,
        names=np.concatenate([first.names, second.names]),
        columns=pd.concat(tables, ignore_index=True).fillna(""),
        legend=first.legend or second.legend,
    )
