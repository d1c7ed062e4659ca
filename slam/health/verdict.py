"""Judging the estimate by how well the sightings bore it out."""

import math

import numpy as np

from gazeslam.slam.base.estimates import CALIBRATION_NAMES, Calibration, Finding
from gazeslam.slam.base.geometry import Array, wrap_rad
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.filter.models.motion import DRIFT, TURN_SCALE
from gazeslam.slam.health.journal import Journal
from gazeslam.slam.hypotheses.unnoticed import Move

_BEYOND_BELIEF_SIGMAS = 4.5
_LEAST_FRAMES, _CLEAR_TURN_RAD = 30, 0.03
_CALIBRATION_CAUSES = {
    "time": "camera.time_offset_s",
    "mount": "camera.mount_rpy_rad",
    "height": "camera.mount_xyz_m",
    "odometry": "the wheels' radius",
}


class Tally:
    """Counts the frames in which the robot moved, by what the camera made of them."""

    def __init__(self) -> None:
        self.moving = self.matched = self.searched = self.kept = 0
        self._turn_ratios: list[float] = []
        self._view_rad: float | None = None

    def note_turn(self, world_from_camera: Array, reported_rad: float) -> None:
        """The camera's turn as estimated, which follows the pictures, beside the one reported."""
        view_rad = math.atan2(world_from_camera[1, 2], world_from_camera[0, 2])
        if self._view_rad is not None and abs(reported_rad) > _CLEAR_TURN_RAD:
            self._turn_ratios.append(wrap_rad(view_rad - self._view_rad) / reported_rad)
        self._view_rad = view_rad

    def findings(self, journal: Journal) -> list[Finding]:
        matched, kept = self.matched / max(self.moving, 1), self.kept / max(self.searched, 1)
        cause = self._cause(journal)
        if self.moving < _LEAST_FRAMES or (matched > 0.3 and kept > 0.7 and not cause):
            return []
        text = f"Landmarks were matched in {matched:.0%} of the frames and {kept:.0%} of the searches; "
        text += (
            cause or "the view is bare or blurred, or the calibration, the mount or the clocks are far off."
        )
        return [Finding(None, "failed" if matched < 0.1 or kept < 0.5 or cause else "doubtful", text)]

    def _cause(self, journal: Journal) -> str:
        if journal.share("dark") > 0.8:
            return "the images are black; check the lens cap, the exposure and the image topic."
        ratio = np.median(self._turn_ratios) if len(self._turn_ratios) > 20 else 1.0
        if ratio < -0.5:
            return (
                "the pictures turn the wrong way, so they are mirrored or upside down (camera.mount_rpy_rad)."
            )
        if ratio > 1.5:
            return f"the pictures turn {ratio:.1f} times too far: is the focal length for their size?"
        return ""


def calibration_findings(first: Calibration, last: Calibration, ekf: Ekf) -> list[Finding]:
    """Values that ended far outside their priors. The estimate may well be right, but its sigmas are not."""
    findings = []
    for name, stated, value, sigma in zip(
        CALIBRATION_NAMES, first.values, last.values, first.sigmas, strict=True
    ):
        if abs(value - stated) > _BEYOND_BELIEF_SIGMAS * sigma > 0:
            cause = _CALIBRATION_CAUSES.get(name.split("_")[0], "the lens's calibration")
            text = f"{name} is {value:.4g}, far from the stated {stated:.4g} +- {sigma:.2g}; check {cause}."
            findings.append(Finding(None, "doubtful", text))
    for index, name in (TURN_SCALE, "turn_scale_sigma"), (DRIFT, "drift_sigma_rad_per_m"):
        if abs(bias := ekf.biases[index]) > _BEYOND_BELIEF_SIGMAS * ekf.bias_sigmas[index] > 0:
            text = f"Turns are off by {bias:.3g}, far past odometry.{name}; check the wheels and the lens."
            findings.append(Finding(None, "doubtful", text))
    return findings


def unresolved_findings(moves: list[Move], journal: Journal) -> list[Finding]:
    text = "The robot was probably knocked at {:.1f} s, and has recognised no earlier place since."
    return [
        Finding(move.time_s, "doubtful", text.format(move.time_s - journal.start_s))
        for move in moves
        if not move.is_carry
    ][:1]


def height_findings(stated_m: float, measured_m: float | None) -> list[Finding]:
    if measured_m is None:
        return []
    text = (
        f"The floor and the wheels put the camera {measured_m:.2f} m high, not the stated {stated_m:.2f} m; "
    )
    return [Finding(None, "doubtful", text + "the wheels were trusted. Check camera.mount_xyz_m.")]
