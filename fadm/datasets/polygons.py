"""Masks that are saved as LabelMe's or COCO's JSON."""

import base64
import io
import json
from collections import defaultdict
from functools import lru_cache
from pathlib import Path, PurePath, PureWindowsPath

import numpy as np
from PIL import Image, ImageDraw

from fadm.datasets.images import MAX_PIXELS
from fadm.datasets.legends import BACKDROP, LEAF, LESION, Legend, NeedsLegend, value_key
from fadm.support.errors import InputError

_KNOWN = {
    **dict.fromkeys(["background", "backdrop", "hole", "holes"], BACKDROP),
    **dict.fromkeys(["leaf", "leaves", "healthy", "healthyleaf", "blade", "lamina"], LEAF),
}
_HEAD_BYTES = 4096
Layers = dict[str, Image.Image]
"""A one-bit picture for each label."""


def is_labelme_file(path: Path) -> bool:
    if path.suffix.casefold() != ".json" or not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(_HEAD_BYTES)
    return any(key in start for key in (b'"shapes"', b'"imagePath"', b'"imageData"'))


def read_polygons(
    data: bytes, path: str, photo: str, marks: int, legend: Legend | None
) -> np.ndarray:
    """Each pixel's part. A label is what its column `marks`, unless it names a leaf or backdrop."""
    record = _parsed(data)
    if "shapes" in record:
        size, layers = _labelme(record)
    elif "annotations" in record:
        size, layers = _coco(record, photo)
    else:
        raise InputError("its mask is JSON, but not LabelMe's or COCO's")
    drawn = {label: np.asarray(layer) for label, layer in layers.items()}
    known = _KNOWN | dict(legend or {})
    unknown = [label for label in drawn if value_key(label) not in known]
    if unknown and legend and marks == LESION:
        raise NeedsLegend.listing(path, unknown, "which the legend lacks")
    for outer in unknown if marks == LESION else ():
        inner = (
            drawn[label]
            for label in drawn
            if label != outer and known.get(value_key(label), LESION) == LESION
        )
        if any(drawn[outer][mask].mean() > 0.8 for mask in inner if mask.any()):
            raise NeedsLegend.listing(path, drawn, f"and {outer!r} could be the healthy leaf")
    parts = np.zeros(size[::-1], np.uint8)
    # A smaller shape lies on a larger one, and a lesion on any leaf.
    for label in sorted(drawn, key=lambda label: -np.count_nonzero(drawn[label])):
        part = known.get(value_key(label), marks)
        parts[drawn[label] & ((parts != LESION) | (part != LEAF))] = part
    return parts


@lru_cache(maxsize=2)
def _parsed(data: bytes) -> dict:
    """One COCO file serves every photo."""
    return json.loads(data)


def _canvas(width: int, height: int) -> tuple[tuple[int, int], Layers]:
    if width * height > MAX_PIXELS:
        raise Image.DecompressionBombError
    return (width, height), defaultdict(lambda: Image.new("1", (width, height)))


def _labelme(record: dict) -> tuple[tuple[int, int], Layers]:
    size, layers = _canvas(record["imageWidth"], record["imageHeight"])
    for shape in record["shapes"]:
        kind, points = shape.get("shape_type") or "polygon", np.array(shape["points"], float)
        pen = ImageDraw.Draw(layers[shape["label"]])
        if kind in ("polygon", "oriented_rectangle"):
            pen.polygon(points.ravel().tolist(), fill=1)
        elif kind == "rectangle":
            pen.rectangle([*points.min(axis=0), *points.max(axis=0)], fill=1)
        elif kind == "circle":
            radius = np.hypot(*(points[1] - points[0]))
            pen.ellipse([*(points[0] - radius), *(points[0] + radius)], fill=1)
        elif kind == "mask":
            patch = Image.open(io.BytesIO(base64.b64decode(shape["mask"])), formats=["PNG"])
            pen.bitmap(
                points[0].astype(int).tolist(),
                Image.fromarray(np.asarray(patch.convert("L")) > 0),
                1,
            )
        else:
            raise InputError(f"its mask has a {kind}, which encloses no area")
    return size, layers


def _coco(record: dict, photo: str) -> tuple[tuple[int, int], Layers]:
    image = _entry_of(record["images"], PurePath(photo))
    size, layers = _canvas(image["width"], image["height"])
    names = {category["id"]: category["name"] for category in record["categories"]}
    for mark in (mark for mark in record["annotations"] if mark["image_id"] == image["id"]):
        pen, shape = ImageDraw.Draw(layers[names[mark["category_id"]]]), mark.get("segmentation")
        if not shape:
            raise InputError("its mask has boxes, not outlines")
        if isinstance(shape, dict):
            runs = shape["counts"] if isinstance(shape["counts"], list) else _runs(shape["counts"])
            if min(runs) < 0 or sum(runs) != size[0] * size[1]:
                raise InputError("its mask's runs do not fill the photo")
            filled = np.repeat(np.arange(len(runs)) % 2 > 0, runs).reshape(size).T
            pen.bitmap((0, 0), Image.fromarray(np.ascontiguousarray(filled)), 1)
        for ring in () if isinstance(shape, dict) else shape:
            pen.polygon(ring, fill=1)
    return size, layers


def _entry_of(images: list[dict], photo: PurePath) -> dict:
    """The entry whose file name shares the longest ending with the photo's path."""

    def shared(image: dict) -> int:
        ends = zip(PureWindowsPath(image["file_name"]).parts[::-1], photo.parts[::-1], strict=False)
        return [*(listed == own for listed, own in ends), False].index(False)

    named = sorted(
        (image for image in images if image["file_name"].endswith(photo.name)), key=shared
    )
    if not named or not shared(named[-1]):
        raise InputError(f"its mask file does not list {photo.name}")
    if len(named) > 1 and shared(named[-1]) == shared(named[-2]):
        raise InputError(f"its mask file lists {photo.name} more than once")
    return named[-1]


def _runs(text: str) -> list[int]:
    """COCO packs each run in letters of five bits, as its difference from the last but one.

    >>> _runs("523O")
    [5, 2, 3, 1]
    """
    runs: list[int] = []
    number = shift = 0
    for letter in text:
        bits = ord(letter) - ord("0")
        number, shift = number + ((bits & 31) << shift), shift + 5
        if not bits & 32:
            number -= (1 << shift) * bool(bits & 16)
            runs.append(number + (runs[-2] if len(runs) > 2 else 0))
            number = shift = 0
    return runs
