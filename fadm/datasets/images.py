"""The one reader that turns a file, an array or a PIL image into RGB bytes."""

import io
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Protocol, TypeGuard, TypeVar, runtime_checkable

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from fadm.datasets.colour import TAG_ERRORS, declared_codes, in_srgb
from fadm.datasets.tiff import MAGIC as TIFF_MAGIC
from fadm.datasets.tiff import check_range, open_tiff
from fadm.support.errors import ImageError, InputError

WORKING_SIZE = 256
MAX_PIXELS = 170_000_000
MAX_FILE_BYTES = 2**30
FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF")
SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".tif", ".tiff", ".webp", ".bmp", ".gif"}
    | {".heic", ".heif", ".hif", ".avif"}
)
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
"""For each EXIF orientation. Pillow's own helper also rewrites the tags, and fails on odd ones."""
Item = TypeVar("Item")
_WHITE_IN_16_BITS = 65535
_TOO_LARGE = f"more than the limit of {MAX_PIXELS // 10**6} megapixels"

ImageLike = str | os.PathLike[str] | Image.Image | np.ndarray
"""A path, a PIL image, or an array of shape (height, width) or (height, width, 1 to 4)."""


@runtime_checkable
class _ArrayLike(Protocol):
    def __array__(self) -> np.ndarray: ...


def is_path(image: object) -> TypeGuard[str | os.PathLike[str]]:
    return isinstance(image, str | os.PathLike)


def as_image_list(images: Iterable[Item]) -> list[Item]:
    """The images of a list, a stacked array, a series or a one-column table."""
    if is_path(images) or isinstance(images, Image.Image):
        raise InputError("Expected several images. For one, pass a list: [image].")
    if not isinstance(images, _ArrayLike):
        return list(images)
    array = np.asarray(images)
    if array.dtype.kind in "OU":
        if array.size != len(array):
            raise InputError(f"Expected one column of paths, but the shape is {array.shape}.")
        return array.ravel().tolist()
    if array.ndim < 3 or (array.ndim == 3 and array.shape[2] == 3 and array.shape[1] > 4):
        raise InputError(
            f"Expected several images, but the array's shape is {array.shape}. "
            "For one image, pass a list: [image]."
        )
    return list(array)


def read_image(image: ImageLike, size: int = WORKING_SIZE) -> np.ndarray:
    """An upright uint8 array: (height, width, 3) in RGB, or (height, width) for a grey array.

    A large JPEG is decoded at a reduced scale, but to no less than twice `size` on each side.
    """
    if is_path(image):
        return decode(read_bytes(image), str(image), size)
    if isinstance(image, Image.Image):
        return _from_pil(image)
    return _from_array(np.asarray(image))


def is_read(image: object) -> bool:
    """Whether it is already what `read_image` would give."""
    if type(image) is not np.ndarray or image.dtype != np.uint8 or not image.flags.c_contiguous:
        return False
    return image.ndim > 1 and image.shape[2:] in ((), (3,)) and image.size > 0


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    try:
        status = os.stat(path)  # noqa: PTH116
        if not stat.S_ISREG(status.st_mode):
            raise ImageError(str(path), "it is a folder or a device, not a file")
        if status.st_size > MAX_FILE_BYTES:
            raise ImageError(str(path), f"larger than the limit of {MAX_FILE_BYTES >> 30} GiB")
        with io.FileIO(path) as file:  # Unbuffered: each system call can cost a wait for the GIL.
            return file.readall()
    except OSError as error:
        raise ImageError(str(path), (error.strerror or str(error)).lower()) from error


def decode(data: bytes, name: str, size: int = WORKING_SIZE) -> np.ndarray:
    """Decode a file's content, whatever its suffix claims."""
    with decoding(name):
        image = open_tiff(data, MAX_PIXELS) if data.startswith(TIFF_MAGIC) else None
        image = image or open_image(data)
        if image.format in ("JPEG", "MPO"):  # For a HEIC, this would choose a thumbnail.
            image.draft("RGB", (2 * size, 2 * size))
            image.decodermaxblock = len(data)  # type: ignore[attr-defined]  # Faster than in parts.
        if image.format == "PNG" and data[24] == 16 and not image.mode.startswith("I"):
            _check_deep_png(image, data)
        image.info.update(declared_codes(image, data))
        return _from_pil(image)


def opaque_pixels(image: ImageLike | bytes) -> np.ndarray | None:
    """Where an image that has been read, or its file's content, is more opaque than transparent."""
    if isinstance(image, bytes):
        tiff = open_tiff(image, MAX_PIXELS) if image.startswith(TIFF_MAGIC) else None
        image = tiff or open_image(image)
    if isinstance(image, Image.Image):
        if not image.has_transparency_data:
            return None
        return np.asarray(upright(image)[0].convert("RGBA").getchannel("A")) > 127
    array = np.asarray(image)
    return _as_bytes(array)[..., -1] > 127 if array.shape[2:] in ((2,), (4,)) else None


def _check_deep_png(image: Image.Image, data: bytes) -> None:
    """Pillow keeps only the high byte of 16-bit colour, so a dark one is read again in full."""
    if np.atleast_3d(np.asarray(image))[..., :3].max() <= 255 // 4:
        import cv2

        deep = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
        check_range(int(np.atleast_3d(deep)[..., :3].max()), _WHITE_IN_16_BITS)


