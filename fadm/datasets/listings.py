"""The photos of a folder: by its class folders, or by the manifests that lie in it."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path, PurePath

import pandas as pd

from fadm.datasets.dataset import FILE_COLUMNS, MASK_COLUMNS
from fadm.datasets.folders import (
    find_classes,
    find_files,
    split_of,
    two_levels_of_classes,
    why_not_a_photo,
)
from fadm.datasets.images import SUFFIXES
from fadm.datasets.manifests import (
    PHOTO_IDS,
    ROBOFLOW,
    Listing,
    Wanted,
    read_manifest,
    read_with_paths,
    with_labels,
)
from fadm.datasets.pairing import pair_masks
from fadm.datasets.polygons import is_labelme_file, photos_in_coco_file
from fadm.datasets.sheets import TABLE_SUFFIXES
from fadm.datasets.tables import Origin, has_header
from fadm.support.errors import InputError
from fadm.support.files import on_any_disk
from fadm.support.outputs import written_by


class PhotoFolder:
    """A folder, or an unpacked ZIP. `source` is what the user called it.

    A ZIP names `only` its own files, as others may have got into the cache.
    """

    def __init__(self, root: Path, source: Path, only: Iterable[PurePath] | None = None) -> None:
        self.root, self.source = root, source
        self.files, self.unread = find_files(root)
        if only is not None:
            own = {on_any_disk(file.as_posix()) for file in only}
            self.files = [file for file in self.files if on_any_disk(file.as_posix()) in own]
        images = [file for file in self.files if file.suffix.casefold() in SUFFIXES]
        drawings = [file for file in self.files if is_labelme_file(root / file)]
        cocos = {file: names for file in self.files if (names := photos_in_coco_file(root / file))}
        self.photos, self.masks, self.unpaired = pair_masks(images, drawings, cocos)
        self.ambiguity = two_levels_of_classes(self.photos)
        self.labels = [""] * len(self.photos) if self.ambiguity else find_classes(self.photos)

    def by_class_folders(self, labelled: bool, every_photo: bool) -> Listing:
        """With `every_photo`, those that have no certain class are kept too."""
        if not self.photos:
            raise InputError(
                f"{self.source} holds no images. Expected a folder of images for each class."
            )
        if self.ambiguity and not every_photo:
            raise InputError(f"In {self.source}, {self.ambiguity}")
        if labelled and not any(self.labels):
            raise InputError(
                f"The images in {self.source} are not in class folders. Make one for each class."
            )
        table, left_out = self._table(), dict(self.unpaired)
        if any(self.labels) and not every_photo:
            left_out |= dict.fromkeys(table["path"][table["label"] == ""], "not in a class folder")
            table = table[table["label"] != ""]
        empty = [name for name in ("split", *MASK_COLUMNS) if not table[name].any()]
        return self._naming_the_rest(Listing(table.drop(columns=empty), None, left_out), [])

    def by_manifests(self, manifests: list[PurePath], wanted: Wanted) -> Listing:
        """The rows of one manifest, or of one for each split."""
        if len(manifests) > 1:
            wanted = replace(wanted, features=False)
        tables, left_out = [], {}
        for file in manifests:
            listing = read_manifest(self.root / file, wanted)
            table = listing.table
            for name in _file_columns(table):
                table[name] = [cell and (file.parent / cell).as_posix() for cell in table[name]]
            if len(manifests) > 1 and (split := _split_in(file) or split_of(file.stem)):
                table["split"] = split
            tables.append(table)
            for name, cause in listing.left_out.items():
                left_out[(file.parent / name).as_posix()] = cause
        joined = replace(listing, table=pd.concat(tables).fillna(""), left_out=left_out)
        return self._naming_the_rest(joined, manifests)

    def completed(self, listing: Listing) -> Listing:
        """A manifest's rows, with the folder's classes and masks where it has no such column."""
        table, own = listing.table.copy(), self._table().set_index("path")
        paths = [Path(os.path.relpath(self.root / p, self.root)).as_posix() for p in table["path"]]
        filled = {name.casefold() for name in table if table[name].any()}
        for name in ("label", *MASK_COLUMNS):
            found = own[name].reindex(paths, fill_value="").tolist()
            if name not in filled and any(found):
                table = table.drop(columns=[old for old in table if old.casefold() == name])
                table[name] = found
        used = _files_named(table)
        left_out = {name: why for name, why in listing.left_out.items() if Path(name) not in used}
        return replace(listing, table=table, left_out=left_out)

    def labelled_manifests(self) -> list[PurePath]:
        """Roboflow's table in each folder, or the tables near the top that give photos a class."""
        if found := [file for file in self.files if file.name == ROBOFLOW]:
            return found
        for file, table in self._tables_of_photos(depth=2).items():
            if with_labels(table, Origin.of(self.root / file), needed=False)[0]["label"].any():
                found.append(file)
        if len(found) > 1 and not _are_splits(found):
            raise self._several(found)
        return found

    def own_manifests(self) -> list[PurePath]:
        """The table at the top that lists most of the photos, or one for each split."""
        if found := [file for file in self.files if file.name == ROBOFLOW]:
            return found
        tables = self._tables_of_photos(depth=2 if self.source.is_file() else 1)
        splits = [file for file in tables if split_of(file.stem)]
        choices = [[file] for file in tables]
        if _are_splits(splits):
            choices = [splits, *([file] for file in tables if file not in splits)]
        photos = {os.path.normpath(self.root / photo) for photo in self.photos}

        def lists_most(files: list[PurePath]) -> bool:
            listed = (self.root / f.parent / name for f in files for name in tables[f]["path"])
            return 2 * len(photos.intersection(map(os.path.normpath, listed))) > len(photos)

        choices = list(filter(lists_most, choices))
        if len(choices) > 1:
            raise self._several([file for files in choices for file in files])
        return choices[0] if choices else []

    def _tables_of_photos(self, depth: int) -> dict[PurePath, pd.DataFrame]:
        tables = {}
        for file in self.files:
            path = self.root / file
            if len(file.parts) > depth or not _may_be_manifest(path):
                continue
            table = read_with_paths(path)
            if any(os.path.isfile(path.parent / name) for name in table.get("path", ())):  # noqa: PTH113
                tables[file] = table
        return tables

    def _several(self, manifests: list[PurePath]) -> InputError:
        names = ", ".join(file.name for file in manifests)
        advice = "Unpack it, and name one" if self.source.is_file() else "Name one"
        return InputError(f"{self.source} has several manifests ({names}). {advice}.")

    def _table(self) -> pd.DataFrame:
        columns = {
            "path": [photo.as_posix() for photo in self.photos],
            "label": self.labels,
            "split": list(map(_split_in, self.photos)),
        }
        for column in MASK_COLUMNS:
            columns[column] = [self.masks[photo].get(column, "") for photo in self.photos]
        return pd.DataFrame(columns)

    def _naming_the_rest(self, listing: Listing, manifests: list[PurePath]) -> Listing:
        """With a cause for each file that is not used."""
        used = {*_files_named(listing.table), *manifests}
        masks = {PurePath(name) for found in self.masks.values() for name in found.values()}
        unused = {}
        for file in self.files:
            if file in used:
                continue
            if file.suffix.casefold() not in SUFFIXES and file not in masks:
                unused[file.as_posix()] = why_not_a_photo(file)
            elif manifests:
                unused[file.as_posix()] = f"not listed in {manifests[0].name}"
            else:
                unused[file.as_posix()] = "the mask of a photo that is left out"
        return replace(listing, left_out=self.unread | unused | listing.left_out)


def _may_be_manifest(path: Path) -> bool:
    if path.suffix.casefold() not in TABLE_SUFFIXES or "submission" in path.stem:
        return False
    if path.name.endswith((".left_out.csv", ".fadm-columns.csv")):
        return False
    # Our results list the photos too.
    return written_by(path) is None and has_header(path, ("path", *PHOTO_IDS))


def _are_splits(files: list[PurePath]) -> bool:
    splits = [split_of(file.stem) for file in files]
    return all(splits) and len(set(splits)) == len(splits)


def _split_in(file: PurePath) -> str:
    return next(filter(None, map(split_of, file.parts[:-1])), "")


def _file_columns(table: pd.DataFrame) -> list[str]:
    return [name for name in table if name.casefold() in ("path", *FILE_COLUMNS)]


def _files_named(table: pd.DataFrame) -> set[PurePath]:
    names = [
        cell if column == "path" else cell.replace("\\", "/")
        for column in _file_columns(table)
        for cell in table[column]
    ]
    return {PurePath(os.path.normpath(name)) for name in names}
