"""What the wheels say of the way from each node to the next. Complex numbers are points of the plane."""

import numpy as np

from gazeslam.slam.base.geometry import Array, wrap_rad
from gazeslam.slam.filter.models.motion import (
    BIASES,
    CRAB,
    DRIFT,
    REAL_STRAFE_SHARE,
    REAL_TURN_SIGMAS,
    SCALE,
    SIDEWAYS,
    TURN_SCALE,
    WANDER_M,
    Ride,
)
from gazeslam.slam.smoothing.history import History

PLANAR_AXES = np.array([0, 1, 5])  # of a pose's six: along x, y and z, then about them
_LEAST_VARIANCE = 1e-9  # of a robot that stands still


class Preintegrated:
    """The steps between nodes, joined under `biases`. Other biases are allowed for to first order."""

    def __init__(self, history: History, biases: Array) -> None:
        frames, sheet = history.frames, history.ekf.odometry
        self._biases, self._frames = biases.copy(), history.nodes["frame"]
        ride, (forward_m, left_m, reported_rad) = Ride(*frames["ride"].T), frames["step"].T
        lengths_m = np.hypot(forward_m, left_m)
        travel_m, gain = np.copysign(lengths_m, forward_m), 1 - biases[TURN_SCALE]
        undrifted_rad = reported_rad - biases[DRIFT] * travel_m
        turns_rad = undrifted_rad * gain
        self._headings_rad = turns_rad.cumsum()
        swings_rad = self._headings_rad - (turns_rad + reported_rad) / 2 + biases[CRAB]
        swings = (1 - biases[SCALE]) * np.exp(1j * swings_rad)
        halfway = np.exp(0.5j * reported_rad)
        strafes_m = ((forward_m + 1j * left_m) / halfway).imag
        asides_m = swings * 1j * halfway * strafes_m
        chords_m = swings * (forward_m + 1j * left_m) - biases[SIDEWAYS] * asides_m
        self._places_m = chords_m.cumsum()
        turn_rad2 = sheet.heading_noise_rad_per_sqrt_m**2 * lengths_m
        turn_rad2 += sheet.turn_noise_rad_per_sqrt_rad**2 * np.abs(reported_rad)
        per_m = sheet.distance_noise_m_per_sqrt_m**2, ride.sideways_m_per_sqrt_m**2
        variances = np.column_stack([per_m[0] * lengths_m, per_m[1] * lengths_m, turn_rad2])
        variances[:, 1] += per_m[0] * strafes_m**2 / np.maximum(lengths_m, 1e-12)
        variances += frames["widening"]
        self._doubt = (variances.sum(axis=1) + _LEAST_VARIANCE).cumsum()

        # How an error of each step (forward, left, turn) shows at the next node, in that node's frame.
        starts, ends = self._frames[:-1], self._frames[1:]
        self._next = np.searchsorted(self._frames, np.arange(len(frames))).clip(max=len(self._frames) - 1)
        to_end = np.exp(-1j * self._headings_rad[self._frames])[self._next]
        ahead = np.exp(1j * self._headings_rad) * to_end
        levers_m = (self._places_m[self._frames][self._next] - self._places_m + chords_m / 2) * to_end
        moves = np.column_stack([ahead, 1j * ahead, 1j * levers_m])
        effects = np.stack([moves.real, moves.imag, np.broadcast_to([0.0, 0.0, 1.0], moves.shape)], axis=1)

        def joined(values: Array) -> Array:
            return np.add.reduceat(values[: self._frames[-1] + 1], np.append(0, starts + 1))[1:]

        is_real_turn = undrifted_rad**2 > REAL_TURN_SIGMAS**2 * turn_rad2
        by_turn_biases = -np.column_stack([undrifted_rad * is_real_turn, gain * travel_m])
        self._turns_rad = np.diff(self._headings_rad[self._frames])
        self._chords_m = np.diff(self._places_m[self._frames]) * np.exp(-1j * self._headings_rad[ends])
        self._by_biases = by = np.zeros((len(ends), 6, len(biases)))
        by[:, PLANAR_AXES[:, None], [TURN_SCALE, DRIFT]] = joined(effects[..., 2:] * by_turn_biases[:, None])
        by[:, 0, CRAB], by[:, 1, CRAB] = -self._chords_m.imag, self._chords_m.real
        by[:, 0, SCALE], by[:, 1, SCALE] = -self._chords_m.real, -self._chords_m.imag
        is_real_strafe = np.abs(asides_m) > REAL_STRAFE_SHARE * lengths_m
        by_sideways_m = joined(-asides_m * is_real_strafe * to_end)
        by[:, 0, SIDEWAYS], by[:, 1, SIDEWAYS] = by_sideways_m.real, by_sideways_m.imag
        self._travel_m, self._kept = joined(travel_m), np.exp(-joined(lengths_m) / WANDER_M)
        self._levelling = 1 - np.exp(-joined(lengths_m / ride.levelling_distance_m))

        tilt_rad2 = ride.tilt_rad_per_sqrt_m**2 * (lengths_m + 0.2 * np.abs(turns_rad))
        per_sqrt_m = ride.height_m_per_sqrt_m, ride.crab_rad_per_sqrt_m, ride.climb_per_sqrt_m
        height_m2, *wander_rad2 = (sigma**2 * lengths_m for sigma in per_sqrt_m)
        # What shoves the robot by a metre may lift it by two centimetres, or tilt it by as many radians.
        jolts = 0.02**2 * frames["widening"].max(axis=1)
        others = joined(np.column_stack([height_m2 + jolts, *[tilt_rad2 + jolts] * 2, *wander_rad2]))
        planar = joined(effects * variances[:, None] @ effects.transpose(0, 2, 1))
        self.wanders = bool(others[:, 3:].any())
        self._whiteners = np.zeros((len(ends), 8, 8))
        self._whiteners[:, PLANAR_AXES[:, None], PLANAR_AXES] = np.linalg.inv(
            np.linalg.cholesky(planar + _LEAST_VARIANCE * np.eye(3))
        )
        self._whiteners[:, [2, 3, 4, 6, 7], [2, 3, 4, 6, 7]] = 1 / np.sqrt(others + _LEAST_VARIANCE)

    def linearise(self, bodies: Array, wander: Array, biases: Array) -> tuple[Array, Array]:
        """Slopes (n - 1, 8, 25) and residuals (n - 1, 8), in sigmas.

        A node has the errors of its pose, in its own frame, and the `wander` of its crab angle and its climb.
        The columns are those of the earlier node, the later one, and the biases.
        """
        relative = bodies[:-1, :3, :3].transpose(0, 2, 1) @ bodies[1:, :3]
        offsets_m = np.einsum("nji,nj->ni", bodies[:-1, :3, :3], np.diff(bodies[:, :3, 3], axis=0))
        unturn = np.tile(np.eye(3), (len(offsets_m), 1, 1))
        unturn[:, 0, 0] = unturn[:, 1, 1] = np.cos(self._turns_rad)
        unturn[:, 0, 1], unturn[:, 1, 0] = np.sin(self._turns_rad), -np.sin(self._turns_rad)
        twist = unturn @ relative[:, :, :3]

        slopes, misses = np.zeros((len(twist), 8, 16 + BIASES)), np.zeros((len(twist), 8))
        slopes[:, :3, :3] = slopes[:, 3:6, 3:6] = -unturn
        slopes[:, :3, 3:6] = np.cross(unturn, offsets_m[:, None])
        slopes[:, :3, 8:11] = twist
        slopes[:, 3:, 11:16] = np.eye(5)
        slopes[:, 3, 11] = slopes[:, 4, 12] = 1 + self._levelling
        slopes[:, :6, 6], slopes[:, 2, 7] = -self._by_biases[:, :, CRAB], -self._travel_m
        slopes[:, 6, 6] = slopes[:, 7, 7] = -self._kept
        slopes[:, :6, 16:] = -self._by_biases

        misses[:, :3] = np.einsum("nij,nj->ni", unturn, offsets_m)
        misses[:, :2] -= np.column_stack([self._chords_m.real, self._chords_m.imag])
        misses[:, 3:5] = (twist[:, 2, 1::-1] + self._levelling[:, None] * bodies[1:, 2, 1::-1]) * (1, -1)
        misses[:, 5] = np.arctan2(twist[:, 1, 0], twist[:, 0, 0])
        misses[:, 6:] = wander[1:]
        misses += np.einsum("nij,nj->ni", slopes[:, :, 6:8], wander[:-1])
        misses += slopes[:, :, 16:] @ (biases - self._biases)
        return self._whiteners @ slopes, -np.einsum("nij,nj->ni", self._whiteners, misses)

    def fill_in(self, bodies: Array, to_stamps: Array) -> Array:
        """A planar pose for each frame's stamp: by the wheels from the last node, bent to meet the next."""
        places_m = bodies[:, 0, 3] + 1j * bodies[:, 1, 3]
        headings_rad = np.arctan2(bodies[:, 1, 0], bodies[:, 0, 0])
        last = np.searchsorted(self._frames, np.arange(len(self._next)), "right") - 1
        start, end = self._frames[last], self._frames[self._next]
        share = (self._doubt - self._doubt[start]) / np.maximum(self._doubt[end] - self._doubt[start], 1e-30)
        share *= end > start
        turned_rad = headings_rad - self._headings_rad[self._frames]
        turn = np.exp(1j * turned_rad[last])
        missed_m = (
            places_m[self._next] - places_m[last] - turn * (self._places_m[end] - self._places_m[start])
        )
        place_m = places_m[last] + turn * (self._places_m - self._places_m[start]) + share * missed_m
        yaw_rad = self._headings_rad + turned_rad[last]
        yaw_rad += share * wrap_rad(turned_rad[self._next] - turned_rad[last])
        place_m += np.exp(1j * yaw_rad) * (to_stamps[:, 0] + 1j * to_stamps[:, 1])
        return np.column_stack([place_m.real, place_m.imag, wrap_rad(yaw_rad + to_stamps[:, 2])])
