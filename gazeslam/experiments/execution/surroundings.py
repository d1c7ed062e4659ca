"""What a run depends on besides its settings and its plug-ins: our code, the libraries, and named files."""

import hashlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gazeslam.base.destinations import is_bookkeeping
from gazeslam.results.provenance import versions
from gazeslam.running.setup import Setup
from gazeslam.sim.planning.plan import files_read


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
        if file.is_file() and not is_bookkeeping(file):
            with file.open("rb") as content:  # a network's weights may be large
                digest.update(file.name.encode() + hashlib.file_digest(content, "sha256").digest())
    return digest.hexdigest()[:12] if path.exists() else "missing"
