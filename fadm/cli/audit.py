"""`fadm audit`."""

from typing import Annotated

import typer

from fadm.cli.common import (
    Classes,
    Jobs,
    Legend,
    NoCache,
    Scheduler,
    Seed,
    Sources,
    report_left_out,
    say,
    working,
)
from fadm.cli.compare import Out


def audit(
    data: Sources,
    out: Out,
    model: Annotated[
        str,
        typer.Option(
            metavar="NAME",
            help="The model that measures what a random split adds, and ranks suspects.",
        ),
    ] = "colour",
    seed: Seed = 0,
    classes: Classes = None,
    legend: Legend = None,
    jobs: Jobs = -1,
    no_cache: NoCache = False,
    scheduler: Scheduler = None,
) -> None:
    """Find copies, suspect labels, leaks and shortcuts. Your files are not changed."""
    from fadm.datasets.loading import load_dataset
    from fadm.report.audit import audit_files, audit_findings, write_audit
    from fadm.support.outputs import check_outputs
    from fadm.workflows import audit as auditing

    dataset = load_dataset(data, classes=classes, features=False, labelled=False).with_legend(
        legend
    )
    check_outputs(audit_files(out), [*dataset.input_files(), *filter(None, [classes, legend])])
    with working(scheduler) as progress:
        found = auditing.audit(
            dataset, model, random_state=seed, n_jobs=jobs, cache=not no_cache, progress=progress
        )
    write_audit(found, out)
    report_left_out(found.dataset.left_out)
    for finding in audit_findings(found):
        say(f"{finding}\n", wrap=True)
    say(f"The report is {out / 'report.html'}")
    say(f"A manifest with the groups is {out / 'groups.csv'}")
