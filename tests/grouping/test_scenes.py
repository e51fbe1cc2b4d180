import io
import shutil
from itertools import product

import cv2
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from sklearn.metrics import adjusted_rand_score

import fadm
from fadm import find_groups, load_dataset
from fadm.datasets.synthetic import CLASSES, draw_leaf
from fadm.grouping import scenes
from fadm.grouping.links import Link
from fadm.grouping.signature import SceneSignature
from fadm.support.errors import InputError
from fadm.support.parallel import Work


def groups_of(images, n_jobs=1):
    return find_groups(images, n_jobs=n_jobs, cache=False).tolist()


def leaf(seed):
    return draw_leaf(CLASSES[seed % len(CLASSES)], seed)


def ground(seed, side=256):
    noise = np.random.default_rng(seed).normal(size=(side, side))
    smooth = cv2.GaussianBlur(noise, (0, 0), 2) + 3 * cv2.GaussianBlur(noise, (0, 0), 6)
    return np.dstack([cv2.normalize(smooth, None, 20, 220, cv2.NORM_MINMAX, cv2.CV_8U)] * 3)


def laid_on(backdrop, seed):
    drawn = leaf(seed)
    return np.where(drawn.leaf[..., None], drawn.image, cv2.resize(backdrop, drawn.leaf.shape))


def jpeg(image, quality=80):
    Image.fromarray(image).save(file := io.BytesIO(), "JPEG", quality=quality)
    return np.asarray(Image.open(file))


def turned(image, angle, scale=1.0, **fill):
    side = len(image)
    matrix = cv2.getRotationMatrix2D((side / 2, side / 2), angle, scale)
    return cv2.warpAffine(image, matrix, (side, side), **fill)


def stamped(image):
    image = image.copy()
    image[-44:] = 0
    # OpenCV's fonts differ between its versions.
    drawn, text = Image.fromarray(image), "2024-08-14 PLOT 7B\nShot on AgriCam 12"
    ImageDraw.Draw(drawn).text((4, len(image) - 46), text, "white", font_size=20, spacing=0)
    return np.asarray(drawn)


@pytest.fixture(scope="module")
def photos():
    return [leaf(seed).image for seed in range(8)]


EDITS = {
    "re-encoded": lambda image: jpeg(image, 40),
    "halved": lambda image: cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
    "stretched": lambda image: cv2.resize(image, (600, 200)),
    "flipped": lambda image: image[::-1],
    "black corners": lambda image: turned(image, 40),
    "white corners": lambda image: turned(image, 130, 0.9, borderValue=(255, 255, 255)),
    "reflected corners": lambda image: turned(image, 205, borderMode=cv2.BORDER_REFLECT),
    "cropped": lambda image: image[20:200, 50:250],
    "relit": lambda image: (255 * (image / 255) ** 0.7).astype(np.uint8),
    "grey": lambda image: cv2.cvtColor(image, cv2.COLOR_RGB2GRAY),
    "captioned": lambda image: cv2.putText(image.copy(), "plot 7", (9, 244), 0, 0.7, (255,) * 3),
}


@pytest.mark.parametrize("edit", EDITS)
def test_a_copy_joins_its_source_and_no_other(photos, edit):
    assert groups_of(photos + [EDITS[edit](photo) for photo in photos]) == [*range(8)] * 2


@given(st.integers(0, 7), st.floats(0, 360), st.floats(0.9, 1.25), st.floats(0.85, 1.15))
def test_a_mirrored_copy_is_found_at_any_angle_scale_and_exposure(photos, k, angle, scale, gain):
    copy = jpeg(cv2.convertScaleAbs(turned(photos[k][:, ::-1], angle, scale), alpha=gain))
    assert groups_of([photos[k], photos[k - 1], copy]) == [0, 1, 0]


def test_independent_leaves_stay_alone(leaves):
    assert groups_of(load_dataset(leaves).paths) == [*range(72)]


def test_many_copies_do_not_hide_a_further_shot():
    field = ground(0, 400)
    shots = laid_on(field[:256, :256], 1), laid_on(field[40:296, 30:286], 2)
    images = [turned(shot, angle) for shot in shots for angle in range(0, 360, 30)]
    assert groups_of([*images, ground(1)]) == [0] * 24 + [1]


def test_a_shared_stamp_joins_nothing_and_hides_no_copy(photos):
    images = [stamped(image) for image in (*photos, turned(photos[3], 70))]
    assert groups_of(images) == [*range(8), 3]


