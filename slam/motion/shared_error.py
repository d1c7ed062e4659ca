"""Errors that the robot shares with all the landmarks in view, so that no sighting shows them."""

import math

import numpy as np

from gazeslam.slam.base.geometry import Array
from gazeslam.slam.filter.corrections import loosen_since
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.filter.models.motion import Ride
from gazeslam.slam.mapping.database import Database
from gazeslam.slam.mapping.mapper import Mapper
from gazeslam.slam.motion.modes import JOLT_MEMORY, MotionModes
from gazeslam.slam.motion.settings import MotionSettings

_SMOOTH_ROCKING_RAD_PER_SQRT_M = 2 * Ride().tilt_rad_per_sqrt_m
_ENOUGH_LANDMARKS = 5  # that are well placed, to measure a step whatever the wheels say
_LEVER_M = 2.0  # the distance at which a shift and a turn look alike
_WRONG_SHARES = 0.45, 0.0  # of a correction: with no such landmark, and with enough
_TURN_RAD_PER_M = 0.3
# Landmarks that keep correcting the wheels by more than is usual are in part to blame themselves.
_USUAL_CORRECTION_RAD, _USUAL_WHEEL_SIGMAS, _WRONG_VARIANCE_SHARE = 0.01, 2.5, 0.08
_LATE_SLIP_FACTOR = 1.4  # landmarks placed during an unnoticed slip hide most of it
# The landmarks of the last metres share an error, or finding one again would seem to remove it.
_SHARING_A_MISHAP_M, _SHARING_A_DRIFT_M = 2.0, 5.0
# The probability of a slip, and the share of its shortfall that then counts as a sigma.
_SUSPECT_PROBABILITIES, _SUSPECT_SHARES = (0.01, 0.1), (0.0, 0.8)
_VAGUE_STEP_M = 0.05  # the sigma of a measured step, at which landmarks give way to a slip entirely
_CONTRADICTION_COVARIANCE = np.diag([0.3, 0.3, 0.1]) ** 2
_LEAST_COVARIANCE = np.diag([0.01, 0.01, 0.0015]) ** 2  # less waits, since each addition is costly


class SharedError:
    """Adds them to the filter, as one rigid error of the robot and the newest part of its map."""

    def __init__(self, ekf: Ekf, database: Database, mapper: Mapper, settings: MotionSettings) -> None:
        self._ekf = ekf
        self._database = database
        self._mapper = mapper
        self._settings = settings
        self._pending = np.zeros((3, 3))
        self._spell_sigma_m = 0.0
        self._suspected_m = 0.0  # the sigma that a run of suspect steps has added
        self._overruled_m = 0.0  # by which recent jolts have lengthened the wheels' way

    def advance(self, step_m: float) -> None:
        """On rough ground the filter's linear models fall short, and its heading drifts."""
        rocking_rad = self._ekf.ride.tilt_rad_per_sqrt_m - _SMOOTH_ROCKING_RAD_PER_SQRT_M
        if rocking_rad > 0:
            self._pending[2, 2] += (self._settings.drift_per_tilt * rocking_rad) ** 2 * step_m
        if (self._pending.diagonal() > _LEAST_COVARIANCE.diagonal()).any():
            database, ekf = self._database, self._ekf
            sharing_m = _SHARING_A_MISHAP_M if self._spell_sigma_m else _SHARING_A_DRIFT_M
            sharing_m = min(sharing_m, self._mapper.travel_m / 2)
            is_recent = self._mapper.travel_m - database.born_at_travel_m < sharing_m
            rows = np.flatnonzero(database.alive & (is_recent | ~database.is_stored))
            serials = ekf.poses.serial[ekf.landmarks.anchor[rows]]
            loosen_since(ekf, int(serials.min(initial=ekf.poses.made)), self._pending)
            self._pending = np.zeros((3, 3))

    def follow_modes(self, modes: MotionModes, inliers: Array) -> None:
        """A step that was put right may still be wrong, if that came late or rests on few good landmarks."""
        if modes.is_jolted:
            self._overruled_m += modes.correction[0]
        else:
            self._overruled_m *= JOLT_MEMORY
        if not (modes.is_slipping or modes.is_jolted):
            self._spell_sigma_m = 0.0
            excess_rad2 = max(modes.correction[2] ** 2 - self._usual_correction_rad2(), 0.0)
            self._pending += _WRONG_VARIANCE_SHARE * excess_rad2 * np.diag([_LEVER_M**2, _LEVER_M**2, 1])
            self._cover_suspected_slip(modes)
            return
        forward_m, left_m, turn_rad = modes.correction
        placed = np.count_nonzero(self._mapper.is_placed(inliers))  # a turn needs no distances
        shift_share, turn_share = np.interp([placed, len(inliers)], (0, _ENOUGH_LANDMARKS), _WRONG_SHARES)
        earlier_m = self._spell_sigma_m  # the steps of one mishap err alike, so their sigmas add
        self._spell_sigma_m += shift_share * math.hypot(forward_m, left_m)
        self._spell_sigma_m += turn_share * _LEVER_M * abs(turn_rad)
        self._pending += (self._spell_sigma_m**2 - earlier_m**2) * np.diag([1, 1, _TURN_RAD_PER_M**2])
        unnoticed_m = _LATE_SLIP_FACTOR * _hidden_share(modes) * modes.take_recent_errors()[0]
        self._add_along_way(unnoticed_m**2)

    def start_afresh(self, modes: MotionModes) -> None:
        """The landmarks in hand have the wrong scale, so the way since they were placed is in doubt."""
        self._mapper.forget_tracked()
        self._pending += _CONTRADICTION_COVARIANCE
        self._add_along_way(self._overruled_m**2)
        modes.forget_contradiction()

    def _cover_suspected_slip(self, modes: MotionModes) -> None:
        """New landmarks adapt to a slip, so one that is not proved at once may never be."""
        probability, shortfall_m = modes.suspected_slip
        share = float(np.interp(probability, _SUSPECT_PROBABILITIES, _SUSPECT_SHARES)) * _hidden_share(modes)
        earlier_m = self._suspected_m
        self._suspected_m = earlier_m + share * shortfall_m if share else 0.0
        if share:
            self._add_along_way(self._suspected_m**2 - earlier_m**2)

    def _add_along_way(self, variance_m2: float) -> None:
        along = np.append(self._ekf.world_from_body[:2, 0], 0.0)
        self._pending += variance_m2 * np.outer(along, along)

    def _usual_correction_rad2(self) -> float:
        """Of the last step's turn, for the noise of the landmarks and of the wheels."""
        sheet, (forward_m, _, turn_rad) = self._ekf.odometry, self._ekf.told.step
        wheels_rad2 = sheet.heading_noise_rad_per_sqrt_m**2 * abs(forward_m)
        wheels_rad2 += sheet.turn_noise_rad_per_sqrt_rad**2 * abs(turn_rad)
        return float(_USUAL_CORRECTION_RAD**2 + _USUAL_WHEEL_SIGMAS**2 * wheels_rad2)


def _hidden_share(modes: MotionModes) -> float:
    """Of a slip that was not allowed for: what goes into the landmarks' distances, and so goes unseen."""
    return min(modes.step_sigma_m / _VAGUE_STEP_M, 1.0)
