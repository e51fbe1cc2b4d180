"""The user's classes and labels, as they are saved."""

import threading
import unicodedata
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from fadm.datasets.classes import look_alike
from fadm.datasets.labels import one_spelling, spelling_key, spelt_as
from fadm.datasets.partly_labelled import LEAST_SURE, NO_LABEL_MARKS, PICKED, SPREAD
from fadm.datasets.tables import SPREADSHEET_ERROR
from fadm.datasets.target import Task
from fadm.support.errors import InputError, check_whole
from fadm.trained.model import TrainedModel
from fadm.workflows.review.folder import LABELS
from fadm.workflows.review.manifest import LiveManifest, Row
from fadm.workflows.review.places import Places

MOST_CLASSES, LONGEST_NAME = 200, 100


class Answer(NamedTuple):
    """A photo's cells in the manifest. One that was picked and has no label was skipped."""

    label: str = ""
    picked: str = ""


class Change(NamedTuple):
    """A photo's new answer, and the one that the page showed."""

    answer: Answer
    was: Answer


class _Edit(NamedTuple):
    """What one action changes, by the photos' numbers. `classes` are the new list and the old."""

    changes: Mapping[int, Change]
    classes: tuple[list[str], list[str]] | None = None

    def reversed(self) -> "_Edit":
        changes = {number: Change(was, answer) for number, (answer, was) in self.changes.items()}
        return _Edit(changes, self.classes and (self.classes[1], self.classes[0]))


