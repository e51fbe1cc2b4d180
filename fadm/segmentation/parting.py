"""Parting leaves that touch.

Where two leaves meet, the outline has a sharp notch on either side, and the notches point at each
other. A leaf's own lobes are small, and the neck of a twisted blade has no sharp notch.
"""

from typing import NamedTuple

import cv2
import numpy as np

from fadm.segmentation.pieces import SQUARE, Piece, depths, labelled_pieces

WIDEST_NOTCH = np.radians(75)
"""Two round leaves that touch make a notch of about 60°."""
SEAM_NOTCH = np.radians(20)
"""Blades that lie side by side make a notch sharper than this, and may touch for a long way."""
AIM, SEAM_AIM = np.radians(35), np.radians(10)
"""How far a notch may point away from its partner, across a short contact and along a seam."""
LONGEST_CONTACT = 2.5
"""In half-widths of the leaf, unless it is a seam."""
LEAST_PART = 0.2
"""A part with less than this fraction of the largest part's area is a lobe."""
BLADES = 30
"""Blades side by side have more area than this many squares of their half-width."""
LEAST_REACH = 6
"""The pixels along an outline over which a corner is more than noise."""
GAP = 2
"""The pixels between parted leaves, so that they stay apart in a mask."""


class Notch(NamedTuple):
    """Its tip and the unit vector that it points along, as (x, y), and its opening in radians."""

    tip: np.ndarray
    aim: np.ndarray
    opening: float


def half_width(mask: np.ndarray) -> float:
    """The radius of the largest disc within it."""
    return float(depths(mask).max())


def notches(mask: np.ndarray, radius: float, widest: float = WIDEST_NOTCH) -> list[Notch]:
    """The sharp inward corners of a mask's outlines, at the scale of its half-width."""
    outlines = cv2.findContours(mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    reach = max(round(radius), LEAST_REACH)
    found = []
    for outline in outlines:
        if len(outline) > 4 * reach:
            found += _notches_of(outline[:, 0].astype(np.float32), reach, widest)
    return found


def _notches_of(points: np.ndarray, reach: int, widest: float) -> list[Notch]:
    before, after = (np.roll(points, step, axis=0) - points for step in (reach, -reach))
    cross = before[:, 0] * after[:, 1] - before[:, 1] * after[:, 0]
    opening = np.arctan2(np.abs(cross), (before * after).sum(axis=1))
    # OpenCV keeps the mask on one hand, so the sign tells a notch from a leaf's tip.
    sharp = np.flatnonzero((opening < widest) & (cross < 0))
    found, taken = [], np.zeros(len(points), bool)
    for at in sharp[np.argsort(opening[sharp], kind="stable")].tolist():
        if not taken[at]:
            taken[np.arange(at - reach, at + reach + 1) % len(points)] = True
            # The end of a narrow gap is blunt, so a seam shows best from further away.
            near, far = _notch(points, at, reach), _notch(points, at, 4 * reach)
            found.append(near if near.opening < far.opening else far)
    return found


def _notch(points: np.ndarray, at: int, reach: int) -> Notch:
    reach = min(reach, len(points) // 4)
    sides = points[[(at - reach) % len(points), (at + reach) % len(points)]] - points[at]
    sides /= np.linalg.norm(sides, axis=1, keepdims=True) + 1e-3
    aim = -sides.sum(axis=0)
    return Notch(points[at], aim / (np.hypot(*aim) + 1e-6), float(np.arccos(sides[0] @ sides[1])))


def parted(thing: Piece, frame: tuple[int, ...]) -> list[Piece]:
    """The leaves that a thing is made of. Most things are one."""
    radius = half_width(thing.mask)
    found = notches(thing.mask, radius)
    cuts = _cuts(found, radius, thing, frame)
    if not cuts:
        return [thing]
    cut = thing.mask.astype(np.uint8)
    cv2.polylines(cut, np.rint(cuts).astype(np.int32), False, 0, GAP)
    count, labels = cv2.connectedComponents(cut)
    areas = np.bincount(labels.ravel(), minlength=count)
    areas[0] = 0
    is_leaf = areas >= LEAST_PART * areas.max()
    if is_leaf.sum() < 2:
        return [thing]
    parts = _shared_out(thing.mask, labels * is_leaf[labels])
    are_blades = thing.area > BLADES * radius**2 and any(n.opening < SEAM_NOTCH for n in found)
    if not are_blades and any(notches(part.mask, half_width(part.mask)) for part in parts):
        return [thing]  # It is one leaf, with deep lobes.
    return [part.moved(thing.box) for part in parts]


def _cuts(
    found: list[Notch], radius: float, thing: Piece, frame: tuple[int, ...]
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Lines between notches that face each other, nearest first, and seams out of the frame."""
    pairs = [
        (float(np.hypot(*(first.tip - second.tip))), i, j)
        for i, first in enumerate(found)
        for j, second in enumerate(found[:i])
        if _face_each_other(first, second, radius) and _is_within(first.tip, second.tip, thing.mask)
    ]
    cuts, free = [], set(range(len(found)))
    for _, i, j in sorted(pairs):
        if {i, j} <= free:
            free -= {i, j}
            cuts.append((found[i].tip, found[j].tip))
    for notch in (found[i] for i in sorted(free)):
        if notch.opening < SEAM_NOTCH and (end := _seam_end(notch, thing, frame)) is not None:
            cuts.append((notch.tip, end))
    return cuts


def _face_each_other(first: Notch, second: Notch, radius: float) -> bool:
    between = second.tip - first.tip
    length = float(np.hypot(*between))
    if length <= 2 * GAP:
        return bool(first.aim @ second.aim < 0)
    aim = min(first.aim @ between, -second.aim @ between) / length
    if length < LONGEST_CONTACT * radius:
        return bool(aim > np.cos(AIM))
    return bool(max(first.opening, second.opening) < SEAM_NOTCH and aim > np.cos(SEAM_AIM))


def _is_within(start: np.ndarray, end: np.ndarray, mask: np.ndarray) -> bool:
    x, y = np.rint(np.linspace(start, end, 20)).astype(np.intp).T
    return bool(mask[y, x].mean() > 0.7)


def _seam_end(notch: Notch, thing: Piece, frame: tuple[int, ...]) -> np.ndarray | None:
    """Where the seam beyond a notch leaves the photo, if the leaves do not end before that."""
    height, width = thing.mask.shape
    path = notch.tip + np.arange(2 * GAP, height + width)[:, None] * notch.aim
    x, y = np.rint(path).astype(np.intp).T
    inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
    inside[inside] = thing.mask[y[inside], x[inside]]
    end = int(inside.argmin())
    row, column = y[end] + thing.box[0].start, x[end] + thing.box[1].start
    return None if 0 <= row < frame[0] and 0 <= column < frame[1] else path[end]


def _shared_out(mask: np.ndarray, labels: np.ndarray) -> list[Piece]:
    """Give each pixel of the mask to the nearest labelled part, and leave a gap between parts."""
    nearest = cv2.distanceTransformWithLabels((labels == 0).view(np.uint8), cv2.DIST_L2, 3)[1]
    owners = (nearest * mask).astype(np.uint16)
    owners[cv2.dilate(owners, SQUARE) != owners] = 0
    return list(labelled_pieces(owners.astype(np.int32), int(owners.max()) + 1))
