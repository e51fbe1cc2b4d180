"""Teaching a segmenter, and measuring how well it agrees with work that it has not seen."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from fadm.datasets.dataset import Dataset
from fadm.datasets.loading import Data, load_photos
from fadm.report.teaching import teaching_printout
from fadm.severity.agreement import agreement, disagreement
from fadm.severity.lessons import read_lessons
from fadm.severity.strokes import read_sample, sample_files
from fadm.severity.taught import TaughtSegmenter
from fadm.severity.teaching import NextPhoto, Teaching, held_out, neediest
from fadm.support.errors import InputError
from fadm.support.files import PathLike
from fadm.support.outputs import claim_file, is_unedited
from fadm.support.parallel import Progress, Work, silent
from fadm.support.printout import Printout
from fadm.support.seeds import RandomState, as_seed

MOST_LESSONS = 200
MOST_UNEDITED = 20
"""Without any work of the user's, so many unedited masks are learnt from."""


def teach(
    dataset: Data | None = None,
    *,
    out: PathLike | None = None,
    samples: PathLike | None = None,
    legend: PathLike | Mapping[object, str] | None = None,
    random_state: RandomState = 0,
    n_jobs: int | None = -1,
    progress: Progress = silent,
) -> TaughtSegmenter:
    """Learn a segmenter from drawings, strokes or samples of colour, and measure it.

    Parameters
    ----------
    dataset : Dataset, DataFrame or path, optional
        Its ``mask`` column gives drawn lesions, its ``leaf_mask`` column outlines, and its
        ``strokes`` column PNGs that are blue on background, green on healthy tissue, red on
        lesions, and otherwise transparent. It may mark up to 200 photos. The next photo to teach
        is chosen among the others.
    out : path, optional
        A file to save the segmenter in. Without it nothing is written.
    samples : path, optional
        A folder with small pictures in ``healthy/``, ``lesion/`` and, to learn outlines,
        ``background/``. With it, `dataset` only offers the next photo.
    legend : path or dict, optional
        What the masks' values mean: "background", "leaf" or "lesion".
    random_state : int, RandomState or None, default=0
        Draws the pixels of drawings and samples, and the first weights. Strokes need no seed.
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.
    progress : callable, optional
        Called as ``progress(stage, done, total)``.

    Returns
    -------
    TaughtSegmenter
        Its ``agreement_`` has scores for "default" and, from up to four folds, "taught". Drawings
        give ``lesion_iou``, Lin's ``concordance`` [1]_ of the diseased percentage, its mean
        ``error`` in points, and any ``leaf_iou``. Strokes give ``stroke_accuracy``.
        ``next_photo_`` names the photo to teach next, and ``left_out_`` those not used.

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
    work = Work(n_jobs, False, progress)
    return _taught_and_saved(dataset, out, samples, legend, as_seed(random_state), work).segmenter


def run_teach(
    data: PathLike | None,
    out: Path,
    *,
    samples: PathLike | None = None,
    legend: PathLike | None = None,
    random_state: RandomState = 0,
    n_jobs: int | None = -1,
    progress: Progress = silent,
) -> Printout:
    """`fadm teach`. All the options are those of `teach`."""
    work = Work(n_jobs, False, progress)
    teaching = _taught_and_saved(data, out, samples, legend, as_seed(random_state), work)
    return teaching_printout(teaching, out)


def _taught_and_saved(
    data: Data | None,
    out: PathLike | None,
    samples: PathLike | None,
    legend: PathLike | Mapping[object, str] | None,
    seed: int,
    work: Work,
) -> Teaching:
    photos = _load(data, samples, legend)
    if out is None:
        return _teaching(photos, samples, seed, work)
    from fadm.trained.files import save_model

    inputs = [] if photos is None else photos.input_files()
    pictures = [] if samples is None else [file for part in sample_files(samples) for file in part]
    output = claim_file("teach", out, [*inputs, *pictures, legend])
    teaching = _teaching(photos, samples, seed, work)
    with output.writing() as draft:
        save_model(teaching.segmenter, draft / Path(out).name)
    return teaching


def _load(
    data: Data | None, samples: PathLike | None, legend: PathLike | Mapping[object, str] | None
) -> Dataset | None:
    if data is None and samples is None:
        raise InputError(
            "Give a manifest with a 'mask' or a 'strokes' column, or a folder of colour samples "
            "as --samples."
        )
    if data is None:
        return None
    photos = load_photos(data, by_manifest=True).with_legend(legend)
    return photos.subset(np.argsort(photos.paths, kind="stable"))


def _teaching(photos: Dataset | None, samples: PathLike | None, seed: int, work: Work) -> Teaching:
    segmenter = TaughtSegmenter(random_state=seed)
    if samples is None:
        assert photos is not None
        teaching = _from_lessons(segmenter, photos, work)
    else:
        teaching = _from_samples(segmenter, samples, photos, work)
    # A segmenter's file may be shared, so it names no folder.
    segmenter.agreement_ = teaching.agreement
    segmenter.n_drawings_ = teaching.n_drawings
    segmenter.next_photo_ = teaching.next_photo and _file_name(teaching.next_photo.name)
    segmenter.left_out_ = {_file_name(name): cause for name, cause in teaching.left_out.items()}
    return teaching


def _file_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def _from_samples(
    segmenter: TaughtSegmenter, samples: PathLike, photos: Dataset | None, work: Work
) -> Teaching:
    if photos is not None and _own_work(photos).any():
        raise InputError(
            "Teach from --samples, or from masks and strokes, but not both. With --samples, give "
            "plain photos or none."
        )
    files = sample_files(samples)
    segmenter.learn_colours([[read_sample(file) for file in part] for part in files])
    next_photo = None if photos is None else neediest(segmenter, photos, work)
    return Teaching(segmenter, next_photo, n_samples=sum(map(len, files)))


def _from_lessons(segmenter: TaughtSegmenter, photos: Dataset, work: Work) -> Teaching:
    is_own = _own_work(photos)
    taught, lessons = read_lessons(photos.subset(_rows_to_learn(photos, is_own)), work)
    segmenter.learn(lessons)

    scores = {"default": agreement(lessons, [lesson.photo.default for lesson in lessons])}
    next_photo = neediest(segmenter, photos.subset(np.flatnonzero(~is_own)), work)
    if not scores["default"]:
        scores = {}
    elif len(lessons) > 1 and (found := held_out(segmenter, lessons, _groups(taught, work), work)):
        scores["taught"] = agreement(lessons, found)
        worst = int(np.argmax(list(map(disagreement, lessons, found))))
        next_photo = next_photo or NextPhoto(taught.names[worst], is_taught=True)
    return Teaching(
        segmenter,
        next_photo,
        scores,
        taught.left_out,
        n_drawings=sum(lesson.drawing is not None for lesson in lessons),
        n_painted=sum(lesson.strokes is not None for lesson in lessons),
        n_unedited=sum(lesson.is_unedited for lesson in lessons),
    )


def _own_work(photos: Dataset) -> np.ndarray:
    """Whether each photo has strokes, or a drawing that is not just as `segment` wrote it."""
    files = zip(*map(photos.mask_paths, ("strokes", "mask", "leaf_mask")), strict=True)
    return np.array(
        [
            bool(strokes or not all(map(is_unedited, filter(None, [mask, leaf]))))
            for strokes, mask, leaf in files
        ],
        bool,
    )


def _rows_to_learn(photos: Dataset, is_own: np.ndarray) -> np.ndarray:
    """The user's own work, and too few unedited masks to drown it out."""
    own = np.flatnonzero(is_own)
    unedited = np.flatnonzero(~is_own & (np.array(photos.mask_paths("mask")) != ""))
    if len(own) > MOST_LESSONS or not len(own) + len(unedited):
        raise InputError(
            f"Teaching needs 1 to {MOST_LESSONS} photos with a file in a 'strokes', 'mask' or "
            f"'leaf_mask' column, and there are {len(own):,}. List a few that you have painted, or "
            "about 20 that you have drawn or corrected."
        )
    # Strokes are taught so as to overrule the masks, which then must not repeat their mistakes.
    masks, strokes = (np.array(photos.mask_paths(name))[own] for name in ("mask", "strokes"))
    n_drawn = sum(not is_unedited(mask) for mask in masks[(masks != "") & (strokes == "")])
    room = min(n_drawn if len(own) else MOST_UNEDITED, len(unedited), MOST_LESSONS - len(own))
    return np.union1d(own, unedited[np.arange(room) * len(unedited) // max(room, 1)])


def _groups(photos: Dataset, work: Work) -> np.ndarray:
    """Copies of a photo stay together, as do the groups that the user gave."""
    from fadm.evaluation.preparation import prepare  # Slow to load, and samples need none.

    return prepare(photos, [], work).groups
