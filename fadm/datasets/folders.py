"""Finding images, and their classes, in a tree of folders."""

import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PurePath

import pandas as pd

from fadm.datasets.images import SUFFIXES
from fadm.support.errors import InputError

SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "valid"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_COPY_FOLDERS = {"original", "originals", "orig", "augmented", "aug", "rotated"}
OUTPUT_MARK = ".fadm-output"
"""A file that marks a folder of our own pictures, so that it never becomes a class."""


def is_litter(name: str) -> bool:
    """Whether an operating system or a notebook made this file or folder."""
    return name.startswith(".") or name.casefold() in {"__macosx", "thumbs.db", "desktop.ini"}


def find_images(root: Path) -> Iterator[PurePath]:
    """Each image under `root`, relative to it, in a fixed order."""
    for folder, children, files in os.walk(root, followlinks=True):
        here = Path(folder)
        loops = here.is_symlink() and any(here.samefile(parent) for parent in here.parents)
        if loops or (OUTPUT_MARK in files and here != root):
            children.clear()
            continue
        children[:] = sorted(name for name in children if not is_litter(name))
        relative = here.relative_to(root)
        for name in sorted(files):
            if not is_litter(name) and PurePath(name).suffix.casefold() in SUFFIXES:
                yield relative / name


def scan_classes(root: Path) -> tuple[pd.DataFrame, dict[str, str]]:
    """A `path,label[,split]` table, and the cause for each image that has no class.

    The class is the first folder on an image's path that is neither a split, such as `train`,
    nor a wrapper around all the classes.
    """
    images = list(find_images(root))
    if not images:
        raise InputError(f"{root} holds no images. Expected a folder of images for each class.")
    chains = [[part for part in path.parts[:-1] if _may_be_class(part)] for path in images]
    depth = 0
    while len({chain[depth] for chain in chains if len(chain) > depth}) == 1 and _mostly_deeper(
        chains, depth
    ):
        depth += 1
    _refuse_two_levels(chains, depth, root)
    rows, left_out = [], {}
    for path, chain in zip(images, chains, strict=True):
        if len(chain) > depth:
            split = next(filter(None, map(_split_of, path.parts[:-1])), "")
            rows.append((path.as_posix(), chain[depth], split))
        else:
            left_out[path.as_posix()] = "not in a class folder"
    if not rows:
        raise InputError(f"The images in {root} are not in class folders. Make one for each class.")
    table = pd.DataFrame(rows, columns=["path", "label", "split"])
    return (table if table["split"].any() else table.drop(columns="split")), left_out


def _mostly_deeper(chains: list[list[str]], depth: int) -> bool:
    lengths = [len(chain) for chain in chains if len(chain) > depth]
    return 2 * sum(length > depth + 1 for length in lengths) > len(lengths)


def _refuse_two_levels(chains: list[list[str]], depth: int, root: Path) -> None:
    """`site/class` and `class/site` look alike, and a wrong guess would go unnoticed."""
    pairs = {(chain[depth], chain[depth + 1]) for chain in chains if len(chain) > depth + 1}
    inner = Counter(name for _, name in pairs)
    repeated = sorted(name for name, count in inner.items() if count > 1)
    if len(repeated) > 1 and _mostly_deeper(chains, depth):
        outer = sorted({name for name, _ in pairs})
        raise InputError(
            f"In {root}, the classes could be {', '.join(outer[:3])} or their subfolders "
            f"{', '.join(repeated[:3])}. Name the one folder that holds the class folders, or "
            "write a manifest: path,label."
        )


def _may_be_class(folder: str) -> bool:
    return not _split_of(folder) and _key_word(folder) not in _COPY_FOLDERS


def _split_of(folder: str) -> str:
    return SPLITS.get(_key_word(folder), "")


def _key_word(folder: str) -> str:
    """The first word of such names as `Train_images` and `test set`."""
    first, *rest = folder.casefold().replace("_", " ").replace("-", " ").split() or [""]
    return first if set(rest) <= {"set", "data", "images", "dataset"} else ""
