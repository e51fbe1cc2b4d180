"""Blobs in a grey image, each with a position, a size and a direction."""

import cv2
import numpy as np

from fadm.support.kernels import count_bits, fast_kernel, helper, larger

LEVELS = 3
"""Blur levels an octave."""
OCTAVES = 3
FIRST_BLUR = 1.0
FAINTEST = 0.03
"""The least Hessian determinant, in squared grey levels, that is not rounding noise."""
MOST_ELONGATED = 10.0


def scale_space(grey: np.ndarray) -> list[np.ndarray]:
    """For each octave, a stack of ever more blurred float images, at half the last one's size."""
    blurs = FIRST_BLUR * 2 ** (np.arange(LEVELS + 2) / LEVELS)
    steps = np.sqrt(np.diff(blurs**2))
    first = _blur(grey.astype(np.float32), FIRST_BLUR)
    octaves = []
    for _ in range(OCTAVES):
        stack = np.empty((len(blurs), *first.shape), np.float32)
        stack[0] = first
        for level, step in enumerate(steps):
            _blur(stack[level], step, stack[level + 1])
        octaves.append(stack)
        first = stack[LEVELS, ::2, ::2]
    return octaves


def _blur(image: np.ndarray, sigma: float, out: np.ndarray | None = None) -> np.ndarray:
    side = 2 * round(3 * sigma) + 1
    return cv2.GaussianBlur(image, (side, side), sigma, dst=out)


def find_blobs(stack: np.ndarray) -> np.ndarray:
    """Rows of (x, y, level, strength), at the peaks of the Hessian determinant in one octave.

    The determinant is zero along a straight edge, such as a leaf's or a filled corner's.
    """
    response = np.empty_like(stack)  # Its outermost pixels are neither written nor read.
    blobs = np.empty((LEVELS * stack[0].size // 4 + 1, 4), np.float32)
    _hessian_determinant(stack, response)
    marks = np.zeros(stack.shape[2] // 8 + 1, np.uint64)
    return blobs[: _find_peaks(stack, response, marks.view(bool), marks, blobs)]


@fast_kernel
def _find_peaks(
    stack: np.ndarray,
    response: np.ndarray,
    is_peak: np.ndarray,
    marks: np.ndarray,
    blobs: np.ndarray,
) -> int:
    """`marks` is a view of `is_peak`, in which eight pixels are passed over at once."""
    _, height, width = stack.shape
    count = 0
    for level in range(1, LEVELS + 1):
        image, gain = stack[level], blur_at(level) * blur_at(level)
        for y in range(2, height - 2):
            up, row, down = response[level, y - 1], response[level, y], response[level, y + 1]
            finer, coarser = response[level - 1, y], response[level + 1, y]
            for x in range(width - 4):
                value = row[x + 2]
                before = larger(larger(up[x + 1], up[x + 2]), larger(up[x + 3], row[x + 1]))
                after = larger(larger(down[x + 1], down[x + 2]), larger(down[x + 3], row[x + 3]))
                before = larger(larger(before, finer[x + 2]), np.float32(FAINTEST))
                is_peak[x + 2] = (value > before) & (value >= larger(after, coarser[x + 2]))
            for word in range(marks.shape[0]):
                left = marks[word]
                while left:
                    x = 8 * word + count_bits((left - np.uint64(1)) & ~left) // 8
                    left &= left - np.uint64(1)
                    trace = image[y, x - 1] + image[y, x + 1] + image[y - 1, x] + image[y + 1, x]
                    value, trace = row[x], (trace - 4 * image[y, x]) * gain
                    if trace * trace < value * (MOST_ELONGATED + 2 + 1 / MOST_ELONGATED):
                        blobs[count, 0] = x + vertex(row[x - 1], value, row[x + 1])
                        blobs[count, 1] = y + vertex(up[x], value, down[x])
                        blobs[count, 2] = level + vertex(finer[x], value, coarser[x])
                        blobs[count, 3] = value
                        count += 1
    return count


@helper
def blur_at(level: float) -> float:
    return FIRST_BLUR * 2.0 ** (level / LEVELS)


@fast_kernel
def _hessian_determinant(stack: np.ndarray, response: np.ndarray) -> None:
    for level in range(LEVELS + 2):
        gain = np.float32(blur_at(level) ** 4.0)
        for y in range(1, stack.shape[1] - 1):
            up, row, down = stack[level, y - 1], stack[level, y], stack[level, y + 1]
            for x in range(stack.shape[2] - 2):
                twice = row[x + 1] + row[x + 1]
                xx, yy = row[x] + row[x + 2] - twice, up[x + 1] + down[x + 1] - twice
                xy = (up[x] - up[x + 2] - down[x] + down[x + 2]) * np.float32(0.25)
                response[level, y, x + 1] = (xx * yy - xy * xy) * gain


@helper
def vertex(before: float, peak: float, after: float) -> float:
    """How far from the middle of three samples their parabola peaks."""
    bend = before - 2 * peak + after
    return 0.5 * (before - after) / (bend if bend < -1e-12 else -1e-12)
