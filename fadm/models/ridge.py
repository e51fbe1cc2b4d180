"""Ridge regression, with the ridge chosen on held-out groups."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import cho_solve, solve_triangular

from fadm.support.kernels import kernel as compiled

FIRST_RIDGE = 0.2
"""Where the search starts, as a share of the rows' mean squared length."""
RIDGE_STEP = 3.0
STEP_LIMITS = (-7, 5)
ENOUGH_HELD_OUT = 1500
"""Once the folds tried hold this many rows, more would hardly change the ridge chosen."""


class Ridge:
    """The Cholesky factor of `gram + ridge I`, in the precision of `gram`, which it overwrites."""

    def __init__(self, gram: np.ndarray, ridge: float) -> None:
        gram = np.ascontiguousarray(gram)
        np.fill_diagonal(gram, gram.diagonal() + ridge)
        try:
            self._lower = _cholesky(gram)
        except np.linalg.LinAlgError:  # The ridge is below the rounding error of float32.
            np.fill_diagonal(gram, gram.diagonal() + np.finfo(np.float32).eps * gram.trace())
            self._lower = _cholesky(gram)

    def solve(self, moment: np.ndarray) -> np.ndarray:
        moment = moment.astype(self._lower.dtype)
        return cho_solve((self._lower.T, False), moment, check_finite=False)

    def whiten(self, rows: np.ndarray) -> np.ndarray:
        """Rows whose products are `rows @ solve(rows.T)`, in the precision of `rows`."""
        lower = self._lower.astype(rows.dtype, copy=False)
        return solve_triangular(lower, rows.T, lower=True, check_finite=False).T

    def unwhiten(self, coef: np.ndarray) -> np.ndarray:
        """The weights of plain rows that act as these weights of whitened rows do."""
        lower = self._lower.astype(coef.dtype, copy=False)
        return np.ascontiguousarray(solve_triangular(lower, coef, "T", lower=True))


class Targets:
    """What a ridge fits: a column of numbers, or one-hot classes.

    Attributes
    ----------
    y : ndarray of shape (n_samples,)
        The numbers, or the classes' codes.
    weights : ndarray of mean 1, or None for equal weights
    folds : list of ndarray
        The rows of each inner fold.
    n_tried : int
        How many of them are held out in turn.
    mean : ndarray of shape (n_outputs,)
        The model's intercept.
    values : ndarray of shape (n_samples, n_outputs)
        The columns, less their mean.
    """

    def __init__(
        self,
        y: np.ndarray,
        columns: np.ndarray,
        weights: np.ndarray | None,
        folds: list[np.ndarray],
    ) -> None:
        self.y, self.weights, self.folds = y, weights, folds
        sizes = np.cumsum([len(rows) for rows in folds])
        self.n_tried = min(int(np.searchsorted(sizes, ENOUGH_HELD_OUT)) + 1, len(folds))
        self.mean = np.average(columns, axis=0, weights=weights)
        self.values = (columns - self.mean).astype(np.float32)

    def weigh(self, table: np.ndarray, rows: Any = slice(None)) -> np.ndarray:
        """Scale these rows' table so that plain least squares on it is weighted."""
        return table if self.weights is None else table * np.sqrt(self.weights[rows, None])


class Solution(NamedTuple):
    coef: np.ndarray
    alpha: float
    held_out: np.ndarray
    """Each row's outputs when its fold was left out. NaN for the folds that were not needed."""


Loss = Callable[[np.ndarray, Targets], float]
"""Of a `Solution.held_out`."""


