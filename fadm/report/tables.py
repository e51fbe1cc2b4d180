"""The tables of results, for the terminal, Markdown and LaTeX."""

import re

import numpy as np
import pandas as pd
from rich.cells import cell_len

from fadm.datasets.target import Task
from fadm.evaluation.comparison import Comparison
from fadm.models.scorers import COLUMNS
from fadm.report.scales import WORDS, Scale
from fadm.report.text import (
    MISSING,
    count,
    joined,
    leak_warning,
    listed,
    number,
    p_value,
    points,
    printable,
    rough,
    shorten,
)

PAPER_SCORES = {
    "accuracy": "Accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "precision": "Precision",
    "f_measure": "F-measure",
}
MAIN_SCORES = {
    Task.CLASSES: PAPER_SCORES,
    Task.GRADES: {
        "weighted_kappa": "Weighted kappa",
        "accuracy": "Accuracy",
        "within_one": "Within one",
        "mae": "MAE",
    },
    Task.NUMBERS: {
        "r2": "R²",
        "rmse": "RMSE",
        "mae": "MAE",
        "bias": "Bias",
        "concordance": "Concordance",
    },
}
"""The columns of the table of scores, and their headings."""
_SHORT = {"Sensitivity": "Sens", "Specificity": "Spec", "Precision": "Prec", "F-measure": "F"}
_SHORT |= {"Concordance": "CCC", "Within one": "Within 1", "Accuracy": "Acc"}
_DEFINED = {
    Task.CLASSES: "",
    Task.GRADES: "Kappa has quadratic weights. The mean absolute error (MAE) is in grades.",
    Task.NUMBERS: "The root mean squared error (RMSE), the mean absolute error (MAE) and the bias "
    "(predicted minus observed) are in the target's units. Concordance is Lin's.",
}
TERMINAL_WIDTH, _LEAST_NAME = 100, 12
STAR = "A star marks the best model, and the models that are not clearly worse."
_LATEX = {char: "\\" + char for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # At the start of a row, these two would be read as options of the line break before them.
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
    "–": "--",
    "²": r"$^2$",
}


def _further_scores(comparison: Comparison) -> dict[str, str]:
    """Those of `MAIN_SCORES` besides the one that ranks the rows."""
    scorers = COLUMNS[comparison.target.task]
    headings = MAIN_SCORES[comparison.target.task].items()
    return {name: text for name, text in headings if scorers[name].title != comparison.scorer.title}


def _cells(comparison: Comparison, column: str, with_spread: bool = True) -> list[str]:
    scale, results = Scale.of(comparison, column), comparison.results
    spreads = results.get(f"{column}_std" if with_spread else None, [np.nan] * len(results))
    return [
        scale.bare(mean) + ("" if np.isnan(spread) else f" ± {scale.bare(spread)}")
        for mean, spread in zip(results[column], spreads, strict=True)
    ]


def score_table(comparison: Comparison, brief: bool = False) -> pd.DataFrame:
    """The ranking score with its interval, then the task's others: the paper's Table IV."""
    results, scale = comparison.results, Scale.of(comparison)
    table = pd.DataFrame({"Model": [printable(model) for model in results["model"]]})
    table["Features"] = [number(n, ",.0f") for n in results["n_features"]]
    table[scale.heading] = _cells(comparison, "score")
    table["95% CI"] = list(map(scale.span, results["score_low"], results["score_high"]))
    for name, heading in _further_scores(comparison).items():
        short = _SHORT.get(heading, heading)
        table[short if brief else heading] = _cells(comparison, name, with_spread=not brief)
    if "valid_score" in results:
        table["Valid"] = list(map(scale.bare, results["valid_score"]))
    if len(results) > 1:
        table["Model"] += [" *" if tied else "" for tied in results["tied_with_best"]]
    return table


def classifier_table(comparison: Comparison) -> pd.DataFrame:
    """Each stage's score with each classifier, and its interval, as text."""
    scale = Scale.of(comparison)
    texts = {
        row.model: f"{scale.bare(row.score)} ({scale.span(row.score_low, row.score_high)})"
        for row in comparison.results.itertuples()
    }
    table = comparison.cells().map(lambda name: texts.get(name, MISSING))
    return table.rename(index=printable, columns=printable).rename_axis("Stage").reset_index()


