"""Train, valid and test parts, as manifests or as folders of copies."""

import re
import shlex
import shutil
from pathlib import Path

import pandas as pd

from fadm.datasets.dataset import FILE_COLUMNS, Dataset
from fadm.datasets.target import Task
from fadm.evaluation.splits import PARTS
from fadm.report.folder import as_json, write_files
from fadm.report.scales import WORDS
from fadm.report.table_files import left_out_table
from fadm.report.text import count
from fadm.support.errors import InputError
from fadm.support.outputs import Output
from fadm.support.printout import Printout

SPLIT_FILES = (*(f"{name}.csv" for name in (*PARTS, "all", "left_out")), "split.json")
_UNSAFE = re.compile(r'[\x00-\x1f<>:"/\\|?*]|^\.|[. ]$')


def write_split(
    dataset: Dataset, output: Output, folders: bool, settings: dict[str, object]
) -> None:
    table = dataset.manifest(None if folders else output.folder)
    copies = _rename(table, dataset.labels.tolist()) if folders else {}
    parts = {f"{part}.csv": rows.drop(columns="split") for part, rows in table.groupby("split")}
    tables = {**parts, "all.csv": table, "left_out.csv": left_out_table(dataset.left_out)}
    with output.writing() as draft:
        for name, source in copies.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, draft / name)
        write_files(draft, {name: rows for name, rows in tables.items() if len(rows)})
        write_files(draft, {"split.json": as_json(settings)})


def split_printout(dataset: Dataset, copies: set[str], notes: list[str], folder: Path) -> Printout:
    """The `copies` were left out on purpose, so they are counted and not listed."""
    blocks = [_counts(dataset), *notes]
    if copies:
        blocks.append(f"Left out {count(len(copies), 'copy', 'copies')}. left_out.csv lists them.")
    blocks.append(
        "Each set of near-duplicates that was found lies in one part. "
        f"`fadm train {folder / 'all.csv'}{_declaration(dataset)}` uses the parts."
    )
    unused = {name: cause for name, cause in dataset.left_out.items() if name not in copies}
    return Printout(blocks, unused)


def _declaration(dataset: Dataset) -> str:
    """The options that say what the labels are, which a manifest does not record."""
    declared = dataset.declared
    task = ["--task", declared.task] * (declared.task != Task.CLASSES)
    order = ["--order", ",".join(declared.names)] * bool(declared.labels)
    return f" {shlex.join(task + order)}".rstrip()


def _counts(dataset: Dataset) -> pd.DataFrame:
    """Each part's photos by label or, for numbers, its values in brief."""
    target, parts = dataset.target, pd.Categorical(dataset.column("split"), PARTS)
    parts = parts.remove_unused_categories()
    if target.is_numeric:
        values = pd.to_numeric(pd.Series(dataset.labels), "coerce").groupby(parts, observed=True)
        table = values.agg(Lowest="min", Median="median", Highest="max").map("{:.4g}".format)
        return (
            pd.concat([values.size().rename("Photos"), table], axis=1)
            .rename_axis("Part")
            .reset_index()
            .astype(str)
        )
    labels = pd.Categorical.from_codes(target.codes(dataset.labels) + 1, ["", *target.names])
    table = pd.crosstab(labels, parts, rownames=[WORDS[target.task].one.capitalize()])
    return table.rename(columns=str).reset_index().astype(str)


def _rename(table: pd.DataFrame, labels: list[str]) -> dict[str, str]:
    """Point the table to each file's place in the folders, and give the source of each place."""
    masks = [name for name in table if name.casefold() in FILE_COLUMNS]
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
