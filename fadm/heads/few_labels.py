"""Learning from a few labelled photos, and from the rest of their collection."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.utils.validation import validate_data

from fadm.heads.collection_kernel import (
    CollectionKernel,
    directions,
    even_contrast,
    gaussian,
    scenes_in_turn,
)
from fadm.heads.confidence import prior_temperature
from fadm.heads.plus import BLOCKS
from fadm.models.base import FLOATS, OutputClassifier, check_groups
from fadm.models.ridge import Ridge
from fadm.support.errors import InputError

NO_LABEL = -1
RIDGE = 0.1
"""The variance of a label's noise, where an output's prior variance is 1."""
GUESS_WEIGHT, ALL_GUESSES_WEIGHT = 0.04, 8
"""Against one label: the most that a guess counts, and that all the guesses do together."""
MOST_GUESSES = 1500
ROUNDS = 3
GUESS_TEMPERATURE = 0.125
EVENING, EVENING_STEPS = 0.7, 8
"""How much of the way the guesses' totals are moved to the estimated sizes of the classes."""
MOST_FAVOUR = 4
"""The most that this multiplies the odds of one class to another. Sure guesses then stand."""
SIZE_RIDGE, SMALLEST_CLASS = 0.1, 0.03
"""How firmly a noisy estimate of those sizes is held back, and the least fraction that it gives."""


class Evidence(NamedTuple):
    """Rows to learn from: their `CollectionKernel.points`, classes' probabilities, and weights."""

    points: np.ndarray
    targets: np.ndarray
    weights: np.ndarray


class FewLabelClassifier(OutputClassifier):
    """A kernel ridge on the features of ``plus``, which also learns from rows without labels.

    The columns are scaled on all the rows, and the kernel is made smooth along their clusters [1]_.
    The ridge then learns, in three rounds, from the labels and from its own guesses at the rest.
    The classes' sizes are estimated, and need not be equal. One label a class is enough.
    ``train(..., unlabelled=...)`` fits one.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    landmarks_ : ndarray of shape (n_landmarks, 3680)
        Up to 768 of the rows, scaled.
    dual_coef_ : ndarray of shape (n_landmarks, n_classes)
        Their weights.
    temperature_ : float
        What the outputs are divided by before the softmax.

    References
    ----------
    .. [1] Sindhwani, V., Niyogi, P. and Belkin, M. (2005). Beyond the point cloud: from
       transductive to semi-supervised learning. International Conference on Machine Learning.

    Examples
    --------
    Two of the twenty rows have a label:

    >>> import numpy as np
    >>> import fadm
    >>> X = np.random.default_rng(0).normal(size=(20, 3680)) + [[0], [1]] * 10
    >>> y = ["blast", "scald"] + [""] * 18
    >>> fadm.FewLabelClassifier().fit(X, y).predict(X[-3:]).tolist()
    ['scald', 'blast', 'scald']
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Learn from all the rows.

        Parameters
        ----------
        X : array-like of shape (n_samples, 3680)
            The columns of `PlusFeatures`, then of `PortableFeatures`.
        y : array-like of shape (n_samples,)
            The labels. A row without one has "" or -1.
        groups : array-like of shape (n_samples,), optional
            Rows of one scene share a value, so that copies do not pass for a cluster.

        Returns
        -------
        self
            Fitted.
        """
        X, y = validate_data(self, X, y, dtype=FLOATS)
        if X.shape[1] != sum(BLOCKS):
            raise InputError(f"Expected the {sum(BLOCKS)} columns of plus, not {X.shape[1]}.")
        check_groups(groups, y)
        labelled = ~pd.Series(y, dtype=object).isin(["", NO_LABEL, str(NO_LABEL)]).to_numpy()
        codes = np.full(len(y), NO_LABEL)
        classes, codes[labelled] = np.unique(y[labelled], return_inverse=True)
        if len(classes) < 2:
            raise InputError("The labels hold only one class. A classifier needs two or more.")
        scenes = np.arange(len(y)) if groups is None else pd.factorize(np.asarray(groups))[0]
        learner = FewLabelLearner(even_contrast(X.astype(np.float32, copy=False)), scenes)
        coef = learner.learn(codes, len(classes))
        return self.adopt(learner.kernel, coef, classes, prior_temperature(codes))

    def adopt(
        self, kernel: CollectionKernel, coef: np.ndarray, classes: np.ndarray, temperature: float
    ) -> Self:
        """Become the classifier that `FewLabelLearner.learn` found."""
        self.classes_, self.n_features_in_ = classes, sum(BLOCKS)
        self.centre_, self.factor_, self.landmarks_ = kernel.mean, kernel.factor, kernel.landmarks
        self.dual_coef_, self.intercept_ = kernel.on_landmarks(coef)
        self.temperature_ = temperature
        return self

    def count_parameters(self) -> int:
        """The output weights."""
        return self.dual_coef_.size + self.intercept_.size

    def _outputs(self, X: np.ndarray) -> np.ndarray:
        rows = directions(even_contrast(X), self.centre_, self.factor_)
        return gaussian(rows, self.landmarks_.astype(X.dtype)) @ self.dual_coef_ + self.intercept_


