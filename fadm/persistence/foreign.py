"""The parts of a model that are not fadm's own, which skops stores without pickle."""

import io
import json
import zipfile
from collections.abc import Collection

import numpy as np

import fadm
from fadm.support.errors import InputError

_OURS = ("fadm.models.", "fadm.grouping.folds.")
_PLUMBING = {
    "fadm.evaluation.fitting._FinalEstimator",
    "fadm.evaluation.fitting._InnerFolds",
    "fadm.evaluation.fitting._TakesGroups",
    "sklearn.utils._metadata_requests.MetadataRequest",
    "sklearn.utils._metadata_requests.MethodMetadataRequest",
}
"""What sending groups to a model's parts leaves in it. Files name these, so they cannot move."""


def pack(value: object) -> np.ndarray:
    import skops.io  # It imports all of scikit-learn.

    try:
        data = _with_public_names(skops.io.dumps(value))
        skops.io.loads(data, trusted=skops.io.get_untrusted_types(data=data))
    except Exception as error:  # Whatever a user's class raises.
        raise InputError(
            f"Cannot save {getattr(value, '__name__', type(value).__name__)} ({error}). Define "
            "your classes and functions at the top of a module, and use no lambda."
        ) from error
    return np.frombuffer(data, np.uint8)


def _with_public_names(data: bytes) -> bytes:
    """Our classes as `fadm.NAME`, which holds wherever their modules move."""

    def rename(node: dict) -> dict:
        module = node.get("__module__")
        if isinstance(module, str) and _module_of(node.get("__class__")) == module:
            node["__module__"] = "fadm"
        return node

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


def _module_of(name: object) -> str:
    """That of the public class with this name, if there is one."""
    found = getattr(fadm, str(name)) if name in dir(fadm) else None
    return found.__module__ if isinstance(found, type) else ""


def check_trust(packed: Collection[np.ndarray], trusted: Collection[str]) -> list[str]:
    """The types that opening these calls for. Nothing is imported until all are trusted."""
    if not packed:
        return []
    import skops.io

    needed: set[str] = set()
    for array in packed:
        with zipfile.ZipFile(io.BytesIO(array.tobytes())) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > array.nbytes:
                raise ValueError("a step is compressed")
        needed.update(skops.io.get_untrusted_types(data=array.tobytes()))
    if refused := sorted(name for name in needed.difference(trusted) if not _is_harmless(name)):
        raise InputError(
            f"It holds types that can run code: {', '.join(refused)}. If you trust them and the "
            f"file, add --trust {','.join(refused)}, or in Python trusted={refused}."
        )
    return sorted(needed)


def _is_harmless(name: str) -> bool:
    """Our estimators of tables, inside a search or an ensemble. No function, and no import."""
    module, _, short = name.rpartition(".")
    return name in _PLUMBING or (module == "fadm" and _module_of(short).startswith(_OURS))


def unpack(packed: np.ndarray, trusted: list[str]) -> object:
    import skops.io

    try:
        return skops.io.loads(packed.tobytes(), trusted=trusted)
    except (ImportError, AttributeError) as error:
        raise InputError(
            f"It needs code that this program lacks ({error}). A file holds none: install or "
            "import the module, or put its folder in PYTHONPATH."
        ) from error
