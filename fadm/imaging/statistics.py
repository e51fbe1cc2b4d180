"""The paper's 14 statistics, which describe each of its 18 arrays."""

import math

import numpy as np

from fadm.engine.extractors import FeatureExtractor
from fadm.support.errors import check_whole
from fadm.support.kernels import helper, kernel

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
    values, row = array.flatten(), np.zeros(len(STATISTICS))
    if skip_zeros and values.min() <= ZERO:
        values = values[np.abs(values) > ZERO]
    if len(values):
        _order_middle_and_ends(values)
        once = np.ones(len(values), np.int32)
        _describe(np.asarray(values, float), once, np.empty(bins, np.int32), row)
    return row


def _order_middle_and_ends(values: np.ndarray) -> None:
    """Put the least, the greatest and the two middle values where a sort would."""
    middle = len(values) // 2
    if not middle:
        return
    values.partition(middle)
    lower, upper = values[:middle], values[middle:]
    for part, at, find in (lower, -1, np.argmax), (lower, 0, np.argmin), (upper, -1, np.argmax):
        found = find(part)
        part[at], part[found] = part[found], part[at]


def describe_counted(
    values: np.ndarray, times: np.ndarray, skip_zeros: bool, bins: int
) -> np.ndarray:
    """The statistics of each row of ascending `values`, which occur so many `times`, end to end.

    Most of the arrays hold multiples of one step, so counting them replaces a sort.
    """
    rows = np.zeros((len(values), len(STATISTICS)))
    spare = np.empty(values.shape[1]), np.empty(values.shape[1], np.int32), np.empty(bins, np.int32)
    _describe_rows(np.asarray(values, float), times, ZERO if skip_zeros else -1.0, *spare, rows)
    return rows.ravel()


@kernel
def _describe_rows(
    all_values: np.ndarray,
    all_times: np.ndarray,
    least: float,
    values: np.ndarray,
    times: np.ndarray,
    binned: np.ndarray,
    rows: np.ndarray,
) -> None:
    """Describe each row's values that occur, and whose magnitude is over `least`."""
    for row in range(len(rows)):
        used = 0
        for i in range(len(values)):
            value, count = all_values[row, i], all_times[row, i]
            values[np.uint64(used)], times[np.uint64(used)] = value, count
            used += (count > 0) & (abs(value) > least)
        if used:
            _describe(values[:used], times[:used], binned, rows[row])


@kernel
def _describe(values: np.ndarray, times: np.ndarray, binned: np.ndarray, row: np.ndarray) -> None:
    """It overwrites `values`."""
    area, mean, energy, mad, variance, third, fourth = _moments(values, times)
    low, high, median = values[0], values[-1], _median(values, times, area)
    std, skewness, kurtosis, entropy, uniformity = math.sqrt(variance), 0.0, 0.0, 0.0, 1.0
    if high - low >= _FLAT:
        skewness, kurtosis = third / (variance * std), fourth / (variance * variance) - 3
        _histogram(values, times, binned)
        uniformity = 0.0
        for count in binned:
            if count:
                share = count / area
                entropy -= share * math.log2(share)
                uniformity += share * share
    statistics = (
        area, mean, std, energy, median, skewness, entropy,
        high, low, mad, kurtosis, high - low, math.sqrt(energy / area), uniformity,
    )  # fmt: skip
    for i in range(len(row)):
        row[i] = statistics[i]


@kernel
def _median(values: np.ndarray, times: np.ndarray, area: float) -> float:
    if area == len(values):  # Each occurs once, and only the middle need be in order.
        return (values[(len(values) - 1) // 2] + values[len(values) // 2]) / 2
    middle, seen = 0, np.int64(times[0])
    while 2 * seen < area:
        middle += 1
        seen += times[middle]
    return (values[middle] + values[middle + (2 * seen == area)]) / 2


@kernel
def _histogram(values: np.ndarray, times: np.ndarray, binned: np.ndarray) -> None:
    """The edges are `numpy.histogram`'s to the last digit. Each value is replaced by its bin."""
    low, high, bins = values[0], values[-1], len(binned)
    step, per_unit = (high - low) / bins, bins / (high - low)
    for number in range(bins):
        binned[number] = 0
    for i in range(len(values)):
        nearest = np.rint((values[i] - low) * per_unit)
        values[i] = nearest - ((values[i] < nearest * step + low) | (nearest == bins))
    for i in range(len(values)):
        binned[np.uint32(np.int32(values[i]))] += times[i]


@helper
def _moments(values: np.ndarray, times: np.ndarray) -> tuple[float, ...]:
    area = total = energy = 0.0
    for i in range(len(values)):
        value = values[i]
        area += times[i]
        total += times[i] * value
        energy += times[i] * value * value
    mean = total / area
    first = second = third = fourth = 0.0
    for i in range(len(values)):
        gap = values[i] - mean
        squares = times[i] * gap * gap
        first += times[i] * abs(gap)
        second += squares
        third += squares * gap
        fourth += squares * gap * gap
    return area, mean, energy, first / area, second / area, third / area, fourth / area


class Described(FeatureExtractor):
    """A family that gives these statistics for arrays made from the grey levels as they come."""

    def __init__(
        self, *, skip_zeros: bool = True, bins: int = 256, n_jobs: int | None = -1
    ) -> None:
        self.skip_zeros = skip_zeros
        self.bins = bins
        self.n_jobs = n_jobs

    def check_params(self) -> None:
        check_whole("bins", self.bins, 1, 2**16)
