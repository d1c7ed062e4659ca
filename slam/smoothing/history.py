"""All that the filter was told, kept so that it can be weighed again."""

from typing import Any

import numpy as np

from gazeslam.slam.base.geometry import Array, between, flatten, invert
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.filter.models.motion import BIASES, Ride
from gazeslam.slam.filter.models.poses import turn_about

_POSE = (4, 4)
_CONSTANTS = BIASES + 9  # with the calibration's
_NO_STEP = np.zeros(3)
_JUMP_VARIANCE = 1.0  # of a step in which the robot was moved, in m2 and rad2


class Records:
    """A structured array that grows."""

    def __init__(self, **shapes: tuple[int, ...] | type) -> None:
        fields = [(name, float, of) if isinstance(of, tuple) else (name, of) for name, of in shapes.items()]
        self._rows, self._count = np.zeros(64, fields), 0

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, name: str) -> Array:
        return self._rows[name][: self._count]

    def append(self, *values: Any) -> None:
        self._grow(1)[0] = values

    def extend(self, count: int, *columns: Any) -> None:
        rows = self._grow(count)
        for name, column in zip(rows.dtype.names or (), columns, strict=True):
            rows[name] = column

    def _grow(self, count: int) -> Array:
        self._count += count
        if self._count > len(self._rows):
            self._rows = np.resize(self._rows, 2 * self._count)
        return self._rows[self._count - count : self._count]


