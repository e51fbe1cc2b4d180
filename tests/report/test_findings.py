from dataclasses import replace

import pytest
from made_up import made_up_comparison, made_up_study

from fadm.report.findings import findings


def said(skills, **options):
    return " ".join(findings(made_up_comparison(skills, n=600, **options)))


@pytest.mark.parametrize(
    ("skills", "words"),
    [
        ({"dicdm": 0.3, "kpca": 2}, "FADM beats DICDM"),
        ({"dicdm": 2, "kpca": 0.3}, "DICDM beats FADM"),
        ({"dicdm": 1, "kpca": 1}, "no clear difference between FADM and DICDM"),
        ({"dicdm": 0, "kpca": 1, "glcm": 2, "plus": 4}, "features (glcm)"),
        ({"a": 2, "b": 2, "c": 0}, "not clearly better than"),
        ({"a": 0, "b": 3}, "clearly better than every other model."),
        ({"plus": 2, "border": 1.5}, "gives much of the label away"),
        ({"plus": 4, "border": 0.45}, "gives a little of the label away"),
        ({"plus": 2, "border": 0}, "no sign of a shortcut"),
        ({"plus": 1, "border": 4}, "The best model is plus"),
        ({"only": 0}, "not clearly better than the majority-class baseline"),
    ],
)
def test_the_words_follow_the_scores(skills, words):
    assert words in said(skills)


def test_nothing_is_said_of_rows_that_did_not_run():
    text = said({"mine": 2})
    assert not any(word in text for word in ("DICDM", "border", "clearly better", "best"))


@pytest.mark.parametrize("protocol", ["paper", "random"])
def test_a_leaking_protocol_is_the_first_thing_said(protocol):
    found = findings(made_up_comparison({"kpca": 3}, protocol=protocol))
    assert "leaks" in found[0] and "hold for new groups" not in " ".join(found)


def test_a_given_split_that_leaks_is_measured_and_notes_are_kept():
    comparison = made_up_comparison({"m": 20}, n=100)
    predictions = comparison.predictions.assign(leaked=comparison.predictions.index < 25)
    found = findings(replace(comparison, predictions=predictions, notes=["A note."]))
    assert "25.0% of the tests" in found[1] and "100.0% on the other 75" in found[1]
    assert found[-1] == "A note."


def test_thin_evidence_is_named():
    text = said({"m": 3}, group_size=50, folds=6)
    assert "only 12 groups" in text


def test_a_check_is_known_by_its_role_whatever_its_name_or_classifier():
    text = said({"plus/rf": 1, "border/knn": 0, "border/rf": 4})
    assert "The best model is plus/rf" in text and "(border/rf)" in text and "gives much" in text


def test_a_sweeps_headline_is_the_score_to_report():
    comparison = made_up_study({"weak": 0, "C/svm:C=1": 4}, n=300)
    assert comparison.ranking()[0] == "C/svm:C=tuned"
    tuned = comparison.results.set_index("model")["accuracy"]["C/svm:C=tuned"]
    headline, *others = findings(comparison)
    assert f"{tuned:.1%}" in headline and f"score to report is {tuned:.1%}" in " ".join(others)
