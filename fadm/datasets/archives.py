"""Unpacking a ZIP into the cache, once."""

import errno
import hashlib
import lzma
import re
import secrets
import shutil
import struct
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path, PurePath, PurePosixPath, PureWindowsPath
from typing import NamedTuple

from filelock import FileLock, Timeout

from fadm.datasets.folders import is_litter, why_not_a_photo
from fadm.datasets.images import SUFFIXES
from fadm.datasets.sheets import TABLE_SUFFIXES
from fadm.support.drafts import atomic
from fadm.support.errors import InputError
from fadm.support.files import cache_folder

MAX_UNPACKED_BYTES = 200 * 2**30
MAX_ENTRIES = 2_000_000
MAX_EXPANSION = 200
"""Photos barely compress, so an archive over 1 GiB that grows more than this is no photo set."""
ARCHIVES_KEPT = 3
_ENCRYPTED, _UTF8 = 0x1, 0x800
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError, struct.error),
    *(EOFError, RuntimeError, ValueError, OverflowError),
)
_CHUNK_BYTES = 2**20


class Unpacked(NamedTuple):
    """The folder of an archive's images and tables, and a lease that keeps it in the cache."""

    folder: Path
    files: list[PurePath]
    lease: FileLock
    skipped: dict[str, str]


def unpack(archive: Path) -> Unpacked:
    try:
        with zipfile.ZipFile(archive) as opened:
            entries, skipped = _wanted_entries(opened, archive)
            listing = repr([(str(name), e.CRC, e.file_size) for name, e in entries.items()])
            folder = cache_folder() / "archives" / hashlib.sha256(listing.encode()).hexdigest()[:24]
            folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(folder.parent / "lock"):
                if not folder.exists():
                    _make_room(folder.parent, sum(e.file_size for e in entries.values()))
                    _extract(opened, entries, folder)
                else:
                    _repair(opened, entries, folder)
                folder.touch()
                lease = FileLock(f"{folder}.{secrets.token_hex(4)}.lease", thread_local=False)
                lease.acquire()
    except InputError:
        raise
    except _DAMAGE as error:
        raise InputError(f"{archive} cannot be unpacked: it is damaged ({error}).") from error
    except OSError as error:
        # bzip2 gives no number, and a damaged offset makes a seek invalid.
        if error.errno in (None, errno.EINVAL):
            raise InputError(f"{archive} cannot be unpacked: it is damaged.") from error
        raise InputError(
            f"{archive} cannot be unpacked into {cache_folder()}: {error.strerror}. "
            "FADM_CACHE_DIR chooses that folder."
        ) from error
    return Unpacked(folder, [PurePath(name) for name in entries], lease, skipped)


def _wanted_entries(
    opened: zipfile.ZipFile, archive: Path
) -> tuple[dict[PurePosixPath, zipfile.ZipInfo], dict[str, str]]:
    entries = opened.infolist()
    size = sum(entry.file_size for entry in entries)
    swells = size > max(2**30, MAX_EXPANSION * archive.stat().st_size)
    if swells or size > MAX_UNPACKED_BYTES or len(entries) > MAX_ENTRIES:
        raise InputError(
            f"{archive} unpacks to {size / 2**30:.1f} GiB in {len(entries):,} files. The limits "
            f"are {MAX_UNPACKED_BYTES >> 30} GiB, {MAX_EXPANSION} times its own size, and "
            f"{MAX_ENTRIES:,} files."
        )
    wanted: dict[PurePosixPath, zipfile.ZipInfo] = {}
    skipped, taken = {}, set()
    for entry in entries:
        text = _name_of(entry, archive).replace("\\", "/")
        name = PurePosixPath(text)
        if text.endswith("/"):
            continue
        if ".." in name.parts or PureWindowsPath(name).anchor:
            raise InputError(f"{archive} has an entry outside its own folder: {entry.filename}")
        if any(map(is_litter, name.parts)):
            continue
        if name.suffix.casefold() not in {*SUFFIXES, *TABLE_SUFFIXES, ".json"}:
            skipped[str(name)] = why_not_a_photo(name)
        elif (key := str(name).casefold()) in taken:  # On most laptops they would be one file.
            skipped[f"{name} (entry {len(wanted) + len(skipped) + 1})"] = (
                "a second file of that name"
            )
        else:
            _check_readable(entry, archive)
            wanted[name] = entry
            taken.add(key)
    if not wanted:
        raise InputError(f"{archive} holds no images. Unpack any archive inside it first.")
    return wanted, skipped


