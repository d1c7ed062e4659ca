"""Tells a user's own Python modules from libraries, and imports them afresh for a run.

Python keeps a module once it is imported. So a plug-in would go on using a helper's old code after an edit,
or the helper of the same name that another plug-in brought.
"""

import importlib
import sys
import sysconfig
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

_PACKAGES = ("gazeslam", *(f"gazeslam.{name}" for name in ("base", "attention", "slam", "sim", "scenarios")))
_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}
_importing = threading.RLock()  # sys.modules is the whole process's


@contextmanager
def fresh_imports(plugin_folders: Sequence[Path]) -> Iterator[None]:
    """Inside the block, the user's modules are read from their files again. Then the earlier ones return.

    A file in one of the `plugin_folders` wins over any other file of the user's with that name.
    """
    with _importing:
        finder = _OwnModuleFinder(plugin_folders)
        hidden = {name: sys.modules.pop(name) for name in own_modules()}
        importlib.invalidate_caches()
        sys.meta_path.insert(0, finder)
        try:
            yield
        finally:
            sys.meta_path.remove(finder)
            for name in own_modules():
                del sys.modules[name]
            sys.modules.update(hidden)


def imports_are_fresh() -> bool:
    """Whether this thread is inside `fresh_imports`."""
    with _importing:
        return any(isinstance(finder, _OwnModuleFinder) for finder in sys.meta_path)


def own_modules() -> dict[str, ModuleType]:
    """The user's imported modules that can be imported again: all but the script and compiled packages."""
    modules = _modules_outside_libraries()
    compiled = compiled_packages()
    return {name: module for name, module in modules.items() if top_level(name) not in compiled}


def compiled_packages() -> set[str]:
    """The user's imported packages that hold machine code, which a process loads once and for all."""
    return {
        top_level(name)
        for name, module in _modules_outside_libraries().items()
        if str(vars(module).get("__file__")).endswith(tuple(EXTENSION_SUFFIXES))
    }


def top_level(module_name: str) -> str:
    return module_name.partition(".")[0]


def is_own_file(file: str) -> bool:
    """Whether it lies outside Python, the installed libraries and gazeslam."""
    return not _is_library_folder(Path(file).absolute().parent)


def find_module(
    name: str, plugin_folders: Sequence[Path], path: Sequence[str] | None = None
) -> ModuleSpec | None:
    """Where an import would find the module. `path` is its package's, if it has one."""
    finders = (finder for finder in sys.meta_path if not isinstance(finder, _OwnModuleFinder))
    spec = next(filter(None, (finder.find_spec(name, path) for finder in finders)), None)
    if path is not None or (spec and not is_own_module(spec)):
        return spec
    found = [each for folder in plugin_folders if (each := PathFinder.find_spec(name, [str(folder)]))]
    beside = {each.origin: each for each in found if each.origin}
    if len(beside) > 1:
        raise ImportError(f"two plug-ins each have a {name} beside them: {' and '.join(beside)}; rename one")
    # A folder with no __init__.py comes last, as it does in Python's own search.
    return next(filter(None, [*beside.values(), spec, *found]), None)


@cache
def package_folders() -> dict[str, Path]:
    """gazeslam's own. An editable install keeps them side by side, and a wheel nests them."""
    return {name: Path(importlib.import_module(name).__path__[0]) for name in _PACKAGES}


@cache
def distributions_by_module() -> Mapping[str, list[str]]:
    """The installed distributions that provide each top-level module."""
    from importlib import metadata

    return metadata.packages_distributions()


class _OwnModuleFinder:
    def __init__(self, plugin_folders: Sequence[Path]) -> None:
        self._plugin_folders = plugin_folders

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = find_module(name, self._plugin_folders, path)
        if spec and spec.origin and spec.origin.endswith(".py") and is_own_module(spec):
            spec.loader = _LoaderFromSource(name, spec.origin)
        return spec


class _LoaderFromSource(SourceFileLoader):
    """A `.pyc` file passes for current after an edit that keeps the size and falls in the same second."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


def _modules_outside_libraries() -> dict[str, ModuleType]:
    modules = {name: module for name, module in sys.modules.copy().items() if isinstance(module, ModuleType)}
    packages = {
        name
        for name, module in modules.items()
        if "." not in name and not name.startswith("__") and is_own_module(vars(module).get("__spec__"))
    }
    return {name: module for name, module in modules.items() if top_level(name) in packages}


def is_own_module(spec: ModuleSpec | None) -> bool:
    """Whether it is the user's, and not a library's."""
    if spec is None or top_level(spec.name) == "gazeslam":
        return False
    if spec.has_location:
        return is_own_file(str(spec.origin)) and not _is_installed_in_place(spec)
    folders = spec.submodule_search_locations  # of a package with no __init__.py
    return bool(folders) and not any(_is_library_folder(Path(folder)) for folder in folders or ())


def _is_installed_in_place(spec: ModuleSpec) -> bool:
    """As `pip install --target` does it, in a folder of any name."""
    depth = spec.name.count(".") + (spec.submodule_search_locations is not None)
    parents = Path(str(spec.origin)).parents
    is_beside_metadata = depth < len(parents) and any(parents[depth].glob("*.dist-info"))
    return is_beside_metadata and top_level(spec.name) in distributions_by_module()


@cache
def _is_library_folder(folder: Path) -> bool:
    roots = [
        Path(sysconfig.get_path("stdlib")),
        Path(sys.base_exec_prefix, "DLLs"),
        *package_folders().values(),
    ]
    return not _LIBRARY_FOLDERS.isdisjoint(folder.parts) or any(map(folder.is_relative_to, roots))
