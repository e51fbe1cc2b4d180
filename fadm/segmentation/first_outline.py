"""The quick outline of `first_masks`. Saved models depend on it, so its answers never change."""

from enum import Enum, auto
from typing import NamedTuple

import cv2
import numpy as np

from fadm.imaging.quantiles import median
from fadm.segmentation.blade import (
    SIDE,
    fill_outline,
    find_blade,
    line_directions,
    log_lightness,
    roughness,
)
from fadm.segmentation.pieces import coverage, opened
from fadm.support.kernels import helper, kernel, larger

PAPER, ONE_LEAF, CANOPY, SEVERAL_LEAVES = 0.008, 0.02, 0.035, 0.04
"""Roughness. Paper and one leaf are below theirs, and a canopy and several leaves above."""
FAINTEST, CLEAR, APART, VERY_CLEAR = 0.28, 0.35, 0.45, 0.5
"""The clarity of a band's edges: to be a leaf at all, a sure one, one of several, and surely so."""
LEAST_LEAF, LEAST_BACKGROUND = 0.002, 0.08
"""Fractions of the frame, and of its rim."""
GREEN_A, SOIL_B, VIVID_B = -6, 14, 22
"""Green has less a* than this. Soil, and then a background that is not vivid, have less b*."""
WHITE = 75
"""The L* of white paper is above this."""
LEAST_DIFFERENCE, EDGE_LEVEL = 8, 0.35
"""A plant is this far from the background in a* and b*, and this far up the slope of its edge."""
COMPACT = 1.35
"""The outline of a compact shape is less than this many times that of its convex hull."""
PARALLEL = 0.38
"""How well the lines in two parts of one leaf agree in direction."""
_Colour = list[float]
_f = np.float32


class Scene(Enum):
    """What kind of photo it is."""

    SHEET = auto()
    BLADE = auto()
    FAINT_BLADE = auto()
    CLOSE_UP = auto()
    CANOPY = auto()


