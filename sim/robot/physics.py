"""A round base on two driven wheels and two casters, among fixed solids."""

import math
from collections.abc import Sequence

import numpy as np

from gazeslam.sim.building.solids import Solid
from gazeslam.sim.bullet import connect
from gazeslam.slam.base.geometry import Array, rigid
from gazeslam.slam.base.sensors import Wheels

_MAX_SUBSTEP_S = 0.025
_WHEEL_RADIUS_M = 0.08
_CASTER_RADIUS_M = 0.03
_CASTER_REACH_M = 0.25  # far enough that no base tips; they touch nothing but the floor
_BASE_MASS_KG = 20.0
_WHEEL_INERTIA_KG_M2 = 0.03  # with its motor and gears
_MAX_TORQUE_NM = 12.0
_LEAST_GRIP = 0.09
_WHEELS = (0, 1)  # left, right
_RAYS, _FLOOR, _FIXED, _ROLLING, _HULL = 1, 2, 4, 8, 16  # collision groups
_SOLIDS_PER_BODY = 500


class Physics:
    def __init__(self, solids: Sequence[Solid], radius_m: float, tick_s: float, pose: Array) -> None:
        self._bullet = bullet = connect()
        self._half_track_m = 0.8 * radius_m
        self._tick_s = tick_s
        self._substeps = math.ceil(tick_s / _MAX_SUBSTEP_S)
        bullet.setGravity(0, 0, -9.81)
        bullet.setPhysicsEngineParameter(
            fixedTimeStep=tick_s,
            numSubSteps=self._substeps,
            deterministicOverlappingPairs=1,
            enableFileCaching=0,
            enableConeFriction=0,  # with the cone, the solver converges badly in turns on the spot
        )
        floor = bullet.createMultiBody(
            0, bullet.createCollisionShape(bullet.GEOM_PLANE), useMaximalCoordinates=True
        )
        bullet.changeDynamics(floor, -1, lateralFriction=1.0)
        bullet.setCollisionFilterGroupMask(floor, -1, _FLOOR, _ROLLING)
        self._robot = self._build_robot(radius_m)
        for first in range(0, len(solids), _SOLIDS_PER_BODY):
            self.add_solids(solids[first : first + _SOLIDS_PER_BODY])
        self.put_at(pose)
        for _ in range(math.ceil(0.3 / tick_s)):
            self.drive(Wheels(), (0.0, 0.0))
        self.put_at(pose)

    def add_solids(self, solids: Sequence[Solid]) -> None:
        """Their upright sides, as one triangle mesh."""
        bullet = self._bullet
        vertices = [(x, y, z) for solid in solids for x, y in solid.corners().tolist() for z in (-1.0, 2.0)]
        sides = [(2 * k + offset) % 8 for k in range(4) for offset in (0, 2, 3, 0, 3, 1)]
        indices = [8 * number + index for number in range(len(solids)) for index in sides]
        shape = bullet.createCollisionShape(bullet.GEOM_MESH, vertices=vertices, indices=indices)
        body = bullet.createMultiBody(0, shape, useMaximalCoordinates=True)
        bullet.setCollisionFilterGroupMask(body, -1, _FIXED, _HULL | _RAYS)

    def put_at(self, pose: Array) -> None:
        """Moves the robot there, at rest. Its encoders notice nothing."""
        x, y, yaw = pose.tolist()
        turn = (0, 0, math.sin(yaw / 2), math.cos(yaw / 2))
        self._bullet.resetBasePositionAndOrientation(self._robot, (x, y, _WHEEL_RADIUS_M), turn)
        for wheel in _WHEELS:
            self._bullet.resetJointState(self._robot, wheel, 0.0)
        self._wheel_angles_rad = (0.0, 0.0)

    def drive(self, wheels: Wheels, slip: tuple[float, float]) -> Array:
        """Runs one tick. Returns the step (forward_m, left_m, turn_rad) that the encoders imply."""
        bullet, spread = self._bullet, wheels.turn_rate_rad_per_s * self._half_track_m
        left_grip, right_grip = 1 - slip[0], 1 - slip[1]
        speeds = (
            (wheels.speed_m_per_s - spread) * left_grip / _WHEEL_RADIUS_M,
            (wheels.speed_m_per_s + spread) * right_grip / _WHEEL_RADIUS_M,
        )
        bullet.setJointMotorControlArray(
            self._robot,
            _WHEELS,
            bullet.VELOCITY_CONTROL,
            targetVelocities=speeds,
            forces=(_MAX_TORQUE_NM,) * 2,
        )
        bullet.stepSimulation()
        left, right = (state[0] for state in bullet.getJointStates(self._robot, _WHEELS))
        left_m = self._counted_m(left - self._wheel_angles_rad[0], left_grip, wheels.speed_m_per_s - spread)
        right_m = self._counted_m(
            right - self._wheel_angles_rad[1], right_grip, wheels.speed_m_per_s + spread
        )
        self._wheel_angles_rad = (left, right)
        distance_m, turn_rad = (left_m + right_m) / 2, (right_m - left_m) / (2 * self._half_track_m)
        # The engine moves along the heading with which each substep begins; the chord follows suit.
        chord_rad = turn_rad * (self._substeps - 1) / (2 * self._substeps)
        return np.array([distance_m * math.cos(chord_rad), distance_m * math.sin(chord_rad), turn_rad])

    def _counted_m(self, rolled_rad: float, grip: float, wanted_m_per_s: float) -> float:
        """What a wheel's encoder counts in a tick. One with next to no grip turns just as it is told."""
        return rolled_rad * _WHEEL_RADIUS_M / grip if grip > _LEAST_GRIP else wanted_m_per_s * self._tick_s

    def world_from_body(self) -> Array:
        axle_m, turn = self._bullet.getBasePositionAndOrientation(self._robot)
        rotation = np.array(self._bullet.getMatrixFromQuaternion(turn)).reshape(3, 3)
        return rigid(rotation, axle_m - _WHEEL_RADIUS_M * rotation[:, 2])

    def cast_level_rays(self, origin_m: Array, directions: Array, reach_m: float) -> Array:
        """The distance to the first solid along each unit direction (n, 2); inf if beyond `reach_m`."""
        starts = [(*origin_m.tolist(), 0.2)] * len(directions)
        ends = [(x, y, 0.2) for x, y in (origin_m + reach_m * directions).tolist()]
        hits = self._bullet.rayTestBatch(starts, ends, collisionFilterMask=_FIXED)
        return np.array([reach_m * hit[2] if hit[0] >= 0 else np.inf for hit in hits])

    def is_touching(self) -> bool:
        contacts = self._bullet.getContactPoints(self._robot, linkIndexA=-1)
        return any(contact[8] < 0.002 for contact in contacts)

    def close(self) -> None:
        self._bullet.disconnect()

    def _build_robot(self, radius_m: float) -> int:
        """Round wheels touch the floor at one exact point each. The casters slide."""
        bullet = self._bullet
        hull = bullet.createCollisionShape(bullet.GEOM_SPHERE, radius=radius_m)
        wheel = bullet.createCollisionShape(bullet.GEOM_SPHERE, radius=_WHEEL_RADIUS_M)
        caster = bullet.createCollisionShape(bullet.GEOM_SPHERE, radius=_CASTER_RADIUS_M)
        reach_m, drop_m = self._half_track_m, _CASTER_RADIUS_M - _WHEEL_RADIUS_M
        robot = bullet.createMultiBody(
            _BASE_MASS_KG,
            hull,
            linkMasses=[1.0, 1.0, 0.1, 0.1],
            linkCollisionShapeIndices=[wheel, wheel, caster, caster],
            linkVisualShapeIndices=[-1] * 4,
            linkPositions=[
                (0, reach_m, 0),
                (0, -reach_m, 0),
                (_CASTER_REACH_M, 0, drop_m),
                (-_CASTER_REACH_M, 0, drop_m),
            ],
            linkOrientations=[(0, 0, 0, 1)] * 4,
            linkInertialFramePositions=[(0, 0, 0)] * 4,
            linkInertialFrameOrientations=[(0, 0, 0, 1)] * 4,
            linkParentIndices=[0] * 4,
            linkJointTypes=[bullet.JOINT_REVOLUTE] * 2 + [bullet.JOINT_FIXED] * 2,
            linkJointAxis=[(0, 1, 0)] * 4,
        )
        bullet.changeDynamics(robot, -1, lateralFriction=0.0, linearDamping=0, angularDamping=0)
        bullet.setCollisionFilterGroupMask(robot, -1, _HULL, _FIXED)
        for link in range(4):
            bullet.changeDynamics(robot, link, lateralFriction=2.0 if link in _WHEELS else 0.0)
            bullet.setCollisionFilterGroupMask(robot, link, _ROLLING, _FLOOR)
        for wheel_link in _WHEELS:
            bullet.changeDynamics(robot, wheel_link, localInertiaDiagonal=(_WHEEL_INERTIA_KG_M2,) * 3)
        return robot
