"""Labels of the user's own type, grades and numbers, from `train` to a file and back.

The leaves are synthetic, and their number is the percentage that was drawn as lesions.
"""

import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn import metrics
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fadm
from fadm.trained.intervals import Intervals

GRADES = ["slight", "moderate", "bad"]
N_TRAINED = 36


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    folder, rows = tmp_path_factory.mktemp("graded"), []
    for seed in range(48):
        leaf = fadm.draw_leaf("brown_spot", seed, "white")
        step = np.random.default_rng(seed).uniform(0, 3)
        image, sick = leaf.image.copy(), leaf.leaf.ravel().cumsum() < step / 4 * leaf.leaf.sum()
        image[leaf.leaf & sick.reshape(leaf.leaf.shape)] = 150, 80, 30
        Image.fromarray(image).save(folder / f"{seed}.png")
        rows.append((str(folder / f"{seed}.png"), round(25 * step, 1), GRADES[int(step)], seed % 5))
    return pd.DataFrame(rows, columns=["path", "percent", "grade", "age"])


@pytest.fixture(scope="module")
def numbers(table):
    return fadm.train(table[:N_TRAINED], "colour", target="percent", task="numbers", folds=3)


@pytest.fixture(scope="module")
def grades(table):
    return fadm.train(table[:N_TRAINED], target="grade", task="grades", order=GRADES, folds=3)


def reopened(model, folder):
    fadm.save_model(model, folder / "m.fadm")
    try:
        return fadm.load_model(folder / "m.fadm")
    except fadm.InputError as refusal:
        names = str(refusal).split("--trust ")[1].split(", or")[0].split(",")
        assert not any(name.startswith("fadm.models") for name in names)
        return fadm.load_model(folder / "m.fadm", trusted=names)


@pytest.mark.parametrize(
    ("own", "few"),
    [
        ([2, 10, 25], False),
        ([0.5, 2.5, 10.0], True),
        (["2", "10", "25"], False),
        ([False, True, True], False),
    ],
)
def test_users_get_back_their_own_labels_in_their_own_order(table, own, few, tmp_path):
    labels = np.array(own)[table["grade"].map(GRADES.index)]
    data, classes = (table["path"][:N_TRAINED], labels[:N_TRAINED]), list(dict.fromkeys(own))
    options = {"unlabelled": table["path"].tolist()} if few else {"model": "colour"}
    model = reopened(fadm.train(data, folds=2, **options), tmp_path)
    predicted, probabilities = model.predict(table["path"]), model.predict_proba(table["path"])
    assert model.classes_.tolist() == classes
    assert {type(label) for label in predicted.tolist()} == {type(own[0])}
    assert list(model.classes_[probabilities.argmax(axis=1)]) == list(predicted)
    assert model.score(table["path"], labels) == np.mean(predicted == labels) > 0.7
    scored = fadm.evaluate(model, (table["path"], labels))
    assert scored.per_class["label"].tolist() == classes
    assert scored.predictions["predicted"].tolist() == predicted[N_TRAINED:].tolist()


def test_a_new_class_keeps_its_type_and_takes_its_place(table, tmp_path):
    labels = np.array([2, 10, 25])[table["grade"].map(GRADES.index)]
    old = fadm.train((table["path"][labels != 10], labels[labels != 10]), "colour", folds=2)
    model = reopened(fadm.adapt(old, (table["path"], labels)), tmp_path)
    assert model.classes_.tolist() == [2, 10, 25]
    assert model.score(table["path"], labels) > 0.8


@pytest.mark.parametrize("library", ["xgboost.XGBClassifier", "lightgbm.LGBMClassifier"])
def test_a_booster_is_trained_on_names_and_saved(table, library, tmp_path):
    module, name = library.split(".")
    booster = getattr(pytest.importorskip(module), name)(n_estimators=5, n_jobs=1)
    if module == "lightgbm":
        booster.set_params(min_child_samples=3, verbose=-1)
    model = fadm.train(
        table, make_pipeline(fadm.ColourFeatures(), booster), target="grade", folds=2
    )
    assert reopened(model, tmp_path).score(table["path"], table["grade"]) > 0.8


