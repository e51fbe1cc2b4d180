"""What the classifiers, regressors and transformers of feature tables share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    RegressorMixin,
    TransformerMixin,
)
from sklearn.utils import column_or_1d
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.extmath import softmax
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from fadm.datasets.labels import spelt_as
from fadm.models.calibration import (
    fit_mixing,
    fit_temperature,
    ordinal_terms,
    rare_class_terms,
    rarity,
)
from fadm.models.ridge import Loss, Targets, deal_folds
from fadm.support.errors import InputError

FLOATS = [np.float64, np.float32]
CHUNK_ROWS = 2048
PILE_SHARE, PILE_WIDTH = 0.1, 0.04
"""A floor or a ceiling: this share of the targets lies within this part of their range from it."""


def check_positive(name: str, value: object, keyword: str | None = None) -> None:
    is_keyword = isinstance(value, str) and value == keyword
    if not (is_keyword or (isinstance(value, Real) and 0 < float(value) < np.inf)):
        choice = f" or {keyword!r}" if keyword else ""
        raise InputError(f"{name} must be a positive number{choice}, not {value!r}.")


def check_groups(groups: ArrayLike | None, y: np.ndarray) -> None:
    if groups is not None and (shape := np.shape(groups)) != y.shape:
        raise InputError(f"Expected one group for each of {len(y)} rows: {shape}.")


def limits_of(y: np.ndarray) -> tuple[float, float]:
    """The floor and the ceiling at which the targets pile up, as percentages do, or infinities.

    >>> limits_of(np.r_[np.zeros(5), np.arange(30.0)])
    (0.0, inf)
    """
    near = PILE_WIDTH * np.ptp(y)
    floor = y.min() if np.mean(y <= y.min() + near) >= PILE_SHARE else -np.inf
    ceiling = y.max() if np.mean(y >= y.max() - near) >= PILE_SHARE else np.inf
    return float(floor), float(ceiling)


def in_chunks(function: Callable[[np.ndarray], np.ndarray], X: np.ndarray) -> np.ndarray:
    """Apply a row-wise function to a few rows at a time, to bound its temporary arrays."""
    first = function(X[:CHUNK_ROWS])
    if len(X) <= CHUNK_ROWS:
        return first
    result = np.empty((len(X), *first.shape[1:]), first.dtype)
    result[:CHUNK_ROWS] = first
    for start in range(CHUNK_ROWS, len(X), CHUNK_ROWS):
        result[start : start + CHUNK_ROWS] = function(X[start : start + CHUNK_ROWS])
    return result


def fitted_input(estimator: BaseEstimator, X: Any) -> np.ndarray:
    check_is_fitted(estimator)
    return validate_data(estimator, X, dtype=FLOATS, reset=False)


class GroupedFit(BaseEstimator):
    """An estimator that tunes itself on groups held out of its training rows."""

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    @abstractmethod
    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Choose any settings that are left to it, and fit.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            One row a photo.
        y : array-like of shape (n_samples,)
            The labels or, for a regressor, the numbers.
        groups : array-like of shape (n_samples,), optional
            Rows that share a value are held out together when tuning. Without it, copies of a
            photo make the model overfit, and its probabilities overconfident.

        Returns
        -------
        self
            Fitted.
        """


