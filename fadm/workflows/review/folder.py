"""The folder of a review. Each edit is on the disk, whole, before it is confirmed."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from fadm.datasets.folders import MARK_TEXT, OUTPUT_MARK
from fadm.report.folder import as_json, write_files
from fadm.support.drafts import atomic, check_writable
from fadm.support.errors import InputError
from fadm.support.outputs import claim_folder, written_by
from fadm.workflows.segment_options import OPTIONS_FILE

LABELS, CLASSES, MODEL, PREDICTIONS = "labels.csv", "classes.json", "model.fadm", "predictions.csv"
STROKES, STROKE_FOLDER = "strokes.csv", "strokes"
SEGMENTER, SEVERITY, ACCEPTED = "segmenter.fadm", "severity", "accepted.csv"
PHOTOS, RESULTS = "photos.json", "results.json"
_LOCK = ".fadm-review.lock"

Stamp = tuple[int, int, int] | None
"""It changes when a file does. None is for a file that does not exist."""


class ReviewFolder:
    """One review at a time holds a folder, until it calls `release`."""

    def __init__(self, path: Path, inputs: Sequence[object]) -> None:
        self.path = path
        if written_by(path / CLASSES) == "review":
            check_writable(path)
        else:
            self._start(inputs)
        self._lock = FileLock(path / _LOCK, thread_local=False)
        try:
            self._lock.acquire(blocking=False)
        except Timeout as error:
            raise InputError(
                f"Another `fadm review` has {path} open. Use the address that it printed, or stop "
                "it with Ctrl-C."
            ) from error

    def release(self) -> None:
        self._lock.release()

    def read_classes(self) -> list[str]:
        """In the order of their keys, with those that no photo has yet."""
        if not (file := self.path / CLASSES).exists():
            return []
        damaged = InputError(f"{file} is no list of names. Delete it: your labels will stay.")
        try:
            names = json.loads(file.read_bytes())
        except ValueError as error:
            raise damaged from error
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            raise damaged
        return names

    def write_classes(self, names: list[str]) -> None:
        self.write_text(CLASSES, json.dumps(names, ensure_ascii=False, indent=1))

    def read_record(self, name: str) -> dict[str, Any]:
        """One of the JSON files in which the review keeps track of its work."""
        if not (file := self.path / name).exists():
            return {}
        try:
            return dict(json.loads(file.read_bytes()))
        except (ValueError, TypeError) as error:
            raise InputError(
                f"{file} is damaged. Delete it: your labels and strokes will stay."
            ) from error

    def write_record(self, name: str, record: dict[str, Any]) -> None:
        self.write_text(name, as_json(record))

    def write_text(self, name: str, text: str) -> None:
        with saving(self.path / name) as draft:
            draft.write_text(text, "utf-8", errors="replace")

    def _start(self, inputs: Sequence[object]) -> None:
        files = {CLASSES: "[]", f"{STROKE_FOLDER}/{OUTPUT_MARK}": MARK_TEXT}
        # The mark would hide a user's own photos.
        if not self.path.is_dir() or not any(self.path.iterdir()):
            files[OUTPUT_MARK] = MARK_TEXT
        names = [*files, LABELS, STROKES, f"{STROKE_FOLDER}/"]
        names += [ACCEPTED, OPTIONS_FILE, PHOTOS, RESULTS]
        with claim_folder("review", self.path, names, inputs).writing() as draft:
            write_files(draft, files)


@contextmanager
def saving(target: Path) -> Iterator[Path]:
    """As `atomic`, and the content is on the disk before it replaces the old."""
    try:
        with atomic(target) as draft:
            yield draft
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
    except PermissionError as error:
        raise InputError(
            f"This was not saved: {target} is read-only, or open in another program such as "
            "Excel. Close it, and try again."
        ) from error
    except OSError as error:
        raise InputError(f"This was not saved in {target}: {error.strerror}.") from error


def stamp(file: Path) -> Stamp:
    if not file.exists():
        return None
    status = file.stat()
    return status.st_ino, status.st_mtime_ns, status.st_size
