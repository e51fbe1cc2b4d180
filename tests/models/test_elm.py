import numpy as np
import pytest
import sklearn
from sklearn.datasets import make_classification
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from fadm import ELMClassifier, KernelELMClassifier, Standardizer
from fadm.support.errors import InputError


def table(rows=300, columns=12, **settings):
    X, y = make_classification(
        rows, columns, n_informative=6, n_classes=3, random_state=0, **settings
    )
    return Standardizer().fit_transform(X), y


@pytest.mark.parametrize("rows", [30, 300], ids=["dual", "primal"])
@pytest.mark.parametrize("class_weight", [None, {0: 5, 1: 1, 2: 0.5}])
def test_the_output_weights_are_those_of_ridge_regression(rows, class_weight):
    X, y = table(rows)
    elm = ELMClassifier(50, alpha=0.1, class_weight=class_weight, random_state=0).fit(X, y)
    weights = np.array([class_weight[label] if class_weight else 1 for label in y])
    hidden, one_hot = np.tanh(X @ elm.weights_ + elm.biases_), np.eye(3)[y]
    prior = np.average(one_hot, axis=0, weights=weights)
    ridge = Ridge(0.1, fit_intercept=False).fit(hidden, one_hot - prior, weights / weights.mean())
    np.testing.assert_allclose(elm.outputs(X), ridge.predict(hidden) + prior, atol=1e-4)


def test_hpelm_gives_the_same_outputs_from_the_same_hidden_weights():
    hpelm = pytest.importorskip("hpelm")
    X, y = table(600, 30)
    elm = ELMClassifier(alpha=0.01, random_state=0).fit(X, y)
    peer = hpelm.ELM(30, 3, norm=0.01)
    peer.add_neurons(60, "tanh", elm.weights_, elm.biases_)
    peer.train(X, np.eye(3)[y] - elm.intercept_)
    np.testing.assert_allclose(elm.outputs(X), peer.predict(X) + elm.intercept_, atol=1e-3)


def test_the_hpelm_solver_agrees_and_leaves_the_global_generator_alone():
    pytest.importorskip("hpelm")
    X, y = table()
    before = np.random.get_state()  # noqa: NPY002
    ours, theirs = (
        ELMClassifier(solver=solver, class_weight="balanced", random_state=0).fit(X, y)
        for solver in ("ridge", "hpelm")
    )
    np.testing.assert_equal(np.random.get_state(), before)  # noqa: NPY002
    np.testing.assert_allclose(ours.outputs(X), theirs.outputs(X), atol=1e-3)


def test_a_precomputed_projection_is_used_as_it_is():
    X, y = table()
    elm = ELMClassifier(hidden="precomputed", random_state=0).fit(X, y)
    assert elm.weights_ is None
    assert elm.coef_.shape == (12, 3)
    assert elm.score(X, y) > 0.55


def test_a_ridge_below_rounding_error_still_solves():
    X, y = table(columns=8)
    elm = ELMClassifier(200, alpha=1e-12, random_state=0).fit(X / 10, y)
    assert elm.score(X / 10, y) > 0.6


@pytest.mark.parametrize("classifier", [ELMClassifier(200), KernelELMClassifier()], ids=repr)
def test_routed_groups_keep_copies_from_inspiring_confidence(classifier):
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(80), 5)
    X, y = random.normal(size=(80, 20))[groups], (np.arange(80) % 2)[groups]
    new = random.normal(size=(200, 20))
    pipeline = make_pipeline(Standardizer(), classifier.set_params(random_state=0))
    with sklearn.config_context(enable_metadata_routing=True):
        assert pipeline.fit(X, y).predict_proba(new).max(axis=1).mean() > 0.8
        assert pipeline.fit(X, y, groups=groups).predict_proba(new).max(axis=1).mean() < 0.62


@pytest.mark.parametrize(
    "classifier",
    [ELMClassifier(), ELMClassifier(solver="adam"), KernelELMClassifier()],
    ids=repr,
)
def test_confidence_matches_accuracy_on_new_rows(classifier):
    X, y = table(4000)
    classifier.set_params(random_state=0).fit(X[:800], y[:800])
    accuracy = classifier.score(X[800:], y[800:])
    assert accuracy > 0.55
    assert classifier.predict_proba(X[800:]).max(axis=1).mean() == pytest.approx(accuracy, abs=0.05)


@pytest.mark.parametrize(
    "settings", [{"alpha": 0}, {"alpha": "best"}, {"solver": "sgd"}, {"n_hidden": 2**28}]
)
def test_a_bad_setting_is_named(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        ELMClassifier(**settings).fit(*table())
