"""Choosing the photos of a collection that are most worth labelling."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from fadm.datasets.classes import ClassMap
from fadm.datasets.dataset import Dataset
from fadm.datasets.loading import Data, load_photos
from fadm.datasets.partly_labelled import (
    AT_RANDOM,
    LEAST_SURE,
    PICKED,
    SPREAD,
    load_labels,
    rows_in,
    were_picked,
    with_labels_of,
)
from fadm.report.contact_sheet import write_contact_sheet
from fadm.report.pick_printout import pick_printout
from fadm.report.table_files import check_table_name, write_table
from fadm.support.errors import InputError, check_whole
from fadm.support.notes import Note
from fadm.support.outputs import claim_file
from fadm.support.parallel import Progress, Work, silent
from fadm.support.printout import Printout
from fadm.support.seeds import RandomState, as_seed
from fadm.trained.adapted_collection import AdaptedCollection
from fadm.trained.class_names import with_model_classes
from fadm.trained.collection import Collection
from fadm.trained.files import load_model
from fadm.trained.model import TrainedModel
from fadm.trained.new_collection import NewCollection
from fadm.trained.prediction import as_trained

MOST_PICKS = 1000
_NOT_CARRIED = ("number", "path", "label", PICKED, "split")
"""The columns that a list of picks has of its own, and one that would keep some from training."""


class Picks(NamedTuple):
    """The positions of the photos picked, how they were, and the collection with its labels."""

    positions: np.ndarray
    how: str
    collection: Dataset
    notes: list[Note]


def pick(
    dataset: Data,
    count: int = 15,
    *,
    labelled: Data | None = None,
    model: TrainedModel | BaseEstimator | None = None,
    at_random: bool = False,
    classes: ClassMap = None,
    random_state: RandomState = 0,
    n_jobs: int | None = -1,
    cache: bool = True,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Choose the photos most worth labelling next, no two of one scene.

    The first picks are spread over the collection. Once two classes have labels, they are the
    photos that would teach most: typical ones among those that the model is least sure of.

    Parameters
    ----------
    dataset : Dataset, path, DataFrame, images, or list of them
        The collection. Any labels that it has play no part.
    count : int, default=15
        Up to 1,000. About five for each class that you expect is a good first round.
    labelled : Dataset, path, DataFrame, or list of them, optional
        The labels so far, such as earlier picks. A pick whose label is empty counts as skipped.
    model : TrainedModel or fitted Pipeline, optional
        The model that the labels are to `adapt`.
    at_random : bool, default=False
        Whether to draw the photos at random, so that `evaluate` can measure a model on them.
    classes : path or dict, optional
        A class map for the labels, as for `load_dataset`.
    random_state : int, RandomState or None, default=0
        Draws the photos, if they are drawn at random.
    n_jobs : int or None, default=-1
        Threads: -1 is one a core. It changes no result.
    cache : bool, default=True
        Whether to keep results for files on disk, by their content. It changes no result.
    progress : callable, optional
        Called with a stage's name, the work done and the work in all.

    Returns
    -------
    DataFrame
        A manifest, with the most useful photo first: ``number``, ``path``, an empty ``label``,
        ``picked``, which says how, and the collection's other columns. Its index is the photo's
        position in the collection. It is shorter than `count` if the scenes run out.

    Examples
    --------
    The folders' names stand in for an expert here:

    >>> import fadm
    >>> leaves = fadm.load_dataset(fadm.write_leaves("leaves", per_class=4))
    >>> picks = fadm.pick(leaves, 12)
    >>> picks["label"] = leaves.labels[picks.index]
    >>> fadm.train(picks, unlabelled=leaves).info["unlabelled"]
    12
    """
    trained = None if model is None else as_trained(model)
    given = None if labelled is None else _load_labels(labelled, classes, trained)
    seed = as_seed(random_state) if at_random else None
    photos = load_photos(dataset)
    picks = _pick(photos, count, given, trained, seed, Work(n_jobs, cache, progress))
    return _manifest(photos, picks)


def run_pick(
    data: list[Path],
    out: Path,
    count: int,
    *,
    labelled: list[Path],
    model_file: Path | None,
    at_random: bool,
    classes: Path | None,
    legend: Path | None,
    trusted: list[str],
    seed: int,
    work: Work,
) -> Printout:
    """`fadm pick`."""
    check_table_name(out)
    model = None
    if model_file:
        model = as_trained(load_model(model_file, trusted=trusted, n_jobs=work.n_jobs))
    dataset = load_photos(data).with_legend(legend)
    if dataset.temporary:
        raise InputError("A manifest cannot point to photos inside a ZIP. Unpack it first.")
    given = _load_labels(labelled, classes, model) if labelled else None
    inputs = [*dataset.input_files(), *(given.input_files() if given else ()), model_file, classes]
    sheet = out.with_name(f"{out.stem}.sheet.jpg")
    output = claim_file("pick", out, [*inputs, legend], [sheet])

    picks = _pick(dataset, count, given, model, seed if at_random else None, work)
    with output.writing() as draft:
        write_table(_manifest(dataset, picks, out.parent), draft / out.name)
        write_contact_sheet(list(dataset.paths[picks.positions]), draft / sheet.name, work.n_jobs)
    return pick_printout(*picks, model is not None, out, sheet)


def _load_labels(labelled: Data, classes: ClassMap, model: TrainedModel | None) -> Dataset:
    if model is None:
        return load_labels(labelled, classes)
    return with_model_classes(model, load_labels(labelled), classes)


def _pick(
    dataset: Dataset,
    count: int,
    labelled: Dataset | None,
    model: TrainedModel | None,
    seed: int | None,
    work: Work,
) -> Picks:
    """With a seed, at random."""
    check_whole("count", count, 1, MOST_PICKS)
    notes = []
    if labelled is None:
        labelled = dataset.subset(np.arange(0))
        if any(dataset.labels) and seed is None:
            notes.append(Note("collection_labels_unused"))
    merged = with_labels_of(labelled, dataset)
    collection: Collection = (
        NewCollection(merged, work) if model is None else AdaptedCollection(model, merged, work)
    )
    photos = collection.dataset
    offered, own = rows_in(photos, labelled)[were_picked(labelled)], rows_in(photos, dataset)
    outside = np.setdiff1d(np.arange(len(photos)), own)
    passed = [*offered[offered >= 0], *outside]

    if seed is not None:
        how = AT_RANDOM
        rows = collection.draw([*np.flatnonzero(photos.labels != ""), *passed], count, seed)
    else:
        how = LEAST_SURE if len(set(photos.labels) - {""}) > 1 else SPREAD
        rows = collection.pick(photos.labels, count, passed)
    if not rows:
        raise InputError("Nothing is left to pick: every scene has a labelled or skipped photo.")
    if len(rows) < count:
        notes.append(Note("scenes_ran_out", count=len(rows)))
    return Picks(np.array([np.argmax(own == row) for row in rows]), how, photos, notes)


def _manifest(dataset: Dataset, picks: Picks, folder: Path | None = None) -> pd.DataFrame:
    table = dataset.subset(picks.positions).manifest(folder)
    others = table[[name for name in table if name.casefold() not in _NOT_CARRIED]]
    own = {"number": table.index + 1, "path": table["path"], "label": "", PICKED: picks.how}
    return pd.concat([pd.DataFrame(own), others], axis=1).set_axis(picks.positions)
