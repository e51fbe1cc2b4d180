"""Taking a model apart, and asking any estimator what scikit-learn's conventions let it declare."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, is_classifier, is_regressor
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.extmath import softmax

from fadm.engine.extractors import FeatureExtractor, after
from fadm.engine.stage import is_ours
from fadm.engine.transformer import ImageTransformer
from fadm.support.errors import InputError

Steps = list[tuple[str, BaseEstimator]]


class Parts(NamedTuple):
    """A model, split.

    Attributes
    ----------
    extractor : FeatureExtractor or None
        What the engine may run once a photo.
    estimator : Pipeline
        The model's own later steps, not copies. Without an extractor, all of them.
    wants_dataframe : bool
        Whether the estimator expects its columns by name.
    """

    extractor: FeatureExtractor | None
    estimator: Pipeline
    wants_dataframe: bool = False

    def as_input(self, rows: np.ndarray) -> np.ndarray | pd.DataFrame:
        if self.extractor and self.wants_dataframe:
            return pd.DataFrame(rows, columns=self.extractor.feature_names(), copy=False)
        return rows


def split_model(model: BaseEstimator) -> Parts:
    """Split after the first extractor, if nothing up to there can learn."""
    steps = live_steps(model)
    stages: list[ImageTransformer] = []
    for position, (_, step) in enumerate(steps):
        if not (isinstance(step, ImageTransformer) and step.learns_nothing()):
            break
        if isinstance(step, FeatureExtractor):
            no_rows = step.transform([])  # Its type is what `set_output` has asked for.
            if not isinstance(no_rows, np.ndarray | pd.DataFrame):
                break
            estimator = with_steps(model, steps[position + 1 :])
            return Parts(after(stages, step), estimator, isinstance(no_rows, pd.DataFrame))
        stages.append(step)
    return Parts(None, with_steps(model, steps))


def live_steps(model: BaseEstimator) -> Steps:
    """A pipeline's steps that do something, with those of nested ones. Any other model is one."""
    if not _is_plain_pipeline(model):
        return [("classifier", model)]
    steps: Steps = []
    for name, step in model.steps:
        if type(step) is Pipeline:
            steps += [(f"{name}.{inner}", part) for inner, part in live_steps(step)]
        elif step is not None and not isinstance(step, str):
            steps.append((name, step))
    return steps


def _is_plain_pipeline(model: BaseEstimator) -> bool:
    """A user's subclass may do anything between its steps."""
    return isinstance(model, Pipeline) and is_from_library(type(model))


def is_from_library(thing: object) -> bool:
    """Whether scikit-learn or imbalanced-learn defines this class or function."""
    return thing.__module__.startswith(("sklearn.", "imblearn."))


def with_steps(model: BaseEstimator, steps: Steps) -> Pipeline:
    pipeline = copy.copy(model) if _is_plain_pipeline(model) else Pipeline([])
    pipeline.steps = steps
    return pipeline


def is_estimator(part: object) -> bool:
    return not isinstance(part, type) and hasattr(part, "get_params")


def can_predict(model: object) -> bool:
    """A stack has no `predict` until it is fitted, but declares what it is."""
    declares = isinstance(model, BaseEstimator) and (is_classifier(model) or is_regressor(model))
    return declares or hasattr(model, "predict")


def has_probabilities(model: object) -> bool:
    return hasattr(model, "predict_proba")


def learnt(estimator: object, attribute: str) -> Any:
    """One of the fitted attributes that an estimator may have, such as `classes_`, or None."""
    return getattr(estimator, attribute, None)


def settings_of(part: Any) -> dict[str, object]:
    """An estimator's own parameters. Empty for anything else."""
    return part.get_params(deep=False) if is_estimator(part) else {}


def all_parts(value: object, frozen: bool = True) -> Iterator[object]:
    """The value and all in it, at any depth: steps, parameters, splitters, a grid's candidates.

    What is frozen is shared by all clones, so a caller that changes parts leaves it out.
    """
    if isinstance(value, Mapping | list | tuple):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from all_parts(item, frozen)
    elif frozen or not isinstance(value, FrozenEstimator):
        yield value
        yield from all_parts(settings_of(value), frozen)


