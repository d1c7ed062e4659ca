"""Finding the files that a model or a world names. Nothing is ever downloaded."""

import logging
import os
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

import numpy as np
from PIL import Image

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
_FOLDERS_UP = 4
_TEXTURE_FOLDERS = (".", "textures", "../textures", "materials/textures", "../materials/textures")
_FUEL = re.compile(r"https?://([^/]+)/[\d.]+/([^/]+)/models/([^/]+)(?:/(?:\d+|tip))?(?:/files)?/?(.*)", re.I)
_MOST_NAMED = 20


class Assets:
    """What one file brings with it: the other files that were read, and what had to be left out."""

    def __init__(self, source: Path) -> None:
        self.source = source
        self.files: dict[Path, None] = {source: None}
        self._faults: dict[str, None] = {}
        self._images: dict[object, Array] = {}
        self._textures: dict[Path, Array | None] = {}
        stated = [Path(p) for name in _PATH_VARIABLES for p in os.getenv(name, "").split(os.pathsep) if p]
        installed = [Path.home() / ".gazebo", *sorted(Path("/usr/share").glob("gazebo*"))]
        self._roots = [*source.parents[:_FOLDERS_UP], *stated, *installed]

    def find(self, uri: str, beside: Path) -> Path | None:
        """The file or folder that the file `beside` means by a path or by a URI, such as `model://chair`."""
        for path in self._candidates(uri.strip().replace("\\", "/"), beside):
            if found := _in_any_case(path):
                self.files[found] = None
                return found
        return None

    def find_texture(self, uri: str, beside: Path) -> Path | None:
        """Exporters write the path that it had on the author's disk, so its bare name is tried as well."""
        name = uri.strip().replace("\\", "/").rpartition("/")[2]
        for place in (uri, *(f"{folder}/{name}" for folder in _TEXTURE_FOLDERS)):
            if (found := self.find(place, beside)) and found.is_file():
                return found
        self.miss(uri, beside)
        return None

    def texture(self, uri: str, beside: Path) -> Array | None:
        if (path := self.find_texture(uri, beside)) and path not in self._textures:
            try:
                with Image.open(path) as image:
                    self._textures[path] = self.pixels(image, path)
            except (OSError, Image.DecompressionBombError):
                self.note(f"{path} is not a readable image")
                self._textures[path] = None
        return self._textures[path] if path else None

    def pixels(self, image: Image.Image, owner: Path) -> Array | None:
        """RGB."""
        try:
            rgb = np.array(image.convert("RGB"))
        except OSError as error:
            self.note(f"{owner} has a damaged image: {error}")
            return None
        return self.shared(rgb)

    def shared(self, rgb: Array) -> Array:
        """Equal images become one array, and so one texture."""
        return self._images.setdefault((rgb.shape, zlib.crc32(rgb.tobytes())), rgb)

    def miss(self, uri: str, beside: Path) -> None:
        self.note(f"cannot find {uri.strip()}" + ("" if beside == self.source else f", named in {beside}"))

    def note(self, fault: str) -> None:
        self._faults[fault] = None

    def report(self) -> None:
        log, faults = logging.getLogger(__name__), list(self._faults)
        for fault in faults[:_MOST_NAMED]:
            log.warning("%s: %s; going on without it", self.source.name, fault)
        if len(faults) > _MOST_NAMED:
            log.warning("%s: and %d more such faults", self.source.name, len(faults) - _MOST_NAMED)
        if any(re.match(r"cannot find (model|https?)://", fault) for fault in faults):
            log.warning("Nothing is downloaded. Add the folder of your models to GZ_SIM_RESOURCE_PATH.")

    def _candidates(self, uri: str, beside: Path) -> Iterator[Path]:
        if fuel := _FUEL.fullmatch(unquote(uri)):
            host, owner, model, rest = fuel.groups()
            for cache in (".gz", ".ignition"):
                versions = Path.home().joinpath(cache, "fuel", host, owner.lower(), "models", model.lower())
                yield from (path / rest for path in sorted(versions.glob("*"), key=_number, reverse=True))
            uri = f"model://{model}/{rest}"
        scheme, _, written = uri.rpartition("://")
        for path in dict.fromkeys((written, unquote(written))):
            if scheme in ("", "file"):
                yield beside.parent / path
            if scheme in ("file", "model", "package") and path:
                for root in dict.fromkeys([*beside.parents[:_FOLDERS_UP], *self._roots]):
                    yield from (root / folder / path for folder in (".", "models", "share"))


def _number(folder: Path) -> int:
    return int(folder.name) if folder.name.isdecimal() else -1


def _in_any_case(path: Path) -> Path | None:
    """A model made on Windows may spell a file's name in another case."""
    try:
        if path.exists():
            return path.resolve()
        return next((p.resolve() for p in path.parent.iterdir() if p.name.lower() == path.name.lower()), None)
    except OSError:
        return None
