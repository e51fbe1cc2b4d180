"""Colour: moments and histograms in three colour spaces, and vegetation indices."""

from functools import cache

import cv2
import numpy as np

from fadm.datasets.images import as_rgb
from fadm.features.regional import RegionalFeatures
from fadm.features.regions import Region
from fadm.features.segmenters import DEFAULT_SEGMENTER, AnySegmenter
from fadm.imaging.lab import to_lab
from fadm.support.errors import check_whole
from fadm.support.kernels import fast_kernel, helper

CHANNELS = ("red", "green", "blue", "hue", "saturation", "value", "L", "a", "b")
MOMENTS = ("mean", "std", "skewness")
INDICES = ("exg", "exr", "exgr", "ngrdi", "gli", "vari", "mgrvi", "rgbvi")
JOINT_BINS = {"hsv": (12, 3, 3), "lab": (4, 8, 8)}
"""Of a space's three channels together."""
_HUE = CHANNELS.index("hue")
_BYTES = np.arange(256.0)
_VALUES = np.array(
    [*[_BYTES] * 3, 2 * _BYTES, *[_BYTES / 255] * 2, _BYTES * 100 / 255, *[_BYTES - 128] * 2]
)
"""What each of OpenCV's bytes means, in each channel."""
_RANGES = np.array([*[(0, 256)] * 3, (0, 180), *[(0, 256)] * 3, (96, 160), (112, 192)])
"""The bytes that each histogram spans. Leaves use a small part of a* and b*."""
_HUE_VECTORS = np.exp(1j * np.radians(_VALUES[_HUE]))
_CHUNK = 512
"""The pixels whose indices are held at once."""


