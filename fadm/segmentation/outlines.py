"""The outline of each leaf in a photo."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from fadm.datasets.images import WORKING_SIZE
from fadm.segmentation import doubts
from fadm.segmentation.arbitration import corrected, judge
from fadm.segmentation.background import Background, find_background
from fadm.segmentation.colours import green_and_brown, is_brown, is_green
from fadm.segmentation.foreground import meet_at_edges, things_on
from fadm.segmentation.found import Doubt, drawn_leaves
from fadm.segmentation.network import CERTAIN, SURE, resized, score_pixels, usual_score
from fadm.segmentation.pieces import (
    Piece,
    as_one_piece,
    coverage,
    fill_holes,
    halved,
    pieces,
    shrunk,
)
from fadm.segmentation.surface import is_one_leaf
from fadm.segmentation.things import ALONG_THE_FRAME, leaves_among

SEARCH_AREA = 800_000
"""The photo is halved until it has no more pixels than this, and leaves are looked for there."""
THIN = 20
"""If the usual leaf is narrower than this many pixels, the search is repeated at twice the size."""
CLOSE_UP = 0.02
"""With less of the frame left for a background, one leaf fills the photo."""
LEAST_PLANT = 0.02
"""Of the frame: anything smaller in a field is not what the photo is of."""
UNSURE_IN_FIELD = 0.4
"""A leaf stands out if all that the network is unsure of has less than this of its area."""
PLAIN = 0.03
"""A background is plain if at least this fraction of the frame shows it smooth."""
CLOSER_SIDE, CLOSER_SMOOTH = 384, 0.2
"""Between blades it is sought at this size, where its tint may change this much in a pixel."""
SEVERAL, SLENDER = 3, 6
"""That must give so many blades without doubt, each so many times as long as it is wide."""


class Outline(NamedTuple):
    """A leaf in a copy of the photo whose height and width are `frame`."""

    piece: Piece
    frame: tuple[int, ...]
    doubt: Doubt | None = None
    in_field: bool = False
    is_drawn: bool = False
    disputed: np.ndarray | None = None
    """A small mask of the whole photo: where it is unclear whether there is leaf."""


def find_outlines(rgb: np.ndarray) -> list[Outline]:
    """Each leaf that lies on a plain background or, without one, the leaf that the photo is of."""
    sizes = search_sizes(rgb)
    scores = score_pixels(sizes[0])
    if coverage(scores.leaf < 0) < CLOSE_UP:
        return [_whole_frame(sizes[0])]
    if scores.field < SURE:
        return _on_background(sizes, scores.leaf)
    found = _in_field(sizes[0], scores.leaf)
    return (any(each.doubt for each in found) and _side_by_side(sizes)) or found


def _whole_frame(rgb: np.ndarray, doubt: Doubt | None = None) -> Outline:
    return Outline(as_one_piece(np.ones(rgb.shape[:2], bool)), rgb.shape[:2], doubt, in_field=True)


def _side_by_side(sizes: list[np.ndarray]) -> list[Outline]:
    """Blades that leave only narrow strips of a sheet, which the network takes for foliage."""
    if min(sizes[0].shape[:2]) <= WORKING_SIZE:  # Too small to show the strips.
        return []
    background = background_between_blades(resized(sizes[0], CLOSER_SIDE, CLOSER_SIDE))
    if background.extent < PLAIN:
        return []
    search = partial(things_on, background)
    found = outlines_among(search(sizes[0]), sizes, search)
    return found if are_blades(found) else []


def background_between_blades(thumbnail: np.ndarray) -> Background:
    return find_background(thumbnail, CLOSER_SMOOTH, green_vote=0)


def are_blades(found: list[Outline]) -> bool:
    sure = sum(not each.doubt and _slenderness(each.piece) > SLENDER for each in found)
    return sure >= max(SEVERAL, 0.8 * len(found))


def _slenderness(leaf: Piece) -> float:
    return float(np.hypot(*leaf.mask.shape)) ** 2 / leaf.area


def _in_field(rgb: np.ndarray, scores: np.ndarray) -> list[Outline]:
    """The network's largest leaf. Without one, all that has a plant's colours."""
    frame = rgb.shape[:2]
    leaves = list(pieces(fill_holes(_sharp_mask(rgb, scores)), LEAST_PLANT * rgb[..., 0].size))
    if not leaves:
        plant = np.logical_or(*green_and_brown(rgb))
        if coverage(plant) < LEAST_PLANT:
            return []
        return [Outline(as_one_piece(plant), frame, doubts.FOLIAGE, in_field=True)]
    leaf = max(leaves, key=lambda piece: piece.area)
    unsure = np.abs(scores) < SURE
    stands_out = coverage(unsure) < UNSURE_IN_FIELD * leaf.area / rgb[..., 0].size
    doubt = None if stands_out else doubts.FOLIAGE
    return [Outline(leaf, frame, doubt, in_field=True, disputed=unsure)]


def _on_background(sizes: list[np.ndarray], scores: np.ndarray) -> list[Outline]:
    """What differs from the background's colour, but for where the network knows better."""
    rgb = sizes[0]
    thumbnail = resized(rgb, *scores.shape)
    background = find_background(thumbnail, among=scores < 0)
    tint = np.array([background.red, background.yellow])
    is_unclear = coverage(scores > 0) > 0.5 and usual_score(scores) < CERTAIN
    if is_unclear and (is_green(*tint) or is_brown(*tint)):
        return [_whole_frame(rgb, doubts.FOLIAGE)]  # The background may be a part of a close-up.
    things = things_on(background, rgb)
    verdict = judge(things, thumbnail, background, scores)
    found = outlines_among(
        corrected(things, rgb, verdict),
        sizes,
        lambda larger: corrected(things_on(background, larger), larger, verdict),
    )
    if not found and coverage(scores > CERTAIN) > LEAST_PLANT:
        return _in_field(rgb, scores)  # Such as a dead piece of blade that is shaped like a label.
    return [outline._replace(disputed=verdict.disputed) for outline in found]


