"""What counts: dead and yellow tissue, doubtful leaves, and plots. The leaves are synthetic."""

import os
import re
from dataclasses import replace
from itertools import product
from urllib.parse import unquote

import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import fadm
from fadm.report import severity_page
from fadm.segmentation import doubts
from fadm.segmentation.found import from_masks
from fadm.severity.doubts import SHATTERED, doubted_together
from fadm.severity.necrosis import necrotic

GREEN, BROWN, YELLOW, PAPER = (62, 128, 48), (125, 72, 35), (205, 190, 50), (236, 236, 232)


def leaf(dead=16, halo=32):
    """Of half-axes 160 and 80, so that a spot of radius r is r² / 12,800 of it."""
    image = np.full((240, 400, 3), PAPER, np.uint8)
    cv2.ellipse(image, (200, 120), (160, 80), 0, 0, 360, GREEN, -1)
    for radius, colour in (halo, YELLOW), (dead, BROWN):
        if radius:
            cv2.circle(image, (200, 120), radius, colour, -1)
    return cv2.GaussianBlur(image, (0, 0), 0.7)


def test_a_lesion_is_its_dead_and_its_yellow_tissue():
    found = fadm.segment([leaf(), leaf(dead=32, halo=0), leaf(dead=0)])
    expected = np.array([[0.02, 0.06], [0.08, 0], [0, 0.08]])
    for table in found.leaves, found.photos:
        parts = table[["necrotic_share", "chlorotic_share"]].to_numpy()
        np.testing.assert_allclose(parts, expected, atol=0.008)
        np.testing.assert_allclose(parts.sum(axis=1), table["diseased_share"])
    means = found.summary[["necrotic_share", "chlorotic_share"]].to_numpy()[0]
    np.testing.assert_allclose(means, expected.mean(axis=0), atol=0.008)


def test_counting_dead_tissue_grades_and_summarises_it_alone(run, tmp_path):
    (tmp_path / "photos").mkdir()
    for name, image in ("a", leaf()), ("b", leaf(dead=0)):
        Image.fromarray(image).save(tmp_path / f"photos/{name}.png")
    run("segment", "photos", "--out", "o", "--count", "necrotic")
    leaves, summary = pd.read_csv("o/leaves.csv"), pd.read_csv("o/summary.csv")
    assert leaves["diseased_share"].tolist() == leaves["necrotic_share"].tolist()
    assert leaves["chlorotic_share"].tolist() == pytest.approx([0.06, 0.08], abs=0.008)
    assert (leaves["grade"].tolist(), leaves["n_lesions"].tolist()) == ([1, 0], [1, 0])
    assert summary.loc[0, ["diseased_share", "incidence"]].tolist() == pytest.approx(
        [0.01, 0.5], abs=0.002
    )
    assert "necrotic" in run("segment", "photos", "--out", "o", "--count", "dead", code=1)


@pytest.mark.parametrize("light", [1, 0.6])
@pytest.mark.parametrize(
    ("colour", "is_dead"),
    [
        *((dead, True) for dead in (BROWN, (25, 22, 20), (205, 185, 140), (170, 170, 165))),
        *((yellow, False) for yellow in (YELLOW, (150, 170, 60), (225, 215, 110))),
    ],
)
def test_brown_black_straw_and_grey_are_dead_in_any_light(colour, is_dead, light):
    lesion = np.tile(np.arange(20) < 10, (10, 1))
    rgb = (np.where(lesion[..., None], colour, GREEN) * light).astype(np.uint8)
    assert (necrotic(rgb, np.ones_like(lesion), lesion) == (lesion & is_dead)).all()


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_a_files_dpi_changes_no_share(tmp_path, suffix):
    image = leaf(dead=3, halo=0)
    for dpi in 72, 300, 1200:
        Image.fromarray(image).save(tmp_path / f"{dpi}{suffix}", dpi=(dpi, dpi))
    shares = fadm.segment(tmp_path).leaves["diseased_share"]
    assert (shares.nunique(), shares.min() > 0) == (1, True)


@pytest.mark.parametrize(
    ("sure", "broken", "is_shattered"),
    [([9, 8], [6, 6, 5, 5], True), ([40], [4, 4, 4], False), ([20], [20], False)],
)
def test_the_pieces_of_a_shattered_photo_are_all_doubted(sure, broken, is_shattered):
    row = np.concatenate([[1] * length + [0] for length in sure + broken])[None] > 0
    found = from_masks(row, row & False)
    each = [*found.each[: len(sure)]]
    each += [replace(piece, doubt=doubts.FRAGMENT) for piece in found.each[len(sure) :]]
    judged = doubted_together(replace(found, each=tuple(each)))
    assert judged.each[0].doubt == (SHATTERED if is_shattered else None)


