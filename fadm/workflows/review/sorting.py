"""What one set of labels makes of a collection: the next pick, and its photos in piles."""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fadm.support.errors import InputError
from fadm.trained.collection import Collection, Sorting
from fadm.workflows.review.labels import Answer

_FOLDS = 5


class Guesses(NamedTuple):
    """The model's class for each row, or "" if it has none, and how sure of it it is."""

    predicted: np.ndarray
    confidence: np.ndarray
    is_unfamiliar: np.ndarray

    @classmethod
    def none(cls, rows: int) -> "Guesses":
        return cls(np.full(rows, "", object), np.full(rows, np.nan), np.zeros(rows, bool))

    @classmethod
    def of(cls, sorting: Sorting) -> "Guesses":
        names = np.array(list(map(str, sorting.classes)), object)
        return cls(names[sorting.probabilities.argmax(1)], sorting.confidence, sorting.novelty > 1)


class Sorted:
    """A row is a position among the readable photos, and `numbers` has each row's photo."""

    def __init__(
        self, collection: Collection, numbers: np.ndarray, answers: Mapping[int, Answer]
    ) -> None:
        self.collection, self.numbers, self.answers = collection, numbers, answers
        latest_first = np.array([n for n in reversed(list(answers)) if any(answers[n])], int)
        readable = latest_first[np.isin(latest_first, numbers)]
        rows = np.searchsorted(numbers, readable)
        self.labels = np.full(len(numbers), "", object)
        self.labels[rows] = [answers[number].label for number in readable.tolist()]
        self.labelled, self.skipped = rows[self.labels[rows] != ""], rows[self.labels[rows] == ""]
        self.problem = ""
        """Why there are no `guesses`, if the labels were refused."""

    @cached_property
    def next(self) -> int | None:
        """When each scene has had a photo, it is the least sure of those that are left."""
        try:
            picks = self.collection.pick(self.labels, 1, self.skipped.tolist())
        except InputError:  # The page shows the cause, from `problem`.
            picks = []
        left = picks or self.least_sure_first
        return int(left[0]) if len(left) else None

    @cached_property
    def guesses(self) -> Guesses:
        """Those of the model that these labels give. With none, they are the old model's own."""
        try:
            if self.collection.before and not len(self.labelled):
                return Guesses.of(self.collection.before)
            if sorting := self.collection.sort(self.labels):
                return Guesses.of(sorting)
        except InputError as error:
            self.problem = str(error)
        return Guesses.none(len(self.labels))

    @cached_property
    def least_sure_first(self) -> np.ndarray:
        """The photos that have no label, and were not skipped."""
        rows = np.setdiff1d(np.flatnonzero(self.labels == ""), self.skipped)
        return rows[np.argsort(self.guesses.confidence[rows], kind="stable")]

    @cached_property
    def held_out(self) -> Guesses:
        """For each labelled photo, from the labels of other groups.

        A model agrees with almost any label that it has learnt. A photo has no guess if its group
        holds all that is known of its class.
        """
        held_out, groups = Guesses.none(len(self.labels)), self.collection.data.groups
        if len(set(groups[self.labelled])) < 2:
            return held_out
        for fold in self.collection.folds(self.labels, self.labels != "", groups, _FOLDS, 0):
            hidden = self.labels.copy()
            hidden[fold] = ""
            try:
                sorting = self.collection.sort(hidden)
            except InputError:  # The other folds lack a class that the old model needs.
                continue
            if sorting:
                known = fold[np.isin(self.labels[fold], list(map(str, sorting.classes)))]
                for own, values in zip(held_out, Guesses.of(sorting), strict=True):
                    own[known] = values[known]
        return held_out

    @cached_property
    def disputed(self) -> np.ndarray:
        """The labelled photos that the model takes for another class, its surest first."""
        predicted, confidence, _ = self.held_out
        rows = np.flatnonzero((predicted != "") & (predicted != self.labels))
        return rows[np.argsort(-confidence[rows], kind="stable")]
