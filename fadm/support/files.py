"""Writing files so that none is ever left half-written, and no input is overwritten."""

import os
import secrets
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from fadm.support.errors import InputError

PathLike = str | os.PathLike[str]


def cache_folder() -> Path:
    """`FADM_CACHE_DIR`, or the system's cache folder for this user."""
    return Path(os.environ.get("FADM_CACHE_DIR") or platformdirs.user_cache_dir("fadm"))


@contextmanager
def atomic(target: PathLike) -> Iterator[Path]:
    """Yield a hidden path to write to, which replaces `target` only if the block succeeds."""
    target = Path(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".fadm-{secrets.token_hex(6)}.partial")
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
        if Path(path).exists() and (target := existing.get(_identity(path))):
            raise InputError(f"{target} is an input, and would be overwritten. Change --out.")
    for folder in {target.absolute().parent for target in targets}:
        nearest = next(path for path in (folder, *folder.parents) if path.exists())
        try:
            tempfile.TemporaryFile(dir=nearest).close()
        except OSError as error:
            raise InputError(f"Cannot write to {folder}: {error.strerror}.") from error


def _identity(path: PathLike) -> tuple[int, int]:
    """The same for every name of a file, be it a link or another spelling."""
    status = Path(path).stat()
    return status.st_dev, status.st_ino
