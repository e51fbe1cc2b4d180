"""A random forest, grown by scikit-learn and kept as plain arrays."""

from collections.abc import Iterator
from typing import ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn import config_context

from fadm.grouping.folds import Fold
from fadm.models.scorers import Scoring
from fadm.models.tuned import Setting, TunedClassifier
from fadm.support.errors import check_whole
from fadm.support.seeds import RandomState

TUNING_TREES, SCORING_TREES = 6, 32
"""In an inner fold: for the Brier score, and for any other score or for grades."""


class _Nodes(NamedTuple):
    """All the trees, end to end. A child lies `steps` on, and a leaf has a `size` of 0."""

    roots: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    steps: np.ndarray
    size: np.ndarray
    shares: np.ndarray

    def vote(self, X: np.ndarray, min_samples_split: float = 2) -> np.ndarray:
        """Class shares by row and tree, with the trees cut off at nodes too small to split."""
        X, at = X.astype(np.float32), np.tile(self.roots, len(X))
        moving = np.arange(len(at))
        while len(moving := moving[self.size[at[moving]] >= min_samples_split]):
            nodes = at[moving]
            right = X[moving // len(self.roots), self.feature[nodes]] > self.threshold[nodes]
            at[moving] += np.maximum(self.steps[nodes, right.astype(int)], 1)  # No file can loop.
        return self.shares[at.reshape(len(X), -1)]


class ForestClassifier(TunedClassifier):
    """A random forest that tunes its depth on groups.

    It answers as `RandomForestClassifier` does with the same settings and seed: but for grades,
    its probabilities are the trees' mean class shares.

    Parameters
    ----------
    n_estimators : int
        The trees.
    min_samples_split : int or "auto"
        The fewest rows that a node needs to be split. "auto" chooses from 2, 8 and 32, by default
        by the Brier score that six pruned trees in each inner fold foretell for a large forest.
    max_features : {"sqrt", "log2"}, int, float or None
        The columns that each split may choose from, as a rule, a count or a share.
    class_weight : dict or "balanced", optional
        As for `RandomForestClassifier`.
    ordinal : bool, default=False
        Whether the sorted labels are grades. Each is then also judged by those around it.
    scoring : str or scorer, optional
        What "auto" goes by, as for `compare`.
    random_state : int, RandomState or None, default=0
        Draws the trees and the three inner folds.

    Attributes
    ----------
    best_params_ : dict
        The `min_samples_split` used.

    References
    ----------
    Breiman (2001). Random forests. Machine Learning 45, 5–32.

    Examples
    --------
    >>> import fadm
    >>> X, y = [[0], [1], [2], [8], [9], [10]], ["blast"] * 3 + ["scald"] * 3
    >>> fadm.ForestClassifier(10).fit(X, y).predict([[3], [7]]).tolist()
    ['blast', 'scald']
    """

    grid: ClassVar = {"min_samples_split": (2, 8, 32)}

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        min_samples_split: int | str = "auto",
        max_features: str | float | None = "sqrt",
        class_weight: dict | str | None = None,
        ordinal: bool = False,
        scoring: Scoring = None,
        random_state: RandomState = 0,
    ) -> None:
        self.n_estimators = n_estimators
        self.min_samples_split = min_samples_split
        self.max_features = max_features
        self.class_weight = class_weight
        self.ordinal = ordinal
        self.scoring = scoring
        self.random_state = random_state

    def _check_params(self) -> None:
        check_whole("n_estimators", self.n_estimators, 1, 10**5)
        if self.min_samples_split != "auto":
            check_whole("min_samples_split", self.min_samples_split, 2)

    def _grow(self, X: np.ndarray, codes: np.ndarray, count: int, **setting: float) -> _Nodes:
        from sklearn.ensemble import RandomForestClassifier  # Slow to import.

        forest = RandomForestClassifier(
            count,
            max_features=self.max_features,
            class_weight=self._weights_by_code(self.class_weight),
            random_state=self.random_state,
            **setting,
        )
        with config_context(assume_finite=True):
            forest.fit(np.asfortranarray(X, np.float32), codes)  # A split reads one column.
        trees = [tree.tree_ for tree in forest.estimators_]
        fields = [
            (
                tree.feature.astype(np.int32),
                tree.threshold,
                np.int32([tree.children_left, tree.children_right] - np.arange(tree.node_count)).T,
                np.int32(tree.n_node_samples * (tree.children_left >= 0)),
                tree.value[:, 0],
            )
            for tree in trees
        ]
        roots = np.cumsum([0] + [tree.node_count for tree in trees[:-1]])
        return _Nodes(roots, *map(np.concatenate, zip(*fields, strict=True)))

    def _try(
        self, X: np.ndarray, codes: np.ndarray, held: np.ndarray, settings: list[Setting]
    ) -> Iterator[np.ndarray]:
        nodes = self._grow(X, codes, min(SCORING_TREES, self.n_estimators))
        return (nodes.vote(held, **setting).mean(axis=1) for setting in settings)

    def _choose(
        self, X: np.ndarray, codes: np.ndarray, folds: list[Fold], settings: list[Setting]
    ) -> int:
        """A few trees are noisy, which would favour shallow ones. Products of pairs are not."""
        if self.ordinal or self.scoring is not None:
            return super()._choose(X, codes, folds, settings)
        losses = np.zeros(len(settings))
        for train, held in folds if len(settings) > 1 else ():
            nodes = self._grow(X[train], codes[train], TUNING_TREES)
            truth = codes[held, None, None] == np.unique(codes[train])
            for at, setting in enumerate(settings):
                errors = nodes.vote(X[held], **setting) - truth
                losses[at] += (errors.sum(axis=1) ** 2).sum() - (errors**2).sum()
        return int(losses.argmin())

    def _fit(self, X: np.ndarray, codes: np.ndarray) -> None:
        self.nodes_ = list(self._grow(X, codes, self.n_estimators, **self.best_params_))

    def _outputs(self, X: np.ndarray) -> np.ndarray:
        return _Nodes(*self.nodes_).vote(X).mean(axis=1)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        return super().predict_proba(X) if self.ordinal else self.outputs(X)
