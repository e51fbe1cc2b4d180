"""Shape: the sizes, counts and outlines of the leaves and of their lesions."""

import math
from functools import cache

import cv2
import numpy as np

from fadm.datasets.masks import fit_mask
from fadm.engine.stage import Chain
from fadm.features.regional import MeasureRegion, RegionalFeatures
from fadm.features.regions import FindMasks, Segmented
from fadm.features.segmenters import DEFAULT_SEGMENTER, AnySegmenter
from fadm.segmentation.pieces import bounding_box
from fadm.support.errors import check_whole
from fadm.support.kernels import fast_kernel, kernel

SIZES = ("count", "area", "size_mean", "size_median", "size_std", "size_max")
OUTLINES = ("roundness", "elongation", "solidity")
HU = tuple(f"hu{number}" for number in range(1, 8))
_PIXEL_VARIANCE = 1 / 12
"""That of a square of side 1, along any axis."""
_CHUNK = 256
"""The pixels whose powers are held at once."""


class _MeasureMasks(MeasureRegion):
    takes = FindMasks.gives


class ShapeFeatures(RegionalFeatures):
    """The shapes of the leaves and of their lesions, from their masks alone: 78 columns.

    The columns are ``shape_leaf_…`` and ``shape_lesion_…``. A piece is a set of pixels that touch
    by a side or a corner. Areas are fractions: a leaf's of the frame, and a lesion's of the leaves.

    - ``count`` is the number of pieces, and ``area`` their total.
    - ``size_mean``, ``size_median``, ``size_std`` and ``size_max`` describe their areas.
    - ``roundness`` (4π × area / perimeter², by Crofton's formula in four directions, and at most
      1), ``elongation`` (1 less the short axis over the long) and ``solidity`` (the area over that
      of the convex hull of its pixels) are means over the pieces, weighted by area.
    - ``hu1`` to ``hu7`` [1]_ and ``zernike_DEGREE_REPETITION`` [2]_ are moments of all the pieces
      together. Zernike's are magnitudes, on the least disc around the centroid that holds the
      middle of every pixel, from degree 2 up. Neither changes as a shape is moved or turned.

    Parameters
    ----------
    degree : int, default=8
        The highest of the Zernike moments, from 2 to 20.
    region : {"photo", "leaf", "lesion"}, default="photo"
        "photo" describes both the leaves and the lesions, and the others one. An empty mask gives
        zeros.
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
    .. [1] Hu, M. K. (1962). Visual pattern recognition by moment invariants. IRE Transactions on
       Information Theory 8, 179–187.
    .. [2] Teague, M. R. (1980). Image analysis via the general theory of moments. Journal of the
       Optical Society of America 70, 920–930.

    Examples
    --------
    A leaf of 100 pixels has a square lesion of 4, and one of 1 × 4 with an elongation of ¾:

    >>> import numpy as np
    >>> import fadm
    >>> leaf, lesion = np.ones((10, 10), bool), np.zeros((10, 10), bool)
    >>> lesion[1:3, 1:3] = lesion[7, 3:7] = True
    >>> shape = fadm.ShapeFeatures()
    >>> row = shape.describe(np.zeros((10, 10), np.uint8), leaf=leaf, lesion=lesion)
    >>> named = dict(zip(shape.get_feature_names_out(), row.round(3).tolist()))
    >>> [named[f"shape_lesion_{name}"] for name in ("count", "area", "elongation", "solidity")]
    [2.0, 0.08, 0.375, 1.0]
    """

    def __init__(
        self,
        degree: int = 8,
        *,
        region: str = "photo",
        segmenter: AnySegmenter = DEFAULT_SEGMENTER,
        size: int | None = None,
        n_jobs: int | None = -1,
        cache: bool = True,
    ) -> None:
        super().__init__(region=region, segmenter=segmenter, size=size, n_jobs=n_jobs, cache=cache)
        self.degree = degree

    def check_params(self) -> None:
        super().check_params()
        check_whole("degree", self.degree, 2, 20)

    def phrase(self) -> str:
        parts = " and ".join(f"{part} masks" for part in self._parts())
        return f"sizes, outlines and moments of the {parts} (Hu 1962; Teague 1980)"

    def feature_names(self) -> list[str]:
        zernike = [f"zernike_{n}_{m}" for n, m in _zernike_orders(self.degree)]
        names = (*SIZES, *OUTLINES, *HU, *zernike)
        return [f"shape_{part}_{name}" for part in self._parts() for name in names]

    def _parts(self) -> tuple[str, ...]:
        return ("leaf", "lesion") if self.region == "photo" else (self.region,)

    def _stages(self) -> Chain:
        return self._find_masks(), _MeasureMasks(self)

    def row(self, region: Segmented) -> np.ndarray:
        return self.measure(region)

    def measure(self, region: Segmented) -> np.ndarray:  # type: ignore[override]
        leaf, rows = region.leaf(), []
        # Crofton's formula underrates the perimeter of a speck of a few pixels.
        roundest = np.inf if self.is_of_format_3() else 1
        if "leaf" in self._parts():
            small = fit_mask(leaf, region.image.shape)
            rows.append(_describe(small, small.size, self.degree, roundest))
        if "lesion" in self._parts():
            whole = int(np.count_nonzero(leaf))
            rows.append(_describe(region.lesion(), whole, self.degree, roundest))
        return np.concatenate(rows)


