"""DWT: the statistics of the approximation and detail bands of a wavelet transform."""

import numpy as np

from fadm.features.statistics import describe, describe_histogram, names_for
from fadm.support.kernels import kernel

_COUNTED_LEVELS = 4
"""Deeper Haar bands have so many possible values that sorting beats counting."""


def dwt_names(levels: int = 2) -> list[str]:
    return names_for(*(f"dwt_{band}{level + 1}" for level in range(levels) for band in "ahvd"))


def dwt_features(
    grey: np.ndarray,
    wavelet: str = "haar",
    levels: int = 2,
    skip_zeros: bool = True,
    bins: int = 256,
) -> np.ndarray:
    """14 statistics of the approximation, horizontal, vertical and diagonal band of each level.

    >>> grey = np.array([[1, 2], [3, 8]], np.uint8)
    >>> dwt_features(grey, levels=1)[1::14]  # the four means
    array([ 7., -4., -3.,  2.])
    """
    rows = []
    if wavelet in ("haar", "db1") and levels <= _COUNTED_LEVELS:
        sums = grey.astype(np.int32)
        for level in range(1, levels + 1):
            if sums.shape[0] % 2 or sums.shape[1] % 2:
                sums = np.pad(sums, [(0, side % 2) for side in sums.shape], "edge")
            largest = 255 * 4**level
            sums, histograms = _haar_level(sums, largest)
            for histogram, lowest in zip(histograms, (0, *[-largest // 2] * 3), strict=True):
                rows.append(describe_histogram(histogram, lowest, 2.0**level, skip_zeros, bins))
        return np.concatenate(rows)
    import pywt

    approximation = grey.astype(float)
    for _ in range(levels):
        approximation, details = pywt.dwt2(approximation, wavelet)
        # Rounding removes the filter's noise, which would count as non-zero values.
        rows += [describe(band.round(6), skip_zeros, bins) for band in (approximation, *details)]
    return np.concatenate(rows)


@kernel
def _haar_level(image: np.ndarray, largest: int) -> tuple[np.ndarray, np.ndarray]:
    """The sums of the 2×2 blocks, and a histogram of each band, unscaled so that it is whole."""
    sums = np.empty((image.shape[0] // 2, image.shape[1] // 2), np.int32)
    histograms = np.zeros((4, largest + 1), np.uint32)
    middle = largest // 2
    black = 0
    for row in range(sums.shape[0]):
        upper, lower = image[2 * row], image[2 * row + 1]
        for column in range(sums.shape[1]):
            a, b = upper[2 * column], upper[2 * column + 1]
            c, d = lower[2 * column], lower[2 * column + 1]
            sums[row, column] = total = a + b + c + d
            if total == 0:
                black += 1
                continue
            histograms[0, np.uint32(total)] += 1
            histograms[1, np.uint32(middle + a + b - c - d)] += 1
            histograms[2, np.uint32(middle + a - b + c - d)] += 1
            histograms[3, np.uint32(middle + a - b - c + d)] += 1
    histograms[0, 0] += black
    for band in range(1, 4):
        histograms[band, middle] += black
    return sums, histograms
