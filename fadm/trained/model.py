"""A fitted pipeline, with what is needed to trust its answers."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score
from sklearn.pipeline import Pipeline
from sklearn.utils.extmath import softmax

from fadm.datasets.labels import spelt_as
from fadm.datasets.target import Target, Task
from fadm.engine.extractors import FeatureExtractor
from fadm.engine.photo import Photo, Photos, as_photos
from fadm.engine.tables import read_blocks
from fadm.features.covariates import CovariateFeatures
from fadm.features.gist import GistFeatures
from fadm.features.plus import unmasked_scene_features
from fadm.grouping.fingerprints import Fingerprints
from fadm.heads.adaptation import FewLabelAdapter
from fadm.heads.confidence import sharpness, towards_a_guess
from fadm.heads.novelty import NoveltyDetector
from fadm.heads.plus import plus_features
from fadm.heads.texture_novelty import TextureNovelty
from fadm.models.parts import (
    Parts,
    all_parts,
    classify,
    has_probabilities,
    learnt,
    live_steps,
    refuse_missing_values,
    settings_of,
    split_model,
)
from fadm.persistence.frozen.source_adapter import SourceAdapter
from fadm.support.display import notebook_html
from fadm.support.errors import InputError
from fadm.support.parallel import Work
from fadm.trained.examples import Examples
from fadm.trained.intervals import Intervals

if TYPE_CHECKING:
    from fadm.evaluation.comparison import Comparison


class Adaptation(NamedTuple):
    """What `adapt` adds to a model: the adapter, its classes, and its photos' look and rows."""

    adapter: FewLabelAdapter | SourceAdapter
    classes: np.ndarray
    novelty: NoveltyDetector
    taught: Examples


class Diagnoses(NamedTuple):
    """A model's view of some photos, with a row for each."""

    predicted: np.ndarray
    """The user's own labels, or numbers. Their classifier may answer with what is no class."""
    probabilities: np.ndarray
    """With a column for each class, and so with none for numbers."""
    novelty: np.ndarray
    rank: np.ndarray
    """The fraction of the training photos that are less novel. NaN where that is unknown."""

    @classmethod
    def joined(cls, blocks: Iterable["Diagnoses"]) -> "Diagnoses":
        return cls(*map(np.concatenate, zip(*blocks, strict=True)))


