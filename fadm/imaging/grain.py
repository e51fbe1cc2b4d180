"""The paddy paper's preprocessing: crop to one grain, then denoise."""

from collections.abc import Sequence
from numbers import Integral, Real

import cv2
import numpy as np

from fadm.datasets.images import WORKING_SIZE, as_rgb, edge_of
from fadm.engine.transformer import ImageTransformer
from fadm.imaging.preprocess import fit_within, resize
from fadm.support.errors import InputError


def backdrop_colour(rgb: np.ndarray) -> np.ndarray:
    """The median colour of the outermost pixels."""
    return np.median(edge_of(rgb), axis=0)


def grain_outline(rgb: np.ndarray) -> np.ndarray | None:
    """The (x, y) outline of the largest object that differs from the backdrop, if any."""
    small = fit_within(rgb, min(max(rgb.shape[:2]), 2 * WORKING_SIZE))
    difference = cv2.GaussianBlur(small, (5, 5), 0) - backdrop_colour(small)
    distance = (np.linalg.norm(difference, axis=2) / np.sqrt(3)).astype(np.uint8)
    _, mask = cv2.threshold(distance, 0, 1, cv2.THRESH_OTSU)
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    largest = max(outlines, key=cv2.contourArea, default=None)
    if largest is None or cv2.contourArea(largest) == 0:
        return None
    scale = np.divide(rgb.shape[1::-1], small.shape[1::-1])
    return ((largest[:, 0] + 0.5) * scale - 0.5).astype(np.float32)


def crop_grain(rgb: np.ndarray, size: tuple[int, int], margin: float = 0.05) -> np.ndarray:
    """The grain, centred and level in a frame of (width, height), with its shape unchanged."""
    outline = grain_outline(rgb)
    if outline is None:
        return resize(rgb, size)
    moments = cv2.moments(outline)
    angle = np.arctan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"]) / 2
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    level = outline @ turn.T
    low, high = level.min(axis=0), level.max(axis=0)
    scale = np.min(np.divide(size, high - low + 1)) * (1 - 2 * margin)
    # A warp skips pixels as it shrinks, so a large grain is cut at its own size, then averaged.
    frame = np.ceil(np.divide(size, min(scale, 1))).astype(int)
    shift = (frame - 1) / 2 - max(scale, 1) * (low + high) / 2
    matrix = np.column_stack([max(scale, 1) * turn, shift])
    cut = cv2.warpAffine(rgb, matrix, frame.tolist(), borderValue=backdrop_colour(rgb).tolist())
    return resize(cut, size)


class GrainCropper(ImageTransformer):
    """Find one grain on a plain backdrop of any colour, and lay it level in a fixed frame.

    It is the first step of the paddy paper [1]_. A photo with no object is stretched to the frame.

    Parameters
    ----------
    size : (int, int), default=(500, 250)
        The frame's width and height, in pixels.
    margin : float, default=0.05
        The least space on each side of the grain, as a share of the frame, up to 0.4.
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.

    References
    ----------
    .. [1] Aththas, M. R. M. et al. Classification of Sri Lankan paddy varieties using deep learning
       techniques. 4th International Conference on Science and Technology, ISBN 978-955-627-028-0.

    Examples
    --------
    An upright grain comes out level:

    >>> import numpy as np
    >>> import fadm
    >>> photo = np.zeros((100, 100, 3), np.uint8)
    >>> photo[20:80, 45:55] = 255
    >>> grain = fadm.GrainCropper((40, 20)).transform([photo])[0, :, :, 0] > 127
    >>> bool(grain.any(axis=0).sum() > 4 * grain.any(axis=1).sum())
    True
    """

    resizes = True

    def __init__(
        self, size: Sequence[int] = (500, 250), margin: float = 0.05, *, n_jobs: int | None = -1
    ) -> None:
        self.size = size
        self.margin = margin
        self.n_jobs = n_jobs

    def check_params(self) -> None:
        check_size(self.size)
        if not 0 <= self.margin <= 0.4:
            raise InputError(f"margin must be from 0 to 0.4, not {self.margin!r}.")

    def decode_size(self) -> int:
        return 4 * max(self.size)  # A grain may fill little of its photo.

    def transform_one(self, image: np.ndarray) -> np.ndarray:
        return crop_grain(as_rgb(image), (self.size[0], self.size[1]), self.margin)


