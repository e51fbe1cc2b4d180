"""A model's answers for new photos, as a table."""

from contextlib import suppress

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from fadm.engine.photo import Photos, as_photos
from fadm.engine.stage import is_ours
from fadm.evaluation.predictions import PROBABILITY
from fadm.heads.novelty import is_another_source
from fadm.models.parts import declares_photos, learnt, live_steps
from fadm.support.errors import InputError
from fadm.support.parallel import Progress, Work, silent
from fadm.trained.model import Diagnoses, TrainedModel

FEWEST_TO_CALL_A_SOURCE = 5


def as_trained(model: TrainedModel | BaseEstimator) -> TrainedModel:
    """Any fitted classifier or regressor of photos, as a `TrainedModel`."""
    if isinstance(model, TrainedModel):
        return model
    pipeline = model if isinstance(model, Pipeline) else Pipeline([("classifier", model)])
    is_fitted = learnt(pipeline, "classes_") is not None or _is_fitted_regressor(pipeline)
    # scikit-learn counts a table's columns, and ours always declare photos.
    takes_table = is_ours(live_steps(pipeline)[0][1]) or learnt(pipeline, "n_features_in_")
    if not is_fitted or (takes_table and not declares_photos(pipeline)):
        raise InputError(
            "This model does not predict from photos. `fadm train` makes one that does."
        )
    return TrainedModel(pipeline)


def _is_fitted_regressor(pipeline: Pipeline) -> bool:
    with suppress(NotFittedError):
        check_is_fitted(pipeline)
        return is_regressor(pipeline)
    return False


def diagnose(
    model: TrainedModel | BaseEstimator,
    images: Photos,
    *,
    skip_unreadable: bool = False,
    n_jobs: int | None = -1,
    progress: Progress = silent,
) -> pd.DataFrame:
    """Predict for photos, with probabilities or intervals, and flag the unfamiliar ones.

    Parameters
    ----------
    model : TrainedModel or fitted Pipeline
        From `train`, `adapt` or `load_model`, or any pipeline that predicts from photos.
    images : sequence of paths, arrays or PIL images, or Dataset
        A `Dataset` brings its masks, for a model that was trained on masks.
    skip_unreadable : bool, default=False
        Whether to give an unreadable photo no row, where it would raise an `ImageError`. The
        result's ``attrs["left_out"]`` has its cause, by its path.
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.
    progress : callable, optional
        Called as ``progress(stage, done, total)``.

    Returns
    -------
    DataFrame
        Indexed by position: ``path``, ``predicted``, ``confidence``, ``unfamiliar``,
        ``novelty``, and ``probability:CLASS`` for each class. A photo is unfamiliar if its
        novelty is above 1. For numbers, ``predicted_low`` and ``predicted_high`` bound a 95%
        interval, in place of the confidence and the probabilities. A pipeline that did not
        come from `train` has no flag and no interval.
        ``attrs["another_source"]`` says whether the photos as a whole look like one.

    Examples
    --------
    >>> import numpy as np
    >>> import fadm
    >>> model = fadm.train(fadm.write_leaves("leaves", per_class=2), "texture", folds=2)
    >>> sky = np.full((64, 64, 3), (90, 150, 250), np.uint8)
    >>> fadm.diagnose(model, ["leaves/healthy/0000.png", sky])["unfamiliar"].tolist()
    [False, True]
    """
    model, photos = as_trained(model), as_photos(images)
    found, causes = model.read_and_answer(photos, Work(n_jobs, False, progress), skip_unreadable)
    positions = np.delete(np.arange(len(photos)), list(causes))
    names = [photo.name(position) for position, photo in enumerate(photos)]
    shown = found.probabilities
    if not model.has_probabilities:
        shown = np.full(shown.shape, np.nan)
    by_class = zip(model.classes_, shown.T, strict=True)
    columns = {
        "path": [names[position] for position in positions],
        "predicted": found.predicted,
        **certainty(model, found),
        "unfamiliar": pd.array(found.novelty, "Float64") > 1,
        "novelty": found.novelty,
        **{f"{PROBABILITY}{name}": column for name, column in by_class},
    }
    table = pd.DataFrame(columns, index=positions)
    table.attrs["left_out"] = {names[position]: cause for position, cause in causes.items()}
    table.attrs["another_source"] = looks_foreign(found.novelty, found.rank)
    return table


def certainty(model: TrainedModel, answers: Diagnoses) -> dict[str, np.ndarray]:
    """The columns of each number's interval, or of each answer's probability. NaN if unknown."""
    if model.target.is_numeric:
        ends = np.full((len(answers.predicted), 2), np.nan)
        if model.intervals:
            ends = model.intervals.around(answers.predicted, answers.novelty)
        return {"predicted_low": ends[:, 0], "predicted_high": ends[:, 1]}
    known = pd.Index(answers.predicted).isin(model.classes_) & model.has_probabilities
    return {"confidence": np.where(known, answers.probabilities.max(axis=1), np.nan)}


def looks_foreign(novelty: np.ndarray, rank: np.ndarray) -> bool:
    """Whether to tell the user that these photos are of another source."""
    return len(novelty) >= FEWEST_TO_CALL_A_SOURCE and is_another_source(novelty, rank)
