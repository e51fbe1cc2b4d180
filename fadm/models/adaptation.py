"""Fitting a model's answers to a new source, from a few of its photos."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator

from fadm.models.collection_kernel import column_scales, directions, even_contrast
from fadm.models.few_labels import (
    NO_LABEL,
    Evidence,
    FewLabelClassifier,
    FewLabelLearner,
    balanced,
    fit_ridge,
    joined,
    self_train,
    temperature_for,
)

TRUST_AT_HOME = 0.5
"""The old model's part in choosing among its classes, on its own source."""
TRUST_ABROAD = (0.0, 0.35)
"""The same on another source, if its answers there are no better than guesses, and if all right."""
EXAMPLES_WEIGHT = (0.2, 2.5)
"""Likewise, what a class's old examples count together, in labels."""
ABSENT_WEIGHT = 0.12
"""For a class with no label, against one that has some. More would cost the others their photos."""
UNTESTED_MERIT = 0.3
FEWEST_SCENES = 6
"""For each class, to learn from a collection without labels."""
LEAST_COHERENCE, COHERENCE_NOISE = 0.48, 1.0
"""Between what collections of one class and those of all reach, and its error for one scene."""
SMALLEST_FRACTION = 0.18
"""The least of an equal part that each class must get, to be taken as present."""


