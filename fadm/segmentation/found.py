"""What a segmenter gives: each leaf of a photo, with its lesions and any doubt of its outline."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol, Self

import numpy as np

from fadm.segmentation.pieces import Piece, as_one_piece, fill_holes, pieces
from fadm.segmentation.reading_order import reading_order

CRUMB = 0.01
"""A part of a drawing with less than this fraction of the largest part's area is no leaf."""


class Doubt(NamedTuple):
    """Why an outline may be wrong, and what the user can do about it."""

    reason: str
    remedy: str


NO_LEAF = Doubt(
    "no leaf was found",
    "Photograph the leaf on a plain background, or teach a segmenter with a few strokes.",
)


@dataclass(frozen=True, eq=False)
class Leaf(Piece):
    """One leaf. `mask` and `lesion` are boolean, and lie within `box`. A hole is in neither."""

    lesion: np.ndarray
    doubt: Doubt | None = None
    shows_holes: bool = True
    """False among other foliage, where a hole cannot be told from the leaf."""
    painted: np.ndarray | None = None
    """The pixels within `box` that the user painted as lesion, which are never specks."""

    @property
    def hole_share(self) -> float:
        if not self.shows_holes:
            return float("nan")
        return 1 - self.area / int(np.count_nonzero(fill_holes(self.mask)))


@dataclass(frozen=True, eq=False)
class Leaves:
    """The leaves of a photo of this height and width, in reading order."""

    shape: tuple[int, int]
    each: tuple[Leaf, ...]

    @classmethod
    def in_reading_order(cls, shape: tuple[int, ...], leaves: Iterable[Leaf]) -> Self:
        each = list(leaves)
        return cls((shape[0], shape[1]), tuple(each[at] for at in reading_order(each)))

    @cached_property
    def leaf(self) -> np.ndarray:
        """The whole photo's boolean mask of leaves."""
        whole = np.zeros(self.shape, bool)
        for leaf in self.each:
            whole[leaf.box] |= leaf.mask
        return whole

    @cached_property
    def lesion(self) -> np.ndarray:
        """The whole photo's boolean mask of lesions."""
        whole = np.zeros(self.shape, bool)
        for leaf in self.each:
            whole[leaf.box] |= leaf.lesion
        return whole

    @property
    def doubts(self) -> list[Doubt]:
        """Each different doubt of its leaves, or `NO_LEAF`."""
        if not self.each:
            return [NO_LEAF]
        return list(dict.fromkeys(leaf.doubt for leaf in self.each if leaf.doubt))


class Segmenter(Protocol):
    def find(self, rgb: np.ndarray, leaf: np.ndarray | None = None) -> Leaves:
        """Each leaf and its lesions. With `leaf`, the outlines are known."""


def drawn_leaves(leaf: np.ndarray) -> list[Piece]:
    """The leaves in a mask. Crumbs, as an eraser leaves them, go with the largest."""
    parts = sorted(pieces(leaf), key=lambda part: -part.area)
    others = [part for part in parts[1:] if part.area >= CRUMB * parts[0].area]
    if len(others) + 1 >= len(parts):
        return parts
    rest = leaf.copy()
    for part in others:
        rest[part.box] &= ~part.mask
    return [as_one_piece(rest), *others]


def from_masks(
    leaf: np.ndarray, lesion: np.ndarray, doubt: Doubt | None = None, single: bool = False
) -> Leaves:
    """The leaves in a photo's two masks. With `single`, all of `leaf` is one leaf in the field."""
    parts = [as_one_piece(leaf)] if single and leaf.any() else drawn_leaves(leaf)
    leaves = [
        Leaf(part.box, part.mask, part.area, lesion[part.box] & part.mask, doubt, not single)
        for part in parts
    ]
    return Leaves.in_reading_order(leaf.shape, leaves)
