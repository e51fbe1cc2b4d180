"""The work that the families of `plus` share: local measures, and where in the photo they lie."""

import math
from typing import ClassVar

import cv2
import numpy as np

from fadm.datasets.images import as_rgb
from fadm.engine.transformer import ImageTransformer
from fadm.features.moments import root_moments
from fadm.imaging.local_texture import MEASURES, local_texture
from fadm.imaging.preprocess import check_image, resize
from fadm.segmentation.region_maps import MAPS, region_maps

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
_WANTED = np.array([(octave, at) for at, n in enumerate(_OCTAVES.values()) for octave in range(n)])
"""Each octave, with each region that is described at it."""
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
        root = math.sqrt(image.shape[0] * image.shape[1])
        least, most = _SIDE_LIMITS
        width, height = (
            min(max(round(side * SIDE / root), least), most) for side in image.shape[1::-1]
        )
        rgb = as_rgb(resize(image, (width, height)))
        whole = cv2.cvtColor(rgb * np.float32(1 / 255), cv2.COLOR_RGB2Lab)
        half = cv2.pyrDown(whole)
        quarter = cv2.pyrDown(half)
        # These steps put every octave's points on one grid.
        octaves = [local_texture(whole, 4), local_texture(half, 2), local_texture(quarter)]
        doubled = local_texture(cv2.pyrDown(quarter)).repeat(2, axis=2).repeat(2, axis=1)
        octaves.append(doubled[:, : quarter.shape[0], : quarter.shape[1]])
        maps = region_maps(rgb, half, quarter).reshape(len(MAPS), -1)
        tables = [np.ascontiguousarray(octave).reshape(len(MEASURES), -1) for octave in octaves]
        moments, depth = root_moments(tables, maps[:-1], _WANTED), maps[-1]
        inside = np.sort(depth[depth > 0])
        deep = inside[int(0.95 * len(inside))] if len(inside) else np.nan
        return np.append(moments, deep).view(SURVEY).reshape(())
