"""The materials of an OBJ file."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazeslam.sim.models.assets import Assets
from gazeslam.sim.models.looks import OTHER_MAP, TRANSPARENCY, Look, Wrap, from_top_left, hue_of, uv_transform
from gazeslam.sim.models.markup import decode
from gazeslam.sim.models.shapes import GREY

NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
_OPTION = re.compile(
    rf"-(?P<name>[a-z]+)(?P<values>(?:\s+{NUMBER}(?=\s)){{1,3}}|\s+(?:on|off|[rgbmlz]|sphere|cube_\w+)(?=\s))\s+"
)
# They steer filtering, or only maps that are not drawn.
_HARMLESS_OPTIONS = {"blendu", "blendv", "bm", "boost", "cc", "imfchan", "texres", "type"}
# Statements about lighting, which are ignored without a warning.
_LIGHTING = {"ka", "ks", "ns", "ni", "tf", "km", "illum", "sharpness", "map_aat"}
_LIGHTING |= {"pr", "pm", "ps", "pc", "pcr", "aniso", "anisor"}
_OTHER_MAPS = ("map_", "bump", "disp", "norm", "refl")


class _Stated(NamedTuple):
    text: str
    place: str


def statements(path: Path) -> Iterator[tuple[int, str, str]]:
    """The line's number, its keyword and the rest of it, for each statement of an OBJ or MTL file."""
    continued = ""
    for number, line in enumerate(decode(path.read_bytes()).split("\n"), 1):
        if "#" in line:  # in the name of a file or a material, only " # " starts a comment
            is_named = line.lstrip().startswith(("newmtl", "usemtl", "mtllib", "map_"))
            line = re.sub(r"\s#\s.*" if is_named else "#.*", "", line)
        line = continued + line.strip()
        continued = line[:-1] + " " if line.endswith("\\") else ""
        if line and not continued:
            words = line.split(None, 1)
            yield number, words[0], words[1] if len(words) > 1 else ""


def read_mtl(path: Path, assets: Assets) -> dict[str, Look]:
    """The looks of an MTL file's materials, by name."""
    materials: dict[str, dict[str, _Stated]] = {}
    current: dict[str, _Stated] = {}
    for number, keyword, rest in statements(path):
        if keyword == "newmtl":
            current = {}
            materials[rest] = current
        else:
            current[keyword.lower()] = _Stated(rest, f"{path}, line {number}")
    return {name: _look(stated, path, assets) for name, stated in materials.items()}


def _look(stated: dict[str, _Stated], path: Path, assets: Assets) -> Look:
    """One material's look. Pops the statements that it uses from `stated`, and warns of the rest."""
    diffuse, glow = (_colour(stated.pop(key, None), assets) for key in ("kd", "ke"))
    look = Look(tint=diffuse or GREY.tint)
    if picture := stated.pop("map_kd", None):
        look = _textured(picture, diffuse or GREY.tint, path, assets)
        if stated.get("map_ka", picture).text == picture.text:
            stated.pop("map_ka", None)
    elif look.is_black and (picture := stated.pop("map_ke", None)):
        look = _textured(picture, look.tint, path, assets)
    elif look.is_black and glow:
        look = Look(tint=glow)
    for key, (text, place) in stated.items():
        if key in ("d", "tr", "map_d", "map_tr"):
            # An opaque material has `d 1` or `Tr 0`.
            if not re.fullmatch(NUMBER, text) or float(text) != (key == "d"):
                assets.unread(TRANSPARENCY, place)
        elif key not in _LIGHTING:
            assets.unread(OTHER_MAP if key.startswith(_OTHER_MAPS) else f"the statement {key[:20]!r}", place)
    return look


def _colour(stated: _Stated | None, assets: Assets) -> tuple[float, ...] | None:
    """The RGB of a statement such as `Kd`. A single number is a grey."""
    if stated is None:
        return None
    words = stated.text.split()[:3]
    if len(words) not in (1, 3) or not all(re.fullmatch(NUMBER, word) for word in words):
        assets.unread(f"the colour {stated.text[:40]!r}", stated.place)
        return None
    return tuple(np.broadcast_to(np.array(words, float), 3).tolist())


def _textured(stated: _Stated, colour: Sequence[float], path: Path, assets: Assets) -> Look:
    """The look of a statement such as `map_Kd -s 2 2 wall.png`: options first, then the image's file."""
    name = stated.text
    options = {}
    while option := _OPTION.match(name):
        options[option["name"]] = option["values"].split()
        name = name[option.end() :]
    image = assets.texture(name.strip('"'), path)
    if image is None:
        return Look(tint=colour)

    def pair(key: str, first: float, second: float) -> list[float]:
        values = [float(word) for word in options.pop(key, [])[:2]]
        return values + [first, second][len(values) :]

    transform = from_top_left(uv_transform(pair("s", 1, 1), pair("o", 0, 0)))
    base, gain = pair("mm", 0, 1)
    if (base, gain) != (0, 1):
        image = assets.shared(np.round(255 * base + gain * image).clip(0, 255).astype(np.uint8))
    # A clamped image lies on the surface once, like a label, with the plain colour round it.
    wrap: Wrap = "border" if options.pop("clamp", None) == ["on"] else "repeat"
    if any(pair("t", 0, 0)):
        assets.unread("the map option -t", stated.place)
    for key in sorted(options.keys() - _HARMLESS_OPTIONS):
        assets.unread(f"the map option -{key}", stated.place)
    tint = hue_of(colour)
    return Look(image, tint, image_from_uv=transform, wraps=(wrap, wrap), border=(max(colour),) * 3)
