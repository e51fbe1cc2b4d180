"""Two synthetic labs: one shoots on white, and the other in a field, closer and in warm light."""

import zipfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageOps
from sklearn.metrics import balanced_accuracy_score

import fadm
from fadm.datasets.synthetic import draw_leaf
from fadm.grouping.signature import SIGNATURE, SceneSignature

CLASSES = ("bacterial_leaf_blight", "brown_spot", "leaf_blast")
SAVED = Path(__file__).parents[1] / "models" / "saved"


def write_lab(folder, first_seed, count, backdrop, classes=CLASSES):
    for number in range(count * len(classes)):
        label = classes[number % len(classes)]
        image = draw_leaf(label, first_seed + number, backdrop).image
        if backdrop == "field":
            image = np.uint8(cv2.GaussianBlur(image[30:-30, 30:-30], (0, 0), 1) * [1, 0.9, 0.7])
        (folder / label).mkdir(parents=True, exist_ok=True)
        Image.fromarray(image).save(folder / label / f"{number}.png")
    return fadm.load_dataset(folder)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return write_lab(tmp_path_factory.mktemp("labs") / "home", 0, 14, "white")


@pytest.fixture(scope="module")
def away(tmp_path_factory):
    return write_lab(tmp_path_factory.mktemp("labs") / "away", 500, 20, "field")


@pytest.fixture(scope="module")
def plus(home):
    return fadm.train(home, folds=3)


@pytest.fixture(scope="module")
def anova(home):
    return fadm.train(home, "anova", folds=3)


def first(data, count):
    return pd.Series(data.labels).groupby(data.labels).cumcount().to_numpy() < count


def bare(data):
    return replace(data, labels=np.full(len(data), "", object))


def test_plus_holds_in_another_lab_and_answers_each_photo_alone(plus, away):
    assert plus.score(away.paths, away.labels) > 0.85
    alone = np.vstack([plus.predict_proba([path]) for path in away.paths[::9]])
    np.testing.assert_allclose(alone, plus.predict_proba(away.paths)[::9], atol=1e-9)


def test_confidence_falls_on_another_source_and_the_batch_is_called_one(anova, away, tmp_path):
    own = fadm.diagnose(anova, write_lab(tmp_path, 900, 6, "white").paths)
    other = fadm.diagnose(anova, away.paths)
    assert (own.attrs["another_source"], other.attrs["another_source"]) == (False, True)
    assert other["confidence"].mean() < 0.5 < 0.7 < own["confidence"].mean()
    assert list(other["predicted"]) == list(anova.pipeline.predict(away.paths))
    np.testing.assert_allclose(anova.predict_proba(away.paths).max(axis=1), other["confidence"])


def test_each_source_is_scored_as_a_model_of_the_other_would(home, away, tmp_path):
    copy = tmp_path / "away"
    pd.DataFrame(
        {"path": [*away.paths, home.paths[0]], "label": [*away.labels, home.labels[0]]}
    ).to_csv(copy.with_suffix(".csv"), index=False)
    found = fadm.compare([home, copy.with_suffix(".csv")], "glcm", folds=2)
    assert not found.predictions["leaked"].any()
    row = found.by_source.set_index("source").loc["away"]
    assert (row["n_tested"], row["n_seen"], row["n_unknown"]) == (60, 1, 0)
    groups = np.arange(len(home))
    model = fadm.make_model("glcm", 0).fit(home.paths, home.labels, classifier__groups=groups)
    predicted = model.predict(away.paths)
    assert row["balanced_accuracy"] == pytest.approx(
        balanced_accuracy_score(away.labels, predicted)
    )


def test_copies_across_a_columns_values_are_refused_or_counted(home, tmp_path, run):
    table = home.manifest().assign(group=range(len(home)), site=np.arange(len(home)) % 2)
    copies = table[table["site"] == 0].head(4).assign(site=1, group=[-1, -2, -3, -4])
    pd.concat([table, copies]).to_csv(tmp_path / "sites.csv", index=False)
    command = "compare", "sites.csv", "--models=glcm", "--out=o"
    assert "2 groups became 1" in run(*command, "--group-by=site", code=1)
    printed = run(*command, "--hold-out=site")
    assert "17.4% of the tests" in printed  # 8 of 46
    assert "No group" not in printed
    assert (tmp_path / "o/by_source.csv").exists()


