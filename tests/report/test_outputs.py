from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from made_up import made_up_comparison, made_up_study, with_further_results
from PIL import Image
from sklearn.metrics import confusion_matrix

from fadm import InputError, plot
from fadm.datasets.tables import read_table
from fadm.report import fonts
from fadm.report.charts import Chart
from fadm.report.figures import draw_all
from fadm.report.outputs import COMPARISON_FILES, write_comparison
from fadm.report.page import comparison_page
from fadm.report.roles import featured

SKILLS = {"dicdm": 0.5, "kpca": 1, "plus": 2, "border": 1}
NAMES = ["$\\frac{$", "<b>", "=1+1", "a_b&c", "ধান 稲"]


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name[0] != ".")
    return {
        path.relative_to(folder).as_posix(): path.read_text("utf-8", "replace") for path in files
    }


def full(**options):
    comparison = made_up_comparison(SKILLS, curves=True, **options)
    return replace(comparison, dataset=replace(comparison.dataset, left_out={"x.jpg": "empty"}))


def svg_texts(path):
    return ["".join(node.itertext()) for node in ElementTree.parse(path).iterfind(".//{*}text")]


@pytest.mark.parametrize("protocol", ["paper", "grouped"])
def test_every_declared_file_is_written_and_says_whether_it_leaks(tmp_path, protocol):
    study = made_up_study(SKILLS, "abcd", curves=True, protocol=protocol)
    write_comparison(with_further_results(replace(study, dataset=full().dataset)), tmp_path)
    files = contents(tmp_path)
    of_other_runs = ("figures/classes", "figures/score", "figures/observed", "figures/residuals")
    assert set(files) == {name for name in COMPARISON_FILES if not name.startswith(of_other_runs)}
    assert {"leaks" in text for name, text in files.items() if not name.endswith(".pdf")} == {
        protocol != "grouped"
    }


def test_only_two_files_hold_times(tmp_path):
    comparison = made_up_comparison({"one": 1})
    write_comparison(comparison, tmp_path / "a")
    slower = replace(
        comparison, timings=comparison.timings.assign(fit_seconds=7, features_ms=np.nan)
    )
    write_comparison(slower, tmp_path / "b")
    changed = contents(tmp_path / "a").items() ^ contents(tmp_path / "b").items()
    assert {name for name, _ in changed} == {"timings.csv", "report.html"}


def test_an_earlier_run_leaves_nothing_behind(tmp_path):
    small = made_up_comparison({"one": 1})
    write_comparison(full(), tmp_path / "used")
    write_comparison(small, tmp_path / "used")
    write_comparison(small, tmp_path / "new")
    assert contents(tmp_path / "used") == contents(tmp_path / "new")


def test_files_that_no_run_wrote_are_kept(tmp_path):
    mine = {"history.csv": "mine", "notes.txt": "mine"}
    for name, text in mine.items():
        (tmp_path / name).write_text(text)
    write_comparison(made_up_comparison({"one": 1}), tmp_path)
    assert mine.items() < contents(tmp_path).items()


def test_a_full_disk_leaves_the_earlier_run_whole(tmp_path, monkeypatch):
    def write_until_full(target, text, **options):
        target.write_bytes(text[:9].encode())
        if text.lstrip().startswith("<!doctype"):
            raise OSError(28, "No space left on device")

    write_comparison(made_up_comparison({"other": 2}), tmp_path)
    before = contents(tmp_path)
    monkeypatch.setattr(Path, "write_text", write_until_full)
    with pytest.raises(InputError, match="no space"):
        write_comparison(made_up_comparison({"one": 1}), tmp_path)
    assert contents(tmp_path) == before


def test_a_missing_font_is_named(monkeypatch, recwarn):
    monkeypatch.setattr(fonts, "_FALLBACKS", set())
    plot(made_up_comparison({"one": 1}, classes=["café", "ρύζι"]), "confusion")
    assert not recwarn
    with pytest.warns(UserWarning, match="Noto Sans Bengali and the font Noto Sans CJK JP"):
        plot(made_up_comparison({"one": 1}, classes=["ধান", "稲"]), "confusion")


def test_the_closer_looks_go_to_the_baseline_and_to_different_stages():
    skills = {
        "glcm": 0,
        "plus/svm": 4,
        "plus/rf": 3.5,
        "plus/knn": 3,
        "plus": 2.5,
        "lbp": 1.5,
        "hog": 1,
    }
    comparison = made_up_study(skills, parameters=(), n=300)
    assert featured(comparison, skills) == ["plus/svm", "lbp", "hog", "glcm"]


