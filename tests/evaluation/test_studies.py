"""Classifiers, sweeps and baselines, against plain scikit-learn on the same folds."""

import numpy as np
import pandas as pd
import pytest
from made_up import made_up_predictions, summarised
from sklearn import config_context
from sklearn.datasets import make_classification
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.svm import SVC, LinearSVC

import fadm
from fadm.evaluation.uncertainty import holm
from fadm.report.findings import findings


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    X, y = make_classification(150, 12, n_informative=5, n_classes=3, random_state=0)
    rows = pd.DataFrame(X).add_prefix("x").assign(label=np.array(list("abc"))[y])
    rows["group"] = rows.groupby("label").cumcount().floordiv(2).astype(str) + rows["label"]
    rows["split"] = np.array(["train", "train", "train", "valid", "test"])[rows.index % 5]
    rows.to_csv(path := tmp_path_factory.mktemp("table") / "table.csv", index=False)
    return fadm.load_dataset(path)


def plain_scores(model, table, folds=3):
    with config_context(enable_metadata_routing=True):
        X, groups = table.features.to_numpy(), {"groups": table.groups}
        return cross_val_score(model, X, table.labels, cv=fadm.SceneKFold(folds), params=groups)


def test_each_cell_and_tuned_row_equals_cross_validation(table):
    vary = {"k": [2, 9], "n_estimators": [8]}
    found = fadm.compare(table, "pca,anova", classifiers="elm,svm,rf,knn", vary=vary, folds=3)
    assert len(found.results) == 4 + 4 * 3
    accuracy = found.results.set_index("model")["accuracy"]
    for name in accuracy.index:
        assert accuracy[name] == pytest.approx(plain_scores(found.model(name), table).mean()), name
    assert found.by_classifier.loc["anova", "svm"] == accuracy["anova/svm:k=tuned"]
    assert found.by_classifier.loc["pca", "rf"] == accuracy["pca/rf:n_estimators=8"]
    assert set(found.tuned.query("parameter == 'k'")["value"]) <= {"2", "9"}
    assert "is optimistic" in " ".join(findings(found))


def test_a_tuned_row_gains_nothing_from_noise(table):
    noise = table.subset(np.arange(len(table)))
    noise.features[:] = np.random.default_rng(0).normal(size=noise.features.shape)
    seeds = {"classifier.random_state": range(30)}
    accuracy = fadm.compare(noise, "all-features", vary=seeds, folds=3).results["accuracy"]
    assert accuracy.iloc[-1] < accuracy.max() - 0.02


def test_a_stage_is_described_and_fitted_once_for_all_classifiers(leaves, monkeypatch):
    class Means(fadm.FeatureExtractor):
        def feature_names(self):
            return ["red", "green", "blue"]

        def transform_one(self, image):
            calls.append("described")
            return image.mean(axis=(0, 1))

    calls, fit = [], fadm.PCAReducer.fit
    monkeypatch.setattr(fadm.PCAReducer, "fit", lambda *a: calls.append("fitted") or fit(*a))
    found = fadm.compare(leaves, {"own": Means(), "pca": "pca"}, classifiers="elm,knn", folds=3)
    assert list(found.results["model"]) == ["own/elm", "own/knn", "pca/elm", "pca/knn"]
    assert (calls.count("described"), calls.count("fitted")) == (72, 3)


@pytest.mark.parametrize("two", [False, True])
@pytest.mark.parametrize("model", [SVC(), LinearSVC()], ids=repr)
def test_a_decision_function_gives_an_auc_and_a_curve(table, model, two):
    table = table.subset(table.labels != "c") if two else table
    found = fadm.compare(table, {"own": model, "pca": "pca"}, folds=3)
    X, y, folds = table.features.to_numpy(), table.labels, fadm.SceneKFold(3)
    scores = cross_val_predict(
        model, X, y, groups=table.groups, cv=folds, method="decision_function"
    )
    expected = roc_auc_score(y == "b", scores if two else scores[:, 1])
    assert found.per_class["auc"][1] == pytest.approx(expected)
    assert found.results["calibration_error"].isna().tolist() == [True, False]
    assert len(fadm.plot(found, "roc", model="own").get_legend().texts) == 3 - two


