"""Fitting and testing models on splits."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from time import perf_counter
from typing import NamedTuple

import joblib
import numpy as np
import pandas as pd
from sklearn import config_context, get_config
from sklearn.base import BaseEstimator, clone
from sklearn.feature_selection import SelectorMixin
from sklearn.pipeline import Pipeline

from fadm.engine.stage import is_ours
from fadm.evaluation.design import Split
from fadm.evaluation.fitting import fit_copy
from fadm.evaluation.study import Inputs, Study
from fadm.models.base import CHUNK_ROWS
from fadm.models.kernel_elm import KernelELMClassifier
from fadm.models.parts import Steps, all_parts, class_decisions, is_scaler, live_steps
from fadm.models.scaling import Standardizer
from fadm.networks.classifier import NetworkClassifier
from fadm.support.errors import InputError
from fadm.support.parallel import Progress, Work, dask_client, run_tasks, silent

_PARALLEL_BYTES = 2**28
"""Each fold copies its table, so the folds of a larger one run in turn on one machine."""


@dataclass(frozen=True)
class Outcome:
    """What a model did on one split. The arrays have one row for each test image."""

    predicted: np.ndarray
    probabilities: np.ndarray
    scores: np.ndarray | None
    """The decision function of a model without probabilities."""
    valid_accuracy: float
    tuned: dict[str, object]
    n_features: int | None
    n_parameters: int | None
    selected: np.ndarray | None
    history: list[dict[str, float]]
    fit_seconds: float
    predict_seconds: float
    on_photos: bool = False
    """Whether a classifier that declared nothing turned out to take photos."""


class _Entry(NamedTuple):
    learner: Pipeline
    varied: str
    """Its name, if the user set any of its parameters."""


class _Shared(NamedTuple):
    labels: np.ndarray
    groups: np.ndarray
    seed: int
    config: dict[str, object]
    """The caller's settings of scikit-learn, which a worker does not inherit."""
    progress: Progress = silent


def run_splits(
    study: Study, splits: Sequence[Split], leaks: bool, work: Work, title: str
) -> list[list[Outcome]]:
    """Each contestant's outcome on each split. With `leaks`, inner folds ignore groups too."""
    # Numbers, as sorting text in every fold would hold up the other threads.
    groups = np.arange(len(study.photos)) if leaks else pd.factorize(study.groups)[0]
    shared = _Shared(study.labels.astype(str), groups, study.seed, get_config())
    together: dict[tuple[int, int], tuple] = {}
    in_turn: dict[tuple[int, int], tuple] = {}
    teams = _teams(study)
    for position, team in enumerate(teams):
        models, X = [study.contestants[at] for at in team], study.inputs[team[0]]
        network = any(isinstance(part, NetworkClassifier) for part in all_parts(models[0].learner))
        heavy = network or _is_large(X)
        tasks = in_turn if heavy and not dask_client() else together
        photos = study.paths if models[0].undeclared else None
        entries = [
            _Entry(m.learner, m.name if m.row.settings or ":" in m.name else "") for m in models
        ]
        for number, split in enumerate(splits):
            tasks[position, number] = entries, X, photos, split, shared
    done: dict[tuple[int, int], list[Outcome]] = {}
    work.progress(title, 0, total := len(together) + len(in_turn))
    outcomes = run_tasks(_run_either, list(together.values()), work.n_jobs)
    for key, outcome in zip(together, outcomes, strict=True):
        done[key] = outcome
        work.progress(title, len(done), total)
    for key, (entries, X, photos, split, _) in in_turn.items():
        done[key] = _run_either(entries, X, photos, split, shared._replace(progress=work.progress))
        work.progress(title, len(done), total)
    places = sorted((at, n, place) for n, team in enumerate(teams) for place, at in enumerate(team))
    return [[done[n, split][place] for split in range(len(splits))] for _, n, place in places]


def _is_large(X: Inputs) -> bool:
    dtype = X.to_numpy().dtype if isinstance(X, pd.DataFrame) else X.dtype
    return math.prod(X.shape) * dtype.itemsize > _PARALLEL_BYTES


def _teams(study: Study) -> list[list[int]]:
    """The contestants, in sets that differ in their classifier alone, and so share its stage."""
    teams: dict[object, list[int]] = {}
    for at, (model, X) in enumerate(zip(study.contestants, study.inputs, strict=True)):
        learner, key = model.learner, object()
        ours = all(is_ours(step) for _, step in learner.steps)
        if ours and len(learner) > 2 and not isinstance(learner[-1], NetworkClassifier):
            key = tuple(model.columns or [id(X)]), joblib.hash(learner[:-1])
        teams.setdefault(key, []).append(at)
    return list(teams.values())


