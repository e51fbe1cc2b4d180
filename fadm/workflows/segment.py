"""Segmenting a collection: each photo's masks and pictures, and the run's tables, as files."""

import math
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from fadm.datasets.dataset import Dataset
from fadm.datasets.loading import load_photos
from fadm.datasets.masks import fit_mask
from fadm.engine.photo import OpenPhoto, as_photos
from fadm.engine.run import Plan, run
from fadm.engine.stage import Stage
from fadm.imaging.segment import check_threshold
from fadm.report.folder import write_files
from fadm.report.picture_folders import folder_marks, output_names
from fadm.report.severity_page import MOST_SHOWN, Gallery, outlined, severity_page
from fadm.report.stages import as_picture, photo_window, side_by_side, stage_images
from fadm.report.table_files import left_out_table, write_table
from fadm.segmentation.leaf import diseased_share
from fadm.severity.measure import Measure, Measured
from fadm.severity.results import PhotoRows, Severity, Trial, carried, tabulate
from fadm.severity.scales import DEFAULT_GRADES, MM_AN_INCH, read_grades
from fadm.severity.taught import TaughtSegmenter
from fadm.support.errors import InputError, check_choice
from fadm.support.files import PathLike
from fadm.support.outputs import claim_folder
from fadm.support.parallel import Progress, Work, silent

FILES = ("severity.csv", "leaves.csv", "lesions.csv", "summary.csv", "left_out.csv", "report.html")
_MASKS = {"Lesion": "lesion_masks", "Leaf": "leaf_masks", "Mask": "paper_masks"}
_PICTURES = {
    "row": {"Row": "stages"},
    "separate": {
        **{title: title.lower() for title in ("Resized", "Enhanced", "Overlay", "Leaf", "Lesion")},
        "a*": "a_star",
    },
    "none": {},
}


