"""What all feature extractors share, and how they combine."""

import copy
from abc import abstractmethod
from collections import Counter
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from fadm.engine.photo import Photo, Photos, as_photos
from fadm.engine.stage import ROW, Chain, decode_size
from fadm.engine.tables import read_tables
from fadm.engine.transformer import ImageTransformer
from fadm.support.errors import InputError
from fadm.support.parallel import Work


class FeatureExtractor(ImageTransformer):
    """The base of stages that turn each photo into a named row. Subclass it for your own.

    A subclass defines `transform_one` and `feature_names`, and is then a scikit-learn transformer
    of photos. Unless it defines `fit`, `compare` runs it once a photo, outside the folds. Set the
    class attribute ``version`` to have its rows cached, and raise that when code outside the class
    changes them. On its own it uses one thread and no cache, unless it has the parameters
    ``n_jobs`` and ``cache``.

    See Also
    --------
    ImageFeatures : Runs an extractor after other stages, on all cores and with the cache.

    Examples
    --------
    >>> import numpy as np
    >>> import fadm
    >>> class MeanColour(fadm.FeatureExtractor):
    ...     def feature_names(self):
    ...         return ["mean_red", "mean_green", "mean_blue"]
    ...
    ...     def transform_one(self, image):
    ...         return image.mean(axis=(0, 1))
    >>> photo = np.array([[[10, 100, 0], [30, 200, 0]]], np.uint8)
    >>> MeanColour().set_output(transform="pandas").transform([photo])
       mean_red  mean_green  mean_blue
    0      20.0       150.0        0.0
    """

    gives = ROW
    cache: bool = False

    @abstractmethod
    def feature_names(self) -> list[str]:
        """Name the columns.

        Returns
        -------
        list of str
            One name a column, each starting with its family and an underscore.
        """

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        """The columns' names, as scikit-learn asks for them.

        Parameters
        ----------
        input_features : None
            Ignored.

        Returns
        -------
        ndarray of str, of shape (n_features,)
            One name a column.
        """
        return np.array(self.feature_names(), object)

    def transform(self, X: Photos) -> np.ndarray:
        """Read and describe photos. One that cannot be read raises an `ImageError`.

        Parameters
        ----------
        X : sequence of paths, arrays or PIL images, or Dataset
            The photos, in RGB or grey, of any sizes.

        Returns
        -------
        ndarray of shape (n_photos, n_features)
            One row a photo, in order.
        """
        self.check_params()
        return read_tables(as_photos(X), [self.chains()], Work(self.n_jobs, self.cache)).tables[0]


class CombinedFeatures(FeatureExtractor):
    """Extractors side by side, after any stages that they share. A subclass defines `parts`."""

    @abstractmethod
    def parts(self) -> list[FeatureExtractor]:
        """The extractors, in column order."""

    def before(self) -> list[ImageTransformer]:
        return []

    def _chains(self) -> list[Chain]:
        return [(self,)] if self.overrides("transform_one") else self._chains_of_parts()

    def _chains_of_parts(self) -> list[Chain]:
        before = [stage for step in self.before() for stage in step.chains()[0]]
        return [(*before, *chain) for part in self.parts() for chain in part.chains()]

    def feature_names(self) -> list[str]:
        return [name for part in self.parts() for name in part.feature_names()]

    def decode_size(self) -> int:
        return max(map(decode_size, self._chains_of_parts()))

    def check_params(self) -> None:
        for stage in (*self.before(), *self.parts()):
            if not isinstance(stage, ImageTransformer):
                raise InputError(f"{stage!r} is no image stage. Join it with a Pipeline instead.")
            stage.check_params()

    def learns_nothing(self) -> bool:
        return super().learns_nothing() and self._parts_learn_nothing()

    def _parts_learn_nothing(self) -> bool:
        return all(stage.learns_nothing() for stage in (*self.before(), *self.parts()))

    def fit(self, X: Photos, y: ArrayLike | None = None) -> Self:
        """Check the settings, and fit any parts that learn, in place.

        Parameters
        ----------
        X : sequence of paths, arrays or PIL images, or Dataset
            The photos, in RGB or grey, of any sizes.
        y : array-like of shape (n_photos,), optional
            The labels, for parts that learn.

        Returns
        -------
        self
            Fitted.
        """
        super().fit(X)
        if not self._parts_learn_nothing():
            for stage in self.before():
                X = stage.fit_transform(X, y)
            for part in self.parts():
                part.fit(X, y)
        return self

    def transform(self, X: Photos) -> np.ndarray:
        if self._parts_learn_nothing():
            return super().transform(X)
        for stage in self.before():
            X = stage.transform(X)
        return np.hstack([part.transform(X) for part in self.parts()])

    def transform_one(self, image: np.ndarray) -> np.ndarray:
        return read_tables([Photo(image)], [self._chains_of_parts()], Work()).tables[0][0]


