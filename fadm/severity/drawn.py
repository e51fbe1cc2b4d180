"""A photo's masks: those that the user drew, and ours for the rest."""

from collections.abc import Callable

import numpy as np

from fadm.datasets.legends import NeedsLegend
from fadm.datasets.masks import OFF_THE_LEAF, fit_mask
from fadm.engine.photo import OpenPhoto
from fadm.segmentation import found as results
from fadm.segmentation.leaf import Leaves, find_leaves
from fadm.support.errors import ImageError

Finder = Callable[[np.ndarray, np.ndarray | None], Leaves]


def overlap(first: np.ndarray, second: np.ndarray) -> float:
    """Intersection over union, or 0 if both are empty."""
    return int(np.count_nonzero(first & second)) / (int(np.count_nonzero(first | second)) or 1)


def leaves_of(rgb: np.ndarray, photo: OpenPhoto, segmenter=None) -> results.Leaves:
    """The photo's leaves. What the user drew outranks what the segmenter finds."""
    old = masks_of(rgb, photo, segmenter.find if segmenter else find_leaves)
    doubt = results.Doubt(old.doubt, "Draw its outline as a leaf_mask.") if old.doubt else None
    return results.from_masks(old.leaf, old.lesion, doubt, old.single)


def masks_of(rgb: np.ndarray, photo: OpenPhoto, find: Finder = find_leaves) -> Leaves:
    found = find(rgb, None)
    if not photo.photo.masks:
        return found
    leaf, lesion = (None if mask is None else fit_mask(mask, rgb.shape) for mask in photo.drawing())
    if lesion is not None and lesion.any():
        _check_place(lesion, leaf, found, photo)
    # An outline of ours that comes back unchanged is as doubtful as it was.
    unchanged = leaf is None or overlap(leaf, found.leaf) > 0.98
    if leaf is None:
        assert lesion is not None
        leaf = found.leaf | lesion
    elif lesion is None:
        lesion = find(rgb, leaf).lesion
    return Leaves(leaf, lesion, found.doubt * unchanged, found.single and unchanged)


def _check_place(
    lesion: np.ndarray, leaf: np.ndarray | None, found: Leaves, photo: OpenPhoto
) -> None:
    path = photo.photo.masks["mask"]
    if leaf is None and found.leaf.any() and not found.single:
        if found.leaf[lesion].mean() < 0.5:
            raise ImageError(path, OFF_THE_LEAF)
        if (
            not photo.photo.legend
            and overlap(lesion, found.leaf) > 0.85
            and overlap(found.lesion, found.leaf) < 0.1
        ):
            raise NeedsLegend(
                f"{path} marks all of a leaf that looks healthy, so it may be an outline. Put it "
                "in a leaf_mask column, or pass --legend with a table of value,part."
            )
    if overlap(lesion, found.lesion) < 0.15:
        turned = (np.flip(lesion, axes) for axes in (0, 1, (0, 1)))
        if any(overlap(mask, found.lesion) > 0.6 for mask in turned):
            raise ImageError(path, "its mask fits the lesions only when it is turned or mirrored")
