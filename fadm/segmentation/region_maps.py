"""Soft maps of the parts of a photo that are each described on their own."""

import math
from functools import lru_cache

import cv2
import numpy as np

from fadm.segmentation.first_masks import first_masks
from fadm.support.kernels import fast_kernel

REGIONS = ("scene", "discolour", "spot", "lesion")
MAPS = (*REGIONS, "healthy")
_BLURS = 1.5, 0.7, 1, 0.6, 1
"""For each part that `_find_parts` gives."""
_f = np.float32


def region_maps(
    rgb: np.ndarray,
    half: np.ndarray,
    quarter: np.ndarray,
    masks: tuple[np.ndarray, np.ndarray] | None = None,
) -> np.ndarray:
    """Each of `MAPS`, as weights that sum to 1, at a quarter of the photo's size each way.

    `half` and `quarter` are the photo's L*a*b* pyramid. Each map has a floor, so that a leaf with
    no lesion is described by its healthy tissue, and a photo with no leaf by its middle.
    `masks` are the photo's `first_masks`, if they are known.
    """
    redness = cv2.extractChannel(half, 1)
    peaks = cv2.pyrDown(np.maximum(_blur(redness, 1) - _blur(redness, 5), 0) ** 2)
    both = cv2.merge([mask.view(np.uint8) for mask in masks or first_masks(rgb)]).astype(_f)
    parts = np.empty((len(_BLURS), *peaks.shape), _f)
    _find_parts(quarter, cv2.pyrDown(cv2.pyrDown(both)), parts)
    for part, sigma in zip(parts, _BLURS, strict=True):
        cv2.GaussianBlur(part, (0, 0), sigma, dst=part)
    maps = np.empty((len(MAPS), *peaks.shape), _f)
    pixels = (part.ravel() for part in (_near_middle(peaks.shape), peaks, *parts))
    _weigh(*pixels, maps.reshape(len(MAPS), -1))
    return maps


@fast_kernel
def _find_parts(lab: np.ndarray, masks: np.ndarray, parts: np.ndarray) -> None:
    """What is plant, what is not green, the inner leaf, and the lesions twice."""
    height, width = parts.shape[1:]
    for y in range(height):
        for x in range(width):
            # Living and dead tissue are both yellower than paper, sky, water and most shadows.
            green, blue = (
                math.exp((_f(-5) - lab[y, x, 1]) / _f(4)),
                math.exp((_f(12) - lab[y, x, 2]) / _f(4)),
            )
            parts[0, y, x] = 1 / (1 + blue * math.exp(3 / 4))
            parts[1, y, x] = 1 / ((1 + green) * (1 + blue))
            # Measures at the leaf's rim are partly the backdrop's.
            inner = masks[y, x, 0]
            for row in (max(y - 1, 0), y, min(y + 1, height - 1)):
                for column in (max(x - 1, 0), x, min(x + 1, width - 1)):
                    inner = min(inner, masks[np.uint64(row), np.uint64(column), 0])
            parts[2, y, x], parts[3, y, x], parts[4, y, x] = inner, masks[y, x, 1], masks[y, x, 1]


@fast_kernel
def _weigh(
    near_middle: np.ndarray,
    peaks: np.ndarray,
    plant: np.ndarray,
    not_green: np.ndarray,
    inner: np.ndarray,
    lesion: np.ndarray,
    near_lesion: np.ndarray,
    maps: np.ndarray,
) -> None:
    for i in range(len(plant)):
        maps[0, i] = scene = near_middle[i] ** 2
        inside = inner[i] ** 2 + _f(1e-4) * scene
        maps[1, i] = not_green[i] * plant[i] * near_middle[i] + _f(1e-3)
        maps[2, i] = peaks[i] * plant[i] ** 2 * near_middle[i] * (inside + _f(0.03))
        maps[2, i] += _f(0.02) * inside
        maps[3, i] = (lesion[i] + _f(0.01)) * inside
        maps[4, i] = (_f(1.001) - near_lesion[i]) ** 2 * inside
    for weights in maps:
        total = 0.0
        for i in range(len(weights)):
            total += weights[i]
        for i in range(len(weights)):
            weights[i] /= _f(total)


@lru_cache(maxsize=16)
def _near_middle(shape: tuple[int, ...]) -> np.ndarray:
    rows, columns = (np.linspace(-1, 1, side, dtype=np.float32) for side in shape)
    return np.exp(-(rows[:, None] ** 2 + columns**2) / 0.64)


def _blur(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), sigma)
