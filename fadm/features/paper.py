"""The paper's five families of features, side by side.

Each takes paths, or grey or RGB images of any size, and describes the grey levels as they come:
put `Preprocessor` and `LabSegmenter` before it. An array with no non-zero value gives 14 zeros.
One whose non-zero values are all equal has skewness, kurtosis and entropy 0, and uniformity 1.
"""

from collections.abc import Sequence

import numpy as np

from fadm.engine.extractors import CombinedFeatures, FeatureExtractor, ImageFeatures
from fadm.engine.transformer import ImageTransformer
from fadm.features.dwt import DWTFeatures
from fadm.features.fft import FFTFeatures
from fadm.features.glcm import GLCMFeatures
from fadm.features.gldm import GLDMFeatures
from fadm.features.texture import TextureFeatures
from fadm.imaging.channels import GREY, Channels, channel_names
from fadm.imaging.preprocess import as_grey
from fadm.imaging.stages import LabSegmenter, Preprocessor
from fadm.support.errors import InputError, check_choice

FAMILIES = ("texture", "glcm", "gldm", "fft", "dwt")


class _Grey(ImageTransformer):
    def transform_one(self, image: np.ndarray) -> np.ndarray:
        return as_grey(image)


class PaperFeatures(CombinedFeatures):
    """The 252 features of the paper: 14 statistics of each of 18 arrays.

    It describes the grey levels as they come: put `Preprocessor` and `LabSegmenter` before it. A
    column is named ``ARRAY_STATISTIC``. The statistics are ``area`` (the count of values),
    ``mean``, ``std``, ``energy`` (the sum of squares), ``median``, ``skewness``, ``entropy`` (in
    bits), ``max``, ``min``, ``mad`` (the mean absolute deviation), ``kurtosis`` (excess),
    ``range``, ``rms`` and ``uniformity``.

    Parameters
    ----------
    families : sequence of str, default=("texture", "glcm", "gldm", "fft", "dwt")
        Which to use, in the order of their columns. They have 14, 56, 56, 14 and 112.
    glcm_distance : int, default=1
        The rows or columns between the two pixels of a co-occurrence.
    gldm_distance : int, default=10
        The same for a difference.
    wavelet : str, default="haar"
        Any discrete wavelet of PyWavelets.
    levels : int, default=2
        The levels of the wavelet transform.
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

    See Also
    --------
    TextureFeatures, GLCMFeatures, GLDMFeatures, FFTFeatures, DWTFeatures : One family each.

    References
    ----------
    .. [1] Prity, F. S. et al. (2025). Neural network-based study for rice leaf disease recognition
       and classification. arXiv:2507.02322.

    Examples
    --------
    >>> import fadm
    >>> stages = fadm.ImageFeatures(fadm.PaperFeatures(), fadm.Preprocessor(), fadm.LabSegmenter())
    >>> stages.transform([fadm.draw_leaf("brown_spot").image]).shape
    (1, 252)
    >>> stages.get_feature_names_out()[[0, 14, -1]].tolist()
    ['texture_area', 'glcm_0_area', 'dwt_d2_uniformity']
    """

    channels: Channels = GREY  # A step that skops stored before this setting has none of its own.

    def __init__(
        self,
        families: Sequence[str] = FAMILIES,
        *,
        glcm_distance: int = 1,
        gldm_distance: int = 10,
        wavelet: str = "haar",
        levels: int = 2,
        channels: Channels = GREY,
        skip_zeros: bool = True,
        bins: int = 256,
        n_jobs: int | None = -1,
    ) -> None:
        self.families = families
        self.glcm_distance = glcm_distance
        self.gldm_distance = gldm_distance
        self.wavelet = wavelet
        self.levels = levels
        self.channels = channels
        self.skip_zeros = skip_zeros
        self.bins = bins
        self.n_jobs = n_jobs

    def idle_parameters(self) -> list[str]:
        needs = {
            "glcm_distance": "glcm",
            "gldm_distance": "gldm",
            "wavelet": "dwt",
            "levels": "dwt",
        }
        return [name for name, family in needs.items() if family not in self.families]

    def before(self) -> list[ImageTransformer]:
        return [_Grey()] if channel_names(self.channels) == (GREY,) else []

    def parts(self) -> list[FeatureExtractor]:
        if isinstance(self.families, str) or not 0 < len(self.families) <= len(FAMILIES):
            raise InputError(f"families is a list of one to five of: {', '.join(FAMILIES)}.")
        for family in self.families:
            check_choice("family", family, FAMILIES)
        shared: dict = {"channels": self.channels, "skip_zeros": self.skip_zeros, "bins": self.bins}
        extractors = {
            "texture": TextureFeatures(**shared),
            "glcm": GLCMFeatures(self.glcm_distance, **shared),
            "gldm": GLDMFeatures(self.gldm_distance, **shared),
            "fft": FFTFeatures(**shared),
            "dwt": DWTFeatures(self.wavelet, self.levels, **shared),
        }
        return [extractors[family] for family in self.families]


def segmented(extractor: FeatureExtractor | None = None) -> ImageFeatures:
    """An extractor, by default the 252 features, after the paper's preprocessing and mask."""
    return ImageFeatures(extractor or PaperFeatures(), Preprocessor(), LabSegmenter())
