"""Outlines and doubts, on synthetic sheets whose masks are known."""

import cv2
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import fadm
from fadm.segmentation import doubts
from fadm.segmentation.found import from_masks
from fadm.segmentation.leaf import find_leaves
from fadm.severity.drawn import NO_OUTLINE

GREEN, BROWN, BLACK = (62, 128, 48), (125, 72, 35), (38, 35, 32)
WHITE, GREY, BLUE, YELLOW = (236, 236, 232), (128, 128, 128), (40, 80, 170), (235, 215, 90)
SHAPE = 300, 400


def oval(middle, half, angle=0):
    return cv2.ellipse(np.zeros(SHAPE, np.uint8), middle, half, angle, 0, 360, 1, -1).view(bool)


def photo(*layers, paper=WHITE, shadow=None):
    image = np.full((*SHAPE, 3), paper, np.float32)
    if shadow is not None:
        soft = cv2.GaussianBlur(shadow.astype(np.float32), (0, 0), 4)[..., None]
        image *= 1 - soft * np.float32([0.5, 0.55, 0.65])
    for mask, colour in layers:
        image[mask] = colour
    noise = np.random.default_rng(0).normal(0, 1, image.shape)
    return np.uint8((cv2.GaussianBlur(image, (0, 0), 0.6) + noise).clip(0, 255))


def shares(found):
    return [leaf.lesion.sum() / leaf.area for leaf in found.each]


LEAF = oval((200, 150), (160, 60))


@pytest.mark.parametrize("paper", [WHITE, GREY, BLUE, YELLOW])
def test_a_warm_shadow_is_no_leaf_and_black_tissue_at_the_margin_is(paper):
    dead = LEAF & (oval((150, 95), (30, 30)) | oval((360, 150), (50, 50)))
    found = find_leaves(photo((LEAF, GREEN), (dead, BLACK), paper=paper))
    # Drawn flat, it has nothing but its place to tell it from a shadow.
    is_right = shares(found) == [pytest.approx(dead.sum() / LEAF.sum(), rel=0.1)]
    assert is_right or found.doubts == [doubts.NOT_TISSUE]
    assert found.lesion[dead & oval((150, 95), (30, 30))].mean() > 0.9
    found = find_leaves(photo((LEAF, GREEN), paper=paper, shadow=np.roll(LEAF, 18, 0)))
    assert (shares(found), found.doubts) == ([0], [])
    assert found.leaf.sum() == pytest.approx(LEAF.sum(), rel=0.03)


@pytest.mark.parametrize("paper", [WHITE, BLUE])
def test_blades_that_cover_the_rim_are_counted(paper):
    blades = np.broadcast_to(np.arange(SHAPE[1]) % 40 > 11, SHAPE)
    found = find_leaves(photo((blades, GREEN), paper=paper))
    assert [leaf.area for leaf in found.each] == pytest.approx([28 * 300] * 10, rel=0.08)
    assert not found.doubts


@pytest.mark.parametrize("colour", [(25, 42, 28), (140, 100, 55), (85, 45, 85)])
def test_dark_dead_and_purple_leaves_are_leaves_beside_a_green_one(colour):
    first, second = oval((200, 80), (150, 40)), oval((200, 220), (150, 40))
    found = find_leaves(photo((first, GREEN), (second, colour)))
    assert [leaf.area for leaf in found.each] == pytest.approx([first.sum()] * 2, rel=0.05)
    assert found.doubts == ([doubts.NOT_GREEN] if colour == (85, 45, 85) else [])


@settings(max_examples=12)
@given(st.integers(0, 179), st.integers(30, 45), st.integers(30, 45))
def test_leaves_that_touch_are_parted_and_stay_apart_in_a_mask(angle, first, second):
    across = np.array([-np.sin(np.radians(angle)), np.cos(np.radians(angle))])
    leaves = [
        oval(
            np.rint((200, 150) + side * (half - 2) * across).astype(int).tolist(),
            (100, half),
            angle,
        )
        for side, half in ((-1, first), (1, second))
    ]
    found = find_leaves(photo(*((leaf, GREEN) for leaf in leaves)))
    expected = sorted(leaf.sum() for leaf in leaves)
    assert sorted(leaf.area for leaf in found.each) == pytest.approx(expected, rel=0.08)
    assert len(from_masks(found.leaf, found.lesion).each) == 2


def test_an_evenly_yellow_leaf_is_not_called_healthy():
    found = find_leaves(photo((LEAF, (205, 195, 60))))
    assert found.doubts == [doubts.NOT_GREEN]


def test_blades_that_touch_until_they_leave_the_frame_are_parted():
    mask = np.zeros(SHAPE, np.uint8)
    cv2.line(mask, (-20, 120), (420, 142), 1, 20)
    cv2.line(mask, (-20, 180), (420, 156), 1, 20)
    first, second = find_leaves(photo((mask > 0, GREEN))).each
    assert first.area == pytest.approx(second.area, rel=0.15)


def test_a_deeply_lobed_leaf_is_one():
    lobes = [
        oval((200 + round(65 * np.cos(a)), 165 + round(65 * np.sin(a))), (73, 21), np.degrees(a))
        for a in np.radians([-90, -35, -145, 25, 155])
    ]
    found = find_leaves(photo((np.any(lobes, axis=0), GREEN)))
    assert (len(found.each), found.doubts) == (1, [])


