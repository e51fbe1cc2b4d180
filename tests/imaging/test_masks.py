import json
import shutil

import cv2
import numpy as np
import pytest
from PIL import Image

from fadm import ImageFeatures, InputError, MaskedImage, TextureFeatures, load_dataset, with_masks
from fadm.datasets.legends import NeedsLegend, read_legend
from fadm.datasets.masks import read_drawing

MASK = np.zeros((32, 48), bool)
MASK[8:24, 16:40] = True
PHOTO = np.random.default_rng(0).integers(1, 256, (32, 48, 3), dtype=np.uint8)


def painted(inside, outside, dtype=np.uint8):
    return Image.fromarray(np.array([outside, inside], dtype)[MASK.astype(int)])


def read(path, legend=None, column="mask"):
    return read_drawing(
        {column: (str(path), path.read_bytes())}, PHOTO, "d/a.png", read_legend(legend)
    )


def with_palette(values, *colours):
    image = Image.fromarray(values.astype(np.uint8))
    image.putpalette(np.ravel(colours).tolist())
    return image


@pytest.fixture
def study(tmp_path):
    folder = tmp_path / "study"
    (folder / "masks").mkdir(parents=True)
    Image.fromarray(PHOTO).save(folder / "a.png")
    Image.fromarray(MASK).save(folder / "masks" / "a.png")
    (folder / "list.csv").write_text("path,label,Mask\na.png,spot,masks\\a.png\n")
    return folder


@pytest.mark.parametrize(
    ("name", "image"),
    [
        ("bits.png", Image.fromarray(MASK)),
        ("ones.png", painted(1, 0)),
        ("deep.png", painted(1, 0, np.uint16)),
        ("float.tif", painted(1, 0, np.float32)),
        ("lossy.jpg", painted(255, 0)),
        ("palette.png", painted((128, 0, 0), (0, 0, 0)).quantize(2)),
        ("layer.png", painted((255, 0, 0, 120), (255, 255, 255, 0))),
        ("black ink.png", painted((0, 0, 0, 255), (0, 0, 0, 0))),
        ("from one.png", painted(2, 1)),
        ("backdrop last.png", painted(1, 2)),
        ("white palette.png", with_palette(MASK, (255, 255, 255), (200, 0, 0))),
        ("coloured.png", painted((250, 50, 83), (96, 64, 32))),
        ("coloured.jpg", painted((250, 250, 83), (96, 64, 32))),
        ("numbered.png", Image.fromarray((MASK * 300).astype(np.uint16))),
        ("doubled.png", Image.fromarray(MASK.repeat(2, 0).repeat(2, 1))),
    ],
)
def test_every_usual_way_to_save_a_mask_reads_the_same(tmp_path, name, image):
    image.save(tmp_path / name)
    assert np.array_equal(read(tmp_path / name).lesion, MASK)


@pytest.mark.parametrize("zipped", [False, True])
def test_a_manifests_masks_black_out_the_rest(study, zipped):
    source = shutil.make_archive(study, "zip", study) if zipped else study / "list.csv"
    (image,) = with_masks(load_dataset(source))
    assert np.array_equal(image, PHOTO * MASK[..., None])


def test_without_the_column_the_images_are_paths(leaves):
    dataset = load_dataset(leaves)
    assert with_masks(dataset) == list(dataset.paths)


def test_masks_for_only_some_photos_are_refused(study):
    (study / "list.csv").write_text("path,label,mask\na.png,spot,masks/a.png\nb.png,healthy,\n")
    with pytest.raises(InputError, match=r"b\.png has no mask"):
        with_masks(load_dataset(study / "list.csv"))


