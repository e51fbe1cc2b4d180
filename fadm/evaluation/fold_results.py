"""What a fitted model did on one split."""

from dataclasses import dataclass
from time import perf_counter
from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.pipeline import Pipeline

from fadm.engine.stage import is_ours
from fadm.evaluation.candidates import Candidate, Inputs
from fadm.evaluation.splits import Split
from fadm.models.kernel_elm import KernelELMClassifier
from fadm.models.parts import (
    class_decisions,
    has_probabilities,
    learnt,
    live_steps,
    predict_with_probabilities,
    settings_of,
)
from fadm.models.scaling import is_scaler
from fadm.networks.classifier import NetworkClassifier


class FittedFold(NamedTuple):
    """A fold's model. In a tuned row, the candidate is the one that was chosen there."""

    candidate: Candidate
    model: Pipeline

    def predict(self, X: Inputs) -> np.ndarray:
        return np.ravel(self.model.predict(X)).astype(str)


@dataclass(frozen=True)
class FoldResult:
    """The arrays have a row for each test sample, and a column for each of the data's classes."""

    predicted: np.ndarray
    """As text. It need not be one of the classes."""
    probabilities: np.ndarray
    """NaN for a model without them."""
    scores: np.ndarray
    """The decision function of a model without probabilities, and otherwise NaN."""
    valid_accuracy: float
    tuned: dict[str, object]
    n_features: int | None
    n_parameters: int | None
    selected: np.ndarray | None
    history: list[dict[str, float]]
    fit_seconds: float
    predict_seconds: float
    n_train: int
    train_accuracy: float = np.nan
    """Measured only for a learning curve."""
    fitted: FittedFold | None = None
    """Kept only for a study that tests the models again."""


@dataclass(frozen=True)
class CandidateResult:
    """A candidate, and its result on each split."""

    candidate: Candidate
    folds: list[FoldResult]
    milliseconds: float = 0.0
    """What its features cost a photo."""

    @property
    def name(self) -> str:
        return self.candidate.name

    def fitted_folds(self) -> list[FittedFold]:
        return [fold.fitted for fold in self.folds if fold.fitted]


def score_fold(
    model: Pipeline, X: Inputs, labels: np.ndarray, split: Split, fit_seconds: float
) -> FoldResult:
    began, tested, classes = perf_counter(), X.take(split.test, axis=0), np.unique(labels)
    *transformers, classifier = (step for _, step in live_steps(model))
    own = learnt(classifier, "classes_")
    own = np.unique(labels[split.train]) if own is None else np.asarray(own).astype(str)
    probabilities = np.full((len(split.test), len(classes)), np.nan, np.float32)
    scores = np.full(probabilities.shape, np.nan)
    if has_probabilities(model):
        predicted, by_own_class = predict_with_probabilities(model, tested)
        probabilities[:] = _by_class(by_own_class, own, classes, 0)
    else:
        predicted = model.predict(tested)
        if (decisions := class_decisions(model, tested)) is not None:
            scores = _by_class(decisions, own, classes, float(np.finfo(np.float32).min))
    predict_seconds = perf_counter() - began
    return FoldResult(
        predicted=np.ravel(predicted).astype(str),
        probabilities=probabilities,
        scores=scores,
        valid_accuracy=accuracy(model, X, labels, split.valid),
        tuned=_tuned(classifier),
        n_features=learnt(classifier, "n_features_in_"),
        n_parameters=_count_parameters(classifier),
        selected=_selected(transformers, X),
        history=classifier.history_ if isinstance(classifier, NetworkClassifier) else [],
        fit_seconds=fit_seconds,
        predict_seconds=predict_seconds,
        n_train=len(split.train),
    )


def accuracy(model: Pipeline, X: Inputs, labels: np.ndarray, rows: np.ndarray) -> float:
    if not len(rows):
        return np.nan
    return float(np.mean(np.ravel(model.predict(X.take(rows, axis=0))).astype(str) == labels[rows]))


def _by_class(
    values: np.ndarray, own: np.ndarray, classes: np.ndarray, absent: float
) -> np.ndarray:
    """From a column for each of the model's `own` classes to one for each of the data's."""
    table = np.full((len(values), len(classes)), absent, float)
    known = np.isin(own, classes)
    table[:, classes.searchsorted(own[known])] = np.asarray(values)[:, known]
    return table


def _tuned(classifier: BaseEstimator) -> dict[str, object]:
    """The settings that it chose for itself."""
    chosen = learnt(classifier, "best_params_") or {}
    if not is_ours(classifier):
        return chosen
    chosen, settings = chosen or {"alpha": learnt(classifier, "alpha_")}, settings_of(classifier)
    return {name: value for name, value in chosen.items() if value and settings.get(name) == "auto"}


def _count_parameters(classifier: BaseEstimator) -> int | None:
    if isinstance(classifier, NetworkClassifier):
        return int(classifier.n_parameters_)
    if isinstance(classifier, KernelELMClassifier):
        return classifier.count_parameters()
    weights = [learnt(classifier, name) for name in ("coef_", "dual_coef_", "intercept_")]
    return sum(array.size for array in weights if isinstance(array, np.ndarray)) or None


def _selected(transformers: list[BaseEstimator], X: Inputs) -> np.ndarray | None:
    """The input columns that a selector kept, if only scalers come before it."""
    for step in transformers:
        if isinstance(step, SelectorMixin):
            support = step.get_support()
            return support if support.shape == X.shape[1:] else None
        if not is_scaler(step):
            break
    return None
