"""Results are replaced together, and say so when they are outdated."""

import re
import shutil

import numpy as np
import openpyxl
import pandas as pd
import pytest
from PIL import Image
from reviewing import Refused, drag, place_on, words_of

import fadm
from fadm.datasets.tables import read_table
from fadm.report.table_files import write_blocks
from fadm.workflows.review import jobs
from fadm.workflows.review.downloads import as_workbook

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.fixture
def trial(tmp_path):
    """Four leaves on white. The last is doubtful, as a lesion is drawn far from it."""
    (data := tmp_path / "data").mkdir()
    for number in range(4):
        leaf = fadm.draw_leaf(("brown_spot", "leaf_blast")[number % 2], number, "white")
        Image.fromarray(leaf.image).save(data / f"{number}.png")
    x, y = (place_on(~leaf.leaf) * leaf.leaf.shape[::-1]).astype(int)
    drawn = np.zeros_like(leaf.leaf)
    drawn[y - 5 : y + 5, x - 5 : x + 5] = True
    Image.fromarray(drawn).save(tmp_path / "drawn.png")
    rows = ["path,variety,mask", "0.png,Réa,", "1.png,Réa,", "2.png,B,", "3.png,B,../drawn.png"]
    (data / "trial.csv").write_text("\n".join(rows), "utf-8")
    return data


def made(out):
    files = (file for file in out.rglob("*") if file.is_file())
    names = ("model", "predictions", "segmenter", "leaves", "report")
    return {file: file.read_bytes() for file in files if file.stem in names}


def measure_all(page):
    page.click("#job-severity .start")
    page.wait_for_selector("#job-severity[data-state='running']", state="attached")
    expect(page.locator("#job-severity")).to_have_attribute("data-state", "done")


def test_cancelling_replaces_nothing_and_old_results_stay_marked(
    serve, open_tab, trial, tmp_path, monkeypatch
):
    client, out = serve(trial), tmp_path / "out"
    client.add_classes("a", "b")
    client.label_all({0: "a", 1: "b"})
    leaf = fadm.draw_leaf("brown_spot", 0, "white")
    client.paint(0, "lesion", place_on(leaf.lesion).tolist(), width=0.01)
    client.paint(0, "healthy", place_on(leaf.leaf & ~leaf.lesion).tolist())
    summaries = [client.run(job)["summary"] for job in ("model", "severity")]
    assert not re.search(r"fadm|--\w", str(summaries))
    before = made(out)
    assert len(before) == 5
    client.label(2, "a")
    client.paint(0, "lesion", place_on(leaf.leaf & ~leaf.lesion).tolist())

    def cancelled(job, function):
        def second_step(*arguments, **options):
            client(f"results/{job}/cancel", "POST")
            return function(*arguments, **options)

        return second_step

    monkeypatch.setattr(jobs, "run_predict", cancelled("model", jobs.run_predict))
    monkeypatch.setattr(jobs, "segment", cancelled("severity", jobs.segment))
    assert [client.run(job)["state"] for job in ("model", "severity")] == ["cancelled"] * 2
    assert made(out) == before
    client.close()

    page = open_tab(client := serve(trial), "#results")
    expect(page.locator("#job-model .warning")).to_contain_text("a change of the labels")
    expect(page.locator("#report-warning")).to_contain_text("a change of the strokes")
    expect(page.locator("#job-model .summary")).to_contain_text("Learnt from 2 labelled photos")
    assert [client(f"results/{job}")["summary"] for job in ("model", "severity")] == summaries


def test_a_change_of_the_photos_outdates_the_results_and_back_shows_no_old_report(
    serve, open_tab, trial, tmp_path
):
    (trial / "trial.csv").unlink()
    page = open_tab(client := serve(trial))
    page.click("nav a[href='#results']")
    measure_all(page)
    report = page.frame_locator("#report").locator("body")
    expect(report).to_contain_text("3.png")
    expect(page.locator("#report-warning")).to_be_hidden()

    shutil.copy(trial / "0.png", trial / "new.png")
    assert client("results/severity")["outdated"] == ["photos"]
    (trial / "new.png").unlink()
    assert client("results/severity")["outdated"] == []
    (trial / "3.png").unlink()
    page.reload()
    expect(page.locator("#job-severity .warning")).to_contain_text("a change of the photos")
    measure_all(page)
    expect(report).to_contain_text("2.png")
    page.evaluate("history.back()")
    expect(page.locator("#start")).to_be_visible()
    page.evaluate("history.forward()")
    expect(report).to_contain_text("2.png")
    expect(report).not_to_contain_text("3.png")
    assert client.send("GET", "results/severity/files/severity/overlays/0.jpg")[0].status == 200


def test_options_that_were_added_to_the_command_are_kept(serve, open_tab, trial, run, tmp_path):
    client, out = serve(trial), tmp_path / "out"
    [line] = client("results/severity")["commands"]
    (tmp_path / "grades.csv").write_text("grade,upper\n0,0\n1,10\n2,100")
    added = ["--dpi", 300, "--summarise", "variety", "--grades", "grades.csv", "--pictures", "none"]
    run(*words_of(line)[1:], *added, "--jobs", 1)
    before = made(out)
    page = open_tab(client, "#results")
    expect(page.locator("#job-severity .warning")).to_contain_text("no record")
    measure_all(page)
    assert made(out) == before
    assert pd.read_csv(out / "severity/leaves.csv")["mm_per_pixel"][0] == pytest.approx(0.0846667)

    page.click("#job-severity .options")
    expect(page.locator("#scale")).to_have_value("300")
    page.fill("#scale", "600")
    page.keyboard.press("Enter")
    expect(page.locator("#job-severity .warning")).to_contain_text("a change of the options")
    [line] = client("results/severity")["commands"]
    assert {"600.0", "variety", "grades.csv", "none"} <= set(words_of(line))


