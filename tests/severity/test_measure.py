"""Synthetic pages, whose areas are known."""

import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image

import fadm
from fadm.datasets.synthetic import draw_leaf

GREEN, BROWN, PAPER = (62, 128, 48), (125, 72, 35), (236, 236, 232)


def page(colour=BROWN, blade=GREEN, under=None, over=None):
    """An oval of half-axes 240 and 80, with three spots of radius 16: 768 / 19,200 is diseased."""
    image = np.full((450, 600, 3), PAPER, np.uint8)
    image = under(image) if under else image
    cv2.ellipse(image, (300, 130), (240, 80), 0, 0, 360, blade, -1)
    for x in (200, 300, 400):
        cv2.circle(image, (x, 100), 16, colour, -1)
    return cv2.GaussianBlur(over(image) if over else image, (0, 0), 0.7)


def ruler(colour, top=330):
    def draw(image):
        cv2.rectangle(image, (50, top), (550, top + 50), colour, -1)
        image[top : top + 18, 60:540:8] = 30
        return image

    return draw


def card(image):
    colours = [
        (115, 82, 68),
        (98, 122, 157),
        (87, 108, 67),
        (56, 61, 150),
        (157, 188, 64),
        (94, 60, 108),
        (70, 148, 73),
        (231, 199, 31),
    ]
    for k, colour in enumerate(colours):
        image[300 + k // 4 * 60 :][:52, 150 + k % 4 * 60 :][:, :52] = colour
    return image


def label(image):
    cv2.rectangle(image, (100, 320), (300, 400), (150, 220, 130), -1)
    return cv2.putText(image, "Plot 12", (110, 370), 0, 1.2, (20, 20, 60), 2)


def shadow(image):
    cast = cv2.ellipse(np.zeros(image.shape[:2]), (310, 160), (240, 80), 0, 0, 360, 1, -1)
    return (image * (1 - cv2.GaussianBlur(cast, (0, 0), 5)[..., None] * (0.45, 0.5, 0.6))).astype(
        "u1"
    )


def glare(image):
    y, x = np.indices(image.shape[:2])
    shine = 0.8 * np.exp(-(((x - 250) / 40) ** 2) - ((y - 160) / 18) ** 2)[..., None]
    return (image * (1 - shine) + 255 * shine).astype(np.uint8)


def measured(tmp_path, image, name="leaf.png", saving=None, **options):
    Image.fromarray(image).save(tmp_path / name, **(saving or {}))
    return fadm.segment(tmp_path / name, **options)


@pytest.mark.parametrize(
    "scene",
    [
        {"under": ruler((205, 165, 95))},
        {"under": ruler((60, 150, 70))},
        {"under": ruler((205, 165, 95), 205)},
        {"under": lambda image: cv2.circle(image, (200, 350), 55, (170, 105, 60), -1)},
        {"under": card},
        {"under": label},
        {"under": shadow},
        {"over": glare},
        {"over": lambda image: cv2.line(image, (65, 130), (535, 130), (175, 200, 130), 5)},
        {"colour": (215, 220, 210)},
        {"colour": (175, 195, 95)},
        {"colour": (30, 25, 22)},
    ],
    ids=[
        "ruler",
        "green-ruler",
        "touching",
        "coin",
        "card",
        "label",
        "shadow",
        "glare",
        "midrib",
        "mildew",
        "pale",
        "black",
    ],
)
def test_only_the_leaf_and_its_lesions_count(tmp_path, scene):
    (leaf,) = measured(tmp_path, page(**scene)).leaves.itertuples()
    assert (leaf.n_lesions, leaf.hole_share, leaf.doubt) == (3, 0, "")
    assert leaf.diseased_share == pytest.approx(0.04, rel=0.1)


def test_a_bright_strip_with_dark_brown_spots_is_no_written_label():
    image = np.full((200, 400, 3), 245, np.uint8)
    image[70:130, 40:360] = 160, 195, 80
    for x in range(70, 340, 50):
        cv2.circle(image, (x, 100), 6, (109, 64, 19), -1)
    assert fadm.leaf_masks(image)[0].sum() == pytest.approx(60 * 320, rel=0.05)


def test_a_brown_leaf_is_diseased_all_over_and_holes_are_not(tmp_path):
    (dead,) = measured(tmp_path, page(blade=BROWN, under=ruler((205, 165, 95)))).leaves.itertuples()
    (eaten,) = measured(tmp_path, page(PAPER)).leaves.itertuples()
    assert dead.diseased_share > 0.98
    assert (eaten.diseased_share, eaten.hole_share) == (0, pytest.approx(0.04, rel=0.1))


def test_a_leafs_row_does_not_depend_on_its_neighbour(tmp_path):
    def neighbour(image):
        return cv2.ellipse(image, (300, 340), (200, 60), 0, 0, 360, (150, 160, 40), -1)

    alone, beside = (measured(tmp_path, page(under=other)).leaves for other in (None, neighbour))
    assert list(beside["leaf"]) == [1, 2]
    pd.testing.assert_frame_equal(beside[:1], alone)


def test_sizes_equal_the_drawn_ones(tmp_path):
    found = measured(tmp_path, page(), mm_per_pixel=0.5)
    leaf, lesion = found.leaves.iloc[0], found.lesions.iloc[0]
    expected = [np.pi * 120 * 40, 240, 80, 300, 130]
    assert list(leaf[["leaf_area_mm2", "length_mm", "width_mm", "x", "y"]]) == pytest.approx(
        expected, rel=0.02
    )
    expected = [np.pi * 8**2, 16, 16, 1, 200, 100]
    assert list(
        lesion[["area_mm2", "length_mm", "width_mm", "roundness", "x", "y"]]
    ) == pytest.approx(expected, rel=0.1)
    np.testing.assert_allclose(list(bytes.fromhex(lesion["colour"][1:])), BROWN, atol=6)


@pytest.mark.parametrize(
    ("dpi", "maker", "size"),
    [(300, "", 25.4 / 300), (600, "EPSON", 25.4 / 600), (72, "", np.nan), (300, "NIKON", np.nan)],
)
def test_only_a_scans_resolution_is_a_scale(tmp_path, dpi, maker, size):
    (exif := Image.Exif())[0x10F] = maker
    (leaf,) = measured(
        tmp_path, page(), "a.jpg", {"dpi": (dpi, dpi), "exif": exif}
    ).leaves.itertuples()
    assert leaf.leaf_area_mm2 == pytest.approx(leaf.leaf_area_px * size**2, rel=1e-3, nan_ok=True)


@pytest.mark.parametrize(
    ("software", "is_scale"), [("Windows Photo Viewer", False), ("EPSON Photo Scan", True)]
)
def test_an_editors_resolution_is_no_scale(tmp_path, software, is_scale):
    (exif := Image.Exif())[0x131] = software
    leaves = measured(tmp_path, page(), "a.jpg", {"dpi": (300, 300), "exif": exif}).leaves
    assert leaves["leaf_area_mm2"].notna().tolist() == [is_scale]


@pytest.mark.parametrize("name", ["large.jpg", "large.bmp"])
def test_pixels_are_the_files_own_though_it_is_measured_smaller(tmp_path, name):
    (leaf,) = measured(tmp_path, cv2.resize(page(), None, fx=7, fy=7), name).leaves.itertuples()
    assert leaf.leaf_area_px == pytest.approx(np.pi * 240 * 80 * 49, rel=0.02)


def test_a_leaf_among_foliage_is_doubtful_and_not_summarised(tmp_path):
    field = draw_leaf("healthy", 1, "field").image[:, :48]
    found = measured(tmp_path, np.hstack([field, field[::-1]] * 3))
    assert found.leaves["doubt"][0]
    assert found.summary[["n_leaves", "n_doubtful"]].to_numpy().tolist() == [[0, 1]]


def test_erasing_part_of_a_leaf_mask_takes_that_part_out(run, tmp_path):
    measured(tmp_path, page(), out=tmp_path / "first")
    leaf = np.array(Image.open(tmp_path / "first/leaf_masks/leaf.png"))
    leaf[:, :250] = 0
    Image.fromarray(leaf).save(tmp_path / "first/leaf_masks/leaf.png")
    (row,) = fadm.segment(tmp_path / "first/severity.csv").leaves.itertuples()
    assert (row.n_lesions, row.leaf_area_px) == (2, np.count_nonzero(leaf))


@pytest.mark.parametrize("turn", [np.s_[::-1, ::-1], np.s_[::-1]])
def test_a_mask_that_is_turned_is_refused(tmp_path, turn):
    Image.fromarray(page()).save(tmp_path / "a.png")
    Image.fromarray((page() == BROWN).all(axis=2)[turn]).save(tmp_path / "a_mask.png")
    with pytest.raises(fadm.InputError, match="off the leaf"):
        fadm.segment(tmp_path)


def test_a_trial_is_summarised_and_drawn_with_its_names_as_text(run, tmp_path):
    Image.fromarray(page()).save(tmp_path / "sick.png")
    Image.fromarray(page(GREEN)).save(tmp_path / "well.png")
    rows = ["well.png,<b>$x,2026-05-01", "sick.png,<b>$x,2026-05-11", "well.png,=2,2026-05-01"]
    (tmp_path / "m.csv").write_text("\n".join(["path,Variety,date", *rows]))
    run("segment", "m.csv", "--out", "o", "--summarise", "variety", "--time", "DATE", "--dpi", 254)
    summary = pd.read_csv("o/summary.csv")
    assert list(summary["Variety"]) == ["<b>$x", "<b>$x", "'=2"]
    assert summary["audpc"][0] == pytest.approx(10 * 4 / 2, rel=0.1)
    assert list(pd.read_csv("o/lesions.csv")["date"]) == ["2026-05-11"] * 3
    text = (tmp_path / "o/report.html").read_text(encoding="utf-8")
    assert ("<b>$x" in text, text.count("image/svg"), text.count("image/jpeg")) == (False, 2, 3)
    assert "no column 'farm'" in run(
        "segment", "m.csv", "--out", "o", "--summarise", "farm", code=1
    )


def test_a_notebook_shows_the_counts_and_the_summary(tmp_path):
    found = measured(tmp_path, page())
    html = found._repr_html_()
    assert "photos: 1, leaves: 1, lesions: 3" in html
    assert f"<td>{found.summary['diseased_share'][0]:.3f}</td>" in html
