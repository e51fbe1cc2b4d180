"""A trial through `segment`. Its masks are drawn, so each share is exact."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import fadm

GREEN, BROWN = (62, 128, 48), (125, 72, 35)


def photo(folder, name, percent):
    """A leaf that fills 100 × 100 pixels, and the cells `path,mask,leaf_mask` for it."""
    lesion = np.zeros((100, 100), bool)
    lesion[25:75, 10 : 10 + 2 * percent] = True
    Image.fromarray(np.uint8([GREEN, BROWN])[lesion.astype(int)]).save(folder / f"{name}.png")
    Image.fromarray(lesion).save(folder / f"{name}_mask.png")
    Image.new("L", (100, 100), 255).save(folder / f"{name}_leaf_mask.png")
    return f"{name}.png,{name}_mask.png,{name}_leaf_mask.png"


def manifest(folder, header, *rows):
    lines = [f"{photo(folder, n, percent)},{rest}" for n, (percent, rest) in enumerate(rows)]
    (folder / "trial.csv").write_text("\n".join([f"path,mask,leaf_mask,{header}", *lines]))
    return folder / "trial.csv"


def test_plots_and_their_summary_are_written_and_explained(run, tmp_path):
    rows = [
        (2, "Swarna,1,I,0"),
        (6, "SWARNA,1.0,I,10"),
        (10, "Swarna,2,II,0"),
        (30, "Swarna,2,II,10"),
    ]
    manifest(tmp_path, "variety,Plot,block,days", *rows)
    said = run("segment", "trial.csv", "--out", "o", "--summarise", "variety", "--time", "days")
    plots, summary = pd.read_csv("o/plots.csv"), pd.read_csv("o/summary.csv")
    assert plots[["variety", "Plot", "block", "days", "audpc"]].to_numpy().tolist() == [
        ["Swarna", 1, "I", 0, 40],
        ["Swarna", 1, "I", 10, 40],
        ["Swarna", 2, "II", 0, 200],
        ["Swarna", 2, "II", 10, 200],
    ]
    assert summary[["days", "n_units", "audpc"]].to_numpy().tolist() == [[0, 2, 120], [10, 2, 120]]
    for words in (
        "unit is the plot",
        "2 plots",
        "span of 10 days",
        "'SWARNA' as 'Swarna'",
        "0 to 11",
    ):
        assert words in said
    again = fadm.segment("o/severity.csv", summarise="variety", time="days", plot="block")
    assert again.summary["audpc"].tolist() == pytest.approx([120, 120])


def test_a_folder_is_read_by_its_own_manifest_and_never_by_our_results(tmp_path):
    manifest(tmp_path, "variety", (10, "A"), (20, "B"))
    (tmp_path / "weather.csv").write_bytes("day,°C\n1,30".encode("cp1252"))
    for _ in range(2):
        found = fadm.segment(tmp_path, tmp_path, summarise="variety")
        assert found.summary["diseased_share"].tolist() == pytest.approx([0.1, 0.2])


def test_a_broken_manifest_in_the_folder_is_not_passed_over(tmp_path):
    manifest(tmp_path, "note", (10, '"torn'), (20, ""))
    with pytest.raises(fadm.InputError, match="a quote is opened"):
        fadm.segment(tmp_path)


def test_each_photo_has_the_manifests_scale_unless_one_is_given(tmp_path):
    data = manifest(tmp_path, "DPI,mm_per_pixel", (1, "254,"), (1, ',"0,5"'), (1, ","))
    areas = fadm.segment(data, tmp_path / "o").leaves["leaf_area_mm2"].tolist()
    assert areas == pytest.approx([100, 2500, np.nan], nan_ok=True)
    again = fadm.segment(tmp_path / "o/severity.csv").leaves["leaf_area_mm2"].tolist()
    assert again == pytest.approx(areas, nan_ok=True)
    assert set(fadm.segment(data, mm_per_pixel=1).leaves["leaf_area_mm2"]) == {10_000}


@pytest.mark.parametrize(
    ("cells", "cause"), [("300,0.5", "disagree"), ("0,", "above 0"), ('"1,200",', "plain number")]
)
def test_a_scale_that_cannot_be_right_is_refused(tmp_path, cells, cause):
    with pytest.raises(fadm.InputError, match=cause):
        fadm.segment(manifest(tmp_path, "dpi,mm_per_pixel", (1, cells)))


@pytest.mark.parametrize(
    ("size", "n_lesions"),
    [
        (None, 1),
        (0, 1),
        ("100px", 1),
        ("101px", 0),
        (0.9, 1),
        ("1.1mm2", 0),
        ("1.1mm", 1),
        ("1.2 mm", 0),
    ],
)
def test_the_smallest_lesion_in_each_unit(tmp_path, size, n_lesions):
    """The lesion has 100 pixels, or 1 mm², as a circle 1.13 mm across has."""
    found = fadm.segment(manifest(tmp_path, "dpi", (1, "254")), min_lesion=size)
    (leaf,) = found.leaves.itertuples()
    assert (leaf.n_lesions, leaf.n_specks, leaf.grade) == (n_lesions, 1 - n_lesions, n_lesions)
    assert (leaf.diseased_share, leaf.grade_midpoint_percent) == (n_lesions / 100, 1.5 * n_lesions)


def test_a_size_in_millimetres_needs_a_scale(tmp_path):
    with pytest.raises(fadm.InputError, match="has no scale"):
        fadm.segment(manifest(tmp_path, "dpi", (1, "")), min_lesion="1mm")


@pytest.mark.parametrize("dpi", [300, None])
def test_by_default_a_speck_is_no_disease_and_a_spot_of_a_millimetre_is(dpi):
    y, x = np.indices((600, 1200))
    leaf = ((x - 600) / 550) ** 2 + ((y - 300) / 220) ** 2 < 1
    spots = [np.hypot(x - 500, y - 250) < radius for radius in (2.5, 5.9)]
    images = [np.uint8([(236, 236, 232), GREEN, BROWN])[leaf.astype(int) + spot] for spot in spots]
    assert fadm.segment(images, dpi=dpi).leaves["n_lesions"].tolist() == [0, 1]


def test_the_overlay_shows_what_was_measured_and_the_papers_mask_waits_to_be_asked(run, tmp_path):
    manifest(tmp_path, "note", (20, ""))
    assert "a* mask" not in run("segment", "trial.csv", "--out", "o")
    folders = {path.name for path in (tmp_path / "o").iterdir() if path.is_dir()}
    assert folders == {"overlays", "leaf_masks", "lesion_masks"}
    change = np.abs(np.asarray(Image.open("o/overlays/0.jpg"), int) - Image.open("0.png")).max(
        axis=2
    )
    assert (change[30:70, 15:45].min() > 30, change[10:90, 65:90].max() < 10) == (True, True)
    assert "is not what was measured" in run(
        "segment", "trial.csv", "--out", "o", "--threshold", -5
    )
    assert (tmp_path / "o/paper_masks/0.png").exists()


def test_images_in_memory_are_saved_beside_their_masks(tmp_path):
    drawn = fadm.draw_leaf("brown_spot", 0, "white")
    first = fadm.segment(([drawn.image], [0.31]), tmp_path)
    again = fadm.segment(tmp_path / "severity.csv")
    assert again.photos["path"].tolist() == ["photos/image 0.png"]
    assert again.leaves["diseased_share"].equals(first.leaves["diseased_share"])


def test_a_users_folder_is_never_marked_as_ours(tmp_path):
    (tmp_path / "o/overlays").mkdir(parents=True)
    (tmp_path / "o/overlays/mine.jpg").write_text("mine")
    with pytest.raises(fadm.InputError, match=r"mine\.jpg"):
        fadm.segment(manifest(tmp_path, "note", (1, "")), tmp_path / "o")
