"""`fadm adapt`."""

from pathlib import Path
from typing import Annotated

import typer

from fadm.cli.common import (
    Classes,
    Jobs,
    Legend,
    NoCache,
    Seed,
    Trust,
    report_left_out,
    say,
    working,
)
from fadm.cli.predict import ModelFile


def adapt(
    model_file: ModelFile,
    data: Annotated[
        Path,
        typer.Argument(
            metavar="DATA", help="A few of your photos: class folders, one folder, or a manifest."
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The new model's file.")],
    classes: Classes = None,
    seed: Seed = 0,
    legend: Legend = None,
    trust: Trust = "",
    jobs: Jobs = -1,
    no_cache: NoCache = False,
) -> None:
    """Fit a saved model to your own photos, with labels or without. It can learn new classes."""
    from fadm.datasets.loading import load_photos
    from fadm.report.findings import adaptation_findings
    from fadm.support.outputs import check_outputs
    from fadm.support.parallel import Work
    from fadm.trained.files import load_model, save_model
    from fadm.workflows.adapt import adapt_and_list

    model, dataset = (
        load_model(model_file, trusted=trust.split(","), n_jobs=jobs),
        load_photos(data).with_legend(legend),
    )
    check_outputs([out], [model_file, *dataset.input_files(), *filter(None, [classes, legend])])
    with working() as progress:
        adapted, left_out = adapt_and_list(
            model, dataset, classes, seed, Work(jobs, not no_cache, progress)
        )
    save_model(adapted, out)
    report_left_out(left_out)
    for finding in adaptation_findings(adapted.info["adaptation"]):
        say(f"{finding}\n", wrap=True)
    say(f"Saved to {out}")
