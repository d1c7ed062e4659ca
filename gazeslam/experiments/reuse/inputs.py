"""The inputs that a run's plug-ins loaded, each with its state then, and whether one has changed since."""

import hashlib
import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Literal, NamedTuple

from gazeslam.base.files import read_text, write_text
from gazeslam.base.ledger import file_digest
from gazeslam.base.own_modules import find_module, is_own_module
from gazeslam.base.text import to_json

INPUTS_FILE = "inputs.json"
MISSING, NOT_A_FILE = "missing", "not a plain file"
_FORMAT_VERSION = 1
_EVER_CHANGING_FOLDERS = ("/proc/", "/sys/")


class Input(NamedTuple):
    """Something outside a plug-in on which its result may depend."""

    kind: Literal["file", "folder", "module", "library", "environment variable"]
    name: str

    def __str__(self) -> str:
        return self.name if self.kind == "file" else f"the {self.kind} {self.name}"


@dataclass
class Inputs:
    """Each input with its state when the run used it. `doubts` say why there may be others."""

    states: dict[Input, str] = field(default_factory=dict)
    doubts: set[str] = field(default_factory=set)
    read_only_files: set[str] = field(default_factory=set)  # known only of a run that has just ended


class InputsNow:
    """The inputs as one sweep finds them on its own machine. Each is looked at once."""

    def __init__(self) -> None:
        self._state = cache(current_state)

    def why_outdated(self, inputs: Inputs, plugin_folders: tuple[Path, ...]) -> str:
        """Empty if a run would provably load the same again."""
        if inputs.doubts:
            return min(inputs.doubts)
        for source, state in inputs.states.items():
            if state != self._state(source, plugin_folders if source.kind == "module" else ()):
                return f"{source} has changed"
        return ""

    def differing_file(self, inputs: Inputs) -> str:
        """A file of which a run has just read another version than the sweep's. Empty if there is none."""
        for name in sorted(inputs.read_only_files):
            source = Input("file", name)
            states = {inputs.states[source], self._state(source, ())}
            if len(states) > 1 and MISSING not in states and not name.startswith(_EVER_CHANGING_FOLDERS):
                return name
        return ""


def current_state(source: Input, plugin_folders: Sequence[Path] = ()) -> str:
    """A short text that changes whenever the input does."""
    with suppress(OSError, ValueError, ImportError, KeyError):
        match source:
            case "file", name if Path(name).exists():
                return file_digest(Path(name)) if Path(name).is_file() else NOT_A_FILE
            case "folder", name:
                return _digest(sorted(entry.name for entry in Path(name).iterdir()))
            case "module", name:
                return _place_of_module(name, plugin_folders)
            case "library", name:
                return _version_of_library(name)
            case "environment variable", name:
                return _digest(os.environ[name])
    return MISSING


def write_inputs(folder: Path, inputs: Inputs) -> None:
    listed = [{**source._asdict(), "state": state} for source, state in sorted(inputs.states.items())]
    content = {"format_version": _FORMAT_VERSION, "inputs": listed, "doubts": sorted(inputs.doubts)}
    write_text(folder / INPUTS_FILE, to_json(content) + "\n")


def read_inputs(folder: Path) -> Inputs:
    """Of a run folder whose files are known to be as this code wrote them."""
    content = json.loads(read_text(folder / INPUTS_FILE))
    states = {Input(each["kind"], each["name"]): each["state"] for each in content["inputs"]}
    return Inputs(states, set(content["doubts"]))


def _place_of_module(name: str, plugin_folders: Sequence[Path]) -> str:
    """The file that an import would run. Of a library, whose version counts too, only that it is there."""
    package, *inner = name.split(".")
    spec = find_module(package, plugin_folders) or find_module(package, [Path.cwd()])
    if spec is None:
        return MISSING
    if not is_own_module(spec):
        return "installed"
    if not inner:
        return spec.origin or "a package with no __init__.py"
    places = (Path(folder, *inner) for folder in spec.submodule_search_locations or ())
    files = (file for place in places for file in (place / "__init__.py", place.with_suffix(".py"), place))
    return next((str(file) for file in files if file.exists()), MISSING)


def _version_of_library(name: str) -> str:
    library = metadata.distribution(name)
    # One that came from a folder or a repository may be installed anew under the same version.
    is_from_source = library.read_text("direct_url.json") is not None
    return _digest(library.read_text("RECORD")) if is_from_source else library.version


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]
