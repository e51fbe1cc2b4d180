"""The figures of which features matter."""

import numpy as np
import pandas as pd

from fadm.catalogue.named import Role
from fadm.datasets.target import Task
from fadm.evaluation.comparison import Comparison
from fadm.evaluation.feature_view import MAP_AXES
from fadm.report import charts
from fadm.report.charts import CLEAR, Chart, Interval
from fadm.report.plotting import COLOURS, palette
from fadm.report.roles import featured
from fadm.report.scales import WORDS, Scale, label_titles
from fadm.report.text import STABILITY, count, listed

TOP_CLUSTERS = 8
MOST_SELECTED = 50
"""The features that fit on a page, for all selectors together."""
N_RANGES = 4
"""Numbers are drawn in this many ranges of equally many images."""
MOST_CLASSES = 16
"""In a figure by class. The names of more would not be legible."""


def feature_charts(comparison: Comparison) -> dict[str, Chart | None]:
    return {
        "selected": _selected(comparison),
        "importance-families": _importance(comparison, "family"),
        "importance-features": _importance(comparison, "feature"),
        "distributions": _distributions(comparison),
        "feature-map": _map(comparison),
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
    scale, sections = Scale.of(comparison), {}
    for model in featured(comparison, by_model):
        own = by_model[model].head(TOP_CLUSTERS if level == "feature" else 2 * TOP_CLUSTERS)
        others = [sizes[model, name] - 1 if level == "feature" else 0 for name in own["name"]]
        sections[model] = [
            Interval(f"{name} +{more}" if more else name, drop, low, high, not low <= 0 <= high)
            for more, name, (drop, low, high) in zip(
                others,
                own["name"],
                scale.drawn(own[["drop", "drop_low", "drop_high"]]),
                strict=True,
            )
        ]
    what = "a family of features is shuffled among the test images"
    if level == "feature":
        what = (
            "a cluster of correlated features is shuffled among the test images. The clusters with "
            f"the largest {scale.fall}s are shown. “+3” means three more features, which "
            "feature_clusters.csv lists"
        )
    owner = f" of {next(iter(sections))}" if len(sections) == 1 else ""
    caption = f"The {scale.fall} in {scale.title}{owner} when {what}."
    caption += f" The lines are 95% intervals. {CLEAR}"
    return charts.intervals(caption, sections, scale.gap_axis(scale.fall), 0)


def _by_label(comparison: Comparison, most: int) -> tuple[dict[str, pd.Index], str]:
    """The map's rows of each class, grade or range, in order, and a sentence if some are cut."""
    labels, target = comparison.feature_map["label"], comparison.target
    if target.is_numeric:
        values = labels.astype(float)
        ranges = values.groupby(values.rank(method="min").sub(1) * N_RANGES // len(values))
        return {f"{own.min():.4g} to {own.max():.4g}": own.index for _, own in ranges}, ""
    codes = pd.Series(target.codes(labels), labels.index)
    sizes, titles = codes.value_counts().sort_index(), label_titles(target)
    rows = {titles[at]: codes.index[codes == at] for at in sorted(sizes.nlargest(most).index)}
    cut = f" Only the {most} largest {WORDS[target.task].many} are shown."
    return rows, cut * (len(sizes) > most)


def _distributions(comparison: Comparison) -> Chart | None:
    view, task = comparison.feature_map, comparison.target.task
    if view.empty or view.columns[-1] == MAP_AXES[-1]:
        return None
    by_label, cut = _by_label(comparison, MOST_CLASSES)
    ranks = 100 * view.iloc[:, view.columns.get_loc(MAP_AXES[-1]) + 1 :].rank(pct=True)
    sections = {
        name: {
            label: ranks.loc[rows, name].quantile([0.05, 0.25, 0.5, 0.75, 0.95]).to_numpy()
            for label, rows in by_label.items()
        }
        for name in ranks
    }
    noun = "range of the target" if task == Task.NUMBERS else WORDS[task].one
    caption = (
        f"The most important features of {view['model'].iloc[0]}, by {noun}. Each value is shown "
        f"as its percentile among all images. A box holds the middle half of a {noun}, the white "
        f"line is its median, and the thin line holds 90% of it.{cut}"
    )
    colours = palette(len(by_label), task != Task.CLASSES)
    return charts.boxes(caption, sections, "Percentile among all images", colours)


def _map(comparison: Comparison) -> Chart | None:
    if (view := comparison.feature_map).empty:
        return None
    by_label, cut = _by_label(comparison, len(COLOURS))
    caption = (
        f"The images in the feature space of {view['model'].iloc[0]}. The axes are the first two "
        "principal components of the standardised features, found without the labels. Images "
        f"that overlap here may still be apart in other directions.{cut}"
    )
    points = {label: view.loc[rows, MAP_AXES].to_numpy() for label, rows in by_label.items()}
    colours = palette(len(points), comparison.target.task != Task.CLASSES)
    return charts.scatter(caption, points, ("First component", "Second component"), colours)


def _selected(comparison: Comparison) -> Chart | None:
    """Each selector's surest features by name. Rows that share a selector are drawn once."""
    if comparison.selected.empty:
        return None
    tables = dict(list(comparison.selected.groupby("model", sort=False)))
    distinct: dict[frozenset, str] = {}
    for model in filter(tables.__contains__, comparison.ranking()):
        choice = zip(tables[model]["feature"], tables[model]["share"], strict=True)
        distinct.setdefault(frozenset(choice), model)
    models, sections, said = featured(comparison, distinct.values()), {}, []
    for model in models:
        own = tables[model]
        top, stability = own.head(MOST_SELECTED // len(models)), own["stability"].iloc[0]
        percents = zip(top["feature"], 100 * top["share"], strict=True)
        title = model if np.isnan(stability) else f"{model} (stability\u00a0{stability:.2f})"
        sections[title] = [Interval(name, share, 0, share) for name, share in percents]
        shown = f"{len(top)} of " * (len(top) < len(own)) + f"the {count(len(own), 'feature')}"
        said.append(f"{shown} that {model} chose")
    caption = (
        f"How often features were selected: {listed(said, len(said))}. Features that were chosen "
        "equally often are in the order of the selector's own scores, where it has any. "
        "selected.csv lists them all."
    )
    if comparison.selected["stability"].notna().any():
        caption += f" {STABILITY}"
    return charts.intervals(caption, sections, "Folds that chose it (%)", None, titled=True)
