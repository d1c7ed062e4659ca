"""PyBullet without its chatter."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any


@contextmanager
def silenced() -> Iterator[None]:
    """Discard what C code prints to stdout and stderr."""
    sys.stdout.flush()
    sys.stderr.flush()
    saved = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
    void = os.open(os.devnull, os.O_WRONLY)
    try:
        for descriptor in saved:
            os.dup2(void, descriptor)
        yield
    finally:
        for descriptor, copy in saved.items():
            os.dup2(copy, descriptor)
            os.close(copy)
        os.close(void)


def connect() -> Any:
    """A new, empty world. The client offers PyBullet's functions, bound to that world."""
    with silenced():
        import pybullet

        return _Client(pybullet, pybullet.connect(pybullet.DIRECT))


class _Client:
    def __init__(self, module: Any, client_id: int) -> None:
        self._module, self._client_id = module, client_id

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._module, name)
        bound = partial(member, physicsClientId=self._client_id) if callable(member) else member
        setattr(self, name, bound)  # so that later calls pay for no look-up
        return bound
