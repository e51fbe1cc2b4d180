"""The tables of a collection's leaves and lesions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from fadm.datasets.dataset import MASK_COLUMNS, Dataset
from fadm.datasets.images import WORKING_SIZE
from fadm.imaging.preprocess import preprocess
from fadm.imaging.segment import a_star, above_threshold
from fadm.segmentation.pieces import coverage
from fadm.severity.grades import Grades
from fadm.severity.measure import LEAF_COLUMNS, LESION_COLUMNS, TISSUE_SHARES, Measured, Row
from fadm.severity.nesting import columns_around_plots
from fadm.severity.specks import MinLesion
from fadm.severity.trials import TRIAL_COLUMNS, Trial, summarise
from fadm.severity.visits import read_visits
from fadm.support.display import notebook_html
from fadm.support.errors import InputError

PHOTO_COLUMNS = (
    *("diseased_share", *TISSUE_SHARES, "leaf_share", "paper_mask_share", "n_leaves", "doubt"),
)
PLOT_COLUMNS = ("plot", "group")
"""By default, the first of these that a manifest has names its plots."""
_INPUT = "input_"


class PhotoRows(NamedTuple):
    photo: Row
    leaves: list[Row]
    lesions: list[Row]


@dataclass(frozen=True, eq=False)
class Severity:
    """What `segment` returns. Shares are fractions, and a size without a scale is NaN.

    A notebook shows its summary.

    Attributes
    ----------
    photos : DataFrame
        One row a photo, as in ``severity.csv``, with its ``diseased_share`` and any ``doubt``.
    leaves : DataFrame
        One row a leaf, as in ``leaves.csv``, with its shares, sizes, lesion count and ``grade``.
    lesions : DataFrame
        One row a lesion, as in ``lesions.csv``.
    plots : DataFrame
        One row a plot and visit, as in ``plots.csv``. It has no rows if no column names plots.
    summary : DataFrame
        One row for each group and visit, as in ``summary.csv``. Doubtful leaves are not used.
    dataset : Dataset
        The photos measured, and in ``left_out`` the rest.
    trial : Trial
        The ``grades``, and the columns ``by``, ``plot`` and ``time`` that made the summary. Its
        ``count`` is the tissue that counted as disease.
    min_lesion : MinLesion
        The ``area`` below which a spot was taken for a speck, and its ``unit``.

    Examples
    --------
    A brown patch of 20 by 50 pixels lies on a leaf of 50 by 200:

    >>> from PIL import Image
    >>> import fadm
    >>> photo = Image.new("RGB", (300, 200), "white")
    >>> photo.paste((60, 140, 50), (50, 75, 250, 125))
    >>> photo.paste((150, 82, 30), (100, 90, 150, 110))
    >>> photo.save("leaf.png")
    >>> fadm.segment("leaf.png").leaves[["diseased_share", "n_lesions"]].round(1)
       diseased_share  n_lesions
    0             0.1          1
    """

    photos: pd.DataFrame
    leaves: pd.DataFrame
    lesions: pd.DataFrame
    plots: pd.DataFrame
    summary: pd.DataFrame
    dataset: Dataset
    trial: Trial
    min_lesion: MinLesion

    def __repr__(self) -> str:
        counts = len(self.photos), len(self.leaves), len(self.lesions)
        return "Severity(photos: {:,}, leaves: {:,}, lesions: {:,})".format(*counts)

    def _repr_html_(self) -> str:
        note = f"Shares are fractions of the leaf. Grades: {self.trial.grades.name}."
        return notebook_html(repr(self), self.summary, [note])


def photo_rows(measured: Measured, threshold: str | float, keep_aspect: bool) -> PhotoRows:
    """The last two are the settings of the paper's mask."""
    found = measured.found
    leaf_area = sum(leaf.area for leaf in found.each)
    lesion_area = sum(np.count_nonzero(leaf.lesion) for leaf in found.each)
    enhanced = preprocess(measured.rgb, WORKING_SIZE, keep_aspect)
    selected = above_threshold(a_star(enhanced), enhanced, threshold)
    row: Row = {
        "diseased_share": lesion_area / leaf_area if leaf_area else np.nan,
        **{name: _pooled(measured, name) for name in TISSUE_SHARES},
        "leaf_share": leaf_area / np.prod(found.shape),
        "paper_mask_share": coverage(selected[photo_window(found.shape, keep_aspect)]),
        "n_leaves": len(found.each),
        "doubt": "; ".join(doubt.reason for doubt in found.doubts),
    }
    return PhotoRows(row, measured.leaves, measured.lesions)


