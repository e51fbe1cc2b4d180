"""Standardising the columns of a table."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import OneToOneFeatureMixin
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler
from sklearn.utils.validation import validate_data

from fadm.models.base import CHUNK_ROWS, FLOATS, TableTransformer, fitted_input


class Standardizer(OneToOneFeatureMixin, TableTransformer):
    """Give each column a mean of 0 and a variance of 1.

    A column that is constant in training, to within rounding, is 0 from then on: nothing was
    learnt about it, so a new value there must not sway a model.

    Attributes
    ----------
    mean_, factor_ : ndarray of shape (n_features,)
        The result is ``(X - mean_) * factor_``.

    Examples
    --------
    >>> import fadm
    >>> fadm.Standardizer().fit([[1, 5], [3, 5]]).transform([[4, 99]]).tolist()
    [[2.0, 0.0]]
    """

    unit_variance: ClassVar[bool] = True
    """Whether its columns have a variance of 1 on average. A subclass says if they do not."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Measure each column's mean and spread.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            One row a photo.
        y : None
            Ignored.

        Returns
        -------
        self
            Fitted.
        """
        X = validate_data(self, X, dtype=FLOATS)
        self.mean_ = X.mean(axis=0, dtype=float)
        chunks = (
            X[start : start + CHUNK_ROWS] - self.mean_ for start in range(0, len(X), CHUNK_ROWS)
        )
        spread = np.sqrt(sum(np.einsum("ij,ij->j", chunk, chunk) for chunk in chunks) / len(X))
        rounding = max(1e-11, 4 * float(np.finfo(X.dtype).eps)) * np.abs(self.mean_)
        self.factor_ = 1 / np.where(spread > np.maximum(rounding, 1e-30), spread, np.inf)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Centre and scale the columns.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            One row a photo.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
            In float32 if `X` is.
        """
        X = fitted_input(self, X)
        scaled = X - self.mean_.astype(X.dtype)
        scaled *= self.factor_.astype(X.dtype)
        return scaled


def is_scaler(step: object) -> bool:
    """Whether it is known to rescale each column, and to keep their order."""
    return isinstance(
        step, Standardizer | StandardScaler | MinMaxScaler | MaxAbsScaler | RobustScaler
    )


def gives_unit_variance(step: object) -> bool:
    if isinstance(step, StandardScaler):
        return step.with_std
    return isinstance(step, Standardizer) and step.unit_variance
