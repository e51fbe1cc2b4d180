"""Worse versions of a photo, as another camera or a careless user would take it."""

import zlib
from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np

from fadm.datasets.images import WORKING_SIZE
from fadm.engine.stage import Stage
from fadm.imaging.augment import Turn
from fadm.imaging.preprocess import fit_within


def _blurred(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), sigma * min(image.shape[:2]) / WORKING_SIZE)


def _noisy(image: np.ndarray, sigma: float) -> np.ndarray:
    """The photo seeds its own noise, so a result does not depend on the photos beside it."""
    random = np.random.default_rng(zlib.crc32(image.tobytes()))
    noise = random.standard_normal(image.shape, np.float32)
    return cv2.addWeighted(image, 1, noise, sigma, 0, dtype=cv2.CV_8U).reshape(image.shape)


def _darker(image: np.ndarray, brightness: float) -> np.ndarray:
    return cv2.convertScaleAbs(image, alpha=brightness)


def _compressed(image: np.ndarray, quality: float) -> np.ndarray:
    bgr = image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    data = cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, int(quality)])[1]
    read = cv2.imdecode(data, cv2.IMREAD_UNCHANGED)
    return read if read.ndim == 2 else cv2.cvtColor(read, cv2.COLOR_BGR2RGB)


def _smaller(image: np.ndarray, scale: float) -> np.ndarray:
    """A share of the size that the models work at, since they shrink a large photo anyway."""
    return _within(image, round(scale * min(WORKING_SIZE, *image.shape[:2])) or 1)


def _within(image: np.ndarray, shorter_side: int) -> np.ndarray:
    if (shortest := min(image.shape[:2])) <= shorter_side:
        return image
    return fit_within(image, shorter_side * max(image.shape[:2]) // shortest)


class Degradation(NamedTuple):
    """How it is made, what its amount measures, and the amounts from mild to strong."""

    function: Callable[[np.ndarray, float], np.ndarray] | None
    unit: str
    amounts: tuple[float, float, float]


DEGRADATIONS = {
    "blur": Degradation(_blurred, "standard deviation in 1/256 of the shorter side", (0.5, 1, 2)),
    "noise": Degradation(_noisy, "standard deviation in levels of 255", (4, 10, 20)),
    "darker": Degradation(_darker, "brightness that is left", (0.8, 0.6, 0.4)),
    "compressed": Degradation(_compressed, "JPEG quality", (50, 25, 10)),
    "smaller": Degradation(_smaller, "size that is left", (0.75, 0.5, 0.25)),
    "turned": Degradation(None, "degrees", (10, 45, 90)),
}


class Degrade(Stage):
    """One of `DEGRADATIONS` that leaves each thing in its place."""

    moves_pixels = False

    def __init__(self, change: str, amount: float) -> None:
        self.change = change
        self.amount = amount

    def transform_one(self, image: np.ndarray) -> np.ndarray:
        function = DEGRADATIONS[self.change].function
        assert function is not None
        # Noise and JPEG blocks on a large photo's own pixels would vanish when it is shrunk.
        return function(_within(image, 2 * WORKING_SIZE), self.amount)


def degrading_stage(change: str, amount: float) -> Stage:
    return Degrade(change, amount) if DEGRADATIONS[change].function else Turn(False, amount, 1.0)
