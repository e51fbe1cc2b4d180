"""Which of the things on a background are leaves, and not rulers, coins, labels or fingers."""

from collections.abc import Iterator

import cv2
import numpy as np

from fadm.imaging.quantiles import median, quantile
from fadm.segmentation.colours import (
    green_and_brown,
    grey_level,
    is_brown,
    is_green,
    is_purple,
    is_skin,
    sampled_tones,
)
from fadm.segmentation.parting import parted
from fadm.segmentation.pieces import Piece, fill_holes, grown, opened, pieces, shrunk

LEAST_OF_FRAME, LEAST_PIXELS = 3e-4, 12
"""Anything smaller is dust."""
LEAST_OF_LARGEST = 0.02
"""Beside a leaf, anything smaller is a crumb."""
LIVING = 0.1
"""A thing lives if this fraction of it is green."""
DARK, PALE = 60, 125
"""Grey levels: of a leaf so dark that it has no clear colour, and of a label."""
RECTANGLE, DISC = 0.9, 0.94
"""How much of its rectangle or its circle a made thing fills. An ellipse fills 0.79 of one."""
STRIP = 3
"""A rectangle this many times as long as wide may be cut from a blade."""
PRINTED = 0.05
"""The range of tint in a patch of printed colour is below this. Tissue has veins and spots."""
SEEN_THROUGH, OF_A_HOLE = 0.05, 0.25
"""In a hole, this close to the background's tone, besides its spread, is this fraction of it."""
STICKS_OUT = 0.7
"""A part may be foreign if this fraction of it lies outside the convex hull of the green."""
ALONG_THE_FRAME = 0.3
"""With this fraction of its outline on the frame's edge, a thing may be a table or foliage."""


def leaves_among(things: np.ndarray, rgb: np.ndarray, any_colour: bool = False) -> list[Piece]:
    """The leaves in a mask of all that lies on the background."""
    least = max(LEAST_OF_FRAME * things.size, LEAST_PIXELS)
    solids = [_with_true_holes(thing, things, rgb) for thing in pieces(things, least)]
    candidates = [
        part
        for thing in _outermost(solids, things.shape)
        for part in _freed(thing, rgb, least)
        if _may_be_leaf(part, rgb) and (any_colour or _has_a_leafs_colour(part, rgb))
    ]
    living = [thing for thing in candidates if _lives(thing, rgb)]
    if living:
        candidates = [
            thing
            for thing in candidates
            if thing in living or thing.frame_share(rgb.shape) < ALONG_THE_FRAME
        ]
    leaves = [leaf for thing in candidates for leaf in parted(thing, rgb.shape)]
    largest = max((leaf.area for leaf in leaves), default=0)
    return [leaf for leaf in leaves if leaf.area >= LEAST_OF_LARGEST * largest]


def _with_true_holes(thing: Piece, things: np.ndarray, rgb: np.ndarray) -> Piece:
    """Fill what only resembles the background, such as mildew, glare or a grey lesion."""
    thing = thing.with_margin(8, things.shape)
    solid, colours = fill_holes(thing.mask), rgb[thing.box]
    gaps = list(pieces(solid & ~thing.mask, LEAST_PIXELS))
    holes = [gap for gap in gaps if gap.area > thing.area / 2]
    if gaps and (outside := ~grown(solid, 2) & ~things[thing.box]).any():
        usual = median(around := sampled_tones(colours, outside))
        tolerance = SEEN_THROUGH + np.minimum(median(np.abs(around - usual)), 2 * SEEN_THROUGH)
        for gap in gaps:
            alike = np.abs(sampled_tones(colours[gap.box], gap.mask) - usual) < tolerance
            if alike.all(axis=1).mean() > OF_A_HOLE:
                holes.append(gap)
    for hole in holes:
        solid[hole.box] &= ~fill_holes(hole.mask)
    return Piece(thing.box, solid, int(np.count_nonzero(solid)))


def _outermost(solids: list[Piece], shape: tuple[int, ...]) -> list[Piece]:
    """Without the things that lie within the filled part of another."""
    covered, kept = np.zeros(shape, bool), []
    for thing in sorted(solids, key=lambda thing: -thing.area):
        if not (covered[thing.box] & thing.mask).any():
            covered[thing.box] |= thing.mask
            kept.append(thing)
    return kept


def _freed(thing: Piece, rgb: np.ndarray, least: float) -> Iterator[Piece]:
    """What is left of a thing without any ruler, coin or finger that lies against its green."""
    green = opened(green_and_brown(rgb[thing.box])[0] & thing.mask, 1)
    mask = thing.mask.copy()
    if np.count_nonzero(green) > LIVING * thing.area:
        hull = cv2.convexHull(Piece(thing.box, green, 0).outline())
        within = cv2.fillConvexPoly(np.zeros(mask.shape, np.uint8), hull, 1)
        for part in pieces(fill_holes(opened(mask & ~green, 1)), least):
            sticks_out = 1 - within[part.box][part.mask].mean() > STICKS_OUT
            if sticks_out and _is_foreign(part, thing, hull, rgb):
                wider = part.with_margin(3, mask.shape)
                mask[wider.box] &= ~grown(wider.mask, 3) | green[wider.box]
    for part in pieces(mask, least):
        yield part.moved(thing.box)


