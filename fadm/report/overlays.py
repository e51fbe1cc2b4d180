"""The masks that were measured, drawn on their photo."""

from itertools import accumulate, pairwise

import cv2
import numpy as np

from fadm.imaging.preprocess import fit_within
from fadm.segmentation.pieces import as_one_piece, halved
from fadm.severity.measure import Measured

LEAF_COLOUR, DOUBT_COLOUR, LESION_COLOUR = (0, 229, 255), (255, 145, 0), (255, 0, 200)
_TINT = 0.3
"""Enough to show which side of a line is lesion, and little enough to see the tissue."""
_TINTED = ((1 - _TINT) * np.arange(256)[:, None, None] + _TINT * np.array(LESION_COLOUR)).astype(
    "B"
)
_THUMBNAIL_SIDE = 420
_PIXELS_A_LINE, _PIXELS_A_FONT = 1800, 1000
"""A leaf's outline and its number grow by a step for each so many pixels of the longer side."""
_LARGEST_JPEG_SIDE = 65_500
_SUBPIXEL_BITS = 4


def overlay(measured: Measured) -> np.ndarray:
    """The photo at the size of its file, with the outlines on it and the lesions tinted."""
    picture = measured.rgb.copy()
    for leaf in measured.found.each:
        if leaf.lesion.any():
            lesions = as_one_piece(leaf.lesion).moved(leaf.box)
            crop = picture[lesions.box]
            cv2.copyTo(cv2.LUT(crop, _TINTED), lesions.mask.view(np.uint8), crop)
    height, width = (min(side, _LARGEST_JPEG_SIDE) for side in measured.shape)
    if picture.shape[:2] != (height, width):
        picture = cv2.resize(picture, (width, height))
    return _with_outlines(picture, measured)


def thumbnail(measured: Measured) -> np.ndarray:
    """A small copy of the photo with the outlines on it."""
    side = min(_THUMBNAIL_SIDE, 2 * max(measured.rgb.shape))
    small = measured.rgb
    while max(small.shape) >= 2 * side:
        small = halved(small)
    return _with_outlines(np.array(fit_within(small, side)), measured)


def _with_outlines(picture: np.ndarray, measured: Measured) -> np.ndarray:
    zoom = np.divide(picture.shape[1::-1], measured.rgb.shape[1::-1])
    leaf_width = max(1, max(picture.shape) // _PIXELS_A_LINE)
    for leaf in measured.found.each:
        corner = leaf.box[1].start, leaf.box[0].start
        leaf_colour = DOUBT_COLOUR if leaf.doubt else LEAF_COLOUR
        # A wider line would hide a small lesion.
        for mask, colour, width in (
            (leaf.mask, leaf_colour, leaf_width),
            (leaf.lesion, LESION_COLOUR, 1),
        ):
            rings = cv2.findContours(
                mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=corner
            )[0]
            if rings:
                points = ((np.concatenate(rings) + 0.5) * zoom - 0.5) * 2**_SUBPIXEL_BITS
                fine, ends = points.astype(np.int32), accumulate(map(len, rings), initial=0)
                lines = [fine[start:stop] for start, stop in pairwise(ends)]
                cv2.polylines(picture, lines, True, colour, width, cv2.LINE_AA, _SUBPIXEL_BITS)
    if len(measured.leaves) > 1:
        for row in measured.leaves:
            middle = np.array([row["x"], row["y"]]) * picture.shape[1] // measured.shape[1]
            _write_number(picture, str(row["leaf"]), middle)
    return picture


def _write_number(picture: np.ndarray, text: str, middle: np.ndarray) -> None:
    width = max(1, max(picture.shape) // _PIXELS_A_FONT)
    font, size = cv2.FONT_HERSHEY_SIMPLEX, 0.45 * width
    (across, high), _ = cv2.getTextSize(text, font, size, width)
    cv2.circle(picture, middle.tolist(), max(across, high) * 3 // 4, (255,) * 3, -1, cv2.LINE_AA)
    start = int(middle[0]) - across // 2, int(middle[1]) + high // 2
    cv2.putText(picture, text, start, font, size, (0, 0, 0), width, cv2.LINE_AA)
