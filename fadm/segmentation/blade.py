"""Finding the one leaf that a field photo is of, among other foliage and soil.

The band across the photo that stands out most is a first guess. Its two edges are then traced
by dynamic programming, with colour models of what lies in it and away from it.
"""

import math
from functools import cache

import cv2
import numpy as np

from fadm.support.kernels import fast_kernel, helper, kernel, larger

SIDE = 128
"""The search works on a square of this many pixels a side."""
_CELLS = 32
_ANGLES = np.linspace(0, np.pi, 24, endpoint=False)
_STRIP = 64
_EDGE_WEIGHT = 5
_BALANCE = (np.linspace(0, 1, _CELLS**2 + 1) * np.linspace(1, 0, _CELLS**2 + 1)) ** 0.35
"""For a band of so many cells. It is highest for half of the photo."""
_PLANE = _STRIP + 4
"""The side of a table of runs by their two ends, with a margin of two."""
_NEAR, _FAR, _TOLL, _NEVER = np.array([1.2, 3.5, 3, -1e9], np.float32)
_WIDTHS = -np.subtract.outer(*[np.arange(_PLANE, dtype=np.float32)] * 2).ravel()
_BARRED = np.where(_WIDTHS > 0, 0, _NEVER)
_BLUNT = _BARRED - _WIDTHS


def roughness(lab: np.ndarray) -> np.ndarray:
    """Contrast in the smoothest direction, which veins and lone edges do not raise."""
    return np.sqrt(np.maximum(cv2.cornerMinEigenVal(np.log(lab[..., 0] + 16), 5), 0))


