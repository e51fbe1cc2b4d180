import html
import re
import shutil
import subprocess

import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from made_up import made_up_comparison
from markdown_it import MarkdownIt
from rich.cells import cell_len

from fadm.report.tables import as_latex, as_markdown, caption, display_table, score_table
from fadm.report.text import printable, shorten


def test_the_display_is_in_percent_and_stars_the_best():
    table = display_table(made_up_comparison({"sure": 20, "poor": 0}))
    sure, poor = table.to_dict("records")
    assert (sure["Model"], sure["Accuracy"], poor["Model"]) == ("sure *", "100.0 ± 0.0", "poor")
    assert [sure[name] for name in ("Features", "Params", "ms/img")] == ["65,536", "57.7M", "117"]


def test_the_display_fits_a_terminal_whatever_the_names():
    table = display_table(made_up_comparison({"稲" * 60: 20, "all-features": 1, "a\x1b[2J": 0}))
    assert sum(max(map(cell_len, [name, *table[name]])) + 2 for name in table) - 2 <= 100
    assert table["Model"][1] == "all-features" and "\x1b" not in table["Model"][2]


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.text("ab<>&|\\*_`[]()!~$=+#;稲\n", min_size=1))
@example("<b>")
@example("a_b&c")
def test_a_name_is_text_in_markdown(name):
    table = pd.DataFrame({"Model": [printable(name)], "Score": ["1"]})
    page = MarkdownIt().enable(["table", "strikethrough"]).render(as_markdown(table, "Caption"))
    cells = re.findall(r"<td[^>]*>([^<]*)</td>", page)
    assert [html.unescape(cell) for cell in cells] == [printable(name), "1"]


def test_a_name_is_text_in_latex():
    table = pd.DataFrame({"Model": ["a_b&c", "<b>", r"\x{%}"]})
    rows = as_latex(table, "95%").splitlines()
    assert {r"a\_b\&c \\", r"\textless{}b\textgreater{} \\", r"\caption{95\%}"} < set(rows)
    assert r"\textbackslash{}x\{\%\} \\" in rows


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_latex_table_compiles(tmp_path):
    names = ["[1]", "a_b&c", "=1+1", "<b>", r"\stop{$#%^~", "*é"]
    comparison = made_up_comparison(dict.fromkeys(names, 1), protocol="paper")
    table = as_latex(score_table(comparison), caption(comparison))
    start = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "a.tex").write_text(start + table + r"\end{document}", encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "a.tex"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=60)
    assert run.returncode == 0, run.stdout


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.text("ab 稲ধান"), st.integers(3, 30))
def test_a_shortened_name_fits_and_a_short_one_is_kept(name, width):
    assert cell_len(shorten(name, width)) <= width
    assert (shorten(name, width) == name) == (cell_len(name) <= width)
