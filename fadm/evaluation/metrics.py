"""Scores from a table of predictions."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from fadm.evaluation.uncertainty import ALPHA, GroupScores, accuracy_interval, holm, paired_test

PROBABILITY, SCORE = "probability:", "score:"
"""With a class name after them, columns of `predictions`."""
CLASS_SCORES = ("sensitivity", "specificity", "precision", "f_measure")
CALIBRATION_BINS = 10


@dataclass(frozen=True)
class Predictions:
    """One model's predictions as arrays. Classes, folds, repeats and groups are numbered."""

    classes: list[str]
    rows: np.ndarray
    truth: np.ndarray
    predicted: np.ndarray
    confidence: np.ndarray
    probabilities: np.ndarray
    """For a model without them, its decision function."""
    folds: np.ndarray
    repeats: np.ndarray
    groups: np.ndarray

    @property
    def correct(self) -> np.ndarray:
        return self.truth == self.predicted

    def confusions(self) -> np.ndarray:
        """Counts by fold, true class and predicted class."""
        shape = (self.folds.max() + 1, len(self.classes), len(self.classes))
        cells = np.ravel_multi_index((self.folds, self.truth, self.predicted), shape)
        return np.bincount(cells, minlength=int(np.prod(shape))).reshape(shape)


def predictions_by_model(predictions: pd.DataFrame) -> Iterator[tuple[str, Predictions]]:
    """Split a table of predictions by model, in order of appearance."""
    classes = sorted({*predictions["label"].unique(), *predictions["predicted"].unique()})
    truth, predicted = (_positions(predictions[name], classes) for name in ("label", "predicted"))
    missing = np.broadcast_to(np.nan, len(predictions))
    probabilities = [np.asarray(predictions.get(f"{PROBABILITY}{c}", missing)) for c in classes]
    for at, name in enumerate(classes):
        if (scores := predictions.get(f"{SCORE}{name}")) is not None:
            probabilities[at] = np.where(np.isnan(scores), probabilities[at], scores)
    confidence = predictions["confidence"].to_numpy(float)
    folds, repeats, groups = (
        pd.factorize(predictions[name])[0] for name in ("fold", "repeat", "group")
    )
    folds = folds + repeats * (folds.max() + 1)
    models, names = pd.factorize(predictions["model"])
    for number, name in enumerate(names):
        rows = np.flatnonzero(models == number)
        by_class = np.array([column[rows] for column in probabilities], dtype=float)
        numbered = (np.unique(v[rows], return_inverse=True)[1] for v in (folds, repeats, groups))
        known = (truth[rows], predicted[rows], confidence[rows], by_class.T)
        yield name, Predictions(classes, rows, *known, *numbered)


def _positions(column: pd.Series, classes: list[str]) -> np.ndarray:
    codes, found = pd.factorize(column)
    return np.array([classes.index(name) for name in found])[codes]


