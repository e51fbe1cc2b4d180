"""Reading a trial's times. A day is a visit, and what could be read in two ways is refused."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from fadm.support.errors import InputError

_CLOCK = re.compile(r"(,?\s+|T)\d{1,2}:\d\d.*|(?<=\d{8})[T_ ]?\d{4,6}Z?|(?<=-\d\d)T\d\d.*")
_COMPACT_DATE = r"((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)"
_DAY, _MONTH = r"(?:0?[1-9]|[12]\d|3[01])", r"(?:0?[1-9]|1[0-2])"
_DATE_WITHOUT_YEAR = rf"{_DAY}[.,]{_MONTH}|{_MONTH}[.,]{_DAY}|[0-3]\d{{3}}"
_FORMS = (
    *("%Y %m %d", "%Y %m", "%d %m %Y", "%d %m %y", "%y %m %d"),
    *("%d %b %Y", "%d %B %Y", "%d %b %y", "%b %d %Y", "%B %d %Y"),
)
_MONTH_FIRST_FORMS = ("%m %d %Y", "%m %d %y")
_LONGEST_TRIAL = 3653
"""Ten years, in days. A day that is taken for a year of two digits makes a trial longer."""
_LATEST_START = 1000
"""A count of days starts below this. A larger number is a year, or a date without its marks."""
_SPREADSHEET_DAYS = (36526, 54789)
"""A spreadsheet's own numbers for the days of the years 2000 to 2049."""
_SPREADSHEET_ORIGIN = "1899-12-30"


class Visit(NamedTuple):
    """Its name in tables, and its number: the one given, or the days since the first date."""

    name: str
    days: float


def read_visits(cells: Iterable[str], column: str) -> dict[str, Visit]:
    """The visit of each cell.

    >>> read_visits(["2026-03-01 09:30", "2026-02-27"], "date")["2026-03-01 09:30"]
    Visit(name='2026-03-01', days=2.0)
    """
    cells = list(dict.fromkeys(cells))
    text = pd.Series([_CLOCK.sub("", cell) for cell in cells], dtype=object)
    numbers = pd.to_numeric(text.str.replace(",", "."), errors="coerce").astype(float)
    if numbers.between(*_SPREADSHEET_DAYS).all():
        whole = np.floor(numbers)  # The fraction is the clock time.
        text = pd.to_datetime(whole, unit="D", origin=_SPREADSHEET_ORIGIN).dt.strftime("%Y-%m-%d")
        days = whole - whole.min()
    elif np.isfinite(numbers).all() and not text.str.fullmatch(_COMPACT_DATE).all():
        days = _from_numbers(numbers, text, column)
    else:
        days = _from_dates(text, numbers, column)
    names = text.groupby(days).transform("first")
    return {cell: Visit(*visit) for cell, *visit in zip(cells, names, days, strict=True)}


def _from_numbers(numbers: pd.Series, text: pd.Series, column: str) -> pd.Series:
    if numbers.min() >= _LATEST_START or np.ptp(numbers.to_numpy()) > _LONGEST_TRIAL:
        cause = f"{text[0]!r} and the rest are neither numbers of days nor clear dates"
        raise _refusal(column, cause)
    if text.str.fullmatch(_DATE_WITHOUT_YEAR).all():
        raise _refusal(column, f"{text[0]!r} could be a date without its year")
    return numbers


def _from_dates(text: pd.Series, numbers: pd.Series, column: str) -> pd.Series:
    spaced = text.str.replace(f"^{_COMPACT_DATE}$", r"\1 \2 \3", regex=True)
    spaced = spaced.str.replace(r"[\s,./:-]+", " ", regex=True).str.strip()
    # No country writes the month first with dots.
    forms = _FORMS if text.str.contains(r"\d\.\d").all() else _FORMS + _MONTH_FIRST_FORMS
    dates = {form: pd.to_datetime(spaced, format=form, errors="coerce") for form in forms}
    readings = set()
    for form, days in dates.items():
        since_first = (days - days.min()) / pd.Timedelta(days=1)
        if days.notna().all() and ("%Y" in form or since_first.max() <= _LONGEST_TRIAL):
            readings.add(tuple(since_first))
    if len(readings) == 1:
        return pd.Series(readings.pop())
    if any(days.notna().all() for days in dates.values()):
        raise _refusal(column, f"{text[0]!r} could be day first or month first, or year first")
    best = min([numbers, *dates.values()], key=lambda values: values.isna().sum())
    raise _refusal(column, f"{text[best.isna().idxmax()]!r} is unlike the rest, or is no time")


def _refusal(column: str, cause: str) -> InputError:
    return InputError(
        f"In column {column!r}, {cause}. Write whole numbers of days, or dates as 2026-03-14."
    )
