"""What a comparison shows, in sentences."""

from collections.abc import Iterator

import pandas as pd

from fadm.evaluation.comparison import Comparison
from fadm.evaluation.robustness import NO_CHANGE
from fadm.report.roles import best_built_on, fadm_rows
from fadm.report.text import count, leak_warning, listed, p_value, points
from fadm.report.trust import majority_baseline, trust

_MOST_NAMED = 8
_MOST_SWEEPS = 3
_MOST_ABLATIONS = 6
CHANGES = {
    "blur": "blurred",
    "noise": "noisy",
    "darker": "darker",
    "compressed": "compressed",
    "smaller": "smaller",
    "turned": "turned",
}
"""What a photo is after each change of `robustness`."""


def findings(comparison: Comparison) -> list[str]:
    """The best model and its ties, each further result, and how far to trust the scores.

    A leaking protocol's warning comes first, and the comparison's own notes last.
    """
    parts = [
        leak_warning(comparison.settings),
        best_model(comparison),
        ties(comparison),
        fadm_verdict(comparison),
        against_baseline(comparison),
        *ablation_verdicts(comparison),
        *sweeps(comparison),
        important_features(comparison),
        weak_points(comparison),
        *trust(comparison),
    ]
    return [part for part in parts if part]


def best_model(comparison: Comparison) -> str:
    model = comparison.ranking()[0]
    row = _rows(comparison).loc[model]
    name = f"The best model is {model}, with" if len(comparison.results) > 1 else f"{model} has"
    return (
        f"{name} {points(row['accuracy'])}% accuracy (95% interval {points(row['accuracy_low'])} "
        f"to {points(row['accuracy_high'])}). The majority-class baseline, which always answers "
        f"with the largest class, is {points(majority_baseline(comparison.predictions))}%."
    )


def ties(comparison: Comparison) -> str:
    best, *others = comparison.ranking()
    others = [
        name for name in others if name not in comparison.rows or comparison.rows[name].can_be_best
    ]
    if not others:
        return ""
    tied = [name for name in others if _rows(comparison)["tied_with_best"][name]]
    if not tied:
        return f"{best} is clearly better than every other model."
    names = "any other model" if tied == others and len(tied) > 2 else listed(tied, _MOST_NAMED)
    return f"On this data {best} is not clearly better than {names}."


def fadm_verdict(comparison: Comparison) -> str:
    """Empty unless both kinds of model ran."""
    rivals, pixels = fadm_rows(comparison), best_built_on(comparison, "dicdm")
    paired, accuracy = comparison.paired, _rows(comparison)["accuracy"]
    if not rivals or not pixels:
        return ""
    features, both = rivals[0], [rivals[0], pixels]
    pairs = paired[paired["model"].isin(both) & paired["other"].isin(both)]
    if pairs.empty:
        return ""
    verdict = "DICDM beats FADM" if accuracy[pixels] > accuracy[features] else "FADM beats DICDM"
    if not pairs["distinct"].iloc[0]:
        verdict = "There is no clear difference between FADM and DICDM"
    text = (
        f"{verdict}: features ({features}) score {points(accuracy[features])}% and raw pixels "
        f"{points(accuracy[pixels])}% (corrected p {p_value(pairs['p_holm'].iloc[0])})."
    )
    if (kpca := best_built_on(comparison, "kpca")) in rivals[1:]:
        text += f" The paper's choice, {kpca}, scores {points(accuracy[kpca])}%."
    return text


def against_baseline(comparison: Comparison) -> str:
    if comparison.baseline is None or comparison.paired.empty:
        return ""
    paired = comparison.paired.sort_values("difference", ascending=False, kind="stable")
    clear = paired[paired["distinct"]]
    better, worse = clear["model"][clear["difference"] > 0], clear["model"][clear["difference"] < 0]
    parts = [f"Better than {comparison.baseline}: {listed(better, _MOST_NAMED) or 'none'}."]
    if len(worse):
        parts.append(f"Worse: {listed(worse, _MOST_NAMED)}.")
    if len(paired) > len(clear):
        parts.append(f"No clear difference: {count(len(paired) - len(clear), 'model')}.")
    return " ".join(parts)


def ablation_verdicts(comparison: Comparison) -> Iterator[str]:
    """What each switched step adds, for the rows where that is clearest."""
    if comparison.ablations.empty:
        return
    for step, tests in comparison.ablations.groupby("step", sort=False):
        clear = tests[tests["distinct"]].sort_values("p_holm", kind="stable")
        if clear.empty:
            yield f"The {step} makes no clear difference, in {count(len(tests), 'paired test')}."
        for test in clear.head(_MOST_ABLATIONS).itertuples():
            effect = "raises" if test.difference > 0 else "lowers"
            yield (
                f"The {step} {effect} the accuracy by {points(abs(test.difference))} points in "
                f"{test.model} (corrected p {p_value(test.p_holm)})."
            )


def sweeps(comparison: Comparison) -> list[str]:
    """For the sweeps that score best, why their highest score is not the one to report."""
    accuracy, found = _rows(comparison)["accuracy"], []
    for name in comparison.ranking():
        if members := [row.name for row in comparison.sweep(name)]:
            best = accuracy[members].idxmax()
            found.append(
                f"The score to report is {points(accuracy[name])}%, for {name}, which chooses its "
                f"setting without seeing the test images. The best of its {len(members)} fixed "
                f"settings is {best}, but to report that one's score is optimistic, because the "
                "test images picked it."
            )
    return found[:_MOST_SWEEPS]


def important_features(comparison: Comparison) -> str:
    if comparison.importance.empty:
        return ""
    model = next(
        name for name in comparison.ranking() if name in set(comparison.importance["model"])
    )
    own = comparison.importance[comparison.importance["model"] == model]
    parts = []
    for level, noun in ("family", "family"), ("feature", "cluster of features"):
        drops = own[own["level"] == level]
        if len(drops) < 2:
            continue
        top = drops.iloc[0]
        if top["drop_low"] > 0:
            which = (
                f"the family {top['name']}"
                if level == "family"
                else f"{top['name']} and the features correlated with it"
            )
            parts.append(
                f"Shuffling {which} costs {points(top['drop'])} points of accuracy, the most of "
                f"any {noun}."
            )
        else:
            parts.append(f"Shuffling any one {noun} causes no clear fall in accuracy.")
    return (
        " ".join([f"Importance was measured by shuffling the features of {model}.", *parts])
        if parts
        else ""
    )


def weak_points(comparison: Comparison) -> str:
    if comparison.robustness.empty:
        return ""
    model, table = comparison.ranking()[0], comparison.robustness
    own = table[(table["model"] == model) & (table["change"] != NO_CHANGE)]
    clear = own[own["drop_low"] > 0].sort_values("drop", ascending=False, kind="stable")
    if clear.empty:
        return f"No change to the photos clearly lowers the accuracy of {model}."
    worst = clear.iloc[0]
    text = (
        f"{model} is weakest on {CHANGES[worst['change']]} photos: at strength "
        f"{worst['strength']} of 3 its accuracy falls to {points(worst['accuracy'])}%."
    )
    if harmless := [word for change, word in CHANGES.items() if change not in set(clear["change"])]:
        text += f" It shows no clear fall on {listed(harmless, _MOST_NAMED)} photos."
    return text


def _rows(comparison: Comparison) -> pd.DataFrame:
    return comparison.results.set_index("model")
