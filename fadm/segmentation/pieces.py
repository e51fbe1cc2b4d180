"""The connected parts of a mask, and simple operations on masks."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from fadm.support.kernels import kernel

Box = tuple[slice, slice]
SQUARE = np.ones((3, 3), np.uint8)


@dataclass(frozen=True, eq=False)
class Piece:
    """A part of a mask: its bounding box, and itself within that."""

    box: Box
    mask: np.ndarray
    area: int

    def outline(self) -> np.ndarray:
        """The pixels of its outer edge, as OpenCV's (x, y) points within the box."""
        found = cv2.findContours(self.mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
        return np.concatenate(found[0])

    def touches_frame(self, shape: tuple[int, ...]) -> bool:
        rows, columns = self.box
        return 0 in (rows.start, columns.start) or rows.stop == shape[0] or columns.stop == shape[1]


def pieces(mask: np.ndarray, least: float = 1) -> Iterator[Piece]:
    """The connected parts that have at least so many pixels."""
    if np.count_nonzero(mask) < least:
        return
    count, labels = cv2.connectedComponents(mask.view(np.uint8))
    yield from labelled_pieces(labels, count, least)


def labelled_pieces(labels: np.ndarray, count: int, least: float = 1) -> Iterator[Piece]:
    """The parts of an int32 image that are numbered from 1 to below `count`."""
    extents = np.zeros((count, 5), np.int64)
    _measure(labels, extents)
    for number in (np.flatnonzero(extents[1:, -1] >= max(least, 1)) + 1).tolist():
        top, bottom, left, right, area = extents[number].tolist()
        box = slice(top, bottom), slice(left, right)
        yield Piece(box, labels[box] == number, area)


@kernel
def _measure(labels: np.ndarray, extents: np.ndarray) -> None:
    """Each label's box and area, run by run. OpenCV's own statistics take five times as long."""
    for y in range(labels.shape[0]):
        x = 0
        while x < labels.shape[1]:
            start, label = x, labels[y, x]
            while x < labels.shape[1] and labels[y, np.uint64(x)] == label:
                x += 1
            extent = extents[label]
            if not extent[4]:
                extent[0], extent[2] = y, start
            extent[1], extent[2], extent[3] = y + 1, min(extent[2], start), max(extent[3], x)
            extent[4] += x - start


def as_one_piece(mask: np.ndarray) -> Piece:
    """All of a mask that is not empty, whether or not it is connected."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    box = slice(top, top + height), slice(left, left + width)
    return Piece(box, np.ascontiguousarray(mask[box]), int(np.count_nonzero(mask)))


def fill_holes(mask: np.ndarray) -> np.ndarray:
    outlines = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return cv2.drawContours(np.zeros(mask.shape, np.uint8), outlines, -1, 1, cv2.FILLED).view(bool)


def overlap(first: np.ndarray, second: np.ndarray) -> float:
    """Intersection over union, or 0 if both are empty."""
    return int(np.count_nonzero(first & second)) / (int(np.count_nonzero(first | second)) or 1)
