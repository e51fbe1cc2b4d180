"""`fadm split`."""

from pathlib import Path
from typing import Annotated

import typer

from fadm.cli.common import show, work_with
from fadm.cli.options import (
    Classes,
    Jobs,
    NoCache,
    Order,
    Seed,
    Sources,
    Target,
    Task,
)


def split(
    data: Sources,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the parts.")],
    shares: Annotated[
        str,
        typer.Option(
            metavar="TRAIN,VALID,TEST",
            help="The size of each part. The second or the third may be 0.",
        ),
    ] = "70,15,15",
    folders: Annotated[
        bool, typer.Option("--folders", help="Also copy the photos to DIR/PART/CLASS.")
    ] = False,
    unique: Annotated[
        bool, typer.Option("--unique", help="Keep one photo of each set of copies.")
    ] = False,
    group_by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Keep this column's values together too.")
    ] = None,
    target: Target = None,
    task: Task = None,
    order: Order = None,
    seed: Seed = 0,
    classes: Classes = None,
    jobs: Jobs = -1,
    no_cache: NoCache = False,
) -> None:
    """Make train, valid and test parts that share no near-duplicates. No photo is changed."""
    from fadm.workflows.split import run_split

    options = {"target": target, "task": task, "order": order, "group_by": group_by, "seed": seed}
    with work_with(jobs, not no_cache) as work:
        printout = run_split(
            data,
            out,
            options,
            shares=shares,
            folders=folders,
            unique=unique,
            classes=classes,
            work=work,
        )
    show(printout)
