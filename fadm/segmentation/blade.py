"""Finding the one leaf that a field photo is of, among other foliage and soil.

The band across the photo that stands out most is a first guess. Its two edges are then traced
by dynamic programming, with colour models of what lies in it and away from it.
"""

import math
from functools import cache

import cv2
import numpy as np

from fadm.segmentation.blade_edges import STRIP, follow_edges
from fadm.support.kernels import fast_kernel, kernel

SIDE = 128
"""The search works on a square of this many pixels a side."""
_CELLS = 32
_ANGLES = np.linspace(0, np.pi, 24, endpoint=False)
_LEVELS, _LEAST_SPREADS = (6, 8, 8), np.array([2, 1.5, 2], np.float32)
"""A colour's steps of L*, a* and b*. They span five standard deviations, of at least these."""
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
    offsets = np.array(cv2.split(lab)).reshape(3, -1)
    offsets -= offsets.sum(axis=1, keepdims=True) / SIDE**2
    spreads = np.maximum(np.sqrt(np.square(offsets).sum(axis=1) / SIDE**2), _LEAST_SPREADS)
    colours, counts = np.empty((SIDE, SIDE), np.int16), np.zeros(math.prod(_LEVELS) + 1)
    _number_colours(offsets, spreads, colours.ravel(), counts)
    return colours, counts


@kernel
def _number_colours(
    offsets: np.ndarray, spreads: np.ndarray, colours: np.ndarray, counts: np.ndarray
) -> None:
    for i in range(len(colours)):
        colours[i] = 0
    for k in range(3):
        levels, spread = _LEVELS[k], spreads[k]
        for i in range(len(colours)):
            level = offsets[k, i] / spread * _f(levels / 5) + _f(levels / 2)
            colours[i] = colours[i] * levels + min(max(np.int32(level), 0), levels - 1)
    for i in range(len(colours)):
        colours[i] += 1
        counts[np.uint16(colours[i])] += 1


def _best_band(lab: np.ndarray, roughness: np.ndarray) -> tuple[float, float, float]:
    """The angle, offset and width of the straight band that stands out most."""
    cells = cv2.merge([lab, np.log(roughness + 0.01) * 12])
    cells = cv2.resize(cells, (_CELLS, _CELLS), interpolation=cv2.INTER_AREA).reshape(-1, 4)
    mean, spread = cv2.meanStdDev(cells[:, None])
    cells = (cells.T - mean) / np.maximum(spread, 3)
    sums = np.zeros((len(_ANGLES), 2 * _CELLS + 1, 5))
    best, low, high = _search_bands(np.ascontiguousarray(cells), _cell_offsets(), sums)
    return _ANGLES[best], (low + high) / 2 * SIDE / _CELLS - SIDE, (high - low) * SIDE / _CELLS


@cache
def _cell_offsets() -> np.ndarray:
    """For each angle, the row that each cell falls in when the photo is turned by it."""
    y, x = np.indices((_CELLS, _CELLS)).reshape(2, -1) - (_CELLS - 1) / 2
    return (np.outer(np.cos(_ANGLES), y) - np.outer(np.sin(_ANGLES), x) + _CELLS).astype(np.uint8)


@fast_kernel
def _search_bands(cells: np.ndarray, offsets: np.ndarray, sums: np.ndarray) -> tuple[int, int, int]:
    """The best band's angle, first row, and last row + 1."""
    best, found = -1e9, (0, 0, 0)
    for angle in range(offsets.shape[0]):
        for cell in range(_CELLS * _CELLS):
            at = np.uint64(offsets[angle, cell] + 1)
            sums[angle, at, 4] += 1
            for k in range(4):
                sums[angle, at, k] += cells[k, cell]
        upto = sums[angle]
        for row in range(2 * _CELLS):
            for k in range(5):
                upto[row + 1, k] += upto[row, k]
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
