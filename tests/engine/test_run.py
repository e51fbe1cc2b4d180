import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import PIL
import pytest
from PIL import Image
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_info, threadpool_limits

import fadm
from fadm.engine import cache, photo
from fadm.engine.memory import bytes_a_photo
from fadm.engine.photo import as_photos
from fadm.engine.tables import read_tables
from fadm.support.parallel import Work


@pytest.fixture
def paths(leaves, tmp_path, empty_cache):
    originals = sorted(leaves.rglob("*.png"))[:5]
    return [shutil.copy(path, tmp_path / f"{n}.png") for n, path in enumerate(originals)]


@pytest.fixture
def decoded(monkeypatch):
    names, real = [], photo.decode
    monkeypatch.setattr(photo, "decode", lambda *a: names.append(a[1]) or real(*a))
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
    glcm, spatial, pca, kpca, _ = read_tables(
        as_photos(paths), [e.chains() for e in extractors], Work()
    ).tables
    assert len(decoded) == len(calls) == len(paths)
    assert pca is kpca
    assert np.shares_memory(glcm, pca)
    np.testing.assert_array_equal(glcm, extractors[0].transform(paths))
    np.testing.assert_array_equal(spatial, extractors[1].transform(paths))


@pytest.mark.parametrize("transformer", [fadm.Preprocessor(), fadm.PaperFeatures(n_jobs=2)])
def test_a_transformer_names_the_bad_image(transformer, paths):
    paths[3].write_bytes(b"")
    with pytest.raises(ValueError, match=r"3\.png: the file is empty"):
        transformer.transform(paths * 10)
    with pytest.raises(ValueError, match="image 35: float64 pixels"):
        transformer.transform([np.zeros((9, 9))] * 35 + [np.full((9, 9), 7.0)])


def test_recorded_failures_shift_no_row(paths):
    expected = features().transform(paths)
    paths[1].unlink()
    read = read_tables(as_photos(paths), [features().chains()], Work(), skip=True)
    assert read.causes() in ({1: "no such file or directory"}, {1: "file not found"})  # Or Wine's.
    np.testing.assert_array_equal(read.tables[0], np.delete(expected, 1, 0))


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


class Vandal(fadm.FeatureExtractor):
    def feature_names(self):
        return ["vandal_mean"]

    def transform_one(self, image):
        mean = image.mean()
        image[:] = 0
        return [mean]


def test_no_stage_can_change_what_another_sees(paths):
    expected = features(cache=False).transform(paths)
    both = features(extractor=fadm.JoinedFeatures([Vandal(), Vandal(), fadm.TextureFeatures()]))
    rows = both.transform(paths)
    np.testing.assert_array_equal(rows[:, 2:], expected)
    np.testing.assert_array_equal(rows[:, 0], rows[:, 1])
    np.testing.assert_array_equal(features().transform(paths), expected)  # From the cache.
    mine = np.full((4, 4, 3), 7, np.uint8)
    assert Vandal().transform([mine]) == 7
    assert mine.flags.writeable
    assert (mine == 7).all()


class Width(fadm.FeatureExtractor):
    def feature_names(self):
        return ["width_pixels"]

    def decode_size(self):
        return 1000

    def transform_one(self, image):
        return [image.shape[1]]


@pytest.mark.parametrize(
    ("extractor", "width"),
    [
        (fadm.ImageFeatures(Width(), fadm.LabSegmenter()), 2100),
        (fadm.ImageFeatures(Width(), fadm.ImageReader(256), fadm.LabSegmenter()), 525),
        (make_pipeline(fadm.ImageReader(1000), fadm.LabSegmenter(), Width()), 2100),
    ],
)
def test_a_later_stage_gets_the_pixels_that_it_needs(extractor, width, tmp_path):
    Image.new("RGB", (2100, 2100), "brown").save(tmp_path / "large.jpg")
    assert extractor.fit_transform([tmp_path / "large.jpg"]) == width


def test_a_subclass_of_a_combined_extractor_keeps_its_own_transform_one(paths):
    class Doubled(fadm.PaperFeatures):
        def transform_one(self, image):
            return 2 * super().transform_one(image)

    np.testing.assert_array_equal(
        Doubled().transform(paths), 2 * fadm.PaperFeatures().transform(paths)
    )


@pytest.mark.parametrize("library", [np, cv2, PIL])
def test_another_release_of_a_library_is_not_served_from_the_cache(
    library, paths, decoded, monkeypatch
):
    features().transform(paths[:1])
    monkeypatch.setattr(library, "__version__", library.__version__ + ".post1")
    features().transform(paths[:1])
    assert len(decoded) == 2


def test_overlapping_calls_restore_the_callers_threads():
    first_began, second_began, first_ended = (threading.Event() for _ in range(3))

    class Waiting(Width):
        def __init__(self, began, until):
            self.began, self.until = began, until

        def transform_one(self, image):
            self.began.set()
            assert self.until.wait(30)
            return [cv2.getNumThreads()]

    def threads():
        blas = [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]
        return blas, cv2.getNumThreads()

    cv2.setNumThreads(3)
    images = [np.zeros((2, 2), np.uint8)]
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(2) as pool:
        before = threads()
        first = pool.submit(Waiting(first_began, second_began).transform, images)
        first_began.wait(30)
        second = pool.submit(Waiting(second_began, first_ended).transform, images)
        assert first.result() == 1
        first_ended.set()
        assert second.result() == 1
        assert threads() == before


def test_a_class_that_is_edited_in_a_notebook_gets_no_stale_rows(leaves, empty_cache):
    cell = """
class Own(fadm.FeatureExtractor):
    version, gain = 1, {}
    def feature_names(self): return ["own_0"]
    def transform_one(self, image): calls.append(1); return [self.gain * {}]
"""
    calls, photos = [], [min(leaves.rglob("*.png"))]

    def row(*numbers):
        exec(cell.format(*numbers), names := {"__name__": "cell", "fadm": fadm, "calls": calls})
        return fadm.ImageFeatures(names["Own"]()).transform(photos).item()

    assert [row(2, 3), row(2, 5), row(7, 5), row(2, 3)] == [6, 10, 35, 6]
    assert len(calls) == 3


def test_a_photos_memory_goes_by_the_pixels_of_the_largest_files(tmp_path):
    Image.new("1", (3000, 2000)).save(tmp_path / "scan.png")
    (tmp_path / "damaged.png").write_bytes(bytes(10**5))
    paths = [tmp_path / name for name in ("scan.png", "damaged.png", "absent.png")]
    assert bytes_a_photo(as_photos([*paths, np.zeros((2, 2), np.uint8)])) == 13 * 6_000_000
