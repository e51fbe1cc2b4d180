"""On made-up rows of the width of `plus`, in clusters whose classes are known."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fadm.heads.adaptation import AdaptationLearner, OldSource
from fadm.heads.collection_kernel import MOST_LANDMARKS, even_contrast
from fadm.heads.confidence import towards_a_guess
from fadm.heads.few_labels import NO_LABEL, FewLabelClassifier, FewLabelLearner, class_sizes
from fadm.heads.picking import most_informative
from fadm.heads.plus import BLOCKS
from fadm.support.errors import InputError

CENTRES = np.random.default_rng(0).normal(size=(6, sum(BLOCKS)))
NUISANCE = np.random.default_rng(1).normal(size=(12, sum(BLOCKS)))


def clusters(sizes, seed=0, spread=0.45):
    random, codes = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    rows = CENTRES[codes] + spread * random.normal(size=(len(codes), len(NUISANCE))) @ NUISANCE
    return (rows + random.normal(size=rows.shape)).astype(np.float32), codes


def only_first(codes, count):
    kept = np.concatenate([np.flatnonzero(codes == code)[:count] for code in np.unique(codes)])
    return np.where(np.isin(np.arange(len(codes)), kept), codes, NO_LABEL)


@pytest.mark.parametrize("sizes", [(40, 40, 40), (96, 18, 6), (40, 40, 40, 40)])
def test_unlabelled_rows_help_at_any_balance_and_beside_an_unknown_class(sizes):
    test, truth = clusters((60, 60, 60), seed=99)
    alone, helped = [], []
    for seed in range(3):
        X, codes = clusters(sizes, seed)
        y = np.where(codes < 3, only_first(codes, 2), NO_LABEL)
        alone.append(FewLabelClassifier().fit(X[y >= 0], y[y >= 0]).score(test, truth))
        helped.append(FewLabelClassifier().fit(X, y).score(test, truth))
    assert np.mean(helped) > max(np.mean(alone), 0.9)


def test_the_sizes_of_classes_are_estimated_from_equal_numbers_of_labels():
    means = 3 * np.eye(3)
    found = class_sizes(means.repeat(2, axis=0), np.eye(3).repeat(2, axis=0), [2.4, 0.45, 0.15])
    np.testing.assert_allclose(found, [0.8, 0.15, 0.05], atol=0.01)


def test_the_learner_and_its_classifier_agree_past_the_landmarks():
    X, codes = clusters((MOST_LANDMARKS // 2 + 20,) * 2)
    y = only_first(codes, 3)
    learner = FewLabelLearner(even_contrast(X), np.arange(len(X)))
    outputs = FewLabelClassifier().fit(X, y).outputs(X)
    np.testing.assert_allclose(learner.outputs(learner.learn(y, 2)), outputs, atol=1e-4)


def test_identical_rows_and_bad_labels():
    X = np.ones((4, sum(BLOCKS)))
    probabilities = FewLabelClassifier().fit(X, ["a", "b", "", ""]).predict_proba(X)
    np.testing.assert_allclose(probabilities, 0.5, atol=1e-3)
    with pytest.raises(InputError, match="one class"):
        FewLabelClassifier().fit(X, ["a", "", "", ""])
    with pytest.raises(InputError, match="3680 columns"):
        FewLabelClassifier().fit(X[:, :9], [0, 1, 0, 1])


def test_the_first_picks_find_every_cluster():
    X, codes = clusters((50, 25, 10, 10, 5), spread=0.1)
    scenes = np.arange(len(X))
    learner = FewLabelLearner(even_contrast(X), scenes)
    picks = most_informative(learner, scenes, scenes[:0], scenes >= 0, np.zeros(len(X)), 7)
    assert set(codes[picks]) == set(range(5))


@settings(max_examples=10)
@given(st.integers(0, 999), st.integers(1, 30))
def test_picks_are_allowed_and_of_different_scenes(seed, count):
    random = np.random.default_rng(seed)
    scenes, allowed = random.integers(0, 12, 24), random.random(24) < 0.7
    learner = FewLabelLearner(even_contrast(clusters((12, 12), seed)[0]), scenes)
    labelled = np.flatnonzero(~allowed)
    picks = most_informative(learner, scenes, labelled, allowed, random.random(24), count)
    assert allowed[picks].all()
    assert len(picks) == len(set(scenes[picks])) == min(count, len(set(scenes[allowed])))


@pytest.mark.parametrize(("shift", "trust"), [(0, 0.35), (1, 0)])
def test_an_old_model_is_trusted_only_if_it_gets_the_labels_right(shift, trust):
    X, codes = clusters((20, 20, 20))
    examples, old_codes = clusters((20, 20, 20), seed=5)
    old = OldSource(np.eye(3)[(codes + shift) % 3], examples, (old_codes + shift) % 3, True)
    learner = AdaptationLearner(even_contrast(X), np.arange(len(X)), old)
    adapted = learner.learn(only_first(codes, 4), np.arange(3), np.ones(3, bool))
    assert adapted.adapter.trust == pytest.approx(trust)
    assert np.mean(adapted.outputs.argmax(axis=1) == codes) > 0.9


@given(st.integers(0, 999), st.integers(2, 9))
def test_confidence_falls_steadily_with_novelty_and_no_answer_changes(seed, n_classes):
    probabilities = np.tile(np.random.default_rng(seed).dirichlet([0.3] * n_classes), (50, 1))
    novelty = np.linspace(0, 5, 50)
    found = towards_a_guess(probabilities, novelty)
    assert (np.diff(found.max(axis=1)) <= 1e-12).all()
    assert (found.argmax(axis=1) == probabilities.argmax(axis=1)).all()
    assert found[novelty > 1.6].max() < 1 / n_classes + 0.1
    np.testing.assert_allclose(found.sum(axis=1), 1)
