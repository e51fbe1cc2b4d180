"""What a study predicts, and the three forms of its values.

A `Dataset` holds each value as text. An estimator gets `y`: what scikit-learn would give it for
classes, the rank of a grade, or a float. The user gets back labels of their own type.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fadm.datasets.labels import spelling_key
from fadm.support.errors import InputError

Label: TypeAlias = str | int | float | bool
_NUMBERED = re.compile(r"(\D*?)(-?\d+(?:[.,]\d+)?)(\D*)")
"""One number, with any words around it: "3", "grade 3" or "25%"."""


class Task(StrEnum):
    CLASSES = "classes"
    GRADES = "grades"
    NUMBERS = "numbers"


@dataclass(frozen=True)
class Target:
    """The task, the column's name, and the user's own labels in their order. Numbers have none.

    >>> target = Target(Task.GRADES, labels=("low", "high"))
    >>> target.encode(["high", "low"]).tolist(), target.decode([0.8]).tolist()
    ([1, 0], ['high'])
    """

    task: Task = Task.CLASSES
    name: str = "label"
    labels: tuple[Label, ...] = ()

    @property
    def is_numeric(self) -> bool:
        return self.task == Task.NUMBERS

    @property
    def names(self) -> list[str]:
        """The labels as text."""
        return list(map(str, self.labels))

    @cached_property
    def classes(self) -> np.ndarray:
        """The `y` of each label. Fractions are text, as scikit-learn's classifiers refuse them."""
        if self.task == Task.GRADES:
            return np.arange(len(self.labels))
        has_fractions = any(isinstance(label, float) and label % 1 for label in self.labels)
        return np.array(self.names if has_fractions else self.labels)

    def on(self, texts: Iterable[object]) -> Self:
        """With the labels that these texts hold. A declared grade stays, as it is a step."""
        if self.is_numeric:
            return self
        found = {spelling_key(text): text for text in dict.fromkeys(texts) if text != ""}
        declared = {spelling_key(label): label for label in self.labels}
        if not found.keys() <= declared.keys():
            return replace(self, labels=tuple(self._in_order(list(found.values()))))
        labels = (
            found.get(key, label) if isinstance(label, str) else label
            for key, label in declared.items()
            if key in found or self.task == Task.GRADES
        )
        return replace(self, labels=tuple(map(_plain, labels)))

    def _in_order(self, labels: list[object]) -> list[Label]:
        """By their numbers if each has one, in the same words. Else grades need a given order."""
        numbered = [match for label in labels if (match := _NUMBERED.fullmatch(str(label)))]
        words = {spelling_key(match[1] + match[3]) for match in numbered}
        if len(numbered) == len(labels) and len(words) <= 1:
            numbers = [float(match[2].replace(",", ".")) for match in numbered]
            return [_plain(labels[at]) for at in np.argsort(numbers, kind="stable")]
        if self.task == Task.GRADES:
            raise InputError(
                f"The grades {', '.join(map(str, labels))} have no order of their own. List them "
                "from the lowest to the highest with --order."
            )
        return list(map(_plain, sorted(labels, key=str)))

    def codes(self, labels: ArrayLike) -> np.ndarray:
        """The position of each label, or of its text, among `labels`. -1 if it is none of them."""
        positions, found = pd.factorize(np.asarray(labels, object), use_na_sentinel=False)
        known = {spelling_key(label): at for at, label in enumerate(self.labels)}
        known |= {name: at for at, name in enumerate(self.names)}
        codes = [known.get(str(label), known.get(spelling_key(label), -1)) for label in found]
        return np.array(codes, int)[positions]

    def encode(self, labels: ArrayLike) -> np.ndarray:
        """From labels, or their text, to `y`."""
        return np.asarray(labels, float) if self.is_numeric else self.classes[self.codes(labels)]

    def decode(self, predicted: ArrayLike) -> np.ndarray:
        """From an estimator's answers to labels. An answer that is no class keeps its own name."""
        answers = np.ravel(predicted)
        if self.is_numeric:
            return answers.astype(float)
        labels = pd.Series(self.labels).to_numpy()
        if self.task == Task.GRADES:  # A regressor's answer is rounded to the nearest grade.
            return labels[np.rint(answers.astype(float)).clip(0, len(labels) - 1).astype(int)]
        codes = self.codes(answers)
        if (codes >= 0).all():
            return labels[codes]
        return np.where(codes >= 0, labels.astype(object)[codes], answers.astype(object))


def _plain(label: object) -> Label:
    return label.item() if isinstance(label, np.generic) else label  # type: ignore[return-value]
