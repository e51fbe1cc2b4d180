import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import StratifiedGroupKFold, cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import fadm
from fadm.datasets.synthetic import BACKDROPS, CLASSES, draw_leaf
from fadm.support.errors import InputError


@parametrize_with_checks([fadm.BlockScaler()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_columns_are_divided_by_the_root_of_their_spread():
    # Spreads of 1 and 9 become 1 and 3, whose squares add up to 10.
    scaled = fadm.BlockScaler().fit_transform([[0, 0, 5], [2, 18, 5]])
    np.testing.assert_allclose(scaled, np.array([[-1, -3, 0], [1, 3, 0]]) / 10**0.5)


@given(st.integers(0, 1000), st.sampled_from([1, 2, 3, 6]))
def test_each_block_has_a_variance_of_one(seed, block):
    rng = np.random.default_rng(seed)
    scaled = fadm.BlockScaler(block).fit_transform(rng.normal(size=(9, 6)) * rng.lognormal(0, 3, 6))
    np.testing.assert_allclose(scaled.var(axis=0).reshape(-1, block).sum(axis=1), 1)


def test_a_constant_block_is_ignored():
    scaler = fadm.BlockScaler(1).fit([[0, 7], [2, 7]])
    np.testing.assert_array_equal(scaler.transform([[2, 100]]), [[1, 0]])


@pytest.mark.parametrize("block", [0, 2, 1.5])
def test_a_block_must_divide_the_columns(block):
    with pytest.raises(InputError, match="block"):
        fadm.BlockScaler(block).fit(np.eye(3))


def drawn(seeds, shift):
    """Leaves whose backdrop is decided by their class."""
    labels = [CLASSES[seed % 6] for seed in seeds]
    backdrops = [BACKDROPS[(seed + shift) % 3] for seed in seeds]
    return [leaf.image for leaf in map(draw_leaf, labels, seeds, backdrops)], labels


def test_plus_follows_the_lesion_and_not_a_misleading_backdrop():
    model = fadm.make_model("plus", cache=False).fit(*drawn(range(90), shift=0))
    assert model.score(*drawn(range(100, 130), shift=0)) > 0.9
    # A model that trusted the backdrop would score 0 here, and a guess a sixth.
    assert model.score(*drawn(range(100, 130), shift=1)) > 0.8


def test_plus_is_accurate_on_real_leaves(shared):
    data = fadm.load_dataset(shared / "data" / "uci.csv")
    model, folds = fadm.make_model("plus"), StratifiedGroupKFold(10, shuffle=True, random_state=0)
    table = model[0].transform(data.paths)
    assert (
        cross_val_score(model[1:], table, data.labels, groups=data.groups, cv=folds).mean() > 0.92
    )


def test_a_table_of_the_local_families_alone_runs_only_the_local_view(run, leaves, tmp_path):
    run("extract", leaves, "--model=plus-local", "--out=table.csv")
    table = tmp_path / "table.csv"
    assert fadm.compare(table, "plus-local", folds=2).results["accuracy"][0] > 0.8
    with pytest.raises(fadm.InputError, match="columns that this table lacks"):
        fadm.compare(table, "plus", folds=2)


def test_the_sized_family_follows_the_leafs_width():
    leaf = draw_leaf("brown_spot", 3, "white").image
    near = leaf[64:-64, 64:-64]
    far = np.pad(near, ((64, 64), (64, 64), (0, 0)), mode="edge")
    texture = [
        not name.endswith(("_L", "_a", "_b")) for name in fadm.LesionFeatures().feature_names()
    ]
    plain, sized = (
        np.linalg.norm(np.subtract(*family.transform([near, far])[:, :690][:, texture]))
        for family in (fadm.LesionFeatures(), fadm.PortableFeatures())
    )
    assert sized < 0.9 * plain
