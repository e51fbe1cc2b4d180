"""Running tasks in threads or on a cluster, with the same results for any workers."""

import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import islice
from typing import TYPE_CHECKING, TypeVar

import cv2
import joblib
import numpy as np
from threadpoolctl import ThreadpoolController

from fadm.support.cluster import Cluster, unwrapped

if TYPE_CHECKING:
    from distributed import Client

_AHEAD = 8
"""Tasks a worker. More would even out slow ones, and hold more results in memory."""
_REUSED_BYTES = 2**23
Result = TypeVar("Result")
Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the work done and the work in all."""


def silent(stage: str, done: int, total: int) -> None:
    """A `Progress` that shows nothing."""


@dataclass(frozen=True)
class Work:
    """How the work is done. None of it changes a result."""

    n_jobs: int | None = None
    cache: bool = False
    progress: Progress = silent


def run_tasks(
    function: Callable[..., Result],
    tasks: Sequence[tuple[object, ...]],
    n_jobs: int | None,
) -> Generator[Result, None, None]:
    """Yield `function(*task)` for each task, in order, with only a few results waiting.

    They run on joblib's Dask backend if that is set, and otherwise in threads. A caller that stops
    early closes the generator.
    """
    _reuse_freed_memory()
    workers, client = count_workers(n_jobs), dask_client()
    if not tasks or not (client or (workers > 1 and len(tasks) > 1)):
        for task in tasks:
            with one_thread:
                result = function(*task)
            yield result
        return
    pool = Cluster(client) if client else ThreadPoolExecutor(workers)
    submitted = (pool.submit(_in_worker, function, *task) for task in tasks)
    wait: Callable = pool.result if isinstance(pool, Cluster) else Future.result
    waiting = deque[Future]()
    try:
        with one_thread:
            waiting.extend(islice(submitted, _AHEAD * workers))
            while waiting:
                yield wait(waiting.popleft())
                waiting.extend(islice(submitted, 1))
    finally:
        for future in waiting:
            future.cancel()
        if not isinstance(pool, Cluster):
            pool.shutdown(wait=not waiting)


@cache
def _reuse_freed_memory() -> None:
    """Allocate one large block, and free it untouched.

    glibc keeps freed memory up to twice the largest block that it has seen freed: see mallopt(3).
    Else it gives each photo's arrays back to the system, and fetching them again takes a tenth of
    the time.
    """
    np.empty(_REUSED_BYTES, np.uint8)


def dask_client() -> "Client | None":
    return getattr(joblib.parallel.get_active_backend()[0], "client", None)


def count_workers(n_jobs: int | None) -> int:
    if client := dask_client():
        return max(1, sum(client.nthreads().values()))
    with joblib.parallel_config(prefer="threads"):
        return joblib.effective_n_jobs(n_jobs)


def _in_worker(function: Callable[..., Result], *task: object) -> Result:
    # The cores are all in use, so any parallel work inside a task runs in turn. OpenMP, and a BLAS
    # such as MKL, keep a limit for each thread, which the caller's limit does not reach.
    with one_thread, _thread_pools().limit(limits=1), joblib.parallel_config(backend="sequential"):
        return function(*map(unwrapped, task))


class _OneThread:
    """Holds BLAS and OpenCV to one thread, until the last of any overlapping users leaves.

    With more, the order of a sum and so its last digits would change, and on small images
    OpenCV's threads spin more than they work.
    """

    def __init__(self) -> None:
        self._lock, self._users, self._undo = threading.Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._undo.enter_context(_thread_pools().limit(limits=1, user_api="blas"))
                self._undo.callback(cv2.setNumThreads, cv2.getNumThreads())
                cv2.setNumThreads(1)
            self._users += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._undo.close()


one_thread = _OneThread()


def _thread_pools() -> ThreadpoolController:
    """Finding them takes milliseconds, so it is done again only after an import."""
    return _thread_pools_among(len(sys.modules))


@lru_cache(maxsize=1)
def _thread_pools_among(n_modules: int) -> ThreadpoolController:
    return ThreadpoolController()
