"""The small U-Net that tells leaves from all else. `training/train_outline.py` made its weights."""

import threading
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from fadm.datasets.images import edge_of
from fadm.imaging.quantiles import median
from fadm.segmentation.colours import tones
from fadm.segmentation.pieces import halved

WEIGHTS = Path(__file__).with_name("outline.onnx")
AREA = 192**2
"""The pixels at which it sees a whole photo, about as in training."""
STRIDE = 32
"""It halves its input five times, so each side is a multiple of this."""
MOST_OBLONG = 1.5
"""It learnt on squares, so a longer photo is squeezed to these proportions."""
SURE, CERTAIN = 1.5, 3
"""Log odds, either way: of 82%, and of 95%."""
MID_GREY, TONE_GAINS = np.array([[5, 0, 0], [2.5, 6, 3]], np.float32)
"""They give each input a spread of about 1."""

_own = threading.local()


class Scores(NamedTuple):
    """Log odds: of each pixel being leaf, and of the background being a field, not a sheet.

    In a field only the leaf that the photo is of counts. `leaf` is a small map of the whole frame.
    """

    leaf: np.ndarray
    field: float


def score_pixels(rgb: np.ndarray) -> Scores:
    stretch = float(np.clip(rgb.shape[0] / rgb.shape[1], 1 / MOST_OBLONG, MOST_OBLONG)) ** 0.5
    height, width = (round(AREA**0.5 * by / STRIDE) * STRIDE for by in (stretch, 1 / stretch))
    network = _network(height, width)
    network.setInput(network_input(resized(rgb, height, width))[None])
    leaf, field = network.forward()[0]
    behind = field[leaf < 0]
    return Scores(leaf.copy(), float(behind.mean()) if behind.size else 0.0)


def usual_score(leaf: np.ndarray) -> float:
    """The median log odds of what it takes for leaf. It is low for a kind that it never saw."""
    return float(median(leaf[leaf > 0])) if leaf.max() > 0 else 0.0


def resized(rgb: np.ndarray, height: int, width: int) -> np.ndarray:
    """Halving is quick, and leaves little for the interpolation to skip."""
    while rgb.shape[0] >= 2 * height and rgb.shape[1] >= 2 * width:
        rgb = halved(rgb)
    is_far = rgb.shape[0] >= 2 * height or rgb.shape[1] >= 2 * width
    return cv2.resize(
        rgb, (width, height), interpolation=cv2.INTER_AREA if is_far else cv2.INTER_LINEAR
    )


def network_input(rgb: np.ndarray) -> np.ndarray:
    """Six maps: the `tones`, and their difference from the usual tone at the frame's edge."""
    tone = tones(rgb)
    maps = np.ascontiguousarray(tone.transpose(2, 0, 1)) * TONE_GAINS[:, None, None]
    centres = np.stack([MID_GREY, median(edge_of(tone))]) * TONE_GAINS
    return (maps - centres[..., None, None]).reshape(6, *rgb.shape[:2])


def _network(*shape: int) -> "cv2.dnn.Net":
    """It keeps its layers' outputs, so each thread has its own.

    So has each of the few shapes, as OpenCV 4 picks its arithmetic for the first that it sees.
    """
    networks = vars(_own).setdefault("networks", {})
    if shape not in networks:
        # From bytes, as OpenCV cannot open every path on Windows.
        networks[shape] = cv2.dnn.readNetFromONNX(np.fromfile(WEIGHTS, np.uint8))
    return networks[shape]
