from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.feature_selection import RFE, SelectKBest, VarianceThreshold
from sklearn.impute import SimpleImputer
from sklearn.metrics import cohen_kappa_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, QuantileTransformer

from fadm import FeatureSelector, Standardizer
from fadm.evaluation.selection import Selection, kept, stability, tabulate

Y = np.arange(40) % 2
X = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 5)), columns=list("abcde"))
X = X.assign(a=0.0, c=X.c + 3 * Y, e=X.e + 9 * Y)


def kept_by(*steps, table=X):
    return kept(make_pipeline(*steps).fit(table, Y), list(X))


@pytest.mark.parametrize("table", [X, X.to_numpy()], ids=["frame", "array"])
@pytest.mark.parametrize(
    "steps",
    [
        [Standardizer(), FeatureSelector(k=2), LDA()],
        [SimpleImputer(), VarianceThreshold(), SelectKBest(k=2), PCA(1), LDA()],
        [VarianceThreshold(), GridSearchCV(make_pipeline(SelectKBest(k=2), LDA()), {}, cv=2)],
    ],
)
def test_kept_features_are_named_and_ranked_through_any_step_that_keeps_names(steps, table):
    assert kept_by(*steps, table=table) == ({"e": 1, "c": 2}, 5)


@pytest.mark.parametrize(
    "steps",
    [
        [VarianceThreshold(), QuantileTransformer(n_quantiles=9), RFE(LDA())],
        [make_column_transformer((SelectKBest(k=1), ["b", "c"]), ("passthrough", ["e"])), LDA()],
    ],
)
def test_a_selector_without_scores_gives_names_alone(steps):
    ranks = kept_by(*steps).ranks
    assert list(ranks) == ["c", "e"]
    assert np.isnan(list(ranks.values())).all()


@pytest.mark.parametrize("before", [PCA(3), FunctionTransformer(lambda X: X.iloc[:, ::-1])])
def test_new_or_unknown_columns_do_not_pass_for_features(before):
    assert kept_by(before, FeatureSelector(k=2), LDA()) is None


def test_the_table_puts_the_surest_features_first():
    choices = [{"a": 2, "b": 1, "c": 3}, {"a": 3, "b": 2, "d": 1}]
    folds = [SimpleNamespace(selected=Selection(ranks, 6)) for ranks in choices]
    table = tabulate([SimpleNamespace(name="m", folds=folds)])
    rows = [["b", 1, 1.5], ["a", 1, 2.5], ["d", 0.5, 1], ["c", 0.5, 3]]
    assert table[["feature", "share", "rank"]].to_numpy().tolist() == rows
    # For two sets of one size, it is Cohen's kappa between them.
    agreement = cohen_kappa_score([1, 1, 1, 0, 0, 0], [1, 1, 0, 1, 0, 0])
    assert table["stability"].tolist() == pytest.approx([agreement] * 4)


def test_random_choices_have_no_stability():
    chosen = np.random.default_rng(0).random((10, 2000)) < 0.2
    assert stability(chosen.mean(axis=0), 10, 2000) == pytest.approx(0, abs=0.02)
    assert np.isnan(stability(np.ones(3), 1, 9))
