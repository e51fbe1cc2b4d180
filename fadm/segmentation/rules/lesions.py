"""Lesions whose halo ends in the same way around every spot, however small."""

import cv2
import numpy as np

from fadm.segmentation.lesions import Tissue

EDGE_LEVEL, EDGE_REACH = np.float32(0.19), 0.08
"""A lesion ends at this fraction of the peak within this fraction of the leaf's size."""


class SecondTissue(Tissue):
    vivid_a = -15.0

    def _edge_levels(self, peak: np.ndarray) -> np.ndarray:
        return EDGE_LEVEL * cv2.resize(self._spread(peak, EDGE_REACH), self.leaf.shape[::-1])
