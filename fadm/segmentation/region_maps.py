"""Soft maps of the parts of a photo that are each described on their own."""

from functools import lru_cache

import cv2
import numpy as np

from fadm.segmentation.first_masks import first_masks
from fadm.support.kernels import fast_kernel

REGIONS = ("scene", "discolour", "spot", "lesion")
MAPS = (*REGIONS, "healthy", "depth")
"""Weights that sum to 1, but for `depth`: the pixels from there to the leaf's edge."""
_f = np.float32


def region_maps(rgb: np.ndarray, half: np.ndarray, quarter: np.ndarray) -> np.ndarray:
    """Each of `MAPS`, a quarter of the photo's size each way.

    `half` and `quarter` are the photo's L*a*b* pyramid. Each map has a floor, so that a leaf with
    no lesion is described by its healthy tissue, and a photo with no leaf by its middle.
    """
    # Living and dead tissue are both yellower than paper, sky, water and most shadows.
    _, a, b = cv2.split(quarter)
    yellow, red, warm = 1 / (1 + np.exp(np.array([15 - b, -5 - a, 12 - b]) / 4))
    plant, not_green = _blur(yellow, 1.5), _blur(red * warm, 0.7)
    redness = cv2.extractChannel(half, 1)
    peaks = cv2.pyrDown(np.maximum(_blur(redness, 1) - _blur(redness, 5), 0) ** 2)

    masks = first_masks(rgb)
    leaf, lesion = map(_quarter, masks)
    # Measures at the leaf's rim are partly the backdrop's.
    inner = _blur(cv2.erode(leaf, None), 1)
    maps = np.empty((len(MAPS), *leaf.shape), np.float32)
    parts = (
        _near_middle(leaf.shape),
        plant,
        not_green,
        peaks,
        inner,
        _blur(lesion, 0.6),
        _blur(lesion, 1),
    )
    _weigh(*(part.ravel() for part in parts), maps.reshape(len(MAPS), -1))
    framed = cv2.copyMakeBorder(masks[0].view(np.uint8), 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    maps[-1] = cv2.distanceTransform(framed, cv2.DIST_L2, 3)[1:-1:4, 1:-1:4]
    return maps


@fast_kernel
def _weigh(
    near_middle: np.ndarray,
    plant: np.ndarray,
    not_green: np.ndarray,
    peaks: np.ndarray,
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
    for weights in maps[:-1]:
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


def _quarter(mask: np.ndarray) -> np.ndarray:
    return cv2.pyrDown(cv2.pyrDown(mask.astype(np.float32)))
