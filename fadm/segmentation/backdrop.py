"""Telling a leaf from what lies behind it: a sheet, a field, or nothing."""

from enum import Enum, auto

import cv2
import numpy as np

from fadm.imaging.quantiles import median
from fadm.segmentation.blade import SIDE, find_blade

_SMOOTH = 0.008
"""The roughness of paper is below this."""
_LEAFY = 0.02
"""That of one leaf is mostly below this."""
_ROUGH = 0.035
"""The roughness of a canopy is above this."""
_CLEAR = 0.35
_LEAST_LEAF = 0.002
_Colour = list[float]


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
    log_light = np.log(small[..., 0] + 16)
    # Contrast in the smoothest direction, which veins and lone edges do not raise.
    roughness = np.sqrt(np.maximum(cv2.cornerMinEigenVal(log_light, 5), 0))
    backdrop = _backdrop_colour(small)
    plant = _plant_pixels(small, backdrop)
    if plant.mean() < _LEAST_LEAF:
        return np.zeros(lab.shape[:2], bool), Scene.SHEET
    if _lies_on_sheet(plant, roughness):
        return _solid(_plant_pixels(lab, backdrop)), Scene.SHEET

    outline, clarity = find_blade(small, roughness)
    blade = _fill(outline, plant.shape)
    if _is_subject(small, log_light, roughness, plant, blade, clarity):
        subject = _fill(outline, lab.shape[:2])
        is_bushy = blade.mean() > 0.22 and median(roughness[blade]) > _LEAFY
        is_tuft = is_bushy and _shows_soil(small, blade)
        if is_tuft:
            return subject & _foliage(lab, backdrop), Scene.CANOPY
        return subject, Scene.BLADE if clarity > _CLEAR else Scene.FAINT_BLADE
    if median(roughness[plant]) > _ROUGH:
        return _foliage(lab, backdrop), Scene.CANOPY
    is_several = clarity > 0.45 and plant.mean() > 0.9
    return _solid(_plant_pixels(lab, backdrop)), Scene.CANOPY if is_several else Scene.CLOSE_UP


