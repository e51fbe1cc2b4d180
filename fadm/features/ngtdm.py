"""NGTDM: how far each grey level lies from the mean of its neighbours."""

import numpy as np

from fadm.features.regional import GreyLevelFeatures
from fadm.features.regions import Region
from fadm.support.kernels import kernel

STATISTICS = ("coarseness", "contrast", "busyness", "complexity", "strength")
COARSEST = 1e6
"""The IBSI's coarseness where no pixel differs from its neighbours."""
_PARTS = 840
"""Every count of neighbours, from 1 to 8, divides it. So means are whole numbers of these parts."""


class NGTDMFeatures(GreyLevelFeatures):
    """Five statistics of the neighbourhood grey-tone difference matrix, modelled on human sight.

    Each pixel is compared with the mean of those of its eight neighbours that lie in the region.
    The columns are those of the IBSI [1]_, in 2D: ``ngtdm_coarseness``, ``ngtdm_contrast``,
    ``ngtdm_busyness``, ``ngtdm_complexity`` and ``ngtdm_strength``. A flat region has a coarseness
    of a million, and zeros. A pixel with no neighbour does not count.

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
    The levels are 1, 3 and 1, and each is 2 from its neighbours' mean. Level 1 has two thirds of
    the pixels, with differences of 4 in all. Level 3 has a third, with 2. The coarseness is one
    over the weighted sum, which is 10/3:

    >>> import numpy as np
    >>> import fadm
    >>> grey = np.array([[0, 16, 0]], np.uint8)
    >>> table = fadm.NGTDMFeatures().set_output(transform="pandas").transform([grey])
    >>> round(table["ngtdm_coarseness"].item(), 3)
    0.3
    """

    def phrase(self) -> str:
        features = f"grey-tone difference statistics of {self.levels} grey levels"
        return self._in_region(features, "Zwanenburg et al. 2016")

    def grey_names(self) -> list[str]:
        return [f"ngtdm_{statistic}" for statistic in STATISTICS]

    def measure(self, region: Region) -> np.ndarray:
        levels, row = region.levels(self.levels), np.zeros(len(STATISTICS))
        counts, differences = np.zeros((2, self.levels + 1), np.int64)
        _sum_differences(levels, np.empty((4, levels.shape[1]), np.uint32), counts, differences)
        if n_pixels := counts[1:].sum():
            _describe(counts / n_pixels, differences / _PARTS, n_pixels, row)
        return row


@kernel
def _sum_differences(
    levels: np.ndarray, scratch: np.ndarray, counts: np.ndarray, differences: np.ndarray
) -> None:
    """Each level's pixels, and their differences in `_PARTS`. Level 0 takes those left out."""
    column_sums, column_counts, counted, gaps = scratch[0], scratch[1], scratch[2], scratch[3]
    width = levels.shape[1] - 2
    for y in range(1, len(levels) - 1):
        above, here, below = levels[y - 1], levels[y], levels[y + 1]
        for x in range(width + 2):
            column_sums[x] = above[x] + here[x] + below[x]
            column_counts[x] = np.uint32(above[x] > 0) + (here[x] > 0) + (below[x] > 0)
        for x in range(width):
            level = np.int32(here[x + 1])
            total = np.int32(column_sums[x] + column_sums[x + 1] + column_sums[x + 2])
            count = np.int32(column_counts[x] + column_counts[x + 1] + column_counts[x + 2])
            parts = np.float32(_PARTS) / np.float32(np.int32(count - 1 if count > 1 else 1))
            gaps[x] = abs(np.int32(level * count - total)) * np.int32(parts)
            counted[x] = level if count > 1 else 0
        for x in range(width):
            if counted[x]:
                counts[counted[x]] += 1
                differences[counted[x]] += gaps[x]


@kernel
def _describe(fractions: np.ndarray, sums: np.ndarray, n_pixels: int, row: np.ndarray) -> None:
    n_levels = 0
    total = weighted = spread = imbalance = complexity = strength = 0.0
    for i in range(1, len(fractions)):
        if not fractions[i]:
            continue
        n_levels += 1
        total += sums[i]
        weighted += fractions[i] * sums[i]
        for j in range(1, len(fractions)):
            if fractions[j]:
                both = fractions[i] + fractions[j]
                spread += fractions[i] * fractions[j] * (i - j) ** 2
                imbalance += abs(i * fractions[i] - j * fractions[j])
                complexity += abs(i - j) * (fractions[i] * sums[i] + fractions[j] * sums[j]) / both
                strength += both * (i - j) ** 2
    row[0] = 1 / weighted if weighted else COARSEST
    if n_levels > 1:
        row[1] = spread / (n_levels * (n_levels - 1)) * total / n_pixels
        # One pixel's fraction is the least that is not left over from rounding.
        row[2] = weighted / imbalance if imbalance * n_pixels > 1 else 0
        row[3] = complexity / n_pixels
        row[4] = strength / total if total else 0
