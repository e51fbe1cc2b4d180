"""Choosing the photos whose labels would teach most."""

import numpy as np

from fadm.heads.collection_kernel import scenes_in_turn
from fadm.heads.few_labels import RIDGE, FewLabelLearner
from fadm.models.ridge import Ridge

SHORTLIST, PICKS_A_SHORTLIST = 900, 150
"""The least sure photos, among which the choice is made, and how often they are listed anew."""
MARGIN_SCALE = 1 / 6
"""A photo matters e times less for each such lead of its best class over the next."""


def most_informative(
    learner: FewLabelLearner,
    scenes: np.ndarray,
    labelled: np.ndarray,
    allowed: np.ndarray,
    margins: np.ndarray,
    count: int,
) -> list[int]:
    """Up to `count` of the `allowed` rows, no two of one scene, the most useful first.

    Each pick is the row whose label would most lower the ridge's variance over the collection,
    given the labelled rows and the earlier picks (Cohn, Ghahramani and Jordan, 1996). Rows with a
    small margin matter most. With no labels, all matter alike, and the picks spread over the
    collection's clusters.
    """
    picks: list[int] = []
    allowed, least_sure = allowed.copy(), np.argsort(margins, kind="stable")
    while len(picks) < count and allowed.any():
        rows = least_sure[allowed[least_sure]]
        rows = rows[scenes_in_turn(scenes[rows])[:SHORTLIST]]
        known = learner.points(np.concatenate([labelled, picks]).astype(int))
        covariance = _posterior_covariance(learner.points(rows), known)
        _, scene_of, sizes = np.unique(scenes[rows], return_inverse=True, return_counts=True)
        importance = np.exp((margins[rows].min() - margins[rows]) / MARGIN_SCALE) / sizes[scene_of]
        wanted = min(count - len(picks), PICKS_A_SHORTLIST, len(sizes))
        picks += rows[_greedy(covariance, importance, scene_of, wanted)].tolist()
        allowed &= ~np.isin(scenes, scenes[picks])
    return picks


def _posterior_covariance(points: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Between the ridge's outputs at `points`, once the `known` points have labels."""
    whitened = Ridge((known.T @ known).astype(float) / RIDGE, 1).whiten(points)
    return whitened @ whitened.T


def _greedy(
    covariance: np.ndarray, importance: np.ndarray, scenes: np.ndarray, count: int
) -> list[int]:
    """The covariance is overwritten."""
    picks, free, importance = [], np.ones(len(scenes), bool), importance.astype(np.float32)
    for _ in range(count):
        gains = importance @ np.square(covariance) / (covariance.diagonal() + RIDGE)
        best = int(np.where(free, gains, -1).argmax())
        picks.append(best)
        free &= scenes != scenes[best]
        covariance -= np.outer(
            covariance[best], covariance[best] / (covariance[best, best] + RIDGE)
        )
    return picks
