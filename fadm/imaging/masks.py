"""Masks that the user supplies, in a manifest's `mask` and `leaf_mask` columns."""

import hashlib
import io
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageOps

from fadm.datasets.dataset import Dataset
from fadm.datasets.images import FORMATS, ImageLike, read_bytes, read_image
from fadm.imaging.segment import overlay
from fadm.support.errors import ImageError, InputError
from fadm.support.files import PathLike

_JPEG_NOISE = 32


@dataclass(frozen=True)
class MaskedImage:
    """A photo, black outside its mask. Neither file is read until the pixels are needed.

    Parameters
    ----------
    source, mask_path : path
        The mask is read by `read_mask`. It may be a scaled copy of the photo's frame.
    """

    source: PathLike
    mask_path: PathLike

    def recipe(self) -> bytes:
        """What decides the pixels besides the photo, for the cache's key."""
        return b"mask1" + hashlib.sha256(read_bytes(self.mask_path)).digest()

    def apply(self, image: np.ndarray) -> np.ndarray:
        return overlay(image, read_mask(self.mask_path, image.shape))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self.apply(read_image(self.source)), dtype)

    def __str__(self) -> str:
        return str(self.source)


def with_masks(dataset: Dataset) -> list[ImageLike]:
    """The dataset's photos as `MaskedImage`s, or as paths if it names no masks."""
    masks = mask_paths(dataset, "mask")
    if not any(masks):
        return list(dataset.paths)
    if not all(masks):  # Otherwise, whether a photo is masked could give its class away.
        raise InputError(
            f"{dataset.names[masks.index('')]} has no mask, though other photos do. "
            "Give each photo one (all black, if it has no lesion), or drop the 'mask' column."
        )
    return [MaskedImage(path, mask) for path, mask in zip(dataset.paths, masks, strict=True)]


def mask_paths(dataset: Dataset, column: str) -> list[str]:
    """The absolute path of each photo's mask in this column, or "" where there is none."""
    found = [name for name in dataset.columns if name.casefold() == column]
    if not found:
        return [""] * len(dataset)
    folder = _manifest_folder(dataset)
    return [cell and str(folder / cell.replace("\\", "/")) for cell in dataset.columns[found[0]]]


def _manifest_folder(dataset: Dataset) -> Path:
    """Told from a relative name and its path, as `source` may be an archive."""
    for path, name in zip(dataset.paths, map(Path, dataset.names), strict=True):
        if not name.is_absolute():
            return Path(path).parents[len(name.parts) - 1]
    return dataset.source.parent if dataset.source else Path.cwd()


def read_mask(path: PathLike, shape: tuple[int, ...]) -> np.ndarray:
    """A boolean mask for a photo of this shape: true where the file is neither black nor clear."""
    try:
        image = Image.open(io.BytesIO(read_bytes(path)), formats=FORMATS)
        ImageOps.exif_transpose(image, in_place=True)
        mask = _marked(image)
    except ImageError as error:
        raise ImageError(str(path), f"its mask cannot be read ({error.cause})") from error
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise ImageError(str(path), "its mask is damaged, too large or not an image") from error
    rounding = 1 / min(mask.shape) + 1 / min(shape[:2])
    if abs(np.log(mask.shape[0] / mask.shape[1] * shape[1] / shape[0])) > rounding:
        raise ImageError(
            str(path),
            f"its mask is {image.width}×{image.height}, not in the upright photo's proportions",
        )
    return fit_mask(mask, shape)


def _marked(image: Image.Image) -> np.ndarray:
    """The photo reader will not do: it turns clear pixels white, and a 16-bit 1 black."""
    if image.has_transparency_data:
        pixels = np.asarray(image.convert("RGBA"))
        if pixels[..., 3].min() == 0:
            painted = (pixels[..., 3] > 0) & pixels[..., :3].any(axis=2)
            return painted if painted.any() else pixels[..., 3] > 0
    if image.mode == "P" or len(image.getbands()) > 1:
        levels = np.maximum.reduce([np.asarray(band) for band in image.convert("RGB").split()])
    else:
        levels = np.asarray(image)
    return levels > (max(levels.max() // 2, _JPEG_NOISE) if image.format == "JPEG" else 0)


def fit_mask(mask: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A boolean mask, stretched to the height and width of `shape`."""
    mask = np.ascontiguousarray(mask, bool)
    if mask.shape == shape[:2]:
        return mask
    return cv2.resize(mask.view(np.uint8) * np.uint8(255), (shape[1], shape[0])) > 127
