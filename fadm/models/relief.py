"""ReliefF and RReliefF: how much more a column differs between neighbours whose targets differ."""

from collections.abc import Iterator

import numpy as np

from fadm.support.kernels import fast_kernel

_ROWS_AT_ONCE = 256


def relieff(
    X: np.ndarray,
    codes: np.ndarray,
    costs: np.ndarray,
    groups: np.ndarray,
    n_neighbors: int,
) -> np.ndarray:
    """The mean difference from the nearest misses, less that from the nearest hits.

    The columns run from 0 to 1. Another class's misses count by its share of the rows, times
    `costs[own class, that class]`, which is 0 on the diagonal.
    """
    order = np.argsort(codes, kind="stable")  # Each class is then a slice of the distances.
    X, codes, groups = np.ascontiguousarray(X[order], np.float32), codes[order], groups[order]
    counts = np.bincount(codes, minlength=len(costs))
    class_weights = costs * counts
    class_weights = class_weights / np.maximum(class_weights.sum(axis=1, keepdims=True), 1)
    np.fill_diagonal(class_weights, -1)
    scores, stops = np.zeros(X.shape[1]), np.cumsum(counts)
    for rows, distances in _distances(X, groups):
        for code in np.flatnonzero(counts):
            start, stop = stops[code] - counts[code], stops[code]
            nearest, shares = _nearest(distances[:, start:stop], n_neighbors)
            weights = shares * class_weights[codes[rows], code, None]
            _add_differences(X, rows, nearest + start, weights, scores)
    return scores / len(X)


def rrelieff(X: np.ndarray, y: np.ndarray, groups: np.ndarray, n_neighbors: int) -> np.ndarray:
    """For numbers, each neighbour is a miss as far as its target differs, and else a hit."""
    X, y = np.ascontiguousarray(X, np.float32), y / (np.ptp(y) or 1)
    sums, totals = np.zeros((2, X.shape[1])), np.zeros(2)
    for rows, distances in _distances(X, groups):
        nearest, shares = _nearest(distances, n_neighbors)
        as_miss = shares * np.abs(y[rows, None] - y[nearest])
        for side, weights in enumerate((as_miss, shares - as_miss)):
            _add_differences(X, rows, nearest, weights, sums[side])
            totals[side] += weights.sum()
    misses, hits = sums / np.maximum(totals, 1e-30)[:, None]
    return misses - hits


def _distances(X: np.ndarray, groups: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Some rows at a time, and their Manhattan distances to all rows.

    A row's own group is infinitely far: its near-duplicates would be hits that differ in nothing.
    """
    padded = np.pad(X, [(0, -len(X) % 4), (0, 0)])
    distances = np.empty((len(padded), len(padded)), np.float32)
    _manhattan(padded, distances)
    for start in range(0, len(X), _ROWS_AT_ONCE):
        rows = np.arange(start, min(start + _ROWS_AT_ONCE, len(X)))
        yield rows, np.where(groups[rows, None] == groups, np.inf, distances[rows, : len(X)])


def _nearest(distances: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each row's nearest, and their shares of its weight: 0 for those that are infinitely far."""
    count = min(count, distances.shape[1])
    nearest = np.argpartition(distances, count - 1)[:, :count].copy()
    found = np.isfinite(np.take_along_axis(distances, nearest, axis=1))
    return nearest, found / np.maximum(found.sum(axis=1, keepdims=True), 1)


@fast_kernel
def _manhattan(X: np.ndarray, out: np.ndarray) -> None:
    """Four rows at a time, so that each value of the other row is loaded a quarter as often."""
    for i in range(0, len(X), 4):
        for j in range(i, len(X)):
            a = b = c = d = np.float32(0)
            for column in range(X.shape[1]):
                value = X[j, column]
                a += abs(X[i, column] - value)
                b += abs(X[i + 1, column] - value)
                c += abs(X[i + 2, column] - value)
                d += abs(X[i + 3, column] - value)
            out[i, j], out[i + 1, j], out[i + 2, j], out[i + 3, j] = a, b, c, d
            out[j, i], out[j, i + 1], out[j, i + 2], out[j, i + 3] = a, b, c, d


@fast_kernel
def _add_differences(
    X: np.ndarray, rows: np.ndarray, nearest: np.ndarray, weights: np.ndarray, out: np.ndarray
) -> None:
    for i in range(len(rows)):
        for n in range(nearest.shape[1]):
            row, neighbour, weight = X[rows[i]], X[nearest[i, n]], weights[i, n]
            for column in range(len(out)):
                out[column] += weight * abs(row[column] - neighbour[column])
