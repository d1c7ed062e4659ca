"""A run checks its scenario several times, and a sweep builds it for every seed. Files are read once."""

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache, wraps
from pathlib import Path
from typing import Protocol, TypeVar


class FromFiles(Protocol):
    @property
    def files(self) -> Sequence[Path]: ...


Read = TypeVar("Read", bound=FromFiles)


def until_files_change(count: int) -> Callable[[Callable[..., Read]], Callable[..., Read]]:
    """Keeps a function's last `count` results, each for as long as its `files` stay as they were."""

    def decorate(read: Callable[..., Read]) -> Callable[..., Read]:
        @lru_cache(count)
        def stamped(*arguments: Hashable) -> tuple[Read, list[object]]:
            result = read(*arguments)
            return result, _stamps(result)

        @wraps(read)
        def remembered(*arguments: Hashable) -> Read:
            result, stamps = stamped(*arguments)
            if stamps != _stamps(result):
                stamped.cache_clear()
            return stamped(*arguments)[0]

        return remembered

    return decorate


def _stamps(result: FromFiles) -> list[object]:
    return [file.exists() and (file.stat().st_mtime_ns, file.stat().st_size) for file in result.files]
