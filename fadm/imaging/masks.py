"""Using the masks that a user drew in place of the paper's."""

import os
from collections.abc import Sequence

from sklearn.base import clone

from fadm.datasets.dataset import MASK_COLUMNS, Dataset
from fadm.datasets.legends import Legend
from fadm.engine.extractors import CombinedFeatures, FeatureExtractor
from fadm.engine.photo import Photo, as_photos
from fadm.engine.stage import Chain
from fadm.engine.transformer import UserMask
from fadm.imaging.stages import LabSegmenter, Preprocessor
from fadm.support.errors import InputError, check_choice
from fadm.support.files import PathLike


class MaskedFeatures(CombinedFeatures):
    """An extractor's features, with your own masks wherever it has a `LabSegmenter` or a region.

    For a `LabSegmenter`, the photo is blacked out first, and is not equalised, which would lift the
    black. With a ``leaf_mask`` alone, the paper's mask is found inside the leaf. A family with a
    ``region`` takes it from these masks, and its segmenter finds the rest.

    Parameters
    ----------
    extractor : FeatureExtractor
        It must learn nothing.
    columns : sequence of {"mask", "leaf_mask"}, default=("mask",)
        The masks that every photo must come with: give it a `Dataset`, or ``with_masks(dataset)``.
        No others are used, so with ``()`` a region is always the segmenter's.
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.
    cache : bool, default=True
        Whether to keep results for files on disk, by their content. It changes no result.

    Examples
    --------
    The first column, the area, is then that of the drawn lesions:

    >>> from PIL import Image
    >>> import fadm
    >>> drawn = fadm.draw_leaf("leaf_blast")
    >>> Image.fromarray(drawn.image).save("leaf.png")
    >>> Image.fromarray(drawn.lesion).save("drawn.png")
    >>> texture = fadm.ImageFeatures(fadm.TextureFeatures(), segment=fadm.LabSegmenter())
    >>> photo = fadm.MaskedImage("leaf.png", "drawn.png")
    >>> bool(fadm.MaskedFeatures(texture).transform([photo])[0, 0] == drawn.lesion.sum())
    True
    """

    def __init__(
        self,
        extractor: FeatureExtractor,
        columns: Sequence[str] = ("mask",),
        *,
        n_jobs: int | None = -1,
        cache: bool = True,
    ) -> None:
        self.extractor = extractor
        self.columns = columns
        self.n_jobs = n_jobs
        self.cache = cache

    def parts(self) -> list[FeatureExtractor]:
        return [self.extractor]

    def check_params(self) -> None:
        super().check_params()
        for column in self.columns:
            check_choice("mask column", column, MASK_COLUMNS)
        if not self.extractor.learns_nothing():
            raise InputError("MaskedFeatures needs an extractor that learns nothing.")

    def _chains_of_parts(self) -> list[Chain]:
        return [self._masked(chain) for chain in self.extractor.chains()]

    def _masked(self, chain: Chain) -> Chain:
        chain = tuple(stage.on_masks(tuple(self.columns)) for stage in chain)
        if not (self.columns and _segments(chain)):
            return chain
        plain = {"equalize": False, "normalize": False}
        stages = [
            clone(stage).set_params(**plain) if type(stage) is Preprocessor else stage
            for stage in chain
            if type(stage) is not LabSegmenter or "mask" not in self.columns
        ]
        return (UserMask(tuple(self.columns)), *stages)


def _segments(chain: Chain) -> bool:
    return any(type(stage) is LabSegmenter for stage in chain)


def on_masks(extractor: FeatureExtractor, dataset: Dataset) -> FeatureExtractor:
    """The extractor as every command runs it on this dataset."""
    if isinstance(extractor, MaskedFeatures):
        return extractor
    chains = extractor.chains()
    if any(stage.reads_masks() for chain in chains for stage in chain):
        # Even with no columns: a model must not use masks that it was not trained on.
        return MaskedFeatures(extractor, _columns_in_full(dataset))
    if any(map(_segments, chains)) and (columns := _columns_in_full(dataset)):
        return MaskedFeatures(extractor, columns)
    return extractor


def _columns_in_full(dataset: Dataset) -> tuple[str, ...]:
    """Whether a photo has a mask could give its class away, so all need one."""
    masks = dataset.mask_paths("mask")
    if any(masks) and not all(masks) and not dataset.paired:
        raise InputError(
            f"{dataset.names[masks.index('')]} has no mask, though other photos do. "
            "Give each photo one (all black, if it has no lesion), or drop the 'mask' column."
        )
    return tuple(column for column in MASK_COLUMNS if all(dataset.mask_paths(column)))


class MaskedImage(Photo):
    """A photo that stages see black outside its mask, unless they are there for the background.

    A family with a ``region`` sees the whole photo, and takes the leaves or lesions from these
    masks. Neither file is read until a stage needs it.

    Parameters
    ----------
    source : path
        The photo.
    mask_path : path
        Its lesions. The mask may be a scaled copy of the photo's frame.
    leaf_mask_path : path, optional
        Its leaves, for a model that was trained on those too.
    legend : dict, optional
        What the masks' values mean, as a `Dataset` holds it.

    Examples
    --------
    >>> from PIL import Image
    >>> import fadm
    >>> drawn = fadm.draw_leaf("leaf_blast")
    >>> Image.fromarray(drawn.image).save("leaf.png")
    >>> Image.fromarray(drawn.lesion).save("drawn.png")
    >>> image = fadm.ImageReader().transform([fadm.MaskedImage("leaf.png", "drawn.png")])[0]
    >>> bool((image.any(axis=2) == drawn.lesion).all())
    True
    """

    def __init__(
        self,
        source: PathLike,
        mask_path: PathLike,
        leaf_mask_path: PathLike | None = None,
        legend: Legend | None = None,
    ) -> None:
        given = zip(MASK_COLUMNS, (mask_path, leaf_mask_path), strict=True)
        masks = {column: os.fspath(path) for column, path in given if path}
        super().__init__(source, masks, (UserMask(),), legend=legend)

    @property
    def mask_path(self) -> str:
        return self.masks["mask"]


def with_masks(dataset: Dataset) -> Sequence[Photo | str]:
    """A dataset's photos, blacked out by its masks, for any stage or pipeline.

    Parameters
    ----------
    dataset : Dataset
        If it has a ``mask`` column, every photo needs one.

    Returns
    -------
    list
        A `MaskedImage` for each photo, or its path if the dataset names no masks.

    Examples
    --------
    >>> from pathlib import Path
    >>> import fadm
    >>> _ = Path("drawn.csv").write_text("path,label,mask\\n1.jpg,blast,lesions/1.png")
    >>> (photo,) = fadm.with_masks(fadm.load_dataset("drawn.csv"))
    >>> Path(photo.mask_path).parts[-2:]
    ('lesions', '1.png')
    """
    columns = _columns_in_full(dataset)
    if "mask" not in columns:
        return as_photos(dataset) if columns else list(dataset.paths)
    masks = (dataset.mask_paths(column) for column in MASK_COLUMNS)
    return [
        MaskedImage(path, mask, leaf, dataset.legend)
        for path, mask, leaf in zip(dataset.paths, *masks, strict=True)
    ]
