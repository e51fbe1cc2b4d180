"""Teaching, on synthetic leaves whose disease is not what the default takes for one."""

import shutil
from pathlib import Path

import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline

import fadm
from fadm.report.teaching import teaching_printout
from fadm.segmentation.found import from_masks
from fadm.severity.agreement import agreement
from fadm.severity.lessons import Drawing, Lesson, TeachingPhoto
from fadm.severity.strokes import Strokes, read_strokes
from fadm.severity.teaching import Teaching

GREEN, BROWN, TEAL, BLUE = (62, 128, 48), (125, 72, 35), (40, 140, 120), (110, 130, 190)


def drawn(seed, blade=GREEN, sick=True):
    """Only the blue-green spots are disease. The default takes the brown ones."""
    random = np.random.default_rng(seed)
    leaf = cv2.ellipse(np.zeros((160, 200), np.uint8), (100, 80), (85, 55), seed * 9, 0, 360, 1, -1)
    image, lesion = np.where(leaf[..., None], blade, 235).astype(np.uint8), np.zeros_like(leaf)
    cv2.circle(image, (80, 70), 9, BROWN, -1)
    if sick:
        cv2.circle(lesion, (115, 88), int(random.integers(6, 17)), 1, -1)
    image[lesion > 0] = TEAL
    return (image + random.normal(0, 2, image.shape)).astype(np.uint8), leaf > 0, lesion > 0


def strokes(sick=True):
    layer = np.zeros((160, 200, 4), np.uint8)
    cv2.line(layer, (5, 5), (60, 5), (0, 0, 255, 255), 3)
    cv2.line(layer, (60, 70), (105, 68), (0, 255, 0, 255), 3)  # Across the brown spot.
    if sick:
        cv2.line(layer, (112, 88), (118, 88), (255, 0, 0, 255), 3)
    return layer


def painted(folder, count=3, blade=GREEN):
    """A manifest of painted photos, of which the first is healthy, and two unpainted ones."""
    rows = []
    for seed in range(count + 2):
        Image.fromarray(drawn(seed, blade, seed > 0)[0]).save(folder / f"{seed}.png")
        Image.fromarray(strokes(seed > 0)).save(folder / f"strokes{seed}.png")
        rows.append((f"{seed}.png", f"strokes{seed}.png" if seed < count else ""))
    pd.DataFrame(rows, columns=["path", "strokes"]).to_csv(folder / "painted.csv", index=False)
    return folder / "painted.csv"


def samples(folder, blade=GREEN):
    colours = {"background": [(235,) * 3], "healthy": [blade, BROWN], "lesion": [TEAL]}
    for part, each in colours.items():
        (folder / "samples" / part).mkdir(parents=True)
        for number, colour in enumerate(each):
            noisy = np.random.default_rng(number).normal(colour, 3, (20, 20, 3))
            Image.fromarray(np.uint8(noisy)).save(folder / "samples" / part / f"{number}.png")
    return folder / "samples"


def overlap(first, second):
    return (first & second).sum() / (first | second).sum()


def assert_learnt(segmenter, blade=GREEN):
    image, leaf, lesion = drawn(9, blade)
    found = segmenter.masks(image)
    assert overlap(found[0], leaf) > 0.95
    assert overlap(found[1], lesion) > 0.7  # The spot is small, so this is about a pixel.


def words(text):
    return " ".join(text.split())


def test_the_loop_of_teaching_and_segmenting(run, tmp_path):
    for seed in range(3):
        for name, pixels in zip(("", "_leaf_mask", "_mask"), drawn(seed), strict=True):
            Image.fromarray(pixels).save(tmp_path / f"{seed}{name}.png")
    printed = words(run("teach", tmp_path, "--out", "taught.fadm"))
    assert all(part in printed for part in ("Concordance", "Use it with", "more photos like"))
    scores = fadm.load_model("taught.fadm").agreement_
    assert scores["default"]["lesion_iou"] < 0.1 < 0.8 < scores["taught"]["lesion_iou"]
    image, leaf, lesion = drawn(9)
    Image.fromarray(image).save("new.png")
    run("segment", "new.png", "--out", "o", "--segmenter", "taught.fadm")
    share = pd.read_csv("o/leaves.csv")["diseased_share"][0]
    assert share == pytest.approx(lesion.sum() / leaf.sum(), rel=0.15)
    assert "does not predict" in run("predict", "taught.fadm", "new.png", code=1)


