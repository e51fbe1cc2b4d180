"""The quick masks that `plus` and the models of format 1 are trained with. They never change."""

import cv2
import numpy as np

from fadm.datasets.images import WORKING_SIZE
from fadm.datasets.masks import fit_mask
from fadm.imaging.lab import to_lab
from fadm.imaging.preprocess import within_area
from fadm.imaging.quantiles import median, quantile
from fadm.segmentation.first_outline import find_leaf, is_green
from fadm.segmentation.pieces import fill_holes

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
_LAB_UNITS = np.array([[100 / 255, 0, 0, 0], [0, 1, 0, -128], [0, 0, 1, -128]])


def first_masks(rgb: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The leaf's and the lesions' boolean masks."""
    lab = smooth_lab(within_area(rgb, MAX_AREA))
    found = find_leaf(lab)[0]
    lesion = _find_lesions(lab, found)
    leaf = fit_mask(found | lesion, rgb.shape)
    return leaf, fit_mask(lesion, rgb.shape) & leaf


def smooth_lab(rgb: np.ndarray) -> np.ndarray:
    lab = to_lab(rgb).astype(np.float32)
    return cv2.transform(cv2.GaussianBlur(lab, (3, 3), 0.6), _LAB_UNITS)


def _find_lesions(lab: np.ndarray, leaf: np.ndarray) -> np.ndarray:
    """Patches that are browner than the leaf, dead or black, and clearly so in some part."""
    if not leaf.any():
        return leaf
    lightness, a, b = cv2.split(lab)
    sample = lab.reshape(-1, 3)[np.flatnonzero(leaf)[::7]]
    # Healthy hue varies with crop and camera, so the limit follows the leaf's greener part.
    healthy_hue = quantile(np.degrees(np.arctan2(sample[:, 2], sample[:, 1])) % 360, 0.7)
    limit = np.radians(np.clip(healthy_hue - HUE_MARGIN, *HUE_LIMITS))
    browner = a * float(np.sin(limit)) - b * float(np.cos(limit))
    # Straw is dead even where the whole leaf is straw. Vivid yellow need not be.
    dead = np.minimum(a + 3, a + 10 - b / 4)
    usual_lightness, usual_a, _ = median(sample).tolist()
    black = (lightness < BLACK * usual_lightness) & (a > -4)
    # Glare is as pale, so bleached tissue counts only where it joins a clear lesion.
    bleached = (lightness > usual_lightness) & (a > max(0.3 * usual_a, -7))
    sickness = np.maximum(browner, dead)

    # At the leaf's edge, colours mix with the background's. Only a lesion from within counts there.
    margin = np.ones((2 * max(round(RIM * leaf.size**0.5 / WORKING_SIZE), 1) + 1,) * 2, np.uint8)
    solid = fill_holes(leaf)
    core = cv2.erode(solid.view(np.uint8), margin).view(bool) & leaf
    suspect = leaf & ((sickness > 0) | black | bleached)
    count, patches = cv2.connectedComponents((suspect & core).view(np.uint8))
    is_dark_spot = (sickness > 1) & (lightness < DARK * usual_lightness)
    clear = core & (((sickness > CLEAR) & (b > 4)) | is_dark_spot | black)
    is_lesion = np.bincount(patches[clear], minlength=count) >= CLEAR_PIXELS
    lesion = cv2.dilate(is_lesion.take(patches).view(np.uint8), margin).view(bool) & suspect
    return lesion | (fill_holes(lesion) & ~is_green(a, b))
