"""Each named model, classifier, reducer and selector takes each task, or says why not."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_classifier, is_regressor
from sklearn.model_selection import cross_val_predict

import fadm
from fadm.catalogue.classifiers import CLASSIFIERS
from fadm.catalogue.joins import NARROWING

RANDOM = np.random.default_rng(0)
AMOUNT = RANDOM.permutation(np.linspace(100, 900, 60))
COLUMNS = fadm.make_model("ngtdm+laws")[0].get_feature_names_out()
TABLE = pd.DataFrame(AMOUNT[:, None] + RANDOM.normal(0, 60, (60, len(COLUMNS))), columns=COLUMNS)
TARGETS = {"grades": np.digitize(AMOUNT, [370, 630]), "numbers": AMOUNT}
ONLY_CLASSES = ["ngtdm+laws/lda", "ngtdm+laws/logistic", "ngtdm+laws/bayes"]
QUICK = {
    "kpca": ":n_components=3",
    "boost": ":max_iter=30",
    "rf": ":n_estimators=9",
    "genetic": ":k=5:generations=2",
    "rfe": ":k=5",
}
NAMES = [f"ngtdm+laws/{name}{QUICK.get(name, '')}" for name in CLASSIFIERS]
NAMES += [f"ngtdm+laws+{name}{QUICK.get(name, '')}" for name in NARROWING if "-ae" not in name]


@pytest.mark.parametrize("task", TARGETS)
@pytest.mark.parametrize("name", NAMES)
def test_each_classifier_and_selector_learns_a_plain_trend(name, task):
    if task == "numbers" and name in ONLY_CLASSES:
        with pytest.raises(fadm.InputError, match="cannot predict numbers"):
            fadm.make_model(name, task=task)
        return
    model, y = fadm.make_model(name, task=task)[1:], TARGETS[task]
    predicted = cross_val_predict(model, TABLE, y, cv=2)
    assert np.corrcoef(predicted, y)[0, 1] > 0.7
    assert np.abs(predicted - y).mean() < y.std() * 0.7


@pytest.mark.parametrize("name", fadm.MODELS)
def test_each_model_ends_in_a_learner_of_its_task(name):
    if name.endswith(("-cnn", "-dense")):
        with pytest.raises(fadm.InputError, match="cannot predict numbers"):
            fadm.make_model(name, task="numbers")
        return
    assert is_regressor(fadm.make_model(name, task="numbers"))
    assert is_classifier(graded := fadm.make_model(name, task="grades"))
    assert graded[-1].ordinal


def test_a_regressor_answers_to_its_classifiers_name():
    assert fadm.make_model("lbp/svm:svm.C=3", task="numbers")[-1].regressor.C == 3