def test_only_the_leaf_that_fails_a_check_is_doubted():
    crossed = oval((200, 210), (170, 10), 20) | oval((200, 210), (170, 10), -20)
    layers = oval((130, 60), (110, 40)), oval((330, 60), (16, 8)), crossed
    found = find_leaves(photo(*((mask, GREEN) for mask in layers)))
    assert [leaf.doubt for leaf in found.each] == [None, doubts.FRAGMENT, doubts.CROSSING]


def test_a_dark_strip_with_a_soft_outer_edge_is_doubted_and_one_with_a_sharp_edge_is_not():
    strip = np.roll(LEAF, 14, 0) & ~LEAF
    soft = photo((LEAF, GREEN), shadow=np.roll(LEAF, 14, 0))
    sharp = photo((LEAF, GREEN), (strip, BROWN))
    assert doubts.of_lesions(soft, LEAF | strip, strip, 1) == doubts.NOT_TISSUE
    assert doubts.of_lesions(sharp, LEAF | strip, strip, 1) is None


def test_a_drawing_outranks_an_outline_that_misses_it(tmp_path):
    """We take grey tissue at the margin for shadow, and a blue leaf for no leaf."""
    grey = LEAF & oval((360, 150), (70, 70))
    apart = oval((200, 260), (60, 20))
    for name, lesion, colour in ("tip", grey, (170, 170, 167)), ("apart", apart, (110, 130, 190)):
        Image.fromarray(photo((LEAF, GREEN), (lesion, colour))).save(tmp_path / f"{name}.png")
        Image.fromarray(lesion).save(tmp_path / f"{name}_mask.png")
    missed, tip = fadm.segment(tmp_path).leaves.itertuples()
    assert (tip.diseased_share, tip.doubt) == (pytest.approx(grey.sum() / LEAF.sum(), rel=0.05), "")
    assert missed.doubt == NO_OUTLINE.reason


def test_a_doubt_survives_its_own_unedited_masks(tmp_path):
    layers = (LEAF, GREEN), (oval((330, 260), (20, 12)), GREEN)
    Image.fromarray(photo(*layers)).save(tmp_path / "a.png")
    first = fadm.segment(tmp_path / "a.png", tmp_path / "out").leaves["doubt"].tolist()
    again = fadm.segment(tmp_path / "out/severity.csv").leaves["doubt"].tolist()
    assert first == again == ["", doubts.FRAGMENT.reason]


def test_real_sheets_have_their_number_of_leaves(shared):
    for path, count in pd.read_csv(shared / "data/scans.csv")[::2].to_numpy():
        leaves = fadm.segment(shared / "data" / path).leaves
        assert (len(leaves), set(leaves["doubt"])) == (count, {""})


def test_real_shadows_are_no_disease(shared):
    paths = pd.read_csv(shared / "data/healthy.csv")["path"][6:12]
    for found in (find_leaves(np.asarray(Image.open(shared / "data" / path))) for path in paths):
        assert (found.doubts, max(shares(found)) < 0.01) == ([], True)


@pytest.mark.parametrize("paper", [WHITE, GREY])
def test_a_hard_black_shadow_is_no_lesion(paper):
    found = find_leaves(photo((np.roll(LEAF, 20, 0), (22, 18, 24)), (LEAF, GREEN), paper=paper))
    assert (shares(found), found.doubts) == ([pytest.approx(0, abs=0.005)], [])
    assert found.leaf.sum() == pytest.approx(LEAF.sum(), rel=0.03)


@pytest.mark.parametrize("bench", [WHITE, BLACK])
def test_discs_in_a_dish_are_leaves_and_the_agar_is_not(bench):
    turns = np.arange(5) * 2 * np.pi / 5
    middles = np.int32([200 + 80 * np.cos(turns), 150 + 80 * np.sin(turns)]).T.tolist()
    discs, spots = (np.any([oval(at, (r, r)) for at in middles], axis=0) for r in (30, 10))
    dish = oval((200, 150), (140, 140))
    found = find_leaves(photo((dish, (222, 214, 180)), (discs, GREEN), (spots, BROWN), paper=bench))
    assert (shares(found), found.doubts) == ([pytest.approx(1 / 9, abs=0.025)] * 5, [])


def test_a_small_spot_keeps_its_halo():
    """The halo is far less sick than the spot, but is plainly yellower than the leaf."""
    halo, spot = oval((200, 150), (5, 5)), oval((200, 150), (2, 2))
    image = photo((LEAF, (125, 150, 40)), (halo, (170, 165, 40)), (spot, (130, 60, 30)))
    assert find_leaves(image).lesion.sum() == pytest.approx(halo.sum(), rel=0.15)


def test_real_close_ups_are_one_leaf(shared):
    for path in pd.read_csv(shared / "data/close-ups.csv")["path"][::2]:
        assert fadm.leaf_masks(shared / "data" / path)[0].all()


def test_real_cast_shadows_on_a_crop_that_the_network_never_saw_are_no_leaf(shared):
    """The rules alone take over 2,400 black pixels of each photo for lesions."""
    for path in pd.read_csv(shared / "data/masks/tomato.csv")["path"][[49, 58, 107]]:
        image = np.asarray(Image.open(shared / "data/masks" / path))
        assert np.count_nonzero(fadm.leaf_masks(image)[1] & (image.max(axis=2) < 30)) < 1500
