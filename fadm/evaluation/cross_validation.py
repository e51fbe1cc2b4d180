"""Fitting and testing each candidate on each split."""

import math
from dataclasses import dataclass, replace
from itertools import chain
from time import perf_counter
from typing import NamedTuple

import joblib
import numpy as np
import pandas as pd
from sklearn import config_context, get_config
from sklearn.base import clone

from fadm.engine.stage import is_ours
from fadm.evaluation.candidates import Candidate, Inputs
from fadm.evaluation.failures import naming_causes
from fadm.evaluation.fold_results import (
    CandidateResult,
    FittedFold,
    FoldResult,
    accuracy,
    score_fold,
)
from fadm.evaluation.routing import fit_clone
from fadm.evaluation.samples import Samples
from fadm.evaluation.splits import Split
from fadm.evaluation.study import Study
from fadm.models.base import CHUNK_ROWS
from fadm.models.kernel_elm import KernelELMClassifier
from fadm.models.parts import Steps, all_parts
from fadm.models.scaling import Standardizer
from fadm.networks.classifier import NetworkClassifier
from fadm.support.parallel import Progress, Work, dask_client, run_tasks, silent

_PARALLEL_BYTES = 2**28
"""Each fold copies its table, so the folds of a larger one run in turn on one machine."""
_PARALLEL_KERNEL_ROWS = 2048
"""With more, each fold's kernel matrices take over 100 MB, and its BLAS can fill the cores."""


@dataclass(frozen=True)
class _Context:
    """What every fold needs. The arrays have an entry for each sample."""

    labels: np.ndarray
    groups: np.ndarray
    photo_names: np.ndarray
    seed: int
    scores_training: bool
    keeps_models: bool
    config: dict[str, object]
    """The caller's settings of scikit-learn, which a worker does not inherit."""


class _Task(NamedTuple):
    """One split, for candidates that differ in their classifier alone."""

    candidates: list[Candidate]
    X: Inputs
    split: Split
    context: _Context


def cross_validate(
    candidates: list[Candidate],
    samples: Samples,
    splits: list[Split],
    study: Study,
    work: Work,
    title: str = "Testing models",
) -> list[CandidateResult]:
    """Each candidate's results, in order. Inner folds ignore the groups if the study does."""
    context = _Context(
        samples.labels.astype(str),
        samples.group_codes(study.ignores_groups),
        samples.dataset.names[samples.photos],
        study.seed,
        study.learning_curve,
        study.importance or study.robustness,
        get_config(),
    )
    parallel: list[_Task] = []
    in_turn: list[_Task] = []
    for batch in _by_shared_steps(candidates, samples):
        X = samples.inputs[batch[0].name]
        queue = in_turn if _needs_whole_machine(batch[0], X) else parallel
        for split in splits:
            own = split._replace(train=samples.for_training(batch[0], split.train))
            queue.append(_Task(batch, X, own, context))

    folds: dict[str, list[FoldResult]] = {candidate.name: [] for candidate in candidates}
    tasks = [*parallel, *in_turn]
    work.progress(title, 0, len(tasks))
    finished = chain(
        run_tasks(_fit_and_score, parallel, work.n_jobs),
        (_fit_and_score(*task, work.progress) for task in in_turn),
    )
    for done, (task, results) in enumerate(zip(tasks, finished, strict=True), 1):
        for candidate, result in zip(task.candidates, results, strict=True):
            folds[candidate.name].append(result)
        work.progress(title, done, len(tasks))
    return [
        CandidateResult(each, folds[each.name], samples.milliseconds.get(each.name, 0.0))
        for each in candidates
    ]


def _needs_whole_machine(candidate: Candidate, X: Inputs) -> bool:
    network = any(isinstance(part, NetworkClassifier) for part in all_parts(candidate.estimator))
    return (network or _is_large(candidate, X)) and not dask_client()


def _is_large(candidate: Candidate, X: Inputs) -> bool:
    has_kernel = isinstance(candidate.estimator[-1], KernelELMClassifier)
    if has_kernel and len(X) > _PARALLEL_KERNEL_ROWS:
        return True
    dtype = X.to_numpy().dtype if isinstance(X, pd.DataFrame) else X.dtype
    return math.prod(X.shape) * dtype.itemsize > _PARALLEL_BYTES


def _by_shared_steps(candidates: list[Candidate], samples: Samples) -> list[list[Candidate]]:
    """Batches whose reducer or selector is fitted once a fold, for all of their classifiers."""
    batches: dict[object, list[Candidate]] = {}
    for candidate in candidates:
        estimator, key = candidate.estimator, candidate.name
        ours = all(is_ours(step) for _, step in estimator.steps)
        if ours and len(estimator) > 2 and not isinstance(estimator[-1], NetworkClassifier):
            table = candidate.columns or id(samples.inputs[candidate.name])
            key = joblib.hash([table, samples.images_a_class[candidate.name], estimator[:-1]])
        batches.setdefault(key, []).append(candidate)
    return list(batches.values())


def _fit_and_score(
    candidates: list[Candidate],
    X: Inputs,
    split: Split,
    context: _Context,
    progress: Progress = silent,
) -> list[FoldResult]:
    labels, groups = context.labels[split.train], context.groups[split.train]
    with config_context(**(context.config | {"enable_metadata_routing": False})):
        began = perf_counter()
        with naming_causes(candidates[0], X, context.photo_names):
            shared, rows = fit_shared_steps(candidates, X, split.train, labels)
        shared_seconds, results = perf_counter() - began, []
        for candidate in candidates:
            began = perf_counter()
            rest = candidate.estimator[len(shared) :] if shared else candidate.estimator
            with naming_causes(candidate, X, context.photo_names):
                model = fit_clone(rest, rows, labels, groups, context.seed, progress)
                model.steps[:0] = shared
                seconds = shared_seconds + perf_counter() - began
                result = score_fold(model, X, context.labels, split, seconds)
                if context.scores_training:
                    on_training = accuracy(model, X, context.labels, split.train)
                    result = replace(result, train_accuracy=on_training)
            if context.keeps_models:
                result = replace(result, fitted=FittedFold(candidate, model))
            results.append(result)
    return results


def fit_shared_steps(
    candidates: list[Candidate], X: Inputs, train: np.ndarray, labels: np.ndarray
) -> tuple[Steps, Inputs]:
    """The first steps, fitted, and the training rows after them."""
    estimator, rows = candidates[0].estimator, X.take(train, axis=0)
    fitted: Steps = []
    name, first = estimator.steps[0]
    scales_array = isinstance(first, Standardizer) and not candidates[0].wants_dataframe
    if scales_array and is_ours(first) and len(estimator) > 1 and _is_large(candidates[0], X):
        # In place: the rows are this fold's own copy, and a second would double the memory.
        scaler = clone(first).fit(rows)
        for chunk in np.array_split(rows, math.ceil(len(rows) / CHUNK_ROWS)):
            chunk[:] = scaler.transform(chunk)
        fitted.append((name, scaler))
    if len(candidates) > 1:
        transformers = clone(estimator[len(fitted) : -1])
        rows = transformers.fit_transform(rows, labels)
        fitted += transformers.steps
    return fitted, rows
