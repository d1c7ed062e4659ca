"""Where the camera is when it takes each picture, and how it is moving."""

import math
from collections import deque
from typing import NamedTuple

import cv2
import numpy as np

from gazeslam.sim.sensors.settings import SimulatedCamera
from gazeslam.sim.streams import stream
from gazeslam.slam.base.geometry import Array, rigid

_SHAKE_BAND_HZ = (1.0, 8.0)
_SHAKE_TONES = 32
_FULL_SHAKE_M_PER_S = 0.1  # slower than this, the shake fades
_WHEEL_ARM_M = 0.16  # makes a turn on the spot into driving
_REMEMBERED_S = 2.5  # more than any delay


class Viewpoint(NamedTuple):
    """The camera in the middle of a frame's exposure. The rates are in its own frame."""

    world_from_camera: Array
    turn_rad_per_s: Array
    travel_m_per_s: Array


class _Stance(NamedTuple):
    world_from_body: Array
    world_from_camera: Array
    shake_share: float
    was_put_down: bool


class CameraMotion:
    """The camera moves evenly between frames, and the body rocks about its origin on top of that."""

    def __init__(self, settings: SimulatedCamera, latency_s: float, seed: int) -> None:
        self._settings, self._latency_s = settings, latency_s
        self._jitter_random, random = stream(seed, "stamp jitter"), stream(seed, "shake")
        self._tones_rad_per_s = math.tau * random.uniform(*_SHAKE_BAND_HZ, (2, _SHAKE_TONES))
        self._phases_rad = random.uniform(0, math.tau, (2, _SHAKE_TONES))
        self._past: deque[_Stance] = deque(maxlen=math.ceil(_REMEMBERED_S * settings.rate_hz) + 2)
        self._frame = -1

    def advance(self, world_from_body: Array, body_from_camera: Array, was_put_down: bool) -> Viewpoint:
        """To be called once a frame, with the poses at the frame's stamp."""
        settings, past = self._settings, self._past
        self._frame += 1
        shake_share = self._shake_share(world_from_body) if settings.shake_rad and not was_put_down else 0.0
        past.append(_Stance(world_from_body, world_from_body @ body_from_camera, shake_share, was_put_down))
        age_s = self._latency_s + settings.stamp_jitter_s * self._jitter_random.standard_normal()
        taken = max(len(past) - 1 - age_s * settings.rate_hz, 0)
        following = min(math.ceil(taken), len(past) - 1)
        before, after, share = past[max(following - 1, 0)], past[following], 1 + taken - following
        if after.was_put_down:
            after = before = after if share >= 1 else before
        viewpoint = _between(before.world_from_camera, after.world_from_camera, share, settings.rate_hz)
        shake_rad = settings.shake_rad * min(before.shake_share + share * (after[2] - before[2]), 1)
        if shake_rad > 0:
            return self._shaken(viewpoint, after, shake_rad, self._frame / settings.rate_hz - age_s)
        return viewpoint

    def _shake_share(self, world_from_body: Array) -> float:
        if not self._past:
            return 0.0
        (turn_x, step_x), (turn_y, step_y) = (world_from_body - self._past[-1].world_from_body)[
            :2, ::3
        ].tolist()
        rolled_m = math.hypot(step_x, step_y) + _WHEEL_ARM_M * math.hypot(turn_x, turn_y)
        return min(rolled_m * self._settings.rate_hz / _FULL_SHAKE_M_PER_S, 1.0)

    def _shaken(self, steady: Viewpoint, stance: _Stance, rms_rad: float, time_s: float) -> Viewpoint:
        waves = np.exp(1j * (self._tones_rad_per_s * time_s + self._phases_rad))
        axes = stance.world_from_body[:3, :2] * (rms_rad * math.sqrt(2 / _SHAKE_TONES))  # of roll and pitch
        rock = cv2.Rodrigues(axes @ waves.imag.sum(axis=1))[0]
        arm_m = stance.world_from_camera[:3, 3] - stance.world_from_body[:3, 3]
        rotation = rock @ steady.world_from_camera[:3, :3]
        x, y, z = turn = axes @ (waves.real * self._tones_rad_per_s).sum(axis=1)
        sway_m_per_s = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]]) @ arm_m
        return Viewpoint(
            rigid(rotation, steady.world_from_camera[:3, 3] + rock @ arm_m - arm_m),
            steady.turn_rad_per_s + turn @ rotation,
            steady.travel_m_per_s + sway_m_per_s @ rotation,
        )


def _between(before: Array, after: Array, share: float, rate_hz: float) -> Viewpoint:
    turn_rad = cv2.Rodrigues(before[:3, :3].T @ after[:3, :3])[0].ravel()
    step_m = after[:3, 3] - before[:3, 3]
    pose = after
    if share != 1:
        pose = rigid(before[:3, :3] @ cv2.Rodrigues(share * turn_rad)[0], before[:3, 3] + share * step_m)
    return Viewpoint(pose, turn_rad * rate_hz, step_m @ pose[:3, :3] * rate_hz)
