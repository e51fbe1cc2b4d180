"""`fadm evaluate`."""

from fadm.cli.common import show, work_with
from fadm.cli.options import (
    Classes,
    Jobs,
    Legend,
    ModelFile,
    NoCache,
    Order,
    Out,
    Scheduler,
    Scoring,
    Sources,
    Target,
    Task,
    Trust,
)


def evaluate(
    model_file: ModelFile,
    data: Sources,
    out: Out,
    target: Target = None,
    task: Task = None,
    order: Order = None,
    scoring: Scoring = None,
    classes: Classes = None,
    legend: Legend = None,
    trust: Trust = "",
    jobs: Jobs = -1,
    no_cache: NoCache = False,
    scheduler: Scheduler = None,
) -> None:
    """Score a saved model on labelled photos that it was not trained on, and write a report."""
    from fadm.workflows.evaluate import run_evaluate

    with work_with(jobs, not no_cache, scheduler) as work:
        printout = run_evaluate(
            model_file,
            data,
            out,
            {"target": target, "task": task, "order": order, "scoring": scoring},
            classes=classes,
            legend=legend,
            trusted=trust.split(","),
            work=work,
        )
    show(printout)