class Classifier(ClassifierMixin, GroupedFit, ABC):
    """What all of our classifiers share."""

    @abstractmethod
    def predict_proba(self, X: Any) -> np.ndarray: ...

    def _encode(self, y: Any, groups: ArrayLike | None) -> np.ndarray:
        """Each row's position in `classes_`."""
        check_classification_targets(y)
        check_groups(groups, y := column_or_1d(y))
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("The labels hold only one class. A classifier needs two or more.")
        return codes

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class of each row.

        Parameters
        ----------
        X : array-like
            Of the kind that it was fitted on.

        Returns
        -------
        ndarray of shape (n_samples,)
            One of ``classes_`` each.
        """
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: np.ndarray | None = None) -> float:
        """The accuracy.

        Parameters
        ----------
        X : array-like
            As for ``predict``.
        y : array-like of shape (n_samples,)
            A label may differ from its class in case, spacing or underscores.
        sample_weight : array-like of shape (n_samples,), optional
            Each row's weight.

        Returns
        -------
        float
            From 0 to 1.
        """
        check_is_fitted(self, "classes_")
        spelt = spelt_as(column_or_1d(y), self.classes_)
        return float(np.average(self.predict(X) == spelt, weights=sample_weight))


class OutputClassifier(Classifier):
    """A classifier with one output a class, and a softmax temperature for its probabilities."""

    class_weight: Any
    ordinal: bool = False
    temperature_: float

    @abstractmethod
    def _outputs(self, X: np.ndarray) -> np.ndarray: ...

    def _targets(
        self, X: Any, y: Any, groups: Any, n_folds: int, random: np.random.RandomState
    ) -> tuple[np.ndarray, Targets]:
        X, y = validate_data(self, X, y, dtype=FLOATS)
        codes, weights = self._encode(y, groups), None
        if self.class_weight is not None:
            weights = compute_class_weight(self.class_weight, classes=self.classes_, y=y)[codes]
        elif (rarities := rarity(codes)).max() > 1:
            weights = np.sqrt(rarities)[codes]  # All of it would cost the large classes accuracy.
        if weights is not None:
            weights = (weights / weights.mean()).astype(np.float32)
        one_hot = np.eye(len(self.classes_), dtype=np.float32)[codes]
        return X, Targets(codes, one_hot, weights, deal_folds(codes, groups, n_folds, random))

    def _loss(self, held_out: np.ndarray, targets: Targets) -> float:
        if not self.ordinal:
            return fit_temperature(held_out, targets.y, targets.weights)[1]
        errors = (held_out - targets.mean - targets.values).cumsum(axis=1)
        return float(np.nansum(np.square(targets.weigh(errors))))  # The ranked probability score.

    def _finish(self, held_out: np.ndarray, targets: Targets) -> None:
        if self.class_weight is None:  # This takes back the favour that rare classes were shown.
            self._calibrate(held_out, targets.y, None, rare_class_terms(targets.y))
        else:
            self._calibrate(held_out, targets.y, targets.weights, [])

    def _calibrate(
        self,
        held_out: np.ndarray,
        codes: np.ndarray,
        weights: np.ndarray | None,
        terms: list[np.ndarray],
    ) -> None:
        terms = terms + ordinal_terms(len(self.classes_)) if self.ordinal else terms
        self.mixing_ = fit_mixing(held_out, codes, weights, terms) if terms else None
        self.temperature_ = fit_temperature(self._mixed(held_out), codes, weights)[0]

    def _mixed(self, outputs: np.ndarray) -> np.ndarray:
        mixing = vars(self).get("mixing_")  # Files before format 4 have none.
        return outputs @ mixing[0] + mixing[1] if mixing else outputs

    def _scores(self, X: np.ndarray) -> np.ndarray:
        return self._mixed(self._outputs(X))

    def outputs(self, X: Any) -> np.ndarray:
        """A score for each class, of shape (n_samples, n_classes)."""
        # In float64, so that a row's answer does not depend on the rows beside it.
        return in_chunks(lambda rows: self._scores(rows.astype(float)), fitted_input(self, X))

    def decision_function(self, X: Any) -> np.ndarray:
        """The outputs, before calibration.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            One row a sample.

        Returns
        -------
        ndarray of shape (n_samples, n_classes) or (n_samples,)
            For two classes, the second's lead over the first.
        """
        outputs = self.outputs(X)
        return outputs[:, 1] - outputs[:, 0] if len(self.classes_) == 2 else outputs

    def predict_proba(self, X: Any) -> np.ndarray:
        """Probabilities, calibrated on groups held out of the training rows.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            One row a sample.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            In the order of ``classes_``.
        """
        return softmax(self.outputs(X) / self.temperature_)


class OutputRegressor(RegressorMixin, GroupedFit, ABC):
    """A regressor with one output, which is kept within any floor and ceiling of the targets."""

    @abstractmethod
    def _outputs(self, X: np.ndarray) -> np.ndarray: ...

    def _targets(
        self, X: Any, y: Any, groups: Any, n_folds: int, random: np.random.RandomState
    ) -> tuple[np.ndarray, Targets]:
        X, y = validate_data(self, X, y, dtype=FLOATS, y_numeric=True, ensure_min_samples=2)
        check_groups(groups, y := y.astype(float))
        folds = deal_folds(np.zeros(len(y), int), groups, n_folds, random)
        return X, Targets(y, y[:, None], None, folds)

    def _loss(self, held_out: np.ndarray, targets: Targets) -> float:
        return float(np.nansum(np.square(held_out[:, 0].clip(*limits_of(targets.y)) - targets.y)))

    def _finish(self, held_out: np.ndarray, targets: Targets) -> None:
        self.limits_ = limits_of(targets.y)

    def predict(self, X: Any) -> np.ndarray:
        """The number for each row.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            One row a sample.

        Returns
        -------
        ndarray of shape (n_samples,)
            Within ``limits_``.
        """
        outputs = in_chunks(lambda rows: self._outputs(rows.astype(float)), fitted_input(self, X))
        return outputs[:, 0].clip(*self.limits_)


class RidgeHead(GroupedFit, ABC):
    """An estimator whose output weights are a ridge regression, for classes or for numbers."""

    _targets: Callable[..., tuple[np.ndarray, Targets]]
    _loss: Loss
    _finish: Callable[[np.ndarray, Targets], None]

    @abstractmethod
    def _fit_outputs(self, X: Any, y: Any, groups: Any) -> tuple[np.ndarray, Targets]:
        """Fit, and return `Solution.held_out` and the targets."""

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        self._finish(*self._fit_outputs(X, y, groups))
        return self


class TableTransformer(TransformerMixin, BaseEstimator):
    """A transformer that keeps float32 as float32."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class Reducer(ClassNamePrefixFeaturesOutMixin, TableTransformer, ABC):
    """A transformer to `n_components_` new columns."""

    n_components_: int

    @abstractmethod
    def _encode(self, X: np.ndarray) -> np.ndarray: ...

    def transform(self, X: Any) -> np.ndarray:
        """Reduce each row.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            One row a sample.

        Returns
        -------
        ndarray of shape (n_samples, n_components)
            In the type of the input.
        """
        X = fitted_input(self, X)
        return in_chunks(self._encode, X).astype(X.dtype, copy=False)

    @property
    def _n_features_out(self) -> int:
        return self.n_components_
