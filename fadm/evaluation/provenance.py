"""What a run records of its data and software, and how a later run differs from that."""

import hashlib
import json
import os
import platform
import re
from collections.abc import Iterable, Iterator, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import cv2
import numpy as np

import fadm
from fadm.datasets.dataset import MASK_COLUMNS, Dataset
from fadm.engine.stage import definition, is_ours, result_settings
from fadm.models.parts import is_estimator, is_from_library
from fadm.support.notes import Note
from fadm.support.parallel import run_tasks

_LIBRARIES = ("numpy", "scipy", "scikit-learn", "numba", "pillow", "pandas")
_FILES_A_TASK = 64


def library_versions() -> dict[str, str]:
    return {
        "fadm": fadm.__version__,
        "python": platform.python_version(),
        "opencv": cv2.__version__,
        **{library: version(library) for library in _LIBRARIES},
    }


def digests(dataset: Dataset, n_jobs: int | None) -> dict[str, str]:
    """Of each thing in the data that a result can depend on. Where the files lie is not one."""
    masks = [path for column in MASK_COLUMNS for path in dataset.mask_paths(column) if path]
    others = [name for name in dataset.columns if name.casefold() not in MASK_COLUMNS]
    table = dataset.features
    parts = {
        "photos": _contents(list(dataset.paths), n_jobs) if table is None else [],
        "features": [] if table is None else [np.ascontiguousarray(table), str(list(table))],
        "masks": _contents(masks, n_jobs),
        "labels": dataset.labels,
        "groups": [] if dataset.groups is None else dataset.groups,
        "other columns": dataset.columns[others].to_numpy().ravel(),
    }
    return {name: _digest(items) for name, items in parts.items()}


def fingerprint(model: object) -> str:
    """Of a model's steps and settings, with the code of the user's own classes and functions."""
    return _digest([re.sub(r" at 0x[0-9a-fA-F]+", "", _spelt_out(model))])


def _spelt_out(value: object) -> str:
    if isinstance(value, Mapping):
        return str({key: _spelt_out(v) for key, v in value.items()})
    if isinstance(value, list | tuple):
        return ", ".join(map(_spelt_out, value))
    if not is_estimator(value):
        return definition(value)
    kind = type(value)
    code = "" if is_ours(value) or is_from_library(kind) else definition(kind)
    return f"{kind.__name__}{code}({_spelt_out(result_settings(value))})"


def _digest(items: Iterable[object]) -> str:
    total = hashlib.sha256()
    for item in items:
        total.update(item.data if isinstance(item, np.ndarray) else json.dumps(str(item)).encode())
    return total.hexdigest()[:16]


def _contents(paths: list[str], n_jobs: int | None) -> list[str]:
    tasks = [(paths[at : at + _FILES_A_TASK],) for at in range(0, len(paths), _FILES_A_TASK)]
    return [digest for some in run_tasks(_file_digests, tasks, n_jobs) for digest in some]


def _file_digests(paths: list[str]) -> list[str]:
    return list(map(_file_digest, map(Path, paths)))


def _file_digest(path: Path) -> str:
    if not (path.is_file() and os.access(path, os.R_OK)):  # Such as a mask that no model reads.
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def differences(then: Mapping[str, Any], now: Mapping[str, Any]) -> Iterator[Note]:
    """From the settings of two runs."""
    changed = [name for name, old in then.get("digests", {}).items() if now["digests"][name] != old]
    if then["n_images"] != now["n_images"]:
        yield Note("data_resized", then=then["n_images"], now=now["n_images"])
    elif changed:
        yield Note("data_changed", parts=changed)
    else:
        yield Note("data_same") if "digests" in then else Note("data_unchecked")
    before, after = then.get("fingerprints", {}), now["fingerprints"]
    if rows := [name for name in before if after.get(name, before[name]) != before[name]]:
        yield Note("models_changed", models=rows)
    if options := [name for name in ("scoring", "cv") if then[name] != now[name]]:
        yield Note("options_changed", options=options)
    old, new = then.get("versions", {}), now["versions"]
    if moved := [name for name in old if new.get(name) != old[name]]:
        yield Note("software_changed", changes=[f"{n} {old[n]} → {new.get(n)}" for n in moved])
