"""sRGB to CIELAB, in bytes: L* × 2.55, a* + 128 and b* + 128.

The paper's features are defined by OpenCV's conversion. The arithmetic here is in whole numbers,
at the precision that gives the same result for each of the 2²⁴ colours, in about half of the time.
"""

from functools import cache

import numpy as np

from fadm.datasets.colour import SRGB_LIGHT
from fadm.support.errors import InputError
from fadm.support.kernels import flat, helper, kernel

_TO_XYZ = np.array(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
)
_WHITE = _TO_XYZ.sum(axis=1)
_KNEE, _SLOPE, _BLACK = 6 / 29, 841 / 108, 16 / 116
"""Below the knee, CIELAB's cube root gives way to a line of this slope, from this value at 0."""
_MIX_BITS, _ROOT_BITS = 12, 15
"""Binary places: of the matrix, and of a cube root."""
_FULL_LIGHT = 255 * 8
"""White's X, Y and Z."""
_BLOCK = 1024
"""Pixels that stay in the nearest cache between a loop of look-ups and one that is vectorised."""
Tables = tuple[np.ndarray, ...]
"""They reach a kernel as arguments. Constants would be read by slow gather instructions."""


def to_lab(rgb: np.ndarray) -> np.ndarray:
    """Of bytes whose last axis is the three channels.

    >>> to_lab(np.uint8([[255, 255, 255], [255, 0, 0]])).tolist()  # Red is 53, 80, 67.
    [[255, 128, 128], [136, 208, 195]]
    """
    lab = np.empty(rgb.shape, np.uint8)
    _to_lab(_checked(rgb), _tables(), np.empty((3, _BLOCK), np.int32), lab.ravel())
    return lab


def to_a_star(rgb: np.ndarray) -> np.ndarray:
    """The second channel of `to_lab`."""
    a_star = np.empty(rgb.shape[:-1], np.uint8)
    _to_a_star(_checked(rgb), _tables(), a_star.ravel())
    return a_star


def stretched_lab(rgb: np.ndarray, a_span: tuple[int, int], b_span: tuple[int, int]) -> np.ndarray:
    """Three planes: L* as in `to_lab`, and a* and b* with these spans stretched to 1–255.

    They are rounded only once stretched, so they keep differences that `to_lab` rounds away.
    """
    (low, high), planes = np.transpose([a_span, b_span]), np.empty((3, *rgb.shape[:-1]), np.uint8)
    per_unit = 254 / (high - low)
    lines = np.array([per_unit * (500, 200) / 2**_ROOT_BITS, 1.5 - low * per_unit], np.float32)
    spare = np.empty((3, _BLOCK), np.int32)
    _to_stretched_lab(_checked(rgb), _tables(), lines, spare, planes.reshape(3, -1))
    return planes


@kernel
def to_lab_units(lab: np.ndarray) -> None:
    """From the scale of `to_lab`'s bytes, in place, in one long row of floats."""
    for i in range(len(lab) // 3):
        lab[3 * i] *= np.float32(100 / 255)
        lab[3 * i + 1] -= np.float32(128)
        lab[3 * i + 2] -= np.float32(128)


def _checked(image: np.ndarray) -> np.ndarray:
    if image.dtype != np.uint8 or image.shape[-1] != 3:  # The kernels check no bounds.
        raise InputError(
            f"Colours must be uint8, in three channels, not {image.dtype} of shape {image.shape}."
        )
    return flat(image)


def _whole(values: np.ndarray, bits: int = 0) -> np.ndarray:
    return np.rint(values * 2**bits).astype(np.int64)


@cache
def _tables() -> Tables:
    """What each channel's levels add to X and Y, which share a word, and to Z. Then cube roots."""
    mix = _whole(_TO_XYZ / _WHITE[:, None], _MIX_BITS)
    x, y, z = terms = np.multiply.outer(mix, _whole(_FULL_LIGHT * SRGB_LIGHT))
    terms[:, 0] += 2 ** (_MIX_BITS - 1)  # So that a shift of their sum rounds it.
    light = np.arange(_FULL_LIGHT + 2) / _FULL_LIGHT
    roots = np.where(light > _KNEE**3, np.cbrt(light), light * _SLOPE + _BLACK)
    roots = _whole(roots.astype(np.float32), _ROOT_BITS).astype(np.int32)
    return (x << 32 | y).astype(np.uint64), z.astype(np.uint64), roots


@helper
def _cube_roots(rgb: np.ndarray, at: int, tables: Tables) -> tuple[int, int, int]:
    """Of one pixel's X, Y and Z."""
    x_and_y, z_alone, roots = tables
    red, green, blue = rgb[3 * at], rgb[3 * at + 1], rgb[3 * at + 2]
    both = x_and_y[0, red] + x_and_y[1, green] + x_and_y[2, blue]
    z = z_alone[0, red] + z_alone[1, green] + z_alone[2, blue]
    x, y, places = both >> np.uint64(32), np.uint32(both), np.uint32(_MIX_BITS)
    return roots[x >> places], roots[y >> places], roots[z >> places]


@helper
def _rounded(value: int, bits: int) -> np.int32:
    return np.int32(np.int32(value + (1 << bits - 1)) >> bits)


@helper
def _opponent(gain: int, first: int, second: int) -> np.int32:
    """a* or b*."""
    return _rounded(gain * (first - second) + (128 << _ROOT_BITS), _ROOT_BITS)


@kernel
def _to_lab(rgb: np.ndarray, tables: Tables, roots: np.ndarray, lab: np.ndarray) -> None:
    gain, black = round(2.55 * 116), round(2.55 * 16 * 2**_ROOT_BITS)
    for start in range(0, len(rgb), 3 * _BLOCK):
        some, out = rgb[start : start + 3 * _BLOCK], lab[start:]
        for i in range(len(some) // 3):
            roots[0, i], roots[1, i], roots[2, i] = _cube_roots(some, i, tables)
        for i in range(len(some) // 3):
            x, y, z = roots[0, i], roots[1, i], roots[2, i]
            out[3 * i] = _rounded(gain * y - black, _ROOT_BITS)
            out[3 * i + 1], out[3 * i + 2] = _opponent(500, x, y), _opponent(200, y, z)


@kernel
def _to_stretched_lab(
    rgb: np.ndarray, tables: Tables, lines: np.ndarray, roots: np.ndarray, planes: np.ndarray
) -> None:
    """`lines` has the gains of a* and b*, and then their offsets, with a half for rounding."""
    gain, black = round(2.55 * 116), round(2.55 * 16 * 2**_ROOT_BITS)
    for start in range(0, planes.shape[1], _BLOCK):
        some, lightness = rgb[3 * start : 3 * (start + _BLOCK)], planes[0, start:]
        for i in range(len(some) // 3):
            roots[0, i], roots[1, i], roots[2, i] = _cube_roots(some, i, tables)
        for i in range(len(some) // 3):
            lightness[i] = _rounded(gain * roots[1, i] - black, _ROOT_BITS)
        for k in range(2):
            out, slope, offset = planes[k + 1, start:], lines[0, k], lines[1, k]
            for i in range(len(some) // 3):
                level = np.int32(
                    np.float32(np.int32(roots[k, i] - roots[k + 1, i])) * slope + offset
                )
                out[i] = min(max(level, np.int32(1)), np.int32(255))


@kernel
def _to_a_star(rgb: np.ndarray, tables: Tables, a_star: np.ndarray) -> None:
    for i in range(len(a_star)):
        x, y, _ = _cube_roots(rgb, i, tables)
        a_star[i] = _opponent(500, x, y)
