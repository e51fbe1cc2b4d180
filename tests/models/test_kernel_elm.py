import numpy as np
import pytest
from sklearn.datasets import make_circles
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import linear_kernel, rbf_kernel

from fadm import KernelELMClassifier
from fadm.support.errors import InputError


@pytest.mark.parametrize(("name", "kernel"), [("rbf", rbf_kernel), ("linear", linear_kernel)])
def test_blocks_are_kernel_ridge_on_a_weighted_mean_of_kernels(name, kernel):
    X, y = np.random.default_rng(0).normal(size=(90, 7)) * np.arange(1, 8), np.arange(90) % 3
    X -= X.mean(axis=0)
    model = KernelELMClassifier(name, alpha=0.5, blocks=[3, 4], block_weights=[3, 1]).fit(X, y)
    first, second = (part / np.sqrt(part.var(axis=0).sum()) for part in np.split(X, [3], axis=1))
    settings = {"gamma": 1} if name == "rbf" else {}
    mixed = 0.75 * kernel(first, **settings) + 0.25 * kernel(second, **settings)
    peer = KernelRidge(0.5, kernel="precomputed").fit(mixed, np.eye(3)[y] - 1 / 3)
    np.testing.assert_allclose(model.outputs(X), peer.predict(mixed) + 1 / 3, atol=1e-4)


def test_the_low_rank_path_holds_only_landmarks_and_nears_the_exact_one():
    X, y = make_circles(600, noise=0.1, factor=0.5, random_state=0)
    exact = KernelELMClassifier(alpha=1).fit(X, y)
    low = KernelELMClassifier(alpha=1, max_exact=100, n_landmarks=80, random_state=0).fit(X, y)
    assert len(low.landmarks_) == 80
    np.testing.assert_allclose(low.outputs(X), exact.outputs(X), atol=0.02)


def test_blocks_must_cover_the_columns():
    with pytest.raises(InputError, match="add up to the 4 columns"):
        KernelELMClassifier(blocks=[1, 2]).fit(np.eye(4), [0, 1, 0, 1])
