"""Lesions, described against their own leaf, so that the camera and the light matter less."""

import numpy as np

from fadm.engine.extractors import CombinedFeatures, FeatureExtractor, ImageFeatures
from fadm.features.survey import MOMENTS, N_OCTAVES, SCALES, Survey, Surveyed

LEAF_WIDTH = 56
"""In pixels. A wider leaf is described as if the photo were shrunk to make it this wide."""
HEALTHY_SHARE = 0.5
"""The light moves both tissues alike, but the variety moves the green alone."""


class _AgainstLeaf(FeatureExtractor):
    takes = Survey.gives
    dtype = np.float32

    def transform_one(self, image: Surveyed) -> np.ndarray:  # type: ignore[override]
        contrast = (image.moments["lesion"] - HEALTHY_SHARE * image.healthy()).mean(axis=0)
        lesion, depth = np.vstack([image.moments["lesion"], image.coarsest_lesion()]), image.depth()
        shift = np.log2(2 * depth / LEAF_WIDTH) if depth > 0 else 0
        wanted = np.clip(shift + np.arange(len(SCALES)), 0, N_OCTAVES - 1)
        between = np.maximum(1 - abs(wanted[:, None] - np.arange(N_OCTAVES)), 0)
        return np.concatenate([(between @ lesion).ravel(), contrast])

    def feature_names(self) -> list[str]:
        sized = [f"sized_{scale}_{moment}" for scale in SCALES for moment in MOMENTS]
        return [*sized, *(f"contrast_{moment}" for moment in MOMENTS)]


class PortableFeatures(CombinedFeatures):
    """Lesions against their own leaf, for another source's photos: 920 float32 columns.

    The 690 ``sized`` columns are those of `LesionFeatures`, at scales that follow the leaf's width.
    The 230 ``contrast`` columns are the lesions' moments less half of the healthy tissue's, as a
    mean over the scales.

    Parameters
    ----------
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.
    cache : bool, default=True
        Whether to keep results for files on disk, by their content. It changes no result.

    Examples
    --------
    This grey has a lightness of 50, or 2.5 in units of 20. No lesion stands out, so half is left:

    >>> import numpy as np
    >>> import fadm
    >>> grey = np.full((64, 64, 3), 119, np.uint8)
    >>> table = fadm.PortableFeatures().set_output(transform="pandas").transform([grey])
    >>> round(table["contrast_mean_L"].item(), 2)
    1.25
    """

    dtype = np.float32

    def __init__(self, *, n_jobs: int | None = -1, cache: bool = True) -> None:
        self.n_jobs = n_jobs
        self.cache = cache

    def phrase(self) -> str:
        return "the lesions' colour and texture, against their own leaf's green and width"

    def parts(self) -> list[FeatureExtractor]:
        return [ImageFeatures(_AgainstLeaf(), Survey())]