def test_numbers_get_intervals_and_scikit_learns_scores(numbers, table, tmp_path):
    model, new = reopened(numbers, tmp_path), table[N_TRAINED:]
    found = fadm.diagnose(model, [*new["path"], np.zeros((64, 64, 3), np.uint8)])
    assert list(found)[1:5] == ["predicted", "predicted_low", "predicted_high", "unfamiliar"]
    (*_, strange), found = found.itertuples(), found[:-1]
    assert strange.unfamiliar
    assert strange.predicted_high - strange.predicted_low > 60
    truth = new["percent"].to_numpy()
    assert np.mean((found["predicted_low"] <= truth) & (truth <= found["predicted_high"])) > 0.8
    scored = fadm.evaluate(model, table, scoring="neg_median_absolute_error").results.iloc[0]
    assert scored["r2"] == pytest.approx(metrics.r2_score(truth, found["predicted"]))
    assert scored["r2"] == pytest.approx(model.score(new["path"], truth))
    assert scored["r2"] > 0.7
    assert -scored["score"] == pytest.approx(
        metrics.median_absolute_error(truth, found["predicted"])
    )


@pytest.mark.parametrize(("n_groups", "size"), [(6, 15), (25, 4), (150, 1)])
def test_intervals_cover_new_groups_whose_photos_err_together(n_groups, size):
    random, covered = np.random.default_rng(0), []
    for _ in range(100):
        predicted = random.uniform(1, 9, (n_groups + 100) * size)
        errors = random.normal(size=n_groups + 100).repeat(size) + random.normal(
            size=len(predicted)
        )
        truth, old = predicted * (1 + errors / 10), n_groups * size
        intervals = Intervals.fit(truth[:old], predicted[:old], n_groups)
        low, high = intervals.around(predicted[old:], np.zeros(100 * size)).T
        covered.append(np.mean((low <= truth[old:]) & (truth[old:] <= high)))
    assert 0.93 < np.mean(covered) < 0.99


@pytest.mark.parametrize("task", ["numbers", "grades"])
def test_an_own_regressor_on_own_splits_answers_as_in_scikit_learn(table, task, tmp_path):
    y = table["percent"] if task == "numbers" else table["grade"].map(GRADES.index)
    pipeline, cv = make_pipeline(fadm.ColourFeatures(), StandardScaler(), Ridge(30)), KFold(3)
    model = fadm.train((table["path"], y), pipeline, task=task, cv=cv, scoring="mae")
    paths = table["path"].tolist()
    held_out, fitted = (
        cross_val_predict(pipeline, paths, y, cv=cv),
        pipeline.fit(paths, y).predict(paths),
    )
    if task == "grades":
        held_out, fitted = held_out.round().clip(0, 2), fitted.round().clip(0, 2)
    assert model.info["validation"]["score"] == pytest.approx(np.mean(abs(held_out - y)), rel=1e-4)
    found = fadm.diagnose(reopened(model, tmp_path), paths)
    np.testing.assert_allclose(found["predicted"], fitted, rtol=1e-4, atol=1e-3)
    bare = fadm.diagnose(reopened(pipeline, tmp_path), paths[:2])
    assert bare["predicted_low"].isna().all()


def test_grades_keep_their_order_when_adapted_and_scored(grades, table, tmp_path):
    model, new = reopened(fadm.adapt(grades, table[-4:]), tmp_path), table[N_TRAINED:-4]
    assert list(model.classes_) == GRADES
    ranks = [
        [GRADES.index(grade) for grade in each]
        for each in (new["grade"], model.predict(new["path"]))
    ]
    kappa = metrics.cohen_kappa_score(*ranks, labels=range(3), weights="quadratic")
    assert fadm.evaluate(model, new).results["score"][0] == pytest.approx(kappa)
    assert kappa > 0.5
    with pytest.raises(fadm.InputError, match="no grade 'dead'"):
        fadm.adapt(grades, table[-4:].assign(grade="dead"))


def test_a_model_of_classes_can_be_scored_as_grades(table):
    model = fadm.train(table[:N_TRAINED], "colour", target="grade", folds=2)
    scored = fadm.evaluate(model, table, task="grades", order=GRADES)
    assert scored.per_class["label"].tolist() == GRADES
    assert scored.results["within_one"][0] > 0.9
    with pytest.raises(fadm.InputError, match="cannot be scored on numbers"):
        fadm.evaluate(model, table, task="numbers")


def test_few_label_jobs_refuse_numbers(numbers, table):
    for job in (
        lambda: fadm.adapt(numbers, table),
        lambda: fadm.pick(table, model=numbers),
        lambda: fadm.train(table, target="percent", task="numbers", unlabelled=table),
    ):
        with pytest.raises(fadm.InputError, match="not with numbers"):
            job()


