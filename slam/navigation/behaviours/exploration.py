"""Map an unknown building by its frontiers, then drive back to the start."""

from dataclasses import replace

from gazeslam.slam.base.estimates import Estimate
from gazeslam.slam.base.geometry import Array
from gazeslam.slam.base.sensors import Command, Frame
from gazeslam.slam.navigation.navigator import Navigator, Status
from gazeslam.slam.navigation.planner import Planner
from gazeslam.slam.navigation.trail import Places

SHUN_RADIUS_M = 0.5


class Exploration:
    def __init__(self, navigator: Navigator) -> None:
        self.navigator = navigator
        self.return_status: Status | None = None
        """None while frontiers remain."""
        self._home_m: Array | None = None
        self._frontier_m: Array | None = None
        self._shunned_m: list[Array] = []

    @property
    def finished(self) -> bool:
        return self.return_status not in (None, Status.DRIVING)

    def route_ahead_body_m(self) -> Array:
        return self.navigator.route_ahead_body_m()

    def act(self, frame: Frame, estimate: Estimate, places: Places, command: Command) -> Command:
        self.navigator.sense(frame, estimate, places)
        if self._home_m is None:
            self._home_m = estimate.pose[:2]
        if self.return_status is None:
            self._explore()
        else:
            self.return_status = self.navigator.go_to(self._home_m)
        return replace(command, wheels=self.navigator.wheels)

    def _explore(self) -> None:
        status = self.navigator.pursue(self._plan, insist=False)
        if status is Status.NO_WAY:
            self.return_status = Status.DRIVING
        elif status is Status.STUCK and self._frontier_m is not None:
            self._shunned_m.append(self._frontier_m)

    def _plan(self, planner: Planner) -> Array | None:
        path_m = planner.path_to_frontier(self._shunned_m, SHUN_RADIUS_M)
        if path_m is not None:
            self._frontier_m = path_m[-1]
        return path_m
