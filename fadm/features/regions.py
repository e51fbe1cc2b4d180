"""The part of a photo that a family describes, and the stages that find it once for all."""

import copy
from collections.abc import Sequence

import cv2
import numpy as np

from fadm.datasets.images import WORKING_SIZE, as_rgb
from fadm.datasets.masks import Drawing, fit_mask
from fadm.engine.photo import OpenPhoto
from fadm.engine.stage import Stage
from fadm.features.segmenters import Segmenter
from fadm.imaging.channels import GREY, Channels, channel_names, split_channels
from fadm.imaging.preprocess import as_grey, resize, resize_to_area
from fadm.segmentation.pieces import bounding_box
from fadm.support.kernels import kernel

REGIONS = ("photo", "leaf", "lesion")
_DRAWN_DETAIL = 1024
"""A photo with drawn masks is read for work at this size, which keeps all of 12 megapixels."""


class Segmented:
    """A photo, resized, and its masks. The segmenter runs only for one that is not drawn.

    With `detailed`, masks that are finer than the resized photo keep their own resolution.
    """

    def __init__(
        self,
        image: np.ndarray,
        size: int | None,
        drawn: Drawing,
        segmenter: Segmenter,
        detailed: bool = True,
    ) -> None:
        self.image, self._drawn, self._segmenter = _at_size(image, size), drawn, segmenter
        # A taught segmenter must see as much detail as it was taught on.
        self._seen = image if segmenter.decode_size() > WORKING_SIZE else self.image
        is_drawn = drawn.leaf is not None or drawn.lesion is not None
        finest = image if is_drawn else self._seen
        self._frame = finest if detailed and finest.size > self.image.size else self.image
        self._found: tuple[np.ndarray, np.ndarray] | None = None
        if not is_drawn:
            self._find()  # Now, so that its time counts for every family that shares it.

    def leaf(self) -> np.ndarray:
        if self._drawn.leaf is None:
            return self._fitted(self._find()[0]) | self.lesion()
        return self._fitted(self._drawn.leaf)

    def lesion(self) -> np.ndarray:
        lesion = self._fitted(self._find()[1] if self._drawn.lesion is None else self._drawn.lesion)
        return lesion if self._drawn.leaf is None else lesion & self.leaf()

    def region(self, mask: np.ndarray) -> "Region":
        """One of its masks, on the resized photo."""
        if self._frame is self.image:
            return Region(self.image, mask)
        return Region(*_shrunk_within(self._frame, mask, self.image.shape))

    def _find(self) -> tuple[np.ndarray, np.ndarray]:
        if self._found is None:
            leaf = self._drawn.leaf
            outline = None if leaf is None else fit_mask(leaf, self._seen.shape)
            self._found = self._segmenter.masks(as_rgb(self._seen), outline)
        return self._found

    def _fitted(self, mask: np.ndarray) -> np.ndarray:
        return fit_mask(mask, self._frame.shape)


def _shrunk_within(
    image: np.ndarray, mask: np.ndarray, shape: tuple[int, ...]
) -> tuple[np.ndarray, np.ndarray]:
    """Each new pixel is the mean of those inside the mask alone, and no small piece is lost."""

    def means(values: np.ndarray) -> np.ndarray:  # In 16 bits, as a speck is a small part of one.
        return resize(np.multiply(values, 257, dtype=np.uint16), (shape[1], shape[0]))

    inside = mask.view(np.uint8)
    cover = means(inside * np.uint8(255)) / np.float32(2**16 - 1)
    is_peak = (cover > 0) & (cover == cv2.dilate(cover, np.ones((3, 3), np.uint8)))
    sums = np.atleast_3d(means(cv2.copyTo(image, inside)))
    small = sums / (257 * np.maximum(cover, 2**-16))[..., None]
    return np.rint(small).clip(0, 255).astype(np.uint8).reshape(shape), (cover > 0.5) | is_peak


