"""The folds' models, not refitted, on degraded test photos."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from fadm.engine.photo import Photo, as_photos
from fadm.evaluation.candidates import Candidate, Inputs
from fadm.evaluation.fold_results import CandidateResult, FittedFold
from fadm.evaluation.held_out import HeldOut
from fadm.evaluation.samples import Samples
from fadm.evaluation.splits import Split
from fadm.evaluation.stored import describe
from fadm.evaluation.uncertainty import paired_test
from fadm.imaging.augment import with_stage
from fadm.imaging.degrade import DEGRADATIONS, degrading_stage
from fadm.support.errors import ImageError
from fadm.support.parallel import Work, run_tasks, silent

NO_CHANGE = "none"
_DROP = ("drop", "drop_low", "drop_high")
_TITLE = "Testing on changed photos"


def robustness(
    results: list[CandidateResult], samples: Samples, splits: list[Split], work: Work
) -> pd.DataFrame:
    """A row for each model, change and strength. At strength 0 the photos are unchanged."""
    tested = np.unique(np.concatenate([split.test for split in splits]))
    photos = [*as_photos(samples.dataset), *samples.copies]
    photos = [photos[sample] for sample in tested]
    held_out, changes, rows = HeldOut(samples, splits), list(_changes()), []
    plain = {result.name: held_out.scores(held_out.correct(result)) for result in results}
    for done, (change, strength, amount) in enumerate(changes):
        work.progress(_TITLE, done, len(changes))
        changed = photos
        if change != NO_CHANGE:
            changed = [with_stage(photo, degrading_stage(change, amount)) for photo in photos]
        for name, correct in _retest(results, changed, tested, samples, splits, work):
            scores = held_out.scores(correct)
            drop = dict(zip(_DROP, paired_test(plain[name], scores), strict=False))
            row = {"model": name, "change": change, "strength": strength}
            rows.append(row | held_out.accuracy(scores) | drop | {"amount": amount})
    work.progress(_TITLE, len(changes), len(changes))
    place = {result.name: at for at, result in enumerate(results)}
    return pd.DataFrame(sorted(rows, key=lambda row: place[str(row["model"])]))


def _changes() -> Iterator[tuple[str, int, float]]:
    yield NO_CHANGE, 0, np.nan
    for change, degradation in DEGRADATIONS.items():
        for strength, amount in enumerate(degradation.amounts, 1):
            yield change, strength, amount


def _retest(
    results: list[CandidateResult],
    changed: list[Photo],
    tested: np.ndarray,
    samples: Samples,
    splits: list[Split],
    work: Work,
) -> Iterator[tuple[str, list[np.ndarray]]]:
    """For each model and split, whether it gets each changed test photo right."""
    fitted = [result.fitted_folds() for result in results]
    candidates = {fold.candidate.name: fold.candidate for folds in fitted for fold in folds}
    inputs = _describe(list(candidates.values()), changed, replace(work, progress=silent))
    tasks = [
        (fold, inputs[fold.candidate.name], tested.searchsorted(split.test))
        for folds in fitted
        for fold, split in zip(folds, splits, strict=True)
    ]
    predicted = iter(list(run_tasks(_predict, tasks, work.n_jobs)))
    for result in results:
        yield result.name, [next(predicted) == samples.labels[split.test] for split in splits]


def _describe(candidates: list[Candidate], photos: list[Photo], work: Work) -> dict[str, Inputs]:
    """What each candidate's estimator takes for these photos."""
    extractors = {each.name: each.extractor for each in candidates if each.extractor}
    by_name = {}
    if extractors:
        tables, _, causes = describe(photos, [each.chains() for each in extractors.values()], work)
        for position, cause in causes.items():  # It could be read a moment ago.
            raise ImageError(photos[position].name(position), cause)
        by_name = dict(zip(extractors, tables, strict=True))
    return {
        each.name: each.as_input(by_name[each.name])
        if each.extractor
        else np.fromiter(photos, object)
        for each in candidates
    }


def _predict(fold: FittedFold, X: Inputs, rows: np.ndarray) -> np.ndarray:
    return fold.predict(X.take(rows, axis=0))
