"""The materials of a COLLADA file, read from the `<profile_COMMON>` of their effects."""

import io
import math
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from gazeslam.sim.models.looks import OTHER_MAP, TRANSPARENCY, WHITE, Look, Wrap, from_top_left, uv_transform
from gazeslam.sim.models.markup import is_true, place_of, text_of
from gazeslam.sim.models.meshes.collada.document import Document, values_of
from gazeslam.slam.base.geometry import Array

_SHADERS = ("phong", "blinn", "lambert", "constant")
_WRAPS: dict[str, Wrap] = {"WRAP": "repeat", "MIRROR": "mirror", "CLAMP": "clamp", "BORDER": "border"}
_WRAPS["NONE"] = "border"
# What Maya, 3ds Max and others add to a texture, with the value at which each does nothing.
_UNREAD_PLACEMENT = {"coverageU": 1, "coverageV": 1, "translateFrameU": 0, "translateFrameV": 0}
_UNREAD_PLACEMENT |= {"rotateFrame": 0, "rotateUV": 0, "noiseU": 0, "noiseV": 0, "stagger": 0}

Parameters = dict[str | None, Element]  # an effect's <newparam> and <setparam> elements, by name


class Finish(NamedTuple):
    """A material's look, and its own name for the texture coordinates that it uses."""

    look: Look
    uv_name: str | None = None


class Finishes:
    """Reads each material once."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._assets = document.source.assets
        self._finishes: dict[tuple[Element, bool], Finish | None] = {}

    def of(self, binding: Element, is_two_sided: bool) -> Finish | None:
        """The finish that an `<instance_material>` binds. None, with a warning, if it cannot be read."""
        if (material := self._document.follow(binding, "target", "material")) is None:
            return None
        if (material, is_two_sided) not in self._finishes:
            self._finishes[material, is_two_sided] = self._read(material, is_two_sided)
        return self._finishes[material, is_two_sided]

    def _read(self, material: Element, is_two_sided: bool) -> Finish | None:
        use = material.find("instance_effect")
        if use is None or (effect := self._document.follow(use, "url", "effect")) is None:
            return None
        shader = next(
            (each for each in effect.iterfind("profile_COMMON/technique/*") if each.tag in _SHADERS), None
        )
        if shader is None:
            self._document.unread("an effect with no common profile", effect)
            return None
        parameters = {each.get("sid"): each for each in effect.iter("newparam")}
        parameters |= {each.get("ref"): each for each in use.iterfind("setparam")}
        is_two_sided |= is_true(effect.findtext(".//double_sided"))
        if _is_transparent(shader, parameters):
            self._document.unread(TRANSPARENCY, shader)

        drawn = shader.find("diffuse")
        if shader.find("emission") is not None and (drawn is None or _is_black(drawn, parameters)):
            drawn = shader.find("emission")
        texture = None if drawn is None else drawn.find("texture")
        names = {
            each.get("texture") for each in (texture, shader.find("transparent/texture")) if each is not None
        }
        if any(each.get("texture") not in names for each in effect.iter("texture")):
            self._document.unread(OTHER_MAP, effect)
        if texture is None:
            return Finish(Look(None, _values(drawn, parameters, WHITE)[:3].tolist(), is_two_sided))
        return Finish(self._textured(texture, parameters, is_two_sided), texture.get("texcoord"))

    def _textured(self, texture: Element, parameters: Parameters, is_two_sided: bool) -> Look:
        """Follows texture -> sampler -> surface -> image. Exporters may skip the sampler or the surface."""
        name = texture.get("texture", "")
        sampler = parameters[name].find("sampler2D") if name in parameters else None
        if sampler is None:
            sampler = Element("sampler2D")
        elif (instance := sampler.find("instance_image")) is not None:
            name = instance.get("url", "")
        else:
            name = text_of(sampler, "source")
        if name in parameters:
            name = text_of(parameters[name], "surface/init_from") or name

        extra = {each.tag: each for each in texture.iterfind("extra/technique/*")}

        def stated(key: str, default: float) -> float:
            word = (extra[key].text or "").strip().lower() if key in extra else ""
            return float({"true": 1, "false": 0, "": default}.get(word, word.replace(",", ".")))

        for key, neutral in _UNREAD_PLACEMENT.items():
            if not math.isclose(stated(key, neutral), neutral, abs_tol=1e-6):
                self._document.unread(f"a texture's <{key}>", texture)
        transform = uv_transform(
            [stated(f"repeat{a}", 1) for a in "UV"], [stated(f"offset{a}", 0) for a in "UV"]
        )
        across, down = (
            self._wrap(sampler, tag, bool(stated(f"wrap{axis}", 1)), bool(stated(f"mirror{axis}", 0)))
            for tag, axis in (("wrap_s", "U"), ("wrap_t", "V"))
        )
        border = np.append(values_of(sampler.find("border_color")), (0, 0, 0))[:3].tolist()
        return Look(
            self._image(name, texture), WHITE, is_two_sided, from_top_left(transform), (across, down), border
        )

    def _wrap(self, sampler: Element, tag: str, is_wrapped: bool, is_mirrored: bool) -> Wrap:
        """The sampler's wrap mode if it states one, or else what the flags in the texture's `<extra>` say."""
        if not (word := text_of(sampler, tag)):
            return "clamp" if not is_wrapped else "mirror" if is_mirrored else "repeat"
        if word not in _WRAPS:
            self._document.unread(f"the wrap mode {word}", sampler)
        return _WRAPS.get(word, "repeat")

    def _image(self, name: str, texture: Element) -> Array | None:
        if (image := self._document.lookup("image", name)) is None:
            self._assets.note(f"{place_of(texture)}: this file has no <image> {name}")
            return None
        if digits := text_of(image, "data") or text_of(image, "init_from/hex"):
            return self._assets.pixels(io.BytesIO(bytes.fromhex("".join(digits.split()))), place_of(image))
        uri = text_of(image, "init_from/ref") or text_of(image, "init_from")
        return self._assets.texture(uri, self._document.source.path)


def _values(slot: Element | None, parameters: Parameters, default: tuple[float, ...]) -> Array:
    """The colour or number that an element such as `<diffuse>` holds, or names by a `<param>`."""
    if slot is not None and (reference := slot.find("param")) is not None:
        slot = parameters.get(reference.get("ref"))
    holders = [each for each in (() if slot is None else slot) if each.tag.startswith(("color", "float"))]
    values = values_of(holders[0] if holders else None)
    return np.append(values, default[len(values) :])


def _is_black(slot: Element, parameters: Parameters) -> bool:
    return slot.find("texture") is None and Look(tint=_values(slot, parameters, WHITE)[:3].tolist()).is_black


def _is_transparent(shader: Element, parameters: Parameters) -> bool:
    if (transparent := shader.find("transparent")) is None:
        return 0 < _values(shader.find("transparency"), parameters, (1,))[0] < 1
    if transparent.find("texture") is not None:
        return True
    mode = transparent.get("opaque", "A_ONE")
    colour = _values(transparent, parameters, (1, 1, 1, 1))
    level = colour[:3].mean() if mode.startswith("RGB") else colour[3]
    level *= _values(shader.find("transparency"), parameters, (1,))[0]
    return bool(level > 0 if mode.endswith("ZERO") else level < 1)
