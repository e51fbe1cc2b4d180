"""The plots of a trial's summary."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from fadm.report.plotting import COLOURS, MARKERS, as_address, as_file, label, new_axes, styled
from fadm.severity.results import Severity

_MOST_ROWS = 40
_SEVERITY = "Diseased leaf area (%)"


def severity_figures(severity: Severity) -> dict[str, str]:
    """A picture's address for each caption."""
    trial, summary = severity.trial, severity.summary.dropna(subset="diseased_share")
    names = pd.Series("All", summary.index)
    if trial.treatment:
        names = summary[trial.treatment].astype(str).agg(" · ".join, axis=1)
    intervals = f"95% intervals over {'plots' if trial.plot else 'leaves'}"
    with styled():
        if trial.time:
            figures = _over_time(summary, names, trial.time, intervals)
        else:
            first = _first_groups(names, _MOST_ROWS)
            shares = 100 * summary[["diseased_share", "diseased_share_low", "diseased_share_high"]]
            figures = {
                f"Mean severity, with {intervals}.{first}": _dots(names, shares, _SEVERITY),
                f"Incidence.{first}": _dots(
                    names, 100 * summary[["incidence"]], "Leaves with any lesion (%)"
                ),
            }
    return {caption: as_address(as_file(axes, "svg")) for caption, axes in figures.items()}


def _over_time(
    summary: pd.DataFrame, names: pd.Series, time: str, intervals: str
) -> dict[str, Axes]:
    curves = summary[names.isin(names.unique()[: len(COLOURS)])]
    caption = f"Disease progress: mean severity, with {intervals}."
    figures = {caption + _first_groups(names, len(COLOURS)): _progress(curves, names, time)}
    areas = summary[~names.duplicated()].dropna(subset="audpc")
    if areas.empty:
        return figures
    days = areas["audpc_days"].mode().max()
    alike = areas.loc[areas["audpc_days"] == days, ["audpc", "audpc_low", "audpc_high"]]
    caption = f"The area under each progress curve, over {days:g} days"
    caption += f", with {intervals}." if alike["audpc_low"].notna().any() else "."
    if len(alike) < len(areas):
        caption += " Groups that span other days are not shown."
    caption += _first_groups(names[alike.index], _MOST_ROWS)
    return figures | {caption: _dots(names[alike.index], alike, "AUDPC (% × days)")}


def _first_groups(names: pd.Series, most: int) -> str:
    return f" The first {most} groups are shown." if names.nunique() > most else ""


def _dots(names: pd.Series, table: pd.DataFrame, title: str) -> Axes:
    """The table's columns are the values and, if it has three, the ends of their intervals."""
    rows = np.arange(min(len(names), _MOST_ROWS))
    values, *ends = table.to_numpy(float)[rows].T
    axes = new_axes(0.7 + 0.2 * len(rows))
    if ends:
        axes.hlines(rows, *ends, COLOURS[0])
    axes.plot(values, rows, "o", color=COLOURS[0], clip_on=False)
    axes.set_yticks(rows, [label(name, 22) for name in names.iloc[rows]])
    axes.set(xlabel=title, ylim=(len(rows) - 0.5, -0.5), xlim=(0, None))
    axes.grid(axis="x")
    return axes


def _progress(summary: pd.DataFrame, names: pd.Series, time: str) -> Axes:
    axes = new_axes(2.6)
    series = summary.groupby(names, sort=False)
    # Side by side, so that no interval hides another.
    shifts = (np.arange(len(series)) - (len(series) - 1) / 2) * np.ptp(summary["days"]) / 100
    for (name, visits), shift, colour, marker in zip(
        series, shifts, COLOURS, MARKERS, strict=False
    ):
        low, mean, high = (100 * visits[f"diseased_share{end}"] for end in ("_low", "", "_high"))
        axes.plot(visits["days"] + shift, mean, marker=marker, color=colour, label=label(name, 22))
        axes.vlines(visits["days"] + shift, low, high, colour, alpha=0.5)
    dated = pd.to_numeric(summary[time], errors="coerce").ne(summary["days"]).any()
    axes.set(
        xlabel="Days since the first date" if dated else label(time),
        ylabel=_SEVERITY,
        ylim=(0, None),
    )
    axes.grid(axis="y")
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return axes
