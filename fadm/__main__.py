"""The process of the `fadm` command: it stops at once on Ctrl-C."""

import gc
import os
import signal
import socket
import threading
import time

from fadm.support.drafts import discard_drafts

_GRACE_SECONDS = 1
_OBJECTS_BETWEEN_COLLECTIONS = 50_000
_stopping = threading.Lock()


def run() -> None:
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        _stop_on_interrupt()
    # The libraries make a million objects that never die. Searching those for garbage, as they
    # load and again at the exit, would take most of a second.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    from fadm.cli.main import main

    try:
        main()
    finally:
        gc.freeze()


def _stop_on_interrupt() -> None:
    """An exception would not do: Numba's compiler swallows it, and running kernels abort."""
    ours, theirs = socket.socketpair()
    theirs.setblocking(False)
    signal.set_wakeup_fd(theirs.detach())
    signal.signal(signal.SIGINT, _stop)

    def watch() -> None:  # Python runs no handler while the main thread is inside a library.
        while ours.recv(1) != bytes([signal.SIGINT]):
            pass
        time.sleep(_GRACE_SECONDS)
        _stop()

    threading.Thread(target=watch, daemon=True).start()


def _stop(*signal_details: object) -> None:
    if _stopping.acquire(blocking=False):
        # Removing many thousands of files can take too long. The next run then does the rest.
        (tidying := threading.Thread(target=discard_drafts, daemon=True)).start()
        tidying.join(_GRACE_SECONDS * 0.7)
        show_cursor = b"\r\x1b[2K\x1b[?25h" if os.isatty(2) else b""
        os.write(2, show_cursor + b"Interrupted. No output was left half-written.\n")
        os._exit(130)


if __name__ == "__main__":
    run()
