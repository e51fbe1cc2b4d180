"""How a review's manifests name its photos, so that either can move."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property, partial
from itertools import takewhile
from pathlib import Path, PurePath

from fadm.support.errors import InputError
from fadm.support.files import on_any_disk
from fadm.support.paths import path_from
from fadm.workflows.review.digests import photo_digest
from fadm.workflows.review.folder import LABELS, PHOTOS, STROKES, ReviewFolder
from fadm.workflows.review.photos import Photos

_SAMPLED_PHOTOS = 32
"""Their digests tell a collection from another with the same names, such as IMG_0001.jpg."""


class Places:
    """A stored path is relative to the review's folder. Up to 0.3.1 it was absolute."""

    def __init__(self, folder: ReviewFolder, photos: Photos) -> None:
        self.folder, self.photos = folder, photos
        self._way_to = cache(partial(path_from, folder.path))
        self._sample: dict[str, str] = folder.read_record(PHOTOS)
        has_work = any((folder.path / name).exists() for name in (LABELS, STROKES))
        if has_work and _differ((self._sample[p], folder.path / p) for p in self._sample):
            raise InputError(
                f"The labels and strokes in {folder.path} were made on other photos with the same "
                "names. Give each collection its own --out. If these are the same photos, edited "
                f"since, delete {folder.path / PHOTOS}."
            )

    def remember(self) -> None:
        """Record a sample of the photos, where they are now."""
        numbers = range(0, len(self.photos), -(-len(self.photos) // _SAMPLED_PHOTOS))
        sample = {self.stored(n): photo_digest(self.photos.path(n)) for n in numbers}
        if not sample.items() <= (recorded := self.folder.read_record(PHOTOS)).items():
            self.folder.write_record(PHOTOS, recorded | sample)

    def stored(self, number: int) -> str:
        parent, name = os.path.split(self.photos.dataset.paths[number])
        return posixpath.join(self._way_to(parent), name)

    def numbers(self, stored: Sequence[str]) -> tuple[list[int], str | None]:
        """Each path's photo or -1, and the folder that they were in, if they have moved."""
        numbers = self.photos.numbers([self.folder.path / path for path in stored])
        moves = self._moves(stored, numbers)
        if max(numbers) >= 0:  # Then nothing moved, but a user may have typed the photos' names.
            moves = {"": moves[""]} if "" in moves else {}
        if not moves:
            return numbers, None
        old_folder = max(moves, key=lambda folder: (len(moves[folder]), -len(folder)))
        found = moves[old_folder]
        if not self._could_be(old_folder, {stored[at]: n for at, n in found.items()}):
            return numbers, None
        return [found.get(at, number) for at, number in enumerate(numbers)], old_folder

    def _moves(self, stored: Sequence[str], numbers: list[int]) -> dict[str, dict[int, int]]:
        """For each folder that the collection may have been, the lost paths that it explains."""
        moves: dict[str, dict[int, int]] = defaultdict(dict)
        for at, path in enumerate(stored):
            if numbers[at] >= 0:
                continue
            parts = path.replace("\\", "/").split("/")
            for cut in range(len(parts)):
                if (number := self._by_name("/".join(parts[cut:]))) is not None:
                    moves["/".join([*parts[:cut], ""])][at] = number
        return moves

    def _could_be(self, old_folder: str, found: dict[str, int]) -> bool:
        """Whether the collection could have been this folder, by all that is known of it."""
        own = self.photos.dataset.folder
        # A deleted june/1.jpg is not the 1.jpg beside that folder.
        if (
            old_folder
            and own
            and own.resolve() in (self.folder.path / old_folder).resolve().parents
        ):
            return False
        then = [(photo_digest(self.folder.path / path), n) for path, n in found.items()]
        for path, digest in self._sample.items():
            number = self._by_name(path.removeprefix(old_folder))
            if path.startswith(old_folder) and number is not None:
                then.append((digest, number))
        return not _differ((digest, self.photos.path(number)) for digest, number in then)

    def _by_name(self, name: str) -> int | None:
        return self._names.get(on_any_disk(name))

    @cached_property
    def _names(self) -> dict[str, int | None]:
        """The part of each path that a move leaves as it is. One that photos share names none."""
        names = [PurePath(name) for name in self.photos.dataset.names]
        levels = zip(*(name.parts[:-1] for name in names if name.is_absolute()), strict=False)
        # Of the folders that absolute paths have in common, the last stays.
        shared = max(1, len(list(takewhile(lambda level: len(set(level)) == 1, levels))) - 1)
        numbers: dict[str, int | None] = {}
        for number, name in enumerate(names):
            parts = name.parts[shared:] if name.is_absolute() else name.parts
            key = on_any_disk("/".join(part for part in parts if part != ".."))
            numbers[key] = None if key in numbers else number
        return numbers


def _differ(photos: Iterable[tuple[str, Path]]) -> bool:
    """Whether most of these files, of those known both then and now, have another digest."""
    known = [then == now for then, file in photos if then and (now := photo_digest(file))]
    return 2 * sum(known) < len(known)
