"""A collection of photos, prepared once, that is sorted and picked from as its labels change."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.pipeline import Pipeline

from fadm.datasets.dataset import Dataset
from fadm.datasets.partly_labelled import NOT_FOR_NUMBERS
from fadm.datasets.target import Target, Task
from fadm.evaluation.preparation import prepare
from fadm.features.gist import GistFeatures
from fadm.features.plus import FAMILY_WIDTH
from fadm.grouping.fingerprints import Fingerprints
from fadm.heads.adaptation import AdaptationLearner, Adapted, OldSource
from fadm.heads.collection_kernel import ROWS_AT_ONCE, even_contrast, scenes_in_turn
from fadm.heads.confidence import towards_a_guess
from fadm.heads.novelty import NoveltyDetector, is_another_source
from fadm.heads.picking import most_informative
from fadm.heads.plus import BLOCKS, plus_features
from fadm.heads.texture_novelty import MOST_REFERENCES, TextureNovelty
from fadm.models.base import in_chunks
from fadm.support.errors import InputError
from fadm.support.parallel import Work, one_thread
from fadm.trained.examples import Examples, choose_examples
from fadm.trained.model import Adaptation, Diagnoses, TrainedModel
from fadm.trained.overlap import answer_dataset
from fadm.trained.pool import Pool

NAME = "plus-unlabelled"
_FEWEST_TO_TRIM = 50
"""Fewer photos than this have all been looked at, and each is an outlier to the rest."""
_FEWEST_REFERENCES = 10
"""Fewer labelled scenes say too little of what is usual for their source."""
_NO_EXAMPLES = Examples(np.zeros((0, sum(BLOCKS)), np.float16), np.zeros(0, object))
_Detectors = tuple[NoveltyDetector, TextureNovelty]


class Sorting(NamedTuple):
    """A model's answers for a whole collection, with a row for each photo."""

    classes: np.ndarray
    probabilities: np.ndarray
    novelty: np.ndarray

    @property
    def predicted(self) -> np.ndarray:
        return self.classes[self.probabilities.argmax(axis=1)]

    @property
    def confidence(self) -> np.ndarray:
        return self.probabilities.max(axis=1)


