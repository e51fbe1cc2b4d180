"""What a comparison shows, in sentences."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from fadm.catalogue.named import Role
from fadm.datasets.target import Task
from fadm.evaluation.comparison import Comparison
from fadm.evaluation.robustness import NO_CHANGE
from fadm.report.roles import best_built_on, fadm_rows
from fadm.report.scales import WORDS, Scale, guess_score
from fadm.report.text import STABILITY, count, joined, leak_warning, listed, p_value
from fadm.report.trust import trust

_FIRST_SELECTED = 3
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
        chosen_features(comparison),
        important_features(comparison),
        weak_points(comparison),
        *trust(comparison),
    ]
    return [part for part in parts if part]


def best_model(comparison: Comparison) -> str:
    model = comparison.ranking()[0]
    row, scale = _rows(comparison).loc[model], Scale.of(comparison)
    name = f"The best model is {model}, with" if len(comparison.results) > 1 else f"{model} has"
    interval = f"95% interval {scale.between(row['score_low'], row['score_high'])}"
    if not np.isfinite(row["score_high"] - row["score_low"]):
        interval = "these groups give no interval"
    words, guess = WORDS[comparison.target.task], scale.text(guess_score(comparison))
    return joined(
        f"{name} {scale.named(row['score'])} ({interval}).",
        scale.direction,
        f"The {words.baseline} baseline, which always answers with {words.guess}, scores {guess}.",
        _size_of_errors(comparison, row),
    )


def _size_of_errors(comparison: Comparison, row: pd.Series) -> str:
    """In the target's own terms, which an index of agreement does not give."""

    def text(column: str) -> str:
        return Scale.of(comparison, column).text(row[column])

    if comparison.target.task == Task.GRADES:
        return (
            f"Of the model's answers, {text('accuracy')} are the right grade, and "
            f"{text('within_one')} are within one grade."
        )
    if comparison.target.task == Task.NUMBERS:
        return f"The model's answers are off by {text('mae')} on average."
    return ""


def ties(comparison: Comparison) -> str:
    best, *others = comparison.ranking()
    others = [
        name for name in others if name not in comparison.rows or comparison.rows[name].can_be_best
    ]
    if not others:
        return ""
    tied = [name for name in others if _rows(comparison)["tied_with_best"][name]]
    if not tied:
        starred = _rows(comparison)["tied_with_best"].drop(best)
        checks = [name for name in starred.index[starred] if comparison.role(name) == Role.CHECK]
        but = f" but the check {listed(checks, _MOST_NAMED)}" * bool(checks)
        return f"{best} is clearly better than every other model{but}."
    names = "any other model" if tied == others and len(tied) > 2 else listed(tied, _MOST_NAMED)
    return f"On this data {best} is not clearly better than {names}."


def fadm_verdict(comparison: Comparison) -> str:
    """Empty unless both kinds of model ran."""
    rivals, pixels = fadm_rows(comparison), best_built_on(comparison, "dicdm")
    paired, scores, scale = comparison.paired, _rows(comparison)["score"], Scale.of(comparison)
    if not rivals or not pixels:
        return ""
    features, both = rivals[0], [rivals[0], pixels]
    pairs = paired[paired["model"].isin(both) & paired["other"].isin(both)]
    if pairs.empty:
        return ""
    lead = comparison.scorer.sign * (scores[features] - scores[pixels])
    verdict = "DICDM beats FADM" if lead < 0 else "FADM beats DICDM"
    if not pairs["distinct"].iloc[0]:
        verdict = "There is no clear difference between FADM and DICDM"
    text = (
        f"{verdict}: features ({features}) score {scale.text(scores[features])} and raw pixels "
        f"{scale.text(scores[pixels])} (corrected p {p_value(pairs['p_holm'].iloc[0])})."
    )
    if (kpca := best_built_on(comparison, "kpca")) in rivals[1:]:
        text += f" The paper's choice, {kpca}, scores {scale.text(scores[kpca])}."
    return text