def _is_foreign(part: Piece, thing: Piece, hull: np.ndarray, rgb: np.ndarray) -> bool:
    if _is_disc(part):
        return True
    placed = part.moved(thing.box)
    is_finger = placed.touches_frame(rgb.shape) and is_skin(*_usual_tone(placed, rgb)[1:])
    return (is_finger or _is_rectangle(part)) and not _continues(part, hull)


def _continues(part: Piece, hull: np.ndarray) -> bool:
    """Whether a part goes on from a blade as its dead end does: together they are no wider."""
    outline = part.outline() + np.array([part.box[1].start, part.box[0].start], np.int32)
    both, leaf, own = (
        min(cv2.minAreaRect(points)[1]) for points in (np.vstack([outline, hull]), hull, outline)
    )
    return both < 1.25 * leaf and (own > 0.6 * leaf or both < 1.05 * leaf)


def _may_be_leaf(thing: Piece, rgb: np.ndarray) -> bool:
    if thing.touches_frame(rgb.shape) and np.count_nonzero(fill_holes(thing.mask)) > 2 * thing.area:
        return False  # It surrounds the background, as a mat around a sheet does.
    if _is_disc(thing):
        return _lives(thing, rgb)  # A green one was punched from a leaf.
    if _is_rectangle(thing):
        return _is_cut_from_a_leaf(thing, rgb)
    return True


def _has_a_leafs_colour(thing: Piece, rgb: np.ndarray) -> bool:
    if _lives(thing, rgb):
        return True
    light, red, yellow = _usual_tone(thing, rgb)
    return bool(is_brown(red, yellow) or is_purple(red, yellow) or grey_level(light) < DARK)


def _is_cut_from_a_leaf(thing: Piece, rgb: np.ndarray) -> bool:
    colours, lives = rgb[thing.box], _lives(thing, rgb)
    if _has_ticks(thing, colours) or _has_ink(thing, colours):
        return False
    width, length = sorted(cv2.minAreaRect(thing.outline())[1])
    if length > STRIP * width:
        return lives or bool(is_brown(*_usual_tone(thing, rgb)[1:]))
    if not lives or thing.touches_frame(rgb.shape):
        return lives
    wider = thing.with_margin(1, rgb.shape)
    if not (inner := shrunk(wider.mask, 3)).any():
        return False
    tints = sampled_tones(cv2.blur(rgb[wider.box], (3, 3)), inner)[:, 1:]
    return bool((quantile(tints, 0.95) - quantile(tints, 0.05)).max() > PRINTED)


def _has_ink(thing: Piece, colours: np.ndarray) -> bool:
    """Whether it is pale, with marks that are less than half as light, and not brown."""
    light, red, yellow = sampled_tones(colours, thing.mask).T
    grey = grey_level(light)
    ink = (grey < median(grey) / 2) & ~is_brown(red, yellow)
    return bool(median(grey) > PALE and ink.mean() > 0.01)


def _has_ticks(thing: Piece, colours: np.ndarray) -> bool:
    """Whether at least 24 marks repeat at even steps along either long side."""
    corners = cv2.boxPoints(cv2.minAreaRect(thing.outline()))
    sides = np.hypot(*np.diff(corners[:3], axis=0).T)
    corners = np.roll(corners, -int(sides[1] > sides[0]), axis=0)
    length = round(float(sides.max()))
    if length < 60:
        return False
    upright = np.array([[0, 0], [length, 0], [length, 16]], np.float32)
    grey = cv2.cvtColor(colours, cv2.COLOR_RGB2GRAY)
    strip = cv2.warpAffine(grey, cv2.getAffineTransform(corners[:3], upright), (length, 16))
    for band in (strip[2:5], strip[11:14]):
        power = np.abs(np.fft.rfft(np.diff(band.mean(axis=0)[4:-4])))[24:] ** 2
        # A few frequencies hold over a third of the power, and swing by a few grey levels.
        if np.sort(power)[-4:].sum() > max(0.35 * power.sum(), (1.5 * length) ** 2):
            return True
    return False


def _is_rectangle(thing: Piece) -> bool:
    _, (width, height), _ = cv2.minAreaRect(thing.outline())
    return thing.area > RECTANGLE * (width + 1) * (height + 1)


def _is_disc(thing: Piece) -> bool:
    """Round, or a fifth less so from being seen at a slant."""
    if len(outline := thing.outline()) < LEAST_PIXELS:
        return False
    ellipse = cv2.fitEllipse(outline)
    if not 0.8 * max(ellipse[1]) < min(ellipse[1]) < 2 * max(thing.mask.shape):
        return False
    drawn = cv2.ellipse(np.zeros(thing.mask.shape, np.uint8), ellipse, 1, -1).view(bool)
    both = np.count_nonzero(drawn & thing.mask)
    return bool(both > DISC * (thing.area + np.pi * np.prod(ellipse[1]) / 4 - both))


def _lives(thing: Piece, rgb: np.ndarray) -> bool:
    _, red, yellow = sampled_tones(rgb[thing.box], thing.mask).T
    return bool(is_green(red, yellow).mean() > LIVING)


def _usual_tone(thing: Piece, rgb: np.ndarray) -> np.ndarray:
    return median(sampled_tones(rgb[thing.box], thing.mask))
