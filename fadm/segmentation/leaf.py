"""Masks of each leaf and of its lesions, on any backdrop."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from fadm.datasets.images import as_rgb
from fadm.datasets.masks import fit_mask
from fadm.engine.photo import pixels
from fadm.engine.transformer import ImageTransformer
from fadm.imaging.preprocess import within_area
from fadm.imaging.quantiles import median
from fadm.imaging.segment import overlay
from fadm.segmentation.backdrop import Scene, fill_holes, find_leaf
from fadm.segmentation.first_masks import first_masks, smooth_lab
from fadm.segmentation.lesions import find_holes, find_lesions
from fadm.segmentation.objects import Box, Piece, leaves_on, pieces
from fadm.segmentation.sheet import SQUARE, flood, read_sheet
from fadm.support.errors import check_choice

SEARCH_AREA = 512**2
"""Leaves are looked for in a copy of this many pixels."""
LEAF_AREA = 2_000_000
"""Each is then measured in the photo's own pixels, or at this many if its box holds more."""
DETAIL = 750
"""The decoded size for measuring. It leaves 300 dpi of an A4 scan, and 3 of 12 megapixels."""
DOUBTS = {
    Scene.CANOPY: "no single leaf stands out from the foliage",
    Scene.FAINT_BLADE: "its edges are faint against the plants behind it",
}


class Leaves(NamedTuple):
    """Boolean masks of a photo's leaves and lesions, and any reason to doubt the outlines.

    A hole is no part of its leaf. With `single`, all of `leaf` counts as one, even in pieces.
    """

    leaf: np.ndarray
    lesion: np.ndarray
    doubt: str = ""
    single: bool = False


LesionFinder = Callable[[np.ndarray, np.ndarray], np.ndarray]


def find_leaves(
    rgb: np.ndarray, leaf: np.ndarray | None = None, lesions: LesionFinder = find_lesions
) -> Leaves:
    """Find each leaf, unless `leaf` is given, and then the lesions of each on its own."""
    if leaf is None:
        outlines, scene = _outlines(within_area(rgb, SEARCH_AREA))
        crops = _crops(rgb, outlines, scene)
    else:
        scene, crops = Scene.SHEET, leaf_crops(rgb, leaf := fit_mask(leaf, rgb.shape))
    found, lesion = np.zeros((2, *rgb.shape[:2]), bool)
    for box, crop, own in crops:
        found[box] |= fit_mask(own, found[box].shape)
        lesion[box] |= fit_mask(lesions(crop, own), found[box].shape)
    found = found if leaf is None else leaf
    return Leaves(found, lesion & found, DOUBTS.get(scene, ""), scene != Scene.SHEET)


def at_detail(image: np.ndarray) -> np.ndarray:
    """In RGB, and halved as often as a JPEG would have been for `DETAIL`."""
    while min(image.shape[:2]) >= 4 * DETAIL:
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return as_rgb(image)


def leaf_crops(rgb: np.ndarray, leaf: np.ndarray) -> Iterator[tuple[Box, np.ndarray, np.ndarray]]:
    """Each known leaf's box, and its picture and mask at the size that it is measured at."""
    for piece in pieces(leaf, 9):
        box, own = _enlarged(piece, leaf.shape, leaf.shape)
        crop = within_area(rgb[box], LEAF_AREA)
        yield box, crop, fit_mask(own, crop.shape)


def _crops(
    rgb: np.ndarray, outlines: np.ndarray, scene: Scene
) -> Iterator[tuple[Box, np.ndarray, np.ndarray]]:
    whole = Piece((slice(0, len(outlines)), slice(0, outlines.shape[1])), outlines, 0)
    for piece in pieces(outlines) if scene == Scene.SHEET else [whole]:
        box, outline = _enlarged(piece, outlines.shape, rgb.shape)
        crop = within_area(rgb[box], LEAF_AREA)
        own = fit_mask(outline, crop.shape)
        if scene == Scene.SHEET:
            own = _sharpened(crop, own, crop.shape[1] / outline.shape[1])
            own = own & ~find_holes(crop, own)
        yield box, crop, own


def _outlines(small: np.ndarray) -> tuple[np.ndarray, Scene]:
    sheet = read_sheet(small) if min(small.shape[:2]) > 8 else None
    leaves = None
    if sheet and sheet.rim_share > 0.7:
        leaves = leaves_on(sheet, small)
        weeds = (sheet.green & ~sheet.things).mean() + (
            sheet.green & sheet.things & ~leaves
        ).mean() / 20
        # Soil is as plain as a table, but scraps of green lie about on it.
        if (sheet.rim_share > 0.85 and weeds < 0.012) or weeds < 0.002:
            return leaves, Scene.SHEET
    found, scene = find_leaf(smooth_lab(small))
    on_sheet = scene == Scene.SHEET and sheet and sheet.rim_share > 0.45
    if scene == Scene.CANOPY or (not on_sheet and _is_foliage(small, found)):
        # The gaps between leaves are dark, and show soil and straw.
        return found & (small[..., 1] > 0.6 * median(small[..., 1].ravel())), Scene.CANOPY
    if sheet and scene in (Scene.SHEET, Scene.CLOSE_UP):
        leaves = leaves_on(sheet, small) if leaves is None else leaves
        if leaves.any():
            return leaves, Scene.SHEET
    return found, Scene.CLOSE_UP if scene == Scene.SHEET else scene


