"""A 95% prediction interval for each number, from the errors on held-out groups."""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtri, stdtrit

from fadm.heads.confidence import towards_a_guess
from fadm.models.base import limits_of

LEVEL = 0.95
MOST_BINS, ROWS_A_BIN = 5, 30
"""Along the predictions, to follow errors that grow with them."""


class Intervals(NamedTuple):
    """Normalised conformal intervals (Lei et al., 2018), widened where the groups are few."""

    knots: np.ndarray
    half_widths: np.ndarray
    """At those predictions. Between them they are interpolated."""
    limits: tuple[float, float]
    """Any floor and ceiling of the targets."""
    span: tuple[float, float]
    """The least and the greatest target, which is all that is known of an unfamiliar photo."""

    @classmethod
    def fit(cls, truth: np.ndarray, held_out: np.ndarray, n_groups: int) -> Self:
        errors, count = np.abs(held_out - truth), len(truth)
        bins = np.array_split(np.argsort(held_out), np.clip(count // ROWS_A_BIN, 1, MOST_BINS))
        knots = np.array([held_out[rows].mean() for rows in bins])
        # Shrunk halfway to the mean, as a bin's own few errors would be overfitted.
        scales = np.array([errors[rows].mean() + errors.mean() for rows in bins]) / 2
        scores = errors / np.maximum(np.interp(held_out, knots, scales), np.finfo(float).tiny)
        quantile = np.quantile(scores, min(LEVEL * (count + 1) / count, 1), method="higher")
        # A group's photos err together, so Student's t has a degree of freedom for each group.
        upper = (1 + LEVEL) / 2
        widening = stdtrit(max(n_groups - 1, 1), upper) / ndtri(upper)
        span = float(truth.min()), float(truth.max())
        return cls(knots, scales * quantile * widening, limits_of(truth), span)

    def around(self, predicted: np.ndarray, novelty: np.ndarray) -> np.ndarray:
        """The low and the high end for each prediction, which always lies between them."""
        half = np.interp(predicted, self.knots, self.half_widths)
        low = np.maximum(predicted - half, np.minimum(self.limits[0], predicted))
        high = np.minimum(predicted + half, np.maximum(self.limits[1], predicted))
        widest = np.column_stack([np.minimum(low, self.span[0]), np.maximum(high, self.span[1])])
        return towards_a_guess(np.column_stack([low, high]), np.nan_to_num(novelty), widest)
