"""Several datasets as one, each a source."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from fadm.datasets.classes import check_near_misses
from fadm.datasets.dataset import FILE_COLUMNS, MASK_COLUMNS, Dataset, keep_with
from fadm.datasets.labels import one_spelling
from fadm.datasets.target import Target
from fadm.support.errors import InputError

SOURCE = "source"
"""The column that names each photo's."""
UNGROUPED = ":row "
"""In the group of a photo whose source names none, where another source does."""


def join_sources(datasets: Sequence[Dataset]) -> Dataset:
    """One dataset, in which no two sources share a group or a photo's name."""
    if not datasets:
        raise InputError("Give one dataset or more.")
    if len(datasets) == 1:
        return datasets[0]
    named = dict(zip(_names(datasets), datasets, strict=True))
    class_map = {key: name for data in datasets for key, name in data.class_map.items()}
    if not (declared := _declared(datasets)).is_numeric:
        check_near_misses({name: set(data.labels) for name, data in named.items()}, class_map)
    places = _places(named)
    paths = np.concatenate([data.paths for data in datasets])
    keep_with(paths, [data.paths for data in datasets])
    groups = [
        f"{name}{UNGROUPED if data.groups is None else ':'}{group}"
        for name, data in named.items()
        for group in (data.names if data.groups is None else data.groups)
    ]
    tables = [_columns(name, data) for name, data in named.items()]
    spelling = {column.casefold(): column for table in tables[::-1] for column in table}
    columns = pd.concat([t.rename(columns=lambda c: spelling[c.casefold()]) for t in tables])
    masked = {tuple(any(data.mask_paths(column)) for column in MASK_COLUMNS) for data in datasets}
    return Dataset(
        paths=paths,
        labels=one_spelling(pd.Series(np.concatenate([data.labels for data in datasets]))),
        groups=np.array(groups, object) if any(d.groups is not None for d in datasets) else None,
        names=np.concatenate(
            [[_at(places[n], x) for x in d.names] for n, d in named.items()], dtype=object
        ),
        columns=columns.fillna("").reset_index(drop=True),
        features=_features(named),
        left_out={
            _at(places[n], x): why for n, d in named.items() for x, why in d.left_out.items()
        },
        paired=len(masked) > 1 or any(data.paired for data in datasets),
        legend=next((data.legend for data in datasets if data.legend), None),
        sources={name: data.source for name, data in named.items()},
        class_map=class_map,
        row_counters=tuple(dict.fromkeys(name for data in datasets for name in data.row_counters)),
        temporary=any(data.temporary for data in datasets),
        declared=declared,
    )


def _declared(datasets: Sequence[Dataset]) -> Target:
    """The first order that lists every label. Labels that are all numbers need none."""
    targets = [data.declared for data in datasets]
    if len({target.task for target in targets}) > 1:
        raise InputError("The sources have different tasks. Name one with --task.")
    labels = {label for target in targets for label in target.labels}
    whole = (target for target in targets if set(target.labels) == labels)
    numbers = () if any(isinstance(label, str) for label in labels) else tuple(sorted(labels))
    return next(whole, replace(targets[0], labels=numbers))


def _names(datasets: Sequence[Dataset]) -> list[str]:
    """The files' stems, with as many of their folders as tells them apart."""
    paths = [Path(os.path.normpath(d.source or f"data{n}")) for n, d in enumerate(datasets, 1)]
    stems = [path.with_suffix("") if path.is_file() else path for path in paths]
    for choice in (stems, paths):
        for depth in range(1, max(len(path.parts) for path in choice) + 1):
            names = [Path(*path.parts[-depth:]).as_posix() for path in choice]
            if len(set(names)) == len(names):
                return names
    twice = next(path for path in paths if paths.count(path) > 1)
    raise InputError(f"{twice} is given twice. Give each source once.")


def _places(named: dict[str, Dataset]) -> dict[str, str]:
    """What goes before each source's paths: nothing, if they all start from one folder."""
    folders = {data.folder for data in named.values()}
    # Images in memory are numbered alike in each source.
    shared = len(folders) == 1 and None not in folders and all(d.source for d in named.values())
    return {name: "" if shared else name for name in named}


def _at(place: str, name: str) -> str:
    return Path(place, name).as_posix() if place else name


def _columns(name: str, dataset: Dataset) -> pd.DataFrame:
    table = dataset.columns.rename(columns=lambda c: f"input_{c}" if c.casefold() == SOURCE else c)
    for column in table:
        if column.casefold() in FILE_COLUMNS:
            table[column] = dataset.mask_paths(column.casefold())
    return table.assign(**{SOURCE: [name] * len(dataset)})


def _features(named: dict[str, Dataset]) -> pd.DataFrame | None:
    columns = {name: set(() if d.features is None else d.features) for name, d in named.items()}
    (first, wanted), *others = columns.items()
    for other, found in others:
        if found != wanted:
            raise InputError(
                f"Only one of {first} and {other} has the feature {min(found ^ wanted)!r}. "
                "Sources must all be photos, or all be tables of the same features."
            )
    return pd.concat([d.features for d in named.values()], ignore_index=True) if wanted else None
