"""Scoring prepared candidates as a study says: on its splits, and on each source left out."""

from dataclasses import replace

from fadm.datasets.sources import SOURCE
from fadm.evaluation.ablations import ablations
from fadm.evaluation.candidates import Candidate
from fadm.evaluation.comparison import Comparison
from fadm.evaluation.feature_view import feature_view
from fadm.evaluation.fold_results import CandidateResult
from fadm.evaluation.held_out import HeldOut
from fadm.evaluation.importance import importance
from fadm.evaluation.learning_curve import learning_curve
from fadm.evaluation.robustness import robustness
from fadm.evaluation.samples import Samples
from fadm.evaluation.sources import score_sources
from fadm.evaluation.splits import Split, make_splits
from fadm.evaluation.study import Study
from fadm.evaluation.sweeps import cross_validate_with_sweeps
from fadm.evaluation.tabulation import tabulate, tabulate_predictions
from fadm.support.notes import Note
from fadm.support.parallel import Work


def score_candidates(
    candidates: list[Candidate], samples: Samples, splits: list[Split], study: Study, work: Work
) -> Comparison:
    results = cross_validate_with_sweeps(candidates, samples, splits, study, work)
    comparison = tabulate(results, samples, splits, study)
    comparison = replace(comparison, ablations=ablations(results, HeldOut(samples, splits)))
    if study.importance:
        comparison = _with_importance(comparison, results, samples, splits, study, work)
    if study.robustness:
        comparison = replace(comparison, robustness=robustness(results, samples, splits, work))
    if study.learning_curve:
        curve = learning_curve(results, samples, splits, study, work)
        comparison = replace(comparison, learning_curve=curve)
    if study.hold_out:
        by_source = score_sources(comparison.predictions, samples.dataset, study.hold_out)
        comparison = replace(comparison, by_source=by_source)
    return comparison


def _with_importance(
    comparison: Comparison,
    results: list[CandidateResult],
    samples: Samples,
    splits: list[Split],
    study: Study,
    work: Work,
) -> Comparison:
    drops, clusters = importance(results, samples, splits, study.seed, work)
    if drops.empty:
        return comparison
    best = next(name for name in comparison.ranking() if name in set(drops["model"]))
    (result,) = (result for result in results if result.name == best)
    view = feature_view(result.fitted_folds()[0].candidate, drops[drops["model"] == best], samples)
    view["model"] = best
    return replace(comparison, importance=drops, feature_clusters=clusters, feature_map=view)


def leave_sources_out(
    comparison: Comparison, candidates: list[Candidate], samples: Samples, study: Study, work: Work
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
    data = replace(samples.data, dataset=replace(dataset, groups=samples.data.related))
    samples, apart = replace(samples, data=data), Study(hold_out=SOURCE, seed=study.seed)
    splits, _ = make_splits(apart, samples)
    title = "Leaving out each source"
    results = cross_validate_with_sweeps(candidates, samples, splits, apart, work, title)
    by_source = score_sources(tabulate_predictions(results, samples, splits), dataset, SOURCE)
    return replace(comparison, by_source=by_source), []
