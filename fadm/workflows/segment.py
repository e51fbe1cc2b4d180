"""Segmenting a collection: each photo's masks and pictures, and the run's tables, as files."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from fadm.datasets.dataset import Dataset
from fadm.datasets.images import is_path
from fadm.datasets.loading import Data, load_photos
from fadm.datasets.manifests import read_with_paths
from fadm.datasets.sheets import TABLE_SUFFIXES
from fadm.engine.photo import as_photos
from fadm.engine.run import Plan, run
from fadm.report.folder import write_files
from fadm.report.photo_files import Drawer, Drawn, Pictures
from fadm.report.severity_folder import SeverityFolder
from fadm.report.severity_page import Gallery, severity_page
from fadm.report.severity_text import severity_printout
from fadm.severity.grades import DEFAULT_GRADES, read_grades
from fadm.severity.measure import Measure, ScaledPhoto
from fadm.severity.results import PLOT_COLUMNS, PhotoRows, Severity, plan_trial, tabulate
from fadm.severity.scales import SCALE_COLUMNS, given_scale, listed_scales
from fadm.severity.specks import MinLesion
from fadm.severity.taught import TaughtSegmenter
from fadm.support.errors import InputError
from fadm.support.files import PathLike
from fadm.support.outputs import claim_folder, is_unedited
from fadm.support.parallel import Progress, Work, silent
from fadm.support.printout import Printout
from fadm.workflows.segment_options import OPTIONS_FILE, options_text


def segment(
    data: Data,
    out: PathLike | None = None,
    *,
    dpi: float | None = None,
    mm_per_pixel: float | None = None,
    grades: PathLike = DEFAULT_GRADES,
    summarise: str | Sequence[str] | None = None,
    time: str | None = None,
    plot: str | Sequence[str] | None = None,
    count: str = "all",
    min_lesion: str | float | None = None,
    accept: Data | None = None,
    legend: PathLike | Mapping[object, str] | None = None,
    segmenter: TaughtSegmenter | PathLike | None = None,
    threshold: str | float | None = None,
    keep_aspect: bool = False,
    pictures: str = "overlay",
    n_jobs: int | None = -1,
    progress: Progress = silent,
) -> Severity:
    """Find each leaf and its lesions, measure and grade them, and summarise a trial.

    Parameters
    ----------
    data : Dataset, path, DataFrame, (images, labels), or list of them
        A photo, a folder, a manifest or a ZIP, or only the images. No label is needed.
    out : path, optional
        A folder for the tables, masks, pictures and ``report.html``. Without it nothing is written.
    dpi : float, optional
        The scale, in pixels an inch. By default the manifest's ``dpi`` or ``mm_per_pixel``, or
        else a scan's own. With none, sizes are in pixels.
    mm_per_pixel : float, optional
        The scale, in place of `dpi`.
    grades : str or path, default="horsfall-barratt"
        That scale [1]_ numbered from 0, "irri-bacterial-blight", "irri-brown-spot", "irri-scald",
        "irri-narrow-brown-spot", or a table of ``grade,upper`` in percent.
    summarise : str or sequence of str, optional
        The columns whose values make the rows of the summary. By default, the label.
    time : str, optional
        A column of dates or days, for the area under the disease progress curve.
    plot : str or sequence of str, optional
        The columns that name the plots, which are the trial's units. By default ``plot``, or else
        ``group``. With neither, or with "", each leaf is a unit. Plots of one number in two
        blocks or sites are two plots.
    count : {"all", "necrotic"}, default="all"
        What is disease: all of each lesion, or only its dead tissue, without a yellow halo. The
        tables have ``necrotic_share`` and ``chlorotic_share`` either way.
    min_lesion : str or float, optional
        Smaller spots are specks, and count in no figure. It is an area such as "0.5mm2" or "20px",
        or a diameter such as "1mm". A bare number is in mm² or, with no scale, in pixels. By
        default 0.3 mm² if you gave a scale, and otherwise 0.01% of the leaf; drawn lesions then
        all count.
    accept : Dataset, path, DataFrame or list of paths, optional
        Photos whose outlines you have checked, as a table with a ``path`` column or as files.
        Their leaves have no doubt, and so enter the summary.
    legend : path or dict, optional
        What the values of the manifest's masks mean: "background", "leaf" or "lesion".
    segmenter : TaughtSegmenter or path, optional
        From `teach`, in place of the default, and of any masks that are still as `segment` wrote
        them.
    threshold : str or float, optional
        Also write the paper's a* mask, with this threshold of `LabSegmenter`. That mask is not
        the one that is measured.
    keep_aspect : bool, default=False
        Also write the paper's a* mask, padded to a square in place of being stretched.
    pictures : {"overlay", "row", "separate", "none"}, default="overlay"
        Beside the masks, "overlay" draws what was measured on each photo. "row" adds the paper's
        steps side by side, and "separate" adds them in a folder each.
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.
    progress : callable, optional
        Called as ``progress(stage, done, total)``.

    Returns
    -------
    Severity
        Tables of the photos, the leaves, the lesions, the plots and the trial.

    References
    ----------
    .. [1] Horsfall, J. G. and Barratt, R. W. (1945). An improved grading system for measuring plant
       disease. Phytopathology 35, 655.

    Examples
    --------
    >>> import fadm
    >>> summary = fadm.segment(fadm.write_leaves("leaves", 1, backdrop="white")).summary
    >>> summary.set_index("label")["incidence"][["healthy", "leaf_blast"]].tolist()
    [0.0, 1.0]
    """
    shown = Pictures(pictures, threshold, keep_aspect)
    measure = Measure(_taught(segmenter), MinLesion.of(min_lesion), count)
    by, plot = _column_names(summarise), _column_names(plot)
    used = [*(by or ()), *(PLOT_COLUMNS if plot is None else plot), time or "", *SCALE_COLUMNS]
    dataset = load_photos(data, by_manifest=True, metadata=used).with_legend(legend)
    trial = plan_trial(dataset, read_grades(grades), by, time, plot, count)
    photos = _to_measure(dataset, given_scale(dpi, mm_per_pixel), _accepted(dataset, accept))
    if segmenter is not None:
        photos = list(map(_without_our_masks, photos))
    work = Work(n_jobs, False, progress)

    def measure_all(drawer: Drawer, keep: Callable[[int, Drawn], None]) -> Severity:
        rows: list[PhotoRows] = []
        causes = {}
        for at, result in enumerate(
            run(photos, [Plan((measure, drawer))], work, True, "Segmenting")
        ):
            if result.failure:
                causes[at] = result.failure.cause
            else:
                rows.append(result.outputs[0].rows)
                keep(at, result.outputs[0])
        return tabulate(dataset.without(causes), rows, trial, measure.min_lesion)

    if out is None:
        return measure_all(Drawer(shown, False, frozenset()), lambda at, drawn: None)
    files, gallery = SeverityFolder(Path(out).absolute(), dataset, shown), Gallery(len(dataset))
    drawer = Drawer(shown, True, frozenset(dataset.paths[:: gallery.step]))
    inputs = [*dataset.input_files(), grades, legend, segmenter, accept]
    options = {
        **{"dpi": dpi, "mm_per_pixel": mm_per_pixel, "min_lesion": min_lesion, "count": count},
        **{"summarise": by and ",".join(by), "plot": plot and ",".join(plot), "time": time},
        **{"pictures": pictures, "threshold": threshold, "keep_aspect": keep_aspect},
        **{"grades": grades, "legend": legend},
    }
    with claim_folder("segment", out, [*files.names(), OPTIONS_FILE], inputs).writing() as draft:

        def keep(at: int, drawn: Drawn) -> None:
            files.write_photo(draft, at, drawn.files)
            gallery.offer(at, dataset.names[at], drawn, files.overlay(at))
            drawer.shows_doubts = gallery.wants_doubtful

        severity = measure_all(drawer, keep)
        page = severity_page(severity, gallery, shown, taught=segmenter is not None)
        files.write_tables(draft, severity, page)
        write_files(draft, {OPTIONS_FILE: options_text(out, options)})
    return severity


def run_segment(
    data: Path,
    out: Path,
    pictures: str = "overlay",
    threshold: str | None = None,
    keep_aspect: bool = False,
    **options: Any,
) -> Printout:
    """`fadm segment`. All the options are those of `segment`."""
    level = _name_or_number(threshold) if threshold else None
    severity = segment(
        data, out, pictures=pictures, threshold=level, keep_aspect=keep_aspect, **options
    )
    return severity_printout(severity, Pictures(pictures, level, keep_aspect), out)


def _name_or_number(text: str) -> str | float:
    return float(text) if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)", text) else text.casefold()


def _column_names(names: str | Sequence[str] | None) -> list[str] | None:
    if names is None:
        return None
    listed = names.split(",") if isinstance(names, str) else names
    return [name.strip() for name in listed if name.strip()]


def _accepted(dataset: Dataset, accept: Data | None) -> list[bool]:
    """Whether each photo is among those to accept."""
    if accept is None:
        return [False] * len(dataset)
    names: set[str] = set()
    if is_path(accept) and (table := Path(accept)).suffix.casefold() in TABLE_SUFFIXES:
        # Rows that are copied from leaves.csv name the photos as the data does, even in a ZIP.
        names = {name.replace("\\", "/") for name in read_with_paths(table).get("path", ())}
        paths = [table.parent / name for name in names]
    else:
        paths = list(load_photos(accept).paths)
    listed = set(map(os.path.realpath, paths))
    is_listed = [
        os.path.realpath(path) in listed or name.replace("\\", "/") in names
        for path, name in zip(dataset.paths, dataset.names, strict=True)
    ]
    if not any(is_listed):
        raise InputError("--accept names none of the photos that are measured.")
    return is_listed


def _to_measure(dataset: Dataset, given: float | None, accepted: list[bool]) -> list[ScaledPhoto]:
    """A scale that is given as an option outranks the manifest's."""
    scales = [given] * len(dataset) if given else listed_scales(dataset)
    return [
        ScaledPhoto(
            photo.source, photo.masks, legend=photo.legend, mm_per_pixel=scale, is_accepted=is_right
        )
        for photo, scale, is_right in zip(as_photos(dataset), scales, accepted, strict=True)
    ]


def _without_our_masks(photo: ScaledPhoto) -> ScaledPhoto:
    """Masks that are still as an earlier run wrote them must not outrank a taught segmenter."""
    if all(map(is_unedited, photo.masks.values())):
        return replace(photo, masks={})
    if "mask" in photo.masks and is_unedited(photo.masks["mask"]):
        return replace(photo, masks={"leaf_mask": photo.masks["leaf_mask"]})
    return photo


def _taught(segmenter: TaughtSegmenter | PathLike | None) -> TaughtSegmenter | None:
    if segmenter is None or isinstance(segmenter, TaughtSegmenter):
        return segmenter
    from fadm.trained.files import load_model

    if not isinstance(loaded := load_model(segmenter), TaughtSegmenter):
        raise InputError(f"{segmenter} is no segmenter. `fadm teach` makes one.")
    return loaded
