"""From a table of leaves to what a field trial reports. The plot is the unit."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from fadm.severity.grades import Grades
from fadm.severity.measure import TISSUE_SHARES
from fadm.severity.visits import Visit

SEVERITY = "diseased_share"
_COUNTS = ["n_leaves", "n_doubtful"]
_MEANS = [SEVERITY, "incidence", "percent_disease_index", *TISSUE_SHARES]
_AREAS = ["audpc", "audpc_days", "audpc_low", "audpc_high", "audpc_n_plots"]
_FIGURES = [*_COUNTS, SEVERITY, f"{SEVERITY}_low", f"{SEVERITY}_high", *_MEANS[1:]]
_UNIT = ["unit_of_analysis", "n_units"]
TRIAL_COLUMNS = (*_FIGURES, *_UNIT, *_AREAS, "days")


@dataclass(frozen=True)
class Trial:
    """How leaves are graded and summarised. `by`, `time` and `plot` name columns of the leaves."""

    grades: Grades
    by: tuple[str, ...] = ()
    time: str | None = None
    plot: tuple[str, ...] = ()
    visits: dict[str, Visit] = field(default_factory=dict)
    """For each cell of the `time` column."""
    respelt: dict[str, str] = field(default_factory=dict)
    """The names in `by` and `plot` that were read as another spelling of theirs."""
    count: str = "all"
    """The tissue that counts as disease: "all", or "necrotic"."""
    nested_in: tuple[str, ...] = ()
    """The columns, such as the block, that were added to `plot` as its numbers restart in them."""

    @property
    def treatment(self) -> list[str]:
        """The columns that tell one progress curve from another."""
        return [name for name in self.by if name != self.time]

    @property
    def plot_keys(self) -> list[str]:
        """Plot 1 of one variety is not plot 1 of another."""
        return [name for name in dict.fromkeys([*self.by, *self.plot]) if name != self.time]

    @property
    def visit_keys(self) -> list[str]:
        return list(dict.fromkeys([self.time, "days"])) if self.time else []


def summarise(
    leaves: pd.DataFrame, trial: Trial, carried: Sequence[str] = ()
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The table of plots, and the summary of it. With no plots, each leaf is a unit.

    Those of the `carried` columns that have one value in each plot, such as its block, stay.
    """
    units = _leaf_figures(leaves, trial, carried)
    if trial.plot:
        plots = units = _plot_table(units, trial, carried)
    else:
        plots = pd.DataFrame(columns=[*trial.treatment, *trial.visit_keys, *_COUNTS, *_MEANS])
    rows = []
    usual = _commonest_span(_curves(plots, trial)) if trial.time and trial.plot else None
    for names, series in _grouped(units, trial.treatment):
        visits: list[dict] = [
            names | visit | _visit_figures(same_day, trial)
            for visit, same_day in _grouped(series, trial.visit_keys)
        ]
        if trial.time:
            visits.sort(key=lambda visit: visit["days"])
            areas = _mean_area(series, pd.DataFrame(visits), trial, usual)
            visits = [visit | areas for visit in visits]
        rows += visits
    timed = ["days", *_AREAS] if trial.time else []
    columns = dict.fromkeys([*trial.treatment, *trial.visit_keys[:1], *_FIGURES, *timed, *_UNIT])
    return plots, pd.DataFrame(rows, columns=list(columns))


def _leaf_figures(leaves: pd.DataFrame, trial: Trial, carried: Sequence[str]) -> pd.DataFrame:
    """A doubtful leaf is counted, and has no figures."""
    sure = (leaves["doubt"] == "").to_numpy(bool)
    shares = leaves[SEVERITY].astype(float).where(sure)
    top = trial.grades.top
    index = 100 * leaves["grade"].astype(float).where(sure) / top if top > 0 else np.nan
    table = leaves[list(dict.fromkeys([*trial.plot_keys, *carried]))].assign(
        n_leaves=sure.astype(int),
        n_doubtful=(~sure).astype(int),
        diseased_share=shares,
        incidence=(shares > 0).astype(float).where(sure),
        percent_disease_index=index,
    )
    for name in TISSUE_SHARES:
        table[name] = leaves[name].astype(float).where(sure) if name in leaves else np.nan
    if trial.time:
        visits = [trial.visits[cell] for cell in leaves[trial.time]]
        table[trial.time] = [visit.name for visit in visits]
        table["days"] = [visit.days for visit in visits]
    return table


