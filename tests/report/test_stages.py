import numpy as np
import pytest

from fadm import LabSegmenter, Preprocessor
from fadm.datasets.synthetic import draw_leaf
from fadm.report.stages import photo_window, stage_images


@pytest.mark.parametrize("keep_aspect", [False, True])
@pytest.mark.parametrize("threshold", ["otsu", "yen", -5])
def test_the_pictures_show_what_the_transformers_do(keep_aspect, threshold):
    photo = draw_leaf("brown_spot", 0, "field").image[30:201]
    stages = stage_images(photo, threshold, keep_aspect)
    enhanced = Preprocessor(keep_aspect=keep_aspect).transform([photo])
    assert np.array_equal(stages["Enhanced"], enhanced[0])
    assert np.array_equal(stages["Overlay"], LabSegmenter(threshold).transform(enhanced)[0])
    assert {(one.shape, one.dtype.name) for one in stages.values()} == {((256, 256, 3), "uint8")}


@pytest.mark.parametrize("shape", [(100, 301), (77, 20), (1, 900), (50, 50)])
def test_padding_is_in_no_mask(shape):
    stages = stage_images(np.full((*shape, 3), (120, 70, 35), np.uint8), -20, keep_aspect=True)
    window = np.zeros((256, 256), bool)
    window[photo_window(shape, keep_aspect=True)] = True
    assert np.array_equal(stages["Resized"].any(axis=2), window)
    assert np.array_equal(stages["Mask"].any(axis=2), window)
