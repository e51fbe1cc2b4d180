"""Permutation importance: how much worse the score is when some columns are shuffled."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from fadm.datasets.target import Target
from fadm.evaluation.column_sets import ColumnSet, column_sets
from fadm.evaluation.fold_results import FittedFold, RowResult, held_out
from fadm.evaluation.rows import Inputs, Row
from fadm.evaluation.samples import Samples
from fadm.evaluation.splits import Split
from fadm.evaluation.study import Study
from fadm.evaluation.uncertainty import drop
from fadm.models.scorers import Answers, Scorer
from fadm.support.parallel import Work, run_tasks

SHUFFLES = 5
_MOST_CORRELATED_ROWS = 2000
"""Enough to tell which columns move together."""
_VALUES_AT_ONCE = 2**22
_TITLE = "Shuffling features"


def importance(
    results: list[RowResult], samples: Samples, splits: list[Split], study: Study, work: Work
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The drops, with each model's and level's largest first, and the features of each cluster."""
    measured = [result for result in results if _has_one_table(result)]
    drops, members = [], []
    for done, result in enumerate(measured):
        work.progress(_TITLE, done, len(measured))
        row = result.fitted_folds()[0].row
        names = row.feature_names() or []
        sets = column_sets(_some_rows(row, samples), names)
        drops.append(_drops(result, sets, samples, splits, study, work))
        clusters = [each for each in sets if each.level == "feature"]
        members += [(result.name, c.name, names[column]) for c in clusters for column in c.columns]
    work.progress(_TITLE, len(measured), len(measured))
    table = pd.concat(drops, ignore_index=True) if drops else pd.DataFrame()
    return table, pd.DataFrame(members, columns=["model", "name", "feature"])


def _has_one_table(result: RowResult) -> bool:
    """A CNN has no columns, and a sweep may choose other columns in each fold."""
    rows = [fold.row for fold in result.fitted_folds()]
    names = {tuple(row.feature_names() or ()) for row in rows}
    return len(names) == 1 and bool(names.pop())


def _some_rows(row: Row, samples: Samples) -> np.ndarray:
    step = -(-len(samples.dataset) // _MOST_CORRELATED_ROWS)
    return np.asarray(samples.inputs[row.name].take(samples.order[::step], axis=0))


def _drops(
    result: RowResult,
    sets: list[ColumnSet],
    samples: Samples,
    splits: list[Split],
    study: Study,
    work: Work,
) -> pd.DataFrame:
    plain, tasks = result.predictions(samples, splits), []
    everyone = np.concatenate([split.test for split in splits])
    for fitted, split in zip(result.fitted_folds(), splits, strict=True):
        # Within a fold of one class, a shuffle would change nothing that tells classes apart.
        pool = everyone if plain.has_narrow_folds else split.test
        random = np.random.default_rng([study.seed, split.repeat, split.fold])
        # Every set gets the same shuffles, so that luck does not rank them.
        donors = [random.permutation(pool)[: len(split.test)] for _ in range(SHUFFLES)]
        tested = np.tile(split.test, SHUFFLES)
        shuffle = _Shuffle(tested, np.concatenate(donors), samples.y[tested], samples.target)
        tasks.append((fitted, samples.inputs[fitted.row.name], shuffle, sets, study.scorer))
    by_fold = run_tasks(_answers_when_shuffled, tasks, work.n_jobs, may_be_slow=True)
    by_set = zip(*by_fold, strict=True)
    tiled = [split._replace(test=np.tile(split.test, SHUFFLES)) for split in splits]
    layout = held_out([fold.answers for fold in result.folds], samples, tiled)
    before, lines = plain.estimate(study.scorer), []
    for each, answers in zip(sets, by_set, strict=True):
        after = replace(layout, answers=Answers.joined(list(answers))).estimate(study.scorer)
        lines.append(
            {"model": result.name, "level": each.level, "name": each.name} | drop(before, after)
        )
    return pd.DataFrame(lines).sort_values(
        ["level", "drop"], ascending=[True, False], kind="stable"
    )


class _Shuffle(NamedTuple):
    """The samples that are tested, those that lend each its shuffled columns, and the truth."""

    tested: np.ndarray
    donors: np.ndarray
    y: np.ndarray
    target: Target


def _answers_when_shuffled(
    fitted: FittedFold, X: Inputs, shuffle: _Shuffle, sets: list[ColumnSet], scorer: Scorer
) -> list[Answers]:
    """For each set of columns."""
    own, donors = (np.asarray(X.take(rows, axis=0)) for rows in (shuffle.tested, shuffle.donors))
    batch, by_set = max(1, _VALUES_AT_ONCE // own.size), list[Answers]()
    for start in range(0, len(sets), batch):
        some = sets[start : start + batch]
        shuffled = np.repeat(own[None], len(some), axis=0)
        for table, each in zip(shuffled, some, strict=True):
            table[:, each.columns] = donors[:, each.columns]
        inputs, y = (
            fitted.row.as_input(shuffled.reshape(-1, own.shape[1])),
            np.tile(shuffle.y, len(some)),
        )
        answers = Answers.of(fitted.model, inputs, y, shuffle.target, by_class=not scorer.terms)
        by_set += map(answers.take, np.split(np.arange(len(y)), len(some)))
    return by_set
