"""The paper's whole path from a photo to its 252 features, with every default."""

import numpy as np

from fadm.datasets.images import WORKING_SIZE
from fadm.features.dwt import dwt_features, dwt_names
from fadm.features.fft import FFT_NAMES, fft_features
from fadm.features.glcm import GLCM_NAMES, glcm_features
from fadm.features.gldm import GLDM_NAMES, gldm_features
from fadm.features.texture import TEXTURE_NAMES, texture_features
from fadm.imaging.preprocess import as_grey, preprocess
from fadm.imaging.segment import lab_mask, overlay

_FAMILIES = texture_features, glcm_features, gldm_features, fft_features, dwt_features


class PaperRow:
    """A route that needs no scikit-learn, whose import takes as long as a thousand photos."""

    dtype = np.float64

    def decode_size(self) -> int:
        return WORKING_SIZE

    def feature_names(self) -> list[str]:
        return TEXTURE_NAMES + GLCM_NAMES + GLDM_NAMES + FFT_NAMES + dwt_names()

    def transform_one(self, image: np.ndarray) -> np.ndarray:
        enhanced = preprocess(image)
        grey = overlay(as_grey(enhanced), lab_mask(enhanced))
        return np.concatenate([family(grey) for family in _FAMILIES])
