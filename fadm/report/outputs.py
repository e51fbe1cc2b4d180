"""The files that a comparison writes."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from fadm.datasets.dataset import Dataset
from fadm.evaluation.comparison import Comparison
from fadm.evaluation.predictions import Predictions
from fadm.models.metrics import reliability
from fadm.report.figures import draw_all, figure_files
from fadm.report.folder import Content, as_json, write_files
from fadm.report.methods import methods
from fadm.report.page import comparison_page
from fadm.report.score_figures import FIGURES, comparison_charts
from fadm.report.table_files import left_out_table
from fadm.report.tables import (
    as_latex,
    as_markdown,
    baseline_table,
    caption,
    classifier_table,
    score_table,
)
from fadm.report.text import leak_warning
from fadm.support.files import PathLike
from fadm.support.outputs import Output, claim_folder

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
        Threads: -1 is one a core. It changes no result.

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
    answers = comparison.held_out
    tables = {name: vars(comparison)[name] for name in _TABLES}
    tables |= {
        "confusion": _confusion(answers),
        "calibration": _calibration(answers),
        "by_classifier": comparison.by_classifier.reset_index(),
        "left_out": left_out_table(comparison.dataset.left_out),
    }
    settings = comparison.settings | {"notes": comparison.notes}
    if comparison.study:
        settings["inputs"] = _inputs(comparison.dataset, Path(folder))
    if warning := leak_warning(settings):
        mark = f"{settings['protocol']} (leaks)"
        tables = {name: table.assign(protocol=mark) for name, table in tables.items()}
        settings = {"warning": warning} | settings
    figures = draw_all(comparison_charts(comparison, answers), warning)
    contents: dict[str, Content] = {
        **{f"{name}.csv": table for name, table in tables.items() if len(table)},
        **figures.files,
        "methods.md": methods(comparison),
        "report.html": comparison_page(comparison, answers, figures.shown, n_jobs),
    }
    for name, table, text in zip(
        _TYPESET,
        (score_table(comparison), classifier_table(comparison), baseline_table(comparison)),
        (
            caption(comparison),
            f"{warning} Accuracy in percent by feature stage and classifier, with 95% intervals.",
            f"{warning} Differences in accuracy from {comparison.baseline}, in points. The "
            "p-values are corrected for the number of tests (Holm), and the intervals are not.",
        ),
        strict=True,
    ):
        if len(table):
            contents[f"{name}.md"] = as_markdown(table, text.strip())
            contents[f"{name}.tex"] = as_latex(table, text.strip())
    return contents | {"settings.json": as_json(settings)}


def _inputs(dataset: Dataset, folder: Path) -> list[str]:
    """The data's paths from the folder, so that the two can move together."""
    folder, sources = folder.resolve(), list(dataset.sources.values()) or [dataset.source]
    if not all(path and path.anchor == folder.anchor for path in sources):
        return []  # Not from a file, or on another drive.
    return [Path(os.path.relpath(str(path), folder)).as_posix() for path in sources]


def _calibration(answers: dict[str, Predictions]) -> pd.DataFrame:
    bins = {
        name: reliability(found.answers.confidence, found.answers.correct)
        for name, found in answers.items()
    }
    return pd.concat(bins, names=["model"]).reset_index("model")


def _confusion(answers: dict[str, Predictions]) -> pd.DataFrame:
    rows = [
        (model, found.classes[true], found.classes[predicted], count)
        for model, found in answers.items()
        for (true, predicted), count in np.ndenumerate(found.confusion())
        if count
    ]
    return pd.DataFrame(rows, columns=["model", "label", "predicted", "count"])
