"""The dead (necrotic) part of a leaf's lesions. The rest has only turned yellow (chlorotic)."""

import numpy as np

from fadm.imaging.lab import to_lab
from fadm.segmentation.lesions import as_lab
from fadm.segmentation.pieces import bounding_box, grown, opened, sample

YELLOW_HUES = 78, 88, 100, 125, 150
"""In degrees of CIELAB hue, from orange to green. Tissue outside them is never chlorotic."""
LEAST_SATURATIONS = 1.6, 1.1, 0.8, 0.45, 0.45
"""What living tissue has at those hues, over the leaf's green. Straw is as yellow, but dull."""
GREEN_SATURATIONS = 0.3, 0.55
"""The green's chroma over its (L* + 16) is taken to lie between these."""
LEAST_LIGHTNESS = 0.9
"""Of the green's L*. A loss of chlorophyll makes tissue lighter, and browning makes it darker."""
LIGHTEST_GREEN = 70
"""A green with more L* is overexposed, and yellow cannot be lighter still."""
LEAST_GREEN, USUAL_LIGHTNESS = 0.05, 50
"""A leaf with less than this fraction of healthy tissue is judged against a green of this L*."""
BLEND = 1
"""Dead tissue and green blend into a dull yellow over this many pixels on each side of an edge."""


def necrotic(rgb: np.ndarray, leaf: np.ndarray, lesion: np.ndarray) -> np.ndarray:
    """The pixels of one leaf's lesions that are brown, black, straw, grey or white.

    >>> green, brown, yellow = [62, 128, 48], [150, 82, 30], [220, 200, 50]
    >>> rgb, place = np.uint8([[green] * 2 + [brown] * 3 + [yellow] * 5]), np.arange(10)[None]
    >>> necrotic(rgb, place >= 0, place >= 2).astype(int).tolist()
    [[0, 0, 1, 1, 1, 0, 0, 0, 0, 0]]
    """
    whole = np.zeros_like(lesion)
    if not lesion.any():
        return whole
    box = bounding_box(lesion)
    inside, dead = lesion[box], whole[box].copy()
    colours = rgb[box].reshape(-1, 3).compress(inside.ravel(), axis=0)
    dead[inside] = ~_is_yellow(colours, *_green(rgb, leaf, lesion))
    # A thin line of yellow beside dead tissue is only its blend with the green.
    broad_yellow = opened(inside & ~dead, BLEND)
    whole[box] = dead | (inside & ~broad_yellow & grown(dead, 2 * BLEND))
    return whole


def _green(rgb: np.ndarray, leaf: np.ndarray, lesion: np.ndarray) -> tuple[float, float]:
    """The L* and the saturation of the healthy tissue, which show the light and the camera."""
    healthy = leaf & ~lesion
    if np.count_nonzero(healthy) <= LEAST_GREEN * np.count_nonzero(leaf):
        return USUAL_LIGHTNESS, GREEN_SATURATIONS[1]
    lightness, _, saturation = np.median(_polar(sample(rgb, healthy, 500)), axis=1)
    return min(lightness, LIGHTEST_GREEN), np.clip(saturation, *GREEN_SATURATIONS)


def _is_yellow(colours: np.ndarray, green_lightness: float, green_saturation: float) -> np.ndarray:
    lightness, hue, saturation = _polar(colours)
    least = np.interp(hue, YELLOW_HUES, LEAST_SATURATIONS, left=np.inf, right=np.inf)
    return (saturation > least * green_saturation) & (lightness > LEAST_LIGHTNESS * green_lightness)


def _polar(colours: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """L*, the hue in degrees, and a saturation that shade does not change."""
    lightness, a, b = as_lab(to_lab(colours)).T
    return lightness, np.degrees(np.arctan2(b, a)), np.hypot(a, b) / (lightness + 16)
