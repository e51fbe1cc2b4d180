import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import (
    RFE,
    f_classif,
    f_regression,
    mutual_info_classif,
    mutual_info_regression,
)
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.metrics import f1_score, make_scorer
from sklearn.model_selection import cross_val_predict
from sklearn.preprocessing import minmax_scale, scale

from fadm import FeatureSelector, InputError
from fadm.models import column_search, selectors
from fadm.models.column_search import InnerValidation
from fadm.models.scorers import as_scorer
from fadm.models.selection_target import read_target
from fadm.models.selectors import METHODS

TASKS = ("classes", "grades", "numbers")
SEARCHES = ("rfe", "genetic")


def noise(rows, columns, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, columns))


def quick(method, k, **params):
    return FeatureSelector(method, k, **{"population": 12, "generations": 8} | params)


def kept(selector, *data):
    return selector.fit(*data).get_support(indices=True).tolist()


def validation(X, y, task, groups):
    target = read_target(task, y, y)
    return InnerValidation(X, target, groups, as_scorer(None, task), np.random.RandomState(0))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("method", METHODS)
def test_planted_columns_are_found_and_constant_ones_rank_last(method, task):
    X, y = noise(150, 8), np.arange(150) % 3 + (task == "numbers") * noise(1, 150, 1)[0] / 9
    X[:, [3, 6]] += 2 * y[:, None]
    X[:, 0] = 7
    assert kept(quick(method, 2, task=task), X, y) == [3, 6]
    assert kept(quick(method, 7, task=task), X, y) == list(range(1, 8))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=120, deadline=None, derandomize=True)
@given(
    st.sampled_from(METHODS),
    st.sampled_from(TASKS),
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=2, max_size=9),
    st.integers(1, 6),
)
def test_any_small_table_gives_k_columns_and_finite_scores(method, task, rows, k):
    y, groups = np.transpose(rows)
    X = noise(len(y), 5).round()
    selector = quick(method, k, task=task, generations=1).fit(X, y, groups)
    assert selector.get_support().sum() == min(k, 5)
    assert np.isfinite(selector.scores_).all()


def plain_relieff(X, y, groups, count, cost):
    """Kononenko's formula, a row at a time."""
    X, scores = minmax_scale(X), 0
    for row, label, group in zip(X, y, groups, strict=True):
        weights = {other: np.mean(y == other) * cost(label, other) for other in set(y)}
        for other in set(y):
            gaps = np.abs(X[(y == other) & (groups != group)] - row)
            mean_gap = gaps[gaps.sum(axis=1).argsort()[:count]].mean(axis=0)
            scores += mean_gap * (-1 if other == label else weights[other] / sum(weights.values()))
    return scores / len(X)


@pytest.mark.parametrize("group_size", [1, 3])
@pytest.mark.parametrize(
    ("task", "cost"), [("classes", lambda a, b: a != b), ("grades", lambda a, b: abs(a - b))]
)
def test_relieff_follows_the_formula_with_unequal_classes(task, cost, group_size):
    X, groups = noise(141, 37), np.arange(141) // group_size
    y = np.random.default_rng(0).permutation(np.repeat([0, 1, 2], [95, 40, 6]))
    found = FeatureSelector("relieff", task=task).fit(X, y, groups).scores_
    np.testing.assert_allclose(found, plain_relieff(X, y, groups, 10, cost), atol=1e-6)


def test_rrelieff_by_hand():
    # Nearest neighbours 0→1, 1→0, 2→1. Their targets differ by ¼, ¼, ¾, and the column by ⅕, ⅕, ⅘.
    selector = FeatureSelector("relieff", task="numbers", n_neighbors=1)
    misses, hits = (0.1 + 0.6) / 1.25, (0.3 + 0.2) / 1.75
    assert selector.fit([[0], [1], [5]], [0, 1, 4]).scores_ == pytest.approx([misses - hits])


@pytest.mark.parametrize("task", TASKS)
def test_relieff_finds_columns_that_matter_only_together_from_a_sample(task, monkeypatch):
    monkeypatch.setattr(selectors, "MOST_RELIEF_ROWS", 250)
    X = noise(400, 8)
    assert kept(FeatureSelector("relieff", 2, task=task), X, X[:, 2] * X[:, 5] > 0) == [2, 5]


@pytest.mark.parametrize(("task", "test"), [("classes", f_classif), ("numbers", f_regression)])
def test_mrmr_chooses_by_f_over_mean_correlation(task, test):
    X = noise(90, 6) @ noise(6, 20, 1) + noise(90, 20, 2)
    y = X[:, :3].argmax(axis=1)
    relevance, correlations = test(X, y)[0], np.abs(np.corrcoef(X.T)).clip(0.001)
    chosen = [relevance.argmax()]
    while len(chosen) < 8:
        merit = relevance / correlations[chosen].mean(axis=0)
        chosen.append(max(set(range(20)) - set(chosen), key=merit.__getitem__))
    scores = FeatureSelector("mrmr", 8, task=task).fit(X, y).scores_
    assert np.argsort(-scores)[:8].tolist() == chosen
    np.testing.assert_allclose(FeatureSelector(task=task).fit(X, y).scores_, relevance)


def test_mrmr_passes_over_a_copy_of_its_first_choice():
    X, y = noise(60, 3), np.arange(60) % 2
    X[:, :2] += y[:, None] * [9, 1]
    X[:, 2] = 1 - 3 * X[:, 0]
    assert 1 in kept(FeatureSelector("mrmr", 2), X, y)


