"""How far accuracy falls on the test folds when some columns are shuffled among the test rows."""

import numpy as np
import pandas as pd

from fadm.evaluation.candidates import Candidate, Inputs
from fadm.evaluation.column_sets import ColumnSet, column_sets
from fadm.evaluation.fold_results import CandidateResult, FittedFold
from fadm.evaluation.held_out import HeldOut
from fadm.evaluation.samples import Samples
from fadm.evaluation.splits import Split
from fadm.evaluation.uncertainty import paired_test
from fadm.support.parallel import Work, run_tasks

SHUFFLES = 5
_MOST_CORRELATED_ROWS = 2000
"""Enough to tell which columns move together."""
_VALUES_AT_ONCE = 2**22
_TITLE = "Shuffling features"


def importance(
    results: list[CandidateResult], samples: Samples, splits: list[Split], seed: int, work: Work
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The drops, with each model's and level's largest first, and the features of each cluster."""
    measured = [result for result in results if _has_one_table(result)]
    drops, members = [], []
    for done, result in enumerate(measured):
        work.progress(_TITLE, done, len(measured))
        candidate = result.fitted_folds()[0].candidate
        names = candidate.feature_names() or []
        sets = column_sets(_some_rows(candidate, samples), names)
        drops.append(_drops(result, sets, samples, splits, seed, work))
        clusters = [each for each in sets if each.level == "feature"]
        members += [(result.name, c.name, names[column]) for c in clusters for column in c.columns]
    work.progress(_TITLE, len(measured), len(measured))
    table = pd.concat(drops, ignore_index=True) if drops else pd.DataFrame()
    return table, pd.DataFrame(members, columns=["model", "name", "feature"])


def _has_one_table(result: CandidateResult) -> bool:
    """A CNN has no columns, and a sweep may choose other columns in each fold."""
    candidates = [fold.candidate for fold in result.fitted_folds()]
    names = {tuple(candidate.feature_names() or ()) for candidate in candidates}
    return len(names) == 1 and bool(names.pop())


def _some_rows(candidate: Candidate, samples: Samples) -> np.ndarray:
    step = -(-len(samples.dataset) // _MOST_CORRELATED_ROWS)
    return np.asarray(samples.inputs[candidate.name].take(samples.data.order[::step], axis=0))


def _drops(
    result: CandidateResult,
    sets: list[ColumnSet],
    samples: Samples,
    splits: list[Split],
    seed: int,
    work: Work,
) -> pd.DataFrame:
    held_out, tasks, rows = HeldOut(samples, splits), [], []
    for fold, split in zip(result.fitted_folds(), splits, strict=True):
        X, draw = samples.inputs[fold.candidate.name], [seed, split.repeat, split.fold]
        tasks.append((fold, X, split.test, samples.labels[split.test].astype(str), sets, draw))
    by_split = list(run_tasks(_correct_when_shuffled, tasks, work.n_jobs))
    plain = held_out.scores(held_out.correct(result))
    for at, each in enumerate(sets):
        shuffled = held_out.scores([correct[at] for correct in by_split])
        rows.append((result.name, each.level, each.name, *paired_test(plain, shuffled)[:3]))
    table = pd.DataFrame(rows, columns=["model", "level", "name", "drop", "drop_low", "drop_high"])
    return table.sort_values(["level", "drop"], ascending=[True, False], kind="stable")


def _correct_when_shuffled(
    fold: FittedFold,
    X: Inputs,
    test: np.ndarray,
    truth: np.ndarray,
    sets: list[ColumnSet],
    draw: list[int],
) -> np.ndarray:
    """For each set and test row, the share of the shuffles in which the answer is still right."""
    rows, random = np.asarray(X.take(test, axis=0)), np.random.default_rng(draw)
    # Every set gets the same shuffles, so that luck does not rank them.
    donors = rows[np.concatenate([random.permutation(len(rows)) for _ in range(SHUFFLES)])]
    repeated, batch = np.tile(rows, (SHUFFLES, 1)), max(1, _VALUES_AT_ONCE // donors.size)
    shares = []
    for start in range(0, len(sets), batch):
        some = sets[start : start + batch]
        shuffled = np.repeat(repeated[None], len(some), axis=0)
        for table, each in zip(shuffled, some, strict=True):
            table[:, each.columns] = donors[:, each.columns]
        predicted = fold.predict(fold.candidate.as_input(shuffled.reshape(-1, rows.shape[1])))
        shares.append((predicted.reshape(len(some), SHUFFLES, -1) == truth).mean(axis=1))
    return np.concatenate(shares)
