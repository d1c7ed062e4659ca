"""The materials of a glTF file."""

import io
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from gazeslam.sim.models.looks import OTHER_MAP, TRANSPARENCY, Look, Wrap, uv_transform
from gazeslam.sim.models.meshes.gltf.document import Document, Json, embedded, extension
from gazeslam.sim.render.view import TEXTURE_PX
from gazeslam.slam.base.geometry import Array

GAMMA = 1 / 2.2  # glTF's colours are linear and need this exponent; its images are sRGB already
_REPEAT = 10497
_NEAREST = 9728
_WRAPS: dict[int, Wrap] = {_REPEAT: "repeat", 33071: "clamp", 33648: "mirror"}


class Finish(NamedTuple):
    """A material's look, and which of a mesh's texture coordinates it uses."""

    look: Look
    uv_set: int = 0


class Finishes:
    """Reads each material and each image once."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._finishes: dict[int, Finish | None] = {}
        self._images: dict[int, Array | None] = {}

    def of(self, index: int) -> Finish | None:
        """The finish of `materials[index]`, or None if that is wholly transparent."""
        if index not in self._finishes:
            self._finishes[index] = self._read(self._document.item("materials", index), f"materials[{index}]")
        return self._finishes[index]

    def _read(self, material: Json, place: str) -> Finish | None:
        if "KHR_materials_pbrSpecularGlossiness" in material.get("extensions", ()):
            model = extension(material, "KHR_materials_pbrSpecularGlossiness")
            prefix = "diffuse"
        else:
            model = material.get("pbrMetallicRoughness", {})
            prefix = "baseColor"
        *colour, alpha = [*model.get(f"{prefix}Factor", (1, 1, 1)), 1][:4]
        if (mode := material.get("alphaMode", "OPAQUE")) != "OPAQUE":
            if alpha < material.get("alphaCutoff", 0.5) if mode == "MASK" else alpha == 0:
                return None
            self._document.unread(TRANSPARENCY, place)

        textures = {key: value for key, value in (material | model).items() if key.endswith("Texture")}
        drawn = textures.pop(f"{prefix}Texture", None)
        is_two_sided = material.get("doubleSided", False)
        if Look(tint=_gamma_encoded(colour)).is_black and any(material.get("emissiveFactor", ())):
            colour = material["emissiveFactor"]
            drawn = textures.pop("emissiveTexture", None)
        if textures:
            self._document.unread(OTHER_MAP, place)
        if drawn is None:
            return Finish(Look(None, _gamma_encoded(colour), is_two_sided))
        return self._textured(drawn, _gamma_encoded(colour), is_two_sided)

    def _textured(self, use: Json, tint: Sequence[float], is_two_sided: bool) -> Finish:
        document = self._document
        texture = document.item("textures", use["index"])
        sampler = document.item("samplers", texture["sampler"]) if "sampler" in texture else {}
        index = texture.get("source", extension(texture, "EXT_texture_webp").get("source"))
        if index is None:
            document.unread("a texture with no PNG, JPEG or WebP image", f"textures[{use['index']}]")
        image = None if index is None else self._image(index)
        if image is not None and sampler.get("magFilter") == _NEAREST:
            image = document.source.assets.shared(_enlarged_sharply(image))

        moved = extension(use, "KHR_texture_transform")
        # Its turn is anticlockwise in the image, whose second axis points down.
        transform = uv_transform(
            moved.get("scale", (1, 1)), moved.get("offset", (0, 0)), -moved.get("rotation", 0)
        )
        wraps = _WRAPS[sampler.get("wrapS", _REPEAT)], _WRAPS[sampler.get("wrapT", _REPEAT)]
        look = Look(image, tint, is_two_sided, transform, wraps)
        return Finish(look, (use | moved).get("texCoord", 0))

    def _image(self, index: int) -> Array | None:
        if index not in self._images:
            image = self._document.item("images", index)
            path = self._document.source.path
            assets = self._document.source.assets
            uri = image.get("uri", "")
            if uri and not uri.startswith("data:"):
                self._images[index] = assets.texture(uri, path)
            else:
                data = embedded(uri) if uri else self._document.view(image["bufferView"])
                self._images[index] = assets.pixels(io.BytesIO(data), f"{path}, images[{index}]")
        return self._images[index]


def _gamma_encoded(linear: Sequence[float]) -> list[float]:
    return (np.clip(linear, 0, 1) ** GAMMA).tolist()


def _enlarged_sharply(image: Array) -> Array:
    """A small image enlarged with sharp texels, where the renderers would blur them."""
    size_px = np.maximum(image.shape[1::-1], TEXTURE_PX).tolist()
    return cv2.resize(image, size_px, interpolation=cv2.INTER_NEAREST_EXACT)
