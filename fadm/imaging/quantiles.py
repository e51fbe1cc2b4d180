"""NumPy's median and quantile, in a fraction of their time: its sort alone is vectorised."""

import numpy as np


def median(values: np.ndarray) -> np.ndarray:
    """Of a row of numbers, or of each column of a table.

    >>> median(np.array([[1, 9], [4, 3], [2, 5], [8, 4]])).tolist()
    [3.0, 4.5]
    """
    return quantile(values, 0.5)


def quantile(values: np.ndarray, share: float) -> np.ndarray:
    """As `median`, for any share. It lies on the line between the two nearest values."""
    if not len(values):
        return np.full(values.shape[1:], np.nan)
    exact = np.promote_types(values.dtype, np.float32)
    ordered = values.T.astype(exact, "C")
    ordered.sort()
    return quantile_of_ordered(ordered, share)


def quantile_of_ordered(ordered: np.ndarray, share: float) -> np.ndarray:
    """Of a row that is sorted, or of each row of a table."""
    below, rest = divmod(share * (ordered.shape[-1] - 1), 1)
    return ordered[..., int(below)] * (1 - rest) + ordered[..., int(below) + (rest > 0)] * rest


def weighted_median(table: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Of each column: its least value at which half of the rows' weight is reached.

    >>> weighted_median(np.array([[1, 9], [4, 3], [2, 5]]), np.array([3, 1, 1])).tolist()
    [1, 9]
    """
    columns, order = np.arange(table.shape[1]), table.T.argsort()
    reached = weights[order].cumsum(axis=1, dtype=float)
    return table[order[columns, (2 * reached >= reached[:, -1:]).argmax(axis=1)], columns]
