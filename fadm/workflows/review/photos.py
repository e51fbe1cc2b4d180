"""The photos of a review, which the page knows by their numbers."""

import io
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from fadm.datasets.dataset import Dataset
from fadm.datasets.images import as_rgb
from fadm.datasets.loading import load_photos
from fadm.datasets.partly_labelled import rows_in, with_labels_of
from fadm.engine.photo import pixels
from fadm.imaging.preprocess import fit_within
from fadm.report.text import printable
from fadm.support.errors import InputError, check_choice, check_whole
from fadm.support.files import on_any_disk

SIDES = {"small": 240, "medium": 480, "large": 1600, "full": 8192}
"""The longer side of each size of picture, in pixels. A smaller photo is not enlarged."""
PAGE, LARGEST_PAGE = 60, 400
"""How many photos are listed at a time: by default, and at most."""
_SIDE_TO_DECODED = 4
"""A JPEG is decoded to twice the size asked for, on its shorter side, which may be half as long."""
_JPEG_QUALITY = 90


class Photos:
    """Each file of a dataset, once, and without its labels."""

    def __init__(self, dataset: Dataset) -> None:
        if dataset.temporary:
            raise InputError("A manifest cannot point to photos inside a ZIP. Unpack it first.")
        self.dataset = with_labels_of(dataset.subset(np.arange(0)), dataset)

    def __len__(self) -> int:
        return len(self.dataset)

    def path(self, number: int) -> Path:
        check_whole("A photo's number", number, 0)
        if number >= len(self):
            raise InputError(f"There is no photo {number}.")
        return Path(self.dataset.paths[number])

    def name(self, number: int) -> str:
        return printable(self.dataset.names[number])

    def have_in_name(self, text: str) -> np.ndarray:
        """Whether each photo's name holds every word of this text, in any case."""
        words = on_any_disk(text.replace("\\", "/")).split()
        return np.array([all(word in name for word in words) for name in self._folded_names])

    @cached_property
    def _folded_names(self) -> list[str]:
        return list(map(on_any_disk, self.dataset.names))

    def numbers(self, paths: Sequence[Path]) -> list[int]:
        """Each file's number, or -1 if it is none of the photos."""
        if not paths:
            return []
        listed = load_photos(pd.DataFrame({"path": [str(path.absolute()) for path in paths]}))
        return rows_in(self.dataset, listed).tolist()

    def picture(self, number: int, size: str) -> bytes:
        check_choice("size", size, SIDES)
        rgb = as_rgb(pixels(self.path(number), SIDES[size] // _SIDE_TO_DECODED))
        if max(rgb.shape) > SIDES[size]:
            rgb = fit_within(rgb, SIDES[size])
        return as_jpeg(rgb)


def one_page(
    items: Sequence[int], start: int, size: int, describe: Callable[[int], dict]
) -> dict[str, Any]:
    """The last page, if the list has become too short for `start`."""
    check_whole("A page's size", size, 1, LARGEST_PAGE)
    if not 0 <= start < len(items):
        start = max(0, min(start, (len(items) - 1) // size * size))
    photos = [describe(item) for item in items[start : start + size]]
    return {"photos": photos, "start": start, "pageSize": size, "total": len(items)}


def as_jpeg(rgb: np.ndarray) -> bytes:
    """With every pixel's own colour, as a lesion may be only a few pixels wide."""
    file = io.BytesIO()
    Image.fromarray(rgb).save(file, "JPEG", quality=_JPEG_QUALITY, subsampling=0)
    return file.getvalue()
