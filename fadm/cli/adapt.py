"""`fadm adapt`."""

from pathlib import Path
from typing import Annotated

import typer

from fadm.cli.common import show, work_with
from fadm.cli.options import (
    Classes,
    Jobs,
    Legend,
    ModelFile,
    NoCache,
    Seed,
    Trust,
)

Unlabelled = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="DATA",
        help="More photos to learn from, which need no labels: the collection that you picked "
        "from. It can be repeated.",
    ),
]


def adapt(
    model_file: ModelFile,
    data: Annotated[
        list[Path],
        typer.Argument(
            metavar="DATA...", help="A few of your photos: class folders, one folder, or manifests."
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The new model's file.")],
    unlabelled: Unlabelled = None,
    classes: Classes = None,
    seed: Seed = 0,
    legend: Legend = None,
    trust: Trust = "",
    jobs: Jobs = -1,
    no_cache: NoCache = False,
) -> None:
    """Fit a saved model to your own photos, with labels or without. It can learn new classes."""
    from fadm.workflows.adapt import run_adapt

    with work_with(jobs, not no_cache) as work:
        printout = run_adapt(
            model_file,
            data,
            out,
            unlabelled=unlabelled or [],
            classes=classes,
            legend=legend,
            trusted=trust.split(","),
            seed=seed,
            work=work,
        )
    show(printout)