def summarise(
    predictions: pd.DataFrame, baseline: str | None = None, never_best: Collection[str] = ()
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Score each model, each of its classes, and each pair of models.

    Parameters
    ----------
    predictions : DataFrame
        `model, repeat, fold, group, label, predicted, confidence` and `probability:CLASS`, with
        the same images and folds for every model. Probabilities may be NaN.
    baseline : str, optional
        The one model to test the others against.
    never_best : list of str
        Models that do not count as the best, such as `border`.

    Returns
    -------
    results : DataFrame
        One row a model. Scores are means over the folds of all repeats, but for
        `calibration_error`, which pools each repeat's folds.
    per_class : DataFrame
        One row a model and class, from all folds pooled.
    paired : DataFrame
        One row a pair of models, with the more accurate one as `model`. With a baseline, one
        row for each other model, with the baseline as `other`.
    """
    results, per_class, scores = [], [], {}
    for model, answers in predictions_by_model(predictions):
        scores[model] = GroupScores.of(answers.correct, answers.folds, answers.groups)
        results.append({"model": model, **_model_row(answers, scores[model])})
        per_class += [{"model": model, **row} for row in _class_rows(answers)]
    table = pd.DataFrame(results)
    ranking = table.sort_values("accuracy", ascending=False, kind="stable")["model"]
    pairs = combinations(ranking, 2)
    if baseline is not None:
        pairs = ((model, baseline) for model in scores if model != baseline)  # type: ignore[assignment]
    paired = paired_table(pairs, scores)
    # The truly best row loses its star only if one of the others beats it: so many tests, not all.
    best, rivals = scores[ranked(table, never_best)[0]], max(len(scores) - 1, 1)
    p_values = np.array([paired_test(best, own)[3] for own in scores.values()])
    table["tied_with_best"] = p_values * rivals >= ALPHA
    if baseline is not None:
        table = table.merge(paired.drop(columns=["other", "p_value"]), "left", "model")
    return table, pd.DataFrame(per_class), paired


def paired_table(
    pairs: Iterable[tuple[str, str]], scores: Mapping[str, GroupScores]
) -> pd.DataFrame:
    """A test for each pair of models, corrected for their number."""
    paired = pd.DataFrame(
        [(a, b, *paired_test(scores[a], scores[b])) for a, b in pairs],
        columns=["model", "other", "difference", "difference_low", "difference_high", "p_value"],
    )
    paired["p_holm"] = holm(paired["p_value"].to_numpy(float))
    paired["distinct"] = paired["p_holm"] < ALPHA
    return paired


def ranked(results: pd.DataFrame, never_best: Collection[str] = ()) -> list[str]:
    """The models from best to worst, but the `never_best` last."""
    models = results.sort_values("accuracy", ascending=False, kind="stable")["model"]
    return sorted(models, key=lambda model: model in never_best)


def _model_row(answers: Predictions, scores: GroupScores) -> dict[str, float]:
    confusions = answers.confusions()
    tested = confusions.sum(2) > 0
    # As in scikit-learn, a fold's average is over the classes that it holds or predicts.
    named = tested | (confusions.sum(1) > 0)
    by_class = class_scores(confusions)
    by_fold = {name: values.mean(1, where=named) for name, values in by_class.items()}
    accuracy = confusions.trace(axis1=1, axis2=2) / confusions.sum((1, 2))
    truth, correct = answers.truth, answers.correct
    aucs = [_mean(class_aucs(truth[i], answers.probabilities[i])) for i in _split(answers.folds)]
    errors = [calibration_error(answers.confidence[i], correct[i]) for i in _split(answers.repeats)]
    low, high = accuracy_interval(
        scores, len(truth) / len(errors), np.bincount(truth).max() / len(truth)
    )
    return {
        "accuracy": accuracy.mean(),
        "accuracy_std": _std(accuracy),
        **{name: values.mean() for name, values in by_fold.items()},
        **{f"{name}_std": _std(values) for name, values in by_fold.items()},
        "balanced_accuracy": by_class["sensitivity"].mean(1, where=tested).mean(),
        "auc": _mean(np.array(aucs)),
        "calibration_error": _mean(np.array(errors)),
        "accuracy_low": low,
        "accuracy_high": high,
    }


def _class_rows(answers: Predictions) -> Iterator[dict[str, object]]:
    confusion = answers.confusions().sum(0)
    scores = class_scores(confusion) | {"auc": class_aucs(answers.truth, answers.probabilities)}
    scores["sensitivity"][confusion.sum(1) == 0] = np.nan
    for i, label in enumerate(answers.classes):
        values = {name: column[i] for name, column in scores.items()}
        yield {"label": label, "n_tested": confusion[i].sum(), **values}


def class_scores(confusion: np.ndarray) -> dict[str, np.ndarray]:
    """Each class against the rest, from counts of shape (..., true, predicted). 0/0 is 0.

    >>> class_scores(np.array([[3, 1], [0, 4]]))["precision"].tolist()
    [1.0, 0.8]
    """
    hits = confusion.diagonal(axis1=-2, axis2=-1)
    actual, called = confusion.sum(-1), confusion.sum(-2)
    others = actual.sum(-1, keepdims=True) - actual
    tops = (hits, others - (called - hits), hits, 2 * hits)
    bottoms = (actual, others, called, actual + called)
    return {
        name: top / np.maximum(bottom, 1)
        for name, top, bottom in zip(CLASS_SCORES, tops, bottoms, strict=True)
    }


def class_aucs(truth: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """The area under each class's ROC curve against the rest, or NaN where there is no curve."""
    aucs = np.full(probabilities.shape[1], np.nan)
    for label in np.flatnonzero(np.isfinite(probabilities).all(0)):
        inside = truth == label
        own, rest = probabilities[inside, label], np.sort(probabilities[~inside, label])
        if len(own) and len(rest):
            wins = rest.searchsorted(own, "left") + rest.searchsorted(own, "right")
            aucs[label] = wins.sum() / (2 * len(own) * len(rest))
    return aucs


def calibration_error(confidence: np.ndarray, correct: np.ndarray) -> float:
    """The mean gap between confidence and accuracy, over ten equal bins of confidence.

    >>> round(calibration_error(np.array([0.95, 0.95, 0.55, 0.55]), np.array([1, 1, 1, 0])), 3)
    0.05
    """
    if not np.isfinite(confidence).all():
        return np.nan
    bins = reliability(confidence, correct)
    return float(np.average(abs(bins["confidence"] - bins["accuracy"]), weights=bins["n_tested"]))


def reliability(confidence: np.ndarray, correct: np.ndarray) -> pd.DataFrame:
    """`n_tested`, the mean `confidence` and the `accuracy` of each such bin that is not empty."""
    known = np.isfinite(confidence)
    bins = np.clip((confidence[known] * CALIBRATION_BINS).astype(int), 0, CALIBRATION_BINS - 1)
    sums = np.array([np.bincount(bins, x) for x in (None, confidence[known], correct[known])])
    sizes, sure, right = sums[:, sums[0] > 0]
    columns = {"n_tested": sizes.astype(int), "confidence": sure / sizes, "accuracy": right / sizes}
    return pd.DataFrame(columns)


def _split(numbers: np.ndarray) -> list[np.ndarray]:
    """The positions of the 0s, of the 1s, and so on."""
    return np.split(np.argsort(numbers, kind="stable"), np.bincount(numbers).cumsum()[:-1])


def _mean(values: np.ndarray) -> float:
    known = values[~np.isnan(values)]
    return known.mean() if len(known) else np.nan


def _std(values: np.ndarray) -> float:
    return values.std() if len(values) > 1 else np.nan