def _check_readable(entry: zipfile.ZipInfo, archive: Path) -> None:
    if entry.flag_bits & _ENCRYPTED:
        raise InputError(f"{archive} has a password. Unpack it, and give the folder.")
    if entry.compress_type not in _METHODS:
        method = "Deflate64" if entry.compress_type == 9 else f"method {entry.compress_type}"
        raise InputError(
            f"{archive} is compressed with {method}, which Python cannot read. "
            "Unpack it, and give the folder."
        )


def _name_of(entry: zipfile.ZipInfo, archive: Path) -> str:
    name = entry.orig_filename
    if entry.flag_bits & _UTF8 or name.isascii():
        return name
    stored = name.encode("cp437")
    if (decoded := stored.decode(errors="replace")).encode() == stored:
        return decoded  # macOS writes UTF-8 without saying so.
    # 7-Zip and WinRAR add the name in UTF-8, after a checksum of the other.
    checksum = b"\x01" + zlib.crc32(stored).to_bytes(4, "little")
    if (at := entry.extra.find(checksum)) >= 4:
        return entry.extra[
            at + 5 : at + int.from_bytes(entry.extra[at - 2 : at], "little")
        ].decode()
    if re.search(rb"[\x80-\xff]{3}|[\x9b-\x9f\xa6-\xe0\xe2-\xff]", stored):  # No Western word.
        raise InputError(
            f"{archive} has names in an old code page that it does not name, such as {name!r}. "
            "Unpack it on the computer that made it, and give the folder."
        )
    return name


def remove_archives() -> None:
    if (parent := cache_folder() / "archives").exists():
        with FileLock(parent / "lock"):
            _remove_unused(parent, 0)


def _remove_unused(parent: Path, kept: int) -> None:
    """Remove all but the `kept` last used, and those that any process holds a lease on."""
    for lease in parent.glob("*.lease"):
        with suppress(Timeout):
            with FileLock(lease, timeout=0):
                pass
            lease.unlink(missing_ok=True)
    folders = sorted(filter(Path.is_dir, parent.iterdir()), key=lambda path: -path.stat().st_mtime)
    whole = [folder for folder in folders if not folder.suffix]
    for folder in set(folders) - set(whole[:kept]):
        if not any(parent.glob(f"{folder.name}.*.lease")):
            shutil.rmtree(folder.replace(folder.with_suffix(".partial")))


def _make_room(parent: Path, needed: int) -> None:
    _remove_unused(parent, ARCHIVES_KEPT - 1)
    if needed > shutil.disk_usage(parent).free:
        raise InputError(
            f"Unpacking needs {needed / 2**30:.1f} GiB in {parent}. Free some space, or set "
            "FADM_CACHE_DIR to a folder on another disk."
        )


def _repair(
    opened: zipfile.ZipFile, entries: dict[PurePosixPath, zipfile.ZipInfo], folder: Path
) -> None:
    """Make the folder hold what the archive does again. Another run may be reading it."""
    for name, entry in entries.items():
        if not _is_whole(folder / name, entry):
            with atomic(folder / name) as draft:
                _copy_out(opened, entry, draft)


def _is_whole(file: Path, entry: zipfile.ZipInfo) -> bool:
    if not file.is_file() or file.stat().st_size != entry.file_size:
        return False
    checksum = 0
    with file.open("rb") as opened:
        while chunk := opened.read(_CHUNK_BYTES):
            checksum = zlib.crc32(chunk, checksum)
    return checksum == entry.CRC


def _copy_out(opened: zipfile.ZipFile, entry: zipfile.ZipInfo, file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with opened.open(entry) as source, file.open("wb") as target:
        shutil.copyfileobj(source, target)


def _extract(
    opened: zipfile.ZipFile, entries: dict[PurePosixPath, zipfile.ZipInfo], folder: Path
) -> None:
    draft = folder.with_suffix(".partial")
    try:
        for name, entry in entries.items():
            _copy_out(opened, entry, draft / name)
        draft.replace(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