class Collection(Pool):
    """The photos of a dataset, whose own labels play no part, and any old model to build on.

    Every `labels` is an array of text with an entry for each photo of `dataset`, and "" for none.
    They must be spelt as the old model spells its classes. Others are new classes.
    """

    def __init__(self, dataset: Dataset, work: Work, old: TrainedModel | None = None) -> None:
        if old and old.target.is_numeric:
            raise InputError(NOT_FOR_NUMBERS)
        if old:
            unadapted = replace(old, adaptation=None, texture=None)
            data, answers = answer_dataset(unadapted, dataset, work, [plus_features()])
        else:
            data = prepare(dataset, [GistFeatures(), plus_features()], work)
            unknown = np.full(len(data.dataset), np.nan)
            answers = Diagnoses(unknown, np.zeros((len(unknown), 0)), unknown, unknown)
        super().__init__(data)
        if old and len(self.dataset) < 2:
            raise InputError("adapt needs at least two photos.")
        self.old, self._answers, self._n_jobs = old, answers, work.n_jobs
        self._gist, self._plus = data.tables
        self._known = old.target if old else Target()
        self._examples = (old and old.examples) or _NO_EXAMPLES
        self._earlier = old.adaptation if old else None
        self._taught = self._earlier.taught if self._earlier else _NO_EXAMPLES

    def prepare(self) -> None:
        """Do now the work that would slow the first `sort` and `pick`."""
        with one_thread:
            self._learner.prepare()
            _ = self.before, self._wider_novelty, self.old and self._own_novelty

    def sort(self, labels: np.ndarray) -> Sorting | None:
        """The answers of the model that these labels would give. None if they give none yet."""
        with one_thread:
            classes, (adapter, outputs, _) = self.learn(labels)
            if adapter is None or outputs is None:
                return self.before
            novelty = self._wider_novelty if self._teaches(labels) else self._own_novelty
        probabilities = softmax(outputs[self._place] / adapter.classifier.temperature_, axis=1)
        return Sorting(classes, towards_a_guess(probabilities, novelty), novelty)

    @cached_property
    def before(self) -> Sorting | None:
        """The old model's answers."""
        if not self.old:
            return None
        tables = {"gist": np.asarray(self._gist), "scene": self._all_scene_columns}
        if self._earlier:
            tables["plus"] = np.asarray(self._plus)
        answers = self.old.adjusted(self._answers, tables)
        return Sorting(self.old.classes_, answers.probabilities, answers.novelty)

    def pick(self, labels: np.ndarray, count: int, skipped: Sequence[int] = ()) -> list[int]:
        """The positions of the photos most worth labelling next, the most useful first.

        No two are of one scene, nor of the scene of a labelled or skipped photo, so there may be
        fewer than `count`. They are also of different given groups, while any is left.
        """
        margins, labelled = np.zeros(len(labels)), np.flatnonzero(labels != "")
        taken = np.unique(self._place[[*labelled, *skipped]]).tolist()
        picks: list[int] = []
        with one_thread:
            if (
                len(set(labels) - {""}) > 1
                and (outputs := self.learn(labels)[1].outputs) is not None
            ):
                second, best = np.sort(outputs, axis=1)[:, -2:].T
                margins = best - second
            for kin in (self._groups, self._scenes):
                known = np.array(taken + picks, int)
                allowed, wanted = ~np.isin(kin, kin[known]), count - len(picks)
                picks += most_informative(self._learner.usual, kin, known, allowed, margins, wanted)
        return self._order[picks].tolist()

    def learn(
        self, labels: np.ndarray, classes: np.ndarray | None = None
    ) -> tuple[np.ndarray, Adapted]:
        """All the classes, old and new, and what the labels give, in the inner order."""
        if classes is None:
            classes = self._classes(labels)
            if not self.old and len(set(labels) - {""}) < 2:
                return classes, Adapted(None, None, None)
        names = pd.Index(list(map(str, classes)), dtype=object)
        codes = names.get_indexer(np.concatenate([labels[self._order], self._taught.labels]))
        with one_thread:
            adapted = self._learner.learn(codes, classes, names.isin(self._known.names))
        if adapted.why_unused and not any(labels):  # An earlier adaptation stays as it is.
            return classes, adapted._replace(adapter=None, outputs=None)
        return classes, adapted

    def held_out(self, labels: np.ndarray, folds: list[np.ndarray], groups: np.ndarray) -> Sorting:
        """The answers for the folds' photos, in turn, each from the labels of all other groups."""
        classes, parts = self._classes(labels), []
        for fold in folds:
            hidden = np.where(np.isin(groups, groups[fold]), "", labels)
            adapter, outputs, _ = self.learn(hidden, classes)[1]
            if adapter and outputs is not None:
                logits = outputs[self._place[fold]] / adapter.classifier.temperature_
                parts.append(softmax(logits, axis=1))
            elif self.before:
                table = pd.DataFrame(self.before.probabilities[fold], columns=self.before.classes)
                parts.append(table.reindex(columns=classes, fill_value=0).to_numpy())
        return Sorting(classes, np.vstack(parts), np.zeros(0))

    def model(self, labels: np.ndarray, info: dict[str, Any], seed: int = 0) -> TrainedModel:
        """The model whose answers `sort` gives. `info` is added to its own."""
        classes, (adapter, _, _) = self.learn(labels)
        rows, old = self._order[labels[self._order] != ""], self.old
        old = old and replace(old, info=old.info | info, left_out=self.dataset.left_out)
        if adapter is None:
            assert old, "Without an old model, the caller checks that there are two classes."
            return old
        with one_thread:  # So that the file does not depend on the number of cores.
            gist, texture = self._wider_detectors if self._teaches(labels) else self._own_detectors
        prints = old.fingerprints if old else None
        if len(rows):
            added = Fingerprints.of(self._signatures.take(rows, axis=0))
            prints = added.joined(prints) if prints else added
        if old:
            taught = zip(self._as_examples(rows, labels), self._taught, strict=True)
            adaptation = Adaptation(adapter, classes, gist, Examples(*map(np.concatenate, taught)))
            return replace(old, fingerprints=prints, adaptation=adaptation, texture=texture)

        target, counts = self.dataset.declared.on(labels), Counter(labels)
        adapter.classifier.classes_ = target.classes
        kept = rows[choose_examples(labels[rows], self.data.related[rows], seed)]
        images = {name: counts[name] for name in target.names}
        return TrainedModel(
            Pipeline([("features", plus_features()), ("classifier", adapter.classifier)]),
            gist,
            {"model": NAME, "images": images, "unlabelled": counts[""]} | info,
            examples=self._as_examples(kept, labels),
            fingerprints=prints,
            texture=texture,
            target=target,
            left_out=self.dataset.left_out,
        )

    def others_are_foreign(self, labels: np.ndarray) -> bool:
        """Whether the photos without labels look like another source than those with."""
        has_label, gist = labels[self._order] != "", self._gist.take(self._order, axis=0)
        if len(set(self._scenes[has_label])) < _FEWEST_REFERENCES or has_label.all():
            return False
        detector = NoveltyDetector().fit(gist[has_label], groups=self._scenes[has_label])
        novelty = detector.novelty(gist[~has_label])
        return is_another_source(novelty, detector.rank(novelty), len(detector.references_))

    def _classes(self, labels: np.ndarray) -> np.ndarray:
        """In the user's own type and order. The old model's keep theirs among themselves."""
        declared = self.dataset.declared
        if not self.old:
            return np.array(declared.on(labels).labels, object)
        labelled, old = {*labels, *self._taught.labels} - {""}, self._known
        if not (new := labelled - set(old.names)):
            return np.array(old.labels, object)
        if old.task == Task.GRADES:
            raise InputError(
                f"The model has no grade {min(new)!r}. It has: {', '.join(old.names)}."
            )
        if self.old.examples is None and (absent := set(old.names) - labelled):
            raise InputError(
                f"This model keeps no examples of its classes, so it cannot tell {min(new)!r} from "
                f"{min(absent)!r}. Give photos of every class, or run `fadm train` again."
            )
        typed = {str(label): label for label in (*declared.labels, *self.old.classes_)}
        names = Target().on([*old.names, *new]).names
        classes = np.array([typed.get(name, name) for name in names], object)
        classes[np.isin(names, old.names)] = old.labels
        return classes

    def _teaches(self, labels: np.ndarray) -> bool:
        """Whether the labels tell classes apart here. If not, the photos stay unfamiliar."""
        labelled = set(labels) - {""}
        return not self.old or len(labelled) > 1 or not labelled <= set(map(str, self.old.classes_))

    def _as_examples(self, rows: np.ndarray, labels: np.ndarray) -> Examples:
        return Examples(self._plus.take(rows, axis=0).astype(np.float16), labels[rows])

    @cached_property
    def _learner(self) -> AdaptationLearner:
        _, probabilities, novelty, rank = self._answers
        # Without ranks to tell by: whoever adapts a model most likely has another source.
        is_another = self.old and (not self.old.has_ranks or is_another_source(novelty, rank))
        codes = self._known.codes(self._examples.labels)
        old = OldSource(probabilities[self._order], self._examples.rows, codes, bool(is_another))
        count = len(self._order)
        rows = np.empty((count + len(self._taught.rows), sum(BLOCKS)), np.float32)
        for start in range(0, count, ROWS_AT_ONCE):
            some = self._order[start : start + ROWS_AT_ONCE]
            rows[start : start + len(some)] = even_contrast(self._plus.take(some, axis=0))
        rows[count:] = even_contrast(self._taught.rows)
        scenes = np.r_[self._scenes, _own_scenes(self._taught.rows)]
        return AdaptationLearner(rows, scenes, old, self._n_jobs)

    @cached_property
    def _wider_detectors(self) -> _Detectors:
        """To which this collection is familiar too."""
        gist, scenes = self._gist.take(self._order, axis=0), self._scenes
        if self._earlier:
            earlier = self._earlier.novelty.references_
            gist, scenes = np.vstack([gist, earlier]), np.r_[scenes, _own_scenes(earlier)]
        old = self._old_scene_columns
        new = scenes_in_turn(self._scenes)[: max(MOST_REFERENCES - len(old), MOST_REFERENCES // 2)]
        texture = TextureNovelty(trim=len(self._order) > _FEWEST_TO_TRIM).fit(
            np.vstack([self._scene_columns(self._order[new]), old]),
            groups=np.r_[self._scenes[new], _own_scenes(old)],
        )
        return NoveltyDetector().fit(gist, groups=scenes), texture

    @cached_property
    def _own_detectors(self) -> _Detectors:
        """The old model's, where it has them."""
        assert self.old
        gist, texture = (
            self._earlier.novelty if self._earlier else self.old.novelty,
            self.old.texture,
        )
        if texture is None and len(self._old_scene_columns):
            texture = TextureNovelty().fit(self._old_scene_columns)
        if gist is None or not self.old.has_ranks:
            gist = self._wider_detectors[0]
        return gist, texture or self._wider_detectors[1]

    @property
    def _old_scene_columns(self) -> np.ndarray:
        if self.old and self.old.texture:
            return self.old.texture.references_
        return np.vstack([self._taught.rows, self._examples.rows])[:, :FAMILY_WIDTH]

    def _scene_columns(self, rows: np.ndarray) -> np.ndarray:
        """Those of `SceneFeatures`, for these positions in the dataset."""
        return in_chunks(lambda some: self._plus.take(some, axis=0)[:, :FAMILY_WIDTH], rows)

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
