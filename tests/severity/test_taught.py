import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline

import fadm
from fadm.segmentation.leaf import Leaves
from fadm.severity.taught import Example
from fadm.workflows.teach import agreement


def drawn(seed, blade=(62, 128, 48)):
    """Only the blue-green spots are disease. The default takes the brown ones."""
    random = np.random.default_rng(seed)
    leaf = cv2.ellipse(np.zeros((160, 200), np.uint8), (100, 80), (85, 55), seed * 9, 0, 360, 1, -1)
    image, lesion = np.where(leaf[..., None], blade, 235).astype(np.uint8), np.zeros_like(leaf)
    cv2.circle(image, (80, 70), 9, (125, 72, 35), -1)
    cv2.circle(lesion, (115, 88), int(random.integers(6, 17)), 1, -1)
    image[lesion > 0] = (40, 140, 120)
    return (image + random.normal(0, 2, image.shape)).astype(np.uint8), leaf > 0, lesion > 0


def overlap(first, second):
    return (first & second).sum() / (first | second).sum()


def test_the_loop_of_teaching_and_segmenting(run, tmp_path):
    for seed in range(5):
        for name, pixels in zip(("", "_leaf_mask", "_mask"), drawn(seed), strict=True):
            Image.fromarray(pixels).save(tmp_path / f"{seed}{name}.png")
    assert "Concordance" in run("teach", tmp_path, "--out", "taught.fadm")
    scores = fadm.load_model("taught.fadm").agreement_
    assert scores["default"]["lesion_iou"] < 0.1 < 0.8 < scores["taught"]["lesion_iou"]
    image, leaf, lesion = drawn(9)
    Image.fromarray(image).save("new.png")
    run("segment", "new.png", "--out", "o", "--segmenter", "taught.fadm")
    share = pd.read_csv("o/leaves.csv")["diseased_share"][0]
    assert share == pytest.approx(lesion.sum() / leaf.sum(), rel=0.15)
    assert "does not classify" in run("predict", "taught.fadm", "new.png", code=1)


def test_outlines_are_learnt_where_the_default_finds_no_leaf(tmp_path):
    *known, (image, leaf, lesion) = (drawn(seed, blade=(90, 50, 130)) for seed in range(4))
    segmenter = fadm.TaughtSegmenter().fit([k[0] for k in known], [k[1:] for k in known])
    fadm.save_model(segmenter, tmp_path / "s")
    found = fadm.load_model(tmp_path / "s").masks(image)
    assert overlap(fadm.leaf_masks(image)[0], leaf) < 0.5
    assert (overlap(found[0], leaf) > 0.95, overlap(found[1], lesion) > 0.8) == (True, True)

    pipeline = make_pipeline(FrozenEstimator(segmenter), fadm.TextureFeatures())
    assert clone(pipeline).fit_transform([image], ["a"])[0, 0] == found[1].sum()
    with pytest.raises(fadm.InputError, match="FrozenEstimator"):
        clone(segmenter).fit([image], ["a"])


def test_agreement_equals_a_hand_calculation():
    leaf, first = np.ones(100, bool), np.arange(100)
    truths = [Example(None, leaf, first < n, False, None) for n in (10, 30)]
    scores = agreement(truths, [Leaves(leaf, first < n) for n in (20, 30)])
    assert scores == pytest.approx(
        {"lesion_iou": 40 / 50, "concordance": 2 * 50 / (100 + 25 + 25), "error": 5}
    )
