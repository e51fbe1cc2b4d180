"""Writing files so that none is ever left half-written, and no input is overwritten."""

import os
import platform
import secrets
import tempfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from fadm.support.errors import InputError

PathLike = str | os.PathLike[str]
_DRAFT = f".fadm-{zlib.crc32(platform.node().encode()):08x}-"
"""How this machine's drafts start. Those of other machines on a shared disk are left alone."""


def cache_folder() -> Path:
    """`FADM_CACHE_DIR`, or the system's cache folder for this user."""
    return Path(os.environ.get("FADM_CACHE_DIR") or platformdirs.user_cache_dir("fadm"))


@contextmanager
def atomic(target: PathLike) -> Iterator[Path]:
    """Yield a hidden path to write to, which replaces `target` only if the block succeeds."""
    target = Path(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f"{_DRAFT}{os.getpid()}-{secrets.token_hex(4)}.partial")
    try:
        yield draft
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def write_text(target: PathLike, text: str) -> None:
    with atomic(target) as draft:
        draft.write_text(text, encoding="utf-8", errors="replace")


def check_outputs(targets: Iterable[Path], inputs: Iterable[PathLike] = ()) -> None:
    """Fail now, before any long work, if a target cannot be written or is an input."""
    targets = list(targets)
    existing = {_identity(target): target for target in targets if target.exists()}
    for target in existing.values():
        if target.is_dir():
            raise InputError(f"{target} is a folder, where a file must be written.")
    for path in inputs if existing else ():
        if Path(path).exists() and (clash := existing.get(_identity(path))):
            raise InputError(f"{clash} is an input, and would be overwritten. Change --out.")
    for folder in {target.absolute().parent for target in targets}:
        nearest = next(path for path in (folder, *folder.parents) if path.exists())
        try:
            tempfile.TemporaryFile(dir=nearest).close()
        except OSError as error:
            raise InputError(f"Cannot write to {folder}: {error.strerror}.") from error
        _remove_abandoned_drafts(folder)


def _remove_abandoned_drafts(folder: Path) -> None:
    """A process that is killed outright cannot remove its own."""
    for draft in folder.glob(f"{_DRAFT}[0-9]*.partial"):
        import psutil

        if not psutil.pid_exists(int(draft.name.split("-")[2])):
            draft.unlink(missing_ok=True)


def _identity(path: PathLike) -> tuple[int, int]:
    """The same for every name of a file, be it a link or another spelling."""
    status = Path(path).stat()
    return status.st_dev, status.st_ino