def test_evaluate_keeps_out_training_photos_their_copies_and_unknown_classes(
    plus, home, away, tmp_path
):
    changes = (
        lambda image: image.resize((150, 110)),
        ImageOps.mirror,
        lambda image: image.rotate(20, Image.Resampling.BICUBIC, fillcolor="white"),
    )
    rows = [*zip(away.paths, away.labels, strict=True), (home.paths[0], home.labels[0])]
    for number, change in enumerate(changes, 1):
        change(Image.open(home.paths[number])).save(copy := tmp_path / f"{number}.jpg", quality=90)
        rows.append((copy, home.labels[number]))
    rows += [
        (path, "healthy") for path in write_lab(tmp_path / "h", 0, 2, "grey", ["healthy"]).paths
    ]
    pd.DataFrame(rows, columns=["path", "label"]).to_csv(tmp_path / "mixed.csv", index=False)
    scored = fadm.evaluate(plus, tmp_path / "mixed.csv")
    assert (scored.settings["n_seen"], scored.settings["unknown_classes"]) == (4, {"healthy": 2})
    assert len(scored.dataset.left_out) == 6
    called = Counter(plus.predict([path for path, _ in rows[-2:]]))
    assert scored.settings["unknown_called"] == {"healthy": called}
    assert scored.results["accuracy"][0] == pytest.approx(plus.score(away.paths, away.labels))
    with pytest.raises(fadm.InputError, match="none is left"):
        fadm.evaluate(plus, home)


def test_a_score_is_not_called_clean_if_copies_could_be_missed(home, away, monkeypatch):
    monkeypatch.setattr("fadm.grouping.fingerprints.MOST_WITH_KEYPOINTS", 10)
    notes = " ".join(
        fadm.evaluate(fadm.train(home, "glcm", folds=2), away.subset(first(away, 2))).notes
    )
    assert "only 10 of its 42" in notes
    assert "None of these" not in notes


def test_a_class_map_applies_to_the_models_classes_too(plus, away):
    few = away.subset(first(away, 2))
    few = replace(few, labels=np.where(few.labels == "leaf_blast", "Blast", few.labels))
    with pytest.raises(fadm.InputError, match="may be one class"):
        fadm.evaluate(plus, few)
    scored = fadm.evaluate(plus, few, classes={"leaf_blast": "blast"})
    assert set(scored.predictions["label"]) == set(CLASSES)


def test_a_class_can_be_renamed_0_and_an_empty_cell_leaves_one_out(away):
    mapped = fadm.load_dataset(away, classes=dict(zip(CLASSES, [0, 1, np.nan], strict=True)))
    assert (set(mapped.labels), len(mapped)) == ({"0", "1"}, 40)


def test_a_format_1_model_knows_its_training_photos(tmp_path):
    fadm.write_leaves(tmp_path / "own", per_class=16, random_state=1)
    fadm.write_leaves(tmp_path / "new", per_class=3, random_state=2)
    model = fadm.load_model(SAVED / "format-1-plus.fadm")
    scored = fadm.evaluate(model, [tmp_path / "own", tmp_path / "new"])
    assert (scored.settings["n_seen"], len(scored.predictions)) == (32, 6)


def test_a_model_file_holds_no_pixels_and_no_paths(plus, home, tmp_path):
    fadm.save_model(fadm.adapt(plus, home), tmp_path / "m.fadm")
    with zipfile.ZipFile(tmp_path / "m.fadm") as archive:
        stored = b"".join(map(archive.read, archive.namelist()))
    thumbnail = SceneSignature().transform(home.paths[:1]).view(SIGNATURE)["thumbnail"][0, 0]
    assert thumbnail[24].tobytes() not in stored
    assert b".png" not in stored


def test_five_photos_a_class_adapt_a_model_that_had_failed(anova, away, tmp_path):
    few, rest = away.subset(first(away, 5)), away.subset(~first(away, 5))
    adapted = fadm.adapt(anova, few)
    assert anova.score(rest.paths, rest.labels) < 0.7 < 0.9 < adapted.score(rest.paths, rest.labels)
    report = adapted.info["adaptation"]
    assert report["before"]["accuracy"] == pytest.approx(anova.score(few.paths, few.labels))
    assert not fadm.diagnose(adapted, rest.paths).attrs["another_source"]
    assert fadm.evaluate(adapted, away).settings["n_seen"] == 15
    fadm.save_model(adapted, tmp_path / "m.fadm")
    opened = fadm.load_model(tmp_path / "m.fadm")
    np.testing.assert_array_equal(
        opened.predict_proba(rest.paths), adapted.predict_proba(rest.paths)
    )


