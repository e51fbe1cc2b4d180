"""The work that the families of `plus` share: local measures, and where in the photo they lie."""

from collections.abc import Sequence
from typing import ClassVar

import cv2
import numpy as np

from fadm.datasets.images import as_rgb
from fadm.engine.transformer import ImageTransformer
from fadm.imaging.local_texture import MEASURES, local_texture
from fadm.imaging.preprocess import check_image, resize
from fadm.segmentation.region_maps import MAPS, region_maps
from fadm.support.kernels import fast_kernel

SIDE = 224
"""A photo keeps its shape, and is resized to the area of a square of this side."""
N_OCTAVES = 4
SCALES = ("fine", "medium", "coarse")
"""The finest octaves. Only the lesions are also described at the last."""
_SIDE_LIMITS = (16, 2048)
_PAIRS = np.triu_indices(len(MEASURES))
MOMENTS = (
    *(f"mean_{measure}" for measure in MEASURES),
    *(f"{MEASURES[i]}_{MEASURES[j]}" for i, j in zip(*_PAIRS, strict=True)),
)
_OCTAVES = {region: N_OCTAVES if region == "lesion" else len(SCALES) for region in MAPS[:-1]}
SURVEY = np.dtype(
    [(region, np.float64, (count, len(MOMENTS))) for region, count in _OCTAVES.items()]
    + [("depth", np.float64)]
)
"""Each region's `MOMENTS` at each octave, and how far in the deepest twentieth of the leaf lies."""


class Survey(ImageTransformer):
    """A photo's record of the type `SURVEY`."""

    gives = "a survey"
    version: ClassVar[int] = 2
    """Model files hold it, so a change to the output comes as a parameter instead."""

    def transform_one(self, image: np.ndarray) -> np.ndarray:
        check_image(image)
        shape = np.array(image.shape[:2])
        sides = np.rint(shape * SIDE / np.sqrt(shape.prod())).clip(*_SIDE_LIMITS)
        rgb = as_rgb(resize(image, (int(sides[1]), int(sides[0]))))
        whole = cv2.cvtColor(rgb * np.float32(1 / 255), cv2.COLOR_RGB2Lab)
        half = cv2.pyrDown(whole)
        quarter = cv2.pyrDown(half)
        # These steps put every octave's points on one grid.
        octaves = [local_texture(whole, 4), local_texture(half, 2), local_texture(quarter)]
        doubled = local_texture(cv2.pyrDown(quarter)).repeat(2, axis=1).repeat(2, axis=2)
        octaves.append(doubled[:, : quarter.shape[0], : quarter.shape[1]])
        *weights, depth = region_maps(rgb, half, quarter).reshape(len(MAPS), -1)
        tables = [np.ascontiguousarray(octave).reshape(len(MEASURES), -1) for octave in octaves]
        moments = root_moments(
            [
                (table, region)
                for region, count in zip(weights, _OCTAVES.values(), strict=True)
                for table in tables[:count]
            ]
        )
        inside = np.sort(depth[depth > 0])
        deep = inside[int(0.95 * len(inside))] if len(inside) else np.nan
        return np.append(moments, deep).view(SURVEY).reshape(())


def root_moments(weighted: Sequence[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """For each table and its columns' weights: the rows' means, then their root covariance.

    That is the upper triangle of twice the matrix square root. Between roots, unlike covariances,
    the plain distance is a fair one: it is close to the cost of moving one Gaussian onto the other.
    The weights sum to 1, and the tables have one shape, with a multiple of four rows.
    """
    offsets = np.empty_like(weighted[0][0])
    means = np.empty((len(weighted), len(offsets)))
    covariances = np.zeros((*means.shape, len(offsets)))
    for (table, weights), mean, covariance in zip(weighted, means, covariances, strict=True):
        _moments(table, weights, offsets, mean, covariance)
    variances, axes = np.linalg.eigh(covariances, "U")
    # The floor keeps the root's slope finite on a flat image.
    root = (axes * np.sqrt(variances[:, None] + 0.01)) @ axes.swapaxes(1, 2)
    return np.hstack([means, 2 * root[:, np.tri(len(offsets), dtype=bool).T]])


@fast_kernel
def _moments(
    table: np.ndarray,
    weights: np.ndarray,
    offsets: np.ndarray,
    means: np.ndarray,
    upper: np.ndarray,
) -> None:
    """In under half of BLAS's time, which is made for squarer tables."""
    zero = table[0, 0] - table[0, 0]
    for row in range(table.shape[0]):
        mean = zero
        for i in range(table.shape[1]):
            mean += table[row, i] * weights[i]
        means[row] = mean
        for i in range(table.shape[1]):
            offsets[row, i] = table[row, i] - mean
    for row in range(0, table.shape[0], 2):
        for other in range(row // 4 * 4, table.shape[0], 4):  # Eight sums share their loads.
            a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = zero
            for i in range(table.shape[1]):
                a, b = offsets[row, i] * weights[i], offsets[row + 1, i] * weights[i]
                c0, c1 = offsets[other, i], offsets[other + 1, i]
                c2, c3 = offsets[other + 2, i], offsets[other + 3, i]
                a0, a1, a2, a3 = a0 + a * c0, a1 + a * c1, a2 + a * c2, a3 + a * c3
                b0, b1, b2, b3 = b0 + b * c0, b1 + b * c1, b2 + b * c2, b3 + b * c3
            sums = a0, a1, a2, a3, b0, b1, b2, b3
            for k in range(8):
                upper[row + k // 4, other + k % 4] = sums[k]
