"""Writing train, valid and test parts, as manifests or as folders of copies."""

import json
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import pandas as pd

from fadm.datasets.classes import ClassMap
from fadm.datasets.dataset import MASK_COLUMNS, Dataset
from fadm.datasets.loading import Data, load_dataset
from fadm.evaluation.design import Design
from fadm.evaluation.dividing import PARTS, divide
from fadm.report.folder import new_run, write_contents
from fadm.report.table_files import left_out_table
from fadm.support.errors import InputError
from fadm.support.files import PathLike
from fadm.support.outputs import check_outputs
from fadm.support.parallel import Progress, Work, silent
from fadm.support.seeds import RandomState, as_seed

RECORD = "split.json"
_TABLES = [f"{name}.csv" for name in (*PARTS, "all", "left_out")]
_UNSAFE = re.compile(r'[\x00-\x1f<>:"/\\|?*]|^\.|[. ]$')


def split(
    dataset: Data,
    out: PathLike | None = None,
    *,
    shares: Sequence[float] = (70, 15, 15),
    folders: bool = False,
    unique: bool = False,
    group_by: str | None = None,
    classes: ClassMap = None,
    random_state: RandomState = 0,
    n_jobs: int | None = -1,
    cache: bool = True,
    progress: Progress = silent,
) -> Dataset:
    """Divide photos into stratified train, valid and test parts, with no scene on two sides.

    Parameters
    ----------
    dataset : Dataset, path, or list of them
        It is never changed.
    out : path, optional
        A folder for ``train.csv``, ``valid.csv``, ``test.csv`` and ``all.csv``.
    shares : three numbers, default=(70, 15, 15)
        Of the photos, in any unit. Valid's or test's may be 0.
    folders : bool, default=False
        Also copy the photos and masks to ``out/PART/CLASS``. Those of a ZIP always are.
    unique : bool, default=False
        Keep only the largest file of each set of copies. Other shots of a scene stay.
    group_by : str, optional
        A column, such as the plot, whose values also stay on one side.
    classes : path or dict, optional
        A class map, as for `load_dataset`.
    random_state : int, RandomState or None, default=0
        Draws the parts.
    n_jobs : int or None, default=-1
        Threads: -1 is one a core. It changes no result.
    cache : bool, default=True
        Whether to keep results for files on disk, by their content. It changes no result.
    progress : callable, optional
        Called with a stage's name, the work done and the work in all.

    Returns
    -------
    Dataset
        With its groups and a ``split`` column, which `train` and ``compare(split="given")`` use.

    Examples
    --------
    >>> import fadm
    >>> _ = fadm.write_leaves("leaves", per_class=4)
    >>> parts = fadm.split("leaves", "parts", shares=(2, 1, 1))
    >>> parts.columns["split"].value_counts().sort_index().to_dict()
    {'test': 6, 'train': 12, 'valid': 6}
    """
    loaded = load_dataset(dataset, classes=classes, features=False, labelled=False)
    design = Design(seed=as_seed(random_state), group_by=group_by)
    return split_with_notes(
        loaded, out, shares, folders, unique, design, Work(n_jobs, cache, progress)
    )[0]


def split_with_notes(
    dataset: Dataset,
    out: PathLike | None,
    shares: Sequence[float],
    folders: bool,
    unique: bool,
    design: Design,
    work: Work,
) -> tuple[Dataset, list[str]]:
    sources = [path for path in (dataset.source, *dataset.sources.values()) if path]
    # An unpacked archive lasts only as long as the cache keeps it.
    folders |= any(path.suffix.casefold() == ".zip" for path in sources)
    if out is not None:
        _check_room(Path(out), dataset, sources, folders)
    dataset, notes = divide(dataset, shares, unique, design, work)
    if out is not None:
        settings = {"data": dataset.name, "shares": list(shares), "unique": unique}
        settings |= {"group_by": design.group_by, "seed": design.seed, "notes": notes}
        _write(dataset, Path(out), folders, settings)
    return dataset, notes


def _check_room(out: Path, dataset: Dataset, sources: list[Path], folders: bool) -> None:
    """Only what an earlier split wrote may be replaced."""
    for source in sources:
        if source.is_dir() and out.resolve().is_relative_to(source.resolve()):
            raise InputError(
                f"{out} is inside the data, which a split never changes. Change --out."
            )
    check_outputs([out / name for name in (*_TABLES, RECORD)], dataset.input_files())
    earlier: set[str] = set()
    with suppress(OSError, ValueError, KeyError, TypeError):
        record = json.loads((out / RECORD).read_bytes())
        earlier = {RECORD, *record["files"], *record["copies"]}
    trees = [out / part for part in PARTS if folders or part in earlier]
    files = [out / name for name in (*_TABLES, RECORD, *PARTS * folders)]
    for file in [*files, *(file for tree in trees for file in tree.rglob("[!.]*"))]:
        if file.is_file() and file.relative_to(out).as_posix() not in earlier:
            raise InputError(
                f"{file} is not from an earlier split, and would be lost. Change --out."
            )
    places = [tree.resolve() for tree in trees if tree.exists()]
    for path in dataset.input_files() if places else ():
        if any(map(Path(path).resolve().is_relative_to, places)):
            raise InputError(f"{path} is an input, and would be overwritten. Change --out.")


def _write(dataset: Dataset, out: Path, folders: bool, settings: dict[str, object]) -> None:
    table = dataset.manifest(None if folders else out)
    copies = _rename(table, dataset.labels.tolist()) if folders else {}
    parts = {f"{part}.csv": rows.drop(columns="split") for part, rows in table.groupby("split")}
    tables = {**parts, "all.csv": table, "left_out.csv": left_out_table(dataset.left_out)}
    contents = {name: rows for name, rows in tables.items() if len(rows)}
    names = [*contents, *table["split"].unique().tolist() * folders]
    with new_run(names, out / RECORD, [out / name for name in (*_TABLES, *PARTS)]) as draft:
        for name, source in copies.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, draft / name)
        write_contents(draft, contents, settings | {"copies": list(copies)}, RECORD, names)


def _rename(table: pd.DataFrame, labels: list[str]) -> dict[str, str]:
    """Point the table to each file's place in the folders, and give the source of each place."""
    masks = [name for name in table if name.casefold() in MASK_COLUMNS]
    safe = {label: _UNSAFE.sub("_", label)[:100] for label in labels}
    if len({name.casefold() for name in safe.values()}) < len(safe):
        raise InputError("Two classes would share a folder's name. Rename one with --classes.")
    copies: dict[str, str] = {}
    taken: set[str] = set()
    for at, (label, part) in enumerate(zip(labels, table["split"], strict=True)):
        stem = first = Path(part, safe[label], Path(table.at[at, "path"]).stem).as_posix()
        number = 1
        while stem.casefold() in taken:
            stem = f"{first}-{(number := number + 1)}"
        taken.add(stem.casefold())
        for column in ("path", *masks):
            if source := table.at[at, column]:
                mark = "" if column == "path" else f"_{column.casefold()}"
                table.at[at, column] = name = stem + mark + Path(source).suffix
                copies[name] = source
    return copies
