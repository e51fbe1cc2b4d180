"""The figures of which features matter."""

import numpy as np
import pandas as pd

from fadm.catalogue.named import Role
from fadm.evaluation.comparison import Comparison
from fadm.evaluation.feature_view import MAP_AXES
from fadm.report import charts
from fadm.report.charts import CLEAR, Chart, Interval
from fadm.report.plotting import COLOURS
from fadm.report.roles import featured
from fadm.report.text import count

TOP_CLUSTERS = 8
TOP_SELECTED = 20
MOST_SELECTORS = 12
MOST_CLASSES = 16
"""In a figure by class. The names of more would not be legible."""


def feature_charts(comparison: Comparison) -> dict[str, Chart | None]:
    return {
        "selected": _selected(comparison.selected),
        "importance-families": _importance(comparison, "family"),
        "importance-features": _importance(comparison, "feature"),
        "distributions": _distributions(comparison.feature_map),
        "feature-map": _map(comparison.feature_map),
    }


def _importance(comparison: Comparison, level: str) -> Chart | None:
    """A model with one family has nothing to rank there, and random pixels have no meaning."""
    if comparison.importance.empty:
        return None
    table = comparison.importance[comparison.importance["level"] == level]
    by_model = {model: own for model, own in table.groupby("model", sort=False) if len(own) > 1}
    by_model = {m: own for m, own in by_model.items() if comparison.role(m) != Role.PIXELS}
    if not by_model:
        return None
    sizes = comparison.feature_clusters.groupby(["model", "name"]).size()
    sections = {}
    for model in featured(comparison, by_model):
        own = by_model[model].head(TOP_CLUSTERS if level == "feature" else 2 * TOP_CLUSTERS)
        others = [sizes[model, name] - 1 if level == "feature" else 0 for name in own["name"]]
        sections[model] = [
            Interval(f"{name} +{more}" if more else name, drop, low, high, not low <= 0 <= high)
            for more, (name, drop, low, high) in zip(
                others, own[["name", "drop", "drop_low", "drop_high"]].to_numpy(), strict=True
            )
        ]
    what = "a family of features is shuffled among the test images"
    if level == "feature":
        what = (
            "a cluster of correlated features is shuffled among the test images. The clusters with "
            "the largest falls are shown. “+3” means three more features, which "
            "feature_clusters.csv lists"
        )
    owner = f" of {next(iter(sections))}" if len(sections) == 1 else ""
    caption = f"The fall in accuracy{owner} when {what}. The lines are 95% intervals. {CLEAR}"
    return charts.intervals(caption, sections, "Fall in accuracy (points)", 0, None)


def _largest_classes(view: pd.DataFrame, most: int) -> tuple[pd.DataFrame, str]:
    """The photos of those classes, and what a caption must say if any class is left out."""
    sizes = view["label"].value_counts().sort_index().sort_values(ascending=False, kind="stable")
    if len(sizes) <= most:
        return view, ""
    return view[
        view["label"].isin(sizes.index[:most])
    ], f" Only the {most} largest classes are shown."


def _distributions(view: pd.DataFrame) -> Chart | None:
    if view.empty or view.columns[-1] == MAP_AXES[-1]:
        return None
    view, left_out = _largest_classes(view, MOST_CLASSES)
    features = view.iloc[:, view.columns.get_loc(MAP_AXES[-1]) + 1 :]
    by_class = features.rank(pct=True).groupby(view["label"])
    quantiles = by_class.quantile([0.05, 0.25, 0.5, 0.75, 0.95])
    sections = {
        name: {label: 100 * own.to_numpy() for label, own in quantiles[name].groupby(level=0)}
        for name in features
    }
    caption = (
        f"The most important features of {view['model'].iloc[0]}, by class. Each value is shown as "
        "its percentile among all images. A box holds the middle half of a class, the white line "
        f"is its median, and the thin line holds 90% of it.{left_out}"
    )
    return charts.boxes(caption, sections, "Percentile among all images")


def _map(view: pd.DataFrame) -> Chart | None:
    if view.empty:
        return None
    view, left_out = _largest_classes(view, len(COLOURS))
    caption = (
        f"The images in the feature space of {view['model'].iloc[0]}. The axes are the first two "
        "principal components of the standardised features, found without the labels. Classes "
        f"that overlap here may still be apart in other directions.{left_out}"
    )
    points = {label: own[MAP_AXES].to_numpy() for label, own in view.groupby("label")}
    return charts.scatter(caption, points, ("First component", "Second component"))


def _selected(selected: pd.DataFrame) -> Chart | None:
    """Features that every selector chose equally often share a row, so none ranks above another."""
    if selected.empty:
        return None
    shares = selected.pivot(index="feature", columns="model", values="share").fillna(0)
    shares = shares[selected["model"].unique()].T.drop_duplicates().T.iloc[:, :MOST_SELECTORS]
    percent = np.rint(100 * shares).astype(int)
    tied = pd.Series(percent.index, percent.index).groupby([percent[model] for model in percent])
    rows = [(percent.loc[names.iloc[0]].to_numpy(), list(names)) for _, names in tied]
    rows.sort(key=lambda row: -row[0].sum())
    totals = [values.sum() for values, _ in rows]
    if len(rows) > TOP_SELECTED:  # The cut must not fall among rows with equal totals.
        above = sum(total > totals[TOP_SELECTED] for total in totals)
        rows = rows[: above or totals.count(totals[0])]
    table = np.array([values for values, _ in rows])
    names = [str(own[0]) if len(own) == 1 else f"{len(own)} tied features" for _, own in rows]
    caption = (
        f"The {count(sum(len(own) for _, own in rows), 'feature')} that were chosen most often, "
        "with the percentage of the folds that chose each. Features with the same percentages "
        "are tied, and share a row. selected.csv lists them all."
    )
    return charts.grid(
        caption, names, list(percent), np.where(table, table.astype(str), ""), table / 100
    )
