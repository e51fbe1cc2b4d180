import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from imblearn.metrics import sensitivity_score, specificity_score
from made_up import made_up_predictions, summarised
from sklearn import metrics
from sklearn.calibration import calibration_curve


def library_scores(fold):
    truth, predicted = fold["label"].to_numpy(str), fold["predicted"].to_numpy(str)
    macro = {"average": "macro", "zero_division": 0}
    found = np.unique(truth)
    aucs = [metrics.roc_auc_score(truth == c, fold[f"probability:{c}"]) for c in found]
    return {
        "accuracy": metrics.accuracy_score(truth, predicted),
        "sensitivity": sensitivity_score(truth, predicted, average="macro"),
        "specificity": specificity_score(truth, predicted, average="macro"),
        "precision": metrics.precision_score(truth, predicted, **macro),
        "f_measure": metrics.f1_score(truth, predicted, **macro),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, predicted),
        "kappa": metrics.cohen_kappa_score(truth, predicted),
        "mcc": metrics.matthews_corrcoef(truth, predicted),
        "auc": np.mean(aucs) if len(found) > 1 else np.nan,
    }


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")
@settings(max_examples=15, deadline=None, derandomize=True)
@given(
    st.integers(2, 6), st.integers(8, 60), st.integers(1, 2), st.floats(0, 3), st.integers(0, 99)
)
def test_scores_equal_the_libraries_and_pool_folds_that_lack_a_class(k, n, repeats, skill, seed):
    table = made_up_predictions({"m": skill}, "abcdef"[:k], n, 3, repeats, seed)
    folds = pd.DataFrame(library_scores(fold) for _, fold in table.groupby(["repeat", "fold"]))
    row = summarised(table)[0].iloc[0]
    expected, spreads = folds.mean(), folds.std(ddof=0)
    if table.groupby(["repeat", "fold"])["label"].nunique().min() < table["label"].nunique():
        pooled = pd.DataFrame(library_scores(rows) for _, rows in table.groupby("repeat")).mean()
        expected[1:], spreads[1:] = pooled[1:], np.nan
    for name in folds:
        assert row[name] == pytest.approx(expected[name], nan_ok=True)
    for name in folds.columns[:5]:
        assert row[f"{name}_std"] == pytest.approx(spreads[name], abs=1e-12, nan_ok=True)
    assert 0 <= row["accuracy_low"] <= row["accuracy"] <= row["accuracy_high"] <= 1


def test_class_scores_and_calibration_pool_the_folds():
    table = made_up_predictions({"m": 1})
    results, per_class, _ = summarised(table)
    truth, predicted = table["label"].to_numpy(str), table["predicted"].to_numpy(str)
    np.testing.assert_allclose(
        per_class[["precision", "sensitivity", "f_measure", "n_tested"]].T,
        metrics.precision_recall_fscore_support(truth, predicted),
    )
    specificities = specificity_score(truth, predicted, average=None)
    np.testing.assert_allclose(per_class["specificity"], specificities)
    aucs = metrics.roc_auc_score(truth, table.filter(like=":"), multi_class="ovr", average=None)
    np.testing.assert_allclose(per_class["auc"], aucs)
    right, sure = calibration_curve(truth == predicted, table["confidence"], n_bins=10)
    counts = np.histogram(table["confidence"], 10, (0, 1))[0]
    expected = np.average(abs(right - sure), weights=counts[counts > 0])
    assert results["calibration_error"][0] == pytest.approx(expected)


def test_only_a_clearly_worse_model_is_told_apart_from_the_best():
    results, _, paired = summarised(made_up_predictions({"poor": 0, "good": 2, "twin": 2}, n=400))
    assert list(results["model"]) == ["poor", "good", "twin"]
    assert list(results["tied_with_best"]) == [False, True, True]
    assert list(paired["distinct"]) == list(paired["other"] == "poor")
    assert (paired["difference"] >= 0).all()


def test_border_is_never_the_best_that_others_are_tied_with():
    results = summarised(
        made_up_predictions({"border": 4, "good": 1.5, "poor": 0}, n=400), None, ["border"]
    )[0]
    assert list(results["tied_with_best"]) == [False, True, False]


def test_neither_row_order_nor_column_types_change_the_scores():
    table = made_up_predictions({"one": 1, "two": 2}, repeats=2)
    other = table.sample(frac=1, random_state=0).sort_values("model", kind="stable")
    other = other.astype(dict.fromkeys(["model", "label", "predicted", "group"], "category"))
    other["label"] = other["label"].cat.set_categories(["unused", "c", "b", "a"])
    for expected, found in zip(summarised(table), summarised(other), strict=True):
        pd.testing.assert_frame_equal(expected, found)


def test_one_fold_of_one_model_without_probabilities_is_scored():
    table = made_up_predictions({"m": 9}, folds=1)
    table[["confidence", *table.filter(like=":")]] = np.nan
    results, per_class, paired = summarised(table)
    assert results["accuracy"][0] == results["accuracy_high"][0] == 1
    assert results[["accuracy_std", "auc", "calibration_error"]].isna().all(axis=None)
    assert results["tied_with_best"][0] and paired.empty and per_class["auc"].isna().all()


@pytest.mark.parametrize("copied", [{}, {"repeat": 1}], ids=["copies", "repeats"])
def test_testing_the_same_groups_again_adds_no_certainty(copied):
    once = made_up_predictions({"one": 1, "two": 1.5}, group_size=1)
    results, _, paired = summarised(once)
    results_twice, _, paired_twice = summarised(pd.concat([once, once.assign(**copied)]))
    np.testing.assert_allclose(results_twice["accuracy_low"], results["accuracy_low"], atol=1e-3)
    np.testing.assert_allclose(paired_twice["p_value"], paired["p_value"])
