"""The `fadm` command."""

import errno
import io
import logging
import sys
import warnings
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperOption

import fadm
from fadm.cli.adapt import adapt
from fadm.cli.audit import audit
from fadm.cli.cache import cache
from fadm.cli.common import say
from fadm.cli.compare import compare
from fadm.cli.demo import demo
from fadm.cli.evaluate import evaluate
from fadm.cli.explain import explain
from fadm.cli.extract import extract
from fadm.cli.info import info
from fadm.cli.options import RUNNING
from fadm.cli.pick import pick
from fadm.cli.predict import predict
from fadm.cli.review import review
from fadm.cli.segment import segment
from fadm.cli.split import split
from fadm.cli.teach import teach
from fadm.cli.train import train
from fadm.support.errors import InputError


class _GroupedHelp(TyperCommand):
    """Plain help text, with the common options first and each other under its panel's title."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list] = {"Arguments": [], "Options": []}
        for parameter in self.get_params(ctx):
            title = "Arguments"
            if isinstance(parameter, TyperOption):
                title = parameter.rich_help_panel or "Options"
            if record := parameter.get_help_record(ctx):
                sections.setdefault(title, []).append(record)
        for title in sorted(sections, key=lambda title: title == RUNNING):
            if sections[title]:
                with formatter.section(title):
                    formatter.write_dl(sections[title])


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
    pick,
    review,
    train,
    predict,
    evaluate,
    adapt,
    explain,
    info,
    cache,
    demo,
):
    app.command(cls=_GroupedHelp)(command)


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
    logging.getLogger("tifffile").disabled = True
    with warnings.catch_warnings(record=True) as caught:
        # The reader has its own limit, and names a file whose damage matters.
        warnings.filterwarnings("ignore", module=r"PIL\.|openpyxl\.")
        try:
            app()
        except (InputError, OSError, MemoryError) as error:
            say(f"Error: {_cause(error)}", error=True)
            sys.exit(1)
        finally:
            for message in dict.fromkeys(str(warning.message) for warning in caught):
                say(f"Warning: {message}", error=True)


def _cause(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "out of memory. Try fewer --jobs, or fewer models at a time."
    if not isinstance(error, OSError) or not error.strerror:
        return str(error)
    if error.filename:
        return f"{error.filename}: {error.strerror.lower()}."
    if error.errno == errno.ENOSPC:
        return "a disk is full. Free some space for --out, the cache and the temporary folder."
    return f"{error.strerror}."
