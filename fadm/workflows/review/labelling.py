"""Which photo to label next, and how the labels so far sort the collection."""

import threading
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from fadm.datasets.partly_labelled import rows_in
from fadm.report.text import printable
from fadm.support.errors import InputError, check_choice
from fadm.support.parallel import Work
from fadm.trained.collection import Collection
from fadm.trained.model import TrainedModel
from fadm.workflows.review.labels import Answer, Labels, how_picked
from fadm.workflows.review.photos import one_page
from fadm.workflows.review.places import Places
from fadm.workflows.review.sorting import Guesses, Sorted
from fadm.workflows.review.tasks import Task

PILES = ("predicted", "labelled", "skipped", "disputed", "all")
_LEFT_OUT_SHOWN = 50


class Labelling:
    """`preparation` reads the photos. Until it is done, there is nothing to show."""

    def __init__(self, places: Places, model: TrainedModel | None, work: Work) -> None:
        self.photos, self._model = places.photos, model
        self.labels = Labels(places, model)
        self.preparation = Task(self._prepare, work)
        self._lock = threading.Lock()
        self._last: Sorted | None = None

    def overview(self, shown: Sequence[int] = ()) -> dict[str, Any]:
        """The classes, the counts, and the present answers of the photos that are `shown`.

        Until the photos are prepared, it has only the progress.
        """
        if self.preparation.status()["state"] == "new":
            self.preparation.start()
        if (status := self.preparation.status())["state"] != "done":
            return {"preparation": status}
        view = self._sorted()
        left_out = list(view.collection.dataset.left_out.items())
        return {
            "preparation": status,
            "classes": [
                {"name": name, "labels": count, "isOwn": name not in self.labels.model_classes}
                for name, count in self.labels.classes().items()
            ],
            "shown": [
                {"number": number, "answer": view.answers.get(number, Answer())._asdict()}
                for number in shown
            ],
            "picked": how_picked(view.answers),
            "photos": len(view.numbers),
            "labelled": len(view.labelled),
            "skipped": len(view.skipped),
            "leftOut": [list(map(printable, entry)) for entry in left_out[:_LEFT_OUT_SHOWN]],
            "leftOutCount": len(left_out),
            "paths": self.labels.manifest.notice(),
        }

    def next_pick(self) -> dict[str, Any]:
        """The photo that `pick` would choose. It comes without a guess, which would sway a user."""
        view = self._sorted()
        return {"photo": None if view.next is None else self._photo(view, view.next)}

    def pile(self, kind: str, name: str, text: str, start: int, size: int) -> dict[str, Any]:
        """One page of one of `PILES`: those of the class of this name, with `text` in theirs.

        Either may be "".
        """
        check_choice("pile", kind, PILES)
        view = self._sorted()
        rows, classes = self._rows(view, kind)
        if text:
            rows = rows[self.photos.have_in_name(text)[view.numbers[rows]]]
        counts = Counter(classes[rows])
        if name:
            rows = rows[classes[rows] == name]

        def describe(row: int) -> dict[str, Any]:
            if kind == "disputed":
                return self._photo(view, row) | _guess(view.held_out, row)
            return self._photo(view, row) | ({} if view.labels[row] else _guess(view.guesses, row))

        page = one_page(rows.tolist(), start, size, describe)
        return page | {"counts": list(counts.items()), "problem": view.problem}

    def table(self) -> pd.DataFrame:
        """Each photo's answer as the page shows it now: the user's label, or else the model's."""
        view = self._sorted()
        predicted, confidence, is_unfamiliar = view.guesses
        columns = {
            "path": self.photos.dataset.names[view.numbers],
            "answer": np.where(view.labels != "", view.labels, predicted),
            "label": view.labels,
            "predicted": predicted,
            "confidence": confidence,
            "unfamiliar": is_unfamiliar,
        }
        return pd.DataFrame(columns)

    def _rows(self, view: Sorted, kind: str) -> tuple[np.ndarray, np.ndarray]:
        """A pile's rows, and the class that each row of the collection would be listed under."""
        if kind == "predicted":
            return view.least_sure_first, view.guesses.predicted
        if kind == "all":
            classes = np.where(view.labels != "", view.labels, view.guesses.predicted)
            return np.arange(len(classes)), classes
        if kind == "disputed":
            return view.disputed, view.labels
        return view.labelled if kind == "labelled" else view.skipped, view.labels

    def _photo(self, view: Sorted, row: int) -> dict[str, Any]:
        number = int(view.numbers[row])
        answer = view.answers.get(number, Answer())
        return {"number": number, "name": self.photos.name(number), "answer": answer._asdict()}

    def _prepare(self, work: Work) -> tuple[Collection, np.ndarray]:
        """The collection, and the number of each photo that it could read."""
        dataset = self.photos.dataset
        collection = Collection(dataset, work, self._model)
        if len(collection.dataset) < 2:
            raise InputError("Only one photo can be read, and labelling needs at least two.")
        work.progress("Comparing the photos", 0, 0)
        collection.prepare()
        return collection, rows_in(dataset, collection.dataset)

    def _sorted(self) -> Sorted:
        if self.preparation.result is None:
            raise InputError("The photos are still being read.")
        with self._lock:
            answers = self.labels.answers()
            if self._last is None or self._last.answers is not answers:
                self._last = Sorted(*self.preparation.result, answers)
            return self._last


def _guess(guesses: Guesses, row: int) -> dict[str, Any]:
    if not guesses.predicted[row]:
        return {}
    return {
        "predicted": guesses.predicted[row],
        "confidence": float(guesses.confidence[row]),
        "isUnfamiliar": bool(guesses.is_unfamiliar[row]),
    }
