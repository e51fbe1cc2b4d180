"""What `fadm compare` prints."""

from pathlib import Path

import pandas as pd

from fadm.evaluation.comparison import Comparison
from fadm.report.findings import findings
from fadm.report.tables import (
    ablation_table,
    baseline_table,
    classifier_table,
    display_table,
    robustness_table,
    source_table,
)
from fadm.support.printout import Printout


def comparison_printout(comparison: Comparison, folder: Path) -> Printout:
    blocks = [
        display_table(comparison),
        *titled("Accuracy by stage and classifier:", classifier_table(comparison)),
        *titled(f"Against {comparison.baseline}, in points:", baseline_table(comparison)),
        *titled("With a step minus without it, in points:", ablation_table(comparison)),
        *titled("Accuracy at a mild, a middle and a strong change:", robustness_table(comparison)),
        *finding_blocks(comparison),
        f"The report is {folder / 'report.html'}",
    ]
    return Printout(blocks, comparison.dataset.left_out)


def finding_blocks(comparison: Comparison) -> list[str | pd.DataFrame]:
    title = "Scores on each source, by a model that was not trained on those photos:"
    return [*titled(title, source_table(comparison)), *findings(comparison)]


def titled(title: str, table: pd.DataFrame) -> list[str | pd.DataFrame]:
    """Nothing, for a table without rows."""
    return [title, table] if len(table) else []
