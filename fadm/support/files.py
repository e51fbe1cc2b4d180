"""Where things are kept."""

import getpass
import os
import tempfile
import unicodedata
from functools import cache
from pathlib import Path

import platformdirs

PathLike = str | os.PathLike[str]
_NETWORK_SYSTEMS = (
    *("nfs", "cifs", "smb", "afp", "afs", "ceph", "lustre", "gpfs", "beegfs", "panfs", "wekafs"),
    *("9p", "webdav", "glusterfs", "fuse."),
)


def cache_folder() -> Path:
    """`FADM_CACHE_DIR`, or the system's cache folder for this user."""
    return Path(os.environ.get("FADM_CACHE_DIR") or platformdirs.user_cache_dir("fadm"))


def local_cache_folder() -> Path:
    """The cache folder or, if that is on a network drive, one of this user's on this machine."""
    if not _is_on_network(folder := cache_folder()):
        return folder
    (folder := Path(tempfile.gettempdir(), f"fadm-{getpass.getuser()}")).mkdir(0o700, exist_ok=True)
    if os.name == "posix" and folder.lstat().st_uid != os.getuid():
        raise PermissionError(f"{folder} belongs to another user")
    return folder


@cache
def _is_on_network(folder: Path) -> bool:
    import psutil

    folder = folder.resolve()
    drives = [d for d in psutil.disk_partitions(all=True) if folder.is_relative_to(d.mountpoint)]
    if not drives:
        return folder.drive.startswith("\\\\")
    drive = max(reversed(drives), key=lambda drive: len(drive.mountpoint))
    return drive.fstype.startswith(_NETWORK_SYSTEMS) or "remote" in drive.opts.split(",")


def on_any_disk(name: str) -> str:
    """Equal for names that some disk takes for one file, such as `A.png` and `a.png`."""
    return unicodedata.normalize("NFC", name).casefold()
