"""The classifiers that tune themselves, against scikit-learn's own search on the same folds."""

import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

import fadm


def table(n_classes, seed):
    """Scenes of three near copies, which would make folds by row choose the tightest fit."""
    X, y = make_classification(90, 8, n_informative=5, n_classes=n_classes, random_state=seed)
    noise = np.random.default_rng(seed).normal(0, 0.05, (180, 8))
    return X[:60].repeat(3, 0) + noise, y[:60].repeat(3), np.arange(180) // 3, X[60:]


@pytest.mark.parametrize(("n_classes", "seed"), [(2, 0), (3, 1), (5, 2)])
def test_the_svm_equals_a_search_over_svc(n_classes, seed):
    X, y, groups, new = table(n_classes, seed)

    class ByWidth(SVC):
        def fit(self, X, y):
            self.gamma = 1 / (self.coef0 * X.var(axis=0).sum())
            return super().fit(X, y)

    grid = [{"coef0": [width], "C": [1, 10, 100]} for width in (1, 0.25, 4)]
    peer = GridSearchCV(ByWidth(break_ties=True), grid, cv=fadm.SceneKFold(3))
    peer.fit(X, y, groups=groups)
    ours = fadm.SVMClassifier().fit(X, y, groups)
    assert ours.best_params_ == {"C": peer.best_params_["C"], "width": peer.best_params_["coef0"]}
    assert list(ours.predict(new)) == list(peer.predict(new))
    outputs = ours.outputs(new)[:, 1] if n_classes == 2 else ours.outputs(new)
    np.testing.assert_allclose(outputs, peer.decision_function(new), atol=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_the_neighbours_equal_a_search_over_scikit_learns(seed):
    X, y, groups, new = table(3, seed)
    grid = {"n_neighbors": [1, 3, 5, 9, 15, 25]}
    peer = GridSearchCV(KNeighborsClassifier(weights="distance"), grid, cv=fadm.SceneKFold(3))
    peer.fit(X, y, groups=groups)
    ours = fadm.KNNClassifier().fit(X, y, groups)
    assert ours.best_params_ == peer.best_params_
    np.testing.assert_allclose(
        ours.outputs([*new, X[0]]), peer.predict_proba([*new, X[0]]), atol=1e-6
    )


@pytest.mark.parametrize("weights", [None, {0: 5, 1: 1, 2: 1}])
def test_the_forest_equals_scikit_learns_with_the_setting_that_it_chose(weights):
    X, y, groups, new = table(3, 0)
    ours = fadm.ForestClassifier(12, class_weight=weights).fit(X, y, groups)
    peer = RandomForestClassifier(12, class_weight=weights, random_state=0, **ours.best_params_)
    np.testing.assert_allclose(ours.predict_proba(new), peer.fit(X, y).predict_proba(new))


def test_a_large_table_gets_the_same_svm_without_its_kernel_matrix(monkeypatch):
    X, y, _, new = table(3, 0)
    expected = fadm.SVMClassifier(10, width=1).fit(X, y).outputs(new)
    monkeypatch.setattr("fadm.models.svm.MOST_TUNING_ROWS", 0)
    monkeypatch.setattr("fadm.models.tuned.MOST_TUNING_ROWS", 90)
    np.testing.assert_allclose(fadm.SVMClassifier(10, width=1).fit(X, y).outputs(new), expected)


def test_noisy_labels_make_the_forest_shallower():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(900, 2))
    y = (X[:, 0] > 0) ^ (rng.random(900) < 0.25)
    assert fadm.ForestClassifier(16).fit(X, y).best_params_ == {"min_samples_split": 32}


@pytest.mark.parametrize("kind", [fadm.SVMClassifier, fadm.ForestClassifier, fadm.KNNClassifier])
def test_each_is_saved_in_our_own_format(kind, tmp_path):
    X, y, groups, new = table(3, 0)
    model = kind().fit(X, y, groups)
    fadm.save_model(model, tmp_path / "m.fadm")
    assert b"schema.json" not in (tmp_path / "m.fadm").read_bytes()
    again = fadm.load_model(tmp_path / "m.fadm")
    np.testing.assert_array_equal(again.predict_proba(new), model.predict_proba(new))


@pytest.mark.parametrize("scoring", ["balanced_accuracy", "f1_macro", "matthews_corrcoef"])
def test_tuning_follows_the_scorer(scoring):
    X, y = make_classification(240, 8, weights=[0.85], flip_y=0.2, random_state=1)
    grid, groups = {"n_neighbors": [1, 3, 5, 9, 15, 25]}, np.arange(240)
    peer = GridSearchCV(
        KNeighborsClassifier(weights="distance"), grid, scoring=scoring, cv=fadm.SceneKFold(3)
    )
    chosen = fadm.KNNClassifier(scoring=scoring).fit(X, y).best_params_
    assert chosen == peer.fit(X, y, groups=groups).best_params_
