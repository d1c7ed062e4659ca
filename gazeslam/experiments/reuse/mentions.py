"""What the code and the state of plug-ins mention, which shows some inputs that Python cannot report."""

import dis
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from types import CodeType, FrameType, FunctionType

from gazeslam.base.own_modules import own_modules, top_level
from gazeslam.plugins import Plugin

_FILE_NAME = re.compile(r"[\w~./\\:][^\n]{0,250}\.[A-Za-z]\w{0,11}")
# Compiled code that opens files by itself.
_UNSEEN_READERS = re.compile(
    r"imread(multi)?|VideoCapture|FileStorage|CascadeClassifier|readNet\w*|InferenceSession|h5py|pyarrow"
)


@dataclass
class Mentions:
    """Gathered from the plug-ins as they are packed, and then from each module that they import."""

    # How a plug-in's code is known when it runs, by the way in which it came to the worker:
    plugin_files: set[str] = field(default_factory=set)  # named as `file.py:Name`, and sent as text
    sent_modules: set[str] = field(default_factory=set)  # of the functions that were pickled
    packages: set[str] = field(default_factory=set)  # that define a plug-in which the worker imports
    code_files: set[str] = field(default_factory=set)  # of all the code seen so far, imports included
    # What that code and its state mention:
    imported_in_calls: set[str] = field(default_factory=set)  # top-level modules
    file_names: set[str] = field(default_factory=set)  # texts that may name a file
    unseen_readers: set[str] = field(default_factory=set)

    def is_plugin_code(self, frame: FrameType) -> bool:
        module = str(frame.f_globals.get("__name__"))
        if frame.f_code.co_filename in self.code_files or top_level(module) in self.packages:
            return True
        # A function that was sent by value has lost its file's name, and has a copy of its module's globals.
        real_globals = getattr(sys.modules.get(module), "__dict__", None)
        return module in self.sent_modules and frame.f_globals is not real_globals

    def note_function(self, function: FunctionType) -> None:
        self.sent_modules.add(str(function.__globals__.get("__name__")))
        self.imported_in_calls.update(_imports_in(function.__code__, function.__globals__.get("__package__")))

    def note_plugins(self, plugins: Iterable[Plugin]) -> None:
        sent_by_value = {"__main__", *own_modules()}
        for plugin in plugins:
            if plugin.file:
                self.plugin_files.add(str(plugin.file))
            elif plugin.target is None or plugin.module_name not in sent_by_value:
                self.packages.add(top_level(plugin.module_name))
        self.packages.discard("gazeslam")

    def note_code(self, code: CodeType) -> None:
        self.code_files.add(code.co_filename)
        self.unseen_readers.update(filter(_UNSEEN_READERS.fullmatch, code.co_names))
        for constant in code.co_consts:
            if isinstance(constant, CodeType):
                self.note_code(constant)
            for text in constant if isinstance(constant, tuple | frozenset) else [constant]:
                if isinstance(text, str):
                    self.note_text(text)

    def note_text(self, text: str) -> None:
        is_code = text.endswith((".py", ".pyc")) or text in sys.modules
        if _FILE_NAME.fullmatch(text) and not is_code:
            self.file_names.add(text)


def _imports_in(code: CodeType, package: str | None) -> Iterator[str]:
    """The top-level modules that a function of this package may import."""
    for instruction in dis.get_instructions(code):
        if instruction.opname == "IMPORT_NAME":
            yield from (top_level(instruction.argval), top_level(package or ""))  # it may be relative
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _imports_in(constant, package)
        elif isinstance(constant, str) and "import_module" in code.co_names:
            yield top_level(constant)