class History:
    """Every frame has a step. A node is a frame whose pose is an unknown of its own, and has sightings."""

    def __init__(self, ekf: Ekf) -> None:
        self.ekf = ekf
        self.frames = Records(step=(3,), widening=(3,), ride=(len(Ride()),), to_stamp=(3,))
        self.nodes = Records(
            frame=int,
            world_from_body=_POSE,  # where the search starts
            body_from_camera=_POSE,
            rates=(4,),
            aim_variances=(4,),
            time_offset_s=float,
            made=int,  # key frames so far
            # The oldest key frame in sight. As the filter moves that, the node goes with it.
            key_frame=int,
            serial=int,
            key_frame_from_body=_POSE,
        )
        # A known place is that of a saved map's landmark. Otherwise it is NaN.
        self.points = Records(id=int, node=int, polar=(3,), known_place_m=(3,), known_sigma_m=float)
        # `value` is a pixel while the lens is being estimated, and a bearing otherwise.
        self.sightings = Records(node=int, point=int, value=(2,), noise_rad2=(2, 2))
        self.floor = Records(
            nodes=(2,),
            body_from_cameras=(2, *_POSE),
            constants=(_CONSTANTS,),
            jacobian=(
                2,
                12 + _CONSTANTS,
            ),  # by both cameras' errors in the body's frame, and by the constants
            residual_m=(2,),
            noise_m2=(2, 2),
        )
        self.point_of: dict[int, int] = {}  # by id
        self._offers: list[tuple[Array, Array, Array, Array]] = []
        self._taken: list[Array] = []
        self._moves: list[tuple[Array, Array]] = []

    def begin(self, rows: Array, ids: Array, bearings_rad: Array, noises_rad2: Array) -> None:
        """New points, seen from the node that this frame will be. An id that is known moves here."""
        for id_, polar in zip(ids.tolist(), self.ekf.landmarks.polar[rows], strict=True):
            point = self.point_of.setdefault(id_, len(self.points))
            if point == len(self.points):
                self.points.append(id_, 0, 0.0, np.nan, 0.0)
            self.points["node"][point], self.points["polar"][point] = len(self.nodes), polar
        self.add_sightings(rows, ids, self._values(bearings_rad), noises_rad2)

    def offer(self, rows: Array, bearings_rad: Array, noises_rad2: Array) -> None:
        """What the sensor found, before the filter moves its lens."""
        self._offers.append((rows, bearings_rad, self._values(bearings_rad), noises_rad2))

    def take(self, rows: Array, ids: Array, bearings_rad: Array) -> None:
        """Keep the offers that were believed, which are found by their rows."""
        if self._offers and len(rows):
            columns = map(np.concatenate, zip(*self._offers[::-1], strict=True))
            offered_rows, offered_rad, values, noises_rad2 = columns
            # A frame may search for a point more than once, and believe any of the results.
            apart_rad = np.nansum(np.abs(offered_rad[:, None] - bearings_rad), axis=2)
            index = np.where(offered_rows[:, None] == rows, apart_rad, np.inf).argmin(axis=0)
            self.add_sightings(rows, ids, values[index], noises_rad2[index])

    def withdraw(self) -> None:
        """Take none of the offers so far."""
        self._offers = []

    def part_with(self, ids: Array) -> None:
        """When next begun, these are new points."""
        for id_ in ids.tolist():
            del self.point_of[id_]

    def restart_from(self, bodies: Array, polars: Array) -> None:
        """A solution that the filter has taken over."""
        nodes, poses = self.nodes, self.ekf.poses.world_from_frame
        nodes["world_from_body"][:], self.points["polar"][:] = bodies, polars
        nodes["key_frame_from_body"][:] = np.linalg.inv(poses[nodes["key_frame"]]) @ bodies

    def add_sightings(self, rows: Array, ids: Array, values: Array, noises_rad2: Array) -> None:
        for row, id_ in zip(rows.tolist(), ids.tolist(), strict=True):
            if id_ not in self.point_of:
                self._add_known(row, id_)
        points = [self.point_of[id_] for id_ in ids.tolist()]
        self.sightings.extend(len(points), len(self.nodes), points, values, noises_rad2)
        self._taken.append(self.ekf.landmarks.anchor[rows])

    def note_places(self, rows: Array, ids: Array) -> None:
        """The filter's last word on where points are, from their key frames."""
        for row, id_ in zip(rows.tolist(), ids.tolist(), strict=True):
            point = self.point_of.get(id_)
            if point is not None and not self.points["known_sigma_m"][point]:
                self.points["polar"][point] = self.ekf.landmarks.polar[row]

    def add_floor(
        self, key_frames: list[int], jacobians: Array, residuals_m: Array, noises_m2: Array
    ) -> None:
        """A measurement of `FloorOdometer`, before the filter takes it."""
        ekf, body = self.ekf, self.ekf.world_from_body
        adjoint = np.column_stack([np.eye(6, 3), turn_about(body)]) @ np.kron(np.eye(2), body[:3, :3])
        by_cameras = jacobians[:, :, :12] @ np.kron(np.eye(2), adjoint)
        # The mount is in the cameras.
        by_constants = np.insert(jacobians[:, :, 18:], [BIASES] * 3, 0.0, axis=2)
        self.floor.extend(
            len(jacobians),
            self._nodes_of(ekf.poses.serial[key_frames]),
            invert(body) @ ekf.poses.world_from_frame[key_frames],
            np.concatenate([ekf.biases, ekf.calibration]),
            np.concatenate([by_cameras, by_constants], axis=2),
            residuals_m,
            noises_m2,
        )

    def end_frame(self, to_stamp: Array = _NO_STEP, step: Array | None = None, is_node: bool = True) -> bool:
        """`step` replaces the one that the filter took. Returns whether the frame has become a node."""
        ekf, told, self._offers = self.ekf, self.ekf.told, []
        self.frames.append(told.step if step is None else step, told.widening, told.ride, to_stamp)
        if not (is_node or self._taken):
            return False
        key_frame, serial, relative = 0, -1, ekf.world_from_body
        if self._taken:
            key_frames, self._taken = np.concatenate(self._taken), []
            key_frames = key_frames[ekf.poses.alive[key_frames]]
            if len(key_frames):
                key_frame = key_frames[ekf.poses.serial[key_frames].argmin()]
                serial = ekf.poses.serial[key_frame]
                relative = invert(ekf.poses.world_from_frame[key_frame]) @ ekf.world_from_body
        assert told.aim
        self.nodes.append(
            len(self.frames) - 1, ekf.world_from_body, *told.aim, ekf.poses.made, key_frame, serial, relative
        )
        for is_moved, motion in self._moves:
            self._move_frames(is_moved, motion)
        self._moves = []
        return True

    def note_move(self, is_moved: Array, motion: Array) -> None:
        """The filter has moved the poses of some frames rigidly. `is_moved` includes the present frame."""
        self._moves.append((is_moved, motion))

    def guess_path(self) -> Array:
        """The nodes' poses, each moved as the key frames near it have been since."""
        poses, nodes = self.ekf.poses, self.nodes
        key_frames, bodies = nodes["key_frame"], nodes["world_from_body"]
        is_held = poses.alive[key_frames] & (poses.serial[key_frames] == nodes["serial"])
        held = is_held.nonzero()[0]
        moved = poses.world_from_frame[key_frames[held]] @ nodes["key_frame_from_body"][held]
        motions = np.concatenate([np.eye(4)[None], moved @ np.linalg.inv(bodies[held])])
        guess = motions[is_held.cumsum()] @ bodies
        axes = guess[:, :3, :3]  # rounding would otherwise grow with each solution that the filter takes over
        axes[:] = 1.5 * axes - axes @ axes.transpose(0, 2, 1) @ axes / 2
        guess[0] = bodies[0]  # the start defines the world
        return guess

    def _values(self, bearings_rad: Array) -> Array:
        return bearings_rad if self.ekf.lens.is_exact else self.ekf.lens.pixels_of(bearings_rad)

    def _nodes_of(self, serials: Array) -> Array:
        return np.searchsorted(self.nodes["made"], serials, "right")

    def _add_known(self, row: int, id_: int) -> None:
        ekf, rows = self.ekf, np.array([row])
        sigma_m = np.sqrt(ekf.expect(rows).inverse_distance_variances[0]) / ekf.landmarks.polar[row, 2] ** 2
        self.point_of[id_] = len(self.points)
        self.points.append(id_, len(self.nodes), 0.0, ekf.positions_world_m(rows)[0], sigma_m + 1e-3)

    def _move_frames(self, is_moved: Array, motion: Array) -> None:
        """The steps into and out of the moved frames become the jumps that they must have been."""
        frames, bodies = self.nodes["frame"], self.nodes["world_from_body"]
        is_moved = is_moved[frames]
        earlier = is_moved[:-1].nonzero()[0]  # the present frame's pose has moved with the filter
        bodies[earlier] = motion @ bodies[earlier]
        for node in np.diff(is_moved).nonzero()[0] + 1:
            self.frames["step"][frames[node]] = between(flatten(bodies[node - 1]), flatten(bodies[node]))
            self.frames["widening"][frames[node]] += _JUMP_VARIANCE
