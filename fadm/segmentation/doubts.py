"""Checks of an outline, by evidence that did not draw it: its size, shape, edge and lesions."""

import cv2
import numpy as np

from fadm.imaging.quantiles import median
from fadm.segmentation.edges import POINTS, REACH, read_edge
from fadm.segmentation.found import Doubt
from fadm.segmentation.parting import half_width, notches
from fadm.segmentation.pieces import Piece, coverage, extents_of, fill_holes
from fadm.support.kernels import flat, kernel

_ON_A_SHEET = "Photograph it on a plain sheet, or teach a segmenter with a few strokes."
FOLIAGE = Doubt("no single leaf stands out from the foliage", _ON_A_SHEET)
FAINT = Doubt("its edge is too faint to follow", _ON_A_SHEET)
FRAGMENT = Doubt(
    "it is so small that it may be a speck or a fragment",
    "If it is a leaf, photograph it from closer, or draw its outline as a leaf_mask.",
)
CROSSING = Doubt(
    "it looks like leaves that cross or overlap",
    "Lay the leaves apart, or draw their outlines in a leaf_mask.",
)
NOT_TISSUE = Doubt(
    "much of what looks diseased may be shadow or background",
    "Use soft, even light and a plain sheet, or teach a segmenter with a few strokes.",
)
NOT_GREEN = Doubt(
    "it is purple, grey or yellow all over, with no green to judge its lesions by",
    "Teach a segmenter what healthy tissue looks like, from colour samples or strokes.",
)

LEAST_AREA, LEAST_OF_FRAME, LEAST_OF_USUAL = 300, 1e-3, 0.1
"""A leaf has so many pixels in the search, and these fractions of the frame and a usual leaf."""
VISIBLE = 12
"""The least distance in RGB across an edge that can be seen."""
SEEN_EDGE = 0.7
"""At least this fraction of an outline must run along a visible edge."""
BRANCHED, FORK = 0.45, np.radians(120)
"""Several blades fill less than this of their convex hull, and meet at less than this angle."""
GREY = 2.5
"""Within this of 0, a* and b* show no colour."""
YELLOW_LIGHTNESS, YELLOW_HUE = 65, np.radians(102)
"""A yellow leaf has more L* than this, and a lower hue."""
SOFTER = 0.7
"""A lesion's outer edge is soft if it has less than this of the sharpness of the leaf's own."""
STRIP = 6
"""A shadow runs along the outline for this many times its own width."""
AT_STAKE, OF_LESIONS = 0.01, 0.25
"""Suspect lesions matter if they are this fraction of the leaf, and this of all its lesions."""


def of_outlines(leaves: list[Piece], rgb: np.ndarray) -> list[Doubt | None]:
    """The first doubt, if any, of each of a photo's leaves."""
    if not leaves:
        return []
    areas = np.sort([leaf.area for leaf in leaves])
    usual = areas[np.searchsorted(areas.cumsum(), areas.sum() / 2)]
    least = max(LEAST_AREA, LEAST_OF_FRAME * rgb[..., 0].size, LEAST_OF_USUAL * usual)
    return [FRAGMENT if leaf.area < least else _of_outline(leaf, rgb) for leaf in leaves]


def _of_outline(leaf: Piece, rgb: np.ndarray) -> Doubt | None:
    wider = leaf.with_margin(REACH + 2, rgb.shape)
    edge = read_edge(rgb[wider.box], wider.mask, 1)
    if len(edge.contrast) and coverage(edge.contrast > VISIBLE) < SEEN_EDGE:
        return FAINT
    hull = cv2.contourArea(cv2.convexHull(leaf.outline()))
    solid = fill_holes(leaf.mask)
    if np.count_nonzero(solid) > BRANCHED * hull:
        return None
    return CROSSING if len(notches(solid, 2 * half_width(solid), FORK)) > 1 else None


def of_colour(healthy: np.ndarray, diseased_share: float) -> Doubt | None:
    """From the L*, a* and b* of a leaf's greenest part. One that is brown all over is dead."""
    lightness, a, b = healthy.tolist()
    is_purple_or_grey = a > -GREY and b < max(a / 2, GREY)
    is_yellow = lightness > YELLOW_LIGHTNESS and np.arctan2(b, a) < YELLOW_HUE
    return NOT_GREEN if is_purple_or_grey or (is_yellow and diseased_share < 0.5) else None


def of_lesions(rgb: np.ndarray, leaf: np.ndarray, lesion: np.ndarray, zoom: float) -> Doubt | None:
    """Tissue ends as sharply where it is sick as where it is well. Shade and soil do not.

    `zoom` is the size of a pixel of the search, in those of `rgb`.
    """
    at_stake = _at_stake(leaf, lesion)
    if np.count_nonzero(lesion) <= at_stake:
        return None
    edge = read_edge(rgb, leaf, zoom)
    count, patches = cv2.connectedComponents(lesion.view(np.uint8))
    patch = patches[edge.inside[:, 1], edge.inside[:, 0]]
    well = (patch == 0) & (edge.contrast > VISIBLE)
    usual = median(edge.sharpness[well]) if well.any() else 0
    points, faint, soft = (
        np.bincount(patch, weights, minlength=count)
        for weights in (None, edge.contrast < VISIBLE, edge.sharpness < SOFTER * usual)
    )
    areas = extents_of(patches, count)[:, -1]
    areas[0] = 0
    is_strip = (points * edge.spacing) ** 2 > STRIP * areas
    suspect = (faint > points / 2) | ((faint + soft > points / 2) & is_strip)
    return NOT_TISSUE if areas[suspect & (points > POINTS / 100)].sum() > at_stake else None


def of_disputed(leaf: np.ndarray, lesion: np.ndarray, disputed: np.ndarray) -> Doubt | None:
    """Lesions that reach the margin, where it is in dispute whether they are leaf at all."""
    at_stake = _at_stake(leaf, lesion)
    if np.count_nonzero(lesion & disputed) <= at_stake:
        return None
    margin = ~fill_holes(leaf & ~disputed)
    return NOT_TISSUE if np.count_nonzero(lesion & margin) > at_stake else None


def of_field_lesions(rgb: np.ndarray, leaf: np.ndarray, lesion: np.ndarray) -> Doubt | None:
    """Soil or a hand that is taken for a lesion has a colour that is commoner outside the leaf."""
    counts = np.zeros((3, 8**3), np.int64)
    _count_colours(flat(rgb), flat(leaf), flat(lesion), counts)
    beyond, within, diseased = counts
    is_foreign = beyond * within.sum() > within * beyond.sum()
    return NOT_TISSUE if diseased @ is_foreign > _at_stake(leaf, lesion) else None


@kernel
def _count_colours(
    rgb: np.ndarray, leaf: np.ndarray, lesion: np.ndarray, counts: np.ndarray
) -> None:
    """With eight levels a channel: beyond the leaf, within it, and in its lesions."""
    for i in range(len(leaf)):
        colour = np.uint32(rgb[3 * i] // 32 * 64 + rgb[3 * i + 1] // 32 * 8 + rgb[3 * i + 2] // 32)
        counts[np.uint32(leaf[i]), colour] += 1
        counts[2, colour] += lesion[i]


def _at_stake(leaf: np.ndarray, lesion: np.ndarray) -> float:
    return max(AT_STAKE * np.count_nonzero(leaf), OF_LESIONS * np.count_nonzero(lesion))
