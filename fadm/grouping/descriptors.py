"""128 bits that describe a blob's surroundings at any rotation, size and exposure.

One word holds signs of projections that a mirror leaves alone, the other signs of projections
that a mirror negates. So two bit counts compare two blobs both as they are and mirrored.
"""

from functools import cache

import numpy as np

from fadm.grouping.keypoints import blur_at, main_direction, sample_patch
from fadm.support.kernels import count_bits, fast_kernel, kernel

WORD = 64
SIDE = 13
SPACING = 1.2
"""Between a patch's samples, in units of the blob's size."""
_DIRECTION_SIDE = 10


def describe(stack: np.ndarray, blobs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The direction, and the even and odd word, of each blob of one octave."""
    directions, patches = _upright_patches(
        stack, blobs, _window(_DIRECTION_SIDE - 1), _window(SIDE - 1)
    )
    signs = patches.reshape(-1, SIDE**2) @ _projections() > 0
    return directions, np.packbits(signs, axis=1).view("<u8")


@cache
def _window(side: int) -> np.ndarray:
    """A disc that fades toward its rim."""
    squares = np.linspace(-1, 1, side) ** 2
    return np.maximum(1 - np.add.outer(squares, squares) / 1.3, 0).astype(np.float32)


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
    return np.concatenate(words).T.astype(np.float32)


@fast_kernel
def _upright_patches(
    stack: np.ndarray, blobs: np.ndarray, direction_window: np.ndarray, window: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    directions = np.empty(len(blobs))
    patches = np.zeros((len(blobs), SIDE, SIDE), np.float32)
    small = np.empty((_DIRECTION_SIDE, _DIRECTION_SIDE), np.float32)
    patch = np.empty((SIDE, SIDE), np.float32)
    for k in range(len(blobs)):
        x, y, level = blobs[k, 0], blobs[k, 1], blobs[k, 2]
        image, size = stack[round(level) - 1], blur_at(level)
        sample_patch(image, x, y, complex(0.9 * size), small)
        directions[k] = main_direction(small, direction_window)
        sample_patch(image, x, y, SPACING * size * np.exp(1j * directions[k]), patch)
        _add_curvature(patch, window, patches[k])
    return directions, patches


@fast_kernel
def _add_curvature(patch: np.ndarray, window: np.ndarray, out: np.ndarray) -> None:
    """The divergence of the unit gradients, in which faint texture counts like a hard outline."""
    for y in range(SIDE - 1):
        for x in range(SIDE - 1):
            falling, rising = patch[y + 1, x + 1] - patch[y, x], patch[y, x + 1] - patch[y + 1, x]
            gain = window[y, x] / np.sqrt(falling * falling + rising * rising + np.float32(1))
            out[y, x] -= falling * gain
            out[y + 1, x + 1] += falling * gain
            out[y + 1, x] -= rising * gain
            out[y, x + 1] += rising * gain


@kernel
def distance(even: int, odd: int, other_even: int, other_odd: int) -> int:
    """The bits in which two descriptors differ, mirrored or not, whichever is fewer."""
    unlike = count_bits(odd ^ other_odd)
    return count_bits(even ^ other_even) + min(unlike, WORD - unlike)


@kernel
def is_mirrored(odd: int, other_odd: int) -> bool:
    return count_bits(odd ^ other_odd) > WORD // 2
