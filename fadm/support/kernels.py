"""How every Numba kernel is compiled.

A kernel is plain loops over arrays that its caller made, as each array function that Numba compiles
costs a new user about as long as a kernel does. It calls only what is here or in its own package.
"""

import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic, register_jitable

from fadm.support.kernel_store import kernel_store

LANES = 32
_EXACT: dict[str, object] = {"error_model": "numpy", "forceinline": True}
"""Unless it is inlined, a function that a kernel calls exists twice, with its sums in different
orders. The run that compiles would use one, and later runs the other."""
_FAST = _EXACT | {"fastmath": {"reassoc", "contract", "nsz", "arcp", "nnan"}}


def kernel(function: Callable, options: dict = _EXACT) -> Any:
    """Exact arithmetic, in the order written. Other threads run meanwhile."""
    package = Path(function.__code__.co_filename).parent
    # Numba stores a kernel under its name, and notices no change in other files that it calls.
    function.__qualname__ += f"_{_checksum(package):08x}"
    with kernel_store(package) as is_kept:
        return numba.njit(function, cache=is_kept, nogil=True, **options)


@cache
def _checksum(package: Path) -> int:
    """Of this file, and of the package's files that have kernels."""
    texts = map(Path.read_bytes, sorted(package.glob("*.py")))
    with_kernels = b"".join(text for text in texts if b"fadm.support.kernels" in text)
    return zlib.crc32(Path(__file__).read_bytes() + with_kernels)


def fast_kernel(function: Callable) -> Any:
    """Sums may be reordered and no value may be NaN, so that loops are vectorised."""
    return kernel(function, _FAST)


def fused_kernel(function: Callable) -> Any:
    """In the order written, but a product may be added without being rounded first."""
    return kernel(function, _EXACT | {"fastmath": {"contract"}})


def flat(array: np.ndarray) -> np.ndarray:
    """As one row, and read-only whether or not it was, so that a kernel is compiled only once."""
    row = array.ravel()
    row.setflags(write=False)
    return row


helper = register_jitable(**_FAST)
"""For what only kernels call. Called from Python, it is a plain function."""


@helper
def larger(a: float, b: float) -> float:
    """`max`, in a form that is vectorised."""
    return a if a > b else b


@helper
def nonzero_span(row: np.ndarray) -> tuple[int, int]:
    """The start and the stop of what is left without the zeros at either end."""
    start, stop = 0, len(row)
    while stop and not row[np.uint64(stop - 1)]:
        stop -= 1
    while start < stop and not row[np.uint64(start)]:
        start += 1
    return start, stop


@intrinsic
def count_bits(context: Any, word: Any) -> Any:
    """The set bits of a 64-bit word, by the processor's own instruction. For kernels only."""
    return numba.int64(word), lambda context, builder, signature, words: builder.ctpop(words[0])


@intrinsic
def add_lanes(context: Any, out: Any, first: Any, second: Any) -> Any:
    """Add two contiguous rows of `LANES` uint16 at once: a loop so short is not vectorised."""

    def build(context: Any, builder: Any, signature: Any, rows: Any) -> None:
        vector = ir.VectorType(ir.IntType(16), LANES).as_pointer()
        target, *terms = (
            builder.bitcast(context.make_array(kind)(context, builder, row).data, vector)
            for kind, row in zip(signature.args, rows, strict=True)
        )
        builder.store(builder.add(*(builder.load(term, align=2) for term in terms)), target, 2)

    return numba.void(out, first, second), build