def test_outlines_are_learnt_where_the_default_finds_no_leaf(tmp_path):
    *known, (image, leaf, _) = (drawn(seed, BLUE) for seed in range(4))
    segmenter = fadm.TaughtSegmenter().fit([k[0] for k in known], [k[1:] for k in known])
    fadm.save_model(segmenter, tmp_path / "s")
    assert overlap(fadm.leaf_masks(image)[0], leaf) < 0.5
    assert_learnt(fadm.load_model(tmp_path / "s"), BLUE)

    pipeline = make_pipeline(FrozenEstimator(segmenter), fadm.TextureFeatures())
    assert clone(pipeline).fit_transform([image], ["a"])[0, 0] == segmenter.masks(image)[1].sum()
    with pytest.raises(fadm.InputError, match="FrozenEstimator"):
        clone(segmenter).fit([image], ["a"])


@pytest.mark.parametrize("blade", [GREEN, BLUE, (90, 50, 110)])
def test_strokes_teach_lesions_and_outlines(tmp_path, blade):
    segmenter = fadm.teach(painted(tmp_path, blade=blade))
    assert_learnt(segmenter, blade)
    assert segmenter.next_photo_ in ("3.png", "4.png")
    assert not segmenter.find(drawn(9, blade)[0]).doubts


@pytest.mark.parametrize("blade", [GREEN, BLUE])
def test_samples_teach_lesions_and_outlines(run, tmp_path, blade):
    assert "unmeasured" in run("teach", "--samples", samples(tmp_path, blade), "--out", "s.fadm")
    assert_learnt(fadm.load_model("s.fadm"), blade)


def test_strokes_on_healthy_leaves_alone_mend_outlines_and_keep_the_defaults_lesions():
    image, leaf, _ = drawn(0, BLUE, sick=False)
    image[leaf] = BLUE
    segmenter = fadm.TaughtSegmenter().fit([image], [strokes(sick=False)])
    found, lesion = segmenter.masks(image)
    assert (overlap(found, leaf) > 0.95, lesion.any()) == (True, False)


def test_one_stroke_adds_a_lesion_to_those_that_the_default_has_right():
    image, _, lesion = drawn(1)
    layer = np.zeros((160, 200, 4), np.uint8)
    cv2.line(layer, (40, 90), (90, 105), (0, 255, 0, 255), 3)
    cv2.line(layer, (75, 70), (85, 70), (255, 0, 0, 255), 3)
    cv2.line(layer, (112, 88), (118, 88), (255, 0, 0, 255), 3)
    found = fadm.TaughtSegmenter().fit([image], [layer]).masks(image)[1]
    assert overlap(found, lesion | fadm.leaf_masks(image)[1]) > 0.8


def test_what_is_transparent_in_a_sample_is_no_colour(tmp_path):
    folder = samples(tmp_path)
    cut_out = np.full((20, 20, 4), (*GREEN, 0), np.uint8)
    cut_out[:2] = (*TEAL, 255)
    Image.fromarray(cut_out).save(folder / "lesion/0.png")
    assert_learnt(fadm.teach(samples=folder))


def test_samples_are_refused_with_the_cause(run, tmp_path):
    folder = samples(tmp_path)
    assert "not both" in words(
        run("teach", painted(tmp_path), "--samples", folder, "--out", "s", code=1)
    )
    run("teach", "--samples", folder, "--out", folder / "lesion/0.png", code=1)
    (folder / "lesion").rename(folder / "sick")
    assert "'sick'" in run("teach", "--samples", folder, "--out", "s", code=1)
    shutil.rmtree(folder / "sick")
    assert "no picture in lesion/" in words(run("teach", "--samples", folder, "--out", "s", code=1))
    assert "--samples" in run("teach", "--out", "s", code=1)


