"""`fadm teach`."""

from pathlib import Path
from typing import Annotated

import typer

from fadm.cli.common import show, working
from fadm.cli.options import Jobs, Legend, Seed


def teach(
    out: Annotated[Path, typer.Option(metavar="FILE", help="The segmenter's file.")],
    manifest: Annotated[
        Path | None,
        typer.Argument(
            metavar="[MANIFEST]",
            help="path,strokes or path,mask[,leaf_mask]. Photos with neither offer the next one "
            "to teach.",
        ),
    ] = None,
    samples: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="Learn from small pictures in background/, healthy/ and lesion/."
        ),
    ] = None,
    legend: Legend = None,
    seed: Seed = 0,
    jobs: Jobs = -1,
) -> None:
    """Learn a segmenter from colour samples, a few strokes, or drawn masks."""
    from fadm.workflows.teach import run_teach

    with working() as progress:
        printout = run_teach(
            manifest,
            out,
            samples=samples,
            legend=legend,
            random_state=seed,
            n_jobs=jobs,
            progress=progress,
        )
    show(printout)
