"""Telling when a picture is not even of the kind that a model was trained on."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from fadm.features.plus import FAMILY_WIDTH
from fadm.heads.collection_kernel import even_contrast, scenes_in_turn
from fadm.models.base import FLOATS, fitted_input, in_chunks
from fadm.models.ridge import Ridge
from fadm.support.errors import InputError

MOST_REFERENCES = 400
RIDGE = 30
"""A direction in which the references' squares sum to less than this is mostly unexplained."""
FOLDS, USUAL = 5, 0.97
"""The limit is that quantile of held-out residuals. Fewer references make it a little wide."""
LIMITS = (3.05, 5.3)
"""Another lab's leaves mostly stay under the first. Past the second, even a few photos say no."""
STEEPNESS = 4
"""The residual varies far less than the distance between gists. This power gives them one scale."""


class TextureNovelty(BaseEstimator):
    """Measure how much of a picture's texture the training photos cannot account for.

    A cat or a brick wall can have the colours of a diseased leaf, but not its texture. `train` fits
    one of these on `SceneFeatures`, beside a `NoveltyDetector`. The measure is what is left of a
    row after a ridge regression on up to 400 training rows.

    Parameters
    ----------
    trim : bool, default=False
        Whether to drop the training rows that are themselves past the limit. Photos that nobody
        has labelled may include some that show no leaf.

    Attributes
    ----------
    references_ : ndarray of shape (n_references, 690)
        The rows kept.
    limit_ : float
        The residual past which a row is unfamiliar.

    Examples
    --------
    >>> import numpy as np
    >>> import fadm
    >>> leaves = [fadm.draw_leaf("brown_spot", seed, "field").image for seed in range(21)]
    >>> rows = fadm.SceneFeatures().transform([*leaves, np.zeros((64, 64, 3), np.uint8)])
    >>> (fadm.TextureNovelty().fit(rows[:20]).novelty(rows[20:]) > 1).tolist()
    [False, True]
    """

    __metadata_request__fit = {"groups": True}  # noqa: RUF012

    def __init__(self, trim: bool = False) -> None:
        self.trim = trim

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Keep the rows, and set the limit.

        Parameters
        ----------
        X : array-like of shape (n_samples, 690)
            The columns of `SceneFeatures`.
        y : None
            Ignored.
        groups : array-like of shape (n_samples,), optional
            A row is not measured against its own group. By default each row is its own.

        Returns
        -------
        self
            Fitted.
        """
        X = validate_data(self, X, dtype=FLOATS)
        if X.shape[1] != FAMILY_WIDTH:
            raise InputError(f"Expected the {FAMILY_WIDTH} scene columns, not {X.shape[1]}.")
        scenes = np.arange(len(X)) if groups is None else pd.factorize(np.asarray(groups))[0]
        kept = scenes_in_turn(scenes)[:MOST_REFERENCES]
        self.references_ = X[kept].astype(np.float16)
        rows, folds = even_contrast(self.references_.astype(float)), scenes[kept] % FOLDS
        usual = np.full(len(rows), np.inf)
        for fold in np.unique(folds):
            if (rest := folds != fold).any():
                usual[~rest] = _Span(rows[rest]).residuals(rows[~rest])
        limit = np.quantile(usual, USUAL, method="higher")
        self.limit_ = float(np.clip(limit, *LIMITS))
        if self.trim and np.median(usual) <= self.limit_:
            self.references_ = self.references_[usual <= self.limit_]
        return self

    def novelty(self, X: Any) -> np.ndarray:
        """Measure new rows.

        Parameters
        ----------
        X : array-like of shape (n_samples, 690)
            The columns of `SceneFeatures`.

        Returns
        -------
        ndarray of shape (n_samples,)
            Above 1, the row is unfamiliar.
        """
        span = _Span(even_contrast(self.references_.astype(float)))
        residuals = in_chunks(
            lambda rows: span.residuals(even_contrast(rows.astype(float))), fitted_input(self, X)
        )
        return (residuals / self.limit_) ** STEEPNESS


class _Span:
    """The directions in which some rows vary."""

    def __init__(self, rows: np.ndarray) -> None:
        self._mean = rows.mean(axis=0)
        centred = rows - self._mean
        self._basis = Ridge(centred @ centred.T, RIDGE).whiten(centred.T).T

    def residuals(self, rows: np.ndarray) -> np.ndarray:
        centred = rows - self._mean
        explained = np.square(centred @ self._basis.T).sum(axis=1)
        return np.sqrt(np.maximum(np.square(centred).sum(axis=1) - explained, 0))
