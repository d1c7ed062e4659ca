"""Caches in memory what was read from files, until those files change.

A run checks its scenario several times, and a sweep builds it for every seed.
"""

import os
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextvars import ContextVar
from functools import lru_cache, wraps
from pathlib import Path
from typing import Protocol, TypeVar

_watched: ContextVar[set[Path]] = ContextVar("watched")


class FromFiles(Protocol):
    """A result that knows which files it was read from."""

    @property
    def files(self) -> Sequence[Path]: ...


Read = TypeVar("Read", bound=FromFiles)


def until_files_change(count: int) -> Callable[[Callable[..., Read]], Callable[..., Read]]:
    """Caches a function's last `count` results. All are dropped when one's files turn out to have changed."""

    def decorate(read: Callable[..., Read]) -> Callable[..., Read]:
        @lru_cache(count)
        def stamped(*arguments: Hashable) -> tuple[Read, list[Path], list[object]]:
            token = _watched.set(set())
            try:
                result = read(*arguments)
                watched = [*result.files, *_watched.get()]
            finally:
                _watched.reset(token)
            return result, watched, _stamps(watched)

        @wraps(read)
        def remembered(*arguments: Hashable) -> Read:
            _, watched, stamps = stamped(*arguments)
            if stamps != _stamps(watched):
                stamped.cache_clear()
            return stamped(*arguments)[0]

        return remembered

    return decorate


def watch_for(paths: Iterable[Path]) -> None:
    """Makes the result that is being read depend on these paths too, such as files that are still missing."""
    _watched.get(set()).update(paths)


def _stamps(paths: list[Path]) -> list[object]:
    """Each path's time and size, and the environment's search paths, which decide what files are found."""
    search_paths = {name: value for name, value in os.environ.items() if name.endswith("_PATH")}
    states = [os.path.exists(path) and path.stat() for path in paths]  # noqa: PTH110 (it never raises)
    return [search_paths, *(state and (state.st_mtime_ns, state.st_size) for state in states)]
