"""CPU time on one core: three channels against grey, and Fisher vectors against scikit-image's.

python benchmarks/channels.py MANIFEST
"""

import sys
import time

import cv2
import numpy as np
from measuring import print_row
from skimage.feature import fisher_vector
from sklearn.mixture import GaussianMixture

import fadm
from fadm.features.fisher import COMPONENTS, descriptors, mixture
from fadm.support.parallel import one_thread

FAMILIES = "all-features", "lbp", "hog", "gabor", "haralick", "glrlm", "glszm", "ngtdm", "laws"
PHOTOS = 100


def milliseconds(work, photos):
    """For each photo, in the best of three runs."""
    times = []
    for _ in range(3):
        began = time.process_time()
        work(photos)
        times.append(time.process_time() - began)
    return 1e3 * min(times) / len(photos)


def transform(name):
    return fadm.make_model(name, n_jobs=1, cache=False)[0].transform


def peer_fisher(images):
    """On our descriptors, as it has none of its own."""
    axes, weights, means, variances = mixture()
    gaussians = GaussianMixture(COMPONENTS, covariance_type="diag")
    gaussians.weights_, gaussians.means_, gaussians.covariances_ = weights, means, variances
    gaussians.precisions_cholesky_ = variances**-0.5
    for image in images:
        for measures in descriptors(image):
            fisher_vector((axes @ measures.reshape(len(axes), -1)).T, gaussians, improved=True)


def main(manifest):
    paths = list(fadm.load_dataset(manifest).paths[:PHOTOS])
    print_row("Family", "Grey, from files (ms)", "Lab (ms)", "Ratio")
    for name in FAMILIES:
        grey, lab = (
            milliseconds(transform(f"{name}:channels={c}"), paths) for c in ("grey", "Lab")
        )
        print_row(f"`{name}`", f"{grey:.2f}", f"{lab:.2f}", f"{lab / grey:.1f}")
    images = [np.array(image) for image in fadm.Preprocessor(224, equalize=False).transform(paths)]
    ours, peer = milliseconds(transform("fisher"), images), milliseconds(peer_fisher, images)
    print(f"\nfisher: {ours:.1f} ms in memory, {peer / ours:.1f} times as fast as scikit-image")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    with one_thread:
        main(sys.argv[1])
