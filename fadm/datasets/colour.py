"""Bringing a photo's colours to sRGB, from the space that its file declares."""

import io
import re
import struct
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from PIL import ExifTags, Image

from fadm.support.errors import InputError

if TYPE_CHECKING:
    from PIL.ImageCms import ImageCmsTransform

TAG_ERRORS = (
    OSError,
    SyntaxError,
    ValueError,
    TypeError,
    LookupError,
    ArithmeticError,
    struct.error,
)
"""What Pillow raises for a mistyped tag, which does not cost the photo."""
_UNCALIBRATED = 0xFFFF
_SRGB = (0.64, 0.33, 0.30, 0.60, 0.15, 0.06)
_ADOBE_RGB = (0.64, 0.33, 0.21, 0.71, 0.15, 0.06)
_BY_CODE = {9: (0.708, 0.292, 0.17, 0.797, 0.131, 0.046), 12: (0.68, 0.32, 0.265, 0.69, 0.15, 0.06)}
"""The primaries' (x, y) for BT.2020 and Display P3, which a HEIC may name without a profile."""
_HDR_CURVES = {16: "PQ", 18: "HLG"}
"""By their code for the transfer characteristics, in ITU-T H.273."""
_D65 = np.array([0.9505, 1, 1.0891])
_LEVELS = np.arange(256) / 255
SRGB_LIGHT = np.where(_LEVELS > 0.04045, ((_LEVELS + 0.055) / 1.055) ** 2.4, _LEVELS / 12.92)


def declared_codes(image: Image.Image, data: bytes) -> dict[str, dict[str, int]]:
    """An AVIF's or a PNG's colour codes, which Pillow skips, in the form that a HEIC's come in."""
    found = None
    if image.format == "AVIF":
        # The first is the main image's. A later one can be that of a gain map.
        found = re.search(rb"colr(?:prof|rICC|nclx\0(.)\0(.))", data.partition(b"mdat")[0], re.S)
    elif image.format == "PNG":
        found = re.search(rb"\0\0\0\x04cICP(.)(.)", data[: data.find(b"IDAT")], re.S)
    if not found or not found[1]:
        return {}
    codes = {"color_primaries": ord(found[1]), "transfer_characteristics": ord(found[2])}
    return {"nclx_profile": codes}


def _refuse_hdr(info: dict) -> None:
    """Its colours depend on the screen, so no one conversion gives those of a plain photo."""
    code = info.get("nclx_profile", {}).get("transfer_characteristics")
    if tag := re.search(rb"cicp\0\0\0\0.(.)", info.get("icc_profile") or b"", re.S):
        code = ord(tag[1])
    if code in _HDR_CURVES:
        raise InputError(
            f"it is an HDR photo ({_HDR_CURVES[code]}), whose colours would be misread; export it "
            "as a standard (SDR) JPEG, or turn HDR off in the camera"
        )


def in_srgb(image: Image.Image, info: dict, exif: Image.Exif) -> Image.Image:
    """An RGB, grey or CMYK image as RGB. One that declares no other space is left as it is."""
    _refuse_hdr(info)
    if profile := info.get("icc_profile"):
        if transform := _transform(profile, image.mode):
            return transform.apply(image)
    elif primaries := _BY_CODE.get(info.get("nclx_profile", {}).get("color_primaries")):
        return _from_primaries(image, primaries, SRGB_LIGHT)
    elif exif and _says_adobe_rgb(exif):
        return _from_primaries(image, _ADOBE_RGB, _LEVELS ** (563 / 256))
    return image if image.mode == "RGB" else image.convert("RGB")


@lru_cache(maxsize=16)
def _transform(profile: bytes, mode: str) -> "ImageCmsTransform | None":
    """None for sRGB under any name, and for a profile that is damaged or is for other channels."""
    from PIL import ImageCms

    try:
        source, target = io.BytesIO(profile), ImageCms.createProfile("sRGB")
        # Without its one-pixel cache, threads can share it.
        transform = ImageCms.buildTransform(
            source, target, mode, "RGB", flags=ImageCms.Flags.NOCACHE
        )
    except ImageCms.PyCMSError:
        return None
    grid = np.indices((6, 6, 6), np.uint8).reshape(3, 1, -1).transpose(1, 2, 0) * np.uint8(51)
    sample = Image.fromarray(np.ascontiguousarray(grid)).convert(mode)
    change = np.asarray(transform.apply(sample), int) - np.asarray(sample.convert("RGB"))
    return transform if np.abs(change).mean() > 0.5 else None


def _says_adobe_rgb(exif: Image.Exif) -> bool:
    """Cameras embed no profile for it, and mark it in two EXIF tags instead."""
    with suppress(*TAG_ERRORS):
        space = exif.get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.ColorSpace)
        return space == _UNCALIBRATED and exif.get_ifd(ExifTags.IFD.Interop).get(1) == "R03"
    return False


def _from_primaries(
    image: Image.Image, primaries: tuple[float, ...], light: np.ndarray
) -> Image.Image:
    import cv2

    mix = np.linalg.solve(_to_xyz(_SRGB), _to_xyz(primaries))
    linear = cv2.LUT(np.asarray(image.convert("RGB")), np.rint(light * 65535).astype(np.uint16))
    levels = np.interp(np.arange(65536) / 65535, SRGB_LIGHT, np.arange(256)).round()
    return Image.fromarray(levels.astype(np.uint8)[cv2.transform(linear, mix)])


def _to_xyz(primaries: tuple[float, ...]) -> np.ndarray:
    x, y = np.reshape(primaries, (3, 2)).T
    columns = np.array([x, y, 1 - x - y])
    return columns * np.linalg.solve(columns, _D65)
