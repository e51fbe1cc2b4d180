"""Telling the surface of one leaf from a mass of foliage."""

import cv2
import numpy as np

from fadm.imaging.quantiles import median
from fadm.segmentation.blade import SIDE, line_directions, log_lightness, roughness
from fadm.segmentation.first_masks import smooth_lab
from fadm.segmentation.pieces import halved, shrunk

EVEN, ONE_LEAF = 0.01, 0.04
"""The roughness of a surface with no marks is below the first, and of one leaf below the second."""
PARALLEL = 0.3
"""How well the lines on one blade agree in direction, from 0 to 1."""


def thumbnail(image: np.ndarray, side: int = SIDE) -> np.ndarray:
    while min(image.shape[:2]) >= 2 * side:
        image = halved(image)
    return cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA)


def small_lab(rgb: np.ndarray) -> np.ndarray:
    return halved(smooth_lab(thumbnail(rgb, 2 * SIDE)))


def is_one_leaf(rgb: np.ndarray, mask: np.ndarray) -> bool:
    """Whether what the mask covers is even, or has parallel veins. Foliage is neither."""
    inside = shrunk(thumbnail(mask.view(np.uint8)).view(bool), 3)
    if not inside.any():
        return True
    lab = small_lab(rgb)
    rough = median(roughness(log_lightness(lab))[inside])
    (direction,) = line_directions(cv2.extractChannel(lab, 0), 1.0, inside)
    return bool(rough < EVEN or (rough < ONE_LEAF and abs(direction) > PARALLEL))
