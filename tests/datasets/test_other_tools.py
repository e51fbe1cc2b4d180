"""Files as other tools save them."""

import io
import json
import struct
import zipfile
import zlib

import numpy as np
import openpyxl
import pandas as pd
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, PngImagePlugin

from fadm import InputError, load_dataset
from fadm.datasets.coco import fill_polygon
from fadm.datasets.images import decode
from fadm.datasets.legends import read_legend
from fadm.datasets.masks import read_drawing
from fadm.datasets.tables import read_table
from fadm.report.table_files import write_table
from fadm.severity.scales import scanned_dpi

PHOTO = np.full((20, 30, 3), (62, 128, 48), np.uint8)
LESION = np.zeros((20, 30), bool)
LESION[8:12, :8] = True
SQUARE = [[10, 5], [14, 5], [14, 9], [10, 9]]


def lesion_of(data, name="mask", legend=None):
    data = data if isinstance(data, bytes) else json.dumps(data).encode()
    return read_drawing({"mask": (name, data)}, PHOTO, "a.png", read_legend(legend)).lesion


def saved(image, format, **options):
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def white_is_zero(marks):
    tifffile.imwrite(file := io.BytesIO(), marks, photometric="miniswhite")
    return file.getvalue()


def inverting_palette(marks, format):
    image = Image.fromarray(marks)
    image.putpalette(np.arange(256)[::-1].repeat(3).tolist())
    return saved(image, format)


@pytest.mark.parametrize("form", ["TIFF", "PNG", "BMP", "white is zero"])
@pytest.mark.parametrize("marks", [LESION, ~LESION, LESION & False], ids=["5%", "95%", "0%"])
def test_imagejs_masks_are_read_by_their_numbers(form, marks):
    numbers = np.uint8(marks) * 255
    data = white_is_zero(numbers) if form == "white is zero" else inverting_palette(numbers, form)
    for legend in (None, {255: "lesion", 0: "background"}, {"#000000": "lesion"}):
        np.testing.assert_array_equal(lesion_of(data, legend=legend), marks)


def test_a_one_bit_tiff_that_could_be_either_way_round_asks_for_a_legend():
    np.testing.assert_array_equal(lesion_of(white_is_zero(LESION)), LESION)
    with pytest.raises(InputError, match="--legend"):
        lesion_of(white_is_zero(~LESION))
    legend = {"#ffffff": "lesion", "#000000": "background"}
    np.testing.assert_array_equal(lesion_of(white_is_zero(~LESION), legend=legend), LESION)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@given(st.integers(0, 2**31), st.integers(3, 12), st.sampled_from([0, 1, 6]))
def test_coco_polygons_have_the_pixels_of_pycocotools(seed, corners, digits):
    peer = pytest.importorskip("pycocotools.mask")
    points = np.random.default_rng(seed).uniform(-8, 38, (corners, 2)).round(digits)
    fill_polygon(mask := np.zeros((20, 30), bool), points)
    expected = peer.decode(peer.frPyObjects([points.ravel().tolist()], 20, 30))[..., 0]
    np.testing.assert_array_equal(mask, expected)


def labelme(*shapes, width=30):
    shapes = [{"label": label, "points": points} for label, points in shapes]
    return {"shapes": shapes, "imageWidth": width, "imageHeight": 20}


def coco(points, width=30):
    return {
        "images": [{"id": 1, "file_name": "a.png", "height": 20, "width": width}],
        "categories": [{"id": 1, "name": "spot"}],
        "annotations": [
            {"image_id": 1, "category_id": 1, "segmentation": [np.ravel(points).tolist()]}
        ],
    }


def test_a_square_has_its_tools_own_area_and_an_ignored_shape_none():
    everything = [[0, 0], [30, 0], [30, 20], [0, 20]]
    assert lesion_of(labelme(("spot", SQUARE), ("__ignore__", everything))).sum() == 25
    assert lesion_of(coco(SQUARE)).sum() == 16


