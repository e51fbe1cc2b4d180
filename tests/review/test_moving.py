"""A work folder follows its photos, and never takes others for them."""

import shutil

import pandas as pd
import pytest
from reviewing import saved_labels

from fadm.support.errors import InputError

NAMES = ["june/1.png", "june/2.png", "july/1.png", "1.png"]


def fill(folder, files):
    for name, file in zip(NAMES, files, strict=False):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, folder / name)
    return folder


def labels(client):
    client.overview()
    return {one["name"]: one["answer"]["label"] for one in client("label/pile/labelled")["photos"]}


@pytest.fixture
def study(serve, photos, tmp_path):
    """The two photos of June have labels, and the first a stroke."""
    study = tmp_path / "study"
    client = serve(fill(study / "photos", sorted(photos.iterdir())), study / "work")
    client.add_classes("a", "b")
    client.label_all({2: "a", 3: "b"})
    client.paint(2, "lesion", (0.5, 0.5))
    assert labels(client) == {"june/1.png": "a", "june/2.png": "b"}
    client.close()
    return study


@pytest.mark.parametrize("moved", ["both", "photos", "work"])
def test_either_folder_or_both_can_move(serve, study, tmp_path, moved):
    data, work = study / "photos", study / "work"
    assert pd.read_csv(work / "labels.csv")["path"][0] == "../photos/june/1.png"
    if moved == "both":
        data, work = (study.rename(tmp_path / "renamed") / "photos", tmp_path / "renamed/work")
    elif moved == "photos":
        data = data.rename(tmp_path / "pictures")
    else:
        work = work.rename(tmp_path / "mine")
    client = serve(data, work)
    assert labels(client) == {"june/1.png": "a", "june/2.png": "b"}
    assert client.layer(2) is not None
    assert client.overview()["paths"]["movedFrom"] == ("" if moved == "both" else "../photos/")
    for name in ("labels.csv", "strokes.csv"):
        assert (work / pd.read_csv(work / name)["path"][0]).samefile(data / "june/1.png")


def test_results_stay_current_in_a_copy(serve, study, tmp_path):
    client = serve(study / "photos", study / "work")
    made = [client.run(job)["summary"] for job in ("model", "severity")]
    client.close()
    copy = shutil.copytree(study, tmp_path / "copy", copy_function=shutil.copyfile)
    client = serve(copy / "photos", copy / "work")
    statuses = [client(f"results/{job}") for job in ("model", "severity")]
    assert [(one["outdated"], one["summary"]) for one in statuses] == [([], one) for one in made]
    assert all(made)


def test_other_photos_with_the_same_names_get_no_labels(serve, study, photos, tmp_path):
    others = fill(tmp_path / "others", sorted(photos.iterdir())[6:])
    with pytest.raises(InputError, match="not among these photos"):
        serve(others, study / "work")
    shutil.rmtree(study / "photos")
    client = serve(others, study / "work")
    assert labels(client) == {}
    assert client.overview()["paths"]["strayCount"] == 2
    client.close()
    with pytest.raises(InputError, match="other photos with the same names"):
        serve(others.rename(study / "photos"), study / "work")


def test_a_deleted_photo_does_not_pass_its_label_to_a_namesake(serve, study):
    shutil.rmtree(study / "photos/june")
    (study / "work/photos.json").unlink()
    client = serve(study / "photos", study / "work")
    assert labels(client) == {}
    assert client.overview()["paths"]["strays"] == [f"../photos/{name}" for name in NAMES[:2]]
    assert client("measure/strip")["paths"]["strayCount"] == 1


def test_a_table_may_name_the_photos_as_the_page_does(serve, study):
    with (study / "work/labels.csv").open("a") as table:
        table.write("July\\1.PNG,b,\n")
    assert labels(serve(study / "photos", study / "work"))["july/1.png"] == "b"
    assert len(saved_labels(study / "work")) == 2  # Two files are called 1.png.


def test_a_work_folder_behind_a_link_finds_its_photos(serve, photos, tmp_path, links):
    (tmp_path / "deep/down").mkdir(parents=True)
    (tmp_path / "link").symlink_to(tmp_path / "deep/down")
    client = serve(photos, work := tmp_path / "link/work")
    client.add_classes("a")
    client.label(0, "a")
    assert (work / pd.read_csv(work / "labels.csv")["path"][0]).samefile(min(photos.iterdir()))
