"""The `[camera]` table."""

from typing import Literal

from pydantic import Field

from gazeslam.slam.base.lens import LensCamera


class SimulatedCamera(LensCamera):
    """The camera as the robot believes it to be, and the ways in which the simulated one falls short."""

    renderer: Literal["auto", "gl", "pybullet"] = "auto"
    """auto takes OpenGL where there is one, else PyBullet's own, which is much slower."""
    rate_hz: float = Field(10.0, ge=1, le=120)
    noise_sigma_grey: float = Field(2.0, ge=0, le=50)
    """In each colour channel, of 255."""
    auto_exposure: bool = True
    """The gain follows the brightness of the view, with a lag."""
    latency_s: float = Field(0.0, ge=0, le=1)
    """How much older an image is than its time stamp says."""
    close_up_zoom: int = Field(4, ge=1, le=16)
    """How many times finer the second camera is, which looks only where it is asked to."""
