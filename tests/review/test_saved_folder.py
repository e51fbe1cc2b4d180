"""A folder that 0.3.1 wrote, on nine synthetic photos. It names them as /srv/study/photos/…"""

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


@pytest.fixture
def study(tmp_path):
    """As if it had been made where it now is."""
    shutil.unpack_archive(Path(__file__).parent / "saved/0.3.1.zip", tmp_path)
    study = tmp_path / "study"
    for table in (study / "work/labels.csv", study / "work/strokes.csv"):
        table.write_bytes(table.read_bytes().replace(b"/srv/study", bytes(study)))
    return study


def test_it_opens_whole(serve, study):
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
    assert [client.run(job)["error"] for job in ("model", "severity")] == ["", ""]
