"""What a comparison shows, in sentences."""

from collections.abc import Iterator

import pandas as pd

from fadm.datasets.sources import SOURCE
from fadm.evaluation.comparison import Comparison
from fadm.models.catalogue import Role
from fadm.report.roles import fadm_rows
from fadm.report.text import count, leak_warning, listed, p_value, points

FEW_GROUPS = 30
OVERCONFIDENT = 0.1
SHORTCUT_SHARE = 1 / 3
"""The part of the best model's gain over guessing from which the border counts as a shortcut."""


def findings(comparison: Comparison) -> list[str]:
    """The best model and its ties, FADM against DICDM, and how far to trust the scores.

    A leaking protocol's warning comes first, and the comparison's own notes last.
    """
    parts = [leak_warning(comparison.settings), best_model(comparison), ties(comparison)]
    parts += [fadm_verdict(comparison), against_baseline(comparison), *sweeps(comparison)]
    return [part for part in [*parts, *trust(comparison)] if part]


def against_baseline(comparison: Comparison) -> str:
    if comparison.baseline is None or (paired := comparison.paired).empty:
        return ""
    paired = paired.sort_values("difference", ascending=False, kind="stable")
    apart = paired[paired["distinct"]]
    better, worse = (apart["model"][sign * apart["difference"] > 0] for sign in (1, -1))
    parts = [
        f"Better than {comparison.baseline}: {listed(better, 8) or 'none'}.",
        f"Worse: {listed(worse, 8)}." * bool(len(worse)),
        f"Not told apart from it: {count(len(paired) - len(apart), 'row')}."
        * (len(paired) > len(apart)),
    ]
    return " ".join(filter(None, parts))


def sweeps(comparison: Comparison) -> list[str]:
    """For the sweeps that score best, the figure to report in place of their highest."""
    accuracy = _rows(comparison)["accuracy"]
    found = []
    for name in comparison.ranking():
        if members := [row.name for row in comparison.sweep(name)]:
            best = accuracy[members].idxmax()
            found.append(
                f"The best of its {len(members)} settings is {best}, at {points(accuracy[best])}%, "
                "but picking it by the test images is optimistic. Chosen without them, as in "
                f"{name}, the score to report is {points(accuracy[name])}%."
            )
    return found[:3]


def guessing(predictions: pd.DataFrame) -> float:
    """The accuracy of always naming the commonest class."""
    return float(predictions["label"].value_counts(normalize=True).max())


def best_model(comparison: Comparison) -> str:
    model = comparison.ranking()[0]
    row = _rows(comparison).loc[model]
    name = f"The best model is {model}, with" if len(comparison.results) > 1 else f"{model} has"
    return (
        f"{name} {points(row['accuracy'])}% accuracy (95% interval {points(row['accuracy_low'])} "
        f"to {points(row['accuracy_high'])}). Always naming the commonest class gives "
        f"{points(guessing(comparison.predictions))}%."
    )


def ties(comparison: Comparison) -> str:
    best, *others = comparison.ranking()
    if not others:
        return ""
    rows = _rows(comparison)
    tied = [model for model in others if rows["tied_with_best"][model]]
    if not tied:
        beaten = rows["accuracy"].idxmax() == best
        return f"It is clearly ahead of every other {'row' if beaten else 'row but border'}."
    names = "any other row" if tied == others and len(tied) > 2 else listed(tied, 8)
    return f"On this data it cannot be told apart from {names}."


def fadm_verdict(comparison: Comparison) -> str:
    """Empty unless both kinds of model ran."""
    accuracy, rivals = _rows(comparison)["accuracy"], fadm_rows(comparison)
    if not rivals or (pairs := _pairs(comparison, rivals[0], "dicdm")).empty:
        return ""
    first, pair = rivals[0], pairs.iloc[0]
    verdict = "DICDM beats FADM" if accuracy["dicdm"] > accuracy[first] else "FADM beats DICDM"
    text = (
        f"{verdict if pair['distinct'] else 'FADM and DICDM cannot be told apart'}: features "
        f"({first}) score {points(accuracy[first])}% and raw pixels {points(accuracy['dicdm'])}% "
        f"(corrected p {p_value(pair['p_holm'])})."
    )
    if "kpca" in rivals[1:]:
        text += f" The paper's choice, kpca, scores {points(accuracy['kpca'])}%."
    return text


def trust(comparison: Comparison) -> list[str]:
    """Reasons to believe the scores more, or less."""
    model = comparison.ranking()[0]
    predictions = comparison.predictions
    own = predictions.loc[predictions["model"] == model]
    return [
        *_leaks(comparison, model, own),
        *_other_sources(comparison, model),
        *_shortcut(comparison, model, guessing(own)),
        *_evidence(comparison, model, own),
        *comparison.notes,
    ]


