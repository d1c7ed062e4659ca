"""`recording.toml`: the estimator's tables of a scenario, and what only real sensors need."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from gazeslam.attention.settings import AttentionSettings
from gazeslam.base.settings import Settings
from gazeslam.scenarios.budget import Budget
from gazeslam.scenarios.validation import read_toml, validate
from gazeslam.sim.fields import UserPath
from gazeslam.slam.base.camera import MAX_IMAGE_SIDE_PX
from gazeslam.slam.base.datasheets import ORDINARY_TIME_OFFSET_SIGMA_S, HeadDatasheet, OdometryDatasheet
from gazeslam.slam.base.lens import LensCamera
from gazeslam.slam.bearings.settings import BearingSettings
from gazeslam.slam.settings import SlamSettings

SETTINGS_FILE = "recording.toml"
FORMAT_VERSION = 1


class RecordedCamera(LensCamera):
    time_offset_s: float = 0.0
    """Added to the camera's times to put them on the odometry's clock."""
    calibration: UserPath | None = None
    """A file by ROS, Kalibr, OpenCV or the like. It gives the keys that are not stated."""
    calibration_name: str | None = None
    """Which camera of that file, as in cam1, where it has several."""
    rectified: bool | None = None
    """Whether the images are free of the calibration's distortion already. A topic's name may say so."""
    mask: UserPath | None = None
    """An image of the raw pictures' size, black where they show the robot itself."""

    @model_validator(mode="after")
    def _check_lens(self) -> Self:
        _, _, cx, cy = self.intrinsics
        if not (0 <= cx <= self.width and 0 <= cy <= self.height):
            raise ValueError(
                f"cx, cy = {cx:g}, {cy:g} lies outside the {self.width}x{self.height} image; "
                "was the camera calibrated at another size?"
            )
        if max(map(abs, self.mount_rpy_rad)) > 3.15:
            raise ValueError("mount_rpy_rad has an angle past pi; it is in radians, not degrees")
        return self


class SpeedResponse(Settings):
    """How a robot moves, given the speeds in its log. Each row holds until the next one."""

    lag_s: float = Field(0.0, ge=-5, le=5)
    speed_gain: float = Field(1.0, gt=0, le=10)
    speed_offset_m_per_s: float = Field(0.0, ge=-1, le=1)
    """What the log says when the robot stands still."""
    turn_gain: float = Field(1.0, gt=0, le=10)
    turn_offset_rad_per_s: float = Field(0.0, ge=-1, le=1)
    """What the log says for no turn. An exact zero stays zero."""
    widest_turn_m: float | None = Field(None, gt=0)
    """Of a drive that makes every wider turn at this radius."""
    pivot_radius_m: float = Field(0.0, ge=0, le=5)
    """Of a drive that slows in tight turns: the radius asked for at which it no longer advances."""


class Topics(Settings):
    """Which topics of a bag to read, where it has several that would do."""

    image: str | None = None
    camera_info: str | None = None
    odometry: str | None = None
    truth: str | Literal[False] | None = None
    """false switches the truth off."""
    tf: str | None = None
    """This robot's tf topic. Its static twin is read with it."""


class FrameNames(Settings):
    """Which frames of tf are meant, where the messages do not say or say it wrongly."""

    odometry: str | None = None
    """The fixed frame of odometry that comes through tf."""
    body: str | None = None
    """The frame that the odometry follows."""
    camera: str | None = None
    camera_axes: Literal["optical", "body"] | None = None
    """Whether that frame looks along its z, with y down, or along its x, with z up."""
    truth: str | None = None
    """What the truth follows: body, camera, or a frame of tf."""


class FilePaths(Settings):
    """Tables that lie outside a recording's folder, or have other names."""

    odometry: UserPath | None = None
    truth: UserPath | None = None


