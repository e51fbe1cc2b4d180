import errno
import itertools
import os
import signal
import subprocess
import sys
from types import SimpleNamespace

import pytest

from fadm import InputError
from fadm.engine.cache import RowCache
from fadm.support import drafts
from fadm.support.drafts import atomic
from fadm.support.outputs import RECORD, claim_file, claim_folder


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "disk full")])
def test_an_interrupted_write_leaves_the_old_file(failure, tmp_path):
    (target := tmp_path / "results.csv").write_text("old")
    with pytest.raises(type(failure)), atomic(target) as draft:
        draft.write_text("half")
        raise failure
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_an_input_is_known_under_any_name(tmp_path, links):
    (source := tmp_path / "leaves.csv").touch()
    (tmp_path / "link").symlink_to(tmp_path)
    with pytest.raises(InputError, match="is an input"):
        claim_file("extract", tmp_path / "link/leaves.csv", [None, {1: "leaf"}, source])


def test_an_unwritable_place_is_refused_and_nothing_is_made(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="Cannot write"):
        claim_file("extract", tmp_path / "file/out/b.csv")
    claim_folder("audit", tmp_path / "new", ["a.csv"])
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def contents(folder):
    files = [p for p in folder.rglob("*") if p.is_file() and not p.name.endswith(RECORD)]
    return {p.relative_to(folder).as_posix(): p.read_text() for p in files}


def write_run(folder, text, names, command="segment"):
    fill(claim_folder(command, folder, names), text, names)


def fill(output, text, names):
    with output.writing() as draft:
        for name in names:
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).write_text(text)


OLD, NEW = ["a.csv", "gone.csv", "masks/1.png"], ["a.csv", "added.csv", "masks/2.png"]


