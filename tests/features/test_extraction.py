import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import fadm
from fadm.features import cache, extraction
from fadm.features.base import extract


@pytest.fixture
def paths(leaves, tmp_path, empty_cache):
    originals = sorted(leaves.rglob("*.png"))[:5]
    return [shutil.copy(path, tmp_path / f"{n}.png") for n, path in enumerate(originals)]


@pytest.fixture
def decoded(monkeypatch):
    names, real = [], extraction.decode
    monkeypatch.setattr(extraction, "decode", lambda *a: names.append(a[1]) or real(*a))
    return names


def features(**params):
    return fadm.make_model("texture")[0].set_params(**params)


def test_a_rerun_or_a_renamed_file_costs_no_decoding(paths, decoded):
    first = features().transform(paths[:4])
    decoded.clear()
    paths[0] = paths[0].rename(paths[0].with_name("renamed.png"))
    np.testing.assert_array_equal(features().transform(paths)[:4], first)
    assert decoded == [str(paths[4])]


def test_an_edited_file_is_never_stale(paths):
    before, status = features().transform(paths), paths[0].stat()
    shutil.copy(paths[1], paths[0])
    os.utime(paths[0], ns=(status.st_atime_ns, status.st_mtime_ns))
    np.testing.assert_array_equal(features().transform(paths)[0], before[1])


def test_other_settings_versions_and_copies_are_not_served_from_the_cache(
    paths, decoded, monkeypatch
):
    features().transform(paths[:1])
    features(segment__threshold=5).transform(paths[:1])
    features().transform(fadm.augment(paths[:1], ["a"], 3)[0])
    monkeypatch.setattr(fadm.TextureFeatures, "version", 99)
    features().transform(paths[:1])
    assert len(decoded) == 5


def test_a_users_own_extractor_is_not_cached(paths):
    class Constant(fadm.FeatureExtractor):
        value = 1

        def feature_names(self):
            return ["constant_value"]

        def transform_one(self, image):
            return np.array([self.value])

    extractor = fadm.ImageFeatures(Constant(), cache=True)
    extractor.transform(paths)
    Constant.value = 2
    assert (extractor.transform(paths) == 2).all()


def test_models_share_one_reading_and_one_segmentation(paths, decoded, monkeypatch):
    calls, real = [], fadm.LabSegmenter.transform_one
    monkeypatch.setattr(fadm.LabSegmenter, "transform_one", lambda *a: calls.append(1) or real(*a))
    extractors = [fadm.make_model(name)[0] for name in ("glcm", "spatial", "pca", "kpca", "border")]
    glcm, spatial, pca, kpca, _ = extract(paths, extractors)
    assert len(decoded) == len(calls) == len(paths)
    assert pca is kpca
    np.testing.assert_array_equal(spatial[:, 14:70], glcm)


@pytest.mark.parametrize("transformer", [fadm.Preprocessor(), fadm.PaperFeatures(n_jobs=2)])
def test_a_transformer_names_the_bad_image(transformer, paths):
    paths[3].write_bytes(b"")
    with pytest.raises(ValueError, match=r"3\.png: the file is empty"):
        transformer.transform(paths * 10)
    with pytest.raises(ValueError, match="image 35: float64 pixels"):
        transformer.transform([np.zeros((9, 9))] * 35 + [np.full((9, 9), 7.0)])


def test_recorded_failures_shift_no_row(paths):
    expected, failures = features().transform(paths), {}
    paths[1].unlink()
    (rows,) = extract(paths, [features()], failures=failures)
    assert failures == {1: "no such file or directory"}
    np.testing.assert_array_equal(np.delete(rows, 1, 0), np.delete(expected, 1, 0))


def test_the_cache_is_bounded_and_drops_the_oldest(empty_cache, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 1_000_000)
    keys = [b"%d" % number for number in range(600)]
    with cache.RowCache() as store:
        for start in range(0, 600, 20):
            store.put(dict.fromkeys(keys[start : start + 20], bytes(5000)))
        kept = store.get(keys)
    assert keys[-1] in kept
    assert keys[0] not in kept
    assert cache.cache_sizes()["rows"] < 1_200_000


def test_a_damaged_cache_changes_no_result_and_clearing_spares_other_files(paths, empty_cache):
    expected = features().transform(paths)
    (empty_cache / "rows/rows.sqlite").write_bytes(b"damaged" * 999)
    (empty_cache / "notes.txt").write_text("mine")
    with pytest.warns(UserWarning, match="without the cache"):
        np.testing.assert_array_equal(features().transform(paths), expected)
    cache.clear_cache()
    assert [path.name for path in empty_cache.iterdir()] == ["notes.txt"]


@pytest.mark.filterwarnings("error")
def test_runs_at_once_share_the_cache(paths):
    with ThreadPoolExecutor(4) as pool:
        tables = list(pool.map(lambda _: features().transform(paths), range(8)))
    np.testing.assert_array_equal(tables, [features(cache=False).transform(paths)] * 8)
