"""What a taught segmenter sees of each pixel, and the small networks that judge it."""

import warnings
from collections.abc import Sequence

import cv2
import numpy as np

from fadm.segmentation.backdrop import rim
from fadm.segmentation.lesions import Tissue, as_lab

Network = list[np.ndarray]
"""The hidden weights and biases, then the output's. The output is above 0 for a marked pixel."""
_LAB_UNITS = np.array([25, 15, 20], np.float32)
_LEVELS = (1, 3, 4)
_HIDDEN = 20


def _with_surroundings(
    own: Sequence[np.ndarray], shared: np.ndarray, where: np.ndarray
) -> np.ndarray:
    """A row for each pixel at the flat positions: its own maps, and `shared` at wider scales."""
    maps = list(own)
    for level in range(1, max(_LEVELS) + 1):
        shared = cv2.pyrDown(shared)
        if level in _LEVELS:
            maps.append(cv2.resize(shared, own[0].shape[1::-1]))
    return np.hstack(
        [image.reshape(own[0].shape[0] * own[0].shape[1], -1).take(where, axis=0) for image in maps]
    )


def lesion_inputs(rgb: np.ndarray, leaf: np.ndarray, where: np.ndarray) -> np.ndarray:
    """Colour, its difference from the leaf's green, texture, depth, and the default's answer."""
    tissue = Tissue(rgb, leaf)
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    texture = np.log1p(cv2.absdiff(grey, cv2.blur(grey, (3, 3))), dtype=np.float32)
    answers = [
        tissue.sick.clip(-2, 6) / 2,
        tissue.lesions() * np.float32(2),
        leaf.astype(np.float32),
    ]
    shared = cv2.merge(
        [cv2.subtract(tissue.lab, (*tissue.healthy.tolist(), 0)) / 10, *answers, texture]
    )
    depth = np.minimum(tissue.depth * np.float32(10 / tissue.size), 2)
    return _with_surroundings(
        [shared, cv2.multiply(tissue.lab, (*(1 / _LAB_UNITS).tolist(), 1)), depth], shared, where
    )


def leaf_inputs(rgb: np.ndarray, found: np.ndarray, where: np.ndarray) -> np.ndarray:
    """Colour, its difference from the frame's edge, and the default's own outline."""
    lab = as_lab(rgb) / _LAB_UNITS
    edge = rim(lab) if min(found.shape) > 5 else lab[0]
    shared = cv2.merge([lab - np.median(edge, axis=0), found.astype(np.float32)])
    return _with_surroundings([shared, lab], shared, where)


def train_network(X: np.ndarray, marked: np.ndarray, count: int, seed: int) -> Network:
    """The mean of `count` perceptrons, set to mark as many of these pixels as were drawn."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPClassifier  # Slow to load, and only teaching needs it.

    # Large lesions are drawn loosely, and a strong penalty would drown out rare ones.
    penalty = float(np.clip(60 * marked.mean() ** 2, 0.05, 4))
    # Few drawings get more passes, so that all get about as many steps.
    rows_seen = 1_100_000 if penalty < 0.5 and count > 1 else 600_000
    epochs = int(np.clip(round(rows_seen / len(X)), 2, 100))
    settings = {"alpha": penalty, "batch_size": min(512, len(X)), "learning_rate_init": 0.004}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        members = [
            MLPClassifier((_HIDDEN,), max_iter=epochs, random_state=seed + k, **settings).fit(
                X, marked
            )
            for k in range(count)
        ]
    network = [
        np.hstack([member.coefs_[0] for member in members]),
        np.concatenate([member.intercepts_[0] for member in members]),
        np.concatenate([member.coefs_[1][:, 0] for member in members]) / count,
        np.zeros(1, np.float32),
    ]
    network[3] -= np.quantile(run_network(network, X), 1 - marked.mean())
    return network


def run_network(network: Network, X: np.ndarray) -> np.ndarray:
    weights, biases, output, offset = network
    scores = np.empty(len(X), np.float32)
    for start in range(0, len(X), 2048):  # Few enough to stay in the processor's cache.
        hidden = X[start : start + 2048] @ weights
        hidden += biases
        scores[start : start + 2048] = np.maximum(hidden, 0, out=hidden) @ output
    return scores + offset


def recoloured(rgb: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """As under another light and camera."""
    gains = np.diag(np.exp(random.normal(0, 0.06, 3) + random.normal(0, 0.15)))
    vivid = np.exp(random.normal(0, 0.15))
    return cv2.transform(rgb, (vivid * np.eye(3) + (1 - vivid) / 3) @ gains)
