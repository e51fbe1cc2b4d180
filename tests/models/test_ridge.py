import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax

from fadm.models.calibration import fit_temperature
from fadm.models.ridge import deal_folds


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 9)), max_size=40), st.integers(2, 5))
def test_inner_folds_hold_each_row_once_and_each_group_whole(extra, n_folds):
    codes, groups = np.array([(code, code + i) for code in range(3) for i in (0, 1)] + extra).T
    folds = deal_folds(codes, groups, n_folds, np.random.RandomState(0))
    assert sorted(np.concatenate(folds)) == list(range(len(codes)))
    assert all(map(len, folds))
    assert sum(len(set(groups[rows])) for rows in folds) == len(set(groups))


@pytest.mark.parametrize("temperature", [0.05, 0.5, 4])
def test_calibration_recovers_the_temperature_that_drew_the_labels(temperature):
    random = np.random.default_rng(0)
    outputs = 2 * temperature * random.normal(size=(20_000, 4))
    codes = random.multinomial(1, softmax(outputs / temperature, axis=1)).argmax(axis=1)
    assert fit_temperature(outputs, codes)[0] == pytest.approx(temperature, rel=0.05)
