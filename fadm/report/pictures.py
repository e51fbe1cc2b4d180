"""Small pictures, held inside a page."""

import base64
import io

import numpy as np
from PIL import Image

from fadm.engine.photo import pixels as read_pixels
from fadm.imaging.preprocess import fit_within
from fadm.support.errors import ImageError

SIDE = 176


def read_sample(path: str) -> np.ndarray | None:
    """None if the file has gone since the run read it: that must not cost the results."""
    try:
        return read_pixels(path)
    except ImageError:
        return None


def data_address(pixels: np.ndarray | None) -> str:
    """A thumbnail as a `data:` address, without the photo's metadata. Empty for None."""
    if pixels is None:
        return ""
    small = fit_within(pixels, min(SIDE, max(pixels.shape[:2])))
    Image.fromarray(small).save(file := io.BytesIO(), "JPEG", quality=80)
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"


def thumbnail(path: str) -> str:
    return data_address(read_sample(path))
