"""The process of the `fadm` command: it stops at once on Ctrl-C or `kill`."""

import atexit
import os
import signal
import socket
import threading
import time

from fadm.support.drafts import STOP_SIGNALS, discard_drafts, swapping
from fadm.support.stack import on_one_stack_chunk
from fadm.support.workers import collect_garbage_seldom

_GRACE_SECONDS = 1
_stopping = threading.Lock()


def run() -> None:
    _stop_on([number for number in STOP_SIGNALS if signal.getsignal(number) != signal.SIG_IGN])
    # After a stop, joblib's helper process tidies up, and need not report that.
    os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
    collect_garbage_seldom()
    from fadm.cli.main import main

    on_one_stack_chunk(main)()


def _stop_on(signals: list[signal.Signals]) -> None:
    """An exception would not do: Numba's compiler swallows it, and running kernels abort."""
    ours, theirs = socket.socketpair()
    theirs.setblocking(False)
    signal.set_wakeup_fd(theirs.detach())
    for number in signals:
        signal.signal(number, _stop)
        atexit.register(signal.signal, number, signal.SIG_IGN)  # Too late to stop a finished run.

    def watch() -> None:  # Python runs no handler while the main thread is inside a library.
        while (number := ours.recv(1)[0]) not in signals:
            pass
        time.sleep(_GRACE_SECONDS)
        _stop(number)

    threading.Thread(target=watch, daemon=True).start()


def _stop(number: int, frame: object = None) -> None:
    if _stopping.acquire(blocking=False):
        swapping.acquire()  # A swap that has begun is finished, and no other begins.
        # Removing many thousands of files can take too long. The next run then does the rest.
        (tidying := threading.Thread(target=discard_drafts, daemon=True)).start()
        tidying.join(_GRACE_SECONDS * 0.7)
        show_cursor = b"\r\x1b[2K\x1b[?25h" if os.isatty(2) else b""
        os.write(2, show_cursor + b"Interrupted. No output was left half-written.\n")
        os._exit(128 + number)


if __name__ == "__main__":
    run()
