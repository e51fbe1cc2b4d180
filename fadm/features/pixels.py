"""Raw pixels, for the paper's direct model (DICDM)."""

import hashlib
from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from fadm.datasets.images import WORKING_SIZE
from fadm.engine.extractors import FeatureExtractor
from fadm.imaging.preprocess import as_grey, resize
from fadm.support.errors import check_whole
from fadm.support.kernels import LANES, add_lanes, kernel


class RawPixels(FeatureExtractor):
    """The grey levels, from 0 to 1, row by row: the input of the paper's direct model.

    Parameters
    ----------
    size : int, default=256
        The side of the square that each photo is stretched to, in pixels, up to 512. There are
        size² float32 columns.
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.

    References
    ----------
    .. [1] Prity, F. S. et al. (2025). Neural network-based study for rice leaf disease recognition
       and classification. arXiv:2507.02322.

    Examples
    --------
    51 is a fifth of 255:

    >>> import numpy as np
    >>> import fadm
    >>> fadm.RawPixels(2).transform([np.array([[0, 51], [102, 255]], np.uint8)])
    array([[0. , 0.2, 0.4, 1. ]], dtype=float32)
    """

    dtype = np.float32

    def __init__(self, size: int = WORKING_SIZE, *, n_jobs: int | None = -1) -> None:
        self.size = size
        self.n_jobs = n_jobs

    def check_params(self) -> None:
        check_whole("size", self.size, 1, 512)

    def footprint(self) -> int:
        return 80 * self.size**2  # Its names.

    def phrase(self) -> str:
        return f"the grey levels of {self.size} × {self.size} pixels"

    def feature_names(self) -> list[str]:
        return [f"pixel_{row}_{column}" for row in range(self.size) for column in range(self.size)]

    def transform_one(self, image: np.ndarray) -> np.ndarray:
        return _grey_levels(image, self.size) / np.float32(255)


class ProjectedPixels(FeatureExtractor):
    """What an ELM's hidden neurons receive from `RawPixels`: its product with random ±1 weights.

    The product learns nothing, so it is worked out once a photo and not in every fold, and a
    model file needs only the seed. Follow it with ``ELMClassifier(hidden="precomputed")``.

    Parameters
    ----------
    n_hidden : int, default=880
        The neurons, and so the columns.
    size : int, default=256
        The side of the square that each photo is stretched to, in pixels.
    random_state : int, default=0
        Picks the weights. Nothing is fitted that could hold a draw, so it must be a number.
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.

    Examples
    --------
    One white pixel gives each neuron that pixel's weight:

    >>> import numpy as np
    >>> import fadm
    >>> projection = fadm.ProjectedPixels(3, size=2)
    >>> row = projection.transform([np.array([[255, 0], [0, 0]], np.uint8)])[0]
    >>> row.tolist() == projection.weights()[0].tolist()
    True
    """

    dtype = np.float32

    def __init__(
        self,
        n_hidden: int = 880,
        *,
        size: int = WORKING_SIZE,
        random_state: int = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.n_hidden = n_hidden
        self.size = size
        self.random_state = random_state
        self.n_jobs = n_jobs

    def check_params(self) -> None:
        check_whole("random_state", self.random_state, 0)
        check_whole("n_hidden", self.n_hidden, 1, 2**14)
        check_whole("size", self.size, 1, 512)

    def footprint(self) -> int:
        return self.n_hidden * (80 + self.size**2 // 8)

    def phrase(self) -> str:
        return f"{self.n_hidden} random projections of {self.size} × {self.size} grey pixels"

    def feature_names(self) -> list[str]:
        return [f"pixels_{neuron}" for neuron in range(self.n_hidden)]

    def weights(self) -> np.ndarray:
        """The random weights.

        Returns
        -------
        ndarray of int8, of shape (size², n_hidden)
            Each is 1 or −1.
        """
        bits = _weight_bits(self.size**2, self.n_hidden, self.random_state).T
        return np.unpackbits(bits, axis=1, count=self.size**2).T.astype(np.int8) * 2 - 1

    def transform_one(self, image: np.ndarray) -> np.ndarray:
        return self._project([image])[0]

    def transform_many(self, images: Sequence[np.ndarray]) -> np.ndarray:
        return self._project(images)

    def _project(self, images: Sequence[np.ndarray]) -> np.ndarray:
        weights, rows = _weight_bits(self.size**2, self.n_hidden, self.random_state), []
        for start in range(0, len(images), LANES):
            some = images[start : start + LANES]
            levels = np.zeros((LANES, 8 * len(weights)), np.uint8)
            levels[: len(some), : self.size**2] = [_grey_levels(image, self.size) for image in some]
            added = np.zeros((self.n_hidden, LANES), np.int32)
            spare = np.zeros((256 + self.n_hidden + 1) * LANES, np.uint16)
            aligned = spare[-spare.ctypes.data % 64 // 2 :][: len(spare) - LANES].reshape(-1, LANES)
            _masked_sums(
                cv2.transpose(levels).astype(np.uint16), weights, *np.split(aligned, [256]), added
            )
            totals = cv2.reduce(levels, 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S)
            rows.append(((2 * added.T - totals) / 255)[: len(some)])
        return np.concatenate(rows)


def _grey_levels(image: np.ndarray, size: int) -> np.ndarray:
    return resize(as_grey(image), (size, size)).ravel()


@lru_cache(maxsize=2)
def _weight_bits(n_pixels: int, n_hidden: int, seed: int) -> np.ndarray:
    """A column of bits a neuron. Unlike a library's generator, a hash gives the same forever."""
    words = -(-n_pixels // 64)
    stream = hashlib.shake_128(f"fadm pixels {seed}".encode()).digest(8 * n_hidden * words)
    return cv2.transpose(np.frombuffer(stream, np.uint8).reshape(n_hidden, -1))


@kernel
def _masked_sums(
    levels: np.ndarray,
    weights: np.ndarray,
    subsets: np.ndarray,
    partial: np.ndarray,
    sums: np.ndarray,
) -> None:
    """For each neuron and image, the exact sum of the pixels whose weight bit is set.

    Every subset of eight pixels is summed once, and a byte of weights then picks its own.
    """
    for byte in range(weights.shape[0]):
        for bit in range(8):
            pixel, known = levels[8 * byte + 7 - bit], 1 << bit
            for subset in range(known):
                add_lanes(subsets[np.uint64(subset + known)], subsets[subset], pixel)
        for neuron in range(sums.shape[0]):
            add_lanes(partial[neuron], partial[neuron], subsets[weights[byte, neuron]])
        if byte % 32 == 31 or byte == weights.shape[0] - 1:  # 16 bits hold the sum of 256 pixels.
            totals, latest = sums.reshape(-1), partial.reshape(-1)
            for i in range(totals.shape[0]):
                totals[i] += latest[i]
                latest[i] = 0
