"""Measures of how much of two aligned images agrees."""

from typing import Any

import numpy as np

from fadm.grouping.alignment import FIXED, apply, points
from fadm.grouping.signature import THUMBNAIL
from fadm.support.kernels import fast_kernel

MIDDLE = 0.85
"""An image's middle is this share of the ellipse that fits in it, clear of any filled corner."""
BLANK = 2.0
"""A standard deviation, in grey levels, that leaves nothing to recognise."""
FAINT = 8.0
"""A smaller deviation counts as this one, so that rounding is not taken for a difference."""


@fast_kernel
def share_matched(first: Any, second: Any, affine: np.ndarray, agreeing: np.ndarray) -> float:
    """The share of the keypoints in both images' middles that agree with the map."""
    ours = _count_in_middles(points(first), first, second, affine)
    theirs = _count_in_middles(points(second), second, first, _inverse(affine))
    return _count_in_middles(agreeing, first, second, affine) / (min(ours, theirs) + 4)


def spread(signature: Any, agreeing: np.ndarray) -> float:
    """How far the agreeing keypoints reach, against all of them: about 1 for a whole picture."""
    return _area(agreeing) / (_area(points(signature)) + 1)


def stay_in_place(agreeing: np.ndarray, partners: np.ndarray) -> bool:
    """Whether most of the agreeing keypoints have not moved within the frame."""
    return 2 * (np.abs(agreeing - partners) < FIXED).sum() > len(agreeing)


@fast_kernel
def compare_overlaid(first: Any, second: Any, affine: np.ndarray) -> tuple[float, float]:
    """Lay one thumbnail on the other, and compare them in both middles.

    Returns the correlation of their slopes, and their largest difference in standard deviations.
    """
    ours = first.thumbnail.astype(np.float32)
    theirs = np.zeros_like(ours)
    inside = np.zeros(ours.shape, np.bool_)
    for y in range(THUMBNAIL):
        for x in range(THUMBNAIL):
            point = complex((x + 0.5) * first.width, (y + 0.5) * first.height) / THUMBNAIL
            there = apply(affine, point - (0.5 + 0.5j))
            if _in_middle(point, first) and _in_middle(there, second):
                u = (there.real + 0.5) * THUMBNAIL / second.width - 0.5
                v = (there.imag + 0.5) * THUMBNAIL / second.height - 0.5
                inside[y, x], theirs[y, x] = True, _interpolate(second.thumbnail, u, v)
    correlation = _slope_correlation(ours, theirs, inside)
    ours, theirs = _standardised(ours, inside)[0], _standardised(theirs, inside)[0]
    worst = 0.0
    for y in range(THUMBNAIL - 1):
        for x in range(THUMBNAIL - 1):
            # The mean of four pixels forgives what resampling does to a sharp edge.
            total = 0.0
            for down, right in ((0, 0), (0, 1), (1, 0), (1, 1)):
                total += ours[y + down, x + right] - theirs[y + down, x + right]
            worst = max(worst, abs(total) / 4)
    return correlation, worst


@fast_kernel
def _slope_correlation(ours: np.ndarray, theirs: np.ndarray, inside: np.ndarray) -> float:
    both = our_energy = their_energy = 0.0
    for y in range(THUMBNAIL - 2):
        for x in range(THUMBNAIL - 2):
            for down, right in ((0, 2), (2, 0)):
                if inside[y, x] and inside[y + down, x + right]:
                    our_slope = ours[y + down, x + right] - ours[y, x]
                    their_slope = theirs[y + down, x + right] - theirs[y, x]
                    both += our_slope * their_slope
                    our_energy += our_slope**2
                    their_energy += their_slope**2
    return both / np.sqrt(our_energy * their_energy + 1e4)


@fast_kernel
def worst_mismatch(ours: np.ndarray, theirs: np.ndarray) -> float:
    """The largest difference between two thumbnails, in standard deviations of their pixels.

    Exposure is evened out, and the best of the eight flips and quarter turns counts. The result
    is at most 1, and 1 for a blank image.
    """
    everywhere = np.ones(ours.shape, np.bool_)
    ours, our_deviation = _standardised(ours.astype(np.float32), everywhere)
    theirs, their_deviation = _standardised(theirs.astype(np.float32), everywhere)
    best = 1.0
    if min(our_deviation, their_deviation) < BLANK:
        return best
    for turned in (theirs, theirs.T.copy()):
        for down, right in ((1, 1), (1, -1), (-1, 1), (-1, -1)):
            flipped, worst = turned[::down, ::right], 0.0
            for y in range(THUMBNAIL):
                for x in range(THUMBNAIL):
                    worst = max(worst, abs(ours[y, x] - flipped[y, x]))
                if worst >= best:
                    break
            best = min(best, worst)
    return best


@fast_kernel
def _standardised(image: np.ndarray, inside: np.ndarray) -> tuple[np.ndarray, float]:
    """The image at mean 0 and deviation 1 inside a mask and 0 outside, and its old deviation."""
    count, total, squares = 1e-9, 0.0, 0.0
    for y in range(THUMBNAIL):
        for x in range(THUMBNAIL):
            value = image[y, x] * inside[y, x]
            count, total, squares = count + inside[y, x], total + value, squares + value * value
    mean = total / count
    deviation = np.sqrt(max(squares / count - mean * mean, 0.0))
    out, gain = np.empty_like(image), 1 / max(deviation, FAINT)
    for y in range(THUMBNAIL):
        for x in range(THUMBNAIL):
            out[y, x] = (image[y, x] - mean) * gain * inside[y, x]
    return out, deviation


@fast_kernel
def _interpolate(image: np.ndarray, x: float, y: float) -> float:
    left, top = int(x), int(y)
    x, y = x - left, y - top
    upper = (1 - x) * image[top, left] + x * image[top, left + 1]
    return (1 - y) * upper + y * ((1 - x) * image[top + 1, left] + x * image[top + 1, left + 1])


@fast_kernel
def _in_middle(point: complex, signature: Any) -> bool:
    x, y = 2 * point.real / signature.width - 1, 2 * point.imag / signature.height - 1
    return x * x + y * y < MIDDLE**2


@fast_kernel
def _count_in_middles(some: np.ndarray, here: Any, there: Any, affine: np.ndarray) -> int:
    count = 0
    for point in some:
        count += _in_middle(point, here) and _in_middle(apply(affine, point), there)
    return count


@fast_kernel
def _inverse(affine: np.ndarray) -> np.ndarray:
    a, b, c = affine
    gain = 1 / (abs(a) ** 2 - abs(b) ** 2)
    return np.array([a.conjugate(), -b, b * c.conjugate() - a.conjugate() * c]) * gain


def _area(some: np.ndarray) -> float:
    """Of the ellipse of the points' covariance, up to a constant."""
    centred = some - some.mean()
    size, skew = np.vdot(centred, centred).real, abs(centred @ centred)
    return np.sqrt(max(size**2 - skew**2, 0.0)) / len(some)
