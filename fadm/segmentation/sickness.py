"""How sick each pixel of a leaf looks, and what other signs it shows, against a given green."""

import math

import numpy as np

from fadm.imaging.quantiles import median, quantile
from fadm.support.kernels import fast_kernel, helper, nonzero_span

GREENEST = 0.7, 0.95
"""The quantiles of hue between which tissue is taken as healthy, as most of a leaf may be sick."""
LOCAL = 0.85
"""How much of the turn of the green nearby is put down to light, and not to disease."""
TURN, REDNESS = 4.5, 9
"""The CIELAB units of a turn in hue, and of a loss of green, that each make tissue suspect."""
GREEN_A = -10
"""Tissue with more a* than this has lost green."""
DIM = 45
"""Colour is raised for a lack of light down to this L*. Darker tissue has too much noise."""
SHADE = 2
"""Folds and shade look browner than they are. This is what full darkness takes off."""
BLACK, DARK, BLACK_STEP = 0.45, 0.62, 20
"""Black tissue and its fringe have these fractions of the green's L*, and this much less of it."""
PALE_STEP = 16
"""Mildew and pale spots have this much more L* than the green."""
BURNT_OUT = 245
"""Above this level of green the camera clips, and the hue turns yellow."""
GREYED, YELLOWED = 0.45, 0.7
"""A pale spot has this fraction of the green's chroma, or else is this sick."""
DEAD_A, BROWN_A, BLEACHED_A = -4, -2, -7
"""Straw and black tissue, brown tissue, and bleached tissue each have more a* than this."""

IS_BLACK, IS_DARK, IS_BLEACHED, IS_PALE, IS_UNBROWNED, IS_NOT_GREEN = (1 << bit for bit in range(6))
"""The bits of a pixel's signs."""


def healthy_colour(lab: np.ndarray) -> np.ndarray:
    """The median of the greenest of these pixels."""
    _, a, b = np.ascontiguousarray(lab.T)
    chroma = np.hypot(a, b)
    coloured = np.flatnonzero(chroma >= min(0.6 * quantile(chroma, 0.75), 15))  # Grey has no hue.
    hue = np.arctan2(b, a)[coloured] + 1.5  # From blue, through red, to green.
    hue = np.where(hue < 0, hue + math.tau, hue)
    low, high = np.sort(hue)[[round(share * (len(hue) - 1)) for share in GREENEST]]
    return median(lab.take(coloured[(hue >= low) & (hue <= high)], axis=0))


@helper
def _exposure(lightness: float) -> float:
    """What brings a* and b* to their values at an L* of 50."""
    return 66 / (max(lightness, DIM) + 16)


@fast_kernel
def weigh_green(
    coded: np.ndarray, leaf: np.ndarray, green: tuple[float, ...], step: int, weighted: np.ndarray
) -> None:
    """At every few pixels: the turn and the difference in L*, times how green it is, and that."""
    usual, usual_a, _, sine, cosine = green
    greenest = min(usual_a * _exposure(usual), -5.0)
    for row in range(weighted.shape[0]):
        for column in range(weighted.shape[1]):
            y, x = row * step, column * step
            if leaf[y, x]:
                lightness = coded[y, x, 0] * (100 / 255)
                a = (coded[y, x, 1] - 128.0) * _exposure(lightness)
                b = (coded[y, x, 2] - 128.0) * _exposure(lightness)
                turn, lost = a * sine - b * cosine, (a - greenest) / (6 - greenest)
                weight = math.exp(-3 * min(max(lost, 0), 9) - min(max(turn, 0), 30) / 10)
                weighted[row, column, 0] = weight * turn
                weighted[row, column, 1] = weight * (lightness - usual)
                weighted[row, column, 2] = weight


@fast_kernel
def judge_pixels(
    coded: np.ndarray,
    rgb: np.ndarray,
    leaf: np.ndarray,
    green: tuple[float, ...],
    vivid_a: float,
    nearby: np.ndarray,
    sick: np.ndarray,
    signs: np.ndarray,
) -> None:
    """The images' channels are interleaved. With no branch, the loop over a row is vectorised."""
    for y in range(leaf.shape[0]):
        start, stop = nonzero_span(leaf[y])
        lab, colours, around = coded[y, 3 * start :], rgb[y, 3 * start :], nearby[y, 2 * start :]
        inside, levels, marks = leaf[y, start:], sick[y, start:], signs[y, start:]
        for x in range(stop - start):
            lightness, a, b = (
                lab[3 * x] * (100 / 255),
                lab[3 * x + 1] - 128.0,
                lab[3 * x + 2] - 128.0,
            )
            level = _sickness(lightness, a, b, green, vivid_a, around[2 * x])
            marks[x] = _signs(lightness, a, b, green, around[2 * x + 1], level) * inside[x]
            level = min(level, 1.5) if colours[3 * x + 1] > BURNT_OUT else level
            levels[x] = level if inside[x] else 0.0


@helper
def _sickness(
    lightness: float, a: float, b: float, green: tuple[float, ...], vivid_a: float, nearby: float
) -> float:
    usual, _, _, sine, cosine = green
    a, b = a * _exposure(lightness), b * _exposure(lightness)
    # Shade and glare move a colour towards grey, which is not across its hue.
    turned = (a * sine - b * cosine - LOCAL * nearby) / TURN
    turned += (min(max(a, vivid_a), 10.0) - GREEN_A) / REDNESS
    turned -= SHADE * max(1 - lightness / max(usual, 1.0), 0.0)
    if lightness >= usual:
        turned *= min(math.sqrt(a * a + b * b) / 6, 1.0)  # The hue of glare means nothing.
    # Straw is dead even where the whole leaf is straw. Vivid yellow need not be.
    dead = min(a - DEAD_A, a + 11 - b / 4, b - 4) / 2
    return max(turned, dead)


@helper
def _signs(
    lightness: float, a: float, b: float, green: tuple[float, ...], nearby: float, sick: float
) -> int:
    usual, usual_a, usual_b, _, _ = green
    colour = (a * a + b * b) / max(usual_a**2 + usual_b**2, 25.0)
    is_grey, is_lighter, shaded = colour < GREYED**2, lightness > usual, min(usual, nearby)
    return (
        IS_BLACK * ((lightness < min(BLACK * shaded, shaded - BLACK_STEP)) & (a > DEAD_A))
        | IS_DARK * (lightness < DARK * usual)
        | IS_BLEACHED * (is_lighter & (a > max(0.4 * usual_a, BLEACHED_A)))
        | IS_PALE * ((lightness > usual + PALE_STEP) & (is_grey | (sick > YELLOWED)))
        | IS_UNBROWNED * ((a < BROWN_A) | (colour < 0.5**2))
        | IS_NOT_GREEN * (a > 0.5 * usual_a)
    )
