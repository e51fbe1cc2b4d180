"""Scores on each source, from models that were trained on the others."""

import numpy as np
import pandas as pd

from fadm.datasets.dataset import Dataset
from fadm.datasets.target import Target, Task
from fadm.evaluation.predictions import predictions_by_model
from fadm.evaluation.summary import headline_columns, headline_scores
from fadm.models.scorers import COLUMNS, Scorer

_COUNTS = ["n_tested", "n_seen", "n_unknown"]
_FURTHER = {
    Task.CLASSES: ["balanced_accuracy"],
    Task.GRADES: ["balanced_accuracy", "mae"],
    Task.NUMBERS: ["rmse", "mae", "bias"],
}
"""Scores that one source has even if it holds one class, or a narrow range."""


def score_sources(
    table: pd.DataFrame, dataset: Dataset, column: str, scorer: Scorer
) -> pd.DataFrame:
    """A row for each model and value of the column, whose sorted values were the folds.

    A photo is counted and not scored if its scene was trained on, or if its class was not.
    """
    values, target = dataset.column(column), dataset.target
    tested = np.array(sorted(set(values)), object)
    sources, unknown = tested[table["fold"]], np.zeros(len(table), bool)
    if target.task == Task.CLASSES:
        truth, everywhere = target.codes(table["label"]), target.codes(dataset.labels)
        for value in tested:
            unknown |= (sources == value) & ~np.isin(truth, everywhere[values != value])
    return score_by_source(table, sources, unknown, target, scorer)


def score_by_source(
    table: pd.DataFrame, sources: np.ndarray, unknown: np.ndarray, target: Target, scorer: Scorer
) -> pd.DataFrame:
    """The same, given each prediction's source and whether its class is unknown to the model."""
    leaked, parts = table["leaked"].to_numpy(bool), []
    kinds = dict(zip(_COUNTS, (~leaked & ~unknown, leaked & ~unknown, unknown), strict=True))
    for source in sorted(set(sources)):
        own = sources == source
        counts = pd.DataFrame(kinds)[own].groupby(table["model"][own], sort=False).sum()
        scores = _scores(table[own & kinds["n_tested"]], target, scorer)
        parts.append(counts.join(scores).assign(source=source))
    headlines = [name + end for name in headline_scores(scorer) for end in ("", "_low", "_high")]
    confidence = [] if target.is_numeric else ["confidence"]
    columns = ["model", "source", *_COUNTS, *headlines, *_FURTHER[target.task], *confidence]
    joined = pd.concat(parts).reset_index().reindex(columns=columns)
    order = pd.factorize(joined["model"])[0].argsort(kind="stable")
    return joined.iloc[order].reset_index(drop=True)


def _scores(table: pd.DataFrame, target: Target, scorer: Scorer) -> pd.DataFrame:
    rows = {}
    for model, found in predictions_by_model(table, target) if len(table) else ():
        further = {name: found.score(COLUMNS[target.task][name]) for name in _FURTHER[target.task]}
        rows[model] = headline_columns(found, found.estimate(scorer)) | further
        if not target.is_numeric:
            rows[model]["confidence"] = found.answers.confidence.mean()
    return pd.DataFrame.from_dict(rows, "index")
