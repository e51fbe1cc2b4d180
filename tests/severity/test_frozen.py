"""The segmenters in files of formats 2 and 3 stay in use. `tests/pinned` holds their answers."""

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


@pytest.mark.parametrize(
    "name",
    [
        *("2-on-lesions", "2-skops-union", "2-skops-frozen-segmenter"),
        *("3-region-taught", "3-skops-frozen-segmenter"),
    ],
)
def test_an_old_model_is_saved_again_with_its_answers_and_no_more_trust(tmp_path, name):
    old = fadm.load_model(SAVED / f"format-{name}.fadm", trusted=TRUSTED)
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


def test_a_segmenter_of_format_3_that_is_taught_again_is_one_of_today():
    drawn = fadm.draw_leaf("brown_spot", 0, "white")
    again = fadm.load_model(SAVED / "format-3-segmenter.fadm").fit([drawn.image], [drawn.lesion])
    assert again.identity() == fadm.TaughtSegmenter().fit([drawn.image], [drawn.lesion]).identity()


def test_each_default_has_its_own_version():
    kinds = [*(fadm.LesionSegmenter(method=method) for method in (3, 2, 1)), LesionSegmenterV1()]
    assert [kind.versions() for kind in kinds] == [
        {"learnt_outlines": "1"},
        {"LesionSegmenter": "2"},
        {"first_masks": "1"},
        {"LesionSegmenterV1": "1"},
    ]