def classifier_caption(comparison: Comparison) -> str:
    learner = WORDS[comparison.target.task].learner
    return f"{Scale.of(comparison).with_unit} by feature stage and {learner}, with 95% intervals"


def baseline_table(comparison: Comparison) -> pd.DataFrame:
    """Each row's difference from the baseline, as text."""
    if comparison.baseline is None:
        return pd.DataFrame()
    return difference_table(comparison.paired, Scale.of(comparison))


def baseline_caption(comparison: Comparison) -> str:
    scale = Scale.of(comparison)
    return f"Each model's {scale.title} minus that of {comparison.baseline}{scale.gap_unit}"


def ablation_table(comparison: Comparison) -> pd.DataFrame:
    """What each switched step adds to each row, as text."""
    if len(table := difference_table(comparison.ablations, Scale.of(comparison))):
        table.insert(0, "Step", comparison.ablations["step"])
    return table


def ablation_caption(comparison: Comparison) -> str:
    scale = Scale.of(comparison)
    return f"The {scale.title} with a step minus that without it{scale.gap_unit}"


def difference_table(tests: pd.DataFrame, scale: Scale) -> pd.DataFrame:
    rows = [
        {
            "Model": printable(row.model),
            "Difference": scale.bare(row.difference, "+"),
            "95% CI": scale.between(row.difference_low, row.difference_high, "+"),
            "Corrected p": p_value(row.p_holm).removeprefix("=").replace(" ", ""),
            "Verdict": verdict if row.distinct else "unclear",
        }
        for row in tests.itertuples()
        for verdict in ["better" if scale.scorer.sign * row.difference > 0 else "worse"]
    ]
    return pd.DataFrame(rows)


def robustness_table(comparison: Comparison) -> pd.DataFrame:
    """Each model's score at the three strengths of each change, as text."""
    if comparison.robustness.empty:
        return pd.DataFrame()
    scale, rows = Scale.of(comparison), []
    for model, own in comparison.robustness.groupby("model", sort=False):
        cells = {
            change: "/".join(scale.bare(value, coarse=True) for value in values)
            for change, values in own.groupby("change", sort=False)["score"]
        }
        rows.append({"model": printable(model), **cells})
    return pd.DataFrame(rows).rename(columns=str.capitalize).rename(columns={"None": "Unchanged"})


def robustness_caption(comparison: Comparison) -> str:
    return f"{Scale.of(comparison).with_unit} at a mild, a middle and a strong change"


def class_table(comparison: Comparison) -> pd.DataFrame:
    """One model's scores by class, as text."""
    scores = comparison.per_class
    table = scores[["sensitivity", "precision"]].map(points).rename(columns=str.capitalize)
    table.insert(0, WORDS[comparison.target.task].one.capitalize(), scores["label"].astype(str))
    table.insert(1, "Tested", scores["n_tested"].astype(str))
    return table


def source_table(comparison: Comparison) -> pd.DataFrame:
    """`by_source` as text."""
    if (scores := comparison.by_source).empty:
        return pd.DataFrame()
    scale = Scale.of(comparison)
    table = scores[["model", "source"]].map(printable).rename(columns=str.capitalize)
    table["Tested"] = scores["n_tested"].map("{:,}".format)
    table[scale.heading] = scores["score"].map(scale.bare)
    table["95% CI"] = list(map(scale.span, scores["score_low"], scores["score_high"]))
    further = _further_scores(comparison) | {"balanced_accuracy": "Balanced"}
    for name in filter(scores.__contains__, further):
        table[further[name]] = scores[name].map(Scale.of(comparison, name).bare)
    if "confidence" in scores:
        table["Confidence"] = scores["confidence"].map(points)
    return filled_columns(table)


def filled_columns(table: pd.DataFrame) -> pd.DataFrame:
    return table.loc[:, (table != MISSING).any()]


def selection_table(comparison: Comparison) -> pd.DataFrame:
    """How many features each selector keeps, and how stable its choice is, as text."""
    rows = [
        {
            "Model": printable(model),
            "Features per fold": f"{own['share'].sum():.0f}",
            "In every fold": str(np.isclose(own["share"], 1).sum()),
            "In any fold": str(len(own)),
            "Stability": number(own["stability"].iloc[0], ".2f"),
        }
        for model, own in comparison.selected.groupby("model", sort=False)
    ]
    return pd.DataFrame(rows)


