"""A manifest that is saved after each edit, and that the user may also edit elsewhere."""

import os
import threading
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from fadm.datasets.dataset import FILE_COLUMNS
from fadm.datasets.manifests import read_with_paths
from fadm.report.table_files import write_table
from fadm.report.text import printable
from fadm.support.errors import InputError
from fadm.support.paths import path_from
from fadm.workflows.review.folder import Stamp, saving, stamp
from fadm.workflows.review.places import Places

Row = dict[str, str]
_STRAYS_NAMED = 200


class LiveManifest:
    """The file is the only record.

    The user's own columns are kept, and so are strays: rows whose paths match no photo. Of
    `columns`, a file needs only the first.
    """

    def __init__(self, name: str, columns: tuple[str, ...], places: Places) -> None:
        self.file, self._columns = places.folder.path / name, columns
        self._places, self._photos = places, places.photos
        self._lock = threading.RLock()
        self._stamp: Stamp = None
        self._rows: dict[int, Row] = {}
        self._strays: list[Row] = []
        self._has_old_paths, self._moved_from = False, ""
        self.rows()

    def rows(self) -> Mapping[int, Row]:
        """By the photo's number, as the file has them now. Any change gives a new mapping."""
        with self._lock:
            if (now := stamp(self.file)) != self._stamp:
                self._rows, self._strays = self._read() if now else ({}, [])
                self._stamp = now
            return self._rows

    def update(self, changes: Mapping[int, Row]) -> None:
        """Set these cells, and save. A row that is left with only its path goes."""
        with self._lock:
            rows = dict(self.rows())
            rows |= self._new_rows([number for number in changes if number not in rows])
            for number, cells in changes.items():
                rows[number] = rows[number] | cells
                if not any(cell for name, cell in rows[number].items() if name != "path"):
                    del rows[number]
            if listed := [*self._strays, *rows.values()]:
                with saving(self.file) as draft:
                    write_table(pd.DataFrame(listed, dtype=object).fillna(""), draft)
            else:  # No command reads a manifest without rows.
                self.file.unlink(missing_ok=True)
            self._rows, self._stamp, self._has_old_paths = rows, stamp(self.file), False

    def correct_paths(self) -> None:
        """Write where the photos are, if they have moved, as the commands need that."""
        with self._lock:
            if self.rows() and self._has_old_paths:
                self.update({})

    def content(self) -> list[list[Any]]:
        """All that the commands would use, without anything that changes when the photos move."""
        with self._lock:
            named = [(self._photos.name(number), row) for number, row in self.rows().items()]
            named += [(row["path"], row) for row in self._strays]
        return sorted(
            [name, sorted((key, cell) for key, cell in row.items() if cell and key != "path")]
            for name, row in named
        )

    def notice(self) -> dict[str, Any]:
        """What the user should know of its paths."""
        with self._lock:
            self.rows()
            strays = [printable(row["path"]) for row in self._strays if row[self._columns[0]]]
        return {
            "file": self.file.name,
            "movedFrom": printable(self._moved_from),
            "strayCount": len(strays),
            "strays": strays[:_STRAYS_NAMED],
        }

    def _new_rows(self, numbers: list[int]) -> dict[int, Row]:
        # A list from `pick` has the collection's other columns, and a group must not be empty.
        header = next(iter(self._strays or self._rows.values()), {})
        carried = [name for name in header if name not in ("path", *self._columns)]
        rows = {number: {"path": self._checked_path(number)} for number in numbers}
        if carried and numbers:
            known = self._photos.dataset.subset(np.array(numbers)).manifest()
            for name in known.columns.intersection(carried):
                for row, cell in zip(rows.values(), known[name], strict=True):
                    is_file = cell and name.casefold() in FILE_COLUMNS
                    row[name] = path_from(self.file.parent, cell) if is_file else cell
        return {number: row | dict.fromkeys(self._columns, "") for number, row in rows.items()}

    def _checked_path(self, number: int) -> str:
        path = self._places.stored(number)
        if path.encode(errors="replace").decode() != path:
            raise InputError(
                f"The name of {self._photos.name(number)} is not valid text, so a manifest cannot "
                "hold it. Rename the file, and start again."
            )
        return path

    def _read(self) -> tuple[dict[int, Row], list[Row]]:
        table = read_with_paths(self.file, ("path", *self._columns))
        table = table.rename(columns={n: n.lower() for n in table if n.lower() in self._columns})
        if missing := [name for name in ("path", self._columns[0]) if name not in table]:
            raise InputError(f"{self.file} has lost its column {missing[0]!r}. Put it back.")
        table = table.assign(**{name: "" for name in self._columns if name not in table})
        numbers, moved_from = self._places.numbers(table["path"].tolist())
        rows: dict[int, Row] = {}
        strays = []
        for number, row in zip(numbers, table.to_dict("records"), strict=True):
            if number in rows:
                raise InputError(f"{self.file} lists {row['path']} twice. Keep one of the rows.")
            if number >= 0:
                rows[number] = row | {"path": self._places.stored(number)}
            else:
                strays.append(row)
        if not rows:
            self._refuse_another_collection(strays)
        self._has_old_paths, self._moved_from = moved_from is not None, moved_from or ""
        return rows, strays

    def _refuse_another_collection(self, strays: list[Row]) -> None:
        for row in strays:
            if os.path.isfile(self.file.parent / row["path"]):  # noqa: PTH113  Never raises.
                raise InputError(
                    f"{self.file} lists {row['path']}, which is not among these photos. Give each "
                    "collection its own --out."
                )
