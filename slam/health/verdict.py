"""Judging the estimate by how well the sightings bore it out."""

from gazeslam.slam.base.estimates import CALIBRATION_NAMES, Calibration, Finding
from gazeslam.slam.calibration.scale import Scale
from gazeslam.slam.filter.ekf import Ekf
from gazeslam.slam.filter.models.motion import DRIFT, FLOOR, SIDEWAYS, TURN_SCALE
from gazeslam.slam.health.journal import Journal

_BEYOND_BELIEF_SIGMAS = 4.5
_LEAST_FRAMES = _LEAST_SEARCHES = 30
_BLACK_SHARE, _BARE_SHARE = 0.8, 0.3  # of the frames: black, and with a landmark matched
_DOUBTFUL_KEPT_SHARE, _FAILED_KEPT_SHARE = 0.7, 0.5  # of the searches for tracked landmarks
_NOTABLE_SCALE, _NOTABLE_FLOOR_SIGMAS = 0.1, 1.5
_MOST_UNREPORTED_SHARE = 0.25  # of a turn or a sideways step
_CALIBRATION_CAUSES = {
    "time_offset_s": "camera.time_offset_s",
    **dict.fromkeys(("mount_roll_rad", "mount_pitch_rad", "mount_yaw_rad"), "camera.mount_rpy_rad"),
    **dict.fromkeys(("fx", "cx", "cy", "k1"), "the lens's calibration"),
    "height_m": "camera.mount_xyz_m",
    "odometry_scale": "the wheels' radius",
}
# A bias of the filter's, its name in the calibration, what it scales, and the base that has it.
_DRIVE_SCALES = (
    (TURN_SCALE, "turn_scale", "turn", "a skid-steered base or a wrong track width"),
    (SIDEWAYS, "sideways_scale", "sideways step", "mecanum wheels"),
)


class Tally:
    """Counts the frames in which the robot moved, by what the camera made of them."""

    def __init__(self) -> None:
        self.moving = self.matched = self.searched = self.kept = 0

    def findings(self, journal: Journal) -> list[Finding]:
        """Why the camera helped little, if it did."""
        if self.moving < _LEAST_FRAMES:
            return []
        if journal.share("dark") > _BLACK_SHARE:
            return [
                Finding(None, "failed", "The images are black nearly throughout: no light reached the lens.")
            ]
        matched, kept = self.matched / self.moving, self.kept / max(self.searched, 1)
        if self.searched >= _LEAST_SEARCHES and kept < _DOUBTFUL_KEPT_SHARE:
            text = f"Only {kept:.0%} of the tracked landmarks were found again where the motion put them: "
            text += "the pictures do not move as the odometry says."
            return [Finding(None, "failed" if kept < _FAILED_KEPT_SHARE else "doubtful", text)]
        if matched < _BARE_SHARE:
            text = (
                f"Landmarks were matched in only {matched:.0%} of the frames: the view has too few corners "
            )
            return [Finding(None, "doubtful", text + "that last, so the wheels carried the pose.")]
        return []


def calibration_findings(first: Calibration, scale: Scale, ekf: Ekf) -> list[Finding]:
    """Values that ended far from the stated ones. Past their priors, the sigmas cannot be believed."""
    stated, sigmas, values = (
        dict(zip(CALIBRATION_NAMES, row.tolist(), strict=True))
        for row in (*first, scale.calibration().values)
    )
    findings = _height_findings(scale, ekf)
    for name, cause in _CALIBRATION_CAUSES.items():
        if abs(values[name] - stated[name]) > _BEYOND_BELIEF_SIGMAS * sigmas[name] > 0:
            text = (
                f"{name} is {values[name]:.4g}, far from the stated {stated[name]:.4g} +- {sigmas[name]:.2g}"
            )
            findings.append(Finding(None, "doubtful", f"{text}; check {cause}."))
    is_beyond_belief = abs(ekf.biases) > _BEYOND_BELIEF_SIGMAS * ekf.bias_sigmas
    for bias, name, motion, base in _DRIVE_SCALES:
        text = f"The odometry reports {values[f'odometry_{name}']:.2f} times each {motion}"
        if is_beyond_belief[bias] and ekf.bias_sigmas[bias]:
            findings.append(Finding(None, "doubtful", f"{text}, far past odometry.{name}_sigma."))
        elif ekf.biases[bias] < -_MOST_UNREPORTED_SHARE:
            findings.append(Finding(None, "doubtful", f"{text}. No sliding explains that; check the lens."))
        elif abs(ekf.biases[bias]) > _NOTABLE_SCALE:
            text += f", as with {base}; that {name.replace('_', ' ')} was learned."
            findings.append(Finding(None, "good", text))
    if is_beyond_belief[DRIFT] and ekf.bias_sigmas[DRIFT]:
        text = f"The odometry veers by {ekf.biases[DRIFT]:.3g} rad/m, as with wheels of unequal size; "
        findings.append(Finding(None, "doubtful", text + "that is far past odometry.drift_sigma_rad_per_m."))
    return findings


def _height_findings(scale: Scale, ekf: Ekf) -> list[Finding]:
    prior, floor_m = scale.height_prior, float(ekf.biases[FLOOR])
    height_m = scale.refuting_height_m or prior.height_m + floor_m
    text = f"The floor and the wheels put the camera {height_m:.2f} m high, "
    text += f"not the stated {prior.height_m:.2f} m; "
    if scale.refuting_height_m:
        return [Finding(None, "doubtful", text + "the wheels were trusted. Check camera.mount_xyz_m.")]
    if prior.may_be_guessed and abs(floor_m) > _NOTABLE_FLOOR_SIGMAS * prior.floor_sigma_m:
        text += "the covariance spans both. If that height was measured, state camera.height_error_sigma_m."
        return [Finding(None, "good", text)]
    return []
