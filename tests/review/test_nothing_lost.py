import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from reviewing import Client, Refused, saved_labels

import fadm
from fadm.support.errors import InputError

RED, GREEN = [255, 0, 0, 255], [0, 255, 0, 255]


def colour_at(layer, x, y):
    return layer[int(y * layer.shape[0]), int(x * layer.shape[1])].tolist()


def state(client):
    """All of the user's work that a page can see."""
    classes = client.overview()["classes"]
    piles = [client(f"label/pile/{kind}")["photos"] for kind in ("labelled", "skipped")]
    layers = [client.send("GET", f"measure/photos/{n}/strokes.png")[1] for n in range(3)]
    return classes, [[(p["name"], p["answer"]) for p in pile] for pile in piles], layers


@contextmanager
def command(*words):
    line = [sys.executable, "-m", "fadm", "review", *map(str, words), "--no-browser"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(line, **pipes) as process:
        try:
            yield process, Client(process.stdout.readline().split()[-1])
        finally:
            process.kill()


def test_the_disk_holds_each_action_once_it_is_confirmed(serve, photos, tmp_path):
    """A copy of the folder is what a kill at that moment would leave."""
    few = shutil.copytree(photos, tmp_path / "few", ignore=shutil.ignore_patterns("*[1-5].png"))
    client, strokes = serve(few), []
    actions = [
        lambda: client.add_classes("spot", "unused"),
        lambda: client.label(0, "spot", "spread"),
        lambda: client.label(1, "", "spread"),
        lambda: client.edit_classes({"spot": "=brown, spot"}),
        lambda: client.label(1, "", "", was={"label": "", "picked": "spread"}),
        lambda: strokes.append(client.paint(0, "lesion", (0.2, 0.2), (0.8, 0.2))),
        lambda: client.paint(2, "healthy", (0.5, 0.5)),
        lambda: client.paint(2, "eraser", (0.5, 0.5), width=0.2),
        lambda: client(strokes[0], "DELETE"),
    ]
    before = state(client)
    for step, action in enumerate(actions):
        action()
        resumed = serve(few, shutil.copytree(tmp_path / "out", tmp_path / f"killed-{step}"))
        assert state(resumed) == state(client) != before
        before = state(resumed)


@pytest.mark.skipif(os.name == "nt", reason="It sends signals")
def test_the_command_is_killed_mid_work_and_resumed_and_then_stopped(photos, tmp_path):
    out, confirmed = tmp_path / "out", []
    originals = {file.name: file.read_bytes() for file in photos.iterdir()}
    with command(photos, "--out", out) as (process, client), ThreadPoolExecutor(3) as pool:
        client.add_classes("a")

        def work(number):
            client.label(number, "a")
            client.paint(number, "lesion", (0.5, 0.5))
            confirmed.append(number)
            if len(confirmed) >= 8:
                process.kill()

        for number in range(18):
            pool.submit(work, number)
    assert 8 <= len(confirmed) < 18

    with command(photos, "--out", out) as (process, client):
        assert {sorted(originals)[n] for n in confirmed} <= saved_labels(out).keys()
        assert all(colour_at(client.layer(n), 0.5, 0.5) == RED for n in confirmed)
        process.send_signal(signal.SIGINT)
        printed = process.stdout.read()
        assert process.wait() == 0
    assert printed.endswith(f"Stopped. Your work is in {out}. Run the same command to go on.\n")
    assert {file.name: file.read_bytes() for file in photos.iterdir()} == originals


def test_edits_from_two_tabs_are_all_kept(serve, tmp_path):
    client = serve()
    client.add_classes("a", "b")

    def tab(side):
        for number in range(side, 18, 2):
            client.label(number, "ab"[side])
            client.paint(0, ("lesion", "healthy")[side], ((number + 0.5) / 18, 0.5))

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(tab, (0, 1)))
    assert [label for _, label in sorted(saved_labels(tmp_path / "out").items())] == [*"ab" * 9]
    layer = client.layer(0)
    assert [colour_at(layer, (n + 0.5) / 18, 0.5) for n in range(18)] == [RED, GREEN] * 9


def test_an_outdated_tab_undoes_nothing_of_another(serve, tmp_path):
    client = serve()
    client.add_classes("a", "b")
    client.label(0, "a")
    with pytest.raises(Refused, match="labelled 'a' elsewhere"):
        client.label(0, "b")
    client.edit_classes({"a": "c"})
    with pytest.raises(Refused, match="no class 'a'"):
        client.label(1, "a")
    assert saved_labels(tmp_path / "out") == {"brown_spot-0000.png": "c"}

    across = client.paint(0, "lesion", (0.1, 0.5), (0.9, 0.5))
    client.paint(0, "lesion", (0.5, 0.1), (0.5, 0.9))
    client(across, "DELETE")
    assert colour_at(client.layer(0), 0.5, 0.5) == RED
    assert colour_at(client.layer(0), 0.2, 0.5) == [0] * 4


