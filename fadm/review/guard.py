"""Only the page itself, on this machine, may use the server."""

import secrets
import threading
from collections.abc import Callable, Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug.utils import redirect
from werkzeug.wrappers import Response

HOST = "127.0.0.1"
_REFUSAL = "Refused. Open the whole address that `fadm review` printed. It is new at each start.\n"


class Guard:
    """Passes on the requests under `/TOKEN/`.

    The token is in the path, and not in a cookie, which a browser would send to every port.
    """

    def __init__(self, app: WSGIApplication, on_visit: Callable[[], None]) -> None:
        self._app, self._on_visit, self.token = app, on_visit, secrets.token_urlsafe(24)
        self._is_closed, self._busy, self._change = False, 0, threading.Condition()

    def __call__(self, environ: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
        token, slash, rest = environ["PATH_INFO"].removeprefix("/").partition("/")
        has_token = secrets.compare_digest(token.encode(), self.token.encode())
        if not (has_token and _is_from_the_page(environ)):
            return Response(_REFUSAL, 403)(environ, respond)
        if not rest:
            self._on_visit()
        if not slash:
            return redirect(f"/{self.token}/")(environ, respond)
        inner = environ | {"SCRIPT_NAME": f"/{self.token}", "PATH_INFO": f"/{rest}"}
        with self._change:
            if self._is_closed:
                return Response(_REFUSAL, 403)(environ, respond)
            self._busy += 1
        try:
            return self._app(inner, respond)
        finally:
            with self._change:
                self._busy -= 1
                self._change.notify_all()

    def close(self) -> None:
        """Refuse any further request, and wait for those under way, which may be writing."""
        with self._change:
            self._is_closed = True
            self._change.wait_for(lambda: not self._busy)


def _is_from_the_page(environ: WSGIEnvironment) -> bool:
    """Another site can point its own name at this machine, and then that name is the Host."""
    names, port = (HOST, "localhost"), environ["SERVER_PORT"]
    host = environ.get("HTTP_HOST")
    if host not in [f"{name}:{port}" for name in names]:
        return False
    return environ.get("HTTP_ORIGIN", f"http://{host}") == f"http://{host}"
