"""What a taught segmenter sees of each pixel, and the small networks that judge it."""

from collections.abc import Sequence

import cv2
import numpy as np

from fadm.persistence.frozen.lesions import Tissue, as_lab
from fadm.segmentation.first_outline import rim

Network = list[np.ndarray]
"""The hidden weights and biases, then the output's. The output is above 0 for a marked pixel."""
_LAB_UNITS = np.array([25, 15, 20], np.float32)
_LEVELS = (1, 3, 4)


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


def run_network(network: Network, X: np.ndarray) -> np.ndarray:
    weights, biases, output, offset = network
    scores = np.empty(len(X), np.float32)
    for start in range(0, len(X), 2048):  # Few enough to stay in the processor's cache.
        hidden = X[start : start + 2048] @ weights
        hidden += biases
        scores[start : start + 2048] = np.maximum(hidden, 0, out=hidden) @ output
    return scores + offset