def segment(
    data: Dataset | PathLike,
    out: PathLike | None = None,
    *,
    dpi: float | None = None,
    mm_per_pixel: float | None = None,
    grades: PathLike = DEFAULT_GRADES,
    summarise: str | Sequence[str] | None = None,
    time: str | None = None,
    legend: PathLike | Mapping[object, str] | None = None,
    segmenter: TaughtSegmenter | PathLike | None = None,
    threshold: str | float = "otsu",
    keep_aspect: bool = False,
    pictures: str = "row",
    n_jobs: int | None = -1,
    progress: Progress = silent,
) -> Severity:
    """Find each leaf and its lesions, measure and grade them, and summarise a trial.

    Parameters
    ----------
    data : Dataset or path
        A photo, a folder, a manifest or a ZIP. No label is needed.
    out : path, optional
        A folder for the tables, masks, pictures and ``report.html``. Without it nothing is written.
    dpi : float, optional
        The scale, in pixels an inch. By default a scan's own, and otherwise sizes are in pixels.
    mm_per_pixel : float, optional
        The scale, in place of `dpi`.
    grades : str or path, default="horsfall-barratt"
        That scale [1]_, "irri-bacterial-blight", "irri-brown-spot", "irri-scald",
        "irri-narrow-brown-spot", or a table of ``grade,upper`` in percent.
    summarise : str or sequence of str, optional
        The columns whose values make the rows of the summary. By default, the label.
    time : str, optional
        A column of dates or days, for the area under the disease progress curve.
    legend : path or dict, optional
        What the values of the manifest's masks mean: "backdrop", "leaf" or "lesion".
    segmenter : TaughtSegmenter or path, optional
        From `teach`, in place of the default.
    threshold : str or float, default="otsu"
        That of the paper's mask, as for `LabSegmenter`. No measure of disease depends on it.
    keep_aspect : bool, default=False
        Whether to pad the pictures and the paper's mask to a square, in place of stretching.
    pictures : {"row", "separate", "none"}, default="row"
        How to save each photo's stages: side by side, in a folder each, or not at all.
    n_jobs : int or None, default=-1
        Threads: -1 is one a core. It changes no result.
    progress : callable, optional
        Called as ``progress(stage, done, total)``.

    Returns
    -------
    Severity
        Tables of the photos, the leaves, the lesions and the trial.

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
    check_threshold(threshold)
    check_choice("kind of pictures", pictures, _PICTURES)
    measure = Measure(_pixel_size(dpi, mm_per_pixel), _taught(segmenter))
    dataset = (data if isinstance(data, Dataset) else load_photos(data)).with_legend(legend)
    by = summarise.split(",") if isinstance(summarise, str) else summarise
    trial = Trial.of(dataset, read_grades(grades), by, time)
    names, gallery = output_names(dataset.names), Gallery(len(dataset))
    sample = frozenset(dataset.paths[:: gallery.step])
    drawer = _Drawer(threshold, keep_aspect, _PICTURES[pictures], out is not None, sample)
    with ExitStack() as writing:
        if out is not None:
            out = Path(out).absolute()
            folders = [*_MASKS.values(), *drawer.pictures.values()]
            marks = folder_marks(folders)
            images = [
                f"{folder}/{name}{'.jpg' if folder == 'stages' else '.png'}"
                for folder in folders
                for name in names
            ]
            inputs = [*dataset.input_files(), grades, legend, segmenter]
            output = claim_folder("segment", out, [*FILES, *marks, *images], inputs)
            draft = writing.enter_context(output.writing())
        rows, causes = [], {}
        plans, work = [Plan((measure, drawer))], Work(n_jobs, False, progress)
        for row, result in enumerate(run(as_photos(dataset), plans, work, True, "Segmenting")):
            if result.failure:
                causes[row] = result.failure.cause
                continue
            measured, picture, files = result.outputs[0]
            rows.append(measured)
            gallery.offer(row, dataset.names[row], measured, picture)
            drawer.shows_doubts = len(gallery.doubtful) < MOST_SHOWN
            for (folder, suffix), content in files.items():
                write_files(draft, {f"{folder}/{names[row]}{suffix}": content})
        severity = tabulate(dataset.without(causes), rows, trial)
        if out is not None:
            write_files(draft, marks)
            written = [name for row, name in enumerate(names) if row not in causes]
            _write_tables(severity, written, out, draft)
            write_files(draft, {"report.html": severity_page(severity, gallery, bool(segmenter))})
    return severity


def _pixel_size(dpi: float | None, mm_per_pixel: float | None) -> float | None:
    if dpi is not None and mm_per_pixel is not None:
        raise InputError("Give --dpi or --mm-per-pixel, not both.")
    if not all(value is None or 0 < value < math.inf for value in (dpi, mm_per_pixel)):
        raise InputError("--dpi and --mm-per-pixel must be above 0.")
    return MM_AN_INCH / dpi if dpi else mm_per_pixel


def _taught(segmenter: TaughtSegmenter | PathLike | None) -> TaughtSegmenter | None:
    if segmenter is None or isinstance(segmenter, TaughtSegmenter):
        return segmenter
    from fadm.trained.files import load_model

    if not isinstance(loaded := load_model(segmenter), TaughtSegmenter):
        raise InputError(f"{segmenter} is no segmenter. `fadm teach` makes one.")
    return loaded


def _write_tables(severity: Severity, names: list[str], out: Path, draft: Path) -> None:
    manifest = severity.photos.assign(
        path=carried(severity.dataset).manifest(out)["path"],
        mask=[f"{_MASKS['Lesion']}/{name}.png" for name in names],
        leaf_mask=[f"{_MASKS['Leaf']}/{name}.png" for name in names],
    )
    left_out = left_out_table(severity.dataset.left_out)
    tables = manifest, severity.leaves, severity.lesions, severity.summary, left_out
    for name, table in zip(FILES, tables, strict=False):
        write_table(table, draft / name)


@dataclass
class _Drawer(Stage):
    """Turns a photo's measurements into its rows, its picture for the page, and its files."""

    takes, gives = Measure.gives, "rows and pictures"
    threshold: str | float
    keep_aspect: bool
    pictures: dict[str, str]
    writes: bool
    sample: frozenset[str]
    shows_doubts: bool = True
    """The page shows the `sample` of paths, and doubtful photos until it has enough."""

    def apply(self, measured: Measured, photo: OpenPhoto) -> tuple[PhotoRows, bytes, dict]:  # type: ignore[override]
        leaf, lesion, doubt, _ = measured.found
        stages = stage_images(measured.rgb, self.threshold, self.keep_aspect, (leaf, lesion))
        selected = stages["Mask"][..., 0] > 0
        row = {
            "diseased_share": diseased_share(leaf, lesion),
            "leaf_share": np.count_nonzero(leaf) / leaf.size,
            "paper_mask_share": selected[photo_window(leaf.shape, self.keep_aspect)].mean(),
            "n_leaves": len(measured.leaves),
            "doubt": doubt if measured.leaves else "no leaf was found",
        }
        rows = PhotoRows(row, measured.leaves, measured.lesions)
        if not self.writes:
            return rows, b"", {}
        files = {(_MASKS["Mask"], ".png"): _encoded(as_picture(selected), ".png")}
        for title, mask in {"Lesion": lesion, "Leaf": leaf}.items():
            files[_MASKS[title], ".png"] = _encoded(
                as_picture(fit_mask(mask, measured.shape)), ".png"
            )
        for title, folder in self.pictures.items():
            picture, suffix = (
                (side_by_side(stages), ".jpg") if title == "Row" else (stages[title], ".png")
            )
            files[folder, suffix] = _encoded(picture, suffix)
        if photo.photo.source not in self.sample and not (row["doubt"] and self.shows_doubts):
            return rows, b"", files
        return rows, _encoded(outlined(measured), ".jpg", cv2.IMWRITE_JPEG_QUALITY, 80), files


def _encoded(picture: np.ndarray, suffix: str, *options: int) -> bytes:
    bgr = cv2.cvtColor(picture, cv2.COLOR_RGB2BGR) if picture.ndim == 3 else picture
    return cv2.imencode(suffix, bgr, options)[1].tobytes()