class BilateralDenoiser(ImageTransformer):
    """Average each pixel with neighbours of a similar colour, which keeps edges sharp.

    Parameters
    ----------
    sigma_colour : float, default=25.0
        In grey levels. Larger differences count as edges.
    sigma_space : float, default=2.0
        The reach of the average, in pixels.
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.

    References
    ----------
    .. [1] Tomasi, C. and Manduchi, R. (1998). Bilateral filtering for gray and color images. IEEE
       International Conference on Computer Vision, 839–846.

    Examples
    --------
    The ripple goes, and the edge stays:

    >>> import numpy as np
    >>> import fadm
    >>> grey = np.array([[50, 52, 50, 200, 202, 200]] * 6, np.uint8)
    >>> fadm.BilateralDenoiser().transform([grey])[0, 3, :, 0].tolist()
    [51, 51, 51, 201, 201, 201]
    """

    moves_pixels = False

    def __init__(
        self, sigma_colour: float = 25.0, sigma_space: float = 2.0, *, n_jobs: int | None = -1
    ) -> None:
        self.sigma_colour = sigma_colour
        self.sigma_space = sigma_space
        self.n_jobs = n_jobs

    def check_params(self) -> None:
        _check_range("sigma_colour", self.sigma_colour, 765)
        _check_range("sigma_space", self.sigma_space, 50)

    def transform_one(self, image: np.ndarray) -> np.ndarray:
        return cv2.bilateralFilter(as_rgb(image), -1, self.sigma_colour, self.sigma_space)


class NonLocalMeansDenoiser(ImageTransformer):
    """Average each pixel with those nearby that have a similar patch around them.

    Parameters
    ----------
    strength : float, default=3.0
        About the noise's standard deviation, in grey levels. More removes detail too.
    patch : int, default=7
        The side of a patch, in pixels. It must be odd.
    window : int, default=11
        The side of the square that is searched, in pixels. It must be odd.
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.

    References
    ----------
    .. [1] Buades, A., Coll, B. and Morel, J.-M. (2005). A non-local algorithm for image denoising.
       IEEE Conference on Computer Vision and Pattern Recognition 2, 60–65.

    Examples
    --------
    >>> import numpy as np
    >>> import fadm
    >>> noisy = np.random.default_rng(0).normal(128, 2, (32, 32, 3)).astype(np.uint8)
    >>> bool(fadm.NonLocalMeansDenoiser().transform([noisy]).std() < noisy.std() / 2)
    True
    """

    moves_pixels = False

    def __init__(
        self, strength: float = 3.0, patch: int = 7, window: int = 11, *, n_jobs: int | None = -1
    ) -> None:
        self.strength = strength
        self.patch = patch
        self.window = window
        self.n_jobs = n_jobs

    def check_params(self) -> None:
        _check_range("strength", self.strength, 255)
        for name, side in [("patch", self.patch), ("window", self.window)]:
            if side not in range(1, 100, 2):
                raise InputError(f"{name} must be an odd number from 1 to 99, not {side!r}.")

    def transform_one(self, image: np.ndarray) -> np.ndarray:
        sides = int(self.patch), int(self.window)
        return cv2.fastNlMeansDenoising(as_rgb(image), None, self.strength, *sides)


def check_size(size: Sequence[int], least: int = 1) -> None:
    """Raise an `InputError` unless `size` is a usable (width, height)."""
    if np.shape(size) != (2,) or not all(
        isinstance(side, Integral) and least <= int(side) <= 4096 for side in size
    ):
        raise InputError(f"size is (width, height), each from {least} to 4096, not {size!r}.")


def _check_range(name: str, value: object, top: float) -> None:
    if not (isinstance(value, Real) and 0 < float(value) <= top):
        raise InputError(f"{name} must be above 0 and at most {top}, not {value!r}.")
