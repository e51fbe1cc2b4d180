"""Which of the things on a sheet are leaves, and not rulers, coins, labels or colour cards."""

from collections.abc import Iterator

import cv2
import numpy as np

from fadm.persistence.frozen.sheet import SQUARE, Sheet, tones
from fadm.segmentation.pieces import Piece, fill_holes, pieces

_LEAST_OF_FRAME = 5e-4
_LEAST_OF_LARGEST = 0.02


def leaves_on(sheet: Sheet, rgb: np.ndarray) -> np.ndarray:
    """The mask of the things that are leaves."""
    least = max(_LEAST_OF_FRAME * sheet.things.size, 12)
    things = sheet.things.copy()
    for card in _colour_cards(sheet, least):
        cv2.fillConvexPoly(things.view(np.uint8), card, 0)
    for thing in pieces(things.copy(), least):
        _cut_off_what_touches(thing, sheet.green[thing.box], things[thing.box], least)
    living: list[Piece] = []
    dead: list[Piece] = []
    for thing in pieces(things, least):
        colours, green = rgb[thing.box], sheet.green[thing.box][thing.mask].mean()
        if not _is_made(thing, colours, green):
            (living if green > 0.1 else dead).append(thing)
    # With nothing else, a brown strip is a cut leaf, and what comes in from the edge is no hand.
    dead = [thing for thing in dead if _is_plant_brown(rgb[thing.box][thing.mask])]
    plain = [t for t in dead if _squareness(t) < 0.9 and not t.touches_frame(things.shape)]
    found = living + plain or dead
    largest, leaves = max((thing.area for thing in found), default=0), np.zeros_like(things)
    for thing in found:
        if thing.area >= _LEAST_OF_LARGEST * largest:
            leaves[thing.box] |= thing.mask
    return leaves


def _colour_cards(sheet: Sheet, least: float) -> Iterator[np.ndarray]:
    """The corners of each rectangle of patches, several of which are blue or purple."""
    patches = list(pieces(sheet.vivid, least / 2))
    if len(patches) < 2:
        return
    side = round(np.median([patch.area for patch in patches]) ** 0.5)
    parts = sheet.vivid.copy()
    for thing in pieces(sheet.things):  # A leaf is no patch, however near it lies.
        is_patch = _squareness(thing) > 0.85 and thing.area < 4 * side**2
        beside = cv2.dilate(sheet.vivid[thing.box].view(np.uint8), SQUARE, iterations=2)[
            thing.mask
        ].any()
        parts[thing.box] |= thing.mask & (is_patch or beside)
    joined = cv2.morphologyEx(parts.view(np.uint8), cv2.MORPH_CLOSE, np.ones((side // 2 + 1,) * 2))
    for card in pieces(fill_holes(joined), 4 * side**2):
        if _squareness(card) > 0.7 and sheet.vivid[card.box][card.mask].mean() > 0.08:
            middle, sides, angle = cv2.minAreaRect(card.outline())
            middle = middle[0] + card.box[1].start, middle[1] + card.box[0].start
            yield cv2.boxPoints((middle, np.add(sides, 6).tolist(), angle)).astype(np.int32)


def _cut_off_what_touches(
    thing: Piece, green: np.ndarray, things: np.ndarray, least: float
) -> None:
    """Take off a ruler or a coin that lies against a leaf, or under it."""
    living = Piece(thing.box, green & thing.mask, thing.area)
    if not 0.1 < np.count_nonzero(living.mask) / thing.area < 0.97:
        return
    hull = cv2.fillConvexPoly(np.zeros(green.shape, np.uint8), cv2.convexHull(living.outline()), 1)
    rest = cv2.morphologyEx((thing.mask & ~green).view(np.uint8), cv2.MORPH_OPEN, SQUARE)
    for part in pieces(fill_holes(rest), least):
        if hull[part.box][part.mask].mean() < 0.3 and (_squareness(part) > 0.93 or _is_disc(part)):
            around = np.zeros(green.shape, np.uint8)
            around[part.box] = part.mask
            # A dead end of a strip of leaf is square too, but it joins on over its whole width.
            ring = cv2.dilate(around, SQUARE, iterations=3).view(bool) & ~around.view(bool)
            if _is_disc(part) or not _continues(part, living):
                things[around.view(bool) | (ring & ~green)] = False


def _continues(part: Piece, leaf: Piece) -> bool:
    """Whether the two together are no wider than the leaf."""
    both = np.concatenate([part.outline() + (part.box[1].start, part.box[0].start), leaf.outline()])  # noqa: RUF005
    width, alone = (min(cv2.minAreaRect(points)[1]) for points in (both, leaf.outline()))
    part_width = min(cv2.minAreaRect(part.outline())[1])
    return width < 1.25 * alone and (part_width > 0.6 * alone or width < 1.05 * alone)


def _is_made(thing: Piece, rgb: np.ndarray, green: float) -> bool:
    if _is_disc(thing):
        return green < 0.3  # A green one is a disc that was punched from a leaf.
    if _squareness(thing) < 0.9:
        return False
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)[thing.mask]
    is_written_on = np.median(grey) > 165 and (grey < 90).mean() > 0.01
    if is_written_on and green > 0.5:  # On a bright strip of leaf, brown marks are lesions.
        is_written_on = not _is_plant_brown(rgb[thing.mask][grey < 90])
    return bool(is_written_on or _has_ticks(thing, rgb))


def _has_ticks(thing: Piece, rgb: np.ndarray) -> bool:
    """Whether marks repeat at even steps along either long side."""
    corners = cv2.boxPoints(cv2.minAreaRect(thing.outline()))
    sides = np.hypot(*np.diff(corners[:3], axis=0).T)
    corners = np.roll(corners, -int(sides[1] > sides[0]), axis=0)
    length = round(float(sides.max()))
    if length < 60:
        return False
    flat = cv2.getAffineTransform(
        corners[:3], np.array([[0, 0], [length, 0], [length, 16]], np.float32)
    )
    strip = cv2.warpAffine(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), flat, (length, 16))
    for band in (strip[2:5], strip[11:14]):
        power = np.abs(np.fft.rfft(np.diff(band.mean(axis=0)[4:-4])))[24:] ** 2
        if np.sort(power)[-4:].sum() > max(0.35 * power.sum(), (1.5 * length) ** 2):
            return True
    return False


def _squareness(thing: Piece) -> float:
    """How much of its tightest rectangle it fills. An ellipse fills 0.79."""
    _, (width, height), _ = cv2.minAreaRect(thing.outline())
    return thing.area / ((width + 1) * (height + 1))


def _is_disc(thing: Piece) -> bool:
    """Round, or a little less so from being seen at a slant."""
    if len(outline := thing.outline()) < 12:
        return False
    ellipse = cv2.fitEllipse(outline)
    drawn = cv2.ellipse(np.zeros(thing.mask.shape, np.uint8), ellipse, 1, -1).view(bool)
    overlap = np.count_nonzero(drawn & thing.mask) / np.count_nonzero(drawn | thing.mask)
    return bool(overlap > 0.94 and min(ellipse[1]) > 0.8 * max(ellipse[1]))


def _is_plant_brown(colours: np.ndarray) -> bool:
    """From straw to reddish brown: not grey, pink, red or blue."""
    _, red, yellow = np.median(tones(colours[None])[0], axis=0)
    return bool(yellow > 0.15 and red < 1.1 * yellow)
