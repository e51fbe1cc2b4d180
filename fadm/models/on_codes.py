"""Labels of any type for XGBoost, whose classifiers take only the classes 0, 1, 2 and so on."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, is_classifier
from sklearn.utils.metaestimators import available_if

from fadm.models.parts import all_parts


def needs_codes(step: object, y: np.ndarray) -> bool:
    """Whether the step holds such a classifier, and `y` is not already in that form."""
    boosters = (part for part in all_parts(step, frozen=False) if _is_from_xgboost(part))
    return any(map(is_classifier, boosters)) and (
        y.dtype.kind not in "iu" or not np.array_equal(np.unique(y), np.arange(y.max() + 1))
    )


def _is_from_xgboost(part: object) -> bool:
    modules = (kind.__module__ for kind in type(part).__mro__)
    return isinstance(part, BaseEstimator) and any(name.startswith("xgboost.") for name in modules)


def _has(method: str) -> Any:
    return available_if(lambda self: hasattr(self.estimator, method))


class OnCodes(ClassifierMixin, BaseEstimator):
    """Fits a step, in place as a pipeline does, on each label's position in `classes_`."""

    def __init__(self, estimator: BaseEstimator) -> None:
        self.estimator = estimator

    def fit(self, X: Any, y: np.ndarray) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.estimator.fit(X, codes)
        return self

    @_has("predict")
    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self.estimator.predict(X)]

    @_has("predict_proba")
    def predict_proba(self, X: Any) -> np.ndarray:
        return self.estimator.predict_proba(X)

    @_has("transform")
    def transform(self, X: Any) -> Any:
        return self.estimator.transform(X)


def unwrapped(step: BaseEstimator) -> BaseEstimator:
    """The user's own step, to ask what it learnt."""
    return step.estimator if isinstance(step, OnCodes) else step
