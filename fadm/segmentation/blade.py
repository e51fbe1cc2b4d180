"""Finding the one leaf that a field photo is of, among other foliage and soil.

The band across the photo that stands out most is a first guess. Its two edges are then traced
by dynamic programming, with colour models of what lies in it and away from it.
"""

import math
from functools import cache

import cv2
import numpy as np

from fadm.segmentation.blade_edges import STRIP, follow_edges
from fadm.support.kernels import fast_kernel, helper, kernel

SIDE = 128
"""The search works on a square of this many pixels a side."""
_CELLS = 32
_ANGLES = np.linspace(0, np.pi, 24, endpoint=False)
_LEVELS, _LEAST_SPREADS = (6, 8, 8), np.array([2, 1.5, 2], np.float32)
"""A colour's steps of L*, a* and b*. They span five standard deviations, of at least these."""
_ROUGHNESS_UNITS, _LEAST_CELL_SPREAD = np.float32(12), 3.0
"""In L*a*b* units: what a factor of e in roughness is worth, and the least spread that counts."""
_BALANCE = (np.linspace(0, 1, _CELLS**2 + 1) * np.linspace(1, 0, _CELLS**2 + 1)) ** 0.35
"""For a band of so many cells. It is highest for half of the photo."""
_f = np.float32


def log_lightness(lab: np.ndarray) -> np.ndarray:
    return np.log(lab[..., 0] + 16)


def roughness(log_light: np.ndarray) -> np.ndarray:
    """Contrast in the smoothest direction, which veins and lone edges do not raise."""
    return np.sqrt(np.maximum(cv2.cornerMinEigenVal(log_light, 5), 0))


def line_directions(light: np.ndarray, noise: float, *masks: np.ndarray) -> list[complex]:
    """In each mask, the mean direction of the slopes, squared so that opposite ones agree.

    Its length is 1 if all are parallel. A slope whose square is `noise` counts half.
    """
    slopes = cv2.Sobel(light, cv2.CV_32F, 1, 0), cv2.Sobel(light, cv2.CV_32F, 0, 1)
    return [_mean_direction(*slopes, _f(noise), mask) for mask in masks]


@fast_kernel
def _mean_direction(dx: np.ndarray, dy: np.ndarray, noise: float, mask: np.ndarray) -> complex:
    real = imaginary = count = _f(0)
    for y in range(mask.shape[0]):
        for x in range(mask.shape[1]):
            across, down, counts = dx[y, x], dy[y, x], _f(mask[y, x])
            gain = counts / (across * across + down * down + noise)
            real += (across * across - down * down) * gain
            imaginary += _f(2) * across * down * gain
            count += counts
    return complex(real / count, imaginary / count)


