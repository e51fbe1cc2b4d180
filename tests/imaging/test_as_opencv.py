"""Our colour conversion gives OpenCV's bytes, which define the features."""

import cv2
import numpy as np
import pytest

import fadm
from fadm.imaging.lab import to_a_star, to_lab


@pytest.fixture(scope="module")
def every_colour():
    return np.moveaxis(np.indices((256,) * 3, np.uint8), 0, -1).reshape(4096, 4096, 3).copy()


def test_every_colour_has_the_same_lab(every_colour):
    expected = cv2.cvtColor(every_colour, cv2.COLOR_RGB2LAB)
    assert np.array_equal(to_lab(every_colour), expected)
    assert np.array_equal(to_a_star(every_colour), expected[..., 1])


def test_a_view_is_converted_and_stays_writable():
    photo = np.random.default_rng(0).integers(0, 256, (50, 70, 3), np.uint8)
    for view in photo, photo[::-1, 3::2], photo.swapaxes(0, 1), photo[..., ::-1]:
        assert np.array_equal(to_lab(view), cv2.cvtColor(view.copy(), cv2.COLOR_RGB2LAB))
        assert view.flags.writeable


@pytest.mark.parametrize("photo", [np.ones((4, 4, 3)), np.ones((4, 4, 4), np.uint8)])
def test_other_arrays_are_refused(photo):
    with pytest.raises(fadm.InputError, match="uint8, in three channels"):
        fadm.lab_mask(photo)
