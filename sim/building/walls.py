"""Wall geometry: junctions, doorways and the faces that a room sees. Segments are arrays (n, 2 ends, xy)."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gazeslam.sim.fields import Point
from gazeslam.slam.base.geometry import Array

HALF_THICKNESS_M = 0.06
_JAMB_M = 0.12  # the least wall that stays beside a doorway
_SNAP_M = 0.002


class WallFace(NamedTuple):
    """One side of a wall. Seen from the room, `start` is its left end."""

    start: Array
    end: Array
    is_end_cap: bool = False

    @property
    def length_m(self) -> float:
        return math.dist(self.start, self.end)

    @property
    def along(self) -> Array:
        return (self.end - self.start) / self.length_m

    @property
    def outward(self) -> Array:
        x, y = self.along
        return np.array([y, -x])

    @property
    def facing_rad(self) -> float:
        return math.atan2(self.start[0] - self.end[0], self.end[1] - self.start[1])


def nearest_on_segments(points: Array, segments: Array) -> tuple[Array, Array]:
    """For each point and segment: the distance, and how far along (0 to 1) the nearest point lies."""
    spans = segments[:, 1] - segments[:, 0]
    offsets = points[:, None] - segments[:, 0]
    shares = np.clip((offsets * spans).sum(-1) / np.maximum((spans**2).sum(-1), 1e-12), 0, 1)
    return np.linalg.norm(offsets - shares[..., None] * spans, axis=-1), shares


def crossings(segment: Array, segments: Array) -> Array:
    """How far along `segment` (0 to 1) each of `segments` crosses it; NaN where one does not."""
    span, spans, offsets = (
        segment[1] - segment[0],
        segments[:, 1] - segments[:, 0],
        segments[:, 0] - segment[0],
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        own = cross(offsets, spans) / cross(span, spans)
        other = cross(offsets, span) / cross(span, spans)
    return np.where((own >= 0) & (own <= 1) & (other >= 0) & (other <= 1), own, np.nan)


def cross(a: Array, b: Array) -> Array:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def join_walls(polylines: Sequence[Sequence[Point]]) -> Array:
    """Segments that meet only at their ends. A stretch that two polylines share is kept once."""
    drawn = np.array([pair for line in polylines for pair in pairwise(line)], float).reshape(-1, 2, 2)
    pieces: dict[tuple[Point, Point], None] = {}
    for segment in drawn:
        distances, touches = nearest_on_segments(drawn.reshape(-1, 2), segment[None])
        shares = np.concatenate([touches[distances < _SNAP_M], crossings(segment, drawn)])
        points = segment[0] + np.unique(shares[np.isfinite(shares)])[:, None] * (segment[1] - segment[0])
        for start, end in pairwise(map(tuple, points.round(3).tolist())):
            if math.dist(start, end) > _SNAP_M:
                pieces[min(start, end), max(start, end)] = None
    return np.array(list(pieces), np.float64).reshape(-1, 2, 2)


def cut_doorways(walls: Array, centres: Sequence[Point], width_m: float) -> tuple[Array, Array]:
    """The walls that remain, and the openings. An opening slides along its wall where it must to fit."""
    openings = []
    for index, centre in enumerate(centres):
        distances, shares = nearest_on_segments(np.array([centre]), walls)
        nearest = int(distances.argmin())
        start, end = walls[nearest]
        length_m, least_m = math.dist(start, end), width_m / 2 + _JAMB_M
        place = f"world.doorways[{index}] {list(centre)}"
        if distances[0, nearest] > 0.25:
            fix = (start + shares[0, nearest] * (end - start)).round(2).tolist()
            raise ValueError(f"{place} is not on a wall; the nearest point that is: {fix}")
        if length_m < 2 * least_m:
            raise ValueError(
                f"{place} is on {length_m:.2f} m of wall; move it, or lower world.doorway_width_m"
            )
        along = (end - start) / length_m
        middle = start + along * np.clip(shares[0, nearest] * length_m, least_m, length_m - least_m)
        left, right = middle - along * width_m / 2, middle + along * width_m / 2
        walls = np.concatenate([np.delete(walls, nearest, axis=0), [[start, left], [right, end]]])
        openings.append([left, right])
    return walls, np.array(openings, float).reshape(-1, 2, 2)


def wall_faces(walls: Array) -> list[WallFace]:
    """Both sides of every wall, mitred to their neighbours, and a cap on each free end."""
    headings_at: dict[Point, list[float]] = defaultdict(list)
    directed = [(tuple(a), tuple(b)) for pair in walls.tolist() for a, b in (pair, pair[::-1])]
    for start, end in directed:
        headings_at[start].append(_heading(start, end))
    faces = []
    for start, end in directed:
        heading, back = _heading(start, end), _heading(end, start)
        along = np.array([math.cos(heading), math.sin(heading)])
        outward = HALF_THICKNESS_M * np.array([along[1], -along[0]])
        start_trim_m = _mitre_m([heading - other for other in headings_at[start]])
        end_trim_m = _mitre_m([other - back for other in headings_at[end]])
        if start_trim_m + end_trim_m < math.dist(start, end) - _SNAP_M:
            faces.append(WallFace(start + outward + along * start_trim_m, end + outward - along * end_trim_m))
        if len(headings_at[end]) == 1:
            faces.append(WallFace(end + outward, end - outward, is_end_cap=True))
    return faces


def _heading(start: Point, end: Point) -> float:
    return math.atan2(end[1] - start[1], end[0] - start[0])


def _mitre_m(wedges_rad: list[float]) -> float:
    """How much shorter than its wall a face is, given the angles to the other walls at that end."""
    wedges = [wedge % math.tau for wedge in wedges_rad if wedge]
    return max(HALF_THICKNESS_M / math.tan(min(wedges) / 2), -0.3) if wedges else 0.0
