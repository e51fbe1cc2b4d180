"""A segmenter that learns what a lesion is from a few drawings."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple, Self

import cv2
import numpy as np
from sklearn.exceptions import NotFittedError

from fadm.datasets.images import as_rgb
from fadm.datasets.masks import fit_mask
from fadm.engine.photo import OpenPhoto, Photo, Photos, as_photos, pixels
from fadm.engine.run import Plan, run
from fadm.engine.stage import Stage
from fadm.engine.transformer import ImageTransformer
from fadm.imaging.preprocess import within_area
from fadm.imaging.segment import overlay
from fadm.segmentation.backdrop import fill_holes
from fadm.segmentation.leaf import DETAIL, Leaves, at_detail, find_leaves, leaf_crops
from fadm.segmentation.objects import pieces
from fadm.severity.drawn import masks_of, overlap
from fadm.severity.pixel_network import (
    leaf_inputs,
    lesion_inputs,
    recoloured,
    run_network,
    train_network,
)
from fadm.support.errors import InputError, check_choice
from fadm.support.parallel import Work, one_thread
from fadm.support.seeds import RandomState, as_seed

_LEAF_AREAS = (224**2, 1000**2)
_SMALL_LESION = 30
"""Leaves are shrunk until a small drawn lesion has this many pixels, within `_LEAF_AREAS`."""
_OUTLINE_AREA = 256**2
_ROWS, _COPIES, MEMBERS = 90_000, 3, 3


class Example(NamedTuple):
    """A photo with its drawn lesions, its leaves, and what the default makes of it."""

    rgb: np.ndarray
    leaf: np.ndarray
    lesion: np.ndarray
    outlined: bool
    default: Leaves


class ReadExample(Stage):
    gives = "an example"

    def decode_size(self) -> int:
        return DETAIL

    def apply(self, image: np.ndarray, photo: OpenPhoto) -> Example:
        if "mask" not in photo.photo.masks:
            raise InputError("it has no mask")
        default = find_leaves(rgb := at_detail(image))
        drawn = masks_of(rgb, photo, lambda *_: default)
        return Example(rgb, drawn.leaf, drawn.lesion, photo.drawing().leaf is not None, default)


class TaughtSegmenter(ImageTransformer):
    """Find lesions as a few drawings show them, and black out the rest.

    A small perceptron judges each pixel by its colour and surroundings, and by the default's own
    answer. Leaves are learnt too if their outlines are drawn and the default misses them. In a
    pipeline that is fitted on labels, wrap it in scikit-learn's ``FrozenEstimator``.

    Parameters
    ----------
    keep : {"lesion", "leaf"}, default="lesion"
        What `transform` leaves visible.
    random_state : int, RandomState or None, default=0
        Draws the pixels that it learns from, and the first weights.
    n_jobs : int or None, default=-1
        Threads: -1 is one a core. It changes no result.

    Attributes
    ----------
    leaf_area_ : int
        The pixels that a larger leaf is shrunk to.
    agreement_ : dict
        From `teach`: cross-validated scores, beside the default's.

    See Also
    --------
    teach : Fits one on a manifest, and measures it.

    Examples
    --------
    >>> import fadm
    >>> known, new = (fadm.draw_leaf("brown_spot", seed, "white") for seed in range(2))
    >>> segmenter = fadm.TaughtSegmenter().fit([known.image], [known.lesion])
    >>> leaf, lesion = segmenter.masks(new.image)
    >>> bool((lesion & new.lesion).sum() / (lesion | new.lesion).sum() > 0.8)
    True
    """

    def __init__(
        self, keep: str = "lesion", *, random_state: RandomState = 0, n_jobs: int | None = -1
    ) -> None:
        self.keep = keep
        self.random_state = random_state
        self.n_jobs = n_jobs

    def check_params(self) -> None:
        check_choice("part to keep", self.keep, ("lesion", "leaf"))

    def decode_size(self) -> int:
        return DETAIL

    def identity(self) -> str:
        learnt = [*vars(self).get("lesion_network_", []), *(vars(self).get("leaf_network_") or [])]
        return (
            super().identity()
            + hashlib.sha256(b"".join(map(np.ndarray.tobytes, learnt))).hexdigest()
        )

    def fit(self, X: Photos, y: Sequence | None = None) -> Self:  # type: ignore[override]
        """Learn from drawings.

        Parameters
        ----------
        X : Dataset with masks, or sequence of paths, arrays or PIL images
            The photos, in their own colours.
        y : sequence, optional
            For each photo, a boolean mask of its lesions, of shape (height, width), or a pair of
            masks: (leaf, lesion). By default, the dataset's.

        Returns
        -------
        self
            Fitted.
        """
        self.check_params()
        photos = as_photos(X)
        if y is None:
            results = run(photos, [Plan((ReadExample(),))], Work(self.n_jobs))
            return self.learn([result.outputs[0] for result in results])
        return self.learn([_example(photo, masks) for photo, masks in zip(photos, y, strict=True)])

    def learn(self, examples: Sequence[Example]) -> Self:
        """`fit`, for photos that have been read."""
        self.leaf_area_ = working_area(examples)
        with one_thread:
            return self.learn_samples([self.sample(e, len(examples)) for e in examples], MEMBERS)

    def sample(self, example: Example, among: int) -> list[np.ndarray]:
        """Some pixels' inputs and truths for the lesions, then for the outline."""
        seed = as_seed(self.random_state)
        random = np.random.default_rng([seed, int(example.rgb[::16, ::16].sum())])
        wanted, rows, truths = min(_ROWS // (among * _COPIES), 6000) + 1, [], []
        for box, crop, own in leaf_crops(example.rgb, example.leaf):
            crop, own = self._shrunk(crop, own)
            drawn = _shrunk_mask(example.lesion[box], own.shape).ravel()
            count = round(
                wanted * np.count_nonzero(example.leaf[box]) / np.count_nonzero(example.leaf)
            )
            for copy in range(_COPIES * bool(own.any())):
                where = random.choice(np.flatnonzero(own), count)
                rows.append(lesion_inputs(recoloured(crop, random) if copy else crop, own, where))
                truths.append(drawn[where])
        if not rows:
            raise InputError(
                "A drawing has no leaf to learn from. Give its outline as a leaf_mask."
            )
        samples = [np.vstack(rows), np.concatenate(truths)]
        if example.outlined:
            small = within_area(example.rgb, _OUTLINE_AREA)
            found, drawn = (
                _shrunk_mask(m, small.shape) for m in (example.default.leaf, example.leaf)
            )
            where = random.choice(found.size, 2 * wanted)
            samples += [
                leaf_inputs(small, found, where),
                drawn.ravel()[where],
                found.ravel()[where],
            ]
        return samples

    def learn_samples(self, samples: Sequence[list[np.ndarray]], members: int) -> Self:
        X, drawn = (np.concatenate([sample[k] for sample in samples]) for k in (0, 1))
        if drawn.all() or not drawn.any():
            raise InputError("The drawings must show both lesions and healthy tissue.")
        self.lesion_network_, self.leaf_network_ = (
            train_network(X, drawn, members, as_seed(self.random_state)),
            None,
        )
        if outlines := [sample[2:] for sample in samples if sample[2:]]:
            X, drawn, found = map(np.concatenate, zip(*outlines, strict=True))
            if overlap(found, drawn) < 0.95 and not drawn.all():
                network = train_network(X, drawn, 1, as_seed(self.random_state))
                if overlap(run_network(network, X) > 0, drawn) > overlap(found, drawn):
                    self.leaf_network_ = network
        return self

    def find(self, rgb: np.ndarray, leaf: np.ndarray | None = None) -> Leaves:
        """`masks`, with any doubt of the outline."""
        if "lesion_network_" not in vars(self):
            raise NotFittedError("This segmenter has not been taught. Call fit, or use `teach`.")
        if leaf is None and self.leaf_network_:
            leaf = self._outlines(rgb)
        return find_leaves(rgb, leaf, self._lesions)

    def masks(
        self, image: np.ndarray, leaf: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Find one photo's leaves, and the lesions on them.

        Parameters
        ----------
        image : path, array or PIL image
            The photo, in its own colours.
        leaf : ndarray of bool, of shape (height, width), optional
            The leaves, if they are known.

        Returns
        -------
        leaf : ndarray of bool, of shape (height, width)
            The leaves.
        lesion : ndarray of bool, of shape (height, width)
            The lesions. Each of their pixels is a leaf pixel.
        """
        return self.find(as_rgb(pixels(image, DETAIL)), leaf)[:2]

    def transform_one(self, image: np.ndarray) -> np.ndarray:
        leaf, lesion = self.masks(image)
        return overlay(as_rgb(image), leaf if self.keep == "leaf" else lesion)

    def _shrunk(self, crop: np.ndarray, leaf: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        small = within_area(crop, self.leaf_area_ * leaf.size // (int(leaf.sum()) or 1))
        return small, _shrunk_mask(leaf, small.shape)

    def _lesions(self, crop: np.ndarray, leaf: np.ndarray) -> np.ndarray:
        small, own = self._shrunk(crop, leaf)
        scores = np.zeros(own.shape, np.float32)
        if len(where := np.flatnonzero(own)):
            scores.ravel()[where] = run_network(
                self.lesion_network_, lesion_inputs(small, own, where)
            )
        return leaf & (
            cv2.resize(cv2.GaussianBlur(scores.clip(-3, 3), (3, 3), 0), leaf.shape[::-1]) > 0
        )

    def _outlines(self, rgb: np.ndarray) -> np.ndarray:
        assert self.leaf_network_
        small = within_area(rgb, _OUTLINE_AREA)
        found = _shrunk_mask(find_leaves(rgb, None, lambda _, leaf: leaf).leaf, small.shape)
        scores = run_network(self.leaf_network_, leaf_inputs(small, found, np.arange(found.size)))
        marked = cv2.resize(cv2.blur(scores.reshape(found.shape), (3, 3)), rgb.shape[1::-1]) > 0
        leaves, parts = np.zeros_like(marked), list(pieces(fill_holes(marked), 5e-4 * marked.size))
        for part in parts:
            leaves[part.box] |= part.mask & (part.area > 0.05 * max(other.area for other in parts))
        return leaves


def working_area(examples: Sequence[Example]) -> int:
    shares = np.sort(
        [
            spot.area / leaf.area
            for example in examples
            for leaf in pieces(example.leaf, 100)
            for spot in pieces(example.lesion[leaf.box] & leaf.mask)
        ]
    )
    # By area, so that stray pixels do not count.
    small = shares[np.searchsorted(shares.cumsum(), 0.1 * shares.sum())] if len(shares) else 1
    return int(np.clip(_SMALL_LESION / small, *_LEAF_AREAS))


def _shrunk_mask(mask: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return cv2.resize(mask * np.uint8(255), shape[1::-1], interpolation=cv2.INTER_AREA) > 127


def _example(photo: Photo, masks: np.ndarray | tuple[np.ndarray | None, np.ndarray]) -> Example:
    leaf, lesion = masks if isinstance(masks, tuple | list) else (None, masks)
    if np.ndim(lesion) != 2:
        raise InputError(
            "A segmenter is fitted on masks, not labels. To use one that is taught in a pipeline, "
            "wrap it: sklearn.frozen.FrozenEstimator(segmenter)."
        )
    default = find_leaves(rgb := at_detail(pixels(photo, DETAIL)))
    lesion = fit_mask(lesion, rgb.shape)
    outline = default.leaf | lesion if leaf is None else fit_mask(leaf, rgb.shape)
    return Example(rgb, outline, lesion & outline, leaf is not None, default)
