"""A disk cache of compiled code. Keyed by the source's content, it is shared by a user's environments.

Numba's own cache trusts its files, and LLVM aborts on damaged code. Here each file begins with a digest.
"""

import hashlib
import logging
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import locket
from numba import config
from numba.core import caching, compiler, serialize
from numba.misc.appdirs import user_cache_dir

from gazeslam.base.compilation.signatures import describe_call
from gazeslam.base.compilation.stamps import stamp_of_source

_DIGEST_BYTES = hashlib.sha256().digest_size


class SharedCache(caching.NullCache):
    """One function's compiled code, in a file for each set of argument types and each kind of CPU.

    A failure to load or save raises no error: the function is just compiled again.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        """Raises `OSError` for a function that has no source file."""
        self._function = function
        self._stem = f"{function.__name__}-{stamp_of_source(function)}"
        self._folders = (
            Path(config.CACHE_DIR or user_cache_dir("gazeslam", False), "compiled"),
            Path(function.__code__.co_filename).with_name("__pycache__"),
        )

    @cached_property
    def cache_path(self) -> Path | None:
        """The first of its folders that can be written, if any can."""
        for folder in self._folders:
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                tempfile.TemporaryFile(dir=folder).close()
                return folder
        return None

    def load_overload(self, argument_types: Any, target_context: Any) -> Any:
        """The compiled function, or None if no folder has a sound copy."""
        target_context.refresh()
        name = self._file_name(argument_types, target_context)
        for folder in self._folders:
            with suppress(Exception):  # besides `OSError`, a sound file may name a class that has moved
                stored = (folder / name).read_bytes()
                digest = stored[:_DIGEST_BYTES]
                code = stored[_DIGEST_BYTES:]
                if digest == _digest(name, code):
                    return compiler.CompileResult._rebuild(target_context, *serialize.loads(code))
        return None

    def save_overload(self, argument_types: Any, result: Any) -> None:
        """Stores the code. The write need not be atomic, since a file that is cut short fails its digest."""
        # Such code holds addresses or values of this process, which the file's name does not cover.
        if result.library.has_dynamic_globals or self._function.__closure__:
            return
        name = self._file_name(argument_types, result.target_context)
        code = serialize.dumps(result._reduce())
        folder = self.cache_path or self._folders[0]
        try:
            _remove(folder / name)
            (folder / name).write_bytes(_digest(name, code) + code)
        except OSError as error:
            _warn_once(folder, error.strerror)

    @contextmanager
    def claimed(self, patience_s: float) -> Iterator[bool]:
        """Locks the function against compilation by other processes, for the length of a `with` block.

        Yields False if another still holds the lock after `patience_s`, and True if locking is impossible.
        """
        is_ours = True
        with ExitStack() as stack:
            with suppress(OSError):  # some clusters' file systems have no locks
                try:
                    if self.cache_path:
                        path = self.cache_path / f"{self._stem}.lock"
                        stack.enter_context(locket.lock_file(path, timeout=patience_s))
                except locket.LockError:
                    is_ours = False
            yield is_ours

    def _file_name(self, argument_types: Any, target_context: Any) -> str:
        function = self._function
        key = (
            function.__qualname__,
            function.__code__.co_firstlineno,
            describe_call(function, argument_types),
            target_context.codegen().magic_tuple(),
        )
        return f"{self._stem}-{hashlib.sha256(repr(key).encode()).hexdigest()[:16]}.nbc"


def _digest(file_name: str, code: bytes) -> bytes:
    """A hash of the code and its file's name, so that one function's code is never taken for another's."""
    return hashlib.sha256(file_name.encode() + code).digest()


def _remove(path: Path) -> None:
    """Clears the way for a new file, even if a folder or a read-only file has its name."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


@cache
def _warn_once(folder: Path, cause: str) -> None:
    logging.getLogger(__name__).warning(
        "%s: cannot keep the compiled code (%s), so the next run compiles it again."
        " Set NUMBA_CACHE_DIR to a folder that can be written.",
        folder,
        cause,
    )
