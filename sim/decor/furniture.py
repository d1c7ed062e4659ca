"""Pieces that stand on the floor. Each is built with the middle of its back edge at the origin, facing +x."""

import math

from gazeslam.sim.decor.paint import pick
from gazeslam.sim.decor.workshop import DARK, STEEL, Workshop
from gazeslam.sim.scene.mesh import Material, Vector

PACKAGE_SIZE_M = (0.3, 0.4)
_STAND_HEIGHTS_M = (0.75, 0.4, 1.0, 0.0, 0.6)
_GREENS = ((0.16, 0.42, 0.16), (0.22, 0.52, 0.2), (0.12, 0.33, 0.17))
_POTS = ((0.7, 0.36, 0.22), (0.9, 0.9, 0.86), DARK)


def desk(shop: Workshop) -> None:
    """With a chair pushed half under it."""
    mesh, width_m, wood = shop.mesh, shop.width_m, shop.wood()
    side = pick(shop.random, (-1, 1))
    mesh.box((0.33, 0, 0.72), (0.66, width_m, 0.04), wood)
    mesh.box(
        (0.33, side * (width_m / 2 - 0.22), 0.35), (0.6, 0.42, 0.7), shop.plain(STEEL), shop.front("drawers")
    )
    mesh.box((0.33, -side * (width_m / 2 - 0.03), 0.35), (0.6, 0.04, 0.7), wood)
    across_m = shop.random.uniform(-0.2, 0.2)
    mesh.box((0.16, across_m, 0.8), (0.04, 0.07, 0.12), shop.plain(DARK))
    mesh.box((0.2, across_m, 1.02), (0.03, 0.54, 0.34), shop.plain(DARK), shop.front("screen"))
    _trinkets(shop, 0.74, (-width_m / 2 + 0.15, width_m / 2 - 0.15))
    _chair(shop, 0.6, -side * 0.2, back=1)


def table(shop: Workshop) -> None:
    """With chairs on both long sides."""
    mesh, width_m, middle_m = shop.mesh, shop.width_m, shop.depth_m / 2
    mesh.box((middle_m, 0, 0.72), (0.7, width_m, 0.04), shop.wood())
    for side in (-1, 1):
        for end in (-1, 1):
            mesh.box(
                (middle_m + side * 0.3, end * (width_m / 2 - 0.05), 0.35), (0.05, 0.05, 0.7), shop.plain(DARK)
            )
        _chair(shop, middle_m + side * (middle_m - 0.22), shop.random.uniform(-0.2, 0.2), back=side)
    _trinkets(shop, 0.74, (-0.25, 0.25), middle_m)


def sofa(shop: Workshop) -> None:
    mesh, width_m, depth_m, cloth = shop.mesh, shop.width_m, shop.depth_m, shop.cloth()
    mesh.box((depth_m / 2, 0, 0.04), (depth_m - 0.1, width_m - 0.1, 0.08), shop.plain(DARK))
    mesh.box((0.1, 0, 0.46), (0.2, width_m - 0.3, 0.76), cloth)
    seats = max(round(width_m / 0.75), 1)
    seat_m = (width_m - 0.3) / seats
    for seat in range(seats):
        centre = (depth_m / 2 + 0.1, (seat - (seats - 1) / 2) * seat_m, 0.26)
        mesh.box(centre, (depth_m - 0.2, seat_m - 0.02, 0.36), cloth)
    for side in (-1, 1):
        mesh.box((depth_m / 2, side * (width_m / 2 - 0.075), 0.34), (depth_m, 0.15, 0.52), cloth)
        if shop.random.random() < 0.5:
            mesh.box((0.27, side * (width_m / 2 - 0.36), 0.6), (0.12, 0.34, 0.32), shop.cloth())


