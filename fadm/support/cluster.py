"""Running tasks on a Dask cluster, and giving up on one that cannot run them."""

import pkgutil
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

import fadm
from fadm.support.errors import InputError

if TYPE_CHECKING:
    from distributed import Client, Future

PATIENCE = 30
"""The seconds to wait for a worker."""
_SHARED_BYTES = 2**16
_AHEAD = 8
"""Tasks a thread. More would even out slow ones, and hold more results in memory."""


@contextmanager
def needing_scheduler(client: "Client") -> Iterator[None]:
    """Give one message for all the ways in which Dask says that its scheduler is gone."""
    try:
        yield
    except Exception as error:
        if client.status == "running" and not client.scheduler_comm.closed():
            raise
        raise InputError(
            "The connection to the Dask scheduler was lost. Start it again and rerun, or run "
            "without --scheduler."
        ) from error


class Cluster:
    def __init__(self, client: "Client") -> None:
        self.client = client
        self._sent: dict[int, tuple[object, Future]] = {}
        try:
            client.wait_for_workers(1, timeout=PATIENCE)
        except TimeoutError as error:
            address = client.scheduler.address
            raise InputError(f"No worker joined {address}. Run: dask worker {address}") from error
        self.threads = client.nthreads()
        found = client.run(pkgutil.resolve_name, "fadm:__version__", on_error="return")
        for worker, version in found.items():
            if version != fadm.__version__ and not isinstance(version, OSError):
                raise InputError(
                    f"The worker {worker} cannot import fadm {fadm.__version__} (it gave "
                    f"{version!r}). Install that version on every machine."
                )

    def run(self, wrapper: Callable, function: Callable, tasks: Sequence[tuple]) -> Iterator[Any]:
        """Not through joblib's own Dask backend, which loses a run with any worker."""
        submitted = (self._submit(wrapper, function, *task) for task in tasks)
        waiting = deque(islice(submitted, _AHEAD * sum(self.threads.values())))
        try:
            while waiting:
                with needing_scheduler(self.client):
                    result = self._wait_for(waiting.popleft())
                yield result
                waiting.extend(islice(submitted, 1))
        finally:
            for future in waiting:
                future.cancel()

    def _submit(self, function: Callable[..., object], inner: object, *task: object) -> "Future":
        with needing_scheduler(self.client), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            arguments = [self._shared(value) for value in task]
            return self.client.submit(function, inner, *arguments, pure=False)

    def _shared(self, value: object) -> object:
        """A table is sent once, as a task: unlike scattered data, that outlives its worker."""
        is_table = isinstance(value, np.ndarray | pd.DataFrame | pd.Series)
        if not (is_table and np.asarray(value).nbytes > _SHARED_BYTES):
            return _Opaque(value)
        if id(value) not in self._sent:
            self._sent[id(value)] = value, self.client.submit(_Opaque, value, pure=False)
        return self._sent[id(value)][1]

    def _wait_for(self, future: "Future") -> object:
        from distributed import KilledWorker

        seen, last_worker = set(self.threads), time.monotonic()
        while True:
            try:
                return future.result(timeout=1)
            except TimeoutError:
                if future.done():
                    return future.result()
            except KilledWorker as error:
                raise _dying() from error
            except ImportError as error:
                raise InputError(f"A worker lacks a module: {error}. Install it there.") from error
            seen |= set(alive := self.client.nthreads())
            last_worker = time.monotonic() if alive else last_worker
            lost = len(seen) - len(alive)
            if lost > 2 * len(self.threads) + 1 or time.monotonic() - last_worker > PATIENCE:
                raise _dying()


def _dying() -> InputError:
    return InputError(
        "The Dask workers keep dying, or have all left. Their logs give the cause: it is often "
        "too little memory, so raise --memory-limit or lower --nthreads."
    )


class _Opaque:
    """Keeps Dask from looking for tasks inside tuples and lists."""

    def __init__(self, value: object) -> None:
        self.value = value


def unwrapped(value: object) -> object:
    return value.value if isinstance(value, _Opaque) else value
