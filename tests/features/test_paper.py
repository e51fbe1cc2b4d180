import pickle

import baseline
import numpy as np
import pytest
import pywt
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from skimage.feature import graycomatrix
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import fadm
from fadm.engine.extractors import CombinedFeatures
from fadm.imaging.statistics import describe

LOOSE = [name.endswith(("entropy", "uniformity", "fft_min")) for name in baseline.NAMES]
EXTRACTORS = [
    fadm.TextureFeatures(),
    fadm.GLCMFeatures(),
    fadm.GLDMFeatures(),
    fadm.FFTFeatures(),
    fadm.DWTFeatures(),
    fadm.PaperFeatures(),
    fadm.RawPixels(16),
    fadm.ProjectedPixels(40, size=16),
    fadm.BorderFeatures(),
    fadm.ImageFeatures(fadm.TextureFeatures(), fadm.Preprocessor(32), fadm.LabSegmenter()),
    fadm.JoinedFeatures([fadm.TextureFeatures(), fadm.BorderFeatures()]),
]


def speckled(seed, shape=(32, 32), share=0.4):
    random = np.random.default_rng(seed)
    return (random.integers(0, 256, shape) * (random.random(shape) < share)).astype(np.uint8)


def assert_matches_baseline(found, grey):
    expected = baseline.features(grey)
    close = np.isclose(found, expected, rtol=np.where(LOOSE, 0.02, 1e-3), atol=1e-6)
    assert close.all(), [(baseline.NAMES[i], found[i], expected[i]) for i in np.flatnonzero(~close)]


def test_the_names_are_the_baselines():
    assert list(fadm.PaperFeatures().get_feature_names_out()) == baseline.NAMES


@given(st.integers(0, 999), st.tuples(*[st.integers(11, 70)] * 2), st.floats(0, 1))
def test_any_image_matches_the_baseline(seed, shape, share):
    grey = speckled(seed, shape, share)
    assert_matches_baseline(fadm.PaperFeatures().transform([grey])[0], grey)


@pytest.mark.parametrize(
    "region", [np.s_[:0], np.s_[:], np.s_[9, 9], np.s_[::2], np.s_[8:24, 8:24]]
)
def test_black_flat_and_drawn_images_match_the_baseline(region):
    grey = np.zeros((256, 256), np.uint8)
    grey[region] = 200
    assert_matches_baseline(fadm.PaperFeatures().transform([grey])[0], grey)


