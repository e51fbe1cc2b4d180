"""How every Numba kernel is compiled."""

from typing import Any

import numba
from numba.extending import intrinsic

kernel = numba.njit(cache=True, nogil=True, error_model="numpy")
"""Exact arithmetic, in the order written."""

fast_kernel = numba.njit(
    cache=True, nogil=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz", "arcp"}
)
"""Sums may be reordered, so that they are vectorised."""


@intrinsic
def count_bits(context: Any, word: Any) -> Any:
    """The set bits of a 64-bit word, by the processor's own instruction. For kernels only."""
    return numba.int64(word), lambda context, builder, signature, words: builder.ctpop(words[0])
