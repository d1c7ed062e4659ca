"""The `<material>` of an SDF visual: a colour, a PBR image, or a name from an OGRE script."""

from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from gazeslam.sim.models.assets import Assets
from gazeslam.sim.models.gazebo.scripts import Block, look_of, read_script
from gazeslam.sim.models.gazebo.stock import stock_look
from gazeslam.sim.models.looks import TRANSPARENCY, WHITE, Look
from gazeslam.sim.models.markup import numbers, place_of, text_of
from gazeslam.sim.models.memory import watch_for
from gazeslam.slam.base.geometry import Array

_GAZEBO_SCRIPTS = "file://media/materials/scripts"


class Paints:
    """Turns `<material>` elements into looks. Each script file is read once."""

    def __init__(self, assets: Assets) -> None:
        self._assets = assets
        self._scripts: dict[Path, dict[str, Block]] = {}
        self._script_looks: dict[tuple[str, tuple[Path, ...]], Look | None] = {}

    def of(self, stated: Element | None, beside: Path) -> Look | None:
        """The look of a `<material>` in the file `beside`. None means that a mesh keeps its own materials."""
        if stated is None:
            return None
        if len(text_of(stated, "diffuse").split()) > 3 and numbers(stated.find("diffuse"), (1,) * 4)[3] < 1:
            self._assets.unread(TRANSPARENCY, place_of(stated))
        if (uri := text_of(stated, "pbr/*/albedo_map")) not in ("", "__default__"):
            return Look(self._assets.texture(uri, beside), numbers(stated.find("diffuse"), WHITE).tolist())
        scripted = self._scripted(stated, beside)
        colours = [
            numbers(stated.find(key), (0, 0, 0)) for key in ("diffuse", "ambient") if text_of(stated, key)
        ]
        if (glow := numbers(stated.find("emissive"), (0, 0, 0))).any() and scripted is None:
            colours.append(glow)
        if colours and (scripted is None or scripted.image is None):
            return Look(tint=max(colours, key=np.any).tolist())  # the first that is not black
        return scripted

    def _scripted(self, stated: Element, beside: Path) -> Look | None:
        if (name := text_of(stated, "script/name")) in ("", "__default__"):
            return None
        uris = [text_of(each, ".") for each in stated.iterfind("script/uri")]
        found = (self._assets.find(uri, beside) for uri in (*uris, _GAZEBO_SCRIPTS) if uri)
        places = tuple(filter(None, found))
        if (name, places) not in self._script_looks:
            self._script_looks[name, places] = self._by_name(name, places, place_of(stated))
        return self._script_looks[name, places]

    def _by_name(self, name: str, places: tuple[Path, ...], user: str) -> Look | None:
        def texture(file: str, script: Path) -> Array | None:
            near = next((place / file for place in places if (place / file).is_file()), file)
            return self._assets.texture(str(near), script)

        material = self._find(name, places)
        if material is None:
            return stock_look(name, self._assets, user)
        return look_of(material, lambda parent: self._find(parent, places), texture, self._assets)

    def _find(self, name: str, places: tuple[Path, ...]) -> Block | None:
        """OGRE keeps all its materials in one list, so the scripts of earlier visuals are searched too."""
        folders = [place if place.is_dir() else place.parent for place in places]
        watch_for(folders)
        own = [place for place in places if place.is_file()]
        near = [
            script for folder in folders for script in sorted(folder.glob("*.material")) if script.is_file()
        ]
        for script in (*own, *near, *self._scripts):
            if script not in self._scripts:
                self._scripts[script] = read_script(script)
                self._assets.files[script] = None
            if name in self._scripts[script]:
                return self._scripts[script][name]
        return None
