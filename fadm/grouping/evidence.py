"""Measures of how much of two aligned images agrees."""

import math
from typing import Any, NamedTuple

import numpy as np

from fadm.grouping.alignment import FIXED, Map, apply, point, square
from fadm.grouping.signature import KEYPOINTS, THUMBNAIL
from fadm.support.kernels import fast_kernel, helper, larger

MIDDLE = 0.85
"""An image's middle is this share of the ellipse that fits in it, clear of any filled corner."""
BLANK = 2.0
"""A standard deviation, in grey levels, that leaves nothing to recognise."""
FAINT = 8.0
"""A smaller deviation counts as this one, so that rounding is not taken for a difference."""
_FLAT_TOLERANCE, _SHARP_EDGE = 0.42, 1.2
"""A flat place tolerates this share of what an edge does, and an edge is this many deviations."""


class Agreement(NamedTuple):
    """Of the keypoints that agree with a map."""

    share: float
    """Of all those in both images' middles."""
    in_place: bool
    """Whether most have not moved within the frame."""
    spreads: tuple[float, float]
    """How far they reach in each image, against all its keypoints: about 1 for a whole picture."""


def agreement(
    first: Any, second: Any, affine: Map, ours: np.ndarray, theirs: np.ndarray
) -> Agreement:
    """For what `align` returns."""
    a, b, c = affine
    gain = 1 / (square(a) - square(b) or 1e-12)
    back = a.conjugate() * gain, -b * gain, (b * c.conjugate() - a.conjugate() * c) * gain
    spare = np.empty(KEYPOINTS, complex)
    count, rivals, still, spread = _reach(first, second, affine, ours, theirs, spare)
    _, other_rivals, _, other_spread = _reach(second, first, back, theirs, ours, spare)
    share = count / (min(rivals, other_rivals) + 4)
    return Agreement(share, 2 * still > len(ours), (spread, other_spread))


@fast_kernel
def _reach(
    here: Any, there: Any, affine: Map, some: np.ndarray, partners: np.ndarray, spare: np.ndarray
) -> tuple[int, int, int, float]:
    """How many of `some`, and of all, lie in both middles; how many stay; and the spread."""
    still = 0
    for k in range(some.shape[0]):
        still += square(some[k] - partners[k]) < FIXED * FIXED
    for k in range(here.count):
        spare[k] = point(here, k)
    count, area = _count_and_area(some, some.shape[0], here, there, affine)
    rivals, whole = _count_and_area(spare, np.int64(here.count), here, there, affine)
    return count, rivals, still, area / (whole + 1)


@helper
def _count_and_area(
    places: np.ndarray, size: int, here: Any, there: Any, affine: Map
) -> tuple[int, float]:
    """The points in both middles, and the area of the ellipse of all, up to a constant."""
    count, total, squares, skew = 0, 0j, 0.0, 0j
    for k in range(size):
        z = places[k]
        count += _in_middle(z, here) and _in_middle(apply(affine, z), there)
        total, squares, skew = total + z, squares + square(z), skew + z * z
    squares, skew = squares - square(total) / size, skew - total * total * (1 / size)
    return count, math.sqrt(larger(squares * squares - square(skew), 0.0)) / size


def compare_overlaid(first: Any, second: Any, affine: Map) -> tuple[float, float]:
    """Lay one thumbnail on the other, and compare them in both middles.

    Returns the correlation of their slopes, and their largest difference in standard deviations.
    """
    layers = np.zeros((3, THUMBNAIL, THUMBNAIL), np.float32)
    layers[0] = first["thumbnail"]
    return _compare_overlaid(first, second, affine, layers)


