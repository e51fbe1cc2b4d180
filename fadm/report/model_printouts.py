"""What the commands that make and use a trained model print."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from fadm.evaluation.comparison import Comparison
from fadm.report.findings import best_model
from fadm.report.model_description import (
    adaptation_findings,
    class_scores,
    class_sizes,
    interval,
    training_size,
)
from fadm.report.notes import sentence
from fadm.report.printouts import finding_blocks, titled
from fadm.report.tables import class_table, data_size
from fadm.report.text import MISSING
from fadm.support.notes import Note
from fadm.support.printout import Printout
from fadm.trained.explanation import Explanation
from fadm.trained.model import TrainedModel

UNFAMILIAR = "unlike anything the model was trained on, so do not trust the label or confidence"
_ROWS_BESIDE_A_FILE = 20
"""More photos than this are counted by class, if their table is also written to a file."""
_FAITHFUL = 0.5
"""A heat map that accounts for less of the model's reactions is only a rough guide."""


def training_printout(
    model: TrainedModel,
    validation: Comparison,
    test: Comparison | None,
    left_out: dict[str, str],
    file: Path,
    sources: Path,
) -> Printout:
    title = f"{data_size(validation)}. Scores on held-out groups, in percent:"
    blocks = [title, class_table(validation), *finding_blocks(validation)]
    if test:
        blocks.append(f"On the {len(test.predictions):,} test photos, {best_model(test)}")
    n_fitted = sum(model.info["images"].values())
    which = "all " if n_fitted == len(validation.dataset) and not test else ""
    blocks.append(f"Trained on {which}{n_fitted:,} photos, and saved to {file}")
    if len(validation.by_source):
        blocks.append(f"The scores by source are in {sources}")
    return Printout(blocks, left_out)


def few_labels_printout(model: TrainedModel, left_out: dict[str, str], file: Path) -> Printout:
    """For a model that learnt from unlabelled photos too, or had too few labels to validate on."""
    info = model.info
    blocks = [f"Learnt from {training_size(info)}.", class_scores(model)]
    if "validation" in info:
        blocks.append(
            f"Accuracy on the labelled photos, each held out: {interval(info['validation'])}."
        )
    blocks += info["notes"]
    if "adaptation" in info:
        blocks += adaptation_findings(info["adaptation"])
    return Printout([*blocks, f"Saved to {file}"], left_out)


def evaluation_printout(comparison: Comparison, folder: Path) -> Printout:
    blocks = [
        f"{data_size(comparison)}. Scores in percent:",
        class_table(comparison),
        *finding_blocks(comparison),
        *titled("What it called the classes that it never learnt:", _unknown_called(comparison)),
        f"The report is {folder / 'report.html'}",
    ]
    return Printout(blocks, comparison.dataset.left_out)


def _unknown_called(comparison: Comparison) -> pd.DataFrame:
    rows = [
        (label, f"{sum(answers.values()):,}", class_sizes(answers))
        for label, answers in comparison.settings["unknown_called"].items()
    ]
    return pd.DataFrame(rows, columns=["Class", "Photos", "Called"])


def adaptation_printout(
    report: Mapping[str, Any], left_out: dict[str, str], file: Path
) -> Printout:
    return Printout([*adaptation_findings(report), f"Saved to {file}"], left_out)


def prediction_printout(
    table: pd.DataFrame, left_out: dict[str, str], file: Path | None
) -> Printout:
    """From the table of `diagnose`."""
    flagged = table["unfamiliar"].fillna(False).astype(bool)
    if file and len(table) > _ROWS_BESIDE_A_FILE:
        counts = flagged.groupby(table["predicted"]).agg(Photos="size", Unfamiliar="sum")
        shown = counts.rename_axis("Predicted").reset_index().astype(str)
    else:
        shown = table[["path", "predicted"]].set_axis(["Photo", "Predicted"], axis=1)
        shown["Confidence"] = table["confidence"].map("{:.1%}".format, "ignore").fillna(MISSING)
        if flagged.any():
            shown["Flag"] = flagged.map({True: "unfamiliar", False: ""})
    blocks = [shown]
    if flagged.any():
        blocks.append(f"Unfamiliar ({flagged.sum():,} of {len(table):,}): {UNFAMILIAR}.")
    elif table["unfamiliar"].isna().all():
        blocks.append(
            "This model did not come from fadm train, so it cannot flag unfamiliar photos."
        )
    if table.attrs["another_source"]:
        blocks.append(sentence(Note("another_source")))
    if file:
        blocks.append(f"Wrote {file}")
    return Printout(blocks, left_out)


def explanation_printout(explanation: Explanation, image: Path, file: Path) -> Printout:
    answer, effects = explanation.answer, explanation.families.map("{:+.2f}".format)
    blocks = [f"{image}: {answer['predicted']}, with {answer['confidence']:.1%} confidence."]
    if answer["novelty"] > 1:
        blocks.append(f"The photo is {UNFAMILIAR}.")
    title = f"What each feature family adds to the log-odds of {explanation.label}:"
    blocks += titled(title, effects.rename_axis("Family").reset_index(name="Effect"))
    if explanation.faithfulness < _FAITHFUL:
        blocks.append("The answer rests on the photo as a whole, so the map is only a rough guide.")
    return Printout([*blocks, f"The heat map is {file}"])
