import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fadm import BilateralDenoiser, GrainCropper, NonLocalMeansDenoiser
from fadm.support.errors import InputError


@given(
    st.integers(0, 179), st.sampled_from([0, 255]), st.sampled_from([1, 4]), st.integers(80, 220)
)
def test_a_grain_comes_out_level_centred_and_in_shape(angle, backdrop, zoom, left):
    photo = np.full((200 * zoom, 300 * zoom, 3), backdrop, np.uint8)
    colour = (180, 130, 60)
    cv2.ellipse(photo, (left * zoom, 100 * zoom), (60 * zoom, 20 * zoom), angle, 0, 360, colour, -1)
    cv2.circle(photo, (8, 8), 4, colour, -1)  # Dust.
    (crop,) = GrainCropper((200, 100)).transform([photo])
    grain = np.abs(crop[..., 1].astype(int) - backdrop) > 63
    expected = cv2.ellipse(np.zeros((100, 200), np.uint8), (100, 50), (90, 30), 0, 0, 360, 1, -1)
    assert (grain & expected).sum() / (grain | expected).sum() > 0.93


@pytest.mark.parametrize("shape", [(1, 1), (1, 900, 3), (40, 40, 3)])
def test_an_empty_image_is_only_stretched(shape):
    crops = GrainCropper().transform([np.full(shape, 7, np.uint8)])
    np.testing.assert_array_equal(crops, np.full((1, 250, 500, 3), 7))


@pytest.mark.parametrize("denoiser", [BilateralDenoiser(), NonLocalMeansDenoiser()])
def test_denoising_halves_noise_and_keeps_an_edge(denoiser):
    clean = np.full((48, 48, 3), 60.0)
    clean[:, 24:] = 200
    noisy = np.rint(clean + np.random.default_rng(0).normal(0, 3, clean.shape)).astype(np.uint8)
    error = denoiser.transform([noisy])[0] - clean
    assert error.std() < 1.5
    assert np.abs(error[:, 23:25]).max() < 10


@pytest.mark.parametrize(
    "stage",
    [
        GrainCropper((0, 5)),
        GrainCropper(margin=0.5),
        BilateralDenoiser(sigma_space=0),
        NonLocalMeansDenoiser(patch=4),
    ],
)
def test_a_bad_setting_is_refused(stage):
    with pytest.raises(InputError):
        stage.fit([])
