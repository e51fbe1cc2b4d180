"""The folds' models, not refitted, on degraded test photos."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from fadm.datasets.target import Target
from fadm.engine.photo import Photo, as_photos
from fadm.evaluation.fold_results import FittedFold, RowResult, held_out
from fadm.evaluation.rows import Inputs, Row
from fadm.evaluation.samples import Samples
from fadm.evaluation.splits import Split
from fadm.evaluation.stored import describe
from fadm.evaluation.summary import headline_columns
from fadm.evaluation.uncertainty import drop
from fadm.imaging.augment import with_stage
from fadm.imaging.degrade import DEGRADATIONS, degrading_stage
from fadm.models.scorers import Answers, Scorer
from fadm.support.errors import ImageError
from fadm.support.parallel import Work, run_tasks, silent

NO_CHANGE = "none"
_TITLE = "Testing on changed photos"


def robustness(
    results: list[RowResult], samples: Samples, splits: list[Split], scorer: Scorer, work: Work
) -> pd.DataFrame:
    """A row for each model, change and strength. At strength 0 the photos are unchanged."""
    tested = np.unique(np.concatenate([split.test for split in splits]))
    photos = [*as_photos(samples.dataset), *samples.copies]
    photos = [photos[sample] for sample in tested]
    changes, lines = list(_changes()), []
    plain = {each.name: each.predictions(samples, splits).estimate(scorer) for each in results}
    for done, (change, strength, amount) in enumerate(changes):
        work.progress(_TITLE, done, len(changes))
        changed = photos
        if change != NO_CHANGE:
            changed = [with_stage(photo, degrading_stage(change, amount)) for photo in photos]
        for name, answers in _retest(results, changed, tested, samples, splits, work):
            found = held_out(answers, samples, splits)
            estimate = found.estimate(scorer)
            scores = headline_columns(found, estimate) | drop(plain[name], estimate)
            line = {"model": name, "change": change, "strength": strength}
            lines.append(line | scores | {"amount": amount})
    work.progress(_TITLE, len(changes), len(changes))
    place = {result.name: at for at, result in enumerate(results)}
    return pd.DataFrame(sorted(lines, key=lambda line: place[str(line["model"])]))


def _changes() -> Iterator[tuple[str, int, float]]:
    yield NO_CHANGE, 0, np.nan
    for change, degradation in DEGRADATIONS.items():
        for strength, amount in enumerate(degradation.amounts, 1):
            yield change, strength, amount


def _retest(
    results: list[RowResult],
    changed: list[Photo],
    tested: np.ndarray,
    samples: Samples,
    splits: list[Split],
    work: Work,
) -> Iterator[tuple[str, list[Answers]]]:
    """Each model's answers for each split's changed test photos."""
    fitted = [result.fitted_folds() for result in results]
    rows = {fold.row.name: fold.row for folds in fitted for fold in folds}
    inputs = _describe(list(rows.values()), changed, replace(work, progress=silent))
    tasks = [
        (
            fold,
            inputs[fold.row.name],
            tested.searchsorted(split.test),
            samples.y[split.test],
            samples.target,
        )
        for folds in fitted
        for fold, split in zip(folds, splits, strict=True)
    ]
    answers = iter(list(run_tasks(_answer, tasks, work.n_jobs)))
    for result in results:
        yield result.name, [next(answers) for _ in splits]


def _describe(rows: list[Row], photos: list[Photo], work: Work) -> dict[str, Inputs]:
    """What each row's estimator takes for these photos."""
    extractors = {each.name: each.extractor for each in rows if each.extractor}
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
        for each in rows
    }


def _answer(
    fold: FittedFold, X: Inputs, rows: np.ndarray, y: np.ndarray, target: Target
) -> Answers:
    return Answers.of(fold.model, X.take(rows, axis=0), y, target)
