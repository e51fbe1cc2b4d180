"""A segmenter that learns what a lesion is from drawings, strokes or samples of colour."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple, Self

import cv2
import numpy as np
from sklearn.exceptions import NotFittedError

from fadm.datasets.dataset import Dataset
from fadm.datasets.masks import fit_mask
from fadm.engine.photo import Photos, as_photos
from fadm.segmentation.found import Doubt, Leaves
from fadm.segmentation.leaf import DETAIL, Crop, MaskingSegmenter, default_lesions, with_lesions
from fadm.segmentation.lesions import rim_width
from fadm.segmentation.outlines import Outline, drawn_outlines, outlines_among, search_sizes
from fadm.segmentation.pieces import grown, opened, overlap, shrunk
from fadm.severity import learning
from fadm.severity.examples import outline_view, view_of
from fadm.severity.lessons import Lesson, TeachingPhoto, read_lessons
from fadm.severity.mending import keeping_doubts, mended
from fadm.severity.painted_photos import as_painted
from fadm.severity.pixel_network import (
    Network,
    colour_inputs,
    lesion_inputs,
    outline_inputs,
    run_network,
)
from fadm.severity.stroke_lessons import Base, FromStrokes, learn_strokes
from fadm.support.errors import InputError
from fadm.support.parallel import Work, one_thread
from fadm.support.seeds import RandomState, as_seed

SAME_OUTLINE = 0.98
"""With this IoU, a learnt outline is the default's, which then stands, with its doubts."""
SURE = 1
"""A network is unsure of a pixel whose score is nearer to 0 than this: from 27% to 73%."""


class Judged(NamedTuple):
    """A photo's leaves, and the fraction of their area that the segmenter is unsure of."""

    leaves: Leaves
    unsure: float

    @property
    def need(self) -> tuple[bool, float]:
        """The larger it is, the more the photo would teach."""
        return bool(self.leaves.doubts), self.unsure