@contextmanager
def decoding(name: str, passing: type[Exception] = MemoryError) -> Iterator[None]:
    """Turn whatever a decoder raises into an `ImageError` with the cause."""
    try:
        yield
    except (MemoryError, passing):
        raise
    except InputError as error:
        raise ImageError(name, str(error)) from error
    except Image.DecompressionBombError as error:
        raise ImageError(name, _TOO_LARGE) from error
    except UnidentifiedImageError as error:
        raise ImageError(
            name, "not a JPEG, PNG, TIFF, WebP, BMP, GIF, HEIC or AVIF image"
        ) from error
    except Exception as error:
        raise ImageError(name, f"truncated or damaged ({error})") from error


def open_image(data: bytes) -> Image.Image:
    """The image with only its header read."""
    if not data:
        raise InputError("the file is empty")
    if data[4:8] != b"ftyp":
        image = Image.open(io.BytesIO(data), formats=FORMATS)
    elif b"avi" in data[8 : int.from_bytes(data[:4])]:
        image = Image.open(io.BytesIO(data), formats=["AVIF"])
    else:  # Only HEIC pays for loading its library.
        from pi_heif import HeifImageFile

        image = HeifImageFile(io.BytesIO(data))
    if image.width * image.height > MAX_PIXELS:
        raise Image.DecompressionBombError
    return image


def upright(image: Image.Image) -> tuple[Image.Image, Image.Exif]:
    """The image turned as its EXIF says, and that EXIF. A mistyped tag does not cost the photo."""
    image.load()  # Pillow turns a TIFF as it loads it.
    with suppress(*TAG_ERRORS):
        exif = image.getexif()
        turn = (
            _TURNS.get(int(np.ravel(exif.get(ExifTags.Base.Orientation, 1))[0])) if exif else None
        )
        return image if turn is None else image.transpose(turn), exif
    return image, Image.Exif()


def _from_pil(image: Image.Image) -> np.ndarray:
    (image, exif), info = upright(image), image.info
    if image.mode.startswith("I") or image.mode == "F":  # Pillow's conversion would clip these.
        deep = np.asarray(image)
        if image.mode != "F":
            _check_span(deep, _WHITE_IN_16_BITS)
            deep = deep.astype(np.uint16)
        image = Image.fromarray(_from_array(deep))
    alpha = image.convert("RGBA").getchannel("A") if image.has_transparency_data else None
    if image.mode not in ("RGB", "L", "CMYK"):
        image = image.convert("RGBA" if alpha else "RGB").convert(
            "L" if image.mode == "LA" else "RGB"
        )
    rgb = np.asarray(in_srgb(image, info, exif))
    return _from_array(np.dstack([rgb, np.asarray(alpha)])) if alpha else rgb


def _from_array(array: np.ndarray) -> np.ndarray:
    if array.size == 0 or array.ndim not in (2, 3) or (array.ndim == 3 and array.shape[2] > 4):
        raise InputError(f"an image's shape is (height, width[, channels]), not {array.shape}")
    array = _as_bytes(array)
    if array.ndim == 3 and array.shape[2] in (2, 4):
        # What lies under a transparent pixel is arbitrary, so the image is laid on white.
        colour, alpha = array[..., :-1], array[..., -1:]
        opaque = alpha.min() == 255
        array = colour if opaque else 255 - ((255 - colour) * alpha.astype("u2") + 127) // 255
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    return np.ascontiguousarray(array, np.uint8)


def _as_bytes(array: np.ndarray) -> np.ndarray:
    if array.dtype == np.uint8:
        return array
    if array.dtype.kind not in "biuf":
        raise InputError(f"an image holds numbers, not {array.dtype}")
    if array.dtype.kind == "u" and array.dtype.itemsize == 2:
        return _from_16_bits(array)
    white = 1 if array.dtype.kind in "bf" else 255
    _check_span(array, white)
    return np.rint(array * np.float32(255 / white)).astype(np.uint8)


def _from_16_bits(array: np.ndarray) -> np.ndarray:
    """As the array's PNG would be read, or refused."""
    bands = np.atleast_3d(array)
    is_colour = bands.shape[2] >= 3
    check_range(int(bands[..., : 3 if is_colour else 1].max()), _WHITE_IN_16_BITS)
    if bands.shape[2] > 1:
        return (array >> 8).astype(np.uint8)
    return np.rint(array * np.float32(255 / _WHITE_IN_16_BITS)).astype(np.uint8)


def _check_span(array: np.ndarray, white: int) -> None:
    if not (array.min() >= -1e-3 and array.max() <= white + 1e-3):
        raise InputError(
            f"{array.dtype} pixels must lie in 0–{white}, but span {array.min()} to {array.max()}"
        )


def as_rgb(image: np.ndarray) -> np.ndarray:
    return image if image.ndim == 3 else np.stack([image] * 3, axis=2)


def edge_of(image: np.ndarray) -> np.ndarray:
    """The pixels of the four sides, in one row. Each corner is there twice."""
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])
