"""Reading what a study predicts: its column, and grades or numbers as people save them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from fadm.datasets.dataset import Dataset
from fadm.datasets.labels import one_spelling, spelling_key
from fadm.datasets.tables import Origin, name_columns, parse_numbers
from fadm.datasets.target import Label, Target, Task
from fadm.support.errors import InputError, check_choice

Order: TypeAlias = str | Iterable[Label] | None
"""Labels from the first to the last, as a list or with commas between them."""
NO_VALUE = {"", "na", "n/a", "n.a", "nan", "nd", "n.d", "null", "missing", "-", "–", ".", "?"}
"""What people and programs write for a measurement that was not made, as `spelling_key` has it."""


def own_labels(frame: pd.DataFrame, column: str) -> tuple[Label, ...]:
    """A DataFrame's labels, where they have a type or an order that their text would lose."""
    cells = frame_column(frame, column).dropna().infer_objects()
    if isinstance(cells.dtype, pd.CategoricalDtype) and cells.cat.ordered:
        return tuple(cells.cat.categories.tolist())
    values = pd.Series(cells.unique().tolist())
    return tuple(sorted(values.tolist())) if values.dtype.kind in "biuf" else ()


def frame_column(frame: pd.DataFrame, column: str) -> pd.Series:
    """By any name that a file's header could give it. Empty if there is none."""
    names = [name.casefold() for name in name_columns(list(map(str, frame.columns)))]
    wanted = name_columns([column])[0].casefold()
    return frame.iloc[:, names.index(wanted)] if wanted in names else pd.Series()


def with_target_column(dataset: Dataset, column: str | None) -> Dataset:
    """With that column as its labels. Any labels that it had become a column."""
    old = dataset.declared.name
    if column is None or name_columns([column])[0].casefold() == old.casefold():
        return dataset
    features = pd.DataFrame() if dataset.features is None else dataset.features
    others = {**dataset.columns, **features}
    matches = [name for name in others if name.casefold() == column.strip().casefold()]
    if not matches:
        raise InputError(
            f"There is no column {column!r} in {dataset.name}. The columns are: "
            f"{', '.join([old, *others])}."
        )
    name, columns = matches[0], dataset.columns.drop(columns=matches[0], errors="ignore")
    if any(dataset.labels):
        columns["given_label" if old == "label" else old] = dataset.labels
    return replace(
        dataset,
        labels=one_spelling(others[name].astype(str)),
        columns=columns,
        features=features.drop(columns=name) if name in features else dataset.features,
        declared=Target(name=name),
    )


def with_task(dataset: Dataset, task: str | None, order: Order, labelled: bool) -> Dataset:
    """With its labels read as that task's. If `labelled`, a row without a value is left out."""
    check_choice("task", task or Task.CLASSES, Task)
    declared = replace(dataset.declared, task=Task(task or dataset.declared.task))
    if order is not None:
        declared = _in_order(declared, order)
    dataset = replace(dataset, declared=declared)
    if declared.task != Task.CLASSES:
        dataset = _without_missing_values(dataset, labelled)
    if declared.is_numeric:
        return replace(
            dataset, labels=_plain_numbers(dataset), declared=replace(declared, labels=())
        )
    unlisted = (declared.codes(dataset.labels) < 0) & (dataset.labels != "")
    if order is not None and unlisted.any():
        raise InputError(
            f"{dataset.names[unlisted][0]} has the {declared.name} "
            f"{dataset.labels[unlisted][0]!r}, which is not in the order: "
            f"{', '.join(declared.names)}."
        )
    return dataset


def _in_order(declared: Target, order: str | Iterable[Label]) -> Target:
    if declared.is_numeric:
        raise InputError("Numbers have their own order. Leave it out, or use --task grades.")
    labels = [word.strip() for word in order.split(",")] if isinstance(order, str) else list(order)
    if "" in labels or not 1 < len(set(map(spelling_key, labels))) == len(labels):
        given = ",".join(map(str, labels))
        raise InputError(f"An order lists two or more labels, each once. Given: {given}.")
    codes = declared.codes(labels)
    own = (declared.labels[c] if c >= 0 else label for c, label in zip(codes, labels, strict=True))
    return replace(declared, labels=tuple(own))


def _without_missing_values(dataset: Dataset, labelled: bool) -> Dataset:
    """A declared grade is never a missing value, whatever it is called."""
    no_value = NO_VALUE - set(map(spelling_key, dataset.declared.labels))
    missing = pd.Series(dataset.labels).map(spelling_key).isin(no_value).to_numpy()
    if not labelled:
        return replace(dataset, labels=np.where(missing, "", dataset.labels))
    if missing.all():
        raise InputError(
            f"No row of {dataset.name} has a {dataset.declared.name}. Name the column to predict "
            "with --target."
        )
    cause = f"it has no {dataset.declared.name}"
    return dataset.without(dict.fromkeys(np.flatnonzero(missing).tolist(), cause))


@dataclass(frozen=True)
class _NamedRows(Origin):
    """For a table that is already loaded, whose rows are known by their names."""

    names: np.ndarray | None = None

    def at(self, line: object) -> str:
        return f"{self.title}, {np.asarray(self.names)[int(str(line))]}"


def read_numbers(dataset: Dataset, cells: pd.Series) -> np.ndarray | None:
    """Some cells of a column, indexed by row, or None if they are text. "12%" is 12."""
    rows = _NamedRows(dataset.name, Path(), names=dataset.names)
    numbers = parse_numbers(cells.str.removesuffix("%").str.strip().astype(object), rows)
    is_percent = cells.str.endswith("%").to_numpy(bool)
    if numbers is not None and is_percent.any():
        for row, cell in cells[~is_percent & (numbers > 0) & (numbers < 1)].items():
            raise InputError(
                f"{rows.at(row)}: {cell} in column {cells.name!r} may be a fraction or a "
                "percentage, as other rows have a % sign. Write all rows in one way."
            )
    return numbers


def _plain_numbers(dataset: Dataset) -> np.ndarray:
    """The labels as text that `float` reads."""
    labels = dataset.labels.astype(object)
    cells = pd.Series(labels, name=dataset.declared.name).astype(str)
    cells = cells[cells != ""]
    if cells.empty:
        return labels
    if (numbers := read_numbers(dataset, cells)) is None:
        raise InputError(
            f"The task is numbers, but {dataset.names[cells.index[0]]} has the {cells.name} "
            f"{cells.iloc[0]!r}. Name a column of numbers with --target."
        )
    labels[cells.index] = [repr(number) for number in numbers.tolist()]
    return labels