def fill_outline(outline: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The boolean mask of an outline from `find_blade`, at any size."""
    sixteenths = np.rint((outline * shape[::-1] - 0.5) * 16).astype(np.int32)
    return cv2.fillPoly(np.zeros(shape, np.uint8), [sixteenths], 1, shift=4).view(bool)


def find_blade(lab: np.ndarray, roughness: np.ndarray) -> tuple[np.ndarray, float]:
    """The leaf's outline as (x, y) shares of the frame, and how clear its edges are, 0 to 1.

    Parameters
    ----------
    lab : float32 array of shape (SIDE, SIDE, 3)
    roughness : float32 array of shape (SIDE, SIDE)
    """
    return _trace(lab, *_colours(lab), *_best_band(lab, roughness))


def _colours(lab: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's colour as a number from 1, and how many pixels have each number."""
    colours, counts = np.empty((SIDE, SIDE), np.int16), np.zeros(math.prod(_LEVELS) + 1)
    spare = np.empty((2, SIDE**2), _f), np.empty(SIDE**2 // 16, _f)
    _number_colours(lab.ravel(), *spare, colours.ravel(), counts)
    return colours, counts


@kernel
def _number_colours(
    lab: np.ndarray, planes: np.ndarray, sums: np.ndarray, colours: np.ndarray, counts: np.ndarray
) -> None:
    offsets, squares = planes[0], planes[1]
    for k in range(3):
        for i in range(SIDE**2):
            offsets[i] = lab[3 * i + k]
        mean = _mean(offsets, sums)
        for i in range(SIDE**2):
            offsets[i] -= mean
            squares[i] = offsets[i] ** 2
        levels, spread = _LEVELS[k], max(math.sqrt(_mean(squares, sums)), _LEAST_SPREADS[k])
        for i in range(SIDE**2):
            level = offsets[i] / spread * _f(levels / 5) + _f(levels / 2)
            level = min(max(level, _f(0)), _f(levels - 1))
            colours[i] = (colours[i] * levels if k else 0) + np.int32(level)
    for i in range(SIDE**2):
        colours[i] += 1
        counts[np.uint16(colours[i])] += 1


@kernel
def _mean(values: np.ndarray, sums: np.ndarray) -> np.float32:
    """Added in the order of NumPy's `sum`, which the saved models' masks were found with."""
    for i in range(len(sums)):
        sums[i] = 0
    for row in range(SIDE):
        for start in range(row * SIDE, (row + 1) * SIDE, 8):
            for lane in range(8):
                sums[np.uint64(8 * row + lane)] += values[np.uint64(start + lane)]
    count = len(sums)
    while count > 1:
        count //= 2
        for i in range(count):
            sums[i] = sums[2 * i] + sums[2 * i + 1]
    return sums[0] / _f(SIDE**2)


def _best_band(lab: np.ndarray, roughness: np.ndarray) -> tuple[float, float, float]:
    """The angle, offset and width of the straight band that stands out most."""
    cells, sums = np.empty((4, _CELLS**2)), np.empty((2 * _CELLS + 1, 5))
    _describe_cells(lab, np.log(roughness + 0.01), cells)
    best, low, high = _search_bands(cells, _cell_offsets(), sums)
    return _ANGLES[best], (low + high) / 2 * SIDE / _CELLS - SIDE, (high - low) * SIDE / _CELLS


@kernel
def _describe_cells(lab: np.ndarray, log_roughness: np.ndarray, cells: np.ndarray) -> None:
    """The L*, a*, b* and roughness of each cell, in standard deviations from the photo's mean."""
    side = SIDE // _CELLS
    for k in range(4):
        total = squares = 0.0
        for cell in range(_CELLS**2):
            top, left = np.uint64(cell // _CELLS * side), np.uint64(cell % _CELLS * side)
            own = _f(0)
            for down in range(side):
                row = _f(0)
                for right in range(side):
                    y, x = top + np.uint64(down), left + np.uint64(right)
                    row += lab[y, x, k] if k < 3 else log_roughness[y, x] * _ROUGHNESS_UNITS
                own += row
            cells[k, cell] = value = np.float64(own) / side**2
            total, squares = total + value, squares + value * value
        mean = total / _CELLS**2
        spread = math.sqrt(max(squares / _CELLS**2 - mean * mean, _LEAST_CELL_SPREAD**2))
        for cell in range(_CELLS**2):
            cells[k, cell] = (cells[k, cell] - mean) / spread


@cache
def _cell_offsets() -> np.ndarray:
    """For each angle, the row that each cell falls in when the photo is turned by it."""
    y, x = np.indices((_CELLS, _CELLS)).reshape(2, -1) - (_CELLS - 1) / 2
    return (np.outer(np.cos(_ANGLES), y) - np.outer(np.sin(_ANGLES), x) + _CELLS).astype(np.uint8)


@fast_kernel
def _search_bands(cells: np.ndarray, offsets: np.ndarray, upto: np.ndarray) -> tuple[int, int, int]:
    """The best band's angle, first row, and last row + 1."""
    best, found = -1e9, (0, 0, 0)
    for angle in range(offsets.shape[0]):
        _sum_rows(cells, offsets[angle], upto)
        for low in range(_CELLS - 13, _CELLS + 9):
            for high in range(max(low + 2, _CELLS - 8), _CELLS + 14):
                count = upto[high, 4] - upto[low, 4]
                n_above, n_below = (
                    upto[low, 4] - upto[low - 3, 4],
                    upto[high + 3, 4] - upto[high, 4],
                )
                above = below = overall = appeal = 0.0
                for k in range(4):
                    mean = (upto[high, k] - upto[low, k]) / count
                    up = mean - (upto[low, k] - upto[low - 3, k]) / n_above
                    down = mean - (upto[high + 3, k] - upto[high, k]) / n_below
                    above, below, overall = (
                        above + up * up,
                        below + down * down,
                        overall + mean * mean,
                    )
                    # A subject tends to be lighter, yellower and smoother than its backdrop.
                    appeal += mean * (0.25, 0.2, 0.4, -0.5)[k]
                rest, off = 1 - count / (_CELLS * _CELLS), (low + high) / 2 - _CELLS
                score = (
                    math.sqrt(above if above < below else below)
                    + (math.sqrt(overall) + appeal) / rest
                )
                score *= _BALANCE[np.int64(count)] * (1 - off * off / 300)
                if score > best:
                    best, found = score, (angle, low, high)
    return found


@helper
def _sum_rows(cells: np.ndarray, offsets: np.ndarray, upto: np.ndarray) -> None:
    """Running totals over the rows of the turned photo: of the four measures, and of the cells."""
    for row in range(len(upto)):
        for k in range(5):
            upto[row, k] = 0
    for cell in range(_CELLS * _CELLS):
        at = np.uint64(offsets[cell] + 1)
        upto[at, 4] += 1
        for k in range(4):
            upto[at, k] += cells[k, cell]
    for row in range(2 * _CELLS):
        for k in range(5):
            upto[row + 1, k] += upto[row, k]


def _trace(
    lab: np.ndarray,
    colours: np.ndarray,
    counts: np.ndarray,
    angle: float,
    offset: float,
    width: float,
) -> tuple[np.ndarray, float]:
    """Follow a band's edges in a strip whose rows are cross-sections of it."""
    cos, sin = float(np.cos(angle)), float(np.sin(angle))
    step_along, step_across = SIDE * (abs(cos) + abs(sin)) / STRIP, (1.1 * width + 44) / STRIP
    to_photo = np.empty((2, 3))
    for row, (across, along) in enumerate([(-sin, cos), (cos, sin)]):
        steps = across * step_across, along * step_along
        to_photo[row] = *steps, (SIDE - 1) / 2 + offset * across - sum(steps) * (STRIP - 1) / 2

    def strip(image: np.ndarray, flags: int, border: int) -> np.ndarray:
        flags |= cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(image, to_photo, (STRIP, STRIP), flags=flags, borderMode=border)

    outline, clarity = follow_edges(
        strip(lab, cv2.INTER_LINEAR, cv2.BORDER_REPLICATE),
        strip(colours, cv2.INTER_NEAREST, cv2.BORDER_CONSTANT),
        counts / (step_along * step_across),
        width / step_across,
    )
    return ((to_photo @ outline).T + 0.5) / SIDE, clarity