@pytest.mark.filterwarnings("ignore:The PDF figures show boxes")
def test_names_are_text_in_tables_and_figures(tmp_path):
    comparison = made_up_comparison({"one": 1}, classes=[*NAMES, "bell\x07"])
    write_comparison(comparison, tmp_path)
    assert "'=1+1" in set(pd.read_csv(tmp_path / "predictions.csv")["label"])
    for name in ("predictions", "per_class", "confusion"):
        assert set(NAMES) < set(read_table(tmp_path / f"{name}.csv")["label"])
    texts = {path.stem: " ".join(svg_texts(path)) for path in tmp_path.glob("figures/*.svg")}
    assert all(name in texts["roc-1"] and name in texts["confusion-1"] for name in NAMES)


def test_the_confusion_figure_and_table_hold_the_best_models_counts(tmp_path):
    comparison = made_up_comparison({"dicdm": 0.5, "plus": 2})
    write_comparison(comparison, tmp_path)
    own = comparison.predictions.query("model == 'plus'")
    expected = confusion_matrix(own["label"].to_numpy(str), own["predicted"].to_numpy(str))
    expected = expected[expected > 0].tolist()
    assert (
        pd.read_csv(tmp_path / "confusion.csv").query("model == 'plus'")["count"].tolist()
        == expected
    )
    drawn = [text.get_text() for text in plot(comparison, "confusion").texts]
    assert [int(text) for text in drawn if text.isdigit()] == expected


def test_the_page_holds_no_absolute_path(tmp_path, leaves):
    comparison = made_up_comparison({"one": 1}, next(leaves.glob("*/*")))
    home = "/home/asha rahman/secret project"
    dataset = replace(
        comparison.dataset,
        names=f"{home}/" + comparison.dataset.names,
        source=Path(home, "leaves.csv"),
        left_out={r"C:\Users\asha\secret\a\x.jpg": f"the same as {home}/a/y.jpg"},
    )
    settings = {"data": f"{home}/leaves.csv", "models": {"net": f"Net(folder='{home}/net')"}}
    comparison = replace(
        comparison,
        dataset=dataset,
        predictions=comparison.predictions.assign(path=lambda table: f"{home}/" + table["path"]),
        settings=comparison.settings | settings,
        notes=[f"See {home}/notes.txt."],
    )
    write_comparison(comparison, tmp_path)
    page = contents(tmp_path)["report.html"]
    assert "leaves.csv" in page and "a/x.jpg" in page and "image/jpeg" in page
    assert not any(word in page for word in ("asha ", "secret", str(leaves)))


@pytest.mark.parametrize("shape", [(2, 900), (900, 1), (1, 1)])
def test_a_photo_of_any_shape_gets_its_pictures(tmp_path, shape):
    Image.new("RGB", shape, "green").save(tmp_path / "thin.png")
    comparison = made_up_comparison({"one": 0}, tmp_path / "thin.png", classes="ab", n=12)
    assert comparison_page(comparison, {}).count("image/jpeg") > 2 * 7  # Stages, and mistakes.


def test_lost_images_and_missing_probabilities_cost_only_their_pictures(tmp_path):
    comparison = made_up_comparison({"one": 1}, tmp_path / "gone.png", classes="ab", folds=1)
    predictions = comparison.predictions
    predictions[["confidence", *predictions.filter(like=":")]] = np.nan
    write_comparison(comparison, tmp_path)
    files = contents(tmp_path)
    assert "figures/roc-1.svg" not in files and "taken for" in files["report.html"]
    assert "image/jpeg" not in files["report.html"] and "nan" not in files["results.md"]


@pytest.mark.parametrize("damaged", [False, True])
def test_a_pdf_embeds_its_font_whatever_became_of_the_small_copy(tmp_path, monkeypatch, damaged):
    chart = Chart("", lambda axes: axes.set(xlabel="Accuracy (%)", ylabel="Tache brûlée"), 2)
    if damaged:
        (file := tmp_path / "font.ttf").write_bytes(b"")
        monkeypatch.setattr("fadm.report.fonts._small_font", lambda whole: file)
    monkeypatch.setattr("matplotlib.get_cachedir", lambda: str(tmp_path))
    first, second = (draw_all({"a": chart}).files for _ in range(2))
    assert first == second and len(list(tmp_path.glob("*.ttf"))) == 1
    assert b"/FontFile2" in first["figures/a.pdf"] and b"DejaVu Sans" in first["figures/a.svg"]
