"""Telling masks from photos by their names and folders, and pairing them."""

import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import PurePath

from fadm.datasets.coco import upload_key

PHOTO_FOLDERS = {"image", "images", "img", "imgs", "photo", "photos", "jpegimages"}
_KINDS = (
    r"masks?|seg|segmentations?|segmentationclass(?:png|aug)?|gt|ground.?truths?|labels?"
    r"|annotations?"
)
_MARK = rf"(?:(leaf|lesion)[_ .-]?(?=mask))?(?:{_KINDS})"
_FOLDER = re.compile(rf"(?:(train|test|val|valid)[_ -])?{_MARK}", re.I)
_SUFFIXED = re.compile(rf"(.+?)[_ .-]{_MARK}", re.I)
_PREFIXED = re.compile(rf"{_MARK}[_ -](.+)", re.I)
_BY_PRODUCT = re.compile(
    r"(.*/)?(segmentationobject\w*|(segmentationclass|annotations)visuali[sz]ation)/.*"
    r"|(.*/)?label_viz\.png",
    re.I,
)
"""What CVAT and LabelMe export beside the masks: a colour for each object, and previews."""
_PREVIEWS = "visualization"
"""LabelMe's previews of a COCO export. The word is too common to mean that by itself."""


def pair_masks(
    files: list[PurePath],
    drawings: list[PurePath],
    cocos: Mapping[PurePath, set[str]] | None = None,
) -> tuple[list[PurePath], dict[PurePath, dict[str, str]], dict[str, str]]:
    """The photos, the masks of each by manifest column, and the pictures that are neither.

    `files` are images, and `drawings` LabelMe's files, which need only have their photo's name.
    `cocos` has the `upload_key` of the photos in each COCO file.
    """
    by_products = _by_products(files)
    files = [path for path in files if path not in by_products]
    marked = {path: mark for path in files if (mark := _as_mask(path))}
    marked |= {path: _as_mask(path) or (path.stem.casefold(), "mask") for path in drawings}
    by_place, by_stem = defaultdict(list), defaultdict(list)
    for path in files:
        if path not in marked:
            by_place[_place(path), path.stem.casefold()].append(path)
            by_stem[path.stem.casefold()].append(path)
    masks: dict[PurePath, dict[str, str]] = defaultdict(dict)
    unpaired = {}
    for path, (stem, column) in marked.items():
        # A flat folder of masks can serve photos that lie in class folders.
        flat = _place(path) != path.parent.parts and len(_place(path)) < max(
            (len(_place(photo)) for photo in by_stem[stem]), default=0
        )
        photos = by_place[_place(path), stem] or (by_stem[stem] if flat else [])
        if len(photos) == 1 and column not in masks[photos[0]]:
            masks[photos[0]][column] = path.as_posix()
        else:
            unpaired[path] = (
                "a second mask, or one of several photos" if photos else "a mask with no photo"
            )
    # With no pair at all, a name such as `leaf_label.jpg` is more likely a photo's.
    if not masks:
        unpaired = {p: why for p, why in unpaired.items() if by_place and "mask" in str(p).lower()}
    used = {name for found in masks.values() for name in found.values()}
    photos = [path for path in files if path not in unpaired and path.as_posix() not in used]
    for photo in photos:
        if "mask" not in masks.get(photo, ()) and (coco := _coco_of(photo, cocos or {})):
            masks[photo]["mask"] = coco.as_posix()
    unpaired |= dict.fromkeys(by_products, "a labelling tool's preview, or its mask of objects")
    return photos, masks, {path.as_posix(): cause for path, cause in unpaired.items()}


def _by_products(files: list[PurePath]) -> set[PurePath]:
    exports = {path.parent.parent for path in files if path.parent.name == "JPEGImages"}
    return {
        path
        for path in files
        if _BY_PRODUCT.fullmatch(path.as_posix())
        or (path.parent.name.casefold() == _PREVIEWS and path.parent.parent in exports)
    }


def _coco_of(photo: PurePath, cocos: Mapping[PurePath, set[str]]) -> PurePath | None:
    """Of the files that list it, the one whose path has most words of the photo's folders."""

    def nearness(coco: PurePath) -> int:
        return len({*photo.parts[:-1]} & {*coco.parts[:-1], *re.split(r"[_.-]", coco.stem)})

    listing = [coco for coco, names in cocos.items() if upload_key(photo.name) in names]
    listing.sort(key=nearness, reverse=True)
    is_tied = len(listing) > 1 and nearness(listing[0]) == nearness(listing[1])
    return listing[0] if listing and not is_tied else None


def _as_mask(path: PurePath) -> tuple[str, str] | None:
    """The stem of the photo that it would be a mask of, and its column."""
    stem, part = path.stem.casefold(), None
    if path.name == "label.png" and path.parent.name:  # LabelMe's export of one photo.
        return "img", "mask"
    folders = list(filter(None, map(_FOLDER.fullmatch, path.parts[:-1])))
    if named := _SUFFIXED.fullmatch(stem):
        stem, part = named.groups()
    elif named := _PREFIXED.fullmatch(stem):
        part, stem = named.groups()
    elif not folders:
        return None
    part = part or (folders[-1][2] if folders else None)
    return stem, "leaf_mask" if str(part).casefold() == "leaf" else "mask"


def _place(path: PurePath) -> tuple[str, ...]:
    """The folders, less the words that only tell photos from masks."""
    parts = [(m[1] or "") if (m := _FOLDER.fullmatch(p)) else p for p in path.parts[:-1]]
    parts = [re.sub(r"[_ -]images$", "", part) for part in parts]
    return tuple(part for part in parts if part and part.casefold() not in PHOTO_FOLDERS)
