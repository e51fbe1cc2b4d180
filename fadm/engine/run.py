"""Running chains of stages over photos: each photo read once, and each shared stage run once."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, nullcontext
from dataclasses import dataclass, field, replace
from itertools import pairwise
from time import thread_time

import numpy as np

from fadm.datasets.images import is_path, is_read, read_image
from fadm.datasets.legends import NeedsLegend
from fadm.engine.cache import RowCache, library_versions
from fadm.engine.memory import bytes_a_photo
from fadm.engine.photo import OpenPhoto, Photo
from fadm.engine.stage import IMAGE, UNKNOWN, Chain, decode_size, is_ours
from fadm.support.errors import ImageError, InputError, StageError
from fadm.support.parallel import Work, count_workers, run_tasks

_MOST_A_TASK = 32
_BATCH_BYTES = 2**25
_TASK_BYTES = 2**21
_IMAGE_BYTES = 2**18


@dataclass
class Result:
    """What became of one photo.

    Attributes
    ----------
    outputs : list
        One for each chain. Empty if the photo failed.
    failure : ImageError or None
    seconds : dict of str to float
        The CPU time of each step, by its key in `Plan.keys`. The cache keeps it with each row.
    """

    outputs: list
    failure: ImageError | None = None
    seconds: dict[str, float] = field(default_factory=dict)


class Plan:
    """A chain, with what is needed to run it worked out once for all photos."""

    def __init__(self, chain: Chain) -> None:
        if chain[0].takes != IMAGE:
            raise StageError(f"{type(chain[0]).__name__} takes {chain[0].takes}, not a photo.")
        for stage, following in pairwise(chain):
            if stage.gives != following.takes:
                raise StageError(
                    f"{type(stage).__name__} gives {stage.gives}, but {type(following).__name__} "
                    f"after it takes {following.takes}."
                )
        self.chain, self.size = chain, decode_size(chain)
        self.masked_size = max(self.size, chain[0].masked_decode_size())
        self.moved = [any(stage.moves_pixels for stage in chain[:at]) for at in range(len(chain))]
        """For each stage, whether one before it may have moved the pixels."""
        self.ours = [is_ours(stage) for stage in chain]
        self.needs_backdrop = any(stage.needs_backdrop for stage in chain)
        self.mask_columns = {column for stage in chain for column in stage.mask_columns()}
        self.cell_columns = [column for stage in chain for column in stage.cell_columns()]
        readers = [at for at, stage in enumerate(chain) if stage.reads_masks()]
        self._before_masks = chain[: readers[-1]] if readers else None
        self.keys = [f"read2({self.size})"]
        """Names the decoded image, and then each stage's output."""
        for stage in chain:
            self.keys.append(f"{self.keys[-1]}>{stage.identity()}")
        self.width, self.dtype = len(chain[-1].feature_names()), np.dtype(chain[-1].dtype)
        self.batched = bool(self.width) and chain[-1].prefers_batches()

    def cache_key(self) -> bytes:
        """Empty unless the output is a row that can be kept."""
        if not self.width or UNKNOWN in self.keys[-1]:
            return b""
        libraries = library_versions(*(name for stage in self.chain for name in stage.libraries))
        return hashlib.sha256(ascii(f"row, times {self.keys[-1]}{libraries}").encode()).digest()

    def packed(self, row: np.ndarray, seconds: dict[str, float]) -> bytes:
        return row.tobytes() + np.array([seconds[key] for key in self.keys], np.float32).tobytes()

    def unpacked(self, data: bytes) -> tuple[np.ndarray, dict[str, float]]:
        row = np.frombuffer(data, self.dtype, self.width)
        seconds = np.frombuffer(data, np.float32, offset=row.nbytes).tolist()
        return row, dict(zip(self.keys, seconds, strict=True))

    def cells_read(self, photo: Photo) -> bytes:
        """For the cache's key: the manifest's cells that this photo's output depends on."""
        return b"".join(ascii(photo.cells.get(column)).encode() for column in self.cell_columns)

    def masks_read(self, photo: Photo) -> set[str]:
        """The columns of the user's masks that this photo's output depends on."""
        if self._before_masks is None or not photo.masks:
            return self.mask_columns
        for stage in self._before_masks:
            if stage.moves_pixels:
                raise StageError(
                    f"Your masks may not fit a photo after {type(stage).__name__}. To resize, set "
                    "the family's own size instead. A stage of yours that leaves each pixel in its "
                    "place can declare that with the class attribute moves_pixels = False."
                )
        return {*self.mask_columns, *photo.masks}

    def input_of(self, step: int, value: object) -> object:
        """What that stage is given: the last one's output, read as a plain `Pipeline` reads it."""
        if step == 0 or self.chain[step].takes != IMAGE or is_read(value):
            return value
        try:
            return read_image(np.asarray(value))
        except InputError as error:
            giver, taker = (type(stage).__name__ for stage in self.chain[step - 1 : step + 1])
            raise StageError(f"{giver} gave no image that {taker} can take: {error}.") from error

    def checked(self, output: object) -> object:
        if not self.width:
            return output
        row = np.asarray(output, self.dtype).ravel()
        if len(row) != self.width:
            name = type(self.chain[-1]).__name__
            raise StageError(f"{name} gave {len(row)} values for its {self.width} feature names.")
        return row


