"""What a run depends on besides its settings and its plug-ins: our code, the libraries, and named files."""

import hashlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gazeslam.base.destinations import is_bookkeeping
from gazeslam.base.ledger import file_digest
from gazeslam.results.provenance import versions
from gazeslam.running.setup import Setup
from gazeslam.sim.planning.plan import files_read


def surroundings(setup: Setup) -> dict[str, str]:
    """What a worker must have of its own, the same as the client's."""
    scenario = setup.scenario
    paths = list(_found_in(scenario.model_dump(), Path))
    if paths and all(path.exists() for path in paths):
        paths += files_read(scenario)
    assets = {str(path): _digest_files(path) for path in paths}
    return versions() | {"python": "{}.{}".format(*sys.version_info)} | assets


def files_named_in_options(setup: Setup) -> Iterator[str]:
    """Each text among the plug-ins' options may name a file, or a folder of files."""
    tables = setup.scenario.attention, setup.scenario.gaze, setup.scenario.slam
    for text in _found_in([table.options for table in tables], str):
        yield text
        folder = os.path.expanduser(text)  # noqa: PTH111 - unlike Path's, these two calls take any text
        if text.strip("./") and os.path.isdir(folder):  # noqa: PTH112
            yield from (str(path) for path in Path(folder).iterdir() if not is_bookkeeping(path))


def _found_in(value: Any, kind: type) -> Iterator[Any]:
    if isinstance(value, kind):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _found_in(item, kind)


def _digest_files(path: Path) -> str:
    digest = hashlib.sha256()
    for file in sorted(path.iterdir()) if path.is_dir() else [path]:
        if file.is_file() and not is_bookkeeping(file):
            digest.update(f"{file.name} {file_digest(file)}".encode())
    return digest.hexdigest()[:12] if path.exists() else "missing"
