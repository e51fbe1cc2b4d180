"""Feature tables that wait in temporary files, so that only the fold in hand is in memory."""

import shutil
import tempfile
import weakref
from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from fadm.engine.photo import Photo
from fadm.engine.stage import Chain
from fadm.engine.tables import read_blocks, read_tables
from fadm.support.parallel import Work, dask_client

MOST_IN_MEMORY = 2**29
_ROWS_AT_ONCE = 2048


class StoredTable:
    """As much of an array's interface as the folds use."""

    def __init__(self, width: int, dtype: np.dtype) -> None:
        self.shape, self.dtype = (0, width), dtype
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)

    def __len__(self) -> int:
        return self.shape[0]

    def append(self, rows: np.ndarray) -> None:
        self._file.seek(0, 2)
        self._file.write(np.ascontiguousarray(rows, self.dtype).data)
        self._file.flush()
        self.shape = len(self) + len(rows), self.shape[1]

    def take(self, rows: np.ndarray, axis: int = 0) -> np.ndarray:
        taken = np.empty((len(rows), self.shape[1]), self.dtype)
        blocks = rows // _ROWS_AT_ONCE
        for number in np.unique(blocks):
            # Mapped, as workers share the file's position. Block by block, to keep little resident.
            start = int(number) * _ROWS_AT_ONCE
            shape = min(_ROWS_AT_ONCE, len(self) - start), self.shape[1]
            block = np.memmap(self._file, self.dtype, "r", start * taken[0].nbytes, shape)
            taken[blocks == number] = block[rows[blocks == number] - start]
        return taken

    def __array__(self, dtype: object = None, copy: object = None) -> np.ndarray:
        return self.take(np.arange(len(self)))


Table: TypeAlias = np.ndarray | StoredTable


def describe(
    photos: Sequence[Photo], wanted: list[list[Chain]], work: Work
) -> tuple[list[Table], list[float], dict[int, str]]:
    """Each table, what a photo costs for it, and the cause for each photo that has no row."""
    empty = {id(table): table for table in read_tables([], wanted, Work()).tables}
    size = len(photos) * sum(table.shape[1] * table.itemsize for table in empty.values())
    if size <= MOST_IN_MEMORY or dask_client() or not _has_room(size):
        read = read_tables(photos, wanted, work, skip=True)
        return list(read.tables), read.milliseconds, read.causes()
    tables: list[StoredTable] = []
    costs: list[list[float]] = []
    causes: dict[int, str] = {}
    for block in read_blocks(photos, wanted, work, skip=True):
        if not tables:
            stores = {id(rows): StoredTable(rows.shape[1], rows.dtype) for rows in block.tables}
            tables = [stores[id(rows)] for rows in block.tables]
        for table, rows in dict(zip(tables, block.tables, strict=True)).items():
            table.append(rows)
        costs.append(block.milliseconds)
        causes |= block.causes()
    return list(tables), np.fmin.reduce(costs).tolist(), causes


def _has_room(size: int) -> bool:
    return shutil.disk_usage(tempfile.gettempdir()).free > size


def extended(table: Table, rows: np.ndarray) -> Table:
    if isinstance(table, np.ndarray):
        return np.concatenate([table, rows])
    table.append(rows)
    return table
