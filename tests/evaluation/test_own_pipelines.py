"""`compare` does what a user's own pipeline says."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE, RandomOverSampler
from imblearn.pipeline import make_pipeline as sampling
from imblearn.under_sampling import RandomUnderSampler
from PIL import Image
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    RandomForestClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.feature_selection import RFECV, SelectKBest, SequentialFeatureSelector
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    cross_val_predict,
    cross_validate,
)
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC

import fadm
from fadm import ELMClassifier, ImageFeatures, JoinedFeatures, SceneKFold, TextureFeatures
from fadm.engine.transformer import PhotoPaths


@pytest.fixture(scope="module")
def data(leaves):
    """Three classes of unequal size, with each photo a group of its own."""
    dataset = fadm.load_dataset(leaves).subset(np.r_[:12, 12:21, 24:36])
    return replace(dataset, groups=np.arange(len(dataset)).astype(str).astype(object))


def mean_colours(paths):
    return np.array([np.asarray(Image.open(path)).mean(axis=(0, 1)) for path in paths])


class Centred(TextureFeatures):
    def fit(self, X, y=None):
        rows = super().transform(X)
        self.centre_ = rows[np.asarray(y) == y[0]].mean(axis=0)
        return self

    def transform(self, X):
        return np.abs(super().transform(X) - self.centre_)


class Darker(fadm.FeatureExtractor):
    def fit(self, X, y=None):
        self.level_ = np.median([np.asarray(image).mean() for image in X])
        return self

    def feature_names(self):
        return ["darker_share"]

    def transform_one(self, image):
        return [(image < self.level_).mean()]


class Logged(TextureFeatures):
    def transform(self, X):
        return np.arcsinh(super().transform(X))


class Squares(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        return self

    def transform(self, X):
        return np.asarray(X, float) ** 2


class FileSizes(Squares):
    def transform(self, X):
        return [[Path(path).stat().st_size] for path in X]


class OpensPhotos(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.model_ = GaussianNB().fit(mean_colours(X), y)
        return self

    def predict(self, X):
        return self.model_.predict(mean_colours(X))


class Reversed(Pipeline):
    def fit(self, X, y):
        return super().fit(X, y[::-1])


def on_texture(*steps, join=make_pipeline):
    return join(TextureFeatures(), StandardScaler(), *steps)


def elm():
    return ELMClassifier(random_state=0)


def search(**options):
    return GridSearchCV(RidgeClassifier(), {"alpha": [0.1, 100]}, **options)


ON_PHOTOS = {
    "named": fadm.make_model("kpca"),
    "stages": make_pipeline(fadm.Preprocessor(), fadm.LabSegmenter(), TextureFeatures(), SVC()),
    "nested": make_pipeline(make_pipeline(fadm.Preprocessor(), "passthrough"), on_texture(elm())),
    "union": make_pipeline(make_union(TextureFeatures(), fadm.FFTFeatures()), GaussianNB()),
    "learns": make_pipeline(Centred(), GaussianNB()),
    "learns inside": make_pipeline(
        ImageFeatures(JoinedFeatures([Darker(), Centred()]), fadm.Preprocessor(64)), GaussianNB()
    ),
    "own transform": make_pipeline(Logged(), RidgeClassifier()),
    "columns by name": make_pipeline(
        TextureFeatures(),
        make_column_transformer((StandardScaler(), ["texture_std", "texture_max"])),
        GaussianNB(),
    ).set_output(transform="pandas"),
    "function of paths": make_pipeline(
        PhotoPaths(), FunctionTransformer(mean_colours), GaussianNB()
    ),
    "transformer of paths": make_pipeline(PhotoPaths(), FileSizes(), GaussianNB()),
    "classifier of paths": make_pipeline(PhotoPaths(), OpensPhotos()),
    "own pipeline class": Reversed([("features", TextureFeatures()), ("end", GaussianNB())]),
    "oversampled": on_texture(SMOTE(k_neighbors=2, random_state=0), elm(), join=sampling),
    "search": on_texture(search(cv=3)),
    "search of all": GridSearchCV(
        on_texture(SelectKBest(), elm()), {"selectkbest__k": [2, 9]}, cv=2
    ),
    "swapped steps": GridSearchCV(on_texture(elm()), {"elmclassifier": [SVC(), elm()]}, cv=2),
    "vote": VotingClassifier(
        [("a", on_texture(elm())), ("b", fadm.make_model("border"))], voting="soft"
    ),
    "stack": on_texture(StackingClassifier([("a", elm()), ("b", GaussianNB())], cv=2)),
    "boost": on_texture(AdaBoostClassifier(n_estimators=5, random_state=0)),
    "bag": on_texture(BaggingClassifier(SVC(), 3, random_state=0)),
    "bag of ours": on_texture(BaggingClassifier(elm(), 3, bootstrap=False, random_state=0)),
    "one against all": on_texture(OneVsRestClassifier(elm())),
    "eliminate": on_texture(RFECV(RidgeClassifier(), step=6, cv=2)),
}
ON_TABLES = {
    "bare": RidgeClassifier(30),
    "function": make_pipeline(FunctionTransformer(np.arcsinh), SVC()),
    "own transformer": make_pipeline(Squares(), GaussianNB()),
    "sampler": sampling(RandomUnderSampler(random_state=0), GaussianNB()),
    "calibrated": CalibratedClassifierCV(SVC(), cv=2),
}


@pytest.mark.filterwarnings("ignore:Features .* are constant", "ignore:invalid value")
@pytest.mark.parametrize("name", [*ON_PHOTOS, *ON_TABLES])
def test_compare_equals_cross_validate_on_the_same_folds(data, name):
    model = (ON_PHOTOS | ON_TABLES)[name]
    plain = model
    if name in ON_TABLES:
        plain = Pipeline([*fadm.make_model("all-features").steps[:2], ("model", model)])
    folds = list(SceneKFold(3).split(data.paths, data.labels, data.groups))
    expected = cross_validate(
        plain, data.paths, data.labels, cv=folds, error_score="raise", return_estimator=True
    )
    found = fadm.compare(data, {name: model}, folds=3)
    assert found.results["accuracy"][0] == pytest.approx(expected["test_score"].mean())
    for fitted, (_, test) in zip(expected["estimator"], folds, strict=True):
        rows = found.predictions.iloc[test]
        assert list(rows["predicted"]) == list(fitted.predict(data.paths[test]))
        if hasattr(fitted, "predict_proba"):
            probabilities = fitted.predict_proba(data.paths[test])
            np.testing.assert_allclose(rows.filter(like="probability:"), probabilities, atol=1e-4)


class Watchful(ClassifierMixin, BaseEstimator):
    """Fails if asked about a group that it was fitted on. The first column is a row's group."""

    def __init__(self, knob=0):
        self.knob = knob

    def fit(self, X, y):
        self.seen_, self.classes_ = set(np.asarray(X)[:, 0]), np.unique(y)
        self.coef_ = np.arange(X.shape[1], 0, -1)[None]
        return self

    def predict_proba(self, X):
        if self.seen_ & set(np.asarray(X)[:, 0]):
            raise SystemError("a group is on both sides of a fold")
        return np.full((len(X), len(self.classes_)), 1 / len(self.classes_))

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class NeedsGroups(Watchful):
    def fit(self, X, y, groups=None):
        assert np.array_equal(pd.factorize(np.asarray(groups))[0], pd.factorize(X[:, 0])[0])
        return super().fit(X, y)


