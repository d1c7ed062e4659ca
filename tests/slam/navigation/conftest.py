import math
from itertools import pairwise

import numpy as np
import pytest

from gazeslam.slam.base.datasheets import DriveDatasheet, RangeRingDatasheet
from gazeslam.slam.base.estimates import Estimate
from gazeslam.slam.base.geometry import compose
from gazeslam.slam.base.sensors import Command, Frame
from gazeslam.slam.navigation.navigator import Navigator
from gazeslam.slam.navigation.trail import FixedPlaces

DRIVE, RING, STEP_S = DriveDatasheet(), RangeRingDatasheet(), 0.1


class FlatWorld:
    """A robot that knows its pose, among thin walls and round walkers."""

    def __init__(self, walls, start, seed=0):
        self.segments = np.zeros((0, 2, 2))
        self.add_walls(*walls)
        self.walkers_m = lambda time_s: []
        self.pose = np.array(start, float)
        self.time_s = self.speed = 0.0
        self.history = []  # time, x, y, speed, gap to the nearest thing
        self.navigator = Navigator(DRIVE, RING)
        self.places = FixedPlaces()
        self._random = np.random.default_rng(seed)

    def add_walls(self, *polylines):
        self.segments = np.concatenate(
            [self.segments, [pair for line in polylines for pair in pairwise(line)]]
        )

    def scan(self):
        corners = 0.2 * np.array([[math.cos(a), math.sin(a)] for a in np.linspace(0, math.tau, 9)])
        people = [list(pairwise(corners + centre)) for centre in self.walkers_m(self.time_s)]
        segments = np.concatenate([self.segments, *people]) @ [1, 1j] - complex(*self.pose[:2])
        first, side = segments[:, 0], segments[:, 1] - segments[:, 0]
        nearest = first + side * np.clip(-(first / side).real, 0, 1)
        rays = np.exp(1j * (self.pose[2] + np.arange(RING.beams) * math.tau / RING.beams))[:, None]
        with np.errstate(all="ignore"):
            share = -(first / rays).imag / (side / rays).imag
            ranges_m = ((first + share * side) / rays).real
        ranges_m = np.where((share >= 0) & (share <= 1) & (ranges_m > 0), ranges_m, np.inf).min(axis=1)
        ranges_m += self._random.normal(0, RING.noise_sigma_m, RING.beams)
        ranges_m[ranges_m > RING.max_range_m] = np.inf
        ranges_m[self._random.random(RING.beams) < RING.dropout_probability] = np.nan
        return ranges_m, np.abs(nearest).min() - DRIVE.radius_m

    def run(self, behaviour, seconds=300):
        end_s = self.time_s + seconds
        while not behaviour.finished and self.time_s < end_s:
            ranges_m, gap_m = self.scan()
            self.history.append((self.time_s, *self.pose[:2], self.speed, gap_m))
            self.places.pose = self.pose
            frame = Frame(self.time_s, self.pose, ranges_m=ranges_m)
            wheels = behaviour.act(frame, Estimate(self.pose, np.eye(3)), self.places, Command()).wheels
            change = DRIVE.acceleration_m_per_s2 * STEP_S
            self.speed += np.clip(wheels.speed_m_per_s - self.speed, -change, change)
            self.pose = compose(self.pose, np.array([self.speed, 0, wheels.turn_rate_rad_per_s]) * STEP_S)
            self.time_s += STEP_S
        return behaviour

    @property
    def least_gap_m(self):
        return min(row[-1] for row in self.history)


@pytest.fixture
def flat_world():
    return FlatWorld


@pytest.fixture
def two_rooms():
    """Two rooms of 4 by 5 m, joined by doorways at y = 0.6-1.4 and y = 3.6-4.4."""
    outline = [[0, 0], [8, 0], [8, 5], [0, 5], [0, 0]]
    return [outline, [[4, 0], [4, 0.6]], [[4, 1.4], [4, 3.6]], [[4, 4.4], [4, 5]]]
