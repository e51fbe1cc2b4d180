"""The paper's segmentation: a global threshold on Lab a*, the axis from green to red."""

import cv2
import numpy as np

from fadm.datasets.images import as_rgb
from fadm.imaging.lab import to_a_star
from fadm.support.errors import InputError, check_choice

THRESHOLDS = ("otsu", "isodata", "li", "mean", "minimum", "triangle", "yen")
_NEUTRAL = 128


def a_star(rgb: np.ndarray) -> np.ndarray:
    """a* + 128, as uint8."""
    return to_a_star(as_rgb(rgb))


def check_threshold(threshold: str | float) -> None:
    if isinstance(threshold, str):
        check_choice("threshold", threshold, THRESHOLDS)
    elif not -_NEUTRAL <= threshold < _NEUTRAL - 1:
        raise InputError(f"A fixed threshold is an a* value from -128 to 126, not {threshold}.")


def lab_mask(rgb: np.ndarray, threshold: str | float = "otsu") -> np.ndarray:
    """The mask of the paper: where a photo is redder than a threshold.

    Parameters
    ----------
    rgb : ndarray of uint8, of shape (height, width, 3)
        The photo.
    threshold : str or float, default="otsu"
        A method of `LabSegmenter`, or a fixed a*, where 0 is grey.

    Returns
    -------
    ndarray of bool, of shape (height, width)
        True where Lab's a* is above the threshold.

    References
    ----------
    .. [1] Prity, F. S. et al. (2025). Neural network-based study for rice leaf disease recognition
       and classification. arXiv:2507.02322.

    Examples
    --------
    >>> import numpy as np
    >>> import fadm
    >>> green, brown = [40, 160, 40], [150, 80, 30]
    >>> fadm.lab_mask(np.array([[green, brown, green]], np.uint8))
    array([[False,  True, False]])
    """
    return above_threshold(a_star(rgb), rgb, threshold)


def above_threshold(redness: np.ndarray, rgb: np.ndarray, threshold: str | float) -> np.ndarray:
    """`lab_mask`, given the image's `a_star`."""
    check_threshold(threshold)
    if not isinstance(threshold, str):
        return redness > threshold + _NEUTRAL
    counted = _without_black_bars(redness, rgb)
    if threshold == "otsu" or counted.min() == counted.max():
        return redness > int(cv2.threshold(counted, 0, 1, cv2.THRESH_OTSU)[0])
    from skimage import filters

    try:
        return redness > getattr(filters, f"threshold_{threshold}")(counted)
    except RuntimeError as error:
        raise InputError(f"the {threshold!r} threshold fails ({error})") from error


def _without_black_bars(redness: np.ndarray, rgb: np.ndarray) -> np.ndarray:
    """Leave out the padding of `keep_aspect`, which as a neutral colour would count as lesion."""
    if any(rgb[-1, -1:].tobytes()):  # Padding always reaches this corner.
        return redness
    lit = as_rgb(rgb).any(axis=2)
    left, top, width, height = cv2.boundingRect(lit.view(np.uint8))
    spare_rows, spare_columns = rgb.shape[0] - height, rgb.shape[1] - width
    padded = spare_rows * spare_columns == 0 and (top, left) == (
        spare_rows // 2,
        spare_columns // 2,
    )
    return redness[top : top + height, left : left + width] if padded else redness


def overlay(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The image where the mask is true, and black elsewhere."""
    return cv2.copyTo(image, mask.view(np.uint8))
