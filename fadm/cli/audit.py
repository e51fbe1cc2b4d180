"""`fadm audit`."""

from typing import Annotated

import typer

from fadm.cli.common import show, work_with
from fadm.cli.options import (
    Classes,
    Jobs,
    Legend,
    NoCache,
    Order,
    Out,
    Scheduler,
    Seed,
    Sources,
    Target,
    Task,
)


def audit(
    data: Sources,
    out: Out,
    model: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="The model that looks for wrong labels, and measures how much a random split "
            "inflates the score.",
        ),
    ] = "colour",
    target: Target = None,
    task: Task = None,
    order: Order = None,
    seed: Seed = 0,
    classes: Classes = None,
    legend: Legend = None,
    jobs: Jobs = -1,
    no_cache: NoCache = False,
    scheduler: Scheduler = None,
) -> None:
    """Find copies, suspect labels, leaks and shortcuts. Your files are not changed."""
    from fadm.workflows.audit import run_audit

    options = {"target": target, "task": task, "order": order}
    with work_with(jobs, not no_cache, scheduler) as work:
        printout = run_audit(
            data, out, options, model=model, seed=seed, classes=classes, legend=legend, work=work
        )
    show(printout)
