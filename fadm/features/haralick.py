"""Haralick: 13 statistics of how often each grey level lies beside each other one."""

import math
from collections.abc import Sequence

import numpy as np

from fadm.features.regional import LEVELS, GreyLevelFeatures, as_values, check_values, listed
from fadm.features.regions import Region
from fadm.features.segmenters import DEFAULT_SEGMENTER, AnySegmenter
from fadm.imaging.channels import GREY, Channels
from fadm.imaging.pairs import ANGLES
from fadm.support.errors import check_choice, check_whole
from fadm.support.kernels import helper, kernel

STATISTICS = (
    "asm", "contrast", "correlation", "variance", "homogeneity", "sum_average", "sum_variance",
    "sum_entropy", "entropy", "difference_variance", "difference_entropy", "imc1", "imc2",
)  # fmt: skip
_COPIES = 2
"""Neighbours often fall in one cell. With a table each, their increments need not queue."""


class HaralickFeatures(GreyLevelFeatures):
    """Haralick's 13 statistics of grey-level co-occurrence, such as contrast and homogeneity.

    Each angle of `GLCMFeatures` has a symmetric matrix [1]_ of the pairs that lie wholly in the
    region. The columns are ``haralick_dDISTANCE_STATISTIC``, or ``haralick_dDISTANCE_ANGLE_…``.
    The statistics are ``asm`` (the angular second moment), ``contrast``, ``correlation``,
    ``variance``, ``homogeneity`` (the inverse difference moment), ``sum_average``,
    ``sum_variance``, ``sum_entropy``, ``entropy``, ``difference_variance``, ``difference_entropy``,
    and ``imc1`` and ``imc2`` (the information measures of correlation).

    The conventions are those of mahotas. Entropies are in bits, and ``difference_variance`` is the
    variance of each difference's frequency, from 0 to the region's lightest level. A flat region
    has an ``asm``, ``correlation`` and ``homogeneity`` of 1. An angle with no pair gives zeros, and
    is left out of the mean.

    Parameters
    ----------
    distances : int or sequence of int, default=1
        The rows or columns between the two pixels of a pair, up to 256.
    levels : int, default=32
        The equal steps that grey, from 0 to 255, is cut into. They are numbered from 0.
    directions : {"mean", "each"}, default="mean"
        Each statistic's mean over the four angles, or its value at each.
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
    .. [1] Haralick, R. M., Shanmugam, K. and Dinstein, I. (1973). Textural features for image
       classification. IEEE Transactions on Systems, Man, and Cybernetics 3, 610–621.

    Examples
    --------
    These upright stripes have the levels 0 and 3. Across them, every pair differs by 3, so the
    contrast is 3² and the homogeneity 1 / (1 + 3²). Along them, no pair differs:

    >>> import numpy as np
    >>> import fadm
    >>> grey = np.uint8([[0, 24, 0, 24]] * 4)
    >>> each = fadm.HaralickFeatures(directions="each").set_output(transform="pandas")
    >>> each.transform([grey]).filter(regex="_9?0_(contrast|homogeneity)").iloc[0]
    haralick_d1_0_contrast        9.0
    haralick_d1_0_homogeneity     0.1
    haralick_d1_90_contrast       0.0
    haralick_d1_90_homogeneity    1.0
    Name: 0, dtype: float64
    """

    def __init__(
        self,
        distances: int | Sequence[int] = 1,
        levels: int = LEVELS,
        *,
        directions: str = "mean",
        channels: Channels = GREY,
        region: str = "photo",
        segmenter: AnySegmenter = DEFAULT_SEGMENTER,
        size: int | None = None,
        n_jobs: int | None = -1,
        cache: bool = True,
    ) -> None:
        super().__init__(
            levels,
            channels=channels,
            region=region,
            segmenter=segmenter,
            size=size,
            n_jobs=n_jobs,
            cache=cache,
        )
        self.distances = distances
        self.directions = directions

    def check_params(self) -> None:
        super().check_params()
        check_values("distances", self.distances, lambda d: check_whole("A distance", d, 1, 256))
        check_choice("directions", self.directions, ("mean", "each"))

    def phrase(self) -> str:
        matrix = f"{self.levels} grey levels at distance {listed(self.distances)}"
        return self._in_region(f"13 co-occurrence statistics of {matrix}", "Haralick et al. 1973")

    def grey_names(self) -> list[str]:
        angles = [""] if self.directions == "mean" else [f"_{angle}" for angle in ANGLES]
        return [
            f"haralick_d{distance}{angle}_{statistic}"
            for distance in as_values(self.distances)
            for angle in angles
            for statistic in STATISTICS
        ]

    def measure(self, region: Region) -> np.ndarray:
        rows = []
        for distance in as_values(self.distances):
            counts = np.zeros((_COPIES, self.levels + 1, self.levels + 1, len(ANGLES)), np.int32)
            by_angle = np.zeros((len(ANGLES), len(STATISTICS)))
            levels, margins = region.levels(self.levels, distance), np.empty((3, 2 * self.levels))
            _count_pairs(levels, distance, counts)
            n_angles = _describe_angles(counts[0] + counts[1], margins, by_angle)
            if self.directions == "each":
                rows.append(by_angle.ravel())
            else:
                rows.append(by_angle.sum(axis=0) / max(n_angles, 1))
        return np.concatenate(rows)


