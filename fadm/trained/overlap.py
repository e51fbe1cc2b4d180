"""A model's answers for a dataset, and which of its photos the model was trained on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fadm.datasets.dataset import Dataset
from fadm.engine.extractors import FeatureExtractor
from fadm.engine.photo import as_photos
from fadm.evaluation.preparation import PreparedData, prepare
from fadm.support.parallel import Work
from fadm.trained.model import Answers, TrainedModel

SAME_GIST = 0.06
"""Re-encoding or a flip moves a photo's histograms by less, and another photo lies further off."""
_ROWS_AT_ONCE = 1024


class AnsweredData(NamedTuple):
    """Each array has a row for each readable photo."""

    data: PreparedData
    """Its `tables` are those of the further extractors that were asked for."""
    answers: Answers
    seen: np.ndarray
    """Whether the model was trained on the photo, on a copy of it, or on a shot of its scene."""


def answer_dataset(
    model: TrainedModel, dataset: Dataset, work: Work, further: Sequence[FeatureExtractor] = ()
) -> AnsweredData:
    needed = model.extractors()
    data = prepare(dataset, [*needed.values(), *further], work)
    photos, blocks = as_photos(data.dataset), []
    tables = dict(zip(needed, data.tables, strict=False))
    for start in range(0, len(photos), _ROWS_AT_ONCE):
        rows = np.arange(start, min(start + _ROWS_AT_ONCE, len(photos)))
        some = {name: table.take(rows, axis=0) for name, table in tables.items()}
        blocks.append(model.answer([photos[row] for row in rows], some))
    answers = Answers.joined(blocks)

    seen = np.zeros(len(photos), bool)
    if model.fingerprints:
        seen[data.order] = model.fingerprints.recognise(np.asarray(data.signatures)[data.order])
    if model.novelty and not model.has_ranks:  # All that format 1 keeps of its photos.
        seen |= model.novelty.novelty(np.asarray(tables["gist"])) * model.novelty.limit_ < SAME_GIST
    data = replace(data, tables=data.tables[len(needed) :])
    return AnsweredData(data, answers, np.isin(data.scenes, data.scenes[seen]))
