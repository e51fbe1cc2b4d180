"""One model's features, photo by photo: the values of the most important, and a map of all."""

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA

from fadm.evaluation.rows import Row
from fadm.evaluation.samples import Samples
from fadm.models.scaling import Standardizer

MAP_AXES = ["map_x", "map_y"]
N_FEATURES = 6
_MOST_PHOTOS = 5000
"""A picture of more would show no more."""
_FARTHEST = 4
"""In standard deviations. One extreme photo would otherwise take a whole axis for itself."""


def feature_view(row: Row, drops: pd.DataFrame, samples: Samples) -> pd.DataFrame:
    """`model, path, label, map_x, map_y`, and the features whose shuffling costs most.

    The map is the first two principal components. No label and no score depends on it.
    """
    order = samples.order
    photos = order[:: -(-len(order) // _MOST_PHOTOS)]
    values = np.asarray(samples.inputs[row.name].take(photos, axis=0))
    table = pd.DataFrame(values, columns=row.feature_names())
    filled = table.fillna(table.median()).fillna(0).to_numpy()
    scaled = np.asarray(Standardizer().fit_transform(filled)).clip(-_FARTHEST, _FARTHEST)
    places = np.zeros((len(photos), 2))
    if scaled.any():
        components = np.asarray(PCA(min(2, *scaled.shape), random_state=0).fit_transform(scaled))
        places[:, : components.shape[1]] = components
    best = drops.loc[drops["level"] == "feature", "name"].head(N_FEATURES)
    dataset, labels = samples.dataset, samples.target.decode(samples.y[photos])
    view = {"model": row.name, "path": dataset.names[photos], "label": labels}
    view |= dict(zip(MAP_AXES, places.T, strict=True))
    return pd.concat([pd.DataFrame(view), table[list(best)]], axis=1)
