"""Images at a network's input size, held as bytes."""

import tempfile
from collections.abc import Sequence

import numpy as np

from fadm.datasets.images import WORKING_SIZE, as_rgb
from fadm.engine.extractors import FeatureExtractor
from fadm.imaging.preprocess import resize
from fadm.support.drafts import check_writable
from fadm.support.files import cache_folder

MEMORY_BYTES = 2**29
BLOCK = 256


class InputPixels(FeatureExtractor):
    """The RGB bytes of each image, stretched to `size`."""

    dtype = np.uint8

    def __init__(self, size: Sequence[int]) -> None:
        self.size = size

    def decode_size(self) -> int:
        return max(WORKING_SIZE, *self.size)

    def feature_names(self) -> list[str]:
        return ["input_byte"] * (3 * self.size[0] * self.size[1])

    def transform_one(self, image: np.ndarray) -> np.ndarray:
        return as_rgb(resize(image, (self.size[0], self.size[1]))).ravel()


def allocate(shape: tuple[int, ...]) -> np.ndarray:
    """An array of bytes, which is a temporary file if it is large."""
    if np.prod(shape) <= MEMORY_BYTES:
        return np.empty(shape, np.uint8)
    check_writable(cache_folder())
    cache_folder().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=cache_folder()) as file:  # /tmp is often in memory.
        return np.memmap(file, np.uint8, "w+", shape=shape)
