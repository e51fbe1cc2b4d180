"""Where Numba keeps the kernels that it has compiled."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import numba
import platformdirs

_ROOM = 2**25
"""Twice what all of our kernels take. Numba ends the run if the disk fills as it stores one."""


@contextmanager
def kernel_store(package: Path) -> Iterator[bool]:
    """For compiling one of this package's kernels: whether any folder can keep it.

    Numba is told the folder, as its own test of one that is read-only hangs on Windows.
    """
    folder, own = _folder_with_room(package), numba.config.CACHE_DIR
    if folder and folder != package / "__pycache__":
        numba.config.CACHE_DIR = str(folder)
    elif folder:
        numba.config.CACHE_DIR = ""
    try:
        yield folder is not None
    finally:
        numba.config.CACHE_DIR = own


@cache
def _folder_with_room(package: Path) -> Path | None:
    """In Numba's own order of preference."""
    chosen = [Path(numba.config.CACHE_DIR).absolute()] if numba.config.CACHE_DIR else []
    users = platformdirs.user_cache_path("numba", appauthor=False)
    for folder in (*chosen, package / "__pycache__", users):
        with suppress(OSError):  # Only a write tells: on Windows, `os.access` allows any folder.
            folder.mkdir(parents=True, exist_ok=True)
            (probe := folder / f"fadm-{os.getpid()}.probe").touch()
            probe.unlink()
            if shutil.disk_usage(folder).free > _ROOM:
                return folder
    return None