def _equal_bins(ranges: np.ndarray, bins: int | tuple[int, ...]) -> np.ndarray:
    """For each channel, each byte's bin. The end bins take what lies beyond the range."""
    (low, high), counts = ranges.T[..., None], np.reshape(bins, (-1, 1))
    return ((np.arange(256) - low) * counts // (high - low)).clip(0, counts - 1)


_HSV_BIN = _equal_bins(_RANGES[3:6], JOINT_BINS["hsv"]).astype(np.uint8)
_LAB_BIN = _equal_bins(_RANGES[6:], JOINT_BINS["lab"]).astype(np.uint8)


class ColourFeatures(RegionalFeatures):
    """Colour moments and histograms in RGB, HSV and L*a*b*, and vegetation indices: 551 columns.

    The channels are ``red``, ``green`` and ``blue``, from 0 to 255; ``hue`` in degrees;
    ``saturation`` and ``value``, from 0 to 1; and ``L``, ``a`` and ``b``. They are OpenCV's 8-bit
    conversions. The columns are:

    - ``colour_CHANNEL_mean``, ``_std`` and ``_skewness`` [1]_. Hue is taken within 180° of its
      circular mean, so that 350° and 10° lie together. That mean runs from −120° to 240°.
    - ``colour_CHANNEL_BIN``: the fraction of pixels in each equal bin. Those of ``a`` span −32 to
      32, and those of ``b`` −16 to 64. Their end bins take what lies beyond.
    - ``colour_hsv_H_S_V`` and ``colour_lab_L_A_B``: the fractions in joint histograms, of
      12 × 3 × 3 and of 4 × 8 × 8 bins.
    - ``colour_INDEX_mean`` and ``_std``, over the pixels. With r, g and b as fractions of their
      sum, ``exg`` is 2g − r − b, ``exr`` is 1.4r − g, ``exgr`` is the first less the second,
      ``ngrdi`` is (g − r) / (g + r), ``gli`` is (2g − r − b) / (2g + r + b), ``vari`` is
      (g − r) / (g + r − b) held to ±1, ``mgrvi`` is (g² − r²) / (g² + r²), and ``rgbvi`` is
      (g² − rb) / (g² + rb). An index is 0 where it would divide by 0.

    A flat region has no deviation and no skewness.

    Parameters
    ----------
    bins : int, default=16
        Those of each channel's histogram, up to 64.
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
    .. [1] Stricker, M. and Orengo, M. (1995). Similarity of color images. Storage and Retrieval for
       Image and Video Databases III, Proceedings of SPIE 2420, 381–392.

    Examples
    --------
    Green has an excess of 2 and a hue of 120°. Yellow has ½ and 60°:

    >>> import numpy as np
    >>> import fadm
    >>> photo = np.array([[[0, 200, 0], [200, 200, 0]]], np.uint8)
    >>> table = fadm.ColourFeatures().set_output(transform="pandas").transform([photo])
    >>> table[["colour_red_mean", "colour_hue_mean", "colour_hue_std", "colour_exg_mean"]].round(3)
       colour_red_mean  colour_hue_mean  colour_hue_std  colour_exg_mean
    0            100.0             90.0            30.0             1.25
    """

    def __init__(
        self,
        bins: int = 16,
        *,
        region: str = "photo",
        segmenter: AnySegmenter = DEFAULT_SEGMENTER,
        size: int | None = None,
        n_jobs: int | None = -1,
        cache: bool = True,
    ) -> None:
        super().__init__(region=region, segmenter=segmenter, size=size, n_jobs=n_jobs, cache=cache)
        self.bins = bins

    def check_params(self) -> None:
        super().check_params()
        check_whole("bins", self.bins, 1, int(np.ptp(_RANGES, axis=1).min()))

    def phrase(self) -> str:
        features = "vegetation indices, and histograms and moments in RGB, HSV and L*a*b*,"
        return self._in_region(features, "Stricker and Orengo 1995")

    def feature_names(self) -> list[str]:
        names = [
            *(f"{channel}_{moment}" for channel in CHANNELS for moment in MOMENTS),
            *(f"{channel}_{number}" for channel in CHANNELS for number in range(self.bins)),
            *(
                f"{space}_{first}_{second}_{third}"
                for space, bins in JOINT_BINS.items()
                for first, second, third in np.ndindex(bins)
            ),
            *(f"{index}_{moment}" for index in INDICES for moment in MOMENTS[:2]),
        ]
        return [f"colour_{name}" for name in names]

    def measure(self, region: Region) -> np.ndarray:
        rgb = np.ascontiguousarray(as_rgb(region.image)).reshape(1, -1, 3)
        if region.mask is not None:
            rgb = rgb.compress(region.mask.ravel(), axis=1)
        hsv, lab = cv2.cvtColor(rgb, cv2.COLOR_RGB2HSV), to_lab(rgb)
        counts = np.zeros((len(CHANNELS), 256), np.int64)
        in_hsv, in_lab = (np.zeros(bins, np.int64) for bins in JOINT_BINS.values())
        _count(rgb[0], hsv[0], lab[0], counts, in_hsv, in_lab)
        fractions = counts / region.area
        histograms = np.bincount(_bin_of_bytes(self.bins), fractions.ravel())
        joint = in_hsv / region.area, in_lab / region.area
        return np.concatenate(
            [_moments(fractions), histograms, *joint, _indices(rgb[0])], axis=None
        )


def _indices(pixels: np.ndarray) -> np.ndarray:
    sums = np.zeros((len(INDICES), 2))
    _sum_indices(pixels, np.empty((len(INDICES), _CHUNK), np.float32), sums)
    means, squares = sums.T / len(pixels)
    return np.column_stack([means, np.sqrt(np.maximum(squares - means**2, 0))])


def _moments(fractions: np.ndarray) -> np.ndarray:
    values = _VALUES.copy()
    middle = np.angle(fractions[_HUE] @ _HUE_VECTORS, deg=True)
    values[_HUE] -= 360 * np.round((values[_HUE] - middle) / 360)
    means = (fractions * values).sum(axis=1)
    offsets = values - means[:, None]
    squares = fractions * offsets * offsets
    deviations = np.sqrt(squares.sum(axis=1))
    skewness = (squares * offsets).sum(axis=1) / np.where(deviations > 0, deviations, 1) ** 3
    # Reds would lie at both ends of 0° to 360°. Blues do here, and leaves have few.
    means[_HUE] = (means[_HUE] + 120) % 360 - 120
    return np.column_stack([means, deviations, skewness])


@cache
def _bin_of_bytes(bins: int) -> np.ndarray:
    """Each byte's bin, counted on through the channels."""
    return (_equal_bins(_RANGES, bins) + bins * np.arange(len(CHANNELS))[:, None]).ravel()


@fast_kernel
def _count(
    rgb: np.ndarray,
    hsv: np.ndarray,
    lab: np.ndarray,
    counts: np.ndarray,
    in_hsv: np.ndarray,
    in_lab: np.ndarray,
) -> None:
    for i in range(len(rgb)):
        for channel in range(3):
            counts[channel, rgb[i, channel]] += 1
            counts[3 + channel, hsv[i, channel]] += 1
            counts[6 + channel, lab[i, channel]] += 1
        in_hsv[_HSV_BIN[0, hsv[i, 0]], _HSV_BIN[1, hsv[i, 1]], _HSV_BIN[2, hsv[i, 2]]] += 1
        in_lab[_LAB_BIN[0, lab[i, 0]], _LAB_BIN[1, lab[i, 1]], _LAB_BIN[2, lab[i, 2]]] += 1


@fast_kernel
def _sum_indices(rgb: np.ndarray, indices: np.ndarray, sums: np.ndarray) -> None:
    """Each index's sum, and that of its squares."""
    one, two = np.float32(1), np.float32(2)
    for start in range(0, len(rgb), _CHUNK):
        chunk = rgb[start : start + _CHUNK].ravel()
        count = len(chunk) // 3
        for i in range(count):
            r, g = np.float32(chunk[3 * i]), np.float32(chunk[3 * i + 1])
            b = np.float32(chunk[3 * i + 2])
            excess_green = _ratio(two * g - r - b, r + g + b)
            excess_red = _ratio(np.float32(1.4) * r - g, r + g + b)
            indices[0, i], indices[1, i] = excess_green, excess_red
            indices[2, i] = excess_green - excess_red
            indices[3, i] = _ratio(g - r, g + r)
            indices[4, i] = _ratio(two * g - r - b, two * g + r + b)
            indices[5, i] = min(max(_ratio(g - r, g + r - b), -one), one)
            indices[6, i] = _ratio(g * g - r * r, g * g + r * r)
            indices[7, i] = _ratio(g * g - r * b, g * g + r * b)
        for index in range(len(indices)):
            total = squares = 0.0
            for i in range(count):
                value = np.float64(indices[index, i])
                total += value
                squares += value * value
            sums[index, 0] += total
            sums[index, 1] += squares


@helper
def _ratio(above: np.float32, below: np.float32) -> np.float32:
    return above / below if below else np.float32(0)
