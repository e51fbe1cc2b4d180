"""Leaves and lesions by k-means clustering of colour."""

import numpy as np

from fadm.datasets.images import edge_of
from fadm.datasets.masks import fit_mask
from fadm.imaging.lab import to_lab
from fadm.segmentation.leaf import MaskingSegmenter
from fadm.segmentation.pieces import fill_holes
from fadm.support.errors import check_whole

_MOST_CLUSTERED = 8192
"""Pixels. More would move the centres by far less than one level."""
_GREY_CHROMA = 10
"""Paper, cloth and shadows have less, and nearly all living or dead tissue has more."""
_MOST_OF_THE_EDGE = 0.5
_LEAST_HUE_GAP = 12
"""In degrees. k-means also splits a healthy leaf into light and shade, which differ by less."""


class KMeansSegmenter(MaskingSegmenter):
    """Cluster a photo's a* and b* by k-means, and keep the clusters that are redder than the leaf.

    Studies usually pick the lesions' cluster by eye [1]_. Here a rule does. The greenest cluster is
    healthy. Another is background if it is grey or bluish, or if it has most of the frame's edge.
    The rest are leaf, and those whose hue is clearly redder than the healthy one's are lesions. So
    is whatever the leaf encloses, as a dull lesion often falls in the background's cluster. Soil,
    straw and holes can count too, so it is no measure of disease.

    Parameters
    ----------
    n_clusters : int, default=3
        From 2 to 32. The first centre is the median colour, and each next one the colour that lies
        farthest from those, so the result needs no seed.
    keep : {"lesion", "leaf"}, default="lesion"
        What `transform` leaves visible.
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.

    References
    ----------
    .. [1] Lloyd, S. P. (1982). Least squares quantization in PCM. IEEE Transactions on Information
       Theory 28, 129–137.

    Examples
    --------
    >>> import numpy as np
    >>> import fadm
    >>> white, green, brown = [240, 240, 240], [40, 160, 40], [150, 80, 30]
    >>> photo = np.array([[white, green, brown, green, white]], np.uint8)
    >>> [mask.astype(int).tolist() for mask in fadm.KMeansSegmenter().masks(photo)]
    [[[0, 1, 1, 1, 0]], [[0, 0, 1, 0, 0]]]
    """

    moves_pixels = False

    def __init__(
        self, n_clusters: int = 3, *, keep: str = "lesion", n_jobs: int | None = -1
    ) -> None:
        self.n_clusters = n_clusters
        self.keep = keep
        self.n_jobs = n_jobs

    def check_params(self) -> None:
        super().check_params()
        check_whole("n_clusters", self.n_clusters, 2, 32)

    def phrase(self) -> str:
        return f"segmentation by k-means, with {self.n_clusters} clusters of a*b* (Lloyd 1982)"

    def _masks(self, rgb: np.ndarray, leaf: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        from scipy.cluster.vq import kmeans, vq

        colours = to_lab(rgb).reshape(-1, 3)[:, 1:] - np.float32(128)
        known = None if leaf is None else fit_mask(leaf, rgb.shape)
        sample = colours if known is None else colours[known.ravel()]
        if known is not None and not len(sample):
            return known, known
        # An odd step does not line up with the columns of most photos.
        sample = sample[:: len(sample) // _MOST_CLUSTERED | 1]
        centres = kmeans(sample, _far_apart(sample, self.n_clusters), thresh=1e-3)[0]
        clusters = vq(colours, centres, check_finite=False)[0].reshape(rgb.shape[:2])

        a, b = centres.T
        hues, healthy = np.degrees(np.arctan2(b, a)), a.argmin()
        is_leaf = np.ones(len(centres), bool)
        if known is None:
            edge = edge_of(clusters)
            has_edge = np.bincount(edge, minlength=len(centres)) > _MOST_OF_THE_EDGE * len(edge)
            is_leaf = (np.hypot(a, b) > _GREY_CHROMA) & (b > 0) & ~has_edge
            is_leaf[healthy] = True
        is_lesion = is_leaf & ((hues[healthy] - hues + 180) % 360 - 180 > _LEAST_HUE_GAP)
        found = fill_holes(is_leaf[clusters]) if known is None else known
        return found, (is_lesion | ~is_leaf)[clusters] & found


def _far_apart(colours: np.ndarray, count: int) -> np.ndarray:
    """Farthest-first centres. Random ones would often miss small lesions."""
    centres = [np.median(colours, axis=0)]
    nearest = np.full(len(colours), np.inf)
    while len(centres) < count:
        nearest = np.minimum(nearest, ((colours - centres[-1]) ** 2).sum(axis=1))
        centres.append(colours[nearest.argmax()])
    return np.array(centres)
