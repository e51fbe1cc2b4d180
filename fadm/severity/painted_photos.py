"""The photos that were painted: knowing one again, and making each pixel of it as painted."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from fadm.segmentation.found import Doubt, Leaves
from fadm.segmentation.pieces import as_one_piece
from fadm.severity.drawn import joined_to_nearest
from fadm.severity.strokes import BACKGROUND, HEALTHY, LESION, UNPAINTED, Layer

SIDE = 32
SAME_PHOTO, SAME_TISSUE = 5, 20
"""The levels, of 255, by which resizing a photo or saving it again may change its thumbnail, and
the mean colour under each kind of stroke."""
ONLY_STROKES = Doubt(
    "no leaf was found around its strokes", "Paint more of the leaf, and some of the background."
)
PaintedPhoto = tuple[np.ndarray, np.ndarray, tuple]
"""Its thumbnail, the colours under its strokes, and their `Layer`, as a model file holds them."""


def painted_photo(rgb: np.ndarray, layer: Layer) -> PaintedPhoto:
    return _thumbnail(rgb), _colours_under(rgb, layer), tuple(layer)


def strokes_on(rgb: np.ndarray, painted: Sequence[PaintedPhoto]) -> list[Layer]:
    """Those that were painted on this photo, whatever its file is now called."""
    if not painted:
        return []
    own = _thumbnail(rgb)
    gaps = [int(cv2.absdiff(own, small).max()) for small, _, _ in painted]
    found = []
    for gap, (_, colours, layer) in zip(gaps, painted, strict=True):
        if gap == min(gaps) <= SAME_PHOTO:
            # On a fixed rig, another day's photo differs in little but its lesions.
            under = _colours_under(rgb, Layer(*layer))
            if np.abs(under - colours).max() <= SAME_TISSUE:
                found.append(Layer(*layer))
    return found


def _thumbnail(rgb: np.ndarray) -> np.ndarray:
    return cv2.resize(rgb, (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def _colours_under(rgb: np.ndarray, layer: Layer) -> np.ndarray:
    parts = layer.at(rgb.shape)
    masks = ((parts == part).view(np.uint8) for part in (BACKGROUND, HEALTHY, LESION))
    return np.array([cv2.mean(rgb, mask)[:3] for mask in masks])


def as_painted(found: Leaves, parts: np.ndarray, may_add: bool) -> Leaves:
    """`parts` has the photo's size. With `may_add`, paint beside the leaves joins the nearest."""
    on_leaf = (parts != UNPAINTED) & (parts != BACKGROUND)
    if may_add and (on_leaf & ~found.leaf).any():
        found = joined_to_nearest(found, on_leaf, ONLY_STROKES)
    leaves = []
    for leaf in found.each:
        own = parts[leaf.box]
        if not (mask := leaf.mask & (own != BACKGROUND)).any():
            continue
        tight = as_one_piece(mask)
        lesion = (leaf.lesion & (own != HEALTHY) | (own == LESION))[tight.box] & tight.mask
        leaves.append(
            replace(
                leaf,
                box=tight.moved(leaf.box).box,
                mask=tight.mask,
                area=tight.area,
                lesion=lesion,
                painted=own[tight.box] == LESION,
            )
        )
    return replace(found, each=tuple(leaves))