class FewLabelLearner:
    """A collection, prepared once, that learns quickly from whichever of its rows have labels.

    `rows` have been through `even_contrast`. `others` are as for `CollectionKernel`.
    """

    def __init__(
        self,
        rows: np.ndarray,
        scenes: np.ndarray,
        others: np.ndarray | None = None,
        n_jobs: int | None = 1,
    ) -> None:
        self.kernel = CollectionKernel(rows, scenes, others, n_jobs)
        self.sample = scenes_in_turn(scenes)[:MOST_GUESSES]
        """The rows whose classes are guessed, if they have no label."""

    @cached_property
    def sample_points(self) -> np.ndarray:
        return self.points(self.sample)

    def points(self, rows: np.ndarray) -> np.ndarray:
        return self.kernel.points(self.kernel.values[rows])

    def labels(self, codes: np.ndarray, n_classes: int) -> Evidence:
        rows = np.flatnonzero(codes != NO_LABEL)
        return Evidence(self.points(rows), np.eye(n_classes)[codes[rows]], np.ones(len(rows)))

    def learn(
        self,
        codes: np.ndarray,
        n_classes: int,
        *,
        besides: Sequence[Evidence] = (),
        hints: np.ndarray | None = None,
    ) -> np.ndarray:
        """The ridge's weights, from each row's class number or `NO_LABEL`.

        It also learns from its own guesses at the unlabelled rows, among the classes
        that have a label. `hints` are added to each row's outputs in guessing.
        """
        labels = self.labels(codes, n_classes)
        coef = fit_ridge([balanced(labels), *besides])
        bare, present = codes[self.sample] == NO_LABEL, labels.targets.any(axis=0)
        if not (bare.any() and present.sum() > 1):
            return coef
        points, sizes = self.sample_points[bare], np.zeros(n_classes)
        sizes[present] = class_sizes(labels.points, labels.targets[:, present], points.mean(axis=0))
        hints = np.zeros((len(points), 1)) if hints is None else hints[self.sample[bare]]
        first = softmax((points @ coef + hints) / GUESS_TEMPERATURE, axis=1)
        return self_train(labels, points, first, sizes, besides, hints)

    def outputs(self, coef: np.ndarray) -> np.ndarray:
        """For every row of the collection."""
        dual, intercept = self.kernel.on_landmarks(coef)
        return self.kernel.values @ dual.astype(np.float32) + intercept


