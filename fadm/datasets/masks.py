"""The one reader of the masks that a user drew."""

import os
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from fadm.datasets.images import as_rgb, decoding, edge_of, read_bytes
from fadm.datasets.legends import BACKGROUND, LEAF, LESION, Legend, NeedsLegend
from fadm.datasets.painted import read_painted
from fadm.datasets.polygons import is_polygons, read_polygons
from fadm.support.errors import ImageError

OFF_THE_LEAF = "its mask lies off the leaf; check that it is this photo's, and the same way up"
_SAME_COLOUR = 10
"""The levels, of 255, by which a plain sheet varies."""
_PLAIN_EDGE = 0.9
"""On a sheet, this much of the frame's edge has one colour."""
_ASTRAY = 0.5
"""A loose outline takes in some of the sheet. One that is mostly sheet is another photo's."""


class Drawing(NamedTuple):
    """Boolean masks of a photo's size, or None for what was not drawn."""

    leaf: np.ndarray | None
    lesion: np.ndarray | None


def read_mask_file(path: str) -> bytes:
    try:
        if path.casefold().endswith(".json") and os.path.isfile(path):  # noqa: PTH113  Never raises.
            return _shared_file(path, Path(path).stat().st_mtime_ns, Path(path).stat().st_size)
        return read_bytes(path)
    except ImageError as error:
        raise ImageError(path, f"its mask cannot be read ({error.cause})") from error


@lru_cache(maxsize=2)
def _shared_file(path: str, *stamp: int) -> bytes:
    return read_bytes(path)


def read_drawing(
    files: Mapping[str, tuple[str, bytes]], image: np.ndarray, photo: str, legend: Legend | None
) -> Drawing:
    """From the path and content of each column's file, for the upright photo `image`."""
    leaf = lesion = None
    if "mask" in files:
        parts = _parts(*files["mask"], photo, LESION, legend, image.shape)
        lesion = fit_mask(parts == LESION, image.shape)
        leaf = fit_mask(parts != BACKGROUND, image.shape) if (parts == LEAF).any() else None
    if "leaf_mask" in files:
        parts = _parts(*files["leaf_mask"], photo, LEAF, legend, image.shape)
        leaf = fit_mask(parts != BACKGROUND, image.shape)
    if lesion is None or not lesion.any():
        return Drawing(leaf, lesion)
    if leaf is not None and leaf[lesion].mean() < 0.05 and _hull(leaf)[lesion].mean() > 0.7:
        leaf = leaf | lesion  # It holds the healthy tissue alone.
    if _lies_on_background(lesion, leaf, as_rgb(image)):
        raise ImageError(files["mask"][0], OFF_THE_LEAF)
    return Drawing(leaf, lesion if leaf is None else lesion & leaf)


def _parts(
    path: str, data: bytes, photo: str, marks: int, legend: Legend | None, shape: tuple[int, ...]
) -> np.ndarray:
    try:
        with decoding(path, passing=NeedsLegend):
            if is_polygons(data, path):
                parts = read_polygons(data, path, photo, shape, marks, legend)
            else:
                parts = read_painted(data, path, marks, legend)
    except ImageError as error:
        own = error.cause.startswith("its mask")
        raise ImageError(
            path, error.cause if own else f"its mask is damaged: {error.cause}"
        ) from error
    height, width = parts.shape
    rounding = 1 / min(parts.shape) + 1 / min(shape[:2])
    if abs(np.log(height / width * shape[1] / shape[0])) > rounding:
        raise ImageError(
            path, f"its mask is {width}×{height}, not in the upright photo's proportions"
        )
    return parts


def _hull(mask: np.ndarray) -> np.ndarray:
    canvas = np.zeros(mask.shape, np.uint8)
    if (points := cv2.findNonZero(mask.view(np.uint8))) is not None:
        cv2.fillConvexPoly(canvas, cv2.convexHull(points), 1)
    return canvas


def _lies_on_background(lesion: np.ndarray, leaf: np.ndarray | None, rgb: np.ndarray) -> bool:
    """By the photo's own colours, as a part of the leaf's mask may have been erased on purpose."""
    edge = edge_of(rgb).astype(int)
    usual = np.median(edge, axis=0)
    is_sheet = (np.abs(edge - usual).max(axis=1) < _SAME_COLOUR).mean() > _PLAIN_EDGE
    is_green = usual[1] > max(usual[0], usual[2]) + _SAME_COLOUR
    if not is_sheet or (leaf is None and is_green):
        return False
    bare = cv2.inRange(rgb, usual - _SAME_COLOUR, usual + _SAME_COLOUR)
    # Only what joins the frame's edge is background: mildew can be as white as paper.
    parts = cv2.connectedComponents(bare, connectivity=4)[1]
    outer = np.setdiff1d(edge_of(parts), [0])
    astray = np.isin(parts[lesion], outer) & (True if leaf is None else ~leaf[lesion])
    return bool(astray.mean() > _ASTRAY)


def fit_mask(mask: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A boolean mask, stretched to the height and width of `shape`."""
    mask = np.ascontiguousarray(mask, bool)
    if mask.shape == shape[:2]:
        return mask
    if (2 * mask.shape[0], 2 * mask.shape[1]) == shape[:2]:
        # As for a phone's photo. The nearest pixel outweighs the three others that are blended.
        wide = cv2.merge([mask.view(np.uint8)] * 2).reshape(len(mask), -1)
        return wide.repeat(2, axis=0).view(bool)
    return cv2.resize(mask.view(np.uint8) * np.uint8(255), (shape[1], shape[0])) > 127
