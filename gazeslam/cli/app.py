"""Gathers the commands."""

import importlib
import pkgutil
from typing import Annotated

import typer

import gazeslam
from gazeslam.cli import commands
from gazeslam.cli.strict_command import StrictCommand

# Listed first in the help, in this order; the rest follow by name.
_LEADING = ("run", "replay", "sweep", "plot", "score", "list", "new")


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
        elif hasattr(module, "parse_and_run"):  # here only to be listed; see `entry`
            app.command(name, help=module.__doc__)(lambda: None)
        else:
            short_help = module.command.__doc__.partition("\n")[0]
            app.command(name, cls=StrictCommand, short_help=short_help)(module.command)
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
