"""Any segmenter as a region, and masks that are finer than the photo is described at."""

import cv2
import numpy as np
import pytest
from PIL import Image
from skimage.feature import hog

import fadm
from fadm.support.parallel import Work
from fadm.workflows.extract import run_extract

PAPER, GREEN, BROWN = (236, 236, 232), (62, 128, 48), (170, 80, 30)


def leaf_on(background, spot=9):
    photo = np.full((90, 120, 3), background, np.uint8)
    leaf = cv2.ellipse(np.zeros((90, 120), "u1"), (60, 45), (50, 30), 0, 0, 360, 1, -1) > 0
    lesion = np.hypot(*np.ogrid[-45:45, -60:60]) < spot
    photo[leaf], photo[lesion] = GREEN, BROWN
    noise = np.random.default_rng(0).normal(0, 2, photo.shape)
    return (photo + noise).clip(0, 255).astype(np.uint8), leaf, lesion


def colours(photos, **settings):
    return fadm.ColourFeatures(**settings).set_output(transform="pandas").transform(photos)


@pytest.mark.parametrize("segmenter", [fadm.KMeansSegmenter(), fadm.HSVSegmenter()], ids=repr)
@pytest.mark.parametrize("background", [PAPER, (8, 8, 8), (40, 70, 200)])
@pytest.mark.parametrize("spot", [0, 3, 20])
def test_plain_colours_are_parted_exactly(segmenter, background, spot):
    photo, leaf, lesion = leaf_on(background, spot)
    np.testing.assert_array_equal(segmenter.masks(photo), [leaf, lesion])
    np.testing.assert_array_equal(segmenter.masks(photo, leaf), [leaf, lesion])


def test_a_name_a_function_and_an_object_give_the_same_region(tmp_path):
    photo, _, lesion = leaf_on(GREEN)

    def reddish(image):
        found = image[..., 0] > image[..., 1]
        image[:] = 0  # It has a copy.
        return np.ones_like(found), found * 255

    finder = type("Finder", (), {"masks": staticmethod(reddish)})()
    expected = fadm.ColourFeatures(region="lesion").describe(photo, lesion=lesion)
    for segmenter in "kmeans", "hsv", "otsu", reddish, finder:
        np.testing.assert_array_equal(
            colours([photo], region="lesion", segmenter=segmenter), [expected]
        )
    with pytest.raises(fadm.InputError, match="must give two masks"):
        colours([photo], region="lesion", segmenter=lambda image: image[..., 0] > 9)


def test_segmenters_are_swept_with_their_own_settings_and_saved(leaves, tmp_path):
    vary = {"segmenter": ["kmeans", "hsv", "otsu"]}
    found = fadm.compare(leaves, "ngtdm:region=lesion", vary=vary, folds=2)
    assert found.results["setting:segmenter"].tolist() == [*vary["segmenter"], "tuned"]
    model = fadm.make_model("laws+ngtdm:n_clusters=5:region=lesion:segmenter=kmeans")
    data = fadm.load_dataset(leaves)
    fadm.save_model(model.fit(data.paths, data.labels), tmp_path / "model.fadm")
    assert [
        part.segmenter.n_clusters for part in fadm.load_model(tmp_path / "model.fadm")[0].parts()
    ] == [5, 5]


@pytest.mark.parametrize("suffix", ["png", "tif", "webp"])
def test_a_transparent_background_is_the_outline(tmp_path, suffix):
    photo, leaf, _ = leaf_on(GREEN, 0)
    photo[:, 90:] = PAPER  # A bleached tip.
    cut_out = Image.fromarray(np.dstack([photo, leaf * np.uint8(255)]))
    cut_out.save(path := tmp_path / f"leaf.{suffix}", lossless=True)
    found = colours([path, cut_out, np.asarray(cut_out)], region="leaf")["colour_red_mean"]
    np.testing.assert_allclose(found, photo[leaf, 0].mean())
    cropped = fadm.ImageFeatures(fadm.ColourFeatures(region="leaf"), fadm.GrainCropper((60, 40)))
    np.testing.assert_array_equal(
        *cropped.transform([path, fadm.ImageReader().transform([path])[0]])
    )


@pytest.mark.parametrize("suffix", ["png", "jpg"])
def test_small_drawn_lesions_keep_their_number_and_colour(tmp_path, suffix):
    photo, mask = np.full((1200, 1600, 3), GREEN, np.uint8), np.zeros((1200, 1600), bool)
    for y, x in np.ndindex(3, 4):
        mask[100 + 97 * y :, 100 + 143 * x :][:3, :3] = True
    photo[mask] = BROWN
    files = [tmp_path / name for name in (f"leaf.{suffix}", "spots.png")]
    Image.fromarray(photo).save(files[0], quality=98, subsampling=0, compress_level=1)
    Image.fromarray(mask).save(files[1])
    features = fadm.make_model("shape+colour:region=lesion")[0]
    row = features.transform([fadm.MaskedImage(*files)]).iloc[0]
    assert row["shape_lesion_count"] == 12
    assert row["shape_lesion_roundness"] == 1
    assert row["colour_red_mean"] == pytest.approx(170, abs=5)


def test_a_segmenter_that_the_masks_replace_is_refused(tmp_path):
    photo, _, lesion = leaf_on(PAPER)
    Image.fromarray(photo).save(tmp_path / "leaf.png")
    Image.fromarray(lesion).save(tmp_path / "spots.png")
    (tmp_path / "drawn.csv").write_text("path,mask\nleaf.png,spots.png\n")
    for name in "lbp:region=lesion:segmenter=hsv", "glcm:threshold=li":
        with pytest.raises(fadm.InputError, match="your own masks take the place"):
            run_extract(
                tmp_path / "drawn.csv", tmp_path / "out.csv", model=name, legend=None, work=Work()
            )


@pytest.mark.parametrize("shape", [(67, 93), (64, 71), (23, 30)])
def test_hog_is_scikit_images_where_a_side_does_not_divide(shape):
    grey = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    cell = shape[0] // 8, shape[1] // 8
    expected = hog(grey, pixels_per_cell=cell, cells_per_block=(2, 2), feature_vector=False)
    np.testing.assert_allclose(
        fadm.HOGFeatures().describe(grey), expected[:7, :7].ravel(), atol=1e-5
    )


def test_flat_photos_of_any_size_give_finite_rows():
    flat = [
        np.full((side, side + 1), level, np.uint8) for side in range(1, 60, 2) for level in (0, 200)
    ]
    table = fadm.make_model("classical:size=None")[0].transform(flat)
    assert np.isfinite(table).all(axis=None)
    assert (table["haralick_d1_correlation"] == 1).all()
    assert not table["haralick_d1_imc1"].any()
