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
from fadm.segmentation.pieces import Piece, bounding_box, pieces
from fadm.severity.doubts import accepted
from fadm.severity.drawn import leaves_of
from fadm.severity.necrosis import necrotic
from fadm.severity.scales import scale_of
from fadm.severity.specks import MinLesion
from fadm.support.errors import check_choice

Row = dict[str, object]
COUNTS = ("all", "necrotic")
"""What counts as disease: all of each lesion, or only its dead tissue."""
TISSUE_SHARES = ("necrotic_share", "chlorotic_share")
LEAF_COLUMNS = (
    *("leaf", "diseased_share", *TISSUE_SHARES, "hole_share", "n_lesions", "leaf_area_mm2"),
    *("lesion_area_mm2", "grade", "doubt", "length_mm", "width_mm", "leaf_area_px"),
    *("lesion_area_px", "length_px", "width_px", "x", "y", "cut_by_frame", "mm_per_pixel"),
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
    is_accepted: bool = False
    """Whether the user has checked its outlines, so that no doubt of them stands."""


class Measured(NamedTuple):
    """The photo and its masks as decoded, the upright file's height and width, and the rows."""

    rgb: np.ndarray
    found: Leaves
    shape: tuple[int, int]
    leaves: list[Row]
    lesions: list[Row]
    yellow: tuple[np.ndarray, ...]
    """Each leaf's chlorotic tissue, within its box, whether or not that counts as lesion."""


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
    count: str = "all"

    def __post_init__(self) -> None:
        check_choice("tissue to count", self.count, COUNTS)

    def decode_size(self) -> int:
        return DETAIL

    def apply(self, image: np.ndarray, photo: OpenPhoto) -> Measured:
        rgb, shape = at_detail(image), _full_shape(photo.data, image)
        listed = photo.photo if isinstance(photo.photo, ScaledPhoto) else ScaledPhoto(image)
        found = leaves_of(rgb, photo, self.segmenter)
        found = accepted(found) if listed.is_accepted else found
        scale = scale_of(photo.data, listed.mm_per_pixel)
        zoom = float(np.sqrt(np.prod(shape) / np.prod(found.shape)))
        ruler = _Ruler(zoom, scale.mm_per_pixel or np.nan)
        is_drawn = "mask" in photo.photo.masks
        kept, leaves, lesions, yellow = [], [], [], []
        for number, whole in enumerate(found.each, 1):
            least = self.min_lesion.pixels(whole.area * zoom**2, scale, is_drawn) / zoom**2
            every = _without_specks(whole.lesion, least, whole.painted)
            is_dead = necrotic(rgb[whole.box], whole.mask, every.mask)
            dead = _without_specks(is_dead, least, whole.painted)
            counted = dead if self.count == "necrotic" else every
            kept.append(leaf := replace(whole, lesion=counted.mask))
            yellow.append(every.mask & ~dead.mask)
            row: Row = {
                "leaf": number,
                "n_lesions": len(counted.each),
                "n_specks": every.n_specks,
                "necrotic_share": dead.area / leaf.area,
                "chlorotic_share": (every.area - dead.area) / leaf.area,
            }
            leaves.append(row | _leaf_row(leaf, rgb.shape, ruler))
            for count, spot in enumerate(counted.each, 1):
                lesions.append(
                    {"leaf": number, "lesion": count} | _lesion_row(spot, leaf, rgb, ruler)
                )
        found = replace(found, each=tuple(kept))
        return Measured(rgb, found, shape, leaves, lesions, tuple(yellow))


def _full_shape(data: bytes | None, decoded: np.ndarray) -> tuple[int, int]:
    """Only a JPEG is decoded at less."""
    height, width = decoded.shape[:2]
    if not data or not data.startswith(b"\xff\xd8"):
        return height, width
    short, long = sorted(open_image(data).size)
    return (long, short) if height > width else (short, long)


class _Spots(NamedTuple):
    mask: np.ndarray
    each: list[Piece]
    n_specks: int

    @property
    def area(self) -> int:
        return sum(spot.area for spot in self.each)


def _without_specks(mask: np.ndarray, least: float, painted: np.ndarray | None = None) -> _Spots:
    """The spots that have `least` pixels or more, or that the user painted."""
    kept, spots, n_specks = mask.copy(), [], 0
    box = bounding_box(mask)
    for spot in (part.moved(box) for part in pieces(mask[box])):
        if spot.area >= least or (painted is not None and painted[spot.box][spot.mask].any()):
            spots.append(spot)
        else:
            kept[spot.box] &= ~spot.mask
            n_specks += 1
    return _Spots(kept, spots, n_specks)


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