def _leaks(comparison: Comparison, model: str, own: pd.DataFrame) -> Iterator[str]:
    leaked = own["leaked"].to_numpy(bool)
    correct = own["label"].to_numpy() == own["predicted"].to_numpy()
    if leaked.any():
        text = f"{points(leaked.mean())}% of the tests were on a group or scene also trained on."
        if not leaked.all():
            text += (
                f" {model} gets {points(correct[leaked].mean())}% of those right, and "
                f"{points(correct[~leaked].mean())}% of the other {(~leaked).sum():,}."
            )
        yield f"{text} The scores overstate the accuracy on new scenes."
    elif comparison.study is None:
        gap = own["confidence"].mean() - correct.mean()
        verdict = "Do not trust its confidence here." * bool(gap > OVERCONFIDENT)
        yield f"Its mean confidence is {points(own['confidence'].mean())}%. {verdict}".strip()
    elif not (leak_warning(comparison.settings) or comparison.settings.get("hold_out")):
        yield "No group or scene was both trained and tested on."
        if comparison.by_source.empty:
            yield "The scores are for this source. Another field, season or camera can score lower."


def _other_sources(comparison: Comparison, model: str) -> Iterator[str]:
    if (table := comparison.by_source).empty or comparison.study is None:
        return
    own, kind = table[table["model"] == model], comparison.settings.get("hold_out") or SOURCE
    if len(scored := own.dropna(subset="accuracy").sort_values("accuracy")):
        worst, best = scored.iloc[0], scored.iloc[-1]
        upto = f" to {points(best['accuracy'])}% ({best['source']})" * (len(scored) > 1)
        yield (
            f"On a {kind} that it was not trained on, {model} scores {'from ' * bool(upto)}"
            f"{points(worst['accuracy'])}% ({worst['source']}){upto}. Yet another {kind} can fall "
            "outside their intervals."
        )
        means = (
            table[table["model"].map(comparison.role) != Role.CHECK]
            .groupby("model")["accuracy"]
            .mean()
        )
        if len(means) and means.max() > means.get(model, 0):
            yield f"There {means.idxmax()} does best, with a mean of {points(means.max())}%."
    for column, why in (
        ("n_seen", f"a scene that another {kind} has too"),
        ("n_unknown", f"a class that no other {kind} has"),
    ):
        if total := own[column].sum():
            yield f"The scores by {kind} leave out {count(total, 'image')} of {why}."


def _shortcut(comparison: Comparison, model: str, chance: float) -> Iterator[str]:
    rows = _rows(comparison)
    if "border" in rows.index:
        yield border_verdict(rows.loc["border"], rows["accuracy"][model], chance)


def border_verdict(border: pd.Series, best: float, chance: float) -> str:
    """Whether `border`'s scores show a shortcut, beside a real model's accuracy and guessing."""
    text = f"The images' outer edge alone (border) scores {points(border['accuracy'])}%"
    if border["accuracy_low"] <= chance:
        return f"{text}, not clearly above guessing: no sign of a shortcut in the backdrop."
    if border["accuracy"] - chance < SHORTCUT_SHARE * (best - chance):
        return f"{text}: the backdrop gives a little of the label away."
    return (
        f"{text}: the backdrop or the lighting gives much of the label away, and any model may "
        "lean on it. Test on photos from another place before relying on one."
    )


def _evidence(comparison: Comparison, model: str, own: pd.DataFrame) -> Iterator[str]:
    best = _rows(comparison).loc[model]
    if best["accuracy_low"] <= guessing(own):
        yield f"{model} is not clearly better than always naming the commonest class."
    elif best["accuracy"] - best["balanced_accuracy"] > 0.05:
        yield (
            f"Accuracy favours the common classes: with all classes weighed equally, {model} "
            f"scores {points(best['balanced_accuracy'])}%."
        )
    if (n_groups := own["group"].nunique()) < FEW_GROUPS:
        yield f"With only {count(n_groups, 'group')} tested, every figure is rough."
    folds = own.groupby(["repeat", "fold"], observed=True)["label"].nunique()
    if short := (folds < own["label"].nunique()).sum():
        yield (
            f"A class is missing from {short} of the {len(folds)} test folds, which lowers the "
            "means over classes. Accuracy, balanced accuracy and the scores by class are sound."
        )


def _rows(comparison: Comparison) -> pd.DataFrame:
    return comparison.results.set_index("model")


def _pairs(comparison: Comparison, one: str, other: str) -> pd.DataFrame:
    paired = comparison.paired
    return paired[paired["model"].isin([one, other]) & paired["other"].isin([one, other])]
