"""The cases that lie beside the real images give their right values."""

import runpy
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import fadm
from fadm.cli.main import main
from fadm.datasets.images import read_image


@pytest.fixture(params=[0, 1, 2])
def write(shared, tmp_path, request):
    script = runpy.run_path(str(shared / "cases.py"))
    return lambda kind: script["write_cases"](tmp_path, request.param, [script[kind]])


def test_photos(write):
    for case in write("photos"):
        gap = np.abs(read_image(case["input"]).astype(int) - read_image(case["twin"])).mean()
        assert gap <= case["tolerance"], case["name"]


def test_datasets(write):
    for case in write("datasets"):
        try:
            data = fadm.load_dataset(case["input"])
        except fadm.InputError as error:
            assert case["or_named"] in str(error)
            continue
        assert sorted(set(data.labels)) == case["classes"], case["name"]
        assert len(data) == (case["photos"] or 24), case["name"]
        assert len(set(fadm.find_groups(data.paths))) <= 12


def test_severity(write):
    for case in write("severity"):
        leaves = fadm.segment(case["input"]).leaves
        for column in ("diseased_share", "hole_share"):
            expected = np.array(case.get(column, [0] * len(leaves)))
            assert (abs(np.sort(leaves[column]) - expected) <= 0.005 + expected / 10).all(), case[
                "name"
            ]
        for column in {"leaf_area_mm2", "lesion_area_mm2", "n_lesions"} & set(case):
            assert list(leaves[column]) == pytest.approx(case[column], rel=0.1)


def test_masks(write):
    for case in write("masks"):
        if case["diseased_share"] is None:
            with pytest.raises(fadm.InputError, match="off the leaf"):
                fadm.segment(case["input"])
            continue
        for legend in {case.get("legend"), None}:
            try:
                (share,) = fadm.segment(case["input"], legend=legend).leaves["diseased_share"]
            except fadm.InputError as error:
                assert (case["name"], legend, "--legend" in str(error)) == (
                    "three-parts",
                    None,
                    True,
                )
                continue
            assert share == pytest.approx(case["diseased_share"], abs=0.005), case["name"]


TRIALS = ["timestamps", "six_digit_dates", "missed_plot", "unequal_plots", "shouted_variety"]
FILES = ["imagej_mask", "labelme_beside", "float_labels"]


@pytest.fixture
def is_right(shared, tmp_path, monkeypatch, capsys):
    """Each command runs in this process, which saves its start-up."""

    def run(words, cwd=None, **options):
        if words[0] != "fadm":
            return subprocess.run(words, cwd=cwd, **options)
        monkeypatch.chdir(cwd)
        monkeypatch.setattr(sys, "argv", words)
        with pytest.raises(SystemExit) as ended:
            main()
        return subprocess.CompletedProcess(words, ended.value.code, *capsys.readouterr())

    def is_right(file, name):
        script = runpy.run_path(str(shared / file))
        monkeypatch.setitem(script["is_right"].__globals__, "subprocess", SimpleNamespace(run=run))
        return script["is_right"](script[name], tmp_path / name)

    return is_right


@pytest.mark.parametrize("name", [*TRIALS, "scale_column", *FILES, "copies_across_groups"])
def test_more_cases(name, is_right):
    assert is_right("more_cases.py", name)
