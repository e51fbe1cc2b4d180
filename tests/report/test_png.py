import io

import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image

from fadm.datasets.masks import fit_mask
from fadm.report.png import as_png

SIDES = st.integers(1, 20)


@given(arrays(np.uint8, st.tuples(SIDES, SIDES) | st.tuples(SIDES, SIDES, st.just(3))))
def test_other_libraries_read_the_same_pixels(picture):
    data = as_png(picture[:, ::-1])
    Image.open(io.BytesIO(data)).verify()
    assert np.array_equal(Image.open(io.BytesIO(data)), picture[:, ::-1])
    read = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    assert np.array_equal(read[..., ::-1] if picture.ndim == 3 else read, picture[:, ::-1])


def test_a_mask_is_white_on_black_in_eight_bits():
    image = Image.open(io.BytesIO(as_png(np.array([[True, False]]))))
    assert (image.mode, np.asarray(image).tolist()) == ("L", [[255, 0]])


@given(arrays(bool, st.tuples(SIDES, SIDES)))
def test_a_doubled_mask_is_the_interpolated_one(mask):
    height, width = 2 * np.array(mask.shape)
    expected = cv2.resize(mask.astype(np.float32), (width, height)) > 0.5
    assert np.array_equal(fit_mask(mask, (height, width)), expected)
