"""Printing and progress bars. Heavy libraries load only when used."""

import logging
import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from fadm.support.errors import InputError, import_extra
from fadm.support.printout import Printout

if TYPE_CHECKING:
    import pandas as pd

    from fadm.support.parallel import Progress, Work

_LEFT_OUT_SHOWN = 20


def printable(text: object) -> str:
    """Text in which a file's or class's name cannot steer the terminal."""
    return "".join(
        ascii(char)[1:-1] if (char < " " and char != "\n") or "\x7f" <= char <= "\x9f" else char
        for char in str(text)
    )


def say(text: str, *, error: bool = False, wrap: bool = False) -> None:
    text = printable(text)
    if wrap and sys.stdout.isatty():
        width = min(100, shutil.get_terminal_size().columns)
        text = "\n".join(textwrap.fill(line, width) for line in text.split("\n"))
    print(text, file=sys.stderr if error else sys.stdout, flush=True)


def show(printout: Printout) -> None:
    """Print what a workflow returned, with an empty line between its blocks."""
    report_left_out(printout.left_out)
    for position, block in enumerate(block for block in printout.blocks if len(block)):
        if position:
            say("")
        if isinstance(block, str):
            say(block, wrap=True)
        else:
            print_table(block)


def print_table(table: "pd.DataFrame") -> None:
    """Print a table of text in full, whatever the terminal's width."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    shown = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for position, name in enumerate(table.columns):
        numeric = table.iloc[:, position].astype(str).str.match(r"[-+–<]?[\d.]|–?$").all()
        shown.add_column(Text(printable(name)), justify="right" if numeric else "left")
    for row in table.itertuples(index=False):
        shown.add_row(*(Text(printable(cell)) for cell in row))
    Console(width=10_000).print(shown)


def report_left_out(causes: dict[str, str]) -> None:
    if causes:
        say(f"Left out {len(causes):,} {'file' if len(causes) == 1 else 'files'}:", error=True)
    counts = Counter(causes.values())
    firsts = {why: name for name, why in reversed(causes.items())}
    lines = [
        f"{firsts[w]} and {n - 1:,} more: {w}" for w, n in counts.items() if n > _LEFT_OUT_SHOWN
    ]
    lines += [f"{name}: {why}" for name, why in causes.items() if counts[why] <= _LEFT_OUT_SHOWN]
    for line in lines[:_LEFT_OUT_SHOWN]:
        say(f"  {line}", error=True)
    if len(lines) > _LEFT_OUT_SHOWN:
        say(f"  and {len(lines) - _LEFT_OUT_SHOWN:,} more.", error=True)


@contextmanager
def work_with(jobs: int, cache: bool, scheduler: str | None = None) -> Iterator["Work"]:
    """`working`, as the value that a workflow takes."""
    from fadm.support.parallel import Work

    with working(scheduler) as progress:
        yield Work(jobs, cache, progress)


@contextmanager
def working(scheduler: str | None = None) -> Iterator["Progress"]:
    """Show progress bars on a terminal, and send joblib's tasks to a scheduler if given."""
    from fadm.support.parallel import silent

    with ExitStack() as stack:
        if scheduler:
            stack.enter_context(_on_cluster(scheduler))
        yield stack.enter_context(_progress_bars()) if sys.stderr.isatty() else silent


@contextmanager
def _progress_bars() -> Iterator["Progress"]:
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
    )
    with progress.Progress(*columns, console=Console(stderr=True), transient=True) as bars:
        tasks: dict[str, progress.TaskID] = {}

        def advance(stage: str, done: int, total: int) -> None:
            if stage not in tasks:
                tasks[stage] = bars.add_task(stage)
            bars.update(tasks[stage], completed=done, total=total)

        yield advance


@contextmanager
def _on_cluster(address: str) -> Iterator[None]:
    import joblib

    from fadm.support.cluster import needing_scheduler

    logging.getLogger("distributed.client").disabled = True  # It logs what we report in one line.
    distributed = import_extra("distributed", "dask")
    try:
        client = distributed.Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
    with client, needing_scheduler(client), joblib.parallel_config(backend="dask"):
        yield
