"""`fadm train`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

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
from fadm.cli.compare import NO_DATA, show_findings, typed


def train(
    context: typer.Context,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The model file, such as rice.fadm.")],
    data: SourcesOrNone = None,
    model: Annotated[
        str, typer.Option(metavar="NAME", help="Any model or row of compare.")
    ] = "plus",
    vary: Vary = None,
    from_: From = None,
    folds: Folds = None,
    split: Annotated[
        str | None,
        typer.Option(
            metavar="folds|single|given",
            help="given is the data's own parts, and the default where it has them. single is "
            "one 80/20 split, and the default for a CNN.",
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
    from fadm.datasets.loading import load_dataset
    from fadm.evaluation.design import Design
    from fadm.evaluation.rows import Question
    from fadm.report.findings import best_model
    from fadm.report.table_files import write_table
    from fadm.report.tables import class_table, data_size
    from fadm.support.outputs import check_outputs, together
    from fadm.support.parallel import Work
    from fadm.trained.files import save_model
    from fadm.workflows.repeat import Record
    from fadm.workflows.train import validate_and_fit

    question = Question.of([model], None, vary, None)
    design = Design(folds=folds, augment=augment, seed=seed, group_by=group_by)
    if from_:
        record = Record(from_)
        dataset, question = record.dataset(data, classes=classes, features=False), record.row(model)
        recorded = {name: record.design[name] for name in ("augment", "seed", "group_by")}
        design = replace(design, **{k: v for k, v in recorded.items() if not typed(context, k)})
        question = replace(question, vary=vary or question.vary)
    elif data:
        dataset = load_dataset(data, classes=classes, features=False)
    else:
        raise typer.BadParameter(NO_DATA)
    dataset = dataset.with_legend(legend)
    outputs = [out, *[out.with_name(f"{out.stem}.by_source.csv")] * bool(dataset.sources)]
    check_outputs(outputs, [*dataset.input_files(), *filter(None, [classes, legend, from_])])
    with working(scheduler) as progress:
        work = Work(jobs, not no_cache, progress)
        trained, validation, test = validate_and_fit(dataset, question, design, split, work)
    with together(out.parent, [file.name for file in outputs]) as draft:
        save_model(trained, draft / out.name)
        if len(validation.by_source):
            write_table(validation.by_source, draft / outputs[1].name)
    report_left_out(validation.dataset.left_out)
    say(f"{data_size(validation)}. Scores on held-out groups, in percent:\n")
    print_table(class_table(validation))
    show_findings(validation)
    if test:
        report_left_out(test.dataset.left_out)
        say(f"\nOn the {len(test.predictions):,} test photos, {best_model(test)}", wrap=True)
    n_fitted = sum(trained.info["images"].values())
    every = "all " * (n_fitted == len(validation.dataset) and "test" not in trained.info)
    say(f"\nTrained on {every}{n_fitted:,} photos, and saved to {out}")
    if len(validation.by_source):
        say(f"The scores by source are in {outputs[1]}")