def _run_either(
    entries: list[_Entry], X: Inputs, photos: np.ndarray | None, split: Split, shared: _Shared
) -> list[Outcome]:
    """Given `photos`, a learner that fails on the table gets them instead, without its scaler."""
    try:
        return _run_split(entries, X, split, shared)
    except Exception:
        with suppress(Exception):
            if photos is not None:
                bare = [_Entry(entries[0].learner[1:], "")]
                return [replace(_run_split(bare, photos, split, shared)[0], on_photos=True)]
        raise


def _run_split(entries: list[_Entry], X: Inputs, split: Split, shared: _Shared) -> list[Outcome]:
    labels, groups, seed, config, progress = shared
    began, train, outcomes = perf_counter(), split.train, []
    rows = X.take(train, axis=0)
    stage: Steps = []
    with config_context(**(config | {"enable_metadata_routing": False})):
        first = entries[0].learner
        if len(first) > 1 and _is_large(X) and _can_scale_in_place(first[0], rows):
            stage.append((first.steps[0][0], scaler := clone(first[0]).fit(rows)))
            for chunk in np.array_split(rows, -(-len(rows) // CHUNK_ROWS)):
                chunk[:] = scaler.transform(chunk)
        if len(entries) > 1:
            with _blamed_on(entries[0].varied):
                rows = (fitted := clone(first[len(stage) : -1])).fit_transform(rows, labels[train])
            stage += fitted.steps
        shared_seconds = perf_counter() - began
        for learner, varied in entries:
            began, own = perf_counter(), learner[len(stage) :] if stage else learner
            with _blamed_on(varied):
                model = fit_copy(own, rows, labels[train], groups[train], seed, progress)
            model.steps[:0] = stage
            outcomes.append(_test(model, X, split, labels, shared_seconds + perf_counter() - began))
    return outcomes


def _can_scale_in_place(step: object, rows: object) -> bool:
    """The fold's rows are its own copy, and a second would double the memory."""
    plain = isinstance(rows, np.ndarray) and not getattr(step, "_sklearn_output_config", None)
    return plain and isinstance(step, Standardizer) and is_ours(step)


@contextmanager
def _blamed_on(name: str) -> Iterator[None]:
    """A library's complaint about a value that the user typed is bad input, and no crash."""
    try:
        yield
    except (ValueError, TypeError) as error:
        if name:
            raise InputError(f"Cannot fit {name}. {error}") from error
        raise


def _test(model: Pipeline, X: Inputs, split: Split, labels: np.ndarray, seconds: float) -> Outcome:
    began, tested, classes = perf_counter(), X.take(split.test, axis=0), np.unique(labels)
    *transformers, classifier = (step for _, step in live_steps(model))
    columns = classes.searchsorted(getattr(model, "classes_", np.unique(labels[split.train])))
    probabilities, scores = np.full((len(split.test), len(classes)), np.nan, np.float32), None
    if hasattr(model, "predict_proba"):
        probabilities[:] = 0
        probabilities[:, columns] = answers = model.predict_proba(tested)
    elif (decisions := class_decisions(model, tested)) is not None:
        scores = np.full(probabilities.shape, np.finfo(np.float32).min, float)
        scores[:, columns] = decisions
    # Ours predict their likeliest class. Others, such as SVC, may not.
    predicted = (
        classes[columns[answers.argmax(1)]] if is_ours(classifier) else model.predict(tested)
    )
    took, valid = perf_counter() - began, np.nan
    if len(split.valid):
        valid = np.mean(np.ravel(model.predict(X.take(split.valid, axis=0))) == labels[split.valid])
    return Outcome(
        np.asarray(predicted).ravel(),
        probabilities,
        scores,
        valid,
        _tuned(classifier),
        getattr(classifier, "n_features_in_", None),
        _count_parameters(classifier),
        _selected(transformers, X),
        classifier.history_ if isinstance(classifier, NetworkClassifier) else [],
        seconds,
        took,
    )


def _tuned(classifier: BaseEstimator) -> dict[str, object]:
    """The settings that it chose for itself."""
    chosen = getattr(classifier, "best_params_", {})
    if not is_ours(classifier):
        return chosen
    chosen = chosen or {"alpha": getattr(classifier, "alpha_", None)}
    return {k: v for k, v in chosen.items() if v and getattr(classifier, k, None) == "auto"}


def _count_parameters(classifier: BaseEstimator) -> int | None:
    if isinstance(classifier, NetworkClassifier):
        return int(classifier.n_parameters_)
    if isinstance(classifier, KernelELMClassifier):
        return classifier.count_parameters()
    trained = [getattr(classifier, name, None) for name in ("coef_", "dual_coef_", "intercept_")]
    return sum(array.size for array in trained if isinstance(array, np.ndarray)) or None


def _selected(transformers: list[BaseEstimator], X: Inputs) -> np.ndarray | None:
    """The input columns that a selector kept, if only scalers come before it."""
    for step in transformers:
        if isinstance(step, SelectorMixin):
            support = step.get_support()
            return support if support.shape == X.shape[1:] else None
        if not is_scaler(step):
            break
    return None
