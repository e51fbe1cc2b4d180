"""Colour and its derivatives at points of an image, in a frame that turns with the texture."""

import math
from functools import lru_cache

import cv2
import numpy as np

from fadm.support.kernels import fast_kernel, fused_kernel, helper

_CONTRASTS = {"across": 1.5, "along": 0.7, "ridge": 1.2, "bead": 0.6, "twist": 0.4}
"""The L* response that counts as one unit: about a typical one on a photo of a leaf."""
MEASURES = (
    *(f"{kind}{channel}" for kind in ("", *_CONTRASTS) for channel in "Lab"),
    "major",
    "minor",
)

_CHANNEL_GAINS = (1.0, 2.0, 1.5)  # Colour varies less than lightness does.
_GAINS = np.array([gain / unit for unit in _CONTRASTS.values() for gain in _CHANNEL_GAINS], "f")
_COLOUR_UNITS = np.array([20, 12, 16], np.float32)
_TAPS = cv2.getGaussianKernel(21, 2.5).ravel().astype(np.float32)
"""The window over which the grain's direction is taken."""
_f = np.float32


def local_texture(lab: np.ndarray, step: int = 1) -> np.ndarray:
    """Measure every `step`-th pixel, each way, of a float32 L*a*b* image.

    Returns
    -------
    ndarray of shape (len(MEASURES), rows, columns)
        For each channel: its value; its slope across and along the local grain, signed so that
        lightness rises; its second derivative across (ridge), along (bead) and mixed (twist). Then
        the logarithms of the structure tensor's eigenvalues. None depends on which way the image
        is turned or mirrored.
    """
    height, width = lab.shape[:2]
    padded = np.empty((height + 2, width + 2, 3), _f)
    cv2.GaussianBlur(lab, (0, 0), 0.8, dst=padded[1:-1, 1:-1])
    near = _neighbours(height, step), _neighbours(width, step)
    rows, columns = map(len, near)
    shapes = (height, 3 * width), (rows, 3 * width), (width, 3 * rows), (columns, 3 * rows)
    spare = tuple(np.empty(shape, _f) for shape in (*shapes, (3, width + 2), (3, rows * columns)))
    measures = np.empty((len(MEASURES), rows, columns), _f)
    table = measures.reshape(len(MEASURES), -1)
    _slopes_and_grain(padded.reshape(height + 2, -1), step, *near, spare, table)
    _turn_to_grain(table, spare[-1], np.empty((7, rows * columns), _f))
    np.log(table[-2:], out=table[-2:])
    return measures


