"""Classes, grades or numbers, in the forms that the selectors score columns against."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.utils.multiclass import check_classification_targets

from fadm.datasets.target import Target, Task
from fadm.models.scorers import Answers
from fadm.support.errors import InputError

RANGES = 5
"""Where a method needs grades, numbers are cut into this many ranges of equally many rows."""
LEAST_PROBABILITY = 0.01
"""Least squares can estimate less than 0, where a log loss would be infinite."""


@dataclass(frozen=True)
class SelectionTarget:
    """`y` as it was given, and each row's position in `classes`, or for numbers its range."""

    task: Task
    y: np.ndarray
    classes: np.ndarray
    codes: np.ndarray

    @cached_property
    def table(self) -> np.ndarray:
        """What least squares fits: one-hot classes, "above this grade?", or the number."""
        if self.task == Task.NUMBERS:
            return self.y[:, None]
        if self.task == Task.GRADES:
            return np.transpose(self.cuts()).astype(float)
        return np.eye(len(self.classes))[self.codes]

    def cuts(self) -> list[np.ndarray]:
        """For each grade or range but the last, 1 for the rows above it and 0 for the rest."""
        return [(self.codes > code).astype(int) for code in range(max(self.codes.max(), 1))]

    def answers(self, outputs: np.ndarray) -> Answers:
        """What estimates of `table` come to, for a scorer."""
        if self.task == Task.NUMBERS:
            nothing = np.empty((len(outputs), 0))
            return Answers(Target(self.task), self.y, outputs[:, 0], nothing, nothing)
        predicted = outputs.argmax(axis=1)
        if self.task == Task.GRADES:
            predicted = (outputs > 0.5).sum(axis=1)
            outputs = -np.diff(outputs, prepend=1, append=0)[:, : len(self.classes)]
        shares = outputs.clip(LEAST_PROBABILITY, 1)
        shares /= shares.sum(axis=1, keepdims=True)
        target = Target(self.task, labels=tuple(self.classes.tolist()))
        return Answers(target, self.codes, predicted, shares, np.full(shares.shape, np.nan))


def read_target(task: Task, y: np.ndarray, given: object) -> SelectionTarget:
    """`y` is the checked array. Only what was `given` still knows a Categorical's order."""
    dtype = getattr(given, "dtype", None)
    if task == Task.GRADES and isinstance(dtype, pd.CategoricalDtype) and dtype.ordered:
        ranks = pd.Categorical(given).codes
    elif task == Task.CLASSES:
        _check_classes(y)
        ranks = y
    else:
        ranks = _as_numbers(task, y)
    if task == Task.NUMBERS:
        y, ranks = ranks, np.quantile(ranks, np.arange(1, RANGES) / RANGES).searchsorted(ranks)
    _, first, codes = np.unique(ranks, return_index=True, return_inverse=True)
    return SelectionTarget(task, y, y[first], codes)


def _check_classes(y: np.ndarray) -> None:
    try:
        check_classification_targets(y)
    except ValueError as error:
        advice = 'To select features for measurements, set task="numbers".'
        raise InputError(f"{error} {advice}") from error


def _as_numbers(task: Task, y: np.ndarray) -> np.ndarray:
    try:
        return y.astype(float)
    except (ValueError, TypeError) as error:
        other = ", or an ordered pandas Categorical" if task == Task.GRADES else ""
        raise InputError(f'With task="{task}", y must hold numbers{other}: {error}.') from error
