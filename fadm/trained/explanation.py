"""Which regions of a photo, and which feature families, drove a model's answer."""

import base64
import io
from collections.abc import Mapping
from dataclasses import dataclass, replace

import cv2
import numpy as np
import pandas as pd
from PIL import Image
from skimage.segmentation import slic
from sklearn.base import BaseEstimator

from fadm.datasets.images import ImageLike, as_rgb
from fadm.datasets.labels import spelt_as
from fadm.engine.photo import Photo, as_photo, pixels
from fadm.imaging.heat_map import heat_map
from fadm.imaging.preprocess import fit_within
from fadm.models.parts import declares_photos, learnt, live_steps, with_steps
from fadm.support.display import notebook_html
from fadm.support.errors import InputError, check_whole
from fadm.support.parallel import Progress, silent
from fadm.support.seeds import RandomState, as_seed
from fadm.trained.model import TrainedModel, answer_with
from fadm.trained.prediction import as_trained, diagnose

LONGEST_SIDE, REGION_SIDE = 768, 192
REGIONS, HIDDEN_SHARE, BATCH = 60, 0.25, 64
LEAST_LOG_ODDS = 0.05
"""Full colour never stands for less than this, so that a model's indifference looks pale."""


@dataclass(frozen=True, eq=False)
class Explanation:
    """What `explain` returns. Effects are changes in the log-odds of `label`, or in a number.

    A notebook shows it as a heat map.

    Attributes
    ----------
    label : object
        The class or grade that is explained. None for a regressor, whose prediction is.
    answer : Series
        The photo's row of `diagnose`.
    image : ndarray of uint8, of shape (height, width, 3)
        The photo, at no more than 768 pixels a side.
    heat : ndarray of shape (height, width)
        How much each pixel's region speaks for the label, or against it if negative.
    families : Series
        The same for each feature family, largest first. Empty for a CNN or after `adapt`.
    faithfulness : float
        The share of the model's reactions to hidden regions that the map accounts for
        (adjusted R², from 0 to 1).

    Examples
    --------
    >>> import fadm
    >>> labels = ["healthy", "leaf_blast"] * 3
    >>> photos = [fadm.draw_leaf(name, n).image[::4, ::4] for n, name in enumerate(labels)]
    >>> model = fadm.make_model("border").fit(photos, labels)
    >>> why = fadm.explain(model, photos[0], samples=120)
    >>> why.heat.shape, list(why.families.index)
    ((64, 64), ['border'])
    """

    label: object
    answer: pd.Series
    image: np.ndarray
    heat: np.ndarray
    families: pd.Series
    faithfulness: float

    def picture(self) -> Image.Image:
        """Draw the photo beside its map: red regions speak for the label, and blue ones against.

        Returns
        -------
        PIL.Image.Image
            The picture that ``fadm explain`` writes.
        """
        limit = max(float(np.abs(self.heat).max()), 1e-12 if self.label is None else LEAST_LOG_ODDS)
        title, scale = "Red regions raise the prediction, and blue ones lower it.", f"{limit:.2g}"
        if self.label is not None:
            name = str(self.label)  # The built-in font has no other scripts.
            name = f'"{name[:60]}"' if name.isascii() and name.isprintable() else "the answer"
            title, scale = f"Red regions speak for {name}, and blue ones against.", f"{limit:.2f}"
        legend = f"-{scale} to +{scale}{'' if self.label is None else ' in log-odds'}. "
        legend += f"The map accounts for {self.faithfulness:.0%} of the model's reactions."
        return heat_map(self.image, self.heat, limit, title, legend)

    def headline(self) -> str:
        """The answer, and how sure it is."""
        answer = self.answer.dropna()
        if "confidence" in answer:
            return f"{answer['predicted']}, with {answer['confidence']:.1%} confidence"
        if "predicted_low" in answer:
            middle, low, high = answer[["predicted", "predicted_low", "predicted_high"]]
            return f"{middle:.4g} (95% interval {low:.4g} to {high:.4g})"
        return str(answer["predicted"])

    def __repr__(self) -> str:
        name = self.answer["predicted"] if self.label is None else self.label
        return f"Explanation({name}, faithfulness {self.faithfulness:.2f})"

    def _repr_html_(self) -> str:
        self.picture().save(png := io.BytesIO(), "PNG")
        source = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
        figure = f'<img src="{source}" alt="The photo and its heat map" style="max-width: 100%">'
        column = f"effect on {'the prediction' if self.label is None else self.label}"
        effects = self.families.rename_axis("family").reset_index(name=column)
        return notebook_html(self.headline(), effects, figure=figure)


