"""The one preparation of every job: read each photo once, describe it, and find its copies."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from fadm.datasets.dataset import Dataset
from fadm.engine.extractors import FeatureExtractor
from fadm.engine.photo import as_photos
from fadm.evaluation.samples import Samples
from fadm.evaluation.stored import Table, describe
from fadm.grouping.order import by_group, path_order, value_order
from fadm.grouping.scenes import group_signatures, merge_groups
from fadm.grouping.signature import SceneSignature
from fadm.support.notes import Note
from fadm.support.parallel import Work


def prepare(
    dataset: Dataset,
    extractors: Sequence[FeatureExtractor],
    work: Work,
    group_by: str | None = None,
) -> Samples:
    """Photos that cannot be read are left out. A feature table's row needs no photo."""
    tables: list[Table] = []
    milliseconds: list[float] = []
    signatures, positions = None, np.arange(n_given := len(dataset))
    if dataset.features is None or any(Path(path).is_file() for path in dataset.paths):
        chains = [extractor.chains() for extractor in (*extractors, SceneSignature())]
        (*tables, signatures), (*milliseconds, _), unread = describe(
            as_photos(dataset), chains, work
        )
        if dataset.features is None:
            positions = np.delete(positions, list(unread))
            dataset, unread = dataset.without(unread), {}
        order = path_order(dataset.paths, dataset.labels)
        scenes, notes = _find_scenes(dataset, signatures, list(unread), work)
    else:
        scenes = np.unique(np.asarray(dataset.features), axis=0, return_inverse=True)[1].ravel()
        order = value_order(np.asarray(dataset.features), dataset.labels)
        notes = [] if dataset.groups is not None or group_by else [Note("identical_rows_only")]

    scenes[order] = pd.factorize(scenes[order])[0]
    scenes, given = scenes.astype(str).astype(object), dataset.groups
    related = scenes if given is None else merge_groups(given, scenes)
    groups, named = related, given
    if group_by:
        named = dataset.column(group_by)
        groups = merge_groups(named, scenes)
    order = by_group(order, groups)
    if named is not None and len(set(groups)) < len(set(named)):
        notes.append(Note("groups_joined", before=len(set(named)), after=len(set(groups))))
    dataset = _with_groups(dataset, groups, group_by)
    return Samples(
        dataset,
        positions,
        n_given,
        order,
        tables,
        milliseconds,
        signatures,
        scenes,
        given,
        related,
        notes,
    )


def _find_scenes(
    dataset: Dataset, signatures: Table, unread: list[int], work: Work
) -> tuple[np.ndarray, list[Note]]:
    """A row whose photo is `unread` is a scene of its own."""
    found = group_signatures(np.asarray(signatures), work)
    scenes = len(dataset) + np.arange(len(dataset))
    scenes[np.delete(np.arange(len(dataset)), unread)] = found.groups
    notes = []
    if found.dropped_links:
        notes.append(Note("shared_background", links=found.dropped_links))
    if unread:
        notes.append(
            Note("rows_without_photo", count=len(unread), first=min(dataset.names[unread]))
        )
    return scenes, notes


def _with_groups(dataset: Dataset, groups: np.ndarray, group_by: str | None) -> Dataset:
    """Where another column takes the place of `group`, that is kept as `given_group`."""
    replaced = group_by is not None and group_by.strip().casefold() != "group"
    if replaced and dataset.groups is not None:
        dataset = replace(dataset, columns=dataset.columns.assign(given_group=dataset.groups))
    return replace(dataset, groups=groups)
