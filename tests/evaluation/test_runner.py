import threading
from dataclasses import replace

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fadm
from fadm.engine.photo import Photo
from fadm.evaluation import cross_validation
from fadm.evaluation.sampling import make_samples
from fadm.evaluation.splits import make_splits, thinned
from fadm.evaluation.study import Study
from fadm.support.parallel import Work


@pytest.fixture(scope="module")
def data(leaves):
    """Two neighbouring photos make a group, and groups alternate between two sites."""
    dataset = fadm.load_dataset(leaves)
    numbers = np.arange(len(dataset)) // 2
    columns = pd.DataFrame({"site": np.where(numbers % 2, "hill", "plain"), "fold": "mine"})
    return replace(dataset, groups=numbers.astype(str).astype(object), columns=columns)


def test_every_default_row_runs_and_reports_the_size_that_fits(data):
    comparison = fadm.compare(data, folds=3)
    results = comparison.results.set_index("model")
    assert list(results.index) == [*fadm.PAPER_MODELS, "plus", "border"]
    sizes = results["n_features"]
    assert list(sizes[:9]) == [65536, 14, 56, 56, 14, 112, 252, 126, 126]
    assert list(sizes[["anova", "chi2", "rf-select"]]) == [50, 40, 35]
    assert 40 < sizes["pca"] <= 48
    assert results["accuracy"]["plus"] > 0.6
    assert (comparison.predictions.groupby(["model", "path"]).size() == 1).all()
    assert (comparison.predictions.groupby("group")["fold"].nunique() == 1).all()
    assert set(comparison.predictions["input_fold"]) == {"mine"}
    assert comparison.selected.groupby("model")["share"].sum()["anova"] == pytest.approx(50)


def test_scores_equal_scikit_learns_for_a_users_pipeline_or_bare_classifier(data):
    stages = fadm.Preprocessor(), fadm.LabSegmenter(), fadm.PaperFeatures()
    pipeline = make_pipeline(*stages, StandardScaler(), RidgeClassifier(30))
    folds = fadm.SceneKFold(3)
    scores = cross_val_score(pipeline, list(data.paths), data.labels, groups=data.groups, cv=folds)
    results = fadm.compare(data, {"whole": pipeline, "bare": RidgeClassifier(30)}, folds=3).results
    assert list(results["accuracy"]) == pytest.approx([scores.mean()] * 2)


def test_named_models_take_turns_on_a_small_table_and_answer_as_on_threads(data, monkeypatch):
    here, caller, score_fold = set(), threading.get_ident(), cross_validation.score_fold

    def watched(*arguments):
        here.add(threading.get_ident() == caller)
        return score_fold(*arguments)

    def run(models):
        here.clear()
        return fadm.compare(data, models, folds=3, n_jobs=2).predictions, set(here)

    monkeypatch.setattr(cross_validation, "score_fold", watched)
    monkeypatch.setattr("fadm.support.parallel.LONG_JOB_SECONDS", np.inf)
    in_turn, were_here = run("pca,rf-select,plus")
    assert were_here == {True}
    with joblib.parallel_config(backend="threading"):
        on_threads, were_here = run("pca,rf-select,plus")
    assert were_here == {False}
    pd.testing.assert_frame_equal(in_turn, on_threads, check_exact=True)
    assert run({"mine": RidgeClassifier()})[1] == {False}


def test_named_pipelines_work_in_a_grid_search_on_paths(data):
    grid = {"features__segment__threshold": ["otsu", 120], "select__k": [20]}
    search = GridSearchCV(fadm.make_model("anova"), grid, cv=GroupKFold(3))
    search.fit(list(data.paths), data.labels, groups=data.groups)
    assert search.best_params_["features__segment__threshold"] == "otsu"  # 120 selects nothing
    assert set(search.predict(list(data.paths))) == set(data.labels)


class Spy(ClassifierMixin, BaseEstimator):
    seen = []  # noqa: RUF012

    def fit(self, X, y, groups=None):
        self.trained_ = X, groups
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        Spy.seen.append((*self.trained_, X))
        return np.repeat(self.classes_[0], len(X))

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


def test_copies_are_only_trained_on_and_only_with_their_source(data):
    Spy.seen.clear()
    fadm.compare(data, [Spy()], folds=3, augment=24)
    assert len(Spy.seen) == 3
    for trained, groups, tested in Spy.seen:
        copies = [image for image in trained if isinstance(image, Photo)]
        photos = set(trained) - set(copies)
        assert {copy.source for copy in copies} == photos
        assert set(tested) == set(data.paths) - photos
        assert set(np.unique(groups, return_counts=True)[1]) == {4}


