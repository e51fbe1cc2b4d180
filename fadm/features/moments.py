"""Weighted means, and the square roots of covariances."""

import math
from collections.abc import Sequence

import numpy as np

from fadm.support.kernels import fast_kernel, helper

_FLOOR = 0.01
"""Added to each variance. It keeps the root's slope finite on a flat image."""
_PRECISION = 1e-10


def root_moments(tables: Sequence[np.ndarray], weights: Sequence[np.ndarray]) -> np.ndarray:
    """For each row of weights, and each table: the means, and then their root covariance.

    That is the upper triangle of twice the matrix square root. Between roots, unlike covariances,
    the plain distance is a fair one: it is close to the cost of moving one Gaussian onto the other.
    A row of weights sums to 1. The tables have one shape: a column for each weight, and a row for
    each measure, of which there is a multiple of four.
    """
    size = len(tables[0])
    rows = np.empty((len(weights), len(tables), size + size * (size + 1) // 2))
    spare = np.array(weights), np.empty_like(tables[0]), np.empty((4, size, size))
    for at, table in enumerate(tables):
        _root_moments(table, *spare, at, rows)
    return rows


@fast_kernel
def _root_moments(
    table: np.ndarray,
    weights: np.ndarray,
    offsets: np.ndarray,
    matrices: np.ndarray,
    place: int,
    rows: np.ndarray,
) -> None:
    size = len(table)
    for number in range(len(weights)):
        row, at = rows[number, place], size
        _moments(table, weights[number], offsets, row, matrices[0])
        root, gain = _square_root(matrices[0], matrices[1], matrices[2], matrices[3])
        for i in range(size):
            for j in range(i, size):
                row[at] = 2 * gain * root[i, j]
                at += 1


@helper
def _square_root(
    root: np.ndarray, inverse: np.ndarray, step: np.ndarray, spare: np.ndarray
) -> tuple[np.ndarray, float]:
    """Of the covariance in the upper triangle of `root`, as a matrix and a factor for it.

    Newton and Schulz's iteration, which only multiplies, is far quicker than finding eigenvectors.
    The roots of the eigenvalues start between `least` and 1, and each step draws them nearer to 1.
    """
    size, largest = len(root), _FLOOR
    for i in range(size):
        largest += root[i, i]
    for i in range(size):
        for j in range(i, size):
            root[i, j] = root[j, i] = (root[i, j] + _FLOOR * (i == j)) / largest
            inverse[i, j] = inverse[j, i] = i == j
    least = math.sqrt(0.9 * _FLOOR / largest)
    while least < 1 - _PRECISION:
        scale = math.sqrt(3 / (1 + least + least * least))  # Takes both ends to the same place.
        np.dot(inverse, root, step)
        for i in range(size):
            for j in range(size):
                step[i, j] *= -(scale**3) / 2
            step[i, i] += 1.5 * scale
        root, spare = np.dot(root, step, spare), root
        inverse, spare = np.dot(step, inverse, spare), inverse
        least *= scale * (3 - (scale * least) ** 2) / 2
    return root, math.sqrt(largest)


@helper
def _moments(
    table: np.ndarray,
    weights: np.ndarray,
    offsets: np.ndarray,
    means: np.ndarray,
    upper: np.ndarray,
) -> None:
    """In under half of BLAS's time, which is made for squarer tables."""
    zero = table[0, 0] - table[0, 0]
    for row in range(table.shape[0]):
        mean = zero
        for i in range(table.shape[1]):
            mean += table[row, i] * weights[i]
        means[row] = mean
        for i in range(table.shape[1]):
            offsets[row, i] = table[row, i] - mean
    for row in range(0, table.shape[0], 2):
        for other in range(row // 4 * 4, table.shape[0], 4):  # Eight sums share their loads.
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = zero
            for i in range(table.shape[1]):
                a, b = offsets[row, i] * weights[i], offsets[row + 1, i] * weights[i]
                c0, c1 = offsets[other, i], offsets[other + 1, i]
                c2, c3 = offsets[other + 2, i], offsets[other + 3, i]
                a0, a1, a2, a3 = a0 + a * c0, a1 + a * c1, a2 + a * c2, a3 + a * c3
                b0, b1, b2, b3 = b0 + b * c0, b1 + b * c1, b2 + b * c2, b3 + b * c3
            sums = a0, a1, a2, a3, b0, b1, b2, b3
            for k in range(8):
                upper[row + k // 4, other + k % 4] = sums[k]
