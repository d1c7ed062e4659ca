"""The search mission: is each package marked where it truly is, and none that is absent?"""

from __future__ import annotations

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from gazeslam.attention.search.target import Target
from gazeslam.attention.search.top_down import Example
from gazeslam.base.errors import InputError
from gazeslam.base.files import write_text
from gazeslam.base.text import to_csv
from gazeslam.drawing import colours
from gazeslam.missions.protocol import Mission
from gazeslam.scenarios.missions.search import SearchMissionSettings
from gazeslam.slam.search.behaviour import ObjectSearch
from gazeslam.slam.search.objects import KnownObject

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from gazeslam.scenarios.schema import Scenario
    from gazeslam.sim.simulator import Simulator
    from gazeslam.slam.base.estimates import Estimate
    from gazeslam.slam.base.geometry import Array
    from gazeslam.slam.base.sensors import Frame
    from gazeslam.slam.estimator import Estimator


class SearchMission(Mission):
    def __init__(self, scenario: Scenario, simulator: Simulator) -> None:
        super().__init__(scenario, simulator)
        self._settings = cast(SearchMissionSettings, scenario.mission)
        if not scenario.world.packages:
            raise InputError(
                f"{scenario.name}: there is nothing to search for; set world.packages to 1 or more"
            )
        packages = simulator.packages()
        objects = [KnownObject(each.name, Target([Example(each.image)]), each.size_m) for each in packages]
        self.behaviour = self._search = ObjectSearch(
            objects, scenario.as_told.camera.pinhole, scenario.as_told.head, self._settings
        )
        self._names = [each.name for each in packages]
        self._true_m = {each.name: each.centre_m for each in packages if each.centre_m is not None}

    def watch(self, frame: Frame, estimate: Estimate, estimator: Estimator) -> None:
        self._estimator = estimator

    def metrics(self) -> dict[str, Any]:
        errors_m = list(self._errors_m().values())
        return {
            "goals": len(self._true_m),
            "goals_reached": sum(error_m <= self._settings.tolerance_m for error_m in errors_m),
            "absent_objects_reported": len(self._marks_m.keys() - self._true_m.keys()),
            "object_error_m": float(np.median(errors_m)) if errors_m else None,
            "looks": self._search.looks,
            "close_ups": self._search.close_ups,
        }

    def draw(self, axes: Axes) -> None:
        hollow: dict[str, Any] = {"marker": "s", "s": 90, "facecolors": "none", "edgecolors": colours.TRUTH}
        marked: dict[str, Any] = {"marker": "*", "s": 60, "color": colours.SERIES[1]}
        for points_m, label, style in ((self._true_m, "package", hollow), (self._marks_m, "marked", marked)):
            if points_m:
                axes.scatter(*np.array(list(points_m.values()))[:, :2].T, label=label, zorder=6, **style)

    def write(self, folder: Path) -> None:
        header = ["name", "x_m", "y_m", "z_m", "true_x_m", "true_y_m", "true_z_m", "error_m"]
        nowhere, errors_m = [None] * 3, self._errors_m()
        rows = [
            [*self._marks_m.get(name, nowhere), *self._true_m.get(name, nowhere), errors_m.get(name)]
            for name in self._names
        ]
        cells = [[None if value is None else round(float(value), 4) for value in row] for row in rows]
        write_text(
            folder / "objects.csv",
            to_csv(header, ([name, *row] for name, row in zip(self._names, cells, strict=True))),
        )

    @cached_property
    def _marks_m(self) -> dict[str, Array]:
        """Read only once the run has ended, when the map has settled."""
        found = [each for each in self._search.objects if each.sightings]
        return {each.name: each.centre_world_m(self._estimator) for each in found}

    def _errors_m(self) -> dict[str, float]:
        return {
            name: float(np.linalg.norm(mark_m - self._true_m[name]))
            for name, mark_m in self._marks_m.items()
            if name in self._true_m
        }


MISSION = SearchMission
