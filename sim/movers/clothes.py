"""What people wear, drawn by the seed."""

import colorsys
from typing import NamedTuple

import cv2
import numpy as np

from gazeslam.sim.scene.mesh import Material
from gazeslam.slam.base.geometry import Array

_SIDE_PX = 64
_SKINS = ((236, 192, 164), (214, 160, 122), (168, 114, 78), (104, 68, 48))
_HAIRS = ((30, 24, 22), (82, 54, 32), (178, 144, 84), (156, 154, 152))
_TROUSERS = ((52, 72, 112), (36, 36, 42), (104, 104, 110), (160, 140, 104), (84, 62, 48), (88, 116, 152))
_RESERVED_HUES = 0.11  # of the colour circle, to either side of the leader's colour


class Outfit(NamedTuple):
    top: Material
    sleeve: Material
    forearm: Material
    trousers: Material
    shoes: Material
    skin: Material
    head: Material


def draw_top_colour(rng: np.random.Generator, bright: bool, reserved_rgb: tuple[int, ...] | None) -> Array:
    hue = rng.random()
    if reserved_rgb is not None:
        hue = colorsys.rgb_to_hsv(*reserved_rgb)[0] + _RESERVED_HUES + hue * (1 - 2 * _RESERVED_HUES)
    saturation, value = rng.uniform((0.7, 0.8) if bright else (0.05, 0.25), (0.95, 1.0))
    return 255 * np.array(colorsys.hsv_to_rgb(hue % 1, saturation, value))


def draw_outfit(rng: np.random.Generator, top_rgb: Array, patterned: bool) -> Outfit:
    skin_rgb, hair_rgb, trousers_rgb = (rng.choice(choices) for choices in (_SKINS, _HAIRS, _TROUSERS))
    pattern = str(rng.choice(["stripes", "checks", "print", *([] if patterned else ["plain", "plain"])]))
    top = _cloth(rng, top_rgb, pattern)
    sleeve = top if pattern == "stripes" else _cloth(rng, top_rgb, "plain")
    skin = Material(tint=tuple(skin_rgb / 255))
    return Outfit(
        top=top,
        sleeve=sleeve,
        forearm=sleeve if rng.random() < 0.6 else skin,
        trousers=_cloth(rng, trousers_rgb, "plain"),
        shoes=Material(tint=(rng.choice([0.12, 0.25, 0.85]),) * 3),
        skin=skin,
        head=_head(skin_rgb, hair_rgb, long_hair=rng.random() < 0.4),
    )


def _cloth(rng: np.random.Generator, colour_rgb: Array, pattern: str) -> Material:
    """The image wraps round the body, from the middle of the chest."""
    down, across = np.indices((_SIDE_PX, _SIDE_PX))
    period_px = int(rng.choice([8, 16]))
    trim_rgb = colour_rgb * 0.35 if rng.random() < 0.5 else 235 + colour_rgb * 0.08
    blocks = cv2.resize(rng.random((8, 16)), down.shape, interpolation=cv2.INTER_NEAREST)
    trim = {
        "plain": 0 * down,
        "stripes": down % period_px < period_px // 4,
        "checks": 0.5 * (down % 16 < 4) + 0.5 * (across % 8 < 2),
        "print": (blocks > 0.55) & (abs(down - 28) < 13) & (abs((across + 16) % 32 - 16) < 8),
    }[pattern][..., None]
    folds = cv2.resize(rng.uniform(0.82, 1.0, (7, 12)), down.shape, interpolation=cv2.INTER_CUBIC)
    image = (colour_rgb * (1 - trim) + trim_rgb * trim) * folds[..., None]
    return Material(np.clip(image, 0, 255).astype(np.uint8))


def _head(skin_rgb: Array, hair_rgb: Array, long_hair: bool) -> Material:
    image = np.full((_SIDE_PX, _SIDE_PX, 3), skin_rgb, np.uint8)
    image[:16] = image[:30, 12:-12] = image[: 62 if long_hair else 44, 17:-17] = hair_rgb
    image[27:31, 3:6] = image[27:31, -6:-3] = (40, 30, 30)
    image[46:48, :3] = image[46:48, -3:] = skin_rgb * (0.7, 0.45, 0.45)
    return Material(image)
