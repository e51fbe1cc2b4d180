"""Classifiers that choose their own settings, on groups held out of their training rows."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from itertools import product
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state
from sklearn.utils.extmath import softmax
from sklearn.utils.validation import validate_data

from fadm.datasets.target import Target, Task
from fadm.grouping.folds import Fold, grouped_folds
from fadm.models.base import OutputClassifier
from fadm.models.calibration import fit_temperature
from fadm.models.scorers import Answers, Scoring, as_scorer
from fadm.support.seeds import RandomState

INNER_FOLDS = 3
MOST_TUNING_ROWS = 3000
Setting = dict[str, float]


class TunedClassifier(OutputClassifier):
    """Tries `grid` for each parameter that is "auto". The first of equally good settings wins."""

    grid: ClassVar[dict[str, Sequence[float]]]
    scoring: Scoring = None
    random_state: RandomState

    @abstractmethod
    def _check_params(self) -> None: ...

    @abstractmethod
    def _try(
        self, X: np.ndarray, codes: np.ndarray, held: np.ndarray, settings: list[Setting]
    ) -> Iterator[np.ndarray]:
        """For `_choose`: each setting's outputs for `held`, with a column for each code."""

    @abstractmethod
    def _fit(self, X: np.ndarray, codes: np.ndarray) -> None:
        """Fit with `best_params_`."""

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        self._check_params()
        table, y = validate_data(self, X, y, dtype=float)
        codes = self._encode(y, groups)
        given = {name: vars(self)[name] for name in self.grid}
        values = (self.grid[name] if value == "auto" else [value] for name, value in given.items())
        settings = [dict(zip(given, setting, strict=True)) for setting in product(*values)]
        best, self.temperature_, self.mixing_ = 0, 1.0, None
        if folds := self._folds(codes, groups):
            best = self._choose(table, codes, folds, settings)
        self.best_params_ = settings[best]
        self._fit(table, codes)
        return self

    def _choose(
        self, X: np.ndarray, codes: np.ndarray, folds: list[Fold], settings: list[Setting]
    ) -> int:
        """The setting with the best mean score over the folds, which is calibrated too."""
        held_out = np.full((len(settings), len(X), len(self.classes_)), np.nan)
        for train, held in folds:
            seen, inner = np.unique(codes[train], return_inverse=True)
            outputs = np.array(list(self._try(X[train], inner, X[held], settings)))
            held_out[:, held] = outputs.min() - 1e-9
            held_out[:, held[:, None], seen] = outputs
        scores = [self._mean_score(outputs, codes, folds) for outputs in held_out]
        best = int(np.nan_to_num(scores, nan=-np.inf).round(12).argmax())
        self._calibrate(held_out[best], codes, None, [])
        return best

    def _mean_score(self, outputs: np.ndarray, codes: np.ndarray, folds: list[Fold]) -> float:
        target = Target(Task.GRADES if self.ordinal else Task.CLASSES, labels=tuple(self.classes_))
        scorer, unknown = as_scorer(self.scoring, target.task), np.full(outputs.shape, np.nan)
        probabilities = unknown  # A scorer with terms needs the answers alone.
        if not scorer.terms:
            probabilities = softmax(outputs / fit_temperature(outputs, codes)[0])
        answers = Answers(target, codes, outputs.argmax(axis=1), probabilities, unknown)
        return scorer.sign * pd.Series(scorer.score(answers.take(held)) for _, held in folds).mean()

    def _folds(self, codes: np.ndarray, groups: ArrayLike | None) -> list[Fold]:
        members = np.arange(len(codes)) if groups is None else pd.factorize(np.asarray(groups))[0]
        folds = grouped_folds(codes, members, INNER_FOLDS, self.random_state)
        if len(codes) > MOST_TUNING_ROWS:
            order = check_random_state(self.random_state).permutation(len(codes))
            kept = np.sort(order[:MOST_TUNING_ROWS])
            folds = [(np.intersect1d(a, kept), np.intersect1d(b, kept)) for a, b in folds]
        return [(train, held) for train, held in folds if len(held) and len(set(codes[train])) > 1]

    def _weights_by_code(self, weights: dict | str | None) -> dict | str | None:
        if not isinstance(weights, dict):
            return weights
        return {code: weights.get(name, 1) for code, name in enumerate(self.classes_)}
