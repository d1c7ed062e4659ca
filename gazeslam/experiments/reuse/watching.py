"""Finds out what the plug-ins of a run really load.

Python reports each module that runs, each opened file and each started program to an audit hook. What it
cannot report, such as a file that OpenCV opens by itself, becomes a doubt, which forbids reuse.
"""

import copy
import os
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from gazeslam.base.own_modules import compiled_packages, distributions_by_module, is_own_file, top_level
from gazeslam.experiments.reuse.inputs import NOT_A_FILE, Input, Inputs, current_state
from gazeslam.experiments.reuse.mentions import Mentions

_DOUBTFUL_EVENTS = {
    **dict.fromkeys(("subprocess.Popen", "os.system", "os.posix_spawn", "os.fork"), "starts a program"),
    **dict.fromkeys(("socket.connect", "socket.bind"), "uses the network"),
    "sqlite3.connect": "opens a database",
}
_WATCHED_EVENTS = {"open", "os.listdir", "os.scandir", "ctypes.dlopen", "exec", *_DOUBTFUL_EVENTS}
# What these modules do is not a plug-in's doing, even when it has called them.
_MACHINERY = (
    "numba.",
    "llvmlite.",
    "gazeslam.base.jit",
    "gazeslam.base.compilation",
    "gazeslam.experiments.",
)
_NOT_LIBRARIES = {"gazeslam", "__main__", *sys.stdlib_module_names}


