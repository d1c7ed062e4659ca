"""Printed packages for the robot to search for."""

import math
from typing import NamedTuple

import numpy as np

from gazeslam.sim.decor.furniture import PACKAGE_SIZE_M, package_centre_m
from gazeslam.sim.decor.palette import Palette
from gazeslam.sim.planning.placed import Piece
from gazeslam.slam.base.geometry import Array

ABSENT_PACKAGES = 3  # asked for, but not there


class Package(NamedTuple):
    name: str
    image: Array  # RGB, of its front
    size_m: tuple[float, float]  # that front's width and height
    centre_m: Array | None  # of that front, in the world; None if it is not in the building


def list_packages(pieces: list[Piece], count: int, palette: Palette) -> list[Package]:
    """The first `count` that were placed, and some that were not. Other placed ones are unlisted decoys."""
    placed = [piece for piece in pieces if piece.kind == "package"]
    centres_m: dict[int, Array | None] = {piece.serial: _centre_m(piece) for piece in placed[:count]}
    centres_m |= dict.fromkeys(range(len(placed), len(placed) + ABSENT_PACKAGES))
    packages = []
    for serial, centre_m in centres_m.items():
        image = palette.package(serial).image
        assert image is not None
        packages.append(Package(f"package-{serial + 1}", image, PACKAGE_SIZE_M, centre_m))
    return packages


def _centre_m(piece: Piece) -> Array:
    out_m, _, up_m = package_centre_m(piece.serial)
    return np.array(
        [piece.x_m + out_m * math.cos(piece.yaw_rad), piece.y_m + out_m * math.sin(piece.yaw_rad), up_m]
    )
