"""Classify leaf diseases from photos, and measure how well that holds on new ones."""

import lazy_loader

from fadm.support import stack as _stack

__version__ = "0.4.1"

# Names load on first use, so that the command starts quickly. `__init__.pyi` lists them.
_load, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__getattr__ = _stack.on_one_stack_chunk(_load)


def __reduce_ex__(protocol: int) -> tuple[object, ...]:
    """lazy_loader gives this module a class of its own, which joblib cannot pickle without help."""
    return __import__, (__name__,)
