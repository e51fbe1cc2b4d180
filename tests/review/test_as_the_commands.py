"""The page's results, against those of the commands on the files that it saved."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from reviewing import Refused, words_of

import fadm
from fadm.support.errors import InputError

CLASSES = ["brown_spot", "healthy", "leaf_blast"]


def label_picks(client, count):
    for _ in range(count):
        overview = client.overview()
        photo = overview["next"]
        client.label(photo["number"], photo["name"].split("-")[0], overview["picked"])


def repeat(run, status, out):
    """Runs the commands that the page shows, and checks that they write the same files."""
    made = {name: (out / name).read_bytes() for name in status["files"]}
    for name in made.keys() - {"labels.csv", "strokes.csv"}:
        (out / name).unlink()
    for line in status["commands"]:
        run(*words_of(line)[1:], "--jobs", 1)
    assert [name for name in made if (out / name).read_bytes() != made[name]] == []


def assert_sorted_as(client, predictions):
    table = pd.read_csv(predictions, dtype={"predicted": str})
    table.index = [Path(path).name for path in table["path"]]
    shown = pd.DataFrame(client("label/pile/predicted")["photos"]).set_index("name")
    assert shown["confidence"].is_monotonic_increasing
    assert shown["predicted"].tolist() == table["predicted"][shown.index].tolist()
    np.testing.assert_allclose(shown["confidence"], table["confidence"][shown.index], atol=1e-3)
    return shown


def test_labelling_is_pick_and_train(serve, photos, run, tmp_path):
    out = tmp_path / "it's out"
    client = serve(out=out, random_state=3)
    assert client.run("model")["error"] == "Label some photos of at least two classes first."
    assert client.overview()["next"]["number"] == fadm.pick(photos, 1, n_jobs=1).index[0]
    client.add_classes(*CLASSES)
    client.label(client.overview()["next"]["number"], "", "spread")
    label_picks(client, 6)

    [(number, pick)] = fadm.pick(photos, 1, labelled=out / "labels.csv", n_jobs=1).iterrows()
    overview = client.overview()
    assert (overview["next"]["number"], overview["picked"]) == (number, pick["picked"])
    status = client.run("model")
    assert status["files"] == ["model.fadm", "predictions.csv", "labels.csv"]
    shown = assert_sorted_as(client, out / "predictions.csv")
    assert len(shown) == 11
    healthy = client("label/pile/predicted?class=healthy")["photos"]
    assert [photo["name"] for photo in healthy] == list(shown.index[shown.predicted == "healthy"])
    repeat(run, status, out)

    assert client("results/model")["outdated"] == []
    label_picks(client, 1)
    assert client("results/model")["outdated"] == ["labels"]


def test_with_a_model_it_is_adapt(serve, photos, old_model, run, tmp_path):
    client, out, model = serve(model=old_model), tmp_path / "out", fadm.load_model(old_model)
    assert [one["name"] for one in client.overview()["classes"]] == CLASSES[:2]
    assert {p["predicted"] for p in client("label/pile/predicted")["photos"]} == set(CLASSES[:2])
    for method, body, message in (
        ("POST", {"name": "Brown Spot"}, "already"),
        ("POST", {"name": "brown_spots"}, "looks like the model's"),
        ("PATCH", {"renamed": {"healthy": "well"}, "merged": {}}, "class of the model"),
    ):
        with pytest.raises(Refused, match=message):
            client("label/classes", method, **body)
    client.add_classes("leaf_blast")
    label_picks(client, 5)

    picks = fadm.pick(photos, 1, labelled=out / "labels.csv", model=model, n_jobs=1)
    assert client.overview()["next"]["number"] == picks.index[0]
    status = client.run("model")
    assert status["commands"][0].startswith("fadm adapt ")
    assert_sorted_as(client, out / "predictions.csv")
    repeat(run, status, out)


def test_a_model_of_grades_is_reviewed_and_one_of_numbers_is_refused(serve, photos, tmp_path):
    files = sorted(photos.iterdir())
    table = pd.DataFrame({"path": files, "label": [10] * 6 + [0] * 6 + [2] * 6})
    for task in ("grades", "numbers"):
        model = fadm.train(table, task=task, folds=2, n_jobs=1)
        fadm.save_model(model, tmp_path / f"{task}.fadm")
    with pytest.raises(InputError, match="predicts numbers"):
        serve(model=tmp_path / "numbers.fadm")
    assert not (tmp_path / "out").exists()
    client = serve(model=tmp_path / "grades.fadm")
    assert [one["name"] for one in client.overview()["classes"]] == ["0", "2", "10"]
    client.label_all({0: "10", 6: "0"})
    assert client.run("model")["error"] == ""
    assert_sorted_as(client, tmp_path / "out/predictions.csv")
    with pytest.raises(Refused, match="grades"):
        client.add_classes("rust")


def test_measuring_is_teach_and_segment(serve, run, tmp_path):
    (data := tmp_path / "data").mkdir()
    drawn = [fadm.draw_leaf("brown_spot", seed, "white") for seed in range(3)]
    for number, leaf in enumerate(drawn):
        Image.fromarray(leaf.image).save(data / f"{number}.jpg", quality=95)
    Image.fromarray(drawn[2].leaf).save(data / "2_leaf_mask.png")
    # At this scale the smallest spots are specks.
    (data / "scales.csv").write_text("path,mm_per_pixel\n0.jpg,0.08\n1.jpg,\n2.jpg,\n")
    client, out = serve(data), tmp_path / "out"

    def assert_measured_as_shown():
        status = client.run("severity")
        leaves = pd.read_csv(out / "severity/leaves.csv")
        shown = [leaf for n in range(3) for leaf in client(f"measure/photos/{n}/overlay")["leaves"]]
        assert [leaf["lesions"] for leaf in shown] == leaves["n_lesions"].tolist()
        shares = [leaf["diseasedShare"] for leaf in shown]
        assert shares == pytest.approx(leaves["diseased_share"].tolist(), rel=1e-5)
        return status, shares

    status, default = assert_measured_as_shown()
    assert len(status["commands"]) == 1
    for number, leaf in enumerate(drawn[:2]):
        parts = {
            "background": ~leaf.leaf,
            "healthy": leaf.leaf & ~leaf.lesion,
            "lesion": leaf.lesion,
        }
        for brush, mask in parts.items():
            places = (np.argwhere(mask)[:, ::-1] + 0.5) / mask.shape[::-1]
            for place in places[len(places) // 6 :: len(places) // 3].tolist():
                client.paint(number, brush, place)
        assert client(f"measure/photos/{number}/overlay")["isTaught"]
    assert client("results/severity")["outdated"] == ["strokes"]
    status, taught = assert_measured_as_shown()
    assert taught != default
    repeat(run, status, out)


def test_doubtful_photos_come_first_and_unreadable_ones_last(serve, tmp_path):
    (data := tmp_path / "data").mkdir()
    (data / "a.jpg").write_text("no photo")
    Image.fromarray(fadm.draw_leaf("brown_spot", backdrop="white").image).save(data / "b.png")
    Image.new("RGB", (200, 150), "white").save(data / "c.png")
    client = serve(data)
    strip = client.survey()
    assert [photo["name"] for photo in strip["photos"]] == ["c.png", "b.png", "a.jpg"]
    assert (strip["doubtful"], strip["leafless"]) == (0, 1)
    assert client("measure/photos/2/overlay")["diseasedShare"] is None
    with pytest.raises(Refused, match="not a JPEG"):
        client.paint(0, "lesion", (0.5, 0.5))
    assert [name for name, _ in client.overview()["leftOut"]] == ["a.jpg"]

    client.paint(2, "background", (0.5, 0.5))
    overlay = client("measure/photos/1/overlay")
    assert overlay["isTaught"]
    assert len(overlay["leaves"]) == 1
    assert client.run("severity")["state"] == "done"


def test_a_name_is_saved_only_if_the_commands_read_it_back(serve, tmp_path):
    client = serve()
    names = ["=1+1", "'+x", 'a,"b";c', "<b>", "NA", "ধানের রোগ", "1", "-2", "label"]
    client.add_classes(*names)
    for number, name in enumerate(names):
        client.label(number, name)
    assert fadm.load_dataset(tmp_path / "out/labels.csv").labels.tolist() == names
    assert ",'=1+1," in (tmp_path / "out/labels.csv").read_text("utf-8")
    for name in ("", " _ ", "x" * 101, "#N/A", "a\0b", "\ud800", "na", "1.0", "?"):
        with pytest.raises(Refused):
            client.add_classes(name)
    with pytest.raises(Refused, match="Some photos are labelled 'NA'"):
        client.edit_classes(merged={"NA": ""})


def test_bad_input_is_refused_before_anything_is_written(serve, photos, tmp_path):
    archive = shutil.make_archive(tmp_path / "photos", "zip", photos)
    for options, message in (
        ({"data": tmp_path / "none"}, "does not exist"),
        ({"data": archive}, "Unpack it"),
        ({"data": fadm.load_dataset(photos, labelled=False)}, "takes paths"),
        ({"out": photos}, "the folder of the photos"),
        ({"model": tmp_path / "out/model.fadm"}, "file that this review writes"),
        ({"model": archive}, "photos.zip"),
        ({"port": 70_000}, "port must be"),
    ):
        with pytest.raises(InputError, match=message):
            serve(**options)
    assert not (tmp_path / "out").exists()


def test_a_collection_is_labelled_to_its_last_photo(serve, photos, tmp_path):
    """Copies share a scene, so `pick` has nothing more to offer after the first."""
    (data := tmp_path / "data").mkdir()
    for number in range(3):
        shutil.copy(min(photos.iterdir()), data / f"healthy-{number}.png")
    client = serve(data)
    client.add_classes("healthy")
    label_picks(client, 3)
    assert client.overview()["next"] is None
    assert "at least two classes" in client.run("model")["error"]
    alone = serve(data / "healthy-0.png", tmp_path / "alone").overview()["preparation"]
    assert alone["error"].startswith("Only one photo")
