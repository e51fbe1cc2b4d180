"""The pages as Chromium lays them out, on a desk and on a phone."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest
from made_up import made_up_audit, made_up_comparison, made_up_study, with_further_results

from fadm.report.audit import write_audit
from fadm.report.outputs import write_comparison

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH")

NAMES = ["<b>", "a_b&c", "=1+1", '"><u>', "ধানের ব্লাস্ট রোগ", "稲" * 40, "Tomato___Spider_mites_" * 5]
PAGES = ("images", "forty", "two", "audit")
FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--dump-dom"),
]
# Each page is loaded unchanged in a frame, and measured from outside.
MEASURE = """<script>onload = () => {
  const found = [...document.querySelectorAll("iframe")].map(frame => {
    const page = frame.contentDocument, all = query => [...page.querySelectorAll(query)];
    all("details").forEach(details => details.open = true);
    return {
      name: frame.name,
      overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
      rows: all("tbody th").map(cell => cell.textContent),
      foreign: all("script, link, u, i, td *, th *, b *").length,
      images: all("img").map(image => image.src.startsWith("data:") && image.naturalWidth > 0),
      links: all("a").map(link => !!page.querySelector(link.getAttribute("href"))),
    };
  });
  document.body.innerHTML = "<output></output>";
  document.body.firstChild.textContent = JSON.stringify(found);
}</script>"""


@pytest.fixture(scope="module")
def views(tmp_path_factory, leaves):
    folder, image = tmp_path_factory.mktemp("pages"), next(leaves.glob("*/*"))
    skills = {"dicdm": 0.5, "kpca": 1, "border": 0, "<i>" + "long-name-" * 6: 2}
    comparisons = (
        with_further_results(
            made_up_study(skills, image=image, protocol="paper", curves=True, classes=NAMES)
        ),
        made_up_comparison({"one": 1}, classes=[*NAMES, *map(str, range(33))], n=400),
        made_up_comparison({"only": 20}, classes="ab", folds=1),
    )
    for name, comparison in zip(PAGES, comparisons, strict=False):
        write_comparison(comparison, folder / name)
    write_audit(made_up_audit(image, NAMES[:6]), folder / "audit")
    frames = "".join(
        f'<iframe name="{name}" width="{width}" srcdoc="{html.escape(page)}"></iframe>'
        for name in PAGES
        for page in [(folder / name / "report.html").read_text("utf-8")]
        for width in (1280, 360)
    )
    index = folder / "index.html"
    index.write_text(f'<!doctype html><meta charset="utf-8">{frames}{MEASURE}', encoding="utf-8")
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [CHROMIUM, *FLAGS, *as_root, f"--user-data-dir={folder / 'profile'}", index.as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=120)
    found = json.loads(html.unescape(re.findall("<output>(.*)</output></body>", dom.stdout)[0]))
    assert len(found) == 2 * len(PAGES)
    return found


def test_nothing_spills_out_of_the_window(views):
    assert [view["overflow"] for view in views] == [0] * len(views)


def test_names_are_text(views):
    assert not any(view["foreign"] for view in views)
    assert all(set(NAMES[:6]) < set(view["rows"]) for view in views if view["name"] != "two")


def test_pictures_and_links_need_no_other_file(views):
    assert all(all(view["images"]) and all(view["links"]) for view in views)
    assert all(view["images"] for view in views)
