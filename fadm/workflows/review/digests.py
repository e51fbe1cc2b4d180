"""Short values that change when a file or a record does, and not when it is moved or copied."""

import hashlib
import json
import os
import zlib
from functools import lru_cache
from pathlib import Path

from fadm.support.files import PathLike

_SAMPLED_BYTES = 2**14
_SAMPLES_KEPT = 2**18


def digest(value: object) -> str:
    """Of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def file_digest(file: Path) -> str:
    """It is "" for a file that does not exist."""
    if not file.is_file():
        return ""
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def photo_digest(file: PathLike) -> str:
    """Of the file's size and its middle, as reading all of a collection would take minutes.

    It is "" for a file that cannot be read.
    """
    try:
        status = os.stat(file)  # noqa: PTH116  A Path for each photo would double the time.
        return _sampled(os.fspath(file), status.st_size, status.st_mtime_ns)
    except OSError:
        return ""


@lru_cache(_SAMPLES_KEPT)
def _sampled(file: str, size: int, changed: int) -> str:
    with Path(file).open("rb") as opened:
        opened.seek(max(0, size - _SAMPLED_BYTES) // 2)
        return f"{size}-{zlib.crc32(opened.read(_SAMPLED_BYTES)):08x}"