def test_a_baseline_is_corrected_for_its_own_tests_alone():
    skills = {f"m{n}": 0.8 for n in range(34)} | {"strong": 1.7, "base": 0.8}
    predictions = made_up_predictions(skills, n=240)
    results, _, paired = summarised(predictions, "base")
    assert set(paired["other"]) == {"base"} and len(paired) == 35
    np.testing.assert_allclose(paired["p_holm"], holm(paired["p_value"].to_numpy()))
    assert list(paired["model"][paired["distinct"]]) == ["strong"]
    rows = results.set_index("model")
    gaps = (rows["accuracy"] - rows["accuracy"]["base"])[:-1]
    np.testing.assert_allclose(rows["difference"][:-1], gaps, atol=1e-12)
    assert (rows["difference_low"][:-1] < gaps).all() and (
        gaps < rows["difference_high"][:-1]
    ).all()


def test_a_baseline_that_is_no_row_is_added(table):
    found = fadm.compare(table, "pca", baseline="anova:k=1", folds=3)
    assert found.paired[["model", "other"]].to_numpy().tolist() == [["pca", "anova:k=1"]]


def test_valid_chooses_and_is_never_trained_on(table):
    found = fadm.compare(table, {"svc": SVC()}, vary={"C": [1e-3, 5, 1e3]}, split="given")
    X, y, part = table.features.to_numpy(), table.labels, table.column("split")
    models = [SVC(C=C).fit(X[part == "train"], y[part == "train"]) for C in (1e-3, 5, 1e3)]
    valid, test = ([m.score(X[part == p], y[part == p]) for m in models] for p in ("valid", "test"))
    assert list(found.results["valid_accuracy"]) == [*valid, max(valid)]
    assert list(found.results["accuracy"]) == pytest.approx([*test, test[np.argmax(valid)]])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"vary": "components=1,2"}, "reduce: gamma, max_exact, n_components"),
        ({"vary": "random_state=1,2"}, "reduce.random_state or classifier.random_state"),
        ({"vary": "n_components"}, "as in n_components=a,b"),
        ({"vary": "n_components=1,1"}, "distinct values"),
        ({"vary": "n_components=1,many"}, "Cannot fit kpca:n_components=many"),
        ({"vary": "class_weight=None,even"}, "Cannot fit kpca:class_weight=even"),
        ({"vary": {"n_components": range(1, 99), "n_hidden": range(1, 99)}}, "over the limit"),
        ({"classifiers": "svm,trees"}, "Choose from: elm, .*knn"),
        ({"baseline": "kcpa"}, "The rows are: kpca"),
    ],
)
def test_a_bad_question_is_refused_with_its_cause(table, options, message):
    with pytest.raises(fadm.InputError, match=message):
        fadm.compare(table, "kpca", folds=3, **options)


def test_a_parameter_of_the_features_is_swept_too(leaves):
    found = fadm.compare(leaves, "dwt,fft", vary="wavelet=haar,sym4", folds=3)
    assert list(found.results["setting:wavelet"]) == ["haar", "sym4", "tuned", ""]
    alone = fadm.make_model("dwt").set_params(features__extractor__wavelet="sym4")
    assert (
        found.results["accuracy"][1] == fadm.compare(leaves, alone, folds=3).results["accuracy"][0]
    )
    assert [t.get_text() for t in fadm.plot(found, "sweep").get_xticklabels()] == ["haar", "sym4"]


def test_a_sweep_can_be_kept_to_one_stage_or_classifier(table):
    vary = ["pca.n_components=3", "knn.random_state=1"]
    names = fadm.compare(table, "pca,kpca", classifiers="elm,knn", vary=vary, folds=3).results[
        "model"
    ]
    assert list(names.str.count(":")) == [1, 2, 0, 1]
    assert fadm.make_model(names[1]).get_params()["reduce__n_components"] == 3
