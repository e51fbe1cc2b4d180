"""LBP: how often each pattern of lighter and darker neighbours occurs."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from fadm.features.regional import RegionalTexture, as_values, check_values, listed
from fadm.features.regions import Region
from fadm.features.segmenters import DEFAULT_SEGMENTER, AnySegmenter
from fadm.imaging.channels import GREY, Channels
from fadm.support.errors import check_whole
from fadm.support.kernels import count_bits, fast_kernel, helper

MOST_POINTS = 24
"""With more, nearly no pattern is uniform."""
_WEIGHT_UNITS = 2**16
"""Weights are whole numbers of these parts. Their sums are exact in float32, so ties are too."""


class LBPFeatures(RegionalTexture):
    """Local binary patterns that are uniform and do not depend on rotation: 54 columns.

    Each pixel is compared with points on a circle around it [1]_: 8 for each pixel of the radius,
    and 24 at most. A pattern is uniform if the points that are at least as light as the middle form
    one arc. ``lbp_rRADIUS_COUNT`` is the fraction of pixels with an arc of that many points, and
    ``lbp_rRADIUS_other`` is the rest. A flat region has full circles.

    In a leaf or lesion, a pixel counts only if the square around its circle lies inside. The whole
    photo is taken to have a black frame, as in scikit-image's ``local_binary_pattern``.

    Parameters
    ----------
    radii : int or sequence of int, default=(1, 2, 3)
        Those of the circles, in pixels, up to 64.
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
    .. [1] Ojala, T., Pietikäinen, M. and Mäenpää, T. (2002). Multiresolution gray-scale and
       rotation invariant texture classification with local binary patterns. IEEE Transactions on
       Pattern Analysis and Machine Intelligence 24, 971–987.

    Examples
    --------
    Only the middle pixel has its circle inside the leaf. The three points above it and the two
    beside it are at least as light, which makes an arc of five:

    >>> import numpy as np
    >>> import fadm
    >>> grey = np.array([[9, 9, 9],
    ...                  [5, 5, 5],
    ...                  [1, 1, 1]], np.uint8)
    >>> lbp = fadm.LBPFeatures(1, region="leaf")
    >>> row = lbp.describe(grey, leaf=np.ones((3, 3), bool))
    >>> lbp.get_feature_names_out()[row > 0].tolist(), row[row > 0].tolist()
    (['lbp_r1_5'], [1.0])
    """

    def __init__(
        self,
        radii: int | Sequence[int] = (1, 2, 3),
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
        self.radii = radii

    def check_params(self) -> None:
        super().check_params()
        check_values("radii", self.radii, lambda radius: check_whole("A radius", radius, 1, 64))

    def phrase(self) -> str:
        patterns = f"uniform local binary patterns at radii {listed(self.radii)}"
        return self._in_region(patterns, "Ojala et al. 2002")

    def grey_names(self) -> list[str]:
        return [
            f"lbp_r{radius}_{pattern}"
            for radius in as_values(self.radii)
            for pattern in (*range(_count_points(radius) + 1), "other")
        ]

    def measure(self, region: Region) -> np.ndarray:
        radii, grey = as_values(self.radii), region.grey[region.box]
        margin = max(radii) + 1
        padded = cv2.copyMakeBorder(grey, *[margin] * 4, cv2.BORDER_CONSTANT).astype(np.float32)
        codes, fractions = np.empty(grey.shape[1], np.uint32), []
        for radius in radii:
            counted = (
                np.ones_like(grey, order="C") if region.mask is None else region.interior(radius)
            )
            counts = np.zeros(_count_points(radius) + 2, np.int64)
            _count_patterns(padded, margin, *_circle(radius), counted, codes, counts)
            fractions.append(counts / max(counts.sum(), 1))
        return np.concatenate(fractions)


def _count_points(radius: int) -> int:
    return min(8 * radius, MOST_POINTS)


@cache
def _circle(radius: int) -> tuple[np.ndarray, np.ndarray]:
    """For each point: the top left of the four pixels around it, and their bilinear weights."""
    angles = np.linspace(0, 2 * np.pi, _count_points(radius), endpoint=False)
    points = (radius * np.column_stack([-np.sin(angles), np.cos(angles)])).round(9)
    corners = np.floor(points)
    down, right = (points - corners).T
    weights = [(1 - down) * (1 - right), (1 - down) * right, down * (1 - right), down * right]
    return corners.astype(np.int64), np.rint(np.column_stack(weights) * _WEIGHT_UNITS).astype("f4")


@fast_kernel
def _count_patterns(
    padded: np.ndarray,
    margin: int,
    corners: np.ndarray,
    weights: np.ndarray,
    counted: np.ndarray,
    codes: np.ndarray,
    counts: np.ndarray,
) -> None:
    n_points, width = len(corners), counted.shape[1]
    for y in range(counted.shape[0]):
        middle = padded[y + margin, margin:]
        codes[:] = 0
        for point in range(n_points):
            top, left = y + margin + corners[point, 0], margin + corners[point, 1]
            upper, lower = padded[top, left:], padded[top + 1, left:]
            a, b, c, d = weights[point, 0], weights[point, 1], weights[point, 2], weights[point, 3]
            whole = a + b + c + d
            for x in range(width):
                value = a * upper[x] + b * upper[x + 1] + c * lower[x] + d * lower[x + 1]
                codes[x] = 2 * codes[x] + (value >= whole * middle[x])
        for x in range(width):
            codes[x] = _pattern(codes[x], n_points)
        for x in range(width):
            counts[codes[x]] += counted[y, x]


@helper
def _pattern(code: int, n_points: int) -> int:
    """The set bits if they form one arc, and else one more than there are points."""
    bits, one = np.uint64(code), np.uint64(1)
    changes = (bits ^ (bits >> one)) & np.uint64((1 << (n_points - 1)) - 1)
    return count_bits(bits) if count_bits(changes) <= 2 else n_points + 1
