"""Training, saving and opening pipelines with steps that are not fadm's."""

import importlib
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import RandomOverSampler
from imblearn.pipeline import make_pipeline as with_sampler
from pinned.pin import TRUSTED
from scipy import stats
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import fadm
from fadm.features.paper import segmented
from fadm.models.parts import estimators_in

MODULE = """
import pathlib
import fadm

pathlib.Path(__file__).with_suffix(".ran").touch()


class Means(fadm.FeatureExtractor):
    def feature_names(self):
        return ["red", "green", "blue"]

    def transform_one(self, image):
        return image.mean(axis=(0, 1))
"""


def test_an_svm_on_an_own_extractor_opens_in_a_new_process_once_trusted(
    tmp_path, leaves, monkeypatch, run
):
    (tmp_path / "mylab.py").write_text(MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    pipeline = make_pipeline(importlib.import_module("mylab").Means(), StandardScaler(), SVC())
    data = fadm.load_dataset(leaves)
    fadm.save_model(fadm.train(data, pipeline, folds=3), tmp_path / "m.fadm")
    fadm.save_model(pipeline.fit(data.paths, data.labels), tmp_path / "bare.fadm")
    run("predict", "bare.fadm", leaves, "--trust", "mylab.Means", "--out", "bare.csv")
    assert pd.read_csv(tmp_path / "bare.csv")["confidence"].isna().all()

    monkeypatch.delitem(sys.modules, "mylab")
    (tmp_path / "mylab.ran").unlink()
    assert "--trust mylab.Means" in run("predict", "m.fadm", leaves, code=1)
    assert not (tmp_path / "mylab.ran").exists()
    command = [
        "-m",
        "fadm",
        "predict",
        "m.fadm",
        leaves,
        "--trust",
        "mylab.Means",
        "--out",
        "p.csv",
    ]
    subprocess.run([sys.executable, *command], cwd=tmp_path, check=True, capture_output=True)
    for name in ("p.csv", "bare.csv"):
        table = pd.read_csv(tmp_path / name)
        assert list(table["predicted"]) == list(pipeline.predict(table["path"]))

    (tmp_path / "mylab.py").unlink()
    importlib.invalidate_caches()
    assert "lacks" in run("predict", "m.fadm", leaves, "--trust", "mylab.Means", code=1)


def texture():
    return segmented(fadm.TextureFeatures())


MODELS = {
    "a classifier of tables": RidgeClassifier(),
    "a search over ours": make_pipeline(
        texture(), StandardScaler(), GridSearchCV(fadm.ELMClassifier(), {"n_hidden": [5, 30]}, cv=2)
    ),
    "columns by name": make_pipeline(
        texture(), make_column_transformer((StandardScaler(), texture().feature_names()[:5])), SVC()
    ),
    "a sampler": with_sampler(texture(), fadm.Standardizer(), RandomOverSampler(), SVC()),
}


@pytest.mark.parametrize("name", MODELS)
def test_any_pipeline_is_trained_and_keeps_its_answers(name, leaves, tmp_path):
    data = fadm.load_dataset(leaves)
    model = fadm.train(data, MODELS[name], folds=3)
    fadm.save_model(model, tmp_path / "m.fadm")
    try:
        again = fadm.load_model(tmp_path / "m.fadm")
    except fadm.InputError as refusal:
        names = str(refusal).split("--trust ")[1].split(", or")[0].split(",")
        again = fadm.load_model(tmp_path / "m.fadm", trusted=names)
    assert b"fadm.models" not in (tmp_path / "m.fadm").read_bytes()
    photos = data.paths[::3]
    probabilities = again.predict_proba(photos)
    np.testing.assert_allclose(probabilities, model.predict_proba(photos))
    assert list(again.classes_[probabilities.argmax(1)]) == list(model.pipeline.predict(photos))
    assert fadm.explain(again, photos[0]).heat.any()


@pytest.mark.parametrize(
    "columns",
    [lambda df: df.columns[:2], lambda df: df.columns.array, lambda df: df.dtypes == "float64"],
    ids=["index", "array", "mask"],
)
def test_a_search_over_distributions_and_columns_from_pandas_are_saved(columns, tmp_path):
    table, y = pd.DataFrame(np.random.default_rng(0).random((20, 3)), columns=[*"abc"]), [0, 1] * 10
    model = make_pipeline(make_column_transformer((StandardScaler(), columns(table))), SVC())
    ranges = {"svc__C": stats.loguniform(1, 9), "svc__degree": stats.randint(low=1, high=4)}
    search = RandomizedSearchCV(model, ranges, n_iter=2, cv=2, random_state=0).fit(table, y)
    fadm.save_model(search, tmp_path / "m.fadm")
    again = fadm.load_model(tmp_path / "m.fadm", trusted=TRUSTED)
    np.testing.assert_array_equal(again.decision_function(table), search.decision_function(table))
    assert again.fit(table, y).cv_results_["params"] == search.cv_results_["params"]


def test_a_row_of_a_comparison_is_trained_as_it_was_compared(leaves):
    found = fadm.compare(
        leaves, "pca", classifiers="svm", vary="n_components=2,9", folds=3, random_state=5
    )
    for row in found.results.itertuples():
        info = fadm.train(found, row.model, folds=3).info
        assert info["model"] == row.model
        assert info["validation"]["accuracy"] == pytest.approx(row.accuracy)
    with pytest.raises(fadm.InputError, match="pca/svm:n_components=tuned"):
        fadm.train(found)


def test_a_step_from_another_scikit_learn_is_not_called_damaged(tmp_path, monkeypatch):
    fadm.save_model(make_pipeline(StandardScaler()).fit([[0], [2]]), tmp_path / "model")
    monkeypatch.setattr(StandardScaler, "__init__", lambda self, new_setting=None: None)
    with pytest.raises(fadm.InputError, match=r"version of scikit-learn.*new_setting"):
        fadm.load_model(tmp_path / "model")


def test_migrations_reach_the_clones_inside_a_calibrator():
    X, y = np.arange(12.0)[:, None], [0] * 6 + [1] * 6
    model = CalibratedClassifierCV(fadm.KNNClassifier(1), cv=2).fit(X, y)
    assert sum(isinstance(part, fadm.KNNClassifier) for part in estimators_in(model)) == 3
