"""How every Numba kernel is compiled."""

import numba

kernel = numba.njit(cache=True, nogil=True, error_model="numpy")
"""Exact arithmetic, in the order written."""

fast_kernel = numba.njit(
    cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz", "arcp"}
)
"""Sums may be reordered, so that they are vectorised."""
