"""Gabor: how strong the stripes of each spacing and direction are."""

import math
from collections.abc import Sequence
from functools import lru_cache
from numbers import Real

import cv2
import numpy as np
from numba.extending import register_jitable

from fadm.features.regional import RegionalTexture, as_values, check_values, listed
from fadm.features.regions import Region
from fadm.features.segmenters import DEFAULT_SEGMENTER, AnySegmenter
from fadm.imaging.channels import GREY, Channels
from fadm.support.errors import InputError, check_whole
from fadm.support.kernels import fast_kernel, helper

SIGMA, REACH = 0.56, 1.7
"""The Gaussian's deviation, which passes one octave, and where it is cut off, in wavelengths."""
LOWEST, HIGHEST = 0.01, 0.5
_TAPS_A_PASS = 4
_STRIP = 4096
"""About this many pixels are filtered at a time, which is few enough to stay in the cache."""


class GaborFeatures(RegionalTexture):
    """The responses to stripes of four frequencies at four angles: 32 columns.

    A filter is a complex wave under a round Gaussian [1]_, as OpenCV's ``getGaborKernel`` makes it:
    its peak is 1, its deviation 0.56 wavelengths, and it reaches 1.7 wavelengths each way. The
    columns, ``gabor_fFREQUENCY_DEGREES_mean`` and ``_std``, describe the response's magnitude. The
    angle is that of the wave's travel, clockwise from the right, so 0° finds upright stripes.

    The photo is mirrored at its edges. Around a leaf or lesion, the filters see its own mean grey,
    and only the responses inside it count. A flat region has a small mean, and no deviation.

    Parameters
    ----------
    frequencies : float or sequence of float, default=(0.05, 0.1, 0.2, 0.4)
        In cycles a pixel, from 0.01 to 0.5.
    angles : int, default=4
        The equal steps from 0° to 180°, up to 36.
    channels : str or sequence of str, default="grey"
        Or "RGB", "Lab", "HSV", or single channels of those, such as "a" or "ab". Each is described
        as grey would be, and its letter follows the family in its columns' names.
    region : {"photo", "leaf", "lesion"}, default="photo"
        The pixels that are described. An empty region gives zeros.
    segmenter : str, int, function or object, default=the newest method
        Finds the masks that a photo does not come with: "kmeans", "hsv", "otsu", a segmenter, a
        function from a photo to ``(leaf, lesion)``, or the number of a method of `LesionSegmenter`.
    size : int, optional
        Resize each photo first, keeping its shape, to the area of a square of this side.
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.
    cache : bool, default=True
        Whether to keep results for files on disk, by their content. It changes no result.

    References
    ----------
    .. [1] Manjunath, B. S. and Ma, W. Y. (1996). Texture features for browsing and retrieval of
       image data. IEEE Transactions on Pattern Analysis and Machine Intelligence 18, 837–842.

    Examples
    --------
    Upright stripes, four pixels apart, have an amplitude of 100. The Gaussian's deviation is 2.24,
    so it sums to 2π × 2.24², or 31.5. Half the amplitude times that is 1,576, less 1% for the tails
    that are cut off. At 90° there is nearly nothing:

    >>> import numpy as np
    >>> import fadm
    >>> grey = np.uint8([[200, 100, 0, 100] * 8 + [200]] * 8)
    >>> table = fadm.GaborFeatures(0.25, 2).set_output(transform="pandas").transform([grey])
    >>> table.filter(like="mean").round(-1)
       gabor_f0.25_0_mean  gabor_f0.25_90_mean
    0              1570.0                  0.0
    """

    def __init__(
        self,
        frequencies: float | Sequence[float] = (0.05, 0.1, 0.2, 0.4),
        angles: int = 4,
        *,
        channels: Channels = GREY,
        region: str = "photo",
        segmenter: AnySegmenter = DEFAULT_SEGMENTER,
        size: int | None = None,
        n_jobs: int | None = -1,
        cache: bool = True,
    ) -> None:
        super().__init__(
            channels=channels,
            region=region,
            segmenter=segmenter,
            size=size,
            n_jobs=n_jobs,
            cache=cache,
        )
        self.frequencies = frequencies
        self.angles = angles

    def check_params(self) -> None:
        super().check_params()
        check_values("frequencies", self.frequencies, _check_frequency)
        check_whole("angles", self.angles, 1, 36)

    def phrase(self) -> str:
        bank = f"{self.angles} angles and {listed(self.frequencies)} cycles a pixel"
        return self._in_region(f"Gabor magnitudes at {bank}", "Manjunath and Ma 1996")

    def grey_names(self) -> list[str]:
        return [
            f"gabor_f{frequency}_{180 * step // self.angles}_{statistic}"
            for frequency in as_values(self.frequencies)
            for step in range(self.angles)
            for statistic in ("mean", "std")
        ]

    def measure(self, region: Region) -> np.ndarray:
        filters = [_filters(float(each), self.angles) for each in as_values(self.frequencies)]
        widest = max(taps.shape[-1] for taps in filters) - 1
        surrounded = _surrounded(region, widest)
        height, width = np.subtract(surrounded.shape, 2 * widest)
        sums = np.zeros((len(filters), self.angles + 1, 2))
        for taps, own_sums in zip(filters, sums, strict=True):
            reach = taps.shape[-1] - 1
            rows, columns = (
                slice(widest - reach, widest + side + reach) for side in (height, width)
            )
            padded = surrounded[rows, columns].astype(np.float32)
            counted = np.zeros((height, padded.shape[1]), np.uint8)
            counted[:, reach:-reach] = 1 if region.mask is None else region.mask[region.box]
            strips = np.zeros((6, _STRIP + padded.shape[1]), np.float32)
            _sum_magnitudes(padded.ravel(), counted, taps, strips, own_sums)
        means, squares = np.moveaxis(sums[:, :-1] / region.area, 2, 0)
        return np.stack([means, np.sqrt(np.maximum(squares - means**2, 0))], axis=2).ravel()


