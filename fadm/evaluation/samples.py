"""Reading a dataset once for everything that needs its images: features, groups and copies."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from fadm.datasets.dataset import Dataset
from fadm.features.base import FeatureExtractor, extract
from fadm.features.border import BorderFeatures
from fadm.grouping.scenes import group_signatures
from fadm.grouping.signature import SceneSignature
from fadm.imaging.masks import with_masks
from fadm.support.parallel import Progress, silent


@dataclass(frozen=True)
class Work:
    """How the work is done. None of it changes a result."""

    n_jobs: int | None = -1
    cache: bool = True
    progress: Progress = silent

    def options(self) -> dict[str, Any]:
        return {"n_jobs": self.n_jobs, "cache": self.cache, "progress": self.progress}


def read_tables(
    dataset: Dataset,
    extractors: list[FeatureExtractor],
    work: Work,
    milliseconds: list[float] | None = None,
) -> tuple[Dataset, list[np.ndarray]]:
    """The dataset, less its unreadable images and with its groups, and each extractor's table."""
    images = with_masks(dataset)
    grouping = [SceneSignature()] if dataset.groups is None else []
    failures: dict[int, str] = {}
    options = work.options()
    options.update(failures=failures, milliseconds=milliseconds)
    if images[0] is dataset.paths[0] or not grouping:
        # With nothing else to compute, the border stands in, to find the unreadable files.
        tables = extract(images, [*extractors, *grouping] or [BorderFeatures()], **options)
    else:  # Scenes are known by their backdrops, which masks hide.
        tables = extract(images, extractors or [BorderFeatures()], **options)
        tables += extract(dataset.paths, grouping, **options)
    dataset = dataset.without(failures)
    if failures:
        _replace_each(tables, lambda _, table: np.delete(table, list(failures), axis=0))
    if grouping:
        dataset = _with_groups(dataset, group_signatures(tables.pop(), **work.options()))
    return dataset, tables[: len(extractors)]


def add_rows(
    tables: list[np.ndarray], images: list[Any], extractors: list[FeatureExtractor], work: Work
) -> None:
    """Extend each extractor's table by these images."""
    more = extract(images, extractors, **work.options())
    _replace_each(tables, lambda position, table: np.concatenate([table, more[position]]))


def _replace_each(tables: list[np.ndarray], change: Any) -> None:
    """One at a time, to bound the memory, and once for a table that several models share."""
    sharing = [[i for i, other in enumerate(tables) if other is table] for table in tables]
    for positions in {tuple(positions) for positions in sharing}:
        changed = change(positions[0], tables[positions[0]])
        for position in positions:
            tables[position] = changed


def group_table(dataset: Dataset, work: Work) -> tuple[Dataset, str]:
    """Give a feature table its groups, and say where they came from."""
    assert dataset.features is not None
    if any(Path(path).is_file() for path in dataset.paths):
        return read_tables(dataset, [], work)[0], "found in the images"
    rows = dataset.features.to_numpy()
    return _with_groups(dataset, np.unique(rows, axis=0, return_inverse=True)[1]), "identical rows"


def _with_groups(dataset: Dataset, numbers: np.ndarray) -> Dataset:
    """As text, like a manifest's, so that the audit's `groups.csv` gives the same folds."""
    return replace(dataset, groups=numbers.ravel().astype(str).astype(object))
