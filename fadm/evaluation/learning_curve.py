"""Accuracy by the amount of training data."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fadm.evaluation.fold_results import CandidateResult
from fadm.evaluation.held_out import HeldOut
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
    points, held_out = [], HeldOut(samples, splits)
    study = replace(study, importance=False, robustness=False)
    for share in SHARES:
        fewer = [thinned(s, samples.labels, samples.groups, share, study.seed) for s in splits]
        title = f"Learning curve, {share:.0%}"
        found = cross_validate_with_sweeps(candidates, samples, fewer, study, work, title)
        points.append([_point(result, share, held_out) for result in found])
    points.append([_point(result, 1.0, held_out) for result in results])
    return pd.DataFrame([point for curve in zip(*points, strict=True) for point in curve])


def _point(result: CandidateResult, share: float, held_out: HeldOut) -> dict[str, object]:
    correct = held_out.correct(result)
    scores, training = (
        held_out.accuracy(held_out.scores(correct)),
        [f.train_accuracy for f in result.folds],
    )
    return {
        "model": result.name,
        "share": share,
        "n_train": round(np.mean([fold.n_train for fold in result.folds])),
        "accuracy": scores["accuracy"],
        "accuracy_std": np.std([fold.mean() for fold in correct]),
        "accuracy_low": scores["accuracy_low"],
        "accuracy_high": scores["accuracy_high"],
        "train_accuracy": np.mean(training),
        "train_accuracy_std": np.std(training),
    }
