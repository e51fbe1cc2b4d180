"""A labelled collection of images, or of feature rows."""

import os
import weakref
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from fadm.datasets.labels import one_spelling
from fadm.datasets.legends import Legend, read_legend
from fadm.datasets.tables import SPREADSHEET_ERROR
from fadm.datasets.target import Target
from fadm.support.display import notebook_html
from fadm.support.errors import InputError
from fadm.support.files import PathLike

MASK_COLUMNS = ("mask", "leaf_mask")
FILE_COLUMNS = (*MASK_COLUMNS, "strokes")
"""A manifest's columns of files that go with a photo."""
_KEPT: dict[int, object] = {}


def keep_with(paths: np.ndarray, lease: object) -> None:
    """Hold the lease on a temporary folder for as long as these paths are in use."""
    if lease is not None:
        _KEPT[id(paths)] = lease
        weakref.finalize(paths, _KEPT.pop, id(paths))


@dataclass(frozen=True, eq=False)
class Dataset:
    """What `load_dataset` returns. Every array and table has one entry a photo.

    Attributes
    ----------
    paths : ndarray of str, of shape (n_photos,)
        Absolute paths.
    labels : ndarray of str, of shape (n_photos,)
        The classes, grades or numbers, as text. It is "" for a photo without one.
    groups : ndarray of str, of shape (n_photos,), or None
        Photos that must stay on one side of a split share a value. None if the input names none.
    names : ndarray of str, of shape (n_photos,)
        The paths as the input gives them, for tables and reports.
    columns : DataFrame of str
        A manifest's other columns, and in ``split`` any train, valid or test folder.
    features : DataFrame of float, or None
        The numbers of a feature table.
    source : Path or None
        The input, if there was only one.
    left_out : dict of str to str
        The cause for each file that is not used.
    folder : Path or None
        What the input's relative paths start from.
    paired : bool
        Whether any masks were found by their names, and not listed in a manifest.
    legend : dict or None
        What the masks' values mean. `with_legend` sets it.
    sources : dict of str to Path
        Where several inputs were joined, each by its name in the ``source`` column.
    class_map : dict of str to str
        The renaming that was applied to the labels.
    row_counters : tuple of str
        A feature table's columns that only number the rows. They are in `columns`, not `features`.
    temporary : bool
        Whether `paths` lead to copies that do not last: of a ZIP's photos, or of images in memory.
    declared : Target
        The task, the column, and any type and order that the input gave its labels.
    has_integer_groups : bool
        Whether a DataFrame gave the groups as integers, which a splitter then gets.

    Examples
    --------
    >>> import fadm
    >>> data = fadm.load_dataset(fadm.write_leaves("leaves", per_class=2))
    >>> data.subset(data.labels == "healthy").table()
                   path    label
    0  healthy/0000.png  healthy
    1  healthy/0001.png  healthy
    """

    paths: np.ndarray
    labels: np.ndarray
    groups: np.ndarray | None
    names: np.ndarray
    columns: pd.DataFrame
    features: pd.DataFrame | None = None
    source: Path | None = None
    left_out: dict[str, str] = field(default_factory=dict)
    folder: Path | None = None
    paired: bool = False
    legend: Legend | None = None
    sources: dict[str, Path | None] = field(default_factory=dict)
    class_map: dict[str, str] = field(default_factory=dict)
    row_counters: tuple[str, ...] = ()
    temporary: bool = False
    declared: Target = field(default_factory=Target)
    has_integer_groups: bool = False

    @cached_property
    def target(self) -> Target:
        """What is predicted: its `task`, and these photos' `labels` in their type and order."""
        return self.declared.on(self.labels)

    @property
    def name(self) -> str:
        """The input's name, without its folders."""
        return self.source.name if self.source else ", ".join(self.sources) or "data in memory"

    def __len__(self) -> int:
        return len(self.labels)

    def __repr__(self) -> str:
        origin = self.source or self.name
        count = "" if self.declared.is_numeric else f"{len(set(self.labels))} "
        return f"Dataset({len(self)} rows, {count}{self.declared.task}, from {origin})"

    def _repr_html_(self) -> str:
        table = self.table()
        if self.declared.is_numeric:
            table["label"] = self.declared.name
        by_class = table.groupby("label")
        counts = by_class.size().to_frame("photos")
        if self.groups is not None:
            counts["groups"] = by_class["group"].nunique()
        notes = [f"Files left out: {len(self.left_out):,}. See left_out."] if self.left_out else []
        return notebook_html(f"{self.name}: {len(self):,} photos", counts.reset_index(), notes)

    def subset(self, rows: np.ndarray) -> Self:
        """Some of the photos.

        Parameters
        ----------
        rows : ndarray of bool or of int
            A mask with an entry a photo, or positions.

        Returns
        -------
        Dataset
            Those photos, with their labels, groups and columns.
        """
        features, paths = self.features, self.paths[rows]
        keep_with(paths, _KEPT.get(id(self.paths)))
        return replace(
            self,
            paths=paths,
            labels=self.labels[rows],
            groups=None if self.groups is None else self.groups[rows],
            names=self.names[rows],
            columns=self.columns.iloc[rows].reset_index(drop=True),
            features=None if features is None else features.iloc[rows].reset_index(drop=True),
        )

    def with_legend(self, legend: PathLike | Mapping[object, str] | None) -> Self:
        """The same photos, with a meaning for their masks' values.

        Parameters
        ----------
        legend : path, dict or None
            A table of ``value,part``, or a dict. A part is "background", "leaf" or "lesion".

        Returns
        -------
        Dataset
            A copy with that legend.
        """
        return self if legend is None else replace(self, legend=read_legend(legend))

    def without(self, causes: dict[int, str]) -> Self:
        """Leave out the rows at these positions, and record why."""
        if not causes:
            return self
        named: dict[str, str] = {}
        for row, cause in causes.items():  # A manifest may list a file twice.
            name = self.names[row]
            named[f"{name} (row {row + 1})" if name in named else name] = cause
        if len(causes) == len(self):
            name, cause = next(iter(named.items()))
            raise InputError(f"None of the {len(self)} images can be read. {name}: {cause}.")
        kept = self.subset(np.delete(np.arange(len(self)), list(causes)))
        return replace(kept, left_out=self.left_out | named)

    def column(self, name: str) -> np.ndarray:
        """One of the input's columns, by its name in any case, with one spelling of each value."""
        table = self.table().drop(columns="path")
        matches = [found for found in table if found.casefold() == name.strip().casefold()]
        if not matches:
            raise InputError(f"There is no column {name!r}. The columns are: {', '.join(table)}.")
        cells = table[matches[0]].astype(str)
        for row, cell in cells.drop_duplicates().items():
            if not cell or SPREADSHEET_ERROR.fullmatch(cell):
                raise InputError(
                    f"Column {matches[0]!r} is {cell or 'empty'} for {self.names[row]}."
                )
        return one_spelling(cells)

    def cells(self) -> list[dict[str, str]]:
        """Each photo's cells of `columns`, by their names in lower case."""
        names = [name.casefold() for name in self.columns]
        return [dict(zip(names, row, strict=True)) for row in self.columns.to_numpy(str).tolist()]

    def table(self) -> pd.DataFrame:
        """The photos as a table, with their paths as the input gives them.

        Returns
        -------
        DataFrame
            With ``path``, ``label``, any ``group``, and the input's other columns.
        """
        groups = {} if self.groups is None else {"group": self.groups}
        known = pd.DataFrame({"path": self.names, "label": self.labels, **groups})
        return pd.concat([known, self.columns], axis=1)

    def manifest(self, folder: PathLike | None = None) -> pd.DataFrame:
        """The photos as a table that can be saved as a manifest.

        Parameters
        ----------
        folder : path, optional
            Where it will be saved. Photos and masks inside that folder then get relative paths.
            All others are absolute, so they hold anywhere. On Windows too, they have "/".

        Returns
        -------
        DataFrame
            With ``path``, any ``label`` and ``group``, and the input's other columns.
        """
        inside = "" if folder is None else str(Path(folder).absolute() / "_")[:-1]
        table = self.table() if any(self.labels) else self.table().drop(columns="label")
        for name in table:
            if name == "path" or name.casefold() in FILE_COLUMNS:
                paths = self.paths if name == "path" else self.mask_paths(name.casefold())
                table[name] = [path.removeprefix(inside).replace(os.sep, "/") for path in paths]
        return table

    def mask_paths(self, column: str) -> list[str]:
        """The absolute path of each photo's mask in this column, or "" where there is none."""
        found = [name for name in self.columns if name.casefold() == column]
        if not found:
            return [""] * len(self)
        folder = self.folder or Path.cwd()
        return [cell and str(folder / cell.replace("\\", "/")) for cell in self.columns[found[0]]]

    def input_files(self) -> list[str]:
        """Everything that a command must not overwrite."""
        masks = (path for column in FILE_COLUMNS for path in self.mask_paths(column) if path)
        inputs = filter(None, (self.source, *self.sources.values()))
        return [*self.paths, *masks, *map(str, inputs)]
