"""How visible, and how sharp, the edge of a mask is in its photo."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from fadm.support.kernels import flat, kernel

POINTS, REACH = 400, 6
"""An edge is read at about so many points, and this many pixels to either side."""


class Edge(NamedTuple):
    """Points just inside an outline, as (x, y), so many pixels apart, and the edge at each."""

    inside: np.ndarray
    spacing: int
    contrast: np.ndarray
    sharpness: np.ndarray


def read_edge(rgb: np.ndarray, mask: np.ndarray, zoom: float) -> Edge:
    """The colours are read across the longest outline, wherever that is clear of the frame."""
    outlines = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    outline = max(outlines, key=len)[:, 0]
    spacing = len(outline) // POINTS + 1
    inside, measures = np.empty((POINTS, 2), np.intp), np.empty((2, POINTS), np.float32)
    profile = np.empty((2 * REACH + 1, 3), np.float32)
    count = _read_profiles(
        flat(rgb).reshape(rgb.shape), outline, spacing, float(zoom), profile, inside, measures
    )
    return Edge(inside[:count], spacing, *measures[:, :count])


@kernel
def _read_profiles(
    rgb: np.ndarray,
    outline: np.ndarray,
    spacing: int,
    zoom: float,
    profile: np.ndarray,
    inside: np.ndarray,
    measures: np.ndarray,
) -> int:
    """Fill in the points of an `Edge`, and their contrast and sharpness. Returns their number."""
    count, span = 0, round(4 * zoom)
    for at in range(0, len(outline), spacing):
        ahead, behind = outline[(at + span) % len(outline)], outline[(at - span) % len(outline)]
        length = math.hypot(float(ahead[0] - behind[0]), float(ahead[1] - behind[1])) + 1e-6
        outward = (behind[1] - ahead[1]) / length, (ahead[0] - behind[0]) / length
        for step in range(len(profile)):
            x = round(outline[at, 0] + zoom * (step - REACH) * outward[0])
            y = round(outline[at, 1] + zoom * (step - REACH) * outward[1])
            if not (0 <= x < rgb.shape[1] and 0 <= y < rgb.shape[0]):
                break
            if step == REACH // 2:
                inside[count, 0], inside[count, 1] = x, y
            for k in range(3):
                profile[step, k] = rgb[y, x, k]
        else:
            overall, steepest = _changes(profile)
            measures[0, count] = max(overall, steepest)
            measures[1, count] = min(steepest / (overall + np.float32(1)), np.float32(1))
            count += 1
    return count


@kernel
def _changes(profile: np.ndarray) -> tuple[float, float]:
    """The distance in RGB between a profile's ends, and the most over two steps of its middle."""
    overall = steepest = np.float32(0)
    for k in range(3):
        outer = (profile[-3, k] + profile[-2, k] + profile[-1, k]) / np.float32(3)
        inner = (profile[0, k] + profile[1, k] + profile[2, k] + profile[3, k]) / np.float32(4)
        overall += (outer - inner) ** 2
    for step in range(3, len(profile) - 5):
        change = np.float32(0)
        for k in range(3):
            change += (profile[step + 2, k] - profile[step, k]) ** 2
        steepest = max(steepest, change)
    return math.sqrt(overall), math.sqrt(steepest)
