"""`fadm extract`."""

from pathlib import Path
from typing import Annotated

import typer

from fadm.cli.common import show, work_with
from fadm.cli.options import (
    Data,
    Jobs,
    Legend,
    NoCache,
    Scheduler,
)


def extract(
    data: Data,
    out: Annotated[Path, typer.Option(metavar="FILE.csv|xlsx", help="The table to write.")],
    model: Annotated[
        str, typer.Option(metavar="NAME", help="Write this model's features, such as glcm or plus.")
    ] = "all-features",
    legend: Legend = None,
    jobs: Jobs = -1,
    no_cache: NoCache = False,
    scheduler: Scheduler = None,
) -> None:
    """Write a table of features, one row a photo. By default they are the paper's 252."""
    from fadm.workflows.extract import run_extract

    with work_with(jobs, not no_cache, scheduler) as work:
        printout = run_extract(data, out, model=model, legend=legend, work=work)
    show(printout)
