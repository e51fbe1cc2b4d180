"""Reasons to believe a comparison's scores more, or less, in sentences."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fadm.catalogue.named import Role
from fadm.datasets.sources import SOURCE
from fadm.datasets.target import Task
from fadm.evaluation.comparison import Comparison
from fadm.report.scales import WORDS, Scale, guess_score
from fadm.report.text import count, points

FEW_GROUPS = 30
OVERCONFIDENT = 0.1
"""A mean confidence that is this far above the accuracy should not be trusted."""
UNEVEN = 0.05
"""An accuracy that is this far above the balanced accuracy comes from the large classes."""
SHORTCUT_SHARE = 1 / 3
"""The part of the best model's gain over guessing from which the border is a shortcut."""


def trust(comparison: Comparison) -> list[str]:
    model, scores = comparison.ranking()[0], comparison.results.set_index("model")
    return [
        *_leaks(comparison, model),
        *_other_sources(comparison, model),
        *_shortcut(comparison, scores, model),
        *_evidence(comparison, scores.loc[model], model),
        *comparison.notes,
    ]


def _leaks(comparison: Comparison, model: str) -> Iterator[str]:
    found, study = comparison.held_out[model], comparison.study
    answers, leaked = found.answers, comparison.predictions["leaked"].to_numpy(bool)[found.rows]
    if leaked.any():
        text = (
            f"{points(leaked.mean())}% of the tests were on an image with a near-duplicate, or "
            "another image of its group, in the training data."
        )
        if not leaked.all():
            # A mean over the rows, as either part may lack a class or have a narrow range.
            scale = Scale.of(comparison, "mae" if comparison.target.is_numeric else "accuracy")
            seen, unseen = (scale.scorer.score(answers.take(rows)) for rows in (leaked, ~leaked))
            text += (
                f" {model} has {scale.named(seen)} on those, and {scale.text(unseen)} on the other "
                f"{(~leaked).sum():,}."
            )
        yield f"{text} So the scores are optimistic for new photos."
    elif study is None:
        if not comparison.target.is_numeric and np.isfinite(sure := answers.confidence.mean()):
            yield f"Its mean confidence is {points(sure)}%."
            if sure - answers.correct.mean() > OVERCONFIDENT:
                yield "That is far above its accuracy, so do not trust its confidence here."
    elif not (study.ignores_groups or study.hold_out):
        if comparison.settings.get("photos_matched", True):
            yield (
                "No near-duplicate of a test image was found in the training data, and no group "
                "was on both sides."
            )
        else:
            yield (
                "No test row had a row of its group in the training data. The table has no photos, "
                "so near-duplicate photos could not be looked for."
            )
        if comparison.by_source.empty:
            yield "The scores hold for this data. Another field, season or camera can score worse."


def _other_sources(comparison: Comparison, model: str) -> Iterator[str]:
    if (table := comparison.by_source).empty or comparison.study is None:
        return
    own, kind = table[table["model"] == model], comparison.study.hold_out or SOURCE
    yield from _scores_by_source(comparison, model, kind)
    for column, why in (
        ("n_seen", f"another {kind} has a near-duplicate"),
        ("n_unknown", f"no other {kind} has their class"),
    ):
        if total := own[column].sum():
            yield f"The scores by {kind} leave out {count(total, 'image')}, because {why}."


def _scores_by_source(comparison: Comparison, model: str, kind: str) -> Iterator[str]:
    """By a mean over the rows where one source's range or classes can spoil the study's score."""
    table, column = comparison.by_source.query("n_tested > 0"), "score"
    if comparison.target.is_numeric and not comparison.scorer.is_row_mean:
        column = "rmse"
    elif table["score"].isna().any():
        column = "accuracy"
    scale, scores = Scale.of(comparison, column), table.set_index(["model", "source"])[column]
    if model not in scores:
        return
    low, high = (
        f"{scale.text(scores[model][at])} ({at})" for at in scores[model].agg(["idxmin", "idxmax"])
    )
    span = f"runs from {low} to {high}" if len(scores[model]) > 1 else f"is {low}"
    yield (
        f"On a {kind} that it was not trained on, the {scale.title} of {model} {span}. A further "
        f"{kind} can score outside these intervals."
    )
    usable = [name for name, row in comparison.rows.items() if row.can_be_best]
    merit = scale.scorer.sign * scores.groupby("model").mean().filter(usable)
    if merit.max() > merit.get(model, -np.inf):
        mean = scale.text(scale.scorer.sign * merit.max())
        yield f"With equal weight for each {kind}, {merit.idxmax()} does best, at {mean}."


def _shortcut(comparison: Comparison, scores: pd.DataFrame, model: str) -> Iterator[str]:
    """By the best of the checks, whatever it is called and whichever classifier it has."""
    if checks := [name for name in comparison.ranking() if comparison.role(name) == Role.CHECK]:
        best, guess = scores["score"][model], guess_score(comparison)
        yield border_verdict(checks[0], scores.loc[checks[0]], best, guess, Scale.of(comparison))


def border_verdict(name: str, border: pd.Series, best: float, guess: float, scale: Scale) -> str:
    """Whether a check's scores show a shortcut, beside a real model's and that of guessing."""
    text = f"A model that sees only the edge of each image ({name}) scores "
    text += scale.text(border["score"])
    if not _beats(border, guess, scale):
        return (
            f"{text}, which is not clearly better than the {WORDS[scale.scorer.task].baseline} "
            "baseline. So there is no sign of a shortcut in the background."
        )
    if abs(border["score"] - guess) < SHORTCUT_SHARE * scale.scorer.sign * (best - guess):
        return f"{text}. So the background gives a little of the label away."
    return (
        f"{text}. So the background or the lighting gives much of the label away, and any model "
        "may use that. Test a model on photos from another place before you rely on it."
    )


def _beats(row: pd.Series, guess: float, scale: Scale) -> bool:
    """Whether the whole interval is on the better side."""
    return row["score_low"] > guess if scale.scorer.greater_is_better else row["score_high"] < guess


def _evidence(comparison: Comparison, best: pd.Series, model: str) -> Iterator[str]:
    scale, task, guess = Scale.of(comparison), comparison.target.task, guess_score(comparison)
    if np.isfinite(guess) and not _beats(best, guess, scale):
        yield f"{model} is not clearly better than the {WORDS[task].baseline} baseline."
    elif task != Task.NUMBERS and best["accuracy"] - best["balanced_accuracy"] > UNEVEN:
        words = WORDS[task]
        yield (
            f"Accuracy favours the large {words.many}. With equal weight for each {words.one}, "
            f"that of {model} is {points(best['balanced_accuracy'])}%."
        )
    if (n_groups := comparison.held_out[model].groups.max() + 1) < FEW_GROUPS:
        yield f"With only {count(n_groups, 'group')} tested, every score is a rough estimate."
