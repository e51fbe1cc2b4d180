"""The files that a comparison writes."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from fadm.datasets.dataset import Dataset
from fadm.evaluation.comparison import Comparison
from fadm.evaluation.metrics import Outcomes, outcomes_by_model, reliability
from fadm.report.figures import FIGURES, comparison_charts, draw_all, figure_files
from fadm.report.folder import write_run
from fadm.report.methods import methods
from fadm.report.page import comparison_page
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

_TABLES = (
    *("results", "predictions", "per_class", "paired", "by_source"),
    *("timings", "selected", "learning_curve", "history", "tuned"),
)
_TYPESET = ("results", "by_classifier", "baseline")


def comparison_files(folder: PathLike) -> list[Path]:
    """Every file that `write_comparison` may write or remove."""
    names = [
        f"{name}.csv"
        for name in (*_TABLES, "confusion", "calibration", "by_classifier", "left_out")
    ]
    names += ["settings.json", "results.md", "results.tex", "methods.md", "report.html"]
    names += [f"{name}.{kind}" for name in _TYPESET[1:] for kind in ("md", "tex")]
    names += figure_files(FIGURES)
    return [Path(folder, name) for name in names]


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
    outcomes = dict(outcomes_by_model(comparison.predictions))
    tables = {name: getattr(comparison, name) for name in _TABLES}
    tables |= {
        "confusion": _confusion(outcomes),
        "calibration": _calibration(outcomes),
        "by_classifier": comparison.by_classifier.reset_index(),
        "left_out": left_out_table(comparison.dataset.left_out),
    }
    settings = comparison.settings | {"notes": comparison.notes}
    if "asked" in settings:
        settings["inputs"] = _inputs(comparison.dataset, Path(folder))
    if warning := leak_warning(settings):
        mark = f"{settings['protocol']} (leaks)"
        tables = {name: table.assign(protocol=mark) for name, table in tables.items()}
        settings = {"warning": warning} | settings
    figures = draw_all(comparison_charts(comparison, outcomes), warning)
    contents = {
        **{f"{name}.csv": table for name, table in tables.items() if len(table)},
        **figures.files,
        "methods.md": methods(comparison),
        "report.html": comparison_page(comparison, outcomes, figures.shown),
    }
    for name, table, text in zip(
        _TYPESET,
        (score_table(comparison), classifier_table(comparison), baseline_table(comparison)),
        (
            caption(comparison),
            f"{warning} Accuracy in percent by feature stage and classifier, with 95% intervals.",
            f"{warning} Differences in accuracy from {comparison.baseline}, in points. The "
            "p-values carry Holm's correction, and the intervals do not.",
        ),
        strict=True,
    ):
        if len(table):
            contents[f"{name}.md"] = as_markdown(table, text.strip())
            contents[f"{name}.tex"] = as_latex(table, text.strip())
    write_run(contents, settings, Path(folder, "settings.json"), comparison_files(folder))


def _inputs(dataset: Dataset, folder: Path) -> list[str]:
    """The way from the folder to the data, so that the two can move together."""
    sources = list(dataset.sources.values()) or [dataset.source]
    try:
        return [Path(os.path.relpath(path, folder.resolve())).as_posix() for path in sources]  # type: ignore[arg-type]
    except (ValueError, TypeError):  # On another drive, or not from a file.
        return []


def _calibration(outcomes: dict[str, Outcomes]) -> pd.DataFrame:
    bins = {name: reliability(found.confidence, found.correct) for name, found in outcomes.items()}
    return pd.concat(bins, names=["model"]).reset_index("model")


def _confusion(outcomes: dict[str, Outcomes]) -> pd.DataFrame:
    rows = [
        (model, found.classes[true], found.classes[predicted], count)
        for model, found in outcomes.items()
        for (true, predicted), count in np.ndenumerate(found.confusions().sum(0))
        if count
    ]
    return pd.DataFrame(rows, columns=["model", "label", "predicted", "count"])
