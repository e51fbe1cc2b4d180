"""Tables as the page hands them out: as CSV files, or as workbooks."""

import tempfile
from pathlib import Path

import pandas as pd

from fadm.datasets.tables import FORMULA_START
from fadm.report.table_files import write_table

_NAMES = ("path", "label", "predicted", "group", "plot")
"""Columns that are text, even where they look like numbers."""
_WRITTEN_NUMBER = r"(-?(0|[1-9]\d{0,14})(\.\d*[1-9])?(e[-+]\d\d)?)?"
"""As `write_table` writes one. As a number, 007 or 2.10 would lose its zeros."""


def table_file(table: pd.DataFrame, suffix: str) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        write_table(table, file := Path(scratch, f"table{suffix}"))
        return file.read_bytes()


def as_workbook(file: Path) -> bytes:
    """Of a CSV file of ours, which Excel misreads where the comma marks decimals."""
    table = pd.read_csv(file, dtype=str, keep_default_na=False, encoding_errors="replace")
    for name in table:
        if name not in _NAMES and table[name].str.fullmatch(_WRITTEN_NUMBER).all():
            table[name] = pd.to_numeric(table[name], errors="coerce")
        else:  # In a workbook, text needs no apostrophe to keep it from running.
            table[name] = table[name].str.replace(f"^'(?={FORMULA_START})", "", regex=True)
    return table_file(table, ".xlsx")
