"""A manifest that is saved after each edit, and that the user may also edit elsewhere."""

import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from fadm.datasets.manifests import read_with_paths
from fadm.report.table_files import write_table
from fadm.support.errors import InputError
from fadm.workflows.review.folder import Stamp, saving, stamp
from fadm.workflows.review.photos import Photos

Row = dict[str, str]


class LiveManifest:
    """The file is the only record. Callers hold a lock around its use.

    The user's own columns are kept, and so are the rows of photos that have been deleted. Of
    `columns`, a file needs only the first.
    """

    def __init__(self, file: Path, columns: tuple[str, ...], photos: Photos) -> None:
        self.file, self._columns, self._photos = file, columns, photos
        self._stamp: Stamp = None
        self._rows: dict[int, Row] = {}
        self._deleted: list[Row] = []
        self.rows()

    def rows(self) -> Mapping[int, Row]:
        """By the photo's number, as the file has them now."""
        if (now := stamp(self.file)) != self._stamp:
            self._rows, self._deleted = self._read() if now else ({}, [])
            self._stamp = now
        return self._rows

    def update(self, changes: Mapping[int, Row]) -> None:
        """Set these cells, and save. A row that is left with only its path goes."""
        rows = dict(self.rows())
        for number, cells in changes.items():
            rows[number] = (rows.get(number) or self._new_row(number)) | cells
            if not any(cell for name, cell in rows[number].items() if name != "path"):
                del rows[number]
        if listed := [*self._deleted, *rows.values()]:
            with saving(self.file) as draft:
                write_table(pd.DataFrame(listed, dtype=object).fillna(""), draft)
        else:  # No command reads a manifest without rows.
            self.file.unlink(missing_ok=True)
        self._rows, self._stamp = rows, stamp(self.file)

    def _new_row(self, number: int) -> Row:
        path = str(self._photos.path(number))
        if path.encode(errors="replace").decode() != path:
            raise InputError(
                f"The name of {self._photos.name(number)} is not valid text, so a manifest cannot "
                "hold it. Rename the file, and start again."
            )
        # A list from `pick` has the collection's other columns, and a group must not be empty.
        header = next(iter([*self._deleted, *self._rows.values()]), {})
        known = self._photos.dataset.subset(np.array([number])).manifest().iloc[0]
        carried = {name: known[name] for name in header if name in known}
        return {"path": path} | carried | dict.fromkeys(self._columns, "")

    def _read(self) -> tuple[dict[int, Row], list[Row]]:
        table = read_with_paths(self.file, ("path", *self._columns))
        table = table.rename(columns={n: n.lower() for n in table if n.lower() in self._columns})
        if missing := [name for name in ("path", self._columns[0]) if name not in table]:
            raise InputError(f"{self.file} has lost its column {missing[0]!r}. Put it back.")
        table = table.assign(**{name: "" for name in self._columns if name not in table})
        paths = [self.file.parent / name for name in table["path"]]
        rows: dict[int, Row] = {}
        deleted = []
        for path, number, row in zip(
            paths, self._photos.numbers(paths), table.to_dict("records"), strict=True
        ):
            if number in rows:
                raise InputError(f"{self.file} lists {path} twice. Keep one of the rows.")
            if number >= 0:
                rows[number] = row
            elif os.path.lexists(path) or not path.parent.exists():
                raise InputError(
                    f"{self.file} lists {path}, which is not among these photos. Give each "
                    "collection its own --out. If the photos have moved, correct the paths."
                )
            else:
                deleted.append(row)
        return rows, deleted
