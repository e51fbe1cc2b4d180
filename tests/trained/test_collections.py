"""Sorting a new collection from a few labels. The leaves are synthetic."""

import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import fadm
from fadm.datasets.synthetic import draw_leaf
from fadm.support.parallel import Work
from fadm.trained.collection import Collection

CLASSES = ("bacterial_leaf_blight", "brown_spot", "leaf_blast")
SAVED = Path(__file__).parents[1] / "models" / "saved"


def write_photos(folder, first_seed, count, background):
    """In one flat folder. Only the names tell the classes."""
    folder.mkdir()
    for number in range(count):
        label = CLASSES[number % 3]
        image = draw_leaf(label, first_seed + number, background).image
        Image.fromarray(image).save(folder / f"{label}-{number}.png")
    return folder


def truth(paths):
    return np.array([Path(path).name.split("-")[0] for path in paths], object)


def filled(picks):
    return picks.assign(label=truth(picks["path"]))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Thirty leaves, and mirrored copies of six."""
    folder = write_photos(tmp_path_factory.mktemp("new") / "photos", 500, 30, "field")
    for path in sorted(folder.iterdir())[::5]:
        mirrored = Image.open(path).transpose(Image.Transpose.FLIP_LEFT_RIGHT)
        mirrored.save(folder / f"{path.stem}-copy.png")
    return folder


@pytest.fixture(scope="module")
def photos(folder):
    return fadm.load_dataset(folder, labelled=False)


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    paths = sorted(write_photos(tmp_path_factory.mktemp("old") / "lab", 0, 18, "white").iterdir())
    return fadm.train((paths, truth(paths)), folds=2)


@pytest.fixture(scope="module")
def picks(photos):
    return filled(fadm.pick(photos, 9))


def scenes(paths):
    return [Path(path).stem.removesuffix("-copy") for path in paths]


def test_nine_picked_labels_sort_the_collection(photos, picks):
    model = fadm.train(picks, unlabelled=photos)
    assert (sum(model.info["images"].values()), model.info["unlabelled"]) == (9, 27)
    assert model.score(photos.paths, truth(photos.paths)) > 0.85
    assert "no random sample" in model.info["notes"][-1]


def test_no_scene_is_picked_twice_nor_after_it_was_labelled_or_skipped(photos, picks):
    earlier = picks.assign(label=["", *picks["label"][1:]])
    rest = fadm.pick(photos, 100, labelled=earlier.rename(columns=str.upper))
    assert sorted(scenes([*picks["path"], *rest["path"]])) == sorted(set(scenes(photos.paths)))
    assert list(map(Path, photos.paths[rest.index])) == list(map(Path, rest["path"]))
    with pytest.raises(fadm.InputError, match="Nothing is left"):
        fadm.pick(photos, labelled=pd.concat([earlier, rest]))


def test_given_groups_are_each_picked_before_any_is_picked_again(photos):
    plots = photos.manifest().assign(group=[len(scene) % 2 for scene in scenes(photos.paths)])
    picked = fadm.pick(plots, 5)
    assert (len(picked), sorted(picked["group"][:2])) == (5, ["0", "1"])


def test_neither_the_collections_labels_nor_its_order_play_a_part(photos, picks):
    wrong = replace(photos, labels=np.roll(truth(photos.paths), 7)).subset(np.arange(36)[::-1])
    assert list(fadm.pick(wrong, 9)["path"]) == list(picks["path"])
    one, other = fadm.train(picks, unlabelled=photos), fadm.train(picks[::-1], unlabelled=wrong)
    np.testing.assert_array_equal(one.pipeline[-1].dual_coef_, other.pipeline[-1].dual_coef_)
    assert one.info["validation"] == other.info["validation"]


def test_a_random_check_is_scored_and_called_no_picked_sample(photos, picks):
    check = filled(fadm.pick(photos, 12, labelled=picks, at_random=True))
    assert not set(scenes(check["path"])) & set(scenes(picks["path"]))
    scored = fadm.evaluate(fadm.train(picks, unlabelled=photos), check)
    assert len(scored.predictions) == 12
    assert not any("random sample" in note for note in scored.notes)


def test_the_score_is_not_measured_on_what_was_learnt(photos):
    labels = np.random.default_rng(0).permutation(truth(photos.paths))
    model = fadm.train((photos.paths, labels), unlabelled=photos)
    assert model.info["validation"]["accuracy"] < 0.55


@pytest.mark.parametrize("how", ["unlabelled", "plus", "glcm"])
def test_one_label_a_class_is_enough(photos, picks, how, tmp_path):
    options = {"unlabelled": photos} if how == "unlabelled" else {"model": how}
    three = picks.drop_duplicates("label")
    fadm.save_model(fadm.train(three, **options), tmp_path / "m.fadm")
    assert "No accuracy was measured" in fadm.describe_model(tmp_path / "m.fadm")
    assert fadm.load_model(tmp_path / "m.fadm").score(three["path"], three["label"]) == 1


@pytest.mark.parametrize(
    ("with_model", "count"), [(False, 9), (True, 0), (True, 1), (True, 9), (True, 36)]
)
def test_a_prepared_collection_gives_what_the_jobs_give(photos, old, with_model, count):
    work, labels = Work(1, True), np.full(36, "", object)
    collection = Collection(photos, work, old if with_model else None)
    collection.sort(truth(photos.paths)[::-1])  # Labels that are then corrected leave no trace.
    rows = np.arange(36) * 5 % 36
    labels[rows[:count]] = truth(photos.paths)[rows[:count]]
    manifest = pd.DataFrame({"path": photos.paths, "label": labels, "picked": ""})
    model = fadm.adapt(old, manifest) if with_model else fadm.train(manifest, unlabelled=photos)
    sorting = collection.sort(labels)
    np.testing.assert_allclose(sorting.probabilities, model.predict_proba(photos), atol=1e-4)
    if count < 36:
        manifest.loc[rows[-1], "picked"] = "spread"
        picked = fadm.pick(photos, 3, labelled=manifest, model=old if with_model else None)
        assert collection.pick(labels, 3, skipped=[rows[-1]]) == list(picked.index)


def no_leaves():
    random = np.random.default_rng(0)
    page = np.full((224, 224, 3), 250, np.uint8)
    page[np.kron(random.random((56, 112)) < 0.3, np.tri(4, 2, dtype=bool))] = 20
    wall = np.full((224, 224, 3), (150, 82, 50), np.uint8)
    wall[::16], wall[:, ::32] = 200, 200
    noise = random.integers(0, 256, (224, 224, 3), np.uint8)
    return [np.zeros_like(page), np.full_like(page, (60, 140, 50)), page, wall, noise]


@pytest.mark.parametrize("how", ["trained", "few labels", "adapted", "format 2, adapted"])
def test_pictures_that_are_no_leaf_are_flagged_and_near_a_guess(photos, picks, old, how):
    model = fadm.load_model(SAVED / "format-2-plus.fadm") if "format" in how else old
    if how == "few labels":
        model = fadm.train(picks, unlabelled=photos)
    elif "adapted" in how:
        model = fadm.adapt(model, picks, unlabelled=photos)
    found = fadm.diagnose(model, no_leaves())
    assert found["unfamiliar"].all()
    assert found["confidence"].max() < 1 / len(model.classes_) + 0.1


def test_labels_of_one_source_promise_little_of_anothers_unlabelled_photos(photos, tmp_path):
    paths = sorted(write_photos(tmp_path / "lab", 0, 18, "white").iterdir())
    model = fadm.train((paths, truth(paths)), unlabelled=photos, folds=2)
    assert "another source" in model.info["notes"][-1]
    assert fadm.diagnose(model, photos)["confidence"].mean() < 0.5


def test_a_large_model_is_kept_in_bytes_and_answers_alike(photos, monkeypatch, tmp_path):
    data = photos.paths[::2], truth(photos.paths[::2])
    exact = fadm.train(data, folds=2)
    monkeypatch.setattr("fadm.trained.training.MOST_KEPT_EXACTLY", 10)
    fadm.save_model(fadm.train(data, folds=2), tmp_path / "m.fadm")
    compact = fadm.load_model(tmp_path / "m.fadm")
    assert compact.pipeline[-1].local_.landmarks_.itemsize == 1
    np.testing.assert_allclose(
        compact.predict_proba(photos), exact.predict_proba(photos), atol=0.02
    )


def test_bad_input(photos, picks):
    with pytest.raises(fadm.InputError, match="labelled both"):
        fadm.train(pd.concat([picks, picks[:1].assign(label="rust")]), unlabelled=photos)
    with pytest.raises(fadm.InputError, match="no labels"):
        fadm.train(picks.assign(label=""), unlabelled=photos)
    with pytest.raises(fadm.InputError, match="Only the model plus"):
        fadm.train(picks, "glcm", unlabelled=photos)
    with pytest.raises(fadm.InputError, match="takes no augment"):
        fadm.train(picks, unlabelled=photos, augment=9)
    with pytest.raises(fadm.InputError, match="count"):
        fadm.pick(photos, 0)


def test_the_commands(run, folder, tmp_path):
    shutil.copytree(folder, tmp_path / "photos")
    (tmp_path / "photos" / "broken.jpg").write_bytes(b"no photo")
    assert "Picked 6 of 36" in run("pick", "photos", "--count=6", "--out=first.csv")
    with Image.open(tmp_path / "first.sheet.jpg") as sheet:
        assert sheet.width > sheet.height > 800  # Four photos in a row, and two rows.
    filled(pd.read_csv(tmp_path / "first.csv")).to_csv(tmp_path / "first.csv", index=False)
    run("pick", "photos", "--out=first.csv", code=1)  # It holds the user's labels now.
    run("pick", "photos", "--count=6", "--labelled=first.csv", "--out=second.csv")
    second = filled(pd.read_csv(tmp_path / "second.csv"))
    second.loc[0, "label"] = ""
    second.to_csv(tmp_path / "second.csv", index=False)
    both = "first.csv", "second.csv", "--unlabelled=photos"
    assert "11 labelled photos and 25 without" in run("train", *both, "--out=m.fadm")
    assert "11 labelled photos" in run("adapt", SAVED / "format-2-plus.fadm", *both, "--out=a.fadm")
    assert "adapted to first, second" in run("info", "a.fadm")
    with zipfile.ZipFile(tmp_path / "m.fadm") as archive:
        assert b".png" not in b"".join(map(archive.read, archive.namelist()))


@pytest.mark.parametrize("name", ["1-anova", "2-plus-adapted", "2-segmenter", "2-texture-knn"])
def test_info_describes_files_of_every_kind(name):
    path = SAVED / f"format-{name}.fadm"
    text = fadm.describe_model(path)
    assert f"File: format {name[0]}, written by fadm" in text
    if "segmenter" not in name:
        assert all(label in text for label in fadm.load_model(path).classes_)
