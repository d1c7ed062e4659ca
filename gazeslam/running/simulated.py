"""The simulator as a source of frames, and as the judge of what they showed."""

from collections.abc import Mapping
from time import perf_counter
from typing import Any

from gazeslam.results.sightings import LabelledSightings
from gazeslam.scenarios.schema import Scenario
from gazeslam.scores.candidates import label_fixed_points
from gazeslam.scores.labels import label_sightings
from gazeslam.sim.simulator import Simulator
from gazeslam.slam.base.estimates import Finding
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.sensors import Command, Frame


class SimulatedSource:
    def __init__(self, scenario: Scenario) -> None:
        self._is_ideal = is_ideal = scenario.slam.sightings == "ideal"
        self.simulator = Simulator(
            scenario, ideal_sightings=scenario.slam.sightings_per_frame(scenario.camera) * is_ideal
        )
        self._frame_s = 1 / scenario.camera.rate_hz
        self._fold_warning = scenario.camera.fold_warning

    @property
    def frame_count(self) -> int | None:
        count = self.simulator.frame_count
        return count if count > 1 else None  # a mission has no route

    @property
    def stage_s(self) -> Mapping[str, float]:
        return self.simulator.stage_s

    def clock(self) -> float:
        return perf_counter()

    def first_frame(self) -> Frame:
        return self.simulator.first_frame()

    def step(self, command: Command) -> Frame | None:
        return self.simulator.step(command)

    def true_pose(self) -> Array:
        return self.simulator.truth.pose

    def findings(self) -> list[Finding]:
        return [Finding(None, "doubtful", self._fold_warning)] if self._fold_warning else []

    def close(self) -> None:
        self.simulator.close()

    def metrics(self) -> dict[str, Any]:
        return {
            "collisions": self.simulator.truth.collisions,
            "renderer": self.simulator.renderer_name,
            "renderer_driver": self.simulator.renderer_driver,
            "true_calibration": self.simulator.true_calibration(),
            "drawn": self.simulator.drawn(),
        }

    def label(self, sightings: LabelledSightings) -> LabelledSightings:
        return label_sightings(
            sightings, self.simulator.lens.fx, self.simulator.true_rays, self._surface_points
        )

    def label_candidates(self, frames: Array, pixels_uv: Array) -> Array:
        origins_m, _ = self.simulator.true_rays(frames, pixels_uv)
        return label_fixed_points(frames, pixels_uv, origins_m, self.simulator.lens.fx, self._surface_points)

    def events(self) -> list[tuple[float, str]]:
        return [(time_s, event.kind) for time_s, event in self.simulator.past_events]

    def true_landmarks_m(self, ids: Array) -> dict[int, Array]:
        """Where the landmarks of ideal sightings are. Those of the camera are known by their labels."""
        return (
            dict(zip(ids.tolist(), self.simulator.sighted_points(ids), strict=True)) if self._is_ideal else {}
        )

    def _surface_points(self, frame: int, pixels_uv: Array) -> tuple[Array, Array]:
        points_m, mover_ids = self.simulator.surface_points(frame * self._frame_s, pixels_uv)
        return points_m, mover_ids > 0
