"""The rows of a CSV file or a workbook, as text."""

import csv
import re
import zipfile
from collections.abc import Callable, Iterator
from datetime import datetime, time
from itertools import islice
from pathlib import Path, PurePath

from fadm.datasets.images import SUFFIXES
from fadm.support.errors import InputError

TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
MAX_WORKBOOK_BYTES = 2**31
LINES_ABOVE_HEADER = 20
_SEPARATORS = ",;\t|"
Rows = dict[int, list[str]]
"""The rows that hold anything, by line number. The first is the header."""
HeaderTest = Callable[[list[str]], bool]


def read_rows(path: Path, is_header: HeaderTest) -> Rows:
    """The rows from the first header on. Empty if there is none."""
    if path.suffix.casefold() in (".xls", ".ods", ".numbers"):
        raise InputError(
            f"{path} is in a format that is not read. Save it as .xlsx or 'CSV UTF-8'."
        )
    if path.suffix.casefold() == ".json":
        raise InputError(
            f"{path} is JSON, not a table. To use a COCO or LabelMe file, name it in a manifest's "
            "mask column. From Label Studio, export COCO for outlines, or CSV for classes."
        )
    if path.suffix.casefold() in WORKBOOK_SUFFIXES:
        return _workbook_rows(path, is_header)
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            lines = [line.replace("\r\n", "\n") for line in file]  # A name may hold a lone "\r".
        for start, line in enumerate(lines[:LINES_ABOVE_HEADER]):
            # The likeliest first, as a header of one cell fits them all.
            for separator in sorted(_SEPARATORS, key=line.count, reverse=True):
                if is_header(_first_row(lines[start:], separator)):
                    return dict(_csv_rows(lines, start, separator, path))
    except (UnicodeDecodeError, csv.Error) as error:
        raise InputError(f"{path} is not a UTF-8 table. Save it as 'CSV UTF-8'.") from error
    return {}


def _first_row(lines: list[str], separator: str) -> list[str]:
    """A spreadsheet saves a wrapped title as a cell of several lines."""
    try:
        return next(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error:  # A stray quote, which runs on past the limit of a cell.
        return []


def first_rows(path: Path) -> list[list[str]]:
    """The cells where a header could be, of a file in any state."""
    if path.suffix.casefold() in WORKBOOK_SUFFIXES:
        sheets = _read_sheets(path, LINES_ABOVE_HEADER) if zipfile.is_zipfile(path) else {}
        return [row for rows in sheets.values() for row in rows]
    with path.open(encoding="utf-8-sig", errors="ignore") as file:
        lines = [re.sub('["\0]', "", line) for line in islice(file, LINES_ABOVE_HEADER)]
    return [re.split(f"[{_SEPARATORS}]", line) for line in lines]


def _csv_rows(
    lines: list[str], start: int, separator: str, path: Path
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines[start:], delimiter=separator, skipinitialspace=True)
    at, width = start, 0
    while at < len(lines):
        try:
            row = next(reader)
            own, width = lines[at : start + reader.line_num], width or len(row)
            if len(own) > 1 and _swallows_rows(own, row, separator, width):
                raise csv.Error
        except csv.Error as error:
            raise InputError(
                f"{path}, line {at + 1}: a quote is opened and not closed, so the rows after it "
                "would be lost. Close it, or remove it."
            ) from error
        if "".join(row).strip():
            yield at + 1, row
        at += len(own)


def _swallows_rows(lines: list[str], row: list[str], separator: str, width: int) -> bool:
    """Whether a cell of several lines is no note, but runs on to the next stray quote."""
    inner = [line.split(separator) for cell in row for line in cell.split("\n")[1:]]
    return "".join(lines).count('"') % 2 == 1 or any(
        len(cells) >= max(width, 2) or PurePath(cells[0].strip()).suffix.casefold() in SUFFIXES
        for cells in inner
    )


def _read_sheets(path: Path, most_rows: int | None = None) -> dict[str, list[list[str]]]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(entry.file_size for entry in archive.infolist())
        if size > MAX_WORKBOOK_BYTES:
            raise InputError(f"{path} unpacks to over {MAX_WORKBOOK_BYTES >> 30} GiB. Use CSV.")
        with path.open("rb") as file:
            sheets = {}
            for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()  # Some programs declare too few rows.
                rows = islice(sheet.values, most_rows)
                sheets[sheet.title] = [list(map(_as_typed, row)) for row in rows]
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise.
        raise InputError(
            f"{path} is damaged, has a password or is no workbook ({error})."
        ) from error
    return sheets


def _workbook_rows(path: Path, is_header: HeaderTest) -> Rows:
    found: dict[str, Rows] = {}
    for title, rows in _read_sheets(path).items():
        start = next(
            (at for at, r in enumerate(rows[:LINES_ABOVE_HEADER]) if is_header(r)), len(rows)
        )
        filled = {at: r for at, r in enumerate(rows[start:], start + 1) if "".join(r).strip()}
        if filled:
            found[title] = filled
    if len(found) > 1:
        raise InputError(f"{path} has several sheets to read ({', '.join(found)}). Keep one.")
    return next(iter(found.values()), {})


def _as_typed(value: object) -> str:
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    # openpyxl leaves this escape in text that a sheet holds inline.
    return "" if value is None else str(value).replace("_x005F_", "_")
