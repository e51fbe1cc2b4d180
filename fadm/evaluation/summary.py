"""The tables of scores, from a table of predictions."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from fadm.datasets.target import Target, Task
from fadm.evaluation.predictions import Predictions, predictions_by_model
from fadm.evaluation.uncertainty import ALPHA, Estimate, holm, paired_test
from fadm.models.metrics import CLASS_SCORES, class_aucs, class_counts, class_scores
from fadm.models.scorers import COLUMNS, Answers, Scorer, as_scorer

_FIRST_COLUMNS = (
    *("accuracy", "accuracy_std", *CLASS_SCORES, *(f"{name}_std" for name in CLASS_SCORES)),
    *("balanced_accuracy", "auc", "calibration_error", "accuracy_low", "accuracy_high"),
)
_PER_CLASS = ["model", "label", "n_tested", *CLASS_SCORES, "auc"]


def headline_scores(scorer: Scorer) -> dict[str, Scorer]:
    """Those that every table of scores gives with an interval, by their columns' names."""
    accuracy = {} if scorer.task == Task.NUMBERS else {"accuracy": COLUMNS[scorer.task]["accuracy"]}
    return accuracy | {"score": scorer}


def headline_columns(predictions: Predictions, estimate: Estimate) -> dict[str, float]:
    """The `estimate` is that of the study's score, which is not worked out again."""
    columns: dict[str, float] = {}
    for name, scorer in headline_scores(estimate.scorer).items():
        is_known = scorer.function is estimate.scorer.function
        columns |= (estimate if is_known else predictions.estimate(scorer)).columns(name)
    return columns


def accuracy_columns(correct: np.ndarray, groups: np.ndarray) -> dict[str, float]:
    """The accuracy and its interval, from whether each answer of one test is right."""
    zeros, nothing = np.zeros(len(correct), int), np.full((len(correct), 2), np.nan)
    answers = Answers(Target(labels=(0, 1)), zeros, 1 - correct.astype(int), nothing, nothing)
    return (
        Predictions.of(answers, zeros, zeros, groups).estimate(as_scorer(None)).columns("accuracy")
    )


def summarise(
    predictions: pd.DataFrame,
    target: Target,
    scorer: Scorer,
    baseline: str | None = None,
    never_best: Collection[str] = (),
) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """The `results`, `per_class` and `paired` of a `Comparison`.

    Every model has the same images and folds. The `never_best`, such as `border`, get no star.
    """
    results, per_class, estimates = [], [], {}
    for model, found in predictions_by_model(predictions, target):
        estimates[model] = found.estimate(scorer)
        results.append({"model": model, **_model_row(found, estimates[model])})
        per_class += [{"model": model, **row} for row in _class_rows(found)]
    table = pd.DataFrame(results)
    pairs: Iterable[tuple[str, str]] = combinations(ranked(table, scorer), 2)
    if baseline is not None:
        pairs = [(model, baseline) for model in estimates if model != baseline]
    paired = paired_table(pairs, estimates)
    # Bonferroni's correction, for one test a rival: only they can take the truly best row's star.
    best, rivals = estimates[ranked(table, scorer, never_best)[0]], max(len(estimates) - 1, 1)
    p_values = np.array([paired_test(best, own)[3] for own in estimates.values()])
    table["tied_with_best"] = p_values * rivals >= ALPHA
    if baseline is not None:
        table = table.merge(paired.drop(columns=["other", "p_value"]), "left", "model")
    return table, pd.DataFrame(per_class, columns=_PER_CLASS), paired


def paired_table(
    pairs: Iterable[tuple[str, str]], estimates: Mapping[str, Estimate]
) -> pd.DataFrame:
    """A test for each pair of models, corrected for their number."""
    paired = pd.DataFrame(
        [(a, b, *paired_test(estimates[a], estimates[b])) for a, b in pairs],
        columns=["model", "other", "difference", "difference_low", "difference_high", "p_value"],
    )
    paired["p_holm"] = holm(paired["p_value"].to_numpy(float))
    paired["distinct"] = paired["p_holm"] < ALPHA
    return paired


def ranked(results: pd.DataFrame, scorer: Scorer, never_best: Collection[str] = ()) -> list[str]:
    """The models from best to worst, but the `never_best` last."""
    ordered = results.sort_values("score", ascending=not scorer.greater_is_better, kind="stable")
    return sorted(ordered["model"], key=lambda model: model in never_best)


def _model_row(found: Predictions, estimate: Estimate) -> dict[str, float]:
    scorers = COLUMNS[found.answers.target.task]
    row = {name: found.score(scorer) for name, scorer in scorers.items()}
    if "accuracy" in scorers:
        row |= {f"{name}_std": found.spread(scorers[name]) for name in ("accuracy", *CLASS_SCORES)}
    row |= headline_columns(found, estimate) | {"score_std": found.spread(estimate.scorer)}
    return {name: row[name] for name in (*_FIRST_COLUMNS, *row)} if "accuracy" in row else row


def _class_rows(found: Predictions) -> Iterator[dict[str, object]]:
    """From all folds pooled. `n_tested` is that of one repeat."""
    answers = found.answers
    if answers.target.is_numeric:
        return
    sums = class_counts(answers).sum(axis=0)
    _, actual, called = np.split(sums, 3)
    scores = class_scores(sums)
    aucs = dict(enumerate(class_aucs(answers.truth, answers.evidence)))
    for at in np.flatnonzero(actual + called).tolist():
        yield {
            "label": found.classes[at],
            "n_tested": round(actual[at] / found.n_repeats),
            **{name: column[at] for name, column in scores.items()},
            "auc": aucs.get(at, np.nan),
        }
