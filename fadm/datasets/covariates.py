"""Columns of a manifest, such as a plant's age or variety, as further features."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pandas as pd

from fadm.datasets.dataset import Dataset
from fadm.datasets.labels import spelling_key
from fadm.datasets.target_column import NO_VALUE, read_numbers
from fadm.support.errors import InputError

PREFIX = "covariate_"
MOST_LEVELS = 100
"""A column with more different words names the photos, and does not describe them."""
Levels: TypeAlias = Mapping[str, Sequence[str] | None]
"""For each column, the words that it holds, or None if it holds numbers."""


def find_levels(dataset: Dataset, columns: Sequence[str]) -> Levels:
    """Check every cell of these columns. No label plays a part, so nothing leaks."""
    levels: dict[str, list[str] | None] = {}
    for column in columns:
        if column.casefold() in ("label", dataset.declared.name.casefold()):
            raise InputError(f"{column!r} is the label, so it cannot be a covariate too.")
        cells = pd.Series(dataset.column(column), name=column)
        is_numeric = read_numbers(dataset, cells) is not None
        for row in np.flatnonzero(cells.map(spelling_key).isin(NO_VALUE)):
            raise InputError(f"Column {column!r} is {cells[row]} for {dataset.names[row]}.")
        levels[column] = None if is_numeric else sorted(set(cells))
        if len(levels[column] or ()) > MOST_LEVELS:
            raise InputError(f"Column {column!r} has over {MOST_LEVELS} different words.")
    return levels


def covariate_names(levels: Levels) -> list[str]:
    return [
        PREFIX + column + ending
        for column, words in levels.items()
        for ending in ([""] if words is None else [f"={word}" for word in words])
    ]


def covariate_values(levels: Levels, cells: Mapping[str, str]) -> list[float]:
    """One row's numbers as they are, and its words one-hot encoded. Names are in lower case."""
    values: list[float] = []
    for column, words in levels.items():
        if not (cell := cells.get(column.casefold(), "")):
            raise InputError(f"it has no {column}, and the model needs one")
        if words is None:
            values.append(_number(cell, column))
        elif any(flags := [spelling_key(word) == spelling_key(cell) for word in words]):
            values += flags
        else:
            raise InputError(
                f"its {column} is {cell!r}, and the model knows only {', '.join(words)}"
            )
    return values


def _number(cell: str, column: str) -> float:
    number = pd.to_numeric(
        cell.removesuffix("%").strip().replace(",", ".").replace("−", "-"), errors="coerce"
    )
    if not np.isfinite(number):
        raise InputError(f"its {column} is {cell!r}, which is not a plain number")
    return float(number)


def with_covariate_features(dataset: Dataset, columns: Sequence[str]) -> Dataset:
    """A feature table with these columns as its last features. Photos need no change."""
    if dataset.features is None or not columns:
        return dataset
    wanted = {column.casefold() for column in columns}
    features = dataset.features.loc[:, ~dataset.features.columns.str.startswith(PREFIX)]
    moved = [name for name in features if name.casefold() in wanted]
    dataset = replace(dataset, columns=dataset.columns.join(features[moved].astype(str)))
    levels = find_levels(dataset, columns)
    rows = [covariate_values(levels, cells) for cells in dataset.cells()]
    added = pd.DataFrame(rows, columns=covariate_names(levels), dtype=float)
    return replace(dataset, features=pd.concat([features.drop(columns=moved), added], axis=1))
