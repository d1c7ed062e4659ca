"""Users' own parts, given as objects or named as `file.py:Name` or `module:Name`.

Code runs only if the caller names it. A settings file merely records, under `[plugins]`, what a run used.
"""

import importlib
import inspect
import re
import shlex
import sys
import types
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from gazeslam.base.errors import InputError, suggest
from gazeslam.base.factories import arguments_for, named_parameters, takes
from gazeslam.base.files import read_text
from gazeslam.base.own_modules import fresh_imports, imports_are_fresh


class Role(NamedTuple):
    name: str  # its key under [plugins]
    method: str  # what the object must have
    has_built_ins: bool  # whether the settings key also takes plain names


ROLES = {
    "attention.model": Role("saliency", "saliency", True),
    "gaze.policy": Role("gaze", "choose", True),
    "slam.tracker": Role("tracker", "find", True),
    "slam.loop_closer": Role("loop_closer", "verify", False),
    "slam.estimator": Role("estimator", "step", False),
}
METRIC_PREFIX = "metrics."  # then its name, for a function that scores a finished run
_OFFERED = ("camera", "odometry", "head", "seed", "attention", "settings", "tilt_rad")
_SPEC = re.compile(r"(?P<where>.+\.py|[\w.]+):(?P<name>\w+)", re.IGNORECASE)


@dataclass(frozen=True)
class Plugin:
    """Picklable, with a file's text inside, so that a worker needs no copy of the file."""

    key: str
    spec: str  # what names it again
    file: Path | None = None  # of `file.py:Name`, absolute
    source: str = ""  # its text
    target: Any = None  # the class or the object itself, where the caller gave one

    @property
    def module_name(self) -> str:
        """Of one that is not named by its file."""
        return self.spec.rpartition(":")[0] if self.target is None else str(_named(self.target).__module__)

    def load(self) -> Any:
        if self.target is not None:
            return self.target
        where, _, name = self.spec.rpartition(":")
        try:
            with nullcontext() if imports_are_fresh() else fresh_imports(plugin_folders([self])):
                module = _run_file(self.file, self.source) if self.file else _import(where)
        except (Exception, SystemExit) as error:
            raise InputError(f"{self.key}: cannot load {where}: {type(error).__name__}: {error}") from error
        if not hasattr(module, name):
            classes = [name for name, value in vars(module).items() if callable(value)]
            raise InputError(f"{self.key}: {where} defines no {name}; {suggest(name, classes)}")
        return getattr(module, name)

    @property
    def role(self) -> Role:
        return ROLES.get(self.key) or Role(self.key, "__call__", False)

    def factory(self) -> Callable[..., Any] | None:
        """What is called to make the part. None if the user gave the part itself."""
        part = self.load()
        return part if self.is_factory(part) else None

    def is_factory(self, part: Any) -> bool:
        return inspect.isclass(part) or (callable(part) and not hasattr(part, self.role.method))

    def build(self, options: Mapping[str, Any] | None = None, /, **offered: Any) -> Any:
        """A factory gets those of `offered` that its parameters name, and the `options` that it takes."""
        part = self.load()
        if self.is_factory(part):
            part = part(**self.arguments(part, options or {}, offered))
        self.check(part)
        return part

    def arguments(
        self, factory: Callable[..., Any], options: Mapping[str, Any], offered: Mapping[str, Any]
    ) -> dict[str, Any]:
        table = f"{self.key.partition('.')[0]}.options"
        arguments = arguments_for(factory, offered, options, table)
        try:
            inspect.signature(factory).bind(**arguments)
        except TypeError as error:
            fix = f"it can ask for: {', '.join(offered)}; and for any NAME that you set as {table}.NAME"
            raise InputError(f"{self.spec}: {error}; {fix}") from None
        return arguments

    def check(self, part: Any) -> None:
        method = self.role.method
        if not callable(getattr(part, method, None)):
            lack = f"it has no method {method}()" if self.key in ROLES else "it is not a function"
            raise InputError(f"{self.spec} cannot serve as {self.key}: {lack}")


def plugin_folders(plugins: Iterable[Plugin]) -> tuple[Path, ...]:
    """Where their imports look first."""
    return tuple(dict.fromkeys(plugin.file.parent for plugin in plugins if plugin.file))


@contextmanager
def isolated(folders: tuple[Path, ...]) -> Iterator[None]:
    """For a whole run: its plug-ins import the user's modules afresh, and leave nothing to the next run."""
    with fresh_imports(folders):
        search_path = list(sys.path)
        try:
            yield
        finally:
            sys.path[:] = search_path


