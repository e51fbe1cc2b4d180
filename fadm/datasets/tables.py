"""Reading tables as people and spreadsheets save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from fadm.datasets.sheets import WORKBOOK_SUFFIXES, Rows, first_rows, read_rows
from fadm.support.errors import InputError

HEADER_NAMES = {
    "path": ("path", "file", "filename", "file_name", "filepath", "file_path", "image"),
    "label": ("label", "class"),
    "group": ("group",),
    "split": ("split",),
}
"""The columns with a meaning. Each is the first of its names that a table has, in any case."""
NUMBER = r"[-+−(]?[.,]?\d[\d\s.,'’]*(?:[eE][-+]?\d+)?[%)-]?"
"""What someone meant as a number, though it may not be a plain one. A date does not match."""
FORMULA_START = r"'*[=+\-@\t\r]"
SPREADSHEET_ERROR = re.compile(
    r"#(N/[ABD]|N\.A\.|NV|SAKNAS!|Н/Д|GETTING_DATA|[¡¿]?[^\W\d_]{3,}(/0)?[!?])|Err:5\d\d"  # noqa: RUF001
)
"""What a failed formula leaves in its cell, such as #N/A or #DIV/0!, in the common languages."""
_PLAIN_NUMBER = r"[-+]?+(?:\d++\.?+\d*+|\.\d++)(?:[eE][-+]?+\d++)?+"
_PLAIN_NUMBERS = re.compile(rf"(?:{_PLAIN_NUMBER}\0)*+")


@dataclass(frozen=True)
class Origin:
    """Where a table came from: a file, or memory. Messages name it, and paths start from it."""

    title: str
    folder: Path
    file: Path | None = None

    @classmethod
    def of(cls, file: Path) -> Self:
        return cls(str(file), file.parent, file)

    @property
    def name(self) -> str:
        return self.file.name if self.file else self.title

    def at(self, line: object) -> str:
        return f"{self.title}, line {line}" if self.file else f"{self.title}, row {line}"

    def __str__(self) -> str:
        return self.title


def read_table(
    path: Path, wanted: Sequence[str] = ("label",), used: Collection[str] = ()
) -> pd.DataFrame:
    """The cells as trimmed text, indexed by line number. The header has a `wanted` column.

    A failed formula is refused in those columns, and in the `used` ones.
    """
    if not path.is_file():
        raise InputError(f"There is no table {path}.")
    # A title above the table can be one word, such as "Image".
    rows = read_rows(path, partial(_is_header, wanted=wanted, least=2))
    rows = rows or read_rows(path, partial(_is_header, wanted=wanted, least=1))
    if not rows:
        raise InputError(f"{path} has no header with a {wanted[0]!r} column.")
    header = rows.pop(min(rows))
    return _as_table(header, rows, Origin.of(path), {*wanted, *used})


def read_frame(frame: pd.DataFrame, origin: Origin, used: Collection[str] = ()) -> pd.DataFrame:
    """As `read_table` would read the frame from a CSV file, but indexed by position."""
    if frame.columns.nlevels > 1:
        raise InputError(f"{origin} has several levels of column names. Keep one.")
    has_named_index = any(name and name not in frame.columns for name in frame.index.names)
    text = frame.to_csv(index=has_named_index, quoting=csv.QUOTE_ALL)
    header, *rows = csv.reader(io.StringIO(text, newline=""))
    if not any(header):
        raise InputError(f"{origin} has no columns.")
    filled = {at: row for at, row in enumerate(rows) if "".join(row).strip()}
    return _as_table(header, filled, origin, used)


def has_header(path: Path, wanted: Sequence[str]) -> bool:
    """Whether a row near the top names one of these columns. The rest need not be a table."""
    return any(_is_header(row, wanted, 1) for row in first_rows(path))


def _is_header(cells: list[str], wanted: Sequence[str], least: int) -> bool:
    names = [name.casefold() for name in name_columns(cells)]
    return sum(map(bool, names)) >= least and not set(names).isdisjoint(wanted)


