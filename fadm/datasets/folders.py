"""Finding images, and their classes, in a tree of folders."""

import os
from collections import Counter, defaultdict
from pathlib import Path, PurePath

from fadm.datasets.labels import spelling_key
from fadm.datasets.pairing import PHOTO_FOLDERS
from fadm.datasets.sheets import TABLE_SUFFIXES

SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "valid"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_COPY_FOLDERS = {"original", "originals", "orig", "augmented", "aug", "rotated"}
OUTPUT_MARK = ".fadm-output"
"""A file that marks a folder of our own pictures, so that it never becomes a class."""
MARK_TEXT = "fadm made this folder, and reads no class from it.\n"


def is_litter(name: str) -> bool:
    """Whether an operating system, Excel or a notebook made it, or it is `pick`'s contact sheet."""
    if name.endswith(".sheet.jpg"):
        return True
    return name.startswith((".", "~$")) or name.casefold() in {
        "__macosx",
        "thumbs.db",
        "desktop.ini",
    }


def find_files(root: Path) -> tuple[list[PurePath], dict[str, str]]:
    """Each file under `root`, relative to it, in a fixed order; and the folders not looked into."""
    found, unread = [], {}

    def name_unread(error: OSError) -> None:
        name = Path(error.filename).relative_to(root).as_posix()
        unread[f"{name}/"] = f"the folder cannot be read ({(error.strerror or '').lower()})"

    for folder, children, files in os.walk(root, onerror=name_unread, followlinks=True):
        here, relative = Path(folder), Path(folder).relative_to(root)
        loops = here.is_symlink() and any(here.samefile(parent) for parent in here.parents)
        if loops:
            unread[f"{relative.as_posix()}/"] = "a link to a folder that holds it"
        if loops or (OUTPUT_MARK in files and here != root):
            children.clear()
            continue
        children[:] = sorted(name for name in children if not is_litter(name))
        found += [PurePath(relative, name) for name in sorted(files) if not is_litter(name)]
    return found, unread


def why_not_a_photo(file: PurePath) -> str:
    if file.suffix.casefold() in (".zip", ".rar", ".7z", ".tar", ".gz", ".tgz"):
        return "an archive inside the data; unpack it to use what it holds"
    if file.suffix.casefold() == ".txt" and "labels" in file.parts[:-1]:
        return "YOLO's labels, which are not read; export outlines as COCO JSON"
    if file.suffix.casefold() == ".json":
        return "JSON that is no LabelMe or COCO file with outlines of these photos"
    if file.suffix.casefold() in TABLE_SUFFIXES:
        return "a table; to use it as the manifest, give it as the data"
    return "its suffix is not that of a photo format that is read"


def find_classes(photos: list[PurePath]) -> list[str]:
    """Each photo's first folder that is neither a split nor a wrapper around classes, or ""."""
    return [chain[0] if chain else "" for chain in _class_chains(photos)]


def _class_chains(photos: list[PurePath]) -> list[list[str]]:
    """Each photo's folders that could be its class, from the top down."""
    folders = {photo.parts[:-1]: None for photo in photos}
    chains = {parts: [part for part in parts if _may_be_class(part)] for parts in folders}
    while wrappers := _wrappers([chains[photo.parts[:-1]] for photo in photos]):
        for chain in chains.values():
            if chain and spelling_key(chain[0]) in wrappers:
                del chain[0]
    return [chains[photo.parts[:-1]] for photo in photos]


def _wrappers(chains: list[list[str]]) -> set[str]:
    """The top folders that hold all the rest, or that hold the other top folders once more."""
    inside: dict[str, set[str]] = defaultdict(set)
    for chain in {tuple(chain) for chain in chains if chain}:
        inside[spelling_key(chain[0])].update(map(spelling_key, chain[1:2]))
    if len(inside) == 1:
        return set(inside) if _mostly_deeper(chains) else set()
    twice = {name for name, inner in inside.items() if len((inner - {name}) & set(inside)) > 1}
    copies = {name for name, inner in inside.items() if len(inner) == 1 and inner < set(inside)}
    # Beside a folder of class folders, one that holds only another of that name.
    return twice | {name for name in copies if len(inside[min(inside[name])]) > 1}


def _mostly_deeper(chains: list[list[str]]) -> bool:
    lengths = [len(chain) for chain in chains if chain]
    return 2 * sum(length > 1 for length in lengths) > len(lengths)


def two_levels_of_classes(photos: list[PurePath]) -> str:
    """What to tell the user if the folders could be `site/class` or `class/site`, or else ""."""
    chains = _class_chains(photos)
    pairs = {(chain[0], chain[1]) for chain in chains if len(chain) > 1}
    inner = Counter(name for _, name in pairs)
    repeated = sorted(name for name, count in inner.items() if count > 1)
    if len(repeated) < 2 or not _mostly_deeper(chains):
        return ""
    outer = sorted({name for name, _ in pairs})
    return (
        f"the classes could be {', '.join(outer[:3])} or their subfolders "
        f"{', '.join(repeated[:3])}. Name the one folder that holds the class folders, or "
        "write a manifest: path,label."
    )


def _may_be_class(folder: str) -> bool:
    return not holds_photos(folder) and _key_word(folder) not in _COPY_FOLDERS


def holds_photos(folder: str) -> bool:
    """Whether its name is one such as `images` or `train_images`, and so no class."""
    return bool(split_of(folder)) or folder.casefold() in PHOTO_FOLDERS


def split_of(folder: str) -> str:
    return SPLITS.get(_key_word(folder), "")


def _key_word(folder: str) -> str:
    """The first word of such names as `Train_images` and `test set`."""
    first, *rest = folder.casefold().replace("_", " ").replace("-", " ").split() or [""]
    return first if set(rest) <= {"set", "data", "images", "dataset"} else ""