@pytest.mark.parametrize(
    ("task", "peer"), [("classes", mutual_info_classif), ("numbers", mutual_info_regression)]
)
def test_mutual_information_is_scikit_learns(task, peer):
    X = noise(80, 5)
    y = X[:, 0] ** 2 if task == "numbers" else X[:, :3].argmax(axis=1)
    found = FeatureSelector("mutual-info", task=task).fit(X, y).scores_
    np.testing.assert_allclose(found, peer(X, y, random_state=0), atol=2e-3)


def test_rfe_drops_columns_in_the_order_of_scikit_learns(monkeypatch):
    monkeypatch.setattr(column_search, "PENALTIES", [0.1])
    X = noise(80, 10)
    y = X[:, :3].argmax(axis=1)
    theirs = RFE(RidgeClassifier(8), n_features_to_select=2).fit(scale(X), y).ranking_
    assert (9 - FeatureSelector("rfe", 2).fit(X, y).scores_ // 1).tolist() == theirs.tolist()


def test_the_searches_ridge_is_scikit_learns_on_folds_of_whole_groups():
    X, y, groups = noise(60, 5), noise(1, 60, 1)[0], np.arange(60) // 20
    inner = validation(X, y, "numbers", groups)
    assert sorted(held.tolist() for _, held in inner.folds) == np.arange(60).reshape(3, 20).tolist()
    theirs = cross_val_predict(Ridge(0.1 * 40), scale(X)[:, [1, 4]], y, cv=3)
    np.testing.assert_allclose(inner.held_out_outputs(np.array([1, 4]), 0.1)[:, 0], theirs)


def test_the_searches_discriminant_is_scikit_learns():
    X = noise(600, 4)
    y = (X[:, :3] + noise(600, 3, 1) + [1, 0, 0]).argmax(axis=1)
    inner = validation(X, y, "classes", np.arange(600))
    model = LinearDiscriminantAnalysis("lsqr")
    theirs = cross_val_predict(model, X, y, cv=inner.folds, method="predict_proba")
    np.testing.assert_allclose(inner.held_out_outputs(np.arange(4), 0), theirs, atol=1e-9)


@pytest.mark.parametrize("method", SEARCHES)
def test_a_search_asks_the_scorer_about_groups_that_it_was_not_fitted_on(method):
    """Ten random columns tell six groups apart, and say nothing about a new group."""
    groups, errors = np.arange(60) // 10, []
    X, y = noise(6, 20)[groups], noise(1, 6, 1)[0][groups]

    def scorer(model, X, y):
        errors.append(np.mean((model.predict(X) - y) ** 2) / y.var())
        return 0

    quick(method, 10, task="numbers", scoring=scorer).fit(X, y)
    leaked, errors = np.median(errors), []
    quick(method, 10, task="numbers", scoring=scorer).fit(X, y, groups)
    assert leaked < 0.1 < 0.5 < np.median(errors)


def test_the_genetic_search_follows_the_scorer_with_the_users_labels():
    y = np.repeat(["blast", "rust", "scald"], [60, 60, 9])
    X = noise(len(y), 4) / 9 + np.c_[y == "blast", y == "scald", np.zeros((len(y), 2))]
    on_scald = make_scorer(
        f1_score, labels=["scald"], average="macro", pos_label=None, zero_division=0
    )
    assert kept(quick("genetic", 1, scoring="accuracy"), X, y) == [0]
    assert kept(quick("genetic", 1, scoring=on_scald), X, y) == [1]


@pytest.mark.parametrize("scoring", ["mae", "neg_mean_absolute_error"])
def test_a_search_makes_an_error_small(scoring):
    X = noise(60, 5)
    assert kept(quick("genetic", 1, task="numbers", scoring=scoring), X, X[:, 2]) == [2]


@pytest.mark.parametrize("task", ["classes", "grades"])
@pytest.mark.parametrize("scoring", ["neg_log_loss", "roc_auc"])
def test_a_search_takes_scorers_of_probabilities(scoring, task):
    X = noise(60, 5)
    assert kept(quick("genetic", 1, task=task, scoring=scoring), X, X[:, 2] > 0) == [2]


@pytest.mark.parametrize("method", ["anova", "chi2", "forest", "relieff", "mrmr", *SEARCHES])
def test_grades_favour_the_column_that_parts_low_from_high(method):
    order = ["none", "slight", "moderate", "severe"]
    codes = np.arange(200) % 4
    X = noise(200, 2) / 9 + np.c_[codes % 2, codes // 2]
    grades = pd.Series(pd.Categorical.from_codes(codes, order, ordered=True))
    assert kept(quick(method, 1, task="grades"), X, grades) == [1]
    swapped = grades.cat.reorder_categories(["none", "moderate", "slight", "severe"])
    assert kept(quick(method, 1, task="grades"), X, swapped) == [0]


@pytest.mark.parametrize(
    ("params", "y", "message"),
    [
        ({}, [0.5, 1.2, 3.3, 0.1], 'task="numbers"'),
        ({"task": "grades"}, ["low", "high"] * 2, "ordered pandas Categorical"),
        ({"task": "numbers"}, ["low", "high"] * 2, "must hold numbers"),
        ({"task": "regression"}, [0, 1] * 2, "classes, grades, numbers"),
        ({"scoring": "f2"}, [0, 1] * 2, "Unknown score 'f2'"),
        ({"task": "numbers", "scoring": "accuracy"}, [0.5, 1.2, 3.3, 0.1], "cannot be computed"),
        ({"population": 1}, [0, 1] * 2, "population must be"),
    ],
)
def test_what_does_not_fit_the_task_is_refused(params, y, message):
    with pytest.raises(InputError, match=message):
        quick("genetic", 1, **params).fit(noise(4, 3), y)
