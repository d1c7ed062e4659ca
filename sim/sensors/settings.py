"""The `[camera]` table."""

from typing import Any, Literal

from pydantic import Field, SerializerFunctionWrapHandler, field_validator, model_serializer

from gazeslam.sim.sensors.lens import SimulatedLens
from gazeslam.slam.base.datasheets import ORDINARY_TIME_OFFSET_SIGMA_S


class SimulatedCamera(SimulatedLens):
    """The camera as the robot believes it to be, and the ways in which the simulated one falls short."""

    renderer: Literal["fast", "pybullet"] = "fast"
    """pybullet is PyBullet's own, which is much slower and plainer."""
    rate_hz: float = Field(10.0, ge=1, le=120)
    noise_sigma_grey: float = Field(2.0, ge=0, le=50)
    """In each colour channel, of 255."""
    auto_exposure: bool = True
    """The gain follows the brightness of the view, with a lag."""
    latency_s: float = Field(0.0, ge=0, le=1)
    """How much older an image is than its time stamp says."""
    latency_range_s: float = Field(0.0, ge=0, le=1)
    """A further delay, drawn once per run, evenly from 0 to this."""
    time_offset_s: float | None = Field(None, ge=-1, le=1)
    """As in calibrated.toml: the delay was measured and is taken out, so the two above are not simulated."""
    stamp_jitter_s: float = Field(0.0, ge=0, le=0.05)
    """The sigma of each stamp's own error, besides the delay."""
    travel_blur: bool = False
    """Blur comes from the camera's travel as well as its turning, and so varies with depth."""
    vignetting: float = Field(0.0, ge=0, le=0.9)
    """The share of the light that is lost in the corners."""
    jpeg_quality: int | None = Field(None, ge=1, le=100)
    """The pictures pass through JPEG at this quality."""
    shake_rad: float = Field(0.0, ge=0, le=0.1)
    """The RMS of the body's rocking while it drives, in pitch and in roll, at 1 to 8 Hz."""
    close_up_zoom: int = Field(4, ge=1, le=16)
    """How many times finer the second camera is, which looks only where it is asked to."""

    @property
    def has_delay(self) -> bool:
        return self.time_offset_s is None and self.latency_s + self.latency_range_s > 0

    @property
    def told_timing(self) -> dict[str, float]:
        """A robot knows that a late camera may be late, and never by how much."""
        is_stated = "time_offset_sigma_s" in self.model_fields_set
        sigma_s = (
            ORDINARY_TIME_OFFSET_SIGMA_S if self.has_delay and not is_stated else self.time_offset_sigma_s
        )
        return {"time_offset_s": 0.0, "time_offset_sigma_s": sigma_s}

    @model_serializer(mode="wrap")
    def _keep_unstated(self, serialise: SerializerFunctionWrapHandler) -> dict[str, Any]:
        values = serialise(self)
        if "time_offset_sigma_s" not in self.model_fields_set:
            values.pop("time_offset_sigma_s", None)
        return self._with_lens_as_stated(values)

    @field_validator("renderer", mode="before")
    @classmethod
    def _migrate_renderer(cls, name: object) -> object:
        """Up to release 0.3.0, both of these names chose the fast renderer."""
        return "fast" if name in ("auto", "gl") else name

    @field_validator("distortion")
    @classmethod
    def _has_no_tilt(cls, distortion: tuple[float, ...]) -> tuple[float, ...]:
        if any(distortion[12:]):
            raise ValueError("a tilted sensor is not simulated; give the first 12 coefficients")
        return distortion
