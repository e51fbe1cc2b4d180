"""How much memory the work on one photo may take."""

import heapq
import os
from collections.abc import Sequence
from contextlib import suppress

from fadm.datasets.images import decoding, is_path, open_image, read_bytes
from fadm.engine.photo import Photo
from fadm.support.errors import InputError

_BYTES_A_PIXEL = 13
"""Measured on `segment`, whose masks and overlay are the most that any job holds."""
_FILES_OPENED = 4
"""The largest files are taken to have the most pixels, as opening every file would be slow."""


def bytes_a_photo(photos: Sequence[Photo]) -> int:
    """For the largest of them. A file that cannot be read is left to the worker to report."""
    sizes: dict[str | os.PathLike[str], int] = {}
    for photo in photos:
        if is_path(photo.source):
            with suppress(OSError, ValueError):
                sizes[photo.source] = os.path.getsize(photo.source)  # noqa: PTH202  Twice as fast.
    pixels = [0]
    for path in heapq.nlargest(_FILES_OPENED, sizes, key=sizes.__getitem__):
        with suppress(InputError), decoding(str(path)), open_image(read_bytes(path)) as image:
            pixels.append(image.width * image.height)
    return _BYTES_A_PIXEL * max(pixels)
