"""Serving the page on this machine."""

import errno
import os
import socket
import threading
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from werkzeug.serving import WSGIRequestHandler, make_server

from fadm.review.guard import HOST, Guard
from fadm.review.launcher import Launcher
from fadm.review.routes import make_app
from fadm.support.errors import InputError, check_whole
from fadm.support.files import PathLike
from fadm.support.parallel import Work
from fadm.support.seeds import RandomState, as_seed
from fadm.workflows.review.workspace import Workspace

_LAST_PORT = 65_535
_WAKE_SECONDS = 0.1
"""How often a waiting thread looks up. On Windows, Ctrl-C does not end a wait."""


class _Unlogged(WSGIRequestHandler):
    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        """Each line would hold the token."""


class Review:
    """A page that is being served, at `url`. A ``with`` block closes it."""

    def __init__(self, listening: socket.socket, workspace: Workspace) -> None:
        self._launcher = Launcher()
        guard, port = Guard(make_app(workspace), self._launcher.remove), listening.getsockname()[1]
        self.url = f"http://{HOST}:{port}/{guard.token}/"
        self._guard, self._workspace = guard, workspace
        self._server = make_server(
            HOST, port, guard, threaded=True, request_handler=_Unlogged, fd=listening.fileno()
        )
        self._serving = threading.Thread(
            target=self._server.serve_forever, args=[_WAKE_SECONDS], daemon=True
        )
        self._serving.start()

    def open_browser(self) -> None:
        self._launcher.open(self.url)

    def wait(self) -> None:
        """Until Ctrl-C, or until another thread calls `close`."""
        with suppress(KeyboardInterrupt):
            while self._serving.is_alive():
                self._serving.join(_WAKE_SECONDS)

    def close(self) -> None:
        """Stop serving, and free the folder. Every edit has been saved already."""
        self._server.shutdown()
        self._serving.join()
        self._guard.close()
        self._launcher.remove()
        self._workspace.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def review(
    data: PathLike,
    out: PathLike,
    *,
    model: PathLike | None = None,
    port: int = 0,
    browser: bool = True,
    wait: bool = True,
    trusted: Sequence[str] = (),
    random_state: RandomState = 0,
    n_jobs: int | None = -1,
    cache: bool = True,
) -> Review:
    """Open a page in the browser, to label photos, check them in bulk, and measure them.

    The page runs `pick`, `train` or `adapt`, `teach` and `segment`. Each label and stroke is saved
    as it is made, and the same call resumes, also after the folders have moved. Only this machine
    can reach the page.

    Parameters
    ----------
    data : path
        A folder of photos, or a manifest. Any labels that it has play no part in the labelling.
    out : path
        The folder for ``labels.csv``, ``strokes.csv`` and all that is made of them.
    model : path, optional
        The file of a model of classes or grades to start from, which the labels then adapt.
    port : int, default=0
        By default, any that is free.
    browser : bool, default=True
        Whether to open the page in the default browser.
    wait : bool, default=True
        Whether to print the address and serve until Ctrl-C. If false, it returns at once, and
        serves until it is closed or the program ends.
    trusted : sequence of str, default=()
        Python types from outside fadm that the model's file may import, as for `load_model`.
    random_state : int, RandomState or None, default=0
        The seed for training and teaching.
    n_jobs : int or None, default=-1
        Workers: -1 is one a core. It changes no result.
    cache : bool, default=True
        Whether to keep results for files on disk, by their content. It changes no result.

    Returns
    -------
    Review
        Its ``url`` is the page's address. ``close()``, or the end of a ``with`` block, stops it.

    Examples
    --------
    >>> import fadm
    >>> photos = fadm.write_leaves("leaves", per_class=2)
    >>> with fadm.review(photos, "review", browser=False, wait=False) as page:
    ...     page.url.startswith("http://127.0.0.1:")
    True
    """
    if not all(isinstance(path, str | os.PathLike) for path in (data, out, model or "")):
        raise InputError(
            "review takes paths, as its files must point to photos that last. Save the photos or "
            "the model first."
        )
    work, model_file = Work(n_jobs, cache), Path(model) if model else None
    with _listening(port) as listening, ExitStack() as on_failure:
        workspace = Workspace(
            Path(data), Path(out), model_file, list(trusted), as_seed(random_state), work
        )
        on_failure.callback(workspace.close)
        page = Review(listening, workspace)
        on_failure.pop_all()
    if browser:
        page.open_browser()
    if wait:
        with page:
            print(f"The page is at {page.url}\nPress Ctrl-C to stop.", flush=True)
            page.wait()
    return page


def _listening(port: int) -> socket.socket:
    """Werkzeug would end the whole program if the port were taken."""
    check_whole("port", port, 0, _LAST_PORT)
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        if error.errno not in (errno.EADDRINUSE, errno.EACCES):
            raise
        raise InputError(
            f"Port {port} is in use, or is not allowed. Give another --port, or leave it out."
        ) from error
