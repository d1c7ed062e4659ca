"""The geometry that figures and video frames share."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gazeslam.sim.building.solids import wall_solid
from gazeslam.slam.base.geometry import Array

if TYPE_CHECKING:
    from gazeslam.sim.planning.plan import FloorPlan

_SURROUND_M = 8.0
_BORDER_M = 0.04
_CIRCLE = np.column_stack([f(np.linspace(0, 2 * np.pi, 24, endpoint=False)) for f in (np.cos, np.sin)])


class Plan(NamedTuple):
    """Polygons (n, 2) in metres. A recording has none."""

    walls: Sequence[Array] = ()
    furniture: Sequence[Array] = ()
    blocked: Sequence[Array] = ()  # the rings of one shape: all of a user's building that is not free floor

    @classmethod
    def of(cls, plan: "FloorPlan") -> "Plan":
        walls = [] if plan.layout.site else [wall_solid(wall) for wall in plan.walls]
        walls += [wall_solid(edge)._replace(width_m=_BORDER_M) for b in plan.borders for edge in b.edges]
        blocked = [border.points_m for border in plan.borders]
        if plan.layout.site:
            (west, south), (east, north) = plan.rooms.grid.low_m, plan.rooms.grid.high_m
            blocked.append(np.array([(west, south), (east, south), (east, north), (west, north)]))
        return cls([wall.corners() for wall in walls], [solid.corners() for solid in plan.furniture], blocked)

    def around(self, paths: Sequence[Array]) -> Sequence[Array]:
        """The walls to keep in view. A run may use only one wing of a user's building."""
        if not self.blocked:
            return self.walls
        points_m, corners_m = np.vstack([path[:, :2] for path in paths]), np.vstack(self.walls)
        return [
            corners_m.clip(
                np.nanmin(points_m, axis=0) - _SURROUND_M, np.nanmax(points_m, axis=0) + _SURROUND_M
            )
        ]


def ellipse_outlines(centres: Array, covariances: Array) -> Array:
    """The 3-sigma outlines (n, k, 2) of Gaussians (n, 2) and (n, 2, 2)."""
    variances, axes = np.linalg.eigh(covariances)
    half_axes = 3 * axes * np.sqrt(np.maximum(variances, 0))[:, None]
    return centres[:, None] + _CIRCLE @ half_axes.transpose(0, 2, 1)


def view_limits_m(shown: Sequence[Any], strays: Sequence[Any], aspect: float) -> tuple[Array, Array]:
    """The corners of a view, `aspect` times as wide as high, of all `shown` and the nearer `strays`."""
    points_m = np.vstack([points[:, :2] for points in shown])
    low_m, high_m = np.nanmin(points_m, axis=0), np.nanmax(points_m, axis=0)
    reach_m = 0.15 * (high_m - low_m).max()
    points_m = np.vstack([points_m, *(s[:, :2].clip(low_m - reach_m, high_m + reach_m) for s in strays)])
    low_m, high_m = np.nanmin(points_m, axis=0), np.nanmax(points_m, axis=0)
    half_m = 0.53 * max(*(high_m - low_m) / (aspect, 1), 1.0) * np.array([aspect, 1])
    return (low_m + high_m) / 2 - half_m, (low_m + high_m) / 2 + half_m
