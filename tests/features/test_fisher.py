"""Fisher vectors."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.mixture import GaussianMixture

import fadm
from fadm.features.fisher import descriptors, fisher_vector, mixture

DRAWN = fadm.draw_leaf("leaf_blast")


def test_the_vector_is_scikit_images():
    from skimage.feature import fisher_vector as peer

    points = descriptors(DRAWN.image)[1].reshape(20, -1)
    axes, weights, means, variances = mixture()
    gaussians = GaussianMixture(32, covariance_type="diag")
    gaussians.weights_, gaussians.means_, gaussians.covariances_ = weights, means, variances
    gaussians.precisions_cholesky_ = variances**-0.5
    # It starts with the weights' gradient, and has the other sign for the deviations'.
    by_mean, by_deviation = peer((axes @ points).T.astype(float), gaussians)[32:].reshape(2, 32, 20)
    expected = np.hstack([by_mean, -by_deviation]).ravel()
    ours = fisher_vector(points, np.ones(points.shape[1], np.float32))
    expected /= np.abs(expected).sum()
    # Our sums are in float32, so their last digits depend on the BLAS library and its threads.
    np.testing.assert_allclose(ours * np.abs(ours), expected, rtol=1e-4, atol=1e-6)


def test_nothing_outside_the_region_counts():
    fisher, noise = fadm.FisherFeatures(region="lesion"), np.random.default_rng(0)
    other = np.where(
        DRAWN.lesion[..., None], DRAWN.image, noise.integers(0, 256, (256, 256, 3), "u1")
    )
    rows = [fisher.describe(image, lesion=DRAWN.lesion) for image in (DRAWN.image, other)]
    np.testing.assert_array_equal(*rows)
    assert not fisher.describe(other, lesion=np.zeros((256, 256), bool)).any()


@pytest.mark.parametrize("shape", [(1, 1), (2, 500, 3), (17, 19, 3)])
def test_each_scale_of_a_flat_or_tiny_photo_has_a_length_of_1(shape):
    for size in None, 224:
        row = fadm.FisherFeatures(size=size).transform([np.zeros(shape, np.uint8)])
        np.testing.assert_allclose(np.linalg.norm(row.reshape(3, -1), axis=1), 1, rtol=1e-5)


def test_the_script_writes_a_mixture_like_the_packages(tmp_path, monkeypatch):
    leaves, out = fadm.write_leaves(tmp_path / "leaves", per_class=1), tmp_path / "mixture.npz"
    monkeypatch.setattr(sys, "argv", ["", str(out), str(leaves)])
    runpy.run_path(Path(__file__).parents[2] / "pipelines/fisher_mixture.py", run_name="__main__")
    with np.load(out) as written:
        assert [written[name].shape for name in mixture()._fields] == [a.shape for a in mixture()]
