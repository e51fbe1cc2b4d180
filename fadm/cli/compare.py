"""`fadm compare` and `fadm demo`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fadm.cli.common import (
    Augment,
    Classes,
    Folds,
    From,
    GroupBy,
    Jobs,
    Legend,
    NoCache,
    Scheduler,
    Seed,
    SourcesOrNone,
    Vary,
    print_table,
    report_left_out,
    say,
    working,
)

if TYPE_CHECKING:
    from fadm.evaluation.comparison import Comparison

NO_DATA = "name the DATA, or an earlier run with --from."
Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder for the tables and the report.")]


def compare(
    context: typer.Context,
    out: Out,
    data: SourcesOrNone = None,
    models: Annotated[
        str | None,
        typer.Option(
            metavar="A,B",
            help="Model names, or 'paper' for Table IV's 16. By default those, plus and border.",
        ),
    ] = None,
    classifiers: Annotated[
        str | None,
        typer.Option(
            metavar="elm,svm,rf,knn", help="Test each model's features with each of these."
        ),
    ] = None,
    vary: Vary = None,
    baseline: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Test every row against this one.")
    ] = None,
    from_: From = None,
    folds: Folds = None,
    repeats: Annotated[int, typer.Option(help="How many times the folds are drawn.")] = 1,
    protocol: Annotated[
        str,
        typer.Option(
            metavar="grouped|random|paper",
            help="grouped keeps copies and scenes together. random does not, and paper also "
            "augments before it splits: both leak.",
        ),
    ] = "grouped",
    split: Annotated[
        str,
        typer.Option(
            metavar="folds|single|given",
            help="single is one 80/20 split. given is the data's own train and test parts.",
        ),
    ] = "folds",
    group_by: GroupBy = None,
    hold_out: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="Test on each value of this column in turn."),
    ] = None,
    augment: Augment = None,
    learning_curve: Annotated[
        bool, typer.Option("--learning-curve", help="Also train on parts of the data.")
    ] = False,
    features: Annotated[
        bool | None,
        typer.Option(
            "--features/--images",
            help="Whether a table's numbers are features, or notes on its images. By default they "
            "are features if it has no paths, or ten columns of them.",
        ),
    ] = None,
    ignore: Annotated[
        str,
        typer.Option(metavar="A,B", help="A feature table's numeric columns that are no features."),
    ] = "",
    seed: Seed = 0,
    classes: Classes = None,
    legend: Legend = None,
    jobs: Jobs = -1,
    no_cache: NoCache = False,
    scheduler: Scheduler = None,
) -> None:
    """Cross-validate models on photos or a feature table, and write a report."""
    from fadm.datasets.loading import load_dataset
    from fadm.report.outputs import comparison_files, write_comparison
    from fadm.report.tables import baseline_table, classifier_table, display_table
    from fadm.support.outputs import check_outputs
    from fadm.workflows import compare as runner
    from fadm.workflows.repeat import Record

    record = Record(from_) if from_ else None
    metadata = [name.strip() for name in (group_by, hold_out, *ignore.split(",")) if name]
    if record:
        dataset = record.dataset(data, classes=classes, features=features, metadata=metadata)
    elif data:
        dataset = load_dataset(data, classes=classes, features=features, metadata=metadata)
    else:
        raise typer.BadParameter(NO_DATA)
    dataset = dataset.with_legend(legend)
    options: dict[str, Any] = {
        **{"models": models, "classifiers": classifiers, "vary": vary, "baseline": baseline},
        **{"folds": folds, "repeats": repeats, "protocol": protocol, "split": split},
        **{"group_by": group_by, "hold_out": hold_out, "augment": augment},
        **{"learning_curve": learning_curve, "random_state": seed},
    }
    if record:
        options = record.options(
            {k: v for k, v in options.items() if typed(context, k.replace("random_state", "seed"))}
        )
    check_outputs(comparison_files(out), [*dataset.input_files(), *filter(None, [classes, legend])])
    with working(scheduler) as progress:
        comparison = runner.compare(
            dataset, **options, n_jobs=jobs, cache=not no_cache, progress=progress
        )
    comparison = record.checked(comparison) if record else comparison
    write_comparison(comparison, out, n_jobs=jobs)
    report_left_out(comparison.dataset.left_out)
    print_table(display_table(comparison))
    for title, table in (
        ("Accuracy by stage and classifier", classifier_table(comparison)),
        (f"Against {comparison.baseline}, in points", baseline_table(comparison)),
    ):
        if len(table):
            say(f"\n{title}:\n")
            print_table(table)
    show_findings(comparison)
    say(f"\nThe report is {out / 'report.html'}")


def typed(context: typer.Context, option: str) -> bool:
    """Whether the user gave it, if only with its default value."""
    return getattr(context.get_parameter_source(option), "name", "") == "COMMANDLINE"


def show_findings(comparison: "Comparison") -> None:
    from fadm.report.findings import findings
    from fadm.report.tables import source_table

    if len(sources := source_table(comparison)):
        say("\nOn each source, from a model not trained on those photos:\n")
        print_table(sources)
    for finding in findings(comparison):
        say(f"\n{finding}", wrap=True)


def demo(
    context: typer.Context, out: Out, seed: Seed = 0, jobs: Jobs = -1, no_cache: NoCache = False
) -> None:
    """Draw synthetic leaves of the six classes, and compare the models on them."""
    from fadm.datasets.synthetic import CLASSES, write_leaves
    from fadm.support.outputs import check_outputs

    leaves = out / f"synthetic-leaves-{seed}"
    check_outputs([out / "report.html", *(leaves / label / "0000.png" for label in CLASSES)])
    write_leaves(leaves, random_state=seed)
    say(f"The leaves in {leaves} are synthetic: these scores say nothing of real photos.\n")
    compare(context, out, [leaves], seed=seed, jobs=jobs, no_cache=no_cache)
