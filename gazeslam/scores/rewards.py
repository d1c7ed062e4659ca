"""What a step of the Gymnasium environment was worth, by the filter's own account and by the truth."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from gazeslam.slam.base.geometry import Array, between, to_world, wrap_rad
from gazeslam.slam.gaze.information import driven
from gazeslam.slam.gaze.view import GazeView

Info = dict[str, Any]
# Knowing the pose better than this is worth nothing more. At the start it is known exactly.
_GOOD_ENOUGH_M, _GOOD_ENOUGH_RAD = 0.01, 0.001
_GOOD_ENOUGH = np.diag([_GOOD_ENOUGH_M, _GOOD_ENOUGH_M, _GOOD_ENOUGH_RAD]) ** 2
_PAR_SIGMA_M, _LOST_SIGMA_M = 0.1, 1.0
DEFAULT_REWARD = "certainty"
REWARDS: dict[str, Callable[[Info], float]] = {
    "certainty": lambda info: math.log(_PAR_SIGMA_M / math.hypot(info["sigma_m"], _GOOD_ENOUGH_M)),
    "information": lambda info: info["information_nats"],
    "error": lambda info: -info["error_m"],
    "matches": lambda info: info["matches"],
}


def describe_step(before: GazeView, now: GazeView, true_pose: Array) -> Info:
    estimate = now.estimate
    sigma_m = math.sqrt(max(estimate.covariance[:2, :2].trace(), 0))
    return {
        "time_s": now.time_s,
        "pose": np.array(estimate.pose),
        "true_pose": true_pose.copy(),
        "error_m": math.dist(estimate.pose[:2], true_pose[:2]),
        "heading_error_rad": float(wrap_rad(estimate.pose[2] - true_pose[2])),
        "sigma_m": _LOST_SIGMA_M if estimate.lost else sigma_m,
        "information_nats": _information_nats(before, now),
        "matches": len(estimate.matches),
        "loop_closures": sum(match.closes_loop for match in estimate.matches),
        "lost": bool(estimate.lost),
    }


def _information_nats(before: GazeView, now: GazeView) -> float:
    """How much smaller the pose's covariance is than the odometry's noise alone would have left it."""
    if before.estimate.lost or now.estimate.lost:  # or getting lost and found again could be made to pay
        return 0.0
    step = between(before.frame.odometry_pose, now.frame.odometry_pose)
    step_world_m = to_world(np.array([0, 0, before.estimate.pose[2]]), step[:2])
    blind = driven(before.estimate.covariance, step_world_m, abs(step[2]), now.odometry)
    return 0.5 * math.log(
        np.linalg.det(blind + _GOOD_ENOUGH) / np.linalg.det(now.estimate.covariance + _GOOD_ENOUGH)
    )
