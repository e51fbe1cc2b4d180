"""What the folds index: each candidate's inputs, for the photos and their augmented copies."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from fadm.datasets.dataset import MASK_COLUMNS, Dataset
from fadm.engine.extractors import FeatureExtractor
from fadm.engine.photo import Photo, as_photos
from fadm.engine.tables import read_tables
from fadm.evaluation.candidates import Candidate, Inputs
from fadm.evaluation.preparation import PreparedData, prepare
from fadm.evaluation.stored import Table, extended
from fadm.evaluation.study import Study
from fadm.imaging.augment import augment
from fadm.support.errors import InputError
from fadm.support.notes import Note
from fadm.support.parallel import Work


@dataclass(frozen=True, eq=False)
class Samples:
    """The first samples are the dataset's photos, and any others are augmented copies.

    Attributes
    ----------
    data : PreparedData
        Its `tables` are those of the further extractors that were asked for.
    photos : ndarray of int
        The photo that each sample is, or is a copy of.
    inputs, milliseconds : dict
        By a candidate's name: what its estimator takes, and what that cost a photo.
    """

    data: PreparedData
    photos: np.ndarray
    inputs: dict[str, Inputs]
    milliseconds: dict[str, float]

    @property
    def dataset(self) -> Dataset:
        return self.data.dataset

    @cached_property
    def labels(self) -> np.ndarray:
        return self.dataset.labels[self.photos]

    @cached_property
    def groups(self) -> np.ndarray:
        return self.data.groups[self.photos]

    @cached_property
    def order(self) -> np.ndarray:
        """The photos in the order of `PreparedData`, and then the copies."""
        return np.r_[self.data.order, len(self.dataset) : len(self.photos)]

    def group_codes(self, ignore_groups: bool = False) -> np.ndarray:
        """The groups as numbers, whatever they are called. Without groups, each sample is one."""
        codes = np.empty(len(self.photos), int)
        in_order = self.groups[self.order]
        codes[self.order] = np.arange(len(codes)) if ignore_groups else pd.factorize(in_order)[0]
        return codes


def make_samples(
    dataset: Dataset,
    candidates: list[Candidate],
    study: Study,
    work: Work,
    further: Sequence[FeatureExtractor] = (),
) -> Samples:
    """Prepare the dataset for these candidates. The same reading gives `further` their tables."""
    if dataset.features is not None and study.images_a_class:
        raise InputError("Augmentation needs images. For a feature table, use protocol 'random'.")
    extractors = {each.name: each.extractor for each in candidates if each.extractor}
    data = prepare(dataset, [*extractors.values(), *further], work, study.group_by)
    dataset, count = data.dataset, len(extractors)
    tables = dict(zip(extractors, data.tables, strict=False))
    milliseconds = dict(zip(extractors, data.milliseconds, strict=False))
    notes = _mask_notes(candidates, dataset) + data.notes
    data = replace(
        data, tables=data.tables[count:], milliseconds=data.milliseconds[count:], notes=notes
    )

    in_order = dataset.subset(data.order)
    copies, sources = augment(
        in_order, in_order.labels, study.images_a_class, random_state=study.seed
    )
    if copies and extractors:
        _add_copies(tables, copies, extractors, work)
    inputs = {
        each.name: _inputs(each, tables.get(each.name), dataset, copies) for each in candidates
    }
    return Samples(data, np.r_[: len(dataset), data.order[sources]], inputs, milliseconds)


def _add_copies(
    tables: dict[str, Table],
    copies: list[Photo],
    extractors: dict[str, FeatureExtractor],
    work: Work,
) -> None:
    """Extend the tables one at a time, and only once where candidates share one."""
    added = read_tables(copies, [each.chains() for each in extractors.values()], work).tables
    done: set[str] = set()
    for name, rows in zip(extractors, added, strict=True):
        if name not in done:
            sharing = [other for other in tables if tables[other] is tables[name]]
            tables.update(dict.fromkeys(sharing, extended(tables[name], rows)))
            done.update(sharing)


def _inputs(
    candidate: Candidate, table: Table | None, dataset: Dataset, copies: list[Photo]
) -> Inputs:
    if dataset.features is not None:
        return candidate.as_input(dataset.features[candidate.columns].to_numpy())
    if table is not None:
        return candidate.as_input(table)
    photos = as_photos(dataset) if candidate.mask_columns() else dataset.paths
    return np.fromiter([*photos, *copies], object)


def _mask_notes(candidates: list[Candidate], dataset: Dataset) -> list[Note]:
    """Which candidates use each of the user's mask columns."""
    notes = []
    for column in MASK_COLUMNS:
        if dataset.features is not None or not any(masks := dataset.mask_paths(column)):
            continue
        users = [each.name for each in candidates if column in each.mask_columns()]
        others = [each.name for each in candidates if each.name not in users]
        if not all(masks):
            notes.append(Note("masks_incomplete", column=column))
        elif not users:
            notes.append(Note("masks_unused", column=column))
        elif others:
            notes.append(Note("masks_used_by_some", column=column, users=users, others=others))
        else:
            notes.append(Note("masks_used", column=column, users=users))
    return notes
