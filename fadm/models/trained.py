"""A fitted pipeline, with what is needed to trust its answers."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from fadm.features.base import FeatureExtractor
from fadm.models.novelty import NoveltyDetector


@dataclass(frozen=True, eq=False)
class TrainedModel:
    """What `train` returns. It cannot be refitted, so its figures always describe it.

    Attributes
    ----------
    pipeline : Pipeline
        From paths or images to labels.
    novelty : NoveltyDetector or None
    info : dict
        `model`, the training `images` of each class, `validation` scores, `per_class` scores,
        the validation's `settings`, and `notes`.
    """

    pipeline: Pipeline
    novelty: NoveltyDetector | None = None
    info: dict[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        return f"TrainedModel({self.info.get('model', 'custom')}, {len(self.classes_)} classes)"

    @property
    def classes_(self) -> np.ndarray:
        return self.pipeline.classes_

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class of each path or image."""
        return self.pipeline.predict(X)

    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each of `classes_`."""
        return self.pipeline.predict_proba(X)

    def score(self, X: Any, y: Any) -> float:
        """The accuracy."""
        return self.pipeline.score(X, y)


def split_features(pipeline: Pipeline) -> tuple[FeatureExtractor | None, Pipeline]:
    """The extractor that a pipeline starts with, if it does, and the steps after it."""
    first = pipeline[0]
    return (first, pipeline[1:]) if isinstance(first, FeatureExtractor) else (None, pipeline)