def fill_outline(outline: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The boolean mask of an outline from `find_blade`, at any size."""
    sixteenths = np.rint((outline * shape[::-1] - 0.5) * 16).astype(np.int32)
    return cv2.fillPoly(np.zeros(shape, np.uint8), [sixteenths], 1, shift=4).view(bool)


def find_blade(lab: np.ndarray, roughness: np.ndarray) -> tuple[np.ndarray, float]:
    """The leaf's outline as (x, y) shares of the frame, and how clear its edges are, 0 to 1.

    Parameters
    ----------
    lab : float32 array of shape (SIDE, SIDE, 3)
    roughness : float32 array of shape (SIDE, SIDE)
    """
    lightness, a, b = cv2.split(lab)
    colours = _level(lightness, 6, 2) * 64 + _level(a, 8, 1.5) * 8 + _level(b, 8, 2)
    return _trace(lab, colours, *_best_band(lab, roughness))


def _level(channel: np.ndarray, levels: int, least_spread: float) -> np.ndarray:
    scores = channel - channel.sum() / channel.size
    scores /= max(np.sqrt(np.square(scores).sum() / channel.size), least_spread)
    return (scores * (levels / 5) + levels / 2).clip(0, levels - 1).astype(np.int16)


def _best_band(lab: np.ndarray, roughness: np.ndarray) -> tuple[float, float, float]:
    """The angle, offset and width of the straight band that stands out most."""
    cells = cv2.merge([lab, np.log(roughness + 0.01) * 12])
    cells = cv2.resize(cells, (_CELLS, _CELLS), interpolation=cv2.INTER_AREA).reshape(-1, 4)
    mean, spread = cv2.meanStdDev(cells[:, None])
    cells = (cells.T - mean) / np.maximum(spread, 3)
    sums = np.zeros((len(_ANGLES), 2 * _CELLS + 1, 5))
    best, low, high = _search_bands(np.ascontiguousarray(cells), _cell_offsets(), sums)
    return _ANGLES[best], (low + high) / 2 * SIDE / _CELLS - SIDE, (high - low) * SIDE / _CELLS


@cache
def _cell_offsets() -> np.ndarray:
    """For each angle, the row that each cell falls in when the photo is turned by it."""
    y, x = np.indices((_CELLS, _CELLS)).reshape(2, -1) - (_CELLS - 1) / 2
    return (np.outer(np.cos(_ANGLES), y) - np.outer(np.sin(_ANGLES), x) + _CELLS).astype(np.uint8)


@fast_kernel
def _search_bands(cells: np.ndarray, offsets: np.ndarray, sums: np.ndarray) -> tuple[int, int, int]:
    """The best band's angle, first row, and last row + 1."""
    best, found = -1e9, (0, 0, 0)
    for angle in range(offsets.shape[0]):
        for cell in range(_CELLS * _CELLS):
            at = np.uint64(offsets[angle, cell] + 1)
            sums[angle, at, 4] += 1
            for k in range(4):
                sums[angle, at, k] += cells[k, cell]
        upto = sums[angle]
        for row in range(2 * _CELLS):
            for k in range(5):
                upto[row + 1, k] += upto[row, k]
        for low in range(_CELLS - 13, _CELLS + 9):
            for high in range(max(low + 2, _CELLS - 8), _CELLS + 14):
                count = upto[high, 4] - upto[low, 4]
                n_above, n_below = (
                    upto[low, 4] - upto[low - 3, 4],
                    upto[high + 3, 4] - upto[high, 4],
                )
                above = below = overall = appeal = 0.0
                for k in range(4):
                    mean = (upto[high, k] - upto[low, k]) / count
                    up = mean - (upto[low, k] - upto[low - 3, k]) / n_above
                    down = mean - (upto[high + 3, k] - upto[high, k]) / n_below
                    above, below, overall = (
                        above + up * up,
                        below + down * down,
                        overall + mean * mean,
                    )
                    # A subject tends to be lighter, yellower and smoother than its backdrop.
                    appeal += mean * (0.25, 0.2, 0.4, -0.5)[k]
                rest, off = 1 - count / (_CELLS * _CELLS), (low + high) / 2 - _CELLS
                score = (
                    math.sqrt(above if above < below else below)
                    + (math.sqrt(overall) + appeal) / rest
                )
                score *= _BALANCE[np.int64(count)] * (1 - off * off / 300)
                if score > best:
                    best, found = score, (angle, low, high)
    return found


def _trace(
    lab: np.ndarray, colours: np.ndarray, angle: float, offset: float, width: float
) -> tuple[np.ndarray, float]:
    """Follow a band's edges in a strip whose rows are cross-sections of it."""
    along, across = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    step_along = SIDE * np.abs(along).sum() / _STRIP
    step_across = (1.1 * width + 44) / _STRIP
    axes = np.column_stack([across * step_across, along * step_along])
    corner = (SIDE - 1) / 2 + offset * across - axes.sum(axis=1) * (_STRIP - 1) / 2
    to_photo = np.column_stack([axes, corner])

    def strip(image: np.ndarray, flags: int, border: int) -> np.ndarray:
        flags |= cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(image, to_photo, (_STRIP, _STRIP), flags=flags, borderMode=border)

    bins = strip(colours + 1, cv2.INTER_NEAREST, cv2.BORDER_CONSTANT)
    pixels = strip(lab, cv2.INTER_LINEAR, cv2.BORDER_REPLICATE)
    everywhere = np.bincount(colours.ravel() + 1) / (step_along * step_across)
    half = width / step_across / 2
    edges = np.tile(np.rint([_STRIP / 2 - half, _STRIP / 2 + half]).astype(np.intp), (_STRIP, 1))
    contrast, change = np.zeros((_STRIP, _STRIP), np.float32), np.zeros((_STRIP, _STRIP), np.uint8)
    _gradients(pixels, bins, contrast, change)
    for _ in range(3):
        edges, before = _best_edges(_evidence(bins, change, everywhere, edges), contrast), edges
        if (edges == before).all():
            break
    rows = np.flatnonzero(edges[:, 1] > edges[:, 0])
    x = np.concatenate([edges[rows, 0], edges[rows[::-1], 1]]) - 0.5
    heights = np.linspace(rows[0] - 0.5, rows[-1] + 0.5, len(rows))
    y = np.concatenate([heights, heights[::-1]])
    outline = (to_photo @ np.stack([x, y, np.ones(len(x))])).T
    return (outline + 0.5) / SIDE, float(contrast[rows[:, None], edges[rows]].sum() / (2 * _STRIP))


@kernel
def _gradients(
    pixels: np.ndarray, bins: np.ndarray, contrast: np.ndarray, change: np.ndarray
) -> None:
    """The clarity of an edge before each column, and a level for the change along the strip."""
    for row in range(1, _STRIP):
        below = min(row + 1, _STRIP - 1)
        for column in range(1, _STRIP):
            sideways = slant = onwards = 0.0
            for k in range(3):
                top_left, top = pixels[row - 1, column - 1, k], pixels[row - 1, column, k]
                left, here = pixels[row, column - 1, k], pixels[row, column, k]
                low_left, low = pixels[below, column - 1, k], pixels[below, column, k]
                across = 2 * (here - left) + top - top_left + low - low_left
                along = low + low_left - top - top_left
                sideways, slant = sideways + across * across / 16, slant + along * along / 16
                onwards += (here - top) * (here - top)
            if bins[row, column] and bins[row, column - 1]:
                contrast[row, column] = sideways / (sideways + slant + 60)
            change[row, column] = 6 * onwards / (onwards + 16)


def _evidence(
    bins: np.ndarray, change: np.ndarray, everywhere: np.ndarray, edges: np.ndarray
) -> np.ndarray:
    """Each pixel's log odds of being leaf. Those just outside the edges teach neither side."""
    colours, changes = np.zeros((2, len(everywhere))), np.ones((2, 6))
    colours[1] = everywhere
    _count_sides(bins, change, edges, colours, changes)
    colours = colours / (colours.sum(axis=1, keepdims=True) + 1) + 1e-3
    changes /= changes.sum(axis=1, keepdims=True)
    odds = np.log(colours[0] / colours[1])[:, None] + np.log(changes[0] / changes[1])
    evidence = (odds - 0.3).clip(-2, 2).astype(np.float32)
    evidence[0] = -0.02
    return evidence.take(6 * bins + change)


@kernel
def _count_sides(
    bins: np.ndarray,
    change: np.ndarray,
    edges: np.ndarray,
    colours: np.ndarray,
    changes: np.ndarray,
) -> None:
    """The first row of each count is the leaf's. The rest's colours start as the whole photo's."""
    for row in range(_STRIP):
        low, high = edges[row, 0], edges[row, 1]
        for column in range(_STRIP):
            colour = bins[row, column]
            if colour == 0:
                continue
            if low <= column < high:
                colours[0, colour] += 1
                changes[0, change[row, column]] += 1
            if low - 5 <= column < high + 5:
                colours[1, colour] = colours[1, colour] - 1 if colours[1, colour] > 1 else 0.0
            else:
                changes[1, change[row, column]] += 1


def _best_edges(evidence: np.ndarray, contrast: np.ndarray) -> np.ndarray:
    """The run of columns in each row that gathers most evidence.

    An edge moves by at most two columns a row, and pays for moving. A blunt end pays by width.
    """
    sums, clear = evidence.cumsum(axis=1) - evidence, _EDGE_WEIGHT * contrast
    totals = np.full((_STRIP + 1, _PLANE, _PLANE), _NEVER)
    flat = totals.reshape(len(totals), -1)
    _gather(clear - sums, sums + clear - _TOLL, flat, np.empty_like(_BLUNT))
    low, high = divmod(int((flat.max(axis=0) + _BLUNT).argmax()), _PLANE)
    edges = np.zeros((_STRIP, 2), np.intp)
    _walk_back(totals, int(totals[1:, low, high].argmax()), low - 2, high - 2, edges)
    return edges


@fast_kernel
def _gather(
    opening: np.ndarray,
    closing: np.ndarray,
    totals: np.ndarray,
    moved: np.ndarray,
) -> None:
    """The most that a leaf gathers if it ends with each run of each row."""
    for row in range(_STRIP):
        # With each table as one long row, and no branch, the loops are vectorised.
        before, after = totals[row], totals[row + 1]
        for at in range(_STRIP * _PLANE):
            moved[at] = _best_move(before, at, _PLANE)
        for low in range(_STRIP - 1):
            opened, start = opening[row, low], (low + 2) * _PLANE + 2
            for high in range(_STRIP):
                at = start + high
                best = larger(_best_move(moved, low * _PLANE + high, 1), _BLUNT[at])
                after[at] = best + opened + closing[row, high] + _BARRED[at]


@helper
def _best_move(totals: np.ndarray, at: int, step: int) -> float:
    """The best of five totals a step apart, less the cost of moving to the middle one."""
    near = larger(totals[np.uint64(at + step)], totals[np.uint64(at + 3 * step)]) - _NEAR
    far = larger(totals[np.uint64(at)], totals[np.uint64(at + 4 * step)]) - _FAR
    return larger(totals[np.uint64(at + 2 * step)], larger(near, far))


@kernel
def _walk_back(totals: np.ndarray, end: int, low: int, high: int, edges: np.ndarray) -> None:
    costs = (_FAR, _NEAR, np.float32(0), _NEAR, _FAR)
    for row in range(end, -1, -1):
        edges[row, 0], edges[row, 1] = low, high
        top, source = np.float32(low - high), (-1, -1)
        for i in range(5):
            for j in range(5):
                total = totals[row, low + i, high + j] - costs[i] - costs[j]
                if total > top:
                    top, source = total, (low + i - 2, high + j - 2)
        low, high = source
        if low < 0:
            break
