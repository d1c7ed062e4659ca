"""Kinds of value that the simulator's settings share."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field, ValidationInfo

MAX_COORDINATE_M = 1000.0


def _resolve(path: Path, info: ValidationInfo) -> Path:
    """A path in a file is relative to that file; one typed on the command line, to the current folder."""
    context = info.context or {}
    folder = Path() if path in context.get("typed_paths", ()) else context.get("folder", Path())
    resolved = (folder / path.expanduser()).resolve()
    if not resolved.exists():
        raise ValueError(f"there is no {resolved}")
    return resolved


Coordinate = Annotated[float, Field(ge=-MAX_COORDINATE_M, le=MAX_COORDINATE_M)]
Point = tuple[Coordinate, Coordinate]
Pose = tuple[Coordinate, Coordinate, float]
Seconds = Annotated[float, Field(ge=0, le=86_400)]
UserPath = Annotated[Path, AfterValidator(_resolve)]
