"""The two jobs: a model from the saved labels, and measurements from the saved strokes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from fadm.severity.taught import TaughtSegmenter
from fadm.support.errors import InputError
from fadm.support.outputs import Output, claim_file
from fadm.support.parallel import Work
from fadm.trained.files import load_model, save_model
from fadm.trained.model import TrainedModel
from fadm.workflows.adapt import MOST_LABELLED, adapt
from fadm.workflows.predict import run_predict
from fadm.workflows.review.digests import digest, file_digest
from fadm.workflows.review.folder import (
    ACCEPTED,
    LABELS,
    MODEL,
    PREDICTIONS,
    SEGMENTER,
    SEVERITY,
    STROKES,
    ReviewFolder,
)
from fadm.workflows.review.labels import Labels
from fadm.workflows.review.measuring import Measuring
from fadm.workflows.review.results import Job, Made
from fadm.workflows.review.summaries import (
    Block,
    model_summary,
    predictions_summary,
    severity_summary,
)
from fadm.workflows.segment import segment
from fadm.workflows.segment_options import names_a_file
from fadm.workflows.teach import teach
from fadm.workflows.train import train

REPORT = f"{SEVERITY}/report.html"
_TABLES = ("summary", "plots", "severity", "leaves", "lesions")


class Asked(NamedTuple):
    """What the review was started with."""

    data: Path
    model: Path | None
    trusted: list[str]
    seed: int

    @property
    def seed_words(self) -> list[object]:
        return ["--seed", self.seed] if self.seed else []

    @property
    def trust_words(self) -> list[object]:
        return ["--trust", ",".join(self.trusted)] if self.trusted else []


class ModelJob(Job):
    """`train` or `adapt`, and `predict`. With an old model and no labels, it only predicts."""

    name, outputs, inputs = "model", (MODEL, PREDICTIONS), (LABELS,)

    def __init__(self, folder: ReviewFolder, asked: Asked, labels: Labels, work: Work) -> None:
        super().__init__(folder, asked.data, work)
        self._asked, self._labels = asked, labels

    def made_from(self) -> dict[str, str]:
        old = self._asked.model
        return {
            "labels": digest(self._labels.manifest.content()),
            "photos": self._photos_digest(by_manifest=False),
            "model": digest([old and file_digest(old), self._asked.seed]),
        }

    def commands(self) -> list[list[object]]:
        (data, old, *_), asked, model = self._asked, self._asked, self.out / MODEL
        fit = [self.out / LABELS, "--unlabelled", data, "--out", model, *asked.seed_words]
        predict = [data, "--out", self.out / PREDICTIONS, *asked.trust_words]
        match self._fitting():
            case "train":
                return [["train", *fit], ["predict", model, *predict]]
            case "adapt":
                return [["adapt", old, *fit, *asked.trust_words], ["predict", model, *predict]]
        return [["predict", old, *predict]]

    def prepare(self, work: Work) -> None:
        labelled = [name for name, n in self._labels.classes().items() if n]
        if self._fitting() == "train" and len(labelled) < 2:
            raise InputError("Label some photos of at least two classes first.")
        self._labels.manifest.correct_paths()

    def run(self, work: Work) -> Made:
        if not (command := self._fitting()):
            assert self._asked.model
            files, summary = self._predict(self._asked.model, work)
            return Made(files, ["With no labels, the model is as it was.", *summary])
        output = claim_file(command, self.out / MODEL)
        work.progress("Learning from your labels", 0, 0)
        model = self._fit(command, work)
        summary = list(model_summary(model))
        with _kept_back(model, output, MODEL) as file:
            predicted = self._predict(file, work)
        if command == "train" and self._asked.model:
            summary.insert(0, f"With over {MOST_LABELLED:,} labels, the old model plays no part.")
        return Made([MODEL, *predicted.files], [*summary, *predicted.summary])

    def _fitting(self) -> str:
        """The command that makes the model, or "" if the old one is used as it is."""
        labelled = sum(self._labels.classes().values())
        if not self._asked.model or labelled > MOST_LABELLED:
            return "train"
        return "adapt" if labelled else ""

    def _fit(self, command: str, work: Work) -> TrainedModel:
        labels, (data, old, trusted, seed) = self.out / LABELS, self._asked
        options: dict[str, Any] = {"unlabelled": data, "random_state": seed}
        options |= {"n_jobs": work.n_jobs, "cache": work.cache, "progress": work.progress}
        if command == "adapt" and old:
            return adapt(load_model(old, trusted=trusted, n_jobs=work.n_jobs), labels, **options)
        return train(labels, **options)

    def _predict(self, model: Path, work: Work) -> Made:
        target, (data, _, trusted, _) = self.out / PREDICTIONS, self._asked
        work.progress("Sorting the photos", 0, 0)
        printout = run_predict(model, [data], target, legend=None, trusted=trusted, work=work)
        return Made([PREDICTIONS], list(predictions_summary(target, printout.left_out)))


class SeverityJob(Job):
    """`teach`, if there are strokes to learn from, and `segment`."""

    name, inputs = "severity", (STROKES, ACCEPTED)
    outputs = (REPORT, *(f"{SEVERITY}/{table}.csv" for table in _TABLES), SEGMENTER)

    def __init__(
        self, folder: ReviewFolder, asked: Asked, measuring: Measuring, work: Work
    ) -> None:
        super().__init__(folder, asked.data, work)
        self._asked, self._measuring = asked, measuring

    def made_from(self) -> dict[str, str]:
        measuring, options = self._measuring, self._measuring.options.current()
        painted = measuring.strokes.files().items()
        strokes = sorted((measuring.photos.name(n), file_digest(file)) for n, file in painted)
        files = {n: file_digest(Path(v)) for n, v in options.items() if names_a_file(n, v)}
        return {
            "strokes": digest([strokes, strokes and self._asked.seed]),
            "accepted outlines": digest(measuring.accepted.manifest.content()),
            "options": digest(options | files),
            "photos": self._photos_digest(by_manifest=True),
        }

    def commands(self) -> list[list[object]]:
        words: list[object] = ["segment", self._asked.data, "--out", self.out / SEVERITY]
        segmenter = self.out / SEGMENTER if self._is_taught() else None
        options = {"segmenter": segmenter, "accept": self._accepted()}
        for name, value in (options | self._measuring.options.current()).items():
            if value is not None:
                words += [f"--{name.replace('_', '-')}", *([] if value is True else [value])]
        taught = ["teach", self.out / STROKES, "--out", segmenter, *self._asked.seed_words]
        return [taught, words] if segmenter else [words]

    def prepare(self, work: Work) -> None:
        self._measuring.strokes.manifest.correct_paths()
        self._measuring.accepted.manifest.correct_paths()
        self._measuring.drop_lapsed(work.progress)

    def run(self, work: Work) -> Made:
        tables = [name for name in self.outputs if name != SEGMENTER]
        if not self._is_taught():
            return Made(tables, self._segment(None, work))
        output = claim_file("teach", self.out / SEGMENTER)
        work.progress("Learning from your strokes", 0, 0)
        segmenter = teach(
            self.out / STROKES,
            random_state=self._asked.seed,
            n_jobs=work.n_jobs,
            progress=work.progress,
        )
        with _kept_back(segmenter, output, SEGMENTER) as file:
            return Made([*tables, SEGMENTER], self._segment(file, work))

    def _segment(self, segmenter: Path | None, work: Work) -> list[Block]:
        severity = segment(
            self._asked.data,
            self.out / SEVERITY,
            segmenter=segmenter,
            accept=self._accepted(),
            n_jobs=work.n_jobs,
            progress=work.progress,
            **self._measuring.options.for_a_run(),
        )
        return list(severity_summary(severity))

    def _is_taught(self) -> bool:
        return self._measuring.taught().segmenter is not None

    def _accepted(self) -> Path | None:
        return self.out / ACCEPTED if self._measuring.accepted.manifest.rows() else None


@contextmanager
def _kept_back(model: TrainedModel | TaughtSegmenter, output: Output, name: str) -> Iterator[Path]:
    """Yield the model's file, which replaces the last one only if the whole block succeeds."""
    with output.writing() as draft:
        save_model(model, draft / name)
        yield draft / name
