"""Manifests and feature tables, as people and download sites write them."""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath

import numpy as np
import pandas as pd

from fadm.datasets.counters import numbers_the_rows
from fadm.datasets.dataset import FILE_COLUMNS
from fadm.datasets.folders import find_files, holds_photos, split_of
from fadm.datasets.images import SUFFIXES
from fadm.datasets.labels import spelling_key
from fadm.datasets.tables import HEADER_NAMES, NUMBER, Origin, parse_numbers, read_table
from fadm.support.errors import InputError

MIN_FEATURES_BESIDE_PATHS = 10
"""With fewer numeric columns, a table of paths is a manifest, and the numbers are notes."""
ROBOFLOW = "_classes.csv"
PHOTO_IDS = ("image_id", "image_name", "img", "photo", "id")
"""Names for `path` that count only if they lead to photos."""
_DESIGN_COLUMNS = {"id", "index", "plot", "site", "season", "year", "camera", "fold", "plant"}
_TOTALS = ("total", "grandtotal", "sum", "mean", "average")
_MOSTLY = 0.8
"""A column with this fraction of zeros and ones is meant to hold nothing else."""


@dataclass(frozen=True)
class Wanted:
    """What the caller needs of a table. The fields are the options of `load_dataset`."""

    features: bool | None = False
    metadata: Sequence[str] = ()
    labelled: bool = True
    target: str | None = None

    @property
    def columns(self) -> list[str]:
        """Those whose every cell counts."""
        return [*HEADER_NAMES, "labels", *FILE_COLUMNS, *self.metadata, *self.targets]

    @property
    def targets(self) -> list[str]:
        return [self.target.strip().casefold()] if self.target else []


@dataclass(frozen=True)
class Listing:
    """`path`, `label` and other columns of text; any features; and the rows that are not used."""

    table: pd.DataFrame
    features: pd.DataFrame | None = None
    left_out: dict[str, str] = field(default_factory=dict)
    row_counters: tuple[str, ...] = ()


def companion_of(feature_table: Path) -> Path:
    """Where `fadm extract` keeps a manifest's groups and other columns."""
    return feature_table.with_name(f"{feature_table.stem}.fadm-columns.csv")


def read_manifest(path: Path, wanted: Wanted) -> Listing:
    return as_listing(
        read_with_paths(path, wanted.columns, wanted.targets), Origin.of(path), wanted
    )


def read_with_paths(
    path: Path, used: Sequence[str] = (), targets: Sequence[str] = ()
) -> pd.DataFrame:
    table = read_table(path, (*targets, "label", "labels", "path", *PHOTO_IDS), used)
    return with_paths(table, Origin.of(path))


def as_listing(table: pd.DataFrame, origin: Origin, wanted: Wanted) -> Listing:
    """From the table that `with_paths` gave."""
    left_out: dict[str, str] = {}
    if wanted.target:  # Columns of 0 and 1 are then no classes.
        table = table.assign(label=table.get("label", ""))
    else:
        table, left_out = with_labels(table, origin, wanted.labelled)
    full = ["path", "group", "label"] if wanted.labelled else ["path", "group"]
    for name in table.columns.intersection(full):
        if len(empty := table.index[table[name] == ""]):
            raise InputError(f"{origin.at(empty[0])}: the {name} is empty. Fill or drop the row.")
    not_features = {name.casefold() for name in (*wanted.columns, *_DESIGN_COLUMNS)}
    candidates = [name for name in table if name.casefold() not in not_features]
    features = wanted.features
    if features is None:
        features = "path" not in table or _holds_features(table[candidates], table["path"], origin)
    if features:
        return _feature_listing(table, candidates, origin, left_out)
    if "path" not in table:
        raise InputError(f"{origin} has no 'path' column. Expected: path,label[,group].")
    return Listing(table, None, left_out)


def _feature_listing(
    table: pd.DataFrame, candidates: list[str], origin: Origin, left_out: dict[str, str]
) -> Listing:
    last = table.iloc[-1]
    if any(spelling_key(c) in _TOTALS and (table[n] == c).sum() == 1 for n, c in last.items()):
        raise InputError(f"{origin.at(table.index[-1])}: that row sums up the others. Remove it.")
    parsed = {name: parse_numbers(table[name], origin) for name in candidates}
    numbers = {name: values for name, values in parsed.items() if values is not None}
    if not numbers:
        raise InputError(f"{origin} has neither a 'path' column nor columns of numbers.")
    counters = [name for name, values in numbers.items() if numbers_the_rows(values)]
    if len(counters) == len(numbers):
        raise InputError(f"{origin} has no features: {counters[0]!r} only numbers the rows.")
    features = pd.DataFrame(numbers).drop(columns=counters)
    table = _join_companion(table.drop(columns=features.columns), origin)
    if "path" not in table:
        table["path"] = [f"row {number}" for number in range(1, len(table) + 1)]
    return Listing(table, features, left_out, tuple(counters))


def with_paths(table: pd.DataFrame, origin: Origin) -> pd.DataFrame:
    """Paths with forward slashes. Bare names are looked for in the photo folders beside it."""
    folder = origin.folder
    ids = [name for alias in PHOTO_IDS for name in table if name.casefold() == alias]
    for column in ["path"] if "path" in table else ids:
        names = table[column].map(lambda name: _slashed(name, folder))
        if any(os.path.isfile(folder / name) for name in names):  # noqa: PTH113  Never raises.
            return table.assign(**{column: names}).rename(columns={column: "path"})
        # Any feature table has an `id`, and any folder a 1.jpg.
        bare_numbers = column == "id" and names.str.isdigit().all()
        found = names if bare_numbers else _located(names, table.get("label"), origin)
        if column == "path" or not found.equals(names):
            return table.assign(**{column: found}).rename(columns={column: "path"})
    return table


