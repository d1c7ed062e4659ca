"""OGRE's material scripts, by which Gazebo Classic paints a visual."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from gazeslam.sim.models.assets import Assets
from gazeslam.sim.models.looks import TRANSPARENCY, WHITE, Look, Wrap, hue_of, uv_transform
from gazeslam.sim.models.markup import decode
from gazeslam.slam.base.geometry import Array

_TOKEN = re.compile(r'//[^\n]*|/\*.*?\*/|"[^"\n]*"|[{}\n]|[^\s{}]+', re.DOTALL)
_WRAPS: dict[str, Wrap] = {"wrap": "repeat", "mirror": "mirror", "clamp": "clamp", "border": "border"}
_BLENDING = ("scene_blend", "separate_scene_blend", "alpha_rejection", "alpha_op_ex")
# What a pass or a texture unit may say that is either read or makes no difference here.
_KNOWN = {
    *("ambient", "diffuse", "emissive", "specular", "lighting", "shading", "max_lights", "iteration"),
    *("cull_hardware", "cull_software", "depth_write", "depth_check", "depth_bias", "depth_func"),
    *("texture", "texture_alias", "scale", "scroll", "rotate", "tex_address_mode", "tex_border_colour"),
    *(
        "receive_shadows",
        "filtering",
        "max_anisotropy",
        "mipmap_bias",
        "colour_op_ex",
        "texture_unit",
        "fog_override",
    ),
}
# Statements that are not read, but only repeat what OGRE does by default.
_DEFAULTS = (["tex_coord_set", "0"], ["colour_op", "modulate"], ["polygon_mode", "solid"])


@dataclass
class Block:
    """A statement, and those between the braces after it."""

    words: list[str]
    script: Path
    line: int = 0
    inner: list[Block] = field(default_factory=list)

    @property
    def place(self) -> str:
        """Its file and line, for warnings."""
        return f"{self.script}, line {self.line}"

    def all(self, keyword: str) -> list[Block]:
        """The inner statements that begin with a keyword."""
        return [block for block in self.inner if block.words[0] == keyword]


def read_script(script: Path) -> dict[str, Block]:
    """The materials of a script file, by name."""
    stack = [Block([], script)]
    line = 1
    starts_statement = True
    for token in _TOKEN.findall(decode(script.read_bytes())):
        if token == "{":
            stack.append(stack[-1].inner[-1] if stack[-1].inner else stack[-1])
        elif token == "}":
            stack = stack[:-1] or stack
        elif not token.startswith(("//", "/*", "\n")):
            if starts_statement:
                stack[-1].inner.append(Block([], script, line))
            stack[-1].inner[-1].words.append(token.strip('"'))
        starts_statement = token in ("{", "}", "\n") or (starts_statement and token.startswith(("//", "/*")))
        line += token.count("\n")
    headed = [(_names(block), block) for block in stack[0].inner if "material" in block.words[:2]]
    return {names[0]: block for names, block in reversed(headed) if names}


def look_of(
    material: Block,
    find: Callable[[str], Block | None],
    texture: Callable[[str, Path], Array | None],
    assets: Assets,
) -> Look:
    """The look of the first pass of a material's first technique, with what the material inherits.

    `find` looks up another material by name, and `texture` loads an image that a script refers to.
    """
    lineage = [material]
    while len(names := _names(lineage[0])) > 1:
        parent = find(names[1])
        if parent is None or parent in lineage:
            assets.note(f"{lineage[0].place}: cannot find the material {names[1]} that it inherits from")
            break
        lineage.insert(0, parent)

    stated: dict[str, Block] = {}  # a material's own statements replace those that it inherits
    for block in lineage:
        technique = next(iter(block.all("technique")), block)
        passes = technique.all("pass") or [technique]
        units = [unit for each in passes for unit in each.all("texture_unit")]
        for unit in units[1:]:
            assets.unread("a script's second texture", unit.place)
        stated |= {each.words[0]: each for owner in (*passes[:1], *units[:1]) for each in owner.inner}
        stated |= {each.words[0]: each for each in block.all("set_texture_alias")}
    for keyword, statement in stated.items():
        if keyword in _BLENDING:
            assets.unread(TRANSPARENCY, statement.place)
        elif keyword not in _KNOWN and statement.words not in _DEFAULTS:
            assets.unread(f"a script's {keyword}", statement.place)
    return _look(stated, texture, assets)


def _look(stated: dict[str, Block], texture: Callable[[str, Path], Array | None], assets: Assets) -> Look:
    def words(keyword: str) -> list[str]:
        return stated[keyword].words[1:] if keyword in stated else []

    def values(keyword: str, default: tuple[float, ...], first: int = 0) -> list[float]:
        try:
            written = [float(word) for word in words(keyword)[first : first + len(default)]]
        except ValueError:
            assets.unread(f"a script's {' '.join(stated[keyword].words)!r}", stated[keyword].place)
            written = []
        return [*written, *default[len(written) :]]

    is_two_sided = words("cull_hardware") == ["none"]
    if words("colour_op_ex")[:2] == ["source1", "src_manual"]:
        return Look(None, values("colour_op_ex", WHITE, first=3), is_two_sided)
    if words("colour_op_ex")[:2] not in ([], ["source1", "src_current"]):
        assets.unread("a script's colour_op_ex", stated["colour_op_ex"].place)
    image = texture(words("texture")[0], stated["texture"].script) if words("texture") else None
    if image is None:
        colours = [values(key, WHITE) for key in ("diffuse", "ambient", "emissive") if key in stated]
        return Look(None, max(colours, key=any, default=WHITE), is_two_sided)

    # OGRE scales and turns an image about its centre, and a larger scale repeats it less often.
    about_centre = uv_transform(offset=(0.5, 0.5)) @ uv_transform(
        turn_rad=math.radians(values("rotate", (0,))[0])
    )
    repeats = [1 / (scale or 1) for scale in values("scale", (1, 1))]
    transform = (
        about_centre @ uv_transform(repeats, values("scroll", (0, 0))) @ uv_transform(offset=(-0.5, -0.5))
    )
    across, down = (
        _WRAPS.get(word, "repeat") for word in np.resize(words("tex_address_mode") or ["wrap"], 2)
    )
    tint = WHITE if words("lighting") == ["off"] else hue_of(values("diffuse", WHITE))
    return Look(image, tint, is_two_sided, transform, (across, down), values("tex_border_colour", (0, 0, 0)))


def _names(material: Block) -> list[str]:
    """The names in `material Child : Parent`: the material's own, then its parent's if it has one."""
    heading = " ".join(material.words[material.words.index("material") + 1 :])
    return [name for name in re.split(r"\s*(?<!:):(?![:/])\s*", heading) if name]
