"""Running tasks through joblib, with results that do not depend on the number of workers."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import joblib
from threadpoolctl import ThreadpoolController

Result = TypeVar("Result")
Progress = Callable[[str, int, int], None]
"""Called with a stage's name, the work done and the work in all."""


def silent(stage: str, done: int, total: int) -> None:
    """A `Progress` that shows nothing."""


def chunks(items: Any, size: int = 32) -> list[tuple[Any, int]]:
    """Short runs of a list or an array, each with the position where it starts."""
    return [(items[start : start + size], start) for start in range(0, len(items), size)]


def run_tasks(
    function: Callable[..., Result], tasks: Sequence[tuple[Any, ...]], n_jobs: int | None
) -> Iterator[Result]:
    """Yield `function(*task)` for each task, in order.

    Threads are the default, as the heavy work releases the GIL. Each task gets one BLAS thread,
    because the order of a sum, and so its last digits, would change with more.
    """
    with _thread_pools().limit(limits=1, user_api="blas"), _without_opencv_threads():
        if len(tasks) == 1:
            yield function(*tasks[0])
            return
        calls = (joblib.delayed(_with_one_blas_thread)(function, task) for task in tasks)
        yield from joblib.Parallel(n_jobs, prefer="threads", return_as="generator")(calls)


def _with_one_blas_thread(function: Callable[..., Result], task: tuple[Any, ...]) -> Result:
    # For a worker in another process. It is not undone, as other threads may be mid-task.
    _thread_pools().limit(limits=1, user_api="blas")
    return function(*task)


@contextmanager
def _without_opencv_threads() -> Iterator[None]:
    """On small images they spin more than they work."""
    import cv2

    before = cv2.getNumThreads()
    cv2.setNumThreads(1)
    try:
        yield
    finally:
        cv2.setNumThreads(before)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()
