"""How alike the photos of one collection are, as learnt from the collection without labels."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csgraph

from fadm.features.survey import MOMENTS
from fadm.heads.plus import BLOCKS
from fadm.imaging.local_texture import MEASURES
from fadm.models.ridge import Ridge
from fadm.support.parallel import run_tasks

MOST_LANDMARKS = 768
"""The rows that all others are compared with. They bound the time, and a model's size."""
FAMILY_WEIGHTS = (1, 1.5, 2, 0.7, 0.5, 0.5)
"""In the order of `BLOCKS`. The last three all describe the lesions, so they share a vote."""
SPREAD_POWER = 0.75
"""A column is divided by this power of its spread. All of it would raise the faintest too far."""
CONTRAST = 10
"""The length given to each root covariance, which is about its usual one."""
NEIGHBOURS, SCENES_A_NEIGHBOUR = 4, 20
"""A small collection gets fewer neighbours, as its nearest photos are often of another class."""
SMOOTHNESS, ALL_SMOOTHNESS = 0.4, 70
"""The most that a photo pays for outputs unlike its neighbours', and that all of them do."""
VARIANCE, INTERCEPT_VARIANCE = 0.6, 0.4
"""The prior variance of an output: the part that differs between photos, and the part shared."""
ROWS_AT_ONCE = 256
"""Few enough to stay in a processor's cache."""
_JITTER = 1e-3
_LEAST_SPREAD = 1e-3


class CollectionKernel:
    """A Gaussian kernel on the rows of `plus_features`, made smooth along a collection's clusters.

    The columns are scaled on the collection. The kernel is then deformed by a graph of nearest
    neighbours (Sindhwani, Niyogi and Belkin, 2005), and factorised on landmarks by Nyström's
    method. So a ridge on `points` is a kernel ridge that gives neighbours like answers.

    `rows` have been through `even_contrast`. `others` are further rows to cover, of another source.
    """

    def __init__(
        self,
        rows: np.ndarray,
        scenes: np.ndarray,
        others: np.ndarray | None = None,
        n_jobs: int | None = 1,
    ) -> None:
        others = rows[:0] if others is None else others[: MOST_LANDMARKS // 2]
        chosen = scenes_in_turn(scenes)[: MOST_LANDMARKS - len(others)]
        sample = np.vstack([rows[chosen], others])
        self.mean, self.factor = column_scales(sample)
        self.landmarks = directions(sample, self.mean, self.factor).astype(np.float16)
        self._landmarks = self.landmarks.astype(np.float32)
        self.values = self.values_of(rows, n_jobs)
        """The kernel between each of the collection's rows and each landmark."""

        kernel = gaussian(self._landmarks, self._landmarks).astype(float)
        own = len(chosen)
        laplacian = _laplacian(kernel[:own, :own], scenes[chosen])
        roughness = kernel[:, :own] @ (laplacian @ kernel[:own])
        system = kernel + min(SMOOTHNESS, ALL_SMOOTHNESS / own) * roughness
        projection = Ridge(system, _JITTER).whiten(np.eye(len(kernel)))
        self._centre = kernel.mean(axis=0).astype(np.float32)
        variance = np.square((kernel - self._centre) @ projection).sum(axis=1).mean()
        self._projection = (projection * np.sqrt(VARIANCE / max(variance, _JITTER))).astype("f4")

    def values_of(self, rows: np.ndarray, n_jobs: int | None = 1) -> np.ndarray:
        """The kernel between these rows and the landmarks."""
        blocks = np.split(rows, range(ROWS_AT_ONCE, len(rows), ROWS_AT_ONCE))
        scales = self.mean, self.factor, self._landmarks
        return np.vstack(list(run_tasks(_values, [(block, *scales) for block in blocks], n_jobs)))

    def points(self, values: np.ndarray) -> np.ndarray:
        """Coordinates whose products are the deformed kernel. The last one is the intercept."""
        intercept = np.full((len(values), 1), np.sqrt(INTERCEPT_VARIANCE), np.float32)
        return np.hstack([(values - self._centre) @ self._projection, intercept])

    def on_landmarks(self, coef: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weights of the kernel's values, and the intercept, that act as `points @ coef`."""
        dual = self._projection @ coef[:-1].astype(float)
        return dual, np.sqrt(INTERCEPT_VARIANCE) * coef[-1] - self._centre @ dual


def even_contrast(X: np.ndarray) -> np.ndarray:
    """A copy in which each root covariance has one length, as sharpness and light change that.

    `X` has whole families of `plus_features`. The copy is in float32, unless `X` is in float64.
    """
    rows = X.astype(np.promote_types(X.dtype, np.float32), order="C")
    roots = rows.reshape(len(X), X.shape[1] // len(MOMENTS), len(MOMENTS))[..., len(MEASURES) :]
    roots *= CONTRAST / _lengths(roots)
    return rows


def column_scales(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and the factor that `directions` takes."""
    return rows.mean(axis=0), (rows.std(axis=0) + _LEAST_SPREAD) ** -SPREAD_POWER


def directions(rows: np.ndarray, mean: np.ndarray, factor: np.ndarray) -> np.ndarray:
    """Scaled rows of unit length, which the families share by their weights."""
    scaled = rows - mean
    scaled *= factor
    families = np.split(scaled, np.cumsum(BLOCKS)[:-1], axis=1)
    for family, weight in zip(families, FAMILY_WEIGHTS, strict=True):
        family *= (weight / sum(FAMILY_WEIGHTS)) ** 0.5 / _lengths(family)
    return scaled


def gaussian(rows: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """`exp(-|a - b|² / 2)` for rows of unit length."""
    return np.exp(rows @ landmarks.T - 1)


def scenes_in_turn(scenes: np.ndarray) -> np.ndarray:
    """The positions of each scene's first photo, then of each one's second, and so on.

    >>> scenes_in_turn(np.array([7, 7, 7, 2, 5, 2])).tolist()
    [0, 3, 4, 1, 5, 2]
    """
    return np.argsort(pd.Series(scenes).groupby(scenes).cumcount().to_numpy(), kind="stable")


def _values(
    rows: np.ndarray, mean: np.ndarray, factor: np.ndarray, landmarks: np.ndarray
) -> np.ndarray:
    return gaussian(directions(rows, mean, factor), landmarks)


def _lengths(rows: np.ndarray) -> np.ndarray:
    return np.maximum(np.sqrt(np.einsum("...i,...i->...", rows, rows)), 1e-12)[..., None]


def _laplacian(kernel: np.ndarray, scenes: np.ndarray) -> coo_array:
    """Of the graph that joins each photo to the nearest ones of other scenes."""
    count = min(NEIGHBOURS, len(np.unique(scenes)) // SCENES_A_NEIGHBOUR)
    distances = np.where(scenes[:, None] == scenes, np.inf, -kernel)
    nearest = np.argpartition(distances, count, axis=1)[:, :count]
    edges = np.arange(len(kernel)).repeat(count), nearest.ravel()
    graph = coo_array((np.full(nearest.size, 0.5), edges), kernel.shape)
    return csgraph.laplacian(graph + graph.T)