def test_measuring_needs_no_terminal(serve, open_tab, trial, run, tmp_path):
    page, out = open_tab(client := serve(trial), "#measure"), tmp_path / "out"
    expect(page.locator("#strip-note")).to_contain_text("4 photos: 1 doubtful leaf")
    assert client.run("severity")["state"] == "done"
    assert pd.read_csv(out / "severity/summary.csv")["n_doubtful"].sum() == 1

    page.click("#strip [title='3.png']")
    expect(page.locator("#accept-outline")).to_contain_text("The outline is right")
    expect(page.locator("#severity")).to_have_attribute("aria-busy", "false")
    page.keyboard.press("a")
    expect(page.locator("#strip-note")).to_contain_text("0 doubtful leaves")

    page.click("#measure .options")
    page.fill("#min-lesion", "large")
    page.keyboard.press("Enter")
    expect(page.locator("#options-dialog .warning")).to_contain_text("The smallest lesion is an")
    page.fill("#min-lesion", "40px")
    page.check("#summarise [value='variety']")
    page.click("#options-dialog .main")
    expect(page.locator("#options-dialog")).to_be_hidden()
    page.keyboard.press("r")
    shape = np.asarray(Image.open(trial / "3.png")).shape
    drag(page, shape, (0.25, 0.5), (0.5, 0.4), (0.75, 0.5))
    page.fill("#ruler-length", "32,5")
    page.keyboard.press("Enter")
    expect(page.locator("#severity-note")).to_contain_text("mm²")
    assert not (out / "strokes.csv").exists()

    page.click("#measure-all")
    expect(page.locator("#job-severity .summary")).to_contain_text("Réa")
    summary, leaves, lesions = (
        pd.read_csv(out / f"severity/{name}.csv") for name in ("summary", "leaves", "lesions")
    )
    assert summary.set_index("variety")["n_doubtful"].to_dict() == {"B": 0, "Réa": 0}
    assert leaves["mm_per_pixel"].tolist() == pytest.approx([65 / shape[1]] * 4, rel=0.01)
    assert lesions["area_px"].min() >= 40
    before, [line] = made(out), client("results/severity")["commands"]
    run(*words_of(line)[1:], "--jobs", 1)
    assert made(out) == before


def test_an_acceptance_is_of_the_outline_that_was_seen(serve, trial, tmp_path):
    client = serve(trial)
    [area] = client("measure/photos/3/overlay")["areas"]
    client("measure/photos/3/accepted", "PUT", areas=[area])
    assert client.survey()["doubtful"] == 0
    client("measure/photos/3/accepted", "PUT", areas=[area * 11 // 10])
    assert client.survey()["doubtful"] == 1
    assert client.run("severity")["outdated"] == []
    assert pd.read_csv(tmp_path / "out/severity/summary.csv")["n_doubtful"].sum() == 1
    with pytest.raises(Refused, match="no photo 4"):
        client("measure/photos/4/accepted", "PUT", areas=[area])


def test_the_list_counts_the_doubts_of_real_leaves_as_the_report_does(serve, shared, tmp_path):
    paths = fadm.load_dataset(shared / "data/rated/olive.csv", labelled=False).paths
    pd.DataFrame({"path": paths}).to_csv(tmp_path / "olive.csv", index=False)
    client = serve(tmp_path / "olive.csv")
    listed = client.survey()
    client.run("severity")
    leaves = pd.read_csv(tmp_path / "out/severity/leaves.csv")
    assert listed["doubtful"] == leaves["doubt"].notna().sum()
    shares = pd.read_csv(tmp_path / "out/severity/severity.csv")["diseased_share"]
    for photo in listed["photos"]:
        assert photo["diseasedShare"] == pytest.approx(shares[photo["number"]], rel=1e-5)


def test_with_more_labels_than_adapt_takes_a_model_is_trained(serve, old_model, monkeypatch):
    monkeypatch.setattr(jobs, "MOST_LABELLED", 3)
    client = serve(model=old_model)
    client.label_all({0: "brown_spot", 1: "brown_spot", 6: "healthy", 7: "healthy"})
    status = client.run("model")
    assert status["commands"][0].startswith("fadm train ")
    assert status["summary"][0] == "With over 3 labels, the old model plays no part."


@pytest.mark.parametrize("features", [None, [["1"], ["2"]]])
def test_a_carriage_return_in_a_name_stays_in_its_cell(tmp_path, features):
    table, file = pd.DataFrame({"path": ["a\rb.png", "c.png"], "label": "x"}), tmp_path / "t.csv"
    write_blocks([*table, *([] if features is None else ["f"])], [(table, features)], file)
    assert read_table(file)["path"].tolist() == table["path"].tolist()


def test_tables_open_rightly_in_excel(serve, tmp_path):
    client, file = serve(), tmp_path / "out/labels.csv"
    client.add_classes("plain", "brûlé")
    client.label(0, "plain")
    assert file.read_bytes().startswith(b"path,")
    client.label(1, "brûlé")
    assert file.read_bytes().startswith(b"\xef\xbb\xbfpath,")
    assert fadm.load_dataset(file).labels.tolist() == ["plain", "brûlé"]

    file.write_text("label,block,note,share\n1,007,'=brûlé,0.25\n2,8,NA,\n", "utf-8-sig")
    (tmp_path / "table.xlsx").write_bytes(as_workbook(file))
    sheet = openpyxl.load_workbook(tmp_path / "table.xlsx").active
    assert list(sheet.values)[1:] == [("1", "007", "=brûlé", 0.25), ("2", "8", "NA", None)]
    assert sheet["C2"].data_type == "s"
