"""Imports point one way, and one package does each kind of work."""

import ast
import re
from pathlib import Path

import pytest

from fadm.report.notes import SENTENCES

SOURCE = Path(__file__).parents[1] / "fadm"
LAYERS = [
    *("support", "datasets", "engine", "imaging", "segmentation", "features", "severity"),
    *("grouping", "models", "heads", "networks", "catalogue", "evaluation", "persistence"),
    *("trained", "report", "workflows", "review", "cli"),
]
FILES = {path.relative_to(SOURCE): path.read_text("utf-8") for path in SOURCE.glob("*/**/*.py")}


def imported(text):
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_a_package_imports_only_from_those_before_it():
    for path, text in FILES.items():
        for name in imported(text):
            if name.startswith("fadm."):
                assert LAYERS.index(name.split(".")[1]) <= LAYERS.index(path.parts[0]), (path, name)


@pytest.mark.parametrize(
    ("pattern", "packages"),
    [
        (r"^\s*(import|from) (torch|transformers)", {"networks"}),
        (r"(?<![\w.])(?<!def )(decode|read_image)\(", {"datasets", "engine"}),
        (r"\.transform_one\(|\.transform_many\(", {"engine", "networks"}),
        (r"joblib\.Parallel|ThreadPoolExecutor", {"support"}),
    ],
)
def test_one_place_does_each_job(pattern, packages):
    assert {
        path.parts[0] for path, text in FILES.items() if re.search(pattern, text, re.M)
    } == packages


def test_the_commands_and_the_page_call_workflows_and_nothing_deeper():
    allowed = {"support", "workflows", "review", "cli"}
    for path, text in FILES.items():
        if path.parts[0] in ("cli", "review"):
            used = {name.split(".")[1] for name in imported(text) if name.startswith("fadm.")}
            assert used <= allowed, path


def test_no_private_part_of_another_library_is_imported():
    for path, text in FILES.items():
        names = [name for name in imported(text) if not name.startswith(("fadm.", "__future__"))]
        assert not [name for name in names if re.search(r"(^|\.)_", name)], path


def test_objects_are_seldom_probed_for_attributes():
    live = (text for path, text in FILES.items() if path.parts[0] != "persistence")
    assert sum(len(re.findall(r"\b(?:has|get)attr\(", text)) for text in live) <= 20


def test_every_kind_of_note_has_a_sentence_and_every_sentence_a_note():
    kinds = {kind for text in FILES.values() for kind in note_kinds(text)}
    assert kinds == set(SENTENCES)


def note_kinds(text):
    for call in ast.walk(ast.parse(text)):
        if isinstance(call, ast.Call) and ast.unparse(call.func) == "Note":
            kind = call.args[0]
            choices = (kind.body, kind.orelse) if isinstance(kind, ast.IfExp) else (kind,)
            yield from (choice.value for choice in choices)
