"""A photo as the engine takes it: where its pixels are, and what comes with them."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from fadm.datasets.dataset import MASK_COLUMNS, Dataset
from fadm.datasets.images import (
    WORKING_SIZE,
    ImageLike,
    as_image_list,
    decode,
    is_path,
    opaque_pixels,
    read_bytes,
    read_image,
)
from fadm.datasets.legends import Legend
from fadm.datasets.masks import Drawing, fit_mask, read_drawing, read_mask_file
from fadm.engine.stage import Chain
from fadm.support.errors import InputError

_MOST_OPAQUE = 0.95
"""A cut-out leaf fills less of its frame. Above this, the rest is a stray edge or round corners."""


@dataclass(frozen=True, eq=False)
class Photo:
    """Nothing is read until the pixels are needed. `numpy.asarray` gives them.

    Attributes
    ----------
    source : path, array or PIL image
    masks : dict of str to str
        The files of the user's masks, by their manifest column.
    stages : tuple of Stage
        This photo's own, such as the turn of an augmented copy. They come before any chain.
    shown : str
        Its name in tables, if that is not its path.
    legend : dict, optional
        What the masks' values mean.
    cells : dict of str to str
        Its row of the manifest, by the columns' names in lower case.
    """

    source: ImageLike
    masks: Mapping[str, str] = field(default_factory=dict)
    stages: Chain = ()
    shown: str = ""
    legend: Legend | None = None
    cells: Mapping[str, str] = field(default_factory=dict, kw_only=True)

    def name(self, position: int = 0) -> str:
        return self.shown or (str(self.source) if is_path(self.source) else f"image {position}")

    def __str__(self) -> str:
        return self.name()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return np.array(pixels(self), dtype)


Photos: TypeAlias = Dataset | Iterable[ImageLike | Photo]
"""Also a stacked array, a series or a one-column table."""


def as_photo(image: ImageLike | Photo) -> Photo:
    return image if isinstance(image, Photo) else Photo(image)


def as_photos(images: Photos) -> list[Photo]:
    if not isinstance(images, Dataset):
        return [as_photo(image) for image in as_image_list(images)]
    masks = {column: images.mask_paths(column) for column in MASK_COLUMNS}
    return [
        Photo(
            path,
            {column: files[row] for column, files in masks.items() if files[row]},
            legend=images.legend,
            cells=cells,
        )
        for row, (path, cells) in enumerate(zip(images.paths, images.cells(), strict=True))
    ]


def pixels(image: ImageLike | Photo, size: int = WORKING_SIZE) -> np.ndarray:
    """One photo's pixels, after its own stages."""
    photo = as_photo(image)
    return OpenPhoto(photo).pixels(size, photo.stages)


class OpenPhoto:
    """A photo at work. Each file is read once, so an edit mid-run cannot poison the cache."""

    def __init__(self, photo: Photo) -> None:
        self.photo = photo
        self.data = read_bytes(photo.source) if is_path(photo.source) else None
        self._mask_data: dict[str, bytes] = {}
        self._digest = b""
        self.size, self.is_moved = WORKING_SIZE, False
        """Of the image at work: the size that it was read for, and whether a stage has moved it."""
        self._decoded: dict[int, np.ndarray] = {}
        self._drawings: dict[int, Drawing] = {}

    def digest(self, own: Chain, columns: Iterable[str]) -> bytes:
        """Of the file, these own stages, and the masks that they and `columns` name."""
        assert self.data is not None
        self._digest = digest = self._digest or hashlib.sha256(self.data).digest()
        if masked := {*columns, *(name for stage in own for name in stage.mask_columns())}:
            for column in sorted({*masked, *self.photo.masks}):
                digest += hashlib.sha256(self._read_mask(column)).digest()
            # A COCO file is looked up by the photo's name.
            names = [
                self.photo.source
                for path in self.photo.masks.values()
                if path.casefold().endswith(".json")
            ]
            digest += ascii((names, self.photo.legend)).encode()
        return digest + "".join(stage.identity() for stage in own).encode()

    def pixels(self, size: int, own: Chain) -> np.ndarray:
        source = self.photo.source
        image = read_image(source) if self.data is None else decode(self.data, str(source), size)
        self.size, self._decoded[size] = size, image
        for stage in own:
            image = np.asarray(stage.apply(image, self))
        return image

    def drawing(self) -> Drawing:
        """The user's masks for the photo as it was decoded, before its own stages."""
        if self.size not in self._drawings:
            files = {
                column: (path, self._read_mask(column)) for column, path in self.photo.masks.items()
            }
            image, name = self._decoded[self.size], str(self.photo)
            self._drawings[self.size] = read_drawing(files, image, name, self.photo.legend)
        return self._drawings[self.size]

    def cut_out(self, shape: tuple[int, ...]) -> np.ndarray | None:
        """As `mask`, for what a transparent background leaves. None if it has no such thing."""
        if self.is_moved:
            return None
        opaque = opaque_pixels(self.photo.source if self.data is None else self.data)
        if opaque is None or not 0 < opaque.mean() < _MOST_OPAQUE:
            return None
        return self._placed(fit_mask(opaque, self._decoded[self.size].shape), shape)

    def mask(self, column: str, shape: tuple[int, ...]) -> np.ndarray:
        """The user's mask for an image of this shape, turned as the photo's own stages turn it."""
        self._read_mask(column)
        mask = self.drawing().lesion if column == "mask" else self.drawing().leaf
        assert mask is not None
        return self._placed(mask, shape)

    def drawn(self, shape: tuple[int, ...]) -> Drawing:
        """As `mask`, for whichever masks the photo has. A lesions' file may hold the leaves too."""
        if not self.photo.masks:
            return Drawing(None, None)
        leaf, lesion = (None if m is None else self._placed(m, shape) for m in self.drawing())
        return Drawing(leaf, lesion)

    def _placed(self, mask: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        for stage in self.photo.stages:
            if stage.moves_pixels:
                mask = stage.transform_one(mask * np.uint8(255)) > 127
        return fit_mask(mask, shape)

    def _read_mask(self, column: str) -> bytes:
        if column not in self.photo.masks:
            raise InputError(f"it has no {column}, and the model needs one")
        if column not in self._mask_data:
            self._mask_data[column] = read_mask_file(self.photo.masks[column])
        return self._mask_data[column]
