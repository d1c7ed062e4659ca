"""Pickles the user's classes and objects by value, as they are in memory."""

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache
from pathlib import PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any, TypeVar

import cloudpickle

from gazeslam.base.own_modules import own_modules
from gazeslam.experiments.reuse.mentions import Mentions

_CachedFunction: Any = type(lru_cache(len))


@contextmanager
def own_code_by_value() -> Iterator[None]:
    """Otherwise a pickle holds only the names of a module's classes and functions."""
    # A module that the program made with `ModuleType` has no spec, and no worker could import it.
    unimportable = {
        name: module
        for name, module in sys.modules.copy().items()
        if isinstance(module, ModuleType) and "." not in name and vars(module).get("__spec__") is None
    }
    modules = (own_modules() | unimportable).items()
    added = [module for name, module in modules if name == module.__name__ and not _is_by_value(name)]
    for module in added:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in added:
            cloudpickle.unregister_pickle_by_value(module)


def pickled(value: Any) -> bytes:
    """For a worker to load."""
    file = io.BytesIO()
    _Pickler(file).dump(value)
    return file.getvalue()


def described(value: Any, mentions: Mentions) -> bytes:
    """Equal for equal values in any process, and never loaded. What they mention is added to `mentions`."""
    file = io.BytesIO()
    _Describer(file, mentions).dump(value)
    return file.getvalue()


class _Pickler(cloudpickle.Pickler):
    """Each loading makes new classes and empty caches, so that no run inherits what another left there."""

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, _CachedFunction) and _is_by_value(obj.__module__):
            return _cached, (obj.__wrapped__, obj.cache_parameters())  # pickle would send only its name
        if isinstance(obj, cached_property):
            return cached_property, (obj.func,), {"attrname": obj.attrname}  # without its lock
        recipe = super().reducer_override(obj)
        if not (isinstance(obj, type) and recipe is not NotImplemented):
            return recipe
        make_class, arguments, *state = recipe
        if not state:  # one of Python's own types, which has no attributes to send
            return recipe
        # cloudpickle gives the class a random id, and reuses any class that it has met under that id.
        *definition, _class_id, extra = arguments
        return (make_class, (*definition, None, extra), *state)


class _Describer(_Pickler):
    def __init__(self, file: io.BytesIO, mentions: Mentions) -> None:
        super().__init__(file)
        self._mentions = mentions

    def persistent_id(self, obj: Any) -> Any:
        """Pickle calls this for every object, and writes what it returns in the object's place."""
        if isinstance(obj, CodeType):
            self._mentions.note_code(obj)
        elif isinstance(obj, FunctionType):
            self._mentions.note_function(obj)
        elif isinstance(obj, PurePath):
            self._mentions.note_text(str(obj))
        elif type(obj) is str:
            self._mentions.note_text(obj)
            return sys.intern(obj)  # a pickle shows whether two equal strings are one object
        elif type(obj) in (set, frozenset):  # their order differs from process to process
            return [type(obj).__name__, *sorted(obj, key=repr)]
        elif isinstance(obj, TypeVar):  # this and a numba function are each pickled with a random id
            return repr(obj)
        elif type(obj).__module__ == "numba.core.registry" and hasattr(obj, "py_func"):
            return [obj.py_func, obj.targetoptions, repr(obj.locals)]
        return None


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Callable[..., Any]:
    return lru_cache(**parameters)(function)


def _is_by_value(module_name: str) -> bool:
    return module_name in ("__main__", *cloudpickle.list_registry_pickle_by_value())
