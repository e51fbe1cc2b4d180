"""The options that a review measures with: the user's latest, from the page or from a command."""

import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from fadm.datasets.dataset import FILE_COLUMNS, Dataset
from fadm.severity.grades import DEFAULT_GRADES, GRADE_SCALES, read_grades
from fadm.severity.measure import COUNTS
from fadm.severity.results import carried, plan_trial
from fadm.severity.scales import given_scale, scale_columns, scanned_dpi
from fadm.severity.specks import MinLesion
from fadm.support.errors import InputError, check_choice
from fadm.workflows.review.digests import digest
from fadm.workflows.review.folder import SEVERITY, ReviewFolder
from fadm.workflows.review.summaries import in_page_words
from fadm.workflows.segment_options import OPTIONS_FILE, options_text, read_options

Options = dict[str, Any]
"""Keywords of `segment`, without those that have their defaults."""
NUMBERS = ("dpi", "mm_per_pixel")
TEXTS = ("min_lesion", "count", "grades", "summarise", "plot", "time")
_DEFAULTS = {"count": "all", "grades": DEFAULT_GRADES, "pictures": "overlay", "keep_aspect": False}
_LAST_RUN = "last_run"
"""Beside the options, a digest of those of the last run that was noticed."""


class MeasureOptions:
    """The page sets `NUMBERS` and `TEXTS`. Any other, from a command, it can only drop."""

    def __init__(self, folder: ReviewFolder, dataset: Dataset) -> None:
        self._folder, self._dataset = folder, dataset
        self._lock = threading.RLock()
        self._own_run = ""
        kept = (folder.path / OPTIONS_FILE, folder.path / SEVERITY / OPTIONS_FILE)
        if not any(map(Path.exists, kept)) and (scale := self._scale_of_old_tables()):
            self._save({"mm_per_pixel": scale}, "")
        self.current()

    def current(self) -> Options:
        """If a command has measured into the review's folder since, its options take over."""
        with self._lock:
            options = read_options(self._folder.path)
            noticed = options.pop(_LAST_RUN, "")
            if (self._folder.path / SEVERITY / OPTIONS_FILE).exists():
                run = _plain(read_options(self._folder.path / SEVERITY))
                if (latest := self._digest(run)) != noticed:
                    options = options if latest == self._own_run else run
                    self._save(options, latest)
            return options

    def for_a_run(self) -> Options:
        """As `current`, and the run will not undo what the user changes meanwhile."""
        with self._lock:
            options = self.current()
            self._own_run = self._digest(options)
            return options

    def change(self, values: Mapping[str, Any]) -> None:
        """None puts an option back to its default."""
        with self._lock:
            before = self.current()
            options = _plain(before | dict(values))
            if options.get("grades") != before.get("grades"):  # No path comes from a request.
                check_choice("grades", options.get("grades", DEFAULT_GRADES), GRADE_SCALES)
            try:
                self._check(options)
            except InputError as error:
                raise InputError(in_page_words(str(error))) from error
            self._save(options, read_options(self._folder.path).get(_LAST_RUN, ""))

    def form(self) -> dict[str, Any]:
        """The options, and what there is to choose from."""
        names = carried(self._dataset, None).table().columns
        unused = {"path", *FILE_COLUMNS, *([] if any(self._dataset.labels) else ["label"])}
        return {
            "options": {name: _DEFAULTS[name] for name in ("count", "grades")} | self.current(),
            "columns": [name for name in names if name.casefold() not in unused],
            "grades": sorted(GRADE_SCALES),
        }

    def _check(self, options: Options) -> None:
        given_scale(options.get("dpi"), options.get("mm_per_pixel"))
        MinLesion.of(options.get("min_lesion"))
        check_choice("count", count := options.get("count", "all"), COUNTS)
        by, plot = (
            list(filter(None, options[name].split(","))) if name in options else None
            for name in ("summarise", "plot")
        )
        grades = read_grades(options.get("grades", DEFAULT_GRADES))
        plan_trial(self._dataset, grades, by, options.get("time"), plot, count)

    def _digest(self, options: Options) -> str:
        return digest(options_text(self._folder.path, dict(sorted(options.items()))))

    def _save(self, options: Options, last_run: str) -> None:
        text = options_text(self._folder.path, options | {_LAST_RUN: last_run})
        self._folder.write_text(OPTIONS_FILE, text)

    def _scale_of_old_tables(self) -> float | None:
        """Up to 0.3.1 a run kept no options, but its tables show a scale that it was given."""
        try:
            leaves = pd.read_csv(self._folder.path / SEVERITY / "leaves.csv")
            [scale] = leaves["mm_per_pixel"].astype(float).unique()
            is_own = scanned_dpi(Path(self._dataset.paths[0]).read_bytes())
        except (OSError, KeyError, ValueError, InputError):
            return None
        return float(scale) if scale > 0 and not (is_own or scale_columns(self._dataset)) else None


def _plain(options: Options) -> Options:
    """In the form that a command line gives them, which has none for a legend as a dict."""
    numbers = {name: float(options[name]) for name in NUMBERS if options.get(name) is not None}
    return {
        name: ",".join(value) if isinstance(value, list) else value
        for name, value in (options | numbers).items()
        if value is not None and value != _DEFAULTS.get(name) and not isinstance(value, dict)
    }
