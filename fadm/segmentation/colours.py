"""Colour as a lightness and a tint, of which shade changes only the first."""

import cv2
import numpy as np

from fadm.segmentation.pieces import sample
from fadm.support.kernels import helper, kernel

BLACK_LEVEL = 30
"""Added to each channel before its logarithm, so that noise gives black no strong tint."""
SAME_TINT = 0.08
"""Two tints that are closer than this look alike."""
FAINT_TINT = 0.12
"""The least tint that gives a colour its name."""

_LOG = np.log(np.arange(256, dtype=np.float32) + BLACK_LEVEL)
_AXES = np.array([[1 / 3, 1 / 3, 1 / 3], [1, -1, 0], [0.5, 0.5, -1]])


def tones(rgb: np.ndarray) -> np.ndarray:
    """An image's lightness, redness and yellowness: the mean, and two ratios, as logarithms."""
    return cv2.transform(cv2.LUT(rgb, _LOG), _AXES)


def sampled_tones(rgb: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """A row of `tones` for each of some pixels in a mask that is not empty."""
    return tones(sample(rgb, mask)[None])[0]


def grey_level(light: np.ndarray) -> np.ndarray:
    return np.exp(light) - BLACK_LEVEL


@helper
def is_green(red: np.ndarray, yellow: np.ndarray) -> np.ndarray:
    """From yellow-green to blue-green: green is above red, and above blue."""
    return (red < -SAME_TINT / 2) & (yellow - red / 2 > SAME_TINT / 4) & (yellow - red > FAINT_TINT)


@helper
def is_brown(red: np.ndarray, yellow: np.ndarray) -> np.ndarray:
    """From yellow, through straw, to reddish brown."""
    return (yellow > FAINT_TINT) & (red < 1.1 * yellow) & ~is_green(red, yellow)


def green_and_brown(rgb: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """An image's masks of `is_green` and of `is_brown`."""
    green, brown = np.empty((2, *rgb.shape[:2]), bool)
    _name_tones(tones(rgb).ravel(), green.ravel(), brown.ravel())
    return green, brown


@kernel
def _name_tones(tone: np.ndarray, green: np.ndarray, brown: np.ndarray) -> None:
    for i in range(len(green)):
        red, yellow = tone[3 * i + 1], tone[3 * i + 2]
        green[i], brown[i] = is_green(red, yellow), is_brown(red, yellow)


def is_purple(red: np.ndarray, yellow: np.ndarray) -> np.ndarray:
    """From wine red to violet."""
    return (red > FAINT_TINT) & (-1.5 * red < yellow) & (yellow < red)


def is_skin(red: np.ndarray, yellow: np.ndarray) -> np.ndarray:
    """Skin of any shade is redder, for its yellowness, than most dead tissue."""
    return (red > SAME_TINT) & (red > 0.65 * yellow)
