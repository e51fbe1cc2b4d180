"""The options that several commands share, and their groups in --help."""

from pathlib import Path
from typing import Annotated, Any

import typer

DATA, SPLITS, RUNNING = "Reading the data", "Splitting the data", "Running"
TARGET = "What to predict"
NO_DATA = "name the DATA, or an earlier run with --from."


def _check_jobs(jobs: int) -> int:
    if jobs == 0:
        raise typer.BadParameter("give 1 or more, or -1 for all cores.")
    return jobs


def typed(context: typer.Context, **values: Any) -> dict[str, Any]:
    """Those of the options that the user gave, if only with their default values."""
    sources = {name: context.get_parameter_source(name) for name in values}
    return {
        name: values[name] for name, how in sources.items() if how and how.name == "COMMANDLINE"
    }


Data = Annotated[
    Path,
    typer.Argument(
        metavar="DATA",
        help="A folder of class folders, a manifest (CSV or .xlsx), or a ZIP of either.",
    ),
]
_SOURCES = typer.Argument(
    metavar="DATA...",
    help="Folders of class folders, manifests (CSV or .xlsx), or ZIPs. Each is a source.",
)
Sources = Annotated[list[Path], _SOURCES]
SourcesOrNone = Annotated[list[Path] | None, _SOURCES]
ModelFile = Annotated[Path, typer.Argument(metavar="FILE", help="A model from fadm train.")]
Out = Annotated[Path, typer.Option(metavar="DIR", help="The folder for the tables and the report.")]
Vary = Annotated[
    list[str] | None,
    typer.Option(
        metavar="PARAM=a,b",
        help="Try these values of a parameter, such as k=10,40. Or turn a step on and off: "
        "augmentation, segmentation or equalisation=on,off. It can be repeated.",
    ),
]
From = Annotated[
    Path | None,
    typer.Option("--from", metavar="settings.json", help="Take the data and options of that run."),
]

Classes = Annotated[
    Path | None,
    typer.Option(
        metavar="MAP.csv",
        help="A table with the columns 'from' and 'to' that renames classes. If 'to' is "
        "empty, the class is left out.",
        rich_help_panel=DATA,
    ),
]
Legend = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        help="A table with the columns 'value' and 'part': what the values in your masks mean.",
        rich_help_panel=DATA,
    ),
]
Trust = Annotated[
    str,
    typer.Option(
        metavar="TYPE,…",
        help="Python types from outside fadm that the model's file may import.",
        rich_help_panel=DATA,
    ),
]

Target = Annotated[
    str | None,
    typer.Option(
        metavar="COLUMN", help="The column to predict, in place of 'label'.", rich_help_panel=TARGET
    ),
]
Task = Annotated[
    str | None,
    typer.Option(
        metavar="classes|grades|numbers",
        help="What that column holds. The default is classes.",
        rich_help_panel=TARGET,
    ),
]
Order = Annotated[
    str | None,
    typer.Option(
        metavar="A,B,C",
        help="The grades, from the lowest to the highest. Grades that are numbers need none.",
        rich_help_panel=TARGET,
    ),
]
Covariates = Annotated[
    str | None,
    typer.Option(
        metavar="COL,COL",
        help="Columns of the manifest that join the features, such as age,variety.",
        rich_help_panel=TARGET,
    ),
]
Scoring = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help="The score that ranks and tunes: a column of results.csv, or a scikit-learn scorer "
        "such as f1_macro. By default accuracy, weighted_kappa for grades, and r2 for numbers.",
        rich_help_panel=TARGET,
    ),
]

Folds = Annotated[
    int | None,
    typer.Option(
        help="The number of folds. By default 10, or fewer if a class has fewer groups.",
        rich_help_panel=SPLITS,
    ),
]
GroupBy = Annotated[
    str | None,
    typer.Option(
        metavar="COLUMN",
        help="Keep photos with the same value in this column together.",
        rich_help_panel=SPLITS,
    ),
]
Augment = Annotated[
    int | None,
    typer.Option(
        metavar="N",
        help="Add flipped, turned and scaled copies, until each class has N images.",
        rich_help_panel=SPLITS,
    ),
]

Seed = Annotated[
    int,
    typer.Option(
        min=0, max=2**31 - 1, help="The seed of every random choice.", rich_help_panel=RUNNING
    ),
]
Jobs = Annotated[
    int,
    typer.Option(
        "--jobs",
        callback=_check_jobs,
        help="Cores to use. -1 is all of them.",
        rich_help_panel=RUNNING,
    ),
]
NoCache = Annotated[
    bool,
    typer.Option("--no-cache", help="Do not read or write the cache.", rich_help_panel=RUNNING),
]
Scheduler = Annotated[
    str | None,
    typer.Option(
        metavar="ADDRESS",
        help="Send the work to this Dask scheduler's workers.",
        rich_help_panel=RUNNING,
    ),
]