class TaughtSegmenter(MaskingSegmenter):
    """Find lesions as a few drawings, strokes or samples show them, and black out the rest.

    Drawings and samples train a small perceptron, which judges each pixel. Strokes correct its
    answers, or the default's, as little as they need to. On a painted photo, each painted pixel
    comes out as painted. In a pipeline that is fitted on labels, wrap it in scikit-learn's
    ``FrozenEstimator``.

    Parameters
    ----------
    keep : {"lesion", "leaf"}, default="lesion"
        What `transform` leaves visible.
    random_state : int, RandomState or None, default=0
        Draws the pixels of drawings and samples, and the first weights. Strokes need no seed.
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.

    Attributes
    ----------
    leaf_area_ : int or None
        The pixels that a larger leaf is shrunk to. None if it judges by colour alone.
    agreement_ : dict
        From `teach`: cross-validated scores, beside the default's.

    See Also
    --------
    teach : Fits one on a manifest or on samples of colour, and measures it.

    Examples
    --------
    >>> import fadm
    >>> known, new = (fadm.draw_leaf("brown_spot", seed, "white") for seed in range(2))
    >>> segmenter = fadm.TaughtSegmenter().fit([known.image], [known.lesion])
    >>> leaf, lesion = segmenter.masks(new.image)
    >>> bool((lesion & new.lesion).sum() / (lesion | new.lesion).sum() > 0.8)
    True
    """

    version = 3

    def __init__(
        self, keep: str = "lesion", *, random_state: RandomState = 0, n_jobs: int | None = -1
    ) -> None:
        self.keep = keep
        self.random_state = random_state
        self.n_jobs = n_jobs

    def decode_size(self) -> int:
        return DETAIL

    def identity(self) -> str:
        return super().identity() + _digest([self._networks(), vars(self).get("strokes_")])

    def _networks(self) -> list[Network | None]:
        return [vars(self).get(name) for name in ("lesion_network_", "leaf_network_")]

    @property
    def mends_outlines(self) -> bool:
        """Whether it has learnt to change the default's outlines."""
        return self.leaf_network_ is not None or bool(self._from_strokes().outline_correction)

    @property
    def mends_lesions(self) -> bool:
        """Whether it has learnt to change the default's lesions."""
        return bool(vars(self).get("lesion_network_") or self._from_strokes().lesion_correction)

    def _from_strokes(self) -> FromStrokes:
        return FromStrokes(*vars(self).get("strokes_", ()))

    def fit(self, X: Photos, y: Sequence | None = None) -> Self:  # type: ignore[override]
        """Learn from drawings or strokes.

        Parameters
        ----------
        X : Dataset with masks or strokes, or sequence of paths, arrays or PIL images
            The photos, in their own colours.
        y : sequence, optional
            For each photo, a boolean mask of its lesions, of shape (height, width), a pair of
            masks, (leaf, lesion), or its strokes, as RGBA of shape (height, width, 4). By
            default, the dataset's.

        Returns
        -------
        self
            Fitted.
        """
        self.check_params()
        if y is None:
            if not isinstance(X, Dataset):
                raise InputError("Give each photo's masks or strokes as y, or give a Dataset.")
            return self.learn(read_lessons(X, Work(self.n_jobs), skip=False)[1])
        pairs = zip(as_photos(X), y, strict=True)
        return self.learn([TeachingPhoto.of(photo).marked(marks) for photo, marks in pairs])

    def learn(self, lessons: Sequence[Lesson], members: int = learning.MEMBERS) -> Self:
        """`fit`, for photos that are open. Their order changes nothing."""
        lessons = sorted(lessons, key=lambda lesson: lesson.fingerprint)
        seed = as_seed(self.random_state)
        with one_thread:
            self.leaf_area_: int | None = learning.leaf_area(lessons)
            self.leaf_network_: Network | None = learning.outline_network(lessons, seed)
            self.lesion_network_ = learning.lesion_network(lessons, self.leaf_area_, members, seed)
            base = Base(_digest(self._networks()), self._base_outlines, self._base_lesions)
            self.strokes_ = tuple(learn_strokes(lessons, base))
        return self

    def learn_colours(self, samples: Sequence[Sequence[np.ndarray]]) -> Self:
        """Learn from rows of RGB: some samples each of background, healthy tissue and lesions."""
        with one_thread:
            networks = learning.colour_networks(samples, as_seed(self.random_state))
        self.leaf_area_, (self.leaf_network_, self.lesion_network_) = None, networks
        self.strokes_ = ()
        return self

    def find(self, rgb: np.ndarray, leaf: np.ndarray | None = None) -> Leaves:
        """`masks`, as each leaf with any doubt of it."""
        return self.judge(TeachingPhoto(rgb), leaf).leaves

    def judge(self, photo: TeachingPhoto, leaf: np.ndarray | None = None) -> Judged:
        """`find`, for a photo that is open, and with how unsure the segmenter is."""
        if "lesion_network_" not in vars(self):
            raise NotFittedError("This segmenter has not been taught. Call fit, or use `teach`.")
        unsure, taught = 0.0, self._from_strokes()
        parts = taught.parts_on(photo.rgb)

        def lesions(crop: Crop) -> tuple[np.ndarray, Doubt | None]:
            nonlocal unsure
            lesion, doubt, share = self._base_lesions(crop)
            if taught.painted:
                lesion, doubt, share = taught.lesions(crop, lesion, doubt, parts)
            unsure += np.count_nonzero(crop.mask) * share
            return lesion, doubt

        if leaf is None:
            outlines = taught.outlines(photo.rgb, self._base_outlines(photo), parts)
        else:
            leaf = fit_mask(leaf, photo.rgb.shape)
            outlines = drawn_outlines(leaf)
        leaves = with_lesions(photo.rgb, outlines, lesions)
        if parts is not None:
            leaves = as_painted(leaves, parts, may_add=leaf is None)
        return Judged(leaves, unsure / max(sum(leaf.area for leaf in leaves.each), 1))

    def _masks(self, rgb: np.ndarray, leaf: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        found = self.find(rgb, leaf)
        return found.leaf, found.lesion

    def _base_lesions(self, crop: Crop) -> tuple[np.ndarray, Doubt | None, float]:
        """A leaf's lesions before any strokes, any doubt, and the fraction that is unsure."""
        if not self.lesion_network_:
            return *default_lesions(crop), 0.0
        lesion, scores = self._by_colour(crop) if self.leaf_area_ is None else self._by_net(crop)
        return lesion, None, float((np.abs(scores) < SURE).mean()) if len(scores) else 0.0

    def _by_net(self, crop: Crop) -> tuple[np.ndarray, np.ndarray]:
        """A leaf's lesions, and the scores of its pixels."""
        assert self.leaf_area_
        default = default_lesions(crop)[0]
        view = view_of(crop, default, self.leaf_area_)
        where, scores = np.flatnonzero(view.leaf), np.zeros(view.leaf.shape, np.float32)
        if len(where):
            scores.ravel()[where] = run_network(self.lesion_network_, lesion_inputs(*view, where))
        return crop.leaf & mended(default, view.default, scores, view.leaf), scores.ravel()[where]

    def _by_colour(self, crop: Crop) -> tuple[np.ndarray, np.ndarray]:
        scores = run_network(self.lesion_network_, colour_inputs(crop.rgb[crop.leaf]))
        marked = np.zeros_like(crop.leaf)
        marked[crop.leaf] = scores > 0
        # At the leaf's rim colours mix with the background's, so only a lesion from within counts.
        rim = rim_width(crop.leaf)
        return marked & grown(marked & shrunk(crop.leaf, rim), rim), scores

    def _base_outlines(self, photo: TeachingPhoto) -> list[Outline]:
        if self.leaf_network_ is None:
            return photo.outlines
        sizes, default = search_sizes(photo.rgb), photo.leaf
        things = self._things(photo, sizes[0], default)
        if overlap(things, fit_mask(default, things.shape)) > SAME_OUTLINE:
            return photo.outlines
        found = outlines_among(
            things, sizes, lambda larger: self._things(photo, larger, default), any_colour=True
        )
        # The checks of an outline need a plain background. Without one, the default's doubt stays.
        return keeping_doubts(found, [outline for outline in photo.outlines if outline.in_field])

    def _things(self, photo: TeachingPhoto, rgb: np.ndarray, default: np.ndarray) -> np.ndarray:
        """What is no background, in this copy of the photo."""
        assert self.leaf_network_
        default = fit_mask(default, rgb.shape)
        if self.leaf_area_ is None:
            colours = colour_inputs(cv2.GaussianBlur(rgb, (3, 3), 0.6).reshape(-1, 3))
            inputs = np.column_stack([colours, default.ravel()])
            return opened(run_network(self.leaf_network_, inputs).reshape(default.shape) > 0, 1)
        small, small_default = outline_view(photo)
        inputs = outline_inputs(small, small_default, np.arange(small_default.size))
        scores = run_network(self.leaf_network_, inputs).reshape(small_default.shape)
        return mended(default, small_default, scores, np.ones_like(small_default))


def _digest(learnt: object) -> str:
    """Of arrays and numbers, nested in lists and tuples."""
    if isinstance(learnt, list | tuple):
        content = "".join(map(_digest, learnt)).encode()
    else:
        content = learnt.tobytes() if isinstance(learnt, np.ndarray) else repr(learnt).encode()
    return hashlib.sha256(content).hexdigest()
