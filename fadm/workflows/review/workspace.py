"""A review: a collection of photos, its folder, and the two jobs that can be done on them."""

from contextlib import ExitStack
from pathlib import Path

from fadm.datasets.loading import load_photos
from fadm.support.errors import InputError
from fadm.support.parallel import Work
from fadm.trained.files import load_model
from fadm.trained.prediction import as_trained
from fadm.workflows.review import folder
from fadm.workflows.review.labelling import Labelling
from fadm.workflows.review.measuring import Measuring
from fadm.workflows.review.photos import Photos
from fadm.workflows.review.results import Commands, Job, Step, needing_labels
from fadm.workflows.review.tasks import Task

REPORT = f"{folder.SEVERITY}/report.html"
_TABLES = ("summary", "severity", "leaves", "lesions")


class Workspace:
    """It holds `out` until it is closed. Bad input is refused before anything is written."""

    def __init__(
        self, data: Path, out: Path, model: Path | None, trusted: list[str], seed: int, work: Work
    ) -> None:
        _check_places(data, out, model)
        trained = None
        if model:
            trained = as_trained(load_model(model, trusted=trusted, n_jobs=work.n_jobs))
        # As `pick` lists them, and as `segment` does, which also reads a folder's own manifest.
        to_label, to_measure = load_photos(data), load_photos(data, by_manifest=True)
        photos = Photos(to_label), Photos(to_measure)
        inputs = [*to_label.input_files(), *to_measure.input_files(), model]

        self.name, self.out, self.model = to_label.name or str(data), out, model
        self.has_unused_labels = any(to_label.labels)
        self._commands = Commands(data, out, model, trusted, seed)
        self._folder = folder.ReviewFolder(out, inputs)
        with ExitStack() as on_failure:
            on_failure.callback(self._folder.release)
            self.labelling = Labelling(self._folder, photos[0], trained, work)
            self.measuring = Measuring(self._folder, photos[1], seed)
            on_failure.pop_all()

        tables = [f"{folder.SEVERITY}/{table}.csv" for table in _TABLES]
        self.jobs = {
            "model": Job(
                out, self._model_steps, [folder.LABELS], [folder.MODEL, folder.PREDICTIONS], work
            ),
            "severity": Job(
                out,
                self._severity_steps,
                [folder.STROKES, folder.STROKE_FOLDER],
                [REPORT, *tables, folder.SEGMENTER],
                work,
            ),
        }

    def close(self) -> None:
        tasks: list[Task] = [self.labelling.preparation, *(job.task for job in self.jobs.values())]
        for task in tasks:
            task.cancel()
        for task in tasks:
            task.join()
        self._folder.release()

    def _model_steps(self) -> list[Step]:
        return [needing_labels(self.out, self._commands.fit()), self._commands.predict()]

    def _severity_steps(self) -> list[Step]:
        if self.measuring.taught().segmenter is None:
            return [self._commands.segment(is_taught=False)]
        return [self._commands.teach(), self._commands.segment(is_taught=True)]


def _check_places(data: Path, out: Path, model: Path | None) -> None:
    if data.resolve() == out.resolve():
        raise InputError(
            f"--out is the folder of the photos. Give another, such as {out / 'review'}."
        )
    if model and model.resolve() == (out / folder.MODEL).resolve():
        raise InputError(
            f"{model} is the file that this review writes. To resume, run the command that began "
            "it. To start from that model, give another --out."
        )
