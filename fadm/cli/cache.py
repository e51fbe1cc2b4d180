"""`fadm cache`."""

from typing import Annotated

import typer

from fadm.cli.common import show


def cache(clear: Annotated[bool, typer.Option("--clear", help="Delete it.")] = False) -> None:
    """Show where the cache is, and its size."""
    from fadm.workflows.cache import run_cache

    show(run_cache(clear))
