"""What a model takes is declared, and no name, order or form of the input changes a result."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.impute import SimpleImputer
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import fadm
from fadm.models.parts import split_model


@pytest.fixture(scope="module")
def data(leaves):
    return fadm.load_dataset(leaves).subset(np.r_[:6, 12:18, 24:30])


class Converted(fadm.ImageTransformer):
    def __init__(self, dtype="uint8", scale=1.0, shape="rgb"):
        self.dtype, self.scale, self.shape = dtype, scale, shape

    def transform_one(self, image):
        shaped = {
            "rgb": image,
            "grey": image[..., 1],
            "one channel": image[..., :1],
            "rgba": np.dstack([image, image[..., 0]]),
            "strided": image[::2, ::-1],
            "channels first": image.transpose(2, 0, 1),
            "flat": image.ravel(),
            "empty": image[:0],
        }[self.shape]
        return (
            (shaped * self.scale).astype(int if self.dtype == "uint8" else float).astype(self.dtype)
        )


EXTRACTORS = [
    name
    for name in fadm.__all__
    if name.endswith("Features") or name.endswith("Pixels")
    if name != "CovariateFeatures"
    if name not in ("ImageFeatures", "JoinedFeatures", "MaskedFeatures", "PretrainedFeatures")
]
OUTPUTS = st.tuples(
    st.sampled_from(["uint8", "uint16", "int32", "int64", "float32", "float64", "bool"]),
    st.sampled_from([1 / 255, 1.0, 16.0, 257.0]),
    st.sampled_from(
        ["rgb", "grey", "one channel", "rgba", "strided", "channels first", "flat", "empty"]
    ),
)
PHOTOS = [fadm.draw_leaf("leaf_blast", seed, "white").image[::4, ::5] for seed in range(2)]


@pytest.mark.parametrize("name", EXTRACTORS)
@settings(max_examples=12)
@given(OUTPUTS)
def test_a_users_stage_feeds_each_extractor_as_in_a_plain_pipeline_or_is_refused(name, output):
    extractor = getattr(fadm, name)(**{"ProjectedPixels": {"n_hidden": 8}}.get(name, {}))
    plain = make_pipeline(Converted(*output), extractor)
    fused = split_model(make_pipeline(*plain, GaussianNB())).extractor
    try:
        expected = plain.fit_transform(PHOTOS)
    except fadm.InputError:
        with pytest.raises(fadm.InputError, match="Converted gave no image"):
            fused.transform(PHOTOS)
    else:
        np.testing.assert_array_equal(fused.transform(PHOTOS), expected)


def test_a_bad_stage_stops_a_comparison_and_costs_no_photo(data):
    model = make_pipeline(Converted("float64"), fadm.DWTFeatures(), GaussianNB())
    with pytest.raises(fadm.InputError, match=r"Converted gave no image.*must lie in 0–1"):
        fadm.compare(data, model, folds=2)


def test_no_name_of_a_class_or_a_row_matters(data):
    stages = {name: type(name, (Converted,), {})() for name in ("Shrinker", "DownScaler")}
    models = {name: make_pipeline(stage, fadm.TextureFeatures()) for name, stage in stages.items()}
    models |= {"border": models["Shrinker"]}
    found = fadm.compare(data, models, classifiers="knn", folds=2)
    assert found.predictions.groupby("model")["confidence"].agg(tuple).nunique() == 1
    assert found.rows["border/knn"].can_be_best


def file_sizes(paths):
    return [[Path(path).stat().st_size] for path in paths]


def test_a_step_that_wants_paths_must_declare_it(data):
    calls = []
    sizes = FunctionTransformer(lambda X: calls.append(len(X)) or file_sizes(X))
    with pytest.raises(fadm.InputError, match=r"make_pipeline\(fadm.PhotoPaths\(\), your_model\)"):
        fadm.compare(data, make_pipeline(sizes, GaussianNB()), folds=2, n_jobs=1)
    assert calls == [9]  # No trial before the first fold, and no retry after it.
    declared = make_pipeline(fadm.PhotoPaths(), FunctionTransformer(file_sizes), GaussianNB())
    assert len(fadm.train(data, declared, folds=2).predict(data.paths)) == len(data)


class Abstains(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return np.full(len(X), "a guess")

    def predict_proba(self, X):
        return np.eye(len(self.classes_))[np.zeros(len(X), int)]


def test_an_answer_that_is_no_class_is_wrong_under_its_own_name(data, leaves, tmp_path):
    model = make_pipeline(fadm.BorderFeatures(), Abstains())
    scored = fadm.evaluate(model.fit(data.paths, data.labels), data)
    for found in fadm.compare(data, model, folds=2), scored:
        assert set(found.predictions["predicted"]) == {"a guess"}
        assert found.results["accuracy"].item() == 0
    assert set(fadm.diagnose(model, data.paths)["predicted"]) == {"a guess"}


class NanOnce(fadm.FeatureExtractor):
    def __init__(self, total=0):
        self.total = total

    def feature_names(self):
        return ["own_mean", "own_ratio"]

    def transform_one(self, image):
        return [image.mean(), np.nan if image.sum() == self.total else image.std()]


def test_a_nan_is_named_with_its_photo_and_column_unless_the_model_can_use_it(data):
    extractor = NanOnce(int(np.asarray(Image.open(data.paths[7])).sum()))
    model, message = (
        make_pipeline(extractor, GaussianNB()),
        f"own_ratio is nan for .*{data.names[7].replace('/', '.')}",
    )
    with pytest.raises(fadm.InputError, match=message):
        fadm.compare(data, model, folds=2)
    with pytest.raises(fadm.InputError, match=message):
        fadm.diagnose(model.fit(data.paths[::2], data.labels[::2]), data.paths)
    imputed = make_pipeline(extractor, SimpleImputer(), GaussianNB())
    assert len(fadm.compare(data, imputed, folds=2).predictions) == len(data)


def test_copies_join_the_given_groups(data):
    thrice = data.subset(np.tile(np.arange(len(data)), 3))
    plots = np.arange(len(thrice)).astype(str).astype(object)
    named = replace(thrice, groups=plots), replace(thrice, columns=pd.DataFrame({"plot": plots}))
    for dataset, group_by in zip(named, [None, "plot"], strict=True):
        found = fadm.compare(dataset, "texture/knn", folds=3, group_by=group_by)
        assert (found.predictions.groupby("path")["fold"].nunique() == 1).all()
        assert "54 groups became 18" in found.notes[0]


@pytest.mark.parametrize(
    "options",
    [{}, {"protocol": "random", "repeats": 2}, {"augment": 8, "learning_curve": True}],
    ids=["plain", "random", "augmented"],
)
@pytest.mark.parametrize("form", ["photos", "groups", "table"])
def test_the_order_of_the_rows_changes_nothing(data, form, options):
    table = data.manifest()
    if form == "groups":
        table["group"] = [f"plot {row // 2}" for row in range(len(table))]
    if form == "table":
        numbers = pd.DataFrame(fadm.TextureFeatures().transform(data.paths)).add_prefix("x")
        table, options = numbers.assign(label=data.labels), options | {"augment": None}
    models = {"forest": "texture/rf:n_estimators=5"} if form != "table" else "pca/rf:n_estimators=5"
    first, second = (
        fadm.compare(rows, models, folds=3, **options)
        for rows in (table, table.sample(frac=1, random_state=1))
    )
    pd.testing.assert_frame_equal(first.results, second.results)
    pd.testing.assert_frame_equal(first.learning_curve, second.learning_curve)
    assert sorted(first.predictions["confidence"]) == sorted(second.predictions["confidence"])


def test_a_trained_model_a_split_and_the_splitter_ignore_the_order_too(data):
    order = np.random.default_rng(0).permutation(len(data))
    shuffled = data.subset(order)
    models = [fadm.train(each, "texture/rf:n_estimators=5", folds=2) for each in (data, shuffled)]
    np.testing.assert_array_equal(*(model.predict_proba(data.paths[:3]) for model in models))
    parts = [fadm.split(each).column("split") for each in (data, shuffled)]
    assert list(parts[0][order]) == list(parts[1])
    folds = fadm.compare(shuffled, "texture", folds=3).predictions["fold"]
    for fold, (_, test) in enumerate(fadm.SceneKFold(3).split(shuffled.paths, shuffled.labels)):
        assert list(np.flatnonzero(folds == fold)) == list(test)


def test_every_job_takes_a_dataframe_and_images_with_labels(data):
    images = [np.asarray(Image.open(path)) for path in data.paths]
    model = fadm.train(data.subset(np.arange(0, 18, 2)), "texture", folds=2)
    for given_as in data.manifest(), (images, data.labels):
        assert len(fadm.compare(given_as, "texture", folds=2).predictions) == 18
        assert sum(fadm.train(given_as, "texture", folds=2).info["images"].values()) == 18
        assert fadm.evaluate(model, given_as).settings["n_seen"] == 9
        assert len(fadm.split(given_as)) == len(fadm.audit(given_as, "texture").dataset) == 18
    with pytest.raises(fadm.InputError, match="measurement"):
        fadm.compare((images, np.linspace(0.1, 9.7, 18)), "texture")


def test_the_default_seed_of_a_named_model_is_the_one_in_its_signature():
    default, zero = fadm.make_model("dicdm"), fadm.make_model("dicdm", 0)
    assert repr(default.get_params()) == repr(zero.get_params())
    assert type(default["classifier"].random_state) is int
