"""Scoring prepared rows as a study says: on its splits, and on each source left out."""

from dataclasses import replace

import numpy as np

from fadm.datasets.sources import SOURCE
from fadm.evaluation.ablations import ablations
from fadm.evaluation.comparison import Comparison
from fadm.evaluation.feature_view import feature_view
from fadm.evaluation.fold_results import RowResult
from fadm.evaluation.importance import importance
from fadm.evaluation.learning_curve import learning_curve
from fadm.evaluation.robustness import robustness
from fadm.evaluation.rows import Row
from fadm.evaluation.samples import Samples
from fadm.evaluation.sources import score_sources
from fadm.evaluation.splits import Split, make_splits
from fadm.evaluation.study import Study
from fadm.evaluation.sweeps import cross_validate_with_sweeps
from fadm.evaluation.tabulation import tabulate, tabulate_predictions
from fadm.support.notes import Note
from fadm.support.parallel import Work

_OF_ONE_CLASS = ("f1", "recall", "jaccard")
"""scikit-learn's scores for two classes, of which one is the positive class."""


def score_rows(
    rows: list[Row], samples: Samples, splits: list[Split], study: Study, work: Work
) -> Comparison:
    results = cross_validate_with_sweeps(rows, samples, splits, study, work)
    comparison = tabulate(results, samples, splits, study)
    comparison = replace(comparison, ablations=ablations(results, samples, splits, study.scorer))
    if study.importance:
        comparison = _with_importance(comparison, results, samples, splits, study, work)
    if study.robustness:
        comparison = replace(
            comparison, robustness=robustness(results, samples, splits, study.scorer, work)
        )
    if study.learning_curve:
        curve = learning_curve(results, samples, splits, study, work)
        comparison = replace(comparison, learning_curve=curve)
    if study.hold_out:
        by_source = score_sources(
            comparison.predictions, samples.dataset, study.hold_out, study.scorer
        )
        comparison = replace(comparison, by_source=by_source)
    return comparison


def scoring_notes(comparison: Comparison) -> list[Note]:
    """Where a score is not the plain mean over the folds that its name may suggest."""
    notes, target, scorer = [], comparison.target, comparison.scorer
    if next(iter(comparison.held_out.values())).has_narrow_folds:
        notes.append(Note("numbers_pooled" if target.is_numeric else "classes_pooled"))
    if scorer.name in _OF_ONE_CLASS and not scorer.terms:
        ones = np.flatnonzero(target.classes == 1)
        notes.append(Note("positive_class", score=scorer.name, label=target.labels[[*ones, 1][0]]))
    if undefined := comparison.results["model"][comparison.results["score"].isna()].tolist():
        notes.append(Note("score_undefined", score=scorer.name, models=undefined))
    return notes


def _with_importance(
    comparison: Comparison,
    results: list[RowResult],
    samples: Samples,
    splits: list[Split],
    study: Study,
    work: Work,
) -> Comparison:
    drops, clusters = importance(results, samples, splits, study, work)
    if drops.empty:
        return comparison
    best = next(name for name in comparison.ranking() if name in set(drops["model"]))
    (result,) = (result for result in results if result.name == best)
    view = feature_view(result.fitted_folds()[0].row, drops[drops["model"] == best], samples)
    view["model"] = best
    return replace(comparison, importance=drops, feature_clusters=clusters, feature_map=view)


def leave_sources_out(
    comparison: Comparison, rows: list[Row], samples: Samples, study: Study, work: Work
) -> tuple[Comparison, list[Note]]:
    """With the scores on each of several sources, from models trained on the others."""
    dataset = samples.dataset
    if study.hold_out or not dataset.sources:
        return comparison, []
    sources = dataset.column(SOURCE)
    for source in sorted(set(sources)):
        if len(set(dataset.labels[sources != source])) < 2:
            return comparison, [Note("no_source_left_out", source=source)]
    # Only a shared scene is a leak between sources, and not a shared value of `group_by`.
    samples = replace(samples, dataset=replace(dataset, groups=samples.related))
    apart = Study(hold_out=SOURCE, scoring=study.scoring, seed=study.seed).on(dataset)
    splits, _ = make_splits(apart, samples)
    title = "Leaving out each source"
    results = cross_validate_with_sweeps(rows, samples, splits, apart, work, title)
    predictions = tabulate_predictions(results, samples, splits)
    by_source = score_sources(predictions, dataset, SOURCE, study.scorer)
    return replace(comparison, by_source=by_source), []
