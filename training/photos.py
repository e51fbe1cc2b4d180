"""The real photos that the outline network learns from, each with its leaf's mask."""

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import pandas as pd
from PIL import Image

from fadm.datasets.synthetic import CLASSES, draw_leaf
from fadm.imaging.preprocess import within_area
from fadm.segmentation.pieces import as_one_piece, closed

LARGEST_AREA = 400_000
RAGGED = 1.2
"""A PlantVillage mask whose edge is this many times as long as its convex hull's is wrong."""
BITE = 8
"""Those masks often leave out a lesion or a shaded fold at the margin. So a bay that is narrower
than twice this many pixels counts as neither leaf nor background."""
UNKNOWN = 255


class Photo(NamedTuple):
    """`layers` has red, green, blue, the leaf's cover, and `UNKNOWN` where that may be wrong."""

    layers: np.ndarray
    in_field: bool
    source: str


def _photo(rgb, leaf, in_field, source, unknown=None):
    unknown = np.zeros_like(leaf) if unknown is None else unknown
    return Photo(
        np.dstack([rgb, leaf * np.uint8(255), unknown * np.uint8(UNKNOWN)]), in_field, source
    )


def _read(path):
    with Image.open(path) as image:
        return within_area(np.asarray(image.convert("RGB")), LARGEST_AREA)


def model_labelled(data):
    """Those of `outlines.csv` beside this file. An outline is x y pairs, in thousandths."""
    rows = pd.read_csv(Path(__file__).with_name("outlines.csv"), keep_default_na=False)
    for path, setting, outline in rows.itertuples(index=False):
        rgb = _read(data / path)
        leaf = np.zeros(rgb.shape[:2], np.uint8)
        if outline:
            corners = np.array(outline.split(), float).reshape(-1, 2) / 1000
            cv2.fillPoly(leaf, [np.rint(corners * np.subtract(leaf.shape[::-1], 1)).astype(int)], 1)
        yield _photo(rgb, leaf > 0, setting == "field", path.split("/")[0])


def plant_village(data, left_out):
    rows = pd.read_csv(data / "outlines.csv")
    for row in rows[~rows["crop"].isin(left_out)].itertuples():
        leaf = _read(data / row.outline)[..., 0] > 0
        edge = as_one_piece(leaf).outline()
        if len(edge) < RAGGED * cv2.arcLength(cv2.convexHull(edge), True):
            bays = closed(leaf, BITE) & ~leaf
            yield _photo(_read(data / row.path), leaf, False, "outlines", bays)


def drawn(count=60):
    """Synthetic leaves in the field, like those of `fadm demo`."""
    for seed in range(count):
        image, leaf, _ = draw_leaf(CLASSES[seed % 6], 50_000 + seed, "field", natural=seed % 4 > 1)
        yield _photo(image, leaf, True, "drawn")
