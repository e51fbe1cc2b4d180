"""A setting reaches all that its row's name says, and a classifier replaces only a classifier."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import VotingClassifier
from sklearn.feature_selection import RFE, SelectKBest
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import SVC

import fadm
from fadm.catalogue.classifiers import with_classifier
from fadm.catalogue.names import value_text, with_suffix
from fadm.catalogue.settings import own_grids, with_settings

DRAWN = fadm.draw_leaf("leaf_blast", 0, "white")
PHOTOS = [np.ascontiguousarray(DRAWN.image[::3, ::3])]
FAMILIES = "glcm", "dwt", "lbp", "haralick", "glrlm", "colour"
VALUES = {
    "region": "lesion",
    "size": 128,
    "segmenter": 1,
    "levels": 7,
    "bins": 8,
    "radii": 1,
    "wavelet": "db2",
    "threshold": "li",
    "glcm_distance": 2,
    "gldm_distance": 2,
}


def described(name, chosen):
    return np.asarray(fadm.make_model(with_suffix(name, chosen))[0].transform(PHOTOS))


def accepted(family, chosen):
    """Those of the settings that the family takes on its own. A segmenter needs a region."""
    own = {}
    for name in sorted(chosen, key=list(VALUES).index):
        try:
            fadm.make_model(with_suffix(family, own | {name: chosen[name]}))
            own[name] = chosen[name]
        except fadm.InputError:
            pass
    return own


@pytest.mark.parametrize("family", FAMILIES)
def test_each_setting_that_a_family_accepts_changes_its_features(family):
    own = accepted(family, VALUES)
    assert len(own) >= 4
    for name in own:
        fewer = accepted(family, {key: own[key] for key in own if key != name})
        assert not np.array_equal(described(family, own), described(family, fewer)), name


@settings(max_examples=40, deadline=None)
@given(
    st.lists(st.sampled_from(FAMILIES), min_size=2, max_size=3, unique=True),
    st.lists(st.sampled_from(list(VALUES)), min_size=1, max_size=2, unique=True),
)
def test_a_join_is_its_families_under_the_same_settings_or_is_refused(families, names):
    chosen = {name: VALUES[name] for name in names}
    each = [accepted(family, chosen) for family in families]
    takers = {name: sum(name in own for own in each) for name in names}
    has_both_kinds = {"glcm", "dwt"} & {*families} and {*families} - {"glcm", "dwt"}
    try:
        joined = described("+".join(families), chosen)
    except fadm.InputError:
        assert 0 in takers.values() or (has_both_kinds and {*names} & {"region", "levels", "bins"})
    else:
        assert all(takers.values())
        assert all(takers[name] == len(families) for name in {*names} & {"region", "size"})
        np.testing.assert_array_equal(joined, np.hstack(list(map(described, families, each))))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("glcm+lbp:region=leaf", "would not reach all of the join: not glcm"),
        ("dwt+haralick:levels=4", "means different things"),
        ("glcm:levels=8", "changes nothing in glcm"),
        ("lbp:segmenter=1", "Set region=leaf"),
        ("glcm:equalisation=off:tiles=4", "changes nothing"),
        ("shape:segmentation=off", "can be turned on and off"),
        ("lbp+plus:segmentation=off", "not plus-local"),
        ("lbp:radii=1:radii=2", "twice"),
    ],
)
def test_a_setting_that_cannot_do_as_named_is_refused(name, message):
    with pytest.raises(fadm.InputError, match=message):
        fadm.make_model(name)


def test_a_sweep_gives_each_row_the_settings_that_act_on_it():
    models = [(fadm.make_model(name), name) for name in ("dwt", "glcm", "haralick")]
    grid = {"segmenter": [1, 2], "region": ["photo", "leaf"], "dwt.levels": [1, 3]}
    own = [list(each) for each in own_grids(models, grid)]
    assert own == [["dwt.levels"], [], ["segmenter", "region"]]
    with pytest.raises(fadm.InputError, match="means different things"):
        own_grids(models, {"levels": [2, 4]})


@pytest.mark.parametrize("chosen", ["region=leaf:segmentation=off", "segmentation=off:region=leaf"])
def test_segmentation_off_reaches_every_family_in_any_order(chosen):
    assert {part.region for part in fadm.make_model(f"classical:{chosen}")[0].parts()} == {"photo"}


def test_a_union_is_a_join_too():
    union = make_pipeline(make_union(fadm.LBPFeatures(), fadm.GLCMFeatures()), SVC())
    with pytest.raises(fadm.InputError, match="not glcmfeatures"):
        own_grids([(union, "mine")], {"region": ["leaf"]})


def test_a_taught_segmenter_stays_taught_and_has_a_name_of_its_own():
    taught = fadm.TaughtSegmenter().fit([DRAWN.image], [DRAWN.lesion])
    model = clone(with_settings(fadm.make_model("shape+ngtdm"), {"segmenter": taught}, ""))
    assert model[0].parts()[0].segmenter.identity() == taught.identity()
    assert value_text(taught) != value_text(fadm.TaughtSegmenter())


def test_two_regions_of_one_family_are_two_families():
    leaf, lesion = (fadm.LawsFeatures(region=region) for region in ("leaf", "lesion"))
    named = fadm.JoinedFeatures([("leaf", leaf), ("lesion", lesion)]).get_feature_names_out()
    assert named[[0, 15]].tolist() == ["laws-leaf_LL", "laws-lesion_LL"]
    assert pd.Index(fadm.JoinedFeatures([leaf, lesion]).get_feature_names_out()).is_unique


class Band(fadm.FeatureExtractor):
    version = 1

    def __init__(self, device=0, resume=0):
        self.device, self.resume = device, resume

    def feature_names(self):
        return ["band_mean"]

    def transform_one(self, image):
        return [image[..., self.device + self.resume].mean()]


def test_a_users_parameter_may_have_the_name_of_a_local_setting():
    bands = fadm.JoinedFeatures([Band(), Band(1), Band(1, 1)])
    assert bands.transform([np.full((4, 4, 3), (1, 2, 3), np.uint8)]).tolist() == [[1, 2, 3]]
    assert own_grids([(make_pipeline(Band(), SVC()), "")], {"device": [0, 1]})[0]


@pytest.mark.parametrize(
    "last",
    [
        RFE(SVC(kernel="linear")),
        LinearDiscriminantAnalysis(),
        KMeans(2),
        PCA(),
        GridSearchCV(RFE(SVC(kernel="linear")), {"step": [1]}),
    ],
    ids=lambda step: type(step).__name__,
)
def test_a_stage_keeps_a_last_step_that_transforms_and_gains_none(last):
    for stage in make_pipeline(fadm.LawsFeatures(), last), last:
        kinds = [type(step) for step in with_classifier(stage, KNeighborsClassifier())]
        assert kinds[-2:] == [type(last), KNeighborsClassifier]


def test_only_a_classifier_is_replaced():
    votes = make_pipeline(PCA(), VotingClassifier([("svc", SVC())]))
    assert list(map(type, with_classifier(votes, SVC()))) == [PCA, SVC]
    search = GridSearchCV(make_pipeline(SelectKBest(), SVC()), {"svc__C": [1]})
    with pytest.raises(fadm.InputError, match="SelectKBest inside"):
        with_classifier(make_pipeline(fadm.LawsFeatures(), search), "knn")
