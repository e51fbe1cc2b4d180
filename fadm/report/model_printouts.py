"""What the commands that make and use a trained model print."""

from pathlib import Path

import pandas as pd

from fadm.evaluation.comparison import Comparison
from fadm.evaluation.predictions import PROBABILITY
from fadm.report.model_description import (
    adaptation_findings,
    amount,
    class_sizes,
    interval_blocks,
    score_sentence,
    target_block,
    training_size,
)
from fadm.report.notes import sentence
from fadm.report.printouts import finding_blocks, titled
from fadm.report.tables import class_table, data_size, score_table
from fadm.report.text import MISSING
from fadm.support.notes import Note
from fadm.support.printout import Printout
from fadm.trained.explanation import Explanation
from fadm.trained.model import TrainedModel

UNFAMILIAR = "unlike anything the model was trained on, so do not trust the answer"
_ROWS_BESIDE_A_FILE = 20
"""More photos than this are counted by class, if their table is also written to a file."""
_FAITHFUL = 0.5
"""A heat map that accounts for less of the model's reactions is only a rough guide."""


def training_printout(model: TrainedModel, file: Path, sources: Path) -> Printout:
    info, validation, test = model.info, model.validation, model.test
    if validation is None or "adaptation" in info:
        # It learnt from unlabelled photos too, or had too few labels to validate on.
        blocks = [f"Learnt from {training_size(info)}.", target_block(model)]
        if scores := info.get("validation"):
            blocks.append(score_sentence(model, scores, "on the labelled photos, each held out"))
        blocks += info["notes"]
        if "adaptation" in info:
            blocks += adaptation_findings(info["adaptation"])
        return Printout([*blocks, f"Saved to {file}"], model.left_out)
    blocks = [*_score_blocks(validation, " on held-out groups"), *interval_blocks(model)]
    if test:
        where = f"on the {len(test.predictions):,} test photos"
        blocks.append(score_sentence(model, info["test"], where))
    n_fitted = sum(info["images"].values())
    which = "all " if n_fitted == len(validation.dataset) and not test else ""
    blocks.append(f"Trained on {which}{n_fitted:,} photos, and saved to {file}")
    if len(validation.by_source):
        blocks.append(f"The scores by source are in {sources}")
    return Printout(blocks, model.left_out)


def _score_blocks(comparison: Comparison, where: str) -> list[str | pd.DataFrame]:
    if comparison.target.is_numeric:
        title, table = f"Scores{where}:", score_table(comparison, brief=True)
    else:
        title, table = f"Scores{where}, in percent:", class_table(comparison)
    return [f"{data_size(comparison)}. {title}", table, *finding_blocks(comparison)]


def evaluation_printout(comparison: Comparison, folder: Path) -> Printout:
    blocks = [
        *_score_blocks(comparison, ""),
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


def adaptation_printout(model: TrainedModel, file: Path) -> Printout:
    findings = adaptation_findings(model.info["adaptation"])
    return Printout([*findings, f"Saved to {file}"], model.left_out)


def prediction_printout(
    table: pd.DataFrame, left_out: dict[str, str], file: Path | None
) -> Printout:
    """From the table of `diagnose`."""
    flagged = table["unfamiliar"].fillna(False).astype(bool)
    is_numeric, is_long = "predicted_low" in table, file and len(table) > _ROWS_BESIDE_A_FILE
    shown: str | pd.DataFrame
    if is_long and is_numeric:
        least, median, most = map(amount, table["predicted"].quantile([0, 0.5, 1]))
        shown = (
            f"The {len(table):,} predictions run from {least} to {most}. The median is {median}."
        )
    elif is_long:
        counts = flagged.groupby(table["predicted"].astype(str)).agg(
            Photos="size", Unfamiliar="sum"
        )
        classes = [name.removeprefix(PROBABILITY) for name in table if name.startswith(PROBABILITY)]
        counts = counts.iloc[pd.Index(classes).get_indexer(counts.index).argsort(kind="stable")]
        shown = counts.rename_axis("Predicted").reset_index().astype(str)
    else:
        shown = pd.DataFrame({"Photo": table["path"], "Predicted": table["predicted"].astype(str)})
        if is_numeric:
            shown["Predicted"] = table["predicted"].map(amount)
            shown["95% interval"] = table.apply(_span, axis=1)
        else:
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
        blocks.append(sentence(Note("another_source_numbers" if is_numeric else "another_source")))
    if file:
        blocks.append(f"Wrote {file}")
    return Printout(blocks, left_out)


def _span(answer: pd.Series) -> str:
    low, high = answer["predicted_low"], answer["predicted_high"]
    return MISSING if pd.isna(low) else f"{amount(low)} to {amount(high)}"


def explanation_printout(explanation: Explanation, image: Path, file: Path) -> Printout:
    answer, label = explanation.answer, explanation.label
    effects = explanation.families.map(("{:+.3g}" if label is None else "{:+.2f}").format)
    blocks = [f"{image}: {explanation.headline()}."]
    if answer["novelty"] > 1:
        blocks.append(f"The photo is {UNFAMILIAR}.")
    whom = "the prediction" if label is None else f"the log-odds of {label}"
    title = f"What each feature family adds to {whom}:"
    blocks += titled(title, effects.rename_axis("Family").reset_index(name="Effect"))
    if explanation.faithfulness < _FAITHFUL:
        blocks.append("The answer rests on the photo as a whole, so the map is only a rough guide.")
    return Printout([*blocks, f"The heat map is {file}"])
