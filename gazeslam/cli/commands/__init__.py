"""A module per command, named after it.

Each holds a function `command`, or a `typer.Typer` named `group` if it has subcommands. `--help` imports them
all, so they reach the heavy code through the lazy `gazeslam` namespace or import it inside the function.
"""
