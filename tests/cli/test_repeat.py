import json
import shutil
from pathlib import Path

import pytest
from PIL import Image
from sklearn.svm import SVC

import fadm

STUDY = "--models texture,fft --classifiers elm,knn --vary n_hidden=4,20 --baseline fft/knn"


@pytest.fixture
def first(tmp_path, leaves):
    data = shutil.copytree(leaves, tmp_path / "leaves")
    fadm.write_comparison(fadm.compare(data, "texture", folds=3), tmp_path / "first")
    return tmp_path / "first" / "settings.json"


def test_a_run_is_repeated_from_elsewhere_and_its_tuned_row_is_trained(run, tmp_path, leaves):
    shutil.copytree(leaves, tmp_path / "study" / "leaves")
    (tmp_path / "map.csv").write_text("from,to\nhealthy,\n")
    options = [*STUDY.split(), "--folds", 3, "--seed", 4, "--classes", "map.csv"]
    run("compare", "study/leaves", "--out", "study/a", *options)
    (tmp_path / "study").rename(moved := tmp_path / "moved")
    said = run("compare", "--from", "moved/a/settings.json", "--out", "moved/b")
    assert "The data is the same" in said
    for name in ("results.csv", "predictions.csv", "methods.md", "figures/sweep-1.pdf"):
        assert (moved / "a" / name).read_bytes() == (moved / "b" / name).read_bytes()
    methods = (moved / "a" / "methods.md").read_text("utf-8")
    for words in (
        "60 images",
        "healthy was dropped",
        "3-fold",
        "seed 4",
        "over 4 and 20",
        "7 tests",
    ):
        assert words in methods
    assert "Cover, T." in methods and "Breiman" not in methods

    row = "fft/elm:n_hidden=tuned"
    said = run("train", "--from", "moved/a", "--model", row, "--folds", 3, "--out", "m.fadm")
    info = fadm.load_model(tmp_path / "m.fadm").info
    accuracy = fadm.repeat(moved / "a").results.set_index("model")["accuracy"]
    assert info["model"] == row and info["validation"]["accuracy"] == pytest.approx(accuracy[row])
    assert "The setting chosen on the training photos is fft/elm:n_hidden=" in said


def test_each_kind_of_change_is_named(first):
    data = first.parents[1] / "leaves"
    photo, *_, last = sorted(data.glob("*/*"))
    Image.open(photo).rotate(180).save(photo)
    assert "changed since the first run, in its photos." in fadm.repeat(first).notes[-1]
    last.unlink()
    assert "had 72 images, and now has 71" in fadm.repeat(first).notes[-1]
    settings = json.loads(first.read_text("utf-8"))
    settings["versions"]["numpy"] = "0.1"
    first.write_text(json.dumps(settings))
    assert "numpy 0.1 →" in fadm.repeat(first).notes[-1]


def test_a_typed_option_wins_and_lost_data_is_asked_for(run, first, tmp_path):
    (tmp_path / "leaves").rename(tmp_path / "elsewhere")
    assert "Name it too" in run("compare", "--from", first, "--out", "b", code=1)
    run("compare", "elsewhere", "--from", first, "--out", "b", "--folds", 2)
    settings = json.loads((tmp_path / "b" / "settings.json").read_text("utf-8"))
    assert settings["folds"] == 2 and list(settings["models"]) == ["texture"]


def test_the_settings_of_the_first_release_are_read(tmp_path, leaves):
    old = {"data": "leaves", "protocol": "grouped", "split": "single", "folds": 1, "repeats": 1}
    old |= {"seed": 2, "augment": None, "hold_out": None, "groups": "found in the images"}
    old |= {"n_images": 72, "n_groups": 72, "models": {"fft": "…"}, "versions": {}}
    (tmp_path / "settings.json").write_text(json.dumps(old))
    expected = fadm.compare(leaves, "fft", split="single", random_state=2).results
    assert fadm.repeat(tmp_path, leaves).results.equals(expected)


def test_the_settings_of_the_second_release_are_read(leaves):
    again = fadm.repeat(Path(__file__).parents[1] / "pinned/settings-0.2.0.json", leaves)
    options = {"classifiers": "elm,knn", "vary": "n_components=2,4", "baseline": "texture/elm"}
    expected = fadm.compare(leaves, "texture,pca", **options, folds=2, random_state=3)
    assert again.study == expected.study and again.results.equals(expected.results)


def test_own_estimators_must_be_given_again(tmp_path, leaves):
    first = fadm.compare(leaves, {"kpca": SVC()}, folds=3)
    fadm.write_comparison(first, tmp_path)
    with pytest.raises(fadm.InputError, match="pass them again"):
        fadm.repeat(tmp_path)
    assert fadm.repeat(tmp_path, models={"kpca": SVC()}).results.equals(first.results)


@pytest.mark.parametrize("text", ["", "[]", '{"protocol": "saved model"}'])
def test_another_file_is_refused(run, tmp_path, text):
    (tmp_path / "s.json").write_text(text)
    assert "not the settings.json" in run("compare", "--from", "s.json", "--out", "b", code=1)
