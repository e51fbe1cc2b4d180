"""The paper's 14 statistics, which describe each of its 18 arrays."""

import numpy as np

from fadm.support.kernels import fast_kernel, kernel

STATISTICS = (
    "area", "mean", "std", "energy", "median", "skewness", "entropy",
    "max", "min", "mad", "kurtosis", "range", "rms", "uniformity",
)  # fmt: skip
ZERO = 1e-9
_FLAT = 1e-12
_OVER_THREE = np.uint64(0xFFFF_FFFC_FFFF_FFFC)
"""The bits that neither of two 32-bit counts sets unless it is over 3."""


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
    middle, seen = 0, counts[0]
    while seen < area / 2:
        middle += 1
        seen += counts[middle]
    return (values[middle] + values[middle + (seen == area / 2)]) / 2


@kernel
def _entropy_and_uniformity(
    values: np.ndarray, counts: np.ndarray, area: float, bins: int
) -> tuple[float, float]:
    """Over equal bins, whose edges are `numpy.histogram`'s to the last digit."""
    step = (values[-1] - values[0]) / bins
    stride = 16 if area == len(values) else 0
    entropy = uniformity = 0.0
    at = 0
    for number in range(1, bins + 1):
        edge = number * step + values[0] if number < bins else np.inf
        count = 0.0
        while stride and at + stride < len(values) and values[at + stride] < edge:
            at += stride
            count += stride
        while at < len(values) and values[at] < edge:
            count += counts[at]
            at += 1
        if count:
            entropy -= count / area * np.log2(count / area)
            uniformity += (count / area) ** 2
    return entropy, uniformity


def describe_shares(counts: np.ndarray, skip_zeros: bool, bins: int) -> np.ndarray:
    """The statistics of `counts / counts.sum()`, for a multiple of 16 counts, few of them large."""
    tally, large = _tally(counts)
    large.sort()
    return _describe_tally(tally, large, skip_zeros, bins)


@kernel
def _tally(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How many of the counts are 0, 1, 2 and 3, which vector instructions tell, and the rest."""
    ones = twos = threes = np.uint32(0)
    for i in range(len(counts)):
        ones = np.uint32(ones + (counts[i] == 1))
        twos = np.uint32(twos + (counts[i] == 2))
        threes = np.uint32(threes + (counts[i] == 3))
    large, n_large = np.empty(len(counts), np.uint32), np.uint64(0)
    blocks = counts.view(np.uint64).reshape(-1, 8)
    for block in range(len(blocks)):
        merged = np.uint64(0)
        for i in range(8):
            merged |= blocks[block, i]
        if merged & _OVER_THREE:
            for i in range(16):
                large[n_large] = count = counts[np.uint64(16 * block + i)]
                n_large += np.uint64(count > 3)
    zeros = len(counts) - ones - twos - threes - np.int64(n_large)
    return np.array([zeros, ones, twos, threes], np.int64), large[:n_large]


@kernel
def _describe_tally(
    tally: np.ndarray, large: np.ndarray, skip_zeros: bool, bins: int
) -> np.ndarray:
    values, counts = np.empty(len(tally) + len(large)), np.ones(len(tally) + len(large))
    used, total = 0, 0.0
    for value in range(int(skip_zeros), len(tally)):
        values[used], counts[used] = value, tally[value]
        used += tally[value] > 0
        total += value * tally[value]
    for value in large:
        values[used], counts[used] = value, 1.0
        used += 1
        total += value
    for i in range(used):
        values[i] /= max(total, 1.0)
    return describe_sorted(values[:used], counts[:used], bins)
