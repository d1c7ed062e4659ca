"""Settings of the estimator and of gaze."""

from typing import Any, Literal

from pydantic import Field, model_validator

from gazeslam.base.settings import Options, Settings
from gazeslam.slam.base.camera import Camera
from gazeslam.slam.calibration.settings import FloorSettings
from gazeslam.slam.loops.settings import LoopSettings
from gazeslam.slam.mapping.settings import BeliefSettings, MapSettings
from gazeslam.slam.motion.settings import MotionSettings
from gazeslam.slam.places.settings import PlaceSettings
from gazeslam.slam.smoothing.settings import SmoothingSettings

_RETIRED_KEYS = (
    *("carry_log_odds", "inlier_log_odds", "miss_log_odds", "look_alike_per_m2_rad"),
    *("least_inliers", "inliers_when_lost", "inliers_off_floor"),
)


class SlamSettings(Settings):
    loop_closure: bool = True
    """False forbids every match to a landmark not seen in the last 5 m of travel."""
    landmarks_per_frame: int | None = Field(None, ge=1, le=100)
    """The most sightings used from a frame. By default 10, and more for a picture wider than 4:3."""
    max_landmarks: int = Field(2500, ge=20, le=4000)
    """Past this many, the least useful landmarks are pruned."""
    detect_movers: bool = False
    """Find people and carts, and take no landmark from them."""
    tracker: Literal["patch", "plain"] = "patch"
    """`patch` aligns a corner with its first view; `plain` links region centres by place and descriptor."""
    sightings: Literal["camera", "ideal"] = "camera"
    """`ideal` gives the filter perfectly identified bearings, to tell its faults from the front end's."""
    calibrate: bool = True
    """Estimate the camera's clock, mount and lens within `[camera]`'s sigmas. False takes them as exact."""
    smooth: bool = False
    """After the run, adjust the whole path and the map over all sightings. `--smooth` sets it."""
    options: Options = Field(default_factory=dict)
    """Arguments for a tracker, a loop closer or an estimator of your own, by name."""

    belief: BeliefSettings = Field(default_factory=BeliefSettings)
    mapping: MapSettings = Field(default_factory=MapSettings)
    loops: LoopSettings = Field(default_factory=LoopSettings)
    places: PlaceSettings = Field(default_factory=PlaceSettings)
    motion: MotionSettings = Field(default_factory=MotionSettings)
    floor: FloorSettings = Field(default_factory=FloorSettings)
    smoothing: SmoothingSettings = Field(default_factory=SmoothingSettings)

    @model_validator(mode="before")
    @classmethod
    def _migrate_hypotheses(cls, values: Any) -> Any:
        """Stored files may have `[slam.hypotheses]`. Its keys that still mean something are `motion`'s."""
        if not (isinstance(values, dict) and isinstance(values.get("hypotheses"), dict)):
            return values
        values = dict(values)
        kept = {name: value for name, value in values.pop("hypotheses").items() if name not in _RETIRED_KEYS}
        return values | {"motion": kept | dict(values.get("motion", {}))}

    def sightings_per_frame(self, camera: Camera) -> int:
        return self.landmarks_per_frame or min(max(round(7.5 * camera.width / camera.height), 10), 30)


class GazeSettings(Settings):
    policy: Literal["active", "behaviours", "fixed", "sweep"] = "active"
    """`active` looks where the pose will be least uncertain; `behaviours` is redetect, explore, track."""
    tilt_rad: float | None = Field(None, ge=-1.4, le=1.4)
    """The head's resting tilt, positive upward. By default `active` chooses, and others are level."""
    options: Options = Field(default_factory=dict)
    """Arguments for the policy, by name, such as {pan_rad = 0.5} for `fixed`."""
