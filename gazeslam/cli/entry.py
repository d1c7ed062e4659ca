"""Where every command starts, and where errors become messages and exit statuses."""

import errno
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from gazeslam.base.errors import GazeslamError, InputError
from gazeslam.cli.output import exit_interrupted


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    """Exit status: 0 done, 1 a budget missed or a run failed, 2 bad input, 130 Ctrl-C."""
    # The matrices are small, and starting BLAS's thread pool costs more than it ever returns.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        try:
            _dispatch(list(sys.argv[1:] if arguments is None else arguments))
        finally:
            sys.stdout.flush()
    except KeyboardInterrupt as interrupt:
        exit_interrupted(interrupt)
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.ENOSPC):
            raise
        # What is still buffered has nowhere to go, and Python would try once more as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.__stdout__.fileno())  # type: ignore[union-attr]
        if error.errno == errno.ENOSPC:
            print(f"error: cannot write: {error.strerror}", file=sys.stderr)
        sys.exit(1)
    except GazeslamError as error:
        if error.__cause__ and not isinstance(error.__cause__, GazeslamError):  # a bug, perhaps a plug-in's
            sys.excepthook(type(error.__cause__), error.__cause__, error.__cause__.__traceback__)
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    sys.exit(0)


def _dispatch(arguments: list[str]) -> None:
    if arguments[:1] == ["score"]:  # which is over in less time than typer takes to load
        from gazeslam.cli.commands.score import parse_and_run

        parse_and_run(arguments[1:])
    else:
        from gazeslam.cli.app import build_app

        build_app()(arguments, prog_name="gazeslam")
