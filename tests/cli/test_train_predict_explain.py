import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from typer.testing import CliRunner

import fadm
from fadm.cli.main import app


def run(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


@pytest.fixture(scope="module")
def photo(leaves):
    return fadm.load_dataset(leaves).paths[0]


@pytest.fixture(scope="module")
def model(leaves, tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    for name, source in zip(["=1+1", "[red]b"], sorted(leaves.glob("*/")), strict=False):
        shutil.copytree(source, folder / "data" / name)
    (folder / "data/=1+1/empty.jpg").touch()
    result = run("train", folder / "data", "--out", folder / "model", "--model", "texture")
    accuracy = fadm.load_model(folder / "model").info["validation"]["accuracy"]
    assert f"{accuracy:.1%} accuracy" in result.stdout
    assert "[red]b" in result.stdout
    assert "empty.jpg: the file is empty" in result.stderr
    return folder / "model"


def test_predict_keeps_order_flags_the_foreign_and_names_the_unreadable(model, photo, tmp_path):
    (new := tmp_path / "new").mkdir()
    (new / "a.jpg").write_text("not a photo")
    Image.new("RGB", (50, 50), "blue").save(new / "b.png")
    result = run("predict", model, new, photo, tmp_path / "gone.jpg", "--out", tmp_path / "out.csv")
    table = pd.read_csv(tmp_path / "out.csv")
    assert list(table["path"]) == [(new / "b.png").as_posix(), Path(photo).as_posix()]
    assert list(table["unfamiliar"]) == [True, False]
    assert set(table["predicted"]) <= {"'=1+1", "[red]b"}
    expected = fadm.load_model(model).predict_proba(table["path"])
    np.testing.assert_allclose(table.filter(like="probability:"), expected, rtol=1e-4)
    assert len(pd.read_csv(tmp_path / "out.left_out.csv")) == 2
    assert "a.jpg" in result.stderr
    assert "gone.jpg" in result.stderr


def test_predict_fails_when_nothing_is_readable(model, tmp_path):
    with pytest.raises(fadm.InputError, match="No photo"):
        run("predict", model, tmp_path)


def test_predict_loads_nothing_that_only_training_needs(model, photo):
    code = "import sys; from fadm.cli.main import app; app(sys.argv[1:], standalone_mode=False)"
    command = [sys.executable, "-c", f"{code}; print(*sys.modules)", "predict", model, photo]
    loaded = set(subprocess.run(command, capture_output=True, text=True, check=True).stdout.split())
    assert not loaded & {"torch", "sklearn.ensemble", "fadm.workflows.compare", "jinja2"}


def test_explain_draws_a_map_and_lists_families(model, photo, tmp_path):
    result = run("explain", model, photo, "--out", tmp_path / "map.png")
    assert "texture" in result.stdout
    with Image.open(tmp_path / "map.png") as picture:
        assert picture.width > 1000


@pytest.mark.parametrize("command", ["predict", "explain"])
def test_no_input_is_overwritten(command, model, photo):
    for target in (model, photo):
        with pytest.raises(fadm.InputError, match="is an input"):
            run(command, model, photo, "--out", target)
