"""What a taught segmenter sees of each pixel, and the small networks that judge it."""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from fadm.datasets.images import edge_of
from fadm.imaging.lab import to_lab
from fadm.segmentation.lesions import Tissue, as_lab

Network = list[np.ndarray]
"""The hidden weights and biases, then the output's. The output is above 0 for a marked pixel."""
LAB_UNITS = np.array([25, 15, 20], np.float32)
"""About the spread of L*, a* and b* within a photo."""
LEVELS = (1, 3, 4)
"""A pixel's surroundings are read from copies that are halved so many times."""
HIDDEN, BATCH = 20, 512
_CACHED_ROWS = 2048
"""Few enough to stay in the processor's cache."""


class Schedule(NamedTuple):
    """The perceptrons that are averaged, and each one's steps, step size and weight penalty."""

    members: int
    steps: int
    rate: float
    penalty: float


def colour_inputs(rgb: np.ndarray) -> np.ndarray:
    """A row for each of these colours, of shape (n, 3): its L*, a* and b*, centred and scaled."""
    return _scaled_lab(to_lab(rgb[None]))[0]


def lesion_inputs(
    rgb: np.ndarray,
    leaf: np.ndarray,
    default: np.ndarray,
    where: np.ndarray,
    kind: type[Tissue] = Tissue,
) -> np.ndarray:
    """Colour, its difference from the leaf's green, texture, depth, and the default's answer."""
    tissue = kind(rgb, leaf)
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    texture = np.log1p(cv2.absdiff(grey, cv2.blur(grey, (3, 3))), dtype=np.float32)
    relative = (as_lab(tissue.coded) - tissue.healthy) / 10
    answers = tissue.sick.clip(-2, 6) / 2, default * np.float32(2), leaf.astype(np.float32)
    shared = cv2.merge([relative, *answers, texture])
    depth = np.minimum(tissue.depth * np.float32(10 / tissue.size), 2)
    return _with_surroundings([_scaled_lab(tissue.coded), depth], shared, where)


def outline_inputs(rgb: np.ndarray, default: np.ndarray, where: np.ndarray) -> np.ndarray:
    """Colour, its difference from the frame's usual one, texture, and the default's outline."""
    lab = _scaled_lab(to_lab(rgb))
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    texture = np.log1p(cv2.absdiff(grey, cv2.blur(grey, (3, 3))), dtype=np.float32)
    rim = edge_of(lab)
    shared = cv2.merge([lab - np.median(rim, axis=0), default * np.float32(2), texture])
    return _with_surroundings([lab], shared, where)


def _scaled_lab(coded: np.ndarray) -> np.ndarray:
    return (as_lab(coded) - np.array([50, 0, 0], np.float32)) / LAB_UNITS


def _with_surroundings(
    own: Sequence[np.ndarray], shared: np.ndarray, where: np.ndarray
) -> np.ndarray:
    """A row for each pixel at the flat positions: `shared`, its own maps, and wider `shared`."""
    height, width = shared.shape[:2]
    maps = [shared, *own]
    for level in range(1, max(LEVELS) + 1):
        shared = cv2.pyrDown(shared)
        if level in LEVELS:
            maps.append(cv2.resize(shared, (width, height)))
    return np.hstack([image.reshape(height * width, -1).take(where, axis=0) for image in maps])


def train_network(X: np.ndarray, marked: np.ndarray, schedule: Schedule, seed: int) -> Network:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier  # Slow to load, and only teaching needs it.

    batch = min(BATCH, len(X))
    settings = {
        "alpha": schedule.penalty,
        "batch_size": batch,
        "learning_rate_init": schedule.rate,
        "max_iter": max(round(schedule.steps * batch / len(X)), 2),
    }
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        members = [
            MLPClassifier((HIDDEN,), random_state=(seed + k) % 2**32, **settings).fit(X, marked)
            for k in range(schedule.members)
        ]
    return [
        np.hstack([member.coefs_[0] for member in members]),
        np.concatenate([member.intercepts_[0] for member in members]),
        np.concatenate([member.coefs_[1][:, 0] for member in members]) / len(members),
        np.mean([member.intercepts_[1] for member in members], axis=0),
    ]


def marking_as_many(network: Network, X: np.ndarray, marked: np.ndarray) -> Network:
    """The network, set to mark as many of these pixels as were drawn."""
    excess = np.quantile(run_network(network, X), 1 - marked.mean())
    return [*network[:3], (network[3] - excess).astype(np.float32)]


def run_network(network: Network, X: np.ndarray) -> np.ndarray:
    weights, biases, output, offset = network
    scores = np.empty(len(X), np.float32)
    for start in range(0, len(X), _CACHED_ROWS):
        hidden = X[start : start + _CACHED_ROWS] @ weights
        hidden += biases
        scores[start : start + _CACHED_ROWS] = np.maximum(hidden, 0, out=hidden) @ output
    return scores + offset


def recoloured(rgb: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """As under another light and camera."""
    gains = np.diag(np.exp(random.normal(0, 0.06, 3) + random.normal(0, 0.15)))
    vivid = np.exp(random.normal(0, 0.15))
    return cv2.transform(rgb, (vivid * np.eye(3) + (1 - vivid) / 3) @ gains)