@fast_kernel
def _compare_overlaid(
    first: Any, second: Any, affine: Map, layers: np.ndarray
) -> tuple[float, float]:
    ours, theirs, inside, image = layers[0], layers[1], layers[2], second.thumbnail
    for y in range(THUMBNAIL):
        for x in range(THUMBNAIL):
            here = complex(
                (x + 0.5) * first.width / THUMBNAIL, (y + 0.5) * first.height / THUMBNAIL
            )
            there = apply(affine, here - (0.5 + 0.5j))
            if _in_middle(here, first) and _in_middle(there, second):
                u = (there.real + 0.5) * THUMBNAIL / second.width - 0.5
                v = (there.imag + 0.5) * THUMBNAIL / second.height - 0.5
                left, top = np.int64(u), np.int64(v)
                u, v = u - left, v - top
                upper = (1 - u) * image[top, left] + u * image[top, left + 1]
                lower = (1 - u) * image[top + 1, left] + u * image[top + 1, left + 1]
                inside[y, x], theirs[y, x] = 1, (1 - v) * upper + v * lower
    both = our_energy = their_energy = worst = 0.0
    for down, right in ((0, 2), (2, 0)):
        for y in range(THUMBNAIL - 2):
            for x in range(THUMBNAIL - 2):
                counts = inside[y, x] * inside[y + down, x + right]
                our_slope = counts * (ours[y + down, x + right] - ours[y, x])
                their_slope = counts * (theirs[y + down, x + right] - theirs[y, x])
                both += our_slope * their_slope
                our_energy += our_slope * our_slope
                their_energy += their_slope * their_slope
    _standardise(layers)
    for y in range(THUMBNAIL - 1):
        for x in range(THUMBNAIL - 1):
            # The mean of four pixels forgives what resampling does to a sharp edge.
            total = 0.0
            for down, right in ((0, 0), (0, 1), (1, 0), (1, 1)):
                total += ours[y + down, x + right] - theirs[y + down, x + right]
            worst = larger(worst, abs(total) / 4)
    return both / math.sqrt(our_energy * their_energy + 1e4), worst


def worst_mismatch(ours: np.ndarray, theirs: np.ndarray) -> float:
    """The largest difference between two thumbnails, in standard deviations of their pixels.

    Exposure is evened out, and the best of the eight flips and quarter turns counts. A difference
    weighs more where the picture is flat: resizing moves edges, but adds no spot to a leaf. The
    result is at most 1, and 1 for a blank image.
    """
    layers = np.empty((4, THUMBNAIL, THUMBNAIL), np.float32)
    layers[0], layers[1], layers[2] = ours, theirs, 1
    return _worst_mismatch(layers)


@fast_kernel
def _worst_mismatch(layers: np.ndarray) -> float:
    best = 1.0
    if _standardise(layers) < BLANK:
        return best
    weighed = 0
    for turn in range(8):
        worst = 0.0
        for y in range(THUMBNAIL):
            if y == weighed:  # Most pairs differ within a few rows, and need no more.
                _weigh_flat_places(layers[0], y, layers[3])
                weighed += 1
            for x in range(THUMBNAIL):
                row, column = (
                    THUMBNAIL - 1 - y if turn & 1 else y,
                    THUMBNAIL - 1 - x if turn & 2 else x,
                )
                theirs = layers[1, column, row] if turn & 4 else layers[1, row, column]
                worst = larger(worst, np.float64(abs(layers[0, y, x] - theirs) * layers[3, y, x]))
            if worst >= best:
                break
        best = worst if worst < best else best
    return best


@helper
def _weigh_flat_places(image: np.ndarray, y: int, weights: np.ndarray) -> None:
    """One row of a standardised image, by the range of each pixel's 3 × 3 neighbourhood."""
    last = THUMBNAIL - 1
    for x in range(THUMBNAIL):
        high = low = image[y, x]
        for row in range(max(y - 1, 0), min(y + 1, last) + 1):
            for column in range(max(x - 1, 0), min(x + 1, last) + 1):
                high, low = max(high, image[row, column]), min(low, image[row, column])
        weights[y, x] = 1 / min(_FLAT_TOLERANCE + (high - low) / _SHARP_EDGE, 1)


@helper
def _standardise(layers: np.ndarray) -> float:
    """Bring two images to mean 0 and deviation 1 inside a third, a mask, and to 0 outside it.

    Returns the smaller of their old deviations.
    """
    least = 256.0
    for image in range(2):
        count, total, squares = 1e-9, 0.0, 0.0
        for y in range(THUMBNAIL):
            for x in range(THUMBNAIL):
                value = layers[image, y, x] * layers[2, y, x]
                count, total, squares = (
                    count + layers[2, y, x],
                    total + value,
                    squares + value * value,
                )
        mean = total / count
        deviation = math.sqrt(larger(squares / count - mean * mean, 0.0))
        gain, least = 1 / larger(deviation, FAINT), deviation if deviation < least else least
        for y in range(THUMBNAIL):
            for x in range(THUMBNAIL):
                layers[image, y, x] = (layers[image, y, x] - mean) * gain * layers[2, y, x]
    return least


@helper
def _in_middle(place: complex, signature: Any) -> bool:
    x, y = 2 * place.real / signature.width - 1, 2 * place.imag / signature.height - 1
    return x * x + y * y < MIDDLE * MIDDLE
