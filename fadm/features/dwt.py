"""DWT: the statistics of the approximation and detail bands of a wavelet transform."""

from functools import cache

import numpy as np

from fadm.imaging.channels import GREY, Channels
from fadm.imaging.statistics import Described, describe, describe_counted, names_for
from fadm.support.errors import check_choice, check_whole
from fadm.support.kernels import helper, kernel

_COUNTED_LEVELS = 4
"""Deeper Haar bands have so many possible values that sorting beats counting."""


class DWTFeatures(Described):
    """56 statistics for each level of a discrete wavelet transform.

    Each level [1]_ halves the image into an approximation and its horizontal, vertical and diagonal
    detail. The columns, ``dwt_a1_STATISTIC`` to ``dwt_d2_STATISTIC``, are the 14 statistics of
    each band, as in the paper [2]_.

    Parameters
    ----------
    wavelet : str, default="haar"
        Any discrete wavelet of PyWavelets.
    levels : int, default=2
        How often the approximation is split, from 1 to 12.
    channels : str or sequence of str, default="grey"
        Or "RGB", "Lab", "HSV", or single channels of those, such as "a" or "ab". Each is described
        as grey would be, and its letter follows the family in its columns' names.
    skip_zeros : bool, default=True
        Whether to leave each array's zeros out of its statistics, so that a masked background
        does not swamp the lesion.
    bins : int, default=256
        The equal bins over which entropy and uniformity are counted.
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.

    References
    ----------
    .. [1] Mallat, S. G. (1989). A theory for multiresolution signal decomposition: the wavelet
       representation. IEEE Transactions on Pattern Analysis and Machine Intelligence 11, 674–693.
    .. [2] Prity, F. S. et al. (2025). Neural network-based study for rice leaf disease recognition
       and classification. arXiv:2507.02322.

    Examples
    --------
    Haar's bands are half of: the sum, 14; top less bottom, −8; left less right, −6; and one
    diagonal less the other, 4:

    >>> import numpy as np
    >>> import fadm
    >>> grey = np.array([[1, 2],
    ...                  [3, 8]], np.uint8)
    >>> table = fadm.DWTFeatures(levels=1).set_output(transform="pandas").transform([grey])
    >>> table.filter(like="mean")
       dwt_a1_mean  dwt_h1_mean  dwt_v1_mean  dwt_d1_mean
    0          7.0         -4.0         -3.0          2.0
    """

    libraries = ("pywavelets",)

    def __init__(
        self,
        wavelet: str = "haar",
        levels: int = 2,
        *,
        channels: Channels = GREY,
        skip_zeros: bool = True,
        bins: int = 256,
        n_jobs: int | None = -1,
    ) -> None:
        super().__init__(channels=channels, skip_zeros=skip_zeros, bins=bins, n_jobs=n_jobs)
        self.wavelet = wavelet
        self.levels = levels

    def check_params(self) -> None:
        super().check_params()
        check_whole("levels", self.levels, 1, 12)
        if self.wavelet != "haar":
            import pywt

            check_choice("wavelet", self.wavelet, pywt.wavelist(kind="discrete"))

    def phrase(self) -> str:
        transform = f"a {self.levels}-level {self.wavelet} wavelet transform"
        return f"14 statistics of each band of {transform}{self.on_channels()} (Mallat 1989)"

    def grey_names(self) -> list[str]:
        return dwt_names(self.levels)

    def measure(self, greys: np.ndarray) -> np.ndarray:
        return dwt_features(greys, self.wavelet, self.levels, self.skip_zeros, self.bins)


def dwt_names(levels: int = 2) -> list[str]:
    return names_for(*(f"dwt_{band}{level + 1}" for level in range(levels) for band in "ahvd"))


def dwt_features(
    greys: np.ndarray,
    wavelet: str = "haar",
    levels: int = 2,
    skip_zeros: bool = True,
    bins: int = 256,
) -> np.ndarray:
    """For each image, 14 statistics of the four bands of each level.

    >>> grey = np.array([[1, 2], [3, 8]], np.uint8)
    >>> dwt_features(grey[None], levels=1)[0, 1::14]  # the four means
    array([ 7., -4., -3.,  2.])
    """
    if wavelet in ("haar", "db1") and levels <= _COUNTED_LEVELS:
        return _haar_features(greys, levels, skip_zeros, bins)
    return np.array([_filtered_features(grey, wavelet, levels, skip_zeros, bins) for grey in greys])


def _filtered_features(
    grey: np.ndarray, wavelet: str, levels: int, skip_zeros: bool, bins: int
) -> np.ndarray:
    import pywt

    approximation, rows = grey.astype(float), []
    for _ in range(levels):
        approximation, details = pywt.dwt2(approximation, wavelet)
        # Rounding removes the filter's noise, which would count as non-zero values.
        rows += [describe(band.round(6), skip_zeros, bins) for band in (approximation, *details)]
    return np.concatenate(rows)


def _haar_features(sums: np.ndarray, levels: int, skip_zeros: bool, bins: int) -> np.ndarray:
    columns = []
    for values in map(_haar_values, range(levels)):
        images, (count, height, width) = sums, sums.shape
        if height % 2 or width % 2:
            images = np.pad(images, [(0, 0), (0, height % 2), (0, width % 2)], "edge")
        sums = np.empty((count, images.shape[1] // 2, images.shape[2] // 2), np.int32)
        histograms = np.zeros((count, *values.shape), np.int32)
        _haar_level(images, sums, histograms)
        columns.append(describe_counted(values, histograms, skip_zeros, bins))
    return np.hstack(columns)


@cache
def _haar_values(level: int) -> np.ndarray:
    """All that each band of a level can hold."""
    divisor = 2 << level
    largest = 255 * divisor**2
    return (np.arange(largest + 1) - np.array([[0], [1], [1], [1]]) * largest // 2) / divisor


@kernel
def _haar_level(images: np.ndarray, sums: np.ndarray, histograms: np.ndarray) -> None:
    for number in range(len(images)):
        _count_bands(images[number], sums[number], histograms[number])


@helper
def _count_bands(image: np.ndarray, sums: np.ndarray, histograms: np.ndarray) -> None:
    """Sum the 2×2 blocks, and count each band's values, unscaled so that they are whole."""
    middle, black = histograms.shape[1] // 2, 0
    for y in range(sums.shape[0]):
        for x in range(sums.shape[1]):
            up, left, one = np.uint64(2 * y), np.uint64(2 * x), np.uint64(1)
            a, b = np.int32(image[up, left]), np.int32(image[up, left + one])
            c, d = np.int32(image[up + one, left]), np.int32(image[up + one, left + one])
            sums[y, x] = total = a + b + c + d
            if total == 0:
                black += 1
                continue
            histograms[0, np.uint32(total)] += 1
            histograms[1, np.uint32(middle + a + b - c - d)] += 1
            histograms[2, np.uint32(middle + a - b + c - d)] += 1
            histograms[3, np.uint32(middle + a - b - c + d)] += 1
    for band in range(4):
        histograms[band, middle if band else 0] += black
