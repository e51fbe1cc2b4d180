"""A review: a collection of photos, its folder, and the two jobs that can be done on them."""

from contextlib import ExitStack, suppress
from pathlib import Path

from fadm.datasets.loading import load_photos
from fadm.support.errors import InputError
from fadm.support.parallel import Work
from fadm.trained.files import load_model
from fadm.trained.prediction import as_trained
from fadm.workflows.review import folder
from fadm.workflows.review.jobs import Asked, ModelJob, SeverityJob
from fadm.workflows.review.labelling import Labelling
from fadm.workflows.review.measuring import Measuring
from fadm.workflows.review.photos import Photos
from fadm.workflows.review.places import Places
from fadm.workflows.review.results import Job
from fadm.workflows.review.tasks import Task


class Workspace:
    """It holds `out` until it is closed. Bad input is refused before anything is written."""

    def __init__(
        self, data: Path, out: Path, model: Path | None, trusted: list[str], seed: int, work: Work
    ) -> None:
        _check_places(data, out, model)
        trained = None
        if model:
            trained = as_trained(load_model(model, trusted=trusted, n_jobs=work.n_jobs))
            if trained.target.is_numeric:
                raise InputError(
                    f"{model} predicts numbers, and a review is of classes or grades. Leave out "
                    "--model, or use `fadm predict` for its answers."
                )
        # As `pick` lists them, and as `segment` does, which also reads a folder's own manifest.
        to_label, to_measure = load_photos(data), load_photos(data, by_manifest=True)
        photos = Photos(to_label), Photos(to_measure)
        inputs = [*to_label.input_files(), *to_measure.input_files(), model]

        self.name, self.out, self.model = to_label.name or str(data), out, model
        self.has_unused_labels = any(to_label.labels)
        self._folder, asked = folder.ReviewFolder(out, inputs), Asked(data, model, trusted, seed)
        with ExitStack() as on_failure:
            on_failure.callback(self._folder.release)
            places = [Places(self._folder, own) for own in photos]
            self.labelling = Labelling(places[0], trained, work)
            self.measuring = Measuring(places[1], seed)
            labels, measuring = self.labelling.labels, self.measuring
            self.jobs: dict[str, Job] = {
                "model": ModelJob(self._folder, asked, labels, work),
                "severity": SeverityJob(self._folder, asked, measuring, work),
            }
            for owner in (labels, measuring.strokes, measuring.accepted):
                with suppress(InputError):  # It is open in Excel. Each job and edit tries again.
                    owner.manifest.correct_paths()
            places[0].remember()
            on_failure.pop_all()

    def close(self) -> None:
        tasks: list[Task] = [self.labelling.preparation, *(job.task for job in self.jobs.values())]
        for task in tasks:
            task.cancel()
        for task in tasks:
            task.join()
        self._folder.release()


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
