"""128 bits that describe a blob's surroundings at any rotation, size and exposure.

One word holds signs of projections that a mirror leaves alone, the other signs of projections
that a mirror negates. So two bit counts compare two blobs both as they are and mirrored.
"""

import math
from functools import cache
from itertools import pairwise, starmap

import numpy as np

from fadm.grouping.keypoints import blur_at, vertex
from fadm.support.kernels import count_bits, fast_kernel, helper, kernel, larger

WORD = 64
SIDE = 13
SPACING = 1.2
"""Between a patch's samples, in units of the blob's size."""
_DIRECTION_SIDE, _DIRECTIONS = 10, 24
_f = np.float32


def describe(
    stacks: list[np.ndarray], blobs: np.ndarray, octaves: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The direction, and the even and odd word, of each blob. Their `octaves` ascend."""
    directions, patches = np.empty(len(blobs)), np.empty((len(blobs), SIDE**2), np.float32)
    grids = _grid(_DIRECTION_SIDE), _grid(SIDE)
    bounds = octaves.searchsorted(range(len(stacks) + 1)).tolist()
    for stack, own in zip(stacks, starmap(slice, pairwise(bounds)), strict=True):
        flat, spare = stack.reshape(len(stack), -1), np.zeros((4, (SIDE + 2) * SIDE), np.float32)
        _upright_patches(
            flat, stack.shape[2], blobs[own], *grids, spare, directions[own], patches[own]
        )
    signs = patches @ _projections() > 0
    return directions, np.packbits(signs, axis=1).view("<u8")


@cache
def _grid(side: int) -> np.ndarray:
    """A square's samples: x and y from its middle, and the weight of the cell that each begins.

    The weights are a disc that fades toward its rim.
    """
    squares = np.linspace(-1, 1, side - 1) ** 2
    window = np.pad(np.maximum(1 - np.add.outer(squares, squares) / 1.3, 0), (0, 1))
    y, x = np.indices((side, side)) - (side - 1) / 2
    return np.array([x, y, window], np.float32).reshape(3, -1)


@cache
def _projections() -> np.ndarray:
    """Mixtures of the 64 slowest cosine patterns of each parity, so that all bits weigh alike."""
    cosines = np.cos(np.pi * np.outer(np.arange(SIDE), np.arange(SIDE) + 0.5) / SIDE)
    cosines /= np.linalg.norm(cosines, axis=1, keepdims=True)
    down, across = np.indices((SIDE, SIDE)).reshape(2, -1)
    frequency = np.hypot(down, across)
    slowest = np.argsort(down**2 + across**2, kind="stable")[1:]
    random = np.random.RandomState(0)  # Unlike a Generator's, its stream never changes.
    words = []
    for parity in (0, 1):
        chosen = slowest[down[slowest] % 2 == parity][:WORD]
        patterns = np.kron(cosines, cosines)[chosen] / frequency[chosen, None]
        words.append(np.linalg.qr(random.normal(size=(WORD, WORD)))[0] @ patterns)
    return np.concatenate(words).T.astype(np.float32, "C")


@fast_kernel
def _upright_patches(
    stack: np.ndarray,
    width: int,
    blobs: np.ndarray,
    small: np.ndarray,
    grid: np.ndarray,
    spare: np.ndarray,
    directions: np.ndarray,
    patches: np.ndarray,
) -> None:
    """Images and patches are flat, so that the loops over them are long enough to vectorise."""
    for k in range(blobs.shape[0]):
        x, y, level = blobs[k, 0], blobs[k, 1], blobs[k, 2]
        image, size = stack[np.int64(np.rint(level)) - 1], blur_at(np.float64(level))
        _sample(image, width, x, y, _f(0.9 * size), _f(0), small, spare)
        directions[k] = turn = _main_direction(small, spare)
        dx, dy = SPACING * size * math.cos(turn), SPACING * size * math.sin(turn)
        _sample(image, width, x, y, _f(dx), _f(dy), grid, spare)
        # The divergence of the unit gradients, in which faint texture counts like a hard outline.
        for i in range(SIDE + 1):
            spare[1, i] = spare[2, i] = 0
        for i in range(SIDE * SIDE):
            falling = spare[0, i + SIDE + 1] - spare[0, i]
            rising = spare[0, i + 1] - spare[0, i + SIDE]
            gain = grid[2, i] / math.sqrt(falling * falling + rising * rising + _f(1))
            spare[1, i + SIDE + 1], spare[2, i + SIDE + 1] = falling * gain, rising * gain
        for i in range(SIDE * SIDE):
            patches[k, i] = (
                spare[1, i] - spare[1, i + SIDE + 1] + spare[2, i + SIDE] - spare[2, i + 1]
            )


@helper
def _sample(
    image: np.ndarray,
    width: int,
    x: float,
    y: float,
    dx: float,
    dy: float,
    grid: np.ndarray,
    spare: np.ndarray,
) -> None:
    """Fill `spare[0]` with the grid around (x, y). (dx, dy) leads from one sample to the next."""
    right, bottom = _f(width - 1.001), _f(image.shape[0] / width - 1.001)
    for i in range(grid.shape[1]):
        u = larger(-larger(grid[1, i] * dy - x - grid[0, i] * dx, -right), _f(0))
        v = larger(-larger(-y - grid[1, i] * dx - grid[0, i] * dy, -bottom), _f(0))
        left, top = _f(np.int32(u)), _f(np.int32(v))
        spare[1, i], spare[2, i], spare[3, i] = u - left, v - top, top * _f(width) + left
    for i in range(grid.shape[1]):
        at, one, u = np.uint64(np.int64(spare[3, i])), np.uint64(1), spare[1, i]
        below = at + np.uint64(width)
        upper = image[at] + u * (image[at + one] - image[at])
        lower = image[below] + u * (image[below + one] - image[below])
        spare[0, i] = upper + spare[2, i] * (lower - upper)


@helper
def _main_direction(grid: np.ndarray, spare: np.ndarray) -> float:
    """The commonest direction of the gradients of the patch in `spare[0]`, in radians."""
    for i in range(_DIRECTION_SIDE * (_DIRECTION_SIDE - 1)):
        falling = spare[0, i + _DIRECTION_SIDE + 1] - spare[0, i]
        rising = spare[0, i + 1] - spare[0, i + _DIRECTION_SIDE]
        dx, dy = falling + rising, falling - rising
        spare[1, i] = _turns(dx, dy) * _f(_DIRECTIONS)
        spare[2, i] = grid[2, i] * math.sqrt(dx * dx + dy * dy)
    # Three turns of votes lie end to end, so that a blur of the middle one needs no wrapping.
    votes, blurred = spare[3], spare[0]
    for k in range(_DIRECTIONS + 2):
        votes[k] = 0
    for i in range(_DIRECTION_SIDE * (_DIRECTION_SIDE - 1)):
        below = np.int64(spare[1, i])
        share = spare[2, i] * (spare[1, i] - _f(below))
        votes[np.uint64(below)] += spare[2, i] - share
        votes[np.uint64(below + 1)] += share
    votes[0] += votes[_DIRECTIONS]
    for k in range(2 * _DIRECTIONS):
        votes[k + _DIRECTIONS] = votes[k]
    best = 1
    for k in range(_DIRECTIONS + 2):
        blurred[k] = 0
        for tap in range(7):
            blurred[k] += _f((1, 6, 15, 20, 15, 6, 1)[tap]) * votes[k + tap + _DIRECTIONS - 4]
    for k in range(2, _DIRECTIONS + 1):
        best = k if blurred[k] > blurred[best] else best
    offset = vertex(blurred[best - 1], blurred[best], blurred[best + 1])
    return (best - 1 + offset) * 2 * math.pi / _DIRECTIONS


@helper
def _turns(dx: float, dy: float) -> float:
    """`arctan2` in turns from 0 to 1, good to a quarter of a degree and several times faster."""
    ratio = -larger(-abs(dx), -abs(dy)) / (larger(abs(dx), abs(dy)) + _f(1e-20))
    turns = ratio * (_f(0.125) + _f(0.0435) * (_f(1) - ratio))
    turns = _f(0.25) - turns if abs(dy) > abs(dx) else turns
    turns = _f(0.5) - turns if dx < 0 else turns
    return _f(1) - turns if dy < 0 else turns


@kernel
def distance(even: int, odd: int, other_even: int, other_odd: int) -> int:
    """The bits in which two descriptors differ, mirrored or not, whichever is fewer."""
    unlike = count_bits(odd ^ other_odd)
    return count_bits(even ^ other_even) + (unlike if unlike < WORD // 2 else WORD - unlike)


@helper
def is_mirrored(odd: int, other_odd: int) -> bool:
    return count_bits(odd ^ other_odd) > WORD // 2