def test_an_edited_mask_changes_even_cached_features(study, empty_cache):
    image = MaskedImage(study / "a.png", study / "masks" / "a.png")
    cached = ImageFeatures(TextureFeatures(), cache=True)
    before = cached.transform([image])
    Image.fromarray(~MASK).save(image.mask_path)
    after = cached.transform([image])
    assert not np.array_equal(before, after)
    assert np.array_equal(after, TextureFeatures().transform([PHOTO * ~MASK[..., None]]))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.unlink(), "no such file|file not found"),
        (lambda path: path.write_bytes(path.read_bytes()[:50]), "damaged"),
        (lambda path: Image.fromarray(MASK.T).save(path), "32×48"),
    ],
)
def test_a_bad_mask_is_named_with_its_cause(study, spoil, cause):
    spoil(study / "masks" / "a.png")
    with pytest.raises(InputError, match=rf"masks.a\.png.*({cause})"):
        TextureFeatures().transform(with_masks(load_dataset(study / "list.csv")))


@pytest.mark.parametrize("form", ["grey", "alpha", "chance"])
def test_a_soft_edge_is_cut_halfway(tmp_path, form):
    soft = cv2.GaussianBlur(MASK * np.uint8(255), (0, 0), 2)
    forms = {
        "grey": soft,
        "alpha": np.dstack([soft * 0 + 200] * 3 + [soft]),
        "chance": soft / np.float32(255),
    }
    Image.fromarray(forms[form]).save(tmp_path / "m.tif")
    assert np.array_equal(read(tmp_path / "m.tif").lesion, soft > 127)


@pytest.mark.parametrize(
    "blank", [painted(1, 1), painted((96, 64, 32), (96, 64, 32)), painted(0, 0)]
)
def test_a_healthy_leafs_mask_of_one_value_marks_nothing(tmp_path, blank):
    blank.save(tmp_path / "m.png")
    assert not read(tmp_path / "m.png").lesion.any()


def test_three_parts_need_a_legend_by_number_or_colour(tmp_path):
    leaf = np.pad(np.ones((26, 40), bool), ((3, 3), (4, 4)))
    with_palette(leaf * 1 + MASK, (0, 0, 0), (128, 0, 0), (0, 128, 0)).save(
        path := tmp_path / "m.png"
    )
    with pytest.raises(NeedsLegend, match=r"0, 1 = #800000, 2 = #008000.*--legend"):
        read(path)
    with pytest.raises(NeedsLegend, match="2 = #008000, which the legend lacks"):
        read(path, {1: "leaf"})
    for legend in {1: "leaf", "2.0": "lesion"}, {"#800000": "Leaf", "#008000": "lesion"}:
        np.testing.assert_array_equal(read(path, legend), [leaf, MASK])


CORNERS = [[16, 8], [39, 8], [39, 23], [16, 23]]
FRAME = {"imageWidth": 48, "imageHeight": 32}


def coco(segmentation):
    images = [
        {"id": k, "file_name": n, "width": 48, "height": 32}
        for k, n in enumerate(["e/a.png", "d/a.png"])
    ]
    marks = [{"image_id": 1, "category_id": 5, "segmentation": segmentation}]
    return {"images": images, "categories": [{"id": 5, "name": "leaf_blast"}], "annotations": marks}


@pytest.mark.parametrize(
    "record",
    [
        FRAME | {"shapes": [{"label": "rust", "points": CORNERS}]},
        FRAME
        | {"shapes": [{"label": "rust", "shape_type": "rectangle", "points": CORNERS[2::-2]}]},
        FRAME
        | {
            "shapes": [
                {"label": "rust", "points": CORNERS},
                {"label": "Leaf", "points": [[0, 0], [47, 0], [47, 31], [0, 31]]},
            ]
        },
        coco([[16, 8, 40, 8, 40, 24, 16, 24]]),
        coco({"size": [32, 48], "counts": [16 * 32 + 8, *[16] * 47, 8 + 8 * 32]}),
    ],
)
def test_polygons_read_the_same(tmp_path, record):
    (tmp_path / "m.json").write_text(json.dumps(record))
    assert np.array_equal(read(tmp_path / "m.json").lesion, MASK)
