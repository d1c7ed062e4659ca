"""Every kind of piece, with the room that it takes."""

from collections.abc import Callable
from typing import NamedTuple

from gazeslam.sim.decor import furniture
from gazeslam.sim.decor.workshop import Workshop

Builder = Callable[[Workshop], None]

_OFF_WALL_M = 0.012


class Kind(NamedTuple):
    build: Builder
    widths_m: tuple[float, float]
    depth_m: float = 0.0  # of floor; 0 for what lies flat on a wall or the ceiling
    hides_wall: bool = True  # nothing hangs above it


def _picture(shop: Workshop) -> None:
    picture = shop.palette.picture(shop.serial)
    assert picture.image is not None
    rows, columns = picture.image.shape[:2]
    height_m = min(shop.width_m * rows / columns, 1.0)
    centre = (_OFF_WALL_M, 0, max(shop.random.uniform(1.4, 1.65), 1.12 + height_m / 2))
    shop.mesh.panel(centre, height_m * columns / rows, height_m, picture)


def _hung(front: str, bottom_m: float, height_m: float) -> Builder:
    def build(shop: Workshop) -> None:
        shop.mesh.panel((_OFF_WALL_M, 0, bottom_m + height_m / 2), shop.width_m, height_m, shop.front(front))

    return build


def _lamp(shop: Workshop) -> None:
    corner = (-0.3, 0.3, shop.ceiling_m - _OFF_WALL_M)
    shop.mesh.face(corner, (0.6, 0, 0), (0, -0.6, 0), shop.front("lamp"))


KINDS = {
    "armchair": Kind(furniture.sofa, (0.85, 0.9), 0.75, hides_wall=False),
    "bin": Kind(furniture.waste_bin, (0.32, 0.32), 0.32, hides_wall=False),
    "bookcase": Kind(furniture.bookcase, (0.8, 1.2), 0.32),
    "boxes": Kind(furniture.boxes, (0.5, 0.5), 0.5, hides_wall=False),
    "cabinet": Kind(furniture.cabinet, (0.9, 1.5), 0.42, hides_wall=False),
    "desk": Kind(furniture.desk, (1.3, 1.6), 0.82, hides_wall=False),
    "extinguisher": Kind(furniture.extinguisher, (0.2, 0.2), 0.16),
    "lockers": Kind(furniture.lockers, (0.8, 1.6), 0.42),
    "package": Kind(furniture.package, (0.46, 0.46), 0.34),
    "plant": Kind(furniture.plant, (0.5, 0.5), 0.5),
    "rack": Kind(furniture.rack, (2.4, 2.4), 0.7),
    "radiator": Kind(furniture.radiator, (0.8, 1.2), 0.11, hides_wall=False),
    "sofa": Kind(furniture.sofa, (1.6, 2.1), 0.78, hides_wall=False),
    "table": Kind(furniture.table, (1.0, 1.4), 1.1, hides_wall=False),
    "door": Kind(_hung("door", 0.0, 2.08), (1.0, 1.0)),
    "clock": Kind(_hung("clock", 1.85, 0.34), (0.34, 0.34)),
    "noticeboard": Kind(_hung("noticeboard", 1.15, 0.8), (1.0, 1.3)),
    "picture": Kind(_picture, (0.6, 1.2)),
    "sign": Kind(_hung("sign", 1.65, 0.22), (0.5, 0.5)),
    "whiteboard": Kind(_hung("whiteboard", 1.12, 0.95), (1.4, 1.8)),
    "window": Kind(_hung("window", 1.12, 1.1), (1.2, 1.6)),
    "lamp": Kind(_lamp, (0.6, 0.6)),
}