def against_baseline(comparison: Comparison) -> str:
    if comparison.baseline is None or comparison.paired.empty:
        return ""
    paired = comparison.paired.assign(gain=comparison.scorer.sign * comparison.paired["difference"])
    paired = paired.sort_values("gain", ascending=False, kind="stable")
    clear = paired[paired["distinct"]]
    better, worse = clear["model"][clear["gain"] > 0], clear["model"][clear["gain"] < 0]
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
    scale = Scale.of(comparison)
    for step, tests in comparison.ablations.groupby("step", sort=False):
        clear = tests[tests["distinct"]].sort_values("p_holm", kind="stable")
        if clear.empty:
            yield f"The {step} makes no clear difference, in {count(len(tests), 'paired test')}."
        for test in clear.head(_MOST_ABLATIONS).itertuples():
            effect = "raises" if test.difference > 0 else "lowers"
            yield (
                f"The {step} {effect} the {scale.title} by {scale.gap(abs(test.difference))} in "
                f"{test.model} (corrected p {p_value(test.p_holm)})."
            )


def sweeps(comparison: Comparison) -> list[str]:
    """For the sweeps that score best, why their best score is not the one to report."""
    scores, scale, found = _rows(comparison)["score"], Scale.of(comparison), []
    for name in comparison.ranking():
        if members := [row.name for row in comparison.sweep(name)]:
            best = next(filter(members.__contains__, comparison.ranking()))
            found.append(
                f"The score to report is {scale.text(scores[name])}, for {name}, which chooses "
                f"its setting without seeing the test images. The best of its {len(members)} fixed "
                f"settings is {best}, but to report that one's score is optimistic, because the "
                "test images picked it."
            )
    return found[:_MOST_SWEEPS]


def chosen_features(comparison: Comparison) -> str:
    """Of the best model that selects any."""
    selected = comparison.selected
    if (
        model := next(filter(set(selected["model"]).__contains__, comparison.ranking()), None)
    ) is None:
        return ""
    own = selected[selected["model"] == model]
    first = listed(own["feature"].head(_FIRST_SELECTED), _FIRST_SELECTED)
    order = "first among" if own["rank"].head(_FIRST_SELECTED + 1).is_unique else "among"
    text = (
        f"{model} keeps {count(round(own['share'].sum()), 'feature')} a fold, {order} them {first}."
    )
    if pd.isna(stability := own["stability"].iloc[0]):
        return text
    always = count(n, "is", "are") if (n := (own["share"] == 1).sum()) else "None is"
    return f"{text} {always} chosen in every fold, for a stability of {stability:.2f}. {STABILITY}"


def important_features(comparison: Comparison) -> str:
    if comparison.importance.empty:
        return ""
    model = next(
        name for name in comparison.ranking() if name in set(comparison.importance["model"])
    )
    own = comparison.importance[comparison.importance["model"] == model]
    scale, parts = Scale.of(comparison), []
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
                f"Shuffling {which} makes the {scale.title} {scale.fall} by "
                f"{scale.gap(top['drop'])}, the most of any {noun}."
            )
        else:
            parts.append(f"Shuffling any one {noun} causes no clear {scale.fall} in {scale.title}.")
    return (
        " ".join([f"Importance was measured by shuffling the features of {model}.", *parts])
        if parts
        else ""
    )


def weak_points(comparison: Comparison) -> str:
    if comparison.robustness.empty:
        return ""
    model, table, scale = comparison.ranking()[0], comparison.robustness, Scale.of(comparison)
    own = table[(table["model"] == model) & (table["change"] != NO_CHANGE)]
    clear = own[own["drop_low"] > 0].sort_values("drop", ascending=False, kind="stable")
    if clear.empty:
        return f"No change to the photos clearly worsens the {scale.title} of {model}."
    worst = clear.iloc[0]
    text = (
        f"{model} is weakest on {CHANGES[worst['change']]} photos: at strength "
        f"{worst['strength']} of 3 its {scale.title} {scale.fall}s to "
        f"{scale.text(worst['score'])}."
    )
    if harmless := [word for change, word in CHANGES.items() if change not in set(clear["change"])]:
        text += f" It is not clearly worse on {listed(harmless, _MOST_NAMED)} photos."
    return text


def _rows(comparison: Comparison) -> pd.DataFrame:
    return comparison.results.set_index("model")
