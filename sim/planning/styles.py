"""What each `world.style` puts in a building. Tables of kinds give relative frequencies."""

from typing import NamedTuple

from gazeslam.sim.building.settings import StyleName
from gazeslam.sim.scene.mesh import Colour

Finish = tuple[str, Colour]  # a surface and its tint


class Style(NamedTuple):
    floors: tuple[Finish, ...]
    walls: tuple[Finish, ...]
    ceiling: str
    standing: dict[str, float]  # along the walls
    standing_gap_m: float  # the mean stretch of free wall between them
    hanging: dict[str, float]
    hanging_gap_m: float
    islands: dict[str, float]  # in the open
    lamp_spacing_m: float = 2.4
    repeats: bool = False


_UNTINTED = (1.0, 1.0, 1.0)
_PAINTED = tuple(
    ("plaster", tint)
    for tint in (
        (0.97, 0.96, 0.92),
        (0.96, 0.91, 0.8),
        (0.83, 0.89, 0.93),
        (0.85, 0.9, 0.82),
        (0.9, 0.9, 0.9),
    )
)
_BOARDS = (("planks", (0.8, 0.6, 0.4)), ("planks", (0.62, 0.45, 0.32)), ("tiles", (0.85, 0.82, 0.75)))
_CARPETS = (
    ("carpet tiles", (0.42, 0.48, 0.6)),
    ("carpet tiles", (0.56, 0.55, 0.53)),
    ("carpet tiles", (0.45, 0.53, 0.48)),
)

STYLES: dict[StyleName, Style] = {
    "office": Style(
        floors=_BOARDS + _CARPETS,
        walls=_PAINTED,
        ceiling="ceiling tiles",
        standing={
            "desk": 4, "bookcase": 2.5, "cabinet": 2.5, "plant": 2, "door": 1.5, "lockers": 1, "sofa": 1,
            "bin": 1, "boxes": 1, "radiator": 1, "extinguisher": 0.8, "armchair": 0.5,
        },
        standing_gap_m=0.6,
        hanging={"picture": 6, "window": 2, "noticeboard": 1.2, "whiteboard": 1, "sign": 1.5, "clock": 0.4},
        hanging_gap_m=0.9,
        islands={"table": 8, "desk": 3, "plant": 0.5},
    ),
    "home": Style(
        floors=(*_BOARDS, ("fabric", (0.72, 0.66, 0.58))),
        walls=(*_PAINTED, ("plaster", (0.93, 0.8, 0.72))),
        ceiling="plaster",
        standing={
            "sofa": 3, "armchair": 2, "bookcase": 2.5, "cabinet": 3, "plant": 2, "desk": 1, "door": 1,
            "radiator": 1, "boxes": 0.4, "bin": 0.4,
        },
        standing_gap_m=0.6,
        hanging={"picture": 7, "window": 3, "clock": 0.5, "noticeboard": 0.4},
        hanging_gap_m=0.8,
        islands={"table": 8, "armchair": 1, "plant": 0.5},
    ),
    "bare": Style(
        floors=(("lino", (0.62, 0.64, 0.62)), ("lino", (0.68, 0.64, 0.56))),
        walls=_PAINTED,
        ceiling="plaster",
        standing={"door": 1, "extinguisher": 1},
        standing_gap_m=25.0,
        hanging={"picture": 4, "noticeboard": 1, "sign": 1},
        hanging_gap_m=7.0,
        islands={},
        lamp_spacing_m=3.6,
    ),
    "clutter": Style(
        floors=(("patterned carpet", _UNTINTED),),
        walls=(("brick", _UNTINTED),),
        ceiling="ceiling tiles",
        standing={
            "bookcase": 5, "lockers": 2, "boxes": 2, "radiator": 1, "plant": 1,
            "extinguisher": 0.6, "bin": 0.6,
        },
        standing_gap_m=1.0,
        hanging={"picture": 3, "sign": 1.5, "noticeboard": 0.5},
        hanging_gap_m=1.6,
        islands={"boxes": 1},
        repeats=True,
    ),
    "warehouse": Style(
        floors=(("concrete", (0.75, 0.75, 0.73)),),
        walls=(("concrete", (0.85, 0.85, 0.82)),),
        ceiling="concrete",
        standing={"rack": 30, "door": 0.5, "extinguisher": 0.5, "boxes": 0.5},
        standing_gap_m=0.03,
        hanging={"sign": 3, "noticeboard": 1},
        hanging_gap_m=1.0,
        islands={},
        lamp_spacing_m=3.6,
        repeats=True,
    ),
}  # fmt: skip
