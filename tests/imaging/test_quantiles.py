import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fadm.imaging.quantiles import median, quantile, weighted_median


@given(st.integers(0, 999), st.integers(1, 40), st.floats(0, 1), st.sampled_from(["u1", "f4"]))
def test_they_are_numpys(seed, count, share, dtype):
    table = np.random.default_rng(seed).uniform(0, 255, (count, 3)).astype(dtype)
    before = table.copy()
    np.testing.assert_array_equal(median(table), np.median(table, axis=0))
    np.testing.assert_allclose(quantile(table[:, 0], share), np.quantile(table[:, 0], share), 1e-5)
    np.testing.assert_array_equal(table, before)


@given(st.integers(0, 999), st.integers(1, 40))
def test_the_weighted_median_is_numpys(seed, count):
    random = np.random.default_rng(seed)
    table, weights = random.integers(0, 9, (count, 3)), random.random(count)
    expected = np.quantile(table, 0.5, 0, weights=weights, method="inverted_cdf")
    assert weighted_median(table, weights).tolist() == expected.tolist()
