"""DataFrames and images in memory follow the rules of their files."""

import gc
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from fadm import InputError, load_dataset
from fadm.datasets.images import decode, read_image
from fadm.datasets.loading import load_photos

STACK = np.random.default_rng(0).integers(0, 256, (4, 6, 5, 3), np.uint8)
LABELS = ["blast", "Spot", "spot", "spot"]


@pytest.mark.parametrize(
    "images",
    [
        STACK,
        list(STACK),
        STACK / 255,
        [Image.fromarray(image) for image in STACK],
        pd.Series(list(STACK), index=[9, 8, 7, 6]),
    ],
    ids=["stacked", "arrays", "floats", "PIL", "series"],
)
@pytest.mark.parametrize(
    "labels", [LABELS, pd.Series(LABELS, index=list("abcd"), dtype="category")]
)
def test_images_and_labels_become_files_with_the_same_pixels(images, labels):
    data = load_dataset((images, labels))
    np.testing.assert_array_equal([read_image(path) for path in data.paths], STACK)
    assert list(data.labels) == ["blast", "spot", "spot", "spot"]
    assert (data.names[1], data.temporary) == ("image 1", True)


def test_the_files_last_as_long_as_any_part_of_the_data():
    paths = load_dataset([(STACK, LABELS), (STACK[:2], ["a", "b"])]).subset([5]).paths
    gc.collect()
    assert (file := Path(paths[0])).exists()
    del paths
    gc.collect()
    assert not file.parent.exists()


def test_paths_start_from_the_working_folder_and_may_mix_with_arrays(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(STACK[0]).save("a.png")
    data = load_dataset(([Path("a.png"), STACK[1]], np.array([1, 2])))
    assert (data.paths[0], list(data.labels)) == (str(tmp_path / "a.png"), ["1", "2"])
    for unlabelled in (["a.png", "a.png"], STACK[:2], list(STACK[:2]), (STACK[:2], None)):
        assert list(load_photos(unlabelled).labels) == ["", ""]


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"File": ["a.jpg", "b.jpg"], "Class": [" x", "X"], "group": [1, 2], "n": "é"}),
        pd.DataFrame({"label": [1, 2], "area": [0.1 + 0.2, 1e-30], "plot": [7, 8]}, index=[5, 3]),
    ],
)
def test_a_frame_is_read_as_its_file(frame, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame.to_csv("t.csv", index=False)
    held, saved = (load_dataset(data, features="area" in frame) for data in (frame, "t.csv"))
    assert held.table().equals(saved.table())
    assert list(held.paths) == list(saved.paths)
    assert held.features is None or held.features["area"].tolist() == frame["area"].tolist()


def test_a_matrix_and_labels_are_a_feature_table():
    data = load_dataset((np.array([[0.5, 1], [2, 3]]), ["a", "b"]))
    assert data.features.to_dict("list") == {"x0": [0.5, 2], "x1": [1, 3]}


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ((STACK, LABELS[:3]), "4 images, but 3 labels"),
        ((STACK, ["a", None, "b", "b"]), "row 1: the label is empty"),
        ((STACK, [0.12, 0.5, 0.33, 0.9]), "continuous"),
        ((STACK * 1.0, LABELS), "image 0: float64 pixels"),
        (STACK, "no labels"),
        (pd.DataFrame({"label": ["a", "b"], "x": [1, np.nan]}), "row 1: '' in column 'x'"),
        (pd.DataFrame(), "no columns"),
        (7, "not int"),
    ],
)
def test_what_cannot_be_used_is_refused_with_its_cause(data, cause):
    with pytest.raises(InputError, match=cause):
        load_dataset(data)


def test_grades_are_classes_and_measurements_load_where_none_are_needed():
    assert len(load_dataset((STACK, [0.5, 0.5, 1.5, 1.5]))) == 4
    assert len(load_photos((STACK, [0.12, 0.5, 0.33, 0.9]))) == 4


@given(st.integers(0, 16), st.sampled_from([(5, 4), (5, 4, 3), (5, 4, 4)]), st.integers(0, 9))
def test_a_16_bit_array_is_read_or_refused_as_its_png(bits, shape, seed):
    array = np.random.default_rng(seed).integers(0, 2**bits, shape).astype(np.uint16)
    array.flat[0] = 2**bits - 1
    stored = array if array.ndim == 2 else array[..., [2, 1, 0, 3][: shape[2]]]
    png = cv2.imencode(".png", stored)[1].tobytes()
    if 0 < bits < 15:
        for read in (lambda: read_image(array), lambda: decode(png, "a.png")):
            with pytest.raises(InputError, match=f"only the lowest {bits}"):
                read()
    else:
        assert (np.atleast_3d(read_image(array)) == decode(png, "a.png")).all()
