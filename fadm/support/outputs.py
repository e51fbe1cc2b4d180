"""The one rule for outputs: a command replaces only files that it wrote, and nobody has changed.

A command claims its output before the long work, and writes it afterwards::

    output = claim_folder("audit", out, ["groups.csv", "report.html"], dataset.input_files())
    ...
    with output.writing() as draft:
        (draft / "report.html").write_text(page)

A hidden record beside the files holds the command's name and each file's digest.
"""

import errno
import hashlib
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from fadm.support.drafts import check_writable, draft_folder, held_open, put_in_place
from fadm.support.errors import InputError
from fadm.support.files import PathLike, on_any_disk
from fadm.support.paths import files_under, folders_of

RECORD = ".fadm-record"
_MAX_STEM = 50
"""Characters of a file's name that its record repeats, which keeps that name within 255 bytes."""
_MOST_NAMED = 30
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_WHAT_TO_DO = "Change --out, or move it away."


def claim_folder(
    command: str, folder: PathLike, names: Iterable[str], inputs: Iterable[object] = ()
) -> "Output":
    """Check that `command` may write its files in `folder`, in place of its last run's.

    `names` are those that it may write, with "/" between folders. One that ends in "/" claims all
    that is under it. Of the `inputs`, those that are not paths, such as None, are skipped.
    """
    output = Output(command, Path(folder), tuple(names), _paths(inputs), RECORD)
    output.check()
    return output


def claim_file(
    command: str, file: PathLike, inputs: Iterable[object] = (), companions: Iterable[Path] = ()
) -> "Output":
    """Check that `command` may write `file`, and `companions` beside it, in any folder."""
    file = Path(file)
    names = tuple(path.name for path in (file, *companions))
    # By the stem, since `a.csv` and `a.xlsx` have the same companions.
    record = f".{file.stem[:_MAX_STEM]}.{command}{RECORD}"
    output = Output(command, file.parent, names, _paths(inputs), record)
    output.check()
    return output


def written_by(file: PathLike) -> str | None:
    """The command that wrote a file at this place, by the records. It may have been edited."""
    return next((command for command, _ in _entries_for(Path(file))), None)


def is_unedited(file: PathLike) -> bool:
    """Whether a command wrote this file, and it is still exactly as it was."""
    return any(digest == _digest(Path(file)) for _, digest in _entries_for(Path(file)))


def _entries_for(file: Path) -> Iterator[tuple[str, str]]:
    """The command and the digest, from each record beside or above the file that lists it."""
    file = file.resolve()
    records = _records_in(file.parent, _stamp(file.parent)) if file.parent.is_dir() else []
    beside = (path for path in records if path.name.startswith(f".{file.stem[:_MAX_STEM]}."))
    above = (folder / RECORD for folder in file.parents)
    for record in filter(Path.is_file, [*beside, *above]):
        command, digests = _kept_record(record, _stamp(record))
        if digest := digests.get(file.relative_to(record.parent).as_posix()):
            yield command, digest


def _stamp(path: Path) -> tuple[int, ...]:
    """It changes with the file or folder, so that thousands of masks cost one reading of each."""
    status = path.stat()
    return status.st_mtime_ns, status.st_size, status.st_ino


@lru_cache(maxsize=16)
def _records_in(folder: Path, stamp: tuple[int, ...]) -> list[Path]:
    return list(folder.glob(f".*{RECORD}"))


@lru_cache(maxsize=16)
def _kept_record(file: Path, stamp: tuple[int, ...]) -> tuple[str, dict[str, str]]:
    return _read_record(file)


def _read_record(file: Path) -> tuple[str, dict[str, str]]:
    try:
        record = json.loads(file.read_bytes())
        return record["command"], dict(record["files"])
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{file} is damaged, so fadm cannot tell which files it wrote. Delete it."
        ) from error


