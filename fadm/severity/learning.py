"""Training a segmenter's two networks, of outlines and of lesions, on drawings or samples."""

from collections.abc import Sequence

import numpy as np

from fadm.segmentation.pieces import overlap
from fadm.severity.examples import (
    drawn_lesions,
    joined,
    outline_examples,
)
from fadm.severity.lessons import Lesson
from fadm.severity.pixel_network import (
    Network,
    Schedule,
    colour_inputs,
    marking_as_many,
    run_network,
    train_network,
)
from fadm.severity.strokes import BACKGROUND
from fadm.support.errors import InputError

MEMBERS = 3
"""The perceptrons of lesions that are averaged."""
SMALL_LESION = 30
"""Leaves are shrunk until a small drawn lesion has this many pixels."""
LEAF_AREAS = tuple(2**power for power in range(16, 21))
PAINTED_LEAF_AREA = 2**17
DRAWN_PIXELS = (1500, 6000)
"""Of each drawing, among many and among few."""
FEW_DRAWINGS = 8
QUICK = Schedule(members=1, steps=300, rate=0.01, penalty=0.1)
"""For outlines, which are easier than lesions."""
COLOURS = Schedule(members=3, steps=600, rate=0.02, penalty=0.005)
HEALTHY_ODDS = 2
"""Samples show as much of each, but a colour between the two is likelier to be healthy."""
SAMPLE_PIXELS, OTHER_PIXELS = 4000, 2000
"""Of each part's samples, and of other colours, which keep the default's outline."""
RIGHT_OUTLINE = 0.95
"""Outlines are learnt if the default's have less than this IoU with those that are drawn."""


class NothingToLearn(InputError):
    """The lessons lack leaves, lesions or healthy tissue."""


def leaf_area(lessons: Sequence[Lesson]) -> int:
    """The pixels that a larger leaf is shrunk to."""
    if not any(lesson.shows_lesions for lesson in lessons):
        return PAINTED_LEAF_AREA
    shares = np.sort([share for lesson in lessons for share in lesson.lesion_shares])
    # By area, so that stray pixels do not count.
    small = shares[np.searchsorted(shares.cumsum(), 0.1 * shares.sum())] if len(shares) else 1
    return min(LEAF_AREAS, key=lambda area: abs(np.log(area * small / SMALL_LESION)))


def outline_network(lessons: Sequence[Lesson], seed: int) -> Network | None:
    """None if the drawings do not show both leaves and background, or the default is right."""
    shown = [lesson for lesson in lessons if lesson.shows_outline]
    pairs = [(own.drawing.leaf, own.photo.default.leaf) for own in shown if own.drawing]
    if sum(overlap(*pair) for pair in pairs) >= RIGHT_OUTLINE * len(pairs):
        return None
    inputs, marked, default = joined([lesson.kept(outline_examples, seed) for lesson in shown])
    if marked.all() or not marked.any():
        return None
    network = train_network(inputs, marked, QUICK, seed)
    is_better = overlap(run_network(network, inputs) > 0, marked) > overlap(default, marked)
    return network if is_better else None


def lesion_network(lessons: Sequence[Lesson], area: int, members: int, seed: int) -> Network:
    """Empty if no lesions are drawn. The default's then stand."""
    drawn = [lesson for lesson in lessons if lesson.shows_lesions]
    if not drawn:
        return []
    count = DRAWN_PIXELS[len(drawn) < FEW_DRAWINGS]
    parts = [part for lesson in drawn for part in lesson.kept(drawn_lesions, area, count, seed)]
    if not parts:
        raise NothingToLearn("No leaf was found to learn from. Draw its outline as a leaf_mask.")
    inputs, marked, default = joined(parts)
    if marked.all() or not marked.any():
        # Healthy leaves that the default finds healthy leave nothing for a network to mend.
        if any(own.strokes or own.fills_frame for own in lessons) and (marked == default).all():
            return []
        raise NothingToLearn("Between them, the photos must show both lesions and healthy tissue.")
    network = train_network(inputs, marked, _schedule(members, float(marked.mean())), seed)
    return marking_as_many(network, inputs, marked)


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
