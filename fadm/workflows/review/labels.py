"""The user's classes and labels, as they are saved."""

import threading
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import pandas as pd

from fadm.datasets.classes import look_alike
from fadm.datasets.labels import one_spelling, spelling_key, spelt_as
from fadm.datasets.partly_labelled import LEAST_SURE, PICKED, SPREAD
from fadm.datasets.tables import SPREADSHEET_ERROR
from fadm.support.errors import InputError
from fadm.workflows.review.folder import LABELS, ReviewFolder
from fadm.workflows.review.manifest import LiveManifest
from fadm.workflows.review.photos import Photos

MOST_CLASSES, LONGEST_NAME = 200, 100


class Answer(NamedTuple):
    """A photo's cells in the manifest. One that was picked and has no label was skipped."""

    label: str = ""
    picked: str = ""


class Labels:
    """An edit that was made on an outdated page is refused, so that it undoes no other."""

    def __init__(self, folder: ReviewFolder, photos: Photos, model_classes: Sequence[str]) -> None:
        self._folder, self._photos, self.model_classes = folder, photos, list(model_classes)
        self._manifest = LiveManifest(folder.path / LABELS, ("label", PICKED), photos)
        self._lock = threading.RLock()
        self.classes()

    def answers(self) -> dict[int, Answer]:
        """By the photo's number, with the labels spelt as the commands would spell them."""
        with self._lock:
            rows = self._manifest.rows()
        labels = one_spelling(pd.Series([row["label"] for row in rows.values()], dtype=object))
        spelling = dict(zip(names := set(labels), spelt_as(names, self.model_classes), strict=True))
        return {
            number: Answer(spelling[label], row[PICKED])
            for (number, row), label in zip(rows.items(), labels, strict=True)
        }

    def classes(self) -> dict[str, int]:
        """The number of labels of each class, in the order of their keys."""
        with self._lock:
            counts = Counter(answer.label for answer in self.answers().values() if answer.label)
            own = spelt_as(self._folder.read_classes(), [*counts, *self.model_classes])
        return {name: counts[name] for name in (*self.model_classes, *own, *counts)}

    def give(self, number: int, answer: Answer, was: Answer) -> None:
        """Label a photo, skip it or clear it, if it still is as the page showed it."""
        self._photos.path(number)
        with self._lock:
            if answer.label and answer.label not in self.classes():
                raise InputError(f"There is no class {answer.label!r} any more. Choose again.")
            now = self.answers().get(number, Answer())
            if now not in (was, answer):
                done = f"labelled {now.label!r}" if now.label else "skipped or cleared"
                raise InputError(
                    f"{self._photos.name(number)} has just been {done} elsewhere, such as in "
                    "another tab. That was kept. Choose again to change it."
                )
            self._manifest.update({number: {"label": answer.label, PICKED: answer.picked}})

    def add_class(self, name: str) -> str:
        """Returns the name as it was saved."""
        with self._lock:
            classes = list(self.classes())
            if len(classes) >= MOST_CLASSES:
                raise InputError(f"The page takes at most {MOST_CLASSES} classes.")
            name = self._checked_name(name, classes)
            self._write_classes([*classes, name])
        return name

    def rename_class(self, old: str, new: str) -> str:
        """Returns the name as it was saved."""
        with self._lock:
            classes = self._classes_with_own(old)
            new = self._checked_name(new, [name for name in classes if name != old])
            answers = self.answers()
            self._manifest.update({n: {"label": new} for n in answers if answers[n].label == old})
            self._write_classes([new if name == old else name for name in classes])
        return new

    def remove_class(self, name: str) -> None:
        with self._lock:
            classes = self._classes_with_own(name)
            if self.classes()[name]:
                raise InputError(f"Some photos are labelled {name!r}. Change their labels first.")
            self._write_classes([other for other in classes if other != name])

    def _classes_with_own(self, name: str) -> list[str]:
        """All the classes, of which `name` must be one that the user made."""
        if name in self.model_classes:
            raise InputError(f"{name!r} is a class of the model, so it stays as it is.")
        if name not in (classes := list(self.classes())):
            raise InputError(f"There is no class {name!r} any more.")
        return classes

    def _write_classes(self, classes: list[str]) -> None:
        self._folder.write_classes([name for name in classes if name not in self.model_classes])

    def _checked_name(self, name: str, others: list[str]) -> str:
        """A name that the commands will read back as this one class."""
        name = " ".join(name.split())
        if not spelling_key(name) or len(name) > LONGEST_NAME:
            raise InputError(f"Give the class a name of 1 to {LONGEST_NAME} characters.")
        if {"Cc", "Cs"} & set(map(unicodedata.category, name)) or SPREADSHEET_ERROR.fullmatch(name):
            raise InputError(f"A manifest cannot hold the name {name!r}. Choose another.")
        for other in others:
            if len(set(one_spelling(pd.Series([name, other])))) == 1:
                raise InputError(f"There is a class {other!r} already.")
            if other in self.model_classes and look_alike(name, other):
                raise InputError(
                    f"{name!r} looks like the model's class {other!r}. Use that class, or a name "
                    "that differs more."
                )
        return name


def how_picked(answers: dict[int, Answer]) -> str:
    """What `pick` would write of the next photo."""
    return LEAST_SURE if len({answer.label for answer in answers.values()} - {""}) > 1 else SPREAD