def self_train(
    labels: Evidence,
    points: np.ndarray,
    guesses: np.ndarray,
    sizes: np.ndarray,
    besides: Sequence[Evidence],
    hints: np.ndarray,
) -> np.ndarray:
    """The ridge's weights, after rounds of learning from the labels and from its last guesses."""
    guesses = evened(guesses, sizes)
    weights = np.full(len(points), min(GUESS_WEIGHT, ALL_GUESSES_WEIGHT / len(points)))
    own = balanced(joined([labels, Evidence(points, guesses, weights)]))
    everything = joined([own, *besides])
    ridge, guessed = _ridge(everything), len(labels.points)
    coef = ridge.solve(_moment(everything))
    for _ in range(ROUNDS - 1):
        guesses = evened(softmax((points @ coef + hints) / GUESS_TEMPERATURE, axis=1), sizes)
        everything.targets[guessed : guessed + len(points)] = guesses
        coef = ridge.solve(_moment(everything))
    return coef


def balanced(evidence: Evidence) -> Evidence:
    """With weights under which the classes count equally, however many rows each has."""
    totals = evidence.weights @ evidence.targets
    each = totals.sum() / max(np.count_nonzero(totals), 1)
    factors = np.divide(each, totals, out=np.zeros(len(totals)), where=totals > 0)
    return evidence._replace(weights=evidence.weights * (evidence.targets @ factors))


def class_sizes(points: np.ndarray, one_hot: np.ndarray, centre: np.ndarray) -> np.ndarray:
    """The fraction of a collection in each class: the mix of class means that gives its `centre`.

    It holds however many labels each class was given. Where the means are too close or too noisy
    to tell, the answer tends to equal fractions.
    """
    counts = one_hot.sum(axis=0)
    means = one_hot.T @ points / counts[:, None]
    scatter = np.square(points - one_hot @ means).sum()
    noise = scatter / max(len(points) - len(counts), 1) / counts
    # A mean of few rows lies further from the others than its class does, by that noise.
    gram = means @ means.T - np.diag(noise)
    equal = np.full(len(counts), 1 / len(counts))
    centring = np.eye(len(counts)) - equal
    strengths, axes = np.linalg.eigh(centring @ gram @ centring)
    pull = axes.T @ centring @ (means @ centre - gram @ equal)
    sizes = equal + axes @ (pull / (np.maximum(strengths, 0) + SIZE_RIDGE))
    sizes = np.maximum(sizes, SMALLEST_CLASS)
    return sizes / sizes.sum()


def evened(guesses: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """The guesses, with their totals moved towards these sizes. A class of size 0 gets none.

    Left alone, self-training feeds whichever class happened to get the most typical labels.
    """
    guesses = _normalised(np.maximum(guesses, 1e-12) * (sizes > 0))
    wanted = guesses.mean(axis=0) ** (1 - EVENING) * sizes**EVENING
    odds = np.ones(len(sizes))
    for _ in range(EVENING_STEPS):
        odds *= wanted / np.maximum(_normalised(guesses * odds).mean(axis=0), 1e-30)
        odds = np.maximum(odds / odds.max(), 1 / MOST_FAVOUR)
    return _normalised(guesses * odds)


def _normalised(rows: np.ndarray) -> np.ndarray:
    return rows / rows.sum(axis=1, keepdims=True)


def joined(parts: Sequence[Evidence]) -> Evidence:
    return Evidence(*map(np.concatenate, zip(*parts, strict=True)))


def fit_ridge(parts: Sequence[Evidence]) -> np.ndarray:
    return _ridge(evidence := joined(parts)).solve(_moment(evidence))


def _ridge(evidence: Evidence) -> Ridge:
    weighted = evidence.points * np.sqrt(evidence.weights, dtype=np.float32)[:, None]
    return Ridge(weighted.T @ weighted, RIDGE)


def _moment(evidence: Evidence) -> np.ndarray:
    centred = (evidence.targets - 1 / evidence.targets.shape[1]) * evidence.weights[:, None]
    return evidence.points.T @ centred.astype(np.float32)
