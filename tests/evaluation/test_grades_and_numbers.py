"""Studies of grades and numbers, from how their targets are read to their scores."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsRegressor

import fadm

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.normal(size=(90, 4))).add_prefix("x")
NUMBERS = 40 + 10 * X["x0"] + RANDOM.normal(0, 3, 90)
WORDS = ["none", "low", "moderate", "high"]
GRADES = pd.qcut(NUMBERS, 4, labels=WORDS)


def loaded(tmp_path, cells, **options):
    rows = "".join(f"{k}.png;x;{cell}\n" for k, cell in enumerate(cells))
    (tmp_path / "t.csv").write_text(f"path;label;Severity\n{rows}", encoding="utf-8")
    return fadm.load_dataset(tmp_path / "t.csv", target="severity", **options)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,5", "2,25", "3"], [1.5, 2.25, 3]),
        (["12%", "7,5 %", "0", "40"], [12, 7.5, 0, 40]),
        (["1e-3", "−2", "+4.0"], [0.001, -2, 4]),
        (["1.5", "", "n/a", "NA", "n.d.", "-", "2"], [1.5, 2]),
    ],
)
def test_numbers_are_read_as_people_save_them(tmp_path, cells, values):
    data = loaded(tmp_path, cells, task="numbers")
    assert data.target.encode(data.labels).tolist() == values
    assert list(data.left_out.values()) == ["it has no Severity"] * (len(cells) - len(values))


@pytest.mark.parametrize(
    "cells",
    [
        ["3", "<5", "7"],
        ["12%", "0.15", "7%"],
        ["3", "1,234", "2"],
        ["3,5", "1.234", "2"],
        ["3", "5 mg", "2"],
        ["3", "inf", "2"],
    ],
)
def test_an_unclear_number_is_named_with_its_row(tmp_path, cells):
    with pytest.raises(fadm.InputError, match=r"1\.png"):
        loaded(tmp_path, cells, task="numbers")


@pytest.mark.parametrize(
    ("cells", "order", "grades"),
    [
        (["10", "3", "3.0", "0", "n/a", "3,0"], None, ["0", "3", "10"]),
        (["Grade 10", "grade 2", "grade 2", "Grade 2"], None, ["grade 2", "Grade 10"]),
        (["High", "low", "NA", "none"], "none, low, mid, high", ["none", "low", "mid", "High"]),
        (["+", "-", "++"], "-,+,++", ["-", "+", "++"]),
    ],
)
def test_grades_get_their_order(tmp_path, cells, order, grades):
    assert list(loaded(tmp_path, cells, task="grades", order=order).target.labels) == grades


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (X.assign(label=NUMBERS), {}, "--task numbers"),
        (X.assign(label=NUMBERS), {"task": "grades"}, "--task numbers"),
        (X.assign(label=NUMBERS // 5), {}, "--task grades or --task numbers"),
        (X.assign(label=GRADES.astype(str)), {"task": "grades"}, "--order"),
        (
            X.assign(label=GRADES),
            {"task": "grades", "order": "low,high"},
            "row .* not in the order",
        ),
        (X.assign(label=GRADES), {"task": "numbers"}, "row 1 has the label"),
        (
            X.assign(y=NUMBERS, id=[*range(89), "Mean"]),
            {"target": "y", "task": "numbers"},
            "sums up",
        ),
        (X.assign(label=GRADES), {"target": "spad"}, "no column 'spad'"),
        (X.assign(label=GRADES), {"task": "regression"}, "Unknown task"),
        (X.assign(label=GRADES), {"models": Ridge()}, "regressor.*--task"),
        (X.assign(label=NUMBERS), {"task": "numbers", "models": GaussianNB()}, "need a regressor"),
        (X.assign(label=NUMBERS), {"task": "numbers", "scoring": "bias"}, "mae or rmse"),
        (X.assign(label=GRADES), {"covariates": "label"}, "is the label"),
    ],
)
def test_a_task_is_never_guessed(rows, options, message):
    with pytest.raises(fadm.InputError, match=message):
        fadm.compare(rows, **{"models": "all-features"} | options)


def concordance(truth, predicted):
    covariance = np.cov(truth, predicted, bias=True)
    return 2 * covariance[0, 1] / (covariance.trace() + (truth.mean() - predicted.mean()) ** 2)


OF_NUMBERS = {
    "r2": metrics.r2_score,
    "rmse": metrics.root_mean_squared_error,
    "mae": metrics.mean_absolute_error,
    "bias": lambda truth, predicted: np.mean(predicted - truth),
    "concordance": concordance,
}
OF_GRADES = {
    "weighted_kappa": lambda *pair: metrics.cohen_kappa_score(*pair, weights="quadratic"),
    "mae": metrics.mean_absolute_error,
    "within_one": lambda truth, predicted: np.mean(abs(truth - predicted) <= 1),
    "accuracy": metrics.accuracy_score,
}


def assert_fold_means(results, folds, pairs, functions):
    for name, function in functions.items():
        scores = [function(*(side[folds == k] for side in pairs)) for k in set(folds)]
        assert results[name].item() == pytest.approx(np.mean(scores)), name


def test_a_regressor_answers_and_scores_as_in_scikit_learn():
    rows, cv = X.assign(label="leaf", spad=NUMBERS + 1e6), KFold(3)
    found = fadm.compare(rows, Ridge(), target="SPAD", task="numbers", cv=cv)
    predicted = cross_val_predict(Ridge(), X, rows["spad"], cv=cv)
    np.testing.assert_allclose(found.predictions["predicted"], predicted, rtol=1e-12)
    assert_fold_means(
        found.results, found.predictions["fold"], (rows["spad"], predicted), OF_NUMBERS
    )
    assert found.results["n_features"].item() == 4 and "accuracy" not in found.results


@pytest.mark.parametrize("model", ["all-features", GaussianNB(), Ridge()], ids=str)
def test_grades_come_back_by_name_and_are_scored_by_their_steps(model):
    found = fadm.compare(X.assign(label=GRADES), model, task="grades", folds=3)
    ranks = [found.predictions[name].map(WORDS.index) for name in ("label", "predicted")]
    assert_fold_means(found.results, found.predictions["fold"], ranks, OF_GRADES)
    assert found.per_class["label"].tolist() == WORDS
    assert found.results["score"].item() == found.results["weighted_kappa"].item() > 0.8


def test_a_grade_with_one_photo_does_not_stop_a_study():
    grades = np.r_[GRADES.cat.codes[:-1], 4]
    found = fadm.compare(X.assign(label=grades), "all-features", task="grades")
    pair = found.predictions["label"], found.predictions["predicted"]
    assert found.results["score"].item() == pytest.approx(OF_GRADES["weighted_kappa"](*pair))


def test_folds_of_one_group_each_are_scored_together():
    rows = X.assign(label=NUMBERS, group=NUMBERS.rank().astype(int) // 16)
    found = fadm.compare(rows, Ridge(), task="numbers")
    for name, function in OF_NUMBERS.items():
        expected = function(found.predictions["label"], found.predictions["predicted"])
        assert found.results[name].item() == pytest.approx(expected)


@given(st.integers(0, 99), st.integers(2, 6))
def test_folds_of_numbers_span_their_range_and_split_no_group(seed, n_folds):
    y, groups = np.repeat(np.random.default_rng(seed).lognormal(size=60), 2), np.arange(120) // 2
    for train, test in fadm.SceneKFold(n_folds, seed).split(y[:, None], y, groups):
        assert not set(groups[train]) & set(groups[test])
        assert y[test].min() <= np.quantile(y, 0.2) and y[test].max() >= np.quantile(y, 0.8)


def test_every_further_result_follows_the_numbers():
    rows = X.assign(label=NUMBERS, site=np.arange(90) % 3)
    found = fadm.compare(
        rows,
        {"knn": KNeighborsRegressor()},
        task="numbers",
        scoring="rmse",
        vary={"n_neighbors": [2, 3]},
        hold_out="site",
        learning_curve=True,
        baseline="all-features",
    )
    assert found.ranking()[0] == "all-features" and (found.paired["difference"] > 0).all()
    curve = found.learning_curve.query("model == 'knn:n_neighbors=3'")["score"]
    assert curve.iloc[0] > curve.iloc[-1] == pytest.approx(found.results["rmse"][2])
    assert found.by_source["n_tested"].tolist() == [30] * 12


@pytest.fixture(scope="module")
def photos(leaves):
    """Each photo twice, with a number that has nothing to do with it."""
    rows = fadm.load_dataset(leaves).manifest().drop(columns="label")
    values = np.random.default_rng(0).uniform(0, 100, len(rows))
    rows = rows.assign(spad=values, age=values / 3 + 20, soil=np.where(values > 50, "clay", "sand"))
    return pd.concat([rows, rows], ignore_index=True)


def test_copies_do_not_make_a_random_target_predictable(photos):
    options = {"models": "border", "target": "spad", "task": "numbers", "folds": 3}
    assert fadm.compare(photos, **options).results["r2"].item() < 0.1
    assert fadm.compare(photos, **options, protocol="random").results["r2"].item() > 0.25


def test_covariates_reach_copies_and_changed_photos_but_not_the_check(photos):
    options = {"target": "spad", "task": "numbers", "folds": 2, "augment": 30, "robustness": True}
    found = fadm.compare(
        photos[:12], {"own": Ridge(1e-3), "border": "border"}, covariates="age", **options
    )
    assert found.results["n_features"].tolist() == [253, 288]
    assert found.robustness["score"].notna().all()
    for model in "lbp+colour", "plus":
        found = fadm.compare(photos[:36], model, target="soil", covariates="age", folds=2)
        assert found.results["accuracy"].item() > 0.75


def test_a_changed_covariate_is_not_taken_from_the_cache(photos):
    covariates = fadm.JoinedFeatures([fadm.CovariateFeatures({"age": None})])
    for age in 3, 4:
        data = fadm.load_dataset(photos[:1].assign(age=age), labelled=False)
        assert covariates.transform(data).tolist() == [[age]]
    with pytest.raises(fadm.InputError, match="also uses the column 'age'"):
        covariates.transform(data.paths)


def test_a_feature_tables_words_are_one_hot_encoded():
    soil = np.resize(["clay", "sand", "loam"], 90)
    rows, cv = (
        X.assign(label=NUMBERS + 9 * (soil == "clay"), soil=soil, year=np.arange(90) % 2),
        KFold(3),
    )
    found = fadm.compare(rows, Ridge(), task="numbers", covariates=["soil", "year"], cv=cv)
    expected = cross_val_predict(
        Ridge(), pd.get_dummies(rows.drop(columns="label")), rows["label"], cv=cv
    )
    np.testing.assert_allclose(found.predictions["predicted"], expected)


def test_a_split_and_an_audit_take_numbers(photos, leaves):
    parts = fadm.split(photos, shares=(2, 1, 1), target="spad", task="numbers")
    means = pd.Series(parts.labels.astype(float)).groupby(parts.column("split")).mean()
    assert np.ptp(means) < 6
    rows = photos[:72].assign(spad=fadm.ColourFeatures().transform(photos["path"][:72])[:, 0])
    rows.loc[5, "spad"] += 5 * rows["spad"].std()
    found = fadm.audit(rows, target="spad", task="numbers")
    assert found.suspects["path"][0] == rows["path"][5]
    assert found.balance["images"].sum() == 72 and "accuracy" not in found.scores
