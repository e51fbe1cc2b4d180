"""A model's answers for a dataset, and which of its photos the model was trained on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fadm.datasets.dataset import Dataset
from fadm.engine.extractors import FeatureExtractor
from fadm.engine.photo import as_photos
from fadm.evaluation.preparation import prepare
from fadm.evaluation.samples import Samples
from fadm.support.parallel import Work
from fadm.trained.model import Diagnoses, TrainedModel

SAME_GIST = 0.06
"""Re-encoding or a flip moves a photo's histograms by less, and another photo lies further off."""
_ROWS_AT_ONCE = 1024


class AnsweredData(NamedTuple):
    """Each array has a row for each readable photo."""

    data: Samples
    """Its `tables` are that of `GistFeatures`, and those of any further extractors asked for."""
    answers: Diagnoses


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
    kept = [tables["gist"], *data.tables[len(needed) :]]
    return AnsweredData(replace(data, tables=kept), Diagnoses.joined(blocks))


def find_seen(model: TrainedModel, data: Samples) -> np.ndarray:
    """Whether the model was trained on each photo, on a copy of it, or on a shot of its scene.

    `data` is from `answer_dataset`.
    """
    seen = np.zeros(len(data.dataset), bool)
    if model.fingerprints:
        seen[data.order] = model.fingerprints.recognise(np.asarray(data.signatures)[data.order])
    if model.novelty and not model.has_ranks:  # All that format 1 keeps of its photos.
        distances = model.novelty.novelty(np.asarray(data.tables[0])) * model.novelty.limit_
        seen |= distances < SAME_GIST
    return np.isin(data.scenes, data.scenes[seen])