@kernel
def _count_pairs(levels: np.ndarray, distance: int, counts: np.ndarray) -> None:
    """Pairs that leave the region land in row or column 0, which saves testing for them."""
    for y in range(distance, len(levels) - distance):
        here, right = levels[y, distance:], levels[y, 2 * distance :]
        up_left = levels[y - distance]
        up, up_right = up_left[distance:], up_left[2 * distance :]
        for x in range(len(right)):
            level = here[x]
            if level:
                copy = np.uint64(x) % np.uint64(_COPIES)
                counts[copy, level, right[x], 0] += 1
                counts[copy, level, up_right[x], 1] += 1
                counts[copy, level, up[x], 2] += 1
                counts[copy, level, up_left[x], 3] += 1


@kernel
def _describe_angles(counts: np.ndarray, margins: np.ndarray, rows: np.ndarray) -> int:
    """Fill the rows of the angles that have pairs, and give their number."""
    n_angles = n_levels = 0
    for level in range(1, len(counts)):
        for other in range(len(counts)):
            if counts[level, other, 0]:
                n_levels = level
    for angle in range(len(rows)):
        n_pairs = 0
        for level in range(1, n_levels + 1):
            for other in range(1, n_levels + 1):
                n_pairs += counts[level, other, angle]
        if n_pairs:
            n_angles += 1
            _describe(counts[1 : n_levels + 1, 1:, angle], n_pairs, margins, rows[angle])
    return n_angles


@helper
def _describe(counts: np.ndarray, n_pairs: int, margins: np.ndarray, row: np.ndarray) -> None:
    n_levels = len(counts)
    margins[:] = 0
    of_levels, of_sums, of_gaps = margins[0], margins[1], margins[2, :n_levels]
    asm = entropy = 0.0
    is_flat = False  # By the counts: under fast-math, n / n need not be exactly 1.
    for i in range(n_levels):
        is_flat |= counts[i, i] == n_pairs
        for j in range(i + 1):
            pairs = counts[i, j] + counts[j, i] if i != j else counts[i, i]
            if pairs:
                fraction = pairs / n_pairs
                cell = fraction if i == j else fraction / 2  # The matrix has it on both sides.
                asm += fraction * cell
                entropy -= fraction * math.log2(cell)
                of_levels[i] += fraction / 2
                of_levels[j] += fraction / 2
                of_sums[i + j] += fraction
                of_gaps[i - j] += fraction
    _, variance, level_entropy = _summary(of_levels)
    sum_average, sum_variance, sum_entropy = _summary(of_sums)
    contrast = homogeneity = gap_variance = 0.0
    for gap in range(n_levels):
        contrast += of_gaps[gap] * gap * gap
        homogeneity += of_gaps[gap] / (1 + gap * gap)
        gap_variance += (of_gaps[gap] - 1 / n_levels) ** 2 / n_levels
    correlation, imc1, imc2 = 1.0, 0.0, 0.0
    if not is_flat:
        information = max(2 * level_entropy - entropy, 0.0)
        correlation = 1 - contrast / (2 * variance)
        imc1, imc2 = -information / level_entropy, math.sqrt(1 - math.exp(-2 * information))
    statistics = (
        asm, contrast, correlation, variance, homogeneity, sum_average, sum_variance,
        sum_entropy, entropy, gap_variance, _summary(of_gaps)[2], imc1, imc2,
    )  # fmt: skip
    for i in range(len(row)):
        row[i] = statistics[i]


@helper
def _summary(fractions: np.ndarray) -> tuple[float, float, float]:
    """The mean, variance and entropy of values 0, 1, 2 and so on that have these fractions."""
    mean = variance = entropy = 0.0
    for value in range(len(fractions)):
        mean += fractions[value] * value
    for value in range(len(fractions)):
        if fractions[value]:
            variance += fractions[value] * (value - mean) ** 2
            entropy -= fractions[value] * math.log2(fractions[value])
    return mean, variance, entropy
