"""Telling the things in a photo from a plain background, and from their shadows.

The background spreads through every gentle change that shade or glare could make, and stops at
sharp edges and at colours that no shade has.
"""

import math

import cv2
import numpy as np

from fadm.imaging.quantiles import median
from fadm.segmentation.background import Background
from fadm.segmentation.colours import (
    BLACK_LEVEL,
    FAINT_TINT,
    SAME_TINT,
    is_green,
    tones,
)
from fadm.segmentation.pieces import SQUARE, closed, grown, shrunk
from fadm.support.kernels import fast_kernel, helper

NOISE, GRAINS = 10, 2.5
"""A difference is noise below so many grey levels, or so many times the background's grain."""
SAME_LIGHT = 0.2
"""Within this of the background's lightness, a pixel is in neither shade nor glare."""
LEAST_FADE = 0.4
"""Shade and glare leave at least this fraction of a coloured background's tint."""
SHADOW_YELLOW, SHADOW_YELLOW_IN_DARK = 0.15, 0.6
"""Light from the room can make a shadow this much yellower, and more for each unit of darkness."""
SHADOW_RED, SHADOW_RED_IN_DARK, SHADOW_RED_WITH_YELLOW = 0.07, 0.07, 0.35
"""The same for redness. Brown tissue is redder, for its yellowness, than a shadow."""
HARD_SHADOW, SOFT_SHADOW = 150, 170
"""The most grey levels that a grey shadow takes away, with a sharp edge and with a soft one."""
BLACK_TISSUE, WARM = 0.5, 0.015
"""Black tissue has less than this fraction of the background's light, and is a little warm."""
SOFT = 0.5
"""Of its change over six pixels, a soft edge has less than this in the middle two."""
STEP = 0.3
"""The least change over two pixels at the edge of black tissue."""
SURE_DEPTH = 5
"""What lies this many pixels behind a sharp edge is a thing, whatever its colour."""
INLET = 0.008
"""Shade that runs into a thing is part of it, if its half-width is below this of the frame."""

_THING, _EDGE, _PENUMBRA, _SHADE, _PLAIN = range(5)
"""Kinds of pixel. The background is `_PLAIN` or `_SHADE`, and spreads through `_PENUMBRA`."""


def things_on(background: Background, rgb: np.ndarray) -> np.ndarray:
    """The boolean mask of all that is not the background, in light or in shade."""
    tone = tones(cv2.GaussianBlur(rgb, (3, 3), 0.6))
    kinds = np.empty(rgb.shape[:2], np.uint8)
    _classify(tone, background[:3], GRAINS * _grain(tone, background), kinds)
    outside = _spread(kinds) | (kinds == _PLAIN)
    inside = shrunk(kinds == _THING, 1) | ~grown(outside, SURE_DEPTH)
    things = meet_at_edges(rgb, inside, outside)
    return things | (closed(things, INLET * things.size**0.5) & ~grown(kinds >= _SHADE, 1))


def _grain(tone: np.ndarray, background: Background) -> float:
    """The usual change across a pixel of the background."""
    step = max(round(tone[..., 0].size ** 0.5 / 40), 1)
    here, across = tone[:-2:step, :-2:step], tone[2::step, 2::step]
    bare = np.hypot(here[..., 1] - background.red, here[..., 2] - background.yellow) < SAME_TINT
    return float(median(np.linalg.norm((across - here)[bare], axis=1))) if bare.any() else 0.0


@fast_kernel
def _classify(
    tone: np.ndarray, background: tuple[float, float, float], grain: float, kinds: np.ndarray
) -> None:
    usual, usual_red, usual_yellow = background
    near = max(SAME_TINT, NOISE / math.exp(usual))
    for y in range(tone.shape[0]):
        for x in range(tone.shape[1]):
            light, red, yellow = tone[y, x, 0], tone[y, x, 1], tone[y, x, 2]
            is_alike = (red - usual_red) ** 2 + (yellow - usual_yellow) ** 2 < near**2
            if is_alike and abs(light - usual) < SAME_LIGHT:
                kinds[y, x] = _PLAIN
                continue
            kind = _kind_by_colour(light, red, yellow, background)
            if kind == _PENUMBRA and (
                _is_sharp(tone, y, x, max(grain, NOISE / math.exp(light)))
                or (_is_black_tissue(light, red, yellow, usual) and _borders_a_step(tone, y, x))
            ):
                kind = _EDGE
            kinds[y, x] = kind