def cost_table(comparison: Comparison) -> pd.DataFrame:
    """Parameters, CPU seconds to train a fold, and CPU milliseconds from a file to its answer."""
    results = comparison.results
    timings = comparison.timings.set_index("model").reindex(results["model"])
    per_image = timings["predict_ms"] + timings["features_ms"]
    return pd.DataFrame(
        {
            "Params": [rough(n) for n in results["n_parameters"].astype(float)],
            "Fit s": [rough(seconds) for seconds in timings["fit_seconds"]],
            "ms/img": [rough(ms) for ms in per_image],
        }
    )


def display_table(comparison: Comparison) -> pd.DataFrame:
    """The results as text, to fit 100 columns with two spaces between cells."""
    scores = score_table(comparison, brief=True)
    # Whole names matter most, as other commands take them. The report has the other columns too.
    for table in pd.concat([scores, cost_table(comparison)], axis=1), scores, scores.iloc[:, :4]:
        name_width, *widths = _widths(table)
        if (room := TERMINAL_WIDTH - sum(width + 2 for width in widths)) >= name_width:
            return table
    return table.assign(Model=[shorten(model, max(room, _LEAST_NAME)) for model in table["Model"]])


def caption(comparison: Comparison) -> str:
    """What the score table shows, and on what."""
    found, scale = comparison.held_out[comparison.ranking()[0]], Scale.of(comparison)
    n_folds, further = found.folds.max() + 1, _further_scores(comparison)
    scales = {scale.heading: scale} | {
        further[name]: Scale.of(comparison, name) for name in further
    }
    percents = [heading for heading, each in scales.items() if each.in_percent]
    pooled = [heading for heading, each in scales.items() if found.is_pooled(each.scorer)]
    over = f"mean ± standard deviation over {n_folds} folds"
    if n_folds == 1:
        over, pooled = f"one test set of {len(found.folds):,}", []
    elif len(pooled) == len(scales):
        over, pooled = f"all {n_folds} folds together", []
    all_percent = len(percents) == len(scales)
    return joined(
        leak_warning(comparison.settings),
        f"Scores{' in percent' * all_percent} on {data_size(comparison)}: {over}.",
        f"Computed on all folds together: {listed(pooled, len(pooled))}." * bool(pooled),
        f"In percent: {listed(percents, len(percents))}." * (bool(percents) and not all_percent),
        _DEFINED[comparison.target.task],
        f"The confidence interval (CI) is for {scale.title}.",
        scale.direction,
        STAR * (len(comparison.results) > 1),
    )


def data_size(comparison: Comparison) -> str:
    dataset, target = comparison.dataset, comparison.target
    rows = count(len(dataset), "image" if dataset.features is None else "row")
    if not target.is_numeric:
        words = WORDS[target.task]
        rows += f" of {count(len(set(dataset.labels)), words.one, words.many)}"
    return f"{rows} in {count(comparison.settings['n_groups'], 'group')}"


def markdown_text(text: object) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", printable(str(text)))


def as_markdown(table: pd.DataFrame, caption: str) -> str:
    """A pipe table whose first column is text, and whose others are numbers."""
    table = table.map(markdown_text).rename(columns=markdown_text)
    widths = _widths(table)
    rule = [":".ljust(widths[0], "-"), *(":".rjust(width, "-") for width in widths[1:])]
    rows = [
        [name + " " * (widths[0] - cell_len(name)), *map(str.rjust, cells, widths[1:])]
        for name, *cells in [table.columns, rule, *table.to_numpy()]
    ]
    return f"{markdown_text(caption)}\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows)


def as_latex(table: pd.DataFrame, caption: str) -> str:
    """A float, in the style of the booktabs package, that is as wide as the text."""
    escapes = str.maketrans(_LATEX)
    head, *rows = (
        " & ".join(cell.translate(escapes) for cell in row) + r" \\"
        for row in [table.columns, *table.to_numpy()]
    )
    lines = [
        r"% Needs \usepackage{booktabs,graphicx}.",
        r"\begin{table}",
        rf"\caption{{{caption.translate(escapes)}}}",
        r"\resizebox{\linewidth}{!}{%",
        rf"\begin{{tabular}}{{l{'r' * (table.shape[1] - 1)}}}",
        *(r"\toprule", head, r"\midrule", *rows, r"\bottomrule"),
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _widths(table: pd.DataFrame) -> list[int]:
    return [max(map(cell_len, [name, *table[name]])) for name in table]
