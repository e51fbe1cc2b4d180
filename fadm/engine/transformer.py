"""Stages as scikit-learn transformers of images."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Self

import cv2
import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from fadm.engine.photo import OpenPhoto, Photo, Photos, as_photos
from fadm.engine.run import Plan, run
from fadm.engine.stage import Chain, Stage
from fadm.support.errors import check_whole
from fadm.support.parallel import Work


class ImageTransformer(TransformerMixin, Stage, ABC):
    """The base of stages that turn each image into another. Subclass it for your own.

    A subclass defines `transform_one`. Unless it also defines `fit`, `transform` or
    ``fit_transform``, it cannot leak, and `compare` runs it once a photo, outside the folds. Set
    the class attribute ``version`` to have what follows it cached, and raise that when code outside
    the class changes its output. It works on one thread unless it has a parameter ``n_jobs``.

    See Also
    --------
    FeatureExtractor : For a stage that gives a row of numbers.

    Examples
    --------
    >>> import numpy as np
    >>> import fadm
    >>> class Negative(fadm.ImageTransformer):
    ...     def transform_one(self, image):
    ...         return 255 - image
    >>> Negative().transform([np.array([[0, 55]], np.uint8)])
    array([[[255, 200]]], dtype=uint8)
    """

    n_jobs: int | None = None

    @abstractmethod
    def transform_one(self, image: np.ndarray) -> np.ndarray:
        """Transform one image that has been read.

        Parameters
        ----------
        image : ndarray of uint8, of shape (height, width, 3) or (height, width)
            In RGB, or in grey.

        Returns
        -------
        ndarray
            An image of that kind or, from an extractor, a row of shape (n_features,).
        """

    def learns_nothing(self) -> bool:
        """Whether it is known to do no more than `transform_one`."""
        return not self.overrides("fit", "transform", "fit_transform")

    def chains(self) -> list[Chain]:
        """The chains of stages whose results, side by side, are the output."""
        if not vars(self).get("on_masks_"):
            return self._chains()
        return [
            chain if any(stage.needs_backdrop for stage in chain) else (UserMask(), *chain)
            for chain in self._chains()
        ]

    def output_identity(self) -> str:
        """Equal for transformers that run the same stages, however those are wrapped."""
        return repr([[stage.identity() for stage in chain] for chain in self.chains()])

    def _chains(self) -> list[Chain]:
        return [(self,)]

    def fit(self, X: Photos, y: ArrayLike | None = None) -> Self:
        """Check the settings, and note whether the photos come blacked out by masks.

        Parameters
        ----------
        X : sequence of paths, arrays or PIL images, or Dataset
            The photos, in RGB or grey, of any sizes.
        y : array-like, optional
            Ignored.

        Returns
        -------
        self
            Fitted.
        """
        self.check_params()
        self.__dict__.pop("on_masks_", None)
        if isinstance(X, list | tuple | np.ndarray) and len(X) and all(map(_is_blacked_out, X)):
            self.on_masks_ = True
        return self

    def transform(self, X: Photos) -> np.ndarray | list[np.ndarray]:
        """Read and transform photos.

        Parameters
        ----------
        X : sequence of paths, arrays or PIL images, or Dataset
            The photos, in RGB or grey, of any sizes.

        Returns
        -------
        ndarray of shape (n_photos, height, width[, 3]), or list of ndarray
            The images, as uint8. They are stacked if all have one shape.
        """
        self.check_params()
        plans = [Plan(chain) for chain in self.chains()]
        done = [result.outputs[0] for result in run(as_photos(X), plans, Work(self.n_jobs))]
        alike = len({(image.shape, image.dtype) for image in done}) == 1
        return np.stack(done) if alike else [image.copy() for image in done]

    def __sklearn_tags__(self) -> Tags:
        return _taking_photos(super().__sklearn_tags__())


def _taking_photos(tags: Tags) -> Tags:
    tags.requires_fit = False
    tags.input_tags.two_d_array = False
    tags.input_tags.three_d_array = tags.input_tags.string = True
    return tags


def _is_blacked_out(image: object) -> bool:
    return isinstance(image, Photo) and any(stage.mask_columns() for stage in image.stages)


class ImageReader(ImageTransformer):
    """Read photos for stages that work at `size` pixels a side, and change nothing.

    A step of a plain ``Pipeline`` cannot know what later steps need. Put this first where one of
    them needs more than 256 pixels from a large JPEG.

    Parameters
    ----------
    size : int, default=256
        In pixels. A JPEG is decoded at no less than twice this on each side.
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.

    Examples
    --------
    >>> import numpy as np
    >>> import fadm
    >>> fadm.ImageReader(1024).transform([np.zeros((30, 40, 3), np.uint8)]).shape
    (1, 30, 40, 3)
    """

    resizes = True
    moves_pixels = False

    def __init__(self, size: int = 256, *, n_jobs: int | None = -1) -> None:
        self.size = size
        self.n_jobs = n_jobs

    def check_params(self) -> None:
        check_whole("size", self.size, 1, 2**16)

    def decode_size(self) -> int:
        return self.size

    def transform_one(self, image: np.ndarray) -> np.ndarray:
        return image


class PhotoPaths(TransformerMixin, BaseEstimator):
    """Declare that a model takes the photos' paths, and hand those on unchanged.

    `compare` and `train` give a model photos only if one of its steps declares that it takes them,
    as every image stage does. Any other model gets the paper's 252 features. So put this before
    steps of your own that open the files themselves.

    See Also
    --------
    ImageReader : Hands on the pixels.

    Examples
    --------
    >>> import os
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.preprocessing import FunctionTransformer
    >>> import fadm
    >>> sizes = FunctionTransformer(lambda paths: [[os.path.getsize(path)] for path in paths])
    >>> model = make_pipeline(fadm.PhotoPaths(), sizes, fadm.KNNClassifier(1))
    >>> leaves = fadm.write_leaves("leaves", per_class=3)
    >>> fadm.compare(leaves, {"file size": model}).results["n_features"].tolist()
    [1]
    """

    def fit(self, X: Photos, y: ArrayLike | None = None) -> Self:
        """Learn nothing.

        Parameters
        ----------
        X : sequence of paths
            Ignored.
        y : array-like, optional
            Ignored.

        Returns
        -------
        self
            Unchanged.
        """
        return self

    def transform(self, X: Photos) -> Photos:
        """Hand the paths on.

        Parameters
        ----------
        X : sequence of paths
            An augmented copy has no file. ``numpy.asarray`` gives its pixels.

        Returns
        -------
        sequence of paths
            The same.
        """
        return X

    def __sklearn_tags__(self) -> Tags:
        return _taking_photos(super().__sklearn_tags__())


class UserMask(Stage):
    """Black out what lies outside any of the user's masks in these columns."""

    moves_pixels = False

    def __init__(self, columns: Sequence[str] = ("mask",)) -> None:
        self.columns = columns

    def mask_columns(self) -> tuple[str, ...]:
        return tuple(self.columns)

    def decode_size(self) -> int:
        return 1

    def apply(self, image: np.ndarray, photo: OpenPhoto) -> np.ndarray:
        kept = np.logical_and.reduce([photo.mask(column, image.shape) for column in self.columns])
        return cv2.copyTo(image, kept.view(np.uint8))
