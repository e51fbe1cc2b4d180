"""Reasons to believe a comparison's scores more, or less, in sentences."""

from collections.abc import Iterator

import pandas as pd

from fadm.catalogue.named import Role
from fadm.datasets.sources import SOURCE
from fadm.evaluation.comparison import Comparison
from fadm.report.text import count, points

FEW_GROUPS = 30
OVERCONFIDENT = 0.1
"""A mean confidence that is this far above the accuracy should not be trusted."""
UNEVEN = 0.05
"""An accuracy that is this far above the balanced accuracy comes from the large classes."""
SHORTCUT_SHARE = 1 / 3
"""The part of the best model's gain over the majority class from which the border is a shortcut."""


def majority_baseline(predictions: pd.DataFrame) -> float:
    """The accuracy of always answering with the largest class."""
    return float(predictions["label"].value_counts(normalize=True).max())


def trust(comparison: Comparison) -> list[str]:
    model, scores = comparison.ranking()[0], comparison.results.set_index("model")
    own = comparison.predictions.loc[comparison.predictions["model"] == model]
    return [
        *_leaks(comparison, model, own),
        *_other_sources(comparison, model),
        *_shortcut(comparison, scores, model, majority_baseline(own)),
        *_evidence(scores.loc[model], model, own),
        *comparison.notes,
    ]


def _leaks(comparison: Comparison, model: str, own: pd.DataFrame) -> Iterator[str]:
    leaked, study = own["leaked"].to_numpy(bool), comparison.study
    correct = own["label"].to_numpy() == own["predicted"].to_numpy()
    if leaked.any():
        text = (
            f"{points(leaked.mean())}% of the tests were on an image with a near-duplicate, or "
            "another image of its group, in the training data."
        )
        if not leaked.all():
            text += (
                f" {model} gets {points(correct[leaked].mean())}% of those right, and "
                f"{points(correct[~leaked].mean())}% of the other {(~leaked).sum():,}."
            )
        yield f"{text} So the scores are optimistic for new photos."
    elif study is None:
        if pd.notna(confidence := own["confidence"].mean()):
            yield f"Its mean confidence is {points(confidence)}%."
        if confidence - correct.mean() > OVERCONFIDENT:
            yield "That is far above its accuracy, so do not trust its confidence here."
    elif not (study.ignores_groups or study.hold_out):
        if comparison.settings.get("photos_matched", True):
            yield (
                "No test image had a near-duplicate, or another image of its group, in the "
                "training data."
            )
        else:
            yield (
                "No test row had a row of its group in the training data. The table has no photos, "
                "so near-duplicate photos could not be looked for."
            )
        if comparison.by_source.empty:
            yield "The scores hold for this data. Another field, season or camera can score lower."


def _other_sources(comparison: Comparison, model: str) -> Iterator[str]:
    if (table := comparison.by_source).empty or comparison.study is None:
        return
    own, kind = table[table["model"] == model], comparison.study.hold_out or SOURCE
    if len(scored := own.dropna(subset="accuracy").sort_values("accuracy")):
        worst, best = (
            f"{points(row.accuracy)}% ({row.source})" for row in scored.iloc[[0, -1]].itertuples()
        )
        span = f"from {worst} to {best}" if len(scored) > 1 else worst
        yield (
            f"On a {kind} that it was not trained on, {model} scores {span}. A further {kind} can "
            "score outside these intervals."
        )
        usable = [name for name, row in comparison.rows.items() if row.can_be_best]
        means = table[table["model"].isin(usable)].groupby("model")["accuracy"].mean()
        if len(means) and means.max() > means.get(model, 0):
            yield f"In that test {means.idxmax()} does best, with a mean of {points(means.max())}%."
    for column, why in (
        ("n_seen", f"another {kind} has a near-duplicate"),
        ("n_unknown", f"no other {kind} has their class"),
    ):
        if total := own[column].sum():
            yield f"The scores by {kind} leave out {count(total, 'image')}, because {why}."


def _shortcut(
    comparison: Comparison, scores: pd.DataFrame, model: str, baseline: float
) -> Iterator[str]:
    """By the best of the checks, whatever it is called and whichever classifier it has."""
    if checks := [name for name in scores.index if comparison.role(name) == Role.CHECK]:
        best = scores["accuracy"][checks].idxmax()
        yield border_verdict(best, scores.loc[best], scores["accuracy"][model], baseline)


def border_verdict(name: str, border: pd.Series, best: float, baseline: float) -> str:
    """Whether a check's scores show a shortcut, beside a real model's and the majority class's."""
    text = f"A model that sees only the edge of each image ({name}) scores "
    text += f"{points(border['accuracy'])}%"
    if border["accuracy_low"] <= baseline:
        return (
            f"{text}, which is not clearly above the majority-class baseline. So there is no sign "
            "of a shortcut in the background."
        )
    if border["accuracy"] - baseline < SHORTCUT_SHARE * (best - baseline):
        return f"{text}. So the background gives a little of the label away."
    return (
        f"{text}. So the background or the lighting gives much of the label away, and any model "
        "may use that. Test a model on photos from another place before you rely on it."
    )


def _evidence(best: pd.Series, model: str, own: pd.DataFrame) -> Iterator[str]:
    if best["accuracy_low"] <= majority_baseline(own):
        yield f"{model} is not clearly better than the majority-class baseline."
    elif best["accuracy"] - best["balanced_accuracy"] > UNEVEN:
        yield (
            f"Accuracy favours the large classes. With equal weight for each class, {model} "
            f"scores {points(best['balanced_accuracy'])}%."
        )
    if (n_groups := own["group"].nunique()) < FEW_GROUPS:
        yield f"With only {count(n_groups, 'group')} tested, every score is a rough estimate."
    folds = own.groupby(["repeat", "fold"], observed=True)["label"].nunique()
    if short := (folds < own["label"].nunique()).sum():
        yield (
            f"A class is missing from {short} of the {len(folds)} test folds. That lowers "
            "sensitivity, precision and F-measure. Accuracy, balanced accuracy and the scores by "
            "class are not affected."
        )
