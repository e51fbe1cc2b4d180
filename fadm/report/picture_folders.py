"""Folders of one picture a photo."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from pathlib import PurePath

from fadm.datasets.folders import OUTPUT_MARK

_MAX_NAME_BYTES = 200


def folder_marks(folders: Iterable[str]) -> dict[str, str]:
    """A file for each folder, which keeps its pictures from being read as photos."""
    note = "fadm made this folder, and reads no class from it.\n"
    return {f"{folder}/{OUTPUT_MARK}": note for folder in folders}


def output_names(names: Iterable[str]) -> list[str]:
    """Relative names without a suffix, which differ even where case and accents' forms do not."""
    chosen, taken, clashes = [], set(), Counter[str]()
    for name in map(PurePath, names):
        parts = (*name.parent.parts, name.stem)
        if name.is_absolute() or ".." in parts:
            parts = (name.parent.name, name.stem)
        # A folder has no dots, so that it is neither `..` nor the namesake of a picture.
        folders = [_plain(part).replace(".", "_") for part in parts[:-1] if part.strip(".")]
        unique = stem = "/".join([*folders, _plain(parts[-1])])
        while (key := unicodedata.normalize("NFC", unique).casefold()) in taken:
            clashes[stem] += 1
            unique = f"{stem}-{clashes[stem] + 1}"
        taken.add(key)
        chosen.append(unique)
    return chosen


def _plain(part: str) -> str:
    short = part.encode(errors="replace")[:_MAX_NAME_BYTES].decode(errors="ignore")
    return re.sub(r'[<>:"|?*\\\x00-\x1f]|^\.|^$', "_", short)
