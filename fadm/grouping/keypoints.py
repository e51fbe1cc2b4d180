"""Blobs in a grey image, each with a position, a size and a direction."""

import cv2
import numpy as np

from fadm.support.kernels import fast_kernel

LEVELS = 3
"""Blur levels an octave."""
OCTAVES = 3
FIRST_BLUR = 1.0
FAINTEST = 0.03
"""The least Hessian determinant, in squared grey levels, that is not rounding noise."""
MOST_ELONGATED = 10.0
_DIRECTIONS = 24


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


@fast_kernel
def find_blobs(stack: np.ndarray) -> np.ndarray:
    """Rows of (x, y, level, strength), at the peaks of the Hessian determinant in one octave.

    The determinant is zero along a straight edge, such as a leaf's or a filled corner's.
    """
    response = _hessian_determinant(stack)
    height, width = stack.shape[1:]
    blobs = np.empty((LEVELS * height * width // 4 + 1, 4), np.float32)
    is_peak = np.zeros(width, np.bool_)
    count = 0
    for level in range(1, LEVELS + 1):
        plane, image = response[level], stack[level]
        for y in range(2, height - 2):
            up, row, down = plane[y - 1], plane[y], plane[y + 1]
            for x in range(width - 2):
                value = row[x + 1]
                is_peak[x + 1] = (
                    (value > FAINTEST) & (value > row[x]) & (value >= row[x + 2])
                    & (value > up[x]) & (value > up[x + 1]) & (value > up[x + 2])
                    & (value >= down[x]) & (value >= down[x + 1]) & (value >= down[x + 2])
                )  # fmt: skip
            for x in range(2, width - 2):
                if not is_peak[x]:
                    continue
                value, finer, coarser = row[x], response[level - 1, y, x], response[level + 1, y, x]
                if value <= finer or value < coarser:
                    continue
                trace = image[y, x - 1] + image[y, x + 1] + image[y - 1, x] + image[y + 1, x]
                trace = (trace - 4 * image[y, x]) * blur_at(level) ** 2
                if trace**2 < value * (MOST_ELONGATED + 1) ** 2 / MOST_ELONGATED:
                    blobs[count, 0] = x + _vertex(row[x - 1], value, row[x + 1])
                    blobs[count, 1] = y + _vertex(up[x], value, down[x])
                    blobs[count, 2] = level + _vertex(finer, value, coarser)
                    blobs[count, 3] = value
                    count += 1
    return blobs[:count]


@fast_kernel
def blur_at(level: float) -> float:
    return FIRST_BLUR * 2 ** (level / LEVELS)


@fast_kernel
def _hessian_determinant(stack: np.ndarray) -> np.ndarray:
    response = np.zeros_like(stack)
    for level in range(len(stack)):
        image, gain = stack[level], np.float32(blur_at(level) ** 4)
        for y in range(1, image.shape[0] - 1):
            up, row, down, out = image[y - 1], image[y], image[y + 1], response[level, y]
            for x in range(image.shape[1] - 2):
                twice = row[x + 1] + row[x + 1]
                xx, yy = row[x] + row[x + 2] - twice, up[x + 1] + down[x + 1] - twice
                xy = (up[x] - up[x + 2] - down[x] + down[x + 2]) * np.float32(0.25)
                out[x + 1] = (xx * yy - xy * xy) * gain
    return response


@fast_kernel
def _vertex(before: float, peak: float, after: float) -> float:
    """How far from the middle of three samples their parabola peaks."""
    return 0.5 * (before - after) / min(before - 2 * peak + after, -1e-12)


@fast_kernel
def sample_patch(image: np.ndarray, x: float, y: float, step: complex, patch: np.ndarray) -> None:
    """Fill a square `patch` around (x, y). `step` leads from one sample of a row to the next."""
    height, width = image.shape
    side = len(patch)
    middle = np.float32((side - 1) / 2)
    dx, dy = np.float32(step.real), np.float32(step.imag)
    right, bottom, zero = np.float32(width - 1.001), np.float32(height - 1.001), np.float32(0)
    for row in range(side):
        across = np.float32(row) - middle
        start_x, start_y = np.float32(x) - across * dy, np.float32(y) + across * dx
        for column in range(side):
            along = np.float32(column) - middle
            u = min(max(start_x + along * dx, zero), right)
            v = min(max(start_y + along * dy, zero), bottom)
            left, top = np.uint32(u), np.uint32(v)
            u, v = u - np.float32(left), v - np.float32(top)
            after, below = left + np.uint32(1), top + np.uint32(1)
            upper = image[top, left] + u * (image[top, after] - image[top, left])
            lower = image[below, left] + u * (image[below, after] - image[below, left])
            patch[row, column] = upper + v * (lower - upper)


@fast_kernel
def main_direction(patch: np.ndarray, weights: np.ndarray) -> float:
    """The commonest direction of a patch's gradients, in radians."""
    votes = np.zeros(_DIRECTIONS + 1, np.float32)
    for y in range(len(weights)):
        for x in range(len(weights)):
            if weights[y, x] > 0:
                falling, rising = (
                    patch[y + 1, x + 1] - patch[y, x],
                    patch[y, x + 1] - patch[y + 1, x],
                )
                dx, dy = falling + rising, falling - rising
                position = _turns(dx, dy) * _DIRECTIONS
                below = min(int(position), _DIRECTIONS - 1)
                vote = weights[y, x] * np.sqrt(dx * dx + dy * dy)
                votes[below] += vote * (below + 1 - position)
                votes[below + 1] += vote * (position - below)
    votes[0] += votes[_DIRECTIONS]
    votes = votes[:_DIRECTIONS]
    for _ in range(3):
        first, before = votes[0], votes[-1]
        for k in range(_DIRECTIONS):
            after = votes[k + 1] if k + 1 < _DIRECTIONS else first
            before, votes[k] = votes[k], before + 2 * votes[k] + after
    best = np.argmax(votes)
    offset = _vertex(votes[best - 1], votes[best], votes[(best + 1) % _DIRECTIONS])
    return (best + offset) * 2 * np.pi / _DIRECTIONS


@fast_kernel
def _turns(dx: float, dy: float) -> float:
    """`arctan2` in turns from 0 to 1, good to a quarter of a degree and several times faster."""
    ratio = min(abs(dx), abs(dy)) / (max(abs(dx), abs(dy)) + 1e-20)
    turns = ratio * (0.125 + 0.0435 * (1 - ratio))
    turns = 0.25 - turns if abs(dy) > abs(dx) else turns
    turns = 0.5 - turns if dx < 0 else turns
    return 1 - turns if dy < 0 else turns
