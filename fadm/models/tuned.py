"""Classifiers that choose their own settings, on groups held out of their training rows."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from itertools import product
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from fadm.grouping.folds import Fold, grouped_folds
from fadm.models.base import OutputClassifier
from fadm.models.ridge import calibrate
from fadm.support.seeds import RandomState

INNER_FOLDS = 3
MOST_TUNING_ROWS = 3000
Setting = dict[str, float]


class TunedClassifier(OutputClassifier):
    """Tries `grid` for each parameter that is "auto". The first of equally good settings wins."""

    grid: ClassVar[dict[str, Sequence[float]]]
    random_state: RandomState

    @abstractmethod
    def _check_params(self) -> None: ...

    def _try(
        self, X: np.ndarray, codes: np.ndarray, held: np.ndarray, settings: list[Setting]
    ) -> Iterator[np.ndarray]:
        """For `_choose`: each setting's outputs for `held`, with a column for each code."""
        raise NotImplementedError

    @abstractmethod
    def _fit(self, X: np.ndarray, codes: np.ndarray) -> None:
        """Fit with `best_params_`."""

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Choose the settings, and fit.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            One row a sample.
        y : array-like of shape (n_samples,)
            The labels.
        groups : array-like of shape (n_samples,), optional
            Rows that share one are held out together.

        Returns
        -------
        self
            The fitted classifier.
        """
        self._check_params()
        table, codes = self._learn_classes(X, y, groups)
        table = table.astype(float)
        given = {name: vars(self)[name] for name in self.grid}
        values = (self.grid[name] if value == "auto" else [value] for name, value in given.items())
        settings = [dict(zip(given, setting, strict=True)) for setting in product(*values)]
        best, self.temperature_ = 0, 1.0
        if folds := self._folds(codes, groups):
            best = self._choose(table, codes, folds, settings)
        self.best_params_ = settings[best]
        self._fit(table, codes)
        return self

    def _choose(
        self, X: np.ndarray, codes: np.ndarray, folds: list[Fold], settings: list[Setting]
    ) -> int:
        """The most accurate setting, for which the temperature is set too."""
        tried, truths = [], [codes[held] for _, held in folds]
        for train, held in folds:
            seen, inner = np.unique(codes[train], return_inverse=True)
            outputs = np.array(list(self._try(X[train], inner, X[held], settings)))
            shape = (len(settings), len(held), len(self.classes_))
            tried.append(np.full(shape, outputs.min() - 1e-9))
            tried[-1][..., seen] = outputs
        right = [(out.argmax(2) == t).mean(1) for out, t in zip(tried, truths, strict=True)]
        best = int(np.mean(right, axis=0).round(12).argmax())
        held_out = np.concatenate([outputs[best] for outputs in tried])
        self.temperature_ = calibrate(held_out, np.concatenate(truths), None)[1]
        return best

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
