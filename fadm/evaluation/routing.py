"""Fitting any model by its own `fit`, with groups sent to each part that makes inner folds."""

from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from numbers import Integral
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import BaseCrossValidator
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer, TargetEncoder
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from fadm.datasets.target import Task
from fadm.engine.stage import is_ours
from fadm.evaluation.own_steps import own_methods, routing_around
from fadm.grouping.folds import Fold, SceneKFold, grouped_folds
from fadm.models.on_codes import OnCodes, needs_codes
from fadm.models.parts import all_parts, is_estimator, is_from_library, settings_of
from fadm.networks.classifier import NetworkClassifier
from fadm.support.parallel import Progress, silent

_DEFAULT_INNER_FOLDS = 5


class InnerGroups(NamedTuple):
    """The training rows' groups, and how inner folds of them are drawn."""

    groups: np.ndarray
    seed: int
    task: str = Task.CLASSES
    on_demand: bool = False
    """Whether only the user's own steps and splitters get them, as the rest work without."""


def fit_clone(
    estimator: Pipeline,
    X: ArrayLike,
    y: np.ndarray,
    inner: InnerGroups,
    progress: Progress = silent,
) -> Pipeline:
    """A fitted clone. The result is the same whether or not the caller has routing switched on."""
    model = clone(estimator)
    name, last = model.steps[-1]
    params: dict[str, object] = (
        {"progress": progress} if isinstance(last, NetworkClassifier) else {}
    )
    if is_all_ours(model):  # Working out routes takes as long as a small fit.
        params = {f"{name}__{key}": value for key, value in params.items()}
        with config_context(enable_metadata_routing=False):
            params |= {} if inner.on_demand else groups_by_step(model, inner.groups)
            return model.fit(X, y, **params)
    with config_context(enable_metadata_routing=True):
        _ask_for_groups(model, y, inner)
        model.steps = [(name, _on_codes_if_needed(step, y)) for name, step in model.steps]
        params = params | {"groups": inner.groups} if takes_groups(model) else {}
    with routing_around(model) if params else nullcontext():
        model.fit(X, y, **params)
    for part in all_parts(model, frozen=False):  # The groups' names are not for a model's file.
        if isinstance(folds := settings_of(part).get("cv"), InnerFolds):
            part.cv = folds.splitter  # type: ignore[attr-defined]
    return model


def is_all_ours(model: Pipeline) -> bool:
    return all(is_ours(part) for part in all_parts(model.steps) if is_estimator(part))


def groups_by_step(model: Pipeline, groups: np.ndarray) -> dict[str, object]:
    """Fit parameters in the form that needs no metadata routing."""
    return {f"{name}__groups": groups for name, step in model.steps if _can_ask(step)}


def _on_codes_if_needed(step: BaseEstimator, y: np.ndarray) -> BaseEstimator:
    if not needs_codes(step, y):
        return step
    _refuse_groups(step)  # Inner folds still know them.
    return OnCodes(step)


def _ask_for_groups(part: object, y: np.ndarray, inner: InnerGroups) -> None:
    if isinstance(part, Mapping | list | tuple):
        for item in part.values() if isinstance(part, Mapping) else part:
            _ask_for_groups(item, y, inner)
        return
    if not isinstance(part, BaseEstimator) or isinstance(part, FrozenEstimator):
        return
    settings = settings_of(part)
    if isinstance(part, Pipeline):
        # A sampler adds and drops rows, after which the groups no longer line up with them.
        resamples = [hasattr(step, "fit_resample") for _, step in part.steps[:-1]]
        cut = resamples.index(True) if any(resamples) else len(part.steps)
        settings = {"steps": part.steps[:cut]}
        _refuse_groups(part.steps[cut:])
    _ask_for_groups(settings, y, inner)
    if _can_ask(part):
        part.set_fit_request(groups=not (inner.on_demand and is_ours(part)))
    # A user's `fit` runs without routing, so it could not hand them on.
    if _swaps_in_a_step_without_groups(settings) or own_methods(type(part)):
        _refuse_groups(settings)
    if "final_estimator" in settings and takes_groups(part):
        from sklearn.linear_model import LogisticRegression, RidgeCV  # Slow to load.

        default = LogisticRegression() if is_classifier(part) else RidgeCV()  # Stacking's own.
        final = default if part.final_estimator is None else part.final_estimator
        part.final_estimator = FinalEstimator([("groups", TakesGroups()), ("final", final)])
    if "cv" in settings and (splitter := _on_groups(part, settings["cv"], y, inner)):
        part.set_params(cv=splitter)


