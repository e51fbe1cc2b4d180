import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from sklearn.svm import SVC

import fadm
from fadm.evaluation import cross_validation, stored


@given(st.lists(st.integers(0, 4999), max_size=40), st.integers(0, 5000))
def test_a_stored_table_gives_the_rows_that_an_array_gives(rows, cut):
    array, rows = np.arange(15_000, dtype=np.float32).reshape(-1, 3), np.array(rows, int)
    table = stored.StoredTable(3, array.dtype)
    table.append(array[:cut])
    table.append(array[cut:])
    np.testing.assert_array_equal(table.take(rows), array[rows])


def test_tables_on_disk_and_scaling_in_place_change_no_answer(leaves, monkeypatch):
    named = fadm.make_model("fft").set_output(transform="pandas")
    models = {"pca": "pca", "all": "all-features", "own": SVC(), "named": named}
    options = {"folds": 3, "augment": 14}
    expected = fadm.compare(leaves, models, **options), fadm.train(leaves, "texture", **options)
    monkeypatch.setattr(stored, "MOST_IN_MEMORY", 0)
    monkeypatch.setattr(cross_validation, "_PARALLEL_BYTES", 0)
    found = fadm.compare(leaves, models, **options), fadm.train(leaves, "texture", **options)
    pd.testing.assert_frame_equal(found[0].predictions, expected[0].predictions, atol=1e-5)
    np.testing.assert_array_equal(found[1].pipeline[-1].coef_, expected[1].pipeline[-1].coef_)