def bookcase(shop: Workshop) -> None:
    mesh, width_m, depth_m, wood = shop.mesh, shop.width_m, shop.depth_m, shop.wood()
    shelves, pitch_m = int(shop.random.integers(4, 6)), 0.36
    books = shop.palette.surface("files" if shop.repeats or shop.random.random() < 0.15 else "books")
    for side in (-1, 1):
        size = (depth_m, 0.03, shelves * pitch_m + 0.09)
        mesh.box((depth_m / 2, side * (width_m / 2 - 0.015), size[2] / 2), size, wood)
    for shelf in range(shelves + 1):
        mesh.box((depth_m / 2, 0, 0.075 + shelf * pitch_m), (depth_m, width_m - 0.06, 0.03), wood)
    mesh.panel((depth_m - 0.02, 0, 0.03), width_m - 0.06, 0.06, shop.plain(DARK))
    for shelf in range(shelves):
        left, top = shop.random.random(), shop.random.integers(4) / 4
        crop = (left, top, left + width_m / (books.tile_m or 1), top + 0.25)
        mesh.panel((depth_m - 0.06, 0, 0.255 + shelf * pitch_m), width_m - 0.06, pitch_m - 0.03, books, crop)


def cabinet(shop: Workshop) -> None:
    tint, height_m = shop.paintwork(), pick(shop.random, (0.75, 0.9, 1.1))
    _row_of_fronts(shop, shop.front("drawers", tint), shop.plain(tint), height_m, 0.5)
    _trinkets(shop, height_m, (-shop.width_m / 4, shop.width_m / 4), shop.depth_m / 2)


def lockers(shop: Workshop) -> None:
    tint = shop.paintwork()
    _row_of_fronts(shop, shop.front("locker", tint), shop.plain(tint), 1.8, 0.38)


def boxes(shop: Workshop) -> None:
    bottom_m, side_m = 0.0, min(shop.width_m, shop.depth_m)
    for _ in range(shop.random.integers(1, 4)):
        height_m = shop.random.uniform(0.28, 0.42)
        shop.mesh.box(
            (shop.depth_m / 2, 0, bottom_m + height_m / 2), (side_m, side_m, height_m), shop.front("carton")
        )
        bottom_m, side_m = bottom_m + height_m, side_m * shop.random.uniform(0.75, 0.95)


def rack(shop: Workshop) -> None:
    """One bay of pallet racking."""
    mesh, width_m, depth_m, random = shop.mesh, shop.width_m, shop.depth_m, shop.random
    levels = int(min(shop.ceiling_m - 0.1, 4.0) / 1.1)
    for side in (-1, 1):
        post = (depth_m - 0.04, side * (width_m / 2 - 0.04), levels * 0.55)
        mesh.box(post, (0.08, 0.08, levels * 1.1), shop.plain((0.12, 0.25, 0.6)))
    for level in range(levels):
        beam = (depth_m / 2 - 0.01, 0, level * 1.1 + 1.05)
        mesh.box(
            beam,
            (depth_m - 0.02, width_m - 0.16, 0.1),
            shop.plain((0.3, 0.3, 0.3)),
            shop.plain((0.9, 0.42, 0.1)),
        )
        for side in (-1, 1):
            if random.random() < 0.8:
                size = (depth_m - 0.12, random.uniform(0.33, 0.42) * width_m, random.uniform(0.5, 0.9))
                mesh.box(
                    (size[0] / 2, side * width_m * 0.23, level * 1.1 + size[2] / 2),
                    size,
                    shop.front("cartons"),
                )
    if random.random() < 0.3:
        mesh.panel((depth_m + 0.01, random.uniform(-0.6, 0.6), 1.05), 0.45, 0.2, shop.front("sign"))


def plant(shop: Workshop) -> None:
    mesh, random, middle_m = shop.mesh, shop.random, shop.depth_m / 2
    pot_m = random.uniform(0.28, 0.45)
    mesh.cylinder((middle_m, 0, 0), 0.13, pot_m, shop.plain(pick(random, _POTS)), 0.18)
    for _ in range(14):
        angle, reach_m, tall_m = (
            random.uniform(0, math.tau),
            random.uniform(0.3, 1) * middle_m,
            random.uniform(0.35, 0.9),
        )
        cos, sin, waist_m = math.cos(angle), math.sin(angle), pot_m + 0.6 * tall_m
        x, y = middle_m + 0.6 * reach_m * cos, 0.6 * reach_m * sin
        leaf = [
            (middle_m, 0.0, pot_m),
            (x - 0.06 * sin, y + 0.06 * cos, waist_m),
            (middle_m + reach_m * cos, reach_m * sin, pot_m + tall_m),
            (x + 0.06 * sin, y - 0.06 * cos, waist_m),
        ]
        green = shop.plain(pick(random, _GREENS))
        mesh.quad(leaf, green)
        mesh.quad(leaf[::-1], green)


