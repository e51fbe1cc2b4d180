"""Ridge output weights, with the ridge and the softmax temperature chosen on held-out groups."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.linalg import cho_solve

from fadm.support.kernels import kernel as compiled

FIRST_RIDGE = 0.2
"""Where the search starts, as a share of the rows' mean squared length."""
RIDGE_STEP = 3.0
STEP_LIMITS = (-7, 5)
ENOUGH_HELD_OUT = 1500
"""Once the folds tried hold this many rows, more would hardly change the two numbers chosen."""


class Targets:
    """The classes of the training rows, as a ridge fits them.

    Attributes
    ----------
    codes : ndarray of int
    weights : ndarray of mean 1, or None for equal weights
    folds : list of ndarray
        The rows of each inner fold.
    n_tried : int
        How many of them are held out in turn.
    prior : ndarray of shape (n_classes,)
        The share of each class, which is the model's intercept.
    values : ndarray of shape (n_samples, n_classes)
        One-hot rows, less the prior.
    """

    def __init__(self, codes: np.ndarray, weights: np.ndarray | None, folds: list[np.ndarray]):
        self.codes, self.weights, self.folds = codes, weights, folds
        sizes = np.cumsum([len(rows) for rows in folds])
        self.n_tried = min(int(np.searchsorted(sizes, ENOUGH_HELD_OUT)) + 1, len(folds))
        self.prior = np.bincount(codes, weights) / len(codes)
        self.values = (np.eye(len(self.prior)) - self.prior).astype(np.float32)[codes]

    def weigh(self, table: np.ndarray, rows: Any = slice(None)) -> np.ndarray:
        """Scale these rows' table so that plain least squares on it is weighted."""
        return table if self.weights is None else table * np.sqrt(self.weights[rows, None])


class Solution(NamedTuple):
    coef: np.ndarray
    alpha: float
    temperature: float
    held_out: np.ndarray = np.empty(0)
    """Each row's outputs when its fold was left out. NaN for the folds that were not needed."""


def deal_folds(
    codes: np.ndarray, groups: Any, n_folds: int, random: np.random.RandomState
) -> list[np.ndarray]:
    """Deal whole groups to inner folds like cards, class by class and largest first.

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
    features_of: Callable[[np.ndarray], np.ndarray], targets: Targets, alpha: float | str
) -> Solution:
    """Solve in the space of the features. `features_of(rows)` is asked once for each fold."""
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
        return parts[fold] @ _solve(gram - grams[fold], moment - moments[fold], ridge)

    tuned = _tune(held_out, targets, alpha, gram.trace() / len(targets.codes))
    return Solution(_solve(gram.astype(float), moment, tuned[0]), *tuned)


def fit_kernel(kernel: np.ndarray, targets: Targets, alpha: float | str) -> Solution:
    """Solve in the space of the rows, given their kernel matrix, which is overwritten."""
    values = targets.weigh(targets.values)

    def solve(system: np.ndarray, rows: np.ndarray, ridge: float) -> np.ndarray:
        """Overwrites `system`, the kernel among these rows: copies of it would fill the memory."""
        if targets.weights is not None:
            roots = np.sqrt(targets.weights[rows])
            system *= roots
            system *= roots[:, None]
        dual = np.zeros(values.shape, system.dtype)
        dual[rows] = _solve(system, values[rows], ridge)
        return targets.weigh(dual)

    everything = np.arange(len(kernel))

    def held_out(fold: int, ridge: float) -> np.ndarray:
        rest = np.delete(everything, targets.folds[fold])
        return kernel[targets.folds[fold]] @ solve(kernel[rest].take(rest, axis=1), rest, ridge)

    tuned = _tune(held_out, targets, alpha, kernel.trace() / len(kernel))
    return Solution(solve(kernel, everything, tuned[0]).astype(float), *tuned)


def calibrate(
    outputs: np.ndarray, codes: np.ndarray, weights: np.ndarray | None
) -> tuple[float, float]:
    """The least log loss of a softmax over held-out outputs, and the temperature that gives it."""
    lead = np.ascontiguousarray(outputs.T, np.float32)
    lead = lead - lead.max(axis=0)
    # One imagined mistake, so that a few perfect answers do not claim certainty.
    doubt = 1 / (len(codes) + 1)
    right = (1 - doubt) * lead[codes, np.arange(len(codes))] + doubt * lead.mean(axis=0)
    share = np.full(len(codes), 1 / len(codes)) if weights is None else weights / len(codes)
    unit = 1 / max(-float(lead.mean()), 1e-12)
    sharpness = 2 * unit
    for _ in range(30):  # Newton's method: the loss is convex in 1 / temperature.
        odds = np.exp(sharpness * lead)
        total = odds.sum(axis=0)
        loss = share @ (np.log(total) - sharpness * right)
        odds *= lead
        mean = odds.sum(axis=0) / total
        curvature = share @ ((odds * lead).sum(axis=0) / total - mean**2)
        step = share @ (mean - right) / max(curvature, 1e-30)
        if abs(step) < 1e-2 * sharpness or sharpness < 1e-2 * unit:
            break
        sharpness = float(np.clip(sharpness - step, sharpness / 2, sharpness * 2))
    return float(loss), 1 / sharpness


def _tune(
    held_out: Callable[[int, float], np.ndarray], targets: Targets, alpha: float | str, scale: float
) -> tuple[float, float, np.ndarray]:
    """Walk downhill in calibrated log loss, over ridges a constant factor apart."""
    rows = np.concatenate(targets.folds[: targets.n_tried])
    weights = None if targets.weights is None else targets.weights[rows]
    first = FIRST_RIDGE * (float(scale) or 1) if alpha == "auto" else float(alpha)

    @cache
    def trial(step: int) -> tuple[float, float, np.ndarray]:
        tried = [held_out(fold, first * RIDGE_STEP**step) for fold in range(targets.n_tried)]
        outputs = np.full(targets.values.shape, np.nan)
        outputs[rows] = found = np.concatenate(tried) + targets.prior
        return *calibrate(found, targets.codes[rows], weights), outputs

    step = 0
    for direction, limit in zip((-1, 1), STEP_LIMITS, strict=True) if alpha == "auto" else ():
        while step != limit and trial(step + direction)[0] < trial(step)[0]:
            step += direction
    return first * RIDGE_STEP**step, *trial(step)[1:]


def _solve(gram: np.ndarray, moment: np.ndarray, ridge: float) -> np.ndarray:
    """Solve `(gram + ridge I) x = moment` by Cholesky, overwriting `gram`."""
    np.fill_diagonal(gram, gram.diagonal() + ridge)
    try:
        lower = _cholesky(np.ascontiguousarray(gram))
    except np.linalg.LinAlgError:  # The ridge is below the rounding error of float32.
        values, vectors = np.linalg.eigh(gram)
        return vectors @ (vectors.T @ moment / np.maximum(values, 1e-6 * values[-1])[:, None])
    return cho_solve((lower.T, False), moment.astype(gram.dtype), check_finite=False)


@compiled
def _cholesky(matrix: np.ndarray) -> np.ndarray:
    """SciPy's holds the GIL, so folds would wait for each other. NumPy's works in float64."""
    return np.linalg.cholesky(matrix)
