"""`fadm compare`."""

from functools import partial
from typing import Annotated

import typer

from fadm.cli.common import show, work_with
from fadm.cli.options import (
    DATA,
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
    Out,
    Scheduler,
    Scoring,
    Seed,
    SourcesOrNone,
    Target,
    Task,
    Vary,
    typed,
)

_MORE = "More results"


def compare(
    context: typer.Context,
    out: Out,
    data: SourcesOrNone = None,
    models: Annotated[
        str | None,
        typer.Option(
            metavar="A,B",
            help="The models to compare, such as glcm,lbp+colour,plus. 'paper' means the "
            "paper's 16. The default is those, plus and border.",
        ),
    ] = None,
    classifiers: Annotated[
        str | None,
        typer.Option(
            metavar="A,B",
            help="Test each model's features with each of these: elm, kernel-elm, svm, rf, knn, "
            "lda, logistic, tree, bayes or boost.",
        ),
    ] = None,
    vary: Vary = None,
    baseline: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Test every other model against this one.")
    ] = None,
    from_: From = None,
    target: Target = None,
    task: Task = None,
    order: Order = None,
    covariates: Covariates = None,
    scoring: Scoring = None,
    importance: Annotated[
        bool,
        typer.Option(
            "--importance",
            help="Also measure which features the models rely on.",
            rich_help_panel=_MORE,
        ),
    ] = False,
    robustness: Annotated[
        bool,
        typer.Option(
            "--robustness",
            help="Also test on blurred, noisy, darker, compressed, smaller and turned photos.",
            rich_help_panel=_MORE,
        ),
    ] = False,
    learning_curve: Annotated[
        bool,
        typer.Option(
            "--learning-curve",
            help="Also train on smaller parts of the data.",
            rich_help_panel=_MORE,
        ),
    ] = False,
    folds: Folds = None,
    repeats: Annotated[
        int,
        typer.Option(help="Repeat the cross-validation with other folds.", rich_help_panel=SPLITS),
    ] = 1,
    group_by: GroupBy = None,
    hold_out: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN",
            help="Test on each value of this column in turn.",
            rich_help_panel=SPLITS,
        ),
    ] = None,
    split: Annotated[
        str,
        typer.Option(
            metavar="folds|single|given",
            help="'single' is one 80/20 split. 'given' uses the data's own train and test parts.",
            rich_help_panel=SPLITS,
        ),
    ] = "folds",
    protocol: Annotated[
        str,
        typer.Option(
            metavar="grouped|random|paper",
            help="'grouped' keeps near-duplicates together. 'random' does not, and 'paper' also "
            "augments before it splits. The last two give scores that are too high.",
            rich_help_panel=SPLITS,
        ),
    ] = "grouped",
    augment: Augment = None,
    classes: Classes = None,
    legend: Legend = None,
    features: Annotated[
        bool | None,
        typer.Option(
            "--features/--images",
            help="For a table: use its numbers as features, or use its images. By default the "
            "numbers are used if there are no paths, or ten or more columns of numbers.",
            rich_help_panel=DATA,
        ),
    ] = None,
    ignore: Annotated[
        str,
        typer.Option(
            metavar="A,B", help="Columns of numbers that are not features.", rich_help_panel=DATA
        ),
    ] = "",
    seed: Seed = 0,
    jobs: Jobs = -1,
    no_cache: NoCache = False,
    scheduler: Scheduler = None,
) -> None:
    """Cross-validate models on photos or a feature table, and write a report."""
    if not (data or from_):
        raise typer.BadParameter(NO_DATA)
    from fadm.workflows.compare import run_compare
    from fadm.workflows.repeat import run_repeat

    options = typed(
        context,
        models=models,
        classifiers=classifiers,
        vary=vary,
        baseline=baseline,
        target=target,
        task=task,
        order=order,
        covariates=covariates,
        scoring=scoring,
        importance=importance,
        robustness=robustness,
        learning_curve=learning_curve,
        folds=folds,
        repeats=repeats,
        group_by=group_by,
        hold_out=hold_out,
        split=split,
        protocol=protocol,
        augment=augment,
        seed=seed,
    )
    ignored = [name.strip() for name in ignore.split(",") if name.strip()]
    run = partial(run_repeat, from_) if from_ else run_compare
    with work_with(jobs, not no_cache, scheduler) as work:
        printout = run(
            data or [],
            out,
            options,
            classes=classes,
            features=features,
            ignore=ignored,
            legend=legend,
            work=work,
        )
    show(printout)
