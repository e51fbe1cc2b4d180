"""`fadm predict`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fadm.cli.common import Jobs, Scheduler, print_table, report_left_out, say, working
from fadm.support.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

ModelFile = Annotated[Path, typer.Argument(metavar="FILE", help="A model from fadm train.")]
UNFAMILIAR = "unlike anything the model was trained on, so do not trust the label or confidence"
_ROWS_BESIDE_A_FILE = 20


def predict(
    model_file: ModelFile,
    photos: Annotated[
        list[Path],
        typer.Argument(metavar="IMAGE_OR_FOLDER...", help="Folders are searched in depth."),
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="Write every class's probability here.")
    ] = None,
    jobs: Jobs = -1,
    scheduler: Scheduler = None,
) -> None:
    """Label photos, with a confidence, and flag those unlike anything trained on."""
    from fadm.datasets.tables import left_out_file, left_out_table, write_or_remove, write_table
    from fadm.evaluation.prediction import as_trained, diagnose
    from fadm.models.files import load_model
    from fadm.support.files import check_outputs

    model = as_trained(load_model(model_file, n_jobs=jobs))
    paths, left_out = _find(photos)
    check_outputs([out, left_out_file(out)] if out else [], [model_file, *paths])
    failures: dict[int, str] = {}
    with working(scheduler) as progress:
        table = diagnose(model, paths, n_jobs=jobs, progress=progress, failures=failures)
    left_out |= {paths[row]: cause for row, cause in failures.items()}
    report_left_out(left_out)
    if table.empty:
        raise InputError("No photo could be read, so there is nothing to label.")
    if out:
        write_table(table, out)
        write_or_remove(left_out_table(left_out), left_out_file(out))
    _show(table, in_full=not out or len(table) <= _ROWS_BESIDE_A_FILE)
    if out:
        say(f"\nWrote {out}")


def _find(sources: list[Path]) -> tuple[list[str], dict[str, str]]:
    """The files, in the order given, and the folders that hold none."""
    from fadm.datasets.folders import find_images

    paths: list[str] = []
    empty = {}
    for source in sources:
        found = [source / name for name in find_images(source)] if source.is_dir() else [source]
        paths += map(str, found)
        if not found:
            empty[str(source)] = "the folder holds no images"
    return paths, empty


def _show(table: "pd.DataFrame", in_full: bool) -> None:
    flagged = table["unfamiliar"].fillna(False).astype(bool)
    if in_full:
        shown = table[["path", "predicted"]].set_axis(["Photo", "Predicted"], axis=1)
        shown["Confidence"] = table["confidence"].map("{:.1%}".format)
        if flagged.any():
            shown["Flag"] = flagged.map({True: "unfamiliar", False: ""})
        print_table(shown)
    else:
        counts = flagged.groupby(table["predicted"]).agg(Photos="size", Unfamiliar="sum")
        print_table(counts.rename_axis("Predicted").reset_index().astype(str))
    if flagged.any():
        say(f"\nUnfamiliar ({flagged.sum():,} of {len(table):,}): {UNFAMILIAR}.", wrap=True)
    elif table["unfamiliar"].isna().all():
        say("\nThis model did not come from fadm train, so it cannot flag unfamiliar photos.")
