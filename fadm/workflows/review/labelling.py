"""Which photo to label next, and how the labels so far sort the collection."""

import threading
from collections import Counter
from functools import cached_property
from typing import Any

import numpy as np

from fadm.datasets.partly_labelled import rows_in
from fadm.report.text import printable
from fadm.support.errors import InputError, check_choice
from fadm.support.parallel import Work
from fadm.trained.collection import Collection, Sorting
from fadm.trained.model import TrainedModel
from fadm.workflows.review.folder import ReviewFolder
from fadm.workflows.review.labels import Answer, Labels, how_picked
from fadm.workflows.review.photos import Photos, one_page
from fadm.workflows.review.tasks import Task

PILES = ("predicted", "labelled", "skipped")
_LEFT_OUT_SHOWN = 50


class Labelling:
    """`preparation` reads the photos. Until it is done, there is nothing to show."""

    def __init__(
        self, folder: ReviewFolder, photos: Photos, model: TrainedModel | None, work: Work
    ) -> None:
        self.photos, self._model = photos, model
        self.labels = Labels(folder, photos, list(map(str, model.classes_)) if model else [])
        self.preparation = Task(self._prepare, work)
        self._lock = threading.Lock()
        self._last: _View | None = None

    def overview(self, chosen: int | None = None) -> dict[str, Any]:
        """The classes, the photo that `pick` would choose next, and any that the user has chosen.

        Until the photos are prepared, it has only the progress.
        """
        if self.preparation.status()["state"] == "new":
            self.preparation.start()
        if (status := self.preparation.status())["state"] != "done":
            return {"preparation": status}
        view = self._view()
        left_out = list(view.collection.dataset.left_out.items())
        chosen_rows = np.flatnonzero(view.numbers == chosen)
        return {
            "preparation": status,
            "classes": [
                {"name": name, "labels": count, "isOwn": name not in self.labels.model_classes}
                for name, count in self.labels.classes().items()
            ],
            "next": None if view.next is None else self._photo(view, view.next),
            "chosen": self._guessed(view, chosen_rows[0]) if len(chosen_rows) else None,
            "picked": how_picked(view.answers),
            "photos": len(view.numbers),
            "leftOut": [list(map(printable, entry)) for entry in left_out[:_LEFT_OUT_SHOWN]],
            "leftOutCount": len(left_out),
        }

    def pile(self, kind: str, name: str, start: int) -> dict[str, Any]:
        """One page of one of `PILES`, for the class of this name or, with "", for all classes."""
        view = self._view()
        check_choice("pile", kind, PILES)
        if kind == "predicted":
            rows, classes = view.least_sure_first, view.predicted
        else:
            rows, classes = view.labelled if kind == "labelled" else view.skipped, view.labels
        counts = Counter(classes[rows])
        if name:
            rows = rows[classes[rows] == name]
        return {
            **one_page(rows.tolist(), start, lambda row: self._guessed(view, row)),
            "counts": list(counts.items()),
            "problem": view.sorting[1],
        }

    def _photo(self, view: "_View", row: int) -> dict[str, Any]:
        number = int(view.numbers[row])
        answer = view.answers.get(number, Answer())
        return {"number": number, "name": self.photos.name(number), "answer": answer._asdict()}

    def _guessed(self, view: "_View", row: int) -> dict[str, Any]:
        photo, (sorting, _) = self._photo(view, row), view.sorting
        if sorting:
            photo["predicted"] = view.predicted[row]
            photo["confidence"] = float(sorting.probabilities[row].max())
            photo["isUnfamiliar"] = bool(sorting.novelty[row] > 1)
        return photo

    def _prepare(self, work: Work) -> tuple[Collection, np.ndarray]:
        """The collection, and the number of each photo that it could read."""
        dataset = self.photos.dataset
        collection = Collection(dataset, work, self._model)
        if len(collection.dataset) < 2:
            raise InputError("Only one photo can be read, and labelling needs at least two.")
        work.progress("Comparing the photos", 0, 0)
        collection.prepare()
        return collection, rows_in(dataset, collection.dataset)

    def _view(self) -> "_View":
        if self.preparation.result is None:
            raise InputError("The photos are still being read.")
        with self._lock:
            answers = self.labels.answers()
            if self._last is None or self._last.answers != answers:
                self._last = _View(*self.preparation.result, answers)
            return self._last


class _View:
    """What one set of answers gives. A row is a position among the readable photos."""

    def __init__(
        self, collection: Collection, numbers: np.ndarray, answers: dict[int, Answer]
    ) -> None:
        self.collection, self.numbers, self.answers = collection, numbers, answers
        latest_first = np.array([n for n in reversed(answers) if any(answers[n])], int)
        readable = latest_first[np.isin(latest_first, numbers)]
        rows = np.searchsorted(numbers, readable)
        self.labels = np.full(len(numbers), "", object)
        self.labels[rows] = [answers[number].label for number in readable.tolist()]
        self.labelled, self.skipped = rows[self.labels[rows] != ""], rows[self.labels[rows] == ""]

    @cached_property
    def next(self) -> int | None:
        """When each scene has had a photo, it is the least sure of those that are left."""
        try:
            picks = self.collection.pick(self.labels, 1, self.skipped.tolist())
        except InputError:  # `sorting` has the cause, and the page shows it.
            picks = []
        left = picks or self.least_sure_first[~np.isin(self.least_sure_first, self.skipped)]
        return int(left[0]) if len(left) else None

    @cached_property
    def sorting(self) -> tuple[Sorting | None, str]:
        """The model's answers if there is a model, and the cause if the labels are refused."""
        try:
            return self.collection.sort(self.labels), ""
        except InputError as error:
            return None, str(error)

    @cached_property
    def predicted(self) -> np.ndarray:
        if not (sorting := self.sorting[0]):
            return np.full(len(self.labels), "", object)
        return np.array(list(map(str, sorting.classes)), object)[sorting.probabilities.argmax(1)]

    @cached_property
    def least_sure_first(self) -> np.ndarray:
        """The photos without a label."""
        rows = np.flatnonzero(self.labels == "")
        if sorting := self.sorting[0]:
            return rows[np.argsort(sorting.confidence[rows], kind="stable")]
        return rows
