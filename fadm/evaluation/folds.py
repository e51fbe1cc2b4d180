"""Fitting and testing one model on one split."""

from dataclasses import dataclass
from time import perf_counter
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from fadm.evaluation.design import Split
from fadm.support.parallel import Progress, silent


@dataclass(frozen=True)
class Outcome:
    """What a model did on one split. The arrays have one row for each test image."""

    predicted: np.ndarray
    probabilities: np.ndarray
    n_features: int | None
    n_parameters: int | None
    selected: np.ndarray | None
    history: list[dict[str, float]]
    fit_seconds: float
    predict_seconds: float


def fit_model(
    model: Any, X: Any, y: np.ndarray, groups: np.ndarray | None, progress: Progress = silent
) -> Any:
    """Fit in place, and give the groups to every step that tunes on them."""
    if not isinstance(model, Pipeline):
        return model.fit(X, y, **_wanted_by(model, groups, progress))
    *transformers, classifier = _steps(model)
    for step in transformers:
        X = step.fit_transform(X, y, **_wanted_by(step, groups, progress))
    fit_model(classifier, X, y, groups, progress)
    return model


def _steps(pipeline: Pipeline) -> list[Any]:
    steps = [step for _, step in pipeline.steps if step is not None and step != "passthrough"]
    return [part for s in steps for part in (_steps(s) if isinstance(s, Pipeline) else [s])]


def _wanted_by(step: Any, groups: np.ndarray | None, progress: Progress) -> dict[str, Any]:
    wanted = {"progress": progress} if has_fit_parameter(step, "progress") else {}
    searches = hasattr(step, "refit") and "Group" in type(getattr(step, "cv", None)).__name__
    if groups is not None and (searches or has_fit_parameter(step, "groups")):
        return wanted | {"groups": groups}
    return wanted


def run_split(
    learner: Pipeline,
    X: np.ndarray | list[Any],
    labels: np.ndarray,
    groups: np.ndarray | None,
    split: Split,
    *,
    progress: Progress = silent,
) -> Outcome:
    """Fit a fresh copy of the learner on the training rows, and predict the test rows."""
    began = perf_counter()
    train_groups = None if groups is None else groups[split.train]
    model = fit_model(
        clone(learner), _take(X, split.train), labels[split.train], train_groups, progress
    )
    fitted = perf_counter()
    *transformers, classifier = _steps(model)
    tested: Any = _take(X, split.test)
    for step in transformers:
        tested = step.transform(tested)
    classes = np.unique(labels)
    probabilities = np.full((len(split.test), len(classes)), np.nan, np.float32)
    if hasattr(classifier, "predict_proba"):
        probabilities[:] = 0
        probabilities[:, classes.searchsorted(classifier.classes_)] = classifier.predict_proba(
            tested
        )
    # Ours predict their likeliest class. Others, such as SVC, may not.
    ours = type(classifier).__module__.startswith("fadm.")
    predicted = classes[probabilities.argmax(axis=1)] if ours else classifier.predict(tested)
    return Outcome(
        np.asarray(predicted).ravel(),
        probabilities,
        tested.shape[1] if getattr(tested, "ndim", 0) == 2 else None,
        _count_parameters(classifier),
        _selected(transformers, X),
        getattr(classifier, "history_", []) if ours else [],
        fitted - began,
        perf_counter() - fitted,
    )


def _take(X: np.ndarray | list[Any], rows: np.ndarray) -> np.ndarray | list[Any]:
    return X[rows] if isinstance(X, np.ndarray) else [X[row] for row in rows]


def _count_parameters(classifier: Any) -> int | None:
    if hasattr(classifier, "n_parameters_"):
        return int(classifier.n_parameters_)
    trained = [getattr(classifier, name, None) for name in ("coef_", "dual_coef_", "intercept_")]
    return sum(array.size for array in trained if isinstance(array, np.ndarray)) or None


def _selected(transformers: list[Any], X: Any) -> np.ndarray | None:
    """The input columns that a selector kept, if only scalers come before it."""
    for step in transformers:
        if hasattr(step, "get_support") and isinstance(X, np.ndarray):
            support = step.get_support()
            return support if len(support) == X.shape[1] else None
        if not type(step).__name__.endswith(("Scaler", "Standardizer")):
            break
    return None
