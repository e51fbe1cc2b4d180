"""What all transformers of images share."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from fadm.datasets.images import WORKING_SIZE, ImageLike, as_image_list, naming_errors, read_image
from fadm.support.parallel import chunks, run_tasks


class ImageTransformer(TransformerMixin, BaseEstimator, ABC):
    """A stage that treats each image alone and learns nothing.

    A subclass defines `transform_one`. As such a stage cannot leak, `compare` runs it once an
    image, outside the folds.
    """

    n_jobs: int | None = None

    @abstractmethod
    def transform_one(self, image: np.ndarray) -> np.ndarray:
        """Transform one uint8 image, (height, width, 3) in RGB or (height, width) in grey."""

    def decode_size(self) -> int:
        """The longest side that this stage works at. A JPEG is read at twice that, or more."""
        return WORKING_SIZE

    def check_params(self) -> None:
        """Raise an `InputError` for a setting that cannot work."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the settings. There is nothing to learn."""
        self.check_params()
        return self

    def transform(self, X: Any) -> Any:
        """Transform paths, arrays or PIL images. The results are stacked if of one shape."""
        self.check_params()
        tasks = chunks(as_image_list(X))
        done = [
            one for many in run_tasks(self._transform_chunk, tasks, self.n_jobs) for one in many
        ]
        return np.stack(done) if len({image.shape for image in done}) == 1 else done

    def _transform_chunk(self, images: Sequence[ImageLike], start: int) -> list[np.ndarray]:
        results = []
        for position, image in enumerate(images, start):
            with naming_errors(image, position):
                results.append(self.transform_one(read_image(image, self.decode_size())))
        return results

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = tags.input_tags.string = True
        return tags
