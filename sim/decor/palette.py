"""One building's materials, painted or read from the user's folders when first needed."""

import re
from collections.abc import Callable
from pathlib import Path

import cv2
from numpy.random import Generator

from gazeslam.attention.images import list_images, read_image
from gazeslam.sim.building.settings import WorldSettings
from gazeslam.sim.decor.fronts import FRONTS
from gazeslam.sim.decor.paint import SIDE_PX
from gazeslam.sim.decor.pictures import any_picture, framed, package_print
from gazeslam.sim.decor.surfaces import SURFACES
from gazeslam.sim.scene.mesh import Colour, Material
from gazeslam.sim.streams import stream
from gazeslam.slam.base.geometry import Array

WHITE: Colour = (1.0, 1.0, 1.0)
MAX_PICTURES = 80  # a larger building shows some twice
_MAX_USER_TEXTURES = 10  # for each role
_USER_TILE_M = 1.2

# A user's texture serves the roles that its file name suggests, or all of them if it suggests none.
_ROLE_WORDS = {
    "floor": "floor|carpet|tile|parquet|wood|marble|concrete|lino|tread|grass|fabric",
    "wall": "wall|plaster|brick|paint|concrete|rock|stone",
    "ceiling": "ceiling",
    "wood": "wood|oak|metal",
    "fabric": "fabric|cloth|leather",
}


class Palette:
    def __init__(self, world: WorldSettings, seed: int) -> None:
        self._seed = seed
        self._images: dict[str, Array] = {}
        self._materials: dict[object, Material] = {}
        self._user_pictures = self._shuffled_images(world.pictures)
        self._user_textures = self._shuffled_images(world.textures)

    def plain(self, tint: Colour) -> Material:
        return self._material(None, tint)

    def surface(
        self, name: str, tint: Colour = WHITE, role: str | None = None, choice: float = 0.0
    ) -> Material:
        """A generated surface, unless the user has textures for `role`; `choice` (0 to 1) picks one."""
        paths = [path for path in self._user_textures if role and _suits(path, role)][:_MAX_USER_TEXTURES]
        if paths:
            path = paths[int(choice * len(paths))]
            image = self._painted(str(path), lambda _: _user_tile(path))
            mean = cv2.mean(image)[:3]
            is_pale = min(mean) > 150 and max(mean) - min(mean) < 20
            return self._material(image, tint if is_pale else WHITE, _USER_TILE_M)
        return self._material(self._painted(name, SURFACES[name].paint), tint, SURFACES[name].tile_m)

    def front(self, name: str, random: Generator, tint: Colour = WHITE) -> Material:
        front = FRONTS[name]
        image = self._painted(f"{name} {int(random.random() * front.variants)}", front.paint)
        return self._material(image, tint, glows=front.glows)

    def picture(self, number: int) -> Material:
        """Framed. Successive numbers give different pictures, for as long as there are any."""
        number %= min(len(self._user_pictures) or MAX_PICTURES, MAX_PICTURES)

        def paint(random: Generator) -> Array:
            picture = read_image(self._user_pictures[number]) if self._user_pictures else any_picture(random)
            return framed(picture, random)

        return self._material(self._painted(f"picture {number}", paint), WHITE)

    def package(self, number: int) -> Material:
        return self._material(self._painted(f"package {number}", package_print), WHITE)

    def _painted(self, name: str, paint: Callable[[Generator], Array]) -> Array:
        """Made once, from a random stream of its own, so the order of painting does not matter."""
        if name not in self._images:
            self._images[name] = paint(stream(self._seed, name))
        return self._images[name]

    def _material(
        self, image: Array | None, tint: Colour, tile_m: float | None = None, glows: bool = False
    ) -> Material:
        return self._materials.setdefault((id(image), tint), Material(image, tint, tile_m, glows))

    def _shuffled_images(self, folder: Path | None) -> list[Path]:
        paths = list_images(folder) if folder else []
        return [paths[index] for index in stream(self._seed, "user images").permutation(len(paths))]


def _user_tile(path: Path) -> Array:
    return cv2.resize(read_image(path), (SIDE_PX, SIDE_PX), interpolation=cv2.INTER_AREA)


def _suits(path: Path, role: str) -> bool:
    roles = {role for role, words in _ROLE_WORDS.items() if re.search(words, path.stem.lower())}
    return role == "ceiling" if "ceiling" in roles else role in (roles or {"floor", "wall", "wood", "fabric"})