def test_the_accuracy_after_is_not_measured_on_what_was_learnt(plus, away):
    labels = np.random.default_rng(0).permutation(away.labels)
    assert (
        fadm.adapt(plus, replace(away, labels=labels)).info["adaptation"]["after"]["accuracy"]
        < 0.55
    )


def test_a_new_class_is_learnt_and_no_old_one_is_forgotten(plus, away, tmp_path):
    new = write_lab(tmp_path / "new", 700, 12, "white", ["healthy"])
    old = write_lab(tmp_path / "old", 800, 5, "white")
    adapted = fadm.adapt(plus, new.subset(first(new, 5)))
    assert list(adapted.classes_) == sorted([*CLASSES, "healthy"])
    assert adapted.score(new.paths[5:], new.labels[5:]) > 0.8
    assert adapted.score(old.paths, old.labels) > 0.9
    again = fadm.adapt(adapted, away.subset(first(away, 3)))
    assert again.score(new.paths[5:], new.labels[5:]) > 0.8


@pytest.mark.parametrize("label", CLASSES)
@pytest.mark.parametrize("labelled", [False, True])
def test_photos_of_one_class_change_no_answer(plus, away, label, labelled):
    some = away.subset(away.labels == label)
    adapted = fadm.adapt(plus, some if labelled else bare(some))
    assert list(adapted.predict(away.paths)) == list(plus.predict(away.paths))


def test_unlabelled_photos_of_every_class_are_aligned_to(plus, away, tmp_path):
    adapted, rest = (
        fadm.adapt(plus, bare(away.subset(first(away, 14)))),
        away.subset(~first(away, 14)),
    )
    fadm.save_model(adapted, tmp_path / "aligned.fadm")
    adapted = fadm.load_model(tmp_path / "aligned.fadm")
    assert adapted.info["adaptation"]["aligned"]
    assert adapted.score(rest.paths, rest.labels) >= plus.score(rest.paths, rest.labels)


def test_aligning_a_model_without_fingerprints_leaves_one_that_can_be_evaluated(plus, away):
    adapted = fadm.adapt(replace(plus, fingerprints=None), bare(away))
    assert adapted.info["adaptation"]["aligned"]
    assert fadm.evaluate(adapted, away).settings["n_seen"] == 0


def test_the_commands(run, home, away, tmp_path):
    assert "Scores on each source" in run(
        "train", home.source, away.source, "--model=glcm", "--folds=2", "--out=two.fadm"
    )
    assert list(pd.read_csv(tmp_path / "two.by_source.csv")["source"]) == ["away", "home"]
    run("train", home.source, "--model=glcm", "--folds=2", "--out=m.fadm")
    assert "fadm adapt" in run("predict", "m.fadm", away.source)
    assert "mean confidence" in run("evaluate", "m.fadm", away.source, "--out=scores")
    assert pd.read_csv(tmp_path / "scores/calibration.csv")["n_tested"].sum() == len(away)
    assert "Worst mistakes" in (tmp_path / "scores/report.html").read_text(encoding="utf-8")
    assert "After, cross-validated" in run("adapt", "m.fadm", away.source, "--out=new.fadm")
    before = (tmp_path / "m.fadm").read_bytes()
    run("adapt", "m.fadm", away.source, "--out=m.fadm", code=1)
    assert (tmp_path / "m.fadm").read_bytes() == before


def test_plus_holds_on_another_labs_real_photos(shared):
    names = ("bd-six.csv", "aldrin.csv")
    sources = [shared / "data" / name for name in names]
    found = fadm.compare(
        sources, "plus", folds=2, classes=shared / "data/rice-classes.csv"
    ).by_source
    assert found["balanced_accuracy"].mean() > 0.67
    assert (abs(found["confidence"] - found["balanced_accuracy"]) < 0.1).all()
