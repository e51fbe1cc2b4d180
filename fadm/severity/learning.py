"""Training a segmenter's two networks: one for outlines, and one for lesions."""

from collections.abc import Callable, Sequence

import numpy as np

from fadm.segmentation.outlines import Outline
from fadm.segmentation.pieces import overlap
from fadm.severity.examples import (
    Examples,
    balanced,
    drawn_lesions,
    joined,
    outline_examples,
    painted_lesions,
)
from fadm.severity.lessons import Lesson, TeachingPhoto
from fadm.severity.pixel_network import (
    Network,
    Schedule,
    colour_inputs,
    leaning_to_default,
    marking_as_many,
    run_network,
    train_network,
)
from fadm.severity.strokes import BACKGROUND
from fadm.support.errors import InputError

MEMBERS = 3
"""The perceptrons that are averaged, if there are drawings."""
SMALL_LESION = 30
"""Leaves are shrunk until a small drawn lesion has this many pixels."""
LEAF_AREAS = tuple(2**power for power in range(16, 21))
PAINTED_LEAF_AREA = 2**17
DRAWN_PIXELS = (1500, 6000)
"""Of each drawing, among many and among few."""
FEW_DRAWINGS = 8
QUICK = Schedule(members=1, steps=300, rate=0.01, penalty=0.1)
"""For strokes, which must be learnt while the user waits."""
OUTLINE_WEIGHT, LESION_WEIGHT = 0.25, 0.04
"""What strokes count for, beside the default's answers. Those on lesions often run onto green."""
LEAN = 1.2
"""The log odds by which strokes must beat the default, so that one loose stroke changes little."""
COLOURS = Schedule(members=3, steps=600, rate=0.02, penalty=0.005)
HEALTHY_ODDS = 2
"""Samples show as much of each, but a colour between the two is likelier to be healthy."""
SAMPLE_PIXELS, OTHER_PIXELS = 4000, 2000
"""Of each part's samples, and of other colours, which keep the default's outline."""
WRONG_STROKES, RIGHT_OUTLINE = 0.03, 0.95
"""Outlines are learnt if the default contradicts this fraction of a photo's strokes on leaves or
on the background, or has less than this IoU with those that are drawn."""


class NothingToLearn(InputError):
    """The lessons lack leaves, lesions or healthy tissue."""


def leaf_area(lessons: Sequence[Lesson]) -> int:
    """The pixels that a larger leaf is shrunk to."""
    drawings = [lesson.drawing for lesson in lessons if lesson.drawing]
    if not drawings:
        return PAINTED_LEAF_AREA
    shares = np.sort([share for lesson in lessons for share in lesson.lesion_shares])
    # By area, so that stray pixels do not count.
    small = shares[np.searchsorted(shares.cumsum(), 0.1 * shares.sum())] if len(shares) else 1
    return min(LEAF_AREAS, key=lambda area: abs(np.log(area * small / SMALL_LESION)))


def outline_network(lessons: Sequence[Lesson], seed: int) -> Network | None:
    """None if the lessons do not show both leaves and background, or the default has them right."""
    shown = [lesson for lesson in lessons if lesson.shows_outline]
    if not any(map(_mends_outline, shown)) and not _drawn_outlines_differ(shown):
        return None
    examples = joined([lesson.kept(outline_examples, seed) for lesson in shown])
    marked = examples.marked[examples.by_user]
    if marked.all() or not marked.any():
        return None
    training = balanced(examples, seed, OUTLINE_WEIGHT)
    network = train_network(training.inputs, training.marked, QUICK, seed)
    own = examples.subset(examples.by_user)
    is_better = overlap(run_network(network, own.inputs) > 0, marked) > overlap(own.default, marked)
    return network if is_better else None


def _mends_outline(lesson: Lesson) -> bool:
    """Whether its strokes contradict the default's outline."""
    if not lesson.strokes:
        return False
    is_leaf = lesson.strokes.parts != BACKGROUND
    wrong = lesson.on_default_leaves != is_leaf
    return any(wrong[side].mean() > WRONG_STROKES for side in (is_leaf, ~is_leaf) if side.any())


