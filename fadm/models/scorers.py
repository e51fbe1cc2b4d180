"""The one score that ranks, tunes and is tested: a function of true and predicted values."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.metrics import get_scorer, get_scorer_names
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from fadm.datasets.target import Target, Task
from fadm.models import metrics
from fadm.models.parts import class_decisions, has_probabilities, predict_with_probabilities
from fadm.support.errors import InputError

Scoring: TypeAlias = str | Callable[..., float] | None
"""A name, or a scikit-learn scorer. None is the task's default."""
_FRACTION, _CORRELATION = (0.0, 1.0), (-1.0, 1.0)
_ERROR, _UP_TO_ONE, _ANY = (0.0, np.inf), (-np.inf, 1.0), (-np.inf, np.inf)


class Answers(NamedTuple):
    """True and predicted values: floats, or else positions among the target's labels.

    The arrays by class have a column for each label, and are NaN where a model gives none.
    """

    target: Target
    truth: np.ndarray
    predicted: np.ndarray
    """A position past the last label is an answer that is no class."""
    probabilities: np.ndarray
    decisions: np.ndarray
    """The decision function of a model without probabilities."""

    @classmethod
    def of(
        cls, model: BaseEstimator, X: Any, y: np.ndarray, target: Target, by_class: bool = True
    ) -> Self:
        """A fitted model's answers for X, where `y` is as the target encodes it."""
        probabilities, decisions = np.full((2, len(y), len(target.labels)), np.nan)
        if target.is_numeric:
            return cls(target, y, target.decode(model.predict(X)), probabilities, decisions)
        if by_class and has_probabilities(model):
            predicted, by_own_class = predict_with_probabilities(model, X)
            probabilities = _by_label(by_own_class, model, target, 0)
        else:
            predicted = model.predict(X)
            if by_class and (own := class_decisions(model, X)) is not None:
                decisions = _by_label(own, model, target, float(np.finfo(np.float32).min))
        return cls(target, _codes(y, target), _codes(predicted, target), probabilities, decisions)

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(parts[0].target, *map(np.concatenate, zip(*(p[1:] for p in parts), strict=True)))

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.target, *(array[rows] for array in self[1:]))

    @property
    def correct(self) -> np.ndarray:
        return self.truth == self.predicted

    @property
    def confidence(self) -> np.ndarray:
        """The probability of each answer."""
        padded = np.column_stack([self.probabilities, np.full(len(self.truth), np.nan)])
        return padded[np.arange(len(padded)), np.minimum(self.predicted, padded.shape[1] - 1)]

    @property
    def evidence(self) -> np.ndarray:
        """What ranks the rows for each class, as an ROC curve needs."""
        return np.where(np.isnan(self.decisions), self.probabilities, self.decisions)

    def guessed(self) -> Self:
        """The answers of always guessing: the mean, or the commonest class."""
        if self.target.is_numeric:
            return self._replace(predicted=np.full(len(self.truth), self.truth.mean()))
        shares = np.bincount(self.truth, minlength=len(self.target.labels)) / len(self.truth)
        return self._replace(
            predicted=np.full(len(self.truth), shares.argmax()),
            probabilities=np.tile(shares, (len(self.truth), 1)),
            decisions=np.full(self.decisions.shape, np.nan),
        )


def _codes(y: np.ndarray, target: Target) -> np.ndarray:
    codes = target.codes(target.decode(y) if target.task == Task.GRADES else np.ravel(y))
    return np.where(codes < 0, len(target.labels), codes)


def _by_label(values: Any, model: BaseEstimator, target: Target, absent: float) -> np.ndarray:
    """From a column for each class that the model learnt to one for each label."""
    table = np.full((len(values), len(target.labels) + 1), absent, float)
    own = getattr(model, "classes_", np.sort(target.classes))
    table[:, _codes(own, target)] = values
    return table[:, :-1]


