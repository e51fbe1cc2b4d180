"""Rows of bytes on disk, by key. SQLite keeps them whole through a crash or a second run."""

import shutil
import sqlite3
import time
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Self

import fadm
from fadm.datasets.archives import remove_archives
from fadm.support.files import cache_folder, local_cache_folder

MAX_BYTES = 4 * 2**30
PARTS = ("rows", "archives", "checkpoints")
"""The cache's folders. Nothing else in `FADM_CACHE_DIR` is ours to count or delete."""
_KEYS_A_QUERY = 900
_CHECKSUM_BYTES = 4
_FILE = "rows.sqlite"
_DAMAGE = (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
"""Our statements are fixed, so a plain error means that the table's definition is damaged."""
_SCHEMA = """
    CREATE TABLE IF NOT EXISTS rows (key BLOB UNIQUE, day INTEGER, value BLOB);
    CREATE INDEX IF NOT EXISTS by_day ON rows (day);
"""
_installed_version = cache(metadata.version)  # It parses a file each time.


def library_versions(*others: str) -> str:
    """For a key: a new release of any of these can round, resample or decode differently."""
    import cv2
    import numba
    import numpy
    import PIL

    modules = (fadm, numpy, cv2, PIL, numba)
    installed = sorted({"scipy", "pi-heif", "tifffile", *others})
    return repr([*(module.__version__ for module in modules), *map(_installed_version, installed)])


class RowCache:
    """A store that drops what was longest unused once it passes `MAX_BYTES`.

    Until it is entered, it holds nothing and keeps nothing. A cache that cannot be read or
    written costs time, not the run. Each value is stored with a checksum, and one that fails it
    counts as absent.
    """

    def __init__(self) -> None:
        self._database: sqlite3.Connection | None = None
        self._today = int(time.time() // 86_400)

    def __enter__(self) -> Self:
        with self._optional():
            (folder := _folder_of("rows")).mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(folder / _FILE, timeout=60)
            self._database.executescript(_SCHEMA)
        return self

    def __exit__(self, *exception: object) -> None:
        if self._database:
            self._database.close()
        self._database = None

    def get(self, keys: list[bytes]) -> dict[bytes, bytes]:
        """The values of those keys that are stored."""
        found: list[tuple[bytes, int, bytes]] = []
        if keys and (database := self._database):
            with self._optional(), database:
                for start in range(0, len(keys), _KEYS_A_QUERY):
                    some = keys[start : start + _KEYS_A_QUERY]
                    marks = ",".join("?" * len(some))
                    query = f"SELECT key, day, value FROM rows WHERE key IN ({marks})"
                    found += filter(_is_whole, database.execute(query, some))
                aged = [(self._today, key) for key, day, _ in found if day != self._today]
                database.executemany("UPDATE rows SET day = ? WHERE key = ?", aged)
        return {key: stored[:-_CHECKSUM_BYTES] for key, _, stored in found}

    def put(self, values: dict[bytes, bytes]) -> None:
        """Store all of the values, or none."""
        if values and (database := self._database):
            with self._optional(), database:
                rows = [
                    (key, self._today, value + _checksum(key, value))
                    for key, value in values.items()
                ]
                database.executemany("INSERT OR REPLACE INTO rows VALUES (?, ?, ?)", rows)
                oldest = "SELECT rowid FROM rows ORDER BY day, rowid LIMIT 64"
                while _bytes_used(database) > MAX_BYTES:
                    if not database.execute(f"DELETE FROM rows WHERE rowid IN ({oldest})").rowcount:
                        break

    @contextmanager
    def _optional(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, UnicodeError, MemoryError) as error:
            self.__exit__()
            advice = "Try 'fadm cache --clear', or set FADM_CACHE_DIR."
            if _is_damage(error):
                with suppress(OSError):
                    (_folder_of("rows") / _FILE).unlink()
                    advice = "It was damaged, and starts afresh."
            warnings.warn(
                f"Going on without the cache in {cache_folder()} ({error}). {advice}", stacklevel=1
            )


def _is_damage(error: Exception) -> bool:
    # An error that Python's own wrapper raises has no code.
    return vars(error).get("sqlite_errorcode", 0) & 0xFF in _DAMAGE or isinstance(
        error, UnicodeError
    )


def _checksum(key: bytes, value: bytes) -> bytes:
    """Of the key too, so that a damaged key cannot lead to another photo's row."""
    return zlib.crc32(value, zlib.crc32(key)).to_bytes(_CHECKSUM_BYTES)


def _is_whole(row: tuple[object, object, object]) -> bool:
    key, _, stored = row
    if not (isinstance(key, bytes) and isinstance(stored, bytes)):
        return False
    return stored[-_CHECKSUM_BYTES:] == _checksum(key, stored[:-_CHECKSUM_BYTES])


def _bytes_used(database: sqlite3.Connection) -> int:
    pages, free, size = (
        database.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("page_count", "freelist_count", "page_size")
    )
    return (pages - free) * size


def _folder_of(part: str) -> Path:
    """SQLite's locks are not safe on a network drive, so the rows stay on this machine."""
    return (local_cache_folder() if part == "rows" else cache_folder()) / part


def cache_sizes() -> dict[str, int]:
    """The bytes in each part of the cache."""
    return {
        part: sum(p.stat().st_size for p in _folder_of(part).rglob("*") if p.is_file())
        for part in PARTS
    }


def clear_cache() -> None:
    """Delete all but the archives that a run is reading."""
    remove_archives()
    for part in set(PARTS) - {"archives"}:
        if (folder := _folder_of(part)).exists():
            shutil.rmtree(folder)