@pytest.mark.parametrize("mark", [-1, "Unlabelled"])
def test_a_mark_for_no_label_is_no_class(table, mark):
    some = table[["path"]].assign(label=table["grade"].astype(object).where(table.index < 12, mark))
    model = fadm.train(some, unlabelled=table, folds=2)
    assert (set(model.classes_), model.info["unlabelled"]) == (set(GRADES), 36)


def test_minus_one_among_numbers_is_no_class_unless_it_pairs_with_one(table):
    paths, ranks = table["path"], table["grade"].map(GRADES.index)
    some = paths, ranks.where(table.index < 12, -1)
    model = fadm.train(some, task="grades", unlabelled=table, folds=2)
    assert model.classes_.tolist() == [0, 1, 2]
    model = fadm.train((paths, np.where(ranks, 1, -1)), unlabelled=table, folds=2)
    assert model.classes_.tolist() == [-1, 1]
    with pytest.raises(fadm.InputError, match="label -1"):
        fadm.train((paths, table["grade"].where(table.index < 30, "-1")), "colour")


def test_vary_on_a_row_of_a_comparison_is_applied_or_refused(table):
    found = fadm.compare(table, "colour", target="grade", scoring="f1_macro", folds=2)
    model = fadm.train(found, "colour", vary={"alpha": [0.25, 1e4]}, folds=2)
    assert (model.info["model"], model.pipeline[-1].alpha) == ("colour:alpha=tuned", 0.25)
    assert model.info["settings"]["scoring"] == "f1_macro"
    with pytest.raises(fadm.InputError, match="nonsense"):
        fadm.train(found, "colour", vary={"nonsense": [1, 2]})


def test_a_row_is_trained_as_it_was_compared_and_can_be_pickled(table):
    pipeline = make_pipeline(fadm.ColourFeatures(), Ridge(3))
    found = fadm.compare(
        table, {"m": pipeline}, target="percent", task="numbers", covariates="age", folds=2
    )
    pipeline.set_params(ridge__alpha=99)
    model = pickle.loads(pickle.dumps(fadm.train(found, "m", folds=2)))
    assert (model.pipeline[-1].alpha, model.covariates) == (3, ["age"])
    assert model.info["validation"]["r2"] == pytest.approx(found.results["r2"][0])


def test_the_command_applies_a_class_map_once(run, table, tmp_path):
    rows = table[["path"]].assign(label=table["grade"])
    fadm.save_model(fadm.train(rows[:N_TRAINED], "colour", folds=2), tmp_path / "m.fadm")
    rows.to_csv(tmp_path / "all.csv", index=False)
    (tmp_path / "map.csv").write_text("from,to\nslight,bad\nbad,slight\n")
    run("evaluate", "m.fadm", "all.csv", "--classes=map.csv", "--out=scores")
    assert pd.read_csv(tmp_path / "scores/results.csv")["accuracy"][0] > 0.7


def test_the_commands_speak_of_no_accuracy_for_numbers(run, table, tmp_path):
    table[:N_TRAINED].to_csv(tmp_path / "old.csv", index=False)
    table[N_TRAINED:].to_csv(tmp_path / "new.csv", index=False)
    options = "--target=percent", "--task=numbers", "--covariates=age", "--folds=2"
    explain = "explain", "m.fadm", table["path"][40], "--out=why.png"
    printed = [
        run("train", "old.csv", *options, "--model=colour", "--out=m.fadm"),
        run("info", "m.fadm"),
        run("predict", "m.fadm", "new.csv"),
        run("evaluate", "m.fadm", "new.csv", "--out=scores"),
        run(*explain, "--covariates=age=2"),
    ]
    for text in printed:
        assert "95% interval" in text
        assert not any(word in text.lower() for word in ("accura", "class", "confiden", "odds"))
    assert "--covariates age=VALUE" in run(*explain, code=1)
    assert "age" in run("predict", "m.fadm", table["path"][40], code=1)


def test_saving_a_class_of_a_notebook_says_that_it_opens_nowhere_else(tmp_path, monkeypatch):
    kind = type("Mine", (Ridge,), {"__module__": "__main__"})
    with monkeypatch.context() as notebook:
        notebook.setattr(sys.modules["__main__"], "Mine", kind, raising=False)
        with pytest.warns(UserWarning, match="defines Mine"):
            fadm.save_model(kind().fit([[0], [1]], [0, 1]), tmp_path / "m.fadm")
        assert type(fadm.load_model(tmp_path / "m.fadm", trusted=["__main__.Mine"])) is kind
    with pytest.raises(fadm.InputError, match="notebook or script that saved it"):
        fadm.load_model(tmp_path / "m.fadm", trusted=["__main__.Mine"])
