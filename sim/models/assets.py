"""Finds the files that a model or a world refers to, and collects the warnings about it.

Nothing is ever downloaded. Here and in the readers, `beside` is the file in which a reference is written.
"""

import io
import logging
import os
import re
import zlib
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path
from urllib.parse import quote, unquote

import numpy as np
from PIL import Image

from gazeslam.base.errors import InputError
from gazeslam.sim.models.memory import watch_for
from gazeslam.slam.base.geometry import Array

_PATH_VARIABLES = (
    "GZ_SIM_RESOURCE_PATH",
    "IGN_GAZEBO_RESOURCE_PATH",
    "GAZEBO_MODEL_PATH",
    "GAZEBO_RESOURCE_PATH",
    "SDF_PATH",
    "ROS_PACKAGE_PATH",
    "AMENT_PREFIX_PATH",
)
_FUEL_VARIABLES = ("GZ_FUEL_CACHE_PATH", "IGN_FUEL_CACHE_PATH")
_FOLDERS_UP = 4
_TEXTURE_FOLDERS = (".", "../materials/textures", "textures", "../textures", "materials/textures")
# The address of a model or a world on Fuel, which is Gazebo's online library.
_FUEL = re.compile(
    r"https?://([^/]+)/[\d.]+/([^/]+)/(models|worlds)/([^/]+)(?:/(\d+|tip)(?=/|$))?(?:/files)?/?(.*)", re.I
)
_MAX_WARNINGS = 40


