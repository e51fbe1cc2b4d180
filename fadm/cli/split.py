"""`fadm split`."""

from pathlib import Path
from typing import Annotated

import typer

from fadm.cli.common import (
    Classes,
    Jobs,
    NoCache,
    Seed,
    Sources,
    print_table,
    report_left_out,
    say,
    working,
)


def split(
    data: Sources,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the parts.")],
    shares: Annotated[
        str, typer.Option(metavar="TRAIN,VALID,TEST", help="Valid's or test's may be 0.")
    ] = "70,15,15",
    folders: Annotated[
        bool, typer.Option("--folders", help="Also copy the photos to DIR/PART/CLASS.")
    ] = False,
    unique: Annotated[
        bool, typer.Option("--unique", help="Keep one photo of each set of copies.")
    ] = False,
    group_by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Keep this column's values together too.")
    ] = None,
    seed: Seed = 0,
    classes: Classes = None,
    jobs: Jobs = -1,
    no_cache: NoCache = False,
) -> None:
    """Make train, valid and test parts with no scene on two sides. Your files are not changed."""
    import pandas as pd

    from fadm.datasets.loading import load_dataset
    from fadm.evaluation.design import Design
    from fadm.evaluation.dividing import PARTS
    from fadm.models.variants import parse_value, split_commas
    from fadm.support.parallel import Work
    from fadm.workflows.split import split_with_notes

    dataset = load_dataset(data, classes=classes, features=False, labelled=False)
    numbers: list = [parse_value(share.rstrip("%")) for share in split_commas(shares)]
    with working() as progress:
        design, work = Design(seed=seed, group_by=group_by), Work(jobs, not no_cache, progress)
        dataset, notes = split_with_notes(dataset, out, numbers, folders, unique, design, work)
    copies = {name for name, why in dataset.left_out.items() if why.startswith("a copy of ")}
    report_left_out({name: why for name, why in dataset.left_out.items() if name not in copies})
    counts = pd.crosstab(dataset.labels, dataset.column("split"), rownames=["Class"])
    print_table(counts[[part for part in PARTS if part in counts]].reset_index().astype(str))
    notes += [f"Left out {len(copies):,} copies, which left_out.csv lists."] * unique
    for note in notes:
        say(f"\n{note}", wrap=True)
    say(f"\nNo scene is in two parts. `fadm train {out / 'all.csv'}` uses them.")
