"""The paper's 14 statistics, which describe each of its 18 arrays."""

import numpy as np

from fadm.support.kernels import fast_kernel, kernel

STATISTICS = (
    "area", "mean", "std", "energy", "median", "skewness", "entropy",
    "max", "min", "mad", "kurtosis", "range", "rms", "uniformity",
)  # fmt: skip
ZERO = 1e-9
_FLAT = 1e-12


def names_for(*arrays: str) -> list[str]:
    return [f"{array}_{statistic}" for array in arrays for statistic in STATISTICS]


def describe(array: np.ndarray, skip_zeros: bool = True, bins: int = 256) -> np.ndarray:
    """The statistics of an array's non-zero values, in the order of `STATISTICS`.

    >>> describe(np.array([[0, 1], [3, 0]]))[:5]  # area, mean, std, energy, median
    array([ 2.,  2.,  1., 10.,  2.])
    """
    values = np.sort(array, axis=None).astype(float, copy=False)
    if skip_zeros:
        first, last = values.searchsorted(-ZERO), values.searchsorted(ZERO, "right")
        values = np.delete(values, slice(first, last)) if first else values[last:]
    return describe_sorted(values, np.ones(len(values)), bins)


@kernel
def describe_histogram(
    histogram: np.ndarray, lowest: int, divisor: float, skip_zeros: bool, bins: int
) -> np.ndarray:
    """The same, where `histogram[i]` counts the value `(lowest + i) / divisor`.

    Most of the arrays hold multiples of one step, so counting them replaces a sort.
    """
    values, counts = np.empty(len(histogram)), np.empty(len(histogram))
    used = 0
    for index in range(len(histogram)):
        if histogram[index] and not (skip_zeros and lowest + index == 0):
            values[used], counts[used] = (lowest + index) / divisor, histogram[index]
            used += 1
    return describe_sorted(values[:used], counts[:used], bins)


@kernel
def describe_sorted(values: np.ndarray, counts: np.ndarray, bins: int) -> np.ndarray:
    """The statistics of ascending `values`, each of which occurs `counts` times."""
    if len(values) == 0:
        return np.zeros(len(STATISTICS))
    area, mean, energy, mad, variance, third, fourth = _moments(values, counts)
    low, high = values[0], values[-1]
    median = _median(values, counts, area)
    skewness, kurtosis, entropy, uniformity = 0.0, 0.0, 0.0, 1.0
    if high - low >= _FLAT:
        skewness, kurtosis = third / variance**1.5, fourth / variance**2 - 3
        entropy, uniformity = _entropy_and_uniformity(values, counts, area, bins)
    std, rms = np.sqrt(variance), np.sqrt(energy / area)
    return np.array(
        [area, mean, std, energy, median, skewness, entropy,
         high, low, mad, kurtosis, high - low, rms, uniformity]
    )  # fmt: skip


@fast_kernel
def _moments(values: np.ndarray, counts: np.ndarray) -> tuple[float, ...]:
    area = total = energy = 0.0
    for i in range(len(values)):
        area += counts[i]
        total += counts[i] * values[i]
        energy += counts[i] * values[i] * values[i]
    mean = total / area
    first = second = third = fourth = 0.0
    for i in range(len(values)):
        gap = values[i] - mean
        squares = counts[i] * gap * gap
        first += counts[i] * abs(gap)
        second += squares
        third += squares * gap
        fourth += squares * gap * gap
    return area, mean, energy, first / area, second / area, third / area, fourth / area


@kernel
def _median(values: np.ndarray, counts: np.ndarray, area: float) -> float:
    if area == len(values):
        return (values[(len(values) - 1) // 2] + values[len(values) // 2]) / 2
    below = np.cumsum(counts)
    lower, upper = np.searchsorted(below, area / 2), np.searchsorted(below, area / 2, "right")
    return (values[lower] + values[upper]) / 2


@kernel
def _entropy_and_uniformity(
    values: np.ndarray, counts: np.ndarray, area: float, bins: int
) -> tuple[float, float]:
    """Over equal bins, whose edges are `numpy.histogram`'s to the last digit."""
    step = (values[-1] - values[0]) / bins
    entropy = uniformity = 0.0
    start = 0
    for edge in range(1, bins + 1):
        end = len(values) if edge == bins else np.searchsorted(values, edge * step + values[0])
        if end > start:
            share = (end - start if area == len(values) else counts[start:end].sum()) / area
            entropy -= share * np.log2(share)
            uniformity += share * share
            start = end
    return entropy, uniformity


@kernel
def describe_shares(counts: np.ndarray, total: int, skip_zeros: bool, bins: int) -> np.ndarray:
    """The statistics of `counts / total`, for counts of which few are large."""
    small = np.zeros(256, np.int64)
    large = np.empty(len(counts), np.int64)
    n_large = 0
    for count in counts:
        if count < len(small):
            small[count] += 1
        else:
            large[n_large] = count
            n_large += 1
    small[0] *= not skip_zeros
    seen = np.flatnonzero(small)
    values = np.concatenate((seen, np.sort(large[:n_large]))) / total
    return describe_sorted(values, np.concatenate((small[seen] * 1.0, np.ones(n_large))), bins)
