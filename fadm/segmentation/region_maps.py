"""Soft maps of the parts of a photo that are each described on their own."""

import cv2
import numpy as np

from fadm.imaging.local_texture import blur
from fadm.segmentation.first_masks import first_masks

REGIONS = ("scene", "discolour", "spot", "lesion")
MAPS = (*REGIONS, "healthy", "depth")
"""Weights that sum to 1, but for `depth`: the pixels from there to the leaf's edge."""


def region_maps(rgb: np.ndarray, half: np.ndarray, quarter: np.ndarray) -> np.ndarray:
    """Each of `MAPS`, a quarter of the photo's size each way.

    `half` and `quarter` are the photo's L*a*b* pyramid. Each map has a floor, so that a leaf with
    no lesion is described by its healthy tissue, and a photo with no leaf by its middle.
    """
    _, a, b = cv2.split(quarter)
    rows, columns = (np.linspace(-1, 1, side, dtype=np.float32) for side in a.shape)
    near_middle = np.exp(-(rows[:, None] ** 2 + columns**2) / 0.64)
    scene = near_middle**2

    # Living and dead tissue are both yellower than paper, sky, water and most shadows.
    plant = blur(_step((b - 15) / 4), 1.5)
    not_green = blur(_step((a + 5) / 4) * _step((b - 12) / 4), 0.7)
    discolour = not_green * plant * near_middle + 1e-3

    masks = first_masks(rgb)
    leaf, lesion = map(_quarter, masks)
    # Measures at the leaf's rim are partly the backdrop's.
    inside = blur(cv2.erode(leaf, np.ones((3, 3), np.uint8)), 1) ** 2 + 1e-4 * scene
    redness = cv2.extractChannel(half, 1)
    peaks = cv2.pyrDown(np.maximum(blur(redness, 1) - blur(redness, 5), 0) ** 2)
    spot = peaks * plant**2 * near_middle * (inside + 0.03) + 0.02 * inside

    healthy = (1.001 - blur(lesion, 1)) ** 2 * inside
    maps = np.stack([scene, discolour, spot, (blur(lesion, 0.6) + 0.01) * inside, healthy])
    framed = cv2.copyMakeBorder(masks[0].view(np.uint8), 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    depth = cv2.distanceTransform(framed, cv2.DIST_L2, 3)[None, 1:-1:4, 1:-1:4]
    return np.concatenate([maps / maps.sum(axis=(1, 2), keepdims=True), depth])


def _step(values: np.ndarray) -> np.ndarray:
    """The logistic function. Loading SciPy's would take as long as describing ten photos."""
    return 1 / (1 + np.exp(-values))


def _quarter(mask: np.ndarray) -> np.ndarray:
    return cv2.pyrDown(cv2.pyrDown(mask.astype(np.float32)))
