"""The paper's 14 statistics, which describe each of its 18 arrays."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from fadm.imaging.channels import GREY, Channels, TextureFamily, channel_names, keeping_black
from fadm.support.errors import check_whole
from fadm.support.kernels import helper, kernel, nonzero_span

STATISTICS = (
    "area", "mean", "std", "energy", "median", "skewness", "entropy",
    "max", "min", "mad", "kurtosis", "range", "rms", "uniformity",
)  # fmt: skip
ZERO = 1e-9
_FLAT = 1e-12
_LOGARITHMS = np.log2(np.maximum(np.arange(1024), 1))
_STACKED = 8
"""Images a call of a kernel. Calls cost waits for the GIL, and more would outgrow the cache."""
_MEDIAN = STATISTICS.index("median")


def names_for(*arrays: str) -> list[str]:
    return [f"{array}_{statistic}" for array in arrays for statistic in STATISTICS]


def describe(array: np.ndarray, skip_zeros: bool = True, bins: int = 256) -> np.ndarray:
    """The statistics of an array's non-zero values, in the order of `STATISTICS`.

    >>> describe(np.array([[0, 1], [3, 0]]))[:5]  # area, mean, std, energy, median
    array([ 2.,  2.,  1., 10.,  2.])
    """
    values, row = array.ravel(), np.zeros(len(STATISTICS))
    if skip_zeros and values.min() <= ZERO:
        values = values[np.abs(values) > ZERO]
    if len(values):
        places, binned = np.empty(len(values), np.uint32), np.empty(bins, np.int32)
        ends, middle = (float(values.min()), float(values.max())), np.empty_like(values)
        count, lower, upper = _describe_unordered(values, *ends, places, binned, middle, row)
        middle[:count].sort()
        row[_MEDIAN] = (float(middle[lower]) + float(middle[upper])) / 2
    return row


def describe_counted(
    values: np.ndarray, times: np.ndarray, skip_zeros: bool, bins: int
) -> np.ndarray:
    """A row for each image: the statistics of each of its arrays, end to end.

    `times[image, array, i]` is how often `values[image, array, i]` occurs, and those ascend. Values
    that all images share are given once. Most of the arrays hold multiples of one step, so counting
    them replaces a sort.
    """
    rows, width = np.zeros((*times.shape[:2], len(STATISTICS))), times.shape[2]
    tables = values.reshape(-1, width), times.reshape(-1, width)
    spare = np.empty(width), np.empty(width, np.int32), np.empty(width, np.uint32)
    least, binned = ZERO if skip_zeros else -1.0, np.empty(bins, np.int32)
    _describe_rows(*tables, least, *spare, binned, rows.reshape(-1, len(STATISTICS)))
    return rows.reshape(len(rows), -1)


@kernel
def _describe_rows(
    all_values: np.ndarray,
    all_times: np.ndarray,
    least: float,
    values: np.ndarray,
    times: np.ndarray,
    places: np.ndarray,
    binned: np.ndarray,
    rows: np.ndarray,
) -> None:
    """Describe each row's values that occur, and whose magnitude is over `least`."""
    for row in range(len(rows)):
        own_values, used = all_values[row % len(all_values)], 0
        start, stop = nonzero_span(all_times[row])
        for i in range(np.uint64(start), np.uint64(stop)):
            value, count = own_values[i], all_times[row, i]
            values[np.uint64(used)], times[np.uint64(used)] = value, count
            used += (count > 0) & (abs(value) > least)
        if used:
            low, high = values[0], values[used - 1]
            area = _describe(values[:used], times, low, high, places, binned, rows[row])
            lower, upper, _ = _middles(times, area)
            rows[row, _MEDIAN] = (values[lower] + values[upper]) / 2


@kernel
def _describe_unordered(
    values: np.ndarray,
    low: float,
    high: float,
    places: np.ndarray,
    binned: np.ndarray,
    middle: np.ndarray,
    row: np.ndarray,
) -> tuple[int, int, int]:
    """All but the median. The values of the bins that hold it are put in `middle`.

    Returns how many those are, and the ranks among them of the two that it lies between.
    """
    area = _describe(values, None, low, high, places, binned, row)
    lower, upper, before = _middles(binned, area)
    count = 0
    for i in range(len(values)):
        if np.uint32(places[i] - lower) <= upper - lower:
            middle[np.uint64(count)] = values[i]
            count += 1
    return count, (area - 1) // 2 - before, area // 2 - before


