"""Running tasks through joblib, with the same results for any workers."""

import os
import pickle
import sys
import threading
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache, lru_cache
from time import perf_counter
from typing import TYPE_CHECKING, Any, TypeVar

import cloudpickle
import cv2
import joblib
import numpy as np
from joblib.parallel import get_active_backend
from threadpoolctl import ThreadpoolController

from fadm.support.cluster import Cluster, unwrapped
from fadm.support.errors import InputError
from fadm.support.workers import start_worker

if TYPE_CHECKING:
    from distributed import Client

LONG_JOB_SECONDS = 8
"""Processes take about two seconds to start, which a quarter more speed pays back in this time."""
_PACE_SECONDS = 0.3
"""Tasks are timed for this long, before their pace is believed."""
_LOADING_SECONDS = 1
"""The first tasks may spend this long on loading libraries and kernels."""
_PILOT_TASKS = 2
_AHEAD = 32
"""Results a worker that may wait for the caller. More would hold more in memory."""
_PROCESS_BYTES = 300 * 2**20
"""What a worker process takes with our libraries loaded."""
_IDLE_SECONDS = 10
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
    *,
    task_bytes: int = 0,
    threads_suffice: bool = False,
    holds_gil: bool = False,
    may_be_slow: bool = False,
    kinds: int = 1,
) -> Generator[Result, None, None]:
    """Yield `function(*task)` for each task, in order. A caller that stops early closes this.

    They run on the joblib backend that the user has set. Without one they start on threads, and
    move to processes once the rest would take over `LONG_JOB_SECONDS` at their pace so far.
    So tasks of several `kinds` should come in rounds, with one of each. If one task `may_be_slow`,
    as a fold may, two run first: threads cannot give back what they have begun.
    `task_bytes` is the memory that one may need. `threads_suffice` if they release the GIL. If each
    `holds_gil`, they start in turn, as threads would only slow each other down.
    """
    _reuse_freed_memory()
    workers = min(count_workers(n_jobs), len(tasks))
    if tasks and (client := dask_client()):
        yield from Cluster(client).run(_in_worker, function, tasks)
    elif (workers := _fitting_memory(workers, task_bytes)) > 1:
        has_room = _fitting_memory(workers, task_bytes + _PROCESS_BYTES) == workers
        we_choose = not _has_own_backend()
        threads = 1 if holds_gil and we_choose else workers
        can_move = we_choose and has_room and not threads_suffice
        queue = _Queue(function, tasks, threads, can_move, may_be_slow, kinds)
        with one_thread:
            if may_be_slow and can_move and threads > 1:
                yield from queue.pilot()
            yield from queue.run(prefer="threads")
            if queue.is_long:
                queue.workers, queue.is_long, queue.can_move = workers, False, False
                # New arguments make new processes, which see the present folder and modules.
                start = {"initializer": start_worker, "initargs": (os.getpid(), perf_counter())}
                yield from queue.run(prefer="processes", idle_worker_timeout=_IDLE_SECONDS, **start)
    else:
        for task in tasks:
            with one_thread:
                result = function(*task)
            yield result


