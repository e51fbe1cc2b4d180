"""Fitting a validated model for use, with what it must keep of its photos."""

import json
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import log_softmax

from fadm.engine.photo import as_photos
from fadm.engine.tables import read_tables
from fadm.evaluation.comparison import Comparison
from fadm.evaluation.cross_validation import FitContext, fit_rows
from fadm.evaluation.provenance import library_versions
from fadm.evaluation.rows import Row
from fadm.evaluation.samples import Samples
from fadm.evaluation.study import Study
from fadm.features.plus import FAMILY_WIDTH
from fadm.grouping.fingerprints import Fingerprints
from fadm.heads.confidence import familiar_temperature
from fadm.heads.novelty import NoveltyDetector
from fadm.heads.plus import plus_features
from fadm.heads.texture_novelty import TextureNovelty
from fadm.heads.two_views import TwoViewClassifier
from fadm.support.parallel import Work, one_thread
from fadm.trained.examples import Examples, choose_examples
from fadm.trained.intervals import Intervals
from fadm.trained.model import TrainedModel, logits

MOST_KEPT_EXACTLY = 1500
"""The training photos past which `plus` keeps their features in bytes, and not in floats."""
_STRATA = 4
"""Of a range of numbers, from each of which some photos stand for the usual texture."""


def fit_for_use(
    row: Row,
    samples: Samples,
    train: np.ndarray,
    validation: Comparison | None,
    study: Study,
    work: Work,
) -> TrainedModel:
    """On these of the samples, whose one further table is that of `GistFeatures`."""
    train, target, (gist,) = samples.for_training(row, train), samples.target, samples.tables
    photos, context = train[train < len(samples.dataset)], FitContext.of(samples, study)
    with one_thread:  # So that the file does not depend on the number of cores.
        (((_, fitted), _),) = fit_rows(
            [row], samples.inputs[row.name], train, context, work.progress
        )
        is_plus = isinstance(fitted[-1], TwoViewClassifier)
        if is_plus and len(train) > MOST_KEPT_EXACTLY:
            fitted[-1].compact()
        novelty = NoveltyDetector().fit(gist.take(photos, axis=0), groups=samples.related[photos])
        examples, texture = _examples_and_texture(row, samples, photos, study.seed, work)
    assert samples.signatures is not None
    model = TrainedModel(
        row.pipeline(fitted),
        novelty,
        _info(row, samples, photos, validation, study),
        fingerprints=Fingerprints.of(samples.signatures.take(photos, axis=0)),
        texture=texture,
        target=target,
        validation=validation,
        left_out=samples.dataset.left_out,
    )
    if target.is_numeric:
        return replace(model, intervals=_intervals(validation) if validation else None)
    if is_plus:  # Its classifier has calibrated itself in the same way.
        return replace(model, examples=examples)
    ranks = pd.Series(novelty.rank(novelty.own_), samples.dataset.names[photos])
    sharpness = 1 / _temperature(validation, ranks) if validation else 1.0
    return replace(model, examples=examples, sharpness=sharpness)


def _info(
    row: Row, samples: Samples, photos: np.ndarray, validation: Comparison | None, study: Study
) -> dict[str, Any]:
    counts, target = Counter(samples.dataset.labels[photos]), samples.target
    info: dict[str, Any] = {"images": {name: counts[name] for name in target.names}}
    if target.is_numeric:
        span = [float(samples.y[photos].min()), float(samples.y[photos].max())]
        info = {"images": {target.name: len(photos)}, "range": span}
    if validation is None:
        return {"model": row.name, "settings": plain_settings(samples, study), **info}
    if len(validation.by_source):
        info["by_source"] = as_records(validation.by_source)
    return {
        "model": validation.results["model"].item(),
        "validation": as_records(validation.results)[0],
        "per_class": as_records(validation.per_class),
        "settings": validation.settings,
        **info,
    }


def plain_settings(samples: Samples, study: Study) -> dict[str, Any]:
    """In place of a comparison's settings, for a model that none validated."""
    return {
        "data": samples.dataset.name or None,
        "classes": samples.dataset.class_map or None,
        "scoring": study.as_json()["scoring"],
        "seed": study.seed,
        "versions": library_versions(),
    }


def _intervals(validation: Comparison) -> Intervals:
    (held_out,) = validation.held_out.values()
    answers = held_out.answers
    return Intervals.fit(answers.truth, answers.predicted, len(set(held_out.groups)))


def _temperature(validation: Comparison, ranks: pd.Series) -> float:
    """What calibrates the held-out answers, in the form that `answer_with` gives them."""
    (held_out,) = validation.held_out.values()
    answers = held_out.answers
    if not np.isnan(answers.decisions).all():
        outputs = np.maximum(log_softmax(answers.decisions, axis=1), np.log(1e-38))
    elif not np.isnan(answers.probabilities).all():
        outputs = logits(answers.probabilities)
    else:
        outputs = np.equal.outer(answers.predicted, range(len(answers.target.labels))).astype(float)
    rank = ranks[~ranks.index.duplicated()].reindex(validation.predictions["path"], fill_value=0)
    order = np.lexsort([*outputs.T, answers.truth])  # So that the rows' order changes no digit.
    return familiar_temperature(outputs[order], answers.truth[order], rank.to_numpy()[order])


def _examples_and_texture(
    row: Row, samples: Samples, photos: np.ndarray, seed: int, work: Work
) -> tuple[Examples, TextureNovelty]:
    """Both are made from the `plus` features of the same few photos."""
    dataset, scenes, features = samples.dataset, samples.related, plus_features()
    strata = dataset.labels[photos]
    if samples.target.is_numeric:
        strata = samples.y[photos].argsort(kind="stable").argsort() * _STRATA // len(photos)
    chosen = photos[choose_examples(strata, scenes[photos], seed)]
    if row.extractor and row.extractor.output_identity() == features.output_identity():
        table = np.asarray(samples.inputs[row.name].take(chosen, axis=0))
    else:
        table = read_tables(as_photos(dataset.paths[chosen]), [features.chains()], work).tables[0]
    texture = TextureNovelty().fit(table[:, :FAMILY_WIDTH], groups=scenes[chosen])
    return Examples(table.astype(np.float16), dataset.labels[chosen]), texture


def as_records(table: pd.DataFrame) -> list[dict[str, object]]:
    """One model's table, as plain JSON values."""
    return json.loads(table.drop(columns="model").to_json(orient="records", double_precision=15))
