"""Seeded flips, rotations and scalings, described now and drawn when they are read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from fadm.datasets.images import WORKING_SIZE, ImageLike, read_image
from fadm.imaging.preprocess import fit_within
from fadm.support.errors import InputError


@dataclass(frozen=True, eq=False)
class AugmentedImage:
    """A copy of `source`, mirrored or not, turned anticlockwise by `angle` degrees, and scaled.

    Every transformer takes it as an image, and `numpy.asarray` gives its pixels.
    """

    source: ImageLike
    flip: bool
    angle: float
    scale: float

    def recipe(self) -> bytes:
        return f"augment1({self.flip},{self.angle},{self.scale})".encode()

    def apply(self, image: np.ndarray) -> np.ndarray:
        if min(image.shape[:2]) > 2 * WORKING_SIZE:
            image = fit_within(image, 2 * WORKING_SIZE * max(image.shape) // min(image.shape[:2]))
        height, width = image.shape[:2]
        turn = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), self.angle, self.scale)
        # Black corners would mark a copy, and with it the classes that needed more copies.
        image = cv2.flip(image, 1) if self.flip else image
        return cv2.warpAffine(image, turn, (width, height), borderMode=cv2.BORDER_REFLECT)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self.apply(read_image(self.source)), dtype)


def augment(
    images: Sequence[ImageLike] | np.ndarray,
    labels: Sequence[Any] | np.ndarray,
    per_class: int,
    *,
    max_angle: float = 30.0,
    scales: tuple[float, float] = (0.9, 1.25),
    random_state: int = 0,
) -> tuple[list[AugmentedImage], np.ndarray]:
    """The copies that bring each class up to `per_class` images, and their sources' positions.

    The images of a class are copied equally often, to within one.
    """
    if len(images) != len(labels):
        raise InputError(f"There are {len(images)} images but {len(labels)} labels.")
    random = np.random.default_rng(random_state)
    members = [np.flatnonzero(np.asarray(labels) == label) for label in np.unique(labels)]
    sources = np.concatenate(
        [np.resize(random.permutation(rows), max(0, per_class - len(rows))) for rows in members]
    )
    images = list(images)
    draws = random.uniform((0, -max_angle, scales[0]), (1, max_angle, scales[1]), (len(sources), 3))
    copies = [
        AugmentedImage(images[source], coin < 0.5, angle, scale)
        for source, (coin, angle, scale) in zip(sources, draws.tolist(), strict=True)
    ]
    return copies, sources
