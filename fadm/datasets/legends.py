"""What the values of a drawn mask stand for."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeAlias

from fadm.datasets.labels import spelling_key
from fadm.datasets.tables import read_table
from fadm.support.errors import InputError
from fadm.support.files import PathLike

BACKGROUND, LEAF, LESION = range(3)
PARTS = {"backdrop": BACKGROUND, "background": BACKGROUND, "leaf": LEAF, "lesion": LESION}
Legend: TypeAlias = Mapping[str, int]
"""A part for each `value_key`."""


class NeedsLegend(InputError):
    """A mask could mean several things. Unlike a fault of one photo's, it stops the run."""

    @classmethod
    def listing(cls, path: str, values: Iterable[str], why: str) -> "NeedsLegend":
        return cls(
            f"{path} holds the values {', '.join(values)}, {why}. Pass --legend with a table of "
            "value,part in which each part is background, leaf or lesion."
        )


def value_key(value: object) -> str:
    """A number, a colour or a polygon's label, as it is looked up.

    >>> value_key("2.0"), value_key("#FF0000"), value_key("Leaf Blast")
    ('2', '#ff0000', 'leafblast')
    """
    text = str(value).strip()
    return (
        f"{float(text):.10g}"
        if re.fullmatch(r"-?[\d]+(\.\d*)?(e[-+]?\d+)?", text, re.I)
        else spelling_key(text)
    )


def read_legend(source: PathLike | Mapping[object, str] | None) -> Legend | None:
    """From a table of `value,part`, or a dict of value to part."""
    if source is None:
        return None
    if isinstance(source, Mapping):
        rows = [("The legend", value, str(part)) for value, part in source.items()]
    else:
        table = read_table(Path(source), ("value",), ("part",)).rename(columns=str.casefold)
        if "part" not in table:
            raise InputError(f"{source} has no 'part' column. Expected: value,part.")
        rows = [(f"{source}, line {n}", row["value"], row["part"]) for n, row in table.iterrows()]
    legend: dict[str, int] = {}
    for place, value, part in rows:
        if value == "":
            raise InputError(f"{place}: the value is empty. Give a number, a colour or a label.")
        if part.casefold() not in PARTS:
            raise InputError(f"{place}: a part is background, leaf or lesion, not {part!r}.")
        if legend.setdefault(value_key(value), PARTS[part.casefold()]) != PARTS[part.casefold()]:
            raise InputError(f"{place}: {value} has two parts.")
    return legend
