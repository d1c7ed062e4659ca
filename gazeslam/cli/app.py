"""Gathers the commands and turns errors into messages and exit statuses."""

import importlib
import os
import pkgutil
import sys
import traceback
from collections.abc import Sequence
from typing import Annotated, NoReturn

import typer

import gazeslam
from attention.base.errors import GazeslamError, InputError
from gazeslam.cli import commands

# Listed first in the help, in this order; the rest follow by name.
_LEADING = ("run", "replay", "sweep", "plot", "report", "score", "list", "new")


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Exit status: 0 done, 1 a budget missed or a run failed, 2 bad input."""
    # The matrices are small, and starting BLAS's thread pool costs more than it ever returns.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        build_app()(arguments, prog_name="gazeslam")
    except GazeslamError as error:
        if error.__cause__ and not isinstance(error.__cause__, GazeslamError):  # a bug, perhaps a plug-in's
            traceback.print_exception(error.__cause__)
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    sys.exit(0)


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="A testbed for robot navigation by visual attention.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_options)
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    for name in sorted(names, key=lambda name: (*_LEADING, name).index(name)):
        module = importlib.import_module(f"{commands.__name__}.{name}")
        if hasattr(module, "group"):
            app.add_typer(module.group, name=name, no_args_is_help=True)
        else:
            app.command(name)(module.command)
    return app


def _print_version(asked: bool) -> None:
    if asked:
        print(f"gazeslam {gazeslam.__version__}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Holds the options that come before any command."""
