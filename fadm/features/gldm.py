"""GLDM: how often each grey-level difference occurs. It is not radiomics' dependence matrix."""

import cv2
import numpy as np

from fadm.features.pairs import OFFSETS, pair_up
from fadm.features.statistics import STATISTICS, describe_shares, names_for
from fadm.features.texture import count_levels

GLDM_NAMES = names_for(*(f"gldm_{angle}" for angle in OFFSETS))


def gldm_features(
    grey: np.ndarray, distance: int = 10, skip_zeros: bool = True, bins: int = 256
) -> np.ndarray:
    """14 statistics of the histogram of absolute differences, at each of four angles.

    >>> grey = np.array([[1, 3, 5, 5]], np.uint8)  # differences 2, 2 and 0
    >>> gldm_features(grey, distance=1)[[0, 7]].round(3)  # area and max at 0 degrees
    array([2.   , 0.667])
    """
    rows = np.zeros((len(OFFSETS), len(STATISTICS)))
    for row, step in zip(rows, OFFSETS.values(), strict=True):
        first, second = pair_up(grey, step[0] * distance, step[1] * distance)
        if first.size:
            counts = count_levels(cv2.absdiff(first, second).ravel())
            row[:] = describe_shares(counts, first.size, skip_zeros, bins)
    return rows.ravel()
