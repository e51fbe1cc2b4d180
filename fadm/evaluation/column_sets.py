"""Which columns of a feature table are shuffled together. Labels play no part in that."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform

CORRELATED = 0.8
"""Columns whose mean rank correlation is above this form a cluster."""
DUPLICATE = 0.98
"""Above this, a column of another family is the same measurement, and is shuffled with it."""
MOST_CLUSTERED = 5000
"""The correlations of more columns would not fit in a laptop's memory."""
_FEWEST_CLUSTERS, _CLUSTER_BUDGET = 24, 2**16
"""Each cluster costs a prediction on every column, so their product is bounded."""


class ColumnSet(NamedTuple):
    level: str
    """Either "family" or "feature"."""
    name: str
    columns: np.ndarray


def family_of(column: str) -> str:
    """What comes before a column's first underscore, after any prefix of scikit-learn's."""
    return column.split("__")[-1].split("_")[0]


def column_sets(table: np.ndarray, names: list[str]) -> list[ColumnSet]:
    """Each family, and then each cluster of columns, named after its most central one."""
    families = np.array(list(map(family_of, names)))
    members = {str(name): families == name for name in pd.unique(families)}
    if len(names) > MOST_CLUSTERED:
        return [ColumnSet("family", name, np.flatnonzero(own)) for name, own in members.items()]
    similarity = _rank_correlations(table)
    sets = [
        ColumnSet("family", name, np.flatnonzero((similarity[own] > DUPLICATE).any(axis=0)))
        for name, own in members.items()
    ]
    # Shuffling a constant changes nothing, and each would use up one of the clusters.
    varying = np.flatnonzero(pd.DataFrame(table).nunique(dropna=False) > 1)
    for columns in (varying[own] for own in _clusters(similarity[np.ix_(varying, varying)])):
        central = columns[similarity[np.ix_(columns, columns)].sum(axis=0).round(4).argmax()]
        sets.append(ColumnSet("feature", names[central], columns))
    return sets


def _rank_correlations(table: np.ndarray) -> np.ndarray:
    """Spearman's, without their signs. A constant column resembles only itself."""
    ranks = pd.DataFrame(table).rank(na_option="top").to_numpy(np.float32)
    ranks = ranks - ranks.mean(axis=0)
    ranks /= np.maximum(np.linalg.norm(ranks, axis=0), np.finfo(np.float32).tiny)
    similarity = np.abs(ranks.T @ ranks).clip(max=1)
    np.fill_diagonal(similarity, 1)
    return similarity


def _clusters(similarity: np.ndarray) -> list[np.ndarray]:
    if len(similarity) < 2:
        return [np.zeros(1, int)] * len(similarity)
    tree = linkage(squareform(1 - similarity, checks=False), "average")
    numbers = fcluster(tree, 1 - CORRELATED, "distance")
    if numbers.max() > (most := max(_FEWEST_CLUSTERS, _CLUSTER_BUDGET // len(similarity))):
        numbers = fcluster(tree, most, "maxclust")
    return [np.flatnonzero(numbers == number) for number in pd.unique(numbers)]
