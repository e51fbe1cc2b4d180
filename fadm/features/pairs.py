"""The pairs of pixels that GLCM and GLDM count."""

import numpy as np

OFFSETS = {0: (0, 1), 45: (-1, 1), 90: (-1, 0), 135: (-1, -1)}
"""The (row, column) step at each angle. Angles run anticlockwise on screen."""


def pair_up(grey: np.ndarray, rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel that has a partner at this (row, column) offset, and that partner.

    >>> pair_up(np.array([[1, 2], [3, 4]]), -1, 1)
    (array([[3]]), array([[2]]))
    """

    def overlap(step: int) -> slice:
        return slice(None, -step) if step > 0 else slice(-step, None)

    return grey[overlap(rows), overlap(columns)], grey[overlap(-rows), overlap(-columns)]
