"""Choosing the photos of a collection that are most worth labelling."""

from dataclasses import replace
from pathlib import Path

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
from fadm.datasets.target import Target
from fadm.report.contact_sheet import write_contact_sheet
from fadm.report.notes import sentences
from fadm.report.pick_printout import pick_printout
from fadm.report.table_files import check_table_name, write_table
from fadm.support.errors import InputError, check_whole
from fadm.support.notes import Note
from fadm.support.outputs import claim_file
from fadm.support.parallel import Progress, Work, silent
from fadm.support.printout import Printout
from fadm.support.seeds import RandomState, as_seed
from fadm.trained.class_names import load_labels_for
from fadm.trained.collection import Collection
from fadm.trained.files import load_model
from fadm.trained.model import TrainedModel
from fadm.trained.prediction import as_trained

MOST_PICKS = 1000
_NOT_CARRIED = ("number", "path", "label", PICKED, "split")
"""The columns that a list of picks has of its own, and one that would keep some from training."""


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
        Workers: -1 is one a core. It changes no result.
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
        Its ``attrs`` have the ``notes``, the number of ``photos``, and those ``left_out``.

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
    check_whole("count", count, 1, MOST_PICKS)
    old, offered, notes = None if model is None else as_trained(model), load_photos(dataset), []
    if labelled is None:
        given = replace(offered.subset(np.arange(0)), declared=Target())
        if any(offered.labels) and not at_random:
            notes.append(Note("collection_labels_unused"))
    else:
        given = load_labels_for(old, labelled, classes) if old else load_labels(labelled, classes)
    collection = Collection(with_labels_of(given, offered), Work(n_jobs, cache, progress), old)
    photos, labels = collection.dataset, collection.dataset.labels
    earlier, own = rows_in(photos, given)[were_picked(given)], rows_in(photos, offered)
    passed = [*earlier[earlier >= 0], *np.setdiff1d(np.arange(len(photos)), own)]

    if at_random:
        how, taken = AT_RANDOM, [*np.flatnonzero(labels != ""), *passed]
        rows = collection.draw(taken, count, as_seed(random_state))
    else:
        how = LEAST_SURE if len(set(labels) - {""}) > 1 else SPREAD
        rows = collection.pick(labels, count, passed)
    if not rows:
        raise InputError("Nothing is left to pick: every scene has a labelled or skipped photo.")
    if len(rows) < count:
        notes.append(Note("scenes_ran_out", count=len(rows)))
    table = _manifest(offered, np.array([np.argmax(own == row) for row in rows]), how)
    table.attrs = {"notes": sentences(notes), "photos": len(photos), "left_out": photos.left_out}
    return table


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
    model = load_model(model_file, trusted=trusted, n_jobs=work.n_jobs) if model_file else None
    dataset = load_photos(data).with_legend(legend)
    if dataset.temporary:
        raise InputError("A manifest cannot point to photos inside a ZIP. Unpack it first.")
    given = load_photos(labelled, by_manifest=True) if labelled else None
    inputs = [*dataset.input_files(), *(given.input_files() if given else ()), model_file, classes]
    sheet = out.with_name(f"{out.stem}.sheet.jpg")
    output = claim_file("pick", out, [*inputs, legend], [sheet])

    picks = pick(
        dataset,
        count,
        labelled=given,
        model=model,
        at_random=at_random,
        classes=classes,
        random_state=seed,
        **vars(work),
    )
    positions = picks.index.to_numpy()
    with output.writing() as draft:
        write_table(
            _manifest(dataset, positions, picks[PICKED].iloc[0], out.parent), draft / out.name
        )
        write_contact_sheet(list(dataset.paths[positions]), draft / sheet.name, work.n_jobs)
    return pick_printout(picks, model is not None, out, sheet)


def _manifest(
    dataset: Dataset, positions: np.ndarray, how: str, folder: Path | None = None
) -> pd.DataFrame:
    table = dataset.subset(positions).manifest(folder)
    others = table[[name for name in table if name.casefold() not in _NOT_CARRIED]]
    own = {"number": table.index + 1, "path": table["path"], "label": "", PICKED: how}
    return pd.concat([pd.DataFrame(own), others], axis=1).set_axis(positions)
