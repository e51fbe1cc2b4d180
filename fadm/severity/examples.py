"""The pixels that a segmenter's networks learn from: their inputs, and what each one is."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from fadm.imaging.preprocess import within_area
from fadm.segmentation.leaf import Crop, crops
from fadm.segmentation.lesions import Tissue
from fadm.segmentation.outlines import Outline, drawn_outlines
from fadm.segmentation.pieces import halved
from fadm.severity.lessons import Lesson, TeachingPhoto
from fadm.severity.pixel_network import lesion_inputs, outline_inputs, recoloured
from fadm.severity.strokes import BACKGROUND, LESION

OUTLINE_AREA = 320**2
"""The pixels of the copy in which outlines are judged."""
COPIES = 3
"""A drawing is read as it is, and under other light, this many times in all."""
PAINTED, UNPAINTED = 1000, 3000
"""The pixels that are read from one photo: of each colour of stroke, and of the rest."""
MOST_UNPAINTED = 12_000
VOTERS, SAME_COLOUR, MAJORITY = 10, 0.5, 0.8
"""The nearest strokes that vote on a pixel, how near its first three inputs they must be, and the
fraction of them that overrules the default."""


class Examples(NamedTuple):
    """For each pixel: its inputs, whether it is marked, the default's answer, and who said so."""

    inputs: np.ndarray
    marked: np.ndarray
    default: np.ndarray
    by_user: np.ndarray

    def subset(self, rows: np.ndarray) -> "Examples":
        return Examples(*(column[rows] for column in self))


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
        view = view_of(crop, Tissue(crop.rgb, crop.leaf).lesions(), leaf_area)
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
            found.append(_with_defaults(inputs, drawn[where], view.default.ravel()[where]))
    return found


def painted_lesions(
    lesson: Lesson, leaf_area: int, seed: int, outlines: list[Outline] | None = None
) -> list[Examples]:
    """The strokes on these leaves, and other pixels of them as the default marks them."""
    assert lesson.strokes
    random, found = np.random.default_rng([seed, lesson.fingerprint]), []
    chosen = _some_strokes(lesson.strokes.parts, random)
    chosen = chosen[lesson.strokes.parts[chosen] != BACKGROUND]
    places = lesson.strokes.places[chosen] * lesson.photo.rgb.shape[:2]
    is_lesion = lesson.strokes.parts[chosen] == LESION
    views = _views(lesson.photo, lesson.photo.outlines if outlines is None else outlines, leaf_area)
    for crop, view in views:
        corner = crop.box[0].start, crop.box[1].start
        within = np.floor((places - corner) / crop.mask.shape * view.leaf.shape).astype(np.intp)
        on_leaf = ((within >= 0) & (within < view.leaf.shape)).all(axis=1)
        on_leaf[on_leaf] = view.leaf[tuple(within[on_leaf].T)]
        painted = np.ravel_multi_index(tuple(within[on_leaf].T), view.leaf.shape)
        others = random.choice(np.flatnonzero(view.leaf), UNPAINTED // len(views) + 1)
        where = np.concatenate([painted, others])
        inputs = lesion_inputs(*view, where)
        found.append(_with_defaults(inputs, is_lesion[on_leaf], view.default.ravel()[where]))
    return found


def outline_view(photo: TeachingPhoto) -> tuple[np.ndarray, np.ndarray]:
    """The copy in which outlines are judged, and the default's leaves in it."""
    small = shrunk_to(photo.rgb, OUTLINE_AREA)
    return small, shrunk_mask(photo.leaf, small.shape)


def outline_examples(lesson: Lesson, seed: int) -> Examples:
    """Pixels from all over a photo. Those of a leaf are marked."""
    random = np.random.default_rng([seed, lesson.fingerprint])
    small, default = outline_view(lesson.photo)
    where = random.choice(default.size, UNPAINTED)
    if lesson.drawing:
        marked = shrunk_mask(lesson.drawing.leaf, small.shape).ravel()[where]
    else:
        assert lesson.strokes
        chosen = _some_strokes(lesson.strokes.parts, random)
        painted = np.ravel_multi_index(lesson.strokes.at(small.shape), default.shape)[chosen]
        where, marked = np.concatenate([painted, where]), lesson.strokes.parts[chosen] != BACKGROUND
    return _with_defaults(outline_inputs(small, default, where), marked, default.ravel()[where])


def _some_strokes(parts: np.ndarray, random: np.random.Generator) -> np.ndarray:
    each = [random.permutation(np.flatnonzero(parts == part))[:PAINTED] for part in range(3)]
    return np.concatenate(each)


def _with_defaults(inputs: np.ndarray, marked: np.ndarray, default: np.ndarray) -> Examples:
    """The user marked the first pixels. The default's answer stands for the rest."""
    by_user = np.arange(len(inputs)) < len(marked)
    return Examples(inputs, np.concatenate([marked, default[len(marked) :]]), default, by_user)


def balanced(examples: Examples, seed: int, weight: float) -> Examples:
    """For training on strokes, which show few pixels and no edges.

    The default's answers stay, except for colours on which the strokes overrule it. Marked and
    unmarked strokes then each count for `weight` of those answers.
    """
    random = np.random.default_rng(seed)
    users, others = np.flatnonzero(examples.by_user), np.flatnonzero(~examples.by_user)
    if not len(users) or not len(others):
        return examples
    others = random.permutation(others)[:MOST_UNPAINTED]
    kinds = [users[examples.marked[users] == mark] for mark in (False, True)]
    voters = np.concatenate([random.permutation(rows)[:PAINTED] for rows in kinds])
    overruled = _overruled(examples.subset(voters), examples.subset(others))
    # A few strokes that stray over a lesion's edge are no reason to turn the default's answers.
    if (
        max((examples.marked != examples.default)[rows].mean() for rows in kinds if len(rows))
        > MAJORITY
    ):
        marked = examples.marked.copy()
        marked[others] ^= overruled
        examples = examples._replace(marked=marked)
    else:
        others = others[~overruled]
    if len(users) < 5 * len(others):  # Otherwise they are mostly drawings, which count in full.
        size = round(weight * len(others)) + 1
        users = np.concatenate([random.choice(rows, size) for rows in kinds if len(rows)])
    return examples.subset(np.concatenate([users, others]))


def _overruled(painted: Examples, others: Examples) -> np.ndarray:
    """Whether nearly all the strokes of a pixel's colour say that the default is wrong about it."""
    from scipy.spatial import KDTree

    tree = KDTree(painted.inputs[:, :3])
    distance, nearest = tree.query(others.inputs[:, :3], VOTERS, distance_upper_bound=SAME_COLOUR)
    is_near = np.isfinite(distance)
    nearest[~is_near] = 0
    corrects = (painted.marked != painted.default)[nearest]
    against = is_near & corrects & (painted.marked[nearest] != others.marked[:, None])
    return against.sum(axis=1) > MAJORITY * np.maximum(is_near.sum(axis=1), VOTERS / 3)
