"""The table of results, for the terminal, Markdown and LaTeX."""

import re

import pandas as pd
from rich.cells import cell_len

from fadm.evaluation.comparison import Comparison
from fadm.report.text import (
    MISSING,
    count,
    leak_warning,
    number,
    p_value,
    points,
    printable,
    rough,
    shorten,
)

METRICS = {
    "accuracy": "Accuracy",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "precision": "Precision",
    "f_measure": "F-measure",
}
"""The paper's five."""
TERMINAL_WIDTH = 100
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
}


def score_table(comparison: Comparison) -> pd.DataFrame:
    """The paper's Table IV as text, with intervals."""
    results = comparison.results
    table = pd.DataFrame({"Model": [printable(model) for model in results["model"]]})
    table["Features"] = [number(n, ",.0f") for n in results["n_features"]]
    for name, title in METRICS.items():
        table[title] = [
            points(mean) + ("" if pd.isna(std) else f" ± {points(std)}")
            for mean, std in results[[name, f"{name}_std"]].to_numpy()
        ]
    bounds = results[["accuracy_low", "accuracy_high"]].to_numpy()
    table.insert(3, "95% CI", [_interval(low, high) for low, high in bounds])
    if "valid_accuracy" in results:
        table["Valid"] = [points(value) for value in results["valid_accuracy"]]
    if len(results) > 1:
        table["Model"] += [" *" if tied else "" for tied in results["tied_with_best"]]
    return table


def classifier_table(comparison: Comparison) -> pd.DataFrame:
    """Each stage's accuracy with each classifier, and its interval, as text."""
    texts = {
        row.model: f"{points(row.accuracy)} ({_interval(row.accuracy_low, row.accuracy_high)})"
        for row in comparison.results.itertuples()
    }
    table = comparison.cells().map(lambda name: texts.get(name, MISSING))
    return table.rename(index=printable, columns=printable).rename_axis("Stage").reset_index()


def baseline_table(comparison: Comparison) -> pd.DataFrame:
    """Each row's difference from the baseline, as text."""
    return pd.DataFrame() if comparison.baseline is None else _difference_table(comparison.paired)


def ablation_table(comparison: Comparison) -> pd.DataFrame:
    """What each switched step adds to each row, as text."""
    if len(table := _difference_table(comparison.ablations)):
        table.insert(0, "Step", comparison.ablations["step"])
    return table


def _difference_table(tests: pd.DataFrame) -> pd.DataFrame:
    rows = [
        {
            "Model": printable(row.model),
            "Difference": f"{100 * row.difference:+.1f}",
            "95% CI": f"{100 * row.difference_low:+.1f} to {100 * row.difference_high:+.1f}",
            "Corrected p": p_value(row.p_holm).removeprefix("=").replace(" ", ""),
            "Verdict": ("better" if row.difference > 0 else "worse") if row.distinct else "unclear",
        }
        for row in tests.itertuples()
    ]
    return pd.DataFrame(rows)


def robustness_table(comparison: Comparison) -> pd.DataFrame:
    """Each model's accuracy at the three strengths of each change, as text."""
    rows = []
    for model, own in (
        comparison.robustness.groupby("model", sort=False) if len(comparison.robustness) else ()
    ):
        by_change = own.groupby("change", sort=False)["accuracy"]
        cells = {
            change: "/".join(points(value, 0) for value in values) for change, values in by_change
        }
        rows.append({"model": printable(model), **cells})
    return pd.DataFrame(rows).rename(columns=str.capitalize).rename(columns={"None": "Unchanged"})


def class_table(comparison: Comparison) -> pd.DataFrame:
    """One model's scores by class, as text."""
    scores = comparison.per_class
    table = scores[["sensitivity", "precision"]].map(points).rename(columns=str.capitalize)
    table.insert(0, "Class", scores["label"])
    table.insert(1, "Tested", scores["n_tested"].astype(str))
    return table


def source_table(comparison: Comparison) -> pd.DataFrame:
    """`by_source` as text, in percent."""
    rows = [
        {
            "Model": printable(row.model),
            "Source": printable(row.source),
            "Tested": f"{row.n_tested:,}",
            "Accuracy": points(row.accuracy),
            "95% CI": _interval(row.accuracy_low, row.accuracy_high) if row.n_tested else MISSING,
            "Balanced": points(row.balanced_accuracy),
            "Confidence": points(row.confidence),
        }
        for row in comparison.by_source.itertuples()
    ]
    return pd.DataFrame(rows)


def cost_table(comparison: Comparison) -> pd.DataFrame:
    """Parameters, training seconds a fold, and milliseconds from a file to its label."""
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
    """The results as text, in percent, to fit 100 columns with two spaces between cells."""
    scores = score_table(comparison)
    table = scores.iloc[:, :4].copy()
    for name, title in zip(list(METRICS)[1:], ("Sens", "Spec", "Prec", "F"), strict=True):
        table[title] = [points(value) for value in comparison.results[name]]
    if "Valid" in scores:
        table["Valid"] = scores["Valid"]
    # The names of a sweep's rows matter more than their costs, which the report has too.
    if not any(row.settings for row in comparison.rows.values()):
        table = pd.concat([table, cost_table(comparison)], axis=1)
    room = TERMINAL_WIDTH - sum(width + 2 for width in _widths(table)[1:])
    table["Model"] = [shorten(model, room) for model in table["Model"]]
    return table


def caption(comparison: Comparison) -> str:
    """What the score table shows, and on what."""
    predictions = comparison.predictions
    n_folds = len(predictions[["repeat", "fold"]].drop_duplicates())
    over = f"mean ± standard deviation over {n_folds} folds"
    if n_folds == 1:
        over = f"one test set of {len(predictions) // len(comparison.results):,}"
    parts = [
        leak_warning(comparison.settings),
        f"Scores in percent on {data_size(comparison)}: {over}.",
        "The confidence interval (CI) is for accuracy.",
        STAR if len(comparison.results) > 1 else "",
    ]
    return " ".join(filter(None, parts))


def data_size(comparison: Comparison) -> str:
    dataset = comparison.dataset
    rows = count(len(dataset), "image" if dataset.features is None else "row")
    groups = count(comparison.settings["n_groups"], "group")
    return f"{rows} of {len(set(dataset.labels))} classes in {groups}"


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


def _interval(low: float, high: float) -> str:
    return f"{points(low, 0)}–{points(high, 0)}"


def _widths(table: pd.DataFrame) -> list[int]:
    return [max(map(cell_len, [name, *table[name]])) for name in table]
