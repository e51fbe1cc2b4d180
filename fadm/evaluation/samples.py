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
from fadm.evaluation.rows import Row
from fadm.evaluation.stored import Table, extended
from fadm.evaluation.study import Study
from fadm.imaging.augment import augment
from fadm.models.switches import AUGMENTATION, is_on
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
    copies : list of Photo
    copy_sets : ndarray of int
        For each copy, the images a class of the augmentation that made it. It is 0 for a photo.
    inputs, milliseconds, images_a_class : dict
        By a candidate's name: what its estimator takes, what that cost a photo, and its copy set.
    """

    data: PreparedData
    photos: np.ndarray
    copies: list[Photo]
    copy_sets: np.ndarray
    inputs: dict[str, Inputs]
    milliseconds: dict[str, float]
    images_a_class: dict[str, int]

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

    def for_training(self, candidate: Candidate, rows: np.ndarray) -> np.ndarray:
        """These rows, less the copies that were made for another setting of the augmentation."""
        return rows[np.isin(self.copy_sets[rows], [0, self.images_a_class[candidate.name]])]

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
    sizes = {each.name: _images_a_class(each.row, study, dataset) for each in candidates}
    if dataset.features is not None and any(sizes.values()):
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

    copies, photos, copy_sets = _augmented(data, sorted(set(sizes.values())), study.seed)
    if copies and extractors:
        _add_copies(tables, copies, extractors, work)
    inputs = {
        each.name: _inputs(each, tables.get(each.name), dataset, copies) for each in candidates
    }
    return Samples(data, photos, copies, copy_sets, inputs, milliseconds, sizes)


def _images_a_class(row: Row, study: Study, dataset: Dataset) -> int:
    """Switched on without a number, it is the study's or else twice the largest class."""
    if row.augment is None:
        return study.images_a_class
    if study.protocol == "paper":
        raise InputError(
            "The paper's protocol tests on augmented copies, so they cannot be varied."
        )
    if not is_on(AUGMENTATION, row.augment):
        return 0
    if type(row.augment) is int:
        return row.augment
    return study.images_a_class or 2 * int(pd.Series(dataset.labels).value_counts().max())


def _augmented(
    data: PreparedData, sizes: list[int], seed: int
) -> tuple[list[Photo], np.ndarray, np.ndarray]:
    """The copies for each size, and each sample's photo and copy set."""
    in_order = data.dataset.subset(data.order)
    copies, photos, copy_sets = [], [np.arange(len(in_order))], [0] * len(in_order)
    for size in filter(None, sizes):
        made, sources = augment(in_order, in_order.labels, size, random_state=seed)
        copies += made
        photos.append(data.order[sources])
        copy_sets += [size] * len(made)
    return copies, np.concatenate(photos), np.array(copy_sets)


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
