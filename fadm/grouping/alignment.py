"""The affine map on which most of two images' matching keypoints agree."""

from typing import Any

import numpy as np

from fadm.grouping.descriptors import distance, is_mirrored
from fadm.grouping.signature import SIZE_STEPS, SUBPIXELS
from fadm.support.kernels import fast_kernel, kernel

FARTHEST_MATCH = 36
"""In bits of 128."""
TOLERANCE = 3.0
"""In pixels at the working size."""
FIXED = 0.75
"""A keypoint that moves by fewer pixels has stayed in place."""
_GUESSES = 48
_FEWEST = 4


@fast_kernel
def align(first: Any, second: Any, skip_fixed: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The map from one signature to another, and the points of each that agree with it.

    Points are complex, x + iy. The map (a, b, c) takes z to a z + b conj(z) + c. `skip_fixed`
    leaves out keypoints at the same place in both frames, such as a watermark's.
    """
    ours, theirs = _match(first, second, skip_fixed)
    source, target = points(first)[ours], points(second)[theirs]
    mirrored = np.empty(len(ours), np.bool_)
    turn, growth = np.empty(len(ours), np.int32), np.empty(len(ours), np.int32)
    for k, (i, j) in enumerate(zip(ours, theirs)):  # noqa: B905 (Numba has no `strict`)
        mirrored[k] = is_mirrored(first.odd[i], second.odd[j])
        turn[k] = np.int32(second.direction[j]) + (1 if mirrored[k] else -1) * first.direction[i]
        growth[k] = np.int32(second.size[j]) - np.int32(first.size[i])

    # A keypoint has a size and a direction, so one match is a whole guess at the map.
    best, agree = np.zeros(3, np.complex128), np.zeros(len(ours), np.bool_)
    alike, near = np.empty_like(agree), np.empty_like(agree)
    tried, most = agree.copy(), _FEWEST - 1
    for guess in range(min(len(ours), _GUESSES)):
        if tried[guess]:
            continue
        for k in range(len(ours)):
            alike[k] = (
                (mirrored[k] == mirrored[guess])
                & (abs((turn[k] - turn[guess] + 128) % 256 - 128) <= 22)
                & (abs(growth[k] - growth[guess]) <= SIZE_STEPS // 2)
            )
        if alike.sum() <= most:
            continue
        factor = 2 ** (growth[guess] / SIZE_STEPS) * np.exp(1j * np.pi * turn[guess] / 128)
        for k in range(len(ours)):
            step = source[k] - source[guess]
            step = factor * (step.conjugate() if mirrored[guess] else step)
            miss = target[k] - target[guess] - step
            near[k] = alike[k] & (_square(miss) < 16 + 0.06 * _square(step))
        if near.sum() <= most:
            continue
        affine = best
        for slack in (4.0, 2.0, 1.0, 1.0):
            affine = _fit(source, target, near, mirrored[guess])
            for k in range(len(ours)):
                miss = target[k] - apply(affine, source[k])
                near[k] = alike[k] & (_square(miss) < (slack * TOLERANCE) ** 2)
        tried |= near
        if near.sum() > most:
            best, agree, most = affine, near.copy(), near.sum()
    return best, source[agree], target[agree]


@kernel
def points(signature: Any) -> np.ndarray:
    out = np.empty(signature.count, np.complex128)
    for k in range(len(out)):
        out[k] = complex(signature.x[k] / SUBPIXELS, signature.y[k] / SUBPIXELS)
    return out


@kernel
def is_fixed(first: Any, i: int, second: Any, j: int) -> bool:
    """Whether two keypoints lie at the same place in their frames."""
    right, down = np.int32(first.x[i]) - second.x[j], np.int32(first.y[i]) - second.y[j]
    return right**2 + down**2 < (FIXED * SUBPIXELS) ** 2


@fast_kernel
def apply(affine: np.ndarray, point: complex) -> complex:
    return affine[0] * point + affine[1] * point.conjugate() + affine[2]


@kernel
def _match(first: Any, second: Any, skip_fixed: bool) -> tuple[np.ndarray, np.ndarray]:
    """The positions of keypoints that look alike, each used once, the most alike first."""
    even, odd = second.even, second.odd
    claims = np.full(second.count, (FARTHEST_MATCH + 1) << 32)
    for i in range(first.count):
        our_even, our_odd, nearest = first.even[i], first.odd[i], 1 << 62
        for j in range(second.count):
            nearest = min(nearest, distance(our_even, our_odd, even[j], odd[j]) << 32 | j)
        j = nearest & 0xFFFF
        if nearest >> 32 <= FARTHEST_MATCH and not (skip_fixed and is_fixed(first, i, second, j)):
            claims[j] = min(claims[j], nearest | i << 16)
    # A counting sort, as Numba's own sort takes seconds to compile.
    starts = np.zeros(FARTHEST_MATCH + 3, np.int64)
    for claim in claims:
        starts[(claim >> 32) + 1] += 1
    starts = np.cumsum(starts)
    ours, theirs = np.empty_like(claims), np.empty_like(claims)
    for j, claim in enumerate(claims):
        place = starts[claim >> 32]
        ours[place], theirs[place] = claim >> 16 & 0xFFFF, j
        starts[claim >> 32] += 1
    return ours[: starts[FARTHEST_MATCH]], theirs[: starts[FARTHEST_MATCH]]


@fast_kernel
def _fit(source: np.ndarray, target: np.ndarray, used: np.ndarray, mirrored: bool) -> np.ndarray:
    """Least squares, drawn toward a map without shear, which points on a line cannot fix."""
    count, source_mean, target_mean = max(used.sum(), 1), 0j, 0j
    for k in range(len(used)):
        if used[k]:
            source_mean += source[k] / count
            target_mean += target[k] / count
    spread, skew, straight, crossed = 1e-6, 0j, 0j, 0j
    for k in range(len(used)):
        if used[k]:
            z, w = source[k] - source_mean, target[k] - target_mean
            spread += _square(z)
            skew += z * z
            straight += w * z.conjugate()
            crossed += w * z
    spread_a, spread_b = (spread + 200, spread) if mirrored else (spread, spread + 200)
    determinant = spread_a * spread_b - _square(skew)
    a = (straight * spread_b - crossed * skew.conjugate()) / determinant
    b = (crossed * spread_a - straight * skew) / determinant
    return np.array([a, b, target_mean - a * source_mean - b * source_mean.conjugate()])


@fast_kernel
def _square(z: complex) -> float:
    return z.real * z.real + z.imag * z.imag
