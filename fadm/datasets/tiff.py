"""The TIFFs that Pillow misreads: deep, planar, or with further bands."""

import io
from typing import TYPE_CHECKING

import numpy as np
from PIL import ExifTags, Image

from fadm.support.errors import InputError

if TYPE_CHECKING:
    from tifffile import TiffPage

MAGIC = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_WHITE_IS_ZERO, _GREY, _RGB, _CMYK = 0, 1, 2, 5
_PREMULTIPLIED, _ALPHA = 1, 2
_MOST_BYTES = 2**31


def open_tiff(data: bytes, most_pixels: int) -> Image.Image | None:
    """The first image in 8 bits, with its profile and orientation. None if Pillow reads it well."""
    import tifffile

    with tifffile.TiffFile(io.BytesIO(data)) as file:
        page = file.pages.first
        if page.is_dng or data[8:10] == b"CR" or (page.is_reduced and page.subifds):
            raise InputError("a camera's raw file; export it as a JPEG or TIFF")
        if (channels := (file.imagej_metadata or {}).get("channels", 1)) > page.samplesperpixel:
            raise InputError(f"a stack of {channels} channels; save it as one RGB image")
        colours = {_RGB: 3, _CMYK: 4}.get(page.photometric, 1)
        shallow = page.bitspersample <= 8 and page.sampleformat == 1
        if page.photometric not in (_WHITE_IS_ZERO, _GREY, _RGB, _CMYK) or (
            shallow and page.samplesperpixel == colours and page.planarconfig == 1
        ):
            return None
        if page.imagewidth * page.imagelength > most_pixels or page.nbytes > _MOST_BYTES:
            raise Image.DecompressionBombError
        planes, depth, height, width, samples = page.shaped
        bands = page.asarray(maxworkers=1).reshape(planes, depth, height, width, samples)[:, 0]
        image = _as_image(np.moveaxis(bands, 0, -1).reshape(height, width, -1), colours, page)
        image.info["icc_profile"] = page.tags.valueof("InterColorProfile")
        image.getexif()[ExifTags.Base.Orientation] = page.tags.valueof("Orientation", 1)
        return image


def _as_image(bands: np.ndarray, colours: int, page: "TiffPage") -> Image.Image:
    extra, kinds = bands[..., colours:], tuple(page.extrasamples)
    alphas = [at for at, kind in enumerate(kinds) if kind in (_PREMULTIPLIED, _ALPHA)]
    undeclared = extra.shape[2] > len(kinds) and extra.min() != extra.max()
    if undeclared or (colours == 1 and extra.shape[2] > len(alphas)):
        raise InputError(
            f"it has {bands.shape[2]} bands, and does not say which are red, green and blue, or "
            "what the rest are; save it as RGB"
        )
    pixels = _in_bytes(bands[..., :colours], page)
    pixels = 255 - pixels if page.photometric == _WHITE_IS_ZERO else pixels
    mode = {1: "L", 3: "RGB", 4: "CMYK"}[colours]
    if alphas and colours < 4:
        mode += "a" if kinds[alphas[0]] == _PREMULTIPLIED else "A"
        pixels = np.dstack([pixels, _in_bytes(extra[..., alphas[0]], page, colour=False)])
    image = Image.frombytes(mode, pixels.shape[1::-1], pixels.tobytes())
    return image.convert(mode.upper())


def _in_bytes(values: np.ndarray, page: "TiffPage", colour: bool = True) -> np.ndarray:
    low, high, signed = values.min(), values.max(), values.dtype.kind == "i"
    full = 1 if values.dtype.kind == "f" else 2 ** (page.bitspersample - signed) - 1
    # Some programs put the brightest pixel in these tags, so only a full range is believed.
    tags = (np.max(page.tags.valueof(name, 0)) for name in ("SMaxSampleValue", "MaxSampleValue"))
    ranges = [float(top) for top in tags if top >= max(high, 255) and np.log2(top + 1.0) % 1 == 0]
    if values.dtype.kind == "f" and high <= 1.001:
        ranges = []
    white = min(ranges, default=full)
    if not (low >= -1e-3 and high <= white + 1e-3):
        raise InputError(f"its values span {low:g} to {high:g}, and it does not say what white is")
    if colour and not ranges and full > 4095:
        check_range(int(high), int(full))
    if white == 65535 and values.shape[-1] > 1:
        return (values.astype(np.uint16) >> 8).astype(np.uint8)  # As Pillow reads a 16-bit PNG.
    return np.rint(values * np.float32(255 / white)).astype(np.uint8)


def check_range(high: int, white: int) -> None:
    """Cameras put 10 to 14 bits in 16, and nothing then tells such a file from a very dark one."""
    if 0 < high <= white // 4:
        raise InputError(
            f"it has {white.bit_length()} bits but uses only the lowest {high.bit_length()}, and "
            "does not declare its range; scale it to the full range, or set a TIFF's MaxSampleValue"
        )
