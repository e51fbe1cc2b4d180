import numpy as np
import pytest

from fadm import NoveltyDetector, load_dataset
from fadm.features.gist import EDGE_BINS, GistFeatures
from fadm.heads.novelty import is_another_source


def test_a_flat_image_has_one_colour_and_no_edges():
    row = GistFeatures().transform([np.full((9, 5), 200, np.uint8)])[0]
    assert sorted(row[:-EDGE_BINS])[-2:] == [0, 1]
    assert list(row[-EDGE_BINS:]) == [1] + [0] * (EDGE_BINS - 1)


@pytest.mark.parametrize("max_references", [200, 2000])
def test_copies_do_not_tighten_the_limit(max_references):
    random = np.random.default_rng(0)
    groups = np.repeat(np.arange(400), 3)
    X, new = random.normal(size=(400, 8))[groups], random.normal(size=(2000, 8))
    detector = NoveltyDetector(max_references=max_references).fit(X, groups=groups)
    assert 0 < np.mean(detector.novelty(new) > 1) < 0.05
    assert np.mean(detector.novelty(new + 4) > 1) > 0.99


def test_grains_are_foreign_to_leaves(shared):
    leaves = load_dataset(shared / "data/uci.csv")
    grains = load_dataset(shared / "data/grains").paths[::30]
    detector = NoveltyDetector().fit(GistFeatures().transform(leaves.paths), groups=leaves.groups)
    assert np.mean(detector.novelty(GistFeatures().transform(grains)) > 1) >= 0.95


def test_a_few_references_seldom_make_their_own_source_look_like_another():
    called = []
    for seed in range(100):
        rows = np.random.default_rng(seed).normal(size=(215, 8))
        detector = NoveltyDetector().fit(rows[:15])
        batches = detector.novelty(rows[15:]), detector.novelty(rows[15:] + 2)
        called.append([is_another_source(n, detector.rank(n), 15) for n in batches])
    own, shifted = np.mean(called, axis=0)
    assert own < 0.03
    assert shifted > 0.97
