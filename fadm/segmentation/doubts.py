"""Checks of an outline, by evidence that did not draw it: its size, shape, edge and lesions."""

from typing import NamedTuple

import cv2
import numpy as np

from fadm.segmentation.found import Doubt
from fadm.segmentation.parting import half_width, notches
from fadm.segmentation.pieces import Piece, fill_holes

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
_POINTS, _REACH = 400, 6
"""An edge is read at about so many points, and this many pixels to either side."""


class _Edge(NamedTuple):
    """Points just inside an outline, as (x, y), so many pixels apart, and the edge at each."""

    inside: np.ndarray
    spacing: int
    contrast: np.ndarray
    sharpness: np.ndarray


def of_outlines(leaves: list[Piece], rgb: np.ndarray) -> list[Doubt | None]:
    """The first doubt, if any, of each of a photo's leaves."""
    if not leaves:
        return []
    areas = np.sort([leaf.area for leaf in leaves])
    usual = areas[np.searchsorted(areas.cumsum(), areas.sum() / 2)]
    least = max(LEAST_AREA, LEAST_OF_FRAME * rgb[..., 0].size, LEAST_OF_USUAL * usual)
    return [FRAGMENT if leaf.area < least else _of_outline(leaf, rgb) for leaf in leaves]


def _of_outline(leaf: Piece, rgb: np.ndarray) -> Doubt | None:
    wider = leaf.with_margin(_REACH + 2, rgb.shape)
    edge = _edge(rgb[wider.box], wider.mask, 1)
    if len(edge.contrast) and (edge.contrast > VISIBLE).mean() < SEEN_EDGE:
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
    edge = _edge(rgb, leaf, zoom)
    count, patches = cv2.connectedComponents(lesion.view(np.uint8))
    patch = patches[edge.inside[:, 1], edge.inside[:, 0]]
    well = (patch == 0) & (edge.contrast > VISIBLE)
    usual = np.median(edge.sharpness[well]) if well.any() else 0
    points, faint, soft = (
        np.bincount(patch, weights, minlength=count)
        for weights in (None, edge.contrast < VISIBLE, edge.sharpness < SOFTER * usual)
    )
    areas = np.bincount(patches[lesion], minlength=count)
    is_strip = (points * edge.spacing) ** 2 > STRIP * areas
    suspect = (faint > points / 2) | ((faint + soft > points / 2) & is_strip)
    return NOT_TISSUE if areas[suspect & (points > _POINTS / 100)].sum() > at_stake else None


def of_field_lesions(rgb: np.ndarray, leaf: np.ndarray, lesion: np.ndarray) -> Doubt | None:
    """Soil or a hand that is taken for a lesion has a colour that is commoner outside the leaf."""
    colours = (rgb >> 5) @ np.array([64, 8, 1])
    within, beyond = (np.bincount(colours[mask], minlength=8**3) for mask in (leaf, ~leaf))
    is_foreign = beyond * within.sum() > within * beyond.sum()
    return NOT_TISSUE if is_foreign[colours[lesion]].sum() > _at_stake(leaf, lesion) else None


def _at_stake(leaf: np.ndarray, lesion: np.ndarray) -> float:
    return max(AT_STAKE * np.count_nonzero(leaf), OF_LESIONS * np.count_nonzero(lesion))


def _edge(rgb: np.ndarray, mask: np.ndarray, zoom: float) -> _Edge:
    """The colours are read across the longest outline, wherever that is clear of the frame."""
    outlines = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    outline = max(outlines, key=len)[:, 0]
    spacing, span = len(outline) // _POINTS + 1, round(4 * zoom)
    at = np.arange(0, len(outline), spacing)
    along = outline[(at + span) % len(outline)] - outline[(at - span) % len(outline)]
    outward = along[:, ::-1] * (-1, 1) / (np.hypot(*along.T)[:, None] + 1e-6)
    steps = zoom * np.arange(-_REACH, _REACH + 1)[:, None, None]
    points = np.rint(outline[at] + steps * outward).astype(np.intp)
    points = points[:, ((points >= 0) & (points < mask.shape[::-1])).all(axis=(0, 2))]

    colours = rgb[points[..., 1], points[..., 0]].astype(np.float32)
    overall = np.linalg.norm(colours[-3:].mean(axis=0) - colours[:4].mean(axis=0), axis=1)
    steepest = np.linalg.norm(colours[5:-3] - colours[3:-5], axis=2).max(axis=0)
    sharpness = np.minimum(steepest / (overall + 1), 1)
    return _Edge(points[_REACH // 2], spacing, np.maximum(overall, steepest), sharpness)
