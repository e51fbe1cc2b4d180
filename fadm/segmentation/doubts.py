"""Checks of an outline, by evidence that did not draw it: its size, shape, edge and lesions."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from fadm.imaging.quantiles import median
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
    edge = _edge(rgb, leaf, zoom)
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
    return NOT_TISSUE if areas[suspect & (points > _POINTS / 100)].sum() > at_stake else None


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


def _edge(rgb: np.ndarray, mask: np.ndarray, zoom: float) -> _Edge:
    """The colours are read across the longest outline, wherever that is clear of the frame."""
    outlines = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    outline = max(outlines, key=len)[:, 0]
    spacing = len(outline) // _POINTS + 1
    inside, measures = np.empty((_POINTS, 2), np.intp), np.empty((2, _POINTS), np.float32)
    profile = np.empty((2 * _REACH + 1, 3), np.float32)
    count = _read_edge(
        flat(rgb).reshape(rgb.shape), outline, spacing, float(zoom), profile, inside, measures
    )
    return _Edge(inside[:count], spacing, *measures[:, :count])


@kernel
def _read_edge(
    rgb: np.ndarray,
    outline: np.ndarray,
    spacing: int,
    zoom: float,
    profile: np.ndarray,
    inside: np.ndarray,
    measures: np.ndarray,
) -> int:
    """Fill in the points of an `_Edge`, and their contrast and sharpness. Returns their number."""
    count, span = 0, round(4 * zoom)
    for at in range(0, len(outline), spacing):
        ahead, behind = outline[(at + span) % len(outline)], outline[(at - span) % len(outline)]
        length = math.hypot(float(ahead[0] - behind[0]), float(ahead[1] - behind[1])) + 1e-6
        outward = (behind[1] - ahead[1]) / length, (ahead[0] - behind[0]) / length
        for step in range(len(profile)):
            x = round(outline[at, 0] + zoom * (step - _REACH) * outward[0])
            y = round(outline[at, 1] + zoom * (step - _REACH) * outward[1])
            if not (0 <= x < rgb.shape[1] and 0 <= y < rgb.shape[0]):
                break
            if step == _REACH // 2:
                inside[count, 0], inside[count, 1] = x, y
            for k in range(3):
                profile[step, k] = rgb[y, x, k]
        else:
            overall, steepest = _changes(profile)
            measures[0, count] = max(overall, steepest)
            measures[1, count] = min(steepest / (overall + np.float32(1)), np.float32(1))
            count += 1
    return count


@kernel
def _changes(profile: np.ndarray) -> tuple[float, float]:
    """The distance in RGB between a profile's ends, and the most over two steps of its middle."""
    overall = steepest = np.float32(0)
    for k in range(3):
        outer = (profile[-3, k] + profile[-2, k] + profile[-1, k]) / np.float32(3)
        inner = (profile[0, k] + profile[1, k] + profile[2, k] + profile[3, k]) / np.float32(4)
        overall += (outer - inner) ** 2
    for step in range(3, len(profile) - 5):
        change = np.float32(0)
        for k in range(3):
            change += (profile[step + 2, k] - profile[step, k]) ** 2
        steepest = max(steepest, change)
    return math.sqrt(overall), math.sqrt(steepest)