def estimators_in(value: object, seen: set[int] | None = None) -> Iterator[Any]:
    """At any depth, also among what was learnt, such as the clones that an ensemble made."""
    seen = set() if seen is None else seen
    if id(value) in seen or isinstance(value, type):
        return
    seen.add(id(value))
    members: Any = ()
    if isinstance(value, Mapping):
        members = value.values()
    elif isinstance(value, list | tuple):
        members = value
    elif isinstance(value, np.ndarray):
        members = np.asarray(value).flat if value.dtype == object else ()
    elif is_estimator(value) or is_from_library(type(value)):
        members = getattr(value, "__dict__", {}).values()
    if is_estimator(value):
        yield value
    for member in members:
        yield from estimators_in(member, seen)


def declares_photos(model: object) -> bool:
    """Whether any part says, by its tags, that it takes photos."""
    tagged = (part for part in all_parts(model) if isinstance(part, BaseEstimator))
    return any(get_tags(part).input_tags.three_d_array for part in tagged)


def fill_seeds(model: BaseEstimator, seed: int) -> None:
    """Set every `random_state` that was left at None, in place."""
    for part in all_parts(model, frozen=False):
        if settings_of(part).get("random_state", 0) is None:
            part.set_params(random_state=seed)  # type: ignore[attr-defined]
        elif is_splitter(part) and vars(part).get("random_state", 0) is None:
            part.random_state = seed  # type: ignore[attr-defined]


def is_splitter(part: object) -> bool:
    return hasattr(part, "get_n_splits") and not isinstance(part, type)


def refuse_missing_values(
    table: np.ndarray,
    photo_names: Sequence[str] | np.ndarray,
    columns: Sequence[str],
    cause: Exception,
) -> None:
    """For a model that has failed on this table: name its first NaN or infinity, if it has one."""
    if len(places := np.argwhere(~np.isfinite(table))):
        row, column = places[0]
        raise InputError(
            f"The feature {columns[column]} is {table[row, column]} for {photo_names[row]}, and "
            "the model cannot use that. Make the extractor give a number, or put an imputer, such "
            "as scikit-learn's SimpleImputer, after it."
        ) from cause


def predict_with_probabilities(model: BaseEstimator, X: object) -> tuple[np.ndarray, np.ndarray]:
    """Ours predict their likeliest class, which saves a pass. Others, such as SVC, may not."""
    probabilities, classifier = model.predict_proba(X), live_steps(model)[-1][1]
    if is_ours(classifier):
        return classifier.classes_[probabilities.argmax(axis=1)], probabilities
    return np.ravel(model.predict(X)), np.array(probabilities, float)


def class_decisions(model: BaseEstimator, X: object) -> np.ndarray | None:
    """The decision function, with a column for each class. None if it has none of that kind."""
    if not hasattr(model, "decision_function"):
        return None
    scores = np.asarray(model.decision_function(X), float)
    if scores.ndim == 1:
        return np.column_stack([-scores, scores])
    by_pair = any(settings_of(p).get("decision_function_shape") == "ovo" for p in all_parts(model))
    return None if by_pair else scores


def classify(model: BaseEstimator, X: object) -> tuple[np.ndarray, np.ndarray]:
    """Any classifier's answers, and rows that add up to 1 and are highest for those answers.

    Without probabilities the rows are the softmax of its decision function, and need calibrating.
    An answer need not be one of its classes.
    """
    if has_probabilities(model):
        predicted, shares = predict_with_probabilities(model, X)
        if is_ours(live_steps(model)[-1][1]):
            return predicted, shares
        chosen = predicted[:, None].astype(object) == model.classes_
    else:
        predicted, decisions = np.ravel(model.predict(X)), class_decisions(model, X)
        chosen = predicted[:, None].astype(object) == model.classes_
        shares = softmax(chosen.astype(float) if decisions is None else decisions)
    overruled = chosen.any(axis=1) & ~chosen[np.arange(len(chosen)), shares.argmax(axis=1)]
    shares[chosen & overruled[:, None]] = shares.max(axis=1)[overruled] * (1 + 1e-6)
    return predicted, shares / shares.sum(axis=1, keepdims=True)
