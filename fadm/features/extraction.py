"""Running routes over many images: each image read once, each shared stage run once."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from time import perf_counter

import numpy as np

from fadm.datasets.images import ImageLike, decode, is_path, naming_errors, read_bytes, read_image
from fadm.features.cache import RowCache
from fadm.features.routes import PlannedRoute, Route, plan
from fadm.support.errors import ImageError
from fadm.support.parallel import Progress, chunks, run_tasks, silent

_WAITING_BYTES = 2**25


def extract_routes(
    images: Sequence[ImageLike],
    wanted: Sequence[Sequence[Route]],
    n_jobs: int | None = None,
    cache: bool = False,
    progress: Progress = silent,
    failures: dict[int, str] | None = None,
    milliseconds: list[float] | None = None,
) -> list[np.ndarray]:
    """One table for each list of routes. Equal lists get the same array.

    `milliseconds` is extended by what an image costs for each table, or NaN if all was cached.
    """
    plans = [[plan(route) for route in routes] for routes in wanted]
    layouts = {tuple(route.key for route in routes): routes for routes in plans}
    tables = {
        keys: np.zeros(
            (len(images), sum(route.width for route in routes)),
            np.result_type(*(route.dtype for route in routes)),
        )
        for keys, routes in layouts.items()
    }
    distinct = list({route.key: route for routes in plans for route in routes}.values())
    tasks = [(*chunk, distinct, cache, failures is not None) for chunk in chunks(images)]
    seconds: dict[str, list[float]] = defaultdict(list)
    progress("Reading images", 0, len(images))
    for (some, start, *_), done in zip(tasks, run_tasks(_run_chunk, tasks, n_jobs), strict=True):
        for keys, table in tables.items():
            np.concatenate([done.rows[k] for k in keys], 1, out=table[start : start + len(some)])
        if failures is not None:
            failures.update(done.failures)
        for key, times in done.seconds.items():
            seconds[key].append(sum(times) / len(times))
        progress("Reading images", start + len(some), len(images))
    if milliseconds is not None:
        for routes in plans:
            used = {key for route in routes for key in route.keys}
            milliseconds.append(1e3 * sum(float(np.median(seconds[k] or np.nan)) for k in used))
    return [tables[tuple(route.key for route in routes)] for routes in plans]


@dataclass
class _Chunk:
    """The rows of a few images, as they are worked out."""

    rows: dict[str, np.ndarray]
    failures: dict[int, str] = field(default_factory=dict)
    seconds: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    waiting: list[tuple[PlannedRoute, int, np.ndarray]] = field(default_factory=list)
    """Inputs for extractors that are faster on batches."""

    def compute(
        self, row: int, read: Callable[[int], np.ndarray], todo: list[PlannedRoute]
    ) -> None:
        outputs: dict[str, np.ndarray] = {}
        for route in todo:
            batched = hasattr(route.stages[-1], "transform_many")
            steps = [read, *(stage.transform_one for stage in route.stages)]
            value = route.decode_size
            for key, step in zip(route.keys, steps[:-1] if batched else steps, strict=False):
                if key not in outputs:
                    began = perf_counter()
                    outputs[key] = step(value)
                    self.seconds[key].append(perf_counter() - began)
                value = outputs[key]  # type: ignore[assignment]
            if batched:
                self.waiting.append((route, row, outputs[route.keys[-2]]))
            else:
                self.rows[route.key][row] = value
        if sum(image.nbytes for *_, image in self.waiting) > _WAITING_BYTES:
            self.run_batches()

    def run_batches(self) -> None:
        for key, route in {route.key: route for route, *_ in self.waiting}.items():
            batch = {row: image for other, row, image in self.waiting if other is route}
            began = perf_counter()
            self.rows[key][list(batch)] = route.stages[-1].transform_many(list(batch.values()))
            self.seconds[key].append((perf_counter() - began) / len(batch))
        self.waiting.clear()


def _run_chunk(
    images: Sequence[ImageLike],
    start: int,
    routes: list[PlannedRoute],
    cache: bool,
    carry_on: bool,
) -> _Chunk:
    chunk = _Chunk({r.key: np.zeros((len(images), r.width), r.dtype) for r in routes})
    new: dict[bytes, np.ndarray] = {}
    with RowCache() if cache else nullcontext() as store:
        for row, image in enumerate(images):
            try:
                with naming_errors(image, start + row):
                    read, content = _open(image, hashed=cache)
                    keys = {
                        route.key: hashlib.sha256(content + ascii(route.key).encode()).digest()[:20]
                        for route in routes
                        if content and route.cacheable
                    }
                    stored = store.get(list(keys.values())) if store else {}
                    known = {name: stored[key] for name, key in keys.items() if key in stored}
                    chunk.compute(row, read, [route for route in routes if route.key not in known])
            except ImageError as error:
                if not carry_on:
                    raise
                chunk.failures[start + row] = error.cause
                continue
            for name, key in keys.items():
                if name in known:
                    chunk.rows[name][row] = np.frombuffer(known[name], chunk.rows[name].dtype)
                else:
                    new[key] = chunk.rows[name][row]
        chunk.run_batches()
        if store:
            store.put({key: values.tobytes() for key, values in new.items()})
    return chunk


def _open(image: ImageLike, hashed: bool) -> tuple[Callable[[int], np.ndarray], bytes]:
    """A function that decodes the image for a size, and a digest of a file's content.

    The bytes that are hashed are the ones decoded, so an edit mid-run cannot poison the cache.
    A derived image, such as an augmented copy, has a `source`, a `recipe` and an `apply`.
    """
    if hasattr(image, "recipe"):
        read, content = _open(image.source, hashed)
        return lambda size: image.apply(read(size)), content and content + image.recipe()
    if not is_path(image):
        return lambda size: read_image(image, size), b""
    data = read_bytes(image)
    content = hashlib.sha256(data).digest() if hashed else b""
    return lambda size: decode(data, str(image), size), content