@lru_cache
def _neighbours(size: int, step: int) -> np.ndarray:
    """The rows under the window, around every `step`-th."""
    mirrored = np.pad(np.arange(size), len(_TAPS) // 2, "reflect")
    return mirrored[np.arange(0, size, step)[:, None] + np.arange(len(_TAPS))]


@fast_kernel
def _slopes_and_grain(
    padded: np.ndarray,
    step: int,
    near_rows: np.ndarray,
    near_columns: np.ndarray,
    spare: tuple[np.ndarray, ...],
    measures: np.ndarray,
) -> None:
    """The derivatives and, last in `spare`, the tensor. `padded` has its channels interleaved."""
    tensor, down, turned, across, lines, grain = spare
    rows, width, columns = len(down), len(turned), len(across)
    _mirror_margin(padded)
    _square_slopes(padded, lines, tensor)
    # Blurred down, and then across, and only at the points that are measured.
    _add_rows(tensor, near_rows, down)
    for x in range(width):
        for k in range(3):
            for y in range(rows):
                turned[x, np.uint64(k * rows + y)] = down[y, np.uint64(k * width + x)]
    _add_rows(turned, near_columns, across)
    for k in range(3):
        for y in range(rows):
            for x in range(columns):
                grain[k, np.uint64(y * columns + x)] = across[x, np.uint64(k * rows + y)]
    _differentiate(padded, step, rows, columns, measures)


@helper
def _mirror_margin(padded: np.ndarray) -> None:
    for y in range(1, len(padded) - 1):
        for c in range(3):
            padded[y, c], padded[y, c - 3] = padded[y, c + 6], padded[y, c - 9]
    for i in range(padded.shape[1]):
        padded[0, i], padded[-1, i] = padded[2, i], padded[-3, i]


@helper
def _square_slopes(padded: np.ndarray, lines: np.ndarray, tensor: np.ndarray) -> None:
    """The tensor holds twice the angle of the steepest direction, so opposite slopes agree."""
    width = tensor.shape[1] // 3
    for y in range(len(padded)):
        above, level, below = lines[(y + 1) % 3], lines[(y + 2) % 3], lines[y % 3]
        for x in range(width + 2):
            below[x] = padded[y, 3 * x]
        if y >= 2:
            row = tensor[y - 2]
            cosines, sines, energies = row[:width], row[width:], row[2 * width :]
            for x in range(width):
                dx, dy = (
                    (level[x + 2] - level[x]) * _f(0.5),
                    (below[x + 1] - above[x + 1]) * _f(0.5),
                )
                cosines[x], sines[x] = dx * dx - dy * dy, _f(2) * dx * dy
                energies[x] = dx * dx + dy * dy


@fused_kernel
def _add_rows(table: np.ndarray, near: np.ndarray, out: np.ndarray) -> None:
    """The order is fixed: the last digit can decide the sign of a measure in a saved model."""
    for row in range(out.shape[0]):
        for x in range(out.shape[1]):
            out[row, x] = 0
        for tap in range(0, len(_TAPS), 3):
            a, b, c = near[row, tap], near[row, tap + 1], near[row, tap + 2]
            u, v, w = _TAPS[tap], _TAPS[tap + 1], _TAPS[tap + 2]
            for x in range(out.shape[1]):
                out[row, x] = out[row, x] + u * table[a, x] + v * table[b, x] + w * table[c, x]


@helper
def _differentiate(padded: np.ndarray, step: int, rows: int, columns: int, out: np.ndarray) -> None:
    """Each channel's value, and its derivatives: x, y, xx, yy and xy."""
    for row in range(rows):
        up, level, down = padded[row * step], padded[row * step + 1], padded[row * step + 2]
        for c in range(3):
            for column in range(columns):
                left, at = np.uint64(3 * column * step + c), np.uint64(row * columns + column)
                x, right = left + np.uint64(3), left + np.uint64(6)
                value, west, east = level[x], level[left], level[right]
                out[c, at] = value
                out[3 + c, at] = (east - west) * _f(0.5)
                out[6 + c, at] = (down[x] - up[x]) * _f(0.5)
                out[9 + c, at] = (east - value) + (west - value)
                out[12 + c, at] = (down[x] - value) + (up[x] - value)
                out[15 + c, at] = ((down[right] - down[left]) - (up[right] - up[left])) * _f(0.25)


@fast_kernel
def _turn_to_grain(rows: np.ndarray, tensor: np.ndarray, frame: np.ndarray) -> None:
    """From the derivatives to the measures, in place. The loops are apart to be vectorised."""
    zero, half, one = _f(0), _f(0.5), _f(1)
    for i in range(rows.shape[1]):
        cos2, sin2, energy = np.float64(tensor[0, i]), np.float64(tensor[1, i]), tensor[2, i]
        coherent = math.sqrt(cos2 * cos2 + sin2 * sin2) + 1e-6
        cos2, sin2 = cos2 / coherent, sin2 / coherent
        cos, sin = math.sqrt(abs(1 + cos2) / 2), math.copysign(math.sqrt(abs(1 - cos2) / 2), sin2)
        frame[0, i], frame[1, i], frame[2, i], frame[3, i] = cos, sin, cos2, sin2
        rows[18, i] = math.sqrt(energy + coherent + 0.1)
        rows[19, i] = math.sqrt(energy - coherent + 0.1 if energy > coherent else 0.1)
    for i in range(rows.shape[1]):
        cos, sin, dx, dy = frame[0, i], frame[1, i], rows[3, i], rows[6, i]
        across, along = dx * cos + dy * sin, dy * cos - dx * sin
        frame[4, i] = _f(across > zero) - _f(across < zero)
        frame[5, i] = _f(along > zero) - _f(along < zero)
        frame[6, i] = _f(75) / (rows[0, i] + _f(20))  # The same mark has less contrast in shade.
    for c in range(3):
        for i in range(rows.shape[1]):
            cos, sin, dx, dy = frame[0, i], frame[1, i], rows[3 + c, i], rows[6 + c, i]
            rows[3 + c, i] = (dx * cos + dy * sin) * frame[4, i]
            rows[6 + c, i] = (dy * cos - dx * sin) * frame[5, i]
            rows[c, i] /= _COLOUR_UNITS[c]
        for i in range(rows.shape[1]):
            cos2, sin2, dxy = frame[2, i], frame[3, i], rows[15 + c, i]
            dxx, dyy = rows[9 + c, i] * half, rows[12 + c, i] * half
            saddle = (dxx - dyy) * cos2 + dxy * sin2
            rows[9 + c, i], rows[12 + c, i] = dxx + dyy + saddle, dxx + dyy - saddle
            rows[15 + c, i] = abs(dxy * cos2 - (dxx - dyy) * sin2)
    for k in range(len(_GAINS)):
        for i in range(rows.shape[1]):
            # Compressed, or the few strongest edges would make up all of a covariance.
            scaled = rows[3 + k, i] * frame[6, i] * _GAINS[k]
            rows[3 + k, i] = scaled / math.sqrt(one + abs(scaled))
