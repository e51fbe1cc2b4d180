"""Files that appear whole or not at all. `outputs.py` decides which files may be replaced."""

import json
import os
import platform
import secrets
import shutil
import signal
import threading
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from fadm.support.errors import InputError
from fadm.support.files import PathLike
from fadm.support.paths import folders_of
from fadm.support.workers import is_running

_DRAFT = f".fadm-{zlib.crc32(platform.node().encode()):08x}-"
"""How this machine's drafts start. Those of other machines on a shared disk are left alone."""
_JOURNAL = "replacing.json"
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
swapping = threading.Lock()
"""Held while a run's files are put in place. Whatever ends the process takes it first."""
_open_drafts: set[Path] = set()


@contextmanager
def _draft_in(folder: Path) -> Iterator[Path]:
    draft = folder / f"{_DRAFT}{os.getpid()}-{secrets.token_hex(4)}.partial"
    _open_drafts.add(draft)
    try:
        yield draft
    finally:
        _discard(draft)
        _open_drafts.discard(draft)


def _discard(draft: Path) -> None:
    if draft.is_dir():
        _undo(draft)
        shutil.rmtree(draft, ignore_errors=True)
    elif draft.exists():
        draft.unlink()


def discard_drafts() -> None:
    """For a process that is about to end without unwinding."""
    for draft in list(_open_drafts):
        with suppress(OSError):
            _discard(draft)


@contextmanager
def atomic(target: PathLike) -> Iterator[Path]:
    """Yield a hidden path to write to, which replaces `target` only if the block succeeds."""
    target = Path(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    with _draft_in(target.parent) as draft:
        yield draft
        draft.replace(target)


@contextmanager
def draft_folder(folder: Path) -> Iterator[Path]:
    """Yield an empty hidden folder inside `folder`, for `put_in_place`. It is removed after."""
    folder.mkdir(parents=True, exist_ok=True)
    _remove_abandoned_drafts(folder)
    with _draft_in(folder) as draft:
        (draft / "new").mkdir(parents=True)
        yield draft / "new"


def put_in_place(new: Path, written: Iterable[str], removed: Iterable[str]) -> None:
    """Move the `written` files of a `draft_folder` to its folder, and take `removed` from there.

    If anything fails, even halfway through, the folder is put back as it was.
    """
    draft, folder = new.parent, new.parent.parent
    # Removals come first, since `A.png` and `a.png` are one file on some disks.
    plan = dict.fromkeys(removed, False) | dict.fromkeys(written, True)
    plan = _by_whole_folders(plan, folder)
    for parent in folders_of(plan):
        (draft / "old" / parent).mkdir(parents=True, exist_ok=True)
    for name, is_written in plan.items():
        # A copy lets a table or a page be replaced in one step, so that it is never absent.
        if is_written and "/" not in name and (folder / name).is_file():
            shutil.copy2(folder / name, draft / "old" / name)
    with _uninterrupted(), swapping:
        with atomic(draft / _JOURNAL) as journal:
            journal.write_text(json.dumps(plan))
        for name, is_written in plan.items():
            _replace(draft, name, is_written)
        (draft / _JOURNAL).unlink()
        _remove_empty_parents(folder, [name for name in plan if not plan[name]])


def _by_whole_folders(plan: dict[str, bool], folder: Path) -> dict[str, bool]:
    """A subfolder that holds nothing else moves in one step, so that any swap takes a moment."""
    planned = {*plan, *map(Path.as_posix, folders_of(plan))}
    whole = {
        top
        for top in {name.partition("/")[0] for name in plan if "/" in name}
        if not (folder / top).is_symlink()
        and all(
            path.relative_to(folder).as_posix() in planned for path in (folder / top).rglob("*")
        )
    }
    return {
        top if (top := name.partition("/")[0]) in whole else name: is_written
        for name, is_written in sorted(plan.items(), key=lambda item: item[1])
    }


def _replace(draft: Path, name: str, is_written: bool) -> None:
    target = draft.parent / name
    try:
        if target.exists() and not (draft / "old" / name).exists():
            target.replace(draft / "old" / name)
        if is_written:
            target.parent.mkdir(parents=True, exist_ok=True)
            (draft / "new" / name).replace(target)
    except PermissionError as error:
        raise held_open(target) from error


def _undo(draft: Path) -> None:
    if not (journal := draft / _JOURNAL).exists():
        return
    plan = json.loads(journal.read_text())
    for name, is_written in reversed(plan.items()):
        target, old, new = draft.parent / name, draft / "old" / name, draft / "new" / name
        moved_in = is_written and not new.exists()
        if moved_in and target.exists():
            target.replace(new)
        if old.exists() and not target.exists():
            old.replace(target)
    journal.unlink()
    _remove_empty_parents(draft.parent, plan)


def _remove_empty_parents(folder: Path, names: Iterable[str]) -> None:
    for parent in sorted(folders_of(names) - {Path()}, reverse=True):
        with suppress(OSError):  # It still holds something.
            (folder / parent).rmdir()


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Put off a Ctrl-C or a `kill` until the block is over."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    caught: list[int] = []
    before = {n: signal.signal(n, lambda number, _: caught.append(number)) for n in STOP_SIGNALS}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        if caught:
            signal.raise_signal(caught[0])


def held_open(target: Path) -> InputError:
    return InputError(
        f"Cannot replace {target}: it is read-only, or open in another program such as Excel. "
        "Close it, or change --out. Nothing was changed."
    )


def check_writable(folder: Path) -> None:
    """Refuse a folder that cannot be made or written to, and undo what a killed run left in it."""
    folder = folder.absolute()
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    try:
        # Not `tempfile`, which on Windows tries two billion names when it is refused.
        with _draft_in(nearest) as draft:
            draft.touch(exist_ok=False)
    except OSError as error:
        raise InputError(f"Cannot write to {folder}: {error.strerror}.") from error
    _remove_abandoned_drafts(nearest)


def _remove_abandoned_drafts(folder: Path) -> None:
    """A process that is killed outright cannot remove its own."""
    for draft in folder.glob(f"{_DRAFT}[0-9]*.partial"):
        if not _is_in_use(int(draft.name.split("-")[2]), draft):
            _discard(draft)


def _is_in_use(process: int, draft: Path) -> bool:
    if process == os.getpid():  # In a container, each run can have the same number.
        return any(draft.name == other.name for other in list(_open_drafts))
    return is_running(process)
