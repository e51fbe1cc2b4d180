"""The parts of a model that are not fadm's own, which skops stores without pickle."""

import io
import json
import pickle
import warnings
import zipfile
from collections.abc import Callable, Collection
from typing import Any

import numpy as np
import pandas as pd
import sklearn
from scipy.stats.distributions import rv_frozen
from sklearn.compose import ColumnTransformer

import fadm
from fadm.models.parts import estimators_in, is_from_library, settings_of
from fadm.persistence import stored_types
from fadm.persistence.stored_types import FORMAT_2_NAMES, STORED_TYPES, Distribution
from fadm.support.errors import InputError

_TABLE_ESTIMATORS = ("fadm.models.", "fadm.heads.", "fadm.grouping.folds")
_MAIN = "__main__."
_ROUTING = {
    "sklearn.utils._metadata_requests.MetadataRequest",
    "sklearn.utils._metadata_requests.MethodMetadataRequest",
}
"""What asking for groups leaves in an estimator."""


def public_class(name: object) -> type | None:
    found = getattr(fadm, str(name)) if name in dir(fadm) else None
    return found if isinstance(found, type) else None


def pack(value: object) -> np.ndarray:
    import skops.io  # It imports all of scikit-learn.

    try:
        data = _renamed(skops.io.dumps(_storable_copy(value)), _to_stable_name)
        skops.io.loads(data, trusted=(needed := skops.io.get_untrusted_types(data=data)))
    except Exception as error:  # Whatever a user's class raises.
        raise InputError(
            f"Cannot save {getattr(value, '__name__', type(value).__name__)} ({error}). Define "
            "your classes and functions at the top of a module, and use no lambda."
        ) from error
    if local := [name.removeprefix(_MAIN) for name in needed if name.startswith(_MAIN)]:
        warnings.warn(
            f"This notebook or script defines {', '.join(local)}, and a model file holds no code. "
            "So `fadm predict` and other programs cannot open the file. Move the code into a .py "
            "file, import it from there, and train and save the model again.",
            stacklevel=2,
        )
    return np.frombuffer(data, np.uint8)


def _storable_copy(value: object) -> object:
    """Pickle only walks the objects in memory here. Nothing that it makes reaches the file."""
    _Simplifier(buffer := io.BytesIO()).dump(value)
    return pickle.loads(buffer.getvalue())


class _Simplifier(pickle.Pickler):
    """Replaces the settings that skops cannot store with ones that mean the same."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, rv_frozen):
            return Distribution, (value.dist.name, value.args, value.kwds)
        if isinstance(value, ColumnTransformer):
            build, arguments, state, *_ = value.__reduce_ex__(pickle.DEFAULT_PROTOCOL)
            return build, arguments, _columns_as_lists(state)
        if f"{type(value).__module__}.{type(value).__name__}" in _ROUTING:
            build, arguments, state, *_ = value.__reduce_ex__(pickle.DEFAULT_PROTOCOL)
            return build, arguments, state | {"owner": "an estimator"}  # It would be a cycle.
        return NotImplemented


def _columns_as_lists(value: Any) -> Any:
    if isinstance(value, pd.Index | pd.Series | pd.api.extensions.ExtensionArray):
        return value.tolist()
    if type(value) in (list, tuple):
        return type(value)(map(_columns_as_lists, value))
    if type(value) is dict:
        return {key: _columns_as_lists(item) for key, item in value.items()}
    return value


def _renamed(data: bytes, rename: Callable[[dict], dict]) -> bytes:
    """A skops file, with each node of its schema passed through `rename`."""
    with (
        zipfile.ZipFile(io.BytesIO(data)) as old,
        zipfile.ZipFile(file := io.BytesIO(), "w") as new,
    ):
        for name in old.namelist():
            content = old.read(name)
            if name == "schema.json":
                content = json.dumps(json.loads(content, object_hook=rename)).encode()
            new.writestr(name, content)
    return file.getvalue()


def _to_stable_name(node: dict) -> dict:
    """Our classes by names that hold wherever their modules move."""
    name, module = str(node.get("__class__")), node.get("__module__")
    if (public := public_class(name)) and public.__module__ == module:
        return node | {"__module__": "fadm"}
    if name in STORED_TYPES and STORED_TYPES[name].__module__ == module:
        return node | {"__module__": stored_types.__name__}
    return node


def _from_format_2(node: dict) -> dict:
    if name := FORMAT_2_NAMES.get(f"{node.get('__module__')}.{node.get('__class__')}"):
        return node | {"__module__": stored_types.__name__, "__class__": name}
    return node


def readable(packed: np.ndarray) -> bytes:
    """A step's array from a model file, as a skops file with today's names."""
    with zipfile.ZipFile(io.BytesIO(data := packed.tobytes())) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > packed.nbytes:
            raise ValueError("a step is compressed")
    return _renamed(data, _from_format_2)


def check_trust(steps: Collection[bytes], trusted: Collection[str]) -> list[str]:
    """The types that opening these calls for. Nothing is imported until all are trusted."""
    if not steps:
        return []
    import skops.io

    needed = {name for data in steps for name in skops.io.get_untrusted_types(data=data)}
    if refused := sorted(name for name in needed.difference(trusted) if not _is_harmless(name)):
        raise InputError(
            f"It holds types that can run code: {', '.join(refused)}. If you trust them and the "
            f"file, add --trust {','.join(refused)}, or in Python trusted={refused}."
        )
    return sorted(needed)


def _is_harmless(name: str) -> bool:
    """Our estimators of tables, inside a search or an ensemble. No function, and no import."""
    module, _, short = name.rpartition(".")
    if module == "fadm" and (public := public_class(short)):
        return public.__module__.startswith(_TABLE_ESTIMATORS)
    return name in _ROUTING or (module == stored_types.__name__ and short in STORED_TYPES)


def unpack(data: bytes, trusted: list[str]) -> object:
    import skops.io

    try:
        step = skops.io.loads(data, trusted=trusted)
    except (ImportError, AttributeError) as error:
        if "'__main__'" in str(error):
            raise InputError(
                f"It needs code from the notebook or script that saved it ({error}). Run those "
                "definitions before you open it, or train it again with them in a module."
            ) from error
        raise InputError(
            f"It needs code that this program lacks ({error}). A file holds none: install or "
            "import the module, or put its folder in PYTHONPATH."
        ) from error
    for part in estimators_in(step):
        if is_from_library(type(part)):
            _check_settings(part)
    return step


def _check_settings(part: object) -> None:
    try:
        settings_of(part)
    except AttributeError as error:
        raise InputError(
            f"It was saved with a version of scikit-learn whose steps {sklearn.__version__} cannot "
            f"read ({error}). Install that version, or train it again."
        ) from error
