"""Wrapper methods: finding the columns on which a linear model does best in inner folds."""

import math
from functools import cache

import numpy as np
from scipy.special import softmax

from fadm.datasets.target import Task
from fadm.grouping.folds import grouped_folds
from fadm.models.scorers import Scorer
from fadm.models.selection_target import SelectionTarget

INNER_FOLDS = 3
PENALTIES = (0.1, 0.01, 1.0)
"""The ridges that RFE tries, per row of standardised columns. The first of equals wins."""
COARSE_STEP, FINE_STEP, FINE_FROM = 0.25, 0.1, 8
"""The share that a round of RFE drops: finer once there are only 8 columns for each one wanted."""
SEARCH_PENALTY = 0.01
"""That of the model which scores a set. It fits few columns, which need little."""
TOURNAMENT, ELITE, MUTATIONS = 3, 2, 1.5
"""The rivals for each parent, the best sets that live on, and a child's mean swaps of a column."""
Fitness = tuple[float, float]


class InnerValidation:
    """Standardised columns, inner folds of whole groups, and the scorer of their pooled outputs."""

    def __init__(
        self,
        X: np.ndarray,
        target: SelectionTarget,
        groups: np.ndarray,
        scorer: Scorer,
        random: np.random.RandomState,
    ) -> None:
        spread = X.std(axis=0, dtype=float)
        self.X = np.asfortranarray((X - X.mean(axis=0, dtype=float)) / np.where(spread, spread, 1))
        self.varying, self.target = np.flatnonzero(spread), target
        count = min(INNER_FOLDS, groups.max() + 1)
        folds = grouped_folds(target.codes, groups, count, random)
        self.folds = [(train, held) for train, held in folds if len(held)]
        self.scorer = scorer
        if not scorer.terms:  # Later, a score that cannot be computed would only be NaN.
            scorer.function(target.answers(target.table))

    def fitness(self, outputs: np.ndarray) -> Fitness:
        """The score, and then minus the squared error, as a count of right answers often ties."""
        score = self.scorer.sign * self.scorer.score(self.target.answers(outputs))
        error = float(np.mean((outputs - self.target.table) ** 2))
        return -np.inf if np.isnan(score) else score, -error

    def held_out_outputs(self, columns: np.ndarray, penalty: float) -> np.ndarray:
        """Each row's outputs from a model of these columns, fitted without the row's fold."""
        X, Y = np.c_[self.X[:, columns], np.ones(len(self.X))], self.target.table
        parts = [X[held] for _, held in self.folds]
        grams = np.array([part.T @ part for part in parts])
        moments = np.array([p.T @ Y[held] for p, (_, held) in zip(parts, self.folds, strict=True)])
        gram, moment, outputs = grams.sum(axis=0), moments.sum(axis=0), np.empty(Y.shape)
        solve = _discriminant if self.target.task == Task.CLASSES else _ridge
        for fold, (train, held) in enumerate(self.folds):
            means = (gram - grams[fold]) / len(train), (moment - moments[fold]) / len(train)
            outputs[held] = parts[fold] @ solve(*means, penalty)
        return softmax(outputs, axis=1) if solve is _discriminant else outputs


def _ridge(gram: np.ndarray, moment: np.ndarray, penalty: float) -> np.ndarray:
    """Weights from the means of XᵀX and XᵀY, where the last column of X is the intercept's."""
    return np.linalg.solve(gram + np.diag([penalty] * (len(gram) - 1) + [0]), moment)


def _discriminant(gram: np.ndarray, moment: np.ndarray, penalty: float) -> np.ndarray:
    """Likewise for LDA. A ridge on one-hot classes would mask a class that lies between two."""
    priors = np.maximum(moment[-1], 1e-12)
    centres = moment[:-1] / priors
    within = gram[:-1, :-1] - moment[:-1] @ centres.T
    weights = np.linalg.solve(within + penalty * np.eye(len(within)), centres)
    return np.vstack([weights, np.log(priors) - (centres * weights).sum(axis=0) / 2])


def recursive_elimination(validation: InnerValidation, k: int) -> np.ndarray:
    """How many rounds each column lasts, under the ridge whose `k` columns score best."""
    X, Y = validation.X, validation.target.table

    def fitness(penalty: float) -> Fitness:
        outputs = np.empty(Y.shape)
        for train, held in validation.folds:
            rounds = _eliminate(X[train], Y[train], k, penalty)
            columns = np.argsort(rounds)[-k:]
            outputs[held] = validation.held_out_outputs(columns, SEARCH_PENALTY)[held]
        return validation.fitness(outputs)

    return _eliminate(X, Y, k, max(PENALTIES, key=fitness))


def _eliminate(X: np.ndarray, Y: np.ndarray, k: int, penalty: float) -> np.ndarray:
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
    weights = np.linalg.norm(np.atleast_2d(rfe.estimator_.coef_), axis=0)
    rounds[left] += weights / (1 + weights)  # Under 1, so it orders only those that are left.
    return rounds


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
    sets.sort(key=fitness, reverse=True)
    counts = np.bincount([c for each in sets for c in each], minlength=validation.X.shape[1])
    counts[list(sets[0])] += population
    return counts / population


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
