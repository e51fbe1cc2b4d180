"""GLSZM: how large the connected zones of one grey level are."""

import math

import numpy as np

from fadm.features.patches import N_STATISTICS, describe_patches, patch_names
from fadm.features.regional import GreyLevelFeatures
from fadm.features.regions import Region
from fadm.support.kernels import helper, kernel


class GLSZMFeatures(GreyLevelFeatures):
    """16 statistics of the grey-level size-zone matrix, which tell blotches from speckle.

    A zone is a patch of the region's pixels of one level, which touch by a side or a corner. The
    statistics are those of the IBSI [1]_, in 2D. They have names such as
    ``glszm_small_zone_emphasis``. A flat region needs no special values: each piece is one zone.

    Parameters
    ----------
    levels : int, default=32
        The equal steps that grey, from 0 to 255, is cut into. They are numbered from 1.
    channels : str or sequence of str, default="grey"
        Or "RGB", "Lab", "HSV", or single channels of those, such as "a" or "ab". Each is described
        as grey would be, and its letter follows the family in its columns' names.
    region : {"photo", "leaf", "lesion"}, default="photo"
        The pixels that are described. An empty region gives zeros.
    segmenter : str, int, function or object, default=the newest method
        Finds the masks that a photo does not come with: "kmeans", "hsv", "otsu", a segmenter, a
        function from a photo to ``(leaf, lesion)``, or the number of a method of `LesionSegmenter`.
    size : int, optional
        Resize each photo first, keeping its shape, to the area of a square of this side.
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.
    cache : bool, default=True
        Whether to keep results for files on disk, by their content. It changes no result.

    References
    ----------
    .. [1] Zwanenburg, A., Leger, S., Vallières, M. and Löck, S. (2016). Image biomarker
       standardisation initiative. arXiv:1612.07003.

    Examples
    --------
    The two light pixels touch by a corner, and so do the four dark ones. That makes two zones in
    six pixels, and 2² and 4² have a mean of 10:

    >>> import numpy as np
    >>> import fadm
    >>> grey = np.array([[99, 0, 0],
    ...                  [0, 99, 0]], np.uint8)
    >>> table = fadm.GLSZMFeatures().set_output(transform="pandas").transform([grey])
    >>> table[["glszm_zone_percentage", "glszm_large_zone_emphasis"]].round(3)
       glszm_zone_percentage  glszm_large_zone_emphasis
    0                  0.333                       10.0
    """

    def phrase(self) -> str:
        features = f"size-zone statistics of {self.levels} grey levels"
        return self._in_region(features, "Zwanenburg et al. 2016")

    def grey_names(self) -> list[str]:
        return patch_names("glszm", "zone", "small", "large", "size")

    def measure(self, region: Region) -> np.ndarray:
        levels = region.levels(self.levels)
        parents, areas = np.empty((2, region.area), np.uint32)
        zone_levels, labels = np.empty(region.area, np.uint16), np.empty((2, levels.shape[1]), "u4")
        n_labels = _label_zones(levels, labels, parents, areas, zone_levels)
        # Different sizes add up to at least 1 + 2 + 3 and so on, so there are few.
        sizes = np.empty(math.isqrt(2 * region.area) + 1, np.int64)
        counts = np.zeros((len(sizes), self.levels + 1), np.int32)
        row_of_size = np.zeros(region.area + 1, np.uint16)
        n_sizes = _count_zones(parents[:n_labels], areas, zone_levels, row_of_size, sizes, counts)
        row = np.zeros(N_STATISTICS)
        describe_patches(counts[:n_sizes], sizes, np.empty(self.levels + 1), row)
        return row


@kernel
def _label_zones(
    levels: np.ndarray,
    labels: np.ndarray,
    parents: np.ndarray,
    areas: np.ndarray,
    zone_levels: np.ndarray,
) -> int:
    """Label the pixels by union-find, and give the number of labels.

    A label's parent is an earlier label of its zone, or itself. `labels` holds the last two rows.
    """
    n_labels = 0
    for y in range(1, len(levels) - 1):
        here, above = levels[y], levels[y - 1]
        now, last = labels[y % 2], labels[1 - y % 2]
        for left in range(levels.shape[1] - 2):
            x, right = left + 1, left + 2
            level = here[x]
            if not level:
                continue
            if above[x] == level:  # It touches the other three neighbours, so they are joined.
                label = last[x]
            elif here[left] == level or above[left] == level:
                label = now[left] if here[left] == level else last[left]
                if above[right] == level:
                    label = _join(parents, label, last[right])
            elif above[right] == level:
                label = last[right]
            else:
                label = np.uint32(n_labels)
                parents[label], areas[label], zone_levels[label] = label, 0, level
                n_labels += 1
            now[x] = label
            areas[label] += 1
    return n_labels


@helper
def _join(parents: np.ndarray, one: int, other: int) -> int:
    one, other = _root(parents, one), _root(parents, other)
    parents[max(one, other)] = min(one, other)
    return min(one, other)


@helper
def _root(parents: np.ndarray, label: int) -> int:
    while parents[label] != label:
        parents[label] = parents[parents[label]]  # Halving the path keeps the trees low.
        label = parents[label]
    return label


@kernel
def _count_zones(
    parents: np.ndarray,
    areas: np.ndarray,
    zone_levels: np.ndarray,
    row_of_size: np.ndarray,
    sizes: np.ndarray,
    counts: np.ndarray,
) -> int:
    """Give each size that occurs a row of `counts`, and return their number."""
    n_sizes = 0
    for label in range(len(parents) - 1, -1, -1):
        area = areas[label]
        if parents[label] != label:
            areas[parents[label]] += area
            continue
        if not row_of_size[area]:  # It counts from 1.
            sizes[n_sizes] = area
            n_sizes += 1
            row_of_size[area] = n_sizes
        counts[row_of_size[area] - 1, zone_levels[label]] += 1
    return n_sizes
