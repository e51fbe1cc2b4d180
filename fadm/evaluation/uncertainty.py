"""Intervals and paired tests for any score, in which a group, not an image, is one observation."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from fadm.models.scorers import Scorer

ALPHA = 0.05
"""The level of every test. Intervals cover `1 - ALPHA`."""
_ROUNDING = 1e-12
_MOST_LOG_MARGIN = 10
"""A wider interval says no more, and would overflow."""


@dataclass(frozen=True)
class Estimate:
    """A model's score, and its jackknife: how far it moves when each group is left out in turn.

    Repeats test the same groups again, so they add to a group's weight and not to the sample size.

    Attributes
    ----------
    value, pooled, guess : float
        The score as it is reported, with all folds pooled, and of always guessing.
    moves, shares, errors : ndarray of shape (n_groups,)
        The jackknife, each group's share of the score, and the size of the model's errors in it.
    n_images : float
        The most independent images that the test set can be worth.
    is_discrete : bool
        Whether answers are classes or grades, so that a test set can hold no error by luck.
    """

    scorer: Scorer
    value: float
    pooled: float
    guess: float
    moves: np.ndarray
    shares: np.ndarray
    errors: np.ndarray
    n_images: float
    n_folds: int
    is_discrete: bool

    @property
    def effective_groups(self) -> float:
        """Kish's effective sample size."""
        return float(1 / (self.shares**2).sum())

    @property
    def degrees_of_freedom(self) -> float:
        return max(self.effective_groups - 1, 1)

    def columns(self, name: str) -> dict[str, float]:
        """The score and its interval, for a table."""
        low, high = self.interval()
        return {name: self.value, f"{name}_low": low, f"{name}_high": high}

    def interval(self) -> tuple[float, float]:
        """A mean over small folds is biased, so this also holds the pooled score's interval."""
        if np.isnan(self.value):
            return np.nan, np.nan
        if len(self.moves) < 2:
            return self.scorer.bounds
        is_bounded = self.is_discrete and np.isfinite(self.scorer.bounds).all()
        around = self._clopper_pearson if is_bounded else self._student
        ends = np.clip([around(self.value), around(self.pooled)], *self.scorer.bounds)
        return float(np.nanmin(ends)), float(np.nanmax(ends))

    def _clopper_pearson(self, score: float) -> tuple[float, float]:
        """On the effective sample size: the independent images that the groups are worth."""
        least, span = self.scorer.bounds[0], self.scorer.bounds[1] - self.scorer.bounds[0]
        share, guess = np.clip((np.array([score, self.guess]) - least) / span, 0, 1)
        # A few errors say little of how errors cluster, so imagine one more group, all wrong.
        one_group, variance = 1 / self.effective_groups, _variance(self.moves) / span**2
        worth = min((share * (1 - share) + one_group) / (variance + one_group**2), self.n_images)
        if self.n_folds > 1:
            # Each group also trains the other folds' models. The less there is to learn, the more
            # it sways them, which doubles the variance at chance: see interval_coverage.py.
            best = float(self.scorer.greater_is_better)
            worth /= 1 + np.fmin(abs(best - share) / max(abs(best - guess), _ROUNDING), 1)
        worth *= (special.ndtri(ALPHA / 2) / _t_quantile(self)) ** 2
        right, wrong = worth * share, worth * (1 - share)
        low = special.betaincinv(right, wrong + 1, ALPHA / 2) if right > 0 else 0
        high = special.betaincinv(right + 1, wrong, 1 - ALPHA / 2) if wrong > 0 else 1
        return least + span * low, least + span * high

    def _student(self, score: float) -> tuple[float, float]:
        """An error is skewed, so its interval is found on a log scale."""
        variance = _variance(self.moves) * _fold_inflation(self)
        if self.is_discrete:  # As above, one more group that is only guessed at.
            variance += np.nan_to_num((score - self.guess) / self.effective_groups) ** 2
        margins = np.array([-1, 1]) * _t_quantile(self) * np.sqrt(variance)
        error = score - (best := self.scorer.bounds[self.scorer.greater_is_better])
        if np.isfinite(best) and abs(error) > _ROUNDING:
            return tuple(best + error * np.exp(np.minimum(margins / abs(error), _MOST_LOG_MARGIN)))
        return tuple(score + margins)


def paired_test(first: Estimate, second: Estimate) -> tuple[float, float, float, float]:
    """The difference of two scores on the same groups, its interval, and its p-value."""
    difference, span = first.value - second.value, first.scorer.bounds[1] - first.scorer.bounds[0]
    if len(first.moves) < 2 or np.isnan(difference):
        return difference, -span, span, 1.0
    variance = _variance(first.moves - second.moves) * _fold_inflation(first)
    error = max(np.sqrt(variance), _ROUNDING)
    margin = _t_quantile(first) * error
    p_value = 2 * special.stdtr(first.degrees_of_freedom, -abs(difference) / error)
    # The groups that differ can prove no more than a sign test in which all of them agree.
    sign_test = 2.0 ** (1 - np.count_nonzero(np.abs(first.errors - second.errors) > _ROUNDING))
    low, high = np.clip([difference - margin, difference + margin], -span, span)
    return difference, low, high, min(max(p_value, sign_test), 1.0)


def drop(plain: Estimate, changed: Estimate) -> dict[str, float]:
    """How much worse the score is after a change, whichever its direction, with its interval."""
    pair = (plain, changed) if plain.scorer.greater_is_better else (changed, plain)
    return dict(zip(("drop", "drop_low", "drop_high"), paired_test(*pair), strict=False))


def _variance(moves: np.ndarray) -> float:
    return float((moves**2).sum() * (1 - 1 / len(moves)))


def _t_quantile(estimate: Estimate) -> float:
    return -special.stdtrit(estimate.degrees_of_freedom, ALPHA / 2)


def _fold_inflation(estimate: Estimate) -> int:
    """In cross-validation each group also trains the other folds' models.

    For models as unstable as an ELM, that doubles the variance: see interval_coverage.py.
    """
    return 2 if estimate.n_folds > 1 else 1


def holm(p_values: np.ndarray) -> np.ndarray:
    """Holm's adjusted p-values, which bound the family-wise error rate.

    >>> holm(np.array([0.04, 0.01, 0.03])).round(2).tolist()
    [0.06, 0.03, 0.06]
    """
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)
