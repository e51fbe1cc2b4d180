"""A row for each leaf and each lesion of a photo, as a stage."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from fadm.datasets.images import open_image
from fadm.engine.photo import OpenPhoto
from fadm.engine.stage import Stage
from fadm.segmentation.backdrop import fill_holes
from fadm.segmentation.leaf import DETAIL, Leaves, at_detail, find_leaves
from fadm.segmentation.objects import Piece, pieces
from fadm.severity.drawn import masks_of
from fadm.severity.scales import MM_AN_INCH, scanned_dpi
from fadm.severity.taught import TaughtSegmenter

Row = dict[str, object]
LEAF_COLUMNS = (
    *("leaf", "diseased_share", "hole_share", "n_lesions", "leaf_area_mm2", "lesion_area_mm2"),
    *("grade", "doubt", "length_mm", "width_mm", "leaf_area_px", "lesion_area_px"),
    *("length_px", "width_px", "x", "y", "cut_by_frame", "mm_per_pixel"),
)
LESION_COLUMNS = (
    *("leaf", "lesion", "area_mm2", "length_mm", "width_mm", "area_px", "length_px", "width_px"),
    *("roundness", "solidity", "colour", "x", "y"),
)


class Measured(NamedTuple):
    """The photo and its masks as decoded, the upright file's height and width, and the rows."""

    rgb: np.ndarray
    found: Leaves
    shape: tuple[int, int]
    leaves: list[Row]
    lesions: list[Row]


@dataclass
class Measure(Stage):
    """Lengths in pixels are the file's own, whatever size it was decoded at."""

    gives = "measurements"
    mm_per_pixel: float | None = None
    segmenter: TaughtSegmenter | None = None

    def decode_size(self) -> int:
        return DETAIL

    def apply(self, image: np.ndarray, photo: OpenPhoto) -> Measured:
        rgb, shape = at_detail(image), _full_shape(photo.data, image)
        found = masks_of(rgb, photo, self.segmenter.find if self.segmenter else find_leaves)
        zoom = float(np.sqrt(np.prod(shape) / found.leaf.size))
        dpi = scanned_dpi(photo.data) if photo.data else None
        size = self.mm_per_pixel or (MM_AN_INCH / dpi if dpi else np.nan)
        leaves, lesions = [], []
        for number, leaf in enumerate(_each_leaf(found), 1):
            corner = np.array([leaf.box[1].start, leaf.box[0].start])
            sick = found.lesion[leaf.box] & leaf.mask
            spots = [
                {"leaf": number, "lesion": count}
                | _lesion_row(spot, rgb[leaf.box], corner, zoom, size)
                for count, spot in enumerate(pieces(sick), 1)
            ]
            area, sick_area = leaf.area * zoom**2, np.count_nonzero(sick) * zoom**2
            row: Row = {
                "leaf": number,
                "diseased_share": np.count_nonzero(sick) / leaf.area,
                "hole_share": np.nan
                if found.single
                else 1 - leaf.area / np.count_nonzero(fill_holes(leaf.mask)),
                "n_lesions": len(spots),
                "leaf_area_mm2": area * size**2,
                "lesion_area_mm2": sick_area * size**2,
                "leaf_area_px": round(area),
                "lesion_area_px": round(sick_area),
                "doubt": found.doubt,
                "cut_by_frame": leaf.touches_frame(rgb.shape),
                "mm_per_pixel": size,
            }
            leaves.append(row | _extent(leaf, leaf.outline(), np.zeros(2), zoom, size))
            lesions += spots
        return Measured(rgb, found, shape, leaves, lesions)


def _full_shape(data: bytes | None, decoded: np.ndarray) -> tuple[int, int]:
    """Only a JPEG is decoded at less."""
    height, width = decoded.shape[:2]
    if not data or not data.startswith(b"\xff\xd8"):
        return height, width
    short, long = sorted(open_image(data).size)
    return (long, short) if height > width else (short, long)


def _each_leaf(found: Leaves) -> list[Piece]:
    """In reading order. Crumbs, as an eraser leaves them, go with the largest."""
    parts = sorted(pieces(found.leaf), key=lambda part: -part.area)
    apart = (
        [] if found.single else [part for part in parts[1:] if part.area >= 0.01 * parts[0].area]
    )
    if len(apart) + 1 < len(parts):
        rest = found.leaf.copy()
        for part in apart:
            rest[part.box] &= ~part.mask
        left, top, width, height = cv2.boundingRect(rest.view(np.uint8))
        box = slice(top, top + height), slice(left, left + width)
        parts = [Piece(box, np.ascontiguousarray(rest[box]), int(rest.sum())), *apart]
    rows: list[list[Piece]] = []
    for part in sorted(parts, key=lambda part: part.box[0].start + part.box[0].stop):
        if not rows or (part.box[0].start + part.box[0].stop) / 2 > rows[-1][0].box[0].stop:
            rows.append([])
        rows[-1].append(part)
    return [part for row in rows for part in sorted(row, key=lambda part: part.box[1].start)]


def _extent(piece: Piece, outline: np.ndarray, corner: np.ndarray, zoom: float, size: float) -> Row:
    """The middle and the sides of the tightest rectangle around it."""
    middle, sides, _ = cv2.minAreaRect(outline)
    x, y = (corner + middle + [piece.box[1].start, piece.box[0].start]) * zoom
    width, length = ((side + 1) * zoom for side in sorted(sides))
    return {
        "length_mm": length * size,
        "width_mm": width * size,
        "length_px": length,
        "width_px": width,
        "x": round(x),
        "y": round(y),
    }


def _lesion_row(spot: Piece, rgb: np.ndarray, corner: np.ndarray, zoom: float, size: float) -> Row:
    outline, area = spot.outline(), spot.area * zoom**2
    hull = cv2.convexHull(outline)
    # The outline runs through the pixels' middles, half a pixel inside the lesion's edge.
    hull_area = cv2.contourArea(hull) + cv2.arcLength(hull, True) / 2 + 1
    across = 2 * cv2.minEnclosingCircle(hull)[1] + 1
    colour = cv2.mean(rgb[spot.box], spot.mask.view(np.uint8))[:3]
    return _extent(spot, outline, corner, zoom, size) | {
        "area_mm2": area * size**2,
        "area_px": round(area),
        "roundness": min(4 * spot.area / (np.pi * across**2), 1),
        "solidity": min(spot.area / hull_area, 1),
        "colour": f"#{bytes(map(round, colour)).hex()}",
    }
