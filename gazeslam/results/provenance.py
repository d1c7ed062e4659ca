"""Which code made a result."""

import hashlib
import importlib
import platform
from functools import cache
from importlib import metadata
from pathlib import Path

import gazeslam

_PACKAGES = ("gazeslam", *(f"gazeslam.{name}" for name in ("base", "attention", "slam", "sim", "scenarios")))
_LIBRARIES = ("numpy", "scipy", "numba", "opencv-python-headless", "pybullet")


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
    # An editable install keeps the packages side by side, and a wheel nests them; the digest is the same.
    files: dict[Path, tuple[str, ...]] = {}
    for package in _PACKAGES:
        folder = Path(importlib.import_module(package).__path__[0])
        files |= {path: (package, *path.relative_to(folder).parts) for path in folder.rglob("*")}
    for path in sorted(files, key=files.__getitem__):
        # Scenario files count through the settings that they resolve to.
        if path.is_file() and "__pycache__" not in path.parts and path.suffix != ".toml":
            digest.update(path.read_bytes())
    return digest.hexdigest()[:12]
