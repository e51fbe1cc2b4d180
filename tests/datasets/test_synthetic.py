import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fadm import InputError, load_dataset
from fadm.datasets.synthetic import BACKDROPS, CLASSES, draw_leaf, write_leaves

labels, seeds = st.sampled_from(CLASSES), st.integers(0, 2**62)


@given(labels, seeds)
def test_only_diseased_leaves_have_lesions_and_those_lie_on_the_leaf(label, seed):
    image, leaf, lesion = draw_leaf(label, seed)
    assert (image.shape, image.dtype) == ((256, 256, 3), np.uint8)
    assert 0.05 < leaf.mean() < 0.6
    assert lesion.any() == (label != "healthy")
    assert not (lesion & ~leaf).any()


@given(labels, seeds)
def test_the_class_changes_nothing_away_from_the_lesions(label, seed):
    sick, healthy = draw_leaf(label, seed), draw_leaf("healthy", seed)
    rows, columns = np.nonzero((sick.image != healthy.image).any(axis=2))
    assert all(
        sick.lesion[max(r - 1, 0) : r + 2, max(c - 1, 0) : c + 2].any()
        for r, c in zip(rows[::20], columns[::20], strict=True)
    )


def test_a_leaf_is_the_same_on_every_backdrop():
    drawn = [draw_leaf("leaf_blast", 3, backdrop) for backdrop in (*BACKDROPS, "black")]
    assert all(np.array_equal(one.lesion, drawn[0].lesion) for one in drawn)
    white, grey, _, black = (one.image[~one.leaf].mean() for one in drawn)
    assert white > grey > black


def test_written_leaves_all_differ_and_depend_only_on_the_seed(tmp_path):
    def contents(name, per_class, random_state):
        folder = write_leaves(tmp_path / name, per_class, random_state)
        return {path.read_bytes() for path in folder.rglob("*") if path.is_file()}

    first = contents("a", 2, random_state=0)
    assert len(first) == 12
    assert contents("b", 1, random_state=0) < first
    assert not contents("c", 1, random_state=1) & first
    assert set(load_dataset(tmp_path / "a").labels) == set(CLASSES)


@pytest.mark.parametrize("arguments", [("rust", 0), ("healthy", 0, "blue")])
def test_unknown_names_list_the_choices(arguments):
    with pytest.raises(InputError, match="Choose from"):
        draw_leaf(*arguments)


@given(labels, seeds)
def test_a_natural_leaf_keeps_its_outline_as_its_disease_spreads(label, seed):
    none, early, late = (draw_leaf(label, seed, natural=True, extent=x) for x in (0, 0.5, 3))
    assert np.array_equal(none.leaf, late.leaf)
    assert not none.lesion.any()
    assert not (late.lesion & ~late.leaf).any()
    assert late.lesion.any() == (label != "healthy")
    assert late.lesion.sum() >= early.lesion.sum()


def test_a_tint_multiplies_each_channel():
    plain, tinted = (draw_leaf("healthy", 0, "grey", tint=t) for t in ((1, 1, 1), (1.2, 1, 0.5)))
    gains = tinted.image.mean(axis=(0, 1)) / plain.image.mean(axis=(0, 1))
    np.testing.assert_allclose(gains, (1.2, 1, 0.5), atol=0.01)


@pytest.mark.parametrize("option", [{"extent": -1}, {"extent": np.nan}, {"tint": (1, 1)}])
def test_an_impossible_option_is_refused_by_name(option):
    with pytest.raises(InputError, match=next(iter(option))):
        draw_leaf("healthy", **option)
