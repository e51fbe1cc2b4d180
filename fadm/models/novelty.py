"""Telling when a photo is unlike all that a model was trained on."""

from typing import Any, Self

import cv2
import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

from fadm.datasets.images import as_rgb
from fadm.features.base import FeatureExtractor
from fadm.imaging.preprocess import resize
from fadm.models.base import FLOATS, fitted_input, in_chunks
from fadm.support.errors import check_whole

SIDE = 64
LAB_BINS, LAB_RANGES = [4, 6, 6], [0, 256, 88, 184, 104, 200]
"""In OpenCV's bytes. Grey, at 128, is in the middle of a bin, so that noise does not move it."""
EDGE_BINS = 8
MARGIN = 1.05
"""A small set's largest distances are a noisy guide to those of new photos."""


class GistFeatures(FeatureExtractor):
    """A photo's overall look: the square roots of histograms of colour and of edge strength.

    It is the same for every model, as the paper's features and a network's logits both discard
    most of what makes a photo foreign.
    """

    dtype = np.float32

    def feature_names(self) -> list[str]:
        return [f"gist_{column}" for column in range(np.prod(LAB_BINS) + EDGE_BINS)]

    def transform_one(self, image: np.ndarray) -> np.ndarray:
        lab = cv2.cvtColor(as_rgb(resize(image, (SIDE, SIDE))), cv2.COLOR_RGB2LAB)
        edges = cv2.morphologyEx(lab[..., 0], cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        octaves = np.log2(np.maximum(edges, 1)).astype(int)
        inside = np.clip(lab, LAB_RANGES[::2], np.subtract(LAB_RANGES[1::2], 1)).astype(np.uint8)
        colours = cv2.calcHist([inside], [0, 1, 2], None, LAB_BINS, LAB_RANGES)
        counts = np.r_[colours.ravel(), np.bincount(octaves.ravel(), minlength=EDGE_BINS)]
        return np.sqrt(counts / SIDE**2)


class NoveltyDetector(BaseEstimator):
    """Measure each row's distance to the nearest training row, against what is usual.

    Parameters
    ----------
    false_alarms : float
        The limit is set so that about this share of training rows exceeds it, each measured
        against the rows of other groups only.
    max_references : int
        The training rows kept. A larger set is thinned evenly.
    """

    __metadata_request__fit = {"groups": True}  # noqa: RUF012

    def __init__(self, false_alarms: float = 0.03, max_references: int = 2000) -> None:
        self.false_alarms = false_alarms
        self.max_references = max_references

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        check_whole("max_references", self.max_references, 1)
        X = validate_data(self, X, dtype=FLOATS, ensure_min_samples=2)
        kept = np.linspace(0, len(X) - 1, min(len(X), self.max_references)).astype(int)
        self.references_ = X[kept].astype(np.float16)
        shared = groups is not None and len(set(np.asarray(groups)[kept])) > 1
        codes = np.unique(groups, return_inverse=True)[1] if shared else np.arange(len(X))

        def nearest_stranger(rows: np.ndarray) -> np.ndarray:
            mates = codes[rows, None] == codes[kept]
            return np.where(mates, np.inf, self._distances(X[rows])).min(axis=1)

        usual = in_chunks(nearest_stranger, np.arange(len(X)))
        limit = np.quantile(usual, 1 - self.false_alarms, method="higher")
        self.limit_ = max(MARGIN * float(limit), 1e-2)
        return self

    def novelty(self, X: Any) -> np.ndarray:
        """The distance as a multiple of the limit: above 1, the row is unfamiliar."""
        X = fitted_input(self, X)
        return in_chunks(lambda rows: self._distances(rows).min(axis=1), X) / self.limit_

    def _distances(self, X: np.ndarray) -> np.ndarray:
        X, references = X.astype(float), self.references_.astype(float)
        squares = (X**2).sum(axis=1)[:, None] + (references**2).sum(axis=1) - 2 * X @ references.T
        return np.sqrt(np.maximum(squares, 0))
