"""Masks of each leaf and of its lesions, on any background."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from fadm.datasets.images import as_rgb
from fadm.datasets.masks import fit_mask
from fadm.engine.photo import pixels
from fadm.engine.transformer import ImageTransformer
from fadm.imaging.segment import overlay
from fadm.segmentation import doubts
from fadm.segmentation.first_masks import first_masks
from fadm.segmentation.found import Doubt, Leaf, Leaves
from fadm.segmentation.lesions import Tissue
from fadm.segmentation.outlines import Outline, drawn_outlines, find_outlines
from fadm.segmentation.pieces import Box, as_one_piece, coverage, halved
from fadm.segmentation.rules.lesions import SecondTissue
from fadm.segmentation.rules.outlines import outlines_by_rules
from fadm.support.errors import check_choice

LEAF_AREA = 1_000_000
"""A leaf is measured in the photo's own pixels, or halved until it has no more than this."""
DETAIL = 750
"""The decoded size for measuring. It leaves 300 dpi of an A4 scan, and 3 of 12 megapixels."""
FIELD_SIDE = 200
"""The pixels a side at which a leaf's colours are compared with those of the field around it."""
MARGIN = 8
"""The pixels of the search that a crop has around its leaf."""


class Crop(NamedTuple):
    """A leaf's box in the photo, its mask there, and both at the size that it is measured at."""

    box: Box
    mask: np.ndarray
    rgb: np.ndarray
    leaf: np.ndarray
    outline: Outline


LesionFinder = Callable[[Crop], tuple[np.ndarray, Doubt | None]]
"""Gives the lesions at the size of `Crop.leaf`, and any doubt that it can judge this leaf."""


def default_lesions(crop: Crop, kind: type[Tissue] = Tissue) -> tuple[np.ndarray, Doubt | None]:
    tissue = kind(crop.rgb, crop.leaf)
    lesion = tissue.lesions()
    return lesion, doubts.of_colour(tissue.healthy, diseased_share(crop.leaf, lesion))


def find_leaves(rgb: np.ndarray, leaf: np.ndarray | None = None) -> Leaves:
    """Find each leaf, unless `leaf` is given, and then the lesions of each on its own."""
    outlines = find_outlines(rgb) if leaf is None else drawn_outlines(fit_mask(leaf, rgb.shape))
    return with_lesions(rgb, outlines, default_lesions)


def leaves_by_rules(rgb: np.ndarray, leaf: np.ndarray | None = None) -> Leaves:
    """`find_leaves`, by the second method."""
    outlines = outlines_by_rules(rgb) if leaf is None else drawn_outlines(fit_mask(leaf, rgb.shape))
    return with_lesions(rgb, outlines, lambda crop: default_lesions(crop, SecondTissue))


def with_lesions(rgb: np.ndarray, outlines: list[Outline], find: LesionFinder) -> Leaves:
    leaves = [_measured(crop, find, rgb) for crop in crops(rgb, outlines)]
    return Leaves.in_reading_order(rgb.shape, leaves)


def crops(rgb: np.ndarray, outlines: list[Outline]) -> list[Crop]:
    found = []
    for outline in outlines:
        wider = outline.piece.with_margin(MARGIN, outline.frame)
        rows, columns = (
            slice(round(part.start * full / side), round(part.stop * full / side))
            for part, side, full in zip(wider.box, outline.frame, rgb.shape, strict=False)
        )
        small = np.ascontiguousarray(rgb[rows, columns])
        mask = fit_mask(wider.mask, small.shape)
        while coverage(wider.mask) * small[..., 0].size > LEAF_AREA:
            small = halved(small)
        own = mask if small.shape[:2] == mask.shape else fit_mask(wider.mask, small.shape)
        if own.any() and mask.any():
            found.append(Crop((rows, columns), mask, small, own, outline))
    return found


def _measured(crop: Crop, find: LesionFinder, rgb: np.ndarray) -> Leaf:
    lesion, own_doubt = find(crop)
    tight = as_one_piece(crop.mask)
    leaf = Leaf(
        tight.moved(crop.box).box,
        tight.mask,
        tight.area,
        fit_mask(lesion, crop.mask.shape)[tight.box] & tight.mask,
        doubt=crop.outline.doubt or own_doubt,
        shows_holes=not crop.outline.in_field,
    )
    if leaf.doubt or crop.outline.is_drawn:
        return leaf
    if crop.outline.disputed is None:  # The network had no say in this outline.
        zoom = max(np.count_nonzero(crop.leaf) / crop.outline.piece.area, 1) ** 0.5
        doubt = doubts.of_lesions(crop.rgb, crop.leaf, lesion, zoom)
    else:
        disputed = _within(crop.outline.disputed, rgb.shape, leaf.box)
        doubt = doubts.of_disputed(leaf.mask, leaf.lesion, disputed)
    if crop.outline.in_field and not doubt:
        whole, step = Leaves(rgb.shape[:2], (leaf,)), max(rgb.shape) // FIELD_SIDE + 1
        maps = (image[::step, ::step] for image in (rgb, whole.leaf, whole.lesion))
        doubt = doubts.of_field_lesions(*maps)
    return replace(leaf, doubt=doubt)


