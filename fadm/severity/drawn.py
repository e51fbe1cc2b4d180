"""A photo's masks: those that the user drew, and ours for the rest."""

import math
from dataclasses import replace

import numpy as np

from fadm.datasets.legends import NeedsLegend
from fadm.datasets.masks import Drawing, fit_mask
from fadm.engine.photo import OpenPhoto
from fadm.segmentation.found import Doubt, Leaf, Leaves, Segmenter, from_masks
from fadm.segmentation.leaf import find_leaves
from fadm.segmentation.pieces import as_one_piece, grown, overlap, pieces
from fadm.severity.doubts import doubted_together
from fadm.support.errors import ImageError
from fadm.support.outputs import is_unedited

UNCHANGED = 0.98
"""With this IoU, a mask that `segment` wrote has the outline that is found now."""
COPIED = 0.999
"""With this IoU, an outline in any other file is ours too. No hand draws so closely."""
MISSED = 0.5
"""With this fraction of a photo's drawn lesions away from our leaves, a leaf was missed."""
NO_OUTLINE = Doubt(
    "its drawn lesions lie outside the outline that was found",
    "Draw its outline too, as a leaf_mask.",
)


def leaves_of(rgb: np.ndarray, photo: OpenPhoto, segmenter: Segmenter | None = None) -> Leaves:
    """The photo's leaves. What the user drew outranks what the segmenter finds."""
    find = segmenter.find if segmenter else find_leaves
    found = doubted_together(find(rgb, None))
    if not photo.photo.masks:
        return found
    leaf, lesion = checked_drawing(rgb, photo, found)
    if leaf is None:
        assert lesion is not None
        return _with_drawn_lesions(found, lesion)
    if lesion is None:
        lesion = find(rgb, leaf).lesion
    files = photo.photo.masks
    same = likeness_of_ours(leaf, files.get("leaf_mask") or files["mask"])
    is_single = overlap(leaf, found.leaf) > UNCHANGED and _is_in_field(found)
    drawn = from_masks(leaf, lesion, single=is_single)
    return replace(drawn, each=tuple(_with_doubt_of(found, own, same) for own in drawn.each))


def likeness_of_ours(leaf: np.ndarray, file: str) -> float:
    """The IoU with a found outline above which this mask is that outline, and not the user's."""
    if is_unedited(file):
        return UNCHANGED
    # Anyone can fill a mask exactly, to say that the leaf fills the photo.
    return math.inf if leaf.all() else COPIED


def checked_drawing(rgb: np.ndarray, photo: OpenPhoto, found: Leaves) -> Drawing:
    """The user's masks at the size of `rgb`, unless they are plainly not what they claim."""
    leaf, lesion = (None if mask is None else fit_mask(mask, rgb.shape) for mask in photo.drawing())
    if lesion is None or not lesion.any():
        return Drawing(leaf, lesion)
    path = photo.photo.masks["mask"]
    may_be_outline = leaf is None and not photo.photo.legend and not _is_in_field(found)
    looks_healthy = overlap(found.lesion, found.leaf) < 0.1
    if may_be_outline and looks_healthy and overlap(lesion, found.leaf) > 0.85:
        raise NeedsLegend(
            f"{path} marks all of a leaf that looks healthy, so it may be an outline. Put it "
            "in a leaf_mask column, or pass --legend with a table of value,part."
        )
    if overlap(lesion, found.lesion) < 0.15:
        turned = (np.flip(lesion, axes) for axes in (0, 1, (0, 1)))
        if any(overlap(mask, found.lesion) > 0.6 for mask in turned):
            raise ImageError(path, "its mask fits the lesions only when it is turned or mirrored")
    return Drawing(leaf, lesion)


def _is_in_field(found: Leaves) -> bool:
    return any(not leaf.shows_holes for leaf in found.each)


def _with_doubt_of(found: Leaves, drawn: Leaf, same: float) -> Leaf:
    """An outline of ours that comes back unchanged is as doubtful as it was."""
    for leaf in found.each:
        if leaf.doubt and min(leaf.area, drawn.area) > same * max(leaf.area, drawn.area):
            own = Leaves(found.shape, (leaf,)).leaf[drawn.box]
            if np.count_nonzero(own & drawn.mask) > same * drawn.area:
                return replace(drawn, doubt=leaf.doubt)
    return drawn


def _with_drawn_lesions(found: Leaves, lesion: np.ndarray) -> Leaves:
    """Each lesion is leaf, wherever our outline ran."""
    joined = joined_to_nearest(found, lesion, NO_OUTLINE)
    each = (
        replace(leaf, lesion=lesion[leaf.box] & leaf.mask, painted=None) for leaf in joined.each
    )
    return replace(joined, each=tuple(each))


def joined_to_nearest(found: Leaves, tissue: np.ndarray, if_apart: Doubt) -> Leaves:
    """Each patch of this tissue joins the nearest leaf, which is doubted if most lies apart."""
    if not found.each:
        return from_masks(tissue, np.zeros_like(tissue), if_apart, single=True)
    owners = np.zeros(found.shape, np.uint16)
    for number, leaf in enumerate(found.each, 1):
        owners[leaf.box][leaf.mask] = number
    apart = np.zeros(len(found.each) + 1)
    for spot in pieces(tissue & ~found.leaf):
        wider = spot.with_margin(2, found.shape)
        touched = owners[wider.box][grown(wider.mask, 2)]
        if touched.any():
            number = int(np.bincount(touched)[1:].argmax()) + 1
        else:
            number = 1 + int(np.argmin([_distance(spot.box, leaf.box) for leaf in found.each]))
            apart[number] += spot.area
        owners[spot.box][spot.mask] = number
    leaves = []
    for number, leaf in enumerate(found.each, 1):
        whole = as_one_piece(owners == number)
        own = np.count_nonzero(tissue[whole.box] & whole.mask)
        doubt = if_apart if apart[number] > MISSED * own else leaf.doubt
        lesion = found.lesion[whole.box] & whole.mask
        leaves.append(Leaf(whole.box, whole.mask, whole.area, lesion, doubt, leaf.shows_holes))
    return Leaves.in_reading_order(found.shape, leaves)


def _distance(first: tuple[slice, slice], second: tuple[slice, slice]) -> float:
    gaps = [max(a.start - b.stop, b.start - a.stop, 0) for a, b in zip(first, second, strict=True)]
    return math.hypot(*gaps)
