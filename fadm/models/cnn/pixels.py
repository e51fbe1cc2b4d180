"""Images at a network's input size, held as bytes."""

import tempfile
from collections.abc import Iterator, Sequence

import numpy as np

from fadm.datasets.images import WORKING_SIZE, ImageLike, as_rgb, naming_errors
from fadm.features.base import FeatureExtractor, extract
from fadm.features.routes import Route
from fadm.imaging.base import ImageTransformer
from fadm.imaging.preprocess import resize
from fadm.support.errors import InputError
from fadm.support.files import cache_folder
from fadm.support.parallel import Progress

MEMORY_BYTES = 2**29
BLOCK = 256


class InputPixels(FeatureExtractor):
    """The RGB bytes of each image, after the stages `before` and stretched to `size`."""

    dtype = np.uint8

    def __init__(self, size: Sequence[int], before: Sequence[ImageTransformer] = ()) -> None:
        self.size = size
        self.before = before

    def routes(self) -> list[Route]:
        return [(*self.before, InputPixels(self.size))]

    def decode_size(self) -> int:
        return max(WORKING_SIZE, *self.size)

    def feature_names(self) -> list[str]:
        return ["input_byte"] * (3 * self.size[0] * self.size[1])

    def transform_one(self, image: np.ndarray) -> np.ndarray:
        return as_rgb(resize(image, (self.size[0], self.size[1]))).ravel()

    def blocks(self, images: Sequence[ImageLike], n_jobs: int | None) -> Iterator[np.ndarray]:
        """A few images at a time, as (image, row, column, channel)."""
        for start in range(0, len(images), BLOCK):
            failed: dict[int, str] = {}
            (rows,) = extract(images[start : start + BLOCK], [self], n_jobs=n_jobs, failures=failed)
            for position, cause in failed.items():  # Named by its place among all the images.
                with naming_errors(images[start + position], start + position):
                    raise InputError(cause)
            yield rows.reshape(-1, self.size[1], self.size[0], 3)

    def hold(
        self, images: Sequence[ImageLike], n_jobs: int | None, progress: Progress
    ) -> np.ndarray:
        """All the images in one array, which is a temporary file if it is large."""
        held, done = _allocate((len(images), self.size[1], self.size[0], 3)), 0
        for block in self.blocks(images, n_jobs):
            held[done : done + len(block)] = block
            done += len(block)
            progress("Reading images", done, len(images))
        return held


def _allocate(shape: tuple[int, ...]) -> np.ndarray:
    if np.prod(shape) <= MEMORY_BYTES:
        return np.empty(shape, np.uint8)
    cache_folder().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=cache_folder()) as file:  # /tmp is often in memory.
        return np.memmap(file, np.uint8, "w+", shape=shape)
