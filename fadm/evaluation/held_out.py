"""Scoring any answers for a study's test samples exactly as its results are scored."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fadm.evaluation.fold_results import CandidateResult
from fadm.evaluation.samples import Samples
from fadm.evaluation.splits import Split
from fadm.evaluation.uncertainty import GroupScores, accuracy_interval


class HeldOut:
    """The test samples of some splits, one split after another."""

    def __init__(self, samples: Samples, splits: list[Split]) -> None:
        tested = np.concatenate([split.test for split in splits])
        self.labels = [samples.labels[split.test] for split in splits]
        self._folds = np.repeat(np.arange(len(splits)), [len(split.test) for split in splits])
        self._groups = pd.factorize(samples.groups[tested])[0]
        self._n_images = len(tested) / len({split.repeat for split in splits})
        self._majority = pd.Series(samples.labels[tested]).value_counts(normalize=True).max()

    def scores(self, correct: Sequence[np.ndarray]) -> GroupScores:
        """From whether, or how often, each split's samples were got right."""
        return GroupScores.of(np.concatenate(correct), self._folds, self._groups)

    def correct(self, result: CandidateResult) -> list[np.ndarray]:
        pairs = zip(result.folds, self.labels, strict=True)
        return [fold.predicted == labels for fold, labels in pairs]

    def accuracy(self, scores: GroupScores) -> dict[str, float]:
        low, high = accuracy_interval(scores, self._n_images, self._majority)
        return {"accuracy": scores.mean, "accuracy_low": low, "accuracy_high": high}