@kernel
def _describe(
    values: np.ndarray,
    times: np.ndarray | None,
    low: float,
    high: float,
    places: np.ndarray,
    binned: np.ndarray,
    row: np.ndarray,
) -> int:
    """All but the median, and return the area. Without `times`, each value occurs once."""
    area, mean, energy, mad, variance, third, fourth = _moments(values, times)
    std, skewness, kurtosis = math.sqrt(variance), 0.0, 0.0
    top = low + 1  # Values that are all alike fall in the first bin of so wide a range.
    if high - low >= _FLAT:
        skewness, kurtosis = third / (variance * std), fourth / (variance * variance) - 3
        top = high
    _histogram(values, times, low, top, places, binned)
    bits, squares, all_bits = 0.0, 0, _log2(int(area))
    for count in binned:
        bits, squares = bits + count * (all_bits - _log2(count)), squares + count * count
    entropy, uniformity = bits / area, squares / (area * area)
    statistics = (
        area, mean, std, energy, 0.0, skewness, entropy,
        high, low, mad, kurtosis, high - low, math.sqrt(energy / area), uniformity,
    )  # fmt: skip
    for i in range(len(row)):
        row[i] = statistics[i]
    return int(area)


@helper
def _log2(count: int) -> float:
    return _LOGARITHMS[np.uint32(count)] if count < len(_LOGARITHMS) else math.log2(count)


@helper
def _middles(counts: np.ndarray, area: int) -> tuple[int, int, int]:
    """Where the two middle ones of all that are counted lie, and how many come before the first."""
    lower = before = 0
    while 2 * (before + counts[lower]) < area:
        before += counts[lower]
        lower += 1
    upper = lower
    if 2 * (before + counts[lower]) == area:
        upper += 1
        while not counts[upper]:
            upper += 1
    return lower, upper, before


@kernel
def _histogram(
    values: np.ndarray,
    times: np.ndarray | None,
    low: float,
    high: float,
    places: np.ndarray,
    binned: np.ndarray,
) -> None:
    """The edges are `numpy.histogram`'s to the last digit. `places` gets each value's bin."""
    bins = len(binned)
    step, per_unit = (high - low) / bins, bins / (high - low)
    for number in range(bins):
        binned[number] = 0
    for i in range(len(values)):
        nearest = np.rint((values[i] - low) * per_unit)
        places[i] = np.int32(nearest - ((values[i] < nearest * step + low) | (nearest == bins)))
    for i in range(len(values)):
        binned[places[i]] += 1 if times is None else times[i]


@helper
def _moments(values: np.ndarray, times: np.ndarray | None) -> tuple[float, ...]:
    area = total = energy = 0.0
    for i in range(len(values)):
        value, count = np.float64(values[i]), 1 if times is None else times[i]
        area += count
        total += count * value
        energy += count * value * value
    mean = total / area
    first = second = third = fourth = 0.0
    for i in range(len(values)):
        gap, count = values[i] - mean, 1 if times is None else times[i]
        squares = count * gap * gap
        first += count * abs(gap)
        second += squares
        third += squares * gap
        fourth += squares * gap * gap
    return area, mean, energy, first / area, second / area, third / area, fourth / area


class Described(TextureFamily):
    """A family that gives these statistics for arrays made from the grey levels as they come."""

    def __init__(
        self,
        *,
        channels: Channels = GREY,
        skip_zeros: bool = True,
        bins: int = 256,
        n_jobs: int | None = -1,
    ) -> None:
        self.channels = channels
        self.skip_zeros = skip_zeros
        self.bins = bins
        self.n_jobs = n_jobs

    def check_params(self) -> None:
        channel_names(self.channels)
        check_whole("bins", self.bins, 1, 2**16)

    @abstractmethod
    def measure(self, greys: np.ndarray) -> np.ndarray:
        """A row for each of a stack of grey images."""

    def transform_one(self, image: np.ndarray) -> np.ndarray:
        return self.measure(np.array(keeping_black(image, self.channels))).ravel()

    def transform_many(self, images: Sequence[np.ndarray]) -> np.ndarray:
        rows = []
        for start in range(0, len(images), _STACKED):
            some = images[start : start + _STACKED]
            planes = (plane for image in some for plane in keeping_black(image, self.channels))
            for _, alike in groupby(planes, np.shape):
                rows.append(self.measure(np.array(list(alike))))
        return np.concatenate(rows).reshape(len(images), -1)
