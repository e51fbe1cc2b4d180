"""Wrapper methods: searching for the columns on which a ridge does best, on held-out groups."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import get_scorer

from fadm.grouping.folds import grouped_folds
from fadm.models.selection_target import SelectionTarget
from fadm.support.errors import InputError

INNER_FOLDS = 3
PENALTIES = (0.1, 0.01, 1.0)
"""The ridges that RFE tries, per row of standardised columns. The first of equals wins."""
COARSE_STEP, FINE_STEP, FINE_FROM = 0.25, 0.1, 8
"""The share that a round of RFE drops: finer once there are only 8 columns for each one wanted."""
SEARCH_PENALTY = 0.01
"""The genetic search's ridge. It fits few columns, which need little."""
TOURNAMENT, ELITE, MUTATIONS = 3, 2, 1.5
"""The rivals for each parent, the best sets that live on, and a child's mean swaps of a column."""
Fitness = tuple[float, float]


class _ClassAnswers(ClassifierMixin, BaseEstimator):
    """What a scorer calls: the last step of a ridge, from its outputs to classes or grades."""

    def __init__(self, target: SelectionTarget) -> None:
        self.target = target

    @property
    def classes_(self) -> np.ndarray:
        return self.target.classes

    def predict(self, outputs: np.ndarray) -> np.ndarray:
        return self.classes_[self.target.codes_from(outputs)]

    def predict_proba(self, outputs: np.ndarray) -> np.ndarray:
        if self.target.task == "grades":
            outputs = -np.diff(outputs, prepend=1, append=0)
        shares = outputs.clip(0.01, 1)  # Least squares can leave the range of a probability.
        return shares / shares.sum(axis=1, keepdims=True)


class _NumberAnswers(RegressorMixin, BaseEstimator):
    def predict(self, outputs: np.ndarray) -> np.ndarray:
        return outputs[:, 0]


class InnerValidation:
    """Standardised columns, inner folds of whole groups, and the scorer of their pooled outputs."""

    def __init__(
        self,
        X: np.ndarray,
        target: SelectionTarget,
        groups: np.ndarray,
        scoring: str | Callable | None,
        random: np.random.RandomState,
    ) -> None:
        spread = X.std(axis=0, dtype=float)
        self.X = np.asfortranarray((X - X.mean(axis=0, dtype=float)) / np.where(spread, spread, 1))
        self.varying, self.target = np.flatnonzero(spread), target
        count = min(INNER_FOLDS, groups.max() + 1)
        folds = grouped_folds(target.codes, groups, count, random)
        self.folds = [(train, held) for train, held in folds if len(held)]
        self.answers = _NumberAnswers() if target.task == "numbers" else _ClassAnswers(target)
        self.scorer = get_scorer(scoring)

    def fitness(self, outputs: np.ndarray) -> Fitness:
        """The score, and then minus the squared error, as a count of right answers often ties."""
        closeness = -float(np.mean((outputs - self.target.table) ** 2))
        if self.scorer is None:
            return closeness, closeness
        try:
            score = float(self.scorer(self.answers, outputs, self.target.y))
        except (ValueError, AttributeError) as error:
            raise InputError(
                f"The search cannot score {self.target.task} with {self.scorer}: {error}"
            ) from error
        return -np.inf if np.isnan(score) else score, closeness

    def held_out_outputs(self, columns: np.ndarray, penalty: float) -> np.ndarray:
        """Each row's outputs from a ridge on these columns, fitted without the row's fold."""
        X, Y = np.c_[self.X[:, columns], np.ones(len(self.X))], self.target.table
        parts = [X[held] for _, held in self.folds]
        grams = np.array([part.T @ part for part in parts])
        moments = np.array([p.T @ Y[held] for p, (_, held) in zip(parts, self.folds, strict=True)])
        ridge = np.diag([penalty] * len(columns) + [0])  # The intercept is free.
        gram, moment, outputs = grams.sum(axis=0), moments.sum(axis=0), np.empty(Y.shape)
        for fold, (train, held) in enumerate(self.folds):
            coef = np.linalg.solve(gram - grams[fold] + len(train) * ridge, moment - moments[fold])
            outputs[held] = parts[fold] @ coef
        return outputs


def recursive_elimination(validation: InnerValidation, k: int) -> np.ndarray:
    """How many rounds each column lasts, under the ridge whose `k` columns score best."""
    X, Y = validation.X, validation.target.table

    def fitness(penalty: float) -> Fitness:
        outputs = np.empty(Y.shape)
        for train, held in validation.folds:
            rounds, ridge = _eliminate(X[train], Y[train], k, penalty)
            outputs[held] = ridge.predict(X[held][:, rounds == rounds.max()]).reshape(len(held), -1)
        return validation.fitness(outputs)

    return _eliminate(X, Y, k, max(PENALTIES, key=fitness))[0]


def _eliminate(X: np.ndarray, Y: np.ndarray, k: int, penalty: float) -> tuple[np.ndarray, Any]:
    """RFE's steps are all of one size, so it is run once for each halving of the columns."""
    from sklearn.feature_selection import RFE
    from sklearn.linear_model import Ridge  # Slow to import.

    rounds, left = np.zeros(X.shape[1]), np.arange(X.shape[1])
    while len(left) > k:
        share = FINE_STEP if len(left) <= FINE_FROM * k else COARSE_STEP
        wanted, step = max(k, len(left) // 2), math.ceil(share * len(left))
        rfe = RFE(Ridge(penalty * len(X)), n_features_to_select=wanted, step=step)
        rfe.fit(X[:, left], Y)
        rounds[left] += rfe.ranking_.max() - rfe.ranking_
        left = left[rfe.support_]
    return rounds, rfe.estimator_


def genetic_search(
    validation: InnerValidation,
    k: int,
    population: int,
    generations: int,
    random: np.random.RandomState,
) -> np.ndarray:
    """The share of the last generation that has each column, plus 1 for those of its best set."""

    @cache
    def fitness(columns: frozenset[int]) -> Fitness:
        outputs = validation.held_out_outputs(np.array(sorted(columns)), SEARCH_PENALTY)
        return validation.fitness(outputs)

    pool = validation.varying
    sets = [frozenset(random.choice(pool, k, replace=False).tolist()) for _ in range(population)]
    for _ in range(generations):
        sets.sort(key=fitness, reverse=True)
        winners = random.randint(population, size=(population - ELITE, 2, TOURNAMENT)).min(axis=2)
        sets[ELITE:] = [_child(sets[a], sets[b], pool, random) for a, b in winners]
    scores = np.bincount([c for each in sets for c in each], minlength=validation.X.shape[1])
    scores = scores / population
    scores[list(max(sets, key=fitness))] += 1
    return scores


def _child(
    mother: frozenset[int], father: frozenset[int], pool: np.ndarray, random: np.random.RandomState
) -> frozenset[int]:
    """Uniform crossover that keeps the size, and then mutation by swapping columns."""
    either = random.permutation(sorted(mother ^ father)).tolist()
    child = [*sorted(mother & father), *either[: len(either) // 2]]
    for column in random.choice(pool, random.poisson(MUTATIONS)).tolist():
        if column not in child:
            child[random.randint(len(child))] = column
    return frozenset(child)