STUDIO = {"result": [{"from_name": "label", "value": {"polygonlabels": ["spot"]}}]}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (labelme(("spot", np.add(SQUARE, 25).tolist())), "outside the frame of 30×20"),
        (coco(np.subtract(SQUARE, 15)), "outside the frame"),
        (coco(np.multiply(SQUARE, 1e9) - 1e10), "outside the frame"),
        (coco(np.divide(SQUARE, 30)), "fractions of the frame"),
        (labelme(width=0), "size as 0×20"),
        (labelme(width=None), "size as None×20"),
        (coco(SQUARE, width=0), "size as 0×20"),
        ([{"id": 1, "annotations": [STUDIO]}], "Label Studio.*COCO"),
        ({"id": 1, "annotations": [STUDIO]}, "Label Studio.*COCO"),
        (b"0 0.1 0.2 0.3 0.2 0.3 0.4\n", "YOLO.*COCO"),
        (b"", "YOLO"),
        (b"<annotation><object/></annotation>", "VOC.*COCO"),
    ],
)
def test_a_drawing_that_cannot_be_used_is_named(content, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        lesion_of(content, "a.txt")
    assert "damaged" not in str(refusal.value)


def chunk(kind, content):
    return struct.pack(">I", len(content)) + kind + content + zlib.crc32(kind + content).to_bytes(4)


@pytest.mark.parametrize(("code", "curve"), [(16, "PQ"), (18, "HLG")])
def test_an_hdr_photo_is_refused(code, curve, request):
    png, avif = (saved(Image.fromarray(PHOTO), format) for format in ("PNG", "AVIF"))
    files = [png[:33] + chunk(b"cICP", bytes([9, code, 0, 1])) + png[33:]]
    for data in (avif, (request.path.parent / "files/p3-by-code.heic").read_bytes()):
        decode(data, "a")
        at = data.index(b"colrnclx") + 11
        files.append(data[:at] + bytes([code]) + data[at + 1 :])
    for data in files:
        with pytest.raises(InputError, match=rf"HDR photo \({curve}\)"):
            decode(data, "a")


def png_text(key, value):
    (info := PngImagePlugin.PngInfo()).add_text(key, value)
    return {"format": "PNG", "pnginfo": info}


@pytest.mark.parametrize(
    ("options", "dpi"),
    [
        ({"format": "PNG"}, 300),
        (png_text("Software", "EPSON Photo Scan"), 300),
        (png_text("Software", "Adobe Photoshop 25"), None),
        (png_text("Comment", "Created with GIMP"), None),
        (png_text("XML:com.adobe.xmp", "<xmp:CreatorTool>GIMP 2.10</xmp:CreatorTool>"), None),
        ({"format": "JPEG", "comment": "Created with GIMP"}, None),
    ],
)
def test_an_editors_resolution_is_no_scale_wherever_it_signs(options, dpi):
    assert scanned_dpi(saved(Image.fromarray(PHOTO), dpi=(300, 300), **options)) == dpi


@pytest.mark.parametrize("error", ["#N/A", "#DIV/0!", "#NAME?", "#NV", "#¡VALOR!"])
def test_a_failed_formula_is_refused_with_its_cell_where_it_counts(tmp_path, error):
    table = pd.DataFrame({"path": ["a.jpg", "b.jpg"], "label": ["#1", "x"], "bed": ["1", error]})
    table.to_excel(tmp_path / "m.xlsx", index=False, engine="openpyxl")
    with pytest.raises(InputError, match=r"'bed' is #.* for b\.jpg"):
        load_dataset(tmp_path / "m.xlsx", features=False).column("bed")
    with pytest.raises(InputError, match=r"line 3 \(cell C3\)"):
        load_dataset(tmp_path / "m.xlsx", metadata=["Bed"])
    with pytest.raises(InputError, match="the label is #"):
        load_dataset(table.assign(label=table["bed"]), features=False)


def test_text_that_looks_like_markup_survives_a_workbook(tmp_path):
    names = ["leaf_x1000_.jpg", "_x0041__x0042_", "_x005F_", "a_x0041_x0042_b", "<r>&</r>"]
    write_table(pd.DataFrame({"path": names}), path := tmp_path / "t.xlsx")
    assert [row[0] for row in openpyxl.load_workbook(path).active.values][1:] == names
    kept = list(read_table(path, ("path",))["path"])
    assert kept[:2] + kept[3:] == names[:2] + names[3:]


COUNTERS = {
    "from one": np.arange(1, 61),
    "downwards in tens": np.arange(600, 0, -10),
    "shuffled with gaps": np.random.default_rng(0).permutation(75)[:60],
    "anew in each class": np.tile(np.arange(20), 3),
    "in blocks": np.arange(60) + np.arange(3).repeat(20) * 1000,
    "once a photo": np.arange(20).repeat([1, 5] * 10),
}


@pytest.mark.parametrize("kind", COUNTERS)
def test_a_column_that_numbers_the_rows_is_no_feature(kind):
    rng = np.random.default_rng(1)
    measured = {"area": np.sort(rng.integers(500, 9000, 60)), "spots": rng.poisson(12, 60)}
    table = pd.DataFrame({"label": np.repeat(list("abc"), 20), "n": COUNTERS[kind], **measured})
    data = load_dataset(table)
    assert (list(data.features), data.row_counters) == (["area", "spots"], ("n",))


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_zip_that_is_damaged_anywhere_loads_whole_or_is_named(tmp_path, method, monkeypatch):
    with zipfile.ZipFile(file := io.BytesIO(), "w", method) as archive:
        archive.writestr(zipfile.ZipInfo("a/1.jpg"), content := b"leaf" * 50, method)
    whole = file.getvalue()
    for at in range(0, len(whole), 3):
        monkeypatch.setenv("FADM_CACHE_DIR", str(tmp_path / str(at)))
        (tmp_path / "d.zip").write_bytes(whole[:at] + bytes([whole[at] ^ 0x55]) + whole[at + 1 :])
        try:
            path = load_dataset(tmp_path / "d.zip").paths[0]
        except InputError as error:
            assert "d.zip" in str(error)
        else:
            assert (tmp_path / path).read_bytes() == content
