"""`fadm segment`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from fadm.cli.common import (
    Jobs,
    Legend,
    Scheduler,
    print_table,
    report_left_out,
    say,
    working,
)

_SUMMARY_ROWS = 60


def segment(
    data: Annotated[
        Path,
        typer.Argument(metavar="DATA", help="A photo, a folder of photos, a manifest or a ZIP."),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write to.")],
    dpi: Annotated[
        float | None, typer.Option(metavar="N", help="The scale. By default, a scan's own.")
    ] = None,
    mm_per_pixel: Annotated[float | None, typer.Option(metavar="X", help="Or this.")] = None,
    grades: Annotated[
        str,
        typer.Option(
            metavar="SCALE",
            help="horsfall-barratt, irri-bacterial-blight, irri-brown-spot, irri-scald, "
            "or a table of grade,upper.",
        ),
    ] = "horsfall-barratt",
    summarise: Annotated[
        str | None,
        typer.Option(metavar="COL,COL", help="Summarise by these columns, not the label."),
    ] = None,
    time: Annotated[
        str | None,
        typer.Option(metavar="COL", help="Dates or days, for the disease progress curve."),
    ] = None,
    legend: Legend = None,
    segmenter: Annotated[Path | None, typer.Option(metavar="FILE", help="From fadm teach.")] = None,
    threshold: Annotated[
        str,
        typer.Option(
            metavar="NAME|NUMBER",
            help="For the paper's mask: otsu, isodata, li, mean, minimum, triangle, yen, "
            "or an a* value (0 is grey).",
        ),
    ] = "otsu",
    keep_aspect: Annotated[
        bool, typer.Option("--keep-aspect", help="Pad the pictures square, and do not stretch.")
    ] = False,
    pictures: Annotated[
        str,
        typer.Option(
            metavar="row|separate|none",
            help="A photo's stages in one row, each in its own file, or only the masks.",
        ),
    ] = "row",
    jobs: Jobs = -1,
    scheduler: Scheduler = None,
) -> None:
    """Measure each leaf and lesion, grade them, and summarise a trial."""
    from fadm.report.severity_page import severity_findings, summary_table
    from fadm.workflows import segment as severity

    with working(scheduler) as progress:
        found = severity.segment(
            data,
            out,
            dpi=dpi,
            mm_per_pixel=mm_per_pixel,
            grades=grades,
            summarise=summarise,
            time=time,
            legend=legend,
            segmenter=segmenter,
            threshold=_name_or_number(threshold),
            keep_aspect=keep_aspect,
            pictures=pictures,
            n_jobs=jobs,
            progress=progress,
        )
    if len(table := summary_table(found)):
        print_table(table.head(_SUMMARY_ROWS))
    if len(table) > _SUMMARY_ROWS:
        say(f"and {len(table) - _SUMMARY_ROWS:,} more rows in summary.csv.")
    for finding in severity_findings(found):
        say(f"\n{finding}", wrap=True)
    report_left_out(found.dataset.left_out)
    say(f"\nThe report is {out / 'report.html'}, with the tables and masks beside it.")


def _name_or_number(text: str) -> str | float:
    with suppress(ValueError):
        return float(text)
    return text.casefold()
