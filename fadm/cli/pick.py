"""`fadm pick`."""

from pathlib import Path
from typing import Annotated

import typer

from fadm.cli.common import show, work_with
from fadm.cli.options import Classes, Jobs, Legend, NoCache, Seed, Trust


def pick(
    data: Annotated[
        list[Path],
        typer.Argument(
            metavar="DATA...",
            help="The collection: folders to search in depth, or manifests. It needs no labels.",
        ),
    ],
    out: Annotated[
        Path,
        typer.Option(
            metavar="FILE.csv|xlsx", help="The manifest to fill in. A contact sheet goes beside it."
        ),
    ],
    count: Annotated[
        int, typer.Option(metavar="N", help="How many photos. Five for each class is a good start.")
    ] = 15,
    labelled: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE", help="The labels so far, such as earlier picks. It can be repeated."
        ),
    ] = None,
    model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A model that the labels are to adapt.")
    ] = None,
    at_random: Annotated[
        bool, typer.Option("--random", help="Draw the photos at random, to measure a model on.")
    ] = False,
    classes: Classes = None,
    legend: Legend = None,
    trust: Trust = "",
    seed: Seed = 0,
    jobs: Jobs = -1,
    no_cache: NoCache = False,
) -> None:
    """Choose the photos of a new collection that are most worth labelling."""
    from fadm.workflows.pick import run_pick

    with work_with(jobs, not no_cache) as work:
        printout = run_pick(
            data,
            out,
            count,
            labelled=labelled or [],
            model_file=model,
            at_random=at_random,
            classes=classes,
            legend=legend,
            trusted=trust.split(","),
            seed=seed,
            work=work,
        )
    show(printout)
