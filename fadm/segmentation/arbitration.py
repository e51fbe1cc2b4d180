"""Where the network overrules the background's colour, on a plain sheet.

Colour gives the finer edge, and holds on any crop and camera. But it takes a black shadow or a
dish for tissue, and dead tissue for a shadow. So the network decides those, and nothing else.
"""

from typing import NamedTuple

import cv2
import numpy as np

from fadm.datasets.masks import fit_mask
from fadm.segmentation.background import Background
from fadm.segmentation.colours import SAME_TINT, green_and_brown, is_purple, tones
from fadm.segmentation.foreground import SAME_LIGHT, meet_at_edges
from fadm.segmentation.network import CERTAIN, SURE, usual_score
from fadm.segmentation.pieces import fill_holes, grown, opened, pieces, shrunk

SHADOW_DARKNESS, SHADOW_TINT = 0.5, 0.25
"""What is this much darker than the background, and has less tint than this, may be a shadow."""
BELOW_USUAL, HIGHEST_BAR = 5, 2
"""It is one if its log odds are below the second, and the first below those of the photo's usual
leaf pixel. So the network drops little from a photo unlike those that it knows."""
ABOVE_USUAL = 0.5
"""What it adds must be this much likelier than the usual leaf pixel. A warm shadow comes close."""
BITE = 0.7
"""With this fraction within its leaf's convex hull, a dark patch may as well be a black lesion."""


class Verdict(NamedTuple):
    """Masks at the size of the scores. `disputed` is what was added, or is unlikely."""

    dropped: np.ndarray
    added: np.ndarray
    disputed: np.ndarray


def judge(
    things: np.ndarray, thumbnail: np.ndarray, background: Background, scores: np.ndarray
) -> Verdict:
    """`thumbnail` is the photo at the size of the scores."""
    light, red, yellow = cv2.split(tones(thumbnail))
    darkness = background.light - light
    shady = (darkness > SHADOW_DARKNESS) & (cv2.magnitude(red, yellow) < SHADOW_TINT)
    off_tint = cv2.magnitude(red - background.red, yellow - background.yellow)
    bare = (off_tint < SAME_TINT) & (np.abs(darkness) < SAME_LIGHT)

    usual = usual_score(scores)
    is_familiar = usual > CERTAIN
    bar = min(usual - BELOW_USUAL, HIGHEST_BAR)
    things = fit_mask(things, scores.shape)
    suspect = things & shady & (scores < bar)
    broad = opened(suspect, 1)
    # The network is coarse, so it must be surer of a thin strip, and more so of a bite.
    shadows = (broad | (suspect & (scores < 0))) & ((scores < -CERTAIN) | ~_bites(broad, things))
    is_foreign = (scores < -CERTAIN) & is_familiar & ~is_purple(red, yellow)
    around = _around_green(things, thumbnail)
    # An object goes right up to the leaf, where the scores are no longer certain.
    objects = grown(opened(around & is_foreign, 1), 3) & around & (scores < 0)
    # It learnt outlines without holes.
    added = opened(~fill_holes(things) & ~bare & (scores > max(CERTAIN, usual + ABOVE_USUAL)), 1)
    unlikely = (shady & (scores < bar + SURE)) | ((scores < -SURE) & is_familiar)
    return Verdict(shadows | objects, added, grown(added, 1) | unlikely)


def _around_green(things: np.ndarray, thumbnail: np.ndarray) -> np.ndarray:
    """What lies against green tissue. A ruler that lies apart stays whole, to show its shape."""
    green = things & green_and_brown(thumbnail)[0]
    labels = cv2.connectedComponents(things.view(np.uint8))[1]
    return np.isin(labels, labels[opened(green, 1)]) & ~green


def _bites(shadows: np.ndarray, things: np.ndarray) -> np.ndarray:
    """The shadows that would leave a bite in a leaf's margin, if they were dropped."""
    hulls, bites = np.zeros(things.shape, np.uint8), np.zeros_like(things)
    for leaf in pieces(opened(things & ~shadows, 1)):
        corner = leaf.box[1].start, leaf.box[0].start
        cv2.fillPoly(hulls, [cv2.convexHull(leaf.outline())], 1, offset=corner)
    for patch in pieces(shadows):
        if hulls[patch.box][patch.mask].mean() > BITE:
            bites[patch.box] |= patch.mask
    return bites


def corrected(things: np.ndarray, rgb: np.ndarray, verdict: Verdict) -> np.ndarray:
    """Around each correction, a watershed puts the new edge on the strongest one in the photo."""
    if not (verdict.dropped.any() or verdict.added.any()):
        return things
    dropped, added = fit_mask(verdict.dropped, things.shape), fit_mask(verdict.added, things.shape)
    cell = max((things.size / verdict.added.size) ** 0.5, 1)
    inside = (things & ~grown(dropped, cell)) | shrunk(added, cell / 2)
    outside = (~things & ~grown(added, 2 * cell)) | dropped
    return meet_at_edges(rgb, inside, outside & ~inside)