class RecordingSettings(Settings):
    version: int = Field(FORMAT_VERSION, ge=1)
    camera: RecordedCamera = Field(default_factory=RecordedCamera)
    odometry: OdometryDatasheet = Field(default_factory=OdometryDatasheet)
    head: HeadDatasheet = Field(default_factory=HeadDatasheet)
    attention: AttentionSettings = Field(default_factory=AttentionSettings)
    slam: SlamSettings = Field(default_factory=SlamSettings)
    bearings: BearingSettings = Field(default_factory=BearingSettings)
    speeds: SpeedResponse = Field(default_factory=SpeedResponse)
    topics: Topics = Field(default_factory=Topics)
    frames: FrameNames = Field(default_factory=FrameNames)
    files: FilePaths = Field(default_factory=FilePaths)
    budget: Budget = Field(default_factory=dict)
    plugins: dict[str, str] = Field(default_factory=dict)
    """Names the plug-ins that a run used. It never loads them: they are named again with --set."""

    @field_validator("version")
    @classmethod
    def _check_version(cls, version: int) -> int:
        if version > FORMAT_VERSION:
            raise ValueError(f"this gazeslam reads recordings up to version {FORMAT_VERSION}; upgrade it")
        return version


class StatedSettings:
    """What the user states in a file and with `--set`, which goes before all that the data itself says."""

    def __init__(self, file: Path, overrides: Mapping[str, Any]) -> None:
        self.file = file
        self._tables = read_toml(file) if file.exists() else {}
        self._overrides = overrides

    def get(self, table: str, key: str) -> Any:
        in_file = self._tables.get(table)
        return self._overrides.get(f"{table}.{key}", in_file.get(key) if isinstance(in_file, dict) else None)

    def has(self, table: str, key: str) -> bool:
        return self.get(table, key) is not None

    @cached_property
    def alone(self) -> RecordingSettings:
        """Checked before the data is read. Of the lens, only stated keys mean anything."""
        return self.over({"camera": dict.fromkeys(("width", "height", "fx"), MAX_IMAGE_SIDE_PX)})

    @property
    def has_focal_length(self) -> bool:
        return any(self.get("camera", key) is not None for key in ("fx", "horizontal_fov_deg"))

    @property
    def file_has_focal_length(self) -> bool:
        """Whether the file states it, whatever `--set` does."""
        return StatedSettings(self.file, {}).has_focal_length

    @property
    def has_mount(self) -> bool:
        return self.get("camera", "mount_xyz_m") is not None

    def over(self, defaults: Mapping[str, Mapping[str, Any]]) -> RecordingSettings:
        """The checked settings, with `defaults` for the keys that the user leaves out."""
        tables = dict(self._tables)
        if "width" in defaults.get("camera", {}):  # there are images
            ordinary = self._ordinary_priors(defaults["camera"])
            defaults = {**defaults, **{name: ordinary[name] | defaults.get(name, {}) for name in ordinary}}
        for name, table in defaults.items():
            if isinstance(stated := tables.get(name, {}), dict):
                tables[name] = {**table, **stated}
        return validate(RecordingSettings, tables, self.file, self._overrides)

    def _ordinary_priors(self, camera: Mapping[str, Any]) -> dict[str, Any]:
        """How far off a careful user's figures are, given what the data itself says of the camera."""
        may_be_guessed = not self.has("camera", "height_error_sigma_m")
        # Unless the user describes the drive, it may be skid-steered or have mecanum wheels.
        is_drive_known = self.has("odometry", "turn_scale_sigma")
        knows_height = self.has_mount or "mount_xyz_m" in camera
        return {
            "camera": {
                "focal_error_sigma": 0.02,
                "centre_error_sigma_px": min(camera["width"] / 100, 50),
                "distortion_error_sigma": 0.02,
                "mount_error_sigma_rad": 0.04,
                "rolling_shutter_sigma_s": 0.01,
                "time_offset_sigma_s": ORDINARY_TIME_OFFSET_SIGMA_S,
                "height_error_sigma_m": 0.005 if knows_height else 10.0,
                "height_guess_sigma_m": 0.04 if may_be_guessed else 0.0,
            },
            "odometry": {
                "scale_sigma": 0.02,
                "turn_scale_sigma": 0.3,
                "sideways_scale_sigma": 0.0 if is_drive_known else 0.15,
            },
        }


def settings_to_record(used: Settings) -> RecordingSettings:
    """The estimator's share of a scenario or of a replay's settings, for the raw pictures."""
    tables = used.model_dump(
        include={"camera", "odometry", "head", "attention", "slam", "bearings", "plugins"}
    )
    for name, kind in (("camera", LensCamera), ("odometry", OdometryDatasheet), ("head", HeadDatasheet)):
        tables[name] = {key: getattr(getattr(used, name), key) for key in kind.model_fields}
    return RecordingSettings.model_validate(tables)
