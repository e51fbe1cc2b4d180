"""PNG files of masks. Image libraries take five times as long over one of 12 megapixels."""

import struct

import numpy as np
from zlib_ng import zlib_ng

_LEVEL = 2
"""As quick as level 1 on a mask, at a quarter of the size."""


def as_png(picture: np.ndarray) -> bytes:
    """Of bytes, in grey or RGB, or of a boolean mask, which is white on black."""
    height, width = picture.shape[:2]
    rows = np.empty((height, 1 + picture[0].size), np.uint8)
    rows[:, 0] = 0  # Each begins by naming no filter.
    gain = np.uint8(255 if picture.dtype == bool else 1)
    np.multiply(picture.reshape(height, -1).view(np.uint8), gain, out=rows[:, 1:])
    colour_type = 0 if picture.ndim == 2 else 2
    chunks = {
        b"IHDR": struct.pack(">IIBBxxx", width, height, 8, colour_type),
        b"IDAT": zlib_ng.compress(rows.data, _LEVEL),
        b"IEND": b"",
    }
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        len(data).to_bytes(4) + name + data + zlib_ng.crc32(name + data).to_bytes(4)
        for name, data in chunks.items()
    )