@dataclass
class _Queue:
    """Hands tasks to joblib, whose own queue would let any number of results pile up."""

    function: Callable[..., Any]
    tasks: Sequence[tuple[object, ...]]
    workers: int
    can_move: bool = False
    may_be_slow: bool = False
    kinds: int = 1
    began: float = field(default_factory=perf_counter)
    is_long: bool = False
    collected: int = 0
    timed_from: tuple[int, float] | None = None

    def pilot(self) -> Iterator[Any]:
        """Run the first tasks alone, to see whether they are slow."""
        first = self.tasks[:_PILOT_TASKS]
        yield from _Queue(self.function, first, len(first)).run(prefer="threads")
        self.collected = len(first)
        self.is_long = self._is_long_from(self.collected)

    def run(self, **options: Any) -> Iterator[Any]:
        """Until the tasks are done, or turn out to be long."""
        as_they_come = get_active_backend(prefer="threads")[0].supports_return_generator
        options |= {"batch_size": 1, "return_as": "generator" if as_they_come else "list"}
        with joblib.Parallel(self.workers, **options) as parallel:
            while self.collected < len(self.tasks) and not self.is_long:
                results = parallel(self._next_calls())
                try:
                    for result in results:
                        self.collected += 1
                        yield result
                except BrokenExecutor as error:
                    raise _lost_worker(error) from error
                finally:
                    with warnings.catch_warnings(action="ignore"):  # Of the tasks that it cancels.
                        del results

    def _next_calls(self) -> Iterator[Any]:
        for at in range(self.collected, len(self.tasks)):
            self.is_long = self.can_move and self._is_long_from(at)
            if self.is_long or at - self.collected >= _AHEAD * self.workers:
                return
            yield joblib.delayed(_in_worker)(self.function, *self.tasks[at])

    def _is_long_from(self, at: int) -> bool:
        """The first task of each kind also loads libraries and kernels, so it is not timed.

        Only tasks that `may_be_slow` cannot wait for that. Their time counts, less the loading.
        """
        if self.timed_from is None:
            if self.collected >= max(self.workers, self.kinds):
                self.timed_from = self.collected, perf_counter()
            if not (self.may_be_slow and self.collected):
                return False
            seconds = perf_counter() - self.began - _LOADING_SECONDS
            return self._is_long_at(seconds / self.collected, at)
        done, seconds = self.collected - self.timed_from[0], perf_counter() - self.timed_from[1]
        if done < self.workers or seconds < _PACE_SECONDS:
            return False
        return self._is_long_at(seconds / done, at)

    def _is_long_at(self, pace: float, at: int) -> bool:
        if pace * (len(self.tasks) - at) <= LONG_JOB_SECONDS:
            return False
        self.can_move = _can_be_sent((self.function, self.tasks[at]))
        return self.can_move


def _has_own_backend() -> bool:
    kinds = {type(get_active_backend(prefer=hint)[0]) for hint in ("threads", "processes")}
    return len(kinds) == 1


def _can_be_sent(value: object) -> bool:
    """An open file cannot, nor a user's step that holds a lock or a connection."""
    try:
        cloudpickle.dumps(value, buffer_callback=lambda array: None)
    except (pickle.PicklingError, TypeError, ValueError, RuntimeError):
        return False
    return True


def _lost_worker(error: Exception) -> InputError:
    return InputError(
        "A worker process ended, or could not load its task. The system often ends one for lack "
        f"of memory, so try fewer --jobs. The cause given was: {str(error).splitlines()[0]}"
    )


def _fitting_memory(workers: int, bytes_each: int) -> int:
    if workers < 2 or not bytes_each:
        return workers
    import psutil

    return max(1, min(workers, psutil.virtual_memory().available // bytes_each))


@cache
def _reuse_freed_memory() -> None:
    """Allocate one large block, and free it untouched.

    glibc keeps freed memory up to twice the largest block that it has seen freed: see mallopt(3).
    Else it gives each photo's arrays back to the system, and fetching them again takes a tenth of
    the time.
    """
    np.empty(_REUSED_BYTES, np.uint8)


def dask_client() -> "Client | None":
    return getattr(get_active_backend()[0], "client", None)


def count_workers(n_jobs: int | None) -> int:
    if client := dask_client():
        return max(1, sum(client.nthreads().values()))
    with joblib.parallel_config(prefer="threads"):
        return joblib.effective_n_jobs(n_jobs)


def _in_worker(function: Callable[..., Result], *task: object) -> Result:
    # The cores are all in use, so any parallel work inside a task runs in turn. OpenMP, and a BLAS
    # such as MKL, keep a limit for each thread, which the caller's limit does not reach.
    with one_thread, _thread_pools().limit(limits=1), joblib.parallel_config(backend="sequential"):
        _reuse_freed_memory()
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
                # On Windows, OpenMP too has one limit for all threads, which workers would undo.
                shared = None if os.name == "nt" else "blas"
                self._undo.enter_context(_thread_pools().limit(limits=1, user_api=shared))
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
