"""Fitting a model's answers to a new source, from a few of its photos."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from sklearn.base import BaseEstimator

from fadm.heads.collection_kernel import column_scales, directions, even_contrast
from fadm.heads.confidence import prior_temperature
from fadm.heads.few_labels import (
    MOST_GUESSES,
    NO_LABEL,
    Evidence,
    FewLabelClassifier,
    FewLabelLearner,
    balanced,
    fit_ridge,
    joined,
    self_train,
)
from fadm.support.notes import Note

TRUST_AT_HOME = 0.5
"""The old model's part in choosing among its classes, on its own source."""
TRUST_ABROAD = (0.0, 0.35)
"""The same on another source, from a skill of 0 to a skill of 1."""
EXAMPLES_WEIGHT = (0.2, 2.5)
"""Likewise, what a class's old examples count together, in labels."""
EXAMPLE_WEIGHT_AT_HOME, NEW_CLASS_LIFT = 0.08, 3
"""With these, five photos teach most of a new class, and it takes few photos from the old ones."""
ABSENT_WEIGHT = 0.12
"""For a class with no label, against one that has some. More would cost the others their photos."""
UNTESTED_SKILL = 0.3
"""Before two of the old classes have labels. It is about the mean over the sources tried."""
FEWEST_SCENES = 6
"""For each class, to learn from a collection without labels."""
LEAST_COHERENCE, COHERENCE_NOISE = 0.48, 1.0
"""Between what collections of one class and those of all reach, and its error for one scene."""
SMALLEST_FRACTION = 0.18
"""The least of an equal part that each class must get, to be taken as present."""
_Learnt = tuple[FewLabelLearner, np.ndarray]
"""A learner, and the weights of a ridge on its points."""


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

    def outputs(self, X: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        """A score a class, given the old model's probabilities of the classes that it knows."""
        return self.blend(self.classifier.outputs(X), probabilities)

    def logits(self, X: np.ndarray, probabilities: np.ndarray, novelty: np.ndarray) -> np.ndarray:
        return self.outputs(X, probabilities) / self.classifier.temperature_

    def blend(self, outputs: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
        """The same, from the classifier's outputs."""
        if not self.known.any():
            return outputs
        own = outputs[:, self.known]
        if self.trust < 1:
            both = (1 - self.trust) * own + self.trust * probabilities
        else:
            both = self.classifier.temperature_ * np.log(np.maximum(probabilities, 1e-38))
        blended = outputs.copy()
        # The old model has no say on whether a photo is of a class that it never saw.
        blended[:, self.known] = both + (own.max(axis=1) - both.max(axis=1))[:, None]
        return blended


class OldSource(NamedTuple):
    """What the old model brings. Without one, there are no columns and no examples."""

    probabilities: np.ndarray
    """For the new collection's rows. The labelled rows of an earlier adaptation have none."""
    rows: np.ndarray
    """Its examples, as rows of `plus_features`. A model of format 1 has none."""
    codes: np.ndarray
    is_another: bool
    """Whether the new collection looks like another source."""


class Adapted(NamedTuple):
    """An adapter and its outputs for the collection, or None if there was nothing to learn."""

    adapter: FewLabelAdapter | None
    outputs: np.ndarray | None
    why_unused: Note | None
    """Why rows without labels, if there are any, were not learnt from."""


class AdaptationLearner:
    """A collection and any old model, prepared once, for whichever of the rows have labels.

    `rows` have been through `even_contrast`. Any rows of an earlier adaptation come last.
    """

    def __init__(
        self, rows: np.ndarray, scenes: np.ndarray, old: OldSource, n_jobs: int | None = 1
    ) -> None:
        self._rows, self._scenes, self._old, self._n_jobs = rows, scenes, old, n_jobs
        self._examples = even_contrast(old.rows)
        self._n_new, n_known = old.probabilities.shape
        unasked = np.ones((len(rows) - self._n_new, n_known)) / n_known
        self._probabilities = np.vstack([old.probabilities, unasked])

    def learn(self, codes: np.ndarray, classes: np.ndarray, known: np.ndarray) -> Adapted:
        """`codes` are positions in `classes`, or `NO_LABEL`. `known` marks the old model's."""
        labelled = np.isin(np.arange(len(classes)), codes)
        # Photos of one class would draw the whole source to it, so they do not overrule the model.
        comparable = bool(np.count_nonzero(labelled & known) > 1)
        why_unused = None
        if known.any() and not self._old.is_another:
            why_unused = Note("unlabelled_own_source")
        elif known.any() and not comparable:
            why_unused = self._why_not_mixed
        if why_unused and not labelled.any():
            return Adapted(None, None, why_unused)

        if not known.any():
            trust, learner = 0.0, self.usual
            coef = learner.learn(codes, len(classes))
        elif why_unused:
            trust = TRUST_AT_HOME if comparable else 1.0
            learner, coef = self._beside_examples(codes, known)
        elif comparable:
            skill = self._skill(codes[: self._n_new], known)
            trust = float(np.interp(skill, (0, 1), TRUST_ABROAD))
            learner, coef = self._from_labels(codes, known, skill, trust)
        else:
            trust = float(np.interp(UNTESTED_SKILL, (0, 1), TRUST_ABROAD))
            learner, coef = self._from_old_answers(codes, known, trust)
        temperature = prior_temperature(codes)
        classifier = FewLabelClassifier().adopt(learner.kernel, coef, classes, temperature)
        adapter = FewLabelAdapter(classifier, known, trust)
        outputs = adapter.blend(learner.outputs(coef), self._probabilities)
        return Adapted(adapter, outputs[: self._n_new], why_unused)

    @property
    def usual(self) -> FewLabelLearner:
        """The learner that serves once two of the old classes have labels."""
        return (self._moved if self._old.is_another else self._in_place)[0]

    def prepare(self) -> None:
        """Do now the work that `learn` would do on first need."""
        _ = self.usual.sample_points, self._in_place, self._old.is_another and self._why_not_mixed

    def _skill(self, codes: np.ndarray, known: np.ndarray) -> float:
        """From 0 if the old model gets the labels no more right than a guess, to 1 if all right.

        It is squared, as a few labels often make a model look good by chance.
        """
        answers = np.flatnonzero(known)[self._old.probabilities.argmax(axis=1)]
        classes = np.intersect1d(codes, np.flatnonzero(known))
        if len(classes) < 2:
            return UNTESTED_SKILL
        recall = np.mean([np.mean(answers[codes == code] == code) for code in classes])
        chance = 1 / len(classes)
        return float(max(recall - chance, 0) / (1 - chance)) ** 2

    def _beside_examples(self, codes: np.ndarray, known: np.ndarray) -> _Learnt:
        """The examples count as labels of the same source."""
        learner, points = self._in_place
        weights = np.full(len(points), EXAMPLE_WEIGHT_AT_HOME)
        examples = Evidence(points, _spread(known)[self._old.codes], weights)
        labels = learner.labels(codes, len(known))
        both = balanced(joined([labels, examples]))
        # A few photos span less than an old class's many, so a new class needs higher targets.
        lift = np.where(known, 0, NEW_CLASS_LIFT / np.maximum(labels.targets.sum(axis=0), 4))
        return learner, fit_ridge([both._replace(targets=both.targets * (1 + lift))])

    def _from_labels(
        self, codes: np.ndarray, known: np.ndarray, skill: float, trust: float
    ) -> _Learnt:
        """The collection is learnt as by `train`, with the old source as a slight prior."""
        counts = np.bincount(codes[codes != NO_LABEL], minlength=len(known))
        absent = ABSENT_WEIGHT * counts[counts > 0].mean()
        totals = np.where(counts > 0, np.interp(skill, (0, 1), EXAMPLES_WEIGHT), absent)
        learner, examples = self._moved[0], self._moved_examples(known, totals)
        hints = trust * self._probabilities @ _spread(known)
        return learner, learner.learn(codes, len(known), besides=[examples], hints=hints)

    def _from_old_answers(self, codes: np.ndarray, known: np.ndarray, trust: float) -> _Learnt:
        """The labels cannot make the first guesses, so the old model does."""
        totals = np.full(len(known), np.interp(UNTESTED_SKILL, (0, 1), EXAMPLES_WEIGHT))
        learner, examples = self._moved[0], self._moved_examples(known, totals)
        labels, bare = learner.labels(codes, len(known)), codes[learner.sample] == NO_LABEL
        if not bare.any():
            return learner, fit_ridge([labels, examples])
        guesses = self._probabilities[learner.sample[bare]] @ _spread(known)
        points, sizes = learner.sample_points[bare], known / known.sum()
        return learner, self_train(labels, points, guesses, sizes, [examples], trust * guesses)

    def _moved_examples(self, known: np.ndarray, totals: np.ndarray) -> Evidence:
        """With weights that add up to each class's total."""
        targets = _spread(known)[self._old.codes]
        weights = targets @ (totals / np.maximum(targets.sum(axis=0), 1))
        return Evidence(self._moved[1], targets, weights)

    @cached_property
    def _in_place(self) -> tuple[FewLabelLearner, np.ndarray]:
        return self._with_examples(self._examples)

    @cached_property
    def _moved(self) -> tuple[FewLabelLearner, np.ndarray]:
        """With the examples shifted by the gap between the two sources' means."""
        if not len(self._examples):
            return self._in_place
        new, old = self._rows[: self._n_new], self._examples
        gap = new.mean(axis=0, dtype=float) - old.mean(axis=0, dtype=float)
        return self._with_examples(old + gap.astype(np.float32))

    def _with_examples(self, examples: np.ndarray) -> tuple[FewLabelLearner, np.ndarray]:
        """A learner whose kernel covers them too, and their points."""
        learner = FewLabelLearner(self._rows, self._scenes, examples, self._n_jobs)
        return learner, learner.kernel.points(learner.kernel.values_of(examples))

    @cached_property
    def _why_not_mixed(self) -> Note | None:
        """Why the collection cannot be taken to hold every old class, if it cannot."""
        probabilities, count = self._old.probabilities, self._old.probabilities.shape[1]
        firsts = np.unique(self._scenes[: self._n_new], return_index=True)[1][:MOST_GUESSES]
        if len(firsts) < FEWEST_SCENES * count:
            return Note("unlabelled_too_few", scenes=FEWEST_SCENES * count)
        fractions = np.bincount(probabilities.argmax(axis=1), minlength=count) / self._n_new
        if fractions.max() > (1 + 1 / count) / 2 or fractions.min() < SMALLEST_FRACTION / count:
            return Note("unlabelled_uneven")
        least = LEAST_COHERENCE + COHERENCE_NOISE / len(firsts) ** 0.5
        if coherence(self._rows[firsts], probabilities[firsts]) < least:
            return Note("unlabelled_incoherent")
        return None


def _spread(known: np.ndarray) -> np.ndarray:
    """A row for each of the old model's classes, which marks its place among all the classes."""
    return np.eye(len(known))[known]


def coherence(rows: np.ndarray, probabilities: np.ndarray) -> float:
    """The fraction of the answers' variance that each row's nearest tenth of the others repeats.

    A model that is wrong at random spreads one class over all, but not by how the photos look.
    """
    looks = directions(rows, *column_scales(rows))
    distances = -(looks @ looks.T)
    np.fill_diagonal(distances, np.inf)
    count = max(len(rows) // 10, 3)
    nearest = np.argpartition(distances, count, axis=1)[:, :count]
    answers = probabilities - probabilities.mean(axis=0)
    repeated = (answers * answers[nearest].mean(axis=1)).sum()
    return float(repeated / (np.square(answers).sum() + 1e-9))