def _located(names: pd.Series, labels: pd.Series | None, origin: Origin) -> pd.Series:
    if names.str.contains("/").any():
        return names
    places = _photos_by_name(origin.folder, set(() if labels is None else labels))
    split = split_of(PurePath(origin.name).stem)

    def locate(line: int) -> str:
        found = places[names[line]]
        if split:
            found = [f for f in found if set(map(split_of, f.parts[:-1])) <= {split, ""}] or found
        if labels is not None:
            found = [f for f in found if labels[line] in f.parts] or found
        if len(found) > 1:
            raise InputError(
                f"{origin.at(line)}: {names[line]} could be {found[0]} or {found[1]}. "
                "Write the folder too."
            )
        return found[0].as_posix() if found else names[line]

    return pd.Series([locate(line) for line in names.index], names.index, names.dtype)


def _photos_by_name(folder: Path, classes: set[str]) -> dict[str, list[PurePath]]:
    """Those in the folder, and in its photo and class folders, with their suffix and without."""
    files = [PurePath(file.name) for file in folder.iterdir()]
    for inner in list(files):
        if (holds_photos(inner.name) or inner.name in classes) and (folder / inner).is_dir():
            files += [inner / file for file in find_files(folder / inner)[0]]
    places = defaultdict(list)
    for file in sorted(file for file in files if file.suffix.casefold() in SUFFIXES):
        places[file.name].append(file)
        places[file.stem].append(file)
    return places


def _slashed(name: str, folder: Path) -> str:
    keeps = "\\" not in name or (os.sep == "/" and (folder / name).exists())
    return name if keeps else name.replace("\\", "/")


def with_labels(
    table: pd.DataFrame, origin: Origin, needed: bool
) -> tuple[pd.DataFrame, dict[str, str]]:
    """The table with a `label` column, however it gave its classes, and the rows with none."""
    if "label" in table:
        return table, {}
    flags = _flags(table)
    one_hot = flags.shape[1] > 1 and (needed or (flags.sum(axis=1) == 1).all())  # Not `sprayed`.
    if plural := [name for name in table if name.casefold() == "labels"]:
        sets, table = _listed_classes(table[plural[0]]), table.drop(columns=plural[0])
    elif "path" in table and (one_hot or origin.name == ROBOFLOW):
        sets, table = _flagged_classes(flags, table, origin), table.drop(columns=flags.columns)
    elif needed:
        raise InputError(
            f"{origin} has no header with a 'label' column. Expected: path,label[,group]."
        )
    else:
        return table.assign(label=""), {}
    for line, labels in sets[sets.map(len) > 1].items():
        name = table["path"][line] if "path" in table else "this row"
        raise InputError(
            f"{origin.at(line)}: {name} has several labels ({', '.join(labels)}), and can have "
            "one. Choose one, or drop the row."
        )
    table = table.assign(label=sets.map("".join))
    if not needed or "path" not in table:
        return table, {}
    unlabelled = table["label"] == ""
    left_out = dict.fromkeys(table["path"][unlabelled], f"it has no class in {origin.name}")
    return table[~unlabelled], left_out


def _listed_classes(cells: pd.Series) -> pd.Series:
    """A cell holds several classes if each of its words is also a cell by itself."""
    words = cells.str.split(r"[\s,;|]+", regex=True)
    return words.where(words.map(set(cells).issuperset), cells.map(lambda cell: [cell]))


def _flagged_classes(flags: pd.DataFrame, table: pd.DataFrame, origin: Origin) -> pd.Series:
    if len(others := np.argwhere(~flags.isin([0, 1]))):
        line, name = flags.index[others[0, 0]], flags.columns[others[0, 1]]
        raise InputError(f"{origin.at(line)}: {table[name][line]!r} in {name!r} is not 0 or 1.")
    flags = flags.drop(columns="Unlabeled", errors="ignore")
    return pd.Series([list(flags.columns[row]) for row in flags.to_numpy() == 1], table.index)


def _flags(table: pd.DataFrame) -> pd.DataFrame:
    """The columns that are mostly 0 or 1, as numbers."""
    others = table.drop(columns=table.columns.intersection(list(HEADER_NAMES)))
    truths = {"true": "1", "false": "0"}
    numbers = others.apply(lambda cells: pd.to_numeric(cells.str.lower().replace(truths), "coerce"))
    return numbers.loc[:, numbers.isin([0, 1]).mean() > _MOSTLY]


def _holds_features(others: pd.DataFrame, names: pd.Series, origin: Origin) -> bool:
    numeric = [name for name in others if others[name].head(20).str.fullmatch(NUMBER).any()]
    if len(numeric) >= MIN_FEATURES_BESIDE_PATHS:
        return True
    if numeric and not any((origin.folder / name).exists() for name in names):
        raise InputError(
            f"No image of {origin} exists (the first is {names.iloc[0]}). Correct the paths or, to "
            f"use the numbers in {', '.join(numeric)} as features, pass --features."
        )
    return False


def _join_companion(table: pd.DataFrame, origin: Origin) -> pd.DataFrame:
    companion = companion_of(origin.file) if origin.file else None
    if "path" not in table or not companion or not companion.exists():
        return table
    more = read_table(companion, ("path",), HEADER_NAMES).drop_duplicates("path").set_index("path")
    more.index = more.index.map(lambda name: _slashed(name, origin.folder))
    if len(missing := table["path"][~table["path"].isin(more.index)]):
        raise InputError(f"{companion} lacks {missing.iloc[0]}. Add it, or delete that file.")
    return table.join(more.drop(columns=more.columns.intersection(table.columns)), on="path")
