"""`fadm predict`."""

from pathlib import Path
from typing import Annotated

import typer

from fadm.cli.common import show, work_with
from fadm.cli.options import (
    Jobs,
    Legend,
    ModelFile,
    Scheduler,
    Trust,
)


def predict(
    model_file: ModelFile,
    photos: Annotated[
        list[Path],
        typer.Argument(
            metavar="PHOTOS...", help="Photos, folders to search in depth, or manifests."
        ),
    ],
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE.csv|xlsx", help="Write the full table here."),
    ] = None,
    legend: Legend = None,
    trust: Trust = "",
    jobs: Jobs = -1,
    scheduler: Scheduler = None,
) -> None:
    """Predict for photos, with a confidence or an interval, and flag the unfamiliar ones."""
    from fadm.workflows.predict import run_predict

    with work_with(jobs, False, scheduler) as work:
        printout = run_predict(
            model_file, photos, out, legend=legend, trusted=trust.split(","), work=work
        )
    show(printout)
