"""`fadm train`."""

from pathlib import Path
from typing import Annotated

import typer

from fadm.cli.adapt import Unlabelled
from fadm.cli.common import show, work_with
from fadm.cli.options import (
    NO_DATA,
    SPLITS,
    Augment,
    Classes,
    Covariates,
    Folds,
    From,
    GroupBy,
    Jobs,
    Legend,
    NoCache,
    Order,
    Scheduler,
    Scoring,
    Seed,
    SourcesOrNone,
    Target,
    Task,
    Vary,
    typed,
)


def train(
    context: typer.Context,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The model file, such as rice.fadm.")],
    data: SourcesOrNone = None,
    model: Annotated[
        str, typer.Option(metavar="NAME", help="Any model or row of compare.")
    ] = "plus",
    unlabelled: Unlabelled = None,
    target: Target = None,
    task: Task = None,
    order: Order = None,
    covariates: Covariates = None,
    scoring: Scoring = None,
    vary: Vary = None,
    from_: From = None,
    folds: Folds = None,
    split: Annotated[
        str | None,
        typer.Option(
            metavar="folds|single|given",
            help="given is the data's own parts, and the default where it has them. single is "
            "one 80/20 split, and the default for a CNN.",
            rich_help_panel=SPLITS,
        ),
    ] = None,
    group_by: GroupBy = None,
    augment: Augment = None,
    seed: Seed = 0,
    classes: Classes = None,
    legend: Legend = None,
    jobs: Jobs = -1,
    no_cache: NoCache = False,
    scheduler: Scheduler = None,
) -> None:
    """Measure a model on held-out scenes, then train it and save it."""
    if not (data or from_):
        raise typer.BadParameter(NO_DATA)
    from fadm.workflows.train import run_train

    options = typed(
        context,
        model=model,
        target=target,
        task=task,
        order=order,
        scoring=scoring,
        covariates=covariates,
    )
    options |= typed(
        context, vary=vary, folds=folds, split=split, group_by=group_by, augment=augment
    )
    if typed(context, seed=seed):
        options["random_state"] = seed
    with work_with(jobs, not no_cache, scheduler) as work:
        printout = run_train(
            data or [],
            out,
            options,
            unlabelled=unlabelled or [],
            settings=from_,
            classes=classes,
            legend=legend,
            work=work,
        )
    show(printout)