@pytest.mark.parametrize("moves", range(7))
@pytest.mark.parametrize("killed", [False, True])
def test_a_run_that_fails_at_any_move_leaves_the_old_one(tmp_path, monkeypatch, moves, killed):
    write_run(tmp_path, "old", OLD)
    (tmp_path / "notes.txt").write_text("mine")
    before, count, real = contents(tmp_path), itertools.count(), os.replace

    def replace(source, target):
        if next(count) == moves:
            raise PermissionError(errno.EACCES, "held open")
        real(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(os, "replace", replace)
        if killed:  # It has no chance to tidy up, so the next run must.
            patch.setattr(drafts, "_discard", lambda draft: None)
        with pytest.raises((InputError, PermissionError)):
            write_run(tmp_path, "new", NEW)
    if killed:
        claim_folder("segment", tmp_path, OLD)
    assert contents(tmp_path) == before
    write_run(tmp_path, "new", NEW)
    assert contents(tmp_path) == dict.fromkeys(NEW, "new") | {"notes.txt": "mine"}


@pytest.mark.parametrize("during_the_run", [False, True])
@pytest.mark.parametrize(
    ("name", "cause"), [("a.csv", "has been edited"), ("masks/2.png", "no record")]
)
def test_an_edited_or_foreign_file_stops_a_rerun(tmp_path, name, cause, during_the_run):
    write_run(tmp_path, "old", OLD)
    output = claim_folder("segment", tmp_path, NEW)
    (tmp_path / name).write_text("own")
    before = contents(tmp_path)
    with pytest.raises(InputError, match=f"{name.replace('/', '.')}.*{cause}"):
        if during_the_run:
            fill(output, "new", NEW)
        else:
            claim_folder("segment", tmp_path, NEW)
    assert contents(tmp_path) == before


def test_an_edited_file_that_is_not_in_the_way_stays(tmp_path):
    write_run(tmp_path, "old", OLD)
    (tmp_path / "gone.csv").write_text("mine")
    write_run(tmp_path, "new", ["a.csv"])
    assert contents(tmp_path) == {"a.csv": "new", "gone.csv": "mine"}
    assert not (tmp_path / "masks").exists()


def test_a_claimed_folder_may_hold_nothing_foreign(tmp_path):
    write_run(tmp_path, "old", OLD)
    (tmp_path / "masks/.DS_Store").touch()
    claim_folder("segment", tmp_path, ["masks/"])
    (tmp_path / "masks/1.png").rename(tmp_path / "masks/moved.png")
    with pytest.raises(InputError, match=r"moved\.png"):
        claim_folder("segment", tmp_path, ["masks/"])


def test_an_input_is_not_removed_with_the_last_run(tmp_path):
    write_run(tmp_path, "old", OLD)
    with pytest.raises(InputError, match=r"gone\.csv is an input"):
        claim_folder("segment", tmp_path, NEW, [tmp_path / "gone.csv"])


def test_a_folder_is_one_commands_until_it_is_emptied(tmp_path):
    write_run(tmp_path, "old", ["a.csv"])
    with pytest.raises(InputError, match="files of `fadm segment`"):
        write_run(tmp_path, "new", ["b.csv"], "audit")
    (tmp_path / "a.csv").unlink()
    write_run(tmp_path, "new", ["b.csv"], "audit")


def test_single_files_share_a_folder_and_lose_their_old_companions(tmp_path):
    def write(command, name, text, names):
        companion = (tmp_path / name).with_suffix(".left_out.csv")
        fill(claim_file(command, tmp_path / name, [], [companion]), text, names)

    (tmp_path / "a.csv").touch()
    write("extract", "a.csv", "1", ["a.csv", "a.left_out.csv"])
    write("predict", "b.csv", "3", ["b.csv"])
    write("extract", "a.csv", "4", ["a.csv"])
    write("extract", "a.xlsx", "2", ["a.xlsx"])
    assert contents(tmp_path) == {"a.csv": "4", "a.xlsx": "2", "b.csv": "3"}
    with pytest.raises(InputError, match="no record that `fadm predict` wrote it"):
        write("predict", "a.csv", "5", ["a.csv"])


def test_a_record_reaches_nothing_outside_its_folder(tmp_path):
    write_run(out := tmp_path / "out", "old", ["a.csv"])
    (out / "a.csv").rename(tmp_path / "a.csv")
    (out / RECORD).write_text((out / RECORD).read_text().replace("a.csv", "../a.csv"))
    write_run(out, "new", ["b.csv"])
    assert contents(tmp_path) == {"a.csv": "old", "out/b.csv": "new"}


def test_a_full_disk_is_named_with_the_file(tmp_path):
    output = claim_file("train", tmp_path / "model.fadm")
    with pytest.raises(InputError, match=r"model\.fadm: no space left"), output.writing():
        raise OSError(errno.ENOSPC, "full")


def test_the_rows_of_a_cache_on_a_network_drive_stay_on_this_machine(tmp_path, monkeypatch):
    drives = [("/", "ext4"), (str(tmp_path / "home"), "nfs4")]
    drives = [SimpleNamespace(mountpoint=at, fstype=kind, opts="rw") for at, kind in drives]
    monkeypatch.setattr("psutil.disk_partitions", lambda all: drives)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setenv("FADM_CACHE_DIR", str(tmp_path / "home/cache"))
    with RowCache() as store:
        store.put({b"key": b"row"})
        assert store.get([b"key"]) == {b"key": b"row"}
    assert [path.parts[-3][:5] for path in tmp_path.rglob("*.sqlite")] == ["fadm-"]


def write_masks(folder, text, names=("table.csv", "masks/a.png", "masks/deep/b.png")):
    with claim_folder("segment", folder, ["table.csv", "masks/"]).writing() as draft:
        for name in names:
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_text(text)


def test_a_subfolder_moves_in_one_step_unless_it_holds_a_file_of_the_users(tmp_path, monkeypatch):
    write_masks(tmp_path, "old")
    moved, replace = [], drafts._replace
    monkeypatch.setattr(
        drafts, "_replace", lambda *given: moved.append(given[1]) or replace(*given)
    )
    write_masks(tmp_path, "new", ["table.csv", "masks/c.png"])
    assert sorted(moved) == [".fadm-record", "masks", "table.csv"]
    (tmp_path / "masks/.notes").write_text("mine")
    write_masks(tmp_path, "newer", ["masks/a.png"])
    assert {p.name: p.read_text() for p in tmp_path.glob("masks/*")} == {
        ".notes": "mine",
        "a.png": "newer",
    }


STOPPED_IN_A_SLOW_SWAP = """
import os, signal, sys, time
from pathlib import Path
from fadm import __main__
from fadm.support import drafts
from fadm.support.outputs import claim_folder
__main__._GRACE_SECONDS = 0.05
signal.signal(signal.SIGINT, signal.default_int_handler)
__main__._stop_on(list(drafts.STOP_SIGNALS))
replace = drafts._replace
def slowly(*given):
    replace(*given)
    os.kill(os.getpid(), int(sys.argv[2]))
    time.sleep(0.15)
drafts._replace = slowly
with claim_folder("segment", sys.argv[1], ["table.csv", "masks/"]).writing() as draft:
    (draft / "masks").mkdir()
    for name in "table.csv", "masks/a.png":
        (draft / name).write_text("new")
time.sleep(5)
"""


@pytest.mark.skipif(os.name != "posix", reason="Windows cannot send a process these signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_stop_in_a_slow_swap_leaves_one_run_whole(tmp_path, name):
    write_masks(tmp_path, "old")
    number = signal.Signals[name]
    words = [sys.executable, "-c", STOPPED_IN_A_SLOW_SWAP, tmp_path, str(int(number))]
    ended = subprocess.run(words, capture_output=True).returncode
    assert ended == (-number if name == "SIGKILL" else 128 + number)
    claim_folder("segment", tmp_path, ["table.csv", "masks/"])  # It undoes a killed swap.
    texts = [path.read_text() for path in tmp_path.glob("[!.]*/**/*.png")]
    assert [*texts, (tmp_path / "table.csv").read_text()] == (
        ["old"] * 3 if name == "SIGKILL" else ["new"] * 2
    )


def test_a_folder_without_its_record_is_refused_whole(tmp_path):
    write_masks(tmp_path, "old")
    (tmp_path / ".fadm-record").unlink()
    with pytest.raises(InputError, match=r"table.csv would .* 2 more: masks/\. .*\.fadm-record"):
        write_masks(tmp_path, "new")


def test_a_companion_of_a_file_with_another_suffix_is_not_replaced(tmp_path):
    def write(name, text):
        with claim_file("pick", tmp_path / name, [], [tmp_path / "a.jpg"]).writing() as draft:
            for each in name, "a.jpg":
                (draft / each).write_text(text)

    write("a.csv", "first")
    write("a.tsv", "first")
    with pytest.raises(InputError, match=r"a.jpg goes with a.csv"):
        write("a.xlsx", "second")
    assert (tmp_path / "a.jpg").read_text() == "first"
