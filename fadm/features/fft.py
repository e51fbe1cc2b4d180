"""FFT: the statistics of the logarithm of the spectrum."""

import math

import cv2
import numpy as np

from fadm.imaging.statistics import Described, describe, names_for
from fadm.support.kernels import fast_kernel

FFT_NAMES = names_for("fft")
_TRUSTED = 5e-5
"""Single precision errs by about 2e-7 of the typical magnitude. Values this near it are redone."""


class FFTFeatures(Described):
    """The 14 statistics of the log spectrum, ``log(1 + abs(rfft2(grey)))``.

    The columns are ``fft_STATISTIC``, as in the paper [1]_. Sharp edges and fine detail raise the
    whole spectrum, and regular stripes add peaks.

    Parameters
    ----------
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
    .. [1] Prity, F. S. et al. (2025). Neural network-based study for rice leaf disease recognition
       and classification. arXiv:2507.02322.

    Examples
    --------
    A flat image has one term, the sum of its pixels: 16 × 2, and log(33) is 3.497. Stripes with
    that sum add a second term, of 16, and log(17) is 2.833:

    >>> import numpy as np
    >>> import fadm
    >>> flat, striped = np.uint8([[2, 2, 2, 2]] * 4), np.uint8([[1, 3, 1, 3]] * 4)
    >>> table = fadm.FFTFeatures().set_output(transform="pandas").transform([flat, striped])
    >>> table[["fft_area", "fft_max", "fft_min"]].round(3)
       fft_area  fft_max  fft_min
    0       1.0    3.497    3.497
    1       2.0    3.497    2.833
    """

    def phrase(self) -> str:
        return f"14 statistics of the log Fourier spectrum{self.on_channels()} (Prity et al. 2025)"

    def grey_names(self) -> list[str]:
        return FFT_NAMES

    def measure(self, greys: np.ndarray) -> np.ndarray:
        return np.array([fft_features(grey, self.skip_zeros, self.bins) for grey in greys])


def fft_features(grey: np.ndarray, skip_zeros: bool = True, bins: int = 256) -> np.ndarray:
    """14 statistics of `log(1 + |rfft2(grey)|)`.

    >>> fft_features(np.full((4, 4), 2, np.uint8))[[0, 7]].round(3)  # one term, log(1 + 32)
    array([1.   , 3.497])
    """
    if min(grey.shape) > 2 and grey.shape[0] % 2 == grey.shape[1] % 2 == 0:
        magnitudes = np.empty((len(grey), grey.shape[1] // 2 + 1), np.float32)
        spectrum = grey.astype(np.float32)
        _magnitudes(cv2.dft(spectrum, spectrum), magnitudes)
        low, high = _add_one(magnitudes.ravel(), magnitudes.view(np.int32).ravel())
        # Flat or drawn images have exact zeros or ties, which rounding would turn into noise.
        if low > _TRUSTED * cv2.norm(grey) and high > 1.1 * low:
            return describe(cv2.log(magnitudes, magnitudes), False, bins)
    return describe(np.log1p(np.abs(np.fft.rfft2(grey))), skip_zeros, bins)


@fast_kernel
def _magnitudes(packed: np.ndarray, out: np.ndarray) -> None:
    """The magnitudes of the half spectrum, in no order, from OpenCV's packed (CCS) form."""
    height, width = packed.shape
    for row in range(height):
        for k in range(width // 2 - 1):
            real, imaginary = packed[row, np.uint64(2 * k + 1)], packed[row, np.uint64(2 * k + 2)]
            out[row, k] = math.sqrt(real * real + imaginary * imaginary)
    # The first and last columns are real along the rows, so they are packed downwards.
    for side in range(2):
        column, at = side * (width - 1), width // 2 - 1 + side
        out[0, at], out[-1, at] = abs(packed[0, column]), abs(packed[-1, column])
        for k in range(1, height - 1, 2):
            out[k, at] = out[k + 1, at] = math.hypot(packed[k, column], packed[k + 1, column])


@fast_kernel
def _add_one(values: np.ndarray, bits: np.ndarray) -> tuple[np.float32, np.float32]:
    """Returns the least and the greatest of the values as they were.

    Their `bits` are in the same order as they are, and a search of those is vectorised.
    """
    low = high = bits[0]
    for i in range(len(values)):
        low, high = min(low, bits[i]), max(high, bits[i])
    for i in range(len(values)):
        values[i] += np.float32(1)
    return np.int32(low).view(np.float32), np.int32(high).view(np.float32)
