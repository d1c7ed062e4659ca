"""What the robot learned of its camera and wheels, in the terms of the user's own settings."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import tomli_w

from gazeslam.slam.base.estimates import CALIBRATION_NAMES
from gazeslam.slam.base.geometry import Array

REVEALED_BELOW = 0.7  # of the prior sigma, which is where the drive has told as much as the prior did
_UNKNOWN_HEIGHT_SIGMA_M = 1.0
_MOUNT = ("mount_roll_rad", "mount_pitch_rad", "mount_yaw_rad")
_HEADING = """\
# What this run learned of the robot, with the sigmas that are left.
# Give it to --settings, or copy its tables into a recording.toml.
"""


@dataclass(frozen=True)
class CalibrationHistory:
    """A row per frame, and a column for each of `names`. The lens is that of the raw pictures."""

    times_s: Array
    values: Array
    sigmas: Array
    true_values: Array | None = None  # one row; only a simulator knows them, and the rest are NaN

    names = CALIBRATION_NAMES

    @classmethod
    def of(cls, rows: Array, settings: Any, truth: Mapping[str, float] | None) -> "CalibrationHistory":
        """From rows of a time, values and sigmas as an estimator with these settings reported them."""
        gains, offsets = _to_users_terms(settings)
        values, sigmas = np.hsplit(rows[:, 1:], 2)
        true_values = None
        if truth:
            true_values = np.array([truth.get(name, np.nan) for name in cls.names]) * gains + offsets
            # Of the odometry before any correction.
            true_values[cls.names.index("odometry_scale")] = truth["odometry_scale"]
        return cls(rows[:, 0], values * gains + offsets, sigmas * gains, true_values)

    @property
    def states(self) -> list[str]:
        return [
            "taken as exact"
            if not prior
            else "estimated"
            if sigma < REVEALED_BELOW * prior
            else "not revealed"
            for prior, sigma in zip(self.sigmas[0], self.sigmas[-1], strict=True)
        ]

    def rows(self) -> list[dict[str, Any]]:
        """How each value ended."""
        columns = {"value": self.values[-1], "sigma": self.sigmas[-1], "prior_sigma": self.sigmas[0]}
        columns |= {} if self.true_values is None else {"true": self.true_values}
        figures = {
            key: [None if math.isnan(figure) else figure for figure in column.tolist()]
            for key, column in columns.items()
        }
        return [
            {"name": name, **{key: column[index] for key, column in figures.items()}, "state": state}
            for index, (name, state) in enumerate(zip(self.names, self.states, strict=True))
        ]

    def metrics(self) -> dict[str, Any]:
        table = {row.pop("name"): row for row in self.rows()}
        unrevealed = [name for name, row in table.items() if row["state"] == "not revealed"]
        angles = [table.pop(name) for name in _MOUNT]
        table["mount_rpy_rad"] = {key: [angle[key] for angle in angles] for key in angles[0]}
        return {"calibration": table, "unrevealed_calibration": unrevealed}

    def as_toml(self, settings: Any) -> str:
        """Where one setting is the sigma of several values, it takes the largest."""
        value, sigma, prior = (
            dict(zip(self.names, row.tolist(), strict=True))
            for row in (self.values[-1], self.sigmas[-1], self.sigmas[0])
        )
        camera = settings.camera
        # A height that was unknown was measured by the wheels, and must not vouch for them next time.
        if prior["height_m"] >= _UNKNOWN_HEIGHT_SIGMA_M:
            sigma["height_m"] = prior["height_m"]
        distortion = list(camera.distortion or ([0.0] * 4 if value["k1"] else []))
        lens = camera.model_dump(
            include={"width", "height", "distortion_model", "exposure_s", "rolling_shutter_s"}
        )
        lens["rolling_shutter_sigma_s"] = camera.rolling_shutter_sigma_s
        lens |= {name: value[name] for name in ("fx", "fy", "cx", "cy", "time_offset_s")}
        lens["distortion"] = [value["k1"], *distortion[1:]] if distortion else []
        lens["mount_xyz_m"] = [*camera.mount_xyz_m[:2], value["height_m"]]
        lens["mount_rpy_rad"] = [math.remainder(value[name], math.tau) for name in _MOUNT]
        left = {
            "focal_error_sigma": max(sigma[name] / value[name] for name in ("fx", "fy")),
            "centre_error_sigma_px": max(sigma["cx"], sigma["cy"]),
            "distortion_error_sigma": sigma["k1"],
            "mount_error_sigma_rad": max(sigma[name] for name in _MOUNT),
            "height_error_sigma_m": sigma["height_m"],
            "time_offset_sigma_s": sigma["time_offset_s"],
        }
        stated = {key: getattr(camera, key) for key in left} | {"height_error_sigma_m": prior["height_m"]}
        lens |= {key: min(narrowed, stated[key]) for key, narrowed in left.items()}
        wheels = {
            "scale": value["odometry_scale"],
            "scale_sigma": min(
                sigma["odometry_scale"] / value["odometry_scale"], settings.odometry.scale_sigma
            ),
            "crab_sigma_rad": settings.odometry.crab_sigma_rad,
        }
        return _HEADING + tomli_w.dumps({"camera": lens, "odometry": wheels})


def _to_users_terms(settings: Any) -> tuple[Array, Array]:
    """A gain and an offset for each value. The estimator got times, pictures and steps already corrected."""
    terms = {
        "time_offset_s": (1, settings.camera.time_offset_s),
        "k1": (1, sum(settings.camera.distortion[:1])),
        "odometry_scale": (settings.odometry.scale, 0),
    }
    gains, offsets = np.array([terms.get(name, (1, 0)) for name in CALIBRATION_NAMES], float).T
    return gains, offsets