def deal_folds(
    codes: np.ndarray, groups: Any, n_folds: int, random: np.random.RandomState
) -> list[np.ndarray]:
    """Assign whole groups to inner folds in turn, class by class and largest first.

    Unlike the outer folds this never refuses: a class that lies in one group is dealt row by row.
    """
    rows = np.arange(len(codes))
    if groups is not None:
        shared = pd.factorize(np.asarray(groups))[0]  # What they are called plays no part.
        spread = np.bincount(np.unique(shared * len(codes) + codes) % len(codes))
        rows = np.where(spread[codes] > 1, shared, rows + len(rows))
    _, first, members, sizes = np.unique(
        rows, return_index=True, return_inverse=True, return_counts=True
    )
    order = np.lexsort((random.rand(len(first)), -sizes, codes[first]))
    fold_of = (np.argsort(order) % n_folds)[members]
    return [np.flatnonzero(fold_of == fold) for fold in range(min(n_folds, len(first)))]


def fit_features(
    features_of: Callable[[np.ndarray], np.ndarray],
    targets: Targets,
    alpha: float | str,
    loss: Loss,
) -> Solution:
    """Solve the primal. `features_of(rows)` is asked once for each fold."""
    parts, grams, moments = [], [], []
    for fold, rows in enumerate(targets.folds):
        part = features_of(rows)
        weighed = targets.weigh(part, rows)
        grams.append(weighed.T @ weighed)
        moments.append(weighed.T @ targets.weigh(targets.values[rows], rows))
        parts += [part] * (fold < targets.n_tried)
        del part, weighed  # The next fold's features need the room.
    gram, moment = sum(grams[1:], grams[0]), sum(moments[1:], moments[0])

    def held_out(fold: int, ridge: float) -> np.ndarray:
        return parts[fold] @ Ridge(gram - grams[fold], ridge).solve(moment - moments[fold])

    tuned = _tune(held_out, targets, alpha, loss, gram.trace() / len(targets.y))
    return Solution(Ridge(gram.astype(float), tuned[0]).solve(moment), *tuned)


def fit_kernel(kernel: np.ndarray, targets: Targets, alpha: float | str, loss: Loss) -> Solution:
    """Solve the dual, given the rows' kernel matrix, which is overwritten."""
    values = targets.weigh(targets.values)

    def solve(system: np.ndarray, rows: np.ndarray, ridge: float) -> np.ndarray:
        """Overwrites `system`, the kernel among these rows: copies of it would fill the memory."""
        if targets.weights is not None:
            roots = np.sqrt(targets.weights[rows])
            system *= roots
            system *= roots[:, None]
        dual = np.zeros(values.shape, system.dtype)
        dual[rows] = Ridge(system, ridge).solve(values[rows])
        return targets.weigh(dual)

    everything = np.arange(len(kernel))

    def held_out(fold: int, ridge: float) -> np.ndarray:
        rest = np.delete(everything, targets.folds[fold])
        return kernel[targets.folds[fold]] @ solve(kernel[rest].take(rest, axis=1), rest, ridge)

    tuned = _tune(held_out, targets, alpha, loss, kernel.trace() / len(kernel))
    return Solution(solve(kernel, everything, tuned[0]).astype(float), *tuned)


def _tune(
    held_out: Callable[[int, float], np.ndarray],
    targets: Targets,
    alpha: float | str,
    loss: Loss,
    scale: float,
) -> tuple[float, np.ndarray]:
    """Hill climbing on the held-out loss, over ridges a constant factor apart."""
    first = FIRST_RIDGE * (float(scale) or 1) if alpha == "auto" else float(alpha)

    @cache
    def trial(step: int) -> tuple[float, np.ndarray]:
        outputs = np.full(targets.values.shape, np.nan)
        for fold, rows in enumerate(targets.folds[: targets.n_tried]):
            outputs[rows] = held_out(fold, first * RIDGE_STEP**step) + targets.mean
        return loss(outputs, targets), outputs

    step = 0
    for direction, limit in zip((-1, 1), STEP_LIMITS, strict=True) if alpha == "auto" else ():
        while step != limit and trial(step + direction)[0] < trial(step)[0]:
            step += direction
    return first * RIDGE_STEP**step, trial(step)[1]


@compiled
def _cholesky(matrix: np.ndarray) -> np.ndarray:
    """SciPy's holds the GIL, so folds would wait for each other. NumPy's works in float64."""
    return np.linalg.cholesky(matrix)