def explain(
    model: TrainedModel | BaseEstimator,
    image: ImageLike | Photo,
    *,
    covariates: Mapping[str, object] | None = None,
    label: object = None,
    samples: int = 320,
    random_state: RandomState = 0,
    progress: Progress = silent,
) -> Explanation:
    """Explain any model's answer, by hiding regions and watching it change.

    The photo is cut into about 60 regions of like colour. In each of `samples` copies a random
    quarter of them is wiped to the median colour around it, and a linear fit shares the change
    in log-odds, or in a number, among the regions, much as in LIME [1]_.

    Parameters
    ----------
    model : TrainedModel or fitted Pipeline
        From `train`, `adapt` or `load_model`, or any pipeline that predicts from photos.
    image : path, array, PIL image or MaskedImage
        One photo.
    covariates : dict, optional
        Its value in each column, for a model that was trained with covariates.
    label : object, optional
        The class or grade to explain. By default, the predicted one.
    samples : int, default=320
        The copies to try, at least 120. More give a steadier map.
    random_state : int, RandomState or None, default=0
        Draws the regions to hide.
    progress : callable, optional
        Called as ``progress(stage, done, total)``.

    Returns
    -------
    Explanation
        The effect of each region, and of each feature family.

    See Also
    --------
    write_heat_map : Saves it as a picture.

    References
    ----------
    .. [1] Ribeiro, M. T., Singh, S. and Guestrin, C. (2016). "Why should I trust you?": explaining
       the predictions of any classifier. arXiv:1602.04938.

    Examples
    --------
    The hottest region holds a lesion:

    >>> import fadm
    >>> labels = ["healthy", "leaf_blast"] * 4
    >>> *known, new = (fadm.draw_leaf(name, n, "white") for n, name in enumerate(labels))
    >>> model = fadm.make_model("plus").fit([leaf.image for leaf in known], labels[:-1])
    >>> why = fadm.explain(model, new.image, samples=120)
    >>> str(why.label), bool(new.lesion[why.heat == why.heat.max()].any())
    ('leaf_blast', True)
    """
    check_whole("samples", samples, 2 * REGIONS, 10**5)
    model = as_trained(model)
    if covariates or model.covariates:
        cells = {name.casefold(): str(value) for name, value in (covariates or {}).items()}
        if cells.keys() != set(map(str.casefold, model.covariates)):
            wanted = ",".join(f"{name}=VALUE" for name in model.covariates)
            raise InputError(
                f"Give --covariates {wanted}." if wanted else "The model has no covariates."
            )
        image = replace(as_photo(image), cells=cells)
    answer = diagnose(model, [image]).iloc[0]
    column, given = _column(model, answer["predicted"], label), as_photo(image)
    photo = _within(as_rgb(pixels(given)), LONGEST_SIDE)
    regions, wiped = _regions(photo)
    random = np.random.default_rng(as_seed(random_state, None))
    hidden = random.random((samples, regions.max() + 1)) < HIDDEN_SHARE
    # Hiding regions takes a photo out of distribution, which must not count for or against them.
    model = replace(model, sharpness=model.sharpness if model.adaptation else None, texture=None)
    responses: list[float] = []
    for start in range(0, samples, BATCH):
        masks = (row.view(np.uint8)[regions] for row in hidden[start : start + BATCH])
        copies = [cv2.copyTo(wiped, mask, photo.copy()) for mask in masks]
        inputs = [_like(given, copy) for copy in copies]
        if column is None:
            responses.extend(np.ravel(model.pipeline.predict(inputs)))
        else:
            responses.extend(_log_odds(model.predict_proba(inputs), column))
        progress("Hiding regions", len(responses), samples)
    effects, faithfulness = _share_out(~hidden, np.array(responses))
    families = _families(model, given, as_photo(_like(given, wiped)), column)
    label = None if column is None else model.classes_.tolist()[column]
    return Explanation(label, answer, photo, effects[regions], families, faithfulness)


