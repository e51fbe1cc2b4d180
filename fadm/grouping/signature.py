"""What is kept of each image to recognise its copies and its scene."""

import hashlib
import math

import cv2
import numpy as np

from fadm.engine.extractors import FeatureExtractor
from fadm.grouping.descriptors import describe
from fadm.grouping.keypoints import LEVELS, find_blobs, scale_space
from fadm.support.kernels import kernel

SIDE = 224
"""Images are resized to the area of this square, and keep their shape."""
KEYPOINTS = 352
THUMBNAIL = 48
SUBPIXELS = 32
SIZE_STEPS = 32
"""Units of `size` in a doubling."""
FAINTEST_CONTRAST = 0.012
"""As a share of the image's range. Below it lie compression noise and stains on a backdrop."""
_SHORTEST_SIDE = 32
_CELL = 32
_PLACES = "x", "y", "direction", "size"

SIGNATURE = np.dtype(
    [
        ("digest", "<u8"),
        ("count", "<u4"),
        ("width", "<u2"),
        ("height", "<u2"),
        ("even", "<u8", KEYPOINTS),
        ("odd", "<u8", KEYPOINTS),
        ("x", "<u2", KEYPOINTS),
        ("y", "<u2", KEYPOINTS),
        ("direction", "u1", KEYPOINTS),
        ("size", "u1", KEYPOINTS),
        ("thumbnail", "u1", (THUMBNAIL, THUMBNAIL)),
    ],
    align=True,
)
"""The fields of a row. `direction` is in 256ths of a turn."""


class SceneSignature(FeatureExtractor):
    """About 10 KB of keypoints and a thumbnail for each image, for `group_signatures`.

    Parameters
    ----------
    n_jobs : int, optional
    cache : bool
        Whether to keep the rows of files on disk, by their content.
    """

    version = 2
    dtype = np.uint8
    needs_backdrop = True

    def __init__(self, *, n_jobs: int | None = None, cache: bool = False) -> None:
        self.n_jobs = n_jobs
        self.cache = cache

    def feature_names(self) -> list[str]:
        return [f"scene_{byte}" for byte in range(SIGNATURE.itemsize)]

    def transform_one(self, image: np.ndarray) -> np.ndarray:
        image = _at_working_size(image)
        grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if image.ndim == 3 else image
        row = np.zeros(SIGNATURE.itemsize, np.uint8)
        signature = row.view(SIGNATURE)[0]
        signature["digest"] = int.from_bytes(hashlib.sha256(image.data).digest()[:8])
        signature["height"], signature["width"] = grey.shape
        signature["thumbnail"] = cv2.resize(grey, (THUMBNAIL,) * 2, interpolation=cv2.INTER_AREA)
        _add_keypoints(signature, grey)
        return row


def _at_working_size(image: np.ndarray) -> np.ndarray:
    height, width = image.shape[:2]
    scale = SIDE / np.sqrt(height * width)
    longest = SIDE**2 // _SHORTEST_SIDE
    size = [min(max(round(side * scale), _SHORTEST_SIDE), longest) for side in (width, height)]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)


def _add_keypoints(signature: np.void, grey: np.ndarray) -> None:
    stacks = scale_space(grey)
    found = [find_blobs(stack) for stack in stacks]
    # A blob of height h has a strength of h² / 16.
    faintest = (FAINTEST_CONTRAST * np.ptp(stacks[-1][0])) ** 2 / 16
    blobs = np.concatenate(found)
    octaves = np.repeat(np.arange(len(found)), [len(some) for some in found])
    merit, cells = np.empty(len(blobs)), np.zeros([side // _CELL + 1 for side in grey.shape])
    count = _rate_blobs(blobs, octaves, np.float32(faintest), cells, merit)
    merit = merit[:count]
    kept = np.flatnonzero(merit >= np.sort(merit)[-KEYPOINTS:][:1])  # A stable sort of all is slow.
    kept = np.sort(kept[np.argsort(-merit[kept], kind="stable")[:KEYPOINTS]])
    blobs, octaves, count = blobs.take(kept, axis=0), octaves[kept], len(kept)
    directions, words = describe(stacks, blobs, octaves)
    signature["count"] = count
    signature["even"][:count], signature["odd"][:count] = words.T
    _write_places(blobs, octaves, directions, *(signature[name] for name in _PLACES))


@kernel
def _rate_blobs(
    blobs: np.ndarray, octaves: np.ndarray, faintest: float, cells: np.ndarray, merit: np.ndarray
) -> int:
    """Move the blobs that are not too faint to the front, with their merit, and count them."""
    count = 0
    for k in range(len(blobs)):
        if blobs[k, 3] > faintest:
            octaves[count] = octaves[k]
            for field in range(4):
                blobs[count, field] = blobs[k, field]
            # Large blobs are few, and the likeliest to outlive blur and compression.
            merit[count] = blobs[k, 3] * 2.0 ** _size(blobs[k], octaves[k])
            cells[_cell(blobs[k], octaves[k])] += merit[count]
            count += 1
    # A busy patch, such as a line of text, must not use up the keypoints.
    for k in range(count):
        merit[k] /= math.sqrt(cells[_cell(blobs[k], octaves[k])])
    return count


@kernel
def _write_places(
    blobs: np.ndarray,
    octaves: np.ndarray,
    radians: np.ndarray,
    x: np.ndarray,
    y: np.ndarray,
    direction: np.ndarray,
    size: np.ndarray,
) -> None:
    for k in range(len(blobs)):
        steps = SUBPIXELS << octaves[k]
        x[k], y[k] = round(blobs[k, 0] * steps), round(blobs[k, 1] * steps)
        direction[k] = round(radians[k] * 128 / math.pi) % 256
        size[k] = round(_size(blobs[k], octaves[k]) * SIZE_STEPS)


@kernel
def _size(blob: np.ndarray, octave: int) -> float:
    """In doublings."""
    return octave + blob[2] / np.float32(LEVELS)


@kernel
def _cell(blob: np.ndarray, octave: int) -> tuple[int, int]:
    return int(blob[1] * (1 << octave)) // _CELL, int(blob[0] * (1 << octave)) // _CELL
