"""Room on Python's stack, for the deep calls that load the libraries."""

from collections.abc import Callable
from typing import TypeVar

Result = TypeVar("Result")
_FRAME_SLOTS = 2**15
"""A frame of 256 KB gets a stack chunk of 512 KB, whose rest holds all the calls below it."""


def on_one_stack_chunk(function: Callable[..., Result]) -> Callable[..., Result]:
    """Before 3.13, a loop at the edge of a 16 KB stack chunk maps a new chunk for each call.

    That is CPython's issue 142183. Loading SciPy from there takes up to twice as long.
    """

    def call(*arguments: object) -> Result:
        return function(*arguments)

    call.__code__ = call.__code__.replace(co_stacksize=_FRAME_SLOTS)
    return call
