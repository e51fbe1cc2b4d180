"""The commands that turn the saved labels and strokes into a model and into measurements."""

import os
import shlex
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from fadm.report.text import printable
from fadm.support.errors import InputError
from fadm.support.parallel import Work
from fadm.support.printout import Printout
from fadm.workflows.adapt import run_adapt
from fadm.workflows.predict import run_predict
from fadm.workflows.review import folder
from fadm.workflows.review.tasks import Task
from fadm.workflows.segment import run_segment
from fadm.workflows.teach import run_teach
from fadm.workflows.train import run_train

_LEFT_OUT_SHOWN = 20


class Step(NamedTuple):
    """A command's words after `fadm`, and the call that the command makes."""

    words: list[object]
    run: Callable[[Work], Printout]


class Commands(NamedTuple):
    """The paths are as the user typed them, so the commands work where the review was started."""

    data: Path
    out: Path
    model: Path | None
    trusted: list[str]
    seed: int

    def fit(self) -> Step:
        labels, target = self.out / folder.LABELS, self.out / folder.MODEL
        words = [labels, "--unlabelled", self.data, "--out", target, *self._seed_words()]
        if (old := self.model) is None:
            return Step(
                ["train", *words],
                lambda work: run_train(
                    [labels],
                    target,
                    {"random_state": self.seed},
                    unlabelled=[self.data],
                    settings=None,
                    classes=None,
                    legend=None,
                    work=work,
                ),
            )
        return Step(
            ["adapt", old, *words, *self._trust_words()],
            lambda work: run_adapt(
                old,
                [labels],
                target,
                unlabelled=[self.data],
                classes=None,
                legend=None,
                trusted=self.trusted,
                seed=self.seed,
                work=work,
            ),
        )

    def predict(self) -> Step:
        model, target = self.out / folder.MODEL, self.out / folder.PREDICTIONS
        return Step(
            ["predict", model, self.data, "--out", target, *self._trust_words()],
            lambda work: run_predict(
                model, [self.data], target, legend=None, trusted=self.trusted, work=work
            ),
        )

    def teach(self) -> Step:
        strokes, target = self.out / folder.STROKES, self.out / folder.SEGMENTER
        return Step(
            ["teach", strokes, "--out", target, *self._seed_words()],
            lambda work: run_teach(
                strokes, target, samples=None, legend=None, seed=self.seed, work=work
            ),
        )

    def segment(self, is_taught: bool) -> Step:
        target = self.out / folder.SEVERITY
        segmenter = self.out / folder.SEGMENTER if is_taught else None
        words: list[object] = ["segment", self.data, "--out", target]
        if segmenter:
            words += ["--segmenter", segmenter]
        return Step(
            words,
            lambda work: run_segment(
                self.data,
                target,
                "overlay",
                None,
                False,
                segmenter=segmenter,
                n_jobs=work.n_jobs,
                progress=work.progress,
            ),
        )

    def _seed_words(self) -> list[object]:
        return ["--seed", self.seed] if self.seed else []

    def _trust_words(self) -> list[object]:
        return ["--trust", ",".join(self.trusted)] if self.trusted else []


class Job:
    """Some commands, what they printed, and the files that the page offers.

    `edited` and `made` are names in `out`: the user's work, and what the commands make of it.
    """

    def __init__(
        self,
        out: Path,
        steps: Callable[[], list[Step]],
        edited: Sequence[str],
        made: Sequence[str],
        work: Work,
    ) -> None:
        self._out, self._steps, self._edited, self._made = out, steps, edited, made
        self.task = Task(self._run, work)
        self._began: float | None = None

    def status(self) -> dict[str, Any]:
        status = self.task.status()
        printouts, made_at = self.task.result or [], self._last_change(self._made)
        return status | {
            "commands": [_command_line(step.words) for step in self._steps()],
            "files": self.files(),
            "madeAt": made_at,
            "isOutdated": 0 < (self._began or made_at) < self._last_change(self._edited),
            "printed": [block for printout in printouts for block in _blocks(printout)],
        }

    def files(self) -> list[str]:
        return [name for name in (*self._made, *self._edited) if (self._out / name).is_file()]

    def _run(self, work: Work) -> list[Printout]:
        began, printouts = time.time(), []
        for step in self._steps():
            work.progress(f"Running fadm {step.words[0]}", 0, 0)
            printouts.append(step.run(work))
        self._began = began
        return printouts

    def _last_change(self, names: Sequence[str]) -> float:
        files = (self._out / name for name in names)
        return max((file.stat().st_mtime for file in files if file.exists()), default=0)


def needing_labels(out: Path, step: Step) -> Step:
    """With a plainer message than the command's, if there is no manifest yet."""

    def run(work: Work) -> Printout:
        if not (out / folder.LABELS).exists():
            raise InputError("Label some photos first.")
        return step.run(work)

    return Step(step.words, run)


def _command_line(words: list[object]) -> str:
    """Quoted for this system's shell. A path that starts with "-" must not be read as an option."""
    texts = [
        f".{os.sep}{word}" if isinstance(word, Path) and str(word).startswith("-") else str(word)
        for word in ("fadm", *words)
    ]
    return subprocess.list2cmdline(texts) if os.name == "nt" else shlex.join(texts)


def _blocks(printout: Printout) -> list[str | list[list[str]]]:
    """Paragraphs, and tables as rows under a header."""
    blocks: list[str | list[list[str]]] = []
    for block in filter(len, printout.blocks):
        if isinstance(block, str):
            blocks.append(block)
        else:
            blocks.append([list(map(str, block.columns)), *block.astype(str).to_numpy().tolist()])
    if left_out := list(printout.left_out.items()):
        rows = [list(map(printable, entry)) for entry in left_out[:_LEFT_OUT_SHOWN]]
        blocks.append([[f"Left out ({len(left_out):,})", "Cause"], *rows])
    return blocks