class Labels:
    """Each edit is saved whole or not at all, and returns the number that `undo` takes.

    One that was made on an outdated page is refused, so that it undoes no other.
    """

    def __init__(self, places: Places, model: TrainedModel | None) -> None:
        self._folder, self._photos = places.folder, places.photos
        self.model_classes = list(map(str, model.classes_)) if model else []
        self._are_grades = model is not None and model.target.task == Task.GRADES
        self.manifest = LiveManifest(LABELS, ("label", PICKED), places)
        self._lock = threading.RLock()
        self._rows: Mapping[int, Row] | None = None
        self._answers: dict[int, Answer] = {}
        self._edits: list[_Edit] = []
        self.classes()

    def answers(self) -> Mapping[int, Answer]:
        """By the photo's number, with the labels spelt as the commands would spell them.

        It is the same object for as long as nothing changes.
        """
        with self._lock:
            if (rows := self.manifest.rows()) is not self._rows:
                cells = [(row["label"], row[PICKED]) for row in rows.values()]
                typed = [label for label, _ in cells]
                spelt = dict(zip(typed, one_spelling(pd.Series(typed, dtype=object)), strict=True))
                spelt = dict(zip(spelt, spelt_as(spelt.values(), self.model_classes), strict=True))
                distinct = {pair: Answer(spelt[pair[0]], pair[1]) for pair in set(cells)}
                self._answers = {n: distinct[pair] for n, pair in zip(rows, cells, strict=True)}
                self._rows = rows
            return self._answers

    def classes(self) -> dict[str, int]:
        """The number of labels of each class, in the order of their keys."""
        with self._lock:
            counts = Counter(answer.label for answer in self.answers().values() if answer.label)
            own = spelt_as(self._folder.read_classes(), [*counts, *self.model_classes])
        return {name: counts[name] for name in (*self.model_classes, *own, *counts)}

    def give(self, changes: Mapping[int, Change]) -> int:
        """Label some photos, skip them or clear them."""
        for number in changes:
            self._photos.path(number)
        with self._lock:
            given = {change.answer.label for change in changes.values()}
            if gone := given - {"", *self.classes()}:
                raise InputError(f"There is no class {min(gone)!r} any more. Choose again.")
            return self._apply(_Edit(changes))

    def add_class(self, name: str) -> int:
        with self._lock:
            classes = list(self.classes())
            if self._are_grades:
                raise InputError("The model's grades are a fixed scale, so none can be added.")
            if len(classes) >= MOST_CLASSES:
                raise InputError(f"The page takes at most {MOST_CLASSES} classes.")
            return self._apply(_Edit({}, ([*classes, self._checked_name(name, classes)], classes)))

    def edit_classes(self, renamed: Mapping[str, str], merged: Mapping[str, str]) -> int:
        """`merged` gives the class that each goes into, by its old name, or "" to remove it."""
        with self._lock:
            counts = self.classes()
            for name in (*renamed, *merged):
                self._check_is_own(name, counts)
            kept = {name: name for name in counts if name not in merged or name in renamed}
            settled = [name for name in kept if name not in renamed]
            for name, typed in renamed.items():
                kept[name] = self._checked_name(typed, settled)
                settled.append(kept[name])
            for name, into in merged.items():
                if not into and counts[name]:
                    raise InputError(f"Some photos are labelled {name!r}. Merge it into another.")
                if into and into not in kept:
                    raise InputError(f"{name!r} cannot go into {into!r}, as that class goes too.")
            becomes = {name: kept[into] for name, into in merged.items() if into} | kept
            changes = {
                number: Change(answer._replace(label=becomes[answer.label]), answer)
                for number, answer in self.answers().items()
                if answer.label and becomes[answer.label] != answer.label
            }
            return self._apply(_Edit(changes, (list(kept.values()), list(counts))))

    def undo(self, edit: int) -> int:
        with self._lock:
            check_whole("An edit's number", edit, 0)
            if edit >= len(self._edits):
                raise InputError(f"There is no edit {edit}.")
            return self._apply(self._edits[edit].reversed())

    def _apply(self, edit: _Edit) -> int:
        answers = self.answers()
        for number, change in edit.changes.items():
            if (now := answers.get(number, Answer())) not in change:
                done = f"labelled {now.label!r}" if now.label else "skipped or cleared"
                raise InputError(
                    f"{self._photos.name(number)} has just been {done} elsewhere, such as in "
                    "another tab. That was kept, and nothing else was changed. Choose again to "
                    "change it."
                )
        if edit.classes and list(self.classes()) != edit.classes[1]:
            raise InputError("The classes have been changed elsewhere since, so that was kept.")
        if edit.changes:
            self.manifest.update({n: c.answer._asdict() for n, c in edit.changes.items()})
        if edit.classes:
            self._folder.write_classes([n for n in edit.classes[0] if n not in self.model_classes])
        self._edits.append(edit)
        return len(self._edits) - 1

    def _check_is_own(self, name: str, classes: Mapping[str, int]) -> None:
        if name in self.model_classes:
            raise InputError(f"{name!r} is a class of the model, so it stays as it is.")
        if name not in classes:
            raise InputError(f"There is no class {name!r} any more.")

    def _checked_name(self, name: str, others: list[str]) -> str:
        """A name that the commands will read back as this one class."""
        name = " ".join(name.split())
        if not spelling_key(name) or len(name) > LONGEST_NAME:
            raise InputError(f"Give the class a name of 1 to {LONGEST_NAME} characters.")
        if {"Cc", "Cs"} & set(map(unicodedata.category, name)) or SPREADSHEET_ERROR.fullmatch(name):
            raise InputError(f"A manifest cannot hold the name {name!r}. Choose another.")
        if spelling_key(name) in NO_LABEL_MARKS:
            raise InputError(f"In a table, {name!r} means no label. Skip such photos instead.")
        for other in others:
            if len(set(one_spelling(pd.Series([name, other])))) == 1:
                raise InputError(f"There is a class {other!r} already. Choose another name.")
            if other in self.model_classes and look_alike(name, other):
                raise InputError(
                    f"{name!r} looks like the model's class {other!r}. Use that class, or a name "
                    "that differs more."
                )
        return name


def how_picked(answers: Mapping[int, Answer]) -> str:
    """What `pick` would write of the next photo."""
    return LEAST_SURE if len({answer.label for answer in answers.values()} - {""}) > 1 else SPREAD