@dataclass(frozen=True)
class Scorer:
    """A score and its direction. It is a scikit-learn scorer too, in which greater is better.

    Attributes
    ----------
    name : str
        As the user gave it.
    title : str
        For sentences and axes.
    function : callable
        Of the sums of `terms` or, without those, of `Answers`.
    terms : callable or None
        Each row's terms. With them, leaving out a group costs only a subtraction.
    bounds : (float, float)
        The least and the greatest value that it can have.
    is_row_mean : bool
        Whether it is a mean over the rows, which any fold can give, whatever classes it holds.
    needs_many_rows : bool
        Whether one fold's few rows would bias it, so that the folds are always pooled.
    """

    name: str
    title: str
    function: Callable[..., Any]
    terms: Callable[[Any], np.ndarray] | None = None
    bounds: tuple[float, float] = _FRACTION
    greater_is_better: bool = True
    is_row_mean: bool = False
    task: Task = Task.CLASSES
    needs_many_rows: bool = False

    @property
    def sign(self) -> int:
        return 1 if self.greater_is_better else -1

    @property
    def is_fraction(self) -> bool:
        """Whether it can be shown in percent."""
        return self.bounds == _FRACTION

    def score(self, answers: Answers) -> float:
        """NaN where it is undefined, as the log loss is for a fold that lacks a class."""
        if self.terms:
            return float(self.function(self.terms(answers).sum(axis=0)))
        try:
            return float(self.function(answers))
        except InputError:
            return np.nan

    def check(self, target: Target, model: BaseEstimator) -> None:
        """Refuse a score that even right answers of this model's kind would not give."""
        if self.terms:
            return
        size = len(target.labels)
        truth = np.arange(1.0, 5) if target.is_numeric else np.tile(np.arange(size), 2)
        sure = np.equal.outer(truth, np.arange(size)).astype(float)
        probabilities = sure if has_probabilities(model) else sure * np.nan
        decisions = sure if hasattr(model, "decision_function") else sure * np.nan
        if np.isnan(self.function(Answers(target, truth, truth, probabilities, decisions))):
            raise InputError(f"The score {self.name} needs probabilities, and it gives none.")

    def __call__(self, estimator: BaseEstimator, X: Any, y: Any) -> float:
        y, target = np.asarray(y), Target(self.task)
        if not target.is_numeric:
            known = np.union1d(y, getattr(estimator, "classes_", y))
            labels = range(int(known.max()) + 1) if self.task == Task.GRADES else known.tolist()
            target = replace(target, labels=tuple(labels))
        return self.sign * self.score(Answers.of(estimator, X, y, target, not self.terms))


def _by_name(*scorers: Scorer) -> dict[str, Scorer]:
    return {scorer.name: scorer for scorer in scorers}


def _row_mean(name: str, title: str, terms: Callable, **others: Any) -> Scorer:
    return Scorer(name, title, metrics.mean, terms, is_row_mean=True, **others)


_COUNTS, _MOMENTS = metrics.class_counts, metrics.moments
_LOSS: dict[str, Any] = {"bounds": _ERROR, "greater_is_better": False}
_CLASSES = _by_name(
    _row_mean("accuracy", "accuracy", metrics.hits),
    Scorer("sensitivity", "macro sensitivity", metrics.macro_sensitivity, _COUNTS),
    Scorer("specificity", "macro specificity", metrics.macro_specificity, _COUNTS),
    Scorer("precision", "macro precision", metrics.macro_precision, _COUNTS),
    Scorer("f_measure", "macro F1", metrics.macro_f1, _COUNTS),
    Scorer("balanced_accuracy", "balanced accuracy", metrics.balanced_accuracy, _COUNTS),
    Scorer("kappa", "Cohen's kappa", metrics.kappa, _COUNTS, _CORRELATION),
    Scorer("mcc", "Matthews correlation", metrics.matthews, _COUNTS, _CORRELATION),
    Scorer("auc", "AUC", metrics.macro_auc),
    Scorer(
        "calibration_error",
        "calibration error",
        metrics.miscalibration,
        greater_is_better=False,
        needs_many_rows=True,
    ),
)
_MAE = _row_mean("mae", "mean absolute error", metrics.absolute_errors, **_LOSS)
_GRADES = _by_name(
    # On ranks, kappa with quadratic weights equals Lin's concordance.
    Scorer("weighted_kappa", "weighted kappa", metrics.concordance, _MOMENTS, _CORRELATION),
    _MAE,
    _row_mean("within_one", "share within one grade", metrics.near_misses),
)
_NUMBERS = _by_name(
    Scorer("r2", "R²", metrics.r_squared, _MOMENTS, _UP_TO_ONE),
    Scorer("rmse", "RMSE", metrics.root_mean, metrics.squared_errors, **_LOSS),
    _MAE,
    _row_mean("bias", "bias", metrics.errors, bounds=_ANY),
    Scorer("concordance", "concordance", metrics.concordance, _MOMENTS, _CORRELATION),
)
COLUMNS = {Task.CLASSES: _CLASSES, Task.GRADES: _CLASSES | _GRADES, Task.NUMBERS: _NUMBERS}
"""The scores in `results.csv`, by task."""
DEFAULT_SCORES = {Task.CLASSES: "accuracy", Task.GRADES: "weighted_kappa", Task.NUMBERS: "r2"}
_SAME_AS = {
    "f1_macro": "f_measure",
    "precision_macro": "precision",
    "recall_macro": "sensitivity",
    "matthews_corrcoef": "mcc",
}
"""scikit-learn's names for our own scores, whose intervals are quicker and finer."""
_BOUNDS_BY_PREFIX = {
    ("f1", "precision", "recall", "jaccard", "roc_auc", "average_precision", "top_k"): _FRACTION,
    ("neg_mean", "neg_median", "neg_root", "neg_max", "neg_log", "neg_brier"): (-np.inf, 0.0),
    ("r2", "d2", "explained_variance"): _UP_TO_ONE,
}