def _check_frequency(frequency: object) -> None:
    if not (isinstance(frequency, Real) and LOWEST <= float(frequency) <= HIGHEST):
        raise InputError(f"A frequency must be from {LOWEST} to {HIGHEST}, not {frequency!r}.")


def _surrounded(region: Region, margin: int) -> np.ndarray:
    """The region's box, with a margin of what the filters see around it."""
    if region.mask is None:
        return cv2.copyMakeBorder(region.grey, *[margin] * 4, cv2.BORDER_REFLECT_101)
    padded = cv2.copyMakeBorder(region.filled(region.grey), *[margin] * 4, cv2.BORDER_REFLECT_101)
    rows, columns = region.box
    return padded[rows.start : rows.stop + 2 * margin, columns.start : columns.stop + 2 * margin]


@lru_cache
def _filters(frequency: float, n_angles: int) -> np.ndarray:
    """Half of each filter's two factors, for the angles up to 90°.

    A round Gabor filter is a filter down times a filter across. Each has an even real part and an
    odd imaginary part. The axes are: angle, down or across, real or imaginary, and distance.
    """
    reach = int(REACH / frequency)
    distances = np.arange(1 + _TAPS_A_PASS * math.ceil(reach / _TAPS_A_PASS))
    gaussian = np.exp(-((distances * frequency / SIGMA) ** 2) / 2) * (distances <= reach)
    angles = np.pi * np.arange(n_angles // 2 + 1) / n_angles
    directions = np.column_stack([np.sin(angles), np.cos(angles)])
    phases = 2 * np.pi * frequency * directions[..., None] * distances
    return (gaussian * np.stack([np.cos(phases), np.sin(phases)], axis=2)).astype(np.float32)


@fast_kernel
def _sum_magnitudes(
    flat: np.ndarray, counted: np.ndarray, filters: np.ndarray, strips: np.ndarray, sums: np.ndarray
) -> None:
    """Each angle's sum of magnitudes, and of their squares. The last row is for 180°.

    An angle and its mirror image come from the same four real products. The rows of a strip lie end
    to end, so what is worked out in their margins is wrong, and is not counted.
    """
    (height, stride), reach = counted.shape, filters.shape[-1] - 1
    real, imaginary, real_real, real_odd, odd_real, odd_odd = (
        strips[0], strips[1], strips[2], strips[3], strips[4], strips[5],
    )  # fmt: skip
    rows = _STRIP // stride + 1
    for top in range(0, height, rows):
        weights = counted[top : top + rows].ravel()[reach:-reach]
        for angle in range(len(filters)):
            down, across = filters[angle, 0], filters[angle, 1]
            start, length = (top + reach) * stride, len(weights)
            _filter(flat, start, stride, down, real[: length + 2 * reach], imaginary)
            _filter(real, reach, 1, across, real_real[:length], real_odd)
            if angle:
                _filter(imaginary, reach, 1, across, odd_real[:length], odd_odd)
                if 2 * angle != len(sums) - 1:
                    _add_magnitudes(strips, np.float32(-1), weights, sums[-1 - angle])
            else:
                strips[4:] = 0
            _add_magnitudes(strips, np.float32(1), weights, sums[angle])


# As a `helper` it would be optimised twice for the stored kernel, which is then a quarter slower.
@register_jitable(inline="always")
def _filter(
    source: np.ndarray, start: int, step: int, taps: np.ndarray, even: np.ndarray, odd: np.ndarray
) -> None:
    """Fill `even`, and as much of `odd`, with the responses around `source[start:]`."""
    middle, peak = source[start:], taps[0, 0]
    for i in range(len(even)):
        even[i], odd[i] = peak * middle[i], 0
    for k in range(1, taps.shape[1], _TAPS_A_PASS):
        a, b, c, d = _four_from(source, start + k * step, step)
        p, q, r, s = _four_from(source, start - k * step, -step)
        e0, e1, e2, e3 = taps[0, k], taps[0, k + 1], taps[0, k + 2], taps[0, k + 3]
        o0, o1, o2, o3 = taps[1, k], taps[1, k + 1], taps[1, k + 2], taps[1, k + 3]
        for i in range(len(even)):
            plus = e0 * (a[i] + p[i]) + e1 * (b[i] + q[i]) + e2 * (c[i] + r[i]) + e3 * (d[i] + s[i])
            less = o0 * (a[i] - p[i]) + o1 * (b[i] - q[i]) + o2 * (c[i] - r[i]) + o3 * (d[i] - s[i])
            even[i] += plus
            odd[i] += less


@helper
def _four_from(source: np.ndarray, start: int, step: int) -> tuple[np.ndarray, ...]:
    return (
        source[start:],
        source[start + step :],
        source[start + 2 * step :],
        source[start + 3 * step :],
    )


@helper
def _add_magnitudes(strips: np.ndarray, side: float, weights: np.ndarray, sums: np.ndarray) -> None:
    """`side` is 1 for the filter's own angle, and −1 for its mirror image."""
    total = squares = 0.0
    for i in range(len(weights)):
        real = strips[2, i] - side * strips[5, i]
        imaginary = strips[4, i] + side * strips[3, i]
        magnitude = np.float64(
            math.sqrt(real * real + imaginary * imaginary) * np.float32(weights[i])
        )
        total += magnitude
        squares += magnitude * magnitude
    sums[0] += total
    sums[1] += squares
