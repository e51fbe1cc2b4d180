"""The outline of each leaf in a photo, by rules alone."""

import cv2
import numpy as np

from fadm.datasets.images import edge_of
from fadm.segmentation.background import Background, find_background
from fadm.segmentation.blade import SIDE
from fadm.segmentation.colours import SAME_TINT, green_and_brown, is_brown
from fadm.segmentation.foreground import things_on
from fadm.segmentation.outlines import (
    CLOSER_SIDE,
    PLAIN,
    Outline,
    are_blades,
    background_between_blades,
    outlines_among,
    search_sizes,
)
from fadm.segmentation.pieces import Box, Piece, as_one_piece, coverage
from fadm.segmentation.rules.field import leaf_in_field
from fadm.segmentation.surface import is_one_leaf, thumbnail

SURROUNDS = 0.9
"""A green background is no leaf if it has this fraction of the frame's edge, and green on it."""
RAGGED = 1.6
"""The edge of foliage is this many times as long as its convex hull."""
MASS = 0.25
"""A thing may be foliage if it has this fraction of the photo, and of the frame's edge."""


def outlines_by_rules(rgb: np.ndarray) -> list[Outline]:
    """Each leaf that lies on a plain background or, without one, the leaf that stands out most."""
    sizes = search_sizes(rgb)
    small = sizes[0]
    background = find_background(thumbnail(small))
    found = _on_background(background, sizes) if background.extent >= PLAIN else None
    if found is None and min(small.shape[:2]) > 2 * SIDE:
        found = _close_together(sizes)
    if found is None:
        return _in_field(small, (slice(0, small.shape[0]), slice(0, small.shape[1])))
    for piece, frame, *_ in found:
        if frame == small.shape[:2] and _is_foliage(piece, small):
            return _in_field(small, piece.box)
    return found


def _on_background(background: Background, sizes: list[np.ndarray]) -> list[Outline] | None:
    """None if the background is soil or part of a plant, or what lies on it is not leaves."""
    things = things_on(background, sizes[0])
    if _is_a_leaf_itself(background, things, sizes[0]):
        return None
    found = outlines_among(things, sizes, lambda larger: things_on(background, larger))
    if not found:
        return None if coverage(things) > MASS else found
    # Soil is as plain as a table, but a tangle of plants runs over it, and out of the frame.
    largest = max(found, key=lambda outline: outline.piece.area)
    is_cut_off = largest.piece.touches_frame(largest.frame)
    is_soil = _is_brown(background) and is_cut_off and _is_ragged(largest.piece, largest.frame)
    return None if is_soil else found


def _close_together(sizes: list[np.ndarray]) -> list[Outline] | None:
    """Blades that leave only narrow strips of the background, which a thumbnail blurs."""
    background = background_between_blades(thumbnail(sizes[0], CLOSER_SIDE))
    if background.extent < PLAIN:
        return None
    found = _on_background(background, sizes) or []
    return found if are_blades(found) else None


def _is_a_leaf_itself(background: Background, things: np.ndarray, rgb: np.ndarray) -> bool:
    """Whether the smooth colour is that of a leaf seen from close by, or of a stripe on one."""
    if _is_brown(background):
        return bool(1 - coverage(things) < MASS)
    # Under the glare of the sky, a leaf is bluer than `is_green` allows.
    if background.red > -SAME_TINT or background.yellow < background.red / 2 - SAME_TINT:
        return False
    green, _ = green_and_brown(thumbnail(rgb))
    marks = thumbnail(things.view(np.uint8)).view(bool)
    rim = edge_of(marks)
    return bool(1 - coverage(rim) < SURROUNDS or coverage(marks & green) < PLAIN)


def _is_brown(background: Background) -> bool:
    return bool(is_brown(*np.array([background.red, background.yellow])))


def _is_foliage(mass: Piece, rgb: np.ndarray) -> bool:
    """A mass of plants that the frame cuts off, as under a strip of sky or between white bars."""
    on_frame = mass.frame_share(rgb.shape) * len(mass.outline())
    if mass.area < MASS * rgb[..., 0].size or on_frame < MASS * 2 * sum(rgb.shape[:2]):
        return False
    return _is_ragged(mass, rgb.shape) or not is_one_leaf(rgb[mass.box], mass.mask)


def _is_ragged(mass: Piece, frame: tuple[int, ...]) -> bool:
    outline = mass.outline()
    on_frame = mass.frame_share(frame) * len(outline)
    edges = cv2.findContours(mass.mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    length = sum(cv2.arcLength(edge, True) for edge in edges) - on_frame
    return length > RAGGED * (cv2.arcLength(cv2.convexHull(outline), True) - on_frame)


def _in_field(rgb: np.ndarray, box: Box) -> list[Outline]:
    mask, doubt = leaf_in_field(np.ascontiguousarray(rgb[box]))
    if not mask.any():
        return []
    return [Outline(as_one_piece(mask).moved(box), rgb.shape[:2], doubt, in_field=True)]
