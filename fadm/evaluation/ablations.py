"""Paired tests of what the augmentation, the segmentation and the equalisation add."""

from collections.abc import Iterator
from itertools import permutations

import pandas as pd

from fadm.catalogue.names import value_text
from fadm.catalogue.switches import is_on, switch_named
from fadm.evaluation.fold_results import RowResult
from fadm.evaluation.rows import Row
from fadm.evaluation.samples import Samples
from fadm.evaluation.splits import Split
from fadm.evaluation.summary import paired_table
from fadm.models.scorers import Scorer


def ablations(
    results: list[RowResult], samples: Samples, splits: list[Split], scorer: Scorer
) -> pd.DataFrame:
    """Each row with a step on, against the row that differs only in having it off."""
    swept = [result for result in results if result.row.sweep and not result.row.is_tuned]
    if not (pairs := list(_pairs([result.row for result in swept]))):
        return pd.DataFrame()
    estimates = {each.name: each.predictions(samples, splits).estimate(scorer) for each in swept}
    table = paired_table([(on, off) for _, on, off in pairs], estimates)
    table.insert(0, "step", [switch for switch, _, _ in pairs])
    return table


def _pairs(rows: list[Row]) -> Iterator[tuple[str, str, str]]:
    for on, off in permutations(rows, 2):
        if on.sweep != off.sweep:
            continue
        differing = [
            k for k in on.settings if value_text(on.settings[k]) != value_text(off.settings[k])
        ]
        values = on.settings[differing[0]], off.settings[differing[0]]
        switch = switch_named(differing[0], values) if len(differing) == 1 else None
        if switch and is_on(switch, values[0]) and not is_on(switch, values[1]):
            yield switch, on.name, off.name
