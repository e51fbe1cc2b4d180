"""Dividing a dataset into train, valid and test parts that share no scene."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from numbers import Real
from pathlib import Path

import numpy as np
import pandas as pd

from fadm.datasets.dataset import Dataset
from fadm.evaluation.samples import Samples
from fadm.evaluation.splits import PARTS
from fadm.grouping.folds import deal_groups, strata
from fadm.grouping.links import Link, judge_pairs
from fadm.grouping.scenes import merge_groups
from fadm.grouping.signature import SIGNATURE
from fadm.support.errors import InputError
from fadm.support.notes import Note
from fadm.support.parallel import Work, run_tasks

_OFF_TARGET = 0.05
"""A part whose share misses its target by more than this gets a note."""


def divide(
    data: Samples, shares: np.ndarray, copies: dict[int, str], seed: int
) -> tuple[Dataset, list[Note]]:
    """The dataset less these copies, with its groups and a new `split` column."""
    order = data.order[~np.isin(data.order, list(copies))]
    groups = merge_groups(data.groups, data.related)
    used = np.flatnonzero(shares)
    labels, declared = data.dataset.labels[order].copy(), data.dataset.declared
    if (known := labels != "").any():  # Each bin of numbers has a group for the smallest part.
        n_parts = round(1 / shares[used].min())
        labels[known] = strata(labels[known], groups[order][known], n_parts, declared.task)
    dealt = deal_groups(labels, groups[order], shares[used], seed)
    parts = np.empty(len(data.dataset), object)
    parts[order] = np.array(PARTS, object)[used[dealt]]
    if empty := [PARTS[at] for at in used if PARTS[at] not in parts]:
        raise InputError(
            f"The photos form too few groups ({len(set(groups[order]))}) to fill "
            f"{' and '.join(empty)}, and a group is never split. Add photos of other scenes."
        )
    columns, notes = data.dataset.columns, list(data.notes)
    if "split" in columns:
        columns = columns.drop(columns="given_split", errors="ignore")
        columns = columns.rename(columns={"split": "given_split"})
        notes.append(Note("split_replaced"))
    dataset = replace(data.dataset, groups=groups, columns=columns.assign(split=parts))
    dataset = dataset.without(copies)
    for at in used:
        notes += _part_notes(dataset, PARTS[at], shares[at])
    return dataset, notes


def _part_notes(dataset: Dataset, part: str, target: float) -> Iterator[Note]:
    inside = dataset.column("split") == part
    missing = sorted(set(dataset.labels) - set(dataset.labels[inside]))
    if missing and not dataset.declared.is_numeric:
        yield Note("part_lacks_classes", part=part, classes=missing)
    if abs(inside.mean() - target) > _OFF_TARGET:
        yield Note("part_off_target", part=part, share=inside.mean())


def as_fractions(shares: Sequence[float]) -> np.ndarray:
    numbers = all(isinstance(share, Real) and 0 <= float(share) < np.inf for share in shares)
    if not (numbers and len(shares) == len(PARTS) and shares[0] and shares[1] + shares[2]):
        raise InputError(
            "Give three shares for train, valid and test, such as 70,15,15. Either of the last "
            f"two may be 0. Given: {','.join(map(str, shares))}."
        )
    return np.array(shares) / sum(shares)


def find_copies(data: Samples, work: Work) -> dict[int, str]:
    """Each photo that is a copy of a larger file with its label, and which that is."""
    dataset, signatures = data.dataset, np.asarray(data.signatures)
    sizes = [Path(path).stat().st_size for path in dataset.paths]
    table = pd.DataFrame({"scene": data.scenes, "label": dataset.labels, "size": sizes})
    table = table.iloc[data.order]
    table = table.sort_values("size", ascending=False, kind="stable")
    sets = [rows.index.to_numpy() for _, rows in table.groupby(["scene", "label"]) if len(rows) > 1]
    records = np.ascontiguousarray(signatures).view(SIGNATURE)[:, 0]
    found = run_tasks(_originals, [(records[rows],) for rows in sets], work.n_jobs)
    causes = {
        int(row): f"a copy of {dataset.names[original]}"
        for rows, originals in zip(sets, found, strict=True)
        for row, original in zip(rows, rows[originals], strict=True)
        if row != original
    }
    return dict(sorted(causes.items()))


def _originals(signatures: np.ndarray) -> list[int]:
    """For each image, the first that it is a copy of, directly or through others."""
    first = np.arange(len(signatures))
    for later in range(len(first)):
        for earlier in range(later):
            if first[earlier] != first[later] and (
                signatures["digest"][earlier] == signatures["digest"][later]
                or judge_pairs(signatures, np.array([[earlier, later]]))[0] == Link.COPY
            ):
                first[first == max(first[[earlier, later]])] = min(first[[earlier, later]])
    return first.tolist()
