"""A model from a few labels and the rest of their collection, with no old model."""

from collections import Counter
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.pipeline import Pipeline

from fadm.datasets.dataset import Dataset
from fadm.evaluation.metrics import PROBABILITY
from fadm.evaluation.preparation import prepare
from fadm.features.gist import GistFeatures
from fadm.grouping.fingerprints import Fingerprints
from fadm.heads.confidence import prior_temperature, towards_a_guess
from fadm.heads.few_labels import FewLabelClassifier, FewLabelLearner
from fadm.heads.novelty import NoveltyDetector
from fadm.heads.plus import plus_features
from fadm.heads.texture_novelty import TextureNovelty
from fadm.support.errors import InputError
from fadm.support.parallel import Work, one_thread
from fadm.trained.collection import Collection, Scores, Sorting, as_codes
from fadm.trained.examples import Examples, choose_examples
from fadm.trained.model import TrainedModel

NAME = "plus-unlabelled"
_APART, _FEWEST_TO_TELL = 0.8, 10
"""For two sources: the fraction of each whose neighbour is its own, and the fewest scenes."""


class NewCollection(Collection):
    """The photos of a dataset, whose own labels play no part."""

    def __init__(self, dataset: Dataset, work: Work) -> None:
        data = prepare(dataset, [GistFeatures(), plus_features()], work)
        super().__init__(data, work.n_jobs)

    def prepare(self) -> None:
        with one_thread:
            _ = self._learner.sample_points, self._novelty

    def sort(self, labels: np.ndarray) -> Sorting | None:
        with one_thread:
            if not (scores := self._scores(labels[self._order])):
                return None
            probabilities = softmax(scores.outputs[self._place] / scores.temperature, axis=1)
            novelty = self._novelty
        return Sorting(scores.classes, towards_a_guess(probabilities, novelty), novelty)

    def labels_lie_apart(self, labels: np.ndarray) -> bool:
        """Whether the photos with labels and those without look like two sources.

        Then on each side nearly every photo's likest other scene is on the same side. Within one
        source, that can hold for the larger side only.
        """
        has_label, kernel = labels[self._order] != "", self._learner.kernel
        sides = has_label, ~has_label
        if min(len(np.unique(self._scenes[side])) for side in sides) < _FEWEST_TO_TELL:
            return False
        mates = self._scenes[:, None] == self._scenes[kernel.landmark_rows]
        likest = kernel.landmark_rows[np.where(mates, 0, kernel.values).argmax(axis=1)]
        return all(side[likest[side]].mean() > _APART for side in sides)

    def held_out(
        self, labels: np.ndarray, folds: list[np.ndarray], groups: np.ndarray
    ) -> pd.DataFrame:
        """The predictions for each fold's photos, from the labels of the other folds."""
        tables, classes = [], _classes(labels)
        for number, fold in enumerate(folds):
            hidden = labels.copy()
            hidden[fold] = ""
            with one_thread:
                codes = as_codes(hidden[self._order], classes)
                outputs = self._learner.outputs(self._learner.learn(codes, len(classes)))
            probabilities = softmax(outputs[self._place[fold]] / prior_temperature(codes), axis=1)
            columns = {
                **{"model": NAME, "repeat": 0, "fold": number},
                **{"group": groups[fold], "label": labels[fold]},
                "predicted": classes[probabilities.argmax(axis=1)],
                "confidence": probabilities.max(axis=1),
                **{PROBABILITY + name: probabilities[:, at] for at, name in enumerate(classes)},
            }
            tables.append(pd.DataFrame(columns))
        return pd.concat(tables, ignore_index=True)

    def model(self, labels: np.ndarray, info: dict[str, Any], seed: int) -> TrainedModel:
        """The model whose answers `sort` gives. `info` is added to its own."""
        classes, rows = _classes(labels), self._order[labels[self._order] != ""]
        check_two_classes(labels)
        with one_thread:  # So that the file does not depend on the number of cores.
            codes = as_codes(labels[self._order], classes)
            coef = self._learner.learn(codes, len(classes))
            classifier = FewLabelClassifier().adopt(
                self._learner.kernel, coef, classes, prior_temperature(codes)
            )
            gist, texture = self._detectors
        kept = rows[choose_examples(labels[rows], self.data.related[rows], seed)]
        own = {
            "model": NAME,
            "images": dict(sorted(Counter(labels[rows]).items())),
            "unlabelled": len(labels) - len(rows),
        }
        return TrainedModel(
            Pipeline([("features", plus_features()), ("classifier", classifier)]),
            gist,
            own | info,
            examples=Examples(self._plus.take(kept, axis=0).astype(np.float16), labels[kept]),
            fingerprints=Fingerprints.of(self._signatures(rows)),
            texture=texture,
        )

    def _scores(self, labels: np.ndarray) -> Scores | None:
        if len(classes := _classes(labels)) < 2:
            return None
        codes = as_codes(labels, classes)
        outputs = self._learner.outputs(self._learner.learn(codes, len(classes)))
        return Scores(classes, outputs, prior_temperature(codes))

    @cached_property
    def _learner(self) -> FewLabelLearner:
        return FewLabelLearner(self._even_rows(), self._scenes, n_jobs=self._n_jobs)

    @cached_property
    def _detectors(self) -> tuple[NoveltyDetector, TextureNovelty]:
        gist = NoveltyDetector().fit(self._gist.take(self._order, axis=0), groups=self._scenes)
        rows, scenes = self._texture_sample
        return gist, self._new_texture().fit(rows, groups=scenes)

    @cached_property
    def _novelty(self) -> np.ndarray:
        gist, texture = self._detectors
        scenes = self._scene_columns(np.arange(len(self.dataset)))
        return np.maximum(gist.novelty(np.asarray(self._gist)), texture.novelty(scenes))


def check_two_classes(labels: np.ndarray) -> None:
    if len(classes := _classes(labels)) < 2:
        found = f"is only one class, {classes[0]!r}" if len(classes) else "are no labels"
        raise InputError(
            f"There {found}. At least two classes are needed. `fadm pick` chooses photos to label."
        )


def _classes(labels: np.ndarray) -> np.ndarray:
    return np.array(sorted(set(labels) - {""}), object)
