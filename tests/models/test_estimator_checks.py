"""What every estimator of tables promises."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

import fadm
from fadm.models.elm import ELMRegressor
from fadm.models.kernel_elm import KernelELMRegressor

CLASSIFIERS = [
    fadm.ELMClassifier(),
    fadm.ELMClassifier(40, solver="adam"),
    fadm.KernelELMClassifier(),
    fadm.KernelELMClassifier(max_exact=5, n_landmarks=30),
    fadm.KernelELMClassifier(ordinal=True),
    fadm.TwoViewClassifier(),
    fadm.SVMClassifier(width=1),
    fadm.ForestClassifier(3),
    fadm.KNNClassifier(),
]
REGRESSORS = [ELMRegressor(), KernelELMRegressor(), KernelELMRegressor(max_exact=5, n_landmarks=60)]
REDUCERS = [
    fadm.PCAReducer(),
    fadm.KPCAReducer(),
    fadm.KPCAReducer(max_exact=5, n_landmarks=10),
    fadm.FeatureSelector("anova"),
    fadm.FeatureSelector("chi2"),
    fadm.FeatureSelector("forest"),
    fadm.FeatureSelector("relieff", 2),
    fadm.FeatureSelector("mrmr", 2, task="numbers"),
    fadm.FeatureSelector("genetic", 1, population=3, generations=1),
    fadm.SparseAutoencoder(max_steps=10),
    fadm.StackedAutoencoder(max_steps=10),
]


def expected_failures(estimator):
    if isinstance(estimator, fadm.ForestClassifier) and sklearn.__version__.startswith("1.8."):
        reason = "The forest of 1.8 passes only by min_weight_fraction_leaf, which ours lacks."
        return {"check_class_weight_classifiers": reason}
    return {}


@parametrize_with_checks(
    [*CLASSIFIERS, *REGRESSORS, fadm.Standardizer(), *REDUCERS],
    expected_failed_checks=expected_failures,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("reducer", REDUCERS, ids=repr)
@pytest.mark.parametrize("spread", [0, 1])
def test_a_tiny_or_constant_table_gives_the_named_finite_columns_that_fit(reducer, spread):
    X = pd.DataFrame(spread * np.random.default_rng(0).normal(size=(4, 6)), columns=list("abcdef"))
    reducer = clone(reducer).set_output(transform="pandas")
    result = reducer.fit_transform(X, [0, 0, 1, 1])
    assert 1 <= result.shape[1] <= 6
    assert list(result) == list(reducer.get_feature_names_out())
    assert np.isfinite(result.to_numpy()).all()


@pytest.mark.parametrize("classifier", CLASSIFIERS, ids=repr)
def test_constant_features_and_one_row_a_class_still_give_probabilities(classifier):
    for X, y in (np.zeros((6, 3)), [0, 1] * 3), (np.eye(2), [0, 1]):
        fitted = clone(classifier).fit(X, y, groups=["one"] * len(y))
        np.testing.assert_allclose(fitted.predict_proba(X).sum(axis=1), 1)
