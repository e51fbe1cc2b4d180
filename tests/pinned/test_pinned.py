"""Released answers stay as `pin.py` recorded them, with the release that first gave them."""

import cv2
import numpy as np
import pytest
from pinned.pin import HERE, MODEL_FILES, PHOTOS, SEGMENTING, answers, families, on_scenes

PINNED = dict(np.load(HERE / "answers.npz"))
SLACK = 2e-2 * cv2.__version__.startswith("4.")
"""They were recorded with OpenCV 5, which rounds a few pixels differently."""


@pytest.mark.parametrize("name", families())
def test_feature_rows_are_unchanged(name):
    family, pinned = families()[name], PINNED[name]
    rows = family.transform(PHOTOS)
    assert rows.dtype == pinned.dtype
    # Another processor's vector instructions round float32 sums differently. The Fourier
    # transform is in float32 too, and its least magnitude is what is left of large sums.
    least = np.array(family.feature_names()) == "fft_min"
    margin = np.where(least, 1e-3, 2e-4 if rows.dtype == np.float32 else 1e-6)
    np.testing.assert_array_less(abs(rows - pinned), 1e-4 * abs(pinned) + SLACK + margin)


@pytest.mark.parametrize("path", MODEL_FILES, ids=lambda path: path.stem)
def test_a_saved_model_gives_its_first_answers(path):
    np.testing.assert_allclose(answers(path), PINNED[path.stem], rtol=0, atol=SLACK + 1e-4)


@pytest.mark.skipif(SLACK > 0, reason="A pixel that OpenCV 4 rounds differently can move an edge.")
@pytest.mark.parametrize("path", SEGMENTING, ids=lambda path: path.stem)
def test_a_saved_segmenter_keeps_its_masks_in_every_scene(path):
    found = on_scenes(path)
    # Another processor's vector instructions may tip a pixel or two.
    margin = 2 if found.dtype.kind == "i" else 1e-3
    np.testing.assert_allclose(found, PINNED[f"{path.stem}-scenes"], rtol=0, atol=margin)
