"""A digest of all that decides a run's result, so that a sweep never reuses one that it should not."""

import ast
import hashlib
import importlib.util
import inspect
import os
import sys
import sysconfig
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from gazeslam.base.errors import InputError
from gazeslam.plugins import Plugin, unwrapped
from gazeslam.results.provenance import versions
from gazeslam.running.setup import Setup
from gazeslam.scenarios.loader import dump_toml
from gazeslam.sim.planning.plan import files_read


def fingerprint(setup: Setup) -> str:
    """Covers the settings, the files that they name, the plug-ins, our code and the main libraries."""
    scenario = setup.scenario.model_copy(update={"seed": 0, "budget": {}})
    parts = [dump_toml(scenario), setup.max_frames, sorted(surroundings(setup).items())]
    digest = hashlib.sha256(repr(parts).encode())
    for plugin in setup.plugins.values():
        for part in _plugin_parts(plugin):
            digest.update(part)
    return digest.hexdigest()[:10]


def surroundings(setup: Setup) -> dict[str, str]:
    """What a worker must have of its own, the same as the client's."""
    scenario = setup.scenario
    paths = list(_found_in(scenario.model_dump(), Path))
    if paths and all(path.exists() for path in paths):
        paths += files_read(scenario)
    options = [table.options for table in (scenario.attention, scenario.gaze, scenario.slam)]
    paths += [Path(text).expanduser() for text in _found_in(options, str) if _names_a_file(text)]
    assets = {str(path): _digest_files(path) for path in paths}
    return versions() | {"python": "{}.{}".format(*sys.version_info)} | assets


def pack(setup: Setup) -> bytes:
    """The setup for a worker that lacks the user's files: their classes travel by value."""
    modules = [module for plugin in setup.plugins.values() for module in _own_modules(plugin.target)]
    for module in set(modules):
        cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(setup)
    except Exception as error:
        raise InputError(
            f"a plug-in cannot be sent to a worker ({error}); name it as file.py:Name"
        ) from error
    finally:
        for module in set(modules):
            cloudpickle.unregister_pickle_by_value(module)


def _plugin_parts(plugin: Plugin) -> Iterator[bytes]:
    part = plugin.load()
    if inspect.isclass(part) or not plugin.is_factory(part):
        plugin.check(part)  # once, rather than in every run
    modules: list[Any] = _own_modules(part)
    modules = modules or [inspect.getmodule(unwrapped(part))]
    files = [Path(file) for module in modules if (file := getattr(module, "__file__", None))]
    if not files or not all(file.is_file() for file in files):  # typed at a prompt or in a notebook
        yield cloudpickle.dumps(part)
        return
    yield from (file.read_bytes() for file in files)
    while isinstance(part, partial):
        yield cloudpickle.dumps((part.args, part.keywords))
        part = part.func
    part = part.__self__ if inspect.ismethod(part) else part
    if inspect.isfunction(part):
        yield cloudpickle.dumps((inspect.getclosurevars(part).nonlocals, part.__defaults__))
    elif not inspect.isclass(part):
        yield cloudpickle.dumps(part.__getstate__())


def _own_modules(part: Any) -> list[ModuleType]:
    """The user's module that defines `part`, and those of the user's that it imports, however indirectly."""
    found: dict[str, ModuleType] = {}
    pending = [getattr(unwrapped(part), "__module__", "")]
    while pending:
        module = sys.modules.get(name := pending.pop())
        if module and name not in found and _is_users(module):
            found[name] = module
            pending += _imported_names(module)
    return [found[name] for name in sorted(found)]


def _imported_names(module: ModuleType) -> Iterator[str]:
    for node in ast.walk(ast.parse(Path(str(module.__file__)).read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (module.__package__ or not node.level):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), module.__package__)
            yield from (base, *(f"{base}.{alias.name}" for alias in node.names))


def _is_users(module: ModuleType) -> bool:
    file = Path(getattr(module, "__file__", None) or "")
    is_installed = "site-packages" in file.parts or "dist-packages" in file.parts
    is_standard = file.is_relative_to(sysconfig.get_path("stdlib"))
    return (
        file.suffix == ".py"
        and file.is_file()
        and not (is_installed or is_standard or module.__name__.split(".")[0] == "gazeslam")
    )


def _found_in(value: Any, kind: type) -> Iterator[Any]:
    if isinstance(value, kind):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _found_in(item, kind)


def _names_a_file(text: str) -> bool:
    """Or a folder. Unlike `Path`'s, these calls take any text."""
    return bool(text.strip("./")) and os.path.exists(os.path.expanduser(text))  # noqa: PTH110, PTH111


def _digest_files(path: Path) -> str:
    digest = hashlib.sha256()
    for file in sorted(path.iterdir()) if path.is_dir() else [path]:
        if file.is_file():
            with file.open("rb") as content:  # a network's weights may be large
                digest.update(file.name.encode() + hashlib.file_digest(content, "sha256").digest())
    return digest.hexdigest()[:12] if path.exists() else "missing"