def as_scorer(scoring: Scoring, task: Task | str = Task.CLASSES) -> Scorer:
    """From a column of `results.csv`, a scikit-learn scorer or its name, or None."""
    task = Task(task)
    scoring = DEFAULT_SCORES[task] if scoring is None else scoring
    if isinstance(scoring, Scorer):
        return scoring
    if callable(scoring):
        name = getattr(scoring, "__name__", None) or " ".join(repr(scoring).split())
        return Scorer(name, "score", _Replayed(scoring, name), bounds=_ANY, task=task)
    if scoring == "bias":
        raise InputError("Neither a high nor a low bias is best. Rank by mae or rmse.")
    if isinstance(scoring, str) and (ours := COLUMNS[task].get(_SAME_AS.get(scoring, scoring))):
        return replace(ours, name=scoring, task=task)
    if not isinstance(scoring, str) or scoring not in get_scorer_names():
        raise InputError(
            f"Unknown score {scoring!r} for {task}. Choose one of {', '.join(COLUMNS[task])}, or "
            f"of scikit-learn's: {', '.join(get_scorer_names())}."
        )
    known = (bounds for starts, bounds in _BOUNDS_BY_PREFIX.items() if scoring.startswith(starts))
    replayed = _Replayed(get_scorer(scoring), scoring, is_named=True)
    is_mean = scoring.startswith(("neg_mean", "neg_root"))
    return Scorer(scoring, scoring, replayed, None, next(known, _ANY), True, is_mean, task)


@dataclass(frozen=True)
class _Replayed:
    """A scikit-learn scorer as a function of answers that are already known."""

    scorer: Callable[..., float]
    name: str
    is_named: bool = False

    def __call__(self, answers: Answers) -> float:
        target = answers.target
        classes = target.classes
        if self.is_named and classes.dtype.kind == "U":  # Such as "f1", which needs a class 1.
            classes = np.arange(len(classes))
        y = answers.truth if target.is_numeric else classes[answers.truth]
        try:
            return float(self.scorer(_Recording(answers, classes), None, y))
        except (ValueError, TypeError, AttributeError) as error:
            raise InputError(
                f"The score {self.name} cannot be computed: {str(error).rstrip('.')}. A scorer "
                "gets the true values and a model's answers for them, and no features."
            ) from error


class _Recording(BaseEstimator):
    """Stands in for the fitted model, and gives its answers whatever X is."""

    def __init__(self, answers: Answers, classes: np.ndarray) -> None:
        self.answers, self.classes = answers, classes

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "regressor" if self.answers.target.is_numeric else "classifier"
        return tags

    @property
    def classes_(self) -> np.ndarray:
        return np.sort(self.classes)

    def predict(self, X: None) -> np.ndarray:
        if self.answers.target.is_numeric:
            return self.answers.predicted
        no_class = "?" if self.classes.dtype.kind == "U" else self.classes.max() + 1
        labels = self.classes
        if self.answers.predicted.max() >= len(labels):
            labels = np.append(labels, no_class)
        return labels[np.minimum(self.answers.predicted, len(labels) - 1)]

    @available_if(lambda self: np.isfinite(self.answers.probabilities).any())
    def predict_proba(self, X: None) -> np.ndarray:
        # Those that came as float32 no longer add up to 1 as closely as scikit-learn asks.
        probabilities = self.answers.probabilities[:, np.argsort(self.classes)]
        return probabilities / probabilities.sum(axis=1, keepdims=True)

    @available_if(lambda self: np.isfinite(self.answers.decisions).any())
    def decision_function(self, X: None) -> np.ndarray:
        decisions = self.answers.decisions[:, np.argsort(self.classes)]
        return decisions[:, 1] if len(self.classes) == 2 else decisions

    def score(self, X: None, y: np.ndarray) -> float:
        task = Task.NUMBERS if self.answers.target.is_numeric else Task.CLASSES
        return as_scorer(None, task).score(self.answers)
