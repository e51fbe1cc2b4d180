import os
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import settings

from fadm.cli.main import main

os.environ["MPLBACKEND"] = "agg"  # Or pyplot would open windows, where there is a screen.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def isolated_cache(tmp_path_factory):
    os.environ["FADM_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FADM_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def links(tmp_path_factory):
    link = tmp_path_factory.mktemp("links") / "link"
    with suppress(OSError):
        link.symlink_to(link.parent, target_is_directory=True)
    if not link.is_symlink():
        pytest.skip("symbolic links need a privilege on Windows, and Wine has none")


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("the real images are absent")
    return folder


@pytest.fixture(scope="session")
def leaves(tmp_path_factory):
    """Class folders of synthetic leaves: six classes of twelve."""
    from fadm.datasets.synthetic import write_leaves

    folder = tmp_path_factory.mktemp("data") / "leaves"
    write_leaves(folder, per_class=12, random_state=0)
    return folder


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    def run(*arguments, code=0):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", ["fadm", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        printed = capsys.readouterr()
        assert ended.value.code == code, printed
        return printed.out + printed.err

    return run
