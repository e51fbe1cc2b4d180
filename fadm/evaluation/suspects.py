"""Ranking the labels that are likely to be wrong."""

import numpy as np
import pandas as pd

from fadm.evaluation.samples import Samples
from fadm.models.scorers import Answers

SUSPECTS = ["rank", "path", "label", "suggested", "suspicion", "group"]
_VOTE_WEIGHT, _UNSEEN_VOTE, _LEAST_PROBABILITY = 0.5, 0.3, 1e-9
_OUTLIER = 3
"""The usual limit for a residual, in standard deviations."""
_DEVIATION_OVER_MAD = 1.4826
"""Of a normal distribution: its standard deviation over its median absolute deviation."""


def rank_suspects(answers: list[Answers], samples: Samples) -> pd.DataFrame:
    """From a model's out-of-fold answers for every photo, on grouped and on random folds."""
    has_probabilities = (
        answers[0].probabilities.size and np.isfinite(answers[0].probabilities).all()
    )
    suggested, suspicion = (
        _by_evidence(answers, samples.scenes) if has_probabilities else _by_residual(answers)
    )
    columns = {"path": samples.dataset.names, "label": samples.target.decode(samples.y)}
    table = pd.DataFrame(columns).assign(suggested=samples.target.decode(suggested))
    table = table.assign(suspicion=suspicion, group=samples.groups)[suspicion > 0]
    table = table.sort_values("suspicion", ascending=False, kind="stable")
    return table.assign(rank=np.arange(len(table)) + 1)[SUSPECTS].reset_index(drop=True)


def _by_evidence(answers: list[Answers], scenes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The class with the most evidence, and its lead over the label in log odds.

    The evidence is the mean log probability, and the labels of the other photos of the scene.
    """
    target, codes = answers[0].target, answers[0].truth
    own = np.eye(len(target.labels))[codes]
    evidence = np.mean([np.log(each.probabilities + _LEAST_PROBABILITY) for each in answers], 0)
    votes = pd.DataFrame(own).groupby(scenes).transform("sum").to_numpy() - own
    evidence = evidence + _VOTE_WEIGHT * np.log(votes + _UNSEEN_VOTE)
    lead = evidence.max(axis=1) - evidence[np.arange(len(codes)), codes]
    return target.classes[evidence.argmax(axis=1)], lead


def _by_residual(answers: list[Answers]) -> tuple[np.ndarray, np.ndarray]:
    """The mean prediction and, if it is an outlier, its residual in robust standard deviations."""
    predicted = np.mean([each.predicted for each in answers], axis=0)
    if answers[0].target.task == "classes":  # Without probabilities, nothing ranks them.
        return answers[0].target.classes[answers[0].truth], np.zeros(len(predicted))
    residuals = abs(predicted - answers[0].truth)
    sizes = residuals / (_DEVIATION_OVER_MAD * np.median(residuals) or residuals.mean() or 1)
    return predicted, np.where(sizes > _OUTLIER, sizes, 0)
