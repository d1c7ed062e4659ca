"""The `<material>` of an SDF visual: a colour, a PBR image, or a name from an OGRE script."""

import re
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
from PIL import ImageColor

from gazeslam.sim.decor.surfaces import SURFACES
from gazeslam.sim.models.assets import Assets
from gazeslam.sim.models.markup import numbers, text_of
from gazeslam.sim.models.shapes import material_of
from gazeslam.sim.scene.mesh import Material
from gazeslam.sim.streams import stream

_GAZEBO_SCRIPT = "file://media/materials/scripts/gazebo.material"
# Where Gazebo is not installed, these stand in for its textures, by a word of their names.
_STAND_INS = {
    "wood": ("wood", (0.8, 0.6, 0.4)),
    "brick": ("brick", (1.0, 1.0, 1.0)),
    "tile": ("tiles", (0.85, 0.85, 0.82)),
    "wall": ("plaster", (0.95, 0.95, 0.92)),
}
_NUMBER = r"[ \t]+(\d*\.?\d+)"


class Paint(NamedTuple):
    material: Material
    repeats: tuple[float, float] = (1.0, 1.0)  # of its image, across and down


class Paints:
    def __init__(self, assets: Assets) -> None:
        self._assets = assets
        self._known: dict[Element, Paint | None] = {}

    def of(self, stated: Element | None, beside: Path) -> Paint | None:
        """None leaves a mesh its own materials."""
        if stated is not None and stated not in self._known:
            self._known[stated] = self._read(stated, beside)
        return None if stated is None else self._known[stated]

    def _read(self, stated: Element, beside: Path) -> Paint | None:
        if uri := text_of(stated, "pbr/*/albedo_map"):
            image = self._assets.texture(uri, beside)
            return Paint(material_of(image, numbers(stated.find("diffuse"), (1, 1, 1)).tolist()))
        name, scripted = text_of(stated, "script/name"), None
        if name and name != "__default__":
            scripted = self._scripted(name, [e.text or "" for e in stated.findall("script/uri")], beside)
        colours = [
            numbers(stated.find(key), (0, 0, 0)) for key in ("diffuse", "ambient") if text_of(stated, key)
        ]
        if colours and (scripted is None or scripted.material.image is None):
            return Paint(material_of(None, max(colours, key=np.any).tolist()))
        return scripted

    def _scripted(self, name: str, uris: list[str], beside: Path) -> Paint | None:
        places = [place for uri in (*uris, _GAZEBO_SCRIPT) if (place := self._assets.find(uri, beside))]
        for place in places:
            for script in sorted(place.glob("*.material")) if place.is_dir() else [place]:
                text = re.sub(r"//.*", "", script.read_text(errors="replace"))
                if block := re.search(
                    rf"(?s)\bmaterial\s+{re.escape(name)}[\s:{{](.*?)(\n\s*material\s|\Z)", text
                ):
                    self._assets.files[script] = None
                    return self._from_script(block[1], script, places)
        return self._stand_in(name)

    def _from_script(self, block: str, script: Path, places: list[Path]) -> Paint:
        image, colour = (
            None,
            re.search(rf"\bdiffuse{_NUMBER * 3}", block) or re.search(rf"\bambient{_NUMBER * 3}", block),
        )
        if texture := re.search(r"\btexture\s+(\S+)", block):
            near = [place / texture[1] for place in places if (place / texture[1]).is_file()]
            image = self._assets.texture(str(near[0]) if near else texture[1], script)
        tint = [float(value) for value in colour.groups()] if colour and image is None else (1, 1, 1)
        scale = re.search(rf"\bscale{_NUMBER * 2}", block)
        across, down = (1 / (float(value) or 1) for value in (scale.groups() if scale else (1, 1)))
        return Paint(material_of(image, tint), (across, down))

    def _stand_in(self, name: str) -> Paint | None:
        word = re.sub("flat|bright|transparent|glow|laser", "", name.lower().removeprefix("gazebo/"))
        if word in ImageColor.colormap:
            return Paint(material_of(None, [value / 255 for value in ImageColor.getrgb(word)]))
        self._assets.note(f"cannot find the material {name}")
        for key, (surface, tint) in _STAND_INS.items():
            if key in word:
                return Paint(
                    material_of(self._assets.shared(SURFACES[surface].paint(stream(0, surface))), tint)
                )
        return None
