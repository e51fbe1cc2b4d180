"""The leaf in a photo that has no plain background."""

import cv2
import numpy as np

from fadm.imaging.quantiles import median
from fadm.segmentation import doubts
from fadm.segmentation.blade import (
    SIDE,
    fill_outline,
    find_blade,
    line_directions,
    log_lightness,
    roughness,
)
from fadm.segmentation.colours import green_and_brown
from fadm.segmentation.first_masks import smooth_lab
from fadm.segmentation.found import Doubt
from fadm.segmentation.pieces import coverage, halved, shrunk

LEAST_PLANT = 0.035
"""With less of the frame in a plant's colours, a photo has no leaf."""
EVEN, ONE_LEAF = 0.01, 0.04
"""The roughness of a surface with no marks is below the first, and of one leaf below the second."""
SMOOTHER = 1.5
"""A band with faint edges still stands out if all else is this many times as rough."""
PARALLEL = 0.3
"""How well the lines on one blade agree in direction, from 0 to 1."""
CLEAR_EDGES, FAINT_EDGES = 0.35, 0.28
"""The clarity of a traced outline that is trusted, and of one that is at least a guess."""


def thumbnail(image: np.ndarray, side: int = SIDE) -> np.ndarray:
    while min(image.shape[:2]) >= 2 * side:
        image = halved(image)
    return cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA)


def _small_lab(rgb: np.ndarray) -> np.ndarray:
    return halved(smooth_lab(thumbnail(rgb, 2 * SIDE)))


def is_one_leaf(rgb: np.ndarray, mask: np.ndarray) -> bool:
    """Whether what the mask covers is even, or has parallel veins. Foliage is neither."""
    inside = shrunk(thumbnail(mask.view(np.uint8)).view(bool), 3)
    if not inside.any():
        return True
    lab = _small_lab(rgb)
    rough = median(roughness(log_lightness(lab))[inside])
    (direction,) = line_directions(cv2.extractChannel(lab, 0), 1.0, inside)
    return bool(rough < EVEN or (rough < ONE_LEAF and abs(direction) > PARALLEL))


def leaf_in_field(rgb: np.ndarray) -> tuple[np.ndarray, Doubt | None]:
    """The band that stands out most, with its edges traced. Failing that, all that is plant."""
    green, brown = green_and_brown(thumbnail(rgb))
    plant, frame = green | brown, rgb.shape[:2]
    if coverage(plant) < LEAST_PLANT:
        return np.zeros(frame, bool), None
    lab = _small_lab(rgb)
    rough = roughness(log_lightness(lab))
    outline, clarity = find_blade(lab, rough)
    band = fill_outline(outline, plant.shape)
    # Its own edges make a band's rim rough.
    within, beyond = (_usual(rough, part) for part in (shrunk(band, 2), ~band))

    stands_out = clarity > FAINT_EDGES or SMOOTHER * within + EVEN / 3 < beyond
    if beyond < ONE_LEAF / 2 and coverage(plant) > 0.9:
        # Seen from close by, a leaf fills the frame, and the band is its veins or a dead stripe.
        is_stripe = coverage(green[band]) < 0.5 and is_one_leaf(rgb, ~band)
        if is_stripe or not stands_out:
            whole = np.ones(frame, bool)
            is_sure = beyond < EVEN / 3 or (not stands_out and is_one_leaf(rgb, whole))
            return whole, None if is_sure else doubts.FOLIAGE
    if not stands_out:
        return cv2.resize(plant.view(np.uint8), frame[::-1]).view(bool), doubts.FOLIAGE
    if within > ONE_LEAF or coverage(plant & band) < LEAST_PLANT:
        return fill_outline(outline, frame), doubts.FOLIAGE
    return fill_outline(outline, frame), None if clarity > CLEAR_EDGES else doubts.FAINT


def _usual(rough: np.ndarray, part: np.ndarray) -> float:
    return float(median(rough[part] if part.any() else rough.ravel()))
