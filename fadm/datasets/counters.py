"""Telling a column that only numbers the rows from a measurement."""

import numpy as np

_FEWEST_VALUES = 10
"""Fewer whole numbers can fall in even steps by chance."""
_EVEN_IN_ORDER, _EVEN_WHEN_SORTED = 0.8, 0.5
"""The fraction of equal steps that a counter keeps after rows are dropped, or it restarts."""


def numbers_the_rows(values: np.ndarray) -> bool:
    """Whether they are whole numbers that count up or down, in the table's order or another.

    In a table that was ever sorted by class, such a column gives the class away.

    >>> numbers_the_rows(np.array([3, 1, 2, 4, 5, 6, 9, 10, 11, 12.0]))
    True
    >>> numbers_the_rows(np.array([0, 0, 1, 3, 2, 2, 5, 4, 7, 6, 9, 8, 1.0]))
    False
    """
    if (values % 1).any():
        return False
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) < _FEWEST_VALUES:
        return False
    # A table with a row for each object repeats its photo's number.
    in_order = values[np.r_[True, np.diff(values) != 0]]
    repeats_evenly = counts.min() == counts.max()
    return _even_steps(in_order) >= _EVEN_IN_ORDER or bool(
        repeats_evenly and _even_steps(distinct) >= _EVEN_WHEN_SORTED
    )


def _even_steps(values: np.ndarray) -> float:
    """The fraction of the steps between neighbours that have the commonest size."""
    return float(np.unique(np.diff(values), return_counts=True)[1].max() / (len(values) - 1))
