"""A mask that strokes can correct: what is seen of each pixel, and how firmly it is held."""

from typing import NamedTuple

import cv2
import numpy as np

from fadm.imaging.lab import to_lab
from fadm.segmentation.lesions import Tissue, as_lab
from fadm.segmentation.pieces import depths, sample
from fadm.severity.correction import Correction, Evidence, corrected, fit_correction

COLOUR_WIDTHS = np.array([20, 10, 15], np.float32)
"""The differences in L*, a* and b* over which a stroke's effect fades: the kernel's widths."""
WIDER = 2.5
"""The colour around a pixel may differ this many times as much."""
AROUND, RIM = 0.015, 0.04
"""Of the root of the area: the blur that gives that colour, and the zone at a leaf's edge."""
RIM_WIDTHS = 2
"""That zone is so many kernel widths deep, as a leaf's edge has colours of its own."""
MEDIAN_SIDES = 3, 9
"""In pixels: for a pixel's own colour and, for outlines, that around it. A median keeps edges."""
LEAST_PRIOR, BY_SICKNESS, BY_NEIGHBOURS, MOST_SICKNESS = 0.15, 0.2, 0.4, 5
"""How firmly a pixel is lesion or not: at least, for each unit of sickness, and among its like."""
OUTLINE_PRIOR, OUTLINE_DEPTH = (0.3, 1.2), 0.15
"""How firmly a pixel is leaf or not: at the outline, and at this fraction of the root of the area
from it."""
MARGIN, AGREEING_MARGIN = 0.15, 0.1
"""The scores that painted pixels should reach, where they contradict the mask and where not."""
OVERSHOOT, LESION_OVERSHOOT = 0.8, 0.25
"""What was wrong should score this fraction of its prior, with the other sign, so that the new edge
lies beyond the stroke's own colours. Lesions grade into green, and more would spread too far."""
PAINT_WEIGHT = 400
"""Of paint all over. A stroke on 0.5% of the area can then overrule the firmest prior."""
LEAST_PAINT, MOST_BOOST = 1.7, 12
"""A few small dabs are made to weigh so many times what they must overcome, by at most this
factor."""
ANCHOR_WEIGHT, ANCHORS, GREEN_REACH = 0.8, 1200, 1.6
"""Some unpainted pixels hold their answers, so that a stroke may stray over an edge. These are the
weight of one beside a painted one, their number, and their kernel widths from a leaf's green."""
CORE, FRAME_RIM = 0.5, 0.1
"""A leaf's own colour is read beyond this fraction of its depth, and the background is anchored in
this rim of the frame."""
OTHER_COLOURS = 0.1
"""How firmly that rim is anchored where it has not its usual colour: it may be a missed leaf."""
NEARBY, NEARBY_WEIGHT = 0.15, 5
"""On its own photo, a stroke counts so many times more within this fraction of the root of the
area."""


