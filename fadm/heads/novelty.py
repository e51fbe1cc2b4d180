"""Telling when a photo is unlike all that a model was trained on."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from fadm.models.base import FLOATS, fitted_input, in_chunks
from fadm.support.errors import check_whole

MARGIN = 1.05
"""A small set's largest distances are a noisy guide to those of new photos."""
FOREIGN_RANK = 0.72
"""A batch of one class from the model's own source stays below it: see benchmarks/sources.py."""
STANDARD_ERRORS = 2.5


def is_another_source(novelty: np.ndarray, rank: np.ndarray, n_references: float = np.inf) -> bool:
    """Whether a batch lies further from the training photos than their own source would.

    Ranks within a source are uniform, so their mean over n photos varies by 1 / sqrt(12 n). Against
    only m references it was measured to vary by 1 / sqrt(4 m), however large the batch.
    """
    far = max(FOREIGN_RANK, 0.5 + STANDARD_ERRORS / np.sqrt(min(12 * len(rank), 4 * n_references)))
    return bool(np.mean(novelty > 1) > 0.5 or rank.mean() > far)


class NoveltyDetector(BaseEstimator):
    """Measure each row's distance to the nearest training row, against what is usual.

    `train` fits one on `GistFeatures`, for the ``unfamiliar`` flag of `diagnose`.

    Parameters
    ----------
    false_alarms : float, default=0.03
        The limit is 5% above the distance that this fraction of training rows exceeds, each
        measured against the rows of other groups only.
    max_references : int, default=2000
        The training rows kept. A larger set is thinned evenly.

    Attributes
    ----------
    references_ : ndarray of shape (n_references, n_features)
        The rows kept.
    limit_ : float
        The distance past which a row is unfamiliar.

    Examples
    --------
    The rows lie 1 apart, so the limit is 1.05:

    >>> import fadm
    >>> detector = fadm.NoveltyDetector().fit([[0], [1], [2]])
    >>> detector.novelty([[1], [4.1]]).round(2).tolist()
    [0.0, 2.0]
    """

    __metadata_request__fit = {"groups": True}  # noqa: RUF012

    def __init__(self, false_alarms: float = 0.03, max_references: int = 2000) -> None:
        self.false_alarms = false_alarms
        self.max_references = max_references

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        """Keep the rows, and set the limit.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            One row a photo.
        y : None
            Ignored.
        groups : array-like of shape (n_samples,), optional
            A row is not measured against its own group. By default each row is its own.

        Returns
        -------
        self
            Fitted.
        """
        check_whole("max_references", self.max_references, 1)
        X = validate_data(self, X, dtype=FLOATS, ensure_min_samples=2)
        kept = np.linspace(0, len(X) - 1, min(len(X), self.max_references)).astype(int)
        self.references_ = X[kept].astype(np.float16)
        shared = groups is not None and len(set(np.asarray(groups)[kept])) > 1
        codes = np.unique(groups, return_inverse=True)[1] if shared else np.arange(len(X))

        def nearest_of_other_group(rows: np.ndarray) -> np.ndarray:
            return self._nearest(X[rows], codes[rows, None] == codes[kept])

        usual = in_chunks(nearest_of_other_group, np.arange(len(X)))
        limit = np.quantile(usual, 1 - self.false_alarms, method="higher")
        self.limit_ = max(MARGIN * float(limit), 1e-2)
        self.own_ = (usual / self.limit_).astype(np.float32)
        return self

    def rank(self, novelty: np.ndarray) -> np.ndarray:
        """The fraction of the training rows that are less novel, each against other groups."""
        return np.interp(novelty, np.sort(self.own_), np.linspace(0, 1, len(self.own_)))

    def novelty(self, X: Any) -> np.ndarray:
        """Measure new rows.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            One row a photo.

        Returns
        -------
        ndarray of shape (n_samples,)
            The distance as a multiple of the limit: above 1, the row is unfamiliar.
        """
        X = fitted_input(self, X)
        return in_chunks(self._nearest, X) / self.limit_

    def _nearest(self, X: np.ndarray, mates: np.ndarray | None = None) -> np.ndarray:
        X, references = X.astype(float), self.references_.astype(float)
        squares = -2 * X @ references.T
        squares += np.einsum("ij,ij->i", references, references)
        if mates is not None:
            squares[mates] = np.inf
        return np.sqrt(np.maximum(squares.min(axis=1) + np.einsum("ij,ij->i", X, X), 0))