@contextmanager
def plugins_in_use(overrides: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Yields the overrides with their plug-ins read, and isolates those that are named.

    One that is given as an object shares its modules with the program that made it.
    """
    plugins = split_plugins(overrides)[1]
    named = [plugin for plugin in plugins.values() if plugin.target is None]
    with isolated(plugin_folders(named)) if named else nullcontext():
        yield {**overrides, **plugins}


def split_plugins(overrides: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Plugin]]:
    """The overrides that a settings loader takes, and the plug-ins by key."""
    plugins = {
        key: plugin
        for key, value in overrides.items()
        if _takes_plugin(key) and (plugin := _as_plugin(key, value))
    }
    return {key: value for key, value in overrides.items() if key not in plugins}, plugins


def note_plugins(settings: Any, plugins: Mapping[str, Plugin], named: Collection[str], where: object) -> Any:
    """The settings with this run's `[plugins]`. Those of an earlier run must be among the `named` keys."""
    keys = {role.name: key for key, role in ROLES.items()}
    keys |= {name: name for name in settings.plugins if name.startswith(METRIC_PREFIX)}
    for name, spec in settings.plugins.items():
        if name not in keys:
            raise InputError(f"{where}: plugins.{name} is not a kind of plug-in; {suggest(name, keys)}")
        if keys[name] not in named:
            raise InputError(
                f"{where} used the plug-in {spec}, and a settings file never runs code. "
                f"If you trust it, name it again: --set {shlex.quote(f'{keys[name]}={spec}')}"
            )
    table = {plugin.role.name: plugin.spec for plugin in plugins.values()}
    return settings.model_copy(update={"plugins": table})


def options_not_taken(
    table: str, options: Mapping[str, Any], plugins: Mapping[str, Plugin]
) -> dict[str, str]:
    """A complaint for each of a table's options that none of its parts takes. Checks the others' types."""
    parts = [plugin for key, plugin in plugins.items() if options and key.startswith(f"{table}.")]
    factories = [factory for part in parts if (factory := part.factory())]
    for factory in factories:
        arguments_for(factory, {}, options, f"{table}.options")
    names = [name for factory in factories for name in named_parameters(factory) if name not in _OFFERED]
    takers = " or ".join(part.spec for part in parts) or f"the built-in parts of [{table}]"
    return {
        f"{table}.options.{name}": f"{table}.options.{name} is not an option of {takers}; "
        + (suggest(name, names) if names else f"to go on without, add --set {table}.options={{}}")
        for name in options
        if not any(takes(factory, name) for factory in factories)
    }


def names_plugin(key: str, value: Any) -> bool:
    return _takes_plugin(key) and bool(_SPEC.fullmatch(str(value)))


def name_of(part: Any) -> str:
    """`file.py:Name` of a class, a function or an object's class."""
    named = _named(part)
    file = getattr(sys.modules.get(named.__module__), "__file__", None)
    if file and Path(file).is_relative_to(Path.cwd()):
        file = Path(file).relative_to(Path.cwd()).as_posix()
    return f"{file or named.__module__}:{named.__name__}"


def _named(part: Any) -> Any:
    """The class or the function that gives it its name."""
    while isinstance(part, partial):
        part = part.func
    return part if inspect.isclass(part) or inspect.isroutine(part) else type(part)


def _takes_plugin(key: str) -> bool:
    return key in ROLES or key.startswith(METRIC_PREFIX)


def _as_plugin(key: str, value: Any) -> Plugin | None:
    if isinstance(value, Plugin):
        return value
    if not isinstance(value, str | int | float | list | dict):
        return Plugin(key, name_of(value), target=value)
    if spec := _SPEC.fullmatch(str(value)):
        if not spec["where"].lower().endswith(".py"):
            return Plugin(key, spec[0])
        file = Path(spec["where"]).expanduser()
        return Plugin(key, spec[0], file.absolute(), read_text(file))
    if key not in ROLES or not ROLES[key].has_built_ins or str(value).endswith(".py"):
        raise InputError(f"{key} is {value!r}; name a plug-in as file.py:Name or module:Name")
    return None


def _run_file(file: Path, source: str) -> types.ModuleType:
    """Runs afresh each time, so that no run inherits another's state. It may import the files beside it."""
    name = f"gazeslam_plugin_{file.stem}"
    module = sys.modules[name] = types.ModuleType(name)
    module.__file__ = str(file)
    if (folder := str(file.parent)) not in sys.path:
        sys.path.append(folder)
    exec(compile(source, module.__file__, "exec"), vars(module))
    return module


def _import(name: str) -> types.ModuleType:
    if (folder := str(Path.cwd())) not in sys.path:
        sys.path.append(folder)
    return importlib.import_module(name)
