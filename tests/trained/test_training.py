from dataclasses import replace

import numpy as np
import pytest

import fadm
from fadm.engine import photo


@pytest.fixture(scope="module")
def data(leaves):
    data = fadm.load_dataset(leaves).subset(np.arange(24))
    return replace(data, groups=(np.arange(24) // 2).astype(str))


@pytest.mark.parametrize("augment", [None, 16])
def test_the_figures_are_those_of_compare(data, augment):
    model = fadm.train(data, "texture", folds=3, augment=augment)
    results = fadm.compare(data, ["texture"], folds=3, augment=augment).results
    assert model.info["validation"]["accuracy"] == pytest.approx(results["accuracy"][0])
    assert list(model.info["images"].values()) == [12, 12]


def test_the_final_fit_has_all_photos_and_their_groups(data):
    expected = fadm.make_model("glcm").fit(data.paths, data.labels, classifier__groups=data.groups)
    np.testing.assert_allclose(
        fadm.train(data, "glcm").pipeline.predict_proba(data.paths),
        expected.predict_proba(data.paths),
        atol=1e-5,
    )


def test_the_file_does_not_depend_on_jobs_or_cache_and_names_no_folder(data, leaves, tmp_path):
    for n_jobs in (1, 2):
        model = fadm.train(data, "pca", folds=3, n_jobs=n_jobs, cache=n_jobs == 1)
        fadm.save_model(model, tmp_path / str(n_jobs))
    assert (tmp_path / "1").read_bytes() == (tmp_path / "2").read_bytes()
    assert fadm.load_model(tmp_path / "1").info == model.info
    assert str(leaves.parent) not in str(model.info)


def test_without_the_cache_each_photo_is_decoded_once(data, monkeypatch):
    names, real = [], photo.decode
    monkeypatch.setattr(photo, "decode", lambda *a: names.append(a[1]) or real(*a))
    fadm.train(replace(data, groups=None), "plus", folds=3, cache=False)
    assert sorted(names) == sorted(data.paths)


def test_labels_are_matched_by_spelling_or_refused_by_name(data):
    model = fadm.train(data, "gldm", folds=3)
    right = np.mean(model.predict(data.paths) == data.labels)
    spaced = [label.replace("_", " ").title() for label in data.labels]
    assert (
        model.score(data.paths, spaced) == model.pipeline.score(data.paths, spaced) == right > 0.7
    )
    with pytest.raises(fadm.InputError, match=r"no class 'blight'.*bacterial_leaf_blight"):
        model.score(data.paths[:1], ["blight"])


def test_the_class_map_that_a_model_was_trained_with_serves_for_its_test(data):
    classes = {"brown_spot": "spot", "bacterial_leaf_blight": "blight", "BLB": "blight"}
    model = fadm.train(data.subset(np.arange(0, len(data), 2)), "texture", classes=classes, folds=2)
    scored = fadm.evaluate(model, data.subset(np.arange(1, len(data), 2)), classes=classes)
    assert set(scored.predictions["label"]) == {"spot", "blight"}
