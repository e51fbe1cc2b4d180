"""`fadm explain`."""

from pathlib import Path
from typing import Annotated

import typer

from fadm.cli.common import show, work_with
from fadm.cli.options import (
    DATA,
    Jobs,
    Legend,
    ModelFile,
    Seed,
    Trust,
)


def explain(
    model_file: ModelFile,
    image: Annotated[Path, typer.Argument(metavar="IMAGE", help="One photo.")],
    out: Annotated[Path, typer.Option(metavar="FILE.png", help="The heat map to write.")],
    label: Annotated[
        str | None, typer.Option(metavar="CLASS", help="Explain this class, not the predicted one.")
    ] = None,
    mask: Annotated[
        Path | None,
        typer.Option(
            help="The lesions, for a model that was trained on masks.", rich_help_panel=DATA
        ),
    ] = None,
    leaf_mask: Annotated[
        Path | None,
        typer.Option(
            help="The leaves, for a model that was trained on those.", rich_help_panel=DATA
        ),
    ] = None,
    covariates: Annotated[
        str,
        typer.Option(
            metavar="COL=VALUE,…",
            help="The photo's values, for a model that was trained with covariates.",
            rich_help_panel=DATA,
        ),
    ] = "",
    seed: Seed = 0,
    legend: Legend = None,
    trust: Trust = "",
    jobs: Jobs = -1,
) -> None:
    """Draw which regions of a photo led to the answer, and list each family's effect."""
    from fadm.workflows.explain import run_explain

    files = {"mask": mask, "leaf_mask": leaf_mask}
    masks = {column: str(file) for column, file in files.items() if file}
    with work_with(jobs, False) as work:
        printout = run_explain(
            model_file,
            image,
            out,
            label=label,
            masks=masks,
            covariates=covariates,
            legend=legend,
            trusted=trust.split(","),
            seed=seed,
            work=work,
        )
    show(printout)
