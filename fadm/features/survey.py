"""The work that the families of `plus` share: local measures, and where in the photo they lie."""

import math
from collections.abc import Sequence
from typing import ClassVar

import cv2
import numpy as np

from fadm.datasets.images import as_rgb
from fadm.engine.transformer import ImageTransformer
from fadm.features.moments import root_moments
from fadm.imaging.local_texture import MEASURES, local_texture
from fadm.imaging.preprocess import check_image, resize
from fadm.segmentation.first_masks import first_masks
from fadm.segmentation.pieces import depths
from fadm.segmentation.region_maps import MAPS, REGIONS, region_maps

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
_DEEPEST = 0.95
"""The quantile of the distances to a leaf's edge that stands for half of its width."""


class Surveyed:
    """A photo's measures and regions. What only `PortableFeatures` needs waits until it asks.

    Attributes
    ----------
    moments : dict of str to ndarray
        For each of `REGIONS`, a row of `MOMENTS` at each of `SCALES`.
    """

    def __init__(self, rgb: np.ndarray) -> None:
        whole = cv2.cvtColor(rgb * np.float32(1 / 255), cv2.COLOR_RGB2Lab)
        half = cv2.pyrDown(whole)
        self._quarter = quarter = cv2.pyrDown(half)
        # These steps put every octave's points on one grid.
        self._octaves = [local_texture(whole, 4), local_texture(half, 2), local_texture(quarter)]
        self._masks = first_masks(rgb)
        self._maps = region_maps(rgb, half, quarter, self._masks)
        self.moments = dict(zip(REGIONS, self._describe(self._octaves, REGIONS), strict=True))

    def healthy(self) -> np.ndarray:
        """As `moments`, for the healthy tissue."""
        return self._describe(self._octaves, ["healthy"])[0]

    def coarsest_lesion(self) -> np.ndarray:
        """The lesions' row of `MOMENTS`, an octave beyond the last of `SCALES`."""
        doubled = local_texture(cv2.pyrDown(self._quarter)).repeat(2, axis=2).repeat(2, axis=1)
        height, width = self._quarter.shape[:2]
        return self._describe([doubled[:, :height, :width]], ["lesion"])[0, 0]

    def depth(self) -> float:
        """How many pixels in from its edge the leaf's deepest part lies. NaN without a leaf."""
        sampled = depths(self._masks[0])[::4, ::4]
        inside = np.sort(sampled[sampled > 0])
        return float(inside[int(_DEEPEST * len(inside))]) if len(inside) else math.nan

    def _describe(self, octaves: list[np.ndarray], regions: Sequence[str]) -> np.ndarray:
        tables = [np.ascontiguousarray(octave).reshape(len(MEASURES), -1) for octave in octaves]
        weights = [self._maps[MAPS.index(region)].ravel() for region in regions]
        return root_moments(tables, weights)


class Survey(ImageTransformer):
    """Gives a `Surveyed` photo."""

    gives = "a survey"
    version: ClassVar[int] = 2
    """Model files hold it, so a change to the output comes as a parameter instead."""

    def transform_one(self, image: np.ndarray) -> Surveyed:  # type: ignore[override]
        check_image(image)
        root, (least, most) = math.sqrt(image.shape[0] * image.shape[1]), _SIDE_LIMITS
        width, height = (
            min(max(round(side * SIDE / root), least), most) for side in image.shape[1::-1]
        )
        return Surveyed(as_rgb(resize(image, (width, height))))
