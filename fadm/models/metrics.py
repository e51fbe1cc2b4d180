"""The formulas of the scores. Each equals scikit-learn's or imbalanced-learn's.

Most are in two parts: each row's terms, and a function of their sums. The sums may have leading
axes, such as one for the group that is left out. A score that is undefined is NaN.
"""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from fadm.models.scorers import Answers

CLASS_SCORES = ("sensitivity", "specificity", "precision", "f_measure")
CALIBRATION_BINS = 10
_ZERO = 1e-12
"""Sums of weights that should cancel leave a rounding error below this."""


def hits(answers: "Answers") -> np.ndarray:
    return _counted(answers.correct)


def near_misses(answers: "Answers") -> np.ndarray:
    return _counted(abs(answers.predicted - answers.truth) <= 1)


def errors(answers: "Answers") -> np.ndarray:
    return _counted(answers.predicted - answers.truth)


def absolute_errors(answers: "Answers") -> np.ndarray:
    return _counted(abs(answers.predicted - answers.truth))


def squared_errors(answers: "Answers") -> np.ndarray:
    return _counted((answers.predicted - answers.truth) ** 2)


def _counted(*columns: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(columns[0])), *columns])


def mean(sums: np.ndarray) -> np.ndarray:
    return _ratio(sums[..., 1], sums[..., 0])


def root_mean(sums: np.ndarray) -> np.ndarray:
    return np.sqrt(np.maximum(mean(sums), 0))


def moments(answers: "Answers") -> np.ndarray:
    """In standard units of the true values, so that no digits are lost to a large offset."""
    centre, spread = answers.truth.mean(), answers.truth.std() or 1
    truth, predicted = (answers.truth - centre) / spread, (answers.predicted - centre) / spread
    return _counted(truth, predicted, truth**2, predicted**2, (predicted - truth) ** 2)


def r_squared(sums: np.ndarray) -> np.ndarray:
    _, truth, _, truth_squared, _, error = np.moveaxis(_ratio(sums, sums[..., :1]), -1, 0)
    return 1 - _ratio(error, truth_squared - truth**2)


def concordance(sums: np.ndarray) -> np.ndarray:
    """Lin's: one less the squared error over that of pairing the values at random."""
    _, truth, predicted, *squares, error = np.moveaxis(_ratio(sums, sums[..., :1]), -1, 0)
    return 1 - _ratio(error, squares[0] + squares[1] - 2 * truth * predicted)


def class_counts(answers: "Answers") -> np.ndarray:
    """For each class: whether the row is a true positive, is of it, and is called it."""
    classes = np.arange(max(len(answers.target.labels), answers.predicted.max()) + 1)
    actual, called = answers.truth[:, None] == classes, answers.predicted[:, None] == classes
    return np.hstack([actual & called, actual, called])


def class_scores(sums: np.ndarray) -> dict[str, np.ndarray]:
    """Each class against the rest. As in scikit-learn, a class never called has precision 0.

    >>> class_scores(np.array([3, 4, 4, 4, 3, 5]))["precision"].tolist()
    [1.0, 0.8]
    """
    right, actual, called = np.split(sums, 3, axis=-1)
    others = actual.sum(-1, keepdims=True) - actual
    return {
        "sensitivity": _ratio(right, actual),
        "specificity": _ratio(others - (called - right), others),
        "precision": np.nan_to_num(_ratio(right, called)),
        "f_measure": np.nan_to_num(_ratio(2 * right, actual + called)),
    }


def _macro(values: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """As in scikit-learn, the mean is over the classes that are tested or predicted."""
    _, actual, called = np.split(sums, 3, axis=-1)
    counted = (actual + called > _ZERO) & ~np.isnan(values)
    return _ratio(np.where(counted, values, 0).sum(-1), counted.sum(-1))


def balanced_accuracy(sums: np.ndarray) -> np.ndarray:
    return _macro(class_scores(sums)["sensitivity"], sums)


def macro_sensitivity(sums: np.ndarray) -> np.ndarray:
    return _macro(np.nan_to_num(class_scores(sums)["sensitivity"]), sums)


def macro_specificity(sums: np.ndarray) -> np.ndarray:
    return _macro(class_scores(sums)["specificity"], sums)


def macro_precision(sums: np.ndarray) -> np.ndarray:
    return _macro(class_scores(sums)["precision"], sums)


def macro_f1(sums: np.ndarray) -> np.ndarray:
    return _macro(class_scores(sums)["f_measure"], sums)


def kappa(sums: np.ndarray) -> np.ndarray:
    right, actual, called = _as_shares(sums)
    chance = (actual * called).sum(-1)
    return _ratio(right.sum(-1) - chance, 1 - chance)


def matthews(sums: np.ndarray) -> np.ndarray:
    right, actual, called = _as_shares(sums)
    spreads = (1 - (actual**2).sum(-1)) * (1 - (called**2).sum(-1))
    covariance = right.sum(-1) - (actual * called).sum(-1)
    return np.nan_to_num(_ratio(covariance, np.sqrt(np.where(spreads > _ZERO, spreads, 0))))


def _as_shares(sums: np.ndarray) -> list[np.ndarray]:
    counts = np.split(sums, 3, axis=-1)
    return [_ratio(count, counts[1].sum(-1, keepdims=True)) for count in counts]


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return top / np.where(bottom > _ZERO, bottom, np.nan)


def macro_auc(answers: "Answers") -> float:
    aucs = class_aucs(answers.truth, answers.evidence)
    return np.nan if np.isnan(aucs).all() else float(np.nanmean(aucs))


def class_aucs(truth: np.ndarray, evidence: np.ndarray) -> np.ndarray:
    """The area under each class's ROC curve against the rest, or NaN where there is no curve."""
    aucs = np.full(evidence.shape[1], np.nan)
    for label in np.flatnonzero(np.isfinite(evidence).all(0)):
        inside = truth == label
        own, rest = evidence[inside, label], np.sort(evidence[~inside, label])
        if len(own) and len(rest):  # The Mann-Whitney U, in which a tie counts half.
            doubled = rest.searchsorted(own, "left") + rest.searchsorted(own, "right")
            aucs[label] = doubled.sum() / (2 * len(own) * len(rest))
    return aucs


def miscalibration(answers: "Answers") -> float:
    return calibration_error(answers.confidence, answers.correct)


def calibration_error(confidence: np.ndarray, correct: np.ndarray) -> float:
    """The mean gap between confidence and accuracy, over ten equal bins of confidence.

    >>> round(calibration_error(np.array([0.95, 0.95, 0.55, 0.55]), np.array([1, 1, 1, 0])), 3)
    0.05
    """
    if not np.isfinite(confidence).all():
        return np.nan
    gaps = np.bincount(_bins(confidence), confidence - correct)
    return float(abs(gaps).sum() / len(confidence))


def reliability(confidence: np.ndarray, correct: np.ndarray) -> pd.DataFrame:
    """`n_tested`, the mean `confidence` and the `accuracy` of each such bin that is not empty."""
    known = np.isfinite(confidence)
    bins = _bins(confidence[known])
    sums = np.array([np.bincount(bins, x) for x in (None, confidence[known], correct[known])])
    sizes, sure, right = sums[:, sums[0] > 0]
    columns = {"n_tested": sizes.astype(int), "confidence": sure / sizes, "accuracy": right / sizes}
    return pd.DataFrame(columns)


def _bins(confidence: np.ndarray) -> np.ndarray:
    return np.clip((confidence * CALIBRATION_BINS).astype(int), 0, CALIBRATION_BINS - 1)
