"""Where a region's masks come from, in transformers, commands and model files."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.base import clone

import fadm

LABELS = ["brown_spot", "leaf_blast"] * 4
DRAWN = [fadm.draw_leaf(label, seed, "white") for seed, label in enumerate(LABELS)]


def expected(family, leaf=True, lesion=True):

    return [
        family.describe(
            drawn.image,
            leaf=masks(drawn)[0] if leaf else None,
            lesion=masks(drawn)[1] if lesion else None,
        )
        for drawn in DRAWN
    ]


def masks(drawn):
    """Cut and moved, so that no segmenter would give them."""
    upper_half = np.arange(256)[:, None] < 150
    return drawn.leaf & upper_half, np.roll(drawn.lesion, 3, axis=0) & drawn.leaf & upper_half


@pytest.fixture
def manifest(tmp_path):
    """Writes one with these of its mask columns."""
    rows = []
    for number, drawn in enumerate(DRAWN):
        files = dict(zip(("path", "leaf_mask", "mask"), (drawn.image, *masks(drawn)), strict=True))
        for column, pixels in files.items():
            Image.fromarray(pixels).save(tmp_path / f"{column}{number}.png", compress_level=0)
        rows.append({column: f"{column}{number}.png" for column in files})
    table = pd.DataFrame(rows).assign(label=LABELS)

    def write(*columns):
        path = tmp_path / f"with-{'-'.join(columns)}.csv"
        table[["path", "label", *columns]].to_csv(path, index=False)
        return path

    return write


@pytest.mark.parametrize("region", ["leaf", "lesion"])
def test_a_transformer_uses_the_masks_that_a_photo_comes_with(manifest, region):
    family, data = (
        fadm.NGTDMFeatures(region=region),
        fadm.load_dataset(manifest("mask", "leaf_mask")),
    )
    found = family.transform(data.paths)  # Now cached, under the same photos.
    np.testing.assert_array_equal(found, expected(family, False, False))
    for photos in data, fadm.with_masks(data):
        np.testing.assert_array_equal(clone(family).fit_transform(photos), expected(family))
    assert not np.array_equal(found, expected(family))


def test_an_edited_mask_is_not_answered_from_the_cache(manifest, tmp_path):
    family, data = fadm.LawsFeatures(region="lesion"), fadm.load_dataset(manifest("mask"))
    assert family.transform(data)[1].any()
    Image.new("1", (256, 256)).save(tmp_path / "mask1.png")
    assert not family.transform(data)[1].any()


def test_the_segmenter_finds_what_is_not_drawn(manifest):
    shape = fadm.ShapeFeatures()
    for column, wanted in (
        ("mask", expected(shape, leaf=False)),
        ("leaf_mask", expected(shape, lesion=False)),
    ):
        np.testing.assert_array_equal(shape.transform(fadm.load_dataset(manifest(column))), wanted)


def test_extract_uses_full_mask_columns_and_none_with_gaps(manifest, run, tmp_path):
    family, path = fadm.LawsFeatures(region="leaf"), manifest("leaf_mask")
    for out, drawn in ("drawn.csv", True), ("found.csv", False):
        run("extract", path, "--model", "laws+ngtdm:region=leaf", "--out", out)
        table = pd.read_csv(tmp_path / out).filter(like="laws_")
        np.testing.assert_allclose(table, expected(family, drawn, False), rtol=1e-5)
        path.write_text(path.read_text().replace("leaf_mask0.png", ""))


def test_a_trained_model_keeps_to_the_masks_that_it_was_trained_on(manifest, tmp_path):
    plain, masked = (fadm.load_dataset(manifest(*columns)) for columns in ((), ("mask",)))
    models = []
    for number, data in enumerate((plain, masked)):
        trained = fadm.train(data, "ngtdm+laws:region=lesion", folds=2)
        fadm.save_model(trained, tmp_path / f"{number}.fadm")
        models.append(fadm.load_model(tmp_path / f"{number}.fadm"))
        np.testing.assert_allclose(models[-1].predict_proba(data), trained.predict_proba(data))
    np.testing.assert_array_equal(models[0].predict_proba(plain), models[0].predict_proba(masked))
    with pytest.raises(fadm.InputError, match="trained on masks"):
        models[1].predict(plain)


def test_a_model_file_records_the_segmenter_and_refuses_another_version(tmp_path, monkeypatch):
    photos, path = [drawn.image for drawn in DRAWN], tmp_path / "model.fadm"
    model = fadm.make_model("shape:segmenter=1").fit(photos, LABELS)
    fadm.save_model(model, path)
    assert fadm.load_model(path)["features"].segmenter == 1
    recorded = fadm.LesionSegmenter(method=1).versions()
    monkeypatch.setattr(fadm.LesionSegmenter, "versions", lambda _: dict.fromkeys(recorded, "99"))
    with pytest.raises(fadm.InputError, match="another version of"):
        fadm.load_model(path)


def test_a_taught_segmenter_survives_cloning_and_saving(tmp_path):
    photos = [drawn.image for drawn in DRAWN[:4]]
    taught = fadm.TaughtSegmenter().fit(photos[:1], [DRAWN[0].lesion])
    model = clone(fadm.make_model("ngtdm+shape").set_params(features__segmenter=taught))
    fadm.save_model(model.fit(photos, LABELS[:4]), tmp_path / "model.fadm")
    loaded = fadm.load_model(tmp_path / "model.fadm")
    leaf, lesion = taught.masks(photos[1])
    shape = fadm.ShapeFeatures().describe(photos[1], leaf=leaf, lesion=lesion)
    np.testing.assert_array_equal(np.asarray(loaded[0].transform(photos[1:2]))[0, 5:], shape)


def test_masks_turn_with_an_augmented_copy(manifest):
    data = fadm.load_dataset(manifest("mask", "leaf_mask"))
    copies, _ = fadm.augment(data, data.labels, 5)
    family = fadm.ColourFeatures(region="leaf").set_output(transform="pandas")
    assert (family.transform(copies)["colour_blue_mean"] < 100).all()  # No white paper.


def test_masks_are_refused_after_a_stage_that_may_move_the_pixels(manifest):
    data = fadm.load_dataset(manifest("leaf_mask"))
    cropped = fadm.ImageFeatures(fadm.LawsFeatures(region="leaf"), fadm.GrainCropper())
    with pytest.raises(fadm.InputError, match="may not fit a photo after GrainCropper"):
        cropped.transform(data)
