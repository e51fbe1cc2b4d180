import numpy as np
import pytest
import sklearn
from sklearn.base import clone
from sklearn.datasets import make_classification
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from fadm import (
    ELMClassifier,
    ForestClassifier,
    KernelELMClassifier,
    KNNClassifier,
    Standardizer,
    SVMClassifier,
    TwoViewClassifier,
)
from fadm.models.elm import ELMRegressor
from fadm.models.kernel_elm import KernelELMRegressor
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


def blobs(sizes, columns, seed):
    """Each class but the first lies along an axis of its own: the rare ones 6 deviations out."""
    y = np.repeat(np.arange(len(sizes)), sizes)
    X = np.random.default_rng(seed).normal(size=(len(y), columns))
    X[y > 0, y[y > 0]] += np.where(np.array(sizes) < 100, 6, 4)[y[y > 0]]
    return X, y


@pytest.mark.parametrize("sizes", [(1500, 1500, 15), (2000, 10), (400, 400, 400, 12, 12)])
@pytest.mark.parametrize(
    "classifier", [ELMClassifier(), KernelELMClassifier(max_exact=99, n_landmarks=300)], ids=repr
)
def test_a_rare_but_plain_class_is_found_and_not_invented(classifier, sizes):
    model = make_pipeline(Standardizer(), classifier).fit(*blobs(sizes, 20, 0))
    X, y = blobs([500 if size > 100 else 60 for size in sizes], 20, 1)
    rare, found = np.array(sizes) < 100, model.predict(X)
    assert np.mean((found == y)[rare[y]]) > 0.8
    assert np.mean(rare[found[~rare[y]]]) < 0.005


@pytest.mark.parametrize("rows", [30, 300], ids=["dual", "primal"])
def test_the_regressors_are_ridge_regressions(rows):
    X, _ = table(rows)
    y = 1000 + 40 * X[:, 0] + X[:, 1] ** 2
    elm = ELMRegressor(50, alpha=0.1).fit(X, y)
    hidden = np.tanh(X @ elm.weights_ + elm.biases_)
    ridge = Ridge(0.1, fit_intercept=False).fit(hidden, y - y.mean())
    expected = (ridge.predict(hidden) + y.mean()).clip(*elm.limits_)
    np.testing.assert_allclose(elm.predict(X), expected, atol=0.01)
    peer = KernelRidge(0.1, kernel="rbf", gamma=0.05).fit(X, y - y.mean())
    ours = KernelELMRegressor(gamma=0.05, alpha=0.1).fit(X, y)
    expected = (peer.predict(X) + y.mean()).clip(*ours.limits_)
    np.testing.assert_allclose(ours.predict(X), expected, atol=0.01)


def test_a_regressor_keeps_to_a_floor_and_extrapolates_where_there_is_none():
    X = np.random.default_rng(0).normal(size=(200, 1))
    model = KernelELMRegressor("linear").fit(X, np.maximum(X[:, 0], 0))
    low, high = model.predict([[-20], [20]])
    assert low == 0
    assert high > 2 * X.max()


def test_copies_do_not_make_a_regressor_fit_noise():
    random, groups = np.random.default_rng(0), np.repeat(np.arange(60), 5)
    X, y = random.normal(size=(60, 8))[groups], random.normal(size=60)[groups]
    assert (
        KernelELMRegressor().fit(X, y, groups).alpha_ > 100 * KernelELMRegressor().fit(X, y).alpha_
    )


def graded(rows, seed):
    """Six grades that are steps of one noisy measure."""
    X = np.random.default_rng(seed).normal(size=(rows, 12))
    return X, np.digitize(X[:, :4].mean(axis=1), [-0.5, -0.25, 0, 0.25, 0.5])


@pytest.mark.parametrize(
    "classifier",
    [
        ELMClassifier(),
        KernelELMClassifier(),
        TwoViewClassifier(),
        SVMClassifier(),
        KNNClassifier(),
        ForestClassifier(20),
    ],
    ids=repr,
)
def test_the_order_of_grades_brings_the_answers_nearer_and_a_false_one_costs_little(classifier):
    both = classifier, clone(classifier).set_params(ordinal=True)
    X, y = graded(600, 1)
    plain, ordinal = (abs(model.fit(*graded(150, 0)).predict(X) - y).mean() for model in both)
    assert ordinal < plain
    assert (both[1].predict_proba(X).argmax(axis=1) == both[1].predict(X)).all()
    X, y = blobs([150] * 4, 8, 1)
    plain, ordinal = (model.fit(*blobs([101] * 4, 8, 0)).score(X, y) for model in both)
    assert ordinal > plain - 0.02
