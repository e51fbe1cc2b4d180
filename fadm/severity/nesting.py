"""Plot numbers that restart in each block, so that one number names several plots."""

import re
from collections.abc import Sequence

import pandas as pd

from fadm.datasets.dataset import FILE_COLUMNS, Dataset
from fadm.datasets.labels import one_spelling, spelling_key
from fadm.support.errors import InputError


def _names(words: str) -> re.Pattern[str]:
    return re.compile(rf"({words})s?(no|nr|num|number|id|name|code)?")


_HOLDS_PLOTS = _names(
    "block|blk|bloc|bloque|bloco|blok|site|location|loc|environment|env|farm|field|trial"
    "|experiment|greenhouse"
)
"""No plot lies in two of these."""
_MAY_HOLD_PLOTS = _names("rep|repl|replicate|replication|repetition|year|season|run|range|row")
"""A replicate may be a block, or a sample within a plot."""
_WITHIN_PLOTS = re.compile(
    "leaf|leaves|plant|tiller|tree|sample|position|side|photo|image|scan|file|date|day|time|week"
    "|visit|stage|rater|dpi|pixel|note|comment|split|label|group"
)


def columns_around_plots(
    dataset: Dataset, by: Sequence[str], plot: Sequence[str], time: str | None, is_named: bool
) -> tuple[str, ...]:
    """The columns that must join `plot` to tell the plots apart.

    Where a column could be either a block or a sample, the user must have named the plots.
    """
    if not plot or "path" in plot:
        return ()
    table = dataset.table().drop(columns=["path", *FILE_COLUMNS], errors="ignore")
    table = table.astype(str).apply(one_spelling)
    keys = [name for name in dict.fromkeys([*by, *plot, time]) if name in table]
    around: list[str] = []

    def divides_plots(name: str) -> bool:
        filled = table[table[name] != ""]
        return name not in keys and (filled.groupby([*keys, *around])[name].nunique() > 1).any()

    for name in table:
        if _HOLDS_PLOTS.fullmatch(spelling_key(name)) and divides_plots(name):
            around.append(name)
    for name in () if is_named else filter(divides_plots, table):
        is_likely = _MAY_HOLD_PLOTS.fullmatch(spelling_key(name))
        if is_likely or (not around and _is_laid_out_as_a_block(table, name, by, plot)):
            own = ",".join(plot)
            raise InputError(
                f"Column {name!r} has several values within one {own}. If it is a block, in which "
                f"the plots' numbers restart, pass --plot {name},{own}. If it tells apart samples "
                f"of one plot, pass --plot {own}."
            )
    return tuple(around)


def _is_laid_out_as_a_block(
    table: pd.DataFrame, name: str, by: Sequence[str], plot: Sequence[str]
) -> bool:
    """There is a plot number for each treatment and no more, and each value has most numbers."""
    by = [column for column in by if column in table and column not in plot]
    if not by or _WITHIN_PLOTS.search(name.casefold()):
        return False
    n_numbers = len(table.drop_duplicates(list(plot)))
    if not 1 < n_numbers <= len(table.drop_duplicates(by)):
        return False
    return bool(2 * table.drop_duplicates([name, *plot])[name].value_counts().min() > n_numbers)