@pytest.mark.parametrize("source", ["synthetic", "bd-six.csv"])
def test_every_way_from_a_file_matches_the_baseline(source, leaves, request):
    data = leaves if source == "synthetic" else request.getfixturevalue("shared") / "data" / source
    paths = fadm.load_dataset(data).paths
    paths = paths[:: len(paths) // 12]
    staged = make_pipeline(fadm.Preprocessor(), fadm.LabSegmenter(), fadm.PaperFeatures())
    rows = staged.fit(paths).transform(paths)
    np.testing.assert_array_equal(fadm.make_model("pca")[0].transform(paths), rows)
    for path, row in zip(paths, rows, strict=True):
        assert_matches_baseline(row, baseline.segment(baseline.read(path)))


def test_the_statistics_by_hand():
    # 1, 2, 2, 7: deviations -2, -1, -1, 4; bins hold 1/4, 1/2 and 1/4.
    expected = [4, 3, 5.5**0.5, 58, 2, 13.5 / 5.5**1.5, 1.5, 7, 1, 2, 68.5 / 5.5**2 - 3, 6]
    assert describe(np.array([0, 2, 7, 0, 1, 2])) == pytest.approx([*expected, 14.5**0.5, 0.375])


@given(arrays(np.uint8, st.tuples(st.integers(1, 14), st.integers(1, 14))))
def test_even_tiny_images_give_finite_values(grey):
    assert np.isfinite(fadm.PaperFeatures().transform([grey])).all()


@pytest.mark.parametrize(
    ("wavelet", "levels"), [("sym4", 2), ("bior2.2", 1), ("haar", 4), ("haar", 5)]
)
def test_other_wavelets_match_pywavelets(wavelet, levels):
    approximation, expected = speckled(0, (75, 90)).astype(float), []
    for _ in range(levels):
        approximation, details = pywt.dwt2(approximation, wavelet)
        expected += [baseline.describe(band.round(6)) for band in (approximation, *details)]
    found = fadm.DWTFeatures(wavelet, levels).transform([speckled(0, (75, 90))])
    np.testing.assert_allclose(found[0], np.ravel(expected), rtol=1e-6, atol=1e-6)


def test_zeros_bins_and_distance_can_be_changed():
    grey = speckled(1)
    extractor = fadm.PaperFeatures(glcm_distance=3, skip_zeros=False, bins=4)
    row = extractor.set_output(transform="pandas").transform([grey]).iloc[0]
    areas = row[["texture_area", "glcm_0_area", "gldm_0_area", "fft_area", "dwt_d1_area"]]
    assert list(areas) == [32 * 32, 256 * 256, 256, 32 * 17, 16 * 16]
    assert row["glcm_0_std"] == pytest.approx(graycomatrix(grey, [3], [0], normed=True).std())
    assert row["texture_uniformity"] == pytest.approx(
        ((np.histogram(grey, 4)[0] / 1024) ** 2).sum()
    )


def test_projected_pixels_are_raw_pixels_times_the_weights():
    images = [speckled(2, (40, 40)), np.full((40, 40), 255, np.uint8)]
    projector = fadm.ProjectedPixels(1100, size=40)
    weights = projector.weights()
    assert set(np.unique(weights)) == {-1, 1}
    assert abs(weights.mean()) < 0.01
    expected = fadm.RawPixels(40).transform(images).astype(float) @ weights
    np.testing.assert_allclose(projector.transform(images), expected, atol=1e-4)


def test_the_border_ignores_the_middle():
    plain = np.full((256, 256, 3), (0, 200, 0), np.uint8)
    spotted, rimmed = plain.copy(), plain.copy()
    spotted[16:-16, 16:-16] = rimmed[15] = 255
    rows = fadm.BorderFeatures().transform([plain, spotted, rimmed])
    assert (rows[0] == rows[1]).all()
    assert rows[2].max() ** 2 == pytest.approx(1 - 256 / (256**2 - 224**2))


@pytest.mark.parametrize("extractor", EXTRACTORS, ids=lambda extractor: type(extractor).__name__)
def test_extractors_behave_as_transformers(extractor):
    images = [speckled(seed, (20 + seed, 30, 3)) for seed in range(40)]
    rows = extractor.fit_transform(images)
    twin = pickle.loads(pickle.dumps(clone(extractor).set_params(n_jobs=2)))
    table = twin.set_output(transform="pandas").transform(images[::-1])
    np.testing.assert_array_equal(table.to_numpy()[::-1], rows)
    assert list(table) == list(extractor.get_feature_names_out())
    assert table.columns.is_unique
    assert len(np.unique(rows, axis=0)) == 40


@pytest.mark.parametrize(
    "params", [{"wavelet": "nope"}, {"families": ["hog"]}, {"levels": 0}, {"gldm_distance": 1.5}]
)
def test_bad_settings_are_refused(params):
    with pytest.raises(fadm.InputError):
        fadm.PaperFeatures(**params).fit([])


@pytest.mark.parametrize(
    "stage",
    [
        *(extractor for extractor in EXTRACTORS if not isinstance(extractor, CombinedFeatures)),
        fadm.GistFeatures(),
        fadm.Preprocessor(),
        fadm.LBPFeatures(),
        fadm.ShapeFeatures(),
    ],
    ids=lambda stage: type(stage).__name__,
)
def test_transform_one_refuses_all_but_an_image_of_bytes(stage):
    for dtype in np.uint16, np.int8, np.int64, np.float32, bool:
        with pytest.raises(fadm.InputError, match=f"uint8, not {np.dtype(dtype)}"):
            stage.transform_one(np.full((8, 8, 3), 100).astype(dtype))
    for shape in (8,), (8, 8, 4), (0, 8), (2, 8, 8, 3):
        with pytest.raises(fadm.InputError, match="shape must be"):
            stage.transform_one(np.zeros(shape, np.uint8))


@pytest.mark.parametrize("shape", [(256, 256), (256, 257), (300, 400), (12, 6000)])
@pytest.mark.parametrize("share", [0.001, 0.5, 1])
def test_counts_on_either_side_of_16_bits_match_the_baseline(shape, share):
    grey = speckled(3, shape, share)
    grey[: len(grey) * 3 // 4] = 7
    assert_matches_baseline(fadm.PaperFeatures().transform([grey])[0], grey)


@given(arrays(float, st.integers(1, 60), elements=st.integers(-9, 9)), st.integers(1, 300))
def test_the_median_is_numpys_with_any_bins(values, bins):
    assert describe(values, False, bins)[4] == np.median(values)


@given(st.lists(st.sampled_from([(12, 12), (13, 17), (12, 12, 3)]), min_size=1, max_size=20))
def test_a_row_does_not_depend_on_its_batch(shapes):
    images = [speckled(seed, shape).swapaxes(0, 1) for seed, shape in enumerate(shapes)]
    alone = [fadm.PaperFeatures().transform_one(image) for image in images]
    np.testing.assert_array_equal(fadm.PaperFeatures(n_jobs=1).transform(images), alone)


@pytest.mark.parametrize("family", [fadm.TextureFeatures, fadm.GLCMFeatures, fadm.ProjectedPixels])
def test_batches_do_not_pass_over_a_subclass(family):
    class Doubled(family):
        def transform_one(self, image):
            return 2 * super().transform_one(image)

    images = [speckled(0), speckled(1)]
    np.testing.assert_array_equal(Doubled().transform(images), 2 * family().transform(images))