def _describe(mask: np.ndarray, whole: int, degree: int, roundest: float) -> np.ndarray:
    """`whole` is the area that the mask's is a fraction of."""
    if not mask.any():
        return np.zeros(len(SIZES) + len(OUTLINES) + len(HU) + len(_zernike_orders(degree)))
    framed = cv2.copyMakeBorder(
        mask[bounding_box(mask)].view(np.uint8), *[1] * 4, cv2.BORDER_CONSTANT
    )
    areas, outlines = _pieces(framed)
    outlines[0] = np.minimum(outlines[0], roundest)
    fractions = areas / whole
    sizes = (
        len(areas),
        fractions.sum(),
        fractions.mean(),
        np.median(fractions),
        fractions.std(),
        fractions.max(),
    )
    moments = cv2.moments(framed, binaryImage=True)
    centroid = moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]
    parts = sizes, outlines @ areas / areas.sum(), cv2.HuMoments(moments)
    return np.concatenate([*parts, _zernike(framed, centroid, degree)], axis=None)


def _pieces(framed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each piece's area, and a row for each of `OUTLINES`."""
    count, labels = cv2.connectedComponents(framed)
    sums = np.zeros((count, 8), np.int64)
    _sum_pieces(labels, sums)
    areas = sums[1:, 0]
    x, y, xx, yy, xy = sums[1:, 1:6].T / areas
    across, down, mixed = xx - x * x + _PIXEL_VARIANCE, yy - y * y + _PIXEL_VARIANCE, xy - x * y
    middle, half_gap = (across + down) / 2, np.hypot((across - down) / 2, mixed)
    elongation = 1 - np.sqrt((middle - half_gap) / (middle + half_gap))
    perimeters = np.pi / 8 * (sums[1:, 6] + sums[1:, 7] / math.sqrt(2))
    roundness = 4 * np.pi * areas / perimeters**2
    return areas, np.array([roundness, elongation, areas / _hull_areas(framed, labels, count)])


@kernel
def _sum_pieces(labels: np.ndarray, sums: np.ndarray) -> None:
    """For each label: its area, five sums of coordinates, and the sides and corners on its edge."""
    for y in range(1, len(labels) - 1):
        above, here, below = labels[y - 1], labels[y], labels[y + 1]
        for left in range(labels.shape[1] - 2):
            x, right = left + 1, left + 2
            label = np.uint32(here[x])
            if label:
                sides = (above[x] == 0) + (below[x] == 0) + (here[left] == 0) + (here[right] == 0)
                corners = (above[left] == 0) + (above[right] == 0)
                corners += (below[left] == 0) + (below[right] == 0)
                for i, term in enumerate((np.int64(1), x, y, x * x, y * y, x * y, sides, corners)):
                    sums[label, i] += term


def _hull_areas(framed: np.ndarray, labels: np.ndarray, count: int) -> np.ndarray:
    """Each piece's, with its pixels as squares."""
    areas = np.zeros(count)
    # A hole's contour runs on the piece's own pixels too, and has the smaller hull.
    for contour in cv2.findContours(framed, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        _, _, width, height = cv2.boundingRect(contour)
        area = cv2.contourArea(cv2.convexHull(contour)) + width + height - 1
        label = labels[contour[0, 0, 1], contour[0, 0, 0]]
        areas[label] = max(areas[label], area)
    return areas[1:]


@cache
def _zernike_orders(degree: int) -> list[tuple[int, int]]:
    """Degrees 0 and 1 are the same for every shape."""
    return [(n, m) for n in range(2, degree + 1) for m in range(n % 2, n + 1, 2)]


@cache
def _zernike_weights(degree: int) -> np.ndarray:
    """For each order, what multiplies each mean of `_sum_powers`."""
    weights = np.zeros((len(_zernike_orders(degree)), degree + 1, degree // 2 + 1))
    for order, (n, m) in enumerate(_zernike_orders(degree)):
        half = (n - m) // 2
        for k in range(half + 1):
            term = (-1) ** k * math.comb(n - k, k) * math.comb(n - 2 * k, half - k)
            weights[order, m, half - k] = term * (n + 1) / np.pi
    return weights.reshape(len(weights), -1)


def _zernike(mask: np.ndarray, centroid: tuple[float, float], degree: int) -> np.ndarray:
    x, y = np.ascontiguousarray((cv2.findNonZero(mask).reshape(-1, 2) - centroid).T)
    radius = math.sqrt((x * x + y * y).max()) or 1
    sums = np.zeros((2, degree + 1, degree // 2 + 1))
    _sum_powers(x / radius, y / radius, np.empty((3, _CHUNK)), sums)
    return np.hypot(*(sums.reshape(2, -1) @ _zernike_weights(degree).T)) / len(x)


@fast_kernel
def _sum_powers(
    all_x: np.ndarray, all_y: np.ndarray, scratch: np.ndarray, sums: np.ndarray
) -> None:
    """With z as x + iy: the real and imaginary sums of `z**m * abs(z)**(2 * k)`, by m and k."""
    real, imaginary, radial = scratch[0], scratch[1], scratch[2]
    degree = sums.shape[1] - 1
    for start in range(0, len(all_x), _CHUNK):
        x, y = all_x[start : start + _CHUNK], all_y[start : start + _CHUNK]
        real[:], imaginary[:] = 1, 0
        for m in range(degree + 1):
            radial[:] = 1
            for k in range((degree - m) // 2 + 1):
                real_sum = imaginary_sum = 0.0
                for i in range(len(x)):
                    real_sum += real[i] * radial[i]
                    imaginary_sum += imaginary[i] * radial[i]
                    radial[i] *= x[i] * x[i] + y[i] * y[i]
                sums[0, m, k] += real_sum
                sums[1, m, k] += imaginary_sum
            for i in range(len(x)):
                a, b = real[i], imaginary[i]
                real[i], imaginary[i] = a * x[i] - b * y[i], a * y[i] + b * x[i]