def watched(estimator=None, **options):
    return GridSearchCV(estimator or Watchful(), {"knob": [0, 1]}, error_score="raise", **options)


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    random = np.random.default_rng(0)
    groups = random.permutation(np.repeat(np.arange(24), 3))
    path = tmp_path_factory.mktemp("table") / "table.csv"
    columns = {"x": groups + 0.5, "y": random.random(72), "z": random.random(72) + groups % 2}
    pd.DataFrame({"label": groups % 2, "group": groups, **columns}).to_csv(path)
    return fadm.load_dataset(path)


INNER_FOLDS = {
    "search": watched(),
    "search in processes": watched(NeedsGroups(), cv=3, n_jobs=2),
    "group folds": watched(cv=GroupKFold(2)),
    "scene folds": watched(cv=SceneKFold()),
    "eliminate": RFECV(Watchful(), cv=SceneKFold()),
    "select": make_pipeline(
        FunctionTransformer(lambda X: X[:, [0, 0, 0]]), SequentialFeatureSelector(Watchful()), SVC()
    ),
    "calibrate": CalibratedClassifierCV(watched(cv=2), cv=3),
    "vote": VotingClassifier([("a", watched()), ("b", NeedsGroups())]),
    "stack": StackingClassifier([("a", Watchful()), ("b", watched(cv=2))], SVC()),
    "beside boosting": VotingClassifier(
        [("a", watched()), ("b", AdaBoostClassifier(n_estimators=2))]
    ),
    "sampler inside": GridSearchCV(
        sampling(RandomOverSampler(), Watchful()), {"watchful__knob": [0]}, error_score="raise"
    ),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", INNER_FOLDS)
def test_inner_folds_respect_groups(table, name):
    assert len(fadm.compare(table, {name: INNER_FOLDS[name]}, folds=3).predictions) == len(table)


def test_a_splitter_that_the_user_chose_is_kept(table):
    with pytest.raises(SystemError, match="both sides"):
        fadm.compare(table, watched(cv=KFold(3)), folds=3)


def test_groups_arrive_as_routing_sends_them_whatever_the_jobs_or_the_switch(table):
    model = GridSearchCV(elm(), {"n_hidden": [3, 9]}, cv=SceneKFold(2))
    with config_context(enable_metadata_routing=True):
        X, params = table.features.to_numpy(), {"groups": table.groups}
        expected = cross_val_predict(
            model, X, table.labels, cv=SceneKFold(3), params=params, method="predict_proba"
        )
    for routing, n_jobs in (False, 1), (False, 2), (True, 1), (True, 2):
        with config_context(enable_metadata_routing=routing):
            found = fadm.compare(table, model, folds=3, n_jobs=n_jobs).predictions
        np.testing.assert_allclose(found.filter(like="probability:"), expected, atol=1e-5)


def test_the_seed_fills_what_was_left_unset_and_nothing_else(data):
    def forest(seed):
        trees = RandomForestClassifier(3, random_state=seed)
        return GridSearchCV(
            trees, {"max_depth": [1, 3]}, cv=KFold(2, shuffle=True, random_state=seed)
        )

    models = {"name": "dicdm", "made": fadm.make_model("dicdm"), "own": fadm.make_model("dicdm", 0)}
    models |= {"seeded": fadm.make_model("dicdm", 5)}
    models |= {"unset": forest(None), "set": forest(5), "other": forest(1)}
    found = fadm.compare(data, models, folds=3, random_state=5).predictions
    sure = {name: list(rows["confidence"]) for name, rows in found.groupby("model")}
    assert sure["seeded"] == sure["name"] != sure["own"] == sure["made"]
    assert sure["unset"] == sure["set"] != sure["other"]
    assert models["unset"].estimator.random_state is None
