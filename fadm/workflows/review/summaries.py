"""What the page says of a result. A command's own words would speak of commands and options."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from fadm.datasets.tables import read_table
from fadm.report.model_description import class_scores, interval, training_size
from fadm.report.severity_text import summary_table
from fadm.report.text import count, printable
from fadm.severity.results import Severity
from fadm.trained.model import TrainedModel

Block = str | list[list[str]]
"""A paragraph, or a table as rows under a header."""
_MOST_ROWS, _LEFT_OUT_SHOWN = 60, 20
_NO_RANDOM_SAMPLE = (
    "That shows which classes get confused. It is not the accuracy on all of your photos: those "
    "that the page picks are the hardest, and those that you confirm are the model's own answers."
)
_FIELDS = {
    "--dpi and --mm-per-pixel": "The scale",
    "Pass --dpi or --mm-per-pixel": "Set the scale in the options",
    "--min-lesion": "The smallest lesion",
    "pass --plot": "name the plots, in the options, by",
    "Change --out, or move it away.": "Move it away, and try again.",
    "Close it, or change --out.": "Close it, and try again.",
}


def in_page_words(message: str) -> str:
    """A command's error, with the page's names for its options."""
    return re.sub("|".join(map(re.escape, _FIELDS)), lambda found: _FIELDS[found[0]], message)


def model_summary(model: TrainedModel) -> Iterator[Block]:
    if report := model.info.get("adaptation"):
        yield from _adaptation(report)
        return
    yield f"Learnt from {training_size(model.info)}."
    yield _rows(class_scores(model))
    if scores := model.info.get("validation"):
        yield f"Accuracy on the labelled photos, each held out: {interval(scores)}."
        yield _NO_RANDOM_SAMPLE
    else:
        yield "No accuracy was measured. That takes labels on two different leaves of each class."


def _adaptation(report: Mapping[str, Any]) -> Iterator[Block]:
    yield f"Adapted to {count(sum(report['images'].values()), 'labelled photo')}."
    yield [["Class", "Labels"], *([name, f"{n:,}"] for name, n in report["images"].items())]
    if "after" in report:
        yield (
            f"Accuracy on them before: {interval(report['before'])}. After, each held out: "
            f"{interval(report['after'])}."
        )
        yield _NO_RANDOM_SAMPLE
    if not report["changed"]:
        yield "The model's answers are unchanged. Label some photos of each class."


def predictions_summary(file: Path, left_out: Mapping[str, str]) -> Iterator[Block]:
    table = read_table(file, ("predicted",))
    sizes = sorted(Counter(table["predicted"]).items())
    yield [["The model's answer", "Photos"], *([name, f"{n:,}"] for name, n in sizes)]
    if unfamiliar := int((table["unfamiliar"] == "True").sum()):
        yield (
            f"Unfamiliar: {count(unfamiliar, 'photo')}, unlike those that the model learnt from. "
            "Do not trust their answers."
        )
    yield from _left_out(left_out)


def severity_summary(severity: Severity) -> Iterator[Block]:
    if len(table := summary_table(severity)):
        yield _rows(table.head(_MOST_ROWS))
    if len(table) > _MOST_ROWS:
        yield f"summary.csv has all {len(table):,} rows."
    leaves, photos = severity.leaves, severity.photos
    yield f"{count(len(leaves), 'leaf', 'leaves')} in {count(len(photos), 'photo')}."
    if doubtful := int((leaves["doubt"] != "").sum()):
        yield (
            f"The summary leaves out {count(doubtful, 'doubtful leaf', 'doubtful leaves')}. In "
            "Measure, correct each outline with strokes, or accept it if it is right."
        )
    if leafless := int((photos["n_leaves"] == 0).sum()):
        yield f"No leaf was found in {count(leafless, 'photo')}."
    if len(leaves) and leaves["mm_per_pixel"].isna().all():
        yield "Sizes are in pixels. For millimetres, set the scale in the options."
    yield from _left_out(severity.dataset.left_out)


def _left_out(causes: Mapping[str, str]) -> Iterator[Block]:
    if rows := [list(map(printable, entry)) for entry in list(causes.items())[:_LEFT_OUT_SHOWN]]:
        yield [[f"Left out ({len(causes):,})", "Cause"], *rows]


def _rows(table: pd.DataFrame) -> list[list[str]]:
    return [list(map(str, table.columns)), *table.astype(str).to_numpy().tolist()]
