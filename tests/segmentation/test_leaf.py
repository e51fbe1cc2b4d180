import pickle

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.metrics import jaccard_score

from fadm import InputError, LesionSegmenter, diseased_share, leaf_masks, load_dataset
from fadm.datasets.images import read_image
from fadm.datasets.synthetic import BACKDROPS, CLASSES, draw_leaf
from fadm.segmentation.leaf import find_leaves

GREEN, BROWN, STRAW = (70, 140, 50), (120, 70, 35), (210, 180, 125)


def overlap(found, true):
    return jaccard_score(true[::2, ::2].ravel(), found[::2, ::2].ravel())


def broad_leaf(backdrop, colour=GREEN):
    """An oval of half-axes 100 and 70 with a spot of radius 20: 400 / 7000 is diseased."""
    image = np.full((256, 256, 3), backdrop, np.uint8)
    cv2.ellipse(image, (128, 128), (100, 70), 30, 0, 360, colour, -1)
    return cv2.circle(image, (140, 120), 20, BROWN, -1)


@pytest.mark.parametrize("backdrop", [*BACKDROPS, "black"])
def test_masks_match_the_drawn_ones_on_every_backdrop(backdrop):
    leaves, lesions = [], []
    for seed, label in enumerate(CLASSES * 2, 20_000):
        drawn = draw_leaf(label, seed, backdrop)
        leaf, lesion = leaf_masks(drawn.image)
        leaves.append(overlap(leaf, drawn.leaf))
        if label == "healthy":
            assert diseased_share(leaf, lesion) < 0.01
        else:
            lesions.append(overlap(lesion, drawn.lesion))
    assert np.mean(leaves) > 0.9
    assert np.mean(lesions) > 0.85


@pytest.mark.parametrize(
    "backdrop", [255, 128, 0, (150, 140, 160), (40, 70, 170), (170, 30, 40), (170, 125, 80)]
)
@pytest.mark.parametrize("colour", [GREEN, (95, 125, 100), (130, 140, 45)])
def test_a_broad_leafs_share_is_its_spots_area_on_any_sheet(backdrop, colour):
    share = diseased_share(*leaf_masks(broad_leaf(backdrop, colour)))
    assert share == pytest.approx(400 / 7000, abs=0.008)


def test_a_broad_leaf_is_found_among_foliage():
    field = draw_leaf("healthy", 1, "field").image[:, :64]
    image = broad_leaf(np.hstack([field, field[:, ::-1]] * 2), (110, 170, 70))
    assert overlap(leaf_masks(image)[0], broad_leaf(0).any(axis=2)) > 0.85


def test_a_stripe_on_a_leaf_that_fills_the_frame_is_a_lesion_not_the_leaf():
    image = np.full((200, 200, 3), GREEN, np.uint8)
    image[:, 80:120] = STRAW
    leaf, lesion = leaf_masks(image)
    assert leaf.all()
    assert lesion.mean() == pytest.approx(40 / 200, abs=0.015)


def test_a_dead_leaf_is_diseased_all_over():
    assert diseased_share(*leaf_masks(broad_leaf(255, STRAW))) > 0.95


def test_glare_is_no_lesion():
    image = cv2.circle(broad_leaf(0), (90, 110), 12, (235, 240, 238), -1)
    assert not leaf_masks(image)[1][100:120, 80:100].any()


@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_blank_photo_has_no_leaf_and_no_share(level):
    leaf, lesion = leaf_masks(np.full((40, 60), level, np.uint8))
    assert not leaf.any()
    assert np.isnan(diseased_share(leaf, lesion))


@pytest.mark.parametrize("size", [(96, 96), (1500, 500), (1200, 1600)])
def test_the_share_does_not_depend_on_the_photos_size(size):
    leaf, lesion = leaf_masks(cv2.resize(broad_leaf(240), size))
    assert leaf.shape == size[::-1]
    assert diseased_share(leaf, lesion) == pytest.approx(400 / 7000, abs=0.012)


def test_a_known_leaf_is_kept_and_bounds_the_lesions():
    known = np.zeros((256, 256), bool)
    known[90:150, 80:140] = True
    leaf, lesion = leaf_masks(broad_leaf(255), known)
    assert np.array_equal(leaf, known)
    assert lesion.sum() == pytest.approx(np.pi * 20**2 / 2, rel=0.1)


@given(st.integers(1, 150), st.integers(1, 150), st.integers(1, 40), st.integers(0, 2**32))
def test_any_image_gives_lesions_within_a_leaf_of_its_shape(height, width, blobs, seed):
    coarse = np.random.default_rng(seed).integers(256, size=(blobs, blobs, 3), dtype=np.uint8)
    leaf, lesion = leaf_masks(cv2.resize(coarse, (width, height)))
    assert leaf.shape == lesion.shape == (height, width)
    assert leaf.dtype == lesion.dtype == bool
    assert not (lesion & ~leaf).any()


def test_the_segmenter_keeps_the_chosen_part_whatever_the_jobs():
    images = [broad_leaf(255), broad_leaf(90)[::-1]] * 17
    lesions = pickle.loads(pickle.dumps(clone(LesionSegmenter(n_jobs=2)))).fit_transform(images)
    assert np.array_equal(lesions, LesionSegmenter().transform(images))
    assert tuple(lesions[0, 120, 140]) == BROWN
    assert not lesions[0, 128, 80].any()
    (leaf,) = LesionSegmenter("leaf").transform(images[:1])
    assert (tuple(leaf[128, 80]), tuple(leaf[0, 0])) == (GREEN, (0, 0, 0))
    with pytest.raises(InputError, match="lesion, leaf"):
        LesionSegmenter("stem").fit(images)


def test_real_healthy_leaves_are_near_zero_and_blighted_ones_are_not(shared):
    dataset = load_dataset(shared / "data" / "bd-six.csv")

    def shares(label):
        paths = dataset.paths[dataset.labels == label][::4]
        found = [find_leaves(read_image(path)) for path in paths]
        return [diseased_share(each.leaf, each.lesion) for each in found if not each.doubts]

    healthy, blighted = shares("Healthy Rice Leaf"), shares("Bacterial Leaf Blight")
    assert min(len(healthy), len(blighted)) > 10
    assert np.quantile(healthy, 0.9) < 0.01
    assert np.quantile(blighted, 0.25) > 0.1
