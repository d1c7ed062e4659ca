"""The `[assumed]` table: what the robot is told of its parts, where that is not what is simulated."""

from typing import Annotated, Any

from pydantic import create_model

from gazeslam.base.settings import Settings
from gazeslam.slam.base.camera import Camera
from gazeslam.slam.base.datasheets import HeadDatasheet, OdometryDatasheet

LENS_KEYS = ("horizontal_fov_deg", "fx", "fy", "cx", "cy")


def _optional(table: type[Settings], *left_out: str) -> Any:
    """The same keys within the same limits, and none with a default."""
    fields: dict[str, Any] = {
        name: (Annotated[field.annotation, None, *field.metadata] | None, None)
        for name, field in table.model_fields.items()
        if name not in left_out
    }
    return create_model(f"Assumed{table.__name__}", __base__=Settings, __module__=__name__, **fields)


AssumedCamera = _optional(Camera, "width", "height")
AssumedOdometryDatasheet = _optional(OdometryDatasheet)
AssumedHeadDatasheet = _optional(HeadDatasheet)


class AssumedSettings(Settings):
    camera: AssumedCamera | None = None  # type: ignore[valid-type]
    odometry: AssumedOdometryDatasheet | None = None  # type: ignore[valid-type]
    head: AssumedHeadDatasheet | None = None  # type: ignore[valid-type]