@dataclass(frozen=True)
class Output:
    """A place that a command has claimed."""

    command: str
    folder: Path
    names: tuple[str, ...]
    inputs: tuple[Path, ...]
    record: str

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yield an empty folder to write in, whose files then take the place of the last run's.

        The rule is checked again first. If that or anything else fails, nothing is changed.
        """
        try:
            with draft_folder(self.folder) as draft:
                yield draft
                written = {name: _digest(draft / name) for name in files_under(draft)}
                others = self._other_outputs()
                record = {"command": self.command, "files": others | written}
                (draft / self.record).write_text(json.dumps(record, indent=1, sort_keys=True))
                replaced = self.check(written)
                if others:
                    self._check_shared(replaced, written)
                put_in_place(draft, [*written, self.record], replaced)
                _records_in.cache_clear()  # Some disks keep times too coarse to show the change.
        except OSError as error:
            place = Path(error.filename or self.folder).absolute()
            if error.errno not in _NO_ROOM or not place.is_relative_to(self.folder.absolute()):
                raise
            target = self.folder if self._has_whole_folder else self.folder / self.names[0]
            raise InputError(
                f"Cannot write {target}: {os.strerror(error.errno).lower()}. Nothing was changed."
            ) from error

    def check(self, written: Iterable[str] = ()) -> list[str]:
        """Refuse if anything would be lost, and give the last run's files that are to go."""
        check_writable(self.folder)
        claimed = [*self.names, *written]
        self._check_folders(claimed)
        present, recorded = self._present(claimed), self._recorded()
        outdated = self._outdated(recorded, present) if self._has_whole_folder else []
        _refuse_inputs([self.folder / name for name in (*present, *outdated)], self.inputs)
        digests = {on_any_disk(name): digest for name, digest in recorded.items()}
        known = {name: recorded.get(name, digests.get(on_any_disk(name))) for name in present}
        unknown = [name for name in present if not self._is_ours(self.folder / name, known[name])]
        if unknown:
            raise self._no_record(unknown)
        return [*present, *outdated]

    @property
    def _has_whole_folder(self) -> bool:
        return self.record == RECORD

    def _recorded(self) -> dict[str, str]:
        """The digest of each file that this command last wrote here."""
        if not (file := self.folder / self.record).exists():
            return {}
        command, digests = _read_record(file)
        if command == self.command:
            return digests
        if any((self.folder / name).exists() for name in digests):
            raise InputError(
                f"{self.folder} holds the files of `fadm {command}`. Give `fadm {self.command}` "
                "a folder of its own with --out."
            )
        return {}

    def _other_outputs(self) -> dict[str, str]:
        """The digests of files that share this one's record, and stay."""
        if self._has_whole_folder:
            return {}
        return {name: digest for name, digest in self._recorded().items() if name not in self.names}

    def _present(self, claimed: Iterable[str]) -> list[str]:
        present = []
        for name in dict.fromkeys(claimed):
            if name.endswith("/"):
                inside = files_under(self.folder / name)
                present += [name + inner for inner in inside if not _is_hidden(inner)]
            elif os.path.lexists(f"{self.folder}/{name}"):
                present.append(name)
        return list(dict.fromkeys(present))

    def _outdated(self, recorded: dict[str, str], present: list[str]) -> list[str]:
        """The last run's other files. One that has been edited is the user's, and stays."""
        others = sorted(recorded.keys() - set(present))
        inside = set(filter(self._is_inside, folders_of(others)))
        return [
            name
            for name in others
            if Path(name).parent in inside
            and (self.folder / name).is_file()
            and not (self.folder / name).is_symlink()
            and _digest(self.folder / name) == recorded[name]
        ]

    def _is_inside(self, subfolder: Path) -> bool:
        return (self.folder / subfolder).resolve().is_relative_to(self.folder.resolve())

    def _check_folders(self, claimed: Iterable[str]) -> None:
        for subfolder in sorted(folders_of(claimed)):
            place = self.folder / subfolder
            if not self._is_inside(subfolder):
                raise InputError(
                    f"{place} is a link that leads out of {self.folder}. Change --out."
                )
            if place.exists() and not place.is_dir():
                raise InputError(f"{place} is a file, where a folder must be made. {_WHAT_TO_DO}")

    def _is_ours(self, file: Path, digest: str | None) -> bool:
        """False if no record has it. One that cannot be replaced for another cause is refused."""
        if file.is_symlink() or not file.is_file():
            raise InputError(
                f"{file} is a folder, a link or a device, where a file must be written. "
                "Change --out."
            )
        # Scripts make an empty temporary file for a command to fill.
        is_placeholder = not self._has_whole_folder and file.stat().st_size == 0
        if digest is None and not is_placeholder:
            return False
        try:
            file.open("r+b").close()
        except PermissionError as error:
            raise held_open(file) from error
        if digest is not None and _digest(file) != digest:
            raise InputError(
                f"{file} has been edited since `fadm {self.command}` wrote it, and would be "
                f"overwritten. {_WHAT_TO_DO}"
            )
        return True

    def _no_record(self, names: list[str]) -> InputError:
        """All at once, or a folder that lost its record would be refused file by file."""
        first, *others = sorted(names, key=lambda name: name.count("/"))
        tops = list(dict.fromkeys("".join(name.partition("/")[:2]) for name in others))
        listed = ", ".join([*tops[:_MOST_NAMED], *["…"] * (len(tops) > _MOST_NAMED)])
        more = f" So would {len(others):,} more: {listed}." if others else ""
        return InputError(
            f"{self.folder / first} would be overwritten, and there is no record that `fadm "
            f"{self.command}` wrote it.{more} The record is the hidden file {self.record}, which a "
            "copy may have left behind (versions before 0.3 kept none). Copy it too, change --out, "
            f"or move {'them all' if others else 'the file'} away."
        )

    def _check_shared(self, replaced: list[str], written: dict[str, str]) -> None:
        """`a.csv` and `a.xlsx` have the same companions, which must stay true for the other one."""
        stem, recorded = Path(self.names[0]).stem, self._recorded()
        twins = [name for name in self._other_outputs() if Path(name).stem == stem]
        for twin in (name for name in twins if (self.folder / name).exists()):
            for name in replaced:
                if name in self.names[1:] and written.get(name) != recorded.get(name):
                    raise InputError(
                        f"{self.folder / name} goes with {twin}, and would be overwritten. Give "
                        f"--out another name than {stem}, or move {twin} away."
                    )


def _refuse_inputs(targets: list[Path], inputs: Iterable[Path]) -> None:
    existing = {_identity(target): target for target in targets if target.exists()}
    if not existing:
        return
    for path in inputs:
        if os.path.exists(path) and (clash := existing.get(_identity(path))):  # noqa: PTH110
            raise InputError(f"{clash} is an input, and would be overwritten. Change --out.")


def _identity(path: Path) -> tuple[int, int]:
    """The same for every name of a file, be it a link or another spelling."""
    status = path.stat()
    return status.st_dev, status.st_ino


def _paths(inputs: Iterable[object]) -> tuple[Path, ...]:
    return tuple(Path(item) for item in inputs if isinstance(item, str | os.PathLike))


def _is_hidden(name: str) -> bool:
    return Path(name).name.startswith(".")


def _digest(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()
