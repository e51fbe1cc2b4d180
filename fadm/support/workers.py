"""What a worker process does first. It loads no heavy library, so that this happens early."""

import atexit
import gc
import os
import signal
import threading
import time

_WATCH_SECONDS = 0.2
_OBJECTS_OF_LIBRARIES, _OBJECTS_BETWEEN_COLLECTIONS = 1_000_000, 50_000


def start_worker(parent: int, job: object) -> None:
    """The parent answers Ctrl-C. A worker ends with it, even if the parent is killed outright."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    collect_garbage_seldom()


def collect_garbage_seldom() -> None:
    """Only for a process of our own.

    The libraries, Matplotlib included, make most of a million objects that never die. Searching
    those for garbage, as they load and again at the exit, would take most of a second.
    """
    gc.set_threshold(_OBJECTS_OF_LIBRARIES)
    gc.callbacks.append(lambda phase, info: gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS))
    atexit.register(gc.freeze)


def _end_with(parent: int) -> None:
    while is_running(parent):
        time.sleep(_WATCH_SECONDS)
    os._exit(1)


def is_running(process: int) -> bool:
    import psutil

    try:
        return psutil.Process(process).status() != psutil.STATUS_ZOMBIE
    except psutil.Error as error:
        return not isinstance(error, psutil.NoSuchProcess)
