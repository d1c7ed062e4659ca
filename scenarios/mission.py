"""The `[mission]` table, whose keys depend on its `kind`."""

import importlib
import pkgutil
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, SerializeAsAny

from gazeslam.base.errors import suggest
from gazeslam.base.settings import Settings
from gazeslam.scenarios import missions
from gazeslam.sim.fields import Point


class MissionSettings(Settings):
    kind: str = "route"
    """What the robot is there to do. `route` follows the waypoints, steered from the truth."""
    needs_ranges: ClassVar[bool] = False
    needs_route: ClassVar[bool] = True

    def places(self) -> dict[str, Point]:
        """Points that the robot must be able to reach, by the key that gives each."""
        return {}


def mission_kinds() -> list[str]:
    return ["route", *(module.name.replace("_", "-") for module in pkgutil.iter_modules(missions.__path__))]


def mission_settings_class(kind: str) -> type[MissionSettings]:
    if kind not in mission_kinds():
        raise ValueError(f"there is no mission of kind {kind!r}; {suggest(str(kind), mission_kinds())}")
    if kind == "route":
        return MissionSettings
    return importlib.import_module(f"{missions.__name__}.{kind.replace('-', '_')}").SETTINGS


def _validate_by_kind(table: Any) -> Any:
    if not isinstance(table, dict):
        return table
    return mission_settings_class(table.get("kind", "route")).model_validate(table)


AnyMission = Annotated[SerializeAsAny[MissionSettings], BeforeValidator(_validate_by_kind)]