def test_open_photos_in_any_order_give_the_segmenter_of_the_manifest(tmp_path):
    table = pd.read_csv(painted(tmp_path)).dropna().map(lambda name: str(tmp_path / name))
    lessons = [TeachingPhoto.of(path).painted(layer) for path, layer in table.to_numpy()]
    forwards, backwards = fadm.teach(table), fadm.teach(table[::-1])
    again = fadm.TaughtSegmenter().learn(lessons[:2]).learn(lessons[::-1])
    assert forwards.identity() == backwards.identity() == again.identity()
    assert forwards.agreement_ == backwards.agreement_


def test_copies_are_held_out_together_whatever_their_groups(tmp_path):
    table = pd.read_csv(painted(tmp_path)).iloc[[1, 1]].assign(group=["a", "b"])
    table["path"] = ["1.png", shutil.copy(tmp_path / "1.png", tmp_path / "copy.png").name]
    table.to_csv(tmp_path / "copies.csv", index=False)
    assert list(fadm.teach(tmp_path / "copies.csv").agreement_) == ["default"]


def test_our_own_unedited_masks_score_nothing(run, tmp_path):
    (tmp_path / "photos").mkdir()
    for seed in range(2):
        Image.fromarray(drawn(seed)[0]).save(tmp_path / f"photos/{seed}.png")
    fadm.segment(tmp_path / "photos", tmp_path / "first")
    printed = words(run("teach", tmp_path / "first/severity.csv", "--out", "s.fadm"))
    assert ("No mask has been edited" in printed, "Use it" in printed) == (True, False)
    assert fadm.load_model("s.fadm").agreement_ == {}

    copy = shutil.copy(tmp_path / "first/lesion_masks/0.png", tmp_path / "photos/0_mask.png")
    assert fadm.teach(copy.parent).agreement_ == {}


def test_a_worse_segmenter_is_not_recommended():
    segmenter = fadm.TaughtSegmenter()
    segmenter.leaf_network_ = None
    scores = {"default": {"stroke_accuracy": 0.9}, "taught": {"stroke_accuracy": 0.8}}
    blocks = teaching_printout(Teaching(segmenter, None, scores, n_painted=3), Path("s")).blocks
    text = " ".join(map(str, blocks))
    assert ("keep to the default" in text, "--segmenter" in text) == (True, False)


def test_strokes_are_read_from_any_clear_brush_and_any_scale():
    layer = np.zeros((4, 6, 4), np.uint8)
    layer[0, 0], layer[1, 2], layer[3, 5] = (
        (63, 72, 204, 128),
        (34, 177, 76, 128),
        (237, 28, 36, 99),
    )
    read = read_strokes(layer, (8, 12))
    assert (read.parts.tolist(), np.array(read.at((8, 12))).T.tolist()) == (
        [0, 1, 2],
        [[1, 1], [3, 5], [7, 11]],
    )
    with pytest.raises(fadm.InputError, match="proportions"):
        read_strokes(layer, (120, 40))
    with pytest.raises(fadm.InputError, match="transparent layer"):
        read_strokes(np.dstack([drawn(0)[0], np.full((160, 200), 255, np.uint8)]), (160, 200))


def test_agreement_equals_a_hand_calculation():
    leaf, first = np.ones((1, 100), bool), np.arange(100)[None]
    lessons = [Lesson(None, Drawing(leaf, first < n, False)) for n in (10, 30)]
    # Two strokes are healthy, and one of them lies on a found lesion. The red one is right.
    places = np.array([[0.5, 0.055], [0.5, 0.905], [0.5, 0.015]])
    lessons.append(Lesson(None, strokes=Strokes(places, np.array([1, 1, 2]), None)))
    scores = agreement(lessons, [from_masks(leaf, first < n) for n in (20, 30, 20)])
    assert scores == pytest.approx(
        {
            "lesion_iou": 40 / 50,
            "concordance": 2 * 50 / (100 + 25 + 25),
            "error": 5,
            "stroke_accuracy": (1 / 2 + 1) / 2,
        }
    )
