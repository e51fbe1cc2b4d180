"""The row of a sweep that chooses its setting inside each training fold."""

from dataclasses import replace

import numpy as np

from fadm.evaluation.candidates import Candidate
from fadm.evaluation.cross_validation import cross_validate
from fadm.evaluation.fold_results import CandidateResult
from fadm.evaluation.samples import Samples
from fadm.evaluation.splits import Split
from fadm.evaluation.study import Study
from fadm.grouping.folds import grouped_folds
from fadm.models.tuned import INNER_FOLDS
from fadm.models.variants import TUNED, value_text
from fadm.support.parallel import Work


def cross_validate_with_sweeps(
    candidates: list[Candidate],
    samples: Samples,
    splits: list[Split],
    study: Study,
    work: Work,
    title: str = "Testing models",
) -> list[CandidateResult]:
    """As `cross_validate`, with the tuned row after each sweep."""
    results = cross_validate(candidates, samples, splits, study, work, title)
    for sweep in dict.fromkeys(each.row.sweep for each in candidates if each.row.sweep):
        places = [at for at, each in enumerate(results) if each.candidate.row.sweep == sweep]
        members = [results[at] for at in places]
        if len(splits[0].valid):
            best = [int(np.argmax([member.folds[0].valid_accuracy for member in members]))]
        else:
            best = choose([member.candidate for member in members], samples, splits, study, work)
        results.insert(places[-1] + 1, _tuned_row(members, best))
    return results


def choose(
    candidates: list[Candidate], samples: Samples, splits: list[Split], study: Study, work: Work
) -> list[int]:
    """For each split, the candidate that is most accurate on inner folds of its training rows."""
    nested = [_inner_splits(samples, split, study) for split in splits]
    inner = [split for some in nested for split in some]
    outer_of = np.repeat(np.arange(len(splits)), list(map(len, nested)))
    results = cross_validate(
        candidates, samples, inner, study.scores_only(), work, "Choosing settings"
    )
    scores = np.zeros((len(splits), len(candidates)))
    for at, result in enumerate(results):
        for outer, split, fold in zip(outer_of, inner, result.folds, strict=True):
            scores[outer, at] += np.mean(fold.predicted == samples.labels[split.test])
    return scores.round(12).argmax(axis=1).tolist()  # Rounded, so that the first of equals wins.


def _inner_splits(samples: Samples, split: Split, study: Study) -> list[Split]:
    """Augmented copies are trained on with their photos, and never tested."""
    photos = split.train[split.train < len(samples.dataset)]
    labels, groups = samples.labels[photos], samples.group_codes(study.ignores_groups)[photos]
    splits = []
    for fold, (train, test) in enumerate(grouped_folds(labels, groups, INNER_FOLDS, study.seed)):
        if len(test) and len(set(labels[train])) > 1:
            is_tested = np.isin(samples.photos[split.train], photos[test])
            splits.append(Split(0, fold, split.train[~is_tested], photos[test]))
    return splits


def _tuned_row(members: list[CandidateResult], best: list[int]) -> CandidateResult:
    """In each split it has the result of the member that was chosen there."""
    rows, folds = [member.candidate.row for member in members], []
    for number, chosen in enumerate(best):
        fold = members[chosen].folds[number]
        folds.append(replace(fold, tuned={**rows[chosen].settings, **fold.tuned}, selected=None))
    settings = {
        name: TUNED if len({value_text(row.settings[name]) for row in rows}) > 1 else value
        for name, value in rows[0].settings.items()
    }
    row = replace(rows[0], name=rows[0].sweep, settings=settings)
    return replace(members[0], candidate=replace(members[0].candidate, row=row), folds=folds)
