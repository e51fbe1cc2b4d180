"""What all feature extractors share, and how they combine."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

import numpy as np

from fadm.datasets.images import as_image_list
from fadm.features.extraction import extract_routes
from fadm.features.routes import Route
from fadm.imaging.base import ImageTransformer
from fadm.support.parallel import Progress, silent


class FeatureExtractor(ImageTransformer):
    """An image in, a named row out. A subclass defines `transform_one` and `feature_names`."""

    version: ClassVar[int] = 1
    """Names the output, for the cache and model files. A file of another version is refused."""
    dtype: ClassVar[type] = np.float64
    cache: bool = False

    @abstractmethod
    def feature_names(self) -> list[str]:
        """One name a column, each starting with its family and an underscore."""

    def routes(self) -> list[Route]:
        """The chains of stages whose results, side by side, make the row."""
        return [(self,)]

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array(self.feature_names(), object)

    def transform(self, X: Any) -> np.ndarray:
        """One row for each path, array or PIL image."""
        return extract(X, [self], n_jobs=self.n_jobs, cache=self.cache)[0]


class CombinedFeatures(FeatureExtractor):
    """Several extractors side by side. A subclass defines `parts`."""

    @abstractmethod
    def parts(self) -> list[FeatureExtractor]:
        """The extractors, in column order."""

    def routes(self) -> list[Route]:
        return [route for part in self.parts() for route in part.routes()]

    def feature_names(self) -> list[str]:
        return [name for part in self.parts() for name in part.feature_names()]

    def decode_size(self) -> int:
        return max(route[0].decode_size() for route in self.routes())

    def check_params(self) -> None:
        for route in self.routes():
            for stage in route:
                stage.check_params()

    def transform_one(self, image: np.ndarray) -> np.ndarray:
        return extract([image], [self])[0][0]


class JoinedFeatures(CombinedFeatures):
    """The columns of several extractors, from one reading of each image."""

    def __init__(
        self,
        extractors: Sequence[FeatureExtractor],
        *,
        n_jobs: int | None = None,
        cache: bool = False,
    ) -> None:
        self.extractors = extractors
        self.n_jobs = n_jobs
        self.cache = cache

    def parts(self) -> list[FeatureExtractor]:
        return list(self.extractors)


class ImageFeatures(CombinedFeatures):
    """Preprocess, segment and describe each image in one pass, so that no image is kept.

    Parameters
    ----------
    extractor : FeatureExtractor
    preprocess, segment : ImageTransformer, optional
        Applied first, in this order. Extractors that share a stage run it once.
    n_jobs : int, optional
    cache : bool
        Whether to keep the rows of files on disk, by their content.
    """

    def __init__(
        self,
        extractor: FeatureExtractor,
        preprocess: ImageTransformer | None = None,
        segment: ImageTransformer | None = None,
        *,
        n_jobs: int | None = None,
        cache: bool = False,
    ) -> None:
        self.extractor = extractor
        self.preprocess = preprocess
        self.segment = segment
        self.n_jobs = n_jobs
        self.cache = cache

    def parts(self) -> list[FeatureExtractor]:
        return [self.extractor]

    def routes(self) -> list[Route]:
        before = [stage for stage in (self.preprocess, self.segment) if stage is not None]
        return [(*before, *route) for route in super().routes()]


def extract(
    images: Any,
    extractors: Sequence[FeatureExtractor],
    *,
    n_jobs: int | None = None,
    cache: bool = False,
    progress: Progress = silent,
    failures: dict[int, str] | None = None,
    milliseconds: list[float] | None = None,
) -> list[np.ndarray]:
    """One table for each extractor, from one reading of each image.

    An unreadable image raises an `ImageError`. Given a dict as `failures`, its cause is recorded
    there by position instead, and its rows are zero. Given a list as `milliseconds`, each
    extractor's time an image is added to it.
    """
    for extractor in extractors:
        extractor.check_params()
    wanted = [extractor.routes() for extractor in extractors]
    return extract_routes(
        as_image_list(images), wanted, n_jobs, cache, progress, failures, milliseconds
    )
