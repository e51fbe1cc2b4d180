"""The smallest smooth change to a mask's scores that makes the painted pixels come out right.

It is a support vector machine with a Gaussian kernel, whose scores are added to prior ones. Its
hinge loss is 0 for a pixel that is already right, so a stroke that agrees changes nothing. The
problem is convex, so it needs no seed.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from fadm.support.kernels import fast_kernel

Correction = list[np.ndarray]
"""The support vectors, and the weight of each. An empty list changes nothing."""
CELL = 1 / 3
"""Pixels whose inputs round to the same multiples of this are judged as one."""
MOST_CELLS = 3000
"""With more, the cells are widened, as the kernel matrix grows with their square."""
PRIOR_STEP = 0.2
"""Pixels of one cell are fitted as one if their scores fall short by the same multiple of this."""
TOLERATED = 0.1
"""The fraction of a part's corrections that may stay wrong, as no stroke is drawn exactly."""
RIDGE = 0.01
"""Over a cell's weight. It makes the solution unique."""
SWEEPS, TOLERANCE = 300, 5e-4
_BLOCK = 512
"""Cells whose kernel values stay in the processor's cache."""


class Evidence(NamedTuple):
    """For each pixel: its inputs in kernel widths, its score so far, and what it should be.

    A `target` above 0 is the least score that a marked pixel should have, and one below 0 the most
    for an unmarked pixel. A `weight` is the most by which the pixel can move the scores around it.
    """

    inputs: np.ndarray
    prior: np.ndarray
    target: np.ndarray
    weight: np.ndarray


def fit_correction(parts: Sequence[Evidence]) -> Correction:
    """The parts, such as leaves, join as an active set: the most wrong first, and only if wrong.

    So strokes on one more photo, which only confirm what was learnt, change nothing.
    """
    correction: Correction = []
    active: set[int] = set()
    while True:
        others = (at for at in range(len(parts)) if at not in active)
        wrong = {at: loss for at in others if (loss := _loss(correction, parts[at]))}
        if not wrong:
            return correction
        # The steps grow, so that many parts take few fits.
        active.update(sorted(wrong, key=wrong.__getitem__, reverse=True)[: 1 + len(active) // 3])
        correction = _solved([parts[at] for at in sorted(active)])


def _loss(correction: Correction, part: Evidence) -> float:
    """The hinge loss of its wrong pixels, or 0 if they are few."""
    scores = corrected(correction, part.inputs, part.prior) * np.sign(part.target)
    to_mend = part.weight @ (part.prior * part.target < 0)
    if part.weight @ (scores < 0) <= TOLERATED * max(to_mend, 1):
        return 0
    return float(part.weight @ np.maximum(-scores, 0))


def _solved(parts: Sequence[Evidence]) -> Correction:
    inputs, prior, target, weight = map(np.concatenate, zip(*parts, strict=True))
    sign, cell = np.sign(target), CELL
    shortfall = sign * (target - prior)
    while True:
        centres = np.rint(inputs / np.float32(cell))
        levels = np.floor(shortfall / (PRIOR_STEP * cell / CELL))
        owner, first = _groups(np.column_stack([centres, sign, levels]))
        if len(first) <= MOST_CELLS:
            break
        cell *= 1.25
    centres, sign = centres[first] * np.float32(cell), sign[first].astype(np.float64)
    bounds = np.bincount(owner, weight)
    shortfall = np.bincount(owner, weight * shortfall) / bounds
    alpha, reached = np.zeros((2, len(first)))
    ridge = RIDGE / bounds
    _descend(_gaussian(centres, centres), sign, shortfall, bounds, ridge, alpha, reached)
    if np.abs(reached).max() < np.abs(prior).min():  # Too little paint to change any pixel.
        return []
    return [centres[alpha > 0], (alpha * sign)[alpha > 0].astype(np.float32)]


def corrected(correction: Correction, inputs: np.ndarray, prior: np.ndarray) -> np.ndarray:
    """The scores of these pixels."""
    if not correction or not len(inputs):
        return prior
    vectors, weights = correction
    centres = np.rint(inputs / np.float32(CELL))
    owner, first = _groups(centres)
    centres = centres[first] * np.float32(CELL)
    blocks = (centres[start : start + _BLOCK] for start in range(0, len(centres), _BLOCK))
    return prior + np.concatenate([_gaussian(block, vectors) @ weights for block in blocks])[owner]


def _groups(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The group of each row of small whole numbers, and one row of each group."""
    # A row is hashed as one number, which is ten times as quick as sorting the rows.
    factors = np.random.default_rng(0).integers(2**44, size=rows.shape[1]).astype(np.float64)
    owner, keys = pd.factorize(rows @ factors)
    first = np.empty(len(keys), np.intp)
    first[owner] = np.arange(len(rows))
    return owner, first


def _gaussian(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    exponents = first @ second.T
    exponents -= np.square(first).sum(axis=1)[:, None] / 2
    exponents -= np.square(second).sum(axis=1) / 2
    return np.exp(np.maximum(exponents, -30, out=exponents), out=exponents)  # No subnormals.


@fast_kernel
def _descend(
    similarity: np.ndarray,
    sign: np.ndarray,
    shortfall: np.ndarray,
    bounds: np.ndarray,
    ridge: np.ndarray,
    alpha: np.ndarray,
    reached: np.ndarray,
) -> None:
    """Dual coordinate descent. scikit-learn's SVC takes no prior scores."""
    for _ in range(SWEEPS):
        largest = 0.0
        for i in range(len(sign)):
            slope = shortfall[i] - sign[i] * reached[i] - ridge[i] * alpha[i]
            step = min(max(alpha[i] + slope / (1 + ridge[i]), 0.0), bounds[i]) - alpha[i]
            if step:
                alpha[i] += step
                largest = max(largest, abs(step))
                for j in range(len(sign)):
                    reached[j] += step * sign[i] * similarity[i, j]
        if largest < TOLERANCE:
            break
