"""A collection of photos, prepared once, that is sorted and picked from as its labels change."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from fadm.datasets.dataset import Dataset
from fadm.datasets.partly_labelled import rows_in
from fadm.evaluation.preparation import PreparedData
from fadm.features.plus import FAMILY_WIDTH
from fadm.grouping.scenes import merge_groups
from fadm.grouping.signature import SIGNATURE
from fadm.heads.collection_kernel import ROWS_AT_ONCE, even_contrast, scenes_in_turn
from fadm.heads.few_labels import NO_LABEL, FewLabelLearner
from fadm.heads.picking import most_informative
from fadm.heads.texture_novelty import MOST_REFERENCES, TextureNovelty
from fadm.models.base import in_chunks
from fadm.models.ridge import deal_folds
from fadm.support.parallel import one_thread

_FEWEST_TO_TRIM = 50
"""Fewer photos than this have all been looked at, and each is an outlier to the rest."""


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


class Scores(NamedTuple):
    """A classifier's outputs for a collection, in the collection's inner order."""

    classes: np.ndarray
    outputs: np.ndarray
    temperature: float


class Collection(ABC):
    """What sorting with an old model and without one share.

    Every `labels` is an array of text with an entry for each photo of `dataset`, and "" for none.
    Inside, the photos are in the order of a digest of their pixels. So no result depends on their
    names or on a manifest's order, and the first few are a random sample.
    """

    def __init__(self, data: PreparedData, n_jobs: int | None) -> None:
        """The data's tables are those of `GistFeatures` and of `plus_features`."""
        self.data, self._n_jobs = data, n_jobs
        self._gist, self._plus = data.tables
        self._order = data.order[np.argsort(_digests(data)[data.order], kind="stable")]
        self._place = np.argsort(self._order)
        self._scenes = pd.factorize(data.scenes[self._order])[0]
        self._groups = pd.factorize(data.groups[self._order])[0]

    @property
    def dataset(self) -> Dataset:
        """The photos that could be read."""
        return self.data.dataset

    @abstractmethod
    def prepare(self) -> None:
        """Do now the work that would slow the first `sort` and `pick`."""

    @abstractmethod
    def sort(self, labels: np.ndarray) -> Sorting | None:
        """The answers of the model that these labels would give. None if they give none yet."""

    @abstractmethod
    def _scores(self, labels: np.ndarray) -> Scores | None:
        """From labels in the inner order."""

    @property
    @abstractmethod
    def _learner(self) -> FewLabelLearner: ...

    def pick(self, labels: np.ndarray, count: int, skipped: Sequence[int] = ()) -> list[int]:
        """The positions of the photos most worth labelling next, the most useful first.

        No two are of one scene, nor of the scene of a labelled or skipped photo, so there may be
        fewer than `count`. They are also of different given groups, while any is left.
        """
        labels, margins = labels[self._order], np.zeros(len(labels))
        taken = np.union1d(np.flatnonzero(labels != ""), self._place[list(skipped)]).tolist()
        picks: list[int] = []
        with one_thread:
            if len(set(labels) - {""}) > 1 and (scores := self._scores(labels)):
                second, best = np.sort(scores.outputs, axis=1)[:, -2:].T
                margins = best - second
            for kin in (self._groups, self._scenes):
                known = np.array(taken + picks, int)
                allowed, wanted = ~np.isin(kin, kin[known]), count - len(picks)
                picks += most_informative(self._learner, kin, known, allowed, margins, wanted)
        return self._order[picks].tolist()

    def draw(self, taken: Sequence[int], count: int, seed: int) -> list[int]:
        """The positions of random photos, to measure a model on.

        No two are of one scene, nor of the scene of a photo that is `taken`.
        """
        free = np.flatnonzero(~np.isin(self._scenes, self._scenes[self._place[list(taken)]]))
        shuffled = np.random.default_rng(seed).permutation(free)
        firsts = shuffled[~pd.Index(self._scenes[shuffled]).duplicated()]
        return self._order[firsts[:count]].tolist()

    def groups_joined_with(self, part: Dataset, given: np.ndarray | None) -> np.ndarray:
        """The photos' groups, joined by any that are `given` for the photos of a part."""
        if given is None:
            return self.data.groups
        rows = rows_in(self.dataset, part)
        everywhere = np.array([f"photo {row}" for row in range(len(self.dataset))], object)
        everywhere[rows[rows >= 0]] = "given " + given[rows >= 0]
        return merge_groups(self.data.groups, everywhere)

    def folds(
        self, labels: np.ndarray, tested: np.ndarray, groups: np.ndarray, count: int, seed: int
    ) -> list[np.ndarray]:
        """The positions that `tested` marks, dealt to folds by whole groups."""
        rows = self._order[tested[self._order]]
        firsts = rows[~pd.Index(groups[rows]).duplicated()]
        codes = np.unique(labels[firsts], return_inverse=True)[1]
        dealt = deal_folds(codes, None, count, np.random.RandomState(seed))
        return [rows[np.isin(groups[rows], groups[firsts[fold]])] for fold in dealt]

    def _even_rows(self, more: np.ndarray | None = None) -> np.ndarray:
        """The rows that a learner takes, and then any `more`."""
        count = len(self._order)
        rows = np.empty((count + (0 if more is None else len(more)), self._plus.shape[1]), "f4")
        for start in range(0, count, ROWS_AT_ONCE):
            some = self._order[start : start + ROWS_AT_ONCE]
            rows[start : start + len(some)] = even_contrast(self._plus.take(some, axis=0))
        if more is not None:
            rows[count:] = even_contrast(more)
        return rows

    def _scene_columns(self, rows: np.ndarray) -> np.ndarray:
        """Those of `SceneFeatures`, for these positions in the dataset."""
        return in_chunks(lambda some: self._plus.take(some, axis=0)[:, :FAMILY_WIDTH], rows)

    @cached_property
    def _texture_sample(self) -> tuple[np.ndarray, np.ndarray]:
        """As many rows as a `TextureNovelty` keeps, and their scenes."""
        some = scenes_in_turn(self._scenes)[:MOST_REFERENCES]
        return self._scene_columns(self._order[some]), self._scenes[some]

    def _new_texture(self) -> TextureNovelty:
        return TextureNovelty(trim=len(self._order) > _FEWEST_TO_TRIM)

    def _signatures(self, rows: np.ndarray) -> np.ndarray:
        assert self.data.signatures is not None
        return self.data.signatures.take(rows, axis=0)


def as_codes(labels: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Each label's position among the classes, which need not be text, or `NO_LABEL` for "".

    >>> as_codes(np.array(["2", "", "1"], object), np.array([1, 2])).tolist()
    [1, -1, 0]
    """
    codes = pd.Index([str(name) for name in classes], dtype=object).get_indexer(labels)
    return np.where(labels == "", NO_LABEL, codes)


def _digests(data: PreparedData) -> np.ndarray:
    signatures = data.signatures
    assert signatures is not None
    blocks = np.split(
        np.arange(len(signatures)), range(ROWS_AT_ONCE, len(signatures), ROWS_AT_ONCE)
    )
    return np.concatenate(
        [signatures.take(rows, axis=0).view(SIGNATURE)["digest"][:, 0].copy() for rows in blocks]
    )