class Watcher:
    """Gathers one run's inputs."""

    def __init__(self, mentions: Mentions, plugin_folders: Sequence[Path]) -> None:
        self._mentions = copy.deepcopy(mentions)
        self._plugin_folders = plugin_folders
        self._inputs = Inputs()
        self._imported = set(mentions.packages)
        self._named_files: dict[Input, str] = {}
        self._written_files: set[Path] = set()
        self._fresh_files: set[Path] = set()  # written from their start, so their earlier content is no input
        self._read_files: set[str] = set()
        self._other_threads = {thread.ident for thread in threading.enumerate()}
        self._note_named_files()

    @contextmanager
    def watching(self) -> Iterator[None]:
        """One block at a time in a process."""
        _install_audit_hook()
        watcher = self
        plain_environment: Any = type(os.environ)

        class WatchedEnvironment(plain_environment):
            def __getitem__(self, name: str) -> str:
                if watcher._is_plugins_doing(sys._getframe(1)):
                    watcher._note(Input("environment variable", name))
                return super().__getitem__(name)

        _watchers.append(self)
        sys.meta_path.insert(0, self)
        os.environ.__class__ = WatchedEnvironment
        try:
            yield
        finally:
            os.environ.__class__ = plain_environment
            sys.meta_path.remove(self)
            _watchers.remove(self)

    def inputs(self) -> Inputs:
        """Call it after the run, once `sys.path` is as it was before."""
        for name in self._imported:
            self._note(Input("module", name))
        named = {
            source: state
            for source, state in self._named_files.items()
            if Path(source.name).absolute() not in self._written_files
        }
        only_read = {name for name in self._read_files if Path(name).absolute() not in self._written_files}
        return Inputs(named | self._library_states() | self._inputs.states, self._doubts(), only_read)

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        """Python asks this of every module that it looks for, found or not. The answer is left to others."""
        caller: FrameType | None = sys._getframe(1)
        while caller and str(caller.f_globals.get("__name__")).startswith("importlib"):
            caller = caller.f_back
        if self._is_plugins_doing(caller):
            self._imported.add(name)

    def on_event(self, event: str, arguments: tuple[Any, ...], caller: FrameType) -> None:
        subject = arguments[0] if arguments else None
        if event == "exec":
            self._on_code(subject)
        elif not self._is_plugins_doing(caller):
            return
        elif event in _DOUBTFUL_EVENTS:
            self._inputs.doubts.add(f"a plug-in {_DOUBTFUL_EVENTS[event]}")
        elif event in ("os.listdir", "os.scandir") and not isinstance(subject, int):
            self._note(Input("folder", os.fsdecode(subject or ".")))
        elif isinstance(subject, str | bytes | os.PathLike):
            self._on_file(os.fsdecode(subject), flags=arguments[2] if event == "open" else os.O_RDONLY)

    def _is_plugins_doing(self, frame: FrameType | None) -> bool:
        """Whether a plug-in's code is among the callers, with no import or compiler in between."""
        while frame:
            module = str(frame.f_globals.get("__name__"))
            if frame.f_code.co_name == "_find_and_load" or module.startswith(_MACHINERY):
                return False
            if self._mentions.is_plugin_code(frame):
                return True
            frame = frame.f_back
        # The pool of threads that a plug-in starts may be running nothing but a library's functions.
        return threading.get_ident() not in self._other_threads

    def _note(self, source: Input) -> None:
        if source not in self._inputs.states:
            self._inputs.states[source] = current_state(source, self._plugin_folders)

    def _on_code(self, code: object) -> None:
        """A module is about to run, whether it was imported or loaded in some other way."""
        if not isinstance(code, CodeType):
            return
        is_sent = code.co_filename in self._mentions.plugin_files
        if is_sent or (code.co_filename.endswith(".py") and is_own_file(code.co_filename)):
            self._mentions.note_code(code)
            self._note_named_files()
            if not is_sent:
                self._on_file(code.co_filename, os.O_RDONLY)

    def _on_file(self, name: str, flags: int) -> None:
        path = Path(name).absolute()
        if flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
            self._written_files.add(path)
            if not flags & os.O_APPEND:
                self._fresh_files.add(path)
        elif not (path in self._fresh_files or name == os.devnull or path.suffix == ".pyc" or path.is_dir()):
            self._note(Input("file", name))
            self._read_files.add(name)

    def _note_named_files(self) -> None:
        """Python does not report a test of whether a file exists, nor a name given to compiled code."""
        folders = {Path(), *(Path(file).parent for file in self._mentions.code_files if is_own_file(file))}
        for name in self._mentions.file_names:
            path = os.path.expanduser(name)  # noqa: PTH111 - unlike Path's, it takes any text
            for source in (Input("file", str(folder / path)) for folder in folders):
                if source not in self._named_files:
                    self._named_files[source] = current_state(source)

    def _library_states(self) -> dict[Input, str]:
        """Each loaded library's version. For one that has no version, or defines a plug-in, its files too."""
        sources: set[Input] = set()
        for name, module in sys.modules.copy().items():
            package, file = top_level(name), getattr(module, "__dict__", {}).get("__file__")
            if package in _NOT_LIBRARIES or not isinstance(file, str):
                continue
            libraries = distributions_by_module().get(package, ())
            sources.update(Input("library", library) for library in libraries if library != "gazeslam")
            has_no_version = name in self._imported and not libraries
            if (has_no_version or package in self._mentions.packages) and not is_own_file(file):
                sources.add(Input("file", file))
        return {source: _state_when_first_used(source) for source in sources}

    def _doubts(self) -> set[str]:
        streams = [source for source, state in self._inputs.states.items() if state == NOT_A_FILE]
        return {
            *self._inputs.doubts,
            *(f"a plug-in reads {source}, which is {NOT_A_FILE}" for source in streams),
            *(f"a plug-in uses {name}, which reads files unseen" for name in self._mentions.unseen_readers),
            *(f"the compiled module {name} may be older than its files" for name in compiled_packages()),
        }


_watchers: list[Watcher] = []


@cache
def _install_audit_hook() -> None:
    """Once, because a hook cannot be removed."""

    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if _watchers and event in _WATCHED_EVENTS:
            _watchers[0].on_event(event, arguments, sys._getframe(1))

    sys.addaudithook(hook)


@cache
def _state_when_first_used(source: Input) -> str:
    """A library stays in memory as it was, whatever is installed later."""
    return current_state(source)
