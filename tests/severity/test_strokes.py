"""Strokes are obeyed, and only those that contradict the result change it."""

import cv2
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy.optimize import minimize

import fadm
from fadm.segmentation import doubts
from fadm.segmentation.outlines import Outline
from fadm.segmentation.pieces import as_one_piece, overlap
from fadm.severity.correction import CELL, RIDGE, Evidence, corrected, fit_correction
from fadm.severity.lessons import TeachingPhoto
from fadm.severity.mending import mended_outlines
from fadm.severity.strokes import BACKGROUND, HEALTHY, LESION, STROKE_COLOURS, UNPAINTED

GREEN, BROWN, HALO, SOIL = (62, 128, 48), (125, 72, 35), (175, 170, 50), (120, 100, 80)


def leaf(seed, blade=GREEN, spots=True):
    """Two brown spots of radius 7, each with a halo of radius 16."""
    image = np.full((160, 200, 3), 235, np.uint8)
    cv2.ellipse(image, (100, 80), (85, 55), 4 * seed, 0, 360, blade, -1)
    for x in (70, 130) if spots else ():
        cv2.circle(image, (x, 80), 16, HALO, -1)
        cv2.circle(image, (x, 80), 7, BROWN, -1)
    noise = np.random.default_rng(seed).normal(0, 2, image.shape)
    return (cv2.GaussianBlur(image, (0, 0), 0.7) + noise).astype(np.uint8)


def layer(*strokes, zoom=1):
    rgba = np.zeros((160 * zoom, 200 * zoom, 4), np.uint8)
    for part, start, end in strokes:
        ends = (zoom * np.array([start, end])).tolist()
        cv2.line(rgba, *ends, (*STROKE_COLOURS[part].tolist(), 255), 2)
    return rgba


def share(segmenter, image):
    return fadm.diseased_share(*segmenter.masks(image))


ON_HALO = HEALTHY, (64, 68), (76, 68)
POINTS = st.tuples(st.integers(0, 199), st.integers(0, 159))


@settings(max_examples=15)
@given(st.lists(st.tuples(st.integers(0, 2), POINTS, POINTS), min_size=1, max_size=4))
def test_any_painted_pixel_comes_out_as_painted(strokes):
    image, rgba = leaf(0), layer(*strokes)
    on_leaf, lesion = fadm.TaughtSegmenter().fit([image], [rgba]).masks(image)
    painted = rgba[..., 3] > 0
    np.testing.assert_array_equal(on_leaf[painted], rgba[painted, 2] == 0)
    np.testing.assert_array_equal(lesion[painted], rgba[painted, 0] > 0)


def test_a_saved_segmenter_knows_its_photo_under_any_name_and_keeps_a_painted_speck(tmp_path):
    rgba = layer(ON_HALO, zoom=3)
    rgba[330, 300] = 255, 0, 0, 255
    for name, pixels in ("a.png", leaf(0)), ("s.png", rgba), ("other.png", leaf(1)):
        Image.fromarray(pixels).save(tmp_path / name)
    Image.fromarray(leaf(0)).save(tmp_path / "again.jpg", quality=95)
    table = pd.DataFrame({"path": [tmp_path / "a.png"], "strokes": [tmp_path / "s.png"]})
    fadm.teach(table, out=tmp_path / "s.fadm")
    photos = [tmp_path / name for name in ("a.png", "again.jpg", "other.png")]
    found = fadm.segment(photos, segmenter=tmp_path / "s.fadm", min_lesion="30px")
    assert found.leaves["n_lesions"].tolist() == [3, 3, 2]


def test_one_green_stroke_takes_the_halo_off_other_leaves_and_leaves_their_spots():
    segmenter = fadm.TaughtSegmenter().fit([leaf(0)], [layer(ON_HALO)])
    assert fadm.diseased_share(*fadm.leaf_masks(leaf(1))) > 0.1
    assert 7 < (share(segmenter, leaf(1)) * 85 * 55 / 2) ** 0.5 < 11  # It was painted at 12.


@pytest.mark.parametrize(
    "agreeing",
    [
        (HEALTHY, (40, 105), (160, 105)),
        (LESION, (127, 80), (133, 80)),
        (BACKGROUND, (5, 5), (90, 5)),
    ],
)
def test_a_stroke_that_agrees_changes_nothing(agreeing):
    images = [leaf(seed) for seed in range(3)]
    first = fadm.TaughtSegmenter().fit(images[:1], [layer(ON_HALO)])
    for layers in [layer(ON_HALO, agreeing)], [layer(ON_HALO), layer(agreeing)]:
        again = fadm.TaughtSegmenter().fit(images[: len(layers)], layers)
        for image in images:
            assert share(again, image) == pytest.approx(share(first, image), abs=0.001)


def test_a_red_stroke_that_runs_onto_green_does_not_make_green_a_lesion():
    segmenter = fadm.TaughtSegmenter().fit([leaf(0)], [layer((LESION, (40, 80), (100, 80)))])
    default = fadm.diseased_share(*fadm.leaf_masks(leaf(1)))
    assert share(segmenter, leaf(1)) == pytest.approx(default, abs=0.025)


def in_the_field(seed):
    """A leaf on soil, and its true outline."""
    true = leaf(seed, spots=False)[..., 0] < 150
    noise = np.random.default_rng(seed).normal(0, 4, (160, 200, 3))
    return (np.where(true[..., None], GREEN, SOIL) + noise).astype(np.uint8), true


