"""A row for each leaf and each lesion of a photo, as a stage."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import cv2
import numpy as np

from fadm.datasets.images import open_image
from fadm.engine.photo import OpenPhoto, Photo
from fadm.engine.stage import Stage
from fadm.segmentation.found import Leaf, Leaves, Segmenter
from fadm.segmentation.leaf import DETAIL, at_detail
from fadm.segmentation.pieces import Piece, pieces
from fadm.severity.drawn import leaves_of
from fadm.severity.scales import MM_AN_INCH, scanned_dpi
from fadm.severity.specks import MinLesion

Row = dict[str, object]
LEAF_COLUMNS = (
    *("leaf", "diseased_share", "hole_share", "n_lesions", "leaf_area_mm2", "lesion_area_mm2"),
    *("grade", "doubt", "length_mm", "width_mm", "leaf_area_px", "lesion_area_px"),
    *("length_px", "width_px", "x", "y", "cut_by_frame", "mm_per_pixel"),
    *("grade_midpoint_percent", "n_specks", "remedy"),
)
LESION_COLUMNS = (
    *("leaf", "lesion", "area_mm2", "length_mm", "width_mm", "area_px", "length_px", "width_px"),
    *("roundness", "solidity", "colour", "x", "y"),
)


@dataclass(frozen=True, eq=False)
class ScaledPhoto(Photo):
    """A photo with the size of its pixels, if the user gave one."""

    mm_per_pixel: float | None = None


class Measured(NamedTuple):
    """The photo and its masks as decoded, the upright file's height and width, and the rows."""

    rgb: np.ndarray
    found: Leaves
    shape: tuple[int, int]
    leaves: list[Row]
    lesions: list[Row]


class _Ruler(NamedTuple):
    """The file's pixels along one decoded pixel, and the millimetres along one of those, or NaN."""

    zoom: float
    mm_per_pixel: float


@dataclass
class Measure(Stage):
    """Lengths in pixels are the file's own, whatever size it was decoded at."""

    gives = "measurements"
    segmenter: Segmenter | None = None
    min_lesion: MinLesion = field(default_factory=MinLesion)

    def decode_size(self) -> int:
        return DETAIL

    def apply(self, image: np.ndarray, photo: OpenPhoto) -> Measured:
        rgb, shape = at_detail(image), _full_shape(photo.data, image)
        found, scale = leaves_of(rgb, photo, self.segmenter), _scale_of(photo)
        ruler = _Ruler(float(np.sqrt(np.prod(shape) / np.prod(found.shape))), scale or np.nan)
        is_drawn = "mask" in photo.photo.masks
        kept, leaves, lesions = [], [], []
        for number, leaf in enumerate(found.each, 1):
            least = self.min_lesion.pixels(leaf.area * ruler.zoom**2, scale, is_drawn)
            leaf, spots, n_specks = _without_specks(leaf, least / ruler.zoom**2)
            kept.append(leaf)
            counts = {"leaf": number, "n_lesions": len(spots), "n_specks": n_specks}
            leaves.append(counts | _leaf_row(leaf, rgb.shape, ruler))
            for count, spot in enumerate(spots, 1):
                lesions.append(
                    {"leaf": number, "lesion": count} | _lesion_row(spot, leaf, rgb, ruler)
                )
        return Measured(rgb, replace(found, each=tuple(kept)), shape, leaves, lesions)


def _scale_of(photo: OpenPhoto) -> float | None:
    if isinstance(photo.photo, ScaledPhoto) and photo.photo.mm_per_pixel:
        return photo.photo.mm_per_pixel
    dpi = scanned_dpi(photo.data) if photo.data else None
    return MM_AN_INCH / dpi if dpi else None


def _full_shape(data: bytes | None, decoded: np.ndarray) -> tuple[int, int]:
    """Only a JPEG is decoded at less."""
    height, width = decoded.shape[:2]
    if not data or not data.startswith(b"\xff\xd8"):
        return height, width
    short, long = sorted(open_image(data).size)
    return (long, short) if height > width else (short, long)


def _without_specks(leaf: Leaf, least: float) -> tuple[Leaf, list[Piece], int]:
    """The leaf with only its lesions of `least` pixels or more, those, and the number of others."""
    lesion, spots, n_specks = leaf.lesion.copy(), [], 0
    for spot in pieces(leaf.lesion):
        if spot.area >= least:
            spots.append(spot)
        else:
            lesion[spot.box] &= ~spot.mask
            n_specks += 1
    return replace(leaf, lesion=lesion), spots, n_specks


def _leaf_row(leaf: Leaf, frame: tuple[int, ...], ruler: _Ruler) -> Row:
    diseased = np.count_nonzero(leaf.lesion)
    area, lesion_area = leaf.area * ruler.zoom**2, diseased * ruler.zoom**2
    return _extent(leaf.outline(), _corner(leaf), ruler) | {
        "diseased_share": diseased / leaf.area,
        "hole_share": leaf.hole_share,
        "leaf_area_mm2": area * ruler.mm_per_pixel**2,
        "lesion_area_mm2": lesion_area * ruler.mm_per_pixel**2,
        "leaf_area_px": round(area),
        "lesion_area_px": round(lesion_area),
        "doubt": leaf.doubt.reason if leaf.doubt else "",
        "remedy": leaf.doubt.remedy if leaf.doubt else "",
        "cut_by_frame": leaf.touches_frame(frame),
        "mm_per_pixel": ruler.mm_per_pixel,
    }


def _lesion_row(spot: Piece, leaf: Leaf, rgb: np.ndarray, ruler: _Ruler) -> Row:
    """`spot` lies within the leaf's box."""
    outline, area = spot.outline(), spot.area * ruler.zoom**2
    hull = cv2.convexHull(outline)
    # The outline runs through the pixels' middles, half a pixel inside the lesion's edge.
    hull_area = cv2.contourArea(hull) + cv2.arcLength(hull, True) / 2 + 1
    across = 2 * cv2.minEnclosingCircle(hull)[1] + 1
    colour = cv2.mean(rgb[leaf.box][spot.box], spot.mask.view(np.uint8))[:3]
    return _extent(outline, _corner(leaf) + _corner(spot), ruler) | {
        "area_mm2": area * ruler.mm_per_pixel**2,
        "area_px": round(area),
        "roundness": min(4 * spot.area / (np.pi * across**2), 1),
        "solidity": min(spot.area / hull_area, 1),
        "colour": f"#{bytes(map(round, colour)).hex()}",
    }


def _corner(piece: Piece) -> np.ndarray:
    return np.array([piece.box[1].start, piece.box[0].start])


def _extent(outline: np.ndarray, corner: np.ndarray, ruler: _Ruler) -> Row:
    """The middle and the sides of the tightest rectangle around an outline from that corner."""
    middle, sides, _ = cv2.minAreaRect(outline)
    x, y = (corner + middle) * ruler.zoom
    width, length = ((side + 1) * ruler.zoom for side in sorted(sides))
    return {
        "length_mm": length * ruler.mm_per_pixel,
        "width_mm": width * ruler.mm_per_pixel,
        "length_px": length,
        "width_px": width,
        "x": round(x),
        "y": round(y),
    }
