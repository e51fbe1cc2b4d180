"""Writing tables as CSV files or workbooks, in which no text can run as a formula."""

import codecs
import csv
import io
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING

import numpy as np
import orjson
import pandas as pd

from fadm.datasets.sheets import TABLE_SUFFIXES
from fadm.datasets.tables import as_text
from fadm.support.drafts import atomic
from fadm.support.errors import InputError

if TYPE_CHECKING:
    from xlsxwriter.worksheet import Worksheet

_ROWS_AT_ONCE = 50_000
_MARKUP = re.compile(r"(_)(x)(?=[0-9A-Fa-f]{4}_)|^(<)(r)(?=>)")
"""Text that a workbook takes for a character's code, such as _x1000_, or for rich text.

Programs differ in how they read its escape, but all join runs of text, so it is cut into runs.
"""
_SHEET_ROWS, _SHEET_COLUMNS = 2**20, 2**14
Block = tuple[pd.DataFrame, list[list] | None]
"""Some rows: their first columns, and for each row any further cells, from `feature_cells`."""


def check_table_name(target: Path) -> None:
    if target.suffix.casefold() not in TABLE_SUFFIXES:
        raise InputError(f"--out must end in {', '.join(TABLE_SUFFIXES)}, unlike {target}.")


def write_table(table: pd.DataFrame, target: Path) -> None:
    """Write to six digits, in the format of the suffix. A caller passes a draft's path."""
    # In parts, which bounds the memory.
    parts = (table.iloc[at : at + _ROWS_AT_ONCE] for at in range(0, len(table), _ROWS_AT_ONCE))
    write_blocks(list(table.columns), ((part, None) for part in parts), target)


def write_blocks(header: Sequence[str], blocks: Iterable[Block], target: Path) -> None:
    """As `write_table`, for rows that are still being worked out. Features keep all digits."""
    if target.suffix.casefold() == ".xlsx":
        return _write_workbook(header, blocks, target)
    is_ascii = True
    with target.open("w", encoding="utf-8", errors="replace", newline="") as file:
        for line in _lines(header, blocks, _separator(target)):
            is_ascii &= line.isascii()
            file.write(f"{line}\n")
    if not is_ascii:
        _mark_as_utf8(target)


def feature_cells(target: Path, parts: list[np.ndarray]) -> list:
    """One row's features as `target` takes them: as numbers, or already as one text.

    That has the shortest digits that give each value back. Python's take ten times as long.
    """
    values = np.concatenate(parts)
    if target.suffix.casefold() == ".xlsx":
        return values.tolist()
    listed = orjson.dumps(values, option=orjson.OPT_SERIALIZE_NUMPY).decode()
    return [listed[1:-1].replace(",", _separator(target)).replace("null", "nan")]


def _separator(target: Path) -> str:
    return "\t" if target.suffix.casefold() == ".tsv" else ","


def _lines(header: Sequence[str], blocks: Iterable[Block], separator: str) -> Iterator[str]:
    # Only with its own line ending, "\r\n", does csv quote a cell that holds either character.
    unended = SimpleNamespace(write=lambda line: line[:-2])
    as_line = csv.writer(unended, delimiter=separator).writerow
    yield as_line(map(as_text, header))
    for table, features in blocks:
        rows = zip(*(_cells(column) for _, column in table.items()), strict=True)
        for at, line in enumerate(map(as_line, rows)):
            yield line if features is None else separator.join([line, *features[at]])


def _mark_as_utf8(file: Path) -> None:
    """Without a byte order mark Excel garbles accents. A file of plain ASCII needs none."""
    with atomic(file) as marked, file.open("rb") as text, marked.open("wb") as copy:
        copy.write(codecs.BOM_UTF8)
        shutil.copyfileobj(text, copy)


def _cells(column: pd.Series) -> list[object]:
    if column.dtype.kind == "f":
        values = column.to_numpy(float, na_value=np.nan).tolist()
        return [f"{value:.6g}" if value == value else "" for value in values]
    codes, distinct = pd.factorize(column)
    return np.array([*map(as_text, distinct), ""], object)[codes].tolist()


def _write_workbook(header: Sequence[str], blocks: Iterable[Block], target: Path) -> None:
    import xlsxwriter
    from xlsxwriter.exceptions import FileCreateError

    # It is packed in memory, so that a full disk leaves no half-closed ZIP to fail again later.
    packed = io.BytesIO()
    as_typed = {"strings_to_formulas": False, "strings_to_urls": False, "constant_memory": True}
    book = xlsxwriter.Workbook(packed, as_typed | {"tmpdir": target.parent})
    book.set_properties({"created": datetime(2000, 1, 1)})  # The same run, the same bytes.
    sheet = book.add_worksheet()
    sheet.freeze_panes(1, 0)
    for number, row in enumerate(_typed_rows(header, blocks)):
        if number >= _SHEET_ROWS or len(row) > _SHEET_COLUMNS:
            raise InputError("The table is too large for a workbook. Write a .csv file.")
        for column, cell in enumerate(row):
            if isinstance(cell, str) and cell:
                _write_text(sheet, number, column, cell)
            elif not pd.isna(cell):
                sheet.write(number, column, cell)
    try:
        book.close()
    except FileCreateError as error:
        raise error.args[0] from None
    target.write_bytes(packed.getbuffer())


def _write_text(sheet: "Worksheet", row: int, column: int, text: str) -> None:
    """As typed. `write` would take "{=A1}" for a formula."""
    runs = [run for run in _MARKUP.split(text.encode(errors="replace").decode()) if run]
    if len(runs) == 1:
        sheet.write_string(row, column, runs[0])
    else:
        sheet.write_rich_string(row, column, *runs)


def _typed_rows(header: Sequence[str], blocks: Iterable[Block]) -> Iterator[Sequence[object]]:
    yield header
    for table, features in blocks:
        for at, row in enumerate(table.astype(object).to_numpy().tolist()):
            yield row if features is None else row + features[at]


def left_out_file(table: Path) -> Path:
    """Where the files that have no row in `table` are listed."""
    return table.with_name(f"{table.stem}.left_out.csv")


def left_out_table(causes: dict[str, str]) -> pd.DataFrame:
    return pd.DataFrame(list(causes.items()), columns=["path", "cause"])
