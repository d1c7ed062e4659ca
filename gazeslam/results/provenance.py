"""Which code made a result."""

import hashlib
import platform
from functools import cache
from importlib import metadata
from pathlib import Path

import gazeslam
from gazeslam.base.errors import GazeslamError
from gazeslam.base.own_modules import package_folders

_LIBRARIES = (
    *("numpy", "scipy", "numba", "opencv-python-headless", "pybullet"),
    *("filterpy", "pillow", "trimesh", "mapbox-earcut"),
)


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


def require_unchanged_source() -> None:
    """Else results of the code in memory would be taken for those of the code on the disk."""
    if versions()["code"] != _source_digest():
        raise GazeslamError("gazeslam's own files have changed since this program started; start it again")


def _source_digest() -> str:
    """The same for an editable install and for a wheel."""
    digest = hashlib.sha256()
    files: dict[Path, tuple[str, ...]] = {}
    for package, folder in package_folders().items():
        files |= {path: (package, *path.relative_to(folder).parts) for path in folder.rglob("*")}
    for path in sorted(files, key=files.__getitem__):
        # Scenario files count through the settings that they resolve to.
        if path.is_file() and "__pycache__" not in path.parts and path.suffix != ".toml":
            digest.update(path.read_bytes())
    return digest.hexdigest()[:12]
