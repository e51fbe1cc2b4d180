"""Telling masks from photos by their names and folders, and pairing them."""

import re
from collections import defaultdict
from pathlib import PurePath

PHOTO_FOLDERS = {"image", "images", "img", "imgs", "photo", "photos", "jpegimages"}
_KINDS = r"masks?|seg|segmentations?|segmentationclass|gt|ground.?truths?|labels?|annotations?"
_MARK = rf"(?:(leaf|lesion)[_ .-]?(?=mask))?(?:{_KINDS})"
_FOLDER = re.compile(rf"(?:(train|test|val|valid)[_ -])?{_MARK}", re.I)
_SUFFIXED = re.compile(rf"(.+?)[_ .-]{_MARK}", re.I)
_PREFIXED = re.compile(rf"{_MARK}[_ -](.+)", re.I)


def pair_masks(
    files: list[PurePath], drawings: list[PurePath]
) -> tuple[list[PurePath], dict[PurePath, dict[str, str]], dict[str, str]]:
    """The photos, the masks of each by manifest column, and the masks that have no one photo.

    `files` are images, and `drawings` LabelMe's files, which need only have their photo's name.
    """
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
    return photos, masks, {path.as_posix(): cause for path, cause in unpaired.items()}


def _as_mask(path: PurePath) -> tuple[str, str] | None:
    """The stem of the photo that it would be a mask of, and its column."""
    stem, part = path.stem.casefold(), None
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
