"""Fitting a validated model for use, with what it must keep of its photos."""

import json
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_softmax

from fadm.datasets.target import Target
from fadm.engine.photo import as_photos
from fadm.engine.tables import read_tables
from fadm.evaluation.comparison import Comparison
from fadm.evaluation.cross_validation import FitContext, fit_rows
from fadm.evaluation.predictions import PROBABILITY, SCORE
from fadm.evaluation.provenance import library_versions
from fadm.evaluation.rows import Row
from fadm.evaluation.samples import Samples
from fadm.evaluation.study import Study
from fadm.evaluation.summary import summarise
from fadm.features.plus import FAMILY_WIDTH
from fadm.grouping.fingerprints import Fingerprints
from fadm.heads.novelty import NoveltyDetector
from fadm.heads.plus import plus_features
from fadm.heads.texture_novelty import TextureNovelty
from fadm.heads.two_views import TwoViewClassifier
from fadm.models.ridge import calibrate
from fadm.models.scorers import as_scorer
from fadm.support.parallel import Work, one_thread
from fadm.trained.examples import Examples, choose_examples
from fadm.trained.model import TrainedModel, logits

MOST_KEPT_EXACTLY = 1500
"""The training photos past which `plus` keeps their features in bytes, and not in floats."""


def fit_for_use(
    candidate: Row,
    samples: Samples,
    rows: np.ndarray,
    validation: Comparison | None,
    info: dict[str, Any],
    seed: int,
    work: Work,
) -> TrainedModel:
    """On these rows of the samples, whose one further table is that of `GistFeatures`.

    The classes' sizes are added to `info`.
    """
    rows = samples.for_training(candidate, rows)
    data, X = samples, samples.inputs[candidate.name]
    photos, (gist,) = rows[rows < len(data.dataset)], data.tables
    context = FitContext.of(samples, Study(seed=seed))
    with one_thread:  # So that the file does not depend on the number of cores.
        (((_, fitted), _),) = fit_rows([candidate], X, rows, context, work.progress)
        if isinstance(fitted[-1], TwoViewClassifier) and len(rows) > MOST_KEPT_EXACTLY:
            fitted[-1].compact()
        novelty = NoveltyDetector().fit(gist.take(photos, axis=0), groups=data.related[photos])
        examples, texture = _examples_and_texture(candidate, samples, photos, seed, work)
        if isinstance(fitted[-1], TwoViewClassifier):  # That one lowers its own confidence.
            sharpness = None
        else:
            sharpness = _sharpness(novelty, validation, samples, photos) if validation else 1.0
    images = dict(sorted(Counter(samples.dataset.labels[photos]).items()))
    assert data.signatures is not None
    return TrainedModel(
        candidate.pipeline(fitted),
        novelty,
        info | {"images": images},
        sharpness,
        examples,
        Fingerprints.of(data.signatures.take(photos, axis=0)),
        texture=texture,
    )


def validation_info(validation: Comparison) -> dict[str, Any]:
    """What a model's `info` keeps of it."""
    info = {
        "model": validation.results["model"].item(),
        "validation": as_records(validation.results)[0],
        "per_class": as_records(validation.per_class),
        "settings": validation.settings,
        "notes": validation.notes,
    }
    if len(validation.by_source):
        info["by_source"] = as_records(validation.by_source)
    return info


def pooled_scores(predictions: pd.DataFrame) -> dict[str, Any]:
    """For a model's `info`. The folds count as one, as each has too few photos for a score."""
    results, per_class, _ = summarise(predictions.assign(fold=0), Target(), as_scorer(None))
    return {"validation": as_records(results)[0], "per_class": as_records(per_class)}


def plain_settings(data: Samples, seed: int) -> dict[str, Any]:
    """In place of a study's settings, for a model that no study validated."""
    return {
        "data": data.dataset.name or None,
        "classes": data.dataset.class_map or None,
        "seed": seed,
        "versions": library_versions(),
    }


def _sharpness(
    novelty: NoveltyDetector, validation: Comparison, samples: Samples, photos: np.ndarray
) -> float:
    """What calibrates the log probabilities that the model gave to held-out photos."""
    dataset, order = samples.dataset, samples.order
    classes, codes = np.unique(dataset.labels[order], return_inverse=True)
    tested = validation.predictions.drop_duplicates("path")
    by_photo = tested.set_index("path").reindex(dataset.names[order])
    held_out = logits(by_photo[[PROBABILITY + name for name in classes]].to_numpy())
    if SCORE + classes[0] in by_photo:
        held_out = log_softmax(by_photo[[SCORE + name for name in classes]].to_numpy(), axis=1)
        held_out = np.maximum(held_out, np.log(1e-38))
    elif np.isnan(held_out).all():  # As `classify` has it.
        chosen = by_photo["predicted"].to_numpy(object)[:, None] == classes
        held_out = np.where(chosen.any(axis=1, keepdims=True), chosen, np.nan)
    if len(photos) == len(dataset):
        return novelty.usual_sharpness(held_out, codes)
    valid = np.isfinite(held_out).all(axis=1)
    return 1 / calibrate(held_out[valid], codes[valid], None)[1] if valid.any() else 1.0


def _examples_and_texture(
    candidate: Row, samples: Samples, photos: np.ndarray, seed: int, work: Work
) -> tuple[Examples, TextureNovelty]:
    """Both are made from the `plus` features of the same few photos."""
    dataset, scenes, features = samples.dataset, samples.related, plus_features()
    chosen = photos[choose_examples(dataset.labels[photos], scenes[photos], seed)]
    if candidate.extractor and candidate.extractor.output_identity() == features.output_identity():
        rows = np.asarray(samples.inputs[candidate.name].take(chosen, axis=0))
    else:
        rows = read_tables(as_photos(dataset.paths[chosen]), [features.chains()], work).tables[0]
    texture = TextureNovelty().fit(rows[:, :FAMILY_WIDTH], groups=scenes[chosen])
    return Examples(rows.astype(np.float16), dataset.labels[chosen]), texture


def as_records(table: pd.DataFrame) -> list[dict[str, object]]:
    """One model's table, as plain JSON values."""
    return json.loads(table.drop(columns="model").to_json(orient="records"))
