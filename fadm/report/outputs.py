"""The files that a comparison writes."""

from pathlib import Path

import numpy as np
import pandas as pd

from fadm.datasets.dataset import Dataset
from fadm.evaluation.comparison import Comparison
from fadm.evaluation.predictions import Predictions
from fadm.models.metrics import reliability
from fadm.report import tables
from fadm.report.figures import draw_all, figure_files
from fadm.report.folder import Content, as_json, write_files
from fadm.report.methods import methods
from fadm.report.page import comparison_page
from fadm.report.score_figures import FIGURES, comparison_charts
from fadm.report.table_files import left_out_table
from fadm.report.text import joined, leak_warning
from fadm.support.files import PathLike
from fadm.support.outputs import Output, claim_folder
from fadm.support.paths import path_from

_TABLES = (
    *("results", "predictions", "per_class", "paired", "by_source"),
    *("timings", "selected", "learning_curve", "history", "tuned", "ablations"),
    *("importance", "feature_clusters", "feature_map", "robustness"),
)
_TYPESET = ("results", "by_classifier", "baseline")
COMPARISON_FILES = (
    *(
        f"{name}.csv"
        for name in (*_TABLES, "confusion", "calibration", "by_classifier", "left_out")
    ),
    *(f"{name}.{kind}" for name in _TYPESET for kind in ("md", "tex")),
    *("settings.json", "methods.md", "report.html"),
    *figure_files(FIGURES),
)
"""Every file that a comparison may write."""


def write_comparison(comparison: Comparison, folder: PathLike, *, n_jobs: int | None = -1) -> None:
    """Write a comparison's tables, figures, methods and report.

    Parameters
    ----------
    comparison : Comparison
        What `compare` or `evaluate` returned.
    folder : path
        Made if need be. An earlier comparison's files in it are replaced or removed. A table
        without rows gets no file.
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.

    Examples
    --------
    >>> import fadm, os
    >>> _ = fadm.write_leaves("leaves", per_class=3)
    >>> fadm.write_comparison(fadm.compare("leaves", "texture"), "results")
    >>> os.path.exists("results/figures/accuracy.pdf")
    True
    """
    command = "compare" if comparison.study else "evaluate"
    output = claim_folder(command, folder, ["settings.json"], comparison.dataset.input_files())
    write_claimed(comparison, output, n_jobs)


def write_claimed(comparison: Comparison, output: Output, n_jobs: int | None) -> None:
    contents = _contents(comparison, output.folder, n_jobs)
    with output.writing() as draft:
        write_files(draft, contents)


def _contents(comparison: Comparison, folder: Path, n_jobs: int | None) -> dict[str, Content]:
    frames = {name: vars(comparison)[name] for name in _TABLES}
    frames["by_classifier"] = comparison.by_classifier.reset_index()
    frames["left_out"] = left_out_table(comparison.dataset.left_out)
    if not comparison.target.is_numeric:
        frames["confusion"] = _confusion(comparison.held_out)
        frames["calibration"] = _calibration(comparison.held_out)
    settings = comparison.settings | {"notes": comparison.notes}
    if comparison.study:
        settings["inputs"] = _inputs(comparison.dataset, Path(folder))
    if warning := leak_warning(settings):
        mark = f"{settings['protocol']} (leaks)"
        frames = {name: table.assign(protocol=mark) for name, table in frames.items()}
        settings = {"warning": warning} | settings
    figures = draw_all(comparison_charts(comparison), warning)
    return {
        **{f"{name}.csv": table for name, table in frames.items() if len(table)},
        **figures.files,
        "methods.md": methods(comparison),
        "report.html": comparison_page(comparison, figures.shown, n_jobs),
        **_typeset(comparison, warning),
        "settings.json": as_json(settings),
    }


def _typeset(comparison: Comparison, warning: str) -> dict[str, str]:
    """Each of `_TYPESET` that has rows, in Markdown and LaTeX."""
    corrected = "The p-values are corrected for the number of tests (Holm), and the intervals not."
    captioned = {
        "results": (tables.score_table(comparison), tables.caption(comparison)),
        "by_classifier": (
            tables.classifier_table(comparison),
            joined(warning, f"{tables.classifier_caption(comparison)}."),
        ),
        "baseline": (
            tables.baseline_table(comparison),
            joined(warning, f"{tables.baseline_caption(comparison)}.", corrected),
        ),
    }
    return {
        f"{name}.{kind}": write(table, caption)
        for name, (table, caption) in captioned.items()
        for kind, write in (("md", tables.as_markdown), ("tex", tables.as_latex))
        if len(table)
    }


def _inputs(dataset: Dataset, folder: Path) -> list[str]:
    """The data's paths from the folder, so that the two can move together."""
    sources = list(dataset.sources.values()) or [dataset.source]
    paths = [path_from(folder, path) for path in sources if path]
    return paths if len(paths) == len(sources) else []  # Some data came from no file.


def _calibration(answers: dict[str, Predictions]) -> pd.DataFrame:
    """`n_tested` is that of one repeat."""
    bins = {}
    for name, found in answers.items():
        table = reliability(found.answers.confidence, found.answers.correct)
        bins[name] = table.assign(n_tested=-(-table["n_tested"] // found.n_repeats))
    return pd.concat(bins, names=["model"]).reset_index("model")


def _confusion(answers: dict[str, Predictions]) -> pd.DataFrame:
    rows = [
        (model, found.classes[true], found.classes[predicted], count)
        for model, found in answers.items()
        for (true, predicted), count in np.ndenumerate(found.confusion())
        if count
    ]
    return pd.DataFrame(rows, columns=["model", "label", "predicted", "count"])
