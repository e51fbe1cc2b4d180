"""What an audit of a dataset found."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from fadm.datasets.dataset import Dataset
from fadm.datasets.sources import SOURCE, UNGROUPED
from fadm.evaluation.comparison import Comparison
from fadm.evaluation.samples import Samples
from fadm.evaluation.suspects import SUSPECTS
from fadm.evaluation.uncertainty import paired_test
from fadm.grouping.folds import strata
from fadm.models.scorers import Scorer, as_scorer
from fadm.support.display import notebook_html

COLOUR = "colour"
"""The audit's default model, which is quick."""
SCORE_COLUMNS = [
    "model",
    "protocol",
    "accuracy",
    "accuracy_low",
    "accuracy_high",
    "score",
    "score_low",
    "score_high",
]
_GROUPS_A_RANGE = 5
_GAIN = ["gain", "gain_low", "gain_high", "p_value"]


@dataclass(frozen=True, eq=False, repr=False)
class Audit:
    """What `audit` returns.

    Attributes
    ----------
    dataset : Dataset
        The readable images, and in `left_out` the rest. Its groups are the scenes found, joined
        with any groups that the input names.
    balance : DataFrame
        `label, images, share, groups, largest_group`. For numbers, a label is a range.
    conflicts : DataFrame
        `scene, path, label`: the images of each scene that has more than one label.
    leaks : DataFrame
        `path, split, label, seen_as, seen_in`: each test or valid image with a copy, or a shot of
        its scene or group, in an earlier part of the data's own split, and one such image.
    shared_scenes : DataFrame
        `scene, path, source`: the images of each scene that is in more than one source.
    split_scenes : DataFrame
        `scene, path, group`: the images of each scene that the input's own groups cut apart.
    scores : DataFrame
        `model, protocol, score, score_low, score_high`: the chosen model on grouped and on random
        folds, and `border` on grouped folds. Empty if a class is too small for folds. Classes and
        grades also have `accuracy, accuracy_low, accuracy_high`.
        The row of the random folds has their `gain`, its interval and its `p_value`.
    suspects : DataFrame
        `rank, path, label, suggested, suspicion, group`: likely wrong labels, the likeliest first.
    settings : dict
        `data, model, seed, n_images, n_groups, versions`.
    notes : list of str
        What could not be checked, and why.
    scorer : Scorer
        What `score` is: the task's default.

    Examples
    --------
    >>> import fadm
    >>> _ = fadm.write_leaves("leaves", per_class=3)
    >>> fadm.audit("leaves").balance["images"].tolist()
    [3, 3, 3, 3, 3, 3]
    """

    dataset: Dataset
    balance: pd.DataFrame
    conflicts: pd.DataFrame
    leaks: pd.DataFrame
    split_scenes: pd.DataFrame
    scores: pd.DataFrame
    settings: dict[str, Any]
    notes: list[str] = field(default_factory=list)
    shared_scenes: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["scene"]))
    suspects: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=SUSPECTS))
    scorer: Scorer = field(default_factory=lambda: as_scorer(None))

    def __repr__(self) -> str:
        return f"Audit({len(self.dataset):,} images in {self.settings['n_groups']:,} groups)"

    def _repr_html_(self) -> str:
        faults = ("leaks", "conflicts", "shared_scenes", "split_scenes", "suspects")
        counts = [f"{name}: {n:,} images" for name in faults if (n := len(vars(self)[name]))]
        return notebook_html(repr(self), self.balance, [*counts, *self.notes])


def class_balance(dataset: Dataset) -> pd.DataFrame:
    table, target = dataset.table().query("label != ''"), dataset.target
    if target.is_numeric and len(table):
        values = table["label"].astype(float)
        ranges = values.groupby(strata(values, table["group"], _GROUPS_A_RANGE, target.task))
        lows, highs = (ranges.transform(end).map("{:g}".format) for end in ("min", "max"))
        table = table.assign(label=lows + " to " + highs).loc[values.sort_values().index]
    elif len(table):
        codes = target.codes(table["label"])
        table = table.assign(label=np.array(target.labels, object)[codes]).iloc[codes.argsort()]
    by_class = table.groupby("label", sort=False)["group"]
    columns = {
        "images": by_class.size(),
        "share": by_class.size() / len(dataset),
        "groups": by_class.nunique(),
        "largest_group": by_class.value_counts().groupby("label").max(),
    }
    return pd.DataFrame(columns, table["label"].drop_duplicates()).reset_index()


def scenes_with_several(table: pd.DataFrame, column: str) -> pd.DataFrame:
    mixed = table[table.groupby("scene")[column].transform("nunique") > 1]
    return mixed[["scene", "path", column]].sort_values(["scene", column], ignore_index=True)


def find_leaks(dataset: Dataset) -> pd.DataFrame:
    """The valid and test photos whose group is in an earlier part too."""
    table = dataset.table()
    table["split"] = table.get("split", "")
    table["order"] = table["split"].map({"train": 0, "valid": 1, "test": 2})
    table = table.dropna(subset="order").sort_values("order", kind="stable")
    earliest = table.groupby("group")[["path", "split", "order"]].transform("first")
    table = table.assign(seen_as=earliest["path"], seen_in=earliest["split"])
    leaked = table[table["order"] > earliest["order"]]
    return leaked[["path", "split", "label", "seen_as", "seen_in"]].reset_index(drop=True)


def scene_table(data: Samples) -> pd.DataFrame:
    """Each photo's `path, label, scene, source`, and the `group` that the input gave it."""
    dataset = data.dataset
    table = dataset.table()[["path", "label"]].assign(scene=data.scenes)
    table["group"] = data.scenes if data.given_groups is None else data.given_groups
    table[SOURCE] = dataset.columns[SOURCE] if dataset.sources else ""
    return table


def scenes_cut_by_groups(scenes: pd.DataFrame) -> pd.DataFrame:
    """Groups never span sources, so a scene counts as cut only within one."""
    if scenes[SOURCE].any():
        scenes = scenes.assign(scene=scenes[SOURCE] + ":" + scenes["scene"])
    return scenes_with_several(scenes[~scenes["group"].str.contains(UNGROUPED)], "group")


def score_table(grouped: Comparison, random: Comparison) -> pd.DataFrame:
    """Both runs' scores, and what random folds add to that of the first model."""
    # Two draws of folds differ by luck too, and a test by group tells a leak from that.
    (name,) = random.held_out
    gain = paired_test(*(run.held_out[name].estimate(run.scorer) for run in (random, grouped)))
    leaky = random.results.assign(protocol="random", **dict(zip(_GAIN, gain, strict=True)))
    table = pd.concat([grouped.results.assign(protocol="grouped"), leaky], ignore_index=True)
    return table.filter([*SCORE_COLUMNS, *_GAIN])
