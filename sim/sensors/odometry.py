"""Dead reckoning from the wheel encoders, with the datasheet's errors."""

import math

import numpy as np

from gazeslam.slam.base.datasheets import OdometryDatasheet
from gazeslam.slam.base.geometry import Array, compose


class Odometer:
    def __init__(self, datasheet: OdometryDatasheet, start_pose: Array, random: np.random.Generator) -> None:
        self._datasheet, self._random = datasheet, random
        sigmas = (datasheet.scale_sigma, datasheet.turn_scale_sigma, datasheet.drift_sigma_rad_per_m)
        self.scale, self.turn_scale, self.drift_rad_per_m = random.normal(0, sigmas).tolist()
        self.scale += (datasheet.scale - 1) * (1 + self.scale)
        self.crab_rad = random.normal(0, datasheet.crab_sigma_rad)
        self.pose = start_pose

    def add(self, encoder_step: Array) -> None:
        datasheet = self._datasheet
        forward_m, left_m, turn_rad = encoder_step.tolist()
        distance_m = math.copysign(math.hypot(forward_m, left_m), forward_m)
        cos, sin = math.cos(self.crab_rad), math.sin(self.crab_rad)
        forward_m, left_m = cos * forward_m - sin * left_m, sin * forward_m + cos * left_m
        distance_noise, turn_noise = self._random.standard_normal(2).tolist()
        turn_variance = datasheet.heading_noise_rad_per_sqrt_m**2 * abs(distance_m)
        turn_variance += datasheet.turn_noise_rad_per_sqrt_rad**2 * abs(turn_rad)
        step = (
            forward_m * (1 + self.scale)
            + datasheet.distance_noise_m_per_sqrt_m * math.sqrt(abs(distance_m)) * distance_noise,
            left_m * (1 + self.scale),
            turn_rad * (1 + self.turn_scale)
            + self.drift_rad_per_m * distance_m
            + math.sqrt(turn_variance) * turn_noise,
        )
        self.pose = compose(self.pose, np.array(step))
