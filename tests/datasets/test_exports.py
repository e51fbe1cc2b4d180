"""Folders as Label Studio, CVAT and LabelMe export them."""

import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import fadm
from fadm.datasets.loading import load_photos


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)
    return path


def coco(path, names):
    """The first photo has a square of 100 pixels. The others have no region, and so no size."""
    images = [{"id": k, "file_name": n, "width": None, "height": None} for k, n in enumerate(names)]
    images[0] |= {"width": 60, "height": 40}
    square = {"image_id": 0, "category_id": 0, "segmentation": [[10, 10, 20, 10, 20, 20, 10, 20]]}
    record = {"images": images, "annotations": [square], "categories": [{"id": 0, "name": "rust"}]}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(record))
    return path


GREEN = np.full((40, 60, 3), (62, 128, 48), np.uint8)


@pytest.mark.parametrize(
    "listed",
    [
        "/data/upload/1/cb0618f0-leaf_{}.png",
        "images\\0a1b2c3d__leaf%20%28{}%29.png",
        "/data/local-files/?d=leaf%20%28{}%29.png",
    ],
)
def test_label_studios_names_are_matched_with_the_photos(tmp_path, listed):
    photos = [save(tmp_path / f"leaf ({k}).png", GREEN) for k in (1, 11)]
    export = coco(tmp_path / "result.json", [listed.format(k) for k in (1, 11)])
    for data in tmp_path, pd.DataFrame({"path": photos, "mask": export}):
        lesions = fadm.segment(data).lesions
        assert lesions["area_px"].tolist() == [100]
        assert lesions["path"][0].endswith("(1).png")


def test_each_subset_of_cvat_has_its_own_coco_file(tmp_path):
    for subset in "train", "test":
        save(tmp_path / f"images/{subset}/1.png", GREEN)
        coco(tmp_path / f"annotations/instances_{subset}.json", ["1.png"])
    found = load_photos(tmp_path)
    assert found.columns["mask"].tolist() == [
        "annotations/instances_test.json",
        "annotations/instances_train.json",
    ]


@pytest.mark.parametrize(
    ("photo", "mask", "others"),
    [
        ("JPEGImages/a.jpg", "SegmentationClass/a.png", ["SegmentationObject/a.png"]),
        (
            "voc/JPEGImages/a.jpg",
            "voc/SegmentationClassPNG/a.png",
            [
                "voc/SegmentationClassVisualization/a.jpg",
                "voc/SegmentationObjectPNG/a.png",
                "voc/SegmentationObjectVisualization/a.jpg",
                "voc/AnnotationsVisualization/a.jpg",
                "voc/Visualization/a.jpg",
            ],
        ),
        ("a_json/img.png", "a_json/label.png", ["a_json/label_viz.png"]),
    ],
)
def test_previews_and_masks_of_objects_are_no_photos(tmp_path, photo, mask, others):
    for name in photo, mask, *others:
        save(tmp_path / name, GREEN)
    found = load_photos(tmp_path)
    assert (found.names.tolist(), found.columns["mask"].tolist()) == ([photo], [mask])
    assert sorted(found.left_out) == sorted(others)