def is_green(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Whether a* and b* lie between yellow-green and blue-green."""
    return (a < -6) & (b > 0.5 * a)


def rim(image: np.ndarray) -> np.ndarray:
    """A ring of pixels, a little way in to miss any frame."""
    return np.concatenate([image[2], image[2:-2, -3], image[-3], image[2:-2, 2]])


def _backdrop_colour(lab: np.ndarray) -> _Colour:
    """The usual L*, a* and b* of the rim where it is neither green nor yellow."""
    edge = rim(lab)
    _, a, b = edge.T
    bare = ~is_green(a, b) & ((b < 22) | (a > 4))
    # Vivid browns are a table if they surround the leaf, and otherwise its lesions.
    bare &= (b < 22) | (bare.mean() > 0.5)
    return median(edge[bare]).tolist() if bare.mean() > 0.08 else [0, 0, 0]


def _plant_pixels(lab: np.ndarray, backdrop: _Colour) -> np.ndarray:
    """Colours that a plant can have, unlike the backdrop's in light or in shadow."""
    lightness, a, b = cv2.split(lab)
    back_lightness, back_a, back_b = backdrop
    lit = np.clip((a * back_a + b * back_b) / (back_a**2 + back_b**2 + 1e-3), 0, 1)
    distance = (a - lit * back_a) ** 2 + (b - lit * back_b) ** 2
    # Blur spreads a vivid leaf's colour, so its edge is put part of the way up the slope.
    least = np.maximum(0.35**2 * cv2.dilate(distance, np.ones((3, 3), np.uint8)), 8**2)
    if back_lightness > 75:  # A leaf also tints the white paper beside it, without darkening it.
        distance[lightness > back_lightness - 5] /= 4
    return (distance > least) & ((b > 3) | is_green(a, b))


def _is_soil(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return ~is_green(a, b) & (b < 14)


def _foliage(lab: np.ndarray, backdrop: _Colour) -> np.ndarray:
    """Many leaves. The holes between them stay open."""
    return _plant_pixels(lab, backdrop) & ~_is_soil(lab[..., 1], lab[..., 2])


def _shows_soil(lab: np.ndarray, blade: np.ndarray) -> bool:
    """Whether soil lies around the band and shows through it. Bleached lesions are lighter."""
    lightness, a, b = cv2.split(lab)
    soil = _is_soil(a, b)
    gaps = soil & (lightness < median(lightness[blade]) + 5)
    return bool(soil[~blade].mean() > 0.3 and gaps[blade].mean() > 0.025)


def _lies_on_sheet(plant: np.ndarray, roughness: np.ndarray) -> bool:
    """Whether the backdrop is smooth and wide, or else borders on one compact shape."""
    bare = ~rim(plant)
    smooth = (bare & (rim(roughness) < _SMOOTH)).mean()
    if smooth > 0.5:
        return True
    # Still water is smooth too, but what borders on it is a rough canopy.
    if bare.mean() < 0.7 and (smooth < 0.15 or median(roughness[plant]) > _ROUGH):
        return False
    pieces = _outlines(_opened(plant))
    if not pieces:
        return False
    hull = cv2.convexHull(np.concatenate(pieces))
    return sum(cv2.arcLength(piece, True) for piece in pieces) < 1.35 * cv2.arcLength(hull, True)


def _is_subject(
    lab: np.ndarray,
    log_light: np.ndarray,
    roughness: np.ndarray,
    plant: np.ndarray,
    blade: np.ndarray,
    clarity: float,
) -> bool:
    """Whether the traced band is a leaf, and not a stripe on a larger one or a piece of canopy."""
    around = plant & ~blade
    if not around.any() or np.count_nonzero(plant & blade) <= 0.2 * np.count_nonzero(blade):
        return False
    within, beyond = median(roughness[blade]), median(roughness[around])
    may_be_one_leaf = beyond < 0.04 and plant[~blade].mean() > 0.8
    stands_clear = clarity > 0.5 and beyond > 2 * within
    if may_be_one_leaf and not stands_clear and _shares_veins(log_light, blade, around):
        return False
    green = is_green(lab[..., 1], lab[..., 2])
    if within < _LEAFY < beyond / 1.5 and blade.mean() > 0.15 and green[around].mean() > 0.5:
        return True  # Wide and smooth among rough foliage, however faint its edges.
    if clarity < 0.28:
        return False
    if clarity * beyond > 0.008:
        return True
    # Smooth surroundings are more of the same leaf, unless they are out of focus.
    detail = np.abs(cv2.Laplacian(log_light, cv2.CV_32F))
    is_sharper = median(detail[blade]) > 2 * median(detail[around])
    return bool(is_sharper and green[blade].mean() > 0.4)


def _shares_veins(log_light: np.ndarray, blade: np.ndarray, around: np.ndarray) -> bool:
    """Whether the lines around the band run the way that those in it do."""
    slope = cv2.Sobel(log_light, cv2.CV_32F, 1, 0) + 1j * cv2.Sobel(log_light, cv2.CV_32F, 0, 1)
    grain = slope**2 / (np.abs(slope) ** 2 + 1e-3)  # Squared, so that opposite slopes agree.
    inside, outside = grain[blade].mean(), grain[around].mean()
    return bool((outside * inside.conjugate()).real > 0.38 * abs(inside))


def _fill(outline: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    corners = np.rint((outline * shape[::-1] - 0.5) * 16).astype(np.int32)
    return cv2.fillPoly(np.zeros(shape, np.uint8), [corners], 1, shift=4).view(bool)


def _solid(plant: np.ndarray) -> np.ndarray:
    """The larger pieces, with their holes filled."""
    pieces = _outlines(_opened(plant))
    least = 0.1 * max(map(cv2.contourArea, pieces), default=0)
    return _filled([piece for piece in pieces if cv2.contourArea(piece) >= least], plant.shape)


def fill_holes(mask: np.ndarray) -> np.ndarray:
    return _filled(_outlines(mask), mask.shape)


def _opened(mask: np.ndarray) -> np.ndarray:
    return cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))


def _outlines(mask: np.ndarray) -> list[np.ndarray]:
    return list(
        cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    )


def _filled(outlines: list[np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    return cv2.drawContours(np.zeros(shape, np.uint8), outlines, -1, 1, cv2.FILLED).view(bool)
