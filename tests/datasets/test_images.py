import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from fadm.datasets.images import as_image_list, decode, read_image
from fadm.support.errors import ImageError, InputError

RGB = np.random.default_rng(0).integers(0, 256, (24, 40, 3), np.uint8)


def encoded(image, format, **options):
    image = image if isinstance(image, Image.Image) else Image.fromarray(image)
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def turned(format, **options):
    exif = Image.Exif()
    exif[0x0112] = 6
    return encoded(np.ascontiguousarray(np.rot90(RGB)), format, exif=exif, **options)


def sixteen_bit(suffix):
    import cv2

    return cv2.imencode(suffix, RGB[..., ::-1].astype(np.uint16) * 257)[1].tobytes()


LOSSLESS = {
    "png": lambda: encoded(RGB, "PNG"),
    "bmp": lambda: encoded(RGB, "BMP"),
    "tiff": lambda: encoded(RGB, "TIFF", compression="tiff_lzw"),
    "webp": lambda: encoded(RGB, "WEBP", lossless=True),
    "alpha": lambda: encoded(Image.fromarray(RGB).convert("RGBA"), "PNG"),
    "cmyk": lambda: encoded(Image.fromarray(RGB).convert("CMYK"), "TIFF"),
    "16-bit png": lambda: sixteen_bit(".png"),
    "16-bit tiff": lambda: sixteen_bit(".tiff"),
    "turned png": lambda: turned("PNG"),
    "turned tiff": lambda: turned("TIFF"),
    "turned webp": lambda: turned("WEBP", lossless=True),
}


@pytest.mark.parametrize("form", LOSSLESS)
def test_each_lossless_form_gives_the_same_pixels_whatever_its_name(form, tmp_path):
    (path := tmp_path / "ধান leaf.JPG").write_bytes(LOSSLESS[form]())
    np.testing.assert_array_equal(read_image(path), RGB)
    np.testing.assert_array_equal(read_image(Image.open(path)), RGB)


@pytest.mark.parametrize("format", ["PNG", "TIFF"])
def test_sixteen_bit_grey_is_scaled_and_not_clipped(format):
    grey = np.array([[0, 257, 128 * 257, 65535]], np.uint16)
    assert decode(encoded(grey, format), "x").tolist() == [[[v] * 3 for v in (0, 1, 128, 255)]]


def test_a_palette_gives_its_colours():
    image = Image.new("P", (2, 1))
    image.putpalette([10, 200, 30, 150, 80, 20])
    image.putdata([1, 0])
    assert decode(encoded(image, "PNG"), "x").tolist() == [[[150, 80, 20], [10, 200, 30]]]


def test_what_is_transparent_is_white():
    rgba = np.array([[[9, 9, 9, 0], [0, 100, 200, 255], [55, 55, 55, 51]]], np.uint8)
    expected = [[[255, 255, 255], [0, 100, 200], [215, 215, 215]]]
    assert decode(encoded(rgba, "PNG"), "x").tolist() == read_image(rgba).tolist() == expected


def test_heic_is_read_upright():
    import pillow_heif

    ramp = np.dstack(np.meshgrid(np.arange(0, 192, 2), np.arange(0, 128, 2), [90])).astype("u1")
    exif = Image.Exif()
    exif[0x0112] = 6
    heif = pillow_heif.from_pillow(Image.fromarray(np.ascontiguousarray(np.rot90(ramp))))
    heif.save(file := io.BytesIO(), quality=95, exif=exif.tobytes())
    assert np.abs(decode(file.getvalue(), "x").astype(int) - ramp).mean() < 3


@pytest.mark.parametrize(
    "array",
    [RGB, RGB.astype(np.uint16) * 257, RGB / 255, (RGB / 255).astype("f4"), RGB.astype(int)],
)
def test_arrays_of_each_type_agree(array):
    np.testing.assert_array_equal(read_image(array), RGB)


@pytest.mark.parametrize("array", [RGB * 1.0, RGB / -255, np.full((4, 4), np.nan), RGB[:0]])
def test_ambiguous_arrays_are_refused(array):
    with pytest.raises(InputError, match=r"must lie in|shape"):
        read_image(array)


def test_a_large_jpeg_is_reduced_to_no_less_than_twice_the_working_size():
    data = encoded(Image.new("RGB", (4000, 3000), "green"), "JPEG")
    assert decode(data, "x").shape == (750, 1000, 3)
    assert decode(data, "x", size=500).shape == (1500, 2000, 3)


def huge_png(side):
    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(b"0")) + chunk(b"IEND", b"")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"<html>", "not a JPEG"),
        (encoded(RGB, "JPEG")[:-300], "truncated"),
        (encoded(RGB, "PNG")[:-300], "truncated"),
        (b"\0\0\0\x18ftypheic" + bytes(40), "damaged"),
        (huge_png(15_000), "megapixels"),
        (huge_png(100_000), "megapixels"),
    ],
    ids=range(7),
)
def test_a_bad_file_is_named_with_its_cause(data, cause):
    with pytest.raises(ImageError, match=f"leaf.jpg: .*{cause}"):
        decode(data, "leaf.jpg")


@pytest.mark.parametrize("one", ["leaf.jpg", RGB, RGB[..., 0], Image.fromarray(RGB)])
def test_one_image_is_not_taken_for_many(one):
    with pytest.raises(InputError, match="pass a list"):
        as_image_list(one)
