"""One model's answers on the test folds, and any score of them."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from fadm.datasets.target import Target, Task
from fadm.evaluation.uncertainty import Estimate
from fadm.models.scorers import Answers, Scorer

PROBABILITY, SCORE = "probability:", "score:"
"""With a class name after them, columns of `predictions`."""
_MOST_BLOCKS = 30
"""A score without terms is computed anew for each group left out, so groups leave in blocks."""
_NARROW_FOLD = 0.1
"""A fold with under this share of the numbers' variance has no R² worth averaging."""


@dataclass(frozen=True)
class Predictions:
    """Folds, repeats and groups are numbered from 0 without gaps, the folds through all repeats."""

    answers: Answers
    folds: np.ndarray
    repeats: np.ndarray
    groups: np.ndarray
    rows: np.ndarray | None = None
    """Their positions in a table of predictions."""
    no_classes: tuple[object, ...] = ()
    """The answers in that table that are no class."""

    @classmethod
    def of(
        cls, answers: Answers, folds: np.ndarray, repeats: np.ndarray, groups: np.ndarray
    ) -> Self:
        """From any names for those three. Sorted, so that the order of the rows plays no part."""
        folds, repeats, groups = (pd.factorize(v, sort=True)[0] for v in (folds, repeats, groups))
        folds = np.unique(folds + repeats * (folds.max() + 1), return_inverse=True)[1]
        return cls(answers, folds, repeats, groups)

    @property
    def classes(self) -> list[object]:
        return [*self.answers.target.labels, *self.no_classes]

    @property
    def n_repeats(self) -> int:
        return int(self.repeats.max()) + 1

    def confusion(self) -> np.ndarray:
        """Counts by true and predicted class, over all folds and repeats."""
        size = len(self.classes)
        cells = self.answers.truth * size + self.answers.predicted
        return np.bincount(cells, minlength=size**2).reshape(size, size)

    @cached_property
    def has_narrow_folds(self) -> bool:
        """Whether a fold lacks a class, or holds one group or little of the numbers' range."""
        truth, folds = self.answers.truth, _positions(self.folds)
        if len(folds) == self.n_repeats:
            return False
        if not self.answers.target.is_numeric:
            return min(len(np.unique(truth[rows])) for rows in folds) < len(np.unique(truth))
        return any(
            np.ptp(self.groups[rows]) == 0 or truth[rows].var() < _NARROW_FOLD * truth.var()
            for rows in folds
        )

    def is_pooled(self, scorer: Scorer) -> bool:
        """Whether each repeat's folds are scored together, and not one by one."""
        # All scores of numbers go together, so that R² and the RMSE agree.
        suits_any_fold = scorer.is_row_mean and not self.answers.target.is_numeric
        return scorer.needs_many_rows or (self.has_narrow_folds and not suits_any_fold)

    def fold_scores(self, scorer: Scorer) -> np.ndarray:
        """What `cross_val_score` gives or, if the folds are pooled, a score for each repeat."""
        parts = self.repeats if self.is_pooled(scorer) else self.folds
        if scorer.terms:
            return scorer.function(_sums(scorer.terms(self.answers), parts, np.ones(len(parts))))
        return np.array([scorer.score(self.answers.take(rows)) for rows in _positions(parts)])

    def score(self, scorer: Scorer) -> float:
        scores = self.fold_scores(scorer)
        return np.nan if np.isnan(scores).all() else float(np.nanmean(scores))

    def spread(self, scorer: Scorer) -> float:
        """The standard deviation over the folds."""
        scores = self.fold_scores(scorer)
        return np.nan if self.is_pooled(scorer) or len(scores) < 2 else float(scores.std())

    def guessed(self) -> Self:
        """The baseline that always answers with the commonest class, or the mean."""
        return replace(self, answers=self.answers.guessed())

    def estimate(self, scorer: Scorer) -> Estimate:
        """The score, with what its interval and tests need."""
        answers, parts = self.answers, self.repeats if self.is_pooled(scorer) else self.folds
        weights = 1 / ((parts.max() + 1) * np.bincount(parts)[parts])
        groups = self.groups if scorer.terms else self.groups % _MOST_BLOCKS
        with warnings.catch_warnings(action="ignore"):  # A part may lack a class.
            pooled, without_each = _jackknife(scorer, answers, groups, weights)
            guess = self.guessed().score(scorer)
        moves, shares = np.nan_to_num(pooled - without_each), weights
        if scorer.is_fraction and not scorer.is_row_mean:  # Each class may count the same.
            shares = weights / np.bincount(answers.truth, weights)[answers.truth]
            shares /= shares.sum()
        is_ordered = answers.target.task != Task.CLASSES
        errors = abs(answers.predicted - answers.truth) if is_ordered else ~answers.correct
        return Estimate(
            scorer,
            self.score(scorer),
            pooled,
            guess,
            moves,
            shares=np.bincount(groups, shares),
            errors=np.bincount(groups, weights * errors) if scorer.terms else moves,
            n_images=len(weights) / self.n_repeats * (weights**2).sum() / (shares**2).sum(),
            n_folds=self.folds.max() + 1,
            is_discrete=not answers.target.is_numeric,
        )


def _jackknife(
    scorer: Scorer, answers: Answers, groups: np.ndarray, weights: np.ndarray
) -> tuple[float, np.ndarray]:
    """The score of all the rows, and with each group left out."""
    if scorer.terms:
        sums = _sums(scorer.terms(answers), groups, weights)
        return float(scorer.function(sums.sum(0))), scorer.function(sums.sum(0) - sums)
    others = (np.flatnonzero(groups != group) for group in range(groups.max() + 1))
    scores = [scorer.score(answers.take(rows)) if len(rows) else np.nan for rows in others]
    return scorer.score(answers), np.array(scores)


def _sums(terms: np.ndarray, parts: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return csr_array((weights, (parts, np.arange(len(parts))))) @ terms


def _positions(numbers: np.ndarray) -> list[np.ndarray]:
    """Those of the 0s, of the 1s, and so on."""
    return np.split(np.argsort(numbers, kind="stable"), np.bincount(numbers).cumsum()[:-1])


def predictions_by_model(table: pd.DataFrame, target: Target) -> Iterator[tuple[str, Predictions]]:
    """Split a table of predictions by model, in order of appearance."""
    known = [name.removeprefix(PROBABILITY) for name in table if name.startswith(PROBABILITY)]
    target = target.on([*known, *table["label"].unique()])
    by_class = (
        table.reindex(columns=[prefix + name for name in target.names]).to_numpy(float)
        for prefix in (PROBABILITY, SCORE)
    )
    truth, predicted, no_classes = table["label"].to_numpy(), table["predicted"].to_numpy(), ()
    if not target.is_numeric:
        truth, codes = target.codes(truth), target.codes(predicted)
        others, no_classes = pd.factorize(predicted[codes < 0], use_na_sentinel=False)
        codes[codes < 0] = len(target.labels) + others
        predicted = codes
    answers = Answers(target, truth, predicted, *by_class)
    layout = [table[name].to_numpy() for name in ("fold", "repeat", "group")]
    models, names = pd.factorize(table["model"])
    for name, rows in zip(names, _positions(models), strict=True):
        found = Predictions.of(answers.take(rows), *(column[rows] for column in layout))
        yield name, replace(found, rows=rows, no_classes=tuple(no_classes))
