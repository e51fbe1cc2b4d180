"""Masks of each leaf and of its lesions, on any backdrop."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from fadm.datasets.masks import fit_mask
from fadm.imaging.preprocess import within_area
from fadm.imaging.quantiles import median
from fadm.persistence.frozen.lesions import find_holes, find_lesions
from fadm.persistence.frozen.objects import leaves_on
from fadm.persistence.frozen.sheet import SQUARE, flood, read_sheet
from fadm.segmentation.first_masks import smooth_lab
from fadm.segmentation.first_outline import Scene, find_leaf
from fadm.segmentation.pieces import Box, Piece, fill_holes, pieces

SEARCH_AREA = 512**2
"""Leaves are looked for in a copy of this many pixels."""
LEAF_AREA = 2_000_000
"""Each is then measured in the photo's own pixels, or at this many if its box holds more."""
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