def _column(model: TrainedModel, predicted: object, label: object) -> int | None:
    """That of the label among the probabilities. None for a regressor."""
    if learnt(model.pipeline, "classes_") is None and not model.adaptation:
        if label is not None:
            raise InputError("This model predicts a number, so there is no label to choose.")
        return None
    names, label = list(map(str, model.classes_)), predicted if label is None else label
    if (name := spelt_as([str(label)], names)[0]) not in names:
        raise InputError(f"The model has no label {label!r}. It has: {', '.join(names)}.")
    return names.index(name)


def _like(given: Photo, image: np.ndarray) -> Photo | np.ndarray:
    """Other pixels, with the photo's masks and covariates."""
    own = replace(given, source=image, stages=(), shown=str(given))
    return own if given.masks or given.cells else image


def _within(image: np.ndarray, side: int) -> np.ndarray:
    return fit_within(image, min(side, max(image.shape[:2])))


def _regions(photo: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's region, and the photo with all detail wiped out."""
    small, size = _within(photo, REGION_SIDE), photo.shape[1::-1]
    regions = slic(small, REGIONS, compactness=20, sigma=1, start_label=0).astype(np.uint16)
    wiped = cv2.medianBlur(small, max(small.shape[:2]) // 8 * 2 + 1)
    return cv2.resize(regions, size, interpolation=cv2.INTER_NEAREST), cv2.resize(wiped, size)


def _log_odds(probabilities: np.ndarray, column: int) -> np.ndarray:
    """From the other classes' sum, which keeps its digits where a sure model's own rounds to 1."""
    floored = np.maximum(probabilities.astype(float), 1e-300)
    return np.log(floored[:, column]) - np.log(np.delete(floored, column, axis=1).sum(axis=1))


def _share_out(shown: np.ndarray, odds: np.ndarray) -> tuple[np.ndarray, float]:
    design, odds = shown - shown.mean(axis=0), odds - odds.mean()
    effects = np.linalg.lstsq(design, odds)[0]
    unexplained = np.sum((odds - design @ effects) ** 2) / max(len(odds) - len(effects) - 1, 1)
    spread = odds.var(ddof=1)
    return effects, max(0.0, 1 - unexplained / spread) if spread > 1e-12 else 0.0


def _families(model: TrainedModel, photo: Photo, wiped: Photo, column: int | None) -> pd.Series:
    """What is lost when each family's features are replaced by their training means.

    A model that keeps no means has those of the photo with its detail wiped out instead.
    """
    steps = live_steps(model.pipeline)
    last = max((at for at, (_, step) in enumerate(steps) if declares_photos(step)), default=-1)
    named = hasattr(steps[last][1], "get_feature_names_out")  # scikit-learn has no tag for it.
    if model.adaptation or not named or last in (-1, len(steps) - 1):
        return pd.Series(dtype=float)
    names = steps[last][1].get_feature_names_out()
    table, rest = [photo, wiped], with_steps(model.pipeline, steps[last + 1 :])
    for _, step in steps[: last + 1]:
        table = step.transform(table)
    row, usual = np.asarray(table)
    means = learnt(rest[0], "mean_")
    family_of = np.array([name.split("__")[-1].split("_")[0] for name in names])
    families = np.unique(family_of)
    replaced = np.where(family_of == families[:, None], usual if means is None else means, row)
    rows = np.vstack([row, replaced])
    inputs = pd.DataFrame(rows, columns=names) if isinstance(table, pd.DataFrame) else rows
    if column is None:
        found = np.ravel(rest.predict(inputs))
    else:
        found = _log_odds(answer_with(rest, inputs, model.target)[1], column)
    return pd.Series(found[0] - found[1:], families).sort_values(ascending=False)
