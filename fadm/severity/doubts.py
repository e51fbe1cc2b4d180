"""Doubts that concern a whole photo, and the user's word against them."""

from dataclasses import replace

from fadm.segmentation import doubts
from fadm.segmentation.found import Doubt, Leaves

SHATTERED = Doubt(
    "most of what was found in its photo is fragments, so it may be one too",
    "If one leaf fills the photo, give it an all-white leaf_mask. Otherwise use a plain sheet.",
)
_OF_PIECES = (doubts.FRAGMENT, doubts.FAINT, doubts.FOLIAGE)
"""What is said of a piece that may be no whole leaf."""
SHATTERED_AREA = 1 / 3
"""Crumbs beside a whole leaf can outnumber it, but have less than this fraction of the area."""


def doubted_together(found: Leaves) -> Leaves:
    """Where an outline fell to pieces, those that happen to pass the checks are no leaves."""
    broken = [leaf.area for leaf in found.each if leaf.doubt in _OF_PIECES]
    area = sum(leaf.area for leaf in found.each)
    if 2 * len(broken) < len(found.each) or sum(broken) <= SHATTERED_AREA * area:
        return found
    if len(broken) == 1:  # One doubtful leaf beside another says nothing of the photo.
        return found
    each = tuple(replace(leaf, doubt=leaf.doubt or SHATTERED) for leaf in found.each)
    return replace(found, each=each)


def accepted(found: Leaves) -> Leaves:
    """The user has looked at these outlines, and they are right."""
    return replace(found, each=tuple(replace(leaf, doubt=None) for leaf in found.each))
