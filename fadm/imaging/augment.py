"""Seeded flips, rotations and scalings, described now and drawn when they are read."""

from collections.abc import Sequence

import cv2
import numpy as np

from fadm.datasets.images import WORKING_SIZE
from fadm.engine.photo import Photo, Photos, as_photos
from fadm.engine.stage import Stage
from fadm.imaging.preprocess import fit_within
from fadm.support.errors import InputError
from fadm.support.seeds import RandomState, as_seed


class Turn(Stage):
    """Mirror or not, turn anticlockwise by `angle` degrees, and scale."""

    def __init__(self, flip: bool, angle: float, scale: float) -> None:
        self.flip = flip
        self.angle = angle
        self.scale = scale

    def transform_one(self, image: np.ndarray) -> np.ndarray:
        if min(image.shape[:2]) > 2 * WORKING_SIZE:
            image = fit_within(image, 2 * WORKING_SIZE * max(image.shape) // min(image.shape[:2]))
        height, width = image.shape[:2]
        turn = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), self.angle, self.scale)
        # Black corners would mark a copy, and with it the classes that needed more copies.
        image = cv2.flip(image, 1) if self.flip else image
        return cv2.warpAffine(image, turn, (width, height), borderMode=cv2.BORDER_REFLECT)


def augment(
    images: Photos,
    labels: Sequence[object] | np.ndarray,
    per_class: int,
    *,
    max_angle: float = 30.0,
    scales: tuple[float, float] = (0.9, 1.25),
    random_state: RandomState = 0,
) -> tuple[list[Photo], np.ndarray]:
    """Make flipped, turned and scaled copies, to bring each class up to a size.

    The images of a class are copied equally often, to within one. Train on a copy only where its
    source is trained on: ``compare(augment=N)`` sees to that.

    Parameters
    ----------
    images : sequence of paths, arrays or PIL images
        The photos.
    labels : array-like of shape (n_photos,)
        Their classes.
    per_class : int
        The size to reach, with the photos themselves. A larger class gets no copies.
    max_angle : float, default=30.0
        The largest turn either way, in degrees. The corners are filled by reflection.
    scales : (float, float), default=(0.9, 1.25)
        The least and the greatest enlargement.
    random_state : int, RandomState or None, default=0
        Draws the sources, flips, angles and scales.

    Returns
    -------
    copies : list
        Each is drawn only when it is read. Every transformer takes one as an image, and
        ``numpy.asarray`` gives its pixels.
    sources : ndarray of int, of shape (n_copies,)
        The position in `images` of each copy's source.

    Examples
    --------
    >>> import numpy as np
    >>> import fadm
    >>> images = np.zeros((4, 8, 8, 3), np.uint8)
    >>> copies, sources = fadm.augment(images, ["a", "a", "a", "b"], per_class=3)
    >>> sources.tolist(), np.asarray(copies[0]).shape
    ([3, 3], (8, 8, 3))
    """
    photos = as_photos(images)
    if len(photos) != len(labels):
        raise InputError(f"There are {len(photos)} images but {len(labels)} labels.")
    random = np.random.default_rng(as_seed(random_state, None))
    labels = np.asarray(labels)
    members = [np.flatnonzero(labels == label) for label in np.unique(labels)]
    sources = np.concatenate(
        [np.resize(random.permutation(rows), max(0, per_class - len(rows))) for rows in members]
    )
    draws = random.uniform((0, -max_angle, scales[0]), (1, max_angle, scales[1]), (len(sources), 3))
    copies = [
        with_stage(photos[source], Turn(coin < 0.5, angle, scale))
        for source, (coin, angle, scale) in zip(sources, draws.tolist(), strict=True)
    ]
    return copies, sources


def with_stage(photo: Photo, stage: Stage) -> Photo:
    """A copy that is drawn when it is read. Masks come last, as they move with their photo."""
    stages = sorted([*photo.stages, stage], key=lambda each: bool(each.mask_columns()))
    # Not `replace`, as a MaskedImage has another constructor.
    return Photo(
        photo.source, photo.masks, tuple(stages), photo.shown, photo.legend, cells=photo.cells
    )
