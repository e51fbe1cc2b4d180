"""The 16 statistics that runs and zones share: both are patches of one grey level and some size."""

import math

import numpy as np

from fadm.support.kernels import kernel

N_STATISTICS = 16


def patch_names(family: str, patch: str, small: str, large: str, size: str) -> list[str]:
    """The names of the IBSI, in its order.

    >>> patch_names("glrlm", "run", "short", "long", "length")[4]
    'glrlm_short_run_low_grey_emphasis'
    """
    statistics = [
        *(f"{kind}_{patch}_emphasis" for kind in (small, large)),
        *(f"{grey}_grey_emphasis" for grey in ("low", "high")),
        *(
            f"{kind}_{patch}_{grey}_grey_emphasis"
            for kind in (small, large)
            for grey in ("low", "high")
        ),
        "grey_non_uniformity",
        "grey_non_uniformity_normalised",
        f"{size}_non_uniformity",
        f"{size}_non_uniformity_normalised",
        f"{patch}_percentage",
        "grey_variance",
        f"{size}_variance",
        f"{patch}_entropy",
    ]
    return [f"{family}_{statistic}" for statistic in statistics]


@kernel
def describe_patches(
    counts: np.ndarray, sizes: np.ndarray, of_levels: np.ndarray, row: np.ndarray
) -> None:
    """Add the statistics to `row`. There are `counts[i, level]` patches of `sizes[i]` pixels.

    Level 0 lies outside the region. `of_levels` is space for a count of each level.
    """
    of_levels[:] = 0
    n_patches = area = level_sum = 0.0
    for i in range(len(counts)):
        for level in range(1, counts.shape[1]):
            of_levels[level] += counts[i, level]
            area += counts[i, level] * sizes[i]
    for level in range(1, counts.shape[1]):
        n_patches += of_levels[level]
        level_sum += of_levels[level] * level
    for level in range(1, counts.shape[1]):
        fraction = of_levels[level] / n_patches
        row[2] += fraction / level**2
        row[3] += fraction * level**2
        row[8] += fraction * of_levels[level]
        row[9] += fraction * fraction
        row[13] += fraction * (level - level_sum / n_patches) ** 2
    for i in range(len(counts)):
        of_size = low = high = 0.0
        for level in range(1, counts.shape[1]):
            if counts[i, level]:
                fraction = counts[i, level] / n_patches
                of_size += fraction
                low += fraction / level**2
                high += fraction * level**2
                row[15] -= fraction * math.log2(fraction)
        square = np.float64(sizes[i]) ** 2
        row[0] += of_size / square
        row[1] += of_size * square
        row[4] += low / square
        row[5] += high / square
        row[6] += low * square
        row[7] += high * square
        row[10] += of_size * of_size * n_patches
        row[11] += of_size * of_size
        row[14] += of_size * (sizes[i] - area / n_patches) ** 2
    row[12] += n_patches / area
