"""What `fadm compare` prints."""

from pathlib import Path

import pandas as pd

from fadm.evaluation.comparison import Comparison
from fadm.report import tables
from fadm.report.findings import findings
from fadm.support.printout import Printout

_MOST_SOURCE_ROWS = 60


def comparison_printout(comparison: Comparison, folder: Path) -> Printout:
    blocks = [
        tables.display_table(comparison),
        *titled(f"{tables.classifier_caption(comparison)}:", tables.classifier_table(comparison)),
        *titled(f"{tables.baseline_caption(comparison)}:", tables.baseline_table(comparison)),
        *titled(f"{tables.ablation_caption(comparison)}:", tables.ablation_table(comparison)),
        *titled(f"{tables.robustness_caption(comparison)}:", tables.robustness_table(comparison)),
        *finding_blocks(comparison),
        f"The report is {folder / 'report.html'}",
    ]
    return Printout(blocks, comparison.dataset.left_out)


def finding_blocks(comparison: Comparison) -> list[str | pd.DataFrame]:
    title = "Scores on each source, by a model that was not trained on those photos:"
    if len(table := tables.source_table(comparison)) > _MOST_SOURCE_ROWS:
        table = table[comparison.by_source["model"] == comparison.ranking()[0]]
        title = f"{title[:-1]} (by_source.csv has the other models):"
    return [*titled(title, table), *findings(comparison)]


def titled(title: str, table: pd.DataFrame) -> list[str | pd.DataFrame]:
    """Nothing, for a table without rows."""
    return [title, table] if len(table) else []
