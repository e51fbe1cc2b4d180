"""Estimators as JSON and arrays, and back. Whatever is not fadm's own goes through skops."""

import os
import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from fadm.engine.stage import LOCAL_SETTINGS
from fadm.models.parts import live_steps
from fadm.persistence.foreign import pack, public_class, unpack
from fadm.persistence.stored_types import FROZEN

_STATE = re.compile(r"[a-zA-Z]\w*_")


@dataclass
class Encoder:
    """Turns values into JSON, and collects their arrays."""

    arrays: list[np.ndarray] = field(default_factory=list)
    foreign: list[int] = field(default_factory=list)
    """The arrays that hold skops files."""

    def encode(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            return self.encode(value.item())
        if isinstance(value, float) and not np.isfinite(value):
            return {"float": repr(value)}
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, os.PathLike):
            return os.fspath(value)
        if isinstance(value, list | tuple | dict | np.ndarray):
            return self._container(value)
        if type(value) is Pipeline:
            return {"pipeline": self._steps(value)}
        if _find_class(type(value).__name__) is type(value):
            return {"estimator": self._estimator(value)}
        self.foreign.append(len(self.arrays))
        self.arrays.append(pack(value))
        return {"skops": self.foreign[-1]}

    def _container(self, value: list | tuple | dict | np.ndarray) -> Any:
        if isinstance(value, list):
            return [self.encode(item) for item in value]
        if isinstance(value, tuple):
            return {"tuple": self.encode(list(value))}
        if isinstance(value, dict):
            return {"dict": [self.encode(list(pair)) for pair in value.items()]}
        if value.dtype == object:
            return {"objects": self.encode(value.tolist())}
        self.arrays.append(value)
        return {"array": len(self.arrays) - 1}

    def _steps(self, pipeline: Pipeline) -> list[Any]:
        before, live = len(self.foreign), live_steps(pipeline)
        steps: list[Any] = [[name, self.encode(step)] for name, step in live]
        for at, ((_, step), (_, own)) in enumerate(zip(steps, live, strict=True)):
            entry = step.get("estimator", {})
            if len(self.foreign) > before:  # Other libraries' steps may pick columns by name.
                entry["output"] = getattr(own, "_sklearn_output_config", {}).get("transform")
            elif at:  # After loading, ours hand each other plain arrays.
                entry.get("state", {}).pop("feature_names_in_", None)
        return steps

    def _estimator(self, value: BaseEstimator) -> dict[str, Any]:
        return {
            "class": type(value).__name__,
            "params": {
                key: None if isinstance(item, np.random.RandomState) else self.encode(item)
                for key, item in value.get_params(deep=False).items()
                if key not in LOCAL_SETTINGS
            },
            "state": {
                k: self.encode(item) for k, item in vars(value).items() if _STATE.fullmatch(k)
            },
        }


@dataclass
class Decoder:
    """Rebuilds values. What does not follow the format raises a built-in error."""

    arrays: dict[int, np.ndarray]
    foreign: dict[int, bytes] = field(default_factory=dict)
    trusted: list[str] = field(default_factory=list)

    def decode(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.decode(item) for item in value]
        if not isinstance(value, dict):
            return value
        ((tag, content),) = value.items()
        if tag == "estimator":
            estimator = self._estimator(content["class"], content["params"], content["state"])
            output = content.get("output")
            return estimator.set_output(transform=output) if output else estimator
        build: dict[str, Any] = {
            "float": float,
            "tuple": tuple,
            "dict": dict,
            "objects": lambda items: np.fromiter(items, object),
            "array": self.arrays.pop,
            "skops": lambda number: unpack(self.foreign.pop(number), self.trusted),
            "pipeline": lambda steps: Pipeline(list(map(tuple, steps))),
        }
        return build[tag](self.decode(content))

    def _estimator(self, name: str, params: dict[str, Any], state: dict[str, Any]) -> BaseEstimator:
        if (kind := _find_class(name)) is None:
            raise ValueError(f"{name!r} is not an estimator of this fadm")
        refused = [key for key in params if key in LOCAL_SETTINGS]
        refused += [key for key in state if not _STATE.fullmatch(key) or hasattr(kind, key)]
        if refused:
            raise ValueError(f"a file cannot set {refused[0]!r}")
        estimator = kind(**{key: self.decode(item) for key, item in params.items()})
        vars(estimator).update({key: self.decode(item) for key, item in state.items()})
        return estimator


def _find_class(name: str) -> type | None:
    found = FROZEN.get(name) or public_class(name)
    return found if found and issubclass(found, BaseEstimator) else None
