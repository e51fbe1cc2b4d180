"""Families joined by name, and their equal weight."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

import fadm
from fadm.catalogue.named import DEFAULT_MODELS, FADM_ROLES, is_named, named_model, role_of
from fadm.models.families import even_for
from fadm.persistence.migrations.families import migrate_families


def table(rows=120, **widths):
    random = np.random.default_rng(0)
    names = [f"{family}_{i}" for family, width in widths.items() for i in range(width)]
    return pd.DataFrame(random.lognormal(size=(rows, len(names))), columns=names)


@pytest.mark.parametrize("compress", [True, False])
def test_each_family_gets_the_same_variance_and_constant_columns_none(compress):
    X = table(a=2, b=30, c=5, d=1).assign(c_0=0.3, c_1=[1] + [0] * 119, d_0=7)
    scaled = fadm.FamilyScaler(compress=compress).set_output(transform="pandas").fit_transform(X)
    variances = scaled.var(ddof=0).groupby(lambda name: name[0]).sum()
    assert variances.tolist() == pytest.approx([38 / 3] * 3 + [0])
    assert not scaled["c_0"].any()


def test_repeating_a_familys_columns_changes_no_distance():
    X = table(a=3, b=4)
    wide = pd.concat([X, *(X.filter(like="b_").add_suffix(f"_{i}") for i in range(9))], axis=1)
    narrow, wide = (fadm.FamilyScaler().fit_transform(each) for each in (X, wide))
    np.testing.assert_allclose(pdist(narrow) / 7**0.5, pdist(wide) / 43**0.5)


def test_a_table_without_names_needs_widths():
    X = table(a=3, b=4)
    by_widths = fadm.FamilyScaler([3, 4]).fit_transform(X.to_numpy())
    np.testing.assert_allclose(by_widths, fadm.FamilyScaler().fit_transform(X))
    for widths in None, [3, 5]:
        with pytest.raises(fadm.InputError, match="Give it a DataFrame"):
            fadm.FamilyScaler(widths).fit(X.to_numpy())


def test_a_forest_finds_a_narrow_family_beside_a_wide_one():
    y = np.arange(120) % 2
    X = table(signal=1, noise=900).assign(signal_0=y + np.linspace(0, 0.5, 120))
    forest = fadm.ForestClassifier(10, min_samples_split=2)
    ((_, scaler),) = even_for(forest, [("scale", fadm.FamilyScaler())])
    model = make_pipeline(scaler.set_output(transform="pandas"), forest).fit(X[:80], y[:80])
    assert model.score(X[80:], y[80:]) == 1
    assert scaler.transform(X).columns.str.startswith("signal_").mean() == 0.5
    assert not even_for(fadm.SVMClassifier(), [("scale", fadm.FamilyScaler())])[0][1].equal_widths


def test_joins_are_named_and_are_none_of_the_papers_rows():
    assert len(DEFAULT_MODELS) == 18
    for name in "lbp", "classical", "glcm+fft", "spatial+colour+kpca/svm:C=1":
        assert is_named(name)
        assert role_of(name) not in FADM_ROLES
    assert named_model("glcm+lbp+hog").summary == "glcm, lbp and hog, weighed equally"
    assert "DINOv2" in named_model("dinov2+plus").summary


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("lbp+color", "Unknown family 'color'"),
        ("lbp+", "Unknown family ''"),
        ("pca+lbp", "pca must come last"),
        ("lbp+pca+anova", "pca must come last"),
        ("classical+hog", "hog twice"),
    ],
)
def test_a_bad_join_is_refused(name, message):
    assert not is_named(name)
    with pytest.raises(fadm.InputError, match=message):
        fadm.make_model(name)


def test_a_join_has_the_columns_of_its_families_own_rows():
    photos = [fadm.draw_leaf("leaf_blast").image]
    parts = [fadm.make_model(name)[0].transform(photos) for name in ("glcm", "lbp", "colour")]
    joined = fadm.make_model("glcm+lbp+colour")[0].transform(photos)
    np.testing.assert_array_equal(joined, np.hstack(parts))
    columns = fadm.make_model("classical")[0].transform(photos).columns
    assert columns.str.partition("_").get_level_values(0).nunique() == 10


def test_joins_work_with_reducers_selectors_and_classifiers(leaves):
    models = "texture+colour+pca/svm,laws+colour+anova/rf:n_estimators=9,lbp+colour:radii=1"
    results = fadm.compare(leaves, models, folds=2).results
    assert len(results) == 3
    assert (results["accuracy"] > 0.3).all()  # Guessing gets a sixth.


def test_a_setting_reaches_one_family_of_a_join_or_all():
    model = fadm.make_model("lbp+glrlm+glszm/rf:region=leaf:glszm.levels=8")
    lbp, glrlm, glszm = model["features"].parts()
    assert {lbp.region, glrlm.region, glszm.region} == {"leaf"}
    assert (glrlm.levels, glszm.levels) == (32, 8)
    assert model["scale"].equal_widths


def test_a_join_built_in_python_answers_as_by_name(leaves):
    built = fadm.JoinedFeatures([fadm.NGTDMFeatures(size=256), fadm.ColourFeatures(size=256)])
    models = {"built": built, "named": "ngtdm+colour"}
    found = fadm.compare(leaves, models, classifiers="knn,lda", folds=2)
    answers = found.predictions.pivot(index="path", columns="model", values="predicted")
    for classifier in "knn", "lda":
        assert answers[f"built/{classifier}"].equals(answers[f"named/{classifier}"])


def test_any_named_extractor_joins_and_counts_as_one_family():
    model = fadm.make_model("plus+fisher+border+dicdm+ngtdm")
    assert model["scale"].widths == [2760, 3840, 288, 880, 5]
    assert fadm.make_model("haralick+dinov2")[0].parts()[1].network == "dinov2"


def test_a_join_that_skops_stored_in_format_3_keeps_its_settings():
    restored = fadm.JoinedFamilies.__new__(fadm.JoinedFamilies)
    families = [("lbp", fadm.LBPFeatures()), ("glcm", fadm.GLCMFeatures())]
    restored.__setstate__({"families": families, "region": "leaf", "segmenter": 1, "size": None})
    migrate_families(restored, 3)
    lbp, _ = clone(restored).parts()
    assert (lbp.region, lbp.segmenter, lbp.is_of_format_3()) == ("leaf", 1, True)
