"""A photo's overall look, by which an unfamiliar one is known."""

import cv2
import numpy as np

from fadm.datasets.images import as_rgb
from fadm.engine.extractors import FeatureExtractor
from fadm.imaging.lab import to_lab
from fadm.imaging.preprocess import check_image, resize

SIDE = 64
LAB_BINS, LAB_RANGES = [4, 6, 6], [0, 256, 88, 184, 104, 200]
"""In OpenCV's bytes. Grey, at 128, is in the middle of a bin, so that noise does not move it."""
EDGE_BINS = 8
_BYTES = np.arange(256)
_OCTAVES = np.log2(np.maximum(_BYTES, 1)).astype(np.uint8)
_INSIDE = _BYTES[:, None, None].clip(LAB_RANGES[::2], np.subtract(LAB_RANGES[1::2], 1)).astype("u1")


class GistFeatures(FeatureExtractor):
    """A photo's overall look, by which an unfamiliar one is known: 152 float32 columns.

    They are the square roots of the fractions in two histograms, of 144 Lab colours and of 8
    strengths of edge, at 64 × 64 pixels. Every model uses the same, as the paper's features and a
    network's logits both discard most of what makes a photo foreign.

    Parameters
    ----------
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.

    Examples
    --------
    A black photo has one colour, and one strength of edge:

    >>> import numpy as np
    >>> import fadm
    >>> row = fadm.GistFeatures().transform([np.zeros((8, 8, 3), np.uint8)])[0]
    >>> row[row > 0].tolist()
    [1.0, 1.0]
    """

    dtype = np.float32
    needs_backdrop = True

    def __init__(self, *, n_jobs: int | None = -1) -> None:
        self.n_jobs = n_jobs

    def phrase(self) -> str:
        return "histograms of the photo's colours and edge strengths"

    def feature_names(self) -> list[str]:
        return [f"gist_{column}" for column in range(np.prod(LAB_BINS) + EDGE_BINS)]

    def transform_one(self, image: np.ndarray) -> np.ndarray:
        check_image(image)
        lab = to_lab(as_rgb(resize(image, (SIDE, SIDE))))
        edges = cv2.morphologyEx(lab[..., 0], cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        octaves = cv2.LUT(edges, _OCTAVES)
        inside = cv2.LUT(lab, _INSIDE)
        colours = cv2.calcHist([inside], [0, 1, 2], None, LAB_BINS, LAB_RANGES)
        counts = np.r_[colours.ravel(), np.bincount(octaves.ravel(), minlength=EDGE_BINS)]
        return np.sqrt(counts / SIDE**2)
