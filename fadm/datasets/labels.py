"""The one rule for names: those that differ only in how they are spelt are one."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from fadm.support.errors import InputError

_WHOLE_WITH_ZEROS = re.compile(r"(-?\d+)(?:\.0+|,00?)")
_INVISIBLE = re.compile(r"[\0\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_DECIMAL = re.compile(r"(-?\d+)[.,](\d+)")
_MEASUREMENT = re.compile(r"[-+]?\d*[.,]?\d+(e[-+]?\d+)?\s*%?", re.I)
_MOST_FRACTIONAL_GRADES = 20
"""A scale from 0 to 9 in half steps has 19."""
_FEWEST_LONE_FRACTIONS, _FEWEST_LONE_INTEGERS = 3, 10
"""So many numbers that occur once each are measurements, if they are most of the values."""


def spelling_key(name: object) -> str:
    """The same for names that differ only in case, spacing, underscores, Unicode form, or a
    last "." or ".0".

    >>> spelling_key("Brown_Spot"), spelling_key("1.0"), spelling_key("01")
    ('brownspot', '1', '01')
    """
    text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", str(name))).strip()
    text = text.rstrip(".") or text
    if whole := _WHOLE_WITH_ZEROS.fullmatch(text):
        return whole[1]
    words = text.casefold().replace("_", " ").split()
    # Plots 1_11 and 11_1 differ, though "Brown spot" and "Brownspot" do not.
    return (" " if any(map(str.isdigit, text)) else "").join(words)


def one_spelling(values: pd.Series) -> np.ndarray:
    """Give each value its commonest spelling. A number gets its shortest.

    >>> one_spelling(pd.Series(["SWARNA", "Swarna", "Swarna", "0.50", "0.5"])).tolist()
    ['Swarna', 'Swarna', 'Swarna', '0.5', '0.5']
    """
    counts = Counter(values)
    keys = {value: spelling_key(value) for value in counts}
    if not _is_dotted_numbering(set(keys.values())):
        keys = {value: _without_last_zeros(key) for value, key in keys.items()}

    def preference(value: str) -> tuple[int, int, str]:
        length = len(value) if _MEASUREMENT.fullmatch(value) else 0
        return length, -counts[value], value

    chosen: dict[str, str] = {}
    for value in sorted(counts, key=preference):
        chosen.setdefault(keys[value], value)
    return np.array([chosen[keys[value]] for value in values], object)


def _is_dotted_numbering(names: Collection[str]) -> bool:
    """Whether they count as plots 2.9, 2.10 and 2.11 do, so that 2.10 is not 2.1."""
    return any(re.fullmatch(r"[1-9]\d*\.10", name) for name in names)


def _without_last_zeros(name: str) -> str:
    number = _DECIMAL.fullmatch(name)
    return f"{number[1]}.{number[2].rstrip('0')}" if number else name


def spelt_as(labels: Iterable[object], classes: Iterable[object]) -> np.ndarray:
    """The labels, with each that is one of the classes spelt as that class is.

    >>> spelt_as(["Leaf Blast", "scald"], ["healthy", "leaf_blast"]).tolist()
    ['leaf_blast', 'scald']
    """
    exact = {name: name for name in classes}
    alike = {spelling_key(name): name for name in exact}
    spelt = [exact.get(name, alike.get(spelling_key(name), name)) for name in labels]
    return np.array(spelt, object)


def check_classes(labels: Iterable[object]) -> None:
    """Refuse labels that are measurements, such as percentages of disease."""
    counts = Counter(str(label) for label in labels if label != "")
    if not all(map(_MEASUREMENT.fullmatch, counts)):
        return
    lone = sum(count == 1 for count in counts.values())
    are_whole = all(spelling_key(label.rstrip(" %")).lstrip("+-").isdigit() for label in counts)
    fewest = _FEWEST_LONE_INTEGERS if are_whole else _FEWEST_LONE_FRACTIONS
    mostly_lone = lone >= fewest and 2 * lone > len(counts)
    if mostly_lone or (not are_whole and len(counts) > _MOST_FRACTIONAL_GRADES):
        raise InputError(
            f"The labels are continuous measurements, not classes: {counts.total():,} rows have "
            f"{len(counts):,} different numbers, such as {', '.join(list(counts)[:3])}. To "
            "predict them, use --task numbers."
        )