def test_the_users_word_clears_a_doubt_and_our_own_mask_does_not(tmp_path):
    """A purple leaf has no green to judge its lesions by, so it is doubted."""
    purple = np.where(leaf(0, 0)[..., :1] < 150, (90, 50, 110), PAPER).astype(np.uint8)
    Image.fromarray(purple).save(photo := tmp_path / "a.png")
    Image.new("L", (400, 240), 255).save(tmp_path / "white.png")

    def doubt(**options):
        table = pd.DataFrame({"path": [photo], "leaf_mask": [options.pop("mask", "")]})
        return fadm.segment(table, **options).photos["doubt"][0]

    first = fadm.segment(photo, tmp_path / "o").photos["doubt"][0]
    (tmp_path / "copy.png").write_bytes((tmp_path / "o/leaf_masks/a.png").read_bytes())
    assert first
    assert doubt(mask=tmp_path / "o/leaf_masks/a.png") == doubt(mask=tmp_path / "copy.png") == first
    assert doubt(mask=tmp_path / "white.png") == doubt(accept=[photo]) == ""
    (tmp_path / "o/right.csv").write_text("path,leaf\na.png,1\n")  # As leaves.csv names it.
    assert fadm.segment(photo, accept=tmp_path / "o/right.csv").photos["doubt"][0] == ""
    with pytest.raises(fadm.InputError, match="none of the photos"):
        doubt(accept=tmp_path / "white.png")


def trial(folder, column, numbers=lambda block, variety: variety + 1):
    """Two varieties in three blocks, with two leaves a plot."""
    Image.fromarray(leaf()[::4, ::4]).save(folder / "leaf.png")
    rows = []
    for block, variety, sample in product(range(3), range(2), range(2)):
        (path := folder / f"{block}{variety}{sample}.png").hardlink_to(folder / "leaf.png")
        rows.append((path, "AB"[variety], block + 1, numbers(block, variety), sample + 1))
    return pd.DataFrame(rows, columns=["path", "variety", column, "plot", "plant"])


@pytest.mark.parametrize("column", ["block", "Block No", "site"])
def test_plots_of_one_number_in_several_blocks_are_several_plots(tmp_path, column):
    table = trial(tmp_path, column, lambda block, variety: (block + variety) % 2 + 1)
    found = fadm.segment(table, summarise="variety")
    assert (len(found.plots), found.summary["n_units"].tolist()) == (6, [3, 3])


@pytest.mark.parametrize("column", ["rep", "Wiederholung"])
def test_a_column_that_may_be_a_block_is_asked_about(tmp_path, column):
    table = trial(tmp_path, column)
    with pytest.raises(fadm.InputError, match=f"--plot {column},plot"):
        fadm.segment(table, summarise="variety")
    for plot, expected in ("plot", 2), (f"{column},plot", 6):
        assert len(fadm.segment(table, summarise="variety", plot=plot).plots) == expected


def test_plots_with_numbers_of_their_own_need_no_block(tmp_path):
    found = fadm.segment(trial(tmp_path, "rep", lambda b, v: 10 * b + v), summarise="variety")
    assert (found.trial.plot, len(found.plots)) == (("plot",), 6)


def test_the_report_has_every_leafs_figures_and_links_that_lead_somewhere(tmp_path, monkeypatch):
    monkeypatch.setattr(severity_page, "MOST_SHOWN", 1)
    (tmp_path / "photos").mkdir()
    sheet = np.vstack([np.hstack([leaf()[::2, ::2]] * 4)] * 4)
    markup = "&i;" if os.name == "nt" else "<i>"  # Windows allows no "<" in a name.
    for name, image in ("a", sheet), (f"b #1 {markup}", leaf()):
        Image.fromarray(image).save(tmp_path / f"photos/{name}.png")
    fadm.segment(tmp_path / "photos", tmp_path / "o")
    page = (tmp_path / "o/report.html").read_text(encoding="utf-8")
    assert (len(re.findall(r"%</td><td>\d+</td>", page)), markup in page) == (17, False)
    links = set(re.findall(r'href="([^"]+)"', page))
    assert {"leaves.csv", "overlays/a.jpg", "#photo-0"} < links
    for link in links:
        assert f'id="{link[1:]}"' in page or (tmp_path / "o" / unquote(link)).is_file()