@helper
def _kind_by_colour(
    light: float, red: float, yellow: float, background: tuple[float, float, float]
) -> int:
    """A thing, the background in shade, or `_PENUMBRA` for a colour that either could have."""
    usual, usual_red, usual_yellow = background
    level, usual_level = math.exp(light), math.exp(usual)
    darkness, could_be_hard = max(usual - light, 0.0), abs(level - usual_level) < HARD_SHADOW
    could_be_hard = could_be_hard and not _is_black_tissue(light, red, yellow, usual)
    # The black level fades the background's own tint in deep shade.
    fade = min((1 - BLACK_LEVEL / level) / max(1 - BLACK_LEVEL / usual_level, 0.01), 1.0)
    off_tint = (red - fade * usual_red) ** 2 + (yellow - fade * usual_yellow) ** 2
    if could_be_hard and off_tint < SAME_TINT**2:
        return _SHADE

    along = (red * usual_red + yellow * usual_yellow) / (usual_red**2 + usual_yellow**2 + 1e-4)
    fade = min(max(along, LEAST_FADE * fade), 1.0)
    redder, yellower = red - fade * usual_red, yellow - fade * usual_yellow
    reddest = SHADOW_RED + SHADOW_RED_IN_DARK * darkness + SHADOW_RED_WITH_YELLOW * abs(yellower)
    if (
        (is_green(red, yellow) and is_green(redder, yellower))
        or redder > reddest
        or yellower > SHADOW_YELLOW + SHADOW_YELLOW_IN_DARK * darkness
        or (usual_level - level > SOFT_SHADOW and yellower < FAINT_TINT)
    ):
        return _THING
    # The sky lights a shadow blue, and no tissue is blue.
    is_blue = yellow < (0 if darkness > SAME_LIGHT else -FAINT_TINT)
    if could_be_hard and is_blue and yellower < SAME_TINT / 2 and redder > -SAME_TINT:
        return _SHADE
    return _PENUMBRA


@helper
def _is_black_tissue(light: float, red: float, yellow: float, usual: float) -> bool:
    is_black = math.exp(light) - BLACK_LEVEL < BLACK_TISSUE * (math.exp(usual) - BLACK_LEVEL)
    return is_black and WARM < red < FAINT_TINT and 2 * WARM < yellow < 1.5 * FAINT_TINT


@helper
def _borders_a_step(tone: np.ndarray, y: int, x: int) -> bool:
    """The sharpest part of black tissue's edge is lighter, and looks like shade."""
    for v in range(max(y - 2, 0), min(y + 3, tone.shape[0])):
        for u in range(max(x - 2, 0), min(x + 3, tone.shape[1])):
            if tone[v, u, 0] > tone[y, x, 0] + STEP / 2 and _is_sharp(tone, v, u, STEP):
                return True
    return False


@helper
def _is_sharp(tone: np.ndarray, y: int, x: int, noise: float) -> bool:
    near = _change(tone, y, x, 1)
    return near > noise**2 and near > SOFT**2 * _change(tone, y, x, 3)


@helper
def _change(tone: np.ndarray, y: int, x: int, reach: int) -> float:
    """The squared change in tone across a pixel."""
    top, bottom = max(y - reach, 0), min(y + reach, tone.shape[0] - 1)
    left, right = max(x - reach, 0), min(x + reach, tone.shape[1] - 1)
    total = 0.0
    for k in range(3):
        total += (tone[bottom, x, k] - tone[top, x, k]) ** 2
        total += (tone[y, right, k] - tone[y, left, k]) ** 2
    return total


def _spread(kinds: np.ndarray) -> np.ndarray:
    """The background, and all that it reaches through soft edges."""
    # Where green meets brown, a thin line has the tint of grey paper.
    kinds = cv2.erode(kinds, SQUARE)
    count, regions = cv2.connectedComponents((kinds >= _PENUMBRA).view(np.uint8), connectivity=4)
    reached = np.empty(kinds.shape, bool)
    _regions_with_background(regions, kinds, np.zeros(count, np.int64), reached)
    return reached


@fast_kernel
def _regions_with_background(
    regions: np.ndarray, kinds: np.ndarray, surplus: np.ndarray, reached: np.ndarray
) -> None:
    """Mark the regions of which more than half is background, and not only its noise."""
    for y in range(regions.shape[0]):
        for x in range(regions.shape[1]):
            surplus[regions[y, x]] += 1 if kinds[y, x] >= _SHADE else -1
    for y in range(regions.shape[0]):
        for x in range(regions.shape[1]):
            reached[y, x] = surplus[regions[y, x]] > 0


def meet_at_edges(rgb: np.ndarray, inside: np.ndarray, outside: np.ndarray) -> np.ndarray:
    """Grow two masks that do not overlap until they meet at the strongest edge. True is inside."""
    marks = cv2.add(inside.view(np.uint8), (inside | outside).view(np.uint8))
    # OpenCV gives up the outermost pixels, and leaves a line between the two.
    framed, marks = (cv2.copyMakeBorder(a, 1, 1, 1, 1, cv2.BORDER_REPLICATE) for a in (rgb, marks))
    things = np.empty(inside.shape, bool)
    _settle(framed, cv2.watershed(framed, marks.astype(np.int32)), things)
    return things


@fast_kernel
def _settle(framed: np.ndarray, marks: np.ndarray, things: np.ndarray) -> None:
    """Give each pixel of the watershed's line to the side of its most similar neighbour."""
    for y in range(1, marks.shape[0] - 1):
        for x in range(1, marks.shape[1] - 1):
            side = marks[y, x]
            if side < 0:
                side = _side_of_most_similar(framed, marks, y, x)
            things[y - 1, x - 1] = side == 2


@helper
def _side_of_most_similar(framed: np.ndarray, marks: np.ndarray, y: int, x: int) -> int:
    side, least = 0, 3 * 256.0
    for v in range(y - 1, y + 2):
        for u in range(x - 1, x + 2):
            gap = 0.0
            for k in range(3):
                gap += abs(float(framed[v, u, k]) - float(framed[y, x, k]))
            if marks[v, u] > 0 and gap < least:
                side, least = marks[v, u], gap
    return side
