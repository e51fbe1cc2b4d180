"""Outlines and lesions, as strokes correct them."""

from collections.abc import Sequence

import cv2
import numpy as np

from fadm.datasets.masks import fit_mask
from fadm.segmentation import doubts
from fadm.segmentation.outlines import Outline, outlines_among, search_sizes
from fadm.segmentation.pieces import (
    Box,
    Piece,
    as_one_piece,
    coverage,
    depths,
    fill_holes,
    grown,
    opened,
    overlap,
    pieces,
)
from fadm.severity.canvas import Canvas, outline_canvas
from fadm.severity.correction import Correction
from fadm.severity.examples import OUTLINE_AREA, shrunk_mask, shrunk_to
from fadm.severity.strokes import BACKGROUND, HEALTHY, LESION, UNPAINTED

STEEPEST = 3
"""Scores are cut to this before they are smoothed, so that one pixel cannot outvote the rest."""
STRAY, REACH, LEAF_CORE = 0.01, 0.2, 0.7
"""Of the root of the photo's area: how far a stroke may stray over an outline and change only its
own pixels, and how far it otherwise spreads. It never takes this deep a part of a leaf."""
SLIVER = 2
"""Changes that are thinner than twice so many pixels are only the blur of an edge."""
PARTED = 0.15
"""A stroke parts two leaves if each has this fraction of the whole."""
CLOSE_UP = 0.95
"""A leaf with this fraction of the photo fills it."""
SAME_LEAF = 0.2
"""With this IoU, a new outline is a version of an old one, and as doubtful."""


def mended(
    default: np.ndarray, small_default: np.ndarray, scores: np.ndarray, judged: np.ndarray
) -> np.ndarray:
    """The default's mask, with all its detail, but for where the smaller scores disagree."""
    scores = cv2.GaussianBlur(scores.clip(-STEEPEST, STEEPEST), (3, 3), 0)
    disputed = fit_mask(grown(judged & ((scores > 0) != small_default), 1), default.shape)
    return (default & ~disputed) | (disputed & (cv2.resize(scores, default.shape[::-1]) > 0))


def with_scores(mask: np.ndarray, canvas: Canvas, scores: np.ndarray) -> np.ndarray:
    """As `mended`, but the smoothing changes nothing where the scores changed nothing."""
    changed = canvas.judged & ((scores > 0) != canvas.mask)
    if not changed.any():
        return mask
    # A patch that goes would leave its blurred edge behind, as a thin ring.
    left = scores > 0
    ring = left & ~opened(left, 1) & grown(changed & canvas.mask, 1)
    scores = np.where(ring, -scores, scores)
    return mended(mask, canvas.mask, scores, grown(changed, 1) & canvas.judged)


def lesion_marks(parts: np.ndarray, box: Box, shape: tuple[int, ...]) -> np.ndarray:
    """The marks for a canvas of this shape, which shows that box of the photo."""
    own = _resized(parts[box], shape)
    return (own == LESION).astype(np.int8) - (own == HEALTHY)


