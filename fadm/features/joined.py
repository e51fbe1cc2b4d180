"""Families side by side, under their names."""

import copy
from collections.abc import Sequence
from typing import Any, Self

from fadm.engine.extractors import CombinedFeatures, FeatureExtractor
from fadm.features.regional import RegionalFeatures
from fadm.features.regions import Segmenter
from fadm.support.errors import InputError

_FOR_ALL = ("region", "segmenter", "size")


class JoinedFamilies(CombinedFeatures):
    """Named extractors side by side, whose settings can be changed for one or for all.

    As in scikit-learn's ``FeatureUnion``, ``lbp__radii`` is a parameter of the one named "lbp".
    They share each photo's reading, masks and grey levels. Follow it with `FamilyScaler`, so that
    no family outweighs another by its width.

    Parameters
    ----------
    families : sequence of (str, FeatureExtractor)
        In the order of their columns.
    region : {"photo", "leaf", "lesion"}, optional
        In place of that of each family that has a region.
    segmenter : int or TaughtSegmenter, optional
        In place of theirs.
    size : int, optional
        In place of theirs.
    n_jobs : int or None, default=-1
        Threads: -1 is one a core. It changes no result.
    cache : bool, default=True
        Whether to keep results for files on disk, by their content. It changes no result.

    See Also
    --------
    make_model : Makes one, with its scaler and classifier, from a name such as "lbp+colour".

    Examples
    --------
    One radius gives 10 patterns, and there are 15 energies:

    >>> import fadm
    >>> both = fadm.JoinedFamilies([("lbp", fadm.LBPFeatures()), ("laws", fadm.LawsFeatures())])
    >>> both = both.set_params(region="leaf", lbp__radii=1)
    >>> both.transform([fadm.draw_leaf("brown_spot").image]).shape
    (1, 25)
    """

    def __init__(
        self,
        families: Sequence[tuple[str, FeatureExtractor]],
        *,
        region: str | None = None,
        segmenter: int | Segmenter | None = None,
        size: int | None = None,
        n_jobs: int | None = -1,
        cache: bool = True,
    ) -> None:
        self.families = families
        self.region = region
        self.segmenter = segmenter
        self.size = size
        self.n_jobs = n_jobs
        self.cache = cache

    def parts(self) -> list[FeatureExtractor]:
        own = self.get_params(deep=False)
        for_all = {name: own[name] for name in _FOR_ALL if own[name] is not None}
        return [
            copy.copy(family).set_params(**for_all)
            if for_all and isinstance(family, RegionalFeatures)
            else family
            for family in self._by_name().values()
        ]

    def _by_name(self) -> dict[str, FeatureExtractor]:
        pairs = self.families if isinstance(self.families, list | tuple) else []
        by_name = {p[0]: p[1] for p in pairs if isinstance(p, list | tuple) and len(p) == 2}
        if not by_name or len(by_name) < len(pairs):
            raise InputError("families must be pairs of a name and an extractor, each name once.")
        return by_name

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params = super().get_params(deep)
        if deep:
            for name, family in self._by_name().items():
                params[name] = family
                params |= {f"{name}__{key}": value for key, value in family.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        self.families = params.pop("families", self.families)
        if params.keys() & self._by_name().keys():
            self.families = [(name, params.pop(name, family)) for name, family in self.families]
        return super().set_params(**params)

    def __sklearn_clone__(self) -> Self:
        """A taught segmenter stays taught, as nothing here fits it."""
        clone = super().__sklearn_clone__()
        clone.segmenter = copy.deepcopy(self.segmenter)
        return clone
