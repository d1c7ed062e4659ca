"""A variant as it travels to a worker, with the user's classes and objects as they are in memory."""

import hashlib
import io
import logging
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache
from importlib.machinery import ModuleSpec
from pathlib import Path, PurePath
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import cloudpickle

from gazeslam.base.errors import GazeslamError, InputError
from gazeslam.base.ledger import file_digest
from gazeslam.base.own_modules import own_modules
from gazeslam.experiments.execution.surroundings import surroundings
from gazeslam.experiments.reuse.mentions import Mentions
from gazeslam.plugins import Plugin, plugin_folders
from gazeslam.running.setup import Setup

_CachedFunction: Any = type(lru_cache(len))
# Each of the user's files as a sweep first saw it. A reload gives its module a new spec.
_first_seen: dict[str, tuple[ModuleSpec, str]] = {}


class Parcel(NamedTuple):
    packed_setup: bytes
    surroundings: Mapping[str, str]
    plugin_digest: str  # of the plug-ins' code and state, just as they are sent
    plugin_folders: tuple[Path, ...]
    mentions: Mentions | None  # None if there are no plug-ins

    def unpack(self) -> Setup:
        """Refuses on a worker whose code, libraries or files are not the client's."""
        setup = cloudpickle.loads(self.packed_setup)
        for name, own in surroundings(setup).items():
            if own != (expected := self.surroundings.get(name)):
                raise GazeslamError(f"the worker's {name} is {own}, but this sweep's is {expected}")
        return setup


def pack(setup: Setup) -> Parcel:
    """The user's classes travel by value, so a worker needs no copy of their files."""
    plugins = dict(sorted(setup.plugins.items()))
    packed, described = io.BytesIO(), io.BytesIO()
    describer = _Describer(described)
    try:
        with _sent_by_value(plugins):
            _Packer(packed).dump(setup)
            describer.dump(plugins)
    except Exception as error:
        raise InputError(
            f"a plug-in cannot be sent to a worker ({error}); name it as file.py:Name"
        ) from error
    describer.mentions.note_plugins(plugins.values())
    return Parcel(
        packed.getvalue(),
        surroundings(setup),
        hashlib.sha256(described.getvalue()).hexdigest(),
        plugin_folders(plugins.values()),
        describer.mentions if plugins else None,
    )


class _Packer(cloudpickle.Pickler):
    """Each unpacking makes new classes and empty caches, so that no run inherits what another left there."""

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, _CachedFunction) and _is_sent_by_value(obj.__module__):
            return _cached, (obj.__wrapped__, obj.cache_parameters())  # pickle would send only its name
        reduced = super().reducer_override(obj)
        is_class_by_value = isinstance(obj, type) and reduced is not NotImplemented and len(reduced) > 2
        if not is_class_by_value:
            return reduced
        # cloudpickle gives the class a random id, and reuses any class that it has met under that id.
        make_class, (*definition, _class_id, extra), *state = reduced
        return (make_class, (*definition, None, extra), *state)


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Callable[..., Any]:
    return lru_cache(**parameters)(function)


def _is_sent_by_value(module_name: str) -> bool:
    return module_name in ("__main__", *cloudpickle.list_registry_pickle_by_value())


class _Describer(_Packer):
    """Writes equal bytes for equal plug-ins in any process, and notes what their code and state mention."""

    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.mentions = Mentions()

    def persistent_id(self, obj: Any) -> Any:
        if isinstance(obj, CodeType):
            self.mentions.note_code(obj)
        elif isinstance(obj, FunctionType):
            self.mentions.note_function(obj)
        elif isinstance(obj, PurePath):
            self.mentions.note_text(str(obj))
        elif type(obj) is str:
            self.mentions.note_text(obj)
            return sys.intern(obj)  # a pickle shows whether two equal strings are one object
        elif type(obj) in (set, frozenset) and all(type(item) is str for item in obj):
            return [type(obj).__name__, *sorted(obj)]  # their order differs from process to process
        return None


@contextmanager
def _sent_by_value(plugins: Mapping[str, Plugin]) -> Iterator[None]:
    if all(plugin.target is None for plugin in plugins.values()):
        yield
        return
    modules = own_modules()
    _warn_of_edits(modules.values())
    modules |= {
        name: module for name, module in sys.modules.copy().items() if _is_made_in_memory(name, module)
    }
    added = [
        module for name, module in modules.items() if name == module.__name__ and not _is_sent_by_value(name)
    ]
    for module in added:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in added:
            cloudpickle.unregister_pickle_by_value(module)


def _is_made_in_memory(name: str, module: object) -> bool:
    return isinstance(module, ModuleType) and "." not in name and vars(module).get("__spec__") is None


def _warn_of_edits(modules: Iterable[ModuleType]) -> None:
    for spec in (module.__spec__ for module in modules):
        if not (spec and spec.has_location and spec.origin):
            continue
        with suppress(OSError):
            digest = file_digest(Path(spec.origin))
            first_spec, first_digest = _first_seen.get(spec.origin, (None, digest))
            _first_seen[spec.origin] = spec, digest
            if first_spec is spec and first_digest != digest:
                logging.getLogger(__name__).warning(
                    "%s has changed since it was imported, and a plug-in that is given as an object keeps "
                    "the old code; reload the module, or name the plug-in as file.py:Name",
                    spec.origin,
                )
