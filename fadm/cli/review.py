"""`fadm review`."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from fadm.cli.common import say
from fadm.cli.options import RUNNING, Jobs, NoCache, Seed, Trust


def review(
    data: Annotated[
        Path,
        typer.Argument(
            metavar="DATA", help="A folder of photos, or a manifest. It needs no labels."
        ),
    ],
    out: Annotated[
        Path,
        typer.Option(metavar="DIR", help="The folder for your work. Give it again to resume."),
    ],
    model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A model to start from. Labels adapt it.")
    ] = None,
    port: Annotated[
        int,
        typer.Option(
            metavar="N",
            help="By default, any free one.",
            show_default=False,
            rich_help_panel=RUNNING,
        ),
    ] = 0,
    no_browser: Annotated[
        bool,
        typer.Option("--no-browser", help="Only print the address.", rich_help_panel=RUNNING),
    ] = False,
    trust: Trust = "",
    seed: Seed = 0,
    jobs: Jobs = -1,
    no_cache: NoCache = False,
) -> None:
    """Open a page in your browser, to label, check and measure photos."""
    from fadm.review import server

    with server.review(
        data,
        out,
        model=model,
        port=port,
        browser=not no_browser,
        wait=False,
        trusted=[name for name in trust.split(",") if name],
        random_state=seed,
        n_jobs=jobs,
        cache=not no_cache,
    ) as page:
        with _ending_on_interrupt():
            say(f"The page is at {page.url}")
            say(f"Each label and stroke is saved in {out} at once. Press Ctrl-C to stop.")
            page.wait()
        say(f"\nStopped. Your work is in {out}. Run the same command to go on.")


@contextmanager
def _ending_on_interrupt() -> Iterator[None]:
    """Here Ctrl-C is the normal end, so it is kept from `__main__`. A second one reaches that."""
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    wakeup = signal.set_wakeup_fd(-1)
    try:
        yield
    except KeyboardInterrupt:
        pass
    finally:
        signal.set_wakeup_fd(wakeup)
        signal.signal(signal.SIGINT, handler)
