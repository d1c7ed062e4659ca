"""Which code made a result."""

import hashlib
import importlib
import platform
from functools import cache
from importlib import metadata
from pathlib import Path

import gazeslam

PACKAGES = ("attention", "slam", "sim", "scenarios", "gazeslam")
_LIBRARIES = ("numpy", "scipy", "numba", "opencv-python-headless", "pybullet", "moderngl")


@cache
def versions() -> dict[str, str]:
    """`code` is a digest of the source, so it changes with an edit that the version number does not show."""
    found = {"gazeslam": gazeslam.__version__, "code": _source_digest(), "python": platform.python_version()}
    for library in _LIBRARIES:
        try:
            found[library] = metadata.version(library)
        except metadata.PackageNotFoundError:
            found[library] = "not installed under this name"
    return found


def _source_digest() -> str:
    digest = hashlib.sha256()
    for package in PACKAGES:
        folder = Path(importlib.import_module(package).__path__[0])
        for path in sorted(folder.rglob("*")):
            # Scenario files count through the settings that they resolve to.
            if path.is_file() and "__pycache__" not in path.parts and path.suffix != ".toml":
                digest.update(path.read_bytes())
    return digest.hexdigest()[:12]