@dataclass(frozen=True, eq=False)
class TrainedModel:
    """What `train` and `adapt` return. It cannot be refitted, so its figures always describe it.

    Attributes
    ----------
    pipeline : Pipeline
        From paths or images to labels, or to the ranks of grades, as it was trained. The model's
        own methods add its calibration and any adaptation.
    novelty : NoveltyDetector or None
        What tells a photo of unfamiliar colours.
    info : dict
        `model`, the training `images` of each class, `validation` scores, `per_class` scores,
        the validation's `settings`, and `notes`. With several sources, `by_source` too; with a
        test part, `test`; and after `adapt`, `adaptation`. `describe_model` words it.
        For numbers, `images` has one count, and `range` their least and greatest.
        Where the labels were too few to validate on, `validation` and `per_class` are absent.
    sharpness : float or None
        What multiplies the pipeline's log probabilities on a familiar photo. None leaves them.
    examples : Examples or None
        Of each class, for `adapt`.
    fingerprints : Fingerprints or None
        By which `evaluate` knows the training photos.
    adaptation : Adaptation or None
        What `adapt` has added.
    texture : TextureNovelty or None
        What tells a picture of unfamiliar texture. Files of formats 1 and 2 have none.
    target : Target
        What it predicts: its `task`, the column's `name`, and your `labels` in their order.
    intervals : Intervals or None
        What gives each predicted number its 95% interval.
    validation, test : Comparison or None
        From `train`, the held-out predictions behind `info`. A file does not keep them.
    left_out : dict of str to str
        Why each photo that was not trained on was left out. A file does not keep it either.

    Examples
    --------
    >>> import fadm
    >>> _ = fadm.write_leaves("leaves", per_class=3)
    >>> model = fadm.train("leaves", "texture")
    >>> model, model.info["images"]["healthy"]
    (TrainedModel(texture, 6 classes), 3)
    """

    pipeline: Pipeline
    novelty: NoveltyDetector | None = None
    info: dict[str, Any] = field(default_factory=dict)
    sharpness: float | None = None
    examples: Examples | None = None
    fingerprints: Fingerprints | None = None
    adaptation: Adaptation | None = None
    texture: TextureNovelty | None = None
    target: Target = field(default_factory=Target)
    intervals: Intervals | None = None
    validation: "Comparison | None" = None
    test: "Comparison | None" = None
    left_out: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.target == Target():  # It did not come from `train`, or from a file of format 4.
            classes = learnt(self.pipeline, "classes_")
            labels = () if classes is None else tuple(np.asarray(classes).tolist())
            task = Task.CLASSES if labels else Task.NUMBERS
            object.__setattr__(self, "target", Target(task, labels=labels))

    def __repr__(self) -> str:
        count = "" if self.target.is_numeric else f"{len(self.classes_)} "
        return f"TrainedModel({self.info.get('model', 'custom')}, {count}{self.target.task})"

    def _repr_html_(self) -> str:
        scores = pd.DataFrame(self.info.get("per_class", []))
        return notebook_html(repr(self), scores, self.info.get("notes", ()))

    @property
    def classes_(self) -> np.ndarray:
        return (
            self.adaptation.classes if self.adaptation else pd.Series(self.target.labels).to_numpy()
        )

    @property
    def covariates(self) -> list[str]:
        """The manifest's columns that it needs with each photo."""
        parts = (part for part in all_parts(self.pipeline) if isinstance(part, CovariateFeatures))
        return [column for part in parts for column in part.columns]

    @property
    def has_probabilities(self) -> bool:
        """False for a classifier without them that `train` or `adapt` has not calibrated."""
        return bool(self.sharpness or self.adaptation) or has_probabilities(self.pipeline)

    @property
    def has_ranks(self) -> bool:
        # Format 1 kept no novelty of its own photos to rank others by.
        return self.novelty is not None and "own_" in vars(self.novelty)

    def predict(self, X: Photos) -> np.ndarray:
        """The likeliest class or grade of each photo, or its number.

        Parameters
        ----------
        X : Dataset, or paths, arrays or PIL images
            The photos.

        Returns
        -------
        ndarray of shape (n_photos,)
            One of ``classes_`` each, or floats.
        """
        if self.adaptation is None:
            return self.target.decode(self.pipeline.predict(X))
        return self.classes_[self.predict_proba(X).argmax(axis=1)]

    def predict_proba(self, X: Photos) -> np.ndarray:
        """The calibrated probability of each class, which is flatter for unfamiliar photos.

        Parameters
        ----------
        X : Dataset, or paths, arrays or PIL images
            The photos.

        Returns
        -------
        ndarray of shape (n_photos, n_classes)
            In the order of ``classes_``.
        """
        if self.target.is_numeric:
            raise InputError("A model of numbers has no probabilities. `diagnose` gives intervals.")
        if self.sharpness is None and self.adaptation is None and self.texture is None:
            return answer_with(self.pipeline, X, self.target)[1]
        settings = settings_of(live_steps(self.pipeline)[0][1])
        work = Work(settings.get("n_jobs"), bool(settings.get("cache")))  # type: ignore[arg-type]
        return self.read_and_answer(as_photos(X), work)[0].probabilities

    def score(self, X: Photos, y: Iterable[object]) -> float:
        """The accuracy, or R² for numbers. `evaluate` also leaves out the photos trained on.

        Parameters
        ----------
        X : Dataset, or paths, arrays or PIL images
            The photos.
        y : sequence of shape (n_photos,)
            A label may differ from its class in case, spacing or underscores.

        Returns
        -------
        float
            At most 1.
        """
        if self.target.is_numeric:
            return float(r2_score(np.asarray(y, float), self.predict(X)))
        labels = spelt_as(y, self.classes_)
        if unknown := sorted(set(labels) - set(self.classes_), key=str):
            raise InputError(
                f"The model has no class {unknown[0]!r}. It has: "
                f"{', '.join(map(str, self.classes_))}. Rename those labels, or leave them out."
            )
        return float(np.mean(self.predict(X) == labels))

    def extractors(self) -> dict[str, FeatureExtractor]:
        """What `answer` needs to know of each photo, by its part in the model."""
        extractors: dict[str, FeatureExtractor] = {"gist": GistFeatures()}
        if (own := _as_fitted(self.pipeline).extractor) is not None:
            extractors["own"] = own
        if self.adaptation:
            extractors["plus"] = plus_features()
        if self.texture:
            extractors["scene"] = unmasked_scene_features()
        return extractors

    def answer(self, photos: Sequence[Photo], tables: Mapping[str, np.ndarray]) -> Diagnoses:
        """From the photos' rows of each of `extractors`."""
        if not photos:
            nothing = np.zeros(0)
            return Diagnoses(self.classes_[:0], np.zeros((0, len(self.classes_))), nothing, nothing)
        predicted, probabilities = self._own_answers(photos, tables.get("own"))
        return self.adjusted(self.calibrated(predicted, probabilities, tables["gist"]), tables)

    def _own_answers(
        self, photos: Sequence[Photo], rows: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """From the extractor's rows or, for a pipeline that has none, from the photos."""
        parts = _as_fitted(self.pipeline)
        if parts.extractor is None or rows is None:
            plain = [photo if photo.masks or photo.stages else photo.source for photo in photos]
            return answer_with(parts.estimator, photos if self.covariates else plain, self.target)
        try:
            return answer_with(parts.estimator, parts.as_input(rows), self.target)
        except ValueError as error:
            names = [photo.name(position) for position, photo in enumerate(photos)]
            refuse_missing_values(rows, names, parts.extractor.feature_names(), error)
            raise

    def read_and_answer(
        self, photos: Sequence[Photo], work: Work, skip: bool = False
    ) -> tuple[Diagnoses, dict[int, str]]:
        """With `skip`, a photo that cannot be read gets no row, and its cause is returned."""
        extractors, blocks = self.extractors(), []
        causes: dict[int, str] = {}
        chains = [extractor.chains() for extractor in extractors.values()]
        for block in read_blocks(photos, chains, work, skip=skip):
            causes |= block.causes()
            tables = dict(zip(extractors, block.tables, strict=True))
            blocks.append(self.answer([photos[row] for row in block.positions], tables))
        return Diagnoses.joined(blocks), causes

    def calibrated(
        self, predicted: np.ndarray, probabilities: np.ndarray, gist: np.ndarray
    ) -> Diagnoses:
        """The pipeline's answers, calibrated on the source that it was trained on."""
        novelty = rank = np.full(len(gist), np.nan)
        if self.novelty:
            novelty = self.novelty.novelty(gist)
            rank = self.novelty.rank(novelty) if self.has_ranks else rank
        if self.novelty and self.sharpness:
            factor = self.sharpness * sharpness(novelty, rank)
            probabilities = softmax(logits(probabilities) * factor)
        return Diagnoses(predicted, probabilities, novelty, rank)

    def adjusted(self, calibrated: Diagnoses, tables: Mapping[str, np.ndarray]) -> Diagnoses:
        """Those answers after any adaptation, and less sure the more novel a picture is."""
        predicted, probabilities, novelty, rank = calibrated
        if self.adaptation:
            adapter, classes, detector, _ = self.adaptation
            here = detector.novelty(tables["gist"])
            novelty, rank = np.fmin(novelty, here), np.fmin(rank, detector.rank(here))
            probabilities = softmax(adapter.logits(tables["plus"], probabilities, novelty))
            predicted = classes[probabilities.argmax(axis=1)]
        if self.texture:
            novelty = np.fmax(novelty, self.texture.novelty(tables["scene"]))
        if self.texture and not self.target.is_numeric:
            probabilities = towards_a_guess(probabilities, novelty)
        return Diagnoses(predicted, probabilities, novelty, rank)


def logits(probabilities: np.ndarray) -> np.ndarray:
    """A forest's 0 says only that no tree voted so, and must not weigh as a certainty."""
    least = np.where(probabilities > 0, probabilities, 1).min(axis=1, keepdims=True)
    floored = np.where(probabilities == 0, np.minimum(least, 1e-3), probabilities)
    return np.log(np.maximum(floored.astype(float), 1e-38))


def answer_with(estimator: Pipeline, X: object, target: Target) -> tuple[np.ndarray, np.ndarray]:
    """`classify`, in the target's own labels and order. A regressor may predict grades too."""
    if learnt(estimator, "classes_") is None:
        predicted = target.decode(estimator.predict(X))
        chosen = predicted[:, None] == np.array(target.labels, object)
        return predicted, np.exp(chosen) / (np.e + len(target.labels) - 1)
    predicted, shares = classify(estimator, X)
    by_label = np.zeros((len(shares), len(target.labels)), shares.dtype)
    by_label[:, target.codes(target.decode(estimator.classes_))] = shares
    return target.decode(predicted), by_label


def _as_fitted(pipeline: Pipeline) -> Parts:
    """A plain pipeline was fitted on photos as its first step reads them, and must stay so."""
    parts, first = split_model(pipeline), live_steps(pipeline)[0][1]
    if parts.extractor and parts.extractor.decode_size() != first.decode_size():
        return Parts(None, pipeline)
    return parts
