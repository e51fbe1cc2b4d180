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
SAME_PHOTO = 5
"""The levels, of 255, by which a photo's thumbnail may differ when it is resized or saved again."""
ONLY_STROKES = Doubt(
    "no leaf was found around its strokes", "Paint more of the leaf, and some of the background."
)
PaintedPhoto = tuple[np.ndarray, Layer]
"""Its `thumbnail`, and its strokes."""


def thumbnail(rgb: np.ndarray) -> np.ndarray:
    return cv2.resize(rgb, (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def strokes_on(rgb: np.ndarray, painted: Sequence[PaintedPhoto]) -> list[Layer]:
    """Those that were painted on this photo, whatever its file is now called."""
    ratio = rgb.shape[0] / rgb.shape[1]
    fitting = [(small, Layer(*layer)) for small, layer in painted]
    fitting = [
        each for each in fitting if abs(np.log(each[1].height / each[1].width / ratio)) < 0.1
    ]
    if not fitting:
        return []
    own = thumbnail(rgb)
    gaps = [int(cv2.absdiff(own, small).max()) for small, _ in fitting]
    return [
        layer
        for gap, (_, layer) in zip(gaps, fitting, strict=True)
        if gap == min(gaps) <= SAME_PHOTO
    ]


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