def _pooled(measured: Measured, share: str) -> float:
    areas = [leaf.area for leaf in measured.found.each]
    shares = np.array([row[share] for row in measured.leaves], float)
    return float(np.average(shares, weights=areas)) if areas else np.nan


def photo_window(shape: tuple[int, ...], keep_aspect: bool) -> tuple[slice, ...]:
    """The rows and columns of a preprocessed picture that are not padding."""
    sides = [max(1, round(side * WORKING_SIZE / max(shape[:2]))) for side in shape[:2]]
    sides = sides if keep_aspect else [WORKING_SIZE] * 2
    return tuple(slice((WORKING_SIZE - side) // 2, (WORKING_SIZE + side) // 2) for side in sides)


def plan_trial(
    dataset: Dataset,
    grades: Grades,
    by: Sequence[str] | None,
    time: str | None,
    plot: Sequence[str] | None,
    count: str,
) -> Trial:
    """With the columns' names in our tables, checked before any photo is read."""
    known = carried(dataset, time)
    table = known.table()
    names = {name.casefold(): name for name in table}

    def find(wanted: str) -> str:
        key = wanted.strip().casefold()
        if found := names.get(key) or names.get(_INPUT + key):
            return found
        raise InputError(f"There is no column {wanted!r}. The columns are: {', '.join(table)}.")

    if by is None:
        by = ["label"] if any(dataset.labels) else []
    is_plot_named = plot is not None
    if plot is None:
        plot = [name for name in PLOT_COLUMNS if name in names][:1]
    by, plot = (tuple(dict.fromkeys(map(find, wanted))) for wanted in (by, plot))
    time = find(time) if time else None
    if time in plot:
        raise InputError(f"Column {time!r} cannot name both the plots and the visits.")
    nested_in = columns_around_plots(known, by, plot, time, is_plot_named)
    plot = (*nested_in, *plot)
    respelt: dict[str, str] = {}
    for name in dict.fromkeys([*by, *plot]):
        if name not in ("path", time):
            pairs = zip(table[name], known.column(name), strict=True)
            respelt |= {cell: spelt for cell, spelt in pairs if cell != spelt}
    if time:
        known.column(time)  # Refuses an empty cell, by its photo.
    visits = read_visits(table[time], time) if time else {}
    return Trial(grades, by, time, plot, visits, dict(sorted(respelt.items())), count, nested_in)


def carried(dataset: Dataset, time: str | None) -> Dataset:
    """With a label for every photo, and without the columns that a run writes anew."""
    ours = {*PHOTO_COLUMNS, *MASK_COLUMNS}
    columns = dataset.columns[[name for name in dataset.columns if name.casefold() not in ours]]
    # The scale keeps its name, so that severity.csv is a manifest with it.
    taken = {*LEAF_COLUMNS, *TRIAL_COLUMNS} - {"mm_per_pixel"}
    if time and time.strip().casefold() == "days":
        taken.remove("days")
    columns = columns.rename(columns={name: _INPUT + name for name in columns if name in taken})
    labels = np.where(dataset.labels == "", "unlabelled", dataset.labels)
    return replace(dataset, labels=labels, columns=columns)


def tabulate(
    dataset: Dataset, rows: Sequence[PhotoRows], trial: Trial, min_lesion: MinLesion
) -> Severity:
    """`rows` has an entry for each photo of the dataset."""
    inputs = carried(dataset, trial.time)
    known = inputs.table()
    for name in set(trial.plot_keys) - {"path"}:
        known[name] = inputs.column(name)
    photos = known.join(pd.DataFrame([row.photo for row in rows], columns=PHOTO_COLUMNS))
    leaves = _stacked([row.leaves for row in rows], LEAF_COLUMNS, known)
    shares = leaves["diseased_share"].to_numpy(float)
    leaves["grade"] = trial.grades.of(shares)
    leaves["grade_midpoint_percent"] = trial.grades.midpoints(shares)
    lesions = _stacked([row.lesions for row in rows], LESION_COLUMNS, known)
    design = [name for name in known if name not in ("path", "strokes", *LEAF_COLUMNS)]
    if not any(dataset.labels):
        design.remove("label")
    plots, summary = summarise(leaves, trial, design)
    return Severity(photos, leaves, lesions, plots, summary, dataset, trial, min_lesion)


def _stacked(tables: list[list[Row]], columns: Sequence[str], known: pd.DataFrame) -> pd.DataFrame:
    """The rows of all the photos, each between its photo's path and other columns."""
    owners = known.loc[known.index.repeat(list(map(len, tables)))].reset_index(drop=True)
    own = pd.DataFrame([row for table in tables for row in table], columns=columns)
    others = owners.drop(columns=["path", *columns], errors="ignore")
    return pd.concat([owners[["path"]], own, others], axis=1)
