"""GLCM: how often each grey level lies beside each other one."""

import numpy as np

from fadm.features.pairs import OFFSETS, pair_up
from fadm.features.statistics import describe_shares, names_for
from fadm.support.kernels import kernel

GLCM_NAMES = names_for(*(f"glcm_{angle}" for angle in OFFSETS))
_CELLS = 256 * 256


def glcm_features(
    grey: np.ndarray, distance: int = 1, skip_zeros: bool = True, bins: int = 256
) -> np.ndarray:
    """14 statistics of the normalised, unsymmetric co-occurrence matrix, at each of four angles.

    In this image the 12 level pairs are (0, 0) twice, (0, 1) twice, (1, 1) twice, (0, 2) once,
    (2, 2) four times and (2, 3) once: six cells, the largest with a third of the pairs.

    >>> grey = np.array([[0, 0, 1, 1], [0, 0, 1, 1], [0, 2, 2, 2], [2, 2, 2, 3]], np.uint8)
    >>> glcm_features(grey)[[0, 7]].round(3)  # area and max at 0 degrees
    array([6.   , 0.333])
    """
    table = np.zeros(_CELLS, np.uint32)
    rows = []
    for step in OFFSETS.values():
        first, second = pair_up(grey, step[0] * distance, step[1] * distance)
        cells = np.left_shift(first, 8, dtype=np.uint16)
        cells |= second
        counts = _count_cells(cells.ravel(), table, not skip_zeros)
        rows.append(describe_shares(counts, max(cells.size, 1), skip_zeros, bins))
    return np.concatenate(rows)


@kernel
def _count_cells(cells: np.ndarray, table: np.ndarray, with_empty: bool) -> np.ndarray:
    """The counts of the cells that occur, in no order. `table` is left all zero, as it came."""
    # Most pairs are background. Setting them aside without a branch keeps the loops quick.
    lit = np.uint64(0)
    for cell in cells:
        cells[lit] = cell
        lit += np.uint64(cell != 0)
    used = np.uint64(0)
    for cell in cells[:lit]:
        before = table[cell]
        table[cell] = before + 1
        cells[used] = cell
        used += np.uint64(before == 0)
    n_used, background = np.int64(used), len(cells) - np.int64(lit)
    counts = np.zeros(_CELLS if with_empty else n_used + 1, np.uint32)
    for i in range(n_used):
        counts[i] = table[cells[i]]
        table[cells[i]] = 0
    counts[n_used] = background
    return counts
