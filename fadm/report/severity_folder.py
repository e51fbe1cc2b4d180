"""The files of a severity run: its tables, its page, and folders of one picture a photo."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path, PurePath

from fadm.datasets.dataset import Dataset
from fadm.datasets.folders import MARK_TEXT, OUTPUT_MARK
from fadm.report.folder import write_files
from fadm.report.photo_files import LEAF_MASKS, LESION_MASKS, OVERLAYS, Pictures
from fadm.report.table_files import left_out_table
from fadm.severity.results import Severity
from fadm.support.files import on_any_disk

_TABLES = ("severity", "leaves", "lesions", "plots", "summary", "left_out")
_PHOTOS = "photos"
_MAX_NAME_BYTES = 200


class SeverityFolder:
    """What goes into `out`. Each `write_` method takes the draft that will be moved there."""

    def __init__(self, out: Path, dataset: Dataset, pictures: Pictures) -> None:
        self.out, self.dataset, self.suffixes = out, dataset, pictures.suffixes
        self.stems = output_names(dataset.names)
        self.written: list[int] = []
        # Images in memory have no lasting file for severity.csv to name.
        self.saves_photos = dataset.temporary and not (
            dataset.source or any(dataset.sources.values())
        )
        self.folders = [*self.suffixes, _PHOTOS] if self.saves_photos else list(self.suffixes)

    def names(self) -> list[str]:
        """Every file that may be written."""
        names = [*(f"{table}.csv" for table in _TABLES), "report.html"]
        for folder in self.folders:
            # Our mark would hide a user's own pictures, so a folder without it must be empty.
            is_ours = (self.out / folder / OUTPUT_MARK).exists()
            names.append(f"{folder}/{OUTPUT_MARK}" if is_ours else f"{folder}/")
            names += [self._name(folder, at) for at in range(len(self.stems))]
        return names

    def overlay(self, at: int) -> str:
        """The file of a photo's overlay within `out`, or "" if none is written."""
        return self._name(OVERLAYS, at) if OVERLAYS in self.suffixes else ""

    def write_photo(self, draft: Path, at: int, files: dict[str, bytes]) -> None:
        if self.saves_photos:
            files = files | {_PHOTOS: Path(self.dataset.paths[at]).read_bytes()}
        write_files(draft, {self._name(folder, at): content for folder, content in files.items()})
        self.written.append(at)

    def write_tables(self, draft: Path, severity: Severity, page: str) -> None:
        manifest = severity.photos.copy()
        listed = severity.dataset.manifest(self.out)
        for column in listed.columns.intersection(["path", "strokes"]):
            manifest[column] = listed[column]
        folders = {"mask": LESION_MASKS, "leaf_mask": LEAF_MASKS}
        if self.saves_photos:
            folders["path"] = _PHOTOS
        for column, folder in folders.items():
            manifest[column] = [self._name(folder, at) for at in self.written]
        left_out = left_out_table(severity.dataset.left_out)
        tables = (
            manifest,
            severity.leaves,
            severity.lesions,
            severity.plots,
            severity.summary,
            left_out,
        )
        write_files(draft, {f"{name}.csv": t for name, t in zip(_TABLES, tables, strict=True)})
        write_files(draft, {f"{folder}/{OUTPUT_MARK}": MARK_TEXT for folder in self.folders})
        write_files(draft, {"report.html": page})

    def _name(self, folder: str, at: int) -> str:
        suffix = self.suffixes.get(folder) or Path(self.dataset.paths[at]).suffix
        return f"{folder}/{self.stems[at]}{suffix}"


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
        while (key := on_any_disk(unique)) in taken:
            clashes[stem] += 1
            unique = f"{stem}-{clashes[stem] + 1}"
        taken.add(key)
        chosen.append(unique)
    return chosen


def _plain(part: str) -> str:
    short = part.encode(errors="replace")[:_MAX_NAME_BYTES].decode(errors="ignore")
    return re.sub(r'[<>:"|?*\\\x00-\x1f]|^\.|^$', "_", short)