def test_edits_in_another_program_are_kept(serve, photos, tmp_path):
    client, out = serve(), tmp_path / "out"
    client.add_classes("Brown spot")
    client.label(0, "Brown spot")
    rows = [
        "Path;Label;Picked;note",
        f"{photos / 'brown_spot-0000.png'};Brown spot;;wet",
        f"{photos / 'brown_spot-0001.png'};brown_spot;;",
        f"{photos / 'deleted.png'};rust;;",
    ]
    (out / "labels.csv").write_text("\r\n".join(rows), "utf-8-sig")
    client.label(2, "Brown spot")
    assert [(c["name"], c["labels"]) for c in client.overview()["classes"]] == [("Brown spot", 3)]
    assert pd.read_csv(out / "labels.csv")["note"].dropna().tolist() == ["wet"]
    assert saved_labels(out)["deleted.png"] == "rust"

    stroke = client.paint(0, "lesion", (0.5, 0.5))
    edited = client.layer(0).copy()
    edited[:9, :9] = GREEN
    Image.fromarray(edited).save(out / "strokes/brown_spot-0000.png")
    with pytest.raises(Refused, match="changed since"):
        client(stroke, "DELETE")
    client.paint(0, "eraser", (0.5, 0.5), width=0.1)
    assert np.count_nonzero(client.layer(0)[..., 3]) == 81


def test_strokes_from_elsewhere_are_copied_and_never_changed(serve, photos, tmp_path):
    client, own = serve(), tmp_path / "mine.png"
    Image.new("RGBA", (64, 64), tuple(GREEN)).save(own)
    before = own.read_bytes()
    (tmp_path / "out/strokes.csv").write_text(f"path,strokes\n{min(photos.iterdir())},../mine.png")
    client.paint(0, "lesion", (0.5, 0.5))
    assert own.read_bytes() == before
    assert [colour_at(client.layer(0), at, at) for at in (0.1, 0.5)] == [GREEN, RED]


def test_a_label_that_cannot_be_saved_is_not_confirmed(serve, tmp_path, monkeypatch):
    client = serve()
    client.add_classes("a")
    client.label(0, "a")

    def held_by_excel(*paths):
        raise PermissionError

    with monkeypatch.context() as patch, pytest.raises(Refused, match=r"not saved.*Excel"):
        patch.setattr(Path, "replace", held_by_excel)
        client.label(1, "a")
    client.label(2, "a")
    assert list(saved_labels(tmp_path / "out")) == ["brown_spot-0000.png", "brown_spot-0002.png"]


@pytest.mark.parametrize("name", ["labels.csv", "classes.json", "strokes/1.png"])
def test_a_users_own_file_stops_a_new_review(serve, tmp_path, name):
    (file := tmp_path / "out" / name).parent.mkdir(parents=True)
    file.write_text("mine")
    with pytest.raises(InputError, match="would be overwritten"):
        serve()
    assert [f for f in (tmp_path / "out").rglob("*") if f.is_file()] == [file]
    assert file.read_text() == "mine"


def test_a_folder_serves_one_review_and_one_collection(serve, leaves, tmp_path):
    client = serve()
    client.add_classes("a")
    client.label(0, "a")
    with pytest.raises(InputError, match="Another `fadm review`"):
        serve()
    with pytest.raises(InputError, match=f"Port {client.port} is in use"):
        serve(out=tmp_path / "other", port=client.port)
    client.close()
    with pytest.raises(InputError, match="not among these photos"):
        serve(leaves)
    assert serve().overview()["classes"] == [{"name": "a", "labels": 1, "isOwn": True}]
    assert not (tmp_path / "other").exists()


def test_labels_follow_their_photos_when_the_collection_changes(serve, photos, tmp_path):
    data = shutil.copytree(photos, tmp_path / "data")
    client = serve(data, data / "review")
    client.add_classes("a")
    for number in (0, 1):
        client.label(number, "a")
        client.paint(number, "lesion", (0.5, 0.5))
    client.close()
    (data / "brown_spot-0000.png").unlink()

    client = serve(data, data / "review")
    assert client.overview()["photos"] == len(fadm.load_dataset(data, labelled=False)) == 17
    [photo] = client("label/pile/labelled")["photos"]
    assert (photo["number"], photo["name"]) == (0, "brown_spot-0001.png")
    assert client.layer(0) is not None and client.layer(1) is None


def test_it_goes_on_from_a_list_that_pick_wrote(serve, photos, run, tmp_path):
    files = sorted(photos.iterdir())
    pd.DataFrame({"path": files, "group": range(18)}).to_csv(tmp_path / "data.csv", index=False)
    client, manifest = serve(tmp_path / "data.csv"), tmp_path / "out/labels.csv"
    run("pick", "data.csv", "--count", 2, "--out", "picks.csv", "--jobs", 1)
    pd.read_csv(tmp_path / "picks.csv").assign(label=["a", "b"]).to_csv(manifest, index=False)
    number = client.overview()["next"]["number"]
    client.label(number, "a")
    labelled = fadm.load_dataset(manifest)
    assert (labelled.labels.tolist(), labelled.groups[-1]) == (["a", "b", "a"], str(number))