class Assets:
    """The state of reading the file `source`: the other files found, their images, and the warnings."""

    def __init__(self, source: Path) -> None:
        self.source = source
        self.files: dict[Path, None] = {source: None}
        self._unread: dict[str, dict[str, None]] = {}  # for each skipped feature, where it occurs
        self._warnings: dict[str, None] = {}
        self._images: dict[object, Array] = {}
        self._textures: dict[Path, Array | None] = {}
        self._found: dict[tuple[tuple[str, ...], Path], Path | None] = {}
        self._own_folders = {source.resolve().parent}
        installed = [Path.home() / ".gazebo", *sorted(Path("/usr/share").glob("gazebo*"))]
        self._roots = [*source.parents[:_FOLDERS_UP], *_folders_in(_PATH_VARIABLES), *installed]

    def find(self, uri: str, beside: Path) -> Path | None:
        """The file or folder that the file `beside` means by a path or by a URI, such as `model://chair`."""
        found = self._first_of((uri,), beside)
        if found:
            self.files[found] = None
            self._own_folders.add(found if found.is_dir() else found.parent)
        return found

    def find_attachment(self, uri: str, beside: Path, is_needed: bool = False) -> Path | None:
        """Finds an image, a material file or a buffer. If it is missing, warns, or raises if `is_needed`.

        It also warns of a file that lies outside the folders of the scene and its models.
        Gazebo looks for the whole written path in `../materials/textures` too. Exporters often write the
        path on the author's disk, so the bare name is tried last.
        """
        written = uri.strip().replace("\\", "/")
        tails = (written, written.rpartition("/")[2])
        places = (written, *(f"{folder}/{tail}" for tail in tails for folder in _TEXTURE_FOLDERS))
        found = self._first_of(places, beside)
        if found is None or not found.is_file():
            if is_needed:
                raise InputError(f"{beside}: cannot find {uri.strip()}")
            self.miss(uri, beside)
            return None
        self.files[found] = None
        is_on_search_path = re.match(r"\w+://[^/]", written) and ".." not in written
        usual = [(beside.parent / folder).resolve() for folder in _TEXTURE_FOLDERS]
        if not is_on_search_path and self._own_folders.union(usual).isdisjoint(found.parents):
            self.warn(f"{beside} reads {found}, which is outside the scene's folders")
        return found

    def texture(self, uri: str, beside: Path) -> Array | None:
        """The RGB pixels of an image file."""
        if (path := self.find_attachment(uri, beside)) and path not in self._textures:
            self._textures[path] = self.pixels(path, str(path))
        return self._textures[path] if path else None

    def pixels(self, file: Path | io.BytesIO, name: str) -> Array | None:
        """An image as RGB. A damaged one gives None, and a warning that calls it `name`."""
        try:
            with Image.open(file) as image:
                if image.mode.startswith("I"):  # Pillow would clip 16 bits of grey to white
                    return self.shared(np.dstack([np.array(image) >> 8] * 3).astype(np.uint8))
                return self.shared(np.array(image.convert("RGBA").convert("RGB")))
        except (OSError, SyntaxError, ValueError, Image.DecompressionBombError):
            self.note(f"{name} is not a readable image")
            return None

    def shared(self, rgb: Array) -> Array:
        """The first array seen with these pixels, so that equal images become one texture."""
        return self._images.setdefault((rgb.shape, zlib.crc32(rgb.tobytes())), rgb)

    def unread(self, feature: str, place: Path | str) -> None:
        """Warns that a feature of the format is skipped at `place`, though it may change what is drawn."""
        self._unread.setdefault(feature, {})[str(place)] = None

    def miss(self, uri: str, beside: Path) -> None:
        """Warns that a file could not be found."""
        self.note(f"cannot find {uri.strip()}" + ("" if beside == self.source else f", named in {beside}"))

    def note(self, fault: str) -> None:
        """Warns of a fault, and says that reading goes on without the faulty part."""
        self.warn(f"{fault}; going on without it")

    def warn(self, line: str) -> None:
        """Keeps a warning for `report` to log. Repeats are dropped."""
        self._warnings[line] = None

    def report(self) -> None:
        """Logs the collected warnings, with one line for each skipped feature however often it occurs."""
        log = logging.getLogger(__name__)
        lines = []
        for feature, (first, *others) in self._unread.items():
            more = f", and {len(others)} more" if others else ""
            lines.append(f"{feature} is not read ({first}{more})")
        lines += self._warnings
        for line in lines[:_MAX_WARNINGS]:
            log.warning("%s: %s", self.source.name, line)
        if len(lines) > _MAX_WARNINGS:
            log.warning("%s: and %d more such faults", self.source.name, len(lines) - _MAX_WARNINGS)
        if any(re.match(r"cannot find (model|https?)://", line) for line in lines):
            log.warning("Nothing is downloaded. Add the folder of your models to GZ_SIM_RESOURCE_PATH.")

    def _first_of(self, uris: tuple[str, ...], beside: Path) -> Path | None:
        """The first existing path that any of the URIs may mean."""
        if (uris, beside) not in self._found:
            paths = [
                path for uri in uris for path in self._candidates(uri.strip().replace("\\", "/"), beside)
            ]
            self._found[uris, beside] = next(filter(None, map(_find_ignoring_case, paths)), None)
            if self._found[uris, beside] is None:
                watch_for(paths)
        return self._found[uris, beside]

    def _candidates(self, uri: str, beside: Path) -> Iterator[Path]:
        """The paths that a URI may mean, in the order in which they are tried."""
        if fuel := _FUEL.fullmatch(unquote(uri)):
            host, owner, kind, name, version, rest = fuel.groups()
            cached = _fuel_versions(host, owner, kind, name)
            wanted = [folder for folder in cached if version in (None, "tip", folder.name)]
            if cached and not wanted:
                self.warn(f"version {version} of {name} is not in Fuel's cache; {cached[0]} stands in for it")
            yield from (folder / rest for folder in wanted or cached)
            uri = f"model://{name}/{rest}"
        scheme, _, written = uri.rpartition("://")
        for path in dict.fromkeys((written, unquote(written))):
            if scheme in ("", "file"):
                yield beside.parent / path
            if scheme in ("file", "model", "package") and path:
                for root in dict.fromkeys([*beside.parents[:_FOLDERS_UP], *self._roots]):
                    yield from (root / folder / path for folder in (".", "models", "share"))


def _folders_in(variables: Iterable[str]) -> list[Path]:
    return [Path(path) for name in variables for path in os.getenv(name, "").split(os.pathsep) if path]


def _fuel_versions(host: str, owner: str, kind: str, name: str) -> list[Path]:
    """The folders of a model's versions in Gazebo's caches, the newest of each cache first."""
    caches = (*_folders_in(_FUEL_VARIABLES), Path.home() / ".gz/fuel", Path.home() / ".ignition/fuel")
    hosts = dict.fromkeys((host, host.replace("ignitionrobotics", "gazebosim")))  # the server was renamed
    place = f"{owner}/{kind}/{name}".lower()
    models = [Path(*parts) for parts in product(caches, hosts, dict.fromkeys((place, quote(place))))]
    watch_for(models)
    versions = []
    for model in models:
        numbered = [folder for folder in model.glob("*") if folder.name.isdecimal()]
        versions += sorted(numbered, key=lambda folder: int(folder.name), reverse=True)
    return versions


def _find_ignoring_case(path: Path) -> Path | None:
    """The path as it is spelt on disk, or None. A model made on Windows may use another letter case."""
    try:
        if path.exists():
            return path.resolve()
        folder = _find_ignoring_case(path.parent) if path.name else None
        entries = folder.iterdir() if folder else ()
        return next((entry.resolve() for entry in entries if entry.name.lower() == path.name.lower()), None)
    except OSError:
        return None