class Region:
    """Some of a photo's pixels, in the forms that several families need.

    Attributes
    ----------
    image, grey : ndarray of uint8
        The whole photo, as it came and in grey.
    mask : ndarray of bool or None
        The pixels that count. None is all of them.
    box : tuple of slice
        The rows and columns that hold them.
    area : int
        Their number.
    """

    def __init__(self, image: np.ndarray, mask: np.ndarray | None = None) -> None:
        self.image, self.grey, self.mask = image, as_grey(image), mask
        self.box = np.s_[0 : len(image), 0 : image.shape[1]] if mask is None else bounding_box(mask)
        self.area = self.grey.size if mask is None else int(np.count_nonzero(mask))
        self._levels: dict[tuple[int, int], np.ndarray] = {}
        self._channels: dict[tuple[str, ...], list[Region]] = {}

    def in_channels(self, channels: Channels) -> list["Region"]:
        """The region once for each channel, with that in place of its grey."""
        if (names := channel_names(channels)) == (GREY,):
            return [self]
        if names not in self._channels:
            self._channels[names] = [
                self._with(plane) for plane in split_channels(self.image, names)
            ]
        return self._channels[names]

    def _with(self, grey: np.ndarray) -> "Region":
        other = copy.copy(self)
        other.grey, other._levels, other._channels = grey, {}, {}
        return other

    def levels(self, count: int, margin: int = 1) -> np.ndarray:
        """The box in equal steps of grey from 1 to `count`, with 0 outside and in a margin.

        >>> Region(np.uint8([[0, 127, 128]]), np.array([[False, True, True]])).levels(2).tolist()
        [[0, 0, 0, 0], [0, 1, 2, 0], [0, 0, 0, 0]]
        """
        if (count, margin) not in self._levels:
            grey = self.grey[self.box]
            padded = np.zeros(np.add(grey.shape, 2 * margin), np.uint16)
            inside = None if self.mask is None else np.ascontiguousarray(self.mask[self.box])
            _quantise(np.ascontiguousarray(grey), inside, count, margin, padded)
            self._levels[count, margin] = padded
        return self._levels[count, margin]

    def filled(self, image: np.ndarray) -> np.ndarray:
        """One of its images, with the region's own mean outside it, so that filters see no more."""
        assert self.mask is not None
        inside = self.mask.view(np.uint8)
        mean = np.rint(cv2.mean(image, inside)[: 1 if image.ndim == 2 else 3]).astype(np.uint8)
        return cv2.copyTo(image, inside, np.full(image.shape, mean))

    def interior(self, radius: int) -> np.ndarray:
        """Over the box: 1 where the region holds all that lies within `radius` rows and columns."""
        if self.mask is None:
            inner = np.zeros(self.grey.shape, np.uint8)
            inner[radius:-radius, radius:-radius] = 1
            return inner
        square = np.ones((2 * radius + 1, 2 * radius + 1), np.uint8)
        inside = self.mask[self.box].view(np.uint8)
        return cv2.erode(inside, square, borderType=cv2.BORDER_CONSTANT, borderValue=0)


@kernel
def _quantise(
    grey: np.ndarray, inside: np.ndarray | None, count: int, margin: int, padded: np.ndarray
) -> None:
    for y in range(grey.shape[0]):
        row = padded[y + margin, margin:]
        for x in range(grey.shape[1]):
            row[x] = (np.uint16(grey[y, x] * np.uint16(count)) >> 8) + 1
        if inside is not None:
            for x in range(grey.shape[1]):
                row[x] *= inside[y, x]


def _at_size(image: np.ndarray, size: int | None) -> np.ndarray:
    return image if size is None else resize_to_area(image, size**2)


class WholePhoto(Stage):
    """All of a photo, as a region."""

    gives = "a region"
    needs_backdrop = True

    def __init__(self, size: int | None) -> None:
        self.size = size

    def decode_size(self) -> int:
        return max(self.size or 0, WORKING_SIZE)

    def apply(self, image: np.ndarray, photo: OpenPhoto | None) -> Region:
        return Region(_at_size(image, self.size))


class FindMasks(Stage):
    """The user's masks of the leaves and lesions, and the segmenter's for what was not drawn.

    `columns` are the user's masks that it needs, and it then reads no others. With None, it reads
    whichever a photo comes with. Models up to format 3 are not `detailed`: they resize the masks
    with the photo, and take no outline from a transparent background.
    """

    gives = "a segmented photo"
    needs_backdrop = True

    def __init__(
        self,
        segmenter: Segmenter,
        size: int | None,
        columns: Sequence[str] | None = None,
        detailed: bool = True,
    ) -> None:
        self.segmenter = segmenter
        self.size = size
        self.columns = columns
        self.detailed = detailed

    def decode_size(self) -> int:
        return max(self.size or 0, self.segmenter.decode_size())

    def masked_decode_size(self) -> int:
        """Without a `size`, more pixels would change the scale of the texture."""
        return _DRAWN_DETAIL if self.detailed and self.size else 0

    def versions(self) -> dict[str, str]:
        return super().versions() | self.segmenter.versions()

    def mask_columns(self) -> tuple[str, ...]:
        return tuple(self.columns or ())

    def reads_masks(self) -> bool:
        return self.columns is None or len(self.columns) > 0

    def on_masks(self, columns: tuple[str, ...]) -> "FindMasks":
        return FindMasks(self.segmenter, self.size, columns, self.detailed)

    def apply(self, image: np.ndarray, photo: OpenPhoto) -> Segmented:
        drawn = self._drawn(photo, image.shape)
        if drawn.leaf is None and self.detailed:
            drawn = drawn._replace(leaf=photo.cut_out(image.shape))
        return self.segmented(image, drawn)

    def segmented(self, image: np.ndarray, drawn: Drawing) -> Segmented:
        return Segmented(image, self.size, drawn, self.segmenter, self.detailed)

    def _drawn(self, photo: OpenPhoto, shape: tuple[int, ...]) -> Drawing:
        if self.columns is None:
            return photo.drawn(shape)
        masks = {column: photo.mask(column, shape) for column in self.columns}
        if "mask" in masks and "leaf_mask" not in photo.photo.masks:
            return photo.drawn(shape)  # The lesions' file may hold the outline too.
        return Drawing(masks.get("leaf_mask"), masks.get("mask"))


class SelectRegion(Stage):
    """The leaves or the lesions, as a region."""

    takes = FindMasks.gives
    gives = WholePhoto.gives

    def __init__(self, region: str) -> None:
        self.region = region

    def apply(self, image: Segmented, photo: OpenPhoto | None) -> Region:  # type: ignore[override]
        return image.region(image.leaf() if self.region == "leaf" else image.lesion())