def run(
    photos: Sequence[Photo],
    plans: Sequence[Plan],
    work: Work,
    skip: bool = False,
    title: str = "Reading images",
    finish: Callable[[list], list] = list,
) -> Iterator[Result]:
    """Yield one result a photo, in order. A failure is raised, unless the caller can `skip`.

    Each photo's outputs pass through `finish` in its worker, which spares the caller that work.
    """
    for column in sorted({column for plan in plans for column in plan.mask_columns}):
        if photos and not any(column in photo.masks for photo in photos):
            raise InputError(
                f"This model was trained on masks, and these photos come with no {column}. Give a "
                f"manifest with a {column!r} column or, in Python, its Dataset. For plain "
                "photos, train a model without that column."
            )
    for column in (column for plan in plans for column in plan.cell_columns):
        if photos and not any(column in photo.cells for photo in photos):
            raise InputError(
                f"This model also uses the column {column!r}. Give a manifest that has it or, in "
                "Python, its Dataset."
            )
    cached = work.cache and any(is_path(photo.source) for photo in photos)
    cache_keys = [plan.cache_key() if cached else b"" for plan in plans]
    each = sum(plan.width * plan.dtype.itemsize or _IMAGE_BYTES for plan in plans)
    most = min(_MOST_A_TASK, _TASK_BYTES // each)
    bounds = _task_bounds(len(photos), most, workers := count_workers(work.n_jobs))
    tasks = [(photos[at:stop], at, plans, cache_keys, finish) for at, stop in pairwise(bounds)]
    work.progress(title, done := 0, len(photos))
    memory = bytes_a_photo(photos) if min(workers, len(photos)) > 1 else 0
    has_network = any("torch" in stage.libraries for plan in plans for stage in plan.chain)
    finished = run_tasks(
        _run_task, tasks, work.n_jobs, task_bytes=memory, threads_suffice=has_network
    )
    with closing(finished):
        for results in finished:
            for result in results:
                if result.failure and not skip:
                    raise result.failure
                yield result
            work.progress(title, done := done + len(results), len(photos))


def _task_bounds(count: int, most: int, workers: int) -> list[int]:
    """Tasks shrink towards the end, so that the workers finish together.

    >>> _task_bounds(60, 8, 2)
    [0, 8, 16, 24, 32, 39, 44, 48, 51, 53, 54, 55, 56, 57, 58, 59, 60]
    """
    bounds = [0]
    while left := count - bounds[-1]:
        share = left // (2 * workers) if workers > 1 else left
        bounds.append(bounds[-1] + max(1, min(most, share)))
    return bounds


def _run_task(
    photos: Sequence[Photo],
    start: int,
    plans: Sequence[Plan],
    cache_keys: Sequence[bytes],
    finish: Callable[[list], list],
) -> list[Result]:
    task = _Task(plans, cache_keys)
    with task.store if any(cache_keys) else nullcontext():
        results = [task.add(photo, position) for position, photo in enumerate(photos, start)]
        task.run_batches()
        new = task.new.items()
        task.store.put({key: plans[at].packed(r.outputs[at], r.seconds) for key, (r, at) in new})
    return [
        each if each.failure else replace(each, outputs=finish(each.outputs)) for each in results
    ]


class _Task:
    """The work on a few photos."""

    def __init__(self, plans: Sequence[Plan], cache_keys: Sequence[bytes]) -> None:
        self.plans, self.cache_keys, self.store = plans, cache_keys, RowCache()
        self.new: dict[bytes, tuple[Result, int]] = {}
        self.waiting: dict[int, list[Result]] = defaultdict(list)
        """For each plan that is faster on batches, the results that still hold its input."""
        self.waiting_bytes = 0

    def add(self, photo: Photo, position: int) -> Result:
        try:
            result = self._work_on(OpenPhoto(photo))
        except ImageError as error:
            return Result([], ImageError(error.name, error.cause))  # Without its frames' pixels.
        except (NeedsLegend, StageError):
            raise
        except InputError as error:
            return Result([], ImageError(photo.name(position), str(error)))
        if self.waiting_bytes > _BATCH_BYTES:
            self.run_batches()
        return result

    def _work_on(self, opened: OpenPhoto) -> Result:
        unmasked = tuple(stage for stage in opened.photo.stages if not stage.mask_columns())
        owns = [unmasked if plan.needs_backdrop else opened.photo.stages for plan in self.plans]
        masks = [plan.masks_read(opened.photo) for plan in self.plans]
        cells = [plan.cells_read(opened.photo) for plan in self.plans]
        keys = {
            at: hashlib.sha256(opened.digest(owns[at], masks[at]) + cells[at] + key).digest()[:20]
            for at, key in enumerate(self.cache_keys)
            if key and opened.data is not None
        }
        stored, result = self.store.get(list(keys.values())), Result([])
        shared: dict[tuple[int, int, str], object] = {}
        for at, (plan, own) in enumerate(zip(self.plans, owns, strict=True)):
            if keys.get(at) in stored:
                row, seconds = plan.unpacked(stored[keys[at]])
                result.outputs.append(row)
                result.seconds |= seconds
                continue
            value: object = None
            opened.size = size = plan.masked_size if masks[at] else plan.size
            for step, key in enumerate(plan.keys[:-1] if plan.batched else plan.keys):
                if (len(own), size, key) not in shared:
                    began = thread_time()
                    made = _apply(plan, step, value, opened) if step else opened.pixels(size, own)
                    shared[len(own), size, key] = _read_only(made)
                    result.seconds[key] = thread_time() - began
                value = shared[len(own), size, key]
            last = len(plan.chain) - 1
            result.outputs.append(
                plan.input_of(last, value) if plan.batched else plan.checked(value)
            )
        for at, plan in enumerate(self.plans):  # Only now is it sure that the photo did not fail.
            if keys.get(at) not in stored:
                if plan.batched:
                    self.waiting[at].append(result)
                    self.waiting_bytes += result.outputs[at].nbytes
                if at in keys:
                    self.new[keys[at]] = result, at
        return result

    def run_batches(self) -> None:
        for at, results in self.waiting.items():
            plan, began = self.plans[at], thread_time()
            images = [result.outputs[at] for result in results]
            if not plan.ours[-1]:  # A user's stage may change them.
                images = [image.copy() for image in images]
            rows = plan.chain[-1].transform_many(images)
            seconds = (thread_time() - began) / len(results)
            for result, row in zip(results, np.array(rows), strict=True):
                result.outputs[at], result.seconds[plan.keys[-1]] = plan.checked(row), seconds
        self.waiting.clear()
        self.waiting_bytes = 0


def _apply(plan: Plan, step: int, value: object, opened: OpenPhoto) -> object:
    stage, value = plan.chain[step - 1], plan.input_of(step - 1, value)
    opened.is_moved = plan.moved[step - 1]
    if plan.ours[step - 1]:
        return stage.apply(value, opened)  # type: ignore[arg-type]
    # A user's stage may change its input in place, or hand back a buffer that it uses again.
    return np.array(stage.apply(np.array(value), opened))


def _read_only(value: object) -> object:
    if isinstance(value, np.ndarray):
        value = value.view()  # The caller's own array stays writable.
        value.setflags(write=False)
    return value
