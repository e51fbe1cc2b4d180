"""Opening the page without putting its token on a command line, which all users can read."""

import html
import shutil
import tempfile
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

_PAGE = """<!doctype html>
<meta charset="utf-8">
<meta http-equiv="refresh" content="0; url={url}">
<title>fadm review</title>
<a href="{url}">Open the review</a>
"""


class Launcher:
    """The browser is given a file that only this user can read, and that leads on to the page."""

    def __init__(self) -> None:
        self._folder: tempfile.TemporaryDirectory[str] | None = None

    def open(self, url: str) -> None:
        # A browser from Snap, as on Ubuntu, can read the home folder but not the temporary one.
        parent = Path.home() if shutil.which("snap") else None
        with suppress(OSError):  # The address is printed too.
            self._folder = tempfile.TemporaryDirectory(
                prefix="fadm-review-", dir=parent, ignore_cleanup_errors=True
            )
            file = Path(self._folder.name, "open.html")
            file.touch(0o600)
            file.write_text(_PAGE.format(url=html.escape(url)), "utf-8")
            # A browser may not return until it is closed.
            threading.Thread(target=webbrowser.open, args=[file.as_uri()], daemon=True).start()

    def remove(self) -> None:
        if self._folder:
            self._folder.cleanup()
