"""Masks that are saved as LabelMe's or COCO's JSON."""

import base64
import io
import json
import os
import re
from collections import defaultdict
from contextlib import suppress
from functools import lru_cache
from pathlib import Path, PurePath

import numpy as np
from PIL import Image, ImageDraw

from fadm.datasets.coco import entry_of, fill_polygon, fill_runs, upload_key
from fadm.datasets.images import MAX_PIXELS
from fadm.datasets.legends import BACKGROUND, LEAF, LESION, Legend, NeedsLegend, value_key
from fadm.support.errors import InputError

_KNOWN = {
    **dict.fromkeys(["background", "backdrop", "hole", "holes"], BACKGROUND),
    **dict.fromkeys(["leaf", "leaves", "healthy", "healthyleaf", "blade", "lamina"], LEAF),
}
_IGNORED = ("__ignore__", "_ignore_")
"""LabelMe's label for a shape that is no class."""
_HEAD_BYTES = 4096
_MOSTLY_INSIDE = 0.8
"""A shape that holds this much of a lesion may be the leaf around it."""
_FARTHEST = 3
"""A corner may lie this many frames away, as around a leaf that leaves the frame."""
_YOLO = "YOLO's text; export the outlines as COCO JSON, or as PNG masks"
_OTHER_TOOLS = (
    (
        rb'\A[\[{].*("from_name"|"\w+labels"|"original_width"|"completed_by")',
        "Label Studio's own JSON; export the project as COCO, or brush labels as PNG",
    ),
    (rb"\A\d+([ \t]+-?[\d.]+(e-?\d+)?){4}", _YOLO),
    (rb'\A\{.*"(_via_\w+|shape_attributes)"', "VIA's own JSON; export the annotations as COCO"),
    (
        rb"\A(<.*)?<annotations?\b",
        "Pascal VOC's or CVAT's XML; export the outlines as COCO JSON, or as PNG masks",
    ),
    (rb"\AIout", "an ImageJ ROI; use Edit > Selection > Create Mask, and save that"),
    (rb"\A(\x93NUMPY|\x89HDF)", "a NumPy or HDF5 array; export it as a PNG or TIFF"),
)
"""How the start of a file that is not read looks, what it is, and what to do."""
Layers = dict[str, np.ndarray]
"""A boolean mask for each label."""


def is_polygons(data: bytes, path: str) -> bool:
    """Whether it is JSON, and so no image. Another tool's own format is refused by name."""
    start = data[:_HEAD_BYTES].lstrip(b"\xef\xbb\xbf \t\r\n")
    if start.startswith(b"{") and _parsed(data).keys() & {"shapes", "images"}:
        return True
    if not start and path.casefold().endswith(".txt"):  # Its file for a healthy leaf.
        raise InputError(f"its mask is {_YOLO}")
    for pattern, advice in _OTHER_TOOLS:
        if re.search(pattern, start, re.S):
            raise InputError(f"its mask is {advice}")
    if start.startswith((b"{", b"[")):
        raise InputError("its mask is JSON, but not LabelMe's or COCO's; export it as COCO")
    return False


def is_labelme_file(path: Path) -> bool:
    if path.suffix.casefold() != ".json" or not (path.is_file() and os.access(path, os.R_OK)):
        return False
    with path.open("rb") as file:
        start = file.read(_HEAD_BYTES)
    return any(key in start for key in (b'"shapes"', b'"imagePath"', b'"imageData"'))


def photos_in_coco_file(path: Path) -> set[str]:
    """The `upload_key` of each photo that it lists. Empty unless it is COCO's, with outlines."""
    if path.suffix.casefold() != ".json" or is_labelme_file(path):
        return set()
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):  # Other JSON.
        record = json.loads(path.read_bytes())
        if any(mark.get("segmentation") for mark in record["annotations"]):
            return {upload_key(image["file_name"]) for image in record["images"]}
    return set()


def read_polygons(
    data: bytes, path: str, photo: str, size: tuple[int, ...], marks: int, legend: Legend | None
) -> np.ndarray:
    """Each pixel's part. A label is what its column `marks`, unless it names a known part.

    `size` is the photo's height and width, for a file that gives none.
    """
    record = _parsed(data)
    shape, drawn = _labelme(record) if "shapes" in record else _coco(record, photo, size)
    known = _KNOWN | dict(legend or {})
    if marks == LESION:
        _check_unknown_labels(drawn, known, path, has_legend=bool(legend))
    parts = np.zeros(shape, np.uint8)
    # A smaller shape lies on a larger one, and a lesion on any leaf.
    for label in sorted(drawn, key=lambda label: -np.count_nonzero(drawn[label])):
        part = known.get(value_key(label), marks)
        parts[drawn[label] & ((parts != LESION) | (part != LEAF))] = part
    return parts