@pytest.mark.parametrize("shake", [0, 40])
def test_a_backdrop_that_all_share_is_not_a_scene(shake):
    shifts = np.random.default_rng(0).integers(0, shake + 1, (40, 2))
    cloth = ground(0, 300)
    images = [laid_on(cloth[y : y + 256, x : x + 256], k) for k, (y, x) in enumerate(shifts)]
    with pytest.warns(UserWarning, match=r"\d+ matches .* taken for a shared background"):
        groups = groups_of([*images, turned(images[0], 50)])
    assert groups[-1] == groups[0]
    assert len(set(groups)) >= 38


def test_dropped_links_are_counted_in_a_comparison_even_from_the_cache(tmp_path):
    for k in range(36):
        (folder := tmp_path / "ab"[k % 2]).mkdir(exist_ok=True)
        Image.fromarray(laid_on(ground(0, 256), k)).save(folder / f"{k}.png")
    first, second = (fadm.compare(tmp_path, "border", folds=2).notes for _ in range(2))
    assert first == second
    assert "taken for a shared background" in first[0]


def test_featureless_images_join_only_if_identical():
    shapes = (1, 1, 3), (2, 3000, 3), (64, 64)
    flat = [np.full(shape, 60 * k, np.uint8) for k, shape in enumerate(shapes)]
    assert groups_of(flat + flat) == [0, 1, 2, 0, 1, 2]
    assert groups_of(flat[:1]) == [0]


def test_groups_depend_neither_on_order_nor_on_workers(photos):
    images = photos + [turned(photo, angle) for photo in photos[:5] for angle in range(20, 360, 50)]
    groups = groups_of(images)
    assert groups_of(images, n_jobs=2) == groups
    assert adjusted_rand_score(groups_of(images[::-1])[::-1], groups) == 1


def test_the_cache_judges_no_pair_twice(leaves, tmp_path, empty_cache, monkeypatch):
    judged, judge = [], scenes.judge_pairs

    def counting(signatures, pairs):
        judged.extend(map(tuple, signatures["digest"][pairs].tolist()))
        return judge(signatures, pairs)

    monkeypatch.setattr(scenes, "judge_pairs", counting)
    paths = list(load_dataset(leaves).paths[:30])
    find_groups(paths)
    first = len(judged)
    Image.open(paths[4]).rotate(33).save(added := tmp_path / "added.png")
    assert find_groups([*paths, added]).tolist() == [*range(30), 4]
    assert len(set(judged)) == len(judged) < 1.5 * first

    monkeypatch.setattr(scenes, "KeypointIndex", None)  # A rerun does not even search.
    twin = shutil.copy(paths[0], tmp_path / "twin.jpg")
    assert find_groups([added, *paths[::-1], twin])[[0, 26, 30, 31]].tolist() == [0, 0, 29, 29]


def test_weak_links_join_a_few_pictures_but_not_very_many():
    def chain(count, link):
        pairs = np.column_stack([np.arange(count - 1), np.arange(1, count)])
        return len(set(scenes.join(count, pairs, np.full(count - 1, link))[1]))

    assert [chain(8, Link.PART), chain(9, Link.PART)] == [1, 9]
    assert [chain(30, Link.SCENE), chain(31, Link.SCENE)] == [1, 31]
    assert [chain(500, Link.COPY), chain(5, Link.NONE)] == [1, 5]


def test_other_tables_are_refused_as_signatures(photos):
    assert SceneSignature().transform(photos[:1]).nbytes < 10_240
    with pytest.raises(InputError, match="rows of SceneSignature"):
        scenes.group_signatures(np.zeros((3, 252)), Work())


def test_real_scenes_are_found_and_real_grains_stay_alone(shared):
    table = pd.read_csv(shared / "data" / "bd-six.csv").query("100 <= group < 220")
    table["found"] = groups_of([shared / "data" / path for path in table["path"]], -1)
    mates = table[table.duplicated("group", keep=False)]
    assert mates.duplicated(["group", "found"], keep=False).mean() >= 0.9
    assert table["found"].nunique() >= 90
    grains = sorted((shared / "data" / "grains" / "Basmati").iterdir())[:150]
    assert len(set(groups_of(grains, -1))) >= 147


def test_leaves_of_one_outline_on_one_sheet_are_told_apart_by_their_spots():
    random, photos = np.random.default_rng(0), []
    # No two leaves have their spots in the same places, even when one is mirrored.
    for spots in product(
        [(90, 145), (125, 115), (165, 140)], [(x, 175) for x in range(170, 310, 40)]
    ):
        photo = np.full((300, 400, 3), 235, np.uint8)
        cv2.ellipse(photo, (200, 150), (170, 70), 0, 0, 360, (62, 128, 48), -1)
        for centre in spots:
            cv2.circle(photo, centre, 9, (125, 72, 35), -1)
        photos.append((photo + random.normal(0, 2, photo.shape)).astype(np.uint8))
    assert len(set(find_groups([*photos, photos[0][:, ::-1]]))) == 12
