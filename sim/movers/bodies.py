"""The rigid parts of people and carts, and their poses. A body faces +x and stands on the origin."""

import math

import numpy as np

from gazeslam.sim.movers.clothes import Outfit
from gazeslam.sim.scene.mesh import Material, Mesh, MeshBuilder
from gazeslam.slam.base.geometry import Array

# Of a person 1.75 m tall. Parts are built at that size, and scaled by the person's stature.
_HIP_M, _THIGH_M, _SHIN_M = 0.93, 0.44, 0.49
_SHOULDER_M, _UPPER_ARM_M = 1.43, 0.30
_HIP_SIDE_M, _SHOULDER_SIDE_M = 0.09, 0.225
_SIDES = np.array([1.0, -1.0])  # left, right


def person_meshes(outfit: Outfit, stature: float, girth: float) -> list[Mesh]:
    """The trunk with the head; then left and right thighs, shins, upper arms and forearms."""
    trunk, thigh, shin, upper_arm, forearm = builders = [MeshBuilder() for _ in range(5)]
    trunk.tube([(0.84, 0.10, 0.17), (0.98, 0.12, 0.18)], outfit.trousers)
    trunk.tube([(0.95, 0.13, 0.19), (1.36, 0.125, 0.195), (1.48, 0.07, 0.17)], outfit.top)
    trunk.tube([(1.47, 0.05, 0.05), (1.55, 0.05, 0.05)], outfit.skin, sides=4)
    trunk.tube([(1.52, 0.06, 0.05), (1.59, 0.1, 0.08), (1.69, 0.1, 0.08), (1.75, 0.05, 0.04)], outfit.head)
    thigh.tube([(-_THIGH_M - 0.03, 0.065, 0.065), (0.0, 0.1, 0.09)], outfit.trousers, sides=6)
    shin.tube([(0.07 - _SHIN_M, 0.05, 0.05), (0.02, 0.065, 0.065)], outfit.trousers, sides=6)
    shin.box((0.05, 0.0, 0.04 - _SHIN_M), (0.25, 0.09, 0.08), outfit.shoes)
    upper_arm.tube([(-_UPPER_ARM_M - 0.02, 0.045, 0.045), (0.03, 0.06, 0.05)], outfit.sleeve, sides=6)
    forearm.tube([(-0.25, 0.033, 0.033), (0.01, 0.045, 0.045)], outfit.forearm, sides=6)
    forearm.box((0.0, 0.0, -0.31), (0.07, 0.035, 0.13), outfit.skin)
    meshes = [builder.finish() for builder in builders]
    for mesh in meshes:
        mesh.corners_m[...] *= (stature * girth, stature * girth, stature)
    return [meshes[0], *(mesh for mesh in meshes[1:] for _ in _SIDES)]


def cart_mesh(rng: np.random.Generator) -> Mesh:
    """Two shelves on castors, loaded with parcels."""
    builder = MeshBuilder()
    frame, tyre = Material(tint=tuple(rng.uniform(0.15, 0.75, 3))), Material(tint=(0.08, 0.08, 0.08))
    for x_m, y_m in [(x_m, y_m) for x_m in (-0.26, 0.26) for y_m in (-0.18, 0.18)]:
        builder.box((x_m, y_m, 0.05), (0.1, 0.04, 0.1), tyre)
        builder.box((x_m, y_m, 0.43), (0.03, 0.03, 0.66), frame)
    for shelf_m in (0.15, 0.74):
        builder.box((0.0, 0.0, shelf_m), (0.58, 0.42, 0.05), frame)
        for x_m in (-0.13, 0.13):
            parcel = np.full((32, 32, 3), rng.uniform(0.7, 1.1) * np.array([196, 152, 104]), np.uint8)
            parcel[:, 14:18], parcel[18:27, 3:12] = (110, 80, 50), 240
            height_m = rng.uniform(0.15, 0.4)
            builder.box((x_m, 0.0, shelf_m + 0.025 + height_m / 2), (0.23, 0.32, height_m), Material(parcel))
    return builder.finish()


def body_from_limbs(phases_rad: Array, swings_rad: Array, statures: Array, girths: Array) -> Array:
    """Poses (people, 9, 4, 4) of the parts of `person_meshes`. A swing of zero stands still."""
    phase, swing = phases_rad[:, None] + (0, math.pi), swings_rad[:, None]
    thighs = swing * (np.sin(phase) + 0.2)  # angles from the vertical, positive forward
    shins = thighs - swing * (0.25 + 2.0 * np.maximum(np.cos(phase + 0.4), 0) ** 2)
    upper_arms = -0.8 * swing * np.sin(phase)
    forearms = upper_arms + 0.15 + swing * (0.6 - 0.4 * np.sin(phase))
    # The longer leg stands on the floor, so the body bobs.
    hips_m = (_THIGH_M * np.cos(thighs) + _SHIN_M * np.cos(shins)).max(axis=1, keepdims=True)
    shoulders_m = hips_m + _SHOULDER_M - _HIP_M
    angles = np.hstack([0 * swing, thighs, shins, upper_arms, forearms])
    poses = np.tile(np.eye(4), (*angles.shape, 1, 1))
    poses[..., 0, 0] = poses[..., 2, 2] = np.cos(angles)
    poses[..., 2, 0] = np.sin(angles)
    poses[..., 0, 2] = -poses[..., 2, 0]
    joints = poses[..., :3, 3]
    joints[:, 1:5, 1], joints[:, 5:, 1] = np.tile(_SIDES, 2) * [[_HIP_SIDE_M], [_SHOULDER_SIDE_M]]
    joints[:, :1, 2], joints[:, 1:5, 2], joints[:, 5:, 2] = hips_m - _HIP_M, hips_m, shoulders_m
    joints[:, 3:5] -= _THIGH_M * poses[:, 1:3, :3, 2]
    joints[:, 7:9] -= _UPPER_ARM_M * poses[:, 5:7, :3, 2]
    joints *= statures[:, None, None]
    joints[..., 1] *= girths[:, None]
    return poses