def _plot_table(leaves: pd.DataFrame, trial: Trial, carried: Sequence[str]) -> pd.DataFrame:
    by_plot = leaves.groupby(trial.plot_keys, sort=False)
    keys = [*trial.plot_keys, *trial.visit_keys]
    constant = [
        name for name in carried if name not in keys and (by_plot[name].nunique() == 1).all()
    ]
    in_order = (
        leaves.assign(_plot=by_plot.ngroup())
        .sort_values(["_plot", *trial.visit_keys[-1:]], kind="stable")
        .groupby([*trial.plot_keys, *constant, *trial.visit_keys], sort=False)
    )
    plots = in_order[_COUNTS].sum().join(in_order[_MEANS].mean()).reset_index()
    if trial.time:
        plots[["audpc", "audpc_days"]] = np.nan
        for _, visits in _grouped(plots, trial.plot_keys):
            if curve := _curve(visits):
                plots.loc[visits.index, ["audpc", "audpc_days"]] = curve.area, curve.span.length
    return plots


def _grouped(table: pd.DataFrame, keys: list[str]) -> Iterable[tuple[dict, pd.DataFrame]]:
    """The keys' values and the rows of each group, in the table's order."""
    if not keys:
        return [({}, table)] if len(table) else []
    groups = table.groupby(keys, sort=False)
    return ((dict(zip(keys, values, strict=True)), rows) for values, rows in groups)


def _visit_figures(units: pd.DataFrame, trial: Trial) -> dict[str, object]:
    shares = units[SEVERITY].dropna().to_numpy(float)
    low, high = mean_interval(shares, most=1)
    return {
        **{name: int(units[name].sum()) for name in _COUNTS},
        **{name: units[name].mean() for name in _MEANS},
        f"{SEVERITY}_low": low,
        f"{SEVERITY}_high": high,
        "unit_of_analysis": "plot" if trial.plot else "leaf",
        "n_units": len(shares),
    }


def mean_interval(values: np.ndarray, most: float) -> tuple[float, float]:
    """Student's 95% interval of the mean, cut to the range from 0 to `most`. One value has none."""
    if len(values) < 2:
        return np.nan, np.nan
    error = values.std(ddof=1) / np.sqrt(len(values))
    margin = special.stdtrit(len(values) - 1, 0.975) * error
    return max(values.mean() - margin, 0.0), min(values.mean() + margin, most)


class _Span(NamedTuple):
    length: float
    start: float


class _Curve(NamedTuple):
    """The area under a progress curve in percent × days, and the fewest days between visits."""

    area: float
    span: _Span
    step: float

    def covers(self, span: _Span) -> bool:
        """A large trial takes days to score, so one visit can fall on neighbouring days."""
        return self.span.length == span.length and abs(self.span.start - span.start) < self.step / 2


def _curve(visits: pd.DataFrame) -> _Curve | None:
    """From visits in order. A missed visit is bridged by a straight line."""
    shares, days = visits[SEVERITY].to_numpy(float), visits["days"].to_numpy(float)
    shares, days = shares[~np.isnan(shares)], days[~np.isnan(shares)]
    if len(days) < 2:
        return None
    span = _Span(round(days[-1] - days[0], 6), days[0])
    return _Curve(float(np.trapezoid(100 * shares, days)), span, np.diff(days).min())


def _curves(plots: pd.DataFrame, trial: Trial) -> list[_Curve]:
    return [curve for _, visits in _grouped(plots, trial.plot_keys) if (curve := _curve(visits))]


def _commonest_span(curves: list[_Curve]) -> _Span | None:
    """Of two that are as common, the longer."""
    spans = Counter(curve.span for curve in curves)
    covered = {span: sum(curve.covers(span) for curve in curves) for span in spans}
    return max(spans, key=lambda span: (covered[span], span), default=None)


def _mean_area(
    units: pd.DataFrame, visits: pd.DataFrame, trial: Trial, usual: _Span | None
) -> dict[str, float]:
    """The mean of the plots' own areas over one span: the trial's `usual` one, if any has it."""
    curves = _curves(units, trial) if trial.plot else []
    if not curves:
        # No plot was followed, so the visits are samples of their own.
        of_means = _curve(visits)
        areas = {"audpc": of_means.area, "audpc_days": of_means.span.length} if of_means else {}
        return areas | {"audpc_n_plots": 0}
    has_usual = usual and any(curve.covers(usual) for curve in curves)
    span = usual if has_usual else _commonest_span(curves)
    assert span is not None
    alike = np.array([curve.area for curve in curves if curve.covers(span)])
    low, high = mean_interval(alike, most=100 * span.length)
    return {
        "audpc": alike.mean(),
        "audpc_days": span.length,
        "audpc_low": low,
        "audpc_high": high,
        "audpc_n_plots": len(alike),
    }
