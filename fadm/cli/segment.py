"""`fadm segment`."""

from pathlib import Path
from typing import Annotated

import typer

from fadm.cli.common import show, working
from fadm.cli.options import Jobs, Legend, Scheduler

_MEASURING, _TRIAL, _PICTURES = "Measuring", "A field trial", "Pictures"


def segment(
    data: Annotated[
        Path,
        typer.Argument(metavar="DATA", help="A photo, a folder of photos, a manifest or a ZIP."),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder to write to.")],
    dpi: Annotated[
        float | None,
        typer.Option(
            metavar="N",
            help="The scale. By default the manifest's dpi or mm_per_pixel, or a scan's own.",
            rich_help_panel=_MEASURING,
        ),
    ] = None,
    mm_per_pixel: Annotated[
        float | None,
        typer.Option(metavar="X", help="The scale, in place of --dpi.", rich_help_panel=_MEASURING),
    ] = None,
    count: Annotated[
        str,
        typer.Option(
            metavar="TISSUE",
            help="What is disease: all of each lesion, or necrotic for its dead tissue alone, "
            "without a yellow halo.",
            rich_help_panel=_MEASURING,
        ),
    ] = "all",
    min_lesion: Annotated[
        str | None,
        typer.Option(
            metavar="SIZE",
            help="Smaller spots are specks: 0.5mm2, 1mm across, 20px, or 0 to keep all. By default "
            "0.3mm2 if you give a scale, and otherwise 0.01% of the leaf.",
            rich_help_panel=_MEASURING,
        ),
    ] = None,
    segmenter: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="From fadm teach.", rich_help_panel=_MEASURING),
    ] = None,
    accept: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="A table whose path column lists doubtful photos that you found right.",
            rich_help_panel=_MEASURING,
        ),
    ] = None,
    grades: Annotated[
        str,
        typer.Option(
            metavar="SCALE",
            help="horsfall-barratt (numbered 0 to 11), irri-bacterial-blight, irri-brown-spot, "
            "irri-scald, or a table of grade,upper.",
            rich_help_panel=_MEASURING,
        ),
    ] = "horsfall-barratt",
    summarise: Annotated[
        str | None,
        typer.Option(
            metavar="COL,COL",
            help="Summarise by these columns, not the label.",
            rich_help_panel=_TRIAL,
        ),
    ] = None,
    plot: Annotated[
        str | None,
        typer.Option(
            metavar="COL",
            help="The column, or columns, that name the plots. By default plot, or else group.",
            rich_help_panel=_TRIAL,
        ),
    ] = None,
    time: Annotated[
        str | None,
        typer.Option(
            metavar="COL",
            help="Dates or days, for the disease progress curve.",
            rich_help_panel=_TRIAL,
        ),
    ] = None,
    pictures: Annotated[
        str,
        typer.Option(
            metavar="KIND",
            help="overlay draws what was measured on each photo. row and separate add the paper's "
            "steps, side by side or in a folder each. none writes only the masks.",
            rich_help_panel=_PICTURES,
        ),
    ] = "overlay",
    threshold: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|NUMBER",
            help="Also write the paper's a* mask, which is not the one that is measured: otsu, "
            "isodata, li, mean, minimum, triangle, yen, or an a* value (0 is grey).",
            rich_help_panel=_PICTURES,
        ),
    ] = None,
    keep_aspect: Annotated[
        bool,
        typer.Option(
            "--keep-aspect",
            help="Also write the paper's a* mask, padded square and not stretched.",
            rich_help_panel=_PICTURES,
        ),
    ] = False,
    legend: Legend = None,
    jobs: Jobs = -1,
    scheduler: Scheduler = None,
) -> None:
    """Measure each leaf and lesion, grade them, and summarise a trial."""
    from fadm.workflows.segment import run_segment

    with working(scheduler) as progress:
        printout = run_segment(
            data,
            out,
            dpi=dpi,
            mm_per_pixel=mm_per_pixel,
            count=count,
            min_lesion=min_lesion,
            accept=accept,
            segmenter=segmenter,
            grades=grades,
            summarise=summarise,
            plot=plot,
            time=time,
            pictures=pictures,
            threshold=threshold,
            keep_aspect=keep_aspect,
            legend=legend,
            n_jobs=jobs,
            progress=progress,
        )
    show(printout)
