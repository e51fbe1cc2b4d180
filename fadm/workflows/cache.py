"""Showing and clearing the cache."""

from fadm.engine.cache import cache_sizes, clear_cache
from fadm.support.files import cache_folder
from fadm.support.printout import Printout


def run_cache(clear: bool) -> Printout:
    """`fadm cache`."""
    if clear:
        clear_cache()
    sizes = cache_sizes()
    lines = [f"  {part}: {size / 1e6:,.1f} MB" for part, size in sizes.items()]
    return Printout(["\n".join([f"{cache_folder()}: {sum(sizes.values()) / 1e6:,.1f} MB", *lines])])
