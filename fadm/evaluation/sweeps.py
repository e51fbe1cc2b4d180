"""The row of a sweep that chooses its setting inside each training fold."""

from dataclasses import replace
from itertools import islice

import numpy as np

from fadm.catalogue.names import TUNED, value_text
from fadm.evaluation.cross_validation import cross_validate
from fadm.evaluation.fold_results import RowResult, held_out
from fadm.evaluation.rows import Row
from fadm.evaluation.samples import Samples
from fadm.evaluation.splits import Split
from fadm.evaluation.study import Study
from fadm.grouping.folds import grouped_folds
from fadm.models.tuned import INNER_FOLDS
from fadm.support.parallel import Work


def cross_validate_with_sweeps(
    rows: list[Row],
    samples: Samples,
    splits: list[Split],
    study: Study,
    work: Work,
    title: str = "Testing models",
) -> list[RowResult]:
    """As `cross_validate`, with the tuned row after each sweep."""
    results = cross_validate(rows, samples, splits, study, work, title)
    for sweep in dict.fromkeys(row.sweep for row in rows if row.sweep):
        places = [at for at, each in enumerate(results) if each.row.sweep == sweep]
        members = [results[at] for at in places]
        if len(splits[0].valid):
            best = [_best([each.folds[0].other_scores["valid_score"] for each in members], study)]
        else:
            best = choose([member.row for member in members], samples, splits, study, work)
        results.insert(places[-1] + 1, _tuned_row(members, best))
    return results


def choose(
    rows: list[Row], samples: Samples, splits: list[Split], study: Study, work: Work
) -> list[int]:
    """For each split, the row that scores best on inner folds of its training samples."""
    nested = [_inner_splits(samples, split, study) for split in splits]
    inner = [split for some in nested for split in some]
    results = cross_validate(rows, samples, inner, study.scores_only(), work, "Choosing settings")
    answers, chosen = [(fold.answers for fold in result.folds) for result in results], []
    for some in nested:
        found = (held_out(list(islice(own, len(some))), samples, some) for own in answers)
        chosen.append(_best([each.score(study.scorer) for each in found], study) if some else 0)
    return chosen


def _best(scores: list[float], study: Study) -> int:
    """Rounded, so that the first of equals wins."""
    signed = study.scorer.sign * np.round(scores, 12)
    return int(np.nan_to_num(signed, nan=-np.inf).argmax())


def _inner_splits(samples: Samples, split: Split, study: Study) -> list[Split]:
    """Augmented copies are trained on with their photos, and never tested."""
    photos = split.train[split.train < len(samples.dataset)]
    labels, groups = samples.y[photos], samples.group_codes(study.ignores_groups)[photos]
    splits = []
    folds = grouped_folds(labels, groups, INNER_FOLDS, study.seed, samples.target.task)
    for fold, (train, test) in enumerate(folds):
        if len(test) and len(set(labels[train])) > 1:
            is_tested = np.isin(samples.photos[split.train], photos[test])
            splits.append(Split(0, fold, split.train[~is_tested], photos[test]))
    return splits


def _tuned_row(members: list[RowResult], best: list[int]) -> RowResult:
    """In each split it has the result of the member that was chosen there."""
    rows, folds = [member.row for member in members], []
    for number, chosen in enumerate(best):
        fold = members[chosen].folds[number]
        folds.append(replace(fold, tuned={**rows[chosen].settings, **fold.tuned}))
    settings = {
        name: TUNED if len({value_text(row.settings[name]) for row in rows}) > 1 else value
        for name, value in rows[0].settings.items()
    }
    row = replace(rows[0], name=rows[0].sweep, settings=settings)
    return replace(members[0], row=row, folds=folds)
