"""A scenario composes the settings of every module."""

from typing import Self

from pydantic import Field, model_validator

from gazeslam.attention.settings import MODEL_NAMES, AttentionSettings
from gazeslam.scenarios.assumed import LENS_KEYS, AssumedSettings
from gazeslam.scenarios.budget import Budget
from gazeslam.scenarios.mission import AnyMission, MissionSettings
from gazeslam.scenarios.validation import wrong_name
from gazeslam.sim.fields import Point
from gazeslam.sim.planning.layout import lay_out
from gazeslam.sim.settings import SimulationSettings
from gazeslam.slam.base.datasheets import RangeRingDatasheet
from gazeslam.slam.settings import GazeSettings, SlamSettings

FORMAT_VERSION = 1


class Scenario(SimulationSettings):
    version: int = Field(FORMAT_VERSION, ge=FORMAT_VERSION, le=FORMAT_VERSION)
    """Of this file format."""
    name: str = Field("scenario", min_length=1, max_length=200)
    """Labels the results. The default is the file's name."""
    description: str = ""
    attention: AttentionSettings = Field(default_factory=AttentionSettings)
    slam: SlamSettings = Field(default_factory=SlamSettings)
    gaze: GazeSettings = Field(default_factory=GazeSettings)
    mission: AnyMission = Field(default_factory=MissionSettings)
    assumed: AssumedSettings | None = None
    """Keys of camera, odometry and head that only the robot is told, such as odometry.scale_sigma = 0.05."""
    budget: Budget = Field(default_factory=dict)
    """Limits on any metric, such as ate_rmse_m = {max = 0.15, median_max = 0.05}. A miss fails the run."""
    plugins: dict[str, str] = Field(default_factory=dict)
    """Names the plug-ins that a run used. It never loads them: they are named again with --set."""

    def places(self) -> dict[str, Point]:
        return super().places() | self.mission.places()

    @property
    def follows_route(self) -> bool:
        return self.mission.needs_route

    @property
    def as_told(self) -> Self:
        """The scenario with the camera, odometry and head that the robot is built with."""
        told = self.assumed.model_dump(exclude_none=True) if self.assumed else {}
        told["camera"] = self.camera.told_timing | told.get("camera", {})
        return self.model_copy(
            update={name: getattr(self, name).model_copy(update=keys) for name, keys in told.items()}
        )

    @model_validator(mode="after")
    def _can_be_assumed(self) -> Self:
        for key in LENS_KEYS if self.camera.is_distorted and self.assumed else ():
            if getattr(self.assumed and self.assumed.camera, key, None) is not None:
                raise ValueError(
                    f"assumed.camera.{key} cannot be set apart for a lens with distortion; "
                    "camera.focal_error_sigma and camera.centre_error_sigma_px make its calibration wrong"
                )
        return self

    @model_validator(mode="after")
    def _can_be_built(self) -> Self:
        if self.mission.needs_ranges and self.ranges is None:
            self.__dict__["ranges"] = RangeRingDatasheet()  # the model is frozen, but not yet in use
        if self.attention.model not in MODEL_NAMES:
            raise ValueError(wrong_name("attention.model", self.attention.model, MODEL_NAMES))
        if getattr(self.mission, "goals", None) == () and not (self.world.map or self.world.scene):
            raise ValueError("mission.goals is missing; give points such as [[1, 1], [5, 1]]")
        if len(set(lay_out(self).route.waypoints)) < 2 and self.mission.kind == "route":
            raise ValueError("route.waypoints needs at least two different points")
        return self