class FewLabelAdapter(BaseEstimator):
    """A classifier of the new source's photos, blended with the old model's probabilities.

    `adapt` makes one, and is the way to use it.

    Parameters
    ----------
    classifier : FewLabelClassifier
        Fitted. It has the old model's classes, and any new ones.
    known : ndarray of bool, of shape (n_classes,)
        Which of them the old model has.
    trust : float
        From 0 to 1: the old model's part in choosing among those. At 1 it chooses alone.

    Examples
    --------
    The old model cannot tell two classes apart, and one label of each is enough:

    >>> import numpy as np
    >>> import fadm
    >>> X = np.random.default_rng(0).normal(size=(4, 3680)) + [[0], [2]] * 2
    >>> classifier = fadm.FewLabelClassifier().fit(X, [0, 1, -1, -1])
    >>> adapter = fadm.FewLabelAdapter(classifier, np.array([True, True]), 0.1)
    >>> adapter.outputs(X, np.full((4, 2), 0.5)).argmax(axis=1).tolist()
    [0, 1, 0, 1]
    """

    def __init__(self, classifier: FewLabelClassifier, known: np.ndarray, trust: float) -> None:
        self.classifier = classifier
        self.known = known
        self.trust = trust

    @property
    def temperature_(self) -> float:
        """What the outputs are divided by before the softmax."""
        return self.classifier.temperature_

    def outputs(self, X: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        """A score a class, given the old model's probabilities of the classes that it knows."""
        return self.blend(self.classifier.outputs(X), probabilities)

    def blend(self, outputs: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        """The same, from the classifier's outputs."""
        own = outputs[:, self.known]
        if self.trust < 1:
            both = (1 - self.trust) * own + self.trust * probabilities
        else:
            both = self.temperature_ * np.log(np.maximum(probabilities, 1e-38))
        blended = outputs.copy()
        # The old model has no say on whether a photo is of a class that it never saw.
        blended[:, self.known] = both + (own.max(axis=1) - both.max(axis=1))[:, None]
        return blended


class OldSource(NamedTuple):
    """What the old model brings. Its classes are numbered in the order of their names."""

    probabilities: np.ndarray
    """For each row of the new collection."""
    rows: np.ndarray
    """Its examples, as rows of `plus_features`. There may be none."""
    codes: np.ndarray
    is_another: bool
    """Whether the new collection looks like another source."""


class Adapted(NamedTuple):
    """An adapter, what it was learnt on, and why any unlabelled rows were not used."""

    adapter: FewLabelAdapter | None
    outputs: np.ndarray | None
    """For each row of the collection."""
    why_unused: str


class AdaptationLearner:
    """A collection and an old model, prepared once, for whichever of the rows have labels.

    `rows` have been through `even_contrast`.
    """

    def __init__(self, rows: np.ndarray, scenes: np.ndarray, old: OldSource) -> None:
        self._rows, self._scenes, self._old = rows, scenes, old
        self._examples = even_contrast(old.rows)

    def learn(self, codes: np.ndarray, classes: np.ndarray, known: np.ndarray) -> Adapted:
        """`codes` are positions in `classes`, or `NO_LABEL`. `known` marks the old model's."""
        labelled = np.isin(np.arange(len(classes)), codes)
        # Photos of one class would draw the whole source to it, so they do not overrule the model.
        comparable = np.count_nonzero(labelled & known) > 1
        if not self._old.is_another:
            why_unused = "they look like the model's own source"
        else:
            why_unused = "" if comparable else self._why_not_mixed
        if why_unused and not labelled.any():
            return Adapted(None, None, why_unused)

        if why_unused:
            learner, coef = self._beside_examples(codes, known)
            trust = TRUST_AT_HOME if comparable else 1.0
        else:
            merit = self._merit(codes, known) if comparable else UNTESTED_MERIT
            trust = float(np.interp(merit, (0, 1), TRUST_ABROAD))
            learner, coef = self._on_new_source(codes, known, comparable, merit, trust)
        temperature = temperature_for(codes)
        classifier = FewLabelClassifier().adopt(learner.kernel, coef, classes, temperature)
        adapter = FewLabelAdapter(classifier, known, trust)
        outputs = adapter.blend(learner.outputs(coef), self._old.probabilities)
        return Adapted(adapter, outputs, why_unused)

    @property
    def usual(self) -> FewLabelLearner:
        """The learner that serves once two of the old classes have labels."""
        return (self._moved if self._old.is_another else self._in_place)[0]

    def prepare(self) -> None:
        """Do now all the work that `learn` would do on first need."""
        _ = self.usual, self._in_place
        if self._old.is_another:
            _ = self._why_not_mixed

    def _merit(self, codes: np.ndarray, known: np.ndarray) -> float:
        """From 0 if the old model gets the labels no more right than a guess, to 1 if all right.

        It is squared, as a few labels often flatter a model by chance.
        """
        answers = np.flatnonzero(known)[self._old.probabilities.argmax(axis=1)]
        classes = np.intersect1d(codes, np.flatnonzero(known))
        recall = np.mean([np.mean(answers[codes == code] == code) for code in classes])
        chance = 1 / len(classes)
        return float(max(recall - chance, 0) / (1 - chance)) ** 2

    def _beside_examples(
        self, codes: np.ndarray, known: np.ndarray
    ) -> tuple[FewLabelLearner, np.ndarray]:
        """The examples count as labels of the same source."""
        learner, points = self._in_place
        examples = Evidence(
            points, np.eye(len(known))[known][self._old.codes], np.ones(len(points))
        )
        return learner, fit_ridge([balanced(joined([learner.labels(codes, len(known)), examples]))])

    def _on_new_source(
        self, codes: np.ndarray, known: np.ndarray, comparable: bool, merit: float, trust: float
    ) -> tuple[FewLabelLearner, np.ndarray]:
        """The collection is learnt as by `train`, with the old source as a slight prior."""
        learner, points = self._moved
        targets = np.eye(len(known))[known][self._old.codes]
        totals = np.full(len(known), np.interp(merit, (0, 1), EXAMPLES_WEIGHT))
        if comparable:
            counts = np.bincount(codes[codes != NO_LABEL], minlength=len(known))
            totals[counts == 0] = ABSENT_WEIGHT * counts[counts > 0].mean()
        weights = targets @ (totals / np.maximum(targets.sum(axis=0), 1))
        examples = [Evidence(points, targets, weights)]
        probabilities = self._old.probabilities @ np.eye(len(known))[known]
        hints = trust * probabilities
        if comparable:
            return learner, learner.learn(codes, len(known), besides=examples, hints=hints)
        # The labels cannot make the first guesses, so the old model does.
        bare = codes[learner.sample] == NO_LABEL
        rows, labels = learner.sample[bare], learner.labels(codes, len(known))
        if not len(rows):
            return learner, fit_ridge([labels, *examples])
        points, sizes = learner.sample_points[bare], known / known.sum()
        return learner, self_train(
            labels, points, probabilities[rows], sizes, examples, hints[rows]
        )

    @cached_property
    def _in_place(self) -> tuple[FewLabelLearner, np.ndarray]:
        return self._with_examples(self._examples)

    @cached_property
    def _moved(self) -> tuple[FewLabelLearner, np.ndarray]:
        """With the examples shifted by the gap between the two sources' means."""
        if not len(self._examples):
            return self._in_place
        gap = self._rows.mean(axis=0, dtype=float) - self._examples.mean(axis=0, dtype=float)
        return self._with_examples(self._examples + gap.astype(np.float32))

    def _with_examples(self, examples: np.ndarray) -> tuple[FewLabelLearner, np.ndarray]:
        learner = FewLabelLearner(self._rows, self._scenes, examples)
        return learner, learner.kernel.points(learner.kernel.values_of(examples))

    @cached_property
    def _why_not_mixed(self) -> str:
        """Why the collection cannot be taken to hold every old class. Empty if it can."""
        learner, count = self.usual, self._old.probabilities.shape[1]
        firsts = learner.sample[: len(np.unique(self._scenes))]
        if len(firsts) < FEWEST_SCENES * count:
            return f"it takes at least {FEWEST_SCENES * count} scenes"
        answers = self._old.probabilities.argmax(axis=1)
        fractions = np.bincount(answers, minlength=count) / len(answers)
        if fractions.max() > (1 + 1 / count) / 2 or fractions.min() < SMALLEST_FRACTION / count:
            return "they seem not to hold a fair part of every class"
        found = coherence(self._rows[firsts], self._old.probabilities[firsts])
        if found < LEAST_COHERENCE + COHERENCE_NOISE / len(firsts) ** 0.5:
            return "photos that look alike get different answers, as when all are of one class"
        return ""


def coherence(rows: np.ndarray, probabilities: np.ndarray) -> float:
    """The fraction of the answers' variance that each row's likest tenth of the others repeats.

    A model that is wrong at random spreads one class over all, but not by how the photos look.
    """
    looks = directions(rows, *column_scales(rows))
    unlikeness = -(looks @ looks.T)
    np.fill_diagonal(unlikeness, np.inf)
    count = max(len(rows) // 10, 3)
    nearest = np.argpartition(unlikeness, count, axis=1)[:, :count]
    answers = probabilities - probabilities.mean(axis=0)
    repeated = (answers * answers[nearest].mean(axis=1)).sum()
    return float(repeated / (np.square(answers).sum() + 1e-9))