def _sharp_mask(rgb: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The network's leaves, with their edge moved to the strongest one nearby in the photo."""
    leaf = cv2.resize(scores, rgb.shape[1::-1]) > 0
    blur = (leaf.size / scores.size) ** 0.5 / 2
    return meet_at_edges(rgb, shrunk(leaf, blur), shrunk(~leaf, blur))


def drawn_outlines(leaf: np.ndarray) -> list[Outline]:
    return [Outline(part, leaf.shape, is_drawn=True) for part in drawn_leaves(leaf)]


def search_sizes(rgb: np.ndarray) -> list[np.ndarray]:
    """The photo at the size of the search, and then at twice that, if it has the pixels."""
    sizes = [rgb]
    while sizes[0][..., 0].size > SEARCH_AREA:
        sizes = [halved(sizes[0]), sizes[0]]
    return sizes


def outlines_among(
    things: np.ndarray,
    sizes: list[np.ndarray],
    search_again: Callable[[np.ndarray], np.ndarray],
    any_colour: bool = False,
) -> list[Outline]:
    """The leaves among the things of `sizes[0]`, each with any doubt of it."""
    rgb = sizes[0]
    leaves = leaves_among(things, rgb, any_colour)
    widths = [leaf.area / np.hypot(*leaf.mask.shape) for leaf in leaves]
    if len(sizes) > 1 and leaves and np.median(widths) < THIN:
        rgb = sizes[1]
        leaves = leaves_among(search_again(rgb), rgb, any_colour)
    found = zip(leaves, doubts.of_outlines(leaves, rgb), strict=True)
    return [Outline(leaf, rgb.shape[:2], doubt or _at_the_side(leaf, rgb)) for leaf, doubt in found]


def _at_the_side(leaf: Piece, rgb: np.ndarray) -> Doubt | None:
    """Beside a sheet that is held in the field, other plants show."""
    is_cut_off = leaf.frame_share(rgb.shape) > ALONG_THE_FRAME
    return doubts.FOLIAGE if is_cut_off and not is_one_leaf(rgb[leaf.box], leaf.mask) else None
