"""What the builder of one piece has to hand."""

from dataclasses import dataclass

from numpy.random import Generator

from gazeslam.sim.decor.paint import pick
from gazeslam.sim.decor.palette import WHITE, Palette
from gazeslam.sim.scene.mesh import Colour, Material, MeshBuilder

DARK: Colour = (0.13, 0.13, 0.15)
STEEL: Colour = (0.8, 0.81, 0.82)
WOODS = ((0.85, 0.66, 0.44), (0.58, 0.38, 0.23), (0.95, 0.86, 0.7), (0.38, 0.26, 0.19))
_CLOTHS = (
    (0.25, 0.35, 0.62),
    (0.7, 0.2, 0.18),
    (0.3, 0.5, 0.38),
    (0.5, 0.5, 0.53),
    (0.85, 0.62, 0.2),
    (0.25, 0.25, 0.28),
)
_PAINTS = (STEEL, (0.93, 0.91, 0.85), (0.35, 0.48, 0.68), (0.42, 0.44, 0.46), (0.5, 0.62, 0.5))
_ACCENTS = (
    (0.85, 0.15, 0.12),
    (0.95, 0.75, 0.12),
    (0.1, 0.4, 0.8),
    (0.1, 0.6, 0.45),
    (0.92, 0.92, 0.9),
    DARK,
)


@dataclass(frozen=True)
class Workshop:
    mesh: MeshBuilder
    palette: Palette
    random: Generator
    width_m: float
    depth_m: float
    ceiling_m: float
    serial: int  # counts the pieces of this kind
    repeats: bool  # the style wants things alike

    def plain(self, tint: Colour) -> Material:
        return self.palette.plain(tint)

    def front(self, name: str, tint: Colour = WHITE) -> Material:
        return self.palette.front(name, self.random, tint)

    def wood(self) -> Material:
        return self.palette.surface("wood", pick(self.random, WOODS), "wood", self.random.random())

    def cloth(self) -> Material:
        return self.palette.surface("fabric", pick(self.random, _CLOTHS), "fabric", self.random.random())

    def paintwork(self) -> Colour:
        return pick(self.random, _PAINTS)

    def accent(self) -> Colour:
        return pick(self.random, _ACCENTS)
