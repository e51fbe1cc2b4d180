"""Classes, grades or numbers, in the forms that the selectors score columns against."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.utils.multiclass import check_classification_targets

from fadm.support.errors import InputError

RANGES = 5
"""Where a method needs grades, numbers are cut into this many ranges of equally many rows."""


@dataclass(frozen=True)
class SelectionTarget:
    """`y` as it was given, and each row's position in `classes`, or for numbers its range."""

    task: str
    y: np.ndarray
    classes: np.ndarray
    codes: np.ndarray

    @cached_property
    def table(self) -> np.ndarray:
        """What least squares fits: one-hot classes, "above this grade?", or the number."""
        if self.task == "numbers":
            return self.y[:, None]
        if self.task == "grades":
            return np.transpose(self.cuts()).astype(float)
        return np.eye(len(self.classes))[self.codes]

    def cuts(self) -> list[np.ndarray]:
        """For each grade or range but the last, 1 for the rows above it and 0 for the rest."""
        return [(self.codes > code).astype(int) for code in range(max(self.codes.max(), 1))]

    def codes_from(self, outputs: np.ndarray) -> np.ndarray:
        """The class or grade that each estimate of a row of `table` stands for."""
        return (outputs > 0.5).sum(axis=1) if self.task == "grades" else outputs.argmax(axis=1)


def read_target(task: str, y: np.ndarray, given: object) -> SelectionTarget:
    """`y` is the checked array. Only what was `given` still knows a Categorical's order."""
    dtype = getattr(given, "dtype", None)
    if task == "grades" and isinstance(dtype, pd.CategoricalDtype) and dtype.ordered:
        ranks = pd.Categorical(given).codes
    elif task == "classes":
        _check_classes(y)
        ranks = y
    else:
        ranks = _as_numbers(task, y)
    if task == "numbers":
        y, ranks = ranks, np.quantile(ranks, np.arange(1, RANGES) / RANGES).searchsorted(ranks)
    _, first, codes = np.unique(ranks, return_index=True, return_inverse=True)
    return SelectionTarget(task, y, y[first], codes)


def _check_classes(y: np.ndarray) -> None:
    try:
        check_classification_targets(y)
    except ValueError as error:
        advice = 'To select features for measurements, set task="numbers".'
        raise InputError(f"{error} {advice}") from error


def _as_numbers(task: str, y: np.ndarray) -> np.ndarray:
    try:
        return y.astype(float)
    except (ValueError, TypeError) as error:
        other = ", or an ordered pandas Categorical" if task == "grades" else ""
        raise InputError(f'With task="{task}", y must hold numbers{other}: {error}.') from error
