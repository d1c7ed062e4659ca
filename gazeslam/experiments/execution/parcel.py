"""A variant as it travels to a worker, which needs no copy of the plug-ins' own files."""

import hashlib
import logging
import sys
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from functools import cache
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import cloudpickle

from gazeslam.base.errors import GazeslamError, InputError
from gazeslam.base.ledger import file_digest
from gazeslam.base.own_modules import own_modules, top_level
from gazeslam.experiments.execution.pickling import described, own_code_by_value, pickled
from gazeslam.experiments.execution.surroundings import files_named_in_options, surroundings
from gazeslam.experiments.reuse.mentions import Mentions
from gazeslam.plugins import Plugin, plugin_folders
from gazeslam.running.setup import Setup

# Each of the user's files as a sweep first saw it. A reload gives its module a new spec.
_first_seen: dict[str, tuple[ModuleSpec, str]] = {}
_log = logging.getLogger(__name__)


class Parcel(NamedTuple):
    packed: bytes  # the setup, and the modules that go with it
    surroundings: Mapping[str, str]
    plugin_digest: str  # of the plug-ins' code and state, just as they are sent
    plugin_folders: tuple[Path, ...]
    mentions: Mentions | None  # None if there are no plug-ins

    def unpack(self) -> Setup:
        """Refuses on a worker whose code, libraries or files are not the client's."""
        setup, modules = cloudpickle.loads(self.packed)
        sys.modules.update(modules)
        for name, own in surroundings(setup).items():
            if own != (expected := self.surroundings.get(name)):
                raise GazeslamError(f"the worker's {name} is {own}, but this sweep's is {expected}")
        return setup


def pack(setup: Setup) -> Parcel:
    plugins = dict(sorted(setup.plugins.items()))
    has_objects = any(plugin.target is not None for plugin in plugins.values())
    mentions = Mentions(file_names=set(files_named_in_options(setup)))
    mentions.note_plugins(plugins.values())
    try:
        with own_code_by_value() if has_objects else nullcontext():
            modules = _modules_imported_in_calls(plugins, mentions) if has_objects else {}
            description = described((plugins, modules), mentions)
            packed = pickled((setup, modules))
    except Exception as error:
        raise InputError(
            f"a plug-in cannot be sent to a worker ({error}); name it as file.py:Name"
        ) from error
    digest = hashlib.sha256(description).hexdigest()
    folders = plugin_folders(plugins.values())
    return Parcel(packed, surroundings(setup), digest, folders, mentions if plugins else None)


def _modules_imported_in_calls(plugins: Mapping[str, Plugin], mentions: Mentions) -> dict[str, ModuleType]:
    """The user's modules that the plug-ins will import as they run, and that this program holds already.

    The program may have set values in them, so they go along. One whose file has been edited is read afresh.
    """
    held = {name: module for name, module in own_modules().items() if not _was_edited(module)}
    modules: dict[str, ModuleType] = {}
    described(plugins, mentions)
    while names := sorted(name for name in held if top_level(name) in mentions.imported_in_calls):
        for name in names:
            module = held.pop(name)
            try:
                described(module, mentions)  # which adds those that it imports in turn
                modules[name] = module
            except Exception as error:
                _log.warning("The module %s cannot be sent (%s), so the runs read its file.", name, error)
    return modules


def _was_edited(module: ModuleType) -> bool:
    """Since it was imported, as far as a sweep has seen. If so, a warning says what that means."""
    spec = module.__spec__
    with suppress(OSError):
        if spec and spec.has_location and spec.origin:
            digest = file_digest(Path(spec.origin))
            if spec.origin not in _first_seen or _first_seen[spec.origin][0] is not spec:
                _first_seen[spec.origin] = spec, digest
            if _first_seen[spec.origin][1] != digest:
                _warn_of_edit(spec.origin, digest)
                return True
    return False


@cache
def _warn_of_edit(file: str, digest: str) -> None:
    """Once for each new content."""
    _log.warning(
        "%s has changed since it was imported, and a plug-in that is given as an object keeps the code that "
        "it holds; reload the module, or name the plug-in as file.py:Name",
        file,
    )
