"""Any pipeline, labels, scorer and splitter give what scikit-learn gives."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import config_context, get_config
from sklearn.base import BaseEstimator, clone
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import VotingClassifier
from sklearn.feature_selection import RFE, SelectFromModel, SelectKBest, SelectorMixin
from sklearn.linear_model import LogisticRegression, RidgeClassifier, SGDClassifier
from sklearn.metrics import f1_score, make_scorer, recall_score
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    PredefinedSplit,
    RepeatedStratifiedKFold,
    StratifiedKFold,
    cross_val_predict,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import LabelEncoder, MinMaxScaler, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import fadm

RANDOM = np.random.default_rng(0)
CODES = RANDOM.permutation(np.arange(72) % 3)
X = pd.DataFrame(RANDOM.normal(size=(72, 5)) + np.eye(5)[CODES]).add_prefix("x")
GROUPS = RANDOM.permutation(np.arange(72) // 3)
LABELS = {
    "words": np.array(["rust", "Blast", "healthy"])[CODES],
    "codes": CODES,
    "integers": np.array([10, 2, -1])[CODES],
    "floats": np.array([10.0, 2.0, 0.0])[CODES],
    "truths": CODES == 1,
    "categories": pd.Categorical.from_codes(CODES, ["low", "mid", "high"], ordered=True),
}
STEPS = [
    StandardScaler(),
    SelectKBest(k=3),
    RFE(SVC(kernel="linear"), n_features_to_select=2),
    SelectFromModel(DecisionTreeClassifier(random_state=0)),
    PCA(2),
    LinearDiscriminantAnalysis(n_components=1),
]
BY_NAME = make_column_transformer((MinMaxScaler(), ["x0", "x3"]), remainder="passthrough")
CLASSIFIERS = [
    KNeighborsClassifier(2),  # Its ties go by the labels' order.
    SGDClassifier(random_state=0),  # It goes by the rows' order.
    GaussianNB(),
    GridSearchCV(RidgeClassifier(), {"alpha": [0.1, 100]}, cv=2),
    fadm.ELMClassifier(random_state=0),
]
SCORES = ["accuracy", "f1_macro", "balanced_accuracy", "matthews_corrcoef", "f1_weighted"]
MACRO = {"average": "macro", "pos_label": None}  # scikit-learn 1.8 would look for the label 1.
FOLDS = StratifiedKFold(3, shuffle=True, random_state=1)


def table(labels="words", **columns):
    return X.assign(label=LABELS[labels], **columns)


@settings(max_examples=40)
@given(
    st.booleans(),
    st.lists(st.sampled_from(range(len(STEPS))), min_size=1, max_size=2, unique=True),
    st.sampled_from(CLASSIFIERS),
    st.sampled_from(list(LABELS)),
    st.sampled_from(SCORES),
    st.booleans(),
)
def test_a_pipeline_answers_and_scores_as_in_scikit_learn(
    by_name, chosen, classifier, labels, scoring, apart
):
    steps = [BY_NAME] * by_name + [STEPS[at] for at in sorted(chosen)]
    if isinstance(classifier, fadm.ELMClassifier):
        steps.append(StandardScaler())  # Which ours would get anyway.
    whole, y = make_pipeline(*steps, classifier), np.asarray(LABELS[labels])
    models = {"m": make_pipeline(*steps) if apart else whole}
    options = {"classifiers": {"c": classifier}} if apart else {}
    found = fadm.compare(table(labels, group=GROUPS), models, cv=FOLDS, scoring=scoring, **options)
    expected = cross_val_predict(whole, X, y, cv=FOLDS)
    assert found.predictions["predicted"].tolist() == expected.tolist()
    assert found.predictions["label"].tolist() == y.tolist()
    scores = cross_val_score(whole, X, y, cv=FOLDS, scoring=scoring)
    assert found.results["score"].item() == pytest.approx(scores.mean())
    assert found.results.eval("score_low <= score <= score_high").all()


@pytest.mark.parametrize(
    ("scoring", "labels", "model"),
    [
        ("neg_log_loss", "integers", GaussianNB()),
        ("roc_auc_ovr", "categories", GaussianNB()),
        ("roc_auc", "truths", SVC()),
        ("top_k_accuracy", "words", RidgeClassifier()),
        ("f1", "truths", SVC()),
        ("precision", "truths", SVC()),
        (make_scorer(recall_score, labels=["rust"], **MACRO), "words", SVC()),
        (make_scorer(f1_score, **MACRO, greater_is_better=False), "integers", SVC()),
        (lambda model, X, y: np.mean(model.predict(X) == y), "floats", SVC()),
    ],
)
def test_any_scorer_of_answers_is_scikit_learns(scoring, labels, model):
    found = fadm.compare(table(labels), model, cv=FOLDS, scoring=scoring).results
    scores = cross_val_score(model, X, np.asarray(LABELS[labels]), cv=FOLDS, scoring=scoring)
    assert found["score"].item() == pytest.approx(scores.mean())
    assert found.eval("score_low < score < score_high").all()


@pytest.mark.parametrize(
    ("scoring", "message"),
    [
        ("f1_mcro", "Unknown score 'f1_mcro'.*f1_macro"),
        ("f1", "f1 cannot be computed.*multiclass"),
        ("neg_log_loss", "Cannot score SVC.*predict_proba"),
        ("calibration_error", "Cannot score SVC.*needs probabilities"),
        ("rmse", "Unknown score 'rmse' for classes"),
        (lambda model, X, y: -X.shape[1], "no features"),
    ],
)
def test_a_score_that_cannot_be_had_is_refused_before_the_work(scoring, message):
    with pytest.raises(fadm.InputError, match=message):
        fadm.compare(table(), SVC(), scoring=scoring, progress=lambda *_: pytest.fail("work began"))


def test_the_scorer_ranks_tunes_and_is_tested():
    """With a rare class, always answering "common" is accurate, and of no use."""
    rare = np.arange(240) % 12 == 0
    rows = pd.DataFrame(
        {"x": np.random.default_rng(0).normal(size=240) + 1.2 * rare, "label": rare}
    )
    options = {"vary": {"class_weight": [None, "balanced"]}, "folds": 4}
    chosen = {}
    for scoring in "accuracy", "balanced_accuracy":
        found = fadm.compare(rows, {"m": LogisticRegression()}, scoring=scoring, **options)
        chosen[scoring] = set(found.tuned["value"])
        by_model = found.results.set_index("model")[scoring]
        first = found.paired.iloc[0]
        assert by_model[first["model"]] == by_model.max()
        assert first["difference"] == pytest.approx(by_model.max() - by_model[first["other"]])
    assert chosen == {"accuracy": {"None"}, "balanced_accuracy": {"balanced"}}


def test_with_a_loss_the_least_is_best_and_a_drop_is_a_rise():
    models = {"blind": KNeighborsClassifier(48), "sure": KNeighborsClassifier(1)}
    found = fadm.compare(table(), models, scoring="calibration_error", folds=3)
    assert found.ranking() == ["blind", "sure"] and found.paired["difference"].item() < 0
    numbers = X.assign(label=3 * X["x0"])
    found = fadm.compare(numbers, "all-features", task="numbers", scoring="mae", importance=True)
    drops = found.importance.query("level == 'feature'").set_index("name")["drop"]
    assert drops["x0"] > 2 > 10 * drops.drop("x0").abs().max()


@pytest.mark.parametrize(
    "cv",
    [
        GroupKFold(4),
        KFold(3),
        PredefinedSplit(np.arange(72) % 4),
        [(np.arange(72) % 2 == k, np.arange(72) % 2 != k) for k in (0, 1)],
    ],
)
def test_any_splitter_is_followed_and_its_leaks_are_counted(cv):
    found = fadm.compare(table(group=GROUPS), SVC(), cv=cv).predictions
    groups = GROUPS if isinstance(cv, GroupKFold) else None
    splits = cv if isinstance(cv, list) else list(cv.split(X, CODES, groups))
    leaked = np.zeros(72, bool)
    for fold, (train, test) in enumerate(splits):
        assert (found["fold"][test] == fold).all()
        leaked[test] = np.isin(GROUPS[test], GROUPS[train])
    assert found["leaked"].tolist() == leaked.tolist()


def test_a_repeated_splitter_tests_each_row_once_a_repeat():
    cv = RepeatedStratifiedKFold(n_splits=2, n_repeats=3, random_state=0)
    found = fadm.compare(table(), SVC(), cv=cv.split(X, CODES))
    assert found.predictions["repeat"].value_counts().tolist() == [72] * 3
    assert found.per_class["n_tested"].tolist() == [24] * 3
    expected = cross_val_score(SVC(), X, LABELS["words"], cv=cv.split(X, CODES)).mean()
    assert found.results["score"].item() == pytest.approx(expected)


def test_a_list_of_splits_counts_a_photo_that_cannot_be_read(leaves, tmp_path):
    data = fadm.load_dataset(leaves).subset(np.r_[:4, 12:16])
    (broken := tmp_path / "broken.png").write_text("no image")
    pair = [broken, *data.paths], ["healthy", *data.labels]
    found = fadm.compare(pair, "texture", cv=[([0, 1, 2, 5, 6], [3, 8])]).predictions
    assert list(map(Path, found["path"])) == list(map(Path, data.paths[[2, 7]]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cv": "five"}, "splitter or a list"),
        ({"cv": [([0, 1, 2, 3], [99])]}, "cannot split the 72 rows"),
        ({"cv": []}, "no splits"),
        ({"cv": KFold(), "folds": 3}, "Leave out folds"),
        ({"cv": KFold(), "repeats": 3}, "no repeats"),
    ],
)
def test_a_bad_cv_is_refused(options, message):
    with pytest.raises(fadm.InputError, match=message):
        fadm.compare(table(), SVC(), **options)


@pytest.mark.parametrize(
    ("labels", "listed"),
    [("integers", [-1, 2, 10]), ("categories", ["low", "mid", "high"]), ("truths", [False, True])],
)
def test_tables_list_the_users_labels_in_their_order(labels, listed, tmp_path):
    found = fadm.compare(table(labels), GaussianNB(), folds=3)
    assert found.per_class["label"].tolist() == listed
    assert list(found.predictions.filter(like=":")) == [f"probability:{x}" for x in listed]
    table(labels).to_csv(tmp_path / "t.csv", index=False)
    order = listed if labels == "categories" else None
    from_file = fadm.compare(tmp_path / "t.csv", GaussianNB(), order=order, folds=3)
    assert from_file.per_class["label"].tolist() == list(map(str, listed))


@pytest.mark.parametrize("labels", ["words", "integers", "codes"])
@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
def test_boosting_libraries_run_as_they_are(library, labels):
    module = pytest.importorskip(library)
    options = {"n_estimators": 3, "n_jobs": 1}
    booster = (
        module.XGBClassifier(**options)
        if library == "xgboost"
        else module.LGBMClassifier(**options, min_child_samples=3, verbose=-1)
    )
    model = make_pipeline(
        SelectFromModel(clone(booster)), GridSearchCV(booster, {"max_depth": [1, 2]}, cv=2)
    )
    found, encoder = fadm.compare(table(labels), model, cv=FOLDS), LabelEncoder()
    expected = cross_val_predict(
        model, X.to_numpy(), encoder.fit_transform(LABELS[labels]), cv=FOLDS
    )
    assert found.predictions["predicted"].tolist() == encoder.inverse_transform(expected).tolist()
    assert set(found.tuned["parameter"]) == {"max_depth"}
    assert len(fadm.compare(table(labels, group=GROUPS), model, folds=2).predictions) == 72


class BestColumn(SelectorMixin, BaseEstimator):
    """A wrapper selector as users write one, which also checks the settings that it runs under."""

    def __init__(self, routing=False):
        self.routing = routing

    def fit(self, X, y, groups=None):
        assert get_config()["enable_metadata_routing"] == self.routing
        given = {"params": {"groups": groups}} if self.routing else {"groups": groups}
        self.n_features_in_ = X.shape[1]
        self.scores_ = np.array(
            [
                cross_val_score(GaussianNB(), x[:, None], y, cv=GroupKFold(2), **given).mean()
                for x in X.T[:2]
            ]
        )
        return self

    def _get_support_mask(self):
        return np.arange(self.n_features_in_) == self.scores_.argmax()


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("place", ["first", "search", "vote"])
def test_a_users_step_gets_its_groups_under_the_callers_own_settings(place, routing):
    model = make_pipeline(BestColumn(routing), fadm.ELMClassifier())
    model = {
        "first": model,
        "search": GridSearchCV(model, {"elmclassifier__n_hidden": [3]}, cv=2, error_score="raise"),
        "vote": VotingClassifier([("own", model), ("bayes", GaussianNB())]),
    }[place]
    with config_context(enable_metadata_routing=routing):
        assert len(fadm.compare(table(group=GROUPS), model, folds=2).predictions) == 72


def test_a_fitted_step_has_the_users_own_class_again(leaves):
    data = fadm.load_dataset(leaves).subset(np.r_[:6, 12:18])
    inner = GridSearchCV(make_pipeline(BestColumn(), SVC()), {}, cv=2)
    search = fadm.train(data, make_pipeline(fadm.NGTDMFeatures(), inner), folds=3).pipeline[-1]
    assert type(search.estimator[0]) is type(search.best_estimator_[0]) is BestColumn


def plots(rusty, signal):
    """Twelve plots of one class each."""
    plot = np.repeat(np.arange(12), 10)
    values = np.random.default_rng(0).normal(size=(120, 3))
    values[:, 0] += signal * (plot < rusty)
    rows = pd.DataFrame(values, columns=["f0_mean", "f1_mean", "f2_mean"])
    return rows.assign(plot=plot, label=np.where(plot < rusty, "rust", "healthy"))


def test_folds_of_one_class_are_scored_together():
    perfect = fadm.compare(plots(6, 20), GaussianNB(), hold_out="plot", importance=True)
    scores = perfect.results[["specificity", "precision", "balanced_accuracy", "kappa", "auc"]]
    assert (scores == 1).all(axis=None)
    assert perfect.importance.set_index("name")["drop"]["f0"] == pytest.approx(0.5, abs=0.06)
    noise = fadm.compare(plots(2, 0), GaussianNB(), hold_out="plot", scoring="recall_macro")
    expected = recall_score(
        *noise.predictions[["label", "predicted"]].T.to_numpy(), average="macro"
    )
    assert noise.results["score"].item() == pytest.approx(expected) and expected < 0.55
    assert "all folds together" in " ".join(noise.notes)


def test_a_repeat_says_which_of_the_users_estimators_changed(tmp_path):
    table().to_csv(tmp_path / "t.csv", index=False)
    models = {"same": make_pipeline(PCA(2), SVC()), "other": SVC(C=2)}
    options = {"scoring": make_scorer(f1_score, **MACRO), "cv": FOLDS}
    fadm.write_comparison(fadm.compare(tmp_path / "t.csv", models, **options), tmp_path / "out")
    with pytest.raises(fadm.InputError, match="scoring="):
        fadm.repeat(tmp_path / "out", models=models)
    again = fadm.repeat(tmp_path / "out", models=models | {"other": SVC(C=3)}, **options)
    assert [note for note in again.notes if "changed" in note] == [
        "The steps, settings or code of other have changed since the first run."
    ]


def test_a_scripts_function_that_uses_fadm_can_be_sent_to_a_process():
    script = """import fadm, pickle
from joblib.externals.loky.backend.reduction import dumps
def version(): return fadm.__version__
assert pickle.loads(dumps(version))() == fadm.__version__"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_study_runs_where_all_transformers_give_dataframes():
    model = make_pipeline(SelectKBest(k=2), SVC())
    expected = fadm.compare(table(), model, folds=2, importance=True)
    with config_context(transform_output="pandas"):
        found = fadm.compare(table(), model, folds=2, importance=True)
    pd.testing.assert_frame_equal(found.feature_map, expected.feature_map)
