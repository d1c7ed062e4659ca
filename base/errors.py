"""The errors that the project raises on purpose."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class GazeslamError(Exception):
    """A failure with a message meant for the user. The command line exits with status 1."""


class InputError(GazeslamError):
    """Bad input. The message names the file, the place and the cause. Exit status 2."""


@contextmanager
def no_exit() -> Iterator[None]:
    """A plug-in's `sys.exit()` must not pass for the end of a command that went well."""
    try:
        yield
    except SystemExit as error:
        raise GazeslamError(f"a plug-in called sys.exit({error.code!r}); it should raise an error") from error


def suggest(word: str, choices: Iterable[str]) -> str:
    """The fix for a wrong name: the nearest valid one, or else all of them."""
    names = sorted(choices)
    nearest = get_close_matches(word.lower(), names, n=1)
    return f"did you mean {nearest[0]!r}?" if nearest else f"choose one of: {', '.join(names)}"