def _check_unknown_labels(drawn: Layers, known: Legend, path: str, has_legend: bool) -> None:
    unknown = [label for label in drawn if value_key(label) not in known]
    if unknown and has_legend:
        raise NeedsLegend.listing(path, unknown, "which the legend lacks")
    lesions = [label for label in drawn if known.get(value_key(label), LESION) == LESION]
    for outer in unknown:
        inner = (drawn[label] for label in lesions if label != outer)
        if any(drawn[outer][mask].mean() > _MOSTLY_INSIDE for mask in inner if mask.any()):
            raise NeedsLegend.listing(path, drawn, f"and {outer!r} could be the healthy leaf")


@lru_cache(maxsize=2)
def _parsed(data: bytes) -> dict:
    """One COCO file serves every photo."""
    return json.loads(data)


def _frame(height: object, width: object) -> tuple[int, int]:
    if (
        not (isinstance(height, int | float) and isinstance(width, int | float))
        or min(height, width) < 1
    ):
        raise InputError(f"its mask gives the photo's size as {width}×{height}; save it again")
    if width * height > MAX_PIXELS:
        raise Image.DecompressionBombError
    return int(height), int(width)


def _check_place(points: np.ndarray, frame: tuple[int, int]) -> None:
    """Refuse a shape that was drawn on another picture, or in other units. It would read as 0%."""
    size = np.array(frame[::-1])
    low, high = points.min(axis=0), points.max(axis=0)
    is_near = (np.abs(points) <= _FARTHEST * size).all()
    if not is_near or (low >= size).any() or ((high <= 0) & (low < 0)).any():
        raise InputError(
            f"its mask has a shape outside the frame of {size[0]}×{size[1]}; check that it was "
            "drawn on this photo, at this size"
        )
    if (high <= 1).all() and (points % 1).any():
        raise InputError("its mask's points are fractions of the frame; export them in pixels")


def _labelme(record: dict) -> tuple[tuple[int, int], Layers]:
    """Drawn with Pillow, as LabelMe draws its own masks."""
    frame = _frame(record.get("imageHeight"), record.get("imageWidth"))
    layers: dict[str, Image.Image] = defaultdict(lambda: Image.new("1", frame[::-1]))
    for shape in record["shapes"]:
        if shape["label"] not in _IGNORED:
            _draw_shape(ImageDraw.Draw(layers[shape["label"]]), shape, frame)
    return frame, {label: np.asarray(layer) for label, layer in layers.items()}


def _draw_shape(pen: ImageDraw.ImageDraw, shape: dict, frame: tuple[int, int]) -> None:
    kind, points = shape.get("shape_type") or "polygon", np.array(shape["points"], float)
    if kind == "circle":
        radius = np.hypot(*(points[1] - points[0]))
        points = np.array([points[0] - radius, points[0] + radius])
    _check_place(points, frame)
    if kind in ("polygon", "oriented_rectangle"):
        pen.polygon(points.ravel().tolist(), fill=1)
    elif kind == "rectangle":
        pen.rectangle([*points.min(axis=0), *points.max(axis=0)], fill=1)
    elif kind == "circle":
        pen.ellipse(points.ravel().tolist(), fill=1)
    elif kind == "mask":
        patch = Image.open(io.BytesIO(base64.b64decode(shape["mask"])), formats=["PNG"])
        marked = Image.fromarray(np.asarray(patch.convert("L")) > 0)
        pen.bitmap(points[0].astype(int).tolist(), marked, 1)
    else:
        raise InputError(f"its mask has a {kind}, which encloses no area")


def _coco(record: dict, photo: str, size: tuple[int, ...]) -> tuple[tuple[int, int], Layers]:
    image = entry_of(record["images"], PurePath(photo))
    marks = [mark for mark in record["annotations"] if mark["image_id"] == image["id"]]
    if not marks and not image.get("height"):  # Label Studio takes the size from the regions.
        return (size[0], size[1]), {}
    frame = _frame(image.get("height"), image.get("width"))
    layers: Layers = defaultdict(lambda: np.zeros(frame, bool))
    names = {category["id"]: category["name"] for category in record["categories"]}
    for mark in marks:
        if names[mark["category_id"]] in _IGNORED:
            continue
        layer, shape = layers[names[mark["category_id"]]], mark.get("segmentation")
        if not shape:
            raise InputError("its mask has boxes, not outlines")
        if isinstance(shape, dict):
            fill_runs(layer, shape["counts"])
            continue
        for ring in shape:
            _check_place(points := np.array(ring, float).reshape(-1, 2), frame)
            fill_polygon(layer, points)
    return frame, dict(layers)