def test_shuffled_labels_score_chance_unless_the_protocol_leaks(data):
    labels = np.random.default_rng(0).permutation(np.resize(["a", "b", "c"], len(data)))
    shuffled = replace(data, labels=labels.astype(object), groups=None)
    grouped = fadm.compare(shuffled, "border,all-features", augment=120, folds=5)
    leaking = fadm.compare(shuffled, "border", protocol="paper", augment=120, folds=5)
    assert (grouped.results["accuracy_low"] < 1 / 3).all()
    assert leaking.results["accuracy"][0] > 0.6
    assert not grouped.predictions["leaked"].any()
    assert len(leaking.predictions) == 360
    assert leaking.predictions["leaked"].mean() > 0.99


def test_a_column_is_held_out_or_becomes_the_group(data):
    held = fadm.compare(data, "texture", hold_out="SITE").predictions
    assert held.groupby("fold")["site"].unique().map(list).tolist() == [["hill"], ["plain"]]
    grouped = fadm.compare(data, "texture", group_by="site", folds=2).predictions
    assert (grouped["group"] == grouped["site"]).all()
    assert grouped.groupby("site")["fold"].nunique().tolist() == [1, 1]


def test_the_datas_own_split_is_tested_and_its_leaks_counted(data):
    split = np.resize(["test", "test", "test", "train", "valid", "train"], len(data))
    own = replace(data, columns=pd.DataFrame({"split": split}))
    predictions = fadm.compare(own, "texture", split="given").predictions
    assert list(predictions["path"]) == list(data.names[split == "test"])
    assert list(predictions["leaked"]) == [False, False, True] * 12


def test_repeats_draw_other_folds_and_curves_end_at_the_score(data):
    comparison = fadm.compare(data, "gldm", folds=3, repeats=2, learning_curve=True)
    folds = comparison.predictions.pivot(index="path", columns="repeat", values="fold")
    assert (folds[0] != folds[1]).any()
    curve = comparison.learning_curve
    assert curve["n_train"].is_monotonic_increasing
    assert (curve["n_train"].iloc[0], curve["n_train"].iloc[-1]) == (24, 48)
    assert curve["accuracy"].iloc[-1] == pytest.approx(comparison.results["accuracy"][0])


@given(st.integers(0, 99), st.integers(2, 5), st.floats(0.1, 1))
def test_no_split_or_thinning_cuts_a_group(data, seed, folds, share):
    study = Study(folds=folds, seed=seed)
    splits, _ = make_splits(study, make_samples(data, [], study, Work(cache=True)))
    assert sorted(np.concatenate([split.test for split in splits])) == list(range(len(data)))
    for split in splits:
        train = thinned(split, data.labels, data.groups, share, seed).train
        assert not set(data.groups[train]) & set(np.delete(data.groups, train))
        assert set(data.labels[train]) == set(data.labels)


def test_a_users_feature_table_runs_the_rows_that_fit_it(tmp_path):
    labels = np.resize(["a", "b"], 60)
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=list("xyz"))
    table.assign(x=table["x"] + 9 * (labels == "a"), label=labels).to_csv(tmp_path / "t.csv")
    comparison = fadm.compare(tmp_path / "t.csv")
    assert list(comparison.results["model"][:3]) == ["all-features", "pca", "kpca"]
    assert comparison.results["accuracy"][0] > 0.95
    assert "add a 'group' column" in " ".join(comparison.notes)
    with pytest.raises(fadm.InputError, match="needs images"):
        fadm.compare(tmp_path / "t.csv", "glcm")


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (np.s_[:12], {}, "only one class"),
        (np.s_[:14], {}, "only 1 group"),
        (np.s_[:], {"folds": 7}, "Use 6 folds"),
        (np.s_[:], {"models": "kpca,nope"}, "Unknown model 'nope'"),
        (np.s_[:], {"models": "pca,pca"}, "each once"),
        (np.s_[:], {"hold_out": "farm"}, "no column 'farm'"),
        (np.s_[:], {"split": "given"}, "has no split"),
        (np.s_[:], {"protocol": "loose"}, "Unknown protocol"),
    ],
)
def test_a_bad_design_is_refused_before_any_image_is_read(data, rows, options, message):
    with pytest.raises(fadm.InputError, match=message):
        subset = data.subset(np.arange(len(data))[rows])
        fadm.compare(subset, **options, progress=lambda *_: pytest.fail("work began"))