def _drawn_outlines_differ(lessons: Sequence[Lesson]) -> bool:
    pairs = [
        (lesson.drawing.leaf, lesson.photo.default.leaf) for lesson in lessons if lesson.drawing
    ]
    return sum(overlap(*pair) for pair in pairs) < RIGHT_OUTLINE * len(pairs)


def lesion_network(
    lessons: Sequence[Lesson],
    outlines_of: Callable[[TeachingPhoto], list[Outline]],
    area: int,
    members: int,
    seed: int,
) -> Network:
    """Empty if strokes show only healthy leaves, as the default does, which then stands."""
    n_drawings = sum(lesson.drawing is not None for lesson in lessons)
    count = DRAWN_PIXELS[n_drawings < FEW_DRAWINGS]

    def read(lesson: Lesson) -> list[Examples]:
        if lesson.drawing:
            return lesson.kept(drawn_lesions, area, count, seed)
        if _mends_outline(lesson):
            return painted_lesions(lesson, area, seed, outlines_of(lesson.photo))
        return lesson.kept(painted_lesions, area, seed)

    parts = [part for lesson in lessons for part in read(lesson)]
    if not parts:
        raise NothingToLearn(
            "No leaf was found to learn from. Draw its outline as a leaf_mask, or paint strokes "
            "on both the leaf and the background."
        )
    examples = balanced(joined(parts), seed, LESION_WEIGHT)
    if not (n_drawings or examples.marked.any() or examples.default.any()):
        return []
    if examples.marked.all() or not examples.marked.any():
        raise NothingToLearn("Between them, the photos must show both lesions and healthy tissue.")
    if not n_drawings:
        return leaning_to_default(
            train_network(examples.inputs, examples.marked, QUICK, seed), LEAN
        )
    schedule = _schedule(members, float(examples.marked.mean()))
    network = train_network(examples.inputs, examples.marked, schedule, seed)
    return marking_as_many(network, examples.inputs, examples.marked)


def _schedule(members: int, diseased: float) -> Schedule:
    """Large lesions are drawn loosely, so they need a strong penalty. Rare ones need more steps."""
    penalty = float(np.clip(60 * diseased**2, 0.05, 4))
    steps = 2100 if penalty < 0.5 and members > 1 else 1200
    return Schedule(members, steps, rate=0.004, penalty=penalty)


def colour_networks(
    samples: Sequence[Sequence[np.ndarray]], seed: int
) -> tuple[Network | None, Network]:
    """Those of outlines, if the background has samples, and of lesions. Samples count alike."""
    random = np.random.default_rng(seed)

    def drawn_from(pictures: Sequence[np.ndarray]) -> np.ndarray:
        ordered = sorted(pictures, key=np.ndarray.tobytes)
        each = [random.choice(colours, SAMPLE_PIXELS // len(ordered)) for colours in ordered]
        return colour_inputs(np.concatenate(each))

    healthy, lesion = drawn_from(samples[1]), drawn_from(samples[2])
    tissue = np.concatenate([healthy, lesion])
    lesions = train_network(tissue, np.arange(len(tissue)) >= len(healthy), COLOURS, seed)
    lesions[-1] -= np.float32(np.log(HEALTHY_ODDS))
    if not samples[BACKGROUND]:
        return None, lesions
    background = drawn_from(samples[BACKGROUND])
    # Grey and warm shadows are the likeliest colours that no sample has.
    shades = random.uniform(0, 255, (OTHER_PIXELS, 1)) * random.normal(1, 0.2, (OTHER_PIXELS, 3))
    others = colour_inputs(shades.clip(0, 255).astype(np.uint8))
    colours = np.concatenate([tissue, background, others])
    default = random.random(len(colours)) < 0.5
    is_leaf = np.arange(len(colours)) < len(tissue)
    is_leaf[-len(others) :] = default[-len(others) :]
    return train_network(np.column_stack([colours, default]), is_leaf, QUICK, seed), lesions
