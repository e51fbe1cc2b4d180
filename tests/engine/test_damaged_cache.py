"""A damaged cache costs time, and changes no result."""

import warnings
import zipfile
from pathlib import Path

import numpy as np
import pytest

from fadm import load_dataset
from fadm.engine.cache import RowCache


@pytest.mark.parametrize("n_bytes", [1, 20, 400])
def test_changed_bytes_never_give_a_wrong_row(empty_cache, n_bytes):
    rng = np.random.default_rng(n_bytes)
    rows = {rng.bytes(32): rng.bytes(300) for _ in range(60)}
    with RowCache() as store:
        store.put(rows)
    (file,) = empty_cache.rglob("*.sqlite")
    whole = np.fromfile(file, np.uint8)
    for attempt in range(20):
        damaged = whole.copy()
        # The first page holds the table's definition.
        places = rng.integers(len(whole) if attempt % 2 else 4096, size=n_bytes)
        damaged[places] = rng.integers(256, size=n_bytes)
        damaged.tofile(file)
        with warnings.catch_warnings(action="ignore"), RowCache() as store:
            assert store.get(list(rows)).items() <= rows.items()
            store.put(rows)


def test_a_file_that_is_no_database_is_started_afresh(empty_cache):
    (empty_cache / "rows").mkdir(parents=True)
    (empty_cache / "rows/rows.sqlite").write_bytes(b"noise" * 1000)
    with pytest.warns(UserWarning, match="starts afresh"), RowCache() as store:
        assert store.get([b"key"]) == {}
    with RowCache() as store:
        store.put({b"key": b"row"})
        assert store.get([b"key"]) == {b"key": b"row"}


def test_an_unpacked_zip_is_mended(tmp_path, empty_cache):
    contents = {"a/1.jpg": b"one", "a/2.jpg": b"two", "b/3.jpg": b"three"}
    with zipfile.ZipFile(tmp_path / "d.zip", "w") as archive:
        for name, content in contents.items():
            archive.writestr(name, content)
    first, second, third = map(Path, load_dataset(tmp_path / "d.zip").paths)
    first.write_bytes(b"One")
    third.rename(second.with_name("stray.jpg"))
    data = load_dataset(tmp_path / "d.zip")
    assert (
        dict(zip(data.names, (Path(p).read_bytes() for p in data.paths), strict=True)) == contents
    )
