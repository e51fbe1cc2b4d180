"""The few photos of each class whose features a model keeps."""

from typing import NamedTuple

import numpy as np
import pandas as pd

EXAMPLES, EXAMPLES_A_CLASS = 256, (8, 64)
"""The photos whose features a model keeps for `adapt`: in all, and the bounds for one class."""


class Examples(NamedTuple):
    """Some photos' rows of `plus_features`, with their labels."""

    rows: np.ndarray
    labels: np.ndarray


def choose_examples(labels: np.ndarray, scenes: np.ndarray, seed: int) -> np.ndarray:
    """The positions of some photos of each class, from as many scenes as there are."""
    table = pd.DataFrame({"label": labels, "scene": scenes}).sample(frac=1, random_state=seed)
    table = table.iloc[table.groupby(["label", "scene"]).cumcount().argsort(kind="stable")]
    most = np.clip(EXAMPLES // table["label"].nunique(), *EXAMPLES_A_CLASS)
    return np.sort(table.groupby("label").head(most).index)
