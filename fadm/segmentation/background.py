"""A photo's plain background: the smooth colour that most of the frame has."""

import math
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from fadm.imaging.quantiles import weighted_median
from fadm.segmentation.colours import (
    SAME_TINT,
    is_brown,
    is_green,
    tones,
)
from fadm.segmentation.pieces import SQUARE
from fadm.support.kernels import kernel

SMOOTH = 0.03
"""On paper, cloth and plastic, the tint of a thumbnail changes by less than this in a pixel."""
GREEN_VOTE, BROWN_VOTE = 0.05, 0.4
"""What a pixel's vote for the background is worth, if a leaf could have its colour."""
_TINT_BINS, _TINT_STEP = 128, SAME_TINT / 2
_MOST_VOTERS = 1000
_f = np.float32


class Background(NamedTuple):
    """Its tone, and the fraction of the frame that is smooth and has that tint."""

    light: float
    red: float
    yellow: float
    extent: float


def find_background(
    thumbnail: np.ndarray,
    smooth: float = SMOOTH,
    green_vote: float = GREEN_VOTE,
    among: np.ndarray | None = None,
) -> Background:
    """Each smooth pixel votes for its tint, the more so the further it is from the middle.

    With the mask `among`, only its pixels vote.
    """
    tone = tones(thumbnail)
    # The weave of a cloth changes the lightness, but not the tint.
    ranges = cv2.morphologyEx(tone, cv2.MORPH_GRADIENT, SQUARE).ravel()
    votes, is_smooth = np.empty(len(ranges) // 3, _f), np.empty(len(ranges) // 3, bool)
    tally, tone = np.zeros((_TINT_BINS, _TINT_BINS)), tone.ravel()
    off_middle = _off_middle(*thumbnail.shape[:2])
    if among is not None:
        off_middle = off_middle * among.ravel()
    _vote(tone, ranges, off_middle, _f(smooth), _f(green_vote), votes, is_smooth, tally)
    tally = cv2.GaussianBlur(tally.astype(_f), (0, 0), SAME_TINT / _TINT_STEP)
    peak = divmod(int(tally.argmax()), _TINT_BINS)
    commonest = ((at - _TINT_BINS // 2) * _TINT_STEP for at in peak)

    alike = np.empty(len(votes), np.uint32)
    count, extent = _list_alike(tone, *commonest, is_smooth, np.empty(len(votes)), alike)
    voters = alike[: count : count // _MOST_VOTERS + 1]
    usual = weighted_median(tone.reshape(-1, 3).take(voters, 0), votes[voters] + 1e-9)
    light, red, yellow = usual.tolist()
    return Background(light, red, yellow, extent)


@cache
def _off_middle(height: int, width: int) -> np.ndarray:
    rows, columns = (np.linspace(-1, 1, side, dtype=_f) ** 2 for side in (height, width))
    return np.maximum(rows[:, None], columns).ravel()


@kernel
def _vote(
    tone: np.ndarray,
    ranges: np.ndarray,
    off_middle: np.ndarray,
    smooth: float,
    green_vote: np.float32,
    votes: np.ndarray,
    is_smooth: np.ndarray,
    tally: np.ndarray,
) -> None:
    for i in range(len(votes)):
        mottling = math.sqrt(ranges[3 * i + 1] ** 2 + ranges[3 * i + 2] ** 2)
        red, yellow = tone[3 * i + 1], tone[3 * i + 2]
        worth = _f(BROWN_VOTE if is_brown(red, yellow) else 1)
        worth = green_vote if is_green(red, yellow) else worth
        votes[i] = off_middle[i] / (_f(1) + (mottling / smooth) ** 2) * worth
        is_smooth[i] = mottling < smooth
    for i in range(len(votes)):
        row = np.int32(np.rint(tone[3 * i + 1] / _f(_TINT_STEP))) + _TINT_BINS // 2
        column = np.int32(np.rint(tone[3 * i + 2] / _f(_TINT_STEP))) + _TINT_BINS // 2
        tally[np.uint32(row), np.uint32(column)] += votes[i]


@kernel
def _list_alike(
    tone: np.ndarray,
    red: float,
    yellow: float,
    is_smooth: np.ndarray,
    distances: np.ndarray,
    alike: np.ndarray,
) -> tuple[int, float]:
    """The pixels of about this tint. Returns their number, and a `Background`'s extent."""
    nearest, count, n_smooth = np.inf, 0, 0
    for i in range(len(alike)):
        distances[i] = (tone[3 * i + 1] - red) ** 2 + (tone[3 * i + 2] - yellow) ** 2
        if distances[i] < nearest:
            nearest = distances[i]
    for i in range(len(alike)):
        alike[np.uint64(count)] = i
        is_alike = distances[i] <= max((2 * SAME_TINT) ** 2, nearest)
        count, n_smooth = count + is_alike, n_smooth + (is_alike & is_smooth[i])
    return count, n_smooth / len(alike)
