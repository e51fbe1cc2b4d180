"""The pixels that a segmenter's networks learn from: their inputs, and what each one is."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from fadm.imaging.preprocess import within_area
from fadm.segmentation.leaf import Crop, crops, default_lesions
from fadm.segmentation.outlines import Outline, drawn_outlines
from fadm.segmentation.pieces import halved
from fadm.severity.lessons import Lesson, TeachingPhoto
from fadm.severity.pixel_network import lesion_inputs, outline_inputs, recoloured

OUTLINE_AREA = 320**2
"""The pixels of the copy in which outlines are judged."""
COPIES = 3
"""A drawing is read as it is, and under other light, this many times in all."""
OUTLINE_PIXELS = 3000
"""Those that are read from one drawn outline."""


class Examples(NamedTuple):
    """For each pixel: its inputs, whether the user marked it, and whether the default does."""

    inputs: np.ndarray
    marked: np.ndarray
    default: np.ndarray


def joined(examples: Sequence[Examples]) -> Examples:
    return Examples(*map(np.concatenate, zip(*examples, strict=True)))


class View(NamedTuple):
    """A leaf at the size that the network judges it at, with the default's lesions."""

    rgb: np.ndarray
    leaf: np.ndarray
    default: np.ndarray


def view_of(crop: Crop, default: np.ndarray, leaf_area: int) -> View:
    rgb = shrunk_to(crop.rgb, leaf_area * crop.leaf.size // int(np.count_nonzero(crop.leaf)))
    return View(rgb, shrunk_mask(crop.leaf, rgb.shape), shrunk_mask(default, rgb.shape))


def shrunk_to(image: np.ndarray, area: int) -> np.ndarray:
    while image.shape[0] * image.shape[1] >= 4 * area:
        image = halved(image)
    return within_area(image, area)


def shrunk_mask(mask: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    if mask.shape == shape[:2]:
        return mask
    grey = mask * np.uint8(255)
    while grey.shape[0] >= 2 * shape[0] and grey.shape[1] >= 2 * shape[1]:
        grey = halved(grey)
    return cv2.resize(grey, shape[1::-1], interpolation=cv2.INTER_AREA) > 127


def _views(
    photo: TeachingPhoto, outlines: list[Outline], leaf_area: int
) -> list[tuple[Crop, View]]:
    views = []
    for crop in crops(photo.rgb, outlines):
        view = view_of(crop, default_lesions(crop)[0], leaf_area)
        if view.leaf.any():
            views.append((crop, view))
    return views


def drawn_lesions(lesson: Lesson, leaf_area: int, count: int, seed: int) -> list[Examples]:
    """About `count` pixels of a drawing's leaves, in each of `COPIES` lights."""
    assert lesson.drawing
    random, found = np.random.default_rng([seed, lesson.fingerprint]), []
    for crop, view in _views(lesson.photo, drawn_outlines(lesson.drawing.leaf), leaf_area):
        drawn = shrunk_mask(lesson.drawing.lesion[crop.box], view.leaf.shape).ravel()
        own = count * np.count_nonzero(crop.mask) // np.count_nonzero(lesson.drawing.leaf) + 1
        for copy in range(COPIES):
            where = random.choice(np.flatnonzero(view.leaf), own)
            rgb = recoloured(view.rgb, random) if copy else view.rgb
            inputs = lesion_inputs(rgb, view.leaf, view.default, where)
            found.append(Examples(inputs, drawn[where], view.default.ravel()[where]))
    return found


def outline_view(photo: TeachingPhoto) -> tuple[np.ndarray, np.ndarray]:
    """The copy in which outlines are judged, and the default's leaves in it."""
    small = shrunk_to(photo.rgb, OUTLINE_AREA)
    return small, shrunk_mask(photo.leaf, small.shape)


def outline_examples(lesson: Lesson, seed: int) -> Examples:
    """Pixels from all over a photo. Those of a leaf are marked."""
    random = np.random.default_rng([seed, lesson.fingerprint])
    small, default = outline_view(lesson.photo)
    assert lesson.drawing
    where = random.choice(default.size, OUTLINE_PIXELS)
    marked = shrunk_mask(lesson.drawing.leaf, small.shape).ravel()[where]
    return Examples(outline_inputs(small, default, where), marked, default.ravel()[where])
