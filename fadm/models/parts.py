"""Taking a model apart: the image work that learns nothing, and the rest."""

import copy
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.extmath import softmax

from fadm.engine.extractors import FeatureExtractor, after
from fadm.engine.stage import is_ours
from fadm.engine.transformer import ImageTransformer

Steps = list[tuple[str, BaseEstimator]]


class Parts(NamedTuple):
    """A model, split.

    Attributes
    ----------
    extractor : FeatureExtractor or None
        What the engine may run once a photo.
    learner : Pipeline
        The model's own later steps, not copies. Without an extractor, all of them.
    named : bool
        Whether the learner expects its columns in a DataFrame.
    """

    extractor: FeatureExtractor | None
    learner: Pipeline
    named: bool = False

    def as_input(self, rows: np.ndarray) -> np.ndarray | pd.DataFrame:
        if self.extractor and self.named:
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
            sample = step.transform([])  # Shows what `set_output` has asked for.
            if not isinstance(sample, np.ndarray | pd.DataFrame):
                break
            learner = with_steps(model, steps[position + 1 :])
            return Parts(after(stages, step), learner, isinstance(sample, pd.DataFrame))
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
    return thing.__module__.startswith(("sklearn.", "imblearn."))


def is_scaler(step: object) -> bool:
    return type(step).__name__.endswith(("Scaler", "Standardizer"))


def with_steps(model: BaseEstimator, steps: Steps) -> Pipeline:
    pipeline = copy.copy(model) if _is_plain_pipeline(model) else Pipeline([])
    pipeline.steps = steps
    return pipeline


def settings_of(part: object) -> dict[str, object]:
    """An estimator's own parameters. Empty for anything else."""
    if isinstance(part, type) or not hasattr(part, "get_params"):
        return {}
    return part.get_params(deep=False)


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


def declares_images(model: object) -> bool:
    """Whether any part says, by its tags, that it takes images."""
    tagged = (part for part in all_parts(model) if isinstance(part, BaseEstimator))
    return any(get_tags(part).input_tags.three_d_array for part in tagged)


def fill_seeds(model: BaseEstimator, seed: int) -> None:
    """Set every `random_state` that was left at None, in place."""
    for part in all_parts(model, frozen=False):
        if settings_of(part).get("random_state", 0) is None:
            part.set_params(random_state=seed)  # type: ignore[attr-defined]
        elif hasattr(part, "get_n_splits") and getattr(part, "random_state", 0) is None:
            part.random_state = seed  # type: ignore[attr-defined]


def class_decisions(model: BaseEstimator, X: object) -> np.ndarray | None:
    """The decision function, with a column for each class. None if it has none of that kind."""
    if not hasattr(model, "decision_function"):
        return None
    scores = np.asarray(model.decision_function(X), float)
    if scores.ndim == 1:
        return np.column_stack([-scores, scores])
    by_pair = any(settings_of(p).get("decision_function_shape") == "ovo" for p in all_parts(model))
    return None if by_pair else scores


def class_shares(model: BaseEstimator, X: object) -> np.ndarray:
    """Any classifier's answers as rows that add up to 1, and are highest for what it predicts.

    Without probabilities they are the softmax of its decision function, and need calibrating.
    """
    has_probabilities = hasattr(model, "predict_proba")
    if has_probabilities and is_ours(live_steps(model)[-1][1]):
        return model.predict_proba(X)
    chosen = np.ravel(model.predict(X))[:, None] == model.classes_
    if has_probabilities:
        shares = np.array(model.predict_proba(X), float)
    else:
        decisions = class_decisions(model, X)
        shares = softmax(chosen.astype(float) if decisions is None else decisions)
    # An SVC, for one, can predict a class other than its likeliest.
    overruled = ~chosen[np.arange(len(chosen)), shares.argmax(axis=1)]
    shares[chosen & overruled[:, None]] = shares.max(axis=1)[overruled] * (1 + 1e-6)
    return shares / shares.sum(axis=1, keepdims=True)
