import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fadm.datasets.synthetic import CLASSES, draw_leaf
from fadm.grouping.alignment import align, apply
from fadm.grouping.descriptors import distance
from fadm.grouping.keypoints import blur_at, find_blobs, scale_space
from fadm.grouping.signature import SIDE, SIGNATURE, SceneSignature

WORDS = st.integers(0, 2**64 - 1)


@given(WORDS, WORDS, WORDS, WORDS)
def test_distance_counts_bits_with_and_without_the_mirror(a, b, c, d):
    odd = min((b ^ d).bit_count(), (b ^ d ^ (2**64 - 1)).bit_count())
    assert distance(*map(np.uint64, (a, b, c, d))) == (a ^ c).bit_count() + odd


def test_a_gaussian_spot_is_found_at_its_place_and_size():
    y, x = np.indices((64, 64))
    spot = 200 * np.exp(-((x - 30.3) ** 2 + (y - 20.6) ** 2) / (2 * 1.7**2))
    blobs = find_blobs(scale_space(spot)[0])
    x, y, level, _ = blobs[blobs[:, 3].argmax()]
    np.testing.assert_allclose([x, y, blur_at(level)], [30.3, 20.6, 1.7], atol=0.15)


@given(st.floats(0, 360), st.floats(0.9, 1.2), st.booleans())
def test_the_map_found_is_the_map_applied(angle, scale, mirrored):
    image = cv2.resize(draw_leaf(CLASSES[0], 0).image, (SIDE, SIDE))
    matrix = cv2.getRotationMatrix2D((SIDE / 2, SIDE / 2), angle, scale)
    if mirrored:
        matrix = matrix @ [[-1, 0, SIDE], [0, 1, 0], [0, 0, 1]]
    rows = SceneSignature().transform([image, cv2.warpAffine(image, matrix, (SIDE, SIDE))])
    affine = align(*rows.view(SIGNATURE)[:, 0], False)[0]
    for x, y in (60, 70), (160, 90), (110, 170):
        assert abs(apply(affine, complex(x, y)) - complex(*matrix @ [x, y, 1])) < 1
