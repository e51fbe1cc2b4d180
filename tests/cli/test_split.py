import shutil

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import fadm
from fadm.grouping.folds import deal_groups


@pytest.fixture(scope="module")
def copied(tmp_path_factory, leaves):
    """Each class's first four photos have a smaller, mirrored copy."""
    folder = shutil.copytree(leaves, tmp_path_factory.mktemp("copied") / "leaves")
    for photo in folder.glob("*/000[0-3].png"):
        Image.open(photo).transpose(Image.FLIP_LEFT_RIGHT).save(
            photo.with_suffix(".jpg"), quality=90
        )
    return folder


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_parts_are_stratified_and_share_no_scene(run, copied, tmp_path):
    before = contents(copied)
    run("split", copied, "--out", "parts", "--shares", "50,25,25")
    table = pd.read_csv(tmp_path / "parts" / "all.csv")
    assert table.groupby(table["path"].str[:-4])["split"].nunique().max() == 1
    counts = pd.crosstab(table["label"], table["split"])[["train", "valid", "test"]]
    assert np.abs(counts - [8, 4, 4]).max().max() <= 1
    assert len(fadm.load_dataset(tmp_path / "parts" / "test.csv")) == counts["test"].sum()
    assert contents(copied) == before


def test_folders_of_one_photo_a_copy_are_replaced_whole(run, copied, tmp_path):
    for seed in (1, 2):
        run("split", copied, "--out", "parts", "--folders", "--unique", "--seed", seed)
    assert len(list((tmp_path / "parts").glob("*/*/*.png"))) == 72
    assert len(pd.read_csv(tmp_path / "parts" / "left_out.csv")) == 24
    by_folder = fadm.load_dataset(tmp_path / "parts")
    assert len(by_folder) == 72 and set(by_folder.column("split")) == {"train", "valid", "test"}


def test_nothing_of_the_users_is_replaced(run, copied, tmp_path):
    assert "inside the data" in run("split", copied, "--out", copied / "parts", code=1)
    for name, flags in (("train.csv", []), ("test/blast/mine.jpg", ["--folders"])):
        (mine := tmp_path / name[:4] / name).parent.mkdir(parents=True)
        mine.write_text("mine")
        assert "would be overwritten" in run("split", copied, "--out", name[:4], *flags, code=1)
        assert mine.read_text() == "mine"


def test_masks_and_clashing_names_survive_in_folders(tmp_path, leaves):
    photos = sorted(leaves.glob("*/000[01].png"))
    Image.new("L", Image.open(photos[0]).size, 255).save(tmp_path / "m.png")
    rows = {"path": photos, "label": ["../a", "b"] * 6, "mask": "m.png"}
    pd.DataFrame(rows).to_csv(tmp_path / "data.csv", index=False)
    fadm.split(tmp_path / "data.csv", tmp_path / "parts", shares=(1, 0, 1), folders=True)
    again = fadm.load_dataset(tmp_path / "parts" / "all.csv")
    assert [open(path, "rb").read() for path in again.paths] == [p.read_bytes() for p in photos]  # noqa: PTH123, SIM115
    assert all(fadm.load_dataset(tmp_path / "parts").mask_paths("mask"))
    assert {path.name for path in tmp_path.iterdir()} == {"m.png", "data.csv", "parts"}


@pytest.mark.parametrize("shares", ["70,30", "a,b,c", "100,0,0", "0,1,1", "-1,1,1"])
def test_bad_shares_are_refused(run, leaves, shares):
    assert "three shares" in run("split", leaves, "--out", "p", f"--shares={shares}", code=1)


@given(st.lists(st.integers(1, 9), min_size=3, max_size=3), st.integers(0, 99))
def test_each_class_fills_the_parts_in_proportion(weights, seed):
    labels, weights = np.repeat([0, 1, 2], [20, 55, 90]), np.array(weights)
    parts = deal_groups(labels, np.arange(len(labels)), weights, seed)
    for label, size in enumerate(np.bincount(labels)):
        counts = np.bincount(parts[labels == label], minlength=3)
        assert np.abs(counts - size * weights / weights.sum()).max() <= 1


def test_train_fits_train_alone_and_scores_the_other_parts(run, copied, tmp_path):
    table = fadm.load_dataset(copied).manifest()
    number = table["path"].str[-8:-4].astype(int)
    table["split"] = np.select([number < 6, number < 9], ["train", "valid"], "test")
    table.loc[table["path"].str.endswith("0000.jpg"), "split"] = "valid"
    table.loc[table["path"].str.endswith("0001.jpg"), "split"] = "test"
    table.to_csv(tmp_path / "all.csv", index=False)
    said = run("train", "all.csv", "--model", "texture/knn", "--out", "m.fadm")
    assert (
        "6 valid photos whose scene is in train" in said
        and "on the 18 test photos" in said.casefold()
    )
    model = fadm.load_model(tmp_path / "m.fadm")
    assert len(model.pipeline[-1].rows_) == sum(model.info["images"].values()) == 48
    for part, key in (("valid", "validation"), ("test", "test")):
        clean = table[(table["split"] == part) & (number > 5)]
        assert model.info[key]["accuracy"] == pytest.approx(
            model.score(clean["path"], clean["label"])
        )
    merged = fadm.train(tmp_path / "all.csv", "texture", split="folds", folds=3).info
    assert sum(merged["images"].values()) == 96 and "are trained on" in merged["notes"][0]
