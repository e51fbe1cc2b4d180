"""Paired tests of what the augmentation, the segmentation and the equalisation add."""

from collections.abc import Iterator
from itertools import permutations

import pandas as pd

from fadm.evaluation.fold_results import CandidateResult
from fadm.evaluation.held_out import HeldOut
from fadm.evaluation.metrics import paired_table
from fadm.evaluation.rows import Row
from fadm.models.switches import is_on, switch_named
from fadm.models.variants import value_text


def ablations(results: list[CandidateResult], held_out: HeldOut) -> pd.DataFrame:
    """Each row with a step on, against the row that differs only in having it off."""
    rows = [result.candidate.row for result in results]
    pairs = list(_pairs([row for row in rows if row.sweep and not row.is_tuned]))
    if not pairs:
        return pd.DataFrame()
    scores = {result.name: held_out.scores(held_out.correct(result)) for result in results}
    table = paired_table([(on, off) for _, on, off in pairs], scores)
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
