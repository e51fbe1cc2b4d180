"""The order in which leaves are numbered: row by row, and in a row from left to right."""

from collections.abc import Sequence
from functools import cmp_to_key

import numpy as np

from fadm.segmentation.pieces import Piece

DOWN, ACROSS = 0, 1
IN_LINE = 0.25
"""Two leaves share a row or a column if their boxes share this fraction of the shorter side."""


def reading_order(leaves: Sequence[Piece]) -> list[int]:
    """The leaves' positions in the list. They may differ in size, slant, or line up at one end."""
    if len(leaves) < 2:
        return list(range(len(leaves)))
    in_row, above = _neighbours(leaves)
    left = np.ones(len(leaves), bool)
    tops = np.array([leaf.box[DOWN].start for leaf in leaves])

    def rightwards(first: int, second: int) -> int:
        return int(np.sign(_offset(leaves[first], leaves[second], ACROSS)))

    order: list[int] = []
    while left.any():
        free = left & ~above[left].any(axis=0)
        free = free if free.any() else left  # Leaves that curl round each other.
        row = np.arange(len(leaves)) == np.flatnonzero(free)[tops[free].argmin()]
        while (more := free & ~row & in_row[row].any(axis=0)).any():
            row |= more
        order += sorted(np.flatnonzero(row).tolist(), key=cmp_to_key(rightwards))
        left = left & ~row
    return order


def _neighbours(leaves: Sequence[Piece]) -> tuple[np.ndarray, np.ndarray]:
    """For each pair: whether they lie side by side, and whether the first lies above the second."""
    shared, lengths, middles = [], [], []
    for axis in (DOWN, ACROSS):
        start, stop = np.array([(leaf.box[axis].start, leaf.box[axis].stop) for leaf in leaves]).T
        both = np.minimum.outer(stop, stop) - np.maximum.outer(start, start)
        shared.append(both / np.minimum.outer(stop - start, stop - start))
        lengths.append((stop - start).sum())
        middles.append(start + stop)
    in_row, in_column = shared[DOWN] > IN_LINE, shared[ACROSS] > IN_LINE
    above = in_column & ~in_row & np.less.outer(middles[DOWN], middles[DOWN])
    # The boxes of slanting blades overlap both ways. The whole photo says if they form a stack.
    slanting = np.triu(in_row & in_column, 1)
    lead = (shared[ACROSS] - shared[DOWN])[slanting].sum()
    if (lead, lengths[ACROSS]) > (0, lengths[DOWN]):
        for a, b in np.argwhere(slanting).tolist():
            above[(a, b) if _offset(leaves[a], leaves[b], DOWN) < 0 else (b, a)] = True
    return in_row, above


def _offset(first: Piece, second: Piece, axis: int) -> float:
    """How far the first lies past the second along an axis, where the two run side by side."""
    spans = first.box[1 - axis], second.box[1 - axis]
    start, stop = max(span.start for span in spans), min(span.stop for span in spans)

    def middle(leaf: Piece) -> float:
        lines, corner = np.moveaxis(leaf.mask, axis, 0), leaf.box[1 - axis].start
        beside = lines[:, start - corner : stop - corner] if start < stop else lines
        taken = np.flatnonzero((beside if beside.any() else lines).any(axis=1))
        return leaf.box[axis].start + float(taken.mean())

    return middle(first) - middle(second)
