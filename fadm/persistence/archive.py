"""The container of a model file: a ZIP of one JSON header and uncompressed arrays."""

import io
import json
import math
import zipfile
import zlib
from tokenize import TokenError
from typing import IO, Any, NamedTuple

import numpy as np

import fadm
from fadm.support.drafts import atomic
from fadm.support.errors import InputError
from fadm.support.files import PathLike

FORMAT, FORMAT_VERSION = "fadm-model", 4
HEADER = "model.json"
MAX_BYTES, MAX_HEADER_BYTES = 2**31, 2**24
MAX_CLAIM, CLAIM_A_BYTE = 2**26, 256
"""The memory that a file's settings may call for, and how much more for each byte of arrays."""
DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, TokenError, SyntaxError, RuntimeError),
    *(ValueError, TypeError, LookupError, AttributeError, ImportError, ArithmeticError),
    MemoryError,
)
"""What reading a file that does not follow the format can raise."""


class Archive(NamedTuple):
    header: dict[str, Any]
    arrays: dict[int, np.ndarray]
    array_bytes: int


def write_archive(path: PathLike, content: dict[str, Any], arrays: list[np.ndarray]) -> None:
    """The file appears whole or not at all."""
    if sum(array.nbytes for array in arrays) > MAX_BYTES - MAX_HEADER_BYTES:
        raise InputError(f"The model is larger than a file's limit of {MAX_BYTES >> 30} GiB.")
    header = {"format": FORMAT, "version": FORMAT_VERSION, "written_by": f"fadm {fadm.__version__}"}
    with atomic(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        text = json.dumps(header | content, indent=1, allow_nan=False)
        archive.writestr(zipfile.ZipInfo(HEADER), text, zipfile.ZIP_DEFLATED)
        for number, array in enumerate(arrays):
            with archive.open(zipfile.ZipInfo(f"{number}.npy"), "w") as entry:
                np.save(entry, array, allow_pickle=False)


def read_archive(file: IO[bytes]) -> Archive:
    """A file past the limits is refused before anything large is allocated."""
    with zipfile.ZipFile(file) as archive:
        entries = {entry.filename: entry for entry in archive.infolist()}
        header_entry = entries.pop(HEADER)
        size = sum(entry.file_size for entry in entries.values())
        if header_entry.file_size > MAX_HEADER_BYTES or size > MAX_BYTES:
            raise InputError(
                f"It is over the limits: {MAX_BYTES >> 30} GiB of arrays, and "
                f"{MAX_HEADER_BYTES >> 20} MiB of settings."
            )
        header = _header(archive, header_entry, size)
        # Stored as they are, the arrays cannot outgrow the file.
        if any(entry.compress_type != zipfile.ZIP_STORED for entry in entries.values()):
            raise ValueError("its arrays are compressed")
        arrays = {int(name.removesuffix(".npy")): _array(archive.read(name)) for name in entries}
    return Archive(header, arrays, size)


def _header(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, array_bytes: int) -> dict[str, Any]:
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise ValueError("unknown compression")
    with archive.open(entry) as opened:
        text = opened.read(MAX_HEADER_BYTES).decode("ascii")
    check_claim(100 * sum(map(text.count, "[{:,")), array_bytes)
    header = json.loads(text)
    if header["format"] != FORMAT:
        raise ValueError("another format")
    if header["version"] > FORMAT_VERSION:
        raise InputError(
            f"It has the newer format {header['version']}, and this fadm reads format "
            f"{FORMAT_VERSION}. Upgrade fadm."
        )
    return header


def _array(data: bytes) -> np.ndarray:
    read_header = np.lib.format.read_array_header_1_0
    shape, _, dtype = read_header(io.BytesIO(data[np.lib.format.MAGIC_LEN :]))
    claimed = math.prod(max(side, 1) for side in shape) * max(dtype.itemsize, 1)
    if claimed > max(len(data), 2**16):  # An array may have no rows.
        raise ValueError("an array is smaller than it claims")
    return np.lib.format.read_array(io.BytesIO(data))


def check_claim(claimed: float, array_bytes: int) -> None:
    if claimed > (limit := MAX_CLAIM + CLAIM_A_BYTE * array_bytes):
        raise InputError(
            f"Its settings call for {claimed / 2**20:,.0f} MiB of memory, over the limit of "
            f"{limit >> 20} MiB for a file of its size. No trained model does that."
        )