def _within(small: np.ndarray, shape: tuple[int, ...], box: Box) -> np.ndarray:
    """One box of a small mask that is stretched to this shape, without stretching all of it."""
    rows, columns = (
        np.arange(part.start, part.stop) * own // full
        for part, own, full in zip(box, small.shape, shape, strict=False)
    )
    return small[rows].take(columns, axis=1)


def at_detail(image: np.ndarray) -> np.ndarray:
    """In RGB, and halved as often as a JPEG would have been for `DETAIL`."""
    while min(image.shape[:2]) >= 4 * DETAIL:
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return as_rgb(image)


def leaf_masks(rgb: np.ndarray, leaf: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Find the leaves in a photo, and the lesions on them. It has no settings.

    Parameters
    ----------
    rgb : array of shape (height, width, 3), path or PIL image
        The photo's own colours, not equalised.
    leaf : ndarray of bool, of shape (height, width), optional
        The leaves, if they are known.

    Returns
    -------
    leaf : ndarray of bool, of shape (height, width)
        The leaves, without their holes. A large file is read at a reduced size, and its masks
        have that size.
    lesion : ndarray of bool, of shape (height, width)
        The lesions. Each of their pixels is a leaf pixel.

    See Also
    --------
    segment : Measures each leaf and lesion of many photos.
    teach : Learns what a lesion is from your samples, strokes or drawings.

    Examples
    --------
    >>> import fadm
    >>> drawn = fadm.draw_leaf("leaf_blast", backdrop="white")
    >>> leaf, lesion = fadm.leaf_masks(drawn.image)
    >>> bool((lesion & drawn.lesion).sum() / (lesion | drawn.lesion).sum() > 0.8)
    True
    """
    found = find_leaves(as_rgb(pixels(rgb, DETAIL)), leaf)
    return found.leaf, found.lesion


def diseased_share(leaf: np.ndarray, lesion: np.ndarray) -> float:
    """The lesions' area over the leaf's.

    Parameters
    ----------
    leaf, lesion : ndarray of bool, of shape (height, width)
        The masks. Lesion pixels outside the leaf do not count.

    Returns
    -------
    float
        From 0 to 1, or NaN where there is no leaf.

    Examples
    --------
    >>> import numpy as np
    >>> import fadm
    >>> leaf = np.array([[1, 1, 1, 1, 0]], bool)
    >>> lesion = np.array([[0, 0, 0, 1, 1]], bool)
    >>> float(fadm.diseased_share(leaf, lesion))
    0.25
    """
    area = np.count_nonzero(leaf)
    return np.count_nonzero(lesion & leaf) / area if area else float("nan")


class MaskingSegmenter(ImageTransformer):
    """The base of segmenters that find leaves and lesions, and black out all but one of them."""

    keep: str

    def check_params(self) -> None:
        check_choice("part to keep", self.keep, ("lesion", "leaf"))

    def masks(
        self, image: np.ndarray, leaf: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Find one photo's leaves, and the lesions on them.

        Parameters
        ----------
        image : path, array or PIL image
            The photo, in its own colours.
        leaf : ndarray of bool, of shape (height, width), optional
            The leaves, if they are known.

        Returns
        -------
        leaf : ndarray of bool, of shape (height, width)
            The leaves.
        lesion : ndarray of bool, of shape (height, width)
            The lesions. Each of their pixels is a leaf pixel.
        """
        return self._masks(as_rgb(pixels(image, DETAIL)), leaf)

    @abstractmethod
    def _masks(self, rgb: np.ndarray, leaf: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        """`masks`, for a photo that has been read."""

    def transform_one(self, image: np.ndarray) -> np.ndarray:
        leaf, lesion = self.masks(image)
        return overlay(as_rgb(image), leaf if self.keep == "leaf" else lesion)


class LesionSegmenter(MaskingSegmenter):
    """Black out all but the lesions, or all but the leaf.

    Unlike `LabSegmenter`, it leaves out paper, soil and healthy tissue. It needs true colours, so
    it goes before any equalisation.

    Parameters
    ----------
    keep : {"lesion", "leaf"}, default="lesion"
        What stays visible.
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.
    method : {3, 2, 1}, default=3
        The masks of `leaf_masks`. With 2, those of fadm 0.3, whose outlines come from rules alone,
        and with 1, the rougher ones of `plus`. Those two never change.

    Examples
    --------
    >>> import fadm
    >>> healthy = fadm.draw_leaf("healthy", backdrop="white").image
    >>> bool(fadm.LesionSegmenter().transform([healthy]).any())
    False
    >>> bool(fadm.LesionSegmenter("leaf").transform([healthy]).any())
    True
    """

    version = 2

    def __init__(self, keep: str = "lesion", n_jobs: int | None = -1, *, method: int = 3) -> None:
        self.keep = keep
        self.n_jobs = n_jobs
        self.method = method

    def check_params(self) -> None:
        super().check_params()
        check_choice("method", self.method, (1, 2, 3))

    def versions(self) -> dict[str, str]:
        names = {1: "first_masks", 3: "learnt_outlines"}
        return {names[self.method]: "1"} if self.method in names else super().versions()

    def _masks(self, rgb: np.ndarray, leaf: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        if self.method == 3:
            return leaf_masks(rgb, leaf)
        if self.method == 2:
            leaves = leaves_by_rules(rgb, leaf)
            return leaves.leaf, leaves.lesion
        found, lesion = first_masks(rgb)
        if leaf is not None:
            found = fit_mask(leaf, found.shape)
        return found, lesion & found
