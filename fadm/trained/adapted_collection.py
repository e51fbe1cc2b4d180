"""A model for a new collection, from an old model and any labels that the collection has."""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import softmax

from fadm.datasets.dataset import Dataset
from fadm.features.plus import FAMILY_WIDTH
from fadm.grouping.fingerprints import Fingerprints
from fadm.heads.adaptation import AdaptationLearner, Adapted, OldSource
from fadm.heads.confidence import towards_a_guess
from fadm.heads.few_labels import FewLabelLearner
from fadm.heads.novelty import NoveltyDetector
from fadm.heads.plus import BLOCKS, plus_features
from fadm.heads.texture_novelty import MOST_REFERENCES, TextureNovelty
from fadm.support.errors import InputError
from fadm.support.parallel import Work, one_thread
from fadm.trained.collection import Collection, Scores, Sorting, as_codes
from fadm.trained.examples import Examples
from fadm.trained.model import Adaptation, TrainedModel
from fadm.trained.overlap import answer_dataset

AT_HOME = 0.66
"""The mean rank of novelty below which the photos are taken for the model's own source."""
_NO_EXAMPLES = Examples(np.zeros((0, sum(BLOCKS)), np.float16), np.zeros(0, object))
_Detectors = tuple[NoveltyDetector, TextureNovelty]


