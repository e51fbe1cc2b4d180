"""A manifest's columns as features of its photos."""

import numpy as np

from fadm.datasets.covariates import Levels, covariate_names, covariate_values
from fadm.engine.extractors import FeatureExtractor
from fadm.engine.photo import OpenPhoto


class CovariateFeatures(FeatureExtractor):
    """Columns of a manifest, such as a plant's age or variety, as features of its photos.

    `compare` and `train` join it to each model's features when they are given `covariates`. It
    reads a `Dataset`, as plain paths have no columns.

    Parameters
    ----------
    columns : dict of str to list of str or None
        For a column of words, all of them: each becomes a feature that is 1 or 0. For a column of
        numbers, None.

    Examples
    --------
    >>> import pandas as pd
    >>> import fadm
    >>> _ = fadm.write_leaves("leaves", per_class=1)
    >>> row = {"path": "leaves/healthy/0000.png", "label": "healthy", "age": 30, "site": "hill"}
    >>> covariates = fadm.CovariateFeatures({"age": None, "site": ["hill", "plain"]})
    >>> covariates.transform(fadm.load_dataset(pd.DataFrame([row]))).tolist()
    [[30.0, 1.0, 0.0]]
    """

    def __init__(self, columns: Levels) -> None:
        self.columns = columns

    def phrase(self) -> str:
        return f"the recorded {', '.join(self.columns)}, with words one-hot encoded"

    def idle_parameters(self) -> list[str]:
        return ["columns"]  # They describe the data, and are no choice.

    def identity(self) -> str:
        return f"{self.versions()}({self.columns})"

    def feature_names(self) -> list[str]:
        return covariate_names(self.columns)

    def cell_columns(self) -> tuple[str, ...]:
        return tuple(column.casefold() for column in self.columns)

    def transform_one(self, image: np.ndarray) -> np.ndarray:
        return np.array(covariate_values(self.columns, {}))

    def apply(self, image: np.ndarray, photo: OpenPhoto) -> list[float]:
        return covariate_values(self.columns, photo.photo.cells)