def waste_bin(shop: Workshop) -> None:
    shop.mesh.cylinder(
        (shop.depth_m / 2, 0, 0), 0.12, shop.random.uniform(0.32, 0.55), shop.plain(shop.paintwork()), 0.15
    )


def radiator(shop: Workshop) -> None:
    shop.mesh.box(
        (0.07, 0, 0.45), (0.08, shop.width_m, 0.55), shop.plain((0.88, 0.88, 0.85)), shop.front("radiator")
    )


def extinguisher(shop: Workshop) -> None:
    red = shop.plain((0.8, 0.08, 0.06))
    shop.mesh.cylinder((0.08, 0, 0.6), 0.075, 0.42, red)
    shop.mesh.cylinder((0.08, 0, 1.02), 0.075, 0.06, red, 0.025)
    shop.mesh.box((0.08, 0.02, 1.11), (0.03, 0.13, 0.06), shop.plain(DARK))
    shop.mesh.panel((0.16, 0, 0.82), 0.07, 0.14, shop.plain((0.92, 0.92, 0.88)))


def package(shop: Workshop) -> None:
    """A printed box, on the floor or on a stand."""
    (front_m, _, middle_m), (width_m, height_m) = package_centre_m(shop.serial), PACKAGE_SIZE_M
    if (stand_m := middle_m - height_m / 2) > 0.01:
        shop.mesh.box((shop.depth_m / 2, 0, stand_m / 2), (shop.depth_m, shop.width_m, stand_m), shop.wood())
    printed = shop.palette.package(shop.serial)
    shop.mesh.box(
        (front_m - 0.08, 0, middle_m), (0.16, width_m, height_m), shop.plain(shop.accent()), printed
    )


def package_centre_m(serial: int) -> Vector:
    """The middle of its printed front."""
    return 0.3, 0.0, _STAND_HEIGHTS_M[serial % len(_STAND_HEIGHTS_M)] + PACKAGE_SIZE_M[1] / 2


def _row_of_fronts(shop: Workshop, front: Material, body: Material, height_m: float, unit_m: float) -> None:
    count = max(round(shop.width_m / unit_m), 1)
    size = (shop.depth_m, shop.width_m, height_m)
    shop.mesh.box((size[0] / 2, 0, height_m / 2), size, body, front, front_crop=(0, 0, count, 1))


def _chair(shop: Workshop, x_m: float, y_m: float, back: int) -> None:
    cloth, frame = shop.cloth(), shop.plain(DARK)
    shop.mesh.box((x_m, y_m, 0.45), (0.42, 0.42, 0.06), cloth)
    shop.mesh.box((x_m + back * 0.19, y_m, 0.74), (0.05, 0.42, 0.3), cloth)
    for side in (-0.18, 0.18):
        shop.mesh.box((x_m + back * 0.19, y_m + side, 0.295), (0.035, 0.035, 0.59), frame)
        shop.mesh.box((x_m - back * 0.18, y_m + side, 0.21), (0.035, 0.035, 0.42), frame)


def _trinkets(shop: Workshop, top_m: float, places_m: tuple[float, ...], x_m: float = 0.35) -> None:
    """Lamps, vases and piles of books."""
    mesh, random = shop.mesh, shop.random
    for y_m in places_m:
        kind, paint = random.random(), shop.plain(shop.accent())
        if kind < 0.2:
            mesh.cylinder((x_m, y_m, top_m), 0.05, 0.2, paint, 0.02, sides=6)
            mesh.cylinder((x_m, y_m, top_m + 0.2), 0.12, 0.17, shop.plain((1.0, 0.95, 0.8)), 0.08)
        elif kind < 0.45:
            mesh.cylinder((x_m, y_m, top_m), 0.045, random.uniform(0.1, 0.3), paint, 0.06, sides=6)
        elif kind < 0.75:
            mesh.box((x_m, y_m, top_m + 0.03), (0.28, 0.21, 0.06), paint)
            mesh.box((x_m, y_m + 0.01, top_m + 0.08), (0.22, 0.16, 0.04), shop.plain(shop.accent()))
