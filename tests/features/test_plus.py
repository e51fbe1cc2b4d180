import pickle

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.linalg import sqrtm
from sklearn.base import clone

import fadm
from fadm.datasets.synthetic import CLASSES, draw_leaf
from fadm.features.moments import root_moments
from fadm.imaging.local_texture import MEASURES, local_texture
from fadm.segmentation.region_maps import MAPS, REGIONS, region_maps

FAMILIES = [fadm.SceneFeatures, fadm.DiscolourFeatures, fadm.SpotFeatures, fadm.LesionFeatures]


@pytest.fixture(scope="module")
def photos():
    return [draw_leaf(label, seed).image for seed, label in enumerate(CLASSES)]


def at_middle(lightness, a=0, b=0):
    lab = np.dstack(np.broadcast_arrays(lightness, a, b)).astype(np.float32)
    return dict(zip(MEASURES, local_texture(lab)[:, 20, 20], strict=True))


def compressed(value):
    return value / np.sqrt(1 + abs(value))


@given(st.floats(0, 2 * np.pi))
def test_a_ramp_gives_its_slope_in_any_direction(angle):
    y, x = np.mgrid[-20:21, -20:21]
    uphill = x * np.cos(angle) + y * np.sin(angle)
    found = at_middle(55 + 1.5 * uphill, 6 - 0.75 * uphill, 32)
    expected = dict.fromkeys(MEASURES, 0.0) | {
        "L": 55 / 20,
        "a": 6 / 12,
        "b": 32 / 16,
        "acrossL": compressed(1),
        "acrossa": compressed(-1),
        "major": np.log(2 * 1.5**2 + 0.1) / 2,
        "minor": np.log(0.1) / 2,
    }
    assert found == pytest.approx(expected, abs=2e-3)


@given(st.floats(0, np.pi))
def test_a_valley_curves_across_and_not_along(angle):
    y, x = np.mgrid[-20:21, -20:21]
    found = at_middle(55 + 0.3 * (x * np.cos(angle) + y * np.sin(angle)) ** 2)
    assert found["ridgeL"] == pytest.approx(compressed(0.6 / 1.2), abs=0.01)
    assert [found["beadL"], found["twistL"]] == pytest.approx([0, 0], abs=1e-3)


@given(st.integers(0, 1000), st.sampled_from([np.rot90, np.fliplr, np.flipud]))
def test_the_measures_turn_with_the_image(seed, turn):
    lab = np.random.default_rng(seed).uniform(0, 100, (21, 17, 3)).astype(np.float32)
    plain, turned = (np.dstack(local_texture(one.copy())) for one in (lab, turn(lab)))
    # At the edge a mirrored slope is zero, and has no sign.
    np.testing.assert_allclose(turned[1:-1, 1:-1], turn(plain)[1:-1, 1:-1], atol=5e-3)


@given(st.integers(0, 1000))
def test_root_moments_match_numpy_and_scipy(seed):
    rng = np.random.default_rng(seed)
    measures, weights = rng.normal(size=(4, 4)) @ rng.normal(size=(4, 50)), rng.dirichlet([1] * 50)
    root = sqrtm(np.cov(measures, aweights=weights, ddof=0) + 0.01 * np.eye(4))
    expected = [*np.average(measures, 1, weights), *2 * root[np.triu_indices(4)]]
    np.testing.assert_allclose(root_moments([measures], [weights])[0, 0], expected, atol=1e-9)


@pytest.mark.parametrize("backdrop", ["white", "grey", "field"])
def test_the_spot_and_lesion_regions_favour_the_lesions(backdrop):
    leaf = draw_leaf(CLASSES[1], 3, backdrop)
    half = cv2.pyrDown(cv2.cvtColor(leaf.image / np.float32(255), cv2.COLOR_RGB2Lab))
    maps = dict(zip(MAPS, region_maps(leaf.image, half, cv2.pyrDown(half)), strict=True))
    assert [weights.sum() for weights in maps.values()] == pytest.approx([1] * 5, abs=1e-4)
    on_lesions = {name: weights[leaf.lesion[::4, ::4]].sum() for name, weights in maps.items()}
    for name in ("spot", "lesion"):
        assert on_lesions[name] > 4 * on_lesions["scene"]
        assert maps[name][leaf.leaf[::4, ::4]].sum() > 0.9


def test_the_families_are_the_columns_of_plus(photos):
    whole = fadm.PlusFeatures().set_output(transform="pandas").transform(photos)
    assert whole.shape == (6, 2760)
    assert whole.columns.is_unique
    assert set(whole.dtypes) == {np.dtype(np.float32)}
    for region, family in zip(REGIONS, FAMILIES, strict=True):
        own = whole.filter(regex=f"^{region}_")
        assert list(own) == family().feature_names()
        np.testing.assert_array_equal(family().transform(photos), own)


def test_rows_depend_on_neither_order_nor_threads_nor_copying(photos):
    features = fadm.PlusFeatures(n_jobs=2)
    rows = fadm.PlusFeatures().transform(photos)
    for copy in (clone(features), pickle.loads(pickle.dumps(features))):
        np.testing.assert_array_equal(copy.transform(photos[::-1] * 6)[-6:], rows[::-1])


@pytest.mark.parametrize(
    "change", [np.rot90, np.fliplr, lambda photo: photo.repeat(3, 0).repeat(3, 1)]
)
def test_a_turned_or_enlarged_photo_stays_far_closer_than_another_leaf(photos, change):
    rows = fadm.PlusFeatures().transform(photos)
    changed = fadm.PlusFeatures().transform([change(photo) for photo in photos])
    distances = np.linalg.norm(changed[:, None] - rows, axis=2)
    assert distances.diagonal().max() < 0.6 * distances[~np.eye(6, dtype=bool)].min()


@pytest.mark.parametrize("shape", [(1, 1), (1, 5000), (5000, 2, 3), (90, 310, 3)])
def test_a_flat_image_of_any_shape_gives_the_same_finite_row(shape):
    for level in (0, 130, 255):
        images = [np.full(size, level, np.uint8) for size in (shape, (224, 224, 3))]
        odd, square = fadm.PlusFeatures().transform(images)
        assert np.isfinite(odd).all()
        np.testing.assert_allclose(odd, square, atol=1e-3)


@given(st.integers(1, 400), st.integers(1, 400), st.tuples(*[st.integers(1, 256)] * 3))
def test_noise_of_any_size_and_tint_gives_a_finite_row(height, width, tint):
    image = np.random.default_rng(0).integers(tint, size=(height, width, 3)).astype(np.uint8)
    assert np.isfinite(fadm.PlusFeatures().transform([image])).all()
