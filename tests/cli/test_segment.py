import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import fadm
from fadm import InputError, load_dataset, with_masks
from fadm.cli.segment import segment
from fadm.datasets.synthetic import draw_leaf
from fadm.report.severity_folder import output_names

SPOTTED = draw_leaf("brown_spot", 0, "white")


def save(path, pixels=SPOTTED.image, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **options)
    return path


def run(data, out, **options):
    segment(data, out, **options)
    return pd.read_csv(out / "severity.csv")


def files(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture
def photos(tmp_path):
    save(tmp_path / "photos" / "spot" / "a.png")
    save(tmp_path / "photos" / "healthy" / "a.png", draw_leaf("healthy", 1, "field").image)
    return tmp_path / "photos"


def test_the_table_agrees_with_the_masks_and_the_truth(photos, tmp_path, capsys):
    healthy, spot = run(photos, tmp_path / "out").itertuples()
    leaf, lesion = (np.array(Image.open(tmp_path / "out" / p)) for p in (spot.leaf_mask, spot.mask))
    assert spot.diseased_share == pytest.approx(lesion.sum() / leaf.sum(), rel=1e-3)
    assert spot.diseased_share == pytest.approx(SPOTTED.lesion.sum() / SPOTTED.leaf.sum(), abs=0.01)
    assert healthy.diseased_share == 0
    assert f"{spot.diseased_share:.1%}" in capsys.readouterr().out


def test_the_files_do_not_depend_on_the_jobs(photos, tmp_path):
    run(photos, tmp_path / "one", jobs=1, pictures="separate")
    run(photos, tmp_path / "two", jobs=2, pictures="separate")
    assert files(tmp_path / "one") == files(tmp_path / "two")
    assert len(list((tmp_path / "one").glob("*/spot/a.png"))) == 9
    assert (tmp_path / "one/paper_overlay").is_dir()


def test_one_photo_a_flat_folder_and_loose_photos_need_no_class(photos, tmp_path):
    for data in (photos / "spot" / "a.png", photos / "spot"):
        assert list(run(data, tmp_path / "out").label) == ["unlabelled"]
    save(photos / "loose.png")
    assert set(run(photos, tmp_path / "out").label) == {"unlabelled", "healthy", "spot"}


def test_unreadable_files_are_named_and_the_rest_done(photos, tmp_path, capsys):
    (photos / "spot" / "0.jpg").touch()
    save(photos / "spot" / "blank.png", np.zeros((1, 1), np.uint8))
    table = run(photos, tmp_path / "out")
    assert list(table.diseased_share.isna()) == [False, False, True]
    assert table["mask"][1] == "lesion_masks/spot/a.png"
    printed = capsys.readouterr()
    assert "spot/0.jpg: the file is empty" in printed.err
    assert "No leaf was found in 1 of 3" in printed.out
    assert "spot/0.jpg" in (tmp_path / "out" / "left_out.csv").read_text()


@pytest.mark.parametrize("inside", [".", "results", "spot/results"])
def test_output_among_the_photos_never_becomes_input(photos, inside):
    assert run(photos, photos / inside).equals(run(photos, photos / inside))
    assert len(load_dataset(photos)) == 2


def test_namesakes_and_far_paths_stay_apart_and_inside(tmp_path):
    names = ["x/a.png", "x/a.bmp", "../x/a.png", str(tmp_path / "far" / "x" / "a.png")]
    for name in names:
        save(tmp_path / "study" / name)
    (manifest := tmp_path / "study" / "list.csv").write_text(
        ",s\n".join(["path,label\n" + names[0], *names[1:], ""])
    )
    before = files(tmp_path)
    run(manifest, tmp_path / "out", pictures="none")
    assert len(list((tmp_path / "out" / "lesion_masks").rglob("*.png"))) == 4
    assert {path.parts[0] for path in files(tmp_path).keys() - before.keys()} == {"out"}


@given(
    st.lists(
        st.lists(
            st.sampled_from(["a", "A", "a-2", "a.png", "..", "", "é", "e\u0301"]), min_size=1
        ).map("/".join)
    )
)
def testoutput_names_are_distinct_and_relative(names):
    chosen = output_names(names)
    assert len({name.casefold().replace("e\u0301", "é") for name in chosen}) == len(names)
    assert not {part for name in chosen for part in name.split("/")} & {"", ".", ".."}


def test_masks_have_the_size_of_a_large_turned_jpeg(tmp_path):
    (exif := Image.Exif())[0x0112] = 6
    photo = save(tmp_path / "big.jpg", SPOTTED.image.repeat(5, 0).repeat(6, 1), exif=exif)
    run(photo, tmp_path / "out", threshold="-5", keep_aspect=True)
    assert Image.open(tmp_path / "out" / "leaf_masks" / "big.png").size == (1280, 1536)


def test_users_masks_replace_ours_row_by_row(photos, tmp_path, capsys):
    rows = np.arange(256).repeat(256).reshape(256, 256)
    save(photos / "lesion.png", rows < 32)
    save(photos / "leaf.png", rows < 128)
    cells = ["lesion.png,leaf.png", ",", "gone.png,"]
    lines = [f"spot/a.png,spot,7,{masks}\n" for masks in cells]
    (photos / "list.csv").write_text("path,label,plot,mask,leaf_mask\n" + "".join(lines))
    given, found = run(photos / "list.csv", tmp_path / "out").itertuples()
    assert (given.diseased_share, given.leaf_share, given.plot) == (0.25, 0.5, 7)
    assert found.leaf_share == pytest.approx(SPOTTED.leaf.mean(), abs=0.01)
    assert "its mask cannot be read" in capsys.readouterr().err


def test_the_table_is_a_manifest_that_is_never_overwritten_as_an_input(photos, tmp_path):
    first = run(photos, out := tmp_path / "out")
    assert np.asarray(with_masks(load_dataset(out / "severity.csv"))[1]).any()
    assert run(out / "severity.csv", tmp_path / "again").diseased_share.equals(first.diseased_share)
    with pytest.raises(InputError, match="is an input"):
        run(out / "severity.csv", out)


def test_a_users_own_folder_is_left_alone(photos, tmp_path):
    shutil.copytree(photos, tmp_path / "out" / "leaf_masks")
    with pytest.raises(InputError, match="no record"):
        run(photos, tmp_path / "out")
    assert files(tmp_path / "out" / "leaf_masks") == files(photos)


def test_a_link_does_not_lead_output_elsewhere(photos, tmp_path, links):
    for name in ("out", "elsewhere"):
        (tmp_path / name).mkdir()
    (tmp_path / "out" / "overlays").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(InputError, match="leads out"):
        run(photos, tmp_path / "out")


@pytest.mark.parametrize("option", [{"threshold": "x"}, {"threshold": "nan"}, {"pictures": "x"}])
def test_a_bad_option_is_refused_before_anything_is_written(photos, tmp_path, option):
    with pytest.raises(InputError):
        run(photos, tmp_path / "out", **option)
    assert not (tmp_path / "out").exists()


def test_a_rerun_leaves_only_its_own_pictures_and_the_users_files(photos, tmp_path):
    run(photos, out := tmp_path / "out", pictures="separate")
    (out / "leaf_masks/notes.txt").write_text("mine")
    run(photos / "spot", out)
    run(photos / "spot", tmp_path / "fresh")
    assert files(out) == files(tmp_path / "fresh") | {Path("leaf_masks/notes.txt"): b"mine"}


def test_a_corrected_mask_is_not_overwritten(photos, tmp_path):
    run(photos, out := tmp_path / "out")
    save(out / "lesion_masks/spot/a.png", SPOTTED.lesion)
    with pytest.raises(InputError, match="has been edited"):
        run(photos, out)


def test_a_mask_that_is_corrected_during_a_rerun_is_kept(photos, tmp_path):
    run(photos, out := tmp_path / "out")
    mask = out / "lesion_masks/spot/a.png"
    with pytest.raises(InputError, match="has been edited"):
        fadm.segment(photos, out, progress=lambda *_: mask.write_bytes(b"corrected"))
    assert mask.read_bytes() == b"corrected"
