"""Reading and writing CSV files as spreadsheets do."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fadm.support.errors import InputError
from fadm.support.files import PathLike, atomic

HEADER_NAMES = {
    "path": ("path", "file", "filename", "file_name", "filepath", "file_path", "image"),
    "label": ("label", "class"),
    "group": ("group",),
    "split": ("split",),
}
"""The columns with a meaning. Each is the first of its names that a table has, in any case."""
NUMBER = r"[-+−(]?[.,]?\d[\d\s.,'’]*(?:[eE][-+]?\d+)?[%)-]?"
"""What someone meant as a number, though it may not be a plain one. A date does not match."""
_SEPARATORS = ",;\t|"
_LINES_ABOVE_HEADER = 20
_ROWS_AT_ONCE = 50_000
_FORMULA_START = r"'*[=+\-@\t\r]"


def read_table(path: Path) -> pd.DataFrame:
    """The cells as trimmed text, indexed by line number."""
    try:
        text = path.read_text(encoding="utf-8-sig")
        lines = io.StringIO(text)
        separator, header, header_line = _find_header(lines, path)
        reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=False)
        rows = dict(_filled_rows(reader, header_line))
    except (UnicodeDecodeError, csv.Error) as error:
        raise InputError(f"{path} is not a UTF-8 table. Save it as 'CSV UTF-8'.") from error
    width = len(header)
    for line, row in rows.items():
        if any(cell.strip() for cell in row[width:]):
            raise InputError(
                f"{path}, line {line}: more cells than the header's {width}. "
                f"Put quotes around any value that holds {separator!r}."
            )
        row[:] = [_plain(cell) for cell in row[:width]] + [""] * (width - len(row))
    if not rows:
        raise InputError(f"{path} has a header but no rows.")
    table = pd.DataFrame(list(rows.values()), index=list(rows), columns=header, dtype=object)
    repeats_header = table["label"].str.casefold().isin(HEADER_NAMES["label"])
    # A nameless column is a saved row index, or a spreadsheet's empty margin.
    return table.loc[~repeats_header, [name != "" for name in header]]


def _filled_rows(reader: Any, lines_before: int) -> Iterator[tuple[int, list[str]]]:
    for row in reader:
        if "".join(row).strip():
            yield lines_before + reader.line_num, row


def _find_header(lines: io.StringIO, path: Path) -> tuple[str, list[str], int]:
    for number in range(1, _LINES_ABOVE_HEADER + 1):
        line = lines.readline()
        for separator in _SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            header = _name_columns([_plain(cell) for cell in cells])
            if "label" in header and len(header) > 1:
                name, count = Counter(filter(None, header)).most_common(1)[0]
                if count > 1:
                    raise InputError(f"{path} has {count} columns named {name!r}. Keep one.")
                return separator, header, number
    raise InputError(f"{path} has no header with a 'label' column. Expected: path,label[,group].")


def _name_columns(cells: list[str]) -> list[str]:
    folded = [cell.casefold() for cell in cells]
    chosen = {
        next((name for name in names if name in folded), None): meaning
        for meaning, names in HEADER_NAMES.items()
    }
    return [chosen.get(name, cell) for name, cell in zip(folded, cells, strict=True)]


def _plain(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and re.match(_FORMULA_START, cell) else cell


def parse_numbers(cells: pd.Series, path: Path) -> np.ndarray | None:
    """A column's numbers, or None if it is text. A decimal comma is allowed."""
    try:
        numbers = cells.to_numpy().astype(float)
    except ValueError:
        with_comma = cells[cells.str.contains(",")]
        if len(with_comma) and with_comma.str.fullmatch(r"-?[1-9]\d{0,2},\d{3}").all():
            raise InputError(
                f"{path}, line {with_comma.index[0]}: the comma in {with_comma.iloc[0]!r} may mark "
                "decimals or thousands. Save the numbers with a decimal point and no separators."
            ) from None
        numbers = pd.to_numeric(cells.str.replace(",", "."), errors="coerce").to_numpy(float)
        if not cells.str.fullmatch(NUMBER).any():
            return None
    if not np.isfinite(numbers).all():
        line = cells.index[~np.isfinite(numbers)][0]
        raise InputError(
            f"{path}, line {line}: {cells[line]!r} in column {cells.name!r} is not a plain number. "
            "Correct it, or remove the row or the column."
        )
    return numbers


def write_table(table: pd.DataFrame, target: PathLike) -> None:
    """Write a CSV file, to six digits, in which no text can run as a spreadsheet formula."""
    with (
        atomic(target) as draft,
        draft.open("w", encoding="utf-8", errors="replace", newline="") as file,
    ):
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(map(as_text, table.columns))
        # By column and in parts, which is twice as fast as pandas and bounds the memory.
        for start in range(0, len(table), _ROWS_AT_ONCE):
            part = table.iloc[start : start + _ROWS_AT_ONCE]
            writer.writerows(zip(*(_cells(column) for _, column in part.items()), strict=True))


def _cells(column: pd.Series) -> list[object]:
    if column.dtype.kind == "f":
        return [
            f"{v:.6g}" if v == v else "" for v in column.to_numpy(float, na_value=np.nan).tolist()
        ]
    codes, values = pd.factorize(column)
    return np.array([*map(as_text, values), ""], object)[codes].tolist()


def as_text(cell: object) -> object:
    """Put an apostrophe before text that starts as a formula does. Reading takes it off."""
    if isinstance(cell, str) and re.match(_FORMULA_START, cell):
        return cell if re.fullmatch(r"-[\d.]+", cell) else f"'{cell}"
    return cell


def left_out_file(table: Path) -> Path:
    """Where the files that have no row in `table` are listed."""
    return table.with_name(f"{table.stem}.left_out.csv")


def left_out_table(causes: dict[str, str]) -> pd.DataFrame:
    return pd.DataFrame(list(causes.items()), columns=["path", "cause"])


def write_or_remove(table: pd.DataFrame, target: Path) -> None:
    """An empty table gets no file, and an earlier run's must not pass for this one's."""
    if table.empty:
        target.unlink(missing_ok=True)
    else:
        write_table(table, target)
