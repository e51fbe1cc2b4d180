"""The features of the `plus` model: how colour and texture vary together, region by region."""

from typing import ClassVar

import numpy as np

from fadm.engine.extractors import CombinedFeatures, FeatureExtractor, ImageFeatures
from fadm.features.survey import MOMENTS, SCALES, Survey, Surveyed
from fadm.segmentation.region_maps import REGIONS

FAMILY_WIDTH = len(SCALES) * len(MOMENTS)


class _Pooling(FeatureExtractor):
    """One region's row, from a survey."""

    takes = Survey.gives
    dtype = np.float32

    def __init__(self, region: str) -> None:
        self.region = region

    def transform_one(self, image: Surveyed) -> np.ndarray:  # type: ignore[override]
        return image.moments[self.region].ravel()

    def feature_names(self) -> list[str]:
        return [f"{self.region}_{scale}_{moment}" for scale in SCALES for moment in MOMENTS]


class _UnmaskedPooling(_Pooling):
    needs_backdrop = True


def unmasked_scene_features() -> FeatureExtractor:
    """`SceneFeatures` of the photo itself, even where a user's mask blacks part of it out."""
    return ImageFeatures(_UnmaskedPooling("scene"), Survey())


class _RegionFeatures(CombinedFeatures):
    dtype = np.float32
    regions: ClassVar[tuple[str, ...]]

    def __init__(self, *, n_jobs: int | None = -1, cache: bool = True) -> None:
        self.n_jobs = n_jobs
        self.cache = cache

    def phrase(self) -> str:
        regions = ", ".join(self.regions)
        return f"covariances of local colour and texture by region: {regions} (Tuzel et al. 2006)"

    def parts(self) -> list[FeatureExtractor]:
        return [ImageFeatures(_Pooling(region), Survey()) for region in self.regions]


class SceneFeatures(_RegionFeatures):
    """Colour and texture of the whole photo, weighted towards its middle.

    These are 690 of the columns of `PlusFeatures`. They see the background too.

    Parameters
    ----------
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.
    cache : bool, default=True
        Whether to keep results for files on disk, by their content. It changes no result.

    Examples
    --------
    This grey has a lightness of 50, which is 2.5 in units of 20, and no colour:

    >>> import numpy as np
    >>> import fadm
    >>> grey = np.full((64, 64, 3), 119, np.uint8)
    >>> row = fadm.SceneFeatures().set_output(transform="pandas").transform([grey]).iloc[0]
    >>> [round(abs(float(row[f"scene_fine_mean_{channel}"])), 1) for channel in "Lab"]
    [2.5, 0.0, 0.0]
    """

    regions = ("scene",)


class DiscolourFeatures(_RegionFeatures):
    """Colour and texture of what is yellow, straw or brown.

    These are 690 of the columns of `PlusFeatures`. They need no outline of the leaf.

    Parameters
    ----------
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.
    cache : bool, default=True
        Whether to keep results for files on disk, by their content. It changes no result.

    Examples
    --------
    The green has an a* of −43, and the brown of 24. In units of 12 those are −3.5 and 2, and the
    mean is near the brown's, although the patch is under a fifth of the photo:

    >>> import numpy as np
    >>> import fadm
    >>> photo = np.full((224, 224, 3), (60, 140, 50), np.uint8)
    >>> photo[64:160, 64:160] = 150, 82, 30
    >>> table = fadm.DiscolourFeatures().set_output(transform="pandas").transform([photo])
    >>> round(table["discolour_fine_mean_a"].item())
    2
    """

    regions = ("discolour",)


class SpotFeatures(_RegionFeatures):
    """Colour and texture of small marks that are redder than the leaf around them.

    These are 690 of the columns of `PlusFeatures`.

    Parameters
    ----------
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.
    cache : bool, default=True
        Whether to keep results for files on disk, by their content. It changes no result.

    Examples
    --------
    The green has an a* of −43, or −3.5 in units of 12. One brown speck, under a four-hundredth
    of the photo, takes most of the weight, and turns the mean from green to red:

    >>> import numpy as np
    >>> import fadm
    >>> plain = np.full((224, 224, 3), (60, 140, 50), np.uint8)
    >>> spotted = plain.copy()
    >>> spotted[108:119, 108:119] = 150, 82, 30
    >>> table = fadm.SpotFeatures().set_output(transform="pandas").transform([plain, spotted])
    >>> before, after = table["spot_fine_mean_a"]
    >>> round(before, 1), after > 0
    (-3.5, True)
    """

    regions = ("spot",)


class LesionFeatures(_RegionFeatures):
    """Colour and texture of the lesions that a quick segmentation finds on the leaf.

    These are 690 of the columns of `PlusFeatures`. A leaf with no lesion is described by its
    healthy tissue.

    Parameters
    ----------
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.
    cache : bool, default=True
        Whether to keep results for files on disk, by their content. It changes no result.

    Examples
    --------
    A green leaf lies across white paper. Its lesion has an a* of 24, or 2 in units of 12:

    >>> import numpy as np
    >>> import fadm
    >>> photo = np.full((224, 224, 3), 240, np.uint8)
    >>> photo[52:172] = 60, 140, 50
    >>> photo[82:142, 62:162] = 150, 82, 30
    >>> table = fadm.LesionFeatures().set_output(transform="pandas").transform([photo])
    >>> round(table["lesion_fine_mean_a"].item())
    2
    """

    regions = ("lesion",)


class PlusFeatures(_RegionFeatures):
    """How colour and texture vary together, in four regions of a photo: 2,760 float32 columns.

    At each point there are 20 measures: L*, a* and b*, in units of 20, 12 and 16; the slopes and
    curvatures of each, across and along the local grain; and two strengths of that grain. A region
    is described, at three scales, by their 20 means and by the 210 terms of the square root of
    their covariance, much as in [1]_. The columns are ``REGION_SCALE_MOMENT``. Give it photos in
    their own colours, not equalised or segmented.

    Parameters
    ----------
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.
    cache : bool, default=True
        Whether to keep results for files on disk, by their content. It changes no result.

    See Also
    --------
    SceneFeatures, DiscolourFeatures, SpotFeatures, LesionFeatures : One region each.
    PortableFeatures : The other columns of the ``plus`` model.

    References
    ----------
    .. [1] Tuzel, O., Porikli, F. and Meer, P. (2006). Region covariance: a fast descriptor for
       detection and classification. European Conference on Computer Vision.

    Examples
    --------
    >>> import fadm
    >>> features = fadm.PlusFeatures()
    >>> features.transform([fadm.draw_leaf("brown_spot").image]).shape  # 4 × 3 × (20 + 210)
    (1, 2760)
    >>> features.get_feature_names_out()[[0, 21, -1]].tolist()
    ['scene_fine_mean_L', 'scene_fine_L_a', 'lesion_coarse_minor_minor']
    """

    regions = REGIONS
