"""Long work that runs beside the page, which asks how far it is."""

import logging
import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Generic, TypeVar

from fadm.support.errors import InputError
from fadm.support.parallel import Work

Result = TypeVar("Result")


class _Cancelled(BaseException):
    """No handler of a photo's errors may take it for one."""


class Task(Generic[Result]):
    """Calls `function(work)` in a thread, each time that it is started."""

    def __init__(self, function: Callable[[Work], Result], work: Work) -> None:
        self._function, self._work = function, replace(work, progress=self._advance)
        self._starting, self._cancelled = threading.Lock(), threading.Event()
        self._thread: threading.Thread | None = None
        self._progress: dict[str, Any] = {}
        self._state, self._error = "new", ""
        self.result: Result | None = None

    def start(self) -> None:
        """Unless it is running already."""
        with self._starting:
            if self._state == "running":
                return
            self._state, self._error, self._progress = "running", "", {}
            self._cancelled.clear()
            self._thread = threading.Thread(target=self._run, daemon=True)
            self._thread.start()

    def cancel(self) -> None:
        """It ends when it next reports its progress, and leaves any earlier outputs whole."""
        self._cancelled.set()

    def join(self) -> None:
        if self._thread:
            self._thread.join()

    def status(self) -> dict[str, Any]:
        """Its state is "new", "running", "done", "cancelled" or "failed"."""
        return {"state": self._state, "error": self._error, **self._progress}

    def _advance(self, stage: str, done: int, total: int) -> None:
        if self._cancelled.is_set():
            raise _Cancelled
        self._progress = {"stage": stage, "done": int(done), "total": int(total)}

    def _run(self) -> None:
        try:
            self.result = self._function(self._work)
        except _Cancelled:
            self._state = "cancelled"
        except (InputError, OSError) as error:
            self._error, self._state = str(error), "failed"
        except Exception as error:
            # The page must not wait for ever, whatever went wrong.
            logging.getLogger(__name__).exception("A task of the review failed.")
            self._error, self._state = f"{error!r}. The terminal has the details.", "failed"
        else:
            self._state = "done"
