"""`fadm evaluate`."""

from fadm.cli.common import (
    Classes,
    Jobs,
    Legend,
    NoCache,
    Scheduler,
    Sources,
    Trust,
    print_table,
    report_left_out,
    say,
    working,
)
from fadm.cli.compare import Out, show_findings
from fadm.cli.predict import ModelFile


def evaluate(
    model_file: ModelFile,
    data: Sources,
    out: Out,
    classes: Classes = None,
    legend: Legend = None,
    trust: Trust = "",
    jobs: Jobs = -1,
    no_cache: NoCache = False,
    scheduler: Scheduler = None,
) -> None:
    """Score a saved model on labelled photos that it was not trained on, and write a report."""
    from fadm.datasets.loading import load_dataset
    from fadm.report.outputs import comparison_files, write_comparison
    from fadm.report.tables import class_table, data_size
    from fadm.support.outputs import check_outputs
    from fadm.trained.files import load_model
    from fadm.workflows import evaluate as scoring

    model = load_model(model_file, trusted=trust.split(","), n_jobs=jobs)
    dataset = load_dataset(data, classes=classes, features=False).with_legend(legend)
    check_outputs(
        comparison_files(out),
        [*dataset.input_files(), *filter(None, [model_file, classes, legend])],
    )
    with working(scheduler) as progress:
        scored = scoring.evaluate(
            model, dataset, n_jobs=jobs, cache=not no_cache, progress=progress
        )
    write_comparison(scored, out)
    report_left_out(scored.dataset.left_out)
    say(f"{data_size(scored)}. Scores in percent:\n")
    print_table(class_table(scored))
    show_findings(scored)
    say(f"\nThe report is {out / 'report.html'}")
