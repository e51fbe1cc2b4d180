"""Reports follow the target and the scorer."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from made_up import made_up_comparison
from matplotlib.figure import Figure
from sklearn.dummy import DummyRegressor
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import confusion_matrix, mean_absolute_error
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline

import fadm
from fadm.models.selectors import METHODS
from fadm.report.findings import findings
from fadm.report.methods import methods
from fadm.report.notebook import as_html
from fadm.report.outputs import COMPARISON_FILES
from fadm.report.printouts import comparison_printout
from fadm.report.score_figures import all_rows
from fadm.report.tables import baseline_table, caption, score_table

GRADES = ["none", "slight", "moderate", "severe"]


def table(rows=120, columns=6):
    values = np.random.default_rng(0).normal(size=(rows, columns))
    features = pd.DataFrame(values, columns=[f"{'ab'[n % 2]}_{n}" for n in range(columns)])
    return features.assign(group=np.arange(rows) // 2)


def drawn(comparison, kind, **options):
    return fadm.plot(comparison, kind, ax=Figure().add_subplot(), **options)


def texts(labels):
    return [label.get_text() for label in labels]


@pytest.fixture(scope="module")
def by_error():
    data = table().assign(nitrogen=lambda t: 30 + 4 * t.a_0 + 2 * t.b_1 + t.a_2 / 2)
    models = {"mine": make_pipeline(SelectKBest(f_regression, k=2), Ridge())}
    return fadm.compare(
        data,
        models | {"flat": DummyRegressor()},
        vary={"alpha": [1, 1000]},
        baseline="flat",
        target="nitrogen",
        task="numbers",
        scoring="mae",
        folds=3,
        importance=True,
        learning_curve=True,
    )


@pytest.fixture(scope="module")
def graded():
    data = table()
    data["label"] = np.array(GRADES)[np.digitize(data["a_0"], [-0.7, 0, 0.7])]
    return fadm.compare(data, LogisticRegression(), task="grades", order=GRADES, folds=3, repeats=2)


def test_nothing_about_numbers_speaks_of_accuracy_or_classes(by_error, tmp_path):
    fadm.write_comparison(by_error, tmp_path)
    files = {path.relative_to(tmp_path).as_posix(): path for path in tmp_path.rglob("[!.]*.*")}
    assert {"figures/observed-1.pdf", "figures/residuals-1.pdf", "figures/score.pdf"} < set(files)
    assert set(files) < set(COMPARISON_FILES)
    said = [str(comparison_printout(by_error, tmp_path.relative_to(tmp_path)).blocks), *files]
    said.append(as_html(by_error))
    for path in files.values():
        if path.suffix in (".md", ".tex", ".txt", ".html", ".svg"):
            said.append(path.read_text("utf-8"))
    words = re.sub(r"(?s)<style.*?</style>|<[^>]*>", " ", " ".join(said))
    assert not re.findall(r"(?i).{30}(?:accura|class|confusion|\bnan\b).{30}", words)


def test_a_lower_error_is_better_in_every_verdict(by_error):
    best = "mine:alpha=tuned"
    own = by_error.predictions.query("model == @best").groupby("fold")
    error = np.mean([mean_absolute_error(fold["label"], fold["predicted"]) for _, fold in own])
    text = " ".join(findings(by_error))
    assert f"best model is {best}, with mean absolute error = {error:.3f}" in text
    assert re.search(r"Better than flat: mine:alpha=(1|tuned),", text) and "Worse" not in text
    assert "fixed settings is mine:alpha=1," in text
    assert "a_0 and the features correlated with it makes the mean absolute error rise" in text
    assert "not clearly better than the predict" not in text
    row = baseline_table(by_error).set_index("Model").loc[best]
    assert row["Difference"].startswith("-") and row["Verdict"] == "better"
    assert drawn(by_error, "importance-features").get_xlabel() == "Rise in mean absolute error"
    assert "lower value is better" in methods(by_error)


def test_observed_against_predicted_has_the_models_points_and_a_one_to_one_line(by_error):
    own = by_error.predictions.query("model == 'mine:alpha=1'")
    axes = drawn(by_error, "observed", model="mine:alpha=1")
    np.testing.assert_allclose(axes.collections[0].get_offsets(), own[["predicted", "label"]])
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("Predicted nitrogen", "Observed nitrogen")
    assert axes.get_xlim() == axes.get_ylim() == tuple(axes.lines[0].get_ydata())
    residuals = drawn(by_error, "residuals", model="mine:alpha=1").collections[0].get_offsets()
    np.testing.assert_allclose(residuals[:, 1], own["label"] - own["predicted"])


def test_a_users_selector_is_shown_by_name_with_its_stability(by_error):
    title, *features = texts(drawn(by_error, "selected").get_yticklabels())
    assert title.endswith("(stability\u00a01.00)") and features == ["a_0", "b_1"]
    assert "2 are chosen in every fold, for a stability of 1.00" in " ".join(findings(by_error))
    assert "Nogueira, S." in methods(by_error)


def test_grades_keep_their_order_and_their_names_on_both_axes(graded):
    axes = drawn(graded, "confusion")
    assert texts(axes.get_xticklabels()) == texts(axes.get_yticklabels()) == GRADES
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("Predicted grade", "True grade")
    counts = confusion_matrix(
        *graded.predictions[["label", "predicted"]].T.to_numpy(), labels=GRADES
    )
    assert texts(axes.texts) == list(map(str, counts[counts > 0]))
    assert re.search(r"4 ordered grades: none \(\d+\), slight \(\d+\), moderate", methods(graded))
    assert list(score_table(graded))[2:] == [
        "Weighted kappa",
        "95% CI",
        "Accuracy",
        "Within one",
        "MAE",
    ]
    assert "In percent: Accuracy and Within one." in caption(graded)


@pytest.mark.parametrize(
    ("scoring", "axis", "factor"),
    [
        ("f1_macro", "Macro F1 (%)", 100),
        ("mcc", "Matthews correlation", 1),
        ("neg_log_loss", "neg_log_loss", 1),
    ],
)
def test_the_main_figure_and_table_show_the_scorer(scoring, axis, factor):
    data = table().assign(label=lambda t: t.a_0 + t.b_1 / 3 > 0)
    found = fadm.compare(data, LogisticRegression(), scoring=scoring, cv=KFold(3))
    score, low, high = factor * found.results.loc[0, ["score", "score_low", "score_high"]]
    axes = drawn(found, "score")
    assert axes.get_xlabel() == axis and axes.collections[-1].get_offsets()[0, 0] == score
    assert axes.get_xlim() == pytest.approx((low, high), abs=0.3 * (high - low))
    assert float(score_table(found).iloc[0, 2].split()[0]) == pytest.approx(score, abs=factor / 1e3)
    assert "the same 3 splits (KFold(n\\_splits=3" in methods(found)


def test_long_names_of_rows_stay_whole_and_inside_the_figure():
    names = [
        f"haralick+lbp+colour+gabor+relieff/svm:C={C}:channels=Lab:region=lesion" for C in "12"
    ]
    axes = fadm.plot(made_up_comparison(dict.fromkeys(names, 1)))
    labels = axes.get_yticklabels()
    assert [text.replace("\n", "").strip(" *") for text in texts(labels)] == names
    axes.figure.draw_without_rendering()
    first, second = (label.get_window_extent() for label in labels)
    assert min(first.x0, second.x0) >= 0 and not first.overlaps(second)
    assert axes.get_position().width > 0.25


def test_a_notebook_shows_the_findings_and_a_figure_and_keeps_names_as_text():
    comparison = replace(made_up_comparison({"<b>one": 2, "two": 0}), notes=["<i>"])
    page = as_html(comparison)
    assert "The best model is &lt;b&gt;one" in page and "data:image/svg+xml" in page
    assert "<b>one" not in page and "<i>" not in page


def test_every_selector_is_at_chance_on_random_labels_of_copied_rows():
    data = table(100, 40).drop(columns="group")
    data = data.assign(label=np.arange(100) % 2, group=np.arange(100))
    data = pd.concat([data, data], ignore_index=True)
    selectors = (fadm.FeatureSelector(each, 3, population=6, generations=3) for each in METHODS)
    models = {each.method: make_pipeline(each, LogisticRegression()) for each in selectors}
    results = fadm.compare(data, models, folds=2).results
    assert (results["score_low"] < 0.5).all() and results["score"].mean() < 0.56


def test_an_endless_interval_is_cut_and_the_caption_says_so(by_error):
    results = by_error.results.assign(score_high=1e9)
    (chart,) = all_rows(replace(by_error, results=results)).values()
    chart.draw(axes := Figure().add_subplot())
    limit = 3 * results["score"].max()
    assert axes.get_xlim()[1] < 1.1 * limit and f"cut at {limit:.3f}" in chart.caption
