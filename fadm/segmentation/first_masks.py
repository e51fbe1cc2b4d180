"""The quick masks that `plus` and the models of format 1 are trained with. They never change."""

import cv2
import numpy as np

from fadm.datasets.images import WORKING_SIZE
from fadm.datasets.masks import fit_mask
from fadm.imaging.lab import to_lab, to_lab_units
from fadm.imaging.preprocess import within_area
from fadm.imaging.quantiles import quantile_of_ordered
from fadm.segmentation.first_outline import find_leaf, is_green
from fadm.segmentation.pieces import fill_holes, grown, shrunk
from fadm.support.kernels import kernel, larger

MAX_AREA = 512**2
"""A larger image is shrunk to this many pixels, and its masks are enlarged again."""
HUE_MARGIN, HUE_LIMITS = 14, (80, 104)
"""A lesion is so many degrees browner than the healthy hue. The limit stays in this range."""
BLACK, DARK = 0.45, 0.7
"""Black tissue and a dark spot have less than these fractions of the leaf's usual L*."""
CLEAR, CLEAR_PIXELS = 3, 3
"""A patch is a lesion if so many of its pixels are this sick."""
RIM = 3
"""The pixels at the leaf's edge that mix with the background, in a photo of the working size."""
_SAMPLED = 7
"""The leaf's colours are taken from one pixel in so many."""
_f = np.float32


def first_masks(rgb: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The leaf's and the lesions' boolean masks."""
    lab = smooth_lab(within_area(rgb, MAX_AREA))
    found = find_leaf(lab)[0]
    lesion = _find_lesions(lab, found)
    leaf = fit_mask(found | lesion, rgb.shape)
    return leaf, fit_mask(lesion, rgb.shape) & leaf


def smooth_lab(rgb: np.ndarray) -> np.ndarray:
    lab = cv2.GaussianBlur(to_lab(rgb).astype(np.float32), (3, 3), 0.6)
    to_lab_units(lab.ravel())
    return lab


def _find_lesions(lab: np.ndarray, leaf: np.ndarray) -> np.ndarray:
    """Patches that are browner than the leaf, dead or black, and clearly so in some part."""
    if not (area := np.count_nonzero(leaf)):
        return leaf
    sample = np.empty((3, -(-area // _SAMPLED)), np.float32)
    _take_sample(lab.ravel(), leaf.ravel(), sample)
    # Healthy hue varies with crop and camera, so the limit follows the leaf's greener part.
    _as_degrees(np.arctan2(sample[2], sample[1], out=sample[2]))
    sample.sort()
    healthy_hue = quantile_of_ordered(sample[2], 0.7)
    limit = np.radians(_f(min(max(healthy_hue - HUE_MARGIN, HUE_LIMITS[0]), HUE_LIMITS[1])))
    healthy = np.sin(limit), np.cos(limit), *quantile_of_ordered(sample[:2], 0.5)

    # At the leaf's edge, colours mix with the background's. Only a lesion from within counts there.
    margin = max(round(RIM * leaf.size**0.5 / WORKING_SIZE), 1)
    inner = shrunk(fill_holes(leaf), margin)
    suspect, within, clear, not_green = signs = np.empty((4, *leaf.shape), bool)
    _judge(lab.ravel(), leaf.ravel(), inner.ravel(), *healthy, signs.reshape(4, -1))
    count, patches = cv2.connectedComponents(within.view(np.uint8))
    _keep_clear_patches(patches.ravel(), clear.ravel(), np.zeros(count, np.int64), within.ravel())
    lesion = grown(within, margin) & suspect
    return lesion | (fill_holes(lesion) & not_green)


@kernel
def _take_sample(lab: np.ndarray, leaf: np.ndarray, sample: np.ndarray) -> None:
    taken = wait = 0
    for i in range(len(leaf)):
        if leaf[i]:
            if not wait:
                for k in range(3):
                    sample[k, taken] = lab[3 * i + k]
                taken, wait = taken + 1, _SAMPLED
            wait -= 1


@kernel
def _as_degrees(angles: np.ndarray) -> None:
    """From 0 to 360, in place."""
    for i in range(len(angles)):
        degrees = angles[i] * (_f(180) / _f(np.pi))
        angles[i] = degrees + _f(360) if degrees < 0 else degrees


@kernel
def _judge(
    lab: np.ndarray,
    leaf: np.ndarray,
    inner: np.ndarray,
    sine: float,
    cosine: float,
    usual_lightness: float,
    usual_a: float,
    signs: np.ndarray,
) -> None:
    """What is suspect, what is so within the rim, what is clearly sick, and what is not green."""
    blackest, darkest = _f(BLACK * usual_lightness), _f(DARK * usual_lightness)
    palest_green = _f(max(0.3 * usual_a, -7.0))
    for i in range(len(leaf)):
        lightness, a, b = lab[3 * i], lab[3 * i + 1], lab[3 * i + 2]
        browner = a * sine - b * cosine
        # Straw is dead even where the whole leaf is straw. Vivid yellow need not be.
        sickness = larger(browner, min(a + _f(3), a + _f(10) - b / _f(4)))
        black = (lightness < blackest) & (a > _f(-4))
        # Glare is as pale, so bleached tissue counts only where it joins a clear lesion.
        bleached = (lightness > usual_lightness) & (a > palest_green)
        is_dark_spot = (sickness > _f(1)) & (lightness < darkest)
        is_clear = ((sickness > _f(CLEAR)) & (b > _f(4))) | is_dark_spot | black
        signs[0, i] = is_suspect = leaf[i] & ((sickness > _f(0)) | black | bleached)
        signs[1, i], signs[2, i] = is_suspect & inner[i], is_clear & leaf[i] & inner[i]
        signs[3, i] = not is_green(a, b)


@kernel
def _keep_clear_patches(
    patches: np.ndarray, clear: np.ndarray, tally: np.ndarray, kept: np.ndarray
) -> None:
    for i in range(len(patches)):
        if clear[i]:
            tally[np.uint32(patches[i])] += 1
    for i in range(len(patches)):
        kept[i] = tally[np.uint32(patches[i])] >= CLEAR_PIXELS
