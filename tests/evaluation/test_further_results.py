"""Importance, robustness, ablations and learning curves."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

import fadm
from fadm.evaluation.column_sets import column_sets
from fadm.imaging.degrade import DEGRADATIONS, degrading_stage


@pytest.fixture(scope="module")
def data(leaves):
    return fadm.load_dataset(leaves).subset(np.r_[:6, 12:18, 24:30])


def planted(seed, twin=False):
    """Three families of noise, and one that tells three classes apart."""
    random, labels = np.random.default_rng(seed), np.arange(240) % 3
    families = {name: random.normal(size=(240, 4)) for name in ("hiss", "signal", "hum", "buzz")}
    families["signal"][:, :3] += 2.5 * np.eye(3)[labels]
    if twin:
        families["twin"] = 2 * families["signal"] + 1
    parts = [pd.DataFrame(table).add_prefix(f"{name}_") for name, table in families.items()]
    return pd.concat(parts, axis=1).assign(label=np.array(list("abc"))[labels])


@pytest.mark.parametrize("model", ["all-features", "all-features/rf:n_estimators=20"])
@pytest.mark.parametrize("twin", [False, True])
def test_a_planted_family_is_ranked_first_even_beside_its_duplicate(model, twin):
    found = fadm.compare(planted(0, twin), model, folds=4, importance=True)
    assert list(found.importance) == ["model", "level", "name", "drop", "drop_low", "drop_high"]
    families = found.importance.query("level == 'family'").set_index("name")
    informative = ["signal", "twin"] if twin else ["signal"]
    assert sorted(families.index[: len(informative)]) == informative
    assert (families.loc[informative, "drop_low"] > 0.3).all()
    noise = families.drop(informative)
    assert ((noise["drop_low"] <= 0) & (noise["drop_high"] >= 0)).all()
    best = found.importance.query("level == 'feature'")["name"][:3]
    assert sorted(best) == ["signal_0", "signal_1", "signal_2"]
    cluster = found.feature_clusters.query("name == 'signal_0'")["feature"]
    assert list(cluster) == [f"{name}_0" for name in informative]


def test_shuffling_the_only_informative_column_leaves_chance():
    """A shuffled row keeps its class a third of the time."""
    labels = np.arange(300) % 3
    table = pd.DataFrame({"x_0": labels + np.linspace(0, 0.1, 300), "label": labels.astype(str)})
    found = fadm.compare(table, GaussianNB(), folds=3, importance=True)
    assert found.importance["drop"].tolist() == pytest.approx([2 / 3] * 2, abs=0.03)


def test_a_wide_table_has_few_clusters_that_hold_every_column():
    table = np.random.default_rng(0).normal(size=(30, 1200))
    clusters = column_sets(table, [f"x_{n}" for n in range(1200)])[1:]
    assert len(clusters) <= 54
    assert sorted(np.concatenate([each.columns for each in clusters])) == list(range(1200))


def test_robustness_is_that_of_the_folds_own_models_on_changed_photos(data):
    own = make_pipeline(fadm.TextureFeatures(), KNeighborsClassifier(1))
    on_photos = make_pipeline(fadm.PhotoPaths(), *own)
    found = fadm.compare(data, {"own": own, "on photos": on_photos}, folds=2, robustness=True)
    table = found.robustness.set_index(["model", "change", "strength"])
    assert len(table) == 2 * (1 + 6 * 3)
    scores = ["accuracy", "accuracy_low", "accuracy_high"]
    np.testing.assert_allclose(table.xs("none", level="change")[scores], found.results[scores])
    np.testing.assert_allclose(table.loc["own"], table.loc["on photos"])
    dark = [np.rint(0.4 * np.asarray(Image.open(path))).astype(np.uint8) for path in data.paths]
    by_hand = [
        own.fit(data.paths[train], data.labels[train]).score(
            [dark[i] for i in test], data.labels[test]
        )
        for train, test in fadm.SceneKFold(2).split(data.paths, data.labels)
    ]
    assert table["accuracy"]["own", "darker", 3] == pytest.approx(np.mean(by_hand))
    with pytest.raises(fadm.InputError, match="tested on photos"):
        fadm.compare(planted(0), "pca", robustness=True)


@pytest.mark.parametrize("change", sorted(DEGRADATIONS.keys() - {"smaller", "turned"}))
@pytest.mark.parametrize("grey", [False, True])
def test_a_stronger_change_moves_a_photo_further(change, grey):
    image = fadm.draw_leaf("brown_spot").image
    image = image[..., 1].copy() if grey else image
    changed = [
        degrading_stage(change, a).transform_one(image) for a in DEGRADATIONS[change].amounts
    ]
    assert {(each.shape, each.dtype.name) for each in changed} == {(image.shape, "uint8")}
    gaps = [np.abs(each.astype(int) - image).mean() for each in changed]
    assert 0 < gaps[0] < gaps[1] < gaps[2]


def test_each_ablation_equals_its_own_study(data):
    vary = ["augmentation=on,off", "segmentation=on,off", "equalisation=on,off"]
    found = fadm.compare(data, "texture", vary=vary, folds=2)
    confidence = found.predictions.groupby("model")["confidence"].agg(list)
    plain = fadm.make_model("texture")
    bare = fadm.make_model("texture").set_params(
        features__segment=None, features__preprocess__equalize=False
    )
    for positions, model, augment in (("off,on,on", plain, None), ("on,off,off", bare, 12)):
        settings = zip(
            ("augmentation", "segmentation", "equalisation"), positions.split(","), strict=True
        )
        name = ":".join(["texture", *map("=".join, settings)])
        for alone in (
            fadm.compare(data, model, augment=augment, folds=2),
            fadm.compare(data, name, folds=2),
        ):
            np.testing.assert_allclose(confidence[name], alone.predictions["confidence"], atol=1e-6)
    assert found.ablations["step"].value_counts().tolist() == [4, 4, 4]
    accuracy = found.results.set_index("model")["accuracy"]
    gains = accuracy[found.ablations["model"]].to_numpy() - accuracy[found.ablations["other"]]
    np.testing.assert_allclose(found.ablations["difference"], gains, atol=1e-12)


@pytest.mark.parametrize(
    ("model", "vary", "message"),
    [
        ("border", "segmentation=on,off", "any segmentation"),
        ("fft", "equalisation=a,b", "on or off"),
    ],
)
def test_a_switch_that_cannot_work_is_refused(data, model, vary, message):
    with pytest.raises(fadm.InputError, match=message):
        fadm.compare(data, model, vary=vary)


def test_a_learning_curve_has_intervals_and_training_scores():
    found = fadm.compare(planted(0), KNeighborsClassifier(1), folds=3, learning_curve=True)
    curve, scores = found.learning_curve, ["accuracy", "accuracy_low", "accuracy_high"]
    assert (curve["train_accuracy"] == 1).all()  # Each row is its own nearest neighbour.
    assert (curve["accuracy_low"] < curve["accuracy"]).all()
    np.testing.assert_allclose(curve[scores].tail(1), found.results[scores])


def test_constant_columns_use_up_no_clusters():
    table = np.c_[np.random.default_rng(0).normal(size=(200, 20)), np.zeros((200, 600))]
    sets = column_sets(table, [f"a_{n}" for n in range(620)])
    assert [each.columns.tolist() for each in sets[1:]] == [[n] for n in range(20)]
