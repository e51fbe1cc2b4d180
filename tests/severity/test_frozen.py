"""The segmenters in files of format 2 stay in use. `tests/pinned` holds their answers."""

from pathlib import Path

import numpy as np
import pytest
from pinned.pin import PHOTOS, TRUSTED
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import fadm
from fadm.persistence.frozen.segmenters import LesionSegmenterV1
from fadm.persistence.migrations import migrate_model

SAVED = Path(__file__).parents[1] / "models" / "saved"


@pytest.mark.parametrize("name", ["on-lesions", "skops-union", "skops-frozen-segmenter"])
def test_an_old_model_is_saved_again_with_its_answers_and_no_more_trust(tmp_path, name):
    old = fadm.load_model(SAVED / f"format-2-{name}.fadm", trusted=TRUSTED)
    fadm.save_model(old, tmp_path / "again.fadm")
    again = fadm.load_model(tmp_path / "again.fadm", trusted=TRUSTED)
    np.testing.assert_array_equal(again.predict_proba(PHOTOS[:2]), old.predict_proba(PHOTOS[:2]))


def test_an_old_taught_segmenter_measures_and_is_not_taught_again(tmp_path):
    old = fadm.load_model(SAVED / "format-2-segmenter.fadm")
    fadm.save_model(old, tmp_path / "again.fadm")
    found = fadm.segment(PHOTOS[0], segmenter=tmp_path / "again.fadm", min_lesion=0)
    expected = fadm.diseased_share(*old.masks(PHOTOS[0]))
    assert found.photos["diseased_share"].tolist() == [pytest.approx(expected)]
    with pytest.raises(fadm.InputError, match="Fit a new"):
        old.fit(PHOTOS)


def test_a_searchs_best_model_is_frozen_with_its_candidates():
    model = make_pipeline(fadm.LesionSegmenter(), fadm.TextureFeatures(), fadm.KNNClassifier(1))
    search = GridSearchCV(model, {"lesionsegmenter": [fadm.LesionSegmenter("leaf")]})
    search.best_estimator_ = make_pipeline(fadm.LesionSegmenter(), fadm.LesionSegmenter(method=1))
    migrate_model(search, 2)
    parts = [model[0], *search.param_grid["lesionsegmenter"], *search.best_estimator_]
    assert [type(part) is LesionSegmenterV1 for part in parts] == [True, True, True, False]


def test_each_default_has_its_own_version():
    kinds = fadm.LesionSegmenter(), fadm.LesionSegmenter(method=1), LesionSegmenterV1()
    assert [kind.versions() for kind in kinds] == [
        {"LesionSegmenter": "2"},
        {"first_masks": "1"},
        {"LesionSegmenterV1": "1"},
    ]
