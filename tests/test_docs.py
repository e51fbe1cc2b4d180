"""The examples in the README, the docs and `pipelines/` run as written."""

import re
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import pytest
import typer
from examples import ILLUSTRATED, pictures, run_page

from fadm.cli.main import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES = [page for page in PAGES if page not in ILLUSTRATED]
NUMBER = r"\d+(?:\.\d+)?"


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


@pytest.fixture
def workspace(leaves, tmp_path, monkeypatch):
    shutil.copytree(leaves, tmp_path / "leaves")
    shutil.copy(min(leaves.rglob("*.png")), tmp_path / "photo.jpg")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_examples_run(page, workspace):
    exec("\n".join(blocks(page, "python")), {"__name__": "example"})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_run_on_the_leaves_or_else_parse(page, workspace):
    command = typer.main.get_command(app)
    for line in re.findall(r"^fadm .*", "\n".join(blocks(page, "(?:sh|bash)")), re.M):
        name, *words = shlex.split(line, comments=True)[1:]
        if (
            words
            and Path(words[0]).exists()
            and "--scheduler" not in words
            and "cnn" not in page.name
        ):
            assert not command.main([name, *words], standalone_mode=False)
        else:
            command.commands[name].make_context(name, words)


@pytest.mark.parametrize("page", ILLUSTRATED, ids=lambda page: page.name)
def test_a_tutorial_prints_and_draws_what_it_shows(page, tmp_path, monkeypatch):
    """If it fails after a change that you meant, run `make pictures`, and read the page again."""
    monkeypatch.chdir(tmp_path)
    shown, now = page.read_text("utf-8"), run_page(page)
    assert re.sub(NUMBER, "#", now).split() == re.sub(NUMBER, "#", shown).split()
    # Other versions of the libraries may turn a few answers.
    figures = [list(map(float, re.findall(NUMBER, text))) for text in (now, shown)]
    assert figures[0] == pytest.approx(figures[1], rel=0.2, abs=0.1)
    assert pictures(page)
    assert set(pictures(page)) <= {path.name for path in tmp_path.rglob("*")}


@pytest.mark.parametrize("page", [*PAGES, *ILLUSTRATED], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target


def test_the_own_stage_pipeline_runs(leaves, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["own_stage.py", str(leaves)])
    runpy.run_path(str(ROOT / "pipelines/own_stage.py"))
    assert re.search(r"own reducer +5 ", capsys.readouterr().out)


def test_the_table_pipeline_runs(leaves, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["table_iv.py", str(leaves), "texture"])
    monkeypatch.setattr("fadm.evaluation.study.PAPER_AUGMENT", 20)
    runpy.run_path(str(ROOT / "pipelines/table_iv.py"))
    assert re.search(r"texture( +\d+\.\d){3}", capsys.readouterr().out)
