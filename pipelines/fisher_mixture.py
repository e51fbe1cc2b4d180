"""Fit the Gaussian mixture of `FisherFeatures`, and write it.

python pipelines/fisher_mixture.py OUT.npz SET...

Each set is a folder or a manifest, and gives the same number of photos. No label is used. The
mixture in the package is from the sets that data/README.md names for it, whose licences allow that.
"""

import sys

import numpy as np
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture

import fadm
from fadm.features.fisher import COMPONENTS, Mixture, descriptors
from fadm.features.survey import SIDE
from fadm.imaging.preprocess import resize_to_area

PHOTOS_A_SET, POINTS_A_SCALE = 150, 60
LEAST_VARIANCE = 1e-3
"""Without it, a Gaussian collapses onto the flat backgrounds."""


def sample(source, random):
    paths = sorted(fadm.load_dataset(source, labelled=False).paths)
    for path in random.permutation(paths)[:PHOTOS_A_SET]:
        photo = resize_to_area(fadm.ImageReader(n_jobs=1).transform([path])[0], SIDE**2)
        for measures in descriptors(photo):
            yield random.choice(measures.reshape(len(measures), -1).T, POINTS_A_SCALE)


def fit(sources):
    random = np.random.default_rng(0)
    points = np.vstack([some for source in sources for some in sample(source, random)], dtype=float)
    axes = PCA().fit(points).components_.astype(np.float32)
    gaussians = GaussianMixture(
        COMPONENTS, covariance_type="diag", reg_covar=LEAST_VARIANCE, random_state=0
    ).fit(points @ axes.T)
    return Mixture(axes, gaussians.weights_, gaussians.means_, gaussians.covariances_)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    np.savez(sys.argv[1], **fit(sys.argv[2:])._asdict())
