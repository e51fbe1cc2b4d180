"""Texture on the channels of a colour space."""

import cv2
import numpy as np
import pytest
from skimage.color import rgb2lab

import fadm
from fadm.imaging.channels import split_channels

RGB = np.ascontiguousarray(fadm.draw_leaf("leaf_blast").image[96:160, 80:176])
PAPER = "Texture", "GLCM", "GLDM", "FFT", "DWT", "Paper"
NAMES = *PAPER, "LBP", "HOG", "Gabor", "Haralick", "GLRLM", "GLSZM", "NGTDM", "Laws"


def family(name, **settings):
    return getattr(fadm, f"{name}Features")(**settings).set_output(transform="pandas")


@pytest.mark.parametrize("name", NAMES)
def test_each_channel_is_described_as_a_grey_image_is(name):
    table = family(name, channels="RGB").transform([RGB, RGB[:40]])
    assert table.columns.is_unique
    for at, letter in enumerate("RGB"):
        grey = family(name).transform([RGB[..., at], RGB[:40, :, at]])
        own = [column.replace("_", f"_{letter}_", 1) for column in grey]
        np.testing.assert_array_equal(table[own], grey)


@pytest.mark.parametrize("name", NAMES)
def test_a_grey_photo_is_described_as_its_copy_in_colour(name):
    grey = RGB[..., 1]
    rows = family(name, channels=("Lab", "HSV")).transform([grey, np.dstack([grey] * 3)])
    assert np.isfinite(rows).all(axis=None)
    np.testing.assert_array_equal(*rows.to_numpy())


def test_lab_is_scikit_images_on_a_stretched_scale():
    spans = (0, 100), (-51, 51), (-64, 64)
    for plane, exact, span in zip(split_channels(RGB, "Lab"), rgb2lab(RGB).T, spans, strict=True):
        assert np.abs(plane - np.interp(exact.T, span, (0, 255))).max() < 6  # Two units.


def test_no_two_neighbouring_hues_lie_far_apart():
    circle = np.dstack([np.arange(181) % 180, *np.full((2, 181), 255)]).astype(np.uint8)
    (hue,) = split_channels(cv2.cvtColor(circle, cv2.COLOR_HSV2RGB), "H")
    assert set(np.abs(np.diff(hue.astype(int))).ravel()) <= {2, 3}


def test_what_a_mask_blacks_out_is_skipped_in_every_channel():
    masked = fadm.LabSegmenter().transform([RGB])
    areas = family("Texture", channels=("a", "b", "H")).transform(masked).filter(like="area")
    assert (areas == fadm.lab_mask(RGB).sum()).all(axis=None)


def test_channels_reach_each_texture_family_of_a_join_and_keep_to_its_region():
    model = fadm.make_model("glcm+haralick+colour:channels=ab:haralick.region=lesion")
    assert model["scale"].widths == [2 * 56, 2 * 13, 551]
    haralick, lesion = model[0].parts()[1], fadm.lab_mask(RGB)
    rows = [
        haralick.set_params(size=None).describe(RGB * keep, lesion=lesion)
        for keep in (np.uint8(1), lesion[..., None])
    ]
    np.testing.assert_array_equal(*rows)


@pytest.mark.parametrize("channels", ["XYZ", "", "aa", 3, None, ("Lab", "L")])
def test_unknown_channels_are_refused(channels):
    for name in "GLCM", "LBP":
        with pytest.raises(fadm.InputError, match="channels must be"):
            family(name, channels=channels).transform([RGB])
