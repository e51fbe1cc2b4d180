"""Options and printing that the commands share. Heavy libraries load only when used."""

import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fadm.support.errors import InputError, import_extra
from fadm.support.printout import Printout

if TYPE_CHECKING:
    import pandas as pd

    from fadm.support.parallel import Progress

_LEFT_OUT_SHOWN = 20


def _check_jobs(jobs: int) -> int:
    if jobs == 0:
        raise typer.BadParameter("give 1 or more, or -1 for all cores.")
    return jobs


Data = Annotated[
    Path,
    typer.Argument(
        metavar="DATA",
        help="A folder of class folders, a manifest (CSV or .xlsx), or a ZIP of either.",
    ),
]
_SOURCES = typer.Argument(
    metavar="DATA...",
    help="Folders of class folders, manifests (CSV or .xlsx), or ZIPs. Each is a source.",
)
Sources = Annotated[list[Path], _SOURCES]
SourcesOrNone = Annotated[list[Path] | None, _SOURCES]
Classes = Annotated[
    Path | None,
    typer.Option(
        metavar="MAP.csv", help="A table of from,to that renames classes. An empty to drops one."
    ),
]
Jobs = Annotated[
    int, typer.Option("--jobs", callback=_check_jobs, help="Cores to use. -1 is all of them.")
]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Neither read nor write the cache.")]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Spread the work over this Dask scheduler's workers."),
]
Folds = Annotated[
    int | None, typer.Option(help="By default 10, or fewer if a class has fewer groups.")
]
GroupBy = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="Use this column as the groups.")
]
Augment = Annotated[
    int | None, typer.Option(metavar="N", help="Add copies, up to N images a class.")
]
Legend = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="A table of value,part: what the values of your masks mean."),
]
Trust = Annotated[
    str,
    typer.Option(
        metavar="TYPE,…", help="Types from outside fadm that the model's file may import."
    ),
]
Vary = Annotated[
    list[str] | None,
    typer.Option(metavar="PARAM=a,b", help="Try these values of a parameter. It can be repeated."),
]
From = Annotated[
    Path | None,
    typer.Option("--from", metavar="settings.json", help="Take the data and options of that run."),
]
Seed = Annotated[int, typer.Option(min=0, max=2**31 - 1, help="The seed of every random choice.")]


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
        say(f"Left out {len(causes):,} file{'s' * (len(causes) > 1)}:", error=True)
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

    distributed = import_extra("distributed", "dask")
    try:
        client = distributed.Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from error
    with client, joblib.parallel_config(backend="dask"):
        yield
