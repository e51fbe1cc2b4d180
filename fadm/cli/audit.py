"""`fadm audit`."""

from typing import Annotated

import typer

from fadm.cli.common import show, work_with
from fadm.cli.options import Classes, Jobs, Legend, NoCache, Out, Scheduler, Seed, Sources


def audit(
    data: Sources,
    out: Out,
    model: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="The model that looks for wrong labels, and measures how much a random split "
            "inflates the accuracy.",
        ),
    ] = "colour",
    seed: Seed = 0,
    classes: Classes = None,
    legend: Legend = None,
    jobs: Jobs = -1,
    no_cache: NoCache = False,
    scheduler: Scheduler = None,
) -> None:
    """Find copies, suspect labels, leaks and shortcuts. Your files are not changed."""
    from fadm.workflows.audit import run_audit

    with work_with(jobs, not no_cache, scheduler) as work:
        printout = run_audit(
            data, out, model=model, seed=seed, classes=classes, legend=legend, work=work
        )
    show(printout)
