import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numba

import fadm
from fadm.support.kernel_store import kernel_store

HELPER = "from fadm.support.kernels import helper\n@helper\ndef value():\n    return {}\n"
KERNEL = """
from fadm.support.kernels import kernel
from fadm.features.inner import value
@kernel
def outer():
    return value()
print(outer(), sum(outer.stats.cache_hits.values()))
"""


def test_a_kernel_is_kept_until_a_helper_in_another_file_changes(tmp_path):
    (folder := tmp_path / "fadm/support").mkdir(parents=True)
    (tmp_path / "fadm/__init__.py").touch()
    for name in "kernels.py", "kernel_store.py":
        shutil.copy(Path(fadm.__file__).parent / "support" / name, folder)
    (folder := tmp_path / "fadm/features").mkdir()
    (folder / "outer.py").write_text(KERNEL)

    def answer_and_hits(value):
        (folder / "inner.py").write_text(HELPER.format(value))
        command = [sys.executable, "-B", "-c", "import fadm.features.outer"]
        variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "kept")}
        return subprocess.check_output(command, cwd=tmp_path, env=variables, text=True).split()

    assert [answer_and_hits(value) for value in (1, 1, 2)] == [["1", "0"], ["1", "1"], ["2", "0"]]


def test_a_kernel_runs_where_nothing_can_be_written(tmp_path):
    """A file in each folder's place stops even root from making it."""
    for name in ("__pycache__", "home"):
        (tmp_path / name).touch()
    (script := tmp_path / "script.py").write_text(
        "from fadm.support.kernels import kernel\n@kernel\ndef triple(x):\n    return 3 * x\n"
        "print(triple(2))"
    )
    variables = {k: v for k, v in os.environ.items() if not k.startswith(("XDG_", "NUMBA_"))}
    variables |= {"HOME": str(tmp_path / "home"), "PYTHONPATH": str(Path(fadm.__file__).parents[1])}
    assert subprocess.check_output([sys.executable, script], env=variables).split() == [b"6"]


def test_kernels_are_kept_on_the_next_disk_if_one_is_full(tmp_path, monkeypatch):
    monkeypatch.setattr("numba.config.CACHE_DIR", "")
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_, **__: tmp_path / "user")
    for name, full in {"a": {"__pycache__"}, "b": {"__pycache__", "user"}}.items():

        def usage(folder, full=full):
            return SimpleNamespace(free=0 if folder.name in full else 2**40)

        monkeypatch.setattr("shutil.disk_usage", usage)
        with kernel_store(tmp_path / name) as is_kept:
            expected = (False, "") if "user" in full else (True, str(tmp_path / "user"))
            assert (is_kept, numba.config.CACHE_DIR) == expected
        assert numba.config.CACHE_DIR == ""


def test_the_run_that_compiles_gives_the_digits_of_later_runs(tmp_path):
    code = (
        "import numpy as np; from fadm.imaging.statistics import describe; "
        "print(describe(np.random.default_rng(0).random(5000)).tolist())"
    )
    variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, later = (
        subprocess.check_output([sys.executable, "-c", code], env=variables) for _ in range(2)
    )
    assert first == later