class Canvas(NamedTuple):
    """`mask` is to be corrected within `judged`. The rest has a row for each of those pixels."""

    mask: np.ndarray
    judged: np.ndarray
    inputs: np.ndarray
    prior: np.ndarray
    anchoring: np.ndarray
    """From 0 to 1."""
    margin: np.ndarray
    """The score that it should reach, if paint contradicts it."""

    def evidence(self, marks: np.ndarray, most_boost: float = MOST_BOOST) -> Evidence:
        """`marks` is 1 where the user painted the mask, -1 where the opposite, and otherwise 0."""
        marks = marks[self.judged]
        painted = np.flatnonzero(marks)
        is_wrong = marks[painted] * self.prior[painted] < 0
        step = max(len(marks) // ANCHORS, 1)
        anchors = np.arange(0, len(marks) if is_wrong.any() else 0, step)
        anchors = anchors[(marks[anchors] == 0) & (self.anchoring[anchors] > 0.01)]
        rows = np.concatenate([painted, anchors])
        targets = (
            marks[painted] * np.where(is_wrong, self.margin[painted], AGREEING_MARGIN),
            np.where(self.mask[self.judged][anchors], AGREEING_MARGIN, -AGREEING_MARGIN),
        )
        each = PAINT_WEIGHT / len(marks)
        needed = (np.abs(self.prior) + self.margin)[painted[is_wrong]]
        least = LEAST_PAINT * max(needed.mean(), 1) if len(needed) else 0
        boost = np.clip(least / (each * max(len(needed), 1)), 1, most_boost)
        weight = each * np.concatenate(
            [np.where(is_wrong, boost, 1), ANCHOR_WEIGHT * step * self.anchoring[anchors]]
        )
        return Evidence(self.inputs[rows], self.prior[rows], np.concatenate(targets), weight)

    def scores(self, correction: Correction, marks: np.ndarray | None = None) -> np.ndarray:
        """Above 0 in the corrected mask. The photo's own `marks` spread to what is like them."""
        scores = corrected(correction, self.inputs, self.prior)
        if marks is not None and (marks[self.judged] * scores < 0).any():
            places = np.argwhere(self.judged) / (NEARBY * len(scores) ** 0.5)
            inputs = np.hstack([self.inputs, places], dtype=np.float32)
            own = self._replace(inputs=inputs, prior=scores).evidence(marks)
            # What is right already asks for no margin, and so moves nothing.
            target = np.where(own.target * own.prior > 0, 1e-3 * own.target, own.target)
            own = own._replace(target=target, weight=NEARBY_WEIGHT * own.weight)
            scores = corrected(fit_correction([own]), inputs, scores)
        whole = np.zeros(self.judged.shape, np.float32)
        whole[self.judged] = scores
        return whole


def lesion_canvas(rgb: np.ndarray, leaf: np.ndarray, lesion: np.ndarray) -> Canvas:
    """Of one leaf. Its own green is anchored as healthy."""
    tissue, where = Tissue(rgb, leaf), np.flatnonzero(leaf)
    lab, inside = as_lab(cv2.medianBlur(to_lab(rgb), MEDIAN_SIDES[0])), leaf.astype(np.float32)
    sums = cv2.merge([lab, inside]) * inside[..., None]
    around = _at(_blurred(sums, AROUND * tissue.size), where)
    colour = _at(lab, where) / COLOUR_WIDTHS
    # Unlimited, a sharp contrast would make a lesion's edge unlike its middle.
    contrast = (around[:, :3] / (around[:, 3:] * COLOUR_WIDTHS) - colour).clip(-1, 1)
    inputs = [
        colour,
        (colour + contrast) / np.float32(WIDER),
        RIM_WIDTHS * np.minimum(_at(tissue.depth, where) / np.float32(RIM * tissue.size), 1),
    ]
    sign = np.where(lesion.ravel()[where], np.float32(1), np.float32(-1))
    sickness = sign * (tissue.sick.ravel()[where] - 1)
    alike = sign * (
        2 * _blurred(lesion.astype(np.float32), AROUND * tissue.size).ravel()[where] - 1
    )
    prior = LEAST_PRIOR + BY_SICKNESS * sickness.clip(0, MOST_SICKNESS)
    prior += BY_NEIGHBOURS * alike.clip(0, 1)
    anchoring = _likeness(colour, tissue.healthy / COLOUR_WIDTHS) * (sign < 0)
    margin = np.maximum(LESION_OVERSHOOT * prior, MARGIN)
    return Canvas(lesion, leaf, np.hstack(inputs), sign * prior, anchoring, margin)


def outline_canvas(rgb: np.ndarray, leaf: np.ndarray) -> Canvas:
    """Of a photo. Its leaves' own colour is anchored as leaf, and its rim as background."""
    size = leaf.size**0.5
    # Medians keep an edge sharp, so that a leaf's margin looks like its middle.
    coded = to_lab(rgb)
    own, around = (as_lab(cv2.medianBlur(coded, side)) / COLOUR_WIDTHS for side in MEDIAN_SIDES)
    inputs = np.dstack([own, around / WIDER]).reshape(leaf.size, -1)
    inside, outside = (
        cv2.distanceTransform(side.view(np.uint8), cv2.DIST_L2, 3) for side in (leaf, ~leaf)
    )
    firmness = np.interp(np.maximum(inside, outside), (0, OUTLINE_DEPTH * size), OUTLINE_PRIOR)
    depth = depths(leaf)
    is_rim = depths(np.ones_like(leaf)) <= max(FRAME_RIM * size, 1)
    like_leaf, like_rim = (
        _likeness(own, np.median(sample(own, part), axis=0))
        for part in (depth >= CORE * depth.max(), is_rim)
    )
    anchoring = np.where(leaf, like_leaf, is_rim * np.maximum(like_rim, OTHER_COLOURS))
    prior = np.where(leaf, firmness, -firmness).astype(np.float32)
    # A missed colour is leaf however far from the outline it lies, wherever it was painted.
    anywhere = (1 + OVERSHOOT) * OUTLINE_PRIOR[1] - firmness
    maps = prior, anchoring, np.where(leaf, OVERSHOOT * firmness, anywhere)
    return Canvas(leaf, np.ones_like(leaf), inputs, *(each.ravel() for each in maps))


def _likeness(colours: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """About 1 within `GREEN_REACH` kernel widths, and soon 0 beyond, so as to hold no lesion."""
    apart = (colours - usual.astype(np.float32)) / np.float32(GREEN_REACH)
    return np.exp(-np.square(np.einsum("...i,...i->...", apart, apart)))


def _blurred(image: np.ndarray, sigma: float) -> np.ndarray:
    """Two box filters, which take the same time at any width."""
    side = 2 * round(1.2 * sigma) + 1
    return cv2.blur(cv2.blur(image, (side, side)), (side, side))


def _at(image: np.ndarray, where: np.ndarray) -> np.ndarray:
    return image.reshape(image.shape[0] * image.shape[1], -1).take(where, axis=0)
