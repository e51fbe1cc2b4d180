"""The leaf in a photo that has no plain background."""

import cv2
import numpy as np

from fadm.imaging.quantiles import median
from fadm.segmentation import doubts
from fadm.segmentation.blade import (
    fill_outline,
    find_blade,
    log_lightness,
    roughness,
)
from fadm.segmentation.colours import green_and_brown
from fadm.segmentation.found import Doubt
from fadm.segmentation.pieces import coverage, shrunk
from fadm.segmentation.surface import EVEN, ONE_LEAF, is_one_leaf, small_lab, thumbnail

LEAST_PLANT = 0.035
"""With less of the frame in a plant's colours, a photo has no leaf."""
SMOOTHER = 1.5
"""A band with faint edges still stands out if all else is this many times as rough."""
CLEAR_EDGES, FAINT_EDGES = 0.35, 0.28
"""The clarity of a traced outline that is trusted, and of one that is at least a guess."""


def leaf_in_field(rgb: np.ndarray) -> tuple[np.ndarray, Doubt | None]:
    """The band that stands out most, with its edges traced. Failing that, all that is plant."""
    green, brown = green_and_brown(thumbnail(rgb))
    plant, frame = green | brown, rgb.shape[:2]
    if coverage(plant) < LEAST_PLANT:
        return np.zeros(frame, bool), None
    lab = small_lab(rgb)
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
