"""The score by the amount of training data."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fadm.evaluation.fold_results import RowResult
from fadm.evaluation.predictions import Predictions
from fadm.evaluation.samples import Samples
from fadm.evaluation.splits import Split, thinned
from fadm.evaluation.study import Study
from fadm.evaluation.summary import headline_scores
from fadm.evaluation.sweeps import cross_validate_with_sweeps
from fadm.grouping.folds import strata
from fadm.models.scorers import Scorer
from fadm.support.parallel import Work

SHARES = (0.1, 0.25, 0.5, 0.75)
"""Of each class's training groups. The curve ends at the study's own results."""
_GROUPS_A_BIN = 20
"""Of numbers, so that the smallest share leaves each bin the two groups that it must keep."""


def learning_curve(
    results: list[RowResult], samples: Samples, splits: list[Split], study: Study, work: Work
) -> pd.DataFrame:
    """A row for each model and training size."""
    rows = [each.row for each in results if not each.row.is_tuned]
    study, by_share = replace(study, importance=False, robustness=False), {}
    bins = strata(samples.y, samples.groups, _GROUPS_A_BIN, samples.target.task)
    for share in SHARES:
        fewer = [thinned(split, bins, samples.groups, share, study.seed) for split in splits]
        title = f"Learning curve, {share:.0%}"
        by_share[share] = cross_validate_with_sweeps(rows, samples, fewer, study, work, title)
    return pd.DataFrame(
        _point(found[at], share, found[at].predictions(samples, splits), study.scorer)
        for at in range(len(results))
        for share, found in (by_share | {1.0: results}).items()
    )


def _point(result: RowResult, share: float, found: Predictions, scorer: Scorer) -> dict:
    n_train = round(np.mean([fold.n_train for fold in result.folds]))
    point = {"model": result.name, "share": share, "n_train": n_train}
    for name, each in headline_scores(scorer).items():
        training = [fold.other_scores[f"train_{name}"] for fold in result.folds]
        point |= found.estimate(each).columns(name) | {f"{name}_std": found.spread(each)}
        point |= {f"train_{name}": np.mean(training), f"train_{name}_std": np.std(training)}
    return point
