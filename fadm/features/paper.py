"""The paper's five families of features, as scikit-learn transformers.

Each takes paths, or grey or RGB images of any size, and describes the grey levels as they come:
put `Preprocessor` and `LabSegmenter` before it. An array with no non-zero value gives 14 zeros.
One whose non-zero values are all equal has skewness, kurtosis and entropy 0, and uniformity 1.
"""

from collections.abc import Sequence

import numpy as np

from fadm.features.base import CombinedFeatures, FeatureExtractor
from fadm.features.dwt import dwt_features, dwt_names
from fadm.features.fft import FFT_NAMES, fft_features
from fadm.features.glcm import GLCM_NAMES, glcm_features
from fadm.features.gldm import GLDM_NAMES, gldm_features
from fadm.features.texture import TEXTURE_NAMES, texture_features
from fadm.imaging.preprocess import as_grey
from fadm.support.errors import InputError, check_choice, check_whole

FAMILIES = ("texture", "glcm", "gldm", "fft", "dwt")


class _Family(FeatureExtractor):
    def __init__(
        self, *, skip_zeros: bool = True, bins: int = 256, n_jobs: int | None = None
    ) -> None:
        self.skip_zeros = skip_zeros
        self.bins = bins
        self.n_jobs = n_jobs

    def check_params(self) -> None:
        check_whole("bins", self.bins, 1, 2**16)
        check_whole("distance", getattr(self, "distance", 1), 1)


class TextureFeatures(_Family):
    """The 14 statistics of the grey levels. `PaperFeatures` explains the parameters."""

    def feature_names(self) -> list[str]:
        return TEXTURE_NAMES

    def transform_one(self, image: np.ndarray) -> np.ndarray:
        return texture_features(as_grey(image), self.skip_zeros, self.bins)


class GLCMFeatures(_Family):
    """56 statistics of co-occurrence matrices. `PaperFeatures` explains the parameters."""

    def __init__(
        self,
        distance: int = 1,
        *,
        skip_zeros: bool = True,
        bins: int = 256,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(skip_zeros=skip_zeros, bins=bins, n_jobs=n_jobs)
        self.distance = distance

    def feature_names(self) -> list[str]:
        return GLCM_NAMES

    def transform_one(self, image: np.ndarray) -> np.ndarray:
        return glcm_features(as_grey(image), self.distance, self.skip_zeros, self.bins)


class GLDMFeatures(_Family):
    """56 statistics of grey-level differences. `PaperFeatures` explains the parameters."""

    def __init__(
        self,
        distance: int = 10,
        *,
        skip_zeros: bool = True,
        bins: int = 256,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(skip_zeros=skip_zeros, bins=bins, n_jobs=n_jobs)
        self.distance = distance

    def feature_names(self) -> list[str]:
        return GLDM_NAMES

    def transform_one(self, image: np.ndarray) -> np.ndarray:
        return gldm_features(as_grey(image), self.distance, self.skip_zeros, self.bins)


class FFTFeatures(_Family):
    """The 14 statistics of the log spectrum. `PaperFeatures` explains the parameters."""

    def feature_names(self) -> list[str]:
        return FFT_NAMES

    def transform_one(self, image: np.ndarray) -> np.ndarray:
        return fft_features(as_grey(image), self.skip_zeros, self.bins)


class DWTFeatures(_Family):
    """56 statistics for each level of wavelet bands. `PaperFeatures` explains the parameters."""

    def __init__(
        self,
        wavelet: str = "haar",
        levels: int = 2,
        *,
        skip_zeros: bool = True,
        bins: int = 256,
        n_jobs: int | None = None,
    ) -> None:
        super().__init__(skip_zeros=skip_zeros, bins=bins, n_jobs=n_jobs)
        self.wavelet = wavelet
        self.levels = levels

    def check_params(self) -> None:
        super().check_params()
        check_whole("levels", self.levels, 1, 12)
        if self.wavelet != "haar":
            import pywt

            check_choice("wavelet", self.wavelet, pywt.wavelist(kind="discrete"))

    def feature_names(self) -> list[str]:
        return dwt_names(self.levels)

    def transform_one(self, image: np.ndarray) -> np.ndarray:
        return dwt_features(as_grey(image), self.wavelet, self.levels, self.skip_zeros, self.bins)


class PaperFeatures(CombinedFeatures):
    """The paper's 252 features: 14 statistics of each of 18 arrays.

    Parameters
    ----------
    families : sequence of {"texture", "glcm", "gldm", "fft", "dwt"}
    glcm_distance, gldm_distance : int
        The rows or columns between the two pixels of a pair.
    wavelet : str
        Any discrete wavelet of PyWavelets.
    levels : int
    skip_zeros : bool
        Leave each array's zeros out of its statistics, so that the masked background does not
        swamp the lesion.
    bins : int
        The equal bins over which entropy and uniformity are counted.
    n_jobs : int, optional
    """

    def __init__(
        self,
        families: Sequence[str] = FAMILIES,
        *,
        glcm_distance: int = 1,
        gldm_distance: int = 10,
        wavelet: str = "haar",
        levels: int = 2,
        skip_zeros: bool = True,
        bins: int = 256,
        n_jobs: int | None = None,
    ) -> None:
        self.families = families
        self.glcm_distance = glcm_distance
        self.gldm_distance = gldm_distance
        self.wavelet = wavelet
        self.levels = levels
        self.skip_zeros = skip_zeros
        self.bins = bins
        self.n_jobs = n_jobs

    def parts(self) -> list[FeatureExtractor]:
        if isinstance(self.families, str) or not self.families:
            raise InputError(f"families is a list of one or more of: {', '.join(FAMILIES)}.")
        for family in self.families:
            check_choice("family", family, FAMILIES)
        shared: dict = {"skip_zeros": self.skip_zeros, "bins": self.bins}
        extractors = {
            "texture": TextureFeatures(**shared),
            "glcm": GLCMFeatures(self.glcm_distance, **shared),
            "gldm": GLDMFeatures(self.gldm_distance, **shared),
            "fft": FFTFeatures(**shared),
            "dwt": DWTFeatures(self.wavelet, self.levels, **shared),
        }
        return [extractors[family] for family in self.families]