def find_leaf(lab: np.ndarray) -> tuple[np.ndarray, Scene]:
    """The leaf's mask in a float32 L*a*b* image. Where no one leaf stands out, all foliage."""
    small = cv2.resize(lab, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    log_light = log_lightness(small)
    rough = roughness(log_light)
    background = _background_colour(small)
    plant = _plant_pixels(small, background)
    if coverage(plant) < LEAST_LEAF:
        return np.zeros(lab.shape[:2], bool), Scene.SHEET
    if _lies_on_sheet(plant, rough):
        return _solid(_plant_pixels(lab, background)), Scene.SHEET

    outline, clarity = find_blade(small, rough)
    band = _band(fill_outline(outline, plant.shape), small, rough, plant)
    if band and _is_subject(band, log_light, clarity):
        subject = fill_outline(outline, lab.shape[:2])
        is_bushy = band.extent > 0.22 and band.roughness > ONE_LEAF
        is_tuft = is_bushy and _shows_soil(small, band.mask)
        if is_tuft:
            return subject & _foliage(lab, background), Scene.CANOPY
        return subject, Scene.BLADE if clarity > CLEAR else Scene.FAINT_BLADE
    if median(rough[plant]) > CANOPY:
        return _foliage(lab, background), Scene.CANOPY
    is_several = clarity > APART and coverage(plant) > 0.9
    return _solid(_plant_pixels(lab, background)), Scene.CANOPY if is_several else Scene.CLOSE_UP


@helper
def is_green(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Whether a* and b* lie between yellow-green and blue-green."""
    return (a < GREEN_A) & (b > 0.5 * a)


def rim(image: np.ndarray) -> np.ndarray:
    """A ring of pixels, a little way in to miss any frame."""
    return np.concatenate([image[2], image[2:-2, -3], image[-3], image[2:-2, 2]])


def _background_colour(lab: np.ndarray) -> _Colour:
    """The usual L*, a* and b* of the rim where it is neither green nor yellow."""
    edge = rim(lab)
    count = _keep_bare(edge)
    return median(edge[:count]).tolist() if count / len(edge) > LEAST_BACKGROUND else [0, 0, 0]


@kernel
def _keep_bare(edge: np.ndarray) -> int:
    """Move those pixels to the front, and count them."""
    browns = count = 0
    for i in range(len(edge)):
        a, b = edge[i, 1], edge[i, 2]
        browns += not is_green(a, b) and (b < VIVID_B or a > 4)
    # Vivid browns are a table if they surround the leaf, and otherwise its lesions.
    surround = 2 * browns > len(edge)
    for i in range(len(edge)):
        lightness, a, b = edge[i, 0], edge[i, 1], edge[i, 2]
        edge[count, 0], edge[count, 1], edge[count, 2] = lightness, a, b
        count += not is_green(a, b) and (b < VIVID_B or (a > 4 and surround))
    return count


def _plant_pixels(lab: np.ndarray, background: _Colour) -> np.ndarray:
    """Colours that a plant can have, unlike the background's in light or in shadow."""
    back_lightness, back_a, back_b = background
    # A leaf also tints the white paper beside it, without darkening it.
    tinted = back_lightness - 5 if back_lightness > WHITE else np.inf
    back = _f(back_a), _f(back_b), _f(back_a**2 + back_b**2 + 1e-3), _f(tinted)
    height, width = lab.shape[:2]
    plant, distances = np.empty((height, width), bool), np.zeros((height + 2, width + 2), _f)
    _mark_plant(lab.reshape(height, -1), *back, distances, plant)
    return plant


@kernel
def _mark_plant(
    lab: np.ndarray,
    back_a: float,
    back_b: float,
    back_square: float,
    tinted: float,
    distances: np.ndarray,
    plant: np.ndarray,
) -> None:
    """`distances` gets the squared distances from the background's colour, within a margin."""
    for y in range(plant.shape[0]):
        for x in range(plant.shape[1]):
            a, b = lab[y, 3 * x + 1], lab[y, 3 * x + 2]
            lit = min(max((a * back_a + b * back_b) / back_square, _f(0)), _f(1))
            a, b = a - lit * back_a, b - lit * back_b
            distances[y + 1, x + 1] = a * a + b * b
    for y in range(plant.shape[0]):
        for x in range(plant.shape[1]):
            # Blur spreads a vivid leaf's colour, so its edge is put part of the way up the slope.
            peak = distance = distances[y + 1, x + 1]
            for near in range(9):
                peak = larger(peak, distances[y + near // 3, x + near % 3])
            least = larger(_f(EDGE_LEVEL**2) * peak, _f(LEAST_DIFFERENCE**2))
            lightness, a, b = lab[y, 3 * x], lab[y, 3 * x + 1], lab[y, 3 * x + 2]
            distance = distance / _f(4) if lightness > tinted else distance
            plant[y, x] = (distance > least) & ((b > 3) | is_green(a, b))


def _is_soil(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return ~is_green(a, b) & (b < SOIL_B)


def _foliage(lab: np.ndarray, background: _Colour) -> np.ndarray:
    """Many leaves. The holes between them stay open."""
    return _plant_pixels(lab, background) & ~_is_soil(lab[..., 1], lab[..., 2])


def _shows_soil(lab: np.ndarray, blade: np.ndarray) -> bool:
    """Whether soil lies around the band and shows through it. Bleached lesions are lighter."""
    lightness, a, b = cv2.split(lab)
    soil = _is_soil(a, b)
    gaps = soil & (lightness < median(lightness[blade]) + 5)
    return bool(coverage(soil[~blade]) > 0.3 and coverage(gaps[blade]) > 0.025)


def _lies_on_sheet(plant: np.ndarray, rough: np.ndarray) -> bool:
    """Whether the background is smooth and wide, or else borders on one compact shape."""
    bare = ~rim(plant)
    smooth = coverage(bare & (rim(rough) < PAPER))
    if smooth > 0.5:
        return True
    # Still water is smooth too, but what borders on it is a rough canopy.
    if coverage(bare) < 0.7 and (smooth < 0.15 or median(rough[plant]) > CANOPY):
        return False
    pieces = _outlines(opened(plant, 1))
    if not pieces:
        return False
    hull = cv2.convexHull(np.concatenate(pieces))
    return sum(cv2.arcLength(piece, True) for piece in pieces) < COMPACT * cv2.arcLength(hull, True)


class _Band(NamedTuple):
    """A traced band, and the plants around it. All but the roughnesses are fractions."""

    mask: np.ndarray
    around: np.ndarray
    extent: float
    plants_outside: float
    green: float
    green_around: float
    roughness: np.ndarray
    roughness_around: np.ndarray


def _band(mask: np.ndarray, lab: np.ndarray, rough: np.ndarray, plant: np.ndarray) -> _Band | None:
    """None if hardly any of it is plant, or no plant is around it."""
    around, sides = np.empty_like(mask), np.empty((2, mask.size + 1), _f)
    maps = (image.ravel() for image in (mask, lab, rough, plant, around))
    area, plants, green, area_around, green_around = _tally_band(*maps, sides)
    if not area_around or plants <= 0.2 * area:
        return None
    fractions = area / mask.size, area_around / (mask.size - area), green / area
    roughnesses = median(sides[0, :area]), median(sides[1, :area_around])
    return _Band(mask, around, *fractions, green_around / area_around, *roughnesses)


@kernel
def _tally_band(
    band: np.ndarray,
    lab: np.ndarray,
    rough: np.ndarray,
    plant: np.ndarray,
    around: np.ndarray,
    sides: np.ndarray,
) -> tuple[int, ...]:
    """`sides` gets the roughness of each pixel in the band, and of each around it."""
    area = plants = green = area_around = green_around = 0
    for i in range(len(band)):
        around[i] = plant[i] & ~band[i]
        is_leafy = is_green(lab[3 * i + 1], lab[3 * i + 2])
        plants, green = plants + (band[i] & plant[i]), green + (band[i] & is_leafy)
        green_around += around[i] & is_leafy
    for i in range(len(band)):
        sides[0, np.uint64(area)] = sides[1, np.uint64(area_around)] = rough[i]
        area, area_around = area + band[i], area_around + around[i]
    return area, plants, green, area_around, green_around


def _is_subject(band: _Band, log_light: np.ndarray, clarity: float) -> bool:
    """Whether the traced band is a leaf, and not a stripe on a larger one or a piece of canopy."""
    within, beyond = band.roughness, band.roughness_around
    may_be_one_leaf = beyond < SEVERAL_LEAVES and band.plants_outside > 0.8
    stands_clear = clarity > VERY_CLEAR and beyond > 2 * within
    if may_be_one_leaf and not stands_clear and _shares_veins(log_light, band.mask, band.around):
        return False
    if within < ONE_LEAF < beyond / 1.5 and band.extent > 0.15 and band.green_around > 0.5:
        return True  # Wide and smooth among rough foliage, however faint its edges.
    if clarity < FAINTEST:
        return False
    if clarity * beyond > PAPER:
        return True
    # Smooth surroundings are more of the same leaf, unless they are out of focus.
    detail = np.abs(cv2.Laplacian(log_light, cv2.CV_32F))
    is_sharper = median(detail[band.mask]) > 2 * median(detail[band.around])
    return bool(is_sharper and band.green > 0.4)


def _shares_veins(log_light: np.ndarray, blade: np.ndarray, around: np.ndarray) -> bool:
    """Whether the lines around the band run the way that those in it do."""
    inside, outside = line_directions(log_light, 1e-3, blade, around)
    return (outside * inside.conjugate()).real > PARALLEL * abs(inside)


def _solid(plant: np.ndarray) -> np.ndarray:
    """The larger pieces, with their holes filled."""
    pieces = _outlines(opened(plant, 1))
    least = 0.1 * max(map(cv2.contourArea, pieces), default=0)
    return _filled([piece for piece in pieces if cv2.contourArea(piece) >= least], plant.shape)


def _outlines(mask: np.ndarray) -> list[np.ndarray]:
    return list(
        cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    )


def _filled(outlines: list[np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    return cv2.drawContours(np.zeros(shape, np.uint8), outlines, -1, 1, cv2.FILLED).view(bool)
