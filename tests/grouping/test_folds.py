import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sklearn import config_context
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold, cross_validate

from fadm import SceneKFold, load_dataset
from fadm.grouping.folds import fit_fold_count, grouped_folds
from fadm.report.notes import sentence
from fadm.support.errors import InputError


def design(scarce_groups):
    """Twelve groups of 'blast', and two images in each group of 'scald'."""
    groups = [*range(12), *np.repeat(range(20, 20 + scarce_groups), 2)]
    return ["blast"] * 12 + ["scald"] * 2 * scarce_groups, groups


def partition(folds):
    return frozenset(tuple(test) for _, test in folds)


def imbalance(labels, folds):
    """How far a fold's share of a class is from an even one, on average."""
    shares = [np.bincount(labels[test], minlength=3) / np.bincount(labels) for _, test in folds]
    return np.abs(np.array(shares) - 1 / len(folds)).mean()


@given(st.integers(0, 999), st.integers(2, 6))
def test_folds_hold_whole_groups_and_every_class_whatever_their_names(seed, count):
    random = np.random.default_rng(seed)
    groups = random.permutation(np.repeat(np.arange(30), random.integers(1, 9, 30)))
    labels = groups % 3
    folds = grouped_folds(labels, groups, count, seed)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(groups)))
    for train, test in folds:
        assert not set(groups[train]) & set(groups[test])
        assert set(labels[test]) == {0, 1, 2}
    renamed = grouped_folds((9 - labels).astype(str), (99 - groups).astype(str), count, seed)
    np.testing.assert_equal(renamed, folds)


@given(st.integers(0, 999))
def test_folds_are_about_as_even_as_scikit_learns_unshuffled_ones(seed):
    random = np.random.default_rng(seed)
    groups = np.repeat(np.arange(150), random.geometric(0.3, 150))
    labels = np.where(random.random(len(groups)) < 0.05, 0, groups % 3)
    theirs = list(StratifiedGroupKFold(5).split(labels, labels, groups))
    assert (
        imbalance(labels, grouped_folds(labels, groups, 5, seed)) < imbalance(labels, theirs) + 0.01
    )


def test_each_seed_draws_other_folds_even_when_no_two_groups_are_of_one_size():
    groups = np.repeat(np.arange(18), np.arange(1, 19))
    assert len({partition(grouped_folds(groups % 2, groups, 3, seed)) for seed in range(10)}) == 10


def test_the_default_count_drops_to_the_scarcest_class_and_says_why():
    assert fit_fold_count(*design(10), None) == (10, [])
    assert fit_fold_count(*design(4), 2) == (2, [])
    count, (note,) = fit_fold_count(*design(4), None)
    assert count == 4
    assert "8 images of class 'scald' form only 4 groups" in sentence(note)


@pytest.mark.parametrize(
    ("groups", "wanted", "message"),
    [
        (4, 5, "'scald'.*Use 4 folds"),
        (2, None, "'scald'.*Use 2 folds"),
        (1, 2, "'scald'.*Add photos"),
        (4, 1, "from 2 up"),
    ],
)
def test_a_count_that_cannot_be_filled_names_the_fix(groups, wanted, message):
    with pytest.raises(InputError, match=message):
        fit_fold_count(*design(groups), wanted)


def test_the_splitter_keeps_copies_together_in_scikit_learn(leaves, tmp_path):
    dataset = load_dataset(leaves).subset(np.arange(6, 18))
    copies = [str(tmp_path / f"{k}.jpg") for k in range(12)]
    for path, copy in zip(dataset.paths, copies, strict=True):
        Image.open(path).rotate(25).save(copy)
    X, y = [*dataset.paths, *copies], [*dataset.labels] * 2
    scores = cross_validate(DummyClassifier(), X, y, cv=SceneKFold(3), return_indices=True)
    for test in scores["indices"]["test"]:
        assert np.bincount(test % 12, minlength=12)[test % 12].tolist() == [2] * 8
    search = GridSearchCV(DummyClassifier(), {"strategy": ["prior"]}, cv=SceneKFold(3))
    assert search.fit(X, y).n_splits_ == 3


def test_a_feature_table_needs_groups_which_are_routed():
    labels, groups = design(4)
    table, folds = np.zeros((20, 5)), SceneKFold(4)
    with pytest.raises(InputError, match="groups=find_groups"):
        next(folds.split(table, labels))
    with config_context(enable_metadata_routing=True):
        scores = cross_validate(
            DummyClassifier(), table, labels, cv=folds, params={"groups": groups}
        )
    assert len(scores["test_score"]) == 4
