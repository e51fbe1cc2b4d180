"""A measured photo, as the outlines and figures that the page draws."""

from typing import Any

import cv2
import numpy as np
import pandas as pd

from fadm.report.overlays import (
    DOUBT_COLOUR,
    LEAF_COLOUR,
    LESION_COLOUR,
    YELLOW_TISSUE_COLOUR,
    number_places,
)
from fadm.segmentation.found import Leaf, Leaves
from fadm.severity.measure import Measured

_NUMBER_RADIUS = 1 / 60
"""Of the photo's longer side. That is the room for a leaf's number when the whole photo shows."""


def diseased_share(found: Leaves) -> float | None:
    if not found.each:
        return None
    diseased = sum(int(np.count_nonzero(leaf.lesion)) for leaf in found.each)
    return diseased / sum(leaf.area for leaf in found.each)


def drawn(measured: Measured, is_accepted: bool) -> dict[str, Any]:
    """Places are in the pixels of `measured.rgb`. The leaves are in the order of their numbers."""
    found = measured.found
    homes, places = number_places(measured, _NUMBER_RADIUS * max(found.shape))
    return {
        "diseasedShare": diseased_share(found),
        "fileWidth": measured.shape[1],
        "lesionColour": _css(LESION_COLOUR),
        "yellowColour": _css(YELLOW_TISSUE_COLOUR),
        "leaves": [
            {
                "diseasedShare": row["diseased_share"],
                "lesions": row["n_lesions"],
                "area": None if pd.isna(area := row["leaf_area_mm2"]) else area,
                "isDoubtful": (is_doubtful := bool(leaf.doubt) and not is_accepted),
                "colour": _css(DOUBT_COLOUR if is_doubtful else LEAF_COLOUR),
                "outline": _svg_path(leaf, leaf.mask),
                "lesionOutline": _svg_path(leaf, leaf.lesion & ~yellow),
                "yellowOutline": _svg_path(leaf, yellow),
                "home": home,
                "numberPlace": place,
            }
            for leaf, row, yellow, home, place in zip(
                found.each,
                measured.leaves,
                measured.yellow,
                homes.tolist(),
                places.tolist(),
                strict=True,
            )
        ],
    }


def _svg_path(leaf: Leaf, mask: np.ndarray) -> str:
    """Through the middles of the edge's pixels, so that it stays sharp at any zoom."""
    corner = leaf.box[1].start, leaf.box[0].start
    rings, _ = cv2.findContours(
        mask.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=corner
    )
    return "".join(f"M{' '.join(map(str, ring.ravel().tolist()))}Z" for ring in rings)


def _css(colour: tuple[int, int, int]) -> str:
    return f"#{bytes(colour).hex()}"
