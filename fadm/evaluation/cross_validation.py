"""Fitting and testing each row on each split."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from time import thread_time
from typing import NamedTuple, Self

import joblib
import numpy as np
import pandas as pd
from sklearn import config_context, get_config
from sklearn.base import clone

from fadm.datasets.target import Target
from fadm.engine.stage import is_ours
from fadm.evaluation.failures import naming_causes
from fadm.evaluation.fold_results import (
    FittedFold,
    FoldResult,
    RowResult,
    score_fold,
)
from fadm.evaluation.routing import InnerGroups, fit_clone, groups_by_step, is_all_ours
from fadm.evaluation.rows import Inputs, Row
from fadm.evaluation.samples import Samples
from fadm.evaluation.splits import Split
from fadm.evaluation.study import Study
from fadm.evaluation.summary import headline_scores
from fadm.models.base import CHUNK_ROWS
from fadm.models.kernel_elm import KernelELMClassifier
from fadm.models.parts import Steps, all_parts
from fadm.models.scaling import Standardizer
from fadm.models.scorers import Answers
from fadm.networks.classifier import NetworkClassifier
from fadm.support.parallel import Progress, Work, dask_client, run_tasks, silent

_PARALLEL_BYTES = 2**28
"""Each fold copies its table, so the folds of a larger one run in turn on one machine."""
_PARALLEL_KERNEL_ROWS = 2048
"""With more, each fold's kernel matrices take over 100 MB, and its BLAS can fill the cores."""
_SMALL_ROWS, _SMALL_CELLS = 400, 2**20
"""Up to here, our models' folds are mostly Python, and take up to twice as long on two threads."""


@dataclass(frozen=True)
class FitContext:
    """What every fit needs. The arrays have an entry for each sample."""

    study: Study
    target: Target
    y: np.ndarray
    groups: np.ndarray
    photo_names: np.ndarray
    config: dict[str, object]
    """The caller's settings of scikit-learn, which a worker does not inherit."""

    @classmethod
    def of(cls, samples: Samples, study: Study) -> Self:
        """Inner folds ignore the groups if the study does."""
        study = replace(study, models=None, classifiers=None, vary={})  # Workers need no copy.
        groups, names = samples.group_codes(study.ignores_groups), samples.dataset.names
        return cls(study, samples.target, samples.y, groups, names[samples.photos], get_config())


class _Task(NamedTuple):
    """One split, for rows that differ in their last step alone."""

    rows: list[Row]
    X: Inputs
    split: Split
    context: FitContext


def cross_validate(
    rows: list[Row],
    samples: Samples,
    splits: list[Split],
    study: Study,
    work: Work,
    title: str = "Testing models",
) -> list[RowResult]:
    """Each row's results, in order."""
    context = FitContext.of(samples, study)
    parallel: list[_Task] = []
    in_turn: list[_Task] = []
    batches = _by_shared_steps(rows, samples, study)
    inputs = [samples.inputs[batch[0].name] for batch in batches]
    is_alone = [_needs_whole_machine(batch[0], X) for batch, X in zip(batches, inputs, strict=True)]
    for split in splits:  # Split by split, so that the pace of the first tasks is that of all.
        for batch, X, alone in zip(batches, inputs, is_alone, strict=True):
            own = split._replace(train=samples.for_training(batch[0], split.train))
            (in_turn if alone else parallel).append(_Task(batch, X, own, context))

    folds: dict[str, list[FoldResult]] = {row.name: [] for row in rows}
    tasks = [*parallel, *in_turn]
    work.progress(title, 0, len(tasks))
    finished = chain(
        run_tasks(
            _fit_and_score,
            parallel,
            work.n_jobs,
            holds_gil=all(_is_small(task.rows[0], task.X) for task in parallel),
            may_be_slow=True,
            kinds=is_alone.count(False),
        ),
        (_fit_and_score(*task, work.progress) for task in in_turn),
    )
    for done, (task, results) in enumerate(zip(tasks, finished, strict=True), 1):
        for row, result in zip(task.rows, results, strict=True):
            folds[row.name].append(result)
        work.progress(title, done, len(tasks))
    return [RowResult(row, folds[row.name], samples.costs.get(row.name, 0.0)) for row in rows]


def _needs_whole_machine(row: Row, X: Inputs) -> bool:
    network = any(isinstance(part, NetworkClassifier) for part in all_parts(row.estimator))
    return (network or _is_large(row, X)) and not dask_client()