def outline_marks(parts: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    own = _resized(parts, shape)
    return (own != UNPAINTED) * np.where(own == BACKGROUND, np.int8(-1), np.int8(1))


def _resized(parts: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return cv2.resize(parts, shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)


def as_mask(outlines: Sequence[Outline]) -> np.ndarray:
    """At the size that they were found at."""
    whole = np.zeros(outlines[0].frame if outlines else (1, 1), bool)
    for outline in outlines:
        whole[outline.piece.box] |= outline.piece.mask
    return whole


def contradicts(parts: np.ndarray, outlines: Sequence[Outline]) -> bool:
    leaf = as_mask(outlines)
    marks = outline_marks(parts, leaf.shape if outlines else parts.shape)
    return bool(np.where(leaf, marks < 0, marks > 0).any())


def canvas_of_outlines(rgb: np.ndarray, outlines: Sequence[Outline]) -> Canvas:
    small = shrunk_to(rgb, OUTLINE_AREA)
    return outline_canvas(small, shrunk_mask(as_mask(outlines), small.shape))


def mended_outlines(
    rgb: np.ndarray, outlines: list[Outline], correction: Correction, parts: np.ndarray | None
) -> list[Outline]:
    """`parts` are the photo's own strokes, if it has any. A leaf that is right stays as it is."""
    sizes = search_sizes(rgb)
    frame = outlines[0].frame if outlines else sizes[0].shape[:2]
    marks = np.zeros(frame, np.int8) if parts is None else outline_marks(parts, frame)
    if (marks > 0).all():
        return [Outline(as_one_piece(marks > 0), frame, in_field=True, is_drawn=True)]
    if not correction and (parts is None or not contradicts(parts, outlines)):
        return outlines
    small = next(size for size in [*sizes, rgb] if size.shape[:2] == frame)
    new = old = fit_mask(as_mask(outlines), frame)
    if correction:
        canvas = canvas_of_outlines(rgb, outlines)
        new = with_scores(old, canvas, canvas.scores(correction))
    cuts = _cuts(old, marks < 0)
    if parts is not None:
        new = _spread_to_edges(small, new & ~cuts, marks)
    added = opened(new & ~old, SLIVER)
    removed = _from_outside(opened(old & ~new, SLIVER), old, marks < 0) | cuts
    changed = grown(added | removed, 1)
    kept = [each for each in outlines if not changed[each.piece.box][each.piece.mask].any()]
    if len(kept) == len(outlines) and not added.any():
        return outlines
    things = (old & ~removed | added | (marks > 0)) & (marks >= 0) & ~fit_mask(as_mask(kept), frame)
    if not kept and coverage(fill_holes(things)) > CLOSE_UP:
        found = [Outline(as_one_piece(marks >= 0), frame, in_field=True)]
    elif any(outline.in_field for outline in outlines):
        found = kept or _leaf_in_field(things, marks, small)
    else:
        found = kept + _leaves_on_background(things, marks, small, kept)
    # Strokes on both sides of the outline show that the user has seen to this photo.
    return found if marks.min() < 0 < marks.max() else keeping_doubts(found, outlines)


def _cuts(leaf: np.ndarray, background: np.ndarray) -> np.ndarray:
    """Paint that runs right through a leaf, to part two that touch. It does not spread."""
    cuts = np.zeros_like(leaf)
    for piece in pieces(leaf) if (leaf & background).any() else ():
        painted = background[piece.box] & piece.mask
        if len(list(pieces(piece.mask & ~painted, PARTED * piece.area))) > 1:
            cuts[piece.box] |= painted
    return cuts


def _spread_to_edges(rgb: np.ndarray, leaf: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """Strokes on the wrong side of an outline move it to the nearest edges, by a watershed."""
    size, wrong = leaf.size**0.5, np.where(leaf, marks < 0, marks > 0)
    if not wrong.any():
        return leaf
    inside = depths(leaf)
    wrong &= np.maximum(inside, _distance_from(leaf)) > STRAY * size
    is_open = np.zeros_like(leaf)
    for side in leaf, ~leaf:
        if (wrong & side).any():
            is_open |= side & (_distance_from(wrong & side) < REACH * size)
    for piece in pieces(leaf & (marks >= 0)):
        depth = depths(piece.mask)
        is_open[piece.box] &= depth <= LEAF_CORE * depth.max()
    seeds = np.where(is_open, 0, 1 + leaf).astype(np.int32)
    seeds[marks != 0] = 1 + (marks[marks != 0] > 0)
    # OpenCV spends the outermost pixels on a border.
    smooth = cv2.copyMakeBorder(cv2.GaussianBlur(rgb, (5, 5), 0), 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    flooded = cv2.watershed(smooth, np.pad(seeds, 1))[1:-1, 1:-1]
    return np.where(flooded > 0, flooded == 2, leaf)


def _distance_from(mask: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 3)


def _from_outside(removed: np.ndarray, leaf: np.ndarray, painted: np.ndarray) -> np.ndarray:
    """A lesion may have a shadow's colour, so only paint makes a hole in a leaf."""
    start = painted | grown(~leaf, 2)
    start[[0, -1]] = start[:, [0, -1]] = True
    reached = np.zeros_like(removed)
    for patch in pieces(removed):
        if start[patch.box][patch.mask].any():
            reached[patch.box] |= patch.mask
    return reached


def _leaf_in_field(things: np.ndarray, marks: np.ndarray, rgb: np.ndarray) -> list[Outline]:
    """One leaf: what the user painted as leaf, or else the largest piece."""
    each = list(pieces(opened(things, 1)))
    if not each:
        return []
    leaf = np.zeros_like(things)
    for piece in _painted(each, marks) or [max(each, key=lambda piece: piece.area)]:
        leaf[piece.box] |= fill_holes(piece.mask)
    whole = as_one_piece(leaf)
    return [Outline(whole, leaf.shape, doubts.of_outlines([whole], rgb)[0], in_field=True)]


def _leaves_on_background(
    things: np.ndarray, marks: np.ndarray, rgb: np.ndarray, others: list[Outline]
) -> list[Outline]:
    things = opened(things, 1)
    found = outlines_among(
        things | fit_mask(as_mask(others), things.shape), [rgb], lambda _: things, any_colour=True
    )
    found = [each for each in found if things[each.piece.box][each.piece.mask].mean() > 0.5]
    # What the user painted as leaf is one, even if it is shaped like a ruler.
    taken = fit_mask(as_mask(found), things.shape)
    missed = [
        piece
        for piece in _painted(list(pieces(things)), marks)
        if not taken[piece.box][piece.mask].any()
    ]
    judged = zip(missed, doubts.of_outlines(missed, rgb), strict=True)
    return found + [Outline(piece, things.shape, doubt) for piece, doubt in judged]


def _painted(each: list[Piece], marks: np.ndarray) -> list[Piece]:
    return [piece for piece in each if (marks[piece.box][piece.mask] > 0).any()]


def keeping_doubts(found: list[Outline], before: Sequence[Outline]) -> list[Outline]:
    """That an outline has changed does not make it right, so it stays as doubtful as it was."""

    def doubted(outline: Outline) -> Outline:
        doubt = outline.doubt
        for old in before:
            if old.doubt and not doubt:
                masks = as_mask([outline]), fit_mask(as_mask([old]), outline.frame)
                doubt = old.doubt if old.in_field or overlap(*masks) > SAME_LEAF else None
        # What else the default knew of the photo stays too, for the checks of its lesions.
        return before[0]._replace(
            piece=outline.piece, frame=outline.frame, doubt=doubt, in_field=outline.in_field
        )

    return list(map(doubted, found)) if before else found
