"""Tracing a blade's two edges along a strip, by dynamic programming.

Models of the colours in the blade and away from it give each pixel its evidence. The run of columns
in each row that gathers most of it is the blade, which then teaches the models again.
"""

import math

import numpy as np

from fadm.support.kernels import fast_kernel, helper, kernel, larger

STRIP = 64
"""The strip's rows, which are cross-sections of the blade, and its columns."""
_ROUNDS = 3
_CHANGES = 6
"""Levels of the change from one row to the next."""
_EDGE_WEIGHT = np.float32(5)
_PLANE = STRIP + 4
"""The side of a table of runs by their two ends, with a margin of two."""
_NEAR, _FAR, _TOLL, _NEVER = np.array([1.2, 3.5, 3, -1e9], np.float32)
_WIDTHS = -np.subtract.outer(*[np.arange(_PLANE, dtype=np.float32)] * 2).ravel()
_BARRED = np.where(_WIDTHS > 0, 0, _NEVER)
_BLUNT = _BARRED - _WIDTHS


def follow_edges(
    pixels: np.ndarray, bins: np.ndarray, everywhere: np.ndarray, width: float
) -> tuple[np.ndarray, float]:
    """The outline as rows of x, y and 1, and how clear its edges are, from 0 to 1.

    `bins` numbers the colours of the L*a*b* `pixels`, with 0 outside the photo, and `everywhere`
    counts them in all of the photo. The first guess is the middle `width` columns.
    """
    edges = np.empty((2, STRIP, 2), np.intp)
    edges[0] = round(STRIP / 2 - width / 2), round(STRIP / 2 + width / 2)
    contrast, change = np.zeros((STRIP, STRIP), np.float32), np.zeros((STRIP, STRIP), np.uint8)
    _gradients(pixels, bins, contrast, change)
    models = np.empty((2, len(everywhere))), np.empty((2, _CHANGES))
    ends = np.empty((2, STRIP, STRIP), np.float32)
    totals = np.empty((STRIP + 3, _PLANE**2), np.float32)
    _refine(bins, change, contrast, everywhere, *models, ends, totals, *edges)
    outline, clarities = np.empty((3, 2 * STRIP)), np.empty(2 * STRIP, np.float32)
    count = _write_outline(edges[0], contrast, outline, clarities)
    return outline[:, :count], float(clarities[:count].sum() / (2 * STRIP))


@kernel
def _write_outline(
    edges: np.ndarray, contrast: np.ndarray, outline: np.ndarray, clarities: np.ndarray
) -> int:
    """Down one edge and up the other. Returns the number of points."""
    first = count = 0
    for row in range(STRIP):
        if edges[row, 1] > edges[row, 0]:
            first, count = row - count, count + 1
    for at in range(count):
        height = at * (count / max(count - 1, 1)) + (first - 0.5)
        for side, point in enumerate((at, 2 * count - 1 - at)):
            column = edges[first + at, side]
            outline[0, point], outline[1, point], outline[2, point] = column - 0.5, height, 1
            clarities[2 * at + side] = contrast[first + at, column]
    return 2 * count


@kernel
def _gradients(
    pixels: np.ndarray, bins: np.ndarray, contrast: np.ndarray, change: np.ndarray
) -> None:
    """The clarity of an edge before each column, and a level for the change along the strip."""
    for row in range(1, STRIP):
        below = min(row + 1, STRIP - 1)
        for column in range(1, STRIP):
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
            change[row, column] = _CHANGES * onwards / (onwards + 16)


