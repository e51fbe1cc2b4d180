"""The `fadm` command."""

import io
import logging
import sys
import warnings
from typing import Annotated

import typer

import fadm
from fadm.cli.adapt import adapt
from fadm.cli.audit import audit
from fadm.cli.cache import cache
from fadm.cli.common import say
from fadm.cli.compare import compare, demo
from fadm.cli.evaluate import evaluate
from fadm.cli.explain import explain
from fadm.cli.extract import extract
from fadm.cli.predict import predict
from fadm.cli.segment import segment
from fadm.cli.split import split
from fadm.cli.teach import teach
from fadm.cli.train import train
from fadm.support.errors import InputError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    compare,
    extract,
    segment,
    teach,
    audit,
    split,
    train,
    predict,
    evaluate,
    adapt,
    explain,
    cache,
    demo,
):
    app.command()(command)


def _show_version(asked: bool) -> None:
    if asked:
        say(f"fadm {fadm.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Classify leaf diseases from photos, and measure how well that holds on new ones."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"  # type: ignore[assignment]
    # The reader has its own limit, and names a file whose damage matters.
    warnings.filterwarnings("ignore", module=r"PIL\.|openpyxl\.")
    logging.getLogger("tifffile").disabled = True
    try:
        app()
    except (InputError, OSError) as error:
        say(f"Error: {error}", error=True)
        sys.exit(1)
    except MemoryError:
        say("Error: out of memory. Try fewer --jobs, or fewer models at a time.", error=True)
        sys.exit(1)