class TakesGroups(FunctionTransformer):
    """Changes nothing, and accepts the groups that the step after it would refuse."""

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}

    def fit(self, X: ArrayLike, y: object = None, groups: object = None) -> "TakesGroups":
        return super().fit(X)


class FinalEstimator(Pipeline):
    """Stacking hands its final estimator all that it was given, asked for or not."""

    def set_params(self, **params: object) -> "FinalEstimator":
        self[-1].set_params(**params)
        return self


def _can_ask(part: object) -> bool:
    return hasattr(part, "set_fit_request") and has_fit_parameter(part, "groups")


def _refuse_groups(value: object) -> None:
    for part in all_parts(value, frozen=False):
        if isinstance(part, InnerFolds):
            part.routed = False
        elif _can_ask(part):
            part.set_fit_request(groups=False)  # type: ignore[attr-defined]


def _swaps_in_a_step_without_groups(settings: Mapping[str, object]) -> bool:
    """A search sends every candidate the same metadata, and one that cannot take it fails."""
    grids = settings.get("param_grid") or settings.get("param_distributions") or []
    return any(
        not takes_groups(clone(settings["estimator"]).set_params(**{name: clone(v, safe=False)}))
        for grid in (grids if isinstance(grids, list | tuple) else [grids])
        for name, values in (grid.items() if isinstance(grid, Mapping) else ())
        if isinstance(values, list | tuple)
        for v in values
    )


def takes_groups(part: object, method: str = "fit") -> bool:
    """An estimator that routes nothing, such as AdaBoost, declares so by raising."""
    try:
        return bool(get_routing_for_object(part).consumes(method, ["groups"]))
    except NotImplementedError:
        return False


def _on_groups(
    part: BaseEstimator, cv: object, y: np.ndarray, inner: InnerGroups
) -> "InnerFolds | None":
    """Folds of whole groups, unless the user chose a splitter that takes none."""
    by_count = cv is None or isinstance(cv, Integral)
    takes_splitters = is_from_library(type(part).__init__) and not isinstance(part, TargetEncoder)
    has_groups = not inner.on_demand and len(set(inner.groups)) < len(inner.groups)
    if by_count and takes_splitters and has_groups:
        cv = SceneKFold(cv or _DEFAULT_INNER_FOLDS, inner.seed)  # type: ignore[arg-type]
    return InnerFolds(cv, y, inner.groups, inner.task) if takes_groups(cv, "split") else None


class InnerFolds(BaseCrossValidator):
    """A splitter that knows the training rows' groups, for estimators that route it none."""

    __metadata_request__split: ClassVar[dict[str, bool]] = {"groups": True}
    task = "classes"  # For one in an older model file.

    def __init__(
        self, splitter: BaseCrossValidator, y: np.ndarray, groups: np.ndarray, task: str
    ) -> None:
        self.splitter, self.codes, self.groups = splitter, pd.factorize(y)[0], groups
        self.routed, self.task = True, str(task)
        classes = self.codes if task == Task.CLASSES else np.zeros(len(y))
        self.scarcest = max(2, int(pd.Series(groups).groupby(classes).nunique().min()))

    def get_metadata_routing(self) -> object:
        return super().get_metadata_routing() if self.routed else get_routing_for_object(None)

    def get_n_splits(
        self, X: ArrayLike = (), y: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> int:
        if isinstance(self.splitter, SceneKFold):
            return min(self.splitter.n_splits, self.scarcest)
        return self.splitter.get_n_splits(X, y, self.groups if y is None else self._of(y, groups))

    def split(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Iterator[Fold]:
        groups = self._of(y, groups)
        if isinstance(self.splitter, SceneKFold):  # A fold cannot be told to add photos.
            seed = self.splitter.random_state
            return iter(grouped_folds(y, groups, self.get_n_splits(), seed, self.task))
        return self.splitter.split(X, y, groups)

    def _of(self, y: ArrayLike, groups: ArrayLike | None) -> ArrayLike:
        if groups is not None:
            return groups
        codes = pd.factorize(np.asarray(y))[0]
        return self.groups if np.array_equal(codes, self.codes) else np.arange(len(codes))
