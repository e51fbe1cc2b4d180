"""Ranking the labels that are likely to be wrong."""

import numpy as np
import pandas as pd

from fadm.evaluation.metrics import PROBABILITY

SUSPECTS = ["rank", "path", "label", "suggested", "suspicion", "group"]
_VOTE_WEIGHT, _UNSEEN_VOTE, _LEAST_PROBABILITY = 0.5, 0.3, 1e-9


def rank_suspects(answers: list[pd.DataFrame], scenes: np.ndarray | None) -> pd.DataFrame:
    """The photos for which another class has more evidence than their label.

    The evidence is the mean log probability in `answers`, which hold a model's out-of-fold answers
    for every photo on grouped and on random folds, and the labels of the other photos of its scene.
    `suspicion` is the lead of the suggested class over the label, in log odds.
    """
    table = answers[0]
    classes, codes = np.unique(table["label"], return_inverse=True)
    columns, own = [PROBABILITY + name for name in classes], np.eye(len(classes))[codes]
    evidence = np.mean([np.log(t[columns].to_numpy() + _LEAST_PROBABILITY) for t in answers], 0)
    votes = pd.DataFrame(own).groupby(scenes).transform("sum").to_numpy() - own
    evidence = evidence + _VOTE_WEIGHT * np.log(votes + _UNSEEN_VOTE)
    lead = evidence.max(axis=1) - evidence[np.arange(len(codes)), codes]
    table = table.assign(suggested=classes[evidence.argmax(axis=1)], suspicion=lead)
    table = table[lead > 0].sort_values("suspicion", ascending=False, kind="stable")
    return table.assign(rank=np.arange(len(table)) + 1)[SUSPECTS].reset_index(drop=True)
