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

    def moved(self, outer: Box) -> "Piece":
        """This part of the box `outer`, as a part of the whole."""
        rows, columns = (
            slice(own.start + other.start, own.stop + other.start)
            for own, other in zip(self.box, outer, strict=True)
        )
        return Piece((rows, columns), self.mask, self.area)

    def with_margin(self, margin: int, shape: tuple[int, ...]) -> "Piece":
        """In a box that is wider on every side, as far as the frame allows."""
        rows, columns = self.box
        top, bottom = min(margin, rows.start), min(margin, shape[0] - rows.stop)
        left, right = min(margin, columns.start), min(margin, shape[1] - columns.stop)
        mask = cv2.copyMakeBorder(
            self.mask.view(np.uint8), top, bottom, left, right, cv2.BORDER_CONSTANT
        )
        box = (
            slice(rows.start - top, rows.stop + bottom),
            slice(columns.start - left, columns.stop + right),
        )
        return Piece(box, mask.view(bool), self.area)

    def frame_share(self, shape: tuple[int, ...]) -> float:
        """The fraction of its outline that runs along the edge of a frame of this shape."""
        x, y = (self.outline()[:, 0] + (self.box[1].start, self.box[0].start)).T
        return float(((x == 0) | (y == 0) | (x == shape[1] - 1) | (y == shape[0] - 1)).mean())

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
    extents = extents_of(labels, count)
    for number in (np.flatnonzero(extents[1:, -1] >= max(least, 1)) + 1).tolist():
        top, bottom, left, right, area = extents[number].tolist()
        box = slice(top, bottom), slice(left, right)
        yield Piece(box, labels[box] == number, area)


def extents_of(labels: np.ndarray, count: int) -> np.ndarray:
    """A row for each label: its box's top, bottom, left and right, and its area."""
    extents = np.zeros((count, 5), np.int64)
    _measure(labels, extents)
    return extents


@kernel
def _measure(labels: np.ndarray, extents: np.ndarray) -> None:
    """Run by run. OpenCV's own statistics take five times as long."""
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


def bounding_box(mask: np.ndarray) -> Box:
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    return np.s_[top : top + height, left : left + width]


def as_one_piece(mask: np.ndarray) -> Piece:
    """All of a mask that is not empty, whether or not it is connected."""
    box = bounding_box(mask)
    return Piece(box, np.ascontiguousarray(mask[box]), int(np.count_nonzero(mask)))


def coverage(mask: np.ndarray) -> float:
    """The fraction that is true, in a tenth of the time of its `mean`. NaN if it has no pixels."""
    return int(np.count_nonzero(mask)) / mask.size if mask.size else np.nan


def depths(mask: np.ndarray) -> np.ndarray:
    """Each pixel's distance from the mask's edge. The frame's edge counts as one."""
    framed = cv2.copyMakeBorder(mask.view(np.uint8), 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    return cv2.distanceTransform(framed, cv2.DIST_L2, 3)[1:-1, 1:-1]


def fill_holes(mask: np.ndarray) -> np.ndarray:
    outlines = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return cv2.drawContours(np.zeros(mask.shape, np.uint8), outlines, -1, 1, cv2.FILLED).view(bool)


def grown(mask: np.ndarray, pixels: float) -> np.ndarray:
    return cv2.dilate(mask.view(np.uint8), _square(pixels)).view(bool)


def shrunk(mask: np.ndarray, pixels: float) -> np.ndarray:
    """The frame's edge takes nothing away."""
    return cv2.erode(mask.view(np.uint8), _square(pixels)).view(bool)


def opened(mask: np.ndarray, pixels: float) -> np.ndarray:
    """Without the parts that are thinner than twice so many pixels."""
    return cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, _square(pixels)).view(bool)


def closed(mask: np.ndarray, pixels: float) -> np.ndarray:
    """With the gaps filled that are thinner than twice so many pixels."""
    return cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_CLOSE, _square(pixels)).view(bool)


def _square(radius: float) -> np.ndarray:
    return np.ones((2 * round(radius) + 1,) * 2, np.uint8)


def halved(image: np.ndarray) -> np.ndarray:
    """An odd last row or column is dropped, which lets OpenCV take its quick path."""
    height, width = (max(side // 2, 1) for side in image.shape[:2])
    even = image[: 2 * height, : 2 * width]
    return cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA)


def sample(image: np.ndarray, mask: np.ndarray, most: int = 4000) -> np.ndarray:
    """Some evenly spread pixels of an image, from where the mask is true."""
    step = max(int((np.count_nonzero(mask) / most) ** 0.5), 1)
    pixels = image[::step, ::step].reshape(-1, *image.shape[2:])
    spread = pixels.compress(mask[::step, ::step].ravel(), axis=0)
    return spread if len(spread) else image[mask]


def overlap(first: np.ndarray, second: np.ndarray) -> float:
    """Intersection over union, or 0 if both are empty."""
    return int(np.count_nonzero(first & second)) / (int(np.count_nonzero(first | second)) or 1)
