"""The masks that were measured, drawn on their photo."""

from itertools import accumulate, pairwise

import cv2
import numpy as np

from fadm.segmentation.found import Leaf
from fadm.segmentation.pieces import bounding_box, depths, halved
from fadm.severity.measure import Measured

LEAF_COLOUR, DOUBT_COLOUR, LESION_COLOUR = (0, 229, 255), (255, 145, 0), (255, 0, 200)
YELLOW_TISSUE_COLOUR = (70, 60, 255)
"""Violet, as yellow would not show on chlorotic tissue. Dead tissue has `LESION_COLOUR`."""
_TINT = 0.3
"""Enough to show which side of a line is lesion, and little enough to see the tissue."""
_DEAD_TINT, _YELLOW_TINT = (
    ((1 - _TINT) * np.arange(256)[:, None, None] + _TINT * np.array(colour)).astype("B")
    for colour in (LESION_COLOUR, YELLOW_TISSUE_COLOUR)
)
_THUMBNAIL_SIDE, _SHEET_SIDE = 400, 800
"""The page's picture of one leaf, and of several, has from this many pixels to twice as many."""
_PIXELS_A_LINE, _PIXELS_A_FONT = 1800, 900
"""A leaf's outline and its number grow by a step for each so many pixels of the longer side."""
_MOST_FONT_STEPS = 3
"""A large scan is looked at closely, and a larger number would hide its lesions."""
_LARGEST_JPEG_SIDE = 65_500
_SUBPIXEL_BITS = 4
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_PLACES_A_SIDE = 60
"""A number is tried at so many places along its leaf."""


def overlay(measured: Measured) -> np.ndarray:
    """The photo at the size of its file, with the outlines on it and the lesions tinted."""
    picture = measured.rgb.copy()
    for leaf, yellow in zip(measured.found.each, measured.yellow, strict=True):
        for mask, tint in (leaf.lesion & ~yellow, _DEAD_TINT), (leaf.lesion & yellow, _YELLOW_TINT):
            if mask.any():
                box = bounding_box(mask)
                crop = picture[leaf.box][box]
                cv2.copyTo(cv2.LUT(crop, tint), mask[box].view(np.uint8), crop)
    height, width = (min(side, _LARGEST_JPEG_SIDE) for side in measured.shape)
    if picture.shape[:2] != (height, width):
        picture = cv2.resize(picture, (width, height))
    return _with_outlines(picture, measured)


def thumbnail(measured: Measured) -> np.ndarray:
    """A small copy of the photo with the outlines on it."""
    side = _SHEET_SIDE if len(measured.leaves) > 1 else _THUMBNAIL_SIDE
    small = measured.rgb
    while max(small.shape) >= 2 * side:  # Other steps than halves take ten times as long.
        small = halved(small)
    if max(small.shape) < side:
        small = cv2.resize(small, None, fx=2, fy=2)
    return _with_outlines(np.array(small), measured)


def _with_outlines(picture: np.ndarray, measured: Measured) -> np.ndarray:
    zoom = np.divide(picture.shape[1::-1], measured.rgb.shape[1::-1])
    leaf_width = max(1, max(picture.shape) // _PIXELS_A_LINE)
    for leaf, yellow in zip(measured.found.each, measured.yellow, strict=True):
        corner = leaf.box[1].start, leaf.box[0].start
        leaf_colour = DOUBT_COLOUR if leaf.doubt else LEAF_COLOUR
        # A wider line would hide a small lesion.
        for mask, colour, width in (
            (leaf.mask, leaf_colour, leaf_width),
            (leaf.lesion | yellow, YELLOW_TISSUE_COLOUR, 1),
            (leaf.lesion & ~yellow, LESION_COLOUR, 1),
        ):
            rings = cv2.findContours(
                mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=corner
            )[0]
            if rings:
                points = ((np.concatenate(rings) + 0.5) * zoom - 0.5) * 2**_SUBPIXEL_BITS
                fine, ends = points.astype(np.int32), accumulate(map(len, rings), initial=0)
                lines = [fine[start:stop] for start, stop in pairwise(ends)]
                cv2.polylines(picture, lines, True, colour, width, cv2.LINE_AA, _SUBPIXEL_BITS)
    if len(measured.leaves) > 1:
        _write_numbers(picture, measured)
    return picture


def _write_numbers(picture: np.ndarray, measured: Measured) -> None:
    zoom = max(picture.shape[:2]) / max(measured.found.shape)
    steps = min(max(picture.shape) / _PIXELS_A_FONT, _MOST_FONT_STEPS)
    size, width = 0.5 * max(steps, 0.8), max(1, round(steps))
    (across, high), _ = cv2.getTextSize(str(len(measured.leaves)), _FONT, size, width)
    radius = int(np.hypot(across, high) / 2 + 2 * width)
    homes, places = (
        np.rint(points * zoom).astype(int).tolist()
        for points in number_places(measured, (radius + 1) / zoom)
    )
    for home, place in zip(homes, places, strict=True):
        cv2.line(picture, home, place, (0, 0, 0), width, cv2.LINE_AA)
    for number, (x, y) in enumerate(places, 1):
        (across, high), _ = cv2.getTextSize(str(number), _FONT, size, width)
        cv2.circle(picture, (x, y), radius, (255,) * 3, -1, cv2.LINE_AA)
        start = x - across // 2, y + high // 2
        cv2.putText(picture, str(number), start, _FONT, size, (0, 0, 0), width, cv2.LINE_AA)


def number_places(measured: Measured, radius: float) -> tuple[np.ndarray, np.ndarray]:
    """For each leaf, an (x, y) on it, and the middle of a disc for its number, in `measured.rgb`.

    No two discs overlap. The two points differ only where the leaf has no room for its disc.
    """
    frame = np.array(measured.found.shape[::-1])
    columns, rows = (np.arange(radius, side - radius, radius) for side in frame)
    anywhere = np.stack(np.meshgrid(columns, rows), axis=-1).reshape(-1, 2)
    homes, places = np.empty((2, len(measured.found.each), 2))

    def first_free(points: np.ndarray, taken: np.ndarray) -> np.ndarray | None:
        for point in points:
            if (np.hypot(*(taken - point).T) >= 2 * radius).all():
                return point
        return None

    for at, leaf in enumerate(measured.found.each):
        own = _points_on(leaf)
        fits = ((own >= radius) & (own <= frame - radius)).all(axis=1)
        if (place := first_free(own[fits], places[:at])) is not None:
            homes[at] = places[at] = place
            continue
        nearest = anywhere[np.argsort(np.hypot(*(anywhere - own[0]).T))]
        place = first_free(nearest, places[:at])
        homes[at], places[at] = own[0], own[0] if place is None else place
    return homes, places


def _points_on(leaf: Leaf) -> np.ndarray:
    """Points well inside it: on healthy tissue first, and from the middle outwards."""
    step = max(
        min(max(leaf.mask.shape) // _PLACES_A_SIDE, leaf.area // max(leaf.mask.shape) // 4), 1
    )
    step = step if leaf.mask[::step, ::step].any() else 1
    depth = depths(np.ascontiguousarray(leaf.mask[::step, ::step]))
    points = np.argwhere(depth >= depth.max() / 2) * step
    off_middle = np.hypot(*(points - points.mean(axis=0)).T)
    order = np.lexsort([off_middle, leaf.lesion[tuple(points.T)]])
    return (points[order] + (leaf.box[0].start, leaf.box[1].start))[:, ::-1]
