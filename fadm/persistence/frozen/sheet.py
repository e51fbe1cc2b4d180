"""Telling the things on a sheet, a cloth or a table from it, and from their shadows."""

from typing import NamedTuple

import cv2
import numpy as np

from fadm.imaging.quantiles import median
from fadm.segmentation.first_outline import rim
from fadm.segmentation.pieces import fill_holes

SQUARE = np.ones((3, 3), np.uint8)
_LOG = np.log(np.arange(256, dtype=np.float32) + 14)
_AXES = np.array([[1 / 3, 1 / 3, 1 / 3], [1, -1, 0], [0.5, 0.5, -1]])
_SAME_TINT = 0.075
_SHADOW_TINT = 0.45
"""Light that bounces off the room or passes through the leaf can tint a shadow this much."""
_SOFT_EDGE = 0.028


class Sheet(NamedTuple):
    """Boolean maps of a photo with a plain backdrop.

    Attributes
    ----------
    things : what lies on it, holes and all
    green : what has the colour of living tissue
    vivid : what is blue or purple, unlike any plant and the backdrop
    rim_share : float
        How much of the frame's edge is backdrop.
    """

    things: np.ndarray
    green: np.ndarray
    vivid: np.ndarray
    rim_share: float


def tones(rgb: np.ndarray) -> np.ndarray:
    """Lightness, redness and yellowness, as logarithms: shade changes only the first."""
    return cv2.transform(cv2.LUT(rgb, _LOG), _AXES)


def read_sheet(rgb: np.ndarray) -> Sheet | None:
    """None if the frame's edge shows no backdrop."""
    smooth = cv2.GaussianBlur(tones(cv2.medianBlur(rgb, 3)), (0, 0), 0.8)
    if (backdrop := _backdrop_tone(rim(smooth))) is None:
        return None
    light, red, yellow = cv2.split(smooth)
    usual, tint = backdrop[0], backdrop[1:]
    # Deep shade fades the backdrop's tint towards grey.
    lit = np.clip((red * tint[0] + yellow * tint[1]) / (tint @ tint + 1e-4), 0, 1)
    lit[light > usual - 0.3] = 1
    redder, yellower = red - lit * tint[0], yellow - lit * tint[1]
    unlike = cv2.magnitude(redder, yellower)
    green = (redder < -0.06) & (red < -0.04) & (2 * yellower > redder) & (yellower - redder > 0.12)
    green |= (red < -0.12) & (2 * yellow > red) & (yellow - red > 0.25) & (unlike > 0.25)
    green &= (light > 3.6) | (red < -0.16)  # Black takes a tinge from the leaf beside it.
    is_black = (light < usual - 1) & (cv2.magnitude(red, yellow) < 0.16)
    is_bluer = ((yellower < 0.03) & (redder < _SAME_TINT)) | ((yellower < -0.1) & (yellow < 0.1))
    bare = ~green & ((unlike < _SAME_TINT) | is_bluer | is_black)
    if not bare.any():
        return None

    # A tinted shadow is known by its soft edge, through which the backdrop runs into it.
    slope = _slope(smooth)
    softest = max(_SOFT_EDGE, 1.5 * float(median(slope[bare][::7])))
    # Unlike a thing's edge, a penumbra is hardly less steep in a blurred copy.
    blurred = cv2.resize(_slope(cv2.pyrDown(cv2.blur(smooth, (5, 5)))), slope.shape[::-1]) / 2
    is_gradual = slope < np.maximum(softest, np.minimum(1.25 * blurred, 0.12))
    soft = (
        ~green
        & (unlike < _SHADOW_TINT)
        & ((redder > -0.02) | (red > 0.1) | (yellow < -0.2))
        & is_gradual
    )
    count, parts = cv2.connectedComponents((bare | soft).view(np.uint8), connectivity=4)
    is_outside = np.zeros(count, bool)
    is_outside[rim(parts)[rim(bare)]] = True
    outside = is_outside.take(parts).view(np.uint8)
    inner = cv2.erode(1 - outside, SQUARE, iterations=2) | cv2.erode(green.view(np.uint8), SQUARE)
    # A narrow shadow has a stronger edge against the backdrop than against the leaf.
    shade = bare & (light < usual - 0.3) & (yellower < 0.08)
    things = flood(rgb, inner, cv2.erode(outside, SQUARE) | (outside & shade))
    return Sheet(
        fill_holes(things),
        green,
        (yellower < -0.2) & (yellow < -0.2) & (light > usual - 1.5),
        1 - float(rim(things).mean()),
    )


def _backdrop_tone(edge: np.ndarray) -> np.ndarray | None:
    _, red, yellow = edge.T
    green = (red < -0.05) & (2 * yellow > red) & (yellow - red > 0.2)
    bare = ~green & ((yellow < 0.45) | (red > 0.2))
    # Vivid browns are a table if they surround the leaf, and otherwise its lesions.
    bare &= (yellow < 0.45) | (bare.mean() > 0.5)
    if bare.mean() < 0.08:
        return None
    near = bare & (np.hypot(*(edge - median(edge[bare]))[:, 1:].T) < 0.15)
    return median(edge[near if near.any() else bare])


def _slope(smooth: np.ndarray) -> np.ndarray:
    weighted = cv2.transform(smooth, np.diag([0.45, 1.5, 1]) / 8)
    across, down = cv2.Sobel(weighted, -1, 1, 0), cv2.Sobel(weighted, -1, 0, 1)
    return cv2.sqrt(cv2.transform(across * across + down * down, np.ones((1, 3))))


def flood(rgb: np.ndarray, inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
    """Grow two uint8 masks until they meet at the strongest edge between them. True is inside."""
    marks = np.where(outside, np.int32(1), 2 * inside.astype(np.int32))
    # OpenCV gives up the outermost pixels, and leaves a line between the two.
    framed = (cv2.copyMakeBorder(image, 1, 1, 1, 1, cv2.BORDER_REPLICATE) for image in (rgb, marks))
    grown = cv2.watershed(*framed)[1:-1, 1:-1]
    rows, columns = np.nonzero(grown < 0)
    steps = np.indices((3, 3)).reshape(2, -1, 1) - 1
    near = (rows + steps[0]).clip(0, len(rgb) - 1), (columns + steps[1]).clip(0, rgb.shape[1] - 1)
    gaps = np.abs(rgb[near].astype(np.int16) - rgb[rows, columns]).sum(axis=2)
    sides = grown[near]
    grown[rows, columns] = sides[
        np.where(sides > 0, gaps, 999).argmin(axis=0), np.arange(len(rows))
    ]
    return grown == 2
