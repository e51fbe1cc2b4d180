"""Giving each row its inputs, for the photos and for their augmented copies."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from fadm.catalogue.switches import AUGMENTATION, is_on
from fadm.datasets.dataset import MASK_COLUMNS, Dataset
from fadm.engine.extractors import FeatureExtractor
from fadm.engine.photo import Photo, as_photos
from fadm.engine.tables import read_tables
from fadm.evaluation.preparation import prepare
from fadm.evaluation.rows import Inputs, Row
from fadm.evaluation.samples import Samples
from fadm.evaluation.stored import Table, extended
from fadm.evaluation.study import Study
from fadm.imaging.augment import augment
from fadm.support.errors import InputError
from fadm.support.notes import Note
from fadm.support.parallel import Work


def make_samples(
    dataset: Dataset,
    rows: list[Row],
    study: Study,
    work: Work,
    further: Sequence[FeatureExtractor] = (),
) -> Samples:
    """Prepare the dataset for these rows. Its `tables` are those of the `further` extractors."""
    sizes = {row.name: _images_a_class(row, study, dataset) for row in rows}
    if dataset.features is not None and any(sizes.values()):
        raise InputError("Augmentation needs images. For a feature table, use protocol 'random'.")
    extractors = {row.name: row.extractor for row in rows if row.extractor}
    samples = prepare(dataset, [*extractors.values(), *further], work, study.group_by)
    tables = dict(zip(extractors, samples.tables, strict=False))
    samples = replace(
        samples,
        tables=samples.tables[len(extractors) :],
        costs=dict(zip(extractors, samples.milliseconds, strict=False)),
        notes=_mask_notes(rows, samples.dataset) + samples.notes,
    )
    samples = _augmented(samples, sorted(set(sizes.values())), study.seed)
    if samples.copies and extractors:
        _add_copies(tables, samples.copies, extractors, work)
    inputs = {
        row.name: _inputs(row, tables.get(row.name), samples.dataset, samples.copies)
        for row in rows
    }
    return replace(samples, inputs=inputs, images_a_class=sizes)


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
    return study.images_a_class or 2 * int(pd.Series(_classes(dataset)).value_counts().max())


def _augmented(samples: Samples, sizes: list[int], seed: int) -> Samples:
    """With the copies for each size."""
    in_order = samples.dataset.subset(samples.order)
    copies, sources, copy_sets = [], [], []
    for size in filter(None, sizes):
        made, originals = augment(in_order, _classes(in_order), size, random_state=seed)
        copies += made
        sources += samples.order[originals].tolist()
        copy_sets += [size] * len(made)
    return replace(samples, copies=copies, sources=sources, copy_sets=copy_sets)


def _classes(dataset: Dataset) -> np.ndarray:
    """For augmentation, numbers are one class."""
    return np.zeros(len(dataset)) if dataset.declared.is_numeric else dataset.labels


def _add_copies(
    tables: dict[str, Table],
    copies: list[Photo],
    extractors: dict[str, FeatureExtractor],
    work: Work,
) -> None:
    """Extend the tables one at a time, and only once where rows share one."""
    added = read_tables(copies, [each.chains() for each in extractors.values()], work).tables
    done: set[str] = set()
    for name, rows in zip(extractors, added, strict=True):
        if name not in done:
            sharing = [other for other in tables if tables[other] is tables[name]]
            tables.update(dict.fromkeys(sharing, extended(tables[name], rows)))
            done.update(sharing)


def _inputs(row: Row, table: Table | None, dataset: Dataset, copies: list[Photo]) -> Inputs:
    if dataset.features is not None:
        return row.as_input(dataset.features[row.columns].to_numpy())
    if table is not None:
        return row.as_input(table)
    photos = as_photos(dataset) if row.mask_columns() else dataset.paths
    return np.fromiter([*photos, *copies], object)


def _mask_notes(rows: list[Row], dataset: Dataset) -> list[Note]:
    """Which rows use each of the user's mask columns."""
    notes = []
    for column in MASK_COLUMNS:
        if dataset.features is not None or not any(masks := dataset.mask_paths(column)):
            continue
        users = [each.name for each in rows if column in each.mask_columns()]
        others = [each.name for each in rows if each.name not in users]
        if not all(masks):
            notes.append(Note("masks_incomplete", column=column))
        elif not users:
            notes.append(Note("masks_unused", column=column))
        elif others:
            notes.append(Note("masks_used_by_some", column=column, users=users, others=others))
        else:
            notes.append(Note("masks_used", column=column, users=users))
    return notes