class AdaptedCollection(Collection):
    """The photos of a dataset, whose own labels play no part, and a model of another.

    Labels must be spelt as the model spells its classes. Others are new classes.
    """

    def __init__(self, model: TrainedModel, dataset: Dataset, work: Work) -> None:
        self.old = model
        unadapted = replace(model, adaptation=None, texture=None)
        answered = answer_dataset(unadapted, dataset, work, [plus_features()])
        super().__init__(answered.data, work.n_jobs)
        if len(self.dataset) < 2:
            raise InputError("adapt needs at least two photos.")
        self._answers = answered.answers
        self._taught = model.adaptation.taught if model.adaptation else _NO_EXAMPLES
        self._by_name = np.argsort([str(name) for name in model.pipeline.classes_])

    def prepare(self) -> None:
        with one_thread:
            self._adaptation.prepare()
            _ = self.before, self._wider_novelty, self._own_novelty

    def sort(self, labels: np.ndarray) -> Sorting:
        with one_thread:
            classes, adapted = self.learn(labels)
            if adapted.adapter is None or adapted.outputs is None:
                return self.before
            novelty = self._wider_novelty if self._teaches(labels) else self._own_novelty
        logits = adapted.outputs[self._place] / adapted.adapter.temperature_
        return Sorting(classes, towards_a_guess(softmax(logits, axis=1), novelty), novelty)

    @cached_property
    def before(self) -> Sorting:
        """The old model's answers."""
        tables = {"gist": np.asarray(self._gist), "scene": self._all_scene_columns}
        if self.old.adaptation:
            tables["plus"] = np.asarray(self._plus)
        answers = self.old.adjusted(self._answers, tables)
        return Sorting(self.old.classes_, answers.probabilities, answers.novelty)

    def learn(self, labels: np.ndarray) -> tuple[np.ndarray, Adapted]:
        """All the classes, old and new, and what the labels give."""
        with one_thread:
            return self._learn(labels[self._order])

    def held_out(
        self, labels: np.ndarray, folds: list[np.ndarray], groups: np.ndarray
    ) -> np.ndarray:
        """The answer for each fold's photos, from the labels of all other groups. Elsewhere ""."""
        predicted = np.full(len(labels), "", object)
        for fold in folds:
            hidden = np.where(np.isin(groups, groups[fold]), "", labels)
            with one_thread:
                classes, adapted = self._learn(hidden[self._order], self._classes(labels))
            if adapted.outputs is None:
                predicted[fold] = self.before.predicted[fold].astype(str)
            else:
                predicted[fold] = classes[adapted.outputs[self._place[fold]].argmax(1)].astype(str)
        return predicted

    def model(self, labels: np.ndarray, report: dict[str, Any]) -> TrainedModel:
        """The model whose answers `sort` gives, with this as its ``info["adaptation"]``."""
        model = replace(self.old, info=self.old.info | {"adaptation": report})
        with one_thread:  # So that the file does not depend on the number of cores.
            classes, adapted = self.learn(labels)
            if adapted.adapter is None:
                return model
            gist, texture = self._wider_detectors if self._teaches(labels) else self._own_detectors
        rows = self._order[labels[self._order] != ""]
        taught = Examples(
            np.vstack([self._plus.take(rows, axis=0).astype(np.float16), self._taught.rows]),
            np.concatenate([labels[rows], self._taught.labels]),
        )
        prints = self.old.fingerprints
        if len(rows):
            added = Fingerprints.of(self._signatures(rows))
            prints = added.joined(prints) if prints else added
        adaptation = Adaptation(adapted.adapter, classes, gist, taught)
        return replace(model, fingerprints=prints, adaptation=adaptation, texture=texture)

    def _classes(self, labels: np.ndarray) -> np.ndarray:
        old = self.old.pipeline.classes_
        labelled = {*labels, *self._taught.labels} - {""}
        new = labelled - set(map(str, old))
        if new and self.old.examples is None and (absent := set(map(str, old)) - labelled):
            raise InputError(
                f"This model keeps no examples of its classes, so it cannot tell {min(new)!r} from "
                f"{min(absent)!r}. Give photos of every class, or run `fadm train` again."
            )
        return np.array(sorted([*old, *new], key=str), object)

    def _learn(
        self, labels: np.ndarray, classes: np.ndarray | None = None
    ) -> tuple[np.ndarray, Adapted]:
        """From labels in the inner order."""
        classes = self._classes(labels) if classes is None else classes
        known = np.isin(classes.astype(str), self.old.pipeline.classes_.astype(str))
        codes = as_codes(np.concatenate([labels, self._taught.labels]), classes)
        adapted = self._adaptation.learn(codes, classes, known)
        if adapted.why_unused and not any(labels):  # An earlier adaptation stays as it is.
            return classes, adapted._replace(adapter=None, outputs=None)
        return classes, adapted

    def _scores(self, labels: np.ndarray) -> Scores | None:
        classes, (adapter, outputs, _) = self._learn(labels)
        if adapter is None or outputs is None:
            return None
        return Scores(classes, outputs, adapter.temperature_)

    def _teaches(self, labels: np.ndarray) -> bool:
        """Whether the labels tell classes apart here. If not, the photos stay unfamiliar."""
        labelled = set(labels) - {""}
        return len(labelled) > 1 or not labelled <= set(map(str, self.old.classes_))

    @property
    def _learner(self) -> FewLabelLearner:
        return self._adaptation.usual

    @cached_property
    def _adaptation(self) -> AdaptationLearner:
        examples = self.old.examples or _NO_EXAMPLES
        old = OldSource(
            self._answers.probabilities[self._order][:, self._by_name],
            examples.rows,
            as_codes(examples.labels, self.old.pipeline.classes_[self._by_name]),
            # Format 1 has no ranks. Whoever adapts a model most likely has another source.
            is_another=not self._answers.rank.mean() < AT_HOME,
        )
        scenes = np.r_[self._scenes, _own_scenes(self._taught.rows)]
        return AdaptationLearner(self._even_rows(self._taught.rows), scenes, old, self._n_jobs)

    @cached_property
    def _wider_detectors(self) -> _Detectors:
        """To which this collection is familiar too."""
        gist, scenes = self._gist.take(self._order, axis=0), self._scenes
        if self.old.adaptation:
            earlier = self.old.adaptation.novelty.references_
            gist, scenes = np.vstack([gist, earlier]), np.r_[scenes, _own_scenes(earlier)]
        old = self._old_scene_columns
        new, new_scenes = self._texture_sample
        room = max(MOST_REFERENCES - len(old), MOST_REFERENCES // 2)
        texture = self._new_texture().fit(
            np.vstack([new[:room], old]), groups=np.r_[new_scenes[:room], _own_scenes(old)]
        )
        return NoveltyDetector().fit(gist, groups=scenes), texture

    @cached_property
    def _own_detectors(self) -> _Detectors:
        """The old model's, where it has them."""
        gist = self.old.adaptation.novelty if self.old.adaptation else self.old.novelty
        texture = self.old.texture
        if texture is None and len(self._old_scene_columns):
            texture = TextureNovelty().fit(self._old_scene_columns)
        if gist is None or not self.old.has_ranks:
            gist = self._wider_detectors[0]
        return gist, texture or self._wider_detectors[1]

    @property
    def _old_scene_columns(self) -> np.ndarray:
        if self.old.texture:
            return self.old.texture.references_
        examples = self.old.examples or _NO_EXAMPLES
        return np.vstack([self._taught.rows, examples.rows])[:, :FAMILY_WIDTH]

    @cached_property
    def _all_scene_columns(self) -> np.ndarray:
        return self._scene_columns(np.arange(len(self.dataset)))

    @cached_property
    def _wider_novelty(self) -> np.ndarray:
        return self._novelty(*self._wider_detectors)

    @cached_property
    def _own_novelty(self) -> np.ndarray:
        return self._novelty(*self._own_detectors)

    def _novelty(self, gist: NoveltyDetector, texture: TextureNovelty) -> np.ndarray:
        nearer = np.fmin(self._answers.novelty, gist.novelty(np.asarray(self._gist)))
        return np.maximum(nearer, texture.novelty(self._all_scene_columns))


def _own_scenes(rows: np.ndarray) -> np.ndarray:
    """A scene for each row that a model has kept, which is none of the collection's."""
    return -1 - np.arange(len(rows))