def _is_small(row: Row, X: Inputs) -> bool:
    """Only a named model can be: a user's own step may spend its time anywhere."""
    return bool(row.recipe) and len(X) <= _SMALL_ROWS and math.prod(X.shape) <= _SMALL_CELLS


def _is_large(row: Row, X: Inputs) -> bool:
    has_kernel = isinstance(row.estimator[-1], KernelELMClassifier)
    if has_kernel and len(X) > _PARALLEL_KERNEL_ROWS:
        return True
    dtype = X.to_numpy().dtype if isinstance(X, pd.DataFrame) else X.dtype
    return math.prod(X.shape) * dtype.itemsize > _PARALLEL_BYTES


def _by_shared_steps(rows: list[Row], samples: Samples, study: Study) -> list[list[Row]]:
    """Batches whose reducer or selector is fitted once a fold, for all of their classifiers."""
    batches: dict[object, list[Row]] = {}
    for row in rows:
        estimator, key = row.estimator, row.name
        ours = is_all_ours(estimator) and not _is_as_given(row, study)
        if ours and len(estimator) > 2 and not isinstance(estimator[-1], NetworkClassifier):
            table = row.columns or id(samples.inputs[row.name])
            key = joblib.hash([table, samples.images_a_class[row.name], estimator[:-1]])
        batches.setdefault(key, []).append(row)
    return list(batches.values())


def _fit_and_score(
    rows: list[Row], X: Inputs, split: Split, context: FitContext, progress: Progress = silent
) -> list[FoldResult]:
    study, results = context.study, []
    others = {
        "valid": split.valid,
        "train": split.train if study.learning_curve else split.train[:0],
    }
    for fitted, seconds in fit_rows(rows, X, split.train, context, progress):
        with config_context(**context.config), naming_causes(fitted.row, X, context.photo_names):
            result = score_fold(fitted, X, context.y, context.target, split, seconds)
            for part, samples in others.items():
                if len(samples):
                    answers = Answers.of(
                        fitted.model, X.take(samples, axis=0), context.y[samples], context.target
                    )
                    for name, scorer in headline_scores(study.scorer).items():
                        result.other_scores[f"{part}_{name}"] = scorer.score(answers)
        is_tested_again = study.importance or study.robustness
        results.append(replace(result, fitted=fitted) if is_tested_again else result)
    return results


def fit_rows(
    rows: list[Row], X: Inputs, train: np.ndarray, context: FitContext, progress: Progress = silent
) -> Iterator[tuple[FittedFold, float]]:
    """Each row's estimator, fitted on these samples, and the CPU seconds that took."""
    study, y, groups = context.study, context.y[train], context.groups[train]
    began = thread_time()
    with config_context(**context.config), naming_causes(rows[0], X, context.photo_names):
        shared, table = _fit_shared_steps(rows, X, train, y, groups)
    shared_seconds = thread_time() - began
    for row in rows:
        began, rest = thread_time(), row.estimator[len(shared) :] if shared else row.estimator
        inner = InnerGroups(groups, study.seed, context.target.task, _is_as_given(row, study))
        with config_context(**context.config), naming_causes(row, X, context.photo_names):
            model = fit_clone(rest, table, y, inner, progress)
        model.steps[:0] = shared
        yield FittedFold(row, model), shared_seconds + thread_time() - began


def _is_as_given(row: Row, study: Study) -> bool:
    """With their own `cv`, users expect just what `cross_val_predict` does with their model."""
    return study.cv is not None and not row.recipe


def _fit_shared_steps(
    rows: list[Row], X: Inputs, train: np.ndarray, y: np.ndarray, groups: np.ndarray
) -> tuple[Steps, Inputs]:
    """The first steps, fitted, and the training rows after them."""
    estimator, table = rows[0].estimator, X.take(train, axis=0)
    fitted: Steps = []
    name, first = estimator.steps[0]
    scales_array = isinstance(first, Standardizer) and not rows[0].wants_dataframe
    if scales_array and is_ours(first) and len(estimator) > 1 and _is_large(rows[0], X):
        # In place: the table is this fold's own copy, and a second would double the memory.
        scaler = clone(first).fit(table)
        for chunk in np.array_split(table, math.ceil(len(table) / CHUNK_ROWS)):
            chunk[:] = scaler.transform(chunk)
        fitted.append((name, scaler))
    if len(rows) > 1:
        transformers = clone(estimator[len(fitted) : -1])
        with config_context(enable_metadata_routing=False):
            table = transformers.fit_transform(table, y, **groups_by_step(transformers, groups))
        fitted += transformers.steps
    return fitted, table