@pytest.mark.parametrize("part", [BACKGROUND, HEALTHY])
def test_one_kind_of_stroke_mends_an_outline_and_clears_no_doubt(part):
    photos, truths = [], []
    for seed in range(2):
        image, true = in_the_field(seed)
        wrong = true.copy()
        wrong[40:120, 165:] = part == BACKGROUND  # Some soil is in, or the tip is out.
        photos.append(photo := TeachingPhoto(image))
        vars(photo)["outlines"] = [Outline(as_one_piece(wrong), (160, 200), doubts.FAINT, True)]
        truths.append(true)
    x = 194 if part == BACKGROUND else 174
    segmenter = fadm.TaughtSegmenter().learn([photos[0].painted(layer((part, (x, 65), (x, 95))))])
    for photo, true in zip(photos, truths, strict=True):
        found = segmenter.judge(photo).leaves
        assert overlap(photo.leaf, true) < 0.96 < 0.98 < overlap(found.leaf, true)
        assert found.doubts == [doubts.FAINT]


def test_a_stroke_spreads_to_the_edge_of_a_neighbour_of_the_same_colour():
    image = np.full((160, 200, 3), GREEN, np.uint8)
    image[:, 168:171] //= 2
    parts = np.full((160, 200), UNPAINTED, np.uint8)
    parts[10:150, 185:187] = BACKGROUND
    whole = Outline(as_one_piece(np.ones((160, 200), bool)), (160, 200), in_field=True)
    [mended] = mended_outlines(image, [whole], [], parts)
    assert mended.piece.area == pytest.approx(160 * 169, rel=0.02)


def test_strokes_on_a_green_leaf_do_not_vouch_for_a_purple_one():
    purple = [leaf(seed, (90, 50, 110), spots=False) for seed in range(2)]
    stroke = layer((HEALTHY, (40, 105), (160, 105)))
    for painted, expected in (leaf(0), [doubts.NOT_GREEN]), (purple[0], []):
        segmenter = fadm.TaughtSegmenter().fit([painted], [stroke])
        assert segmenter.find(purple[1], purple[1][..., 0] < 150).doubts == expected


def test_an_all_white_leaf_mask_is_learnt_from(tmp_path):
    """The leaf is blue and fills the frame, so the default takes it for a background."""
    for seed in range(2):
        image = np.random.default_rng(seed).normal((110, 130, 190), 3, (160, 200, 3))
        cv2.circle(image, (60 + 50 * seed, 80), 15, BROWN, -1)
        Image.fromarray(np.uint8(image)).save(tmp_path / f"{seed}.png")
    Image.new("L", (200, 160), 255).save(tmp_path / "0_leaf_mask.png")
    segmenter = fadm.teach(tmp_path)
    assert fadm.leaf_masks(tmp_path / "1.png")[0].mean() < 0.5
    assert segmenter.masks(tmp_path / "0.png")[0].all()
    assert segmenter.masks(tmp_path / "1.png")[0].mean() > 0.95


def test_the_correction_is_the_optimum_that_scipy_finds():
    random = np.random.default_rng(0)
    inputs = np.float32(CELL * np.unique(random.integers(-5, 6, (40, 3)), axis=0))
    prior, weight = random.normal(size=len(inputs)), random.uniform(0.2, 2, len(inputs))
    sign = np.where(inputs[:, 0] > 0, 1, -1)
    kernel = np.exp(-np.square(inputs[:, None] - inputs).sum(axis=2, dtype=float) / 2)
    quadratic, linear = kernel * np.outer(sign, sign) + np.diag(RIDGE / weight), 0.2 - sign * prior
    alpha = minimize(
        lambda a: (a @ quadratic @ a / 2 - linear @ a, quadratic @ a - linear),
        0 * weight,
        jac=True,
        bounds=[(0, most) for most in weight],
    ).x
    correction = fit_correction([Evidence(inputs, prior, 0.2 * sign, weight)])
    expected = prior + kernel @ (alpha * sign)
    np.testing.assert_allclose(corrected(correction, inputs, prior), expected, atol=0.01)


def test_the_masks_of_an_earlier_run_do_not_outrank_a_segmenter(tmp_path):
    Image.fromarray(leaf(1)).save(tmp_path / "a.png")
    first = fadm.segment(tmp_path / "a.png", tmp_path / "first").leaves["diseased_share"][0]
    segmenter = fadm.TaughtSegmenter().fit([leaf(0)], [layer(ON_HALO)])
    again = fadm.segment(tmp_path / "first/severity.csv", segmenter=segmenter)
    assert again.leaves["diseased_share"][0] < first / 2


def test_a_blue_line_parts_two_leaves():
    image = leaf(0, spots=False)
    segmenter = fadm.TaughtSegmenter().fit([image], [layer((BACKGROUND, (100, 10), (100, 150)))])
    areas = [each.area for each in segmenter.find(image).each]
    assert areas == pytest.approx([np.pi * 85 * 55 / 2] * 2, rel=0.04)
    assert len(segmenter.find(leaf(1, spots=False)).each) == 1


def test_strokes_are_not_laid_on_another_days_photo_from_the_same_rig():
    before = cv2.resize(leaf(0, spots=False), None, fx=5, fy=5)
    after = cv2.circle(before.copy(), (500, 400), 3, BROWN, -1)
    rgba = cv2.circle(np.zeros((800, 1000, 4), np.uint8), (500, 400), 2, (255, 0, 0, 255), -1)
    segmenter = fadm.TaughtSegmenter().fit([after], [rgba])
    assert (share(segmenter, after) > 0, share(segmenter, before)) == (True, 0)
