"""A model's answers for new photos, as a table."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from fadm.datasets.images import as_image_list, is_path
from fadm.evaluation.comparison import PROBABILITY
from fadm.features.base import extract
from fadm.models.novelty import GistFeatures
from fadm.models.trained import TrainedModel, split_features
from fadm.support.errors import InputError
from fadm.support.parallel import Progress, silent

BLOCK = 4096


def as_trained(model: Any) -> TrainedModel:
    """Any fitted classifier of photos, as a `TrainedModel`."""
    if isinstance(model, TrainedModel):
        return model
    pipeline = model if isinstance(model, Pipeline) else Pipeline([("classifier", model)])
    if not (hasattr(pipeline, "predict_proba") and get_tags(pipeline[0]).input_tags.three_d_array):
        raise InputError("This model does not classify photos. `fadm train` makes one that does.")
    return TrainedModel(pipeline)


def diagnose(
    model: Any,
    images: Any,
    *,
    n_jobs: int | None = -1,
    progress: Progress = silent,
    failures: dict[int, str] | None = None,
) -> pd.DataFrame:
    """Label photos, with probabilities, and flag those unlike any that were trained on.

    Parameters
    ----------
    model : TrainedModel or fitted Pipeline
    images : paths, arrays or PIL images
    n_jobs : int, optional
    progress : callable
    failures : dict, optional
        An unreadable image raises an `ImageError`. Given this, its cause is recorded here by
        position instead, and it gets no row.

    Returns
    -------
    DataFrame
        Indexed by position: `path, predicted, confidence, unfamiliar, novelty`, and
        `probability:CLASS` for each class. A photo is unfamiliar if its novelty is above 1.
        Both are missing for a pipeline that did not come from `train`.
    """
    model, images = as_trained(model), as_image_list(images)
    extractor, rest = split_features(model.pipeline)
    extractors = [GistFeatures(), *([extractor] if extractor else [])]
    probabilities = np.zeros((len(images), len(model.classes_)))
    novelty, readable = np.full(len(images), np.nan), np.ones(len(images), bool)
    for start in range(0, len(images), BLOCK):
        block = images[start : start + BLOCK]
        causes: dict[int, str] = {}
        gists, *tables = extract(
            block,
            extractors,
            n_jobs=n_jobs,
            progress=lambda stage, done, _, at=start: progress(stage, at + done, len(images)),  # type: ignore[misc]
            failures=None if failures is None else causes,
        )
        if failures is not None:
            failures.update({start + row: cause for row, cause in causes.items()})
            readable[[start + row for row in causes]] = False
        if len(rows := np.flatnonzero(readable[start : start + BLOCK])):
            inputs = tables[0][rows] if extractor else [block[row] for row in rows]
            probabilities[start + rows] = rest.predict_proba(inputs)
            if model.novelty:
                novelty[start + rows] = model.novelty.novelty(gists[rows])
    columns = {
        "path": [str(image) if is_path(image) else f"image {i}" for i, image in enumerate(images)],
        "predicted": model.classes_[probabilities.argmax(axis=1)],
        "confidence": probabilities.max(axis=1),
        "unfamiliar": pd.array(novelty, "Float64") > 1,
        "novelty": novelty,
        **{f"{PROBABILITY}{name}": probabilities[:, i] for i, name in enumerate(model.classes_)},
    }
    return pd.DataFrame(columns)[readable]
