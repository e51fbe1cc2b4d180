"""Resizing and contrast, as plain functions."""

import cv2
import numpy as np

from fadm.datasets.images import WORKING_SIZE, as_rgb
from fadm.imaging.lab import to_lab
from fadm.support.errors import InputError


def resize(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Stretch to (width, height), averaging over areas unless the image only grows."""
    shrinks = image.shape[1] > size[0] or image.shape[0] > size[1]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


def fit_within(image: np.ndarray, size: int) -> np.ndarray:
    """Resize so that the longer side is `size`."""
    height, width = (max(1, round(side * size / max(image.shape[:2]))) for side in image.shape[:2])
    return resize(image, (width, height))


def within_area(image: np.ndarray, area: int) -> np.ndarray:
    """Shrunk to about this many pixels, if it has more."""
    if (scale := (area / (image.shape[0] * image.shape[1])) ** 0.5) >= 1:
        return image
    size = [max(round(side * scale), 1) for side in image.shape[1::-1]]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def resize_to_area(image: np.ndarray, area: int) -> np.ndarray:
    """Shrunk or enlarged to about this many pixels, in the same proportions."""
    scale = (area / (image.shape[0] * image.shape[1])) ** 0.5
    height, width = (min(max(round(side * scale), 1), area) for side in image.shape[:2])
    return image if (height, width) == image.shape[:2] else resize(image, (width, height))


def enhance(
    rgb: np.ndarray,
    normalize: bool = True,
    equalize: bool = True,
    clip_limit: float = 2.0,
    tiles: int = 8,
) -> np.ndarray:
    """Min-max over all channels at once, then adaptive equalisation (CLAHE) of L*."""
    if normalize:
        rows = rgb.reshape(len(rgb), -1)
        rgb = cv2.normalize(rows, None, 0, 255, cv2.NORM_MINMAX).reshape(rgb.shape)
    if equalize:
        lab = to_lab(rgb)
        lightness = cv2.createCLAHE(clip_limit, (tiles, tiles)).apply(cv2.extractChannel(lab, 0))
        rgb = cv2.cvtColor(cv2.insertChannel(lightness, lab, 0), cv2.COLOR_LAB2RGB)
    return rgb


def preprocess(
    image: np.ndarray,
    size: int = WORKING_SIZE,
    keep_aspect: bool = False,
    normalize: bool = True,
    equalize: bool = True,
    clip_limit: float = 2.0,
    tiles: int = 8,
) -> np.ndarray:
    """An enhanced RGB square.

    With `keep_aspect` the image is centred on black, after enhancement, so that the padding has
    no effect on the contrast.
    """
    check_image(image)
    image = fit_within(image, size) if keep_aspect else resize(image, (size, size))
    rgb = enhance(as_rgb(image), normalize, equalize, clip_limit, tiles)
    if not keep_aspect:
        return rgb
    margins = [((size - side) // 2, (size - side + 1) // 2) for side in rgb.shape[:2]]
    return np.pad(rgb, [*margins, (0, 0)])


def check_image(image: np.ndarray) -> None:
    """Kernels count grey levels in tables of 256, with no check of bounds. So only bytes pass."""
    if not isinstance(image, np.ndarray) or image.dtype != np.uint8:
        kind = image.dtype if isinstance(image, np.ndarray) else type(image).__name__
        raise InputError(
            f"One image must be an array of uint8, not {kind}. `transform` converts other kinds."
        )
    if image.ndim < 2 or image.shape[2:] not in ((), (3,)) or not image.size:
        raise InputError(
            f"An image's shape must be (height, width, 3) or (height, width), not {image.shape}."
        )


def as_grey(image: np.ndarray) -> np.ndarray:
    check_image(image)
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
