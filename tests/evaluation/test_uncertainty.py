import runpy
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from fadm.evaluation.uncertainty import holm, paired_test

SIMULATION = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "interval_coverage.py"))


def scores(correct, groups=None):
    groups = np.arange(len(correct)) if groups is None else np.array(groups)
    return SIMULATION["accuracy_of"](np.array(correct, bool), np.zeros(len(correct), int), groups)


@pytest.mark.parametrize("right", [0, 250, 490, 500])
def test_independent_images_get_the_exact_binomial_interval(right):
    exact = stats.binomtest(right, 500).proportion_ci()
    assert scores(np.arange(500) < right).interval() == pytest.approx(exact, abs=5e-4)


def test_independent_images_in_one_split_get_the_paired_t_test():
    first, second = (np.random.default_rng(0).random((2, 200)) < [[0.8], [0.7]]).astype(float)
    test = stats.ttest_rel(first, second)
    expected = (first.mean() - second.mean(), *test.confidence_interval(), test.pvalue)
    assert paired_test(scores(first), scores(second)) == pytest.approx(expected)


def test_few_groups_prove_little_however_many_images_they_hold():
    groups = np.arange(300) // 100
    assert paired_test(scores([1] * 300, groups), scores([0] * 300, groups))[3] == 0.25
    assert scores([1] * 300, groups).interval()[0] < 0.5
    assert scores([1, 1], [0, 0]).interval() == (0, 1)


def test_a_model_does_not_differ_from_itself():
    assert paired_test(scores([1, 0, 1]), scores([1, 0, 1]))[3] == 1


@pytest.mark.parametrize(
    ("draw", "accuracy"),
    [("fixed_models", 0.95), ("trained_models", 0.85), ("trained_models", 0.5)],
)
def test_intervals_and_tests_hold_their_level_with_uneven_groups(draw, accuracy):
    sizes = SIMULATION["SIZES"]["100 groups of 1 to 45"]
    covered, false = SIMULATION["simulate"](SIMULATION[draw], sizes, accuracy, 300)
    assert covered >= 0.93 and false < 0.06


@pytest.mark.parametrize(
    ("names", "shares"),
    [(["f1_macro", "balanced_accuracy", "kappa"], (0.6, 0.3, 0.1)), (["r2", "rmse"], ())],
)
def test_the_intervals_of_other_scores_hold_their_level(names, shares):
    sizes = SIMULATION["SIZES"]["100 groups of 1 to 45"]
    assert SIMULATION["score_coverage"](names, sizes, shares, 2, 100).min() >= 0.93


def test_the_luck_of_folds_is_seldom_taken_for_a_leak():
    assert SIMULATION["false_leaks"](SIMULATION["SIZES"]["12 groups of 10"], 0.7, 300) < 0.06


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.lists(st.floats(0, 1), min_size=1, max_size=9))
def test_holm_keeps_the_order_and_lies_between_no_correction_and_bonferroni(values):
    raw = np.array(values)
    adjusted = holm(raw)
    assert (raw <= adjusted).all() and (adjusted <= raw * len(raw)).all()
    assert (np.diff(adjusted[np.argsort(raw)]) >= 0).all()
