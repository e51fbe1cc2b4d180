"""Leaves are numbered as a person reads the sheet, and the numbers can be read."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fadm.report.overlays import number_places
from fadm.segmentation.found import from_masks
from fadm.severity.measure import Measured


def numbered(blades, width=8):
    """Each blade is its base (x, y), length and degrees. Gives their numbers, and the leaves."""
    sheet = np.zeros((700, 900), np.uint8)
    for mark, (x, y, length, degrees) in enumerate(blades, 1):
        turn = np.radians(degrees)
        tip = round(x + length * np.cos(turn)), round(y + length * np.sin(turn))
        cv2.line(sheet, (x, y), tip, mark, width)
    found = from_masks(sheet > 0, sheet > 255)
    return [int(sheet[leaf.box][leaf.mask][0]) for leaf in found.each], found


LENGTHS = st.lists(st.integers(90, 400), min_size=2, max_size=8)


@given(LENGTHS, st.integers(-25, 25), st.sampled_from([90, 270]))
def test_blades_that_hang_or_stand_are_numbered_from_the_left(lengths, slant, direction):
    level = 100 if direction == 90 else 600
    blades = [(250 + 40 * k, level, length, direction + slant) for k, length in enumerate(lengths)]
    assert numbered(blades)[0] == list(range(1, len(blades) + 1))


@given(LENGTHS, st.integers(-25, 25), st.sampled_from([0, 180]))
def test_blades_that_lie_are_numbered_from_the_top(lengths, slant, direction):
    blades = [(450, 200 + 40 * k, length, direction + slant) for k, length in enumerate(lengths)]
    assert numbered(blades)[0] == list(range(1, len(blades) + 1))


@pytest.mark.parametrize("tilt", [-12, 0, 12])
@pytest.mark.parametrize("missing", [None, 0, 2, 5])
def test_a_tilted_grid_with_a_gap_is_numbered_row_by_row(tilt, missing):
    discs = [(120 + 150 * (k % 5), 150 + 130 * (k // 5) + tilt * (k % 5), 1, 0) for k in range(15)]
    discs = [disc for k, disc in enumerate(discs) if k != missing]
    assert numbered(discs, width=70)[0] == list(range(1, len(discs) + 1))


def test_two_rows_of_unequal_leaves():
    lengths = [280, 90, 200, 100, 250, 120]
    blades = [(150 + 200 * (k % 3), 40 + 330 * (k // 3), n, 90) for k, n in enumerate(lengths)]
    assert numbered(blades, width=40)[0] == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize("length", [1, 500])
def test_no_number_covers_another_and_each_points_at_its_leaf(length):
    found = numbered([(20 + 14 * k, 10, length, 90) for k in range(30)])[1]
    homes, places = number_places(Measured(None, found, found.shape, [], [], ()), 15)
    apart = np.linalg.norm(places[:, None] - places, axis=2)[np.triu_indices(30, 1)]
    assert (apart.min() >= 30, places.min() >= 15) == (True, True)
    for leaf, (x, y) in zip(found.each, homes.astype(int), strict=True):
        assert leaf.mask[y - leaf.box[0].start, x - leaf.box[1].start]
