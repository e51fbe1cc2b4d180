"""Folders that releases wrote, on nine synthetic photos. 0.3.1 names them /srv/study/photos/…"""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import fadm

SPOT = "Tache brûlée"
LABELS = {
    **{"july/0.jpg": "blast", "july/1.jpg": SPOT, "july/2.jpg": "healthy"},
    **{"june/0.jpg": SPOT, "june/2.jpg": "blast", "june/3.jpg": SPOT},
}
STROKES = {0: "strokes/0.png", 4: "strokes/0-2.png"}


def unpacked(folder, made_in):
    """As if it had been made in that folder."""
    shutil.unpack_archive(Path(__file__).parent / "saved/0.3.1.zip", folder)
    for table in (folder / "study/work/labels.csv", folder / "study/work/strokes.csv"):
        table.write_bytes(table.read_bytes().replace(b"/srv/study", made_in.encode()))
    return folder / "study"


@pytest.fixture
def study(tmp_path):
    return unpacked(tmp_path, "/srv/study")


@pytest.mark.parametrize("made_in", ["{}/study", "/srv/study", r"C:\Users\a\study", "{}/original"])
def test_it_opens_whole_where_it_was_or_moved_or_copied(serve, tmp_path, made_in):
    study = unpacked(tmp_path, made_in.format(tmp_path))
    shutil.copytree(study / "photos", tmp_path / "original/photos")
    client, work = serve(study / "photos", study / "work"), study / "work"
    classes = [(one["name"], one["labels"]) for one in client.overview()["classes"]]
    assert classes == [(SPOT, 3), ("healthy", 1), ("blast", 2), ("unused", 0)]
    labelled, skipped = (client(f"label/pile/{kind}")["photos"] for kind in ("labelled", "skipped"))
    assert {photo["name"]: photo["answer"]["label"] for photo in labelled} == LABELS
    assert [photo["name"] for photo in skipped] == ["july/3.jpg"]
    for number, name in STROKES.items():
        np.testing.assert_array_equal(client.layer(number), Image.open(work / name))
    assert client("measure/photos/0/overlay")["isTaught"]
    for job, names in (
        ("model", ["model.fadm", "predictions.csv"]),
        ("severity", ["segmenter.fadm", "severity/report.html", "severity/leaves.csv"]),
    ):
        for name in names:
            sent = client.send("GET", f"results/{job}/files/{name}")[1]
            assert sent == (work / name).read_bytes()
        assert client(f"results/{job}")["outdated"] == ["unknown"]


def test_its_model_and_its_segmenter_give_the_results_beside_them(study):
    work, photos = study / "work", sorted((study / "photos").glob("*/*.jpg"))
    saved = pd.read_csv(work / "predictions.csv").filter(like="probability:")
    answers = fadm.load_model(work / "model.fadm").predict_proba(photos)
    np.testing.assert_allclose(answers, saved, atol=1e-3)
    measured = fadm.segment(study / "photos", segmenter=work / "segmenter.fadm", n_jobs=1).photos
    saved = pd.read_csv(work / "severity/severity.csv")
    np.testing.assert_allclose(measured["diseased_share"], saved["diseased_share"], atol=1e-3)


def test_its_results_can_be_made_again(serve, study):
    client = serve(study / "photos", study / "work")
    for job in ("model", "severity"):
        assert [(status := client.run(job))["error"], status["outdated"]] == ["", []]
    assert sum(fadm.load_model(study / "work/model.fadm").info["images"].values()) == len(LABELS)


def test_a_scale_that_its_tables_were_made_with_is_kept(serve, study):
    file = study / "work/severity/leaves.csv"
    pd.read_csv(file).assign(mm_per_pixel=0.25).to_csv(file, index=False)
    options = serve(study / "photos", study / "work")("measure/options")["options"]
    assert options["mm_per_pixel"] == 0.25


def test_a_folder_of_0_4_0_opens_whole_and_its_results_are_current(serve, tmp_path):
    shutil.unpack_archive(Path(__file__).parent / "saved/0.4.0.zip", tmp_path)
    client = serve(tmp_path / "study/photos", work := tmp_path / "study/work")
    client.overview()
    labelled = client("label/pile/labelled")["photos"]
    assert {photo["name"]: photo["answer"]["label"] for photo in labelled} == LABELS
    for number, name in STROKES.items():
        np.testing.assert_array_equal(client.layer(number), Image.open(work / name))
    options = client("measure/options")["options"]
    assert (options["mm_per_pixel"], options["min_lesion"]) == (0.25, "1mm2")
    for job in ("model", "severity"):
        assert client(f"results/{job}")["outdated"] == []  # Which rests on accepted.csv too.
        assert client.run(job)["error"] == ""
