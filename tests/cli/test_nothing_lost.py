"""No command changes a file that it did not write, or that was edited since."""

import shutil

import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from PIL import Image

import fadm
from fadm.support.outputs import RECORD

FOLDERS = {
    "compare": "{photos} --models texture --folds 2",
    "evaluate": "{model} {others}",
    "audit": "{photos}",
    "segment": "{photos} --pictures separate",
    "split": "{photos} --folders",
}
FILES = {
    "extract": "{photos} --out out/a.csv",
    "predict": "{model} {photos} --out out/a.xlsx",
    "train": "{photos} --model texture --folds 2 --out out/a.fadm",
    "adapt": "{model} {others} --out out/a.fadm",
    "teach": "{photos} --out out/a.fadm",
    "pick": "{photos} --count 3 --out out/a.csv",
    "explain": "{model} {photo} --out out/a.png",
}
COMMANDS = {name: f"{words} --out out" for name, words in FOLDERS.items()} | FILES


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    """Two small manifests, each with masks, groups and a file that is left out, and a model."""
    folder, paths = tmp_path_factory.mktemp("inputs"), {}
    (folder / "empty.png").touch()
    for start, name in ((0, "photos"), (100, "others")):
        rows = [("empty.png", "healthy", "none", "0_mask.png")]
        for seed, label in enumerate(["healthy", "brown_spot"] * 4, start):
            drawn = fadm.draw_leaf(label, seed, "white")
            Image.fromarray(drawn.image[::2, ::2]).save(folder / f"{seed}.png")
            Image.fromarray(drawn.lesion[::2, ::2]).save(folder / f"{seed}_mask.png")
            rows.append((f"{seed}.png", label, seed, f"{seed}_mask.png"))
        paths[name] = folder / f"{name}.csv"
        pd.DataFrame(rows, columns=["path", "label", "group", "mask"]).to_csv(
            paths[name], index=False
        )
    fadm.save_model(fadm.train(paths["photos"], "colour", folds=2), folder / "model.fadm")
    return paths | {"model": folder / "model.fadm", "photo": folder / "1.png"}


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.mark.parametrize("name", COMMANDS)
def test_foreign_and_edited_files_are_never_changed(name, inputs, run, tmp_path):
    words, out = [word.format(**inputs) for word in COMMANDS[name].split()], tmp_path / "out"
    (out / "figures").mkdir(parents=True)
    for own in ("notes.txt", "figures/mine.svg"):
        (out / own).write_text("mine")
    mine = contents(out)
    run(name, *words)
    whole = contents(out)
    assert mine.items() <= whole.items()
    written = sorted(path for path in whole.keys() - mine if not path.name.startswith("."))

    @settings(max_examples=6, phases=[Phase.generate])
    @given(st.sets(st.sampled_from(written), min_size=1), st.binary(min_size=1), st.booleans())
    def check(chosen, text, is_edit):
        shutil.rmtree(out)
        files = whole if is_edit else {}
        for path, content in (files | {p: files.get(p, b"") + text for p in chosen}).items():
            (out / path).parent.mkdir(parents=True, exist_ok=True)
            (out / path).write_bytes(content)
        before = contents(out)
        assert ("has been edited" if is_edit else "no record") in run(name, *words, code=1)
        assert contents(out) == before

    check()


@pytest.mark.parametrize("own", ["results.csv", "synthetic-leaves-0/healthy/0000.png"])
def test_demo_spares_a_users_file(own, run, tmp_path):
    (file := tmp_path / "out" / own).parent.mkdir(parents=True)
    file.write_text("mine")
    assert "no record" in run("demo", "--out", "out", code=1)
    assert list(contents(tmp_path / "out").values()) == [b"mine"]


@pytest.mark.parametrize("name", FOLDERS)
def test_no_command_writes_into_anothers_folder(name, inputs, run, tmp_path):
    (out := tmp_path / "out").mkdir()
    (out / "its.csv").touch()
    (out / RECORD).write_text('{"command": "other", "files": {"its.csv": ""}}')
    words = [word.format(**inputs) for word in COMMANDS[name].split()]
    assert "files of `fadm other`" in run(name, *words, code=1)
    assert len(contents(out)) == 2


@pytest.mark.parametrize("name", ["extract", "predict"])
def test_a_legend_is_an_input(name, inputs, run, tmp_path):
    (legend := tmp_path / "l.csv").write_text("value,part\n255,lesion\n")
    words = [word.format(**inputs) for word in FILES[name].split()[:-2]]
    assert "is an input" in run(name, *words, "--legend", "l.csv", "--out", "l.csv", code=1)
    assert legend.read_text() == "value,part\n255,lesion\n"