def _as_table(first: list[str], rows: Rows, origin: Origin, used: Collection[str]) -> pd.DataFrame:
    header, width = name_columns(first), len(first)
    name, count = Counter(filter(None, header)).most_common(1)[0]
    if count > 1:
        raise InputError(f"{origin} has {count} columns named {name!r}. Keep one.")
    for line, row in rows.items():
        if any(cell.strip() for cell in row[width:]):
            raise InputError(
                f"{origin.at(line)}: more cells than the header's {width}. "
                "Put quotes around any value that holds the separator."
            )
        row[:] = [_plain(cell) for cell in row[:width]] + [""] * (width - len(row))
    folded = [_plain(cell).casefold() for cell in first]  # Tables pasted together repeat it.
    rows = {
        line: row
        for line, row in rows.items()
        if any(cell.casefold() != title for cell, title in zip(row, folded, strict=True))
    }
    if not rows:
        raise InputError(f"{origin} has a header but no rows.")
    table = pd.DataFrame(list(rows.values()), index=list(rows), columns=header, dtype=object)
    _refuse_failed_formulas(table, origin, {name.casefold() for name in used})
    # A nameless column is a saved row index, or a spreadsheet's empty margin.
    return table.loc[:, [name != "" for name in header]]


def _refuse_failed_formulas(table: pd.DataFrame, origin: Origin, used: set[str]) -> None:
    for position, name in enumerate(table.columns):
        if name.casefold() not in used:
            continue
        for line, cell in table[name].items():
            if SPREADSHEET_ERROR.fullmatch(cell):
                raise InputError(
                    f"{_cell_name(origin, line, position)}: the {name} is {cell}, which a failed "
                    "formula leaves. Correct it, or drop the row."
                )


def _cell_name(origin: Origin, line: int, column: int) -> str:
    if not origin.file or origin.file.suffix.casefold() not in WORKBOOK_SUFFIXES:
        return origin.at(line)
    from openpyxl.utils import get_column_letter

    return f"{origin.at(line)} (cell {get_column_letter(column + 1)}{line})"


def name_columns(cells: Sequence[str]) -> list[str]:
    """A header, with our name for each of the `HEADER_NAMES` that it has, and for "Leaf Mask"."""
    cells = [re.sub(r"\s*\n\s*", " ", _plain(cell)) for cell in cells]
    folded = [cell.casefold() for cell in cells]
    loose = [re.sub(r"[\s_-]", "", name) for name in folded]
    for meaning, names in (HEADER_NAMES | {"leaf_mask": ("leaf_mask",)}).items():
        found = [folded.index(name) for name in names if name in folded]
        found += [loose.index(key) for name in names if (key := name.replace("_", "")) in loose]
        if found:
            alike = folded[found[0]]
            cells = [meaning if f == alike else cell for f, cell in zip(folded, cells, strict=True)]
    return cells


def _plain(cell: str) -> str:
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and re.match(FORMULA_START, cell) else cell


def as_text(cell: object) -> object:
    """Put an apostrophe before text that starts as a formula does. Reading takes it off."""
    if isinstance(cell, str) and re.match(FORMULA_START, cell):
        return cell if re.fullmatch(r"-[\d.]+", cell) else f"'{cell}"
    return cell


def parse_numbers(cells: pd.Series, origin: Origin) -> np.ndarray | None:
    """A column's numbers, or None if it is text. A decimal comma is allowed."""
    texts = cells.to_numpy()
    # One match for the whole column is several times as fast as one a cell.
    if _PLAIN_NUMBERS.fullmatch("\0".join(texts) + "\0"):
        numbers = texts.astype(float)
    elif cells.str.fullmatch(NUMBER).any():
        numbers = _with_decimal_commas(cells, origin)
    else:
        return None
    if not np.isfinite(numbers).all():
        line = cells.index[~np.isfinite(numbers)][0]
        raise InputError(
            f"{origin.at(line)}: {cells[line]!r} in column {cells.name!r} is not a plain number. "
            "Correct it, or remove the row or the column."
        )
    return numbers


def _with_decimal_commas(cells: pd.Series, origin: Origin) -> np.ndarray:
    with_comma = cells[cells.str.contains(",")]
    if len(with_comma) and with_comma.str.fullmatch(r"-?[1-9]\d{0,2},\d{3}").all():
        raise InputError(
            f"{origin.at(with_comma.index[0])}: the comma in {with_comma.iloc[0]!r} may mark "
            "decimals or thousands. Save the numbers with a decimal point and no separators."
        )
    if len(with_comma) and len(dotted := cells[cells.str.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}")]):
        raise InputError(
            f"{origin.at(dotted.index[0])}: the point in {dotted.iloc[0]!r} may mark decimals or "
            "thousands, as other rows have a decimal comma. Write all rows in one way."
        )
    return pd.to_numeric(
        cells.str.replace(",", ".").str.replace("−", "-"), errors="coerce"
    ).to_numpy(float)
