"""Chains of image stages, and the keys by which equal ones are shared and cached."""

from dataclasses import dataclass
from typing import Any

import numpy as np

Route = tuple[Any, ...]
"""Image stages, the last of which is a feature extractor."""

_NO_EFFECT_ON_OUTPUT = ("n_jobs", "cache")


@dataclass(frozen=True)
class PlannedRoute:
    """A route with what is needed to run it, worked out once for all images."""

    stages: Route
    keys: tuple[str, ...]
    """Names the decoded image, and then each stage's output."""
    decode_size: int
    width: int
    dtype: np.dtype
    cacheable: bool

    @property
    def key(self) -> str:
        return self.keys[-1]


def plan(route: Route) -> PlannedRoute:
    first, last = route[0], route[-1]
    keys = [f"read1({first.decode_size()})"]
    for stage in route:
        keys.append(f"{keys[-1]}>{_describe(stage)}")
    width, dtype = len(last.feature_names()), np.dtype(last.dtype)
    cacheable = _USERS_OWN not in keys[-1]
    return PlannedRoute(route, tuple(keys), first.decode_size(), width, dtype, cacheable)


_USERS_OWN = "<user's own "


def _describe(value: Any) -> str:
    if value is None or isinstance(value, str | int | float | np.generic):
        return repr(value)
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_describe, value))}]"
    if hasattr(value, "__fspath__"):
        return repr(str(value))
    if not type(value).__module__.startswith("fadm."):
        # We cannot tell when its code changes, so it is never cached, and equals only itself.
        return f"{_USERS_OWN}{id(value)}>"
    params = value.get_params(deep=False) if hasattr(value, "get_params") else vars(value)
    settings = [f"{k}={_describe(v)}" for k, v in params.items() if k not in _NO_EFFECT_ON_OUTPUT]
    fingerprint = value.fingerprint() if hasattr(value, "fingerprint") else ""
    return (
        f"{type(value).__name__}{getattr(value, 'version', 1)}({','.join(settings)}){fingerprint}"
    )
