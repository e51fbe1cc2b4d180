"""Teaching a segmenter, and measuring how well it agrees with drawings that it has not seen."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from sklearn.base import clone

from fadm.datasets.dataset import Dataset
from fadm.datasets.loading import load_photos
from fadm.engine.photo import as_photos
from fadm.engine.run import Plan, run
from fadm.segmentation.leaf import Leaves
from fadm.severity.taught import MEMBERS, Example, ReadExample, TaughtSegmenter, working_area
from fadm.support.errors import InputError
from fadm.support.files import PathLike
from fadm.support.parallel import Progress, Work, one_thread, run_tasks, silent
from fadm.support.seeds import RandomState, as_seed

FOLDS = 4
MOST_DRAWINGS = 200


def teach(
    dataset: Dataset | PathLike,
    *,
    legend: PathLike | Mapping[object, str] | None = None,
    random_state: RandomState = 0,
    n_jobs: int | None = -1,
    progress: Progress = silent,
) -> TaughtSegmenter:
    """Learn a segmenter from drawn or corrected masks, and measure how well it agrees with them.

    Parameters
    ----------
    dataset : Dataset or path
        Its ``mask`` column gives the lesions, and any ``leaf_mask`` column the outlines. Photos
        without a mask are passed over. About 20 drawings do, and 200 is the most.
    legend : path or dict, optional
        What the masks' values mean: "backdrop", "leaf" or "lesion".
    random_state : int, RandomState or None, default=0
        Draws the pixels that it learns from, and the first weights.
    n_jobs : int or None, default=-1
        Threads: -1 is one a core. It changes no result.
    progress : callable, optional
        Called as ``progress(stage, done, total)``.

    Returns
    -------
    TaughtSegmenter
        Its ``agreement_`` has ``lesion_iou``, Lin's ``concordance`` [1]_ of the diseased share,
        that share's mean ``error`` in points, and any ``leaf_iou``. They are given for "default"
        and, from up to four folds, "taught". ``left_out_`` names the drawings not used.

    References
    ----------
    .. [1] Lin, L. I. (1989). A concordance correlation coefficient to evaluate reproducibility.
       Biometrics 45, 255–268.

    Examples
    --------
    >>> from PIL import Image
    >>> import fadm
    >>> drawn = fadm.draw_leaf("leaf_blast", backdrop="white")
    >>> Image.fromarray(drawn.image).save("1.png")
    >>> Image.fromarray(drawn.lesion).save("1_mask.png")
    >>> segmenter = fadm.teach(".")
    >>> leaf, lesion = segmenter.masks("1.png")
    >>> bool((lesion == drawn.lesion).mean() > 0.99)
    True
    """
    dataset = dataset if isinstance(dataset, Dataset) else load_photos(dataset)
    dataset = dataset.with_legend(legend).subset(np.flatnonzero(dataset.mask_paths("mask")))
    if not 0 < len(dataset) <= MOST_DRAWINGS:
        raise InputError(
            f"Teaching needs 1 to {MOST_DRAWINGS} photos with a file in the 'mask' column, and "
            f"there are {len(dataset):,}. List about 20 that you have drawn or corrected."
        )
    plans, work = [Plan((ReadExample(),))], Work(n_jobs, False, progress)
    results = list(run(as_photos(dataset), plans, work, True, "Reading drawings"))
    dataset = dataset.without({row: r.failure.cause for row, r in enumerate(results) if r.failure})
    examples = [result.outputs[0] for result in results if result.outputs]

    segmenter = TaughtSegmenter(random_state=as_seed(random_state))
    segmenter.check_params()
    segmenter.leaf_area_ = working_area(examples)
    samples = list(run_tasks(segmenter.sample, [(e, len(examples)) for e in examples], n_jobs))
    with one_thread:
        segmenter.learn_samples(samples, MEMBERS)
        held_out = _held_out(segmenter, examples, samples, dataset, progress)
    segmenter.agreement_ = {"default": agreement(examples, [e.default for e in examples])}
    segmenter.agreement_ |= {"taught": agreement(examples, held_out)} if held_out else {}
    segmenter.n_drawings_ = len(examples)
    segmenter.left_out_ = {
        name.replace("\\", "/").split("/")[-1]: why for name, why in dataset.left_out.items()
    }
    return segmenter


def _held_out(
    taught: TaughtSegmenter,
    examples: list[Example],
    samples: list[list[np.ndarray]],
    dataset: Dataset,
    progress: Progress,
) -> list[Leaves]:
    """Each photo's masks from a segmenter that saw none of its group. Empty with too few."""
    folds = pd.factorize(dataset.paths if dataset.groups is None else dataset.groups)[0] % FOLDS
    found: dict[int, Leaves] = {}
    for fold in np.unique(folds):
        progress("Cross-validating", fold, folds.max() + 1)
        known = [samples[row] for row in np.flatnonzero(folds != fold)]
        if not any(sample[1].any() for sample in known) or all(sample[1].all() for sample in known):
            return []
        segmenter = clone(taught)
        segmenter.leaf_area_ = taught.leaf_area_
        segmenter.learn_samples(known, 1)
        found |= {
            row: segmenter.find(
                examples[row].rgb, None if segmenter.leaf_network_ else examples[row].default.leaf
            )
            for row in np.flatnonzero(folds == fold).tolist()
        }
    return [found[row] for row in range(len(examples))]


def agreement(drawn: Sequence[Example], found: Sequence[Leaves]) -> dict[str, float]:
    """Pooled IoU, and Lin's concordance and the mean error of the diseased percentage."""
    pairs = list(zip(drawn, found, strict=True))

    def pooled(masks: list[tuple[np.ndarray, np.ndarray]]) -> float:
        both, either = np.sum([[(a & b).sum(), (a | b).sum()] for a, b in masks], axis=0).tolist()
        return both / (either or 1)

    true, got = np.array(
        [[100 * m.lesion.sum() / (m.leaf.sum() or 1) for m in pair] for pair in pairs]
    ).T
    spread = true.var() + got.var() + (true.mean() - got.mean()) ** 2
    scores = {
        "lesion_iou": pooled([(a.lesion, b.lesion) for a, b in pairs]),
        "concordance": float(2 * np.mean((true - true.mean()) * (got - got.mean())) / spread)
        if spread
        else 1.0,
        "error": float(np.abs(true - got).mean()),
    }
    outlines = [(a.leaf, b.leaf) for a, b in pairs if a.outlined]
    return scores | ({"leaf_iou": pooled(outlines)} if outlines else {})