class JoinedFeatures(CombinedFeatures):
    """The columns of several extractors, side by side, from one reading of each photo.

    As in scikit-learn's ``FeatureUnion``, ``lbp__radii`` is a parameter of the one named "lbp". A
    parameter that all of them have, such as ``region``, can be set for all by `set_params`. Follow
    it with `FamilyScaler`, so that no family outweighs another by its width.

    Parameters
    ----------
    extractors : sequence of FeatureExtractor, or of (str, FeatureExtractor)
        In the order of their columns. Stages that they share run once. Without names, an
        `LBPFeatures` is "lbp", and two are "lbp-1" and "lbp-2". Where columns would share a name,
        each extractor's name is added to its family's, as in ``lbp-1_r1_0``.
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.
    cache : bool, default=True
        Whether to keep results for files on disk, by their content. It changes no result.

    See Also
    --------
    make_model : Makes one, with its scaler and classifier, from a name such as "lbp+colour".

    Examples
    --------
    One radius gives 10 patterns, and there are 15 energies:

    >>> import fadm
    >>> both = fadm.JoinedFeatures([fadm.LBPFeatures(), fadm.LawsFeatures()])
    >>> both = both.set_params(region="leaf", lbp__radii=1)
    >>> both.transform([fadm.draw_leaf("brown_spot").image]).shape
    (1, 25)
    """

    def __init__(
        self,
        extractors: Sequence[FeatureExtractor | tuple[str, FeatureExtractor]],
        *,
        n_jobs: int | None = -1,
        cache: bool = True,
    ) -> None:
        self.extractors = extractors
        self.n_jobs = n_jobs
        self.cache = cache

    def parts(self) -> list[FeatureExtractor]:
        return [part[-1] if isinstance(part, list | tuple) else part for part in self.extractors]

    def _by_name(self) -> dict[str, FeatureExtractor]:
        kinds = [type(part).__name__.removesuffix("Features").lower() for part in self.parts()]
        by_name = {}
        for at, (kind, part) in enumerate(zip(kinds, self.extractors, strict=True)):
            number = f"-{kinds[: at + 1].count(kind)}" if kinds.count(kind) > 1 else ""
            name, extractor = part if isinstance(part, list | tuple) else (kind + number, part)
            by_name[name] = extractor
        if len(by_name) < len(kinds):
            raise InputError("Each extractor of a join needs a name of its own.")
        return by_name

    def feature_names(self) -> list[str]:
        columns = {name: part.feature_names() for name, part in self._by_name().items()}
        counts = Counter(column for own in columns.values() for column in own)
        for name, own in columns.items():
            if any(counts[column] > 1 for column in own) and not self.is_of_format_3():
                columns[name] = [_marked(column, name) for column in own]
        return [column for own in columns.values() for column in own]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params = super().get_params(deep)
        for name, part in self._by_name().items() if deep else ():
            params[name] = part
            if isinstance(part, BaseEstimator):
                params |= {f"{name}__{key}": value for key, value in part.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        self.extractors = params.pop("extractors", self.extractors)
        if params.keys() & (parts := self._by_name()).keys():
            self.extractors = [(name, params.pop(name, part)) for name, part in parts.items()]
        for key in params.keys() - self.get_params().keys():
            if all(key in part.get_params() for part in self.parts()):
                params = {f"{name}__{key}": params[key] for name in parts} | params
                del params[key]
        return super().set_params(**params)


def _marked(column: str, name: str) -> str:
    """With the name of its extractor as a part of its family.

    >>> _marked("lbp_r1_0", "lbp-2"), _marked("lbp_r1_0", "whole_leaf")
    ('lbp-2_r1_0', 'lbp-whole-leaf_r1_0')
    """
    family, underscore, rest = column.partition("_")
    mark = name.replace("_", "-").removeprefix(f"{family}-")
    return f"{family}-{mark}{underscore}{rest}"


class JoinedFamilies(JoinedFeatures):
    """Make a `JoinedFeatures`, with one region, segmenter or size for its classical families.

    Parameters
    ----------
    families : sequence of (str, FeatureExtractor)
        In the order of their columns. They are copied.
    region : {"photo", "leaf", "lesion"}, optional
        In place of that of each family that has a region.
    segmenter : str, int, function or object, optional
        In place of theirs.
    size : int, optional
        In place of theirs.
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.
    cache : bool, default=True
        Whether to keep results for files on disk, by their content. It changes no result.

    Examples
    --------
    >>> import fadm
    >>> fadm.JoinedFamilies([("lbp", fadm.LBPFeatures())], size=256)
    JoinedFeatures(extractors=[('lbp', LBPFeatures(size=256))])
    """

    def __new__(  # type: ignore[misc]
        cls,
        families: Sequence[tuple[str, FeatureExtractor]] = (),
        *,
        region: str | None = None,
        segmenter: object = None,
        size: int | None = None,
        n_jobs: int | None = -1,
        cache: bool = True,
    ) -> JoinedFeatures:
        joined = JoinedFeatures(copy.deepcopy(families), n_jobs=n_jobs, cache=cache)
        shared = {"region": region, "segmenter": segmenter, "size": size}
        for part in joined.parts():
            if shared.keys() <= part.get_params(deep=False).keys():
                part.set_params(**{key: v for key, v in shared.items() if v is not None})
        return joined


class ImageFeatures(CombinedFeatures):
    """Preprocess, segment and describe each photo in one pass, so that no image is kept.

    Its own `n_jobs` and `cache` apply to all of the pass.

    Parameters
    ----------
    extractor : FeatureExtractor
        What describes the result.
    preprocess : ImageTransformer, optional
        Applied first.
    segment : ImageTransformer, optional
        Applied second.
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.
    cache : bool, default=True
        Whether to keep results for files on disk, by their content. It changes no result.

    Examples
    --------
    The mask keeps the one brown pixel of four:

    >>> import numpy as np
    >>> import fadm
    >>> green, brown = [40, 160, 40], [150, 80, 30]
    >>> photo = np.array([[green, green], [green, brown]], np.uint8)
    >>> masked = fadm.ImageFeatures(fadm.TextureFeatures(), segment=fadm.LabSegmenter())
    >>> masked.set_output(transform="pandas").transform([photo])["texture_area"].item()
    1.0
    """

    def __init__(
        self,
        extractor: FeatureExtractor,
        preprocess: ImageTransformer | None = None,
        segment: ImageTransformer | None = None,
        *,
        n_jobs: int | None = -1,
        cache: bool = True,
    ) -> None:
        self.extractor = extractor
        self.preprocess = preprocess
        self.segment = segment
        self.n_jobs = n_jobs
        self.cache = cache

    def parts(self) -> list[FeatureExtractor]:
        return [self.extractor]

    def before(self) -> list[ImageTransformer]:
        return [stage for stage in (self.preprocess, self.segment) if stage is not None]


def after(stages: Sequence[ImageTransformer], extractor: FeatureExtractor) -> FeatureExtractor:
    """One extractor that runs the stages first."""
    for stage in reversed(stages):
        extractor = ImageFeatures(extractor, stage)
    return extractor
