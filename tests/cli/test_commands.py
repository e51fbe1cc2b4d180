import hashlib
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import openpyxl
import pandas as pd
import pytest

import fadm
from fadm.engine.cache import cache_sizes
from fadm.report.table_files import write_table

FADM = [sys.executable, "-m", "fadm"]
QUICK = ["--models", "dicdm,kpca,rf-select,sparse-ae,border", "--folds", "3"]


def digests(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    return {
        str(path.relative_to(folder)): hashlib.sha256(path.read_bytes()).hexdigest()
        for path in files
        if path.name not in ("timings.csv", "report.html")
    }


def test_a_seed_gives_the_same_files_for_any_jobs_and_cache(run, leaves, tmp_path):
    run("compare", leaves, "--out", "one", *QUICK, "--augment", 20, "--jobs", 1, "--no-cache")
    run("compare", leaves, "--out", "three", *QUICK, "--augment", 20, "--jobs", 3)
    run("compare", leaves, "--out", "other", *QUICK, "--augment", 20, "--seed", 1)
    one, three, other = (digests(tmp_path / name) for name in ("one", "three", "other"))
    del one[".fadm-record"], three[".fadm-record"]  # It has the digest of the timings.
    assert one == three
    assert one["predictions.csv"] != other["predictions.csv"]
    header = "model,n_features,accuracy,accuracy_std,sensitivity,specificity,precision,f_measure,"
    assert (tmp_path / "one/results.csv").read_text().startswith(header)
    assert (
        (tmp_path / "one/predictions.csv")
        .read_text()
        .startswith("model,path,fold,label,predicted,")
    )


def test_bad_files_are_named_listed_and_shift_no_row(run, leaves, tmp_path):
    data = shutil.copytree(leaves, tmp_path / "data")
    first = min(data.iterdir())
    (first / "0000a.jpg").touch()
    (first / "0003a.png").write_bytes((first / "0003.png").read_bytes()[:900])
    before = digests(data)
    for command, out in ("extract", "f.csv"), ("audit", "a"), ("compare", "r"):
        printed = run(command, data, "--out", out, *(QUICK if command == "compare" else []))
        assert "0000a.jpg: the file is empty" in printed
        assert "0003a.png: truncated" in printed
    assert digests(data) == before
    assert len(pd.read_csv(tmp_path / "r/left_out.csv")) == 2
    assert len(pd.read_csv(tmp_path / "f.left_out.csv")) == 2
    table, clean = pd.read_csv(tmp_path / "f.csv"), fadm.load_dataset(leaves)
    assert list(table["path"]) == [f"data/{name}" for name in clean.names]
    expected = fadm.make_model("pca")[0].transform(clean.paths)
    np.testing.assert_allclose(table.iloc[:, 2:], expected, rtol=1e-10)
    run("compare", leaves, "--out", "clean", *QUICK)
    run("compare", "a/groups.csv", "--out", "audited", *QUICK)
    assert len({digests(tmp_path / name)["results.csv"] for name in ("r", "clean", "audited")}) == 1


def test_an_extracted_table_keeps_its_groups_and_scores(run, leaves, tmp_path):
    manifest = fadm.load_dataset(leaves).manifest(tmp_path)
    manifest.assign(group=manifest.index // 2, age=manifest.index).to_csv(tmp_path / "m.csv")
    run("extract", "m.csv", "--out", "f.csv")
    from_table, from_images = (
        fadm.compare(tmp_path / name, "glcm,anova") for name in ("f.csv", "m.csv")
    )
    columns = ["path", "fold", "group", "age", "predicted"]
    pd.testing.assert_frame_equal(from_table.predictions[columns], from_images.predictions[columns])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("compare nowhere --out r", "does not exist"),
        ("compare results.csv --out .", "is an input"),
        ("extract results.csv --out results.csv", "is an input"),
        ("compare results.csv --out results.csv/r", "Cannot write"),
        ("compare results.csv --out r --models nope", "Unknown model"),
        ("extract results.csv --out f.parquet", "must end in"),
        ("extract results.csv --out f.csv", "None of the 2 images"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(run, tmp_path, arguments, message):
    (tmp_path / "results.csv").write_text("path,label\n1.jpg,a\n2.jpg,b\n")
    before = digests(tmp_path)
    (line,) = run(*arguments.split(), code=1).splitlines()
    assert message in line
    assert digests(tmp_path) == before


def test_the_cache_is_shown_and_cleared(run, leaves, empty_cache):
    run("extract", leaves, "--out", "f.csv", "--no-cache")
    assert not empty_cache.exists()
    run("extract", leaves, "--out", "f.csv")
    assert "rows: 0.0 MB" not in run("cache")
    assert f"{empty_cache}: 0.0 MB" in run("cache", "--clear")


def test_help_loads_no_heavy_library():
    code = "import sys, fadm.cli.main; print({'numpy', 'sklearn', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_a_stopped_run_leaves_the_old_table_and_resumes(name, run, leaves, tmp_path, empty_cache):
    manifest = fadm.load_dataset(leaves).manifest(tmp_path)
    pd.concat([manifest] * 500).to_csv(tmp_path / "long.csv")
    manifest.head(1).to_csv(tmp_path / "short.csv")
    run("extract", "short.csv", "--out", out := tmp_path / "f.csv", "--no-cache")
    old = out.read_text()
    command = [*FADM, "extract", tmp_path / "long.csv", "--out", out]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, preexec_fn=lambda: signal.signal(2, signal.SIG_DFL)
    ) as process:
        while process.poll() is None and cache_sizes()["rows"] < 50_000:
            time.sleep(0.02)
        process.send_signal(getattr(signal, name))
        lines = process.communicate()[1].splitlines()
    assert (process.returncode, len(lines)) == ((130, 1) if name == "SIGINT" else (-9, 0))
    assert out.read_text() == old
    run("extract", leaves, "--out", out)
    run("extract", leaves, "--out", "fresh.csv", "--no-cache")
    assert out.read_text() == (tmp_path / "fresh.csv").read_text()
    assert not list(tmp_path.glob(".*.partial"))


def test_workbooks_go_in_and_out_and_text_stays_text(run, leaves, tmp_path):
    manifest = fadm.load_dataset(leaves).subset(np.arange(24)).manifest()
    manifest["label"] = ["{=1+1}"] * 12 + ["-dry"] * 12
    write_table(manifest.assign(plot=7.0), tmp_path / "in.xlsx")
    for name in ("f.xlsx", "f.tsv"):
        run("extract", "in.xlsx", "--out", name)
    book, text = (fadm.load_dataset(tmp_path / name) for name in ("f.xlsx", "f.tsv"))
    np.testing.assert_allclose(book.features, text.features, rtol=1e-10)
    assert list(book.labels) == list(text.labels) == list(manifest["label"])
    assert set(book.columns["plot"]) == {"7"}
    assert {cell.data_type for cell in openpyxl.load_workbook("f.xlsx").active["B"]} == {"s"}


def test_photos_without_labels_are_described_audited_and_measured(run, leaves, tmp_path):
    flat = min(leaves.iterdir())
    (tmp_path / "m.csv").write_text("\n".join(["path", *map(str, sorted(flat.iterdir()))]))
    for data in (flat, "m.csv"):
        run("extract", data, "--out", "f.csv")
        assert list(pd.read_csv("f.csv").columns[:2]) == ["path", "texture_area"]
        assert "No score was measured" in run("audit", data, "--out", "a")
        assert list(pd.read_csv("a/groups.csv")) == ["path", "group"]
    run("segment", "m.csv", "--out", "s")
    assert len(pd.read_csv("s/severity.csv")) == 12


def test_a_feature_row_whose_photo_has_gone_is_still_used(run, leaves, tmp_path):
    data = shutil.copytree(leaves, tmp_path / "data")
    run("extract", data, "--out", "f.csv")
    min(data.rglob("*.png")).unlink()
    found = fadm.compare(tmp_path / "f.csv", "gldm", folds=3)
    assert len(found.predictions) == 72
    assert "1 of the rows" in found.notes[0]
