"""Accuracy by the amount of training data."""

import numpy as np
import pandas as pd

from fadm.evaluation.fold_results import CandidateResult
from fadm.evaluation.samples import Samples
from fadm.evaluation.splits import Split, thinned
from fadm.evaluation.study import Study
from fadm.evaluation.sweeps import cross_validate_with_sweeps
from fadm.support.parallel import Work

SHARES = (0.1, 0.25, 0.5, 0.75)
"""Of each class's training groups. The curve ends at the study's own results."""


def learning_curve(
    results: list[CandidateResult], samples: Samples, splits: list[Split], study: Study, work: Work
) -> pd.DataFrame:
    """A row for each model and training size."""
    candidates = [each.candidate for each in results if not each.candidate.row.is_tuned]
    points = []
    for share in SHARES:
        fewer = [thinned(s, samples.labels, samples.groups, share, study.seed) for s in splits]
        title = f"Learning curve, {share:.0%}"
        found = cross_validate_with_sweeps(candidates, samples, fewer, study, work, title)
        points.append([_point(result, share, samples, fewer) for result in found])
    points.append([_point(result, 1.0, samples, splits) for result in results])
    return pd.DataFrame([point for curve in zip(*points, strict=True) for point in curve])


def _point(
    result: CandidateResult, share: float, samples: Samples, splits: list[Split]
) -> dict[str, object]:
    pairs = zip(result.folds, splits, strict=True)
    scores = [np.mean(fold.predicted == samples.labels[split.test]) for fold, split in pairs]
    return {
        "model": result.candidate.name,
        "share": share,
        "n_train": round(np.mean([len(split.train) for split in splits])),
        "accuracy": np.mean(scores),
        "accuracy_std": np.std(scores),
    }
