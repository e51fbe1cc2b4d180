"""A job's results, and the record of what they were made from."""

import os
import shlex
import subprocess
import threading
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

from fadm.datasets.dataset import FILE_COLUMNS
from fadm.datasets.loading import load_photos
from fadm.support.errors import InputError
from fadm.support.outputs import written_by
from fadm.support.parallel import Work
from fadm.workflows.review.digests import digest, file_digest, photo_digest
from fadm.workflows.review.folder import RESULTS, SEVERITY, ReviewFolder
from fadm.workflows.review.summaries import Block, in_page_words
from fadm.workflows.review.tasks import Task

UNKNOWN = "unknown"
"""Why results are outdated that have no record: a command made them, or an earlier version did."""
_recording = threading.Lock()


class Made(NamedTuple):
    """Of a job's `outputs`, those that one run wrote; and what it has to say of them."""

    files: list[str]
    summary: list[Block]


class Job(ABC):
    """The work of some commands, done in the review's folder.

    Results are current only while the record agrees both with their files and with `made_from`.
    So no way of stopping a run, or of changing its inputs, lets old ones pass for new.
    """

    name: ClassVar[str]
    outputs: ClassVar[tuple[str, ...]]
    """The files that it may make, and that the page offers."""
    inputs: ClassVar[tuple[str, ...]]
    """The user's own work, which the page offers beside them."""

    def __init__(self, folder: ReviewFolder, data: Path, work: Work) -> None:
        self.out, self._folder, self._data = folder.path, folder, data
        self.task = Task(self._run_and_record, work)
        folder.read_record(RESULTS)

    @abstractmethod
    def made_from(self) -> dict[str, str]:
        """A digest of each kind of input, by the word that the page has for it."""

    @abstractmethod
    def commands(self) -> list[list[object]]:
        """The words after `fadm` that do the same. Paths are as the user typed them."""

    @abstractmethod
    def prepare(self, work: Work) -> None:
        """Bring the inputs' files up to date, or refuse."""

    @abstractmethod
    def run(self, work: Work) -> Made:
        """It replaces all of its results together, or none."""

    def status(self) -> dict[str, Any]:
        status = self.task.status()
        status["error"] = in_page_words(status["error"])
        if status["state"] == "running":
            return status
        record = self._folder.read_record(RESULTS).get(self.name, {})
        digests = {name: file_digest(self.out / name) for name in self.outputs}
        made = [name for name in self.outputs if digests[name]]
        if is_ours := bool(record) and record["files"].items() <= digests.items():
            made = [name for name in made if name in record["files"]]
            then = record["made_from"]
            outdated = [kind for kind, now in self.made_from().items() if then.get(kind) != now]
        else:
            outdated = [UNKNOWN] if made else []
        return status | {
            "commands": [_command_line(words) for words in self.commands()],
            "files": [*made, *(name for name in self.inputs if (self.out / name).is_file())],
            "edition": digest(digests),
            "outdated": outdated,
            "summary": record["summary"] if is_ours else [],
        }

    def file(self, name: str) -> Path | None:
        """A file that the page offers, or that a report links to. No other is handed out."""
        file = self.out.absolute() / name
        if ".." in Path(name).parts or not os.path.isfile(file):  # noqa: PTH113  Never raises.
            return None
        is_linked = name.startswith(f"{SEVERITY}/") and written_by(file) == "segment"
        return file if is_linked or name in (*self.outputs, *self.inputs) else None

    def _photos_digest(self, by_manifest: bool) -> str:
        """Of the photos that a run would find now, with their masks and their other columns."""
        try:
            dataset = load_photos(self._data, by_manifest=by_manifest)
        except InputError:
            return ""
        files = [dataset.paths.tolist(), *map(dataset.mask_paths, FILE_COLUMNS)]
        contents = [[file and photo_digest(file) for file in column] for column in files]
        return digest([dataset.table().to_numpy().tolist(), contents])

    def _run_and_record(self, work: Work) -> None:
        self.prepare(work)
        made_from = self.made_from()  # Before the run, so that an edit meanwhile outdates it.
        made = self.run(work)
        files = {name: file_digest(self.out / name) for name in made.files}
        record = {"made_from": made_from, "files": files, "summary": made.summary}
        with _recording:
            records = self._folder.read_record(RESULTS)
            self._folder.write_record(RESULTS, records | {self.name: record})


def _command_line(words: list[object]) -> str:
    """Quoted for this system's shell. A path that starts with "-" must not be read as an option."""
    texts = [
        f".{os.sep}{word}" if isinstance(word, Path) and str(word).startswith("-") else str(word)
        for word in ("fadm", *words)
    ]
    return subprocess.list2cmdline(texts) if os.name == "nt" else shlex.join(texts)
