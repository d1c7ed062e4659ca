"""The ring of range sensors. Unless it has a height, it sees all that the robot can run into."""

import math

import numpy as np

from gazeslam.sim.robot.physics import Physics
from gazeslam.sim.scene.rays import cast_rays
from gazeslam.sim.scene.scene import Scene
from gazeslam.slam.base.datasheets import RangeRingDatasheet
from gazeslam.slam.base.geometry import Array


def measure_ranges(
    ring: RangeRingDatasheet,
    physics: Physics,
    scene: Scene,
    pose: Array,
    discs: Array,
    random: np.random.Generator,
) -> Array:
    angles_rad = pose[2] + np.arange(ring.beams) * (math.tau / ring.beams)
    directions = np.column_stack([np.cos(angles_rad), np.sin(angles_rad)])
    if ring.height_m is None:
        ranges_m = physics.cast_level_rays(pose[:2], directions, ring.max_range_m)
    else:
        ranges_m = cast_rays(
            scene, np.array([*pose[:2], ring.height_m]), np.pad(directions, ((0, 0), (0, 1)))
        )[0]
    if len(discs) and ring.height_m is None:
        offsets_m = discs[:, :2] - pose[:2]
        along_m = directions @ offsets_m.T
        half_chords_m2 = discs[:, 2] ** 2 - (offsets_m**2).sum(axis=1) + along_m**2
        hits_m = np.where(
            (half_chords_m2 > 0) & (along_m > 0), along_m - np.sqrt(abs(half_chords_m2)), np.inf
        )
        ranges_m = np.minimum(ranges_m, hits_m.min(axis=1))
    ranges_m = np.maximum(ranges_m + random.normal(0, ring.noise_sigma_m, ring.beams), 0)
    ranges_m[ranges_m > ring.max_range_m] = np.inf
    ranges_m[random.random(ring.beams) < ring.dropout_probability] = np.nan
    return ranges_m
