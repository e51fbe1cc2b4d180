"""Keeping a user's own code out of the metadata routing that carries the groups to it.

Routing is a global setting, and code that was written without it fails under it: a call of
`cross_val_score(groups=…)` is one example.
"""

import functools
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from sklearn import config_context, get_config
from sklearn.base import BaseEstimator

from fadm.engine.stage import Stage
from fadm.models.parts import all_parts, estimators_in, is_estimator, is_from_library

_METHODS = (
    *("fit", "fit_transform", "fit_resample", "transform"),
    *("predict", "predict_proba", "decision_function", "score"),
)


def own_methods(kind: type) -> dict[str, Callable]:
    """Those that neither scikit-learn nor we define."""
    found = {name: inspect.getattr_static(kind, name, None) for name in _METHODS}
    return {
        name: method
        for name, method in found.items()
        if inspect.isfunction(method)
        and not (is_from_library(method) or method.__module__.startswith("fadm."))
    }


@contextmanager
def routing_around(model: BaseEstimator) -> Iterator[None]:
    """Switch routing on, but for the user's methods, which run under the caller's settings.

    Meanwhile each of their steps has a subclass of its own class, which its clones inherit.
    """
    if not get_config()["enable_metadata_routing"]:
        for part in all_parts(model, frozen=False):
            if is_estimator(part) and not isinstance(part, Stage) and own_methods(type(part)):
                part.__class__ = _unrouted(type(part))
    with config_context(enable_metadata_routing=True):
        yield
    for part in estimators_in(model):
        part.__class__ = vars(type(part)).get("_own_class", type(part))


def _unrouted(kind: type) -> type:
    if "_own_class" in vars(kind):
        return kind
    methods = {name: _without_routing(method) for name, method in own_methods(kind).items()}
    return type(kind)(
        kind.__name__, (kind,), methods | {"_own_class": kind, "__module__": kind.__module__}
    )


def _without_routing(method: Callable) -> Callable:
    @functools.wraps(method)
    def call(*args: Any, **kwargs: Any) -> Any:
        with config_context(enable_metadata_routing=False):
            return method(*args, **kwargs)

    return call