def _is_foliage(rgb: np.ndarray, found: np.ndarray) -> bool:
    """Whether a large outline has dark green gaps in it, as there are between leaves."""
    if found.mean() < 0.35:
        return False
    red, green, _ = cv2.split(cv2.resize(rgb, (128, 128), interpolation=cv2.INTER_AREA))
    light = cv2.GaussianBlur(np.log(green + np.float32(14)), (0, 0), 0.8)
    gaps = cv2.morphologyEx(light, cv2.MORPH_BLACKHAT, np.ones((13, 13), np.uint8)) > 0.3
    inside = ~_grown(~fit_mask(found, light.shape) | (red > green), 2)
    return bool(inside.any() and gaps[inside].mean() > 0.015)


def _enlarged(
    piece: Piece, small: tuple[int, ...], full: tuple[int, ...]
) -> tuple[Box, np.ndarray]:
    """The piece's box in the full photo, with a margin, and its small mask within that."""
    spare = [
        (min(6, s.start), min(6, side - s.stop)) for s, side in zip(piece.box, small, strict=False)
    ]
    rows, columns = (
        slice(round((s.start - before) * big / side), round((s.stop + after) * big / side))
        for s, (before, after), side, big in zip(piece.box, spare, small, full, strict=False)
    )
    return (rows, columns), np.pad(piece.mask, spare)


def _grown(mask: np.ndarray, steps: float) -> np.ndarray:
    return cv2.dilate(mask.view(np.uint8), SQUARE, iterations=round(steps)).view(bool)


def _sharpened(crop: np.ndarray, outline: np.ndarray, zoom: float) -> np.ndarray:
    """An enlarged outline, moved onto the nearest edge of the larger picture."""
    if zoom < 1.3:
        return outline
    inside, outside = (~_grown(mask, zoom) for mask in (~outline, outline))
    if not (inside.any() and outside.any()):
        return outline
    return fill_holes(flood(crop, inside.view(np.uint8), outside.view(np.uint8)))


def leaf_masks(rgb: np.ndarray, leaf: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Find the leaves in a photo, and the lesions on them. It has no weights and no settings.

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
    teach : Learns what a lesion is from your drawings.

    Examples
    --------
    >>> import fadm
    >>> drawn = fadm.draw_leaf("leaf_blast", backdrop="white")
    >>> leaf, lesion = fadm.leaf_masks(drawn.image)
    >>> bool((lesion & drawn.lesion).sum() / (lesion | drawn.lesion).sum() > 0.8)
    True
    """
    return find_leaves(as_rgb(pixels(rgb, DETAIL)), leaf)[:2]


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


class LesionSegmenter(ImageTransformer):
    """Black out all but the lesions, or all but the leaf.

    Unlike `LabSegmenter`, it leaves out paper, soil and healthy tissue. It needs true colours, so
    it goes before any equalisation.

    Parameters
    ----------
    keep : {"lesion", "leaf"}, default="lesion"
        What stays visible.
    n_jobs : int or None, default=-1
        Threads: -1 is one a core. It changes no result.
    method : {2, 1}, default=2
        The masks of `leaf_masks` or, with 1, those that models of format 1 were trained with.

    Examples
    --------
    >>> import fadm
    >>> healthy = fadm.draw_leaf("healthy", backdrop="white").image
    >>> bool(fadm.LesionSegmenter().transform([healthy]).any())
    False
    >>> bool(fadm.LesionSegmenter("leaf").transform([healthy]).any())
    True
    """

    def __init__(self, keep: str = "lesion", n_jobs: int | None = -1, *, method: int = 2) -> None:
        self.keep = keep
        self.n_jobs = n_jobs
        self.method = method

    def check_params(self) -> None:
        check_choice("part to keep", self.keep, ("lesion", "leaf"))
        check_choice("method", self.method, (1, 2))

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
        if self.method != 1:
            return leaf_masks(image, leaf)
        found, lesion = first_masks(as_rgb(pixels(image, DETAIL)))
        if leaf is not None:
            found = fit_mask(leaf, found.shape)
        return found, lesion & found

    def transform_one(self, image: np.ndarray) -> np.ndarray:
        leaf, lesion = self.masks(image)
        return overlay(as_rgb(image), leaf if self.keep == "leaf" else lesion)