@kernel
def _refine(
    bins: np.ndarray,
    change: np.ndarray,
    contrast: np.ndarray,
    everywhere: np.ndarray,
    colours: np.ndarray,
    changes: np.ndarray,
    ends: np.ndarray,
    totals: np.ndarray,
    edges: np.ndarray,
    before: np.ndarray,
) -> None:
    for row in range(len(totals)):
        for at in range(_PLANE**2):
            totals[row, at] = _NEVER
    for _ in range(_ROUNDS):
        _count_sides(bins, change, edges, everywhere, colours, changes)
        _as_log_odds(colours, 1.0, 1e-3)
        _as_log_odds(changes, 0.0, 0.0)
        _value_ends(bins, change, contrast, colours[0], changes[0], ends[0], ends[1])
        best_run = _gather(ends[0], ends[1], totals)
        for row in range(STRIP):
            before[row, 0], before[row, 1] = edges[row, 0], edges[row, 1]
            edges[row, 0] = edges[row, 1] = 0
        _walk_back(totals, best_run // _PLANE - 2, best_run % _PLANE - 2, edges)
        moved = 0
        for row in range(STRIP):
            moved += before[row, 0] != edges[row, 0] or before[row, 1] != edges[row, 1]
        if not moved:
            break


@kernel
def _count_sides(
    bins: np.ndarray,
    change: np.ndarray,
    edges: np.ndarray,
    everywhere: np.ndarray,
    colours: np.ndarray,
    changes: np.ndarray,
) -> None:
    """A row for the leaf, and one for the rest. Pixels just outside the edges teach neither."""
    for number in range(len(everywhere)):
        colours[0, number], colours[1, number] = 0, everywhere[number]
    for level in range(_CHANGES):
        changes[0, level] = changes[1, level] = 1
    for row in range(STRIP):
        low, high = edges[row, 0], edges[row, 1]
        for column in range(STRIP):
            colour = np.uint16(bins[row, column])
            if colour == 0:
                continue
            if low <= column < high:
                colours[0, colour] += 1
                changes[0, change[row, column]] += 1
            if low - 5 <= column < high + 5:
                colours[1, colour] = colours[1, colour] - 1 if colours[1, colour] > 1 else 0.0
            else:
                changes[1, change[row, column]] += 1


@kernel
def _as_log_odds(counts: np.ndarray, unseen: float, floor: float) -> None:
    """Put in the first row how much likelier each thing is there than in the second."""
    in_leaf = in_rest = unseen
    for i in range(counts.shape[1]):
        in_leaf, in_rest = in_leaf + counts[0, i], in_rest + counts[1, i]
    for i in range(counts.shape[1]):
        counts[0, i] = math.log((counts[0, i] / in_leaf + floor) / (counts[1, i] / in_rest + floor))


@kernel
def _value_ends(
    bins: np.ndarray,
    change: np.ndarray,
    contrast: np.ndarray,
    colour_odds: np.ndarray,
    change_odds: np.ndarray,
    opening: np.ndarray,
    closing: np.ndarray,
) -> None:
    """A run's evidence and the clarity of its edges, as a part for each of its two ends."""
    for row in range(STRIP):
        total = np.float32(0)
        for column in range(STRIP):
            colour = np.uint16(bins[row, column])
            odds = colour_odds[colour] + change_odds[change[row, column]] - 0.3
            evidence = np.float32(min(max(odds, -2.0), 2.0) if colour else -0.02)
            total += evidence
            before, clear = total - evidence, _EDGE_WEIGHT * contrast[row, column]
            opening[row, column], closing[row, column] = clear - before, before + clear - _TOLL


@fast_kernel
def _gather(opening: np.ndarray, closing: np.ndarray, totals: np.ndarray) -> int:
    """The most that a leaf gathers if it ends with each run of each row, and the best last run.

    An edge moves by at most two columns a row, and pays for moving. A blunt end pays by width.
    """
    moved, most = totals[STRIP + 1], totals[STRIP + 2]
    for at in range(_PLANE * _PLANE):
        most[at] = _NEVER
    for row in range(STRIP):
        # With each table as one long row, and no branch, the loops are vectorised.
        before, after = totals[row], totals[row + 1]
        for at in range(STRIP * _PLANE):
            moved[at] = _best_move(before, at, _PLANE)
        for low in range(STRIP - 1):
            opened, start = opening[row, low], (low + 2) * _PLANE + 2
            for high in range(STRIP):
                at = start + high
                best = larger(_best_move(moved, low * _PLANE + high, 1), _BLUNT[at])
                after[at] = total = best + opened + closing[row, high] + _BARRED[at]
                most[at] = larger(most[at], total)
    found = 0
    for at in range(_PLANE * _PLANE):
        most[at] += _BLUNT[at]
    for at in range(_PLANE * _PLANE):
        found = at if most[at] > most[np.uint64(found)] else found
    return found


@helper
def _best_move(totals: np.ndarray, at: int, step: int) -> float:
    """The best of five totals a step apart, less the cost of moving to the middle one."""
    near = larger(totals[np.uint64(at + step)], totals[np.uint64(at + 3 * step)]) - _NEAR
    far = larger(totals[np.uint64(at)], totals[np.uint64(at + 4 * step)]) - _FAR
    return larger(totals[np.uint64(at + 2 * step)], larger(near, far))


@kernel
def _walk_back(totals: np.ndarray, low: int, high: int, edges: np.ndarray) -> None:
    costs = (_FAR, _NEAR, np.float32(0), _NEAR, _FAR)
    end, last_run = 0, (low + 2) * _PLANE + high + 2
    for row in range(STRIP):
        if totals[row + 1, last_run] > totals[end + 1, last_run]:
            end = row
    for row in range(end, -1, -1):
        edges[row, 0], edges[row, 1] = low, high
        top, source = np.float32(low - high), (-1, -1)
        for i in range(5):
            for j in range(5):
                total = totals[row, (low + i) * _PLANE + high + j] - costs[i] - costs[j]
                if total > top:
                    top, source = total, (low + i - 2, high + j - 2)
        low, high = source
        if low < 0:
            break
